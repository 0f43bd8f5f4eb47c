//! The `llvm.amdgcn` intrinsics that stand for one integer instruction.

use gcnc_ir::Intrinsic;
use gcnc_launch::address::{PRIVATE_APERTURE, SHARED_APERTURE};

use crate::cell::{Cell, Doubt, doubt_of, mask, signed};
use crate::pointers::is_in;

/// `None` for any other intrinsic.
pub fn intrinsic(intrinsic: Intrinsic, width: u32, args: &[Cell]) -> Option<Cell> {
    use Intrinsic::*;
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| args.get(index).map_or(0, |cell| cell.bits));
    let differences = |size: u32| (0..32 / size).map(move |i| field(a, i, size).abs_diff(field(b, i, size)));
    let bits = match intrinsic {
        AlignByte => (a << 32 | b) >> (8 * (c & 3)),
        Perm => (0..4).map(|i| permuted_byte(a << 32 | b, field(c, i, 8) as u32) << (8 * i)).sum(),
        Bitop3 => (0..width)
            .map(|i| field(d, (4 * field(a, i, 1) + 2 * field(b, i, 1) + field(c, i, 1)) as u32, 1) << i)
            .sum(),
        Prng => next_random(a),
        AshrPkI8 | AshrPkU8 => {
            let least = if intrinsic == AshrPkI8 { -128 } else { 0 };
            let byte = |word| (signed(word, 32) >> (c & 31)).clamp(least, least + 255) as u128 & 0xff;
            byte(b) << 8 | byte(a)
        }
        Lerp => (0..4).map(|i| ((field(a, i, 8) + field(b, i, 8) + (field(c, i, 8) & 1)) >> 1) << (8 * i)).sum(),
        Ubfe | Sbfe => {
            let (offset, size) = (b as u32 % width, c as u32 % width);
            match size {
                0 => 0,
                _ if intrinsic == Ubfe => a >> offset & mask(size),
                _ => signed((signed(a, width) >> offset) as u128, size) as u128,
            }
        }
        Sffbh => match if signed(a, width) < 0 { !a & mask(width) } else { a } {
            0 => u128::MAX,
            differing => (width - 1 - differing.ilog2()).into(),
        },
        MulI24 => (signed(a, 24) * signed(b, 24)) as u128,
        MulU24 => (a & mask(24)) * (b & mask(24)),
        MulHiI24 => ((signed(a, 24) * signed(b, 24)) >> 32) as u128,
        MulHiU24 => ((a & mask(24)) * (b & mask(24))) >> 32,
        SadU8 => differences(8).sum::<u128>() + c,
        SadHiU8 => (differences(8).sum::<u128>() << 16) + c,
        SadU16 => differences(16).sum::<u128>() + c,
        MsadU8 => masked_differences(a, b) + c,
        QsadPkU16U8 | MqsadPkU16U8 => {
            let plain = |window: u128| (0..4).map(|i| field(window, i, 8).abs_diff(field(b, i, 8))).sum();
            let sum = |window| if intrinsic == QsadPkU16U8 { plain(window) } else { masked_differences(window, b) };
            (0..4).map(|i| ((sum(a >> (8 * i)) + field(c, i, 16)) & 0xffff) << (16 * i)).sum()
        }
        Sdot2 | Udot2 => dot(16, [(a, intrinsic == Sdot2), (b, intrinsic == Sdot2)], c, intrinsic == Sdot2, d != 0),
        Sdot4 | Udot4 => dot(8, [(a, intrinsic == Sdot4), (b, intrinsic == Sdot4)], c, intrinsic == Sdot4, d != 0),
        Sdot8 | Udot8 => dot(4, [(a, intrinsic == Sdot8), (b, intrinsic == Sdot8)], c, intrinsic == Sdot8, d != 0),
        Sudot4 | Sudot8 => dot(
            if intrinsic == Sudot4 { 8 } else { 4 },
            [(b, a != 0), (d, c != 0)],
            args[4].bits,
            true,
            args[5].is_set(),
        ),
        SBitReplicate => (0..32).map(|i| (field(a, i, 1) * 3) << (2 * i)).sum(),
        SQuadMask => (0..width / 4).map(|i| u128::from(field(a, i, 4) != 0) << i).sum(),
        SWqm => (0..width / 4).map(|i| (u128::from(field(a, i, 4) != 0) * 15) << (4 * i)).sum(),
        CvtOffF32I4 => (crate::cell::signed(a, 4) as f32 / 16.0).to_bits().into(),
        MakeBufferRsrc => a & mask(48) | b << 48 | (c & mask(32)) << 64 | d << 96,
        IsShared | IsPrivate => {
            let holds = is_in(if intrinsic == IsShared { SHARED_APERTURE } else { PRIVATE_APERTURE }, a as u64);
            let doubt = Some(doubt_of(args)).filter(|&doubt| doubt != Doubt::Layout);
            return Some(Cell::new(holds.into(), 1, doubt.unwrap_or_default()));
        }
        _ => return None,
    };
    Some(Cell::derived(bits, width, args))
}

fn field(bits: u128, index: u32, size: u32) -> u128 {
    bits >> (index * size) & mask(size)
}

fn permuted_byte(bytes: u128, selector: u32) -> u128 {
    match selector {
        0..8 => field(bytes, selector, 8),
        8..12 => 0xff * field(bytes, 16 * (selector - 8) + 15, 1),
        12 => 0,
        _ => 0xff,
    }
}

/// Bytes where the reference is zero do not count.
fn masked_differences(bytes: u128, reference: u128) -> u128 {
    let counted = (0..4).filter(|&i| field(reference, i, 8) != 0);
    counted.map(|i| field(bytes, i, 8).abs_diff(field(reference, i, 8))).sum()
}

/// Each factor comes with whether its fields of `size` bits are signed.
fn dot(size: u32, factors: [(u128, bool); 2], addend: u128, is_signed: bool, clamps: bool) -> u128 {
    let number = |bits, size, is_signed| if is_signed { signed(bits, size) } else { bits as i128 };
    let product =
        |i| factors.iter().map(|&(bits, is_signed)| number(field(bits, i, size), size, is_signed)).product::<i128>();
    let sum = (0..32 / size).map(product).sum::<i128>() + number(addend, 32, is_signed);
    let (least, most) = if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
    (if clamps { sum.clamp(least, most) } else { sum }) as u128
}

/// What `llvm.amdgcn.prng.b32` makes of a word.
pub fn next_random(word: u128) -> u128 {
    (word << 1 & 0xffff_ffff) ^ (197 * (word >> 31))
}
