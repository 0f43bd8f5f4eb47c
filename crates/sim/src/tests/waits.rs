use super::{fault, passes, trips};

const LOAD: &str = "global_load_dword v2, v1, s[6:7]";

#[test]
fn a_result_needs_its_wait() {
    trips("gfx1010", &format!("{LOAD}; {{s_waitcnt vmcnt(0)|s_waitcnt lgkmcnt(0)}}; v_mov_b32 v3, v2"), "vmcnt");
    trips("gfx1100", &format!("{LOAD}; {{s_waitcnt vmcnt(0)}}; v_mov_b32 v2, 0"), "v2 is used");
    trips("gfx1201", &format!("{LOAD}; {{s_wait_loadcnt 0|s_wait_dscnt 0}}; v_mov_b32 v3, v2"), "loadcnt");
    trips("gfx1201", "s_load_b32 s20, s[6:7], 0; {s_wait_kmcnt 0|s_wait_dscnt 0}; s_mov_b32 s21, s20", "kmcnt");
    trips("tahiti", "ds_read_b32 v2, v1; {s_waitcnt lgkmcnt(0)}; v_mov_b32 v3, v2", "lgkmcnt");
}

#[test]
fn a_fault_names_the_address_the_instruction_and_the_lane() {
    let message = fault("gfx1030", &format!("s_mov_b32 exec_lo, 8; {LOAD}; v_mov_b32 v3, v2")).to_string();
    let expected = "v2 is used before a wait on vmcnt covers the instruction at 0x34\n  \
                    at 0x3c <k+0x3c>: v_mov_b32_e32 v3, v2\n  in group (0, 0, 0), wave 0, lane 3";
    assert_eq!(message, expected);
}

#[test]
fn a_partial_wait_covers_only_older_operations() {
    let loads = format!("{LOAD}; global_load_dword v3, v1, s[6:7]; s_waitcnt vmcnt(1)");
    trips("gfx1030", &format!("{loads}; v_mov_b32 v4, {{v2|v3}}"), "v3 is used");
}

#[test]
fn stores_count_with_loads_only_on_gcn() {
    let code = "buffer_load_dword v2, v1, s[8:11], 0 offen; buffer_store_dword v0, v1, s[8:11], 0 offen
                s_waitcnt vmcnt(1); v_mov_b32 v3, v2";
    passes("tahiti", code);
    assert!(fault("gfx1030", code).to_string().contains("vmcnt"));
}

#[test]
fn scalar_loads_return_out_of_order() {
    let loads = "s_load_dword s20, s[6:7], 0; s_load_dword s21, s[6:7], 4";
    trips("gfx1030", &format!("{loads}; s_waitcnt lgkmcnt({{0|1}}); s_mov_b32 s22, s20"), "s20 is used");
    let code =
        "ds_read_b32 v2, v1; {ds_read_b32 v3, v1|s_load_dword s20, s[6:7], 0}; s_waitcnt lgkmcnt(1); v_mov_b32 v4, v2";
    trips("gfx1030", code, "v2 is used");
}

#[test]
fn flat_needs_both_counters() {
    let load = "v_mov_b32 v4, s6; v_mov_b32 v5, s7; flat_load_dword v2, v[4:5]";
    trips("gfx1030", &format!("{load}; s_waitcnt vmcnt(0) {{lgkmcnt(0)}}; v_mov_b32 v3, v2"), "lgkmcnt");
    trips("gfx1030", &format!("{load}; s_waitcnt {{vmcnt(0)}} lgkmcnt(0); v_mov_b32 v3, v2"), "vmcnt");
    trips("gfx1030", &format!("{load}; {{s_waitcnt lgkmcnt(0)}}; global_load_dword v2, v1, s[6:7]"), "lgkmcnt");
}

#[test]
fn loads_share_a_destination_only_before_gfx12() {
    passes("gfx1100", &format!("{LOAD}; {LOAD}"));
    trips("gfx1201", &format!("{LOAD}; {{s_wait_loadcnt 0}}; {LOAD}"), "loadcnt");
}

#[test]
fn the_halves_of_a_register_load_separately() {
    let loads = "global_load_d16_b16 v2, v1, s[6:7]; global_load_d16_hi_b16 v2, v1, s[6:7]; s_waitcnt vmcnt(1)";
    trips("gfx1100", &format!("{loads}; global_store_{{b16|d16_hi_b16}} v1, v2, s[6:7]"), "v2 is used");
}

#[test]
fn gcn_reads_store_data_late() {
    trips("tahiti", "buffer_store_dword v0, v1, s[8:11], 0 offen; {s_waitcnt expcnt(0)}; v_mov_b32 v0, 0", "expcnt");
}
