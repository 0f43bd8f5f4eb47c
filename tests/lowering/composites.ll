; Intrinsics that are spelt out in other operations. Each work-item has a row of @rows to itself.

@primes = addrspace(1) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@rows = addrspace(1) global [64 x <4 x i32>] zeroinitializer

; The elements as the digits of a number, the first one lowest.
define internal i32 @digits(<4 x i32> %v) {
  %weighted = mul <4 x i32> %v, <i32 1, i32 10, i32 100, i32 1000>
  %r = call i32 @llvm.vector.reduce.add(<4 x i32> %weighted)
  ret i32 %r
}

define internal <4 x i1> @mask(i32 %id) {
  %bits = trunc i32 %id to i4
  %mask = bitcast i4 %bits to <4 x i1>
  ret <4 x i1> %mask
}

define internal i32 @masked_copy(i32 %id) {
  %mask = call <4 x i1> @mask(i32 %id)
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  %v = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) @primes, i32 4, <4 x i1> %mask, <4 x i32> splat (i32 9))
  call void @llvm.masked.store(<4 x i32> %v, ptr addrspace(1) align 16 %row, <4 x i1> <i1 true, i1 true, i1 false, i1 true>)
  %w = load <4 x i32>, ptr addrspace(1) %row
  %r = call i32 @digits(<4 x i32> %w)
  ret i32 %r
}

define internal i32 @masked_three_byte_elements(i32 %id) {
  %mask = call <4 x i1> @mask(i32 %id)
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  store <4 x i24> <i24 1, i24 2, i24 3, i24 4>, ptr addrspace(1) %row
  %v = call <4 x i24> @llvm.masked.load(ptr addrspace(1) align 16 %row, <4 x i1> %mask, <4 x i24> splat (i24 9))
  call void @llvm.masked.store(<4 x i24> %v, ptr addrspace(1) align 16 %row, <4 x i1> <i1 true, i1 true, i1 false, i1 true>)
  %w = load <4 x i24>, ptr addrspace(1) %row
  %wide = zext <4 x i24> %w to <4 x i32>
  %r = call i32 @digits(<4 x i32> %wide)
  ret i32 %r
}

define internal i32 @address_of_three_byte_element(i32 %id) {
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  store <4 x i24> <i24 1, i24 2, i24 3, i24 4>, ptr addrspace(1) %row
  %index = and i32 %id, 3
  %place = getelementptr <4 x i24>, ptr addrspace(1) %row, i32 0, i32 %index
  %element = load i24, ptr addrspace(1) %place, align 1
  %r = zext i24 %element to i32
  ret i32 %r
}

define internal i32 @scatter_backwards(i32 %id) {
  %mask = call <4 x i1> @mask(i32 %id)
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  %places = getelementptr i32, ptr addrspace(1) %row, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @llvm.masked.scatter(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x ptr addrspace(1)> align 4 %places, <4 x i1> %mask)
  %w = load <4 x i32>, ptr addrspace(1) %row
  %r = call i32 @digits(<4 x i32> %w)
  ret i32 %r
}

define internal i32 @expand_and_compress(i32 %id) {
  %mask = call <4 x i1> @mask(i32 %id)
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  %v = call <4 x i32> @llvm.masked.expandload(ptr addrspace(1) align 4 @primes, <4 x i1> %mask, <4 x i32> zeroinitializer)
  call void @llvm.masked.compressstore(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr addrspace(1) align 4 %row, <4 x i1> %mask)
  %w = load <4 x i32>, ptr addrspace(1) %row
  %expanded = call i32 @digits(<4 x i32> %v)
  %compressed = call i32 @digits(<4 x i32> %w)
  %high = mul i32 %expanded, 10000
  %r = add i32 %high, %compressed
  ret i32 %r
}

define internal i32 @pattern(i32 %id) {
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  %count = urem i32 %id, 3
  call void @llvm.experimental.memset.pattern(ptr addrspace(1) align 8 %row, <2 x i32> <i32 1, i32 2>, i32 %count, i1 false)
  %w = load <4 x i32>, ptr addrspace(1) %row
  %r = call i32 @digits(<4 x i32> %w)
  ret i32 %r
}

define internal i32 @rearrange(i32 %id) {
  %steps = call <4 x i32> @llvm.stepvector.v4i32()
  %reversed = call <4 x i32> @llvm.vector.reverse(<4 x i32> %steps)
  %left = call <4 x i32> @llvm.vector.splice.left(<4 x i32> %reversed, <4 x i32> <i32 4, i32 5, i32 6, i32 7>, i32 1)
  %right = call <4 x i32> @llvm.vector.splice.right(<4 x i32> <i32 4, i32 5, i32 6, i32 7>, <4 x i32> %left, i32 1)
  ; 2 1 0 4 and 7 2 1 0
  %woven = call <8 x i32> @llvm.vector.interleave2(<4 x i32> %left, <4 x i32> %right)
  %patched = call <8 x i32> @llvm.vector.insert(<8 x i32> %woven, <2 x i32> <i32 8, i32 9>, i64 2)
  ; 2 7 8 9 0 1 4 0
  %halves = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2(<8 x i32> %patched)
  %odd = extractvalue { <4 x i32>, <4 x i32> } %halves, 1
  %upper = call <4 x i32> @llvm.vector.extract(<8 x i32> %patched, i64 4)
  %sum = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> zeroinitializer, <8 x i32> %patched)
  %below = call <4 x i1> @llvm.get.active.lane.mask(i32 %id, i32 2)
  %chosen = select <4 x i1> %below, <4 x i32> %odd, <4 x i32> %upper
  %low = call i32 @digits(<4 x i32> %chosen)
  %total = call i32 @llvm.vector.reduce.add(<4 x i32> %sum)
  %high = mul i32 %total, 10000
  %r = add i32 %high, %low
  ret i32 %r
}

