; Flat pointers get their own space, unless they can be in either of two.
; 1: store i32 %id, ptr addrspace(3)
; 1: load i32, ptr %either
; 1: store i32 %value, ptr addrspace(1)
@shared = internal addrspace(3) global [64 x i32] undef
define amdgpu_kernel void @test(i32* %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds [64 x i32], [64 x i32]* addrspacecast ([64 x i32] addrspace(3)* @shared to [64 x i32]*), i32 0, i32 %id
  store i32 %id, i32* %slot
  %mine = getelementptr inbounds i32, i32* %out, i32 %id
  %odd = trunc i32 %id to i1
  %either = select i1 %odd, i32* %slot, i32* %mine
  %value = load i32, i32* %either
  store i32 %value, i32* %mine
  ret void
}
