; The kill's condition is computed for all lanes, so its mask has bits for lanes that are not in the branch.

define amdgpu_ps void @shape(float %x) {
entry:
  %stays = fcmp olt float %x, 20.0
  %whole = fptoui float %x to i32
  %odd = trunc i32 %whole to i1
  br i1 %odd, label %test, label %exit

test:
  call void @llvm.amdgcn.kill(i1 %stays)
  br label %exit

exit:
  %colour = select i1 %stays, float %x, float -1.0
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %colour, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}
