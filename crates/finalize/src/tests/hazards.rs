use gcnc_mir::Convention;
use gcnc_mir_test::{check, check_in};

use crate::{avoid_hazards, move_shift_amounts};

/// Each row is a processor that has the hazard, one that does not, and a trigger, its workaround and its victim.
#[rustfmt::skip]
const HAZARDS: &[(&str, &str, [&str; 3])] = &[
    ("tahiti", "gfx1030 64", ["v_readfirstlane_b32 s0, v0", "s_nop #3", "s_load_dword s4, s[0:1], off"]),
    ("tahiti", "gfx1030 64", ["s_mov_b32 s0, 0", "s_nop #3", "s_buffer_load_dword s4, s[0:3], off"]),
    ("tahiti", "gfx1030 64", ["v_interp_p1_f32 v0, v1", "s_nop", "v_readfirstlane_b32 s0, v0"]),
    ("tahiti", "gfx1030 64", ["v_readfirstlane_b32 s0, v0", "s_nop #4", "buffer_load_dword v1, off, s[0:3], 0"]),
    ("tahiti", "gfx1030 64", ["v_readfirstlane_b32 s0, v0\ns_nop #1", "s_nop #1", "v_readlane_b32 s1, v0, s0"]),
    ("tahiti", "gfx1030 64", ["v_cmp_eq_u32 vcc, v0, v1", "s_nop #3", "v_div_fmas_f32 v0, v1, v2, v3"]),
    ("tahiti", "gfx1030 64", ["s_setreg_b32 s0, #1", "s_nop #1", "s_getreg_b32 s1, #1"]),
    ("tahiti", "gfx1030 64", ["s_mov_b32 m0, 0", "s_nop", "s_sendmsg #1"]),
    ("gfx1010", "gfx1030", ["global_load_dword v0, v1, s[0:1]", "s_waitcnt_depctr vm_vsrc(0)", "s_mov_b32 s1, 0"]),
    ("gfx1010", "gfx1030", ["ds_read_b32 v0, v1", "s_waitcnt_depctr vm_vsrc(0)", "s_and_saveexec_b32 s1, s0"]),
    ("gfx1010", "gfx1030", ["s_load_dword s4, s[0:1], off", "s_mov_b32 null, 0", "v_readfirstlane_b32 s0, v0"]),
    ("gfx1010", "gfx1030", ["s_mov_b32 s0, exec_lo", "s_waitcnt_depctr sa_sdst(0)", "v_cmpx_eq_u32 v0, v1"]),
    ("gfx1010", "gfx1030", ["ds_read_b32 v0, v1\ns_branch next\nnext:", "s_waitcnt_vscnt null", "global_load_dword v2, v[4:5], off"]),
    ("gfx1010", "gfx1030", ["global_load_dword v2, v[4:5], off\ns_branch next\nnext:", "s_waitcnt_vscnt null", "ds_read_b32 v0, v1"]),
    ("gfx1010", "gfx1030", ["image_load v0, off, s[0:7], v1, v3, v5, v7, v9, v11", "s_nop", "buffer_load_dword v1, off, s[0:3], 0, #2"]),
    ("gfx1010", "gfx1030", ["v_writelane_b32 v1, s8, 3, v1", "s_nop", "image_load v0, off, s[0:7], v1, v3"]),
    ("gfx1010", "gfx1030", ["s_load_dword s4, s[0:1], off", "s_nop", "s_load_dword s0, s[2:3], off"]),
    ("gfx1030", "gfx1100", ["global_atomic_fmin v0, v[2:3], v1, off", "s_nop #2", "s_denorm_mode"]),
    ("gfx1100", "gfx1030", ["v_cmpx_eq_u32 v0, v1\nv_nop", "v_mov_b32 v1, v1", "v_permlane16_b32 v0, v1, 0, 0, v0"]),
    ("gfx1100", "gfx1150", ["v_rcp_f32 v0, v1\nv_rcp_f32 v2, v1", "s_waitcnt_depctr va_vdst(0)", "v_mov_b32 v3, v0"]),
    ("gfx1100 64", "gfx1100", ["v_mov_b32 v0, 0\ns_mov_b32 exec_lo, 1\nv_mov_b32 v1, 0", "s_waitcnt_depctr va_vdst(0)", "v_add_f32 v2, v0, v1"]),
    ("gfx1100 64", "gfx1030 64", ["v_cndmask_b32 v0, 0, 1, s[0:1]\ns_mov_b32 s1, 0", "s_waitcnt_depctr sa_sdst(0)", "s_mov_b32 s2, s1"]),
    ("gfx1100 64", "gfx1030 64", ["v_cndmask_b32 v0, 0, 1, vcc\nv_cmp_eq_u32 vcc, v1, v2", "s_waitcnt_depctr va_vcc(0)", "s_mov_b64 s[2:3], vcc"]),
    ("gfx1100", "gfx1030", ["global_store_dword v[2:3], v0, off", "s_waitcnt_depctr vm_vsrc(0)", "lds_param_load v0"]),
    ("gfx1100", "gfx1030", ["v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], 0", "v_nop", "v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[0:7], 0"]),
    ("gfx1100", "gfx1030", ["v_mov_b32 v0, 0", "s_nop", "s_sendmsg #3"]),
    ("gfx1201", "gfx1100", ["v_mov_b32 v0, s0\ns_mov_b32 s1, 0", "s_waitcnt_depctr sa_sdst(0)", "s_mov_b32 s2, s1"]),
    ("gfx1201", "gfx1100", ["v_mov_b32 v0, s0\nv_readfirstlane_b32 s0, v1", "s_waitcnt_depctr va_sdst(0)", "v_mov_b32 v0, s0"]),
    ("gfx1201", "gfx1100", ["v_mov_b32 v0, s0\ns_mov_b32 s0, 0", "s_waitcnt_depctr sa_sdst(0)", "s_setpc_b64 s[30:31]"]),
];

