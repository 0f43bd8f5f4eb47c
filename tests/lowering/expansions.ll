; Operations that become loops. Each case is a function from a work-item's id to a number.

define internal void @count_up(ptr addrspace(5) %bytes) alwaysinline {
entry:
  br label %next
next:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  %place = getelementptr i8, ptr addrspace(5) %bytes, i32 %i
  %byte = trunc i32 %i to i8
  store i8 %byte, ptr addrspace(5) %place
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 200
  br i1 %more, label %next, label %done
done:
  ret void
}

define internal i32 @hash(ptr addrspace(5) %bytes) alwaysinline {
entry:
  br label %next
next:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %next ]
  %place = getelementptr i8, ptr addrspace(5) %bytes, i32 %i
  %byte = load i8, ptr addrspace(5) %place
  %wide = zext i8 %byte to i32
  %scaled = mul i32 %sum, 31
  %sum.next = add i32 %scaled, %wide
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 200
  br i1 %more, label %next, label %done
done:
  ret i32 %sum.next
}

; Overlapping moves in both directions, of a length that varies and of fixed ones.
define internal i32 @move_bytes(i32 %id) {
  %bytes = alloca [200 x i8], align 4, addrspace(5)
  call void @count_up(ptr addrspace(5) %bytes)
  %index = and i32 %id, 7
  %from = getelementptr i8, ptr addrspace(5) %bytes, i32 %index
  %to = getelementptr i8, ptr addrspace(5) %bytes, i32 4
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) align 4 %to, ptr addrspace(5) %from, i32 %id, i1 false)
  call void @llvm.memmove.p5.p5.i64(ptr addrspace(5) %from, ptr addrspace(5) align 4 %to, i64 151, i1 false)
  call void @llvm.memmove.p5.p5.i64(ptr addrspace(5) align 4 %to, ptr addrspace(5) %from, i64 23, i1 false)
  %result = call i32 @hash(ptr addrspace(5) %bytes)
  ret i32 %result
}

define internal i32 @set_bytes(i32 %id) {
  %bytes = alloca [200 x i8], align 4, addrspace(5)
  call void @count_up(ptr addrspace(5) %bytes)
  %byte = trunc i32 %id to i8
  %length = zext i32 %id to i64
  call void @llvm.memset.p5.i64(ptr addrspace(5) align 4 %bytes, i8 %byte, i64 %length, i1 false)
  %to = getelementptr i8, ptr addrspace(5) %bytes, i32 100
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) align 4 %to, ptr addrspace(5) align 4 %bytes, i32 %id, i1 false)
  %result = call i32 @hash(ptr addrspace(5) %bytes)
  ret i32 %result
}

; The operands' bits run through all magnitudes, denormals and both signs.
define internal i32 @float_remainder(i32 %id) {
  %x.bits = mul i32 %id, 2654435761
  %y.bits = mul i32 %id, 1234567
  %x = bitcast i32 %x.bits to float
  %y = bitcast i32 %y.bits to float
  %rest = frem float %x, %y
  %nan = fcmp uno float %rest, 0.0
  %bits = bitcast float %rest to i32
  %result = select i1 %nan, i32 1, i32 %bits
  ret i32 %result
}

define internal i32 @double_remainder(i32 %id) {
  %wide = zext i32 %id to i64
  %x.bits = mul i64 %wide, 11400714819323198485
  %y.bits = mul i64 %wide, 123456789012345678
  %x = bitcast i64 %x.bits to double
  %y = bitcast i64 %y.bits to double
  %rest = frem double %x, %y
  %nan = fcmp uno double %rest, 0.0
  %words = bitcast double %rest to <2 x i32>
  %bits = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %words)
  %result = select i1 %nan, i32 1, i32 %bits
  ret i32 %result
}

define internal i32 @wide_division(i32 %id) {
  %wide = zext i32 %id to i128
  %x = mul i128 %wide, 56713727820156410577229101238628035243
  %places = shl i128 %wide, 1
  %y = ashr i128 -12345678901234567890123456789012345678, %places
  %signed = sdiv i128 %x, %y
  %signed.rest = srem i128 %x, %y
  %unsigned.rest = urem i128 %y, 1000000007
  %a = xor i128 %signed, %signed.rest
  %b = add i128 %a, %unsigned.rest
  %words = bitcast i128 %b to <4 x i32>
  %result = call i32 @llvm.vector.reduce.xor.v4i32(<4 x i32> %words)
  ret i32 %result
}

