; Lanes leave a loop in different iterations, by conditions that are computed, constant, undefined or inverted.
; RUN: gcnc -mcpu=gfx1010 %s
; RUN: gcnc -mcpu=gfx1010 -mattr=+wavefrontsize64 %s

@table = addrspace(3) global [4 x i32] poison

; A uniform exit and a divergent one share a latch. The counter stays scalar in the loop, and not after it.
define amdgpu_cs float @two_exits(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %search ]
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %search, label %done
search:
  %next = add i32 %i, 1
  %square = mul i32 %i, %i
  %too.small = icmp ult i32 %square, %wanted
  br i1 %too.small, label %head, label %done
done:
  %result = uitofp i32 %i to float
  ret float %result
}

define amdgpu_cs void @leaves_if_true_or_found(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ true, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

define amdgpu_cs void @stays_if_false_or_not_found(i32 inreg %first, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %started = icmp uge i32 %i, %first
  br i1 %started, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ false, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

; The branch repeats on true, so the condition is inverted.
define amdgpu_cs void @stays_if_true(i32 inreg %first, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %started = icmp uge i32 %i, %first
  br i1 %started, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %missed = icmp ne i32 %seen, %wanted
  br label %latch
latch:
  %stay = phi i1 [ true, %head ], [ %missed, %probe ]
  br i1 %stay, label %head, label %done
done:
  ret void
}

define amdgpu_cs void @undefined_out_of_range(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 4
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = inttoptr i32 %i to ptr addrspace(3)
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ undef, %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

define amdgpu_cs void @constant_expression(i32 inreg %limit, i32 %wanted) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %in.range = icmp ult i32 %i, %limit
  br i1 %in.range, label %probe, label %latch
probe:
  %slot = getelementptr i32, ptr addrspace(3) @table, i32 %i
  %seen = load volatile i32, ptr addrspace(3) %slot
  %found = icmp eq i32 %seen, %wanted
  br label %latch
latch:
  %leave = phi i1 [ icmp ne (ptr addrspace(3) @table, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3))), %head ], [ %found, %probe ]
  br i1 %leave, label %done, label %head
done:
  ret void
}

