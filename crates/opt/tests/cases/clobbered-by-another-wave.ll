; The store comes later in the layout than the load, but the barrier lets another wave run it first.
; 0: !amdgpu.noclobber
; launch: entry=test size=1,1,1
define amdgpu_kernel void @test(ptr addrspace(1) noalias %data, ptr addrspace(1) noalias %out) {
  call void @llvm.amdgcn.s.barrier()
  %seen = load i32, ptr addrspace(1) %data
  store i32 %seen, ptr addrspace(1) %out
  store i32 1, ptr addrspace(1) %data
  ret void
}
