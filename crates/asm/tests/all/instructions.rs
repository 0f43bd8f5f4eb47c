//! The assembler, encoder, decoder and printer together. The expected dwords are LLVM 22's.

use gcnc_asm::{assemble, disassemble};
use gcnc_object::decode;

use crate::target;

fn dwords(cpu: &str, source: &str) -> Result<Vec<u32>, String> {
    let bytes = assemble(source, &target("amdgcn--", cpu)).map_err(|error| error.to_string())?;
    Ok(bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword)).collect())
}

#[rustfmt::skip]
const ENCODINGS: &[(&str, &str, &[u32])] = &[
    ("tahiti", "s_load_dword s1, s[2:3], 0x4", &[0xc000_8304]),
    ("tahiti", "s_mov_b32 ttmp1, 0", &[0xbef1_0380]),
    ("tahiti", "v_writelane_b32 v1, s2, 3", &[0x0403_0602]),
    ("tahiti", "v_add_i32_e64 v1, s[2:3], v2, v3", &[0xd24a_0201, 0x0002_0702]),
    ("tahiti", "exp mrt0 v1, v1, v2, v2 done compr vm", &[0xf800_1c0f, 0x0000_0201]),
    ("gfx1030", "v_add_f32_e64 v1, neg(1.0), |2.0|", &[0xd503_0201, 0x2001_e8f2]),
    ("gfx1030", "v_add_f64 v[1:2], 0x40090000, v[2:3]", &[0xd564_0001, 0x0002_04ff, 0x4009_0000]),
    ("gfx1030", "v_mov_b32_e32 v1, lit(0x1)", &[0x7e02_02ff, 1]),
    ("gfx1030", "v_cmp_lt_f32_sdwa s3, v2, v3 src0_sel:WORD_1 src1_sel:BYTE_0", &[0x7c02_06f9, 0x0005_8302]),
    ("gfx1030", "v_fma_mix_f32 v1, -v2, |v3|, v4", &[0xcc20_0201, 0x2412_0702]),
    ("gfx1030", "scratch_load_dword v1, off, off", &[0xdc30_4000, 0x017f_0000]),
    ("gfx1030", "buffer_load_dword off, s[4:7], 0 lds", &[0xe031_0000, 0x8001_0000]),
    ("gfx1100", "v_add_f16_e32 v1.h, v2.h, v3.l", &[0x6502_0782]),
    ("gfx1100", "v_dual_mov_b32 v1, v2 :: v_dual_fmamk_f32 v4, v7, 0x1234, v9", &[0xca04_0102, 0x0104_1307, 0x1234]),
    ("gfx1100", "v_add3_u32_e64_dpp v1, v2, v3, v4 dpp8:[1,0,0,0,0,0,0,7] fi:1", &[0xd655_0001, 0x0412_06ea, 0xe000_0102]),
    ("gfx1100", "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)", &[0xbf87_0091]),
    ("gfx1201", "global_atomic_add_u32 v1, v2, v3, s[4:5] th:TH_ATOMIC_RETURN", &[0xee0d_4004, 0x0190_0001, 2]),
    ("gfx1201", "buffer_load_b32 v[1:2], v[2:3], s[4:7], s9 idxen offen offset:4 tfe", &[0xc445_0009, 0xc080_0801, 0x402]),
    (
        "gfx1201",
        "image_sample_d v[1:2], [v2, v7, v8, v[9:11]], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D tfe",
        &[0xe447_0009, 0x0200_1001, 0x0908_0702],
    ),
];

#[test]
fn text_and_bytes_lead_to_each_other() {
    for &(cpu, text, expected) in ENCODINGS {
        assert_eq!(dwords(cpu, text).as_deref(), Ok(expected), "{text}");
        let (bytes, target) =
            (expected.iter().flat_map(|dword| dword.to_le_bytes()).collect::<Vec<_>>(), target("amdgcn--", cpu));
        let (issue, size) = decode(&bytes, &target).unwrap();
        assert_eq!((disassemble(&issue, &target).as_str(), size), (text, bytes.len()));
        assert!(decode(&bytes[..size - 1], &target).is_err(), "{text}");
    }
}

#[test]
fn other_spellings_mean_the_same() {
    for (cpu, one, other) in [
        ("gfx1100", "global_load_dword v0, v[2:3], off offset:2*(3+1)", "global_load_b32 v0, v[2:3], off offset:8"),
        ("gfx1010", "s_waitcnt vmcnt(0) & lgkmcnt(0) ; both", "/* first */ s_waitcnt 0x70"),
        ("gfx1010", "v_mul_f32 v0, -abs(v1), v2", "v_mul_f32_e64 v0, -|v1|, v2"),
        ("gfx1010", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)", "ds_swizzle_b32 v0, v1 offset:0x401f"),
        ("gfx1010", "1: s_branch 1f\ns_branch 1b\n1:", "s_branch 1\ns_branch -2"),
        ("gfx1010", "v_add_f16 v0, 1.0004883, v0", "v_add_f16 v0, 0x3c01, v0"),
        ("gfx1010", ".long 0xbf800001", "s_nop 1"),
    ] {
        assert_eq!(dwords(cpu, one).unwrap(), dwords(cpu, other).unwrap(), "{one}");
    }
}

