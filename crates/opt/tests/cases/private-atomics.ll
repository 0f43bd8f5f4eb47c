; Atomic operations on an alloca do not keep it in memory, and a choice of the smaller value is a minimum.
; 0: alloca
; 1: call i32 @llvm.umin
define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = alloca i32, addrspace(5)
  store i32 %id, ptr addrspace(5) %own
  %old = atomicrmw sub ptr addrspace(5) %own, i32 5 seq_cst
  %pair = cmpxchg ptr addrspace(5) %own, i32 7, i32 1 seq_cst monotonic
  %swapped = extractvalue { i32, i1 } %pair, 1
  %new = load i32, ptr addrspace(5) %own
  %is_larger = icmp ugt i32 %old, %new
  %smaller = select i1 %is_larger, i32 %new, i32 %old
  %flag = sext i1 %swapped to i32
  %result = xor i32 %smaller, %flag
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %mine
  ret void
}
