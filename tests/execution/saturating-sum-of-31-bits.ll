; The exact sum of two 31-bit numbers can have the sign bit of a word set.
; launch: entry=test

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %narrow = trunc i32 %id to i31
  %sum = call i31 @llvm.uadd.sat.i31(i31 %narrow, i31 -20)
  %wide = zext i31 %sum to i32
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %wide, ptr addrspace(1) %mine
  ret void
}
