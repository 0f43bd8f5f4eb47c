use gcnc_launch::pixel::{self, Export};
use gcnc_launch::signature::{Convention, Leaf, Shape, Signature};

use super::{MODES, correct_and_broken, kernel, pedantic};
use crate::load::{Resources, ShaderConfig};
use crate::{Arg, Error, Launch, Outcome};

fn scalar(bits: u32) -> Shape {
    let leaf = Leaf { offset: 0, element_bits: bits, elements: 1, is_float: false };
    Shape { size: bits / 8, leaves: vec![leaf], ..Shape::default() }
}

fn per_lane(lanes: u32, value: impl Fn(u32) -> u32) -> Arg {
    Arg::PerLane((0..lanes).map(|lane| value(lane).to_le_bytes().into()).collect())
}

/// Calls `i32 (i32, i32 inreg)` in two lanes.
fn call(code: &str) -> Result<Outcome, Error> {
    let params = vec![scalar(32), Shape { inreg: true, ..scalar(32) }];
    let signature = Signature { convention: Convention::Function, wave_size: 32, params, result: scalar(32) };
    let mut launch = Launch::new("k").grid(1, 2);
    launch.args = vec![per_lane(2, |lane| lane + 1), Arg::Value(10u32.to_le_bytes().into())];
    let program = kernel("gfx1030", &format!("{code}; s_setpc_b64 s[30:31]"));
    Ok(program.call(&launch, &signature, &pedantic())?.outcome)
}

#[test]
fn a_function_takes_and_returns_values_in_registers() {
    assert_eq!(call("s_waitcnt 0; v_add_nc_u32 v0, s16, v0").unwrap().returns, [[11, 0, 0, 0], [12, 0, 0, 0]]);
}

#[test]
fn a_function_must_keep_the_convention() {
    for (code, message) in [
        ("{s_waitcnt 0}; v_mov_b32 v1, v0", "before a wait"),
        ("s_waitcnt 0; buffer_load_dword v0, off, s[0:3], s32; {s_waitcnt 0}", "before a wait"),
        ("s_waitcnt 0; v_mov_b32 v{39|40}, 0", "v40 changed"),
        ("s_waitcnt 0; s_mov_b32 s{47|48}, 0", "s48 changed"),
        ("s_waitcnt 0; v_writelane_b32 v3, 0, {1|2}", "v3 changed"),
        ("s_waitcnt 0; s_mov_b32 exec_lo, {3|1}", "exec_lo changed"),
        ("s_waitcnt 0; {|s_endpgm}", "ends the wave"),
    ] {
        let (correct, broken) = correct_and_broken(code);
        call(&correct).unwrap();
        let error = call(&broken).unwrap_err().to_string();
        assert!(error.contains(message), "{broken}: {error}");
    }
}

/// Shades one quad whose second lane is a helper. v0 is the lane's number, and s[0:1] points to a buffer.
fn shade(code: &str) -> Result<Outcome, Error> {
    shade_with_inputs(code, 2)
}

fn shade_with_inputs(code: &str, enabled_inputs: u32) -> Result<Outcome, Error> {
    let mut program = kernel("gfx1030", code);
    let config = ShaderConfig { resources: Resources(MODES), enabled_inputs, allocated_inputs: 2 };
    program.0.pixel_shaders.insert(0, config);
    let params = vec![Shape { inreg: true, ..scalar(64) }, scalar(32), scalar(32)];
    let signature = Signature { convention: Convention::PixelShader, wave_size: 32, params, result: Shape::default() };
    let mut launch = Launch::new("k").grid(1, 4).buffer([0; 4]);
    launch.coverage = 0b1101;
    launch.args.extend([per_lane(4, |_| 77), per_lane(4, |lane| lane)]);
    Ok(program.call(&launch, &signature, &pedantic())?.outcome)
}

#[test]
fn the_last_export_decides_the_survivors() {
    let outcome = shade("s_andn2_b32 exec_lo, exec_lo, 1; exp mrt0 off, v0, off, off done vm").unwrap();
    let export = |lane| Export { lane, target: 0, channels: [None, Some(lane.into()), None, None] };
    assert_eq!((outcome.survivors, outcome.exports), (0b1100, vec![export(2), export(3)]));
}

#[test]
fn sampling_needs_its_helper_lanes() {
    let (correct, broken) = correct_and_broken(
        "s_mov_b32 s2, exec_lo; {s_wqm_b32 exec_lo, exec_lo}; v_add_nc_u32 v1, 5, v0; s_mov_b32 exec_lo, s2
         image_sample v2, v1, s[8:15], s[16:19] dmask:2 dim:SQ_RSRC_IMG_1D; s_waitcnt 0; exp mrt0 v2, off, off, off done",
    );
    let sampled = |code: &str| shade(code).unwrap().exports[0].channels[0];
    assert_eq!(sampled(&correct), Some(pixel::texel(1, &[5], &[5, 6, 7]).to_bits()));
    assert_ne!(sampled(&broken), sampled(&correct));
}

#[test]
fn a_shader_keeps_its_rules() {
    for (code, message) in [
        ("{|s_wqm_b32 exec_lo, exec_lo}; global_store_byte v0, v0, s[0:1]", "helper lane"),
        ("exp mrt0 v0, off, off, off; {s_waitcnt expcnt(0)}; v_mov_b32 v0, 0", "expcnt"),
        ("exp mrt0 v0, off, off, off; {s_waitcnt expcnt(0)}; s_mov_b32 exec_lo, 0", "expcnt"),
        ("exp mrt0 v0, off, off, off {|done}; exp mrt1 v0, off, off, off done", "`done`"),
    ] {
        let (correct, broken) = correct_and_broken(code);
        shade(&correct).unwrap();
        let error = shade(&broken).unwrap_err().to_string();
        assert!(error.contains(message), "{broken}: {error}");
    }
}

#[test]
fn a_shader_needs_a_barycentric_input() {
    assert!(shade_with_inputs("", 1 << 8).unwrap_err().to_string().contains("no barycentric input"));
}
