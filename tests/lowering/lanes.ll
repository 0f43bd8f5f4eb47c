; Cross-lane and buffer intrinsics that every processor has. Each case is a function from a work-item's id to a
; number, and looks no further than its own 32 lanes.

define internal i32 @swizzle(i32 %id) {
  ; Exchanges neighbours: and 31, or 0, xor 1.
  %result = call i32 @llvm.amdgcn.ds.swizzle(i32 %id, i32 1055)
  ret i32 %result
}

define internal i32 @rank_among_odd(i32 %id) {
  %odd = trunc i32 %id to i1
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
  %halves = bitcast i64 %mask to <2 x i32>
  %low = extractelement <2 x i32> %halves, i32 0
  %high = extractelement <2 x i32> %halves, i32 1
  %below = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
  %rank = call i32 @llvm.amdgcn.mbcnt.hi(i32 %high, i32 %below)
  %result = and i32 %rank, 15
  ret i32 %result
}

define internal i32 @read_and_write_lane(i32 %id) {
  %lane = and i32 %id, 31
  %wide = zext i32 %lane to i64
  %high = shl i64 %wide, 32
  %read = call i64 @llvm.amdgcn.readlane.i64(i64 %high, i32 9)
  %moved = lshr i64 %read, 32
  %nine = trunc i64 %moved to i32
  %written = call i32 @llvm.amdgcn.writelane.i32(i32 %nine, i32 %nine, i32 1)
  %back = call i32 @llvm.amdgcn.readlane.i32(i32 %written, i32 9)
  %other = call i32 @llvm.amdgcn.readlane.i32(i32 %written, i32 8)
  %result = add i32 %back, %other
  ret i32 %result
}

define internal i32 @reduce_active_lanes(i32 %id) {
entry:
  %lane = and i32 %id, 31
  %takes.part = icmp ult i32 %lane, 20
  br i1 %takes.part, label %reduce, label %done
reduce:
  %largest = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %lane, i32 0)
  br label %done
done:
  %result = phi i32 [ %largest, %reduce ], [ 0, %entry ]
  ret i32 %result
}

define internal i32 @bit_fields(i32 %id) {
  %fixed = call i32 @llvm.amdgcn.sbfe.i32(i32 %id, i32 1, i32 3)
  %varying = call i32 @llvm.amdgcn.ubfe.i32(i32 -559038737, i32 %id, i32 8)
  %result = add i32 %fixed, %varying
  ret i32 %result
}

; Odd and even lanes have different descriptors, and the even lanes' ends after 16 words.
@words = internal addrspace(1) global [80 x i32] zeroinitializer

define internal i32 @divergent_descriptor(i32 %id) {
  %odd = trunc i32 %id to i1
  %bytes = select i1 %odd, i64 320, i64 64
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) @words, i16 0, i64 %bytes, i32 822243328)
  %start = shl i32 %id, 2
  %offset = add i32 %start, 8
  %value = add i32 %id, 256
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %value, ptr addrspace(8) %resource, i32 %offset, i32 0, i32 0)
  %half = call i16 @llvm.amdgcn.raw.ptr.buffer.load.i16(ptr addrspace(8) %resource, i32 %offset, i32 0, i32 0)
  %result = zext i16 %half to i32
  ret i32 %result
}

define internal i32 @inline_assembly(i32 %id) {
  %both = call { i32, i32 } asm "v_xor_b32 $0, $3, $0\0As_mov_b32 $1, $4", "=v,=s,0,s,n,~{v1}"(i32 %id, i32 21, i32 300)
  %mixed = extractvalue { i32, i32 } %both, 0
  %constant = extractvalue { i32, i32 } %both, 1
  %result = add i32 %mixed, %constant
  ret i32 %result
}

define internal i32 @branch_on_mask_from_assembly(i32 %id) {
entry:
  %above = call i1 asm "v_cmp_lt_u32_e64 $0, 20, $1", "=s,v"(i32 %id)
  br i1 %above, label %then, label %join
then:
  %more = call i32 asm "v_or_b32 $0, 64, $1", "=v,v"(i32 %id)
  br label %join
join:
  %result = phi i32 [ %id, %entry ], [ %more, %then ]
  ret i32 %result
}

; Each statement is a copy, in a register that only a careful reading of its constraints shows to be a VGPR.
define internal i32 @unusual_vector_constraints(i32 %id) {
entry:
  %a = call i32 asm "v_mov_b32 $0, $1", "=v,r"(i32 %id)
  %b = call i32 asm "v_mov_b32 $0, $1", "={V3},sv"(i32 %a)
  %b.odd = trunc i32 %b to i1
  br i1 %b.odd, label %odd, label %join
odd:
  %c = call i32 asm "v_mov_b32 $0, $1", "=iv,v"(i32 %id)
  %c.large = icmp ugt i32 %c, 9
  br i1 %c.large, label %large, label %join
large:
  %d = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %id)
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ 1, %odd ], [ %d, %large ]
  ret i32 %result
}

define internal i32 @scalar_output_after_divergent_loop(i32 %id) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %both = call { i32, i32 } asm "s_mov_b32 $0, $2\0As_mov_b32 $1, $2", "=&s,=s,s"(i32 %turn)
  %next = add i32 %turn, 1
  %again = icmp ult i32 %turn, %id
  br i1 %again, label %loop, label %after
after:
  %last = extractvalue { i32, i32 } %both, 1
  %odd = trunc i32 %last to i1
  br i1 %odd, label %then, label %join
then:
  %copy = call i32 asm "v_mov_b32 $0, $1", "=v,v"(i32 %last)
  br label %join
join:
  %result = phi i32 [ 0, %after ], [ %copy, %then ]
  ret i32 %result
}
