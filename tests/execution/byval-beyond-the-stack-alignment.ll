; The stack is aligned to 16 bytes, and the callee is promised 256.
; launch: entry=test

define internal i32 @look(i32 %id, ptr addrspace(5) byval([4 x i32]) align 256 %copy) noinline {
  %hidden = alloca i32, addrspace(5)
  %promised = ptrtoint ptr addrspace(5) %copy to i32
  store volatile i32 %promised, ptr addrspace(5) %hidden
  %address = load volatile i32, ptr addrspace(5) %hidden
  %low = and i32 %address, 255
  %index = and i32 %id, 3
  %element = getelementptr i32, ptr addrspace(5) %copy, i32 %index
  %value = load i32, ptr addrspace(5) %element
  %sum = add i32 %value, %low
  ret i32 %sum
}

; Its small frame leaves the stack pointer off a multiple of 256.
define internal i32 @pass_on(i32 %id, ptr addrspace(5) %object) noinline {
  %local = alloca i32, addrspace(5)
  store volatile i32 %id, ptr addrspace(5) %local
  %result = call i32 @look(i32 %id, ptr addrspace(5) byval([4 x i32]) align 256 %object)
  ret i32 %result
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %own = alloca [4 x i32], align 256, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store <4 x i32> <i32 1000, i32 2000, i32 3000, i32 4000>, ptr addrspace(5) %own
  %result = call i32 @pass_on(i32 %id, ptr addrspace(5) %own)
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
