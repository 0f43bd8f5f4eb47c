use super::{fault, kernel, lane_results, passes, pedantic, run, trips, words};
use crate::{Access, Cause, Error, Launch, Object, Options};

#[test]
fn an_access_past_a_buffer_names_its_lane() {
    passes("gfx1030", "global_store_dword v1, v0, s[6:7] offset:896");
    let fault = fault("gfx1030", "global_store_dword v1, v0, s[6:7] offset:904");
    let cause =
        Cause::OutOfBounds { access: Access::Store, bytes: 4, object: Object::Buffer(0), offset: 1024, size: 1024 };
    assert_eq!((fault.cause, fault.lane), (cause, Some(30)));
}

#[test]
fn every_kind_of_memory_has_bounds() {
    trips("gfx1030", "global_load_dword v2, v1, s[6:7] {|offset:-4}", "offset -4 is outside buffer 0");
    trips("gfx1030", "s_load_dword s20, s[6:7], {1020|1024}", "outside buffer 0");
    trips("gfx1030", "s_load_dword s20, s[4:5], {4|16}", "outside the kernel argument segment");
    trips("gfx1030", "{|s_mov_b32 s7, 0}; global_load_dword v2, v1, s[6:7]", "outside every buffer");
    trips("gfx1030", "v_mov_b32 v2, 0; global_store_dword v2, v0, {s[6:7]|s[4:5]}", "read-only");
    trips("gfx1030", "ds_write_b32 v1, v0 offset:{128|132}", "outside LDS");
    trips("gfx1100", "scratch_store_b32 off, v0, off offset:{12|16}", "outside the wave's scratch");
    let store = "s_add_u32 s0, s0, s16; s_addc_u32 s1, s1, 0; buffer_store_dword v0, off, s[0:3], 0";
    trips("tahiti", &format!("{store} offset:{{12|16}}"), "outside the wave's scratch");
}

#[test]
fn scratch_needs_the_wave_offset_with_its_carry() {
    trips("gfx1030", "s_add_u32 s0, s0, s16; {s_addc_u32 s1, s1, 0}; buffer_store_dword v0, off, s[0:3], 0", "scratch");
}

#[test]
fn addresses_must_suit_the_processor() {
    trips("tahiti", "{|s_mov_b32 m0, 0}; ds_write_b32 v1, v0", "M0");
    trips("tahiti", "v_mov_b32 v2, {0|-4}; ds_read_b32 v3, v2 offset:4", "negative base");
    trips("gfx1100", "v_mov_b32 v2, {0|-4}; scratch_load_b32 v3, v2, off offset:4", "negative base");
    trips("tahiti", "buffer_load_dword v2, off, s[8:11], 0 offset:{4|2}", "not a multiple of 4");
    trips("gfx1010", "v_mov_b32 v2, {8|4}; ds_read_b64 v[4:5], v2", "not a multiple of 8");
    trips("gfx1030", "global_atomic_add v1, v0, s[6:7] offset:{4|2}", "not a multiple of 4");
}

#[test]
fn scratch_offsets_must_suit_the_processor() {
    let base = "s_add_u32 s0, s0, s16; s_addc_u32 s1, s1, 0";
    let load = "v_mov_b32 v2, {0|-4}; buffer_load_dword v3, v2, s[0:3], 0 offen offset:4";
    trips("tahiti", &format!("{base}; {load}"), "scratch fails on a negative base");

    let flat = "s_and_b32 s1, s1, 0xffff; s_setreg_b32 hwreg(20), s0; s_setreg_b32 hwreg(21), s1";
    let load = "v_mov_b32 v2, 4; scratch_load_ubyte v3, v2, off offset:{-4|-3}";
    trips("gfx1030", &format!("{base}; {flat}; {load}"), "negative scratch offset");
}

