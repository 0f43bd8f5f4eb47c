; The calling conventions. Each case is a function from a work-item's id to a number.

; More arguments than there are registers for.
define internal i32 @weigh(<32 x i32> %low, i64 %wide, i8 signext %small, [3 x i32] %rest) noinline {
  %first = extractelement <32 x i32> %low, i32 0
  %last = extractelement <32 x i32> %low, i32 31
  %high = lshr i64 %wide, 32
  %wide.part = trunc i64 %high to i32
  %small.wide = sext i8 %small to i32
  %end = extractvalue [3 x i32] %rest, 2
  %a = mul i32 %first, %last
  %b = add i32 %a, %wide.part
  %c = add i32 %b, %small.wide
  %d = xor i32 %c, %end
  ret i32 %d
}

define internal i32 @stack_arguments(i32 %id) {
  %low.0 = insertelement <32 x i32> splat (i32 3), i32 %id, i32 31
  %small = trunc i32 %id to i8
  %negative = sub i8 0, %small
  %rest = insertvalue [3 x i32] zeroinitializer, i32 4096, 2
  %result = call i32 @weigh(<32 x i32> %low.0, i64 21474836480, i8 signext %negative, [3 x i32] %rest)
  ret i32 %result
}

; Narrow values, which share registers on some processors and are widened on others.
define internal { i1, <3 x half>, <2 x i8> } @narrow(i1 %flag, half %scale, <3 x half> %values, <2 x i8> %bytes) noinline {
  %not = xor i1 %flag, true
  %scaled = insertelement <3 x half> %values, half %scale, i32 1
  %swapped = shufflevector <2 x i8> %bytes, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %a = insertvalue { i1, <3 x half>, <2 x i8> } poison, i1 %not, 0
  %b = insertvalue { i1, <3 x half>, <2 x i8> } %a, <3 x half> %scaled, 1
  %c = insertvalue { i1, <3 x half>, <2 x i8> } %b, <2 x i8> %swapped, 2
  ret { i1, <3 x half>, <2 x i8> } %c
}

define internal i32 @narrow_values(i32 %id) {
  %odd = trunc i32 %id to i1
  %scale = uitofp i32 %id to half
  %all = call { i1, <3 x half>, <2 x i8> } @narrow(i1 %odd, half %scale, <3 x half> <half 1.0, half 2.0, half 5.0>, <2 x i8> <i8 1, i8 2>)
  %even = extractvalue { i1, <3 x half>, <2 x i8> } %all, 0
  %values = extractvalue { i1, <3 x half>, <2 x i8> } %all, 1
  %bytes = extractvalue { i1, <3 x half>, <2 x i8> } %all, 2
  %index = select i1 %even, i32 1, i32 2
  %value = extractelement <3 x half> %values, i32 %index
  %number = fptoui half %value to i32
  %pair = bitcast <2 x i8> %bytes to i16
  %pair.wide = zext i16 %pair to i32
  %result = add i32 %number, %pair.wide
  ret i32 %result
}

; `inreg` arguments, of which the last find no SGPR.
define internal i32 @scaled(<20 x i32> inreg %factors, i32 %x) noinline {
  %first = extractelement <20 x i32> %factors, i32 0
  %last = extractelement <20 x i32> %factors, i32 19
  %product = mul i32 %x, %first
  %result = add i32 %product, %last
  ret i32 %result
}

define internal i32 @scalar_arguments(i32 %id) {
  %factors = insertelement <20 x i32> splat (i32 7), i32 100, i32 19
  %result = call i32 @scaled(<20 x i32> inreg %factors, i32 %id)
  ret i32 %result
}

; The callee's changes to a `byval` argument stay its own, also when its frame is realigned.
define internal i32 @consume(ptr addrspace(5) byval([5 x i32]) %copy, i32 %index) noinline {
  %aligned = alloca i32, align 64, addrspace(5)
  %address = ptrtoint ptr addrspace(5) %aligned to i32
  store volatile i32 %address, ptr addrspace(5) %aligned
  %stored = load volatile i32, ptr addrspace(5) %aligned
  %misalignment = and i32 %stored, 63
  %place = getelementptr i32, ptr addrspace(5) %copy, i32 %index
  %value = load i32, ptr addrspace(5) %place
  store volatile i32 -1, ptr addrspace(5) %place
  %result = add i32 %value, %misalignment
  ret i32 %result
}

define internal i32 @by_value(i32 %id) {
  %array = alloca [5 x i32], addrspace(5)
  store [5 x i32] [i32 10, i32 20, i32 30, i32 40, i32 50], ptr addrspace(5) %array
  %index = urem i32 %id, 5
  %once = call i32 @consume(ptr addrspace(5) byval([5 x i32]) %array, i32 %index)
  %twice = call i32 @consume(ptr addrspace(5) byval([5 x i32]) %array, i32 %index)
  %result = add i32 %once, %twice
  ret i32 %result
}

