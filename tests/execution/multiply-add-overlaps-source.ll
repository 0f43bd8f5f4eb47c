; On gfx11 the result of v_mad_u64_u32 must not share a register with a source. Here only its low half is used.
; launch: entry=hash size=37 bytes=1024

define amdgpu_kernel void @hash(ptr addrspace(1) %words) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr [2 x i32], ptr addrspace(1) %words, i32 %id
  %pair = load <2 x i32>, ptr addrspace(1) %slot
  %a = extractelement <2 x i32> %pair, i32 0
  %b = extractelement <2 x i32> %pair, i32 1
  %product = mul i32 %a, 31
  %sum = add i32 %product, %b
  %again = mul i32 %sum, 31
  %result = add i32 %again, %sum
  store i32 %result, ptr addrspace(1) %slot
  ret void
}
