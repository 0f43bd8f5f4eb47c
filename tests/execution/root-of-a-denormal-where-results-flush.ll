; The residual of a denormal's root must not be flushed as a result.
; launch: entry=test seed=31544 groups=1,1,1 size=19,1,1 bytes=9728

define amdgpu_kernel void @test(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %shared, i32 %n) "amdgpu-flat-work-group-size"="1,256" "denormal-fp-math"="preserve-sign,ieee" {
b0:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr [512 x i8], ptr addrspace(1) %out, i32 %item
  %lane.in = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %item
  %t8 = getelementptr i8, ptr addrspace(1) %lane.in, i32 188
  %t9 = load float, ptr addrspace(1) %t8, align 4
  %t13 = call float @llvm.sqrt.f32(float %t9)
  %t72 = getelementptr i8, ptr addrspace(1) %mine, i32 144
  store float %t13, ptr addrspace(1) %t72, align 4
  ret void
}