#[test]
fn each_hazard_is_resolved_only_where_it_exists() {
    for (affected, immune, [trigger, workaround, victim]) in HAZARDS {
        check(affected, avoid_hazards, &format!("{trigger}\n+ {workaround}\n{victim}"));
        check(immune, avoid_hazards, &format!("{trigger}\n{victim}"));
    }
}

#[test]
fn a_workaround_that_is_there_is_not_repeated() {
    for (affected, _, [trigger, workaround, victim]) in HAZARDS {
        check(affected, avoid_hazards, &format!("{trigger}\n{workaround}\n{victim}"));
    }
}

#[test]
fn distance_resolves_some() {
    let moves = |count| "v_mov_b32 v9, 0\n".repeat(count);
    let wait = "+ s_waitcnt_depctr va_vdst(0)";
    check("gfx1100", avoid_hazards, &format!("v_rcp_f32 v0, v1\n{}{wait}\nv_mov_b32 v3, v0", moves(5)));
    check("gfx1100", avoid_hazards, &format!("v_rcp_f32 v0, v1\n{}v_mov_b32 v3, v0", moves(6)));
    check("gfx1010", avoid_hazards, &format!("ds_read_b32 v0, v1\n{}s_mov_b32 exec_lo, 0", moves(1)));
}

#[test]
fn a_trigger_is_followed_around_a_loop() {
    let diff = "
        again:
      + s_nop #2
        s_load_dword s4, s[0:1], off
        v_readfirstlane_b32 s0, v0
        s_cbranch_scc0 again";
    check("tahiti", avoid_hazards, diff);
}

#[test]
fn a_branch_that_is_not_reached_is_no_wait_state() {
    let diff = "
        again:
      + s_nop #3
        global_store_dword v1, v2, s[0:1]
        v_readfirstlane_b32 s0, v0
        s_cbranch_scc0 again
        s_branch done
        done:";
    check("gfx900", avoid_hazards, diff);
}

#[test]
fn a_caller_resolves_before_a_call_and_assumes_the_worst_after_it() {
    let diff = "
        v_rcp_f32 v0, v1
      + s_waitcnt_depctr va_vdst(0)
        s_swappc_b64 s[30:31], s[4:5]
      + s_waitcnt_depctr va_vdst(0)
        v_mov_b32 v3, v0";
    check("gfx1100", avoid_hazards, diff);
    let diff = "
        ds_write_b32 v0, v1
      + s_waitcnt_vscnt null
        s_swappc_b64 s[30:31], s[4:5]
      + s_waitcnt_depctr vm_vsrc(0)
        s_mov_b32 s0, 0
      + s_waitcnt_vscnt null
        ds_write_b32 v0, v1";
    check("gfx1010", avoid_hazards, diff);
}

#[test]
fn an_rdna4_callee_takes_every_sgpr_as_read() {
    let diff = "s_mov_b32 s1, 0\n+ s_waitcnt_depctr sa_sdst(0)\nv_mov_b32 v0, s1";
    check_in(Convention::Callable, "gfx1201", avoid_hazards, diff);
}

#[test]
fn an_rdna3_callee_takes_its_return_address_for_a_rewritten_mask() {
    let diff = "+ s_waitcnt_depctr sa_sdst(0)\nv_writelane_b32 v0, s30, 0, v0";
    check_in(Convention::Callable, "gfx1100 64", avoid_hazards, diff);
}

#[test]
fn a_gds_operation_is_waited_for_at_once_and_not_last() {
    for processor in ["tahiti", "gfx1030", "gfx1100"] {
        let wait = "s_waitcnt lgkmcnt(0)";
        check(processor, avoid_hazards, &format!("ds_ordered_count v0, v1\n+ {wait}\nv_mov_b32 v2, 0\ns_endpgm"));
        check(processor, avoid_hazards, &format!("ds_ordered_count v0, v1\n+ {wait}\n+ s_nop\ns_endpgm"));
        check(processor, avoid_hazards, &format!("ds_gws_barrier v1\n{wait}\n+ s_nop\ns_endpgm"));
    }
}

#[test]
fn rdna3_5_yields_after_exports() {
    let diff = "
      + s_setprio #2
        exp v0, off, off, off
        exp v1, off, off, off
      + s_setprio
      + s_nop
      + s_nop
        s_endpgm";
    check_in(Convention::Shader, "gfx1150", avoid_hazards, diff);
}

#[test]
fn a_stochastic_conversion_to_fp4_is_not_forwarded_even_from_the_first_byte() {
    check("gfx950", avoid_hazards, "v_cvt_scalef32_sr_pk_fp4_f16 v0, v1, v2, v3, v0\n+ s_nop\nv_mov_b32 v4, v0");
    check("gfx950", avoid_hazards, "v_cvt_scalef32_sr_fp8_f16 v0, v1, v2, v3, v0\nv_mov_b32 v4, v0");
}

#[test]
fn gfx90a_shifts_by_no_vgpr_that_may_be_the_last() {
    let swaps = "+ v_swap_b32 v2, v6, v6, v2\n+ v_swap_b32 v3, v7, v7, v3";
    let shift = "v_lshlrev_b64 v[0:1], v7, v[6:7]";
    let moved = format!("{swaps}\n- {shift}\n+ v_lshlrev_b64 v[0:1], v3, v[2:3]\n{swaps}");
    check("gfx90a", move_shift_amounts, &moved);
    check("gfx90a", move_shift_amounts, &format!("{shift}\nv_mov_b32 v8, 0"));
    check("gfx942", move_shift_amounts, shift);
}