define internal i32 @first_and_last_set(i32 %id) {
  %low = trunc i32 %id to i4
  %mask = bitcast i4 %low to <4 x i1>
  %first = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %mask, i1 false)
  %last = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, <4 x i1> %mask, i32 0)
  %count = trunc i64 %first to i32
  %r = add i32 %last, %count
  ret i32 %r
}

; Four results of eight bits, from operands that cover both signs.
define internal i32 @saturating_fixed_point(i32 %id) {
  %byte = trunc i32 %id to i8
  %a = mul i8 %byte, 37
  %spread = mul i8 %byte, 22
  %b = or i8 %spread, 1
  %r0 = call i8 @llvm.smul.fix.sat(i8 %a, i8 %b, i32 5)
  %r1 = call i8 @llvm.umul.fix.sat(i8 %a, i8 %b, i32 7)
  %r2 = call i8 @llvm.sdiv.fix.sat(i8 %a, i8 %b, i32 6)
  %r3 = call i8 @llvm.udiv.fix.sat(i8 %a, i8 %b, i32 8)
  %v0 = insertelement <4 x i8> poison, i8 %r0, i32 0
  %v1 = insertelement <4 x i8> %v0, i8 %r1, i32 1
  %v2 = insertelement <4 x i8> %v1, i8 %r2, i32 2
  %v3 = insertelement <4 x i8> %v2, i8 %r3, i32 3
  %r = bitcast <4 x i8> %v3 to i32
  ret i32 %r
}

define internal i32 @wide_fixed_point(i32 %id) {
  %wide = zext i32 %id to i64
  %a = mul i64 %wide, -12345678901
  %product = call i64 @llvm.smul.fix(i64 %a, i64 98765432109, i32 32)
  %quotient = call i64 @llvm.sdiv.fix(i64 %product, i64 77777777777777, i32 32)
  %r = trunc i64 %quotient to i32
  ret i32 %r
}

define internal i32 @carryless(i32 %id) {
  %r = call i32 @llvm.clmul(i32 %id, i32 -2147483637)
  ret i32 %r
}

define internal i32 @directed_truncation(i32 %id) {
  %signed = sub i32 %id, 30
  %whole = sitofp i32 %signed to float
  %x = fmul float %whole, 3001.0
  %up = call half @llvm.fptrunc.round(float %x, metadata !"round.upward")
  %down = call half @llvm.fptrunc.round(float %x, metadata !"round.downward")
  %in = call half @llvm.fptrunc.round(float %x, metadata !"round.towardzero")
  %is_odd = trunc i32 %id to i1
  %other = select i1 %is_odd, half %down, half %in
  %first = insertelement <2 x half> poison, half %up, i32 0
  %both = insertelement <2 x half> %first, half %other, i32 1
  %r = bitcast <2 x half> %both to i32
  ret i32 %r
}

define internal i32 @quad_sign(i32 %id) {
  %row = getelementptr <4 x i32>, ptr addrspace(1) @rows, i32 %id
  %is_odd = trunc i32 %id to i1
  %x = select i1 %is_odd, fp128 0xL00000000000000053FFF800000000000, fp128 -2.5
  %negated = fneg fp128 %x
  %size = call fp128 @llvm.fabs(fp128 %x)
  %y = call fp128 @llvm.copysign(fp128 %size, fp128 %negated)
  store volatile fp128 %y, ptr addrspace(1) %row
  %w = load volatile <4 x i32>, ptr addrspace(1) %row
  %r = call i32 @llvm.vector.reduce.xor(<4 x i32> %w)
  ret i32 %r
}

; Pairs of neighbours are in one wave of any size, and so are the first 32 work-items.
define internal i32 @across_lanes(i32 %id) convergent {
entry:
  %token = call token @llvm.experimental.convergence.entry()
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %partner = xor i32 %lane, 1
  %swapped = call i32 @llvm.amdgcn.wave.shuffle(i32 %id, i32 %partner) [ "convergencectrl"(token %token) ]
  %is_early = icmp ult i32 %id, 10
  br i1 %is_early, label %reduce, label %done
reduce:
  %x = uitofp i32 %id to float
  %shifted = fsub float %x, 3.0
  %sum = call float @llvm.amdgcn.wave.reduce.fadd(float %x, i32 0)
  %negated = call float @llvm.amdgcn.wave.reduce.fsub(float %shifted, i32 0)
  %least = call float @llvm.amdgcn.wave.reduce.fmin(float %shifted, i32 0)
  %most = call float @llvm.amdgcn.wave.reduce.fmax(float %shifted, i32 0)
  %a = fmul float %sum, %negated
  %b = fmul float %least, %most
  %c = fadd float %a, %b
  %whole = fptosi float %c to i32
  %minus = call i32 @llvm.amdgcn.wave.reduce.sub(i32 %id, i32 0)
  %reduced = mul i32 %whole, %minus
  br label %done
done:
  %extra = phi i32 [%reduced, %reduce], [0, %entry]
  %r = add i32 %swapped, %extra
  ret i32 %r
}
