; A load is reused across a store to another object, and not across one that may overlap it.
; 1: %first = load
; 0: %again = load
; 1: %changed = load
; 1: !amdgpu.noclobber
define amdgpu_kernel void @test(ptr addrspace(1) %a, ptr addrspace(1) noalias %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %in_a = getelementptr i32, ptr addrspace(1) %a, i32 %id
  %in_b = getelementptr i32, ptr addrspace(1) %b, i32 %id
  %first = load i32, ptr addrspace(1) %in_a
  store i32 %first, ptr addrspace(1) %in_b
  %again = load i32, ptr addrspace(1) %in_a
  %top = getelementptr i8, ptr addrspace(1) %in_a, i32 3
  store i8 7, ptr addrspace(1) %top
  %changed = load i32, ptr addrspace(1) %in_a
  %sum = add i32 %again, %changed
  store i32 %sum, ptr addrspace(1) %in_a
  ret void
}
