; Small callees are inlined and then dropped. A `byval` callee changes only its own copy.
; 0: @bump
; 3: @factorial
; 2: @apart
; 0: alloca
define internal i32 @bump(ptr addrspace(5) byval(i32) %copy, i1 %twice) noinline optnone {
  %old = load i32, ptr addrspace(5) %copy
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(5) %copy
  br i1 %twice, label %more, label %done
more:
  %doubled = shl i32 %new, 1
  ret i32 %doubled
done:
  ret i32 %new
}

define internal i32 @factorial(i32 %n) {
  %is_last = icmp eq i32 %n, 0
  br i1 %is_last, label %done, label %more
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %product = mul i32 %rest, %n
  ret i32 %product
done:
  ret i32 1
}

define internal i32 @apart(i32 %x) noinline {
  ret i32 %x
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = alloca i32, addrspace(5)
  store i32 %id, ptr addrspace(5) %own
  %odd = trunc i32 %id to i1
  %bumped = call i32 @bump(ptr addrspace(5) byval(i32) %own, i1 %odd)
  %same = load i32, ptr addrspace(5) %own
  %small = and i32 %same, 3
  %factor = call i32 @factorial(i32 %small)
  %product = mul i32 %bumped, %factor
  %result = call i32 @apart(i32 %product)
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