; All lanes contend for the bytes of one word, and for one float.
@bytes = internal addrspace(1) global i32 0
@total = internal addrspace(1) global float 0.0

define internal i32 @contended_atomics(i32 %id) {
  %index = and i32 %id, 3
  %byte = getelementptr i8, ptr addrspace(1) @bytes, i32 %index
  %step = trunc i32 %index to i8
  %ignored = atomicrmw sub ptr addrspace(1) %byte, i8 %step monotonic
  %number = uitofp i32 %id to float
  %also.ignored = atomicrmw fsub ptr addrspace(1) @total, float %number monotonic
  fence syncscope("workgroup") seq_cst
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") seq_cst
  %word = load atomic i32, ptr addrspace(1) @bytes monotonic, align 4
  %sum = load atomic float, ptr addrspace(1) @total monotonic, align 4
  %whole = fptosi float %sum to i32
  %result = xor i32 %word, %whole
  ret i32 %result
}

@halves = internal addrspace(3) global [64 x i16] poison

define internal i32 @narrow_exchange(i32 %id) alwaysinline {
  %place = getelementptr i16, ptr addrspace(3) @halves, i32 %id
  %narrow = trunc i32 %id to i16
  store atomic i16 %narrow, ptr addrspace(3) %place monotonic, align 2
  %expected = and i16 %narrow, -3
  %pair = cmpxchg ptr addrspace(3) %place, i16 %expected, i16 500 monotonic monotonic
  %swapped = extractvalue { i16, i1 } %pair, 1
  %now = atomicrmw nand ptr addrspace(3) %place, i16 0 monotonic
  %wide = zext i16 %now to i32
  %bonus = select i1 %swapped, i32 1000, i32 0
  %result = add i32 %wide, %bonus
  ret i32 %result
}

define internal i32 @private_atomics(i32 %id) {
  %place = alloca i32, addrspace(5)
  store volatile i32 %id, ptr addrspace(5) %place
  %first = atomicrmw udec_wrap ptr addrspace(5) %place, i32 20 seq_cst
  %second = atomicrmw uinc_wrap ptr addrspace(5) %place, i32 10 seq_cst
  %result = load volatile i32, ptr addrspace(5) %place
  ret i32 %result
}

@beyond_range = addrspace(1) global [2 x i32] [i32 1, i32 -1]
@neighbours = addrspace(1) global [64 x i32] zeroinitializer

; In odd work-items the load breaks its range. That poisons one element and one byte, and not those beside them.
define internal i32 @beside_poison(i32 %id) {
  %odd = and i32 %id, 1
  %source = getelementptr i32, ptr addrspace(1) @beyond_range, i32 %odd
  %small = load i32, ptr addrspace(1) %source, !range !{i32 0, i32 4}
  %doubled = shl i32 %small, 1
  %place = getelementptr i32, ptr addrspace(1) @neighbours, i32 %id
  %second.byte = getelementptr i8, ptr addrspace(1) %place, i32 1
  %second.half = getelementptr i8, ptr addrspace(1) %place, i32 2

  %small.half = trunc i32 %small to i16
  %id.half = trunc i32 %id to i16
  %one = insertelement <2 x i16> poison, i16 %small.half, i32 0
  %both = insertelement <2 x i16> %one, i16 %id.half, i32 1
  store volatile <2 x i16> %both, ptr addrspace(1) %place
  %half = load volatile i16, ptr addrspace(1) %second.half

  %doubled.byte = trunc i32 %doubled to i8
  %id.byte = trunc i32 %id to i8
  store i8 %doubled.byte, ptr addrspace(1) %place, align 4
  store i8 %id.byte, ptr addrspace(1) %second.byte
  %byte = load volatile i8, ptr addrspace(1) %second.byte

  %from.half = zext i16 %half to i32
  %from.byte = zext i8 %byte to i32
  %r = add i32 %from.half, %from.byte
  ret i32 %r
}