; A result that is too large for registers.
define internal [40 x i32] @spread(i32 %x) noinline {
  %a = insertvalue [40 x i32] zeroinitializer, i32 %x, 39
  %b = insertvalue [40 x i32] %a, i32 9, 1
  ret [40 x i32] %b
}

define internal i32 @large_result(i32 %id) {
  %all = call [40 x i32] @spread(i32 %id)
  %x = extractvalue [40 x i32] %all, 39
  %nine = extractvalue [40 x i32] %all, 1
  %result = mul i32 %x, %nine
  ret i32 %result
}

define internal i32 @fibonacci(i32 %n) noinline {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %recurse
recurse:
  %n.1 = sub i32 %n, 1
  %n.2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n.1)
  %b = call i32 @fibonacci(i32 %n.2)
  %sum = add i32 %a, %b
  ret i32 %sum
done:
  ret i32 %n
}

define internal i32 @recursion(i32 %id) {
  %n = and i32 %id, 7
  %result = call i32 @fibonacci(i32 %n)
  ret i32 %result
}

; Each lane picks its own callee, and one of them leaves by a tail call to a function that reads the ids.
@table = internal addrspace(4) constant [3 x ptr] [ptr @double, ptr @square, ptr @forward]

define internal i32 @double(i32 %x) noinline {
  %result = shl i32 %x, 1
  ret i32 %result
}

define internal i32 @square(i32 %x) noinline {
  %result = mul i32 %x, %x
  ret i32 %result
}

define internal i32 @forward(i32 %x) noinline {
  %more = add i32 %x, 1000
  %result = tail call i32 @add_ids(i32 %more)
  ret i32 %result
}

define internal i32 @add_ids(i32 %x) noinline {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %row = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %width.address = getelementptr i8, ptr addrspace(4) %hidden, i64 12
  %width.narrow = load i16, ptr addrspace(4) %width.address
  %width = zext i16 %width.narrow to i32
  %start = mul i32 %row, %width
  %a = add i32 %x, %item
  %b = add i32 %a, %start
  %c = add i32 %b, %group
  ret i32 %c
}

define internal i32 @divergent_callee(i32 %id) {
  %index = urem i32 %id, 3
  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %index
  %callee = load ptr, ptr addrspace(4) %entry
  %result = call i32 %callee(i32 %id)
  ret i32 %result
}

define internal amdgpu_gfx i32 @graphics_add(i32 inreg %a, i32 %b) noinline {
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal i32 @graphics_convention(i32 %id) {
  %once = call amdgpu_gfx i32 @graphics_add(i32 inreg 5, i32 %id)
  %twice = call amdgpu_gfx i32 @graphics_add(i32 inreg 5, i32 %once)
  %result = add i32 %twice, %id
  ret i32 %result
}

; Three variables that must not overlap: the kernel's own, its callee's, and the one that the launch adds.
@own = internal addrspace(3) global [64 x i32] poison
@callees = internal addrspace(3) global [64 x i32] poison
@dynamic = external addrspace(3) global [0 x i32]

define internal void @stash(i32 %id) noinline {
  %fixed = getelementptr i32, ptr addrspace(3) @callees, i32 %id
  store i32 200, ptr addrspace(3) %fixed
  %added = getelementptr i32, ptr addrspace(3) @dynamic, i32 %id
  store i32 3000, ptr addrspace(3) %added
  ret void
}

define internal i32 @lds_in_callee(i32 %id) alwaysinline {
  %mine = getelementptr i32, ptr addrspace(3) @own, i32 %id
  store i32 %id, ptr addrspace(3) %mine
  call void @stash(i32 %id)
  %fixed = getelementptr i32, ptr addrspace(3) @callees, i32 %id
  %added = getelementptr i32, ptr addrspace(3) @dynamic, i32 %id
  %a = load i32, ptr addrspace(3) %mine
  %b = load i32, ptr addrspace(3) %fixed
  %c = load i32, ptr addrspace(3) %added
  %ab = add i32 %a, %b
  %result = add i32 %ab, %c
  ret i32 %result
}

; Each lane asks for another size, and neither the second object nor a callee's frame may overlap the first.
define internal i32 @variable_alloca(i32 %id) {
  %count = add i32 %id, 1
  %first = alloca i32, i32 %count, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %first, i32 %id
  store volatile i32 %id, ptr addrspace(5) %last
  %second = alloca [64 x i32], i32 %count, align 32, addrspace(5)
  store volatile [64 x i32] zeroinitializer, ptr addrspace(5) %second
  %five = call i32 @fibonacci(i32 5)
  %kept = load volatile i32, ptr addrspace(5) %last
  %result = add i32 %kept, %five
  ret i32 %result
}
