; A small array with a variable index becomes a vector. A volatile one stays in memory.
; 1: alloca
; 1: extractelement <4 x i32>
define amdgpu_kernel void @test(ptr addrspace(1) %out, <4 x i32> %values) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %array = alloca [4 x i32], align 16, addrspace(5)
  %kept = alloca i32, addrspace(5)
  store <4 x i32> zeroinitializer, ptr addrspace(5) %array
  %low = and i32 %id, 3
  %high = lshr i32 %id, 4
  %written = getelementptr inbounds [4 x i32], ptr addrspace(5) %array, i32 0, i32 %low
  store i32 %id, ptr addrspace(5) %written
  %read = getelementptr inbounds [4 x i32], ptr addrspace(5) %array, i32 0, i32 %high
  %value = load i32, ptr addrspace(5) %read
  store volatile i32 %value, ptr addrspace(5) %kept
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %mine
  ret void
}