#[test]
fn registers_end_at_the_descriptors_count() {
    trips("gfx1030", "v_mov_b32 v{31|32}, 0", "v32 is beyond");
    trips("tahiti", "s_mov_b32 s{45|46}, 0", "s46 is beyond");
    // On gfx6 the descriptor, here of a 2D image, gives the length of the address.
    let load = "s_mov_b32 s27, 0x90000000; image_load v2, v{30|31}, s[24:31] dmask:1";
    trips("tahiti", load, "past the last VGPR");
}

#[test]
fn control_cannot_stray() {
    trips("gfx1030", ".long {0xbf800000|0xffffffff}", "unknown instruction");
    trips("gfx1030", "again:; s_cbranch_exec{z|nz} again", "step budget of 10000");
    trips("gfx1030", "{|s_setpc_b64 s[6:7]}", "not code");
    trips("gfx1030", "s_trap {3|2}", "trapped");
    trips("gfx1030", "{s_endpgm}; s_code_end", "past the end of the code");
}

#[test]
fn an_undefined_symbol_is_named_when_it_is_reached() {
    for access in ["s_setpc_b64 s[6:7]", "s_load_dword s20, s[6:7], 0"] {
        let mut program = kernel("gfx1030", &format!("s_load_dwordx2 s[6:7], s[4:5], 0; s_waitcnt 0; {access}"));
        let launch = Launch::new("k").value(program.0.image.add_undefined("missing").to_le_bytes());
        let error = program.run(&launch, &pedantic()).unwrap_err();
        assert!(matches!(error, Error::Fault(fault) if fault.cause == Cause::UndefinedSymbol("missing".into())));
    }
}

#[test]
fn storage_starts_as_garbage() {
    for read in ["v_mov_b32 v2, v9", "v_mov_b32 v2, s40", "ds_load_b32 v2, v1", "scratch_load_b32 v2, off, off"] {
        let values = lane_results("gfx1100", &format!("{read}; s_waitcnt 0"));
        assert!(values.iter().all(|&value| value > 1 << 30), "{read}");
    }
}

#[test]
fn a_descriptor_drops_what_is_out_of_range() {
    for cpu in ["tahiti", "gfx1030"] {
        let code = "s_mov_b32 s10, 12; buffer_load_dwordx2 v[2:3], v1, s[8:11], 0 offen offset:4; s_waitcnt 0
                    v_lshlrev_b32 v3, 4, v3; v_or_b32 v2, v2, v3; buffer_store_dword v2, v1, s[8:11], 0 offen";
        assert_eq!(words(&passes(cpu, code))[..5], [0x21, 2, 0, 3, 4]);
    }
}

#[test]
fn formats_convert_each_channel() {
    // Four unsigned normalised bytes, and two signed shorts.
    let formats = [("tahiti", 10, 85), ("gfx1030", 56, 28), ("gfx1100", 42, 28)];
    for (cpu, bytes, shorts) in formats {
        let code = format!(
            "v_mov_b32 v4, 0; v_mov_b32 v5, 0.5; v_mov_b32 v6, -1.0; v_mov_b32 v7, 2.0
             tbuffer_store_format_xyzw v[4:7], v1, s[8:11], 0 format:{bytes} offen; s_waitcnt 0
             tbuffer_load_format_xyzw v[4:7], v1, s[8:11], 0 format:{shorts} offen; s_waitcnt 0"
        );
        let loaded = [4, 5, 6, 7].map(|number| lane_results(cpu, &format!("{code}; v_mov_b32 v2, v{number}"))[1]);
        assert_eq!(loaded, [0xffff_8000, 0xffff_ff00, 0, 1], "{cpu}");
    }
}

#[test]
fn narrow_loads_extend_or_keep_the_other_half() {
    let loaded = |load| {
        let code = format!("v_mov_b32 v2, 0x1234f680; ds_write_b32 v1, v2; {load} v2, v1; s_waitcnt 0");
        lane_results("gfx1030", &code)[0]
    };
    let loads = ["ds_read_u8", "ds_read_i8", "ds_read_i16", "ds_read_i8_d16", "ds_read_u8_d16_hi"];
    assert_eq!(loads.map(loaded), [0x80, 0xffff_ff80, 0xffff_f680, 0x1234_ff80, 0x0080_f680]);
}

