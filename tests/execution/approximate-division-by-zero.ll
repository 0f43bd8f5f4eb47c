; An approximate division of doubles by zero is still infinite.
; launch: entry=k6836 seed=6836 groups=1,1,1 size=1,2,17 bytes=17408

define amdgpu_kernel void @k6836(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %shared, i32 %n, i32 %a0, <2 x i32> %a1) "amdgpu-flat-work-group-size"="1,256" "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
b0:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %plane = mul i32 %z, 2
  %row = add i32 %plane, %y
  %start = mul i32 %row, 1
  %item = add i32 %start, %x
  %mine = getelementptr [512 x i8], ptr addrspace(1) %out, i32 %item
  %lane.in = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %item
  %t18 = ashr i32 1, 22
  %t19 = sitofp i32 %t18 to double
  %t40 = fdiv afn double 1.0, %t19
  %t41 = getelementptr i8, ptr addrspace(1) %mine, i32 144
  store double %t40, ptr addrspace(1) %t41, align 8
  ret void
}
