; The spellings of LLVM 7 to 22, side by side. `syntax.expected` is how they are read.
source_filename = "syntax.cl"
target datalayout = "e-p:64:64-A5"
target triple="amdgcn-amd-amdhsa"

%outer = type { %inner, %outer*, void (%outer)* }
%inner = type <{ i8, [2 x i16] }>
%handle = type opaque
$grouped = comdat any

@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\22\\\00", align 1
@table = addrspace(1) global { i8 addrspace(4)*, i64 } { i8 addrspace(4)* getelementptr inbounds ([4 x i8], [4 x i8] addrspace(4)* @text, i32 0, i32 2), i64 add (i64 ptrtoint (ptr addrspace(1) @0 to i64), i64 8) }
@0 = internal addrspace(1) global <4 x i1> <i1 true, i1 false, i1 true, i1 true>, section "data", !unknown !{}
@"na\C3\AFve name" = weak hidden addrspace(1) global %inner <{ i8 -1, [2 x i16] [i16 u0xFFFF, i16 undef] }>
@shared = external addrspace(3) global [0 x float]
@other = alias i8, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @text, i64 1)
@llvm.used = appending global [1 x ptr] [ptr @grouped], section "llvm.metadata"

declare !dbg !4 spir_func noundef i32 @print(i8* nocapture readonly, ...) local_unnamed_addr #0
declare void @llvm.dbg.value(metadata, metadata, metadata)

define linkonce_odr cc 8 zeroext i16 @grouped(%inner addrspace(5)* byval, %handle addrspace(1)* captures(none) %"a b") comdat
{
  %2 = getelementptr inbounds nuw %inner, %inner addrspace(5)* %0, i32 0, i32 1, i32 1
  load i16, i16addrspace(5)* %2, !range !{i16 0, i16 9}, !tbaa !0
    #dbg_value(i16 %3, !0, !DIExpression(DW_OP_deref), !4)
  call void @llvm.dbg.value(metadata i16 %3, metadata !0, metadata !DIExpression()), !dbg !4
  ret i16 %3
}

define amdgpu_kernel void @numbers(ptr addrspace(1) align(16) dereferenceable(64) %out) #1 !reqd_work_group_size !1 {
entry: /* a block comment } */
  store volatile float 0x3FB99999A0000000, ptr addrspace(1) %out
  store volatile float 0.1, ptr addrspace(1) %out
  store volatile float -inf, ptr addrspace(1) %out
  store volatile float f0x7F800001, ptr addrspace(1) %out
  store volatile <2 x half> <half 0xH3C00, half -2.0>, ptr addrspace(1) %out
  store volatile <2 x bfloat> splat (bfloat 0xR3F80), ptr addrspace(1) %out
  store volatile i128 -18446744073709551617, ptr addrspace(1) %out
  store volatile { i8, [1 x double] } { i8 255, [1 x double] [double 1.5e+300] }, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @operations(i32 addrspace(1)* %out, i32 %n, float %x) {
  %slot = alloca i32
  %nested = insertvalue { i8, [2 x i32] } poison, i32 %n, 1, 1
  %back = extractvalue { i8, [2 x i32] } %nested, 1, 1
  %likely = call i32 @llvm.expect.i32(i32 %back, i32 0)
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %out, i32 %likely, i32 2, i32 0, i1 false)
  %pair = cmpxchg weak volatile i32 addrspace(1)* %out, i32 %old, i32 1 syncscope("agent-one-as") acq_rel monotonic
  fence syncscope("workgroup") release, !mmra !2
  %power = tail call nnan ninf float @llvm.exp2.float(float %x) #0 [ "bundle"(i32 1) ], !fpmath !3
  switch i32 %n, label %"the end" [ i32 1, label %7
                                    i32 2, label %7 ]
7:
  %twice = phi float [ %power, %0 ], [ %power, %0 ]
  %test = fcmp fast ugt float %twice, 0.0
  %bit = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,v"(i32 %n) convergent
  br i1 icmp ne (i32 addrspace(3)* inttoptr (i32 4 to i32 addrspace(3)*), i32 addrspace(3)* null), label %"the end", label %"the end"
"the end":
  ret void
}

attributes #0 = { nounwind memory(argmem: read) alignstack=8 }
attributes #1 = { "target-cpu"="gfx1010" "uniform-work-group-size" denormal_fpenv(float: preservesign) }

!llvm.module.flags = !{!5}
!0 = distinct !{!0, null, !"name"}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{!"amdgpu-synchronize-as", !"local"}
!3 = !{float 2.5}
!4 = !DILocation(line: 1, scope: !0, name: ")")
!5 = !{i32 1, !"amdhsa_code_object_version", i32 500}
