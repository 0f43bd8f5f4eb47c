; An alloca that is copied, filled and read in other shapes than it was written leaves memory.
; 0: alloca
; 0: llvm.mem
; 0: inttoptr
%pair = type { ptr addrspace(1), [2 x float], i8 }
define amdgpu_kernel void @test(ptr addrspace(1) %out, i64 %bits, i8 %byte) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr [4 x i32], ptr addrspace(1) %out, i32 %id
  %a = alloca %pair, addrspace(5)
  %b = alloca %pair, addrspace(5)
  %filled = alloca [6 x i8], addrspace(5)
  store ptr addrspace(1) %mine, ptr addrspace(5) %a
  %floats = getelementptr %pair, ptr addrspace(5) %a, i32 0, i32 1
  store i64 %bits, ptr addrspace(5) %floats
  call void @llvm.memset(ptr addrspace(5) %filled, i8 %byte, i32 6, i1 false)
  call void @llvm.memcpy(ptr addrspace(5) %b, ptr addrspace(5) %a, i32 24, i1 false)
  %whole = load %pair, ptr addrspace(5) %b
  %target = extractvalue %pair %whole, 0
  %second = extractvalue %pair %whole, 1, 1
  store float %second, ptr addrspace(1) %target
  %odd = getelementptr i8, ptr addrspace(5) %filled, i32 3
  %straddling = load i16, ptr addrspace(5) %odd, align 1
  %next = getelementptr i32, ptr addrspace(1) %target, i32 1
  store i16 %straddling, ptr addrspace(1) %next
  ret void
}