#[test]
fn the_scalar_cache_does_not_see_vector_stores() {
    let code = "v_mov_b32 v2, 99; global_store_dword v1, v2, s[6:7]; s_waitcnt_vscnt null, 0
                s_load_dword s20, s[6:7], 12; s_waitcnt 0; v_mov_b32 v2, s20";
    assert_eq!(lane_results("gfx1030", code)[0], 3);
}

#[test]
fn atomics_run_lane_by_lane() {
    let sums = lane_results("gfx1030", "v_mov_b32 v3, 0; global_atomic_add v2, v3, v0, s[6:7] glc; s_waitcnt 0");
    assert_eq!(sums[..5], [0, 0, 1, 3, 6]);
    for (cpu, swap) in [("gfx1030", "ds_cmpst_b32 v1, v4, v5"), ("gfx1100", "ds_cmpstore_b32 v1, v5, v4")] {
        let code =
            format!("v_mov_b32 v4, 1; v_mov_b32 v5, 9; ds_write_b32 v1, v0; {swap}; ds_read_b32 v2, v1; s_waitcnt 0");
        assert_eq!(lane_results(cpu, &code)[..3], [0, 9, 2]);
    }
}

#[test]
fn a_barrier_joins_whole_and_partial_waves() {
    for (cpu, barrier, wait) in [
        ("gfx1030", "s_barrier", "s_waitcnt 0"),
        ("gfx1201", "s_barrier_signal -1; s_barrier_wait -1", "s_wait_dscnt 0"),
    ] {
        let code = format!(
            "ds_write_b32 v1, v0; {wait}; {barrier}; v_sub_nc_u32 v3, 156, v1; ds_read_b32 v2, v3; {wait}
             global_store_dword v1, v2, s[6:7]"
        );
        let expected: Vec<u32> = (0..40).rev().chain([40]).collect();
        assert_eq!(words(&run(cpu, &code, 40, &pedantic()).unwrap())[..41], expected);
    }
}

#[test]
fn statistics_count_units_lanes_and_stalls() {
    let stats = |code| {
        let launch = Launch::new("k").grid(2, 16).buffer([]);
        kernel("gfx1030", code).run(&launch, &Options::default()).unwrap().stats
    };
    let load = "s_load_dword s20, s[4:5], 0";
    let [early, late] = [format!("{load}; s_waitcnt 0; v_nop; v_nop"), format!("{load}; v_nop; v_nop; s_waitcnt 0")];
    let (early, late) = (stats(&early), stats(&late));
    assert_eq!((early.waves, early.smem, early.valu, early.control, early.instructions()), (2, 2, 4, 4, 10));
    assert_eq!(early.lane_utilisation(), 0.5);
    assert_eq!(early.issue_cycles, late.issue_cycles);
    assert_eq!(early.stall_cycles - late.stall_cycles, 4);
}

#[test]
fn random_instructions_never_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    for cpu in ["tahiti", "gfx1010", "gfx1100w64", "gfx1201"] {
        let mut program = kernel(cpu, "s_nop 0; s_nop 0; s_nop 0");
        program.0.kernels[0].descriptor.resources.0 |= 0x3ff;
        let mut finished = 0;
        for _ in 0..300 {
            // The top bit leaves out VOP2, which would be half of all words, and sparse bits make more of them legal.
            let sparse = rng.u128(..) & (rng.u128(..) | 0xffff_0000) | u128::from(rng.u8(..8) != 0) << 31;
            program.0.image.bytes[..12].copy_from_slice(&sparse.to_le_bytes()[..12]);
            let options = Options { step_budget: 1, ..Options::default() };
            let result = program.run(&Launch::new("k").grid(1, 2).buffer([]), &options);
            finished += u32::from(matches!(result, Err(Error::Fault(fault)) if fault.cause == Cause::StepBudget(1)));
        }
        assert!(finished > 0, "{cpu}");
    }
}
