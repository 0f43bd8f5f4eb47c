; A shift by nothing gives its operand, which need not be in the range that the result promises.
; launch: entry=test

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %mine
  %same = call range(i32 0, 4) i32 @llvm.fshl.i32(i32 %x, i32 1, i32 0)
  %is_small = icmp ult i32 %x, 4
  %result = select i1 %is_small, i32 %same, i32 9
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