#[test]
fn directives_stand_for_plain_lines() {
    for (source, plain) in [
        (".set n, 1\n.rept 2\nv_mov_b32 v[n], n * 3\nn = n + 1\n.endr", "v_mov_b32 v1, 3\nv_mov_b32 v2, 6"),
        (
            ".if 1 > 2 || !1\n.if 1\n.error\n.else\n.endif\n.elseif 2 <= 2 && 3\ns_nop 1\n.else\ns_nop 2\n.endif",
            "s_nop 1",
        ),
        (".irp r, 4, 5\ns_mov_b32 s\\r\\(), \\r\n.endr", "s_mov_b32 s4, 4\ns_mov_b32 s5, 5"),
        (".macro m a, b=2\nl\\@: s_nop \\a + \\b\n.endm\nm 1\nm b=4, a=3", "s_nop 3\ns_nop 7"),
        (
            ".byte 1, 2\n.short 3\n.byte 4\n.p2align 4\n.fill 2, 2, 5",
            ".long 0x30201, 4\ns_nop 0\ns_nop 0\n.long 0x50005",
        ),
        ("1: s_add_u32 s0, s0, (2f-1b)&0xffffffff\n2: .long 1b - . + 1", "s_add_u32 s0, s0, lit(8)\n.long -7"),
    ] {
        assert_eq!(dwords("gfx1030", source), Ok(dwords("gfx1030", plain).unwrap()), "{source}");
    }
}

#[test]
fn what_cannot_be_encoded_is_refused() {
    for (cpu, text, cause) in [
        ("gfx1010", "buffer_load_dword v0, off, s[0:3], 0 offset:4096", "offset is out of range"),
        ("gfx1010", "s_load_dwordx2 s[1:2], s[4:5], 0", "misaligned"),
        ("gfx1010", "v_add_f64 v0, v[2:3], v[4:5]", "wrong width"),
        ("gfx1010", "v_fma_f32 v0, s0, s1, s2", "limit on scalar sources"),
        ("gfx1010", "s_add_u32 s0, 100, 200", "second literal"),
        ("gfx1010", "ds_read_b32 v0, v1 glc", "do not fit"),
        ("gfx1010", "v_and_b32 v0, v1, v2 clamp", "no `clamp`"),
        ("gfx1100", "exp param0 v0, v0, v0, v0", "no such target"),
        ("gfx1100", "v_dual_cndmask_b32 v0, s0, v1 :: v_dual_mov_b32 v3, s1", "cannot issue together"),
        ("gfx1100", "s_sendmsg sendmsg(MSG_GS_DONE)", "gfx1100 has no"),
        ("gfx1010", "s_branch nowhere", "not defined"),
        ("gfx1010", ".section .data", "needs an assembler"),
        ("gfx1010", ".macro m", "`.endm` is missing"),
        ("gfx1010", ".macro m\nm\n.endm\nm", "nested more than"),
        ("gfx1010", ".fill 1 << 40, 4", "grows by more than"),
        ("gfx1010", ".rept 1 << 40\nv_frobnicate v0\n.endr", "grows by more than"),
        ("gfx1010", "v_frobnicate v0", "unknown instruction"),
        ("tahiti", "v_fma_f32 v0, 100, v1, v2", "literal"),
        ("tahiti", "flat_load_dword v0, v[0:1]", "gfx600 has no"),
        ("gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v6", "cannot issue together"),
    ] {
        let error = dwords(cpu, text).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_branch_never_spans_0x3f_dwords_on_rdna1() {
    // Padding the second branch brings the first to the same distance.
    let source = format!("s_cbranch_scc0 a\ns_cbranch_scc1 b\n{}a: s_nop 1\ns_nop 1\nb:", "s_nop 1\n".repeat(0x3d));
    assert_eq!(dwords("gfx1010", &source).unwrap()[..4], [0xbf84_0040, 0xbf80_0000, 0xbf85_0040, 0xbf80_0000]);
    assert_eq!(dwords("gfx1030", &source).unwrap()[..2], [0xbf84_003e, 0xbf85_003f]);
}

#[test]
fn random_bytes_and_damaged_text_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for cpu in ["tahiti", "gfx1010", "gfx1100", "gfx1201"] {
        let target = target("amdgcn--", cpu);
        for _ in 0..3000 {
            let bytes: [u8; 20] = std::array::from_fn(|_| random.u8(..));
            let Ok((issue, _)) = decode(&bytes, &target) else { continue };
            let mut text = disassemble(&issue, &target);
            let _ = assemble(&text, &target);
            let at = random.usize(..text.len());
            text.replace_range(at..=at, random.choice(["", ",", "-", "|", "[", "99999", " 0", " lds", ":"]).unwrap());
            let _ = assemble(&text, &target);
        }
    }
}
