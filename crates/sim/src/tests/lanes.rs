use super::lane_results;

const UNTOUCHED: u32 = 99;

/// `code` moves v0, the lane's number, to v2.
#[track_caller]
fn check(cpu: &str, code: &str, expected: impl Fn(u32) -> u32) {
    let found = lane_results(cpu, &format!("v_mov_b32 v2, {UNTOUCHED}; {code}; s_waitcnt 0"));
    assert_eq!(found, (0..found.len() as u32).map(expected).collect::<Vec<_>>(), "{cpu}: {code}");
}

#[test]
fn dpp() {
    let dpp = |control| format!("v_mov_b32_dpp v2, v0 {control}");
    check("gfx1030", &dpp("row_shr:1"), |lane| if lane % 16 == 0 { UNTOUCHED } else { lane - 1 });
    check("gfx1030", &dpp("row_shl:2 bound_ctrl:1"), |lane| if lane % 16 < 14 { lane + 2 } else { 0 });
    check("gfx1030", &dpp("row_ror:1"), |lane| lane / 16 * 16 + (lane + 15) % 16);
    check("gfx1030", &dpp("quad_perm:[1,0,3,2] row_mask:1 bank_mask:2"), |lane| {
        if lane / 4 == 1 { lane ^ 1 } else { UNTOUCHED }
    });
    check("gfx1030w64", &dpp("row_xmask:5"), |lane| lane ^ 5);
    check("gfx1030", &dpp("dpp8:[7,6,5,4,3,2,1,0]"), |lane| lane ^ 7);
    let one_lane = |control| format!("s_mov_b32 exec_lo, 1; {}", dpp(control));
    check("gfx1030", &one_lane("row_mirror"), |_| UNTOUCHED);
    check("gfx1030", &one_lane("row_mirror fi:1"), |lane| if lane == 0 { 15 } else { UNTOUCHED });
}

#[test]
fn permutations() {
    check(
        "gfx1030",
        "s_mov_b32 s20, 0x76543210; s_mov_b32 s21, 0xfedcba98; v_permlanex16_b32 v2, v0, s20, s21",
        |lane| lane ^ 16,
    );
    check("gfx1100w64", "v_permlane64_b32 v2, v0", |lane| lane ^ 32);
    check("tahiti", "ds_swizzle_b32 v2, v0 offset:0x101f", |lane| lane ^ 4);
    check("gfx1100w64", "ds_bpermute_b32 v2, v1, v0 offset:4", |lane| lane / 32 * 32 + (lane + 1) % 32);
    check("gfx1201w64", "ds_bpermute_b32 v2, v1, v0 offset:4", |lane| (lane + 1) % 64);
    check("gfx1030", "ds_permute_b32 v2, v1, v0 offset:4", |lane| (lane + 31) % 32);
    check("gfx1030w64", "v_mbcnt_lo_u32_b32 v2, -1, 0; v_mbcnt_hi_u32_b32 v2, 1, v2", |lane| lane.min(33));
    check(
        "gfx1030",
        "v_readlane_b32 s20, v0, 7; v_writelane_b32 v2, s20, 3",
        |lane| if lane == 3 { 7 } else { UNTOUCHED },
    );
}

/// With every element of row `i` of A equal to `i`, and of column `j` of B to `j`, D is `16ij + 1`.
#[test]
fn matrix_products_put_each_row_in_its_lanes() {
    let fill = "v_and_b32 v3, 15, v0; v_mul_u32_u24 v3, 0x101, v3; v_lshl_or_b32 v4, v3, 16, v3
                v_mov_b32 v5, v4; v_mov_b32 v6, v4; v_mov_b32 v7, v4";
    let cases = [
        ("gfx1100", "v[8:15], v[4:7], v[4:7]", [2, 3, 0, 0]),
        ("gfx1100w64", "v[8:11], v[4:7], v[4:7]", [4, 5, 6, 7]),
        ("gfx1201", "v[8:15], v[4:5], v[4:5]", [1, 9, 0, 0]),
        ("gfx1201w64", "v[8:11], v4, v4", [1, 9, 5, 13]),
    ];
    for (cpu, operands, rows_in_second_register) in cases {
        let code = format!("{fill}; v_wmma_i32_16x16x16_iu8 {operands}, 1; v_mov_b32 v2, v9");
        check(cpu, &code, |lane| 16 * rows_in_second_register[lane as usize / 16] * (lane % 16) + 1);
    }
}