; CHECK: two_exits:                         | two_exits:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s2, 0                  |   s_mov_b32 s1, 0
; CHECK: .LBB1_1:                           | .LBB1_1:
; CHECK:   s_cmp_lt_u32 s2, s0              |   s_cmp_lt_u32 s1, s0
; CHECK:   s_cselect_b32 s4, -1, 0          |   s_cselect_b64 s[4:5], -1, 0
; CHECK:   s_add_i32 s3, s2, 1              |   s_add_i32 s6, s1, 1
; CHECK:   s_mul_i32 s5, s2, s2             |   s_mul_i32 s7, s1, s1
; CHECK:   v_mov_b32_e32 v1, s2             |   v_mov_b32_e32 v1, s1
; CHECK:   v_cmp_lt_u32_e32 vcc_lo, s5, v0  |   v_cmp_lt_u32_e32 vcc, s7, v0
; CHECK:   s_nand_b32 s2, s4, vcc_lo        |   s_nand_b64 s[4:5], s[4:5], vcc
; CHECK:   s_and_b32 s2, exec_lo, s2        |   s_and_b64 s[4:5], exec, s[4:5]
; CHECK:   s_or_b32 s1, s2, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s2, s3                 |   s_mov_b32 s1, s6
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB1_1         |   s_cbranch_execnz .LBB1_1
; CHECK:   s_or_b32 exec_lo, exec_lo, s1    |   s_or_b64 exec, exec, s[2:3]
; CHECK:   v_cvt_f32_u32_e32 v0, v1         |   v_cvt_f32_u32_e32 v0, v1
; CHECK: leaves_if_true_or_found:           | leaves_if_true_or_found:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s2, 0                  |   s_mov_b32 s1, 0
; CHECK: .LBB2_1:                           | .LBB2_1:
; CHECK:   s_add_i32 s3, s2, 4              |   s_add_i32 s6, s1, 4
; CHECK:   s_cmp_lt_u32 s2, s0              |   s_cmp_lt_u32 s1, s0
; CHECK:   s_mov_b32 vcc_lo, -1             |   s_mov_b64 vcc, -1
; CHECK:   s_cbranch_scc0 .LBB2_3           |   s_cbranch_scc0 .LBB2_3
; CHECK:   v_mov_b32_e32 v1, s2             |   v_mov_b32_e32 v1, s1
; CHECK:   ds_read_b32 v1, v1               |   ds_read_b32 v1, v1
; CHECK:   s_waitcnt lgkmcnt(0)             |   s_waitcnt lgkmcnt(0)
; CHECK:   v_cmp_eq_u32_e32 vcc_lo, v1, v0  |   v_cmp_eq_u32_e32 vcc, v1, v0
; CHECK: .LBB2_3:                           | .LBB2_3:
; CHECK:   s_and_b32 s2, exec_lo, vcc_lo    |   s_and_b64 s[4:5], exec, vcc
; CHECK:   s_or_b32 s1, s2, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s2, s3                 |   s_mov_b32 s1, s6
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB2_1         |   s_cbranch_execnz .LBB2_1
; CHECK:   s_endpgm                         |   s_endpgm
; CHECK: stays_if_false_or_not_found:       | stays_if_false_or_not_found:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s2, 0                  |   s_mov_b32 s1, 0
; CHECK: .LBB3_1:                           | .LBB3_1:
; CHECK:   s_add_i32 s3, s2, 4              |   s_add_i32 s6, s1, 4
; CHECK:   s_cmp_ge_u32 s2, s0              |   s_cmp_ge_u32 s1, s0
; CHECK:   s_mov_b32 vcc_lo, 0              |   s_mov_b64 vcc, 0
; CHECK:   s_cbranch_scc0 .LBB3_3           |   s_cbranch_scc0 .LBB3_3
; CHECK:   v_mov_b32_e32 v1, s2             |   v_mov_b32_e32 v1, s1
; CHECK:   ds_read_b32 v1, v1               |   ds_read_b32 v1, v1
; CHECK:   s_waitcnt lgkmcnt(0)             |   s_waitcnt lgkmcnt(0)
; CHECK:   v_cmp_eq_u32_e32 vcc_lo, v1, v0  |   v_cmp_eq_u32_e32 vcc, v1, v0
; CHECK: .LBB3_3:                           | .LBB3_3:
; CHECK:   s_and_b32 s2, exec_lo, vcc_lo    |   s_and_b64 s[4:5], exec, vcc
; CHECK:   s_or_b32 s1, s2, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s2, s3                 |   s_mov_b32 s1, s6
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB3_1         |   s_cbranch_execnz .LBB3_1
; CHECK:   s_endpgm                         |   s_endpgm
; CHECK: stays_if_true:                     | stays_if_true:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s3, 0                  |   s_mov_b32 s4, 0
; CHECK: .LBB4_1:                           | .LBB4_1:
; CHECK:   s_add_i32 s2, s3, 4              |   s_add_i32 s1, s4, 4
; CHECK:   s_cmp_ge_u32 s3, s0              |   s_cmp_ge_u32 s4, s0
; CHECK:   s_mov_b32 vcc_lo, -1             |   s_mov_b64 vcc, -1
; CHECK:   s_cbranch_scc0 .LBB4_3           |   s_cbranch_scc0 .LBB4_3
; CHECK:   v_mov_b32_e32 v1, s3             |   v_mov_b32_e32 v1, s4
; CHECK:   ds_read_b32 v1, v1               |   ds_read_b32 v1, v1
; CHECK:   s_waitcnt lgkmcnt(0)             |   s_waitcnt lgkmcnt(0)
; CHECK:   v_cmp_ne_u32_e32 vcc_lo, v1, v0  |   v_cmp_ne_u32_e32 vcc, v1, v0
; CHECK: .LBB4_3:                           | .LBB4_3:
; CHECK:   s_not_b32 s3, vcc_lo             |   s_not_b64 s[4:5], vcc
; CHECK:   s_and_b32 s3, exec_lo, s3        |   s_and_b64 s[4:5], exec, s[4:5]
; CHECK:   s_or_b32 s1, s3, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s3, s2                 |   s_mov_b32 s4, s1
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB4_1         |   s_cbranch_execnz .LBB4_1
; CHECK:   s_endpgm                         |   s_endpgm
; CHECK: undefined_out_of_range:            | undefined_out_of_range:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s2, 0                  |   s_mov_b32 s1, 0
; CHECK: .LBB5_1:                           | .LBB5_1:
; CHECK:   s_add_i32 s3, s2, 4              |   s_add_i32 s6, s1, 4
; CHECK:   s_cmp_lt_u32 s2, s0              |   s_cmp_lt_u32 s1, s0
; CHECK:   s_cbranch_scc0 .LBB5_3           |   s_cbranch_scc0 .LBB5_3
; CHECK:   v_mov_b32_e32 v1, s2             |   v_mov_b32_e32 v1, s1
; CHECK:   ds_read_b32 v1, v1               |   ds_read_b32 v1, v1
; CHECK:   s_waitcnt lgkmcnt(0)             |   s_waitcnt lgkmcnt(0)
; CHECK:   v_cmp_eq_u32_e32 vcc_lo, v1, v0  |   v_cmp_eq_u32_e32 vcc, v1, v0
; CHECK: .LBB5_3:                           | .LBB5_3:
; CHECK:   s_and_b32 s2, exec_lo, vcc_lo    |   s_and_b64 s[4:5], exec, vcc
; CHECK:   s_or_b32 s1, s2, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s2, s3                 |   s_mov_b32 s1, s6
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB5_1         |   s_cbranch_execnz .LBB5_1
; CHECK:   s_endpgm                         |   s_endpgm
; CHECK: constant_expression:               | constant_expression:
; CHECK:   s_mov_b32 s1, 0                  |   s_mov_b64 s[2:3], 0
; CHECK:   s_mov_b32 s3, 0                  |   s_mov_b32 s4, 0
; CHECK: .LBB6_1:                           | .LBB6_1:
; CHECK:   s_add_i32 s2, s3, 1              |   s_add_i32 s1, s4, 1
; CHECK:   s_cmp_lt_u32 s3, s0              |   s_cmp_lt_u32 s4, s0
; CHECK:   s_mov_b32 vcc_lo, -1             |   s_mov_b64 vcc, -1
; CHECK:   s_cbranch_scc0 .LBB6_3           |   s_cbranch_scc0 .LBB6_3
; CHECK:   s_lshl_b32 s3, s3, 2             |   s_lshl_b32 s4, s4, 2
; CHECK:   v_mov_b32_e32 v1, s3             |   v_mov_b32_e32 v1, s4
; CHECK:   ds_read_b32 v1, v1               |   ds_read_b32 v1, v1
; CHECK:   s_waitcnt lgkmcnt(0)             |   s_waitcnt lgkmcnt(0)
; CHECK:   v_cmp_eq_u32_e32 vcc_lo, v1, v0  |   v_cmp_eq_u32_e32 vcc, v1, v0
; CHECK: .LBB6_3:                           | .LBB6_3:
; CHECK:   s_and_b32 s3, exec_lo, vcc_lo    |   s_and_b64 s[4:5], exec, vcc
; CHECK:   s_or_b32 s1, s3, s1              |   s_or_b64 s[2:3], s[4:5], s[2:3]
; CHECK:   s_mov_b32 s3, s2                 |   s_mov_b32 s4, s1
; CHECK:   s_andn2_b32 exec_lo, exec_lo, s1 |   s_andn2_b64 exec, exec, s[2:3]
; CHECK:   s_cbranch_execnz .LBB6_1         |   s_cbranch_execnz .LBB6_1
; CHECK:   s_endpgm                         |   s_endpgm
