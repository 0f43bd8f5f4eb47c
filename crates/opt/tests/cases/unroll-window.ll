; A window of four trips is unrolled although it is long. Its weights go to SGPRs, so they leave room for all four
; guarded loads to be in flight: the first is used only after the last.
; 0: phi i32
; 4: br i1
; 1: ]\n  %43 = shufflevector <8 x i32> %7,
define amdgpu_kernel void @test(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, ptr addrspace(4) %weights) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %sum = phi <16 x i32> [ zeroinitializer, %entry ], [ %total, %join ]
  %more = icmp ult i32 %i, 4
  br i1 %more, label %body, label %exit
body:
  %place = add i32 %id, %i
  %is_inside = icmp ult i32 %place, 20
  br i1 %is_inside, label %guarded, label %join
guarded:
  %from = getelementptr <8 x i32>, ptr addrspace(1) %in, i32 %place
  %loaded = load <8 x i32>, ptr addrspace(1) %from, align 4
  br label %join
join:
  %pixels = phi <8 x i32> [ zeroinitializer, %body ], [ %loaded, %guarded ]
  %row = getelementptr <16 x i32>, ptr addrspace(4) %weights, i32 %i
  %weight = load <16 x i32>, ptr addrspace(4) %row, align 4
  %wide = shufflevector <8 x i32> %pixels, <8 x i32> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  %a = xor <16 x i32> %wide, %weight
  %b = add <16 x i32> %a, %sum
  %c = and <16 x i32> %b, %weight
  %d = sub <16 x i32> %c, %wide
  %e = or <16 x i32> %d, %a
  %f = add <16 x i32> %e, %b
  %total = xor <16 x i32> %f, splat (i32 7)
  %next = add i32 %i, 1
  br label %head
exit:
  %to = getelementptr <16 x i32>, ptr addrspace(1) %out, i32 %id
  store <16 x i32> %sum, ptr addrspace(1) %to, align 4
  ret void
}
