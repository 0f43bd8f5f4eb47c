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

; CHECK: never_kills:                                                        | never_kills:
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: always_kills:                                                       | always_kills:
; CHECK:   s_mov_b32 exec_lo, 0                                              |   s_mov_b64 exec, 0
; CHECK:   s_cbranch_execz .LBB1_1                                           |   s_cbranch_execz .LBB1_1
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB1_1:                                                            | .LBB1_1:
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: kills_twice:                                                        | kills_twice:
; CHECK:   v_cmpx_lt_f32_e32 0.5, v0                                         |   v_cmpx_lt_f32_e32 0.5, v0
; CHECK:   s_cbranch_execz .LBB2_1                                           |   s_cbranch_execz .LBB2_1
; CHECK:   s_waitcnt_depctr 0xfffe                                           |   s_waitcnt_depctr 0xfffe
; CHECK:   v_cmpx_gt_f32_e32 1.0, v1                                         |   v_cmpx_gt_f32_e32 1.0, v1
; CHECK:   s_cbranch_execnz .LBB2_4                                          |   s_cbranch_execnz .LBB2_4
; CHECK: .LBB2_1:                                                            | .LBB2_1:
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB2_4:                                                            | .LBB2_4:
; CHECK: kills_after_uniform_branch:                                         | kills_after_uniform_branch:
; CHECK:   s_cmp_lg_u32 s0, 0                                                |   s_cmp_lg_u32 s0, 0
; CHECK:   v_mov_b32_e32 v0, 1.0                                             |   v_mov_b32_e32 v0, 1.0
; CHECK:   s_cbranch_scc0 .LBB3_5                                            |   s_cbranch_scc0 .LBB3_5
; CHECK:   v_mov_b32 v5, 0.5                                                 |   v_mov_b32 v5, 0.5
; CHECK:   v_mov_b32_e32 v0, v5                                              |   v_mov_b32_e32 v0, v5
; CHECK:   v_cmpx_lt_f32_e32 0, v0                                           |   v_cmpx_lt_f32_e32 0, v0
; CHECK:   s_cbranch_execnz .LBB3_5                                          |   s_cbranch_execnz .LBB3_5
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB3_5:                                                            | .LBB3_5:
; CHECK: kills_in_divergent_branch:                                          | kills_in_divergent_branch:
; CHECK:   s_mov_b32 s0, exec_lo                                             |   s_mov_b64 s[0:1], exec
; CHECK:   v_cmp_gt_f32_e32 vcc_lo, 0.5, v0                                  |   v_cmp_gt_f32_e32 vcc, 0.5, v0
; CHECK:   s_and_saveexec_b32 s1, vcc_lo                                     |   s_and_saveexec_b64 s[2:3], vcc
; CHECK:   s_xor_b32 s1, exec_lo, s1                                         |   s_xor_b64 s[2:3], exec, s[2:3]
; CHECK:   s_cbranch_execz .LBB4_2                                           |   s_cbranch_execz .LBB4_2
; CHECK:   v_cmp_gt_f32_e32 vcc_lo, 0x3e800000, v1                           |   v_cmp_gt_f32_e32 vcc, 0x3e800000, v1
; CHECK:   s_andn2_b32 s2, exec_lo, vcc_lo                                   |   s_andn2_b64 s[4:5], exec, vcc
; CHECK:   s_and_b32 exec_lo, exec_lo, vcc_lo                                |   s_and_b64 exec, exec, vcc
; CHECK:   s_andn2_b32 s0, s0, s2                                            |   s_andn2_b64 s[0:1], s[0:1], s[4:5]
; CHECK:   s_cbranch_scc0 .LBB4_3                                            |   s_cbranch_scc0 .LBB4_3
; CHECK: .LBB4_2:                                                            | .LBB4_2:
; CHECK:   s_or_b32 exec_lo, exec_lo, s1                                     |   s_or_b64 exec, exec, s[2:3]
; CHECK:   v_cvt_pkrtz_f16_f32_e32 v0, v1, v0                                |   v_cvt_pkrtz_f16_f32_e32 v0, v1, v0
; CHECK:   exp mrt0 v0, v0, v0, v0 done compr vm                             |   exp mrt0 v0, v0, v0, v0 done compr vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB4_3:                                                            | .LBB4_3:
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: kills_in_divergent_loop:                                            | kills_in_divergent_loop:
; CHECK:   s_mov_b32 s1, exec_lo                                             |   s_mov_b64 s[2:3], exec
; CHECK:   s_mov_b32 s0, 0                                                   |   s_mov_b64 s[0:1], 0
; CHECK: .LBB5_1:                                                            | .LBB5_1:
; CHECK:   v_cmp_lg_f32_e32 vcc_lo, 4.0, v0                                  |   v_cmp_lg_f32_e32 vcc, 4.0, v0
; CHECK:   s_andn2_b32 s2, exec_lo, vcc_lo                                   |   s_andn2_b64 s[4:5], exec, vcc
; CHECK:   s_and_b32 exec_lo, exec_lo, vcc_lo                                |   s_and_b64 exec, exec, vcc
; CHECK:   s_andn2_b32 s1, s1, s2                                            |   s_andn2_b64 s[2:3], s[2:3], s[4:5]
; CHECK:   s_cbranch_scc0 .LBB5_3                                            |   s_cbranch_scc0 .LBB5_3
; CHECK:   v_add_f32_e32 v0, 1.0, v0                                         |   v_add_f32_e32 v0, 1.0, v0
; CHECK:   v_cmp_ge_f32_e32 vcc_lo, v0, v1                                   |   v_cmp_ge_f32_e32 vcc, v0, v1
; CHECK:   s_or_b32 s0, vcc_lo, s0                                           |   s_or_b64 s[0:1], vcc, s[0:1]
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s0                                  |   s_andn2_b64 exec, exec, s[0:1]
; CHECK:   s_cbranch_execnz .LBB5_1                                          |   s_cbranch_execnz .LBB5_1
; CHECK:   s_or_b32 exec_lo, exec_lo, s0                                     |   s_or_b64 exec, exec, s[0:1]
; CHECK:   s_branch .LBB5_5                                                  |   s_branch .LBB5_5
; CHECK: .LBB5_3:                                                            | .LBB5_3:
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB5_5:                                                            | .LBB5_5:
; CHECK: samples_after_demote:                                               | samples_after_demote:
; CHECK:   s_mov_b32 s13, exec_lo                                            |   s_mov_b64 s[14:15], exec
; CHECK:   s_wqm_b32 exec_lo, exec_lo                                        |   s_wqm_b64 exec, exec
; CHECK:   s_mov_b32 m0, s12                                                 |   s_mov_b32 m0, s12
; CHECK:   v_interp_p1_f32 v0, v0, attr0.x                                   |   v_interp_p1_f32 v0, v0, attr0.x
; CHECK:   v_interp_p2_f32 v0, v1, attr0.x                                   |   v_interp_p2_f32 v0, v1, attr0.x
; CHECK:   v_cmp_lt_f32_e32 vcc_lo, 0, v0                                    |   v_cmp_lt_f32_e32 vcc, 0, v0
; CHECK:   s_andn2_b32 s12, exec_lo, vcc_lo                                  |   s_andn2_b64 s[12:13], exec, vcc
; CHECK:   s_andn2_b32 s12, s13, s12                                         |   s_andn2_b64 s[12:13], s[14:15], s[12:13]
; CHECK:   s_cbranch_scc0 .LBB6_1                                            |   s_cbranch_scc0 .LBB6_1
; CHECK:   s_wqm_b32 s13, s12                                                |   s_wqm_b64 s[14:15], s[12:13]
; CHECK:   s_and_b32 exec_lo, exec_lo, s13                                   |   s_and_b64 exec, exec, s[14:15]
; CHECK:   s_and_saveexec_b32 s13, s12                                       |   s_and_saveexec_b64 s[14:15], s[12:13]
; CHECK:   buffer_store_dword v0, off, s[8:11], 0                            |   buffer_store_dword v0, off, s[8:11], 0
; CHECK:   s_waitcnt_depctr 0xffe3                                           |   s_waitcnt_depctr 0xffe3
; CHECK:   s_mov_b32 exec_lo, s13                                            |   s_mov_b64 exec, s[14:15]
; CHECK:   image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D |   image_sample v0, v0, s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_1D
; CHECK:   s_waitcnt_depctr 0xffe3                                           |   s_waitcnt_depctr 0xffe3
; CHECK:   s_and_b32 exec_lo, exec_lo, s12                                   |   s_and_b64 exec, exec, s[12:13]
; CHECK:   s_waitcnt vmcnt(0)                                                |   s_waitcnt vmcnt(0)
; CHECK:   exp mrt0 v0, off, off, off done vm                                |   exp mrt0 v0, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: .LBB6_1:                                                            | .LBB6_1:
; CHECK:   s_mov_b32 exec_lo, 0                                              |   s_mov_b64 exec, 0
; CHECK:   exp null off, off, off, off done vm                               |   exp null off, off, off, off done vm
; CHECK:   s_endpgm                                                          |   s_endpgm
; CHECK: keeps_skip_around_mode_switch:                                      | keeps_skip_around_mode_switch:
; CHECK:   v_cmpx_eq_u32_e32 1, v0                                           |   v_cmpx_eq_u32_e32 1, v0
; CHECK:   s_cbranch_execz .LBB7_2                                           |   s_cbranch_execz .LBB7_2
; CHECK:   s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0x2                  |   s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0x2
; CHECK: .LBB7_2:                                                            | .LBB7_2:
; CHECK:   s_endpgm                                                          |   s_endpgm
