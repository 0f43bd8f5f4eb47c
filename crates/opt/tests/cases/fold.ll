; A rotation is recognised, a choice of constants is divided, and only the store that nothing reads goes.
; 1: call i32 @llvm.fshr
; 1: i32 14, i32 11
; 0: store i32 1,
; 1: store i32 %rotated
define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %up = shl i32 %x, 13
  %down = lshr i32 %x, 19
  %rotated = add i32 %down, %up
  %odd = trunc i32 %id to i1
  %divisor = select i1 %odd, i32 7, i32 9
  %quotient = udiv i32 100, %divisor
  store i32 1, ptr addrspace(1) %mine
  store i32 %rotated, ptr addrspace(1) %mine
  %low = load i16, ptr addrspace(1) %mine
  %wide = zext i16 %low to i32
  %sum = add i32 %wide, %quotient
  store i32 %sum, ptr addrspace(1) %mine
  ret void
}
