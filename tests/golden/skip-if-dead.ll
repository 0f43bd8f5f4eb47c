; Kills end lanes, and a pixel shader with none left exits early with a null export.
; RUN: gcnc -mcpu=gfx1010 %s
; RUN: gcnc -mcpu=gfx1010 -mattr=+wavefrontsize64 %s

define amdgpu_ps void @never_kills() {
  call void @llvm.amdgcn.kill(i1 true)
  ret void
}

define amdgpu_ps void @always_kills() {
  call void @llvm.amdgcn.kill(i1 false)
  ret void
}

; With no lane waiting, EXEC says who is alive, and both kills share one exit.
define amdgpu_ps float @kills_twice(float %alpha, float %depth) {
  %opaque = fcmp ogt float %alpha, 0.5
  call void @llvm.amdgcn.kill(i1 %opaque)
  %near = fcmp olt float %depth, 1.0
  call void @llvm.amdgcn.kill(i1 %near)
  ret float %alpha
}

define amdgpu_ps float @kills_after_uniform_branch(i32 inreg %tests.alpha) {
entry:
  %wanted = icmp ne i32 %tests.alpha, 0
  br i1 %wanted, label %test, label %done
test:
  %alpha = call float asm sideeffect "v_mov_b32 v5, 0.5", "={v5},~{v6}"()
  %opaque = fcmp ogt float %alpha, 0.0
  call void @llvm.amdgcn.kill(i1 %opaque)
  br label %done
done:
  %colour = phi float [ 1.0, %entry ], [ %alpha, %test ]
  ret float %colour
}

; Other lanes wait, so a live mask decides the exit, and the join brings back only those that skipped.
define amdgpu_ps void @kills_in_divergent_branch(float %alpha, float %red) {
entry:
  %clear = fcmp olt float %alpha, 0.5
  br i1 %clear, label %test, label %done
test:
  %dark = fcmp olt float %red, 0.25
  call void @llvm.amdgcn.kill(i1 %dark)
  br label %done
done:
  %packed = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %red, float %alpha)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 15, <2 x half> %packed, <2 x half> %packed, i1 true, i1 true)
  ret void
}

define amdgpu_ps float @kills_in_divergent_loop(float %start, float %limit) {
entry:
  br label %march
march:
  %distance = phi float [ %start, %entry ], [ %further, %march ]
  %visible = fcmp one float %distance, 4.0
  call void @llvm.amdgcn.kill(i1 %visible)
  %further = fadd float %distance, 1.0
  %arrived = fcmp oge float %further, %limit
  br i1 %arrived, label %done, label %march
done:
  ret float %further
}

; Helper lanes interpolate and sample, but skip the store, and are gone before the export.
define amdgpu_ps void @samples_after_demote(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %primitive, <2 x float> %weights) {
  %i = extractelement <2 x float> %weights, i32 0
  %j = extractelement <2 x float> %weights, i32 1
  %partial = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitive)
  %u = call float @llvm.amdgcn.interp.p2(float %partial, float %j, i32 0, i32 0, i32 %primitive)
  %inside = fcmp ogt float %u, 0.0
  call void @llvm.amdgcn.wqm.demote(i1 %inside)
  call void @llvm.amdgcn.raw.buffer.store.f32(float %u, <4 x i32> %sampler, i32 0, i32 0, i32 0)
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %texel, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; A scalar write would happen even with no lane active, so the branch around it stays.
define amdgpu_ps void @keeps_skip_around_mode_switch(i32 %selector) {
entry:
  %wanted = icmp eq i32 %selector, 1
  br i1 %wanted, label %switch, label %done
switch:
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 2)
  br label %done
done:
  ret void
}
