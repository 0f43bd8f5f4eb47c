//! The floating-point operations of the vector ALU, and of the scalar ALU where it has them.

use std::f64::consts::TAU;

use gcnc_target::Opcode::{self, *};

use super::{Operation, signed};
use crate::float::{Float, Format, Rounding, trig_preop};

type Function = fn(Float, u64, u64, u64) -> u64;

pub fn of(opcode: Opcode) -> Option<Operation> {
    Some(match opcode {
        VCvtF16F32 | VCvtF32F16 | VCvtF32F64 | VCvtF64F32 | SCvtF16F32 | SCvtF32F16 | SCvtHiF32F16 | VCvtF32Bf16 => {
            Operation::Convert
        }
        VDivScaleF32 | VDivScaleF64 => Operation::DivScale,
        VDivFmasF32 | VDivFmasF64 => Operation::DivFmas,
        VCmpClassF16 | VCmpClassF32 | VCmpClassF64 | VCmpxClassF16 | VCmpxClassF32 | VCmpxClassF64 => Operation::Class,
        _ => {
            Operation::Float([arithmetic, ordering, approximation, conversion].iter().find_map(|table| table(opcode))?)
        }
    })
}

pub type HostOperation = fn(f32, f32, f32) -> f32;

/// A shortcut for the commonest operations, right in the default mode unless the result is a NaN.
pub fn on_host(opcode: Opcode) -> Option<HostOperation> {
    Some(match opcode {
        VAddF32 => |a, b, _| a + b,
        VSubF32 => |a, b, _| a - b,
        VMulF32 => |a, b, _| a * b,
        VFmaF32 | VFmacF32 | VFmaakF32 | VFmamkF32 => f32::mul_add,
        _ => return None,
    })
}

fn arithmetic(opcode: Opcode) -> Option<Function> {
    Some(match opcode {
        VAddF16 | VAddF32 | VAddF64 | SAddF16 | SAddF32 => |f, a, b, _| f.add(a, b),
        VSubF16 | VSubF32 | SSubF16 | SSubF32 => |f, a, b, _| f.sub(a, b),
        VSubrevF16 | VSubrevF32 => |f, a, b, _| f.sub(b, a),
        VMulF16 | VMulF32 | VMulF64 | SMulF16 | SMulF32 => |f, a, b, _| f.mul(a, b),
        VMulLegacyF32 => |f, a, b, _| f.mul_legacy(a, b),
        VFmaF16 | VFmaLegacyF16 | VFmaF32 | VFmaF64 | VFmacF64 | VFmacF16 | VFmacF32 | VFmaakF16 | VFmaakF32
        | VFmamkF16 | VFmamkF32 | SFmacF16 | SFmacF32 | SFmaakF32 | SFmamkF32 => Float::fma,
        VFmaLegacyF32 | VFmacLegacyF32 => Float::fma_legacy,
        VMadF32 | VMacF32 | VMadakF32 | VMadmkF32 | VMadF16 | VMadLegacyF16 | VMacF16 | VMadakF16 | VMadmkF16 => {
            Float::mad
        }
        VMadLegacyF32 | VMacLegacyF32 => |f, a, b, c| f.flushing(true).add(f.flushing(true).mul_legacy(a, b), c),
        VDivFixupF16 | VDivFixupLegacyF16 | VDivFixupF32 | VDivFixupF64 => Float::div_fixup,
        VLdexpF16 => |f, a, b, _| f.ldexp(a, signed(b, 16) as i32),
        VLdexpF32 | VLdexpF64 => |f, a, b, _| f.ldexp(a, b as i32),
        VFrexpMantF16 | VFrexpMantF32 | VFrexpMantF64 => |f, a, _, _| f.frexp(a).0,
        VFrexpExpI16F16 | VFrexpExpI32F32 | VFrexpExpI32F64 => |f, a, _, _| f.frexp(a).1 as u64,
        VFractF16 | VFractF32 | VFractF64 => |f, a, _, _| f.fract(a),
        VTruncF16 | VTruncF32 | VTruncF64 | STruncF16 | STruncF32 => |f, a, _, _| f.map(a, f64::trunc),
        VCeilF16 | VCeilF32 | VCeilF64 | SCeilF16 | SCeilF32 => |f, a, _, _| f.map(a, f64::ceil),
        VFloorF16 | VFloorF32 | VFloorF64 | SFloorF16 | SFloorF32 => |f, a, _, _| f.map(a, f64::floor),
        VRndneF16 | VRndneF32 | VRndneF64 | SRndneF16 | SRndneF32 => |f, a, _, _| f.map(a, f64::round_ties_even),
        VTrigPreopF64 => |_, a, segment, _| trig_preop(a, segment as u32),
        VCubeidF32 => |f, x, y, z| f.encode(cube(f, x, y, z)[0]),
        VCubescF32 => |f, x, y, z| f.encode(cube(f, x, y, z)[1]),
        VCubetcF32 => |f, x, y, z| f.encode(cube(f, x, y, z)[2]),
        VCubemaF32 => |f, x, y, z| f.encode(cube(f, x, y, z)[3]),
        VDot2F32F16 | VDot2cF32F16 | VDot2F32Bf16 | VDot2cF32Bf16 => {
            |f, a, b, c| dot2(f.format, a, b, Format::Single, c)
        }
        VDot2F16F16 | VDot2Bf16Bf16 => |f, a, b, c| dot2(f.format, a, b, f.format, c),
        VPkFmacF16 => |f, a, b, c| f.fma(a & 0xffff, b & 0xffff, c & 0xffff) | f.fma(a >> 16, b >> 16, c >> 16) << 16,
        _ => return None,
    })
}

fn ordering(opcode: Opcode) -> Option<Function> {
    Some(match opcode {
        VMinF16 | VMinF32 | VMinF64 | SMinF16 | SMinF32 => |f, a, b, _| f.min(a, b),
        VMaxF16 | VMaxF32 | VMaxF64 | SMaxF16 | SMaxF32 => |f, a, b, _| f.max(a, b),
        VMin3F16 | VMin3F32 => |f, a, b, c| f.min(f.min(a, b), c),
        VMax3F16 | VMax3F32 => |f, a, b, c| f.max(f.max(a, b), c),
        VMed3F16 | VMed3F32 => Float::median,
        VMinmaxF16 | VMinmaxF32 => |f, a, b, c| f.max(f.min(a, b), c),
        VMaxminF16 | VMaxminF32 => |f, a, b, c| f.min(f.max(a, b), c),
        VMinimumF16 | VMinimumF32 | VMinimumF64 | SMinimumF16 | SMinimumF32 => |f, a, b, _| f.minimum(a, b),
        VMaximumF16 | VMaximumF32 | VMaximumF64 | SMaximumF16 | SMaximumF32 => |f, a, b, _| f.maximum(a, b),
        VMinimum3F16 | VMinimum3F32 => |f, a, b, c| f.minimum(f.minimum(a, b), c),
        VMaximum3F16 | VMaximum3F32 => |f, a, b, c| f.maximum(f.maximum(a, b), c),
        VMinimummaximumF16 | VMinimummaximumF32 => |f, a, b, c| f.maximum(f.minimum(a, b), c),
        VMaximumminimumF16 | VMaximumminimumF32 => |f, a, b, c| f.minimum(f.maximum(a, b), c),
        VMinLegacyF32 => |f, a, b, _| if f.value(a) < f.value(b) { a } else { b },
        VMaxLegacyF32 => |f, a, b, _| if f.value(a) >= f.value(b) { a } else { b },
        _ => return None,
    })
}

fn approximation(opcode: Opcode) -> Option<Function> {
    Some(match opcode {
        VRcpF16 | VRcpF32 | VRcpIflagF32 | VRcpF64 | VSRcpF16 | VSRcpF32 => |f, a, _, _| f.approximate(a, f64::recip),
        VRsqF16 | VRsqF32 | VRsqF64 | VSRsqF16 | VSRsqF32 => |f, a, _, _| f.approximate(a, rsq),
        VSqrtF16 | VSqrtF32 | VSqrtF64 | VSSqrtF16 | VSSqrtF32 => |f, a, _, _| f.approximate(a, f64::sqrt),
        VExpF16 | VExpF32 | VSExpF16 | VSExpF32 => |f, a, _, _| f.approximate(a, libm::exp2),
        VLogF16 | VLogF32 | VSLogF16 | VSLogF32 => |f, a, _, _| f.approximate(a, libm::log2),
        VSinF16 | VSinF32 => |f, a, _, _| f.map(a, sin_of_turns),
        VCosF16 | VCosF32 => |f, a, _, _| f.map(a, |turns| sin_of_turns(0.25 - (turns % 1.0).abs())),
        VRcpClampF32 | VRcpClampF64 => |f, a, _, _| finite(f, f.approximate(a, f64::recip)),
        VRsqClampF32 | VRsqClampF64 => |f, a, _, _| finite(f, f.approximate(a, rsq)),
        VLogClampF32 => |f, a, _, _| finite(f, f.approximate(a, libm::log2)),
        VRcpLegacyF32 => |f, a, _, _| zero_if_infinite(f, f.approximate(a, f64::recip)),
        VRsqLegacyF32 => |f, a, _, _| zero_if_infinite(f, f.approximate(a, rsq)),
        _ => return None,
    })
}

/// Conversions to integers saturate and give 0 for a NaN, as `as` does.
fn conversion(opcode: Opcode) -> Option<Function> {
    Some(match opcode {
        VCvtI32F32 | VCvtI32F64 | SCvtI32F32 => |f, a, _, _| f.value(a) as i32 as u64,
        VCvtU32F32 | VCvtU32F64 | SCvtU32F32 => |f, a, _, _| (f.value(a) as u32).into(),
        VCvtI16F16 => |f, a, _, _| f.value(a) as i16 as u64,
        VCvtU16F16 => |f, a, _, _| (f.value(a) as u16).into(),
        VCvtFlrI32F32 => |f, a, _, _| f.value(a).floor() as i32 as u64,
        VCvtRpiI32F32 => |f, a, _, _| (f.value(a) + 0.5).floor() as i32 as u64,
        VCvtF32I32 | VCvtF64I32 | SCvtF32I32 => |f, a, _, _| f.encode_integer(signed(a, 32)),
        VCvtF16I16 => |f, a, _, _| f.encode_integer(signed(a, 16)),
        VCvtF16U16 | VCvtF32U32 | VCvtF64U32 | SCvtF32U32 => |f, a, _, _| f.encode_integer(a as i64),
        VCvtF32Ubyte0 => |f, a, _, _| f.encode((a as u8).into()),
        VCvtF32Ubyte1 => |f, a, _, _| f.encode(((a >> 8) as u8).into()),
        VCvtF32Ubyte2 => |f, a, _, _| f.encode(((a >> 16) as u8).into()),
        VCvtF32Ubyte3 => |f, a, _, _| f.encode(((a >> 24) as u8).into()),
        VCvtOffF32I4 => |f, a, _, _| f.encode(signed(a, 4) as f64 / 16.0),
        VCvtPkU8F32 => |f, a, index, word| {
            let shift = 8 * (index & 3);
            word & !(0xff << shift) | u64::from(f.value(a).round_ties_even() as u8) << shift
        },
        VCvtPkrtzF16F32 | SCvtPkRtzF16F32 => |f, a, b, _| {
            let half = Float { rounding: Rounding::Zero, ..Float::standard(Format::Half) };
            half.convert(f, a) | half.convert(f, b) << 16
        },
        VCvtPkF16F32 => |f, a, b, _| pack(Format::Half, f, a, b),
        VCvtPkBf16F32 => |f, a, b, _| pack(Format::Brain, f, a, b),
        VPackB32F16 => |f, a, b, _| f.input(a) | f.input(b) << 16,
        VCvtPkI16F32 => |f, a, b, _| u64::from(f.value(a) as i16 as u16) | u64::from(f.value(b) as i16 as u16) << 16,
        VCvtPkU16F32 => |f, a, b, _| u64::from(f.value(a) as u16) | u64::from(f.value(b) as u16) << 16,
        VCvtNormI16F16 | VCvtPknormI16F16 | VCvtPknormI16F32 => {
            |f, a, b, _| snorm(f.value(a)) | snorm(f.value(b)) << 16
        }
        VCvtNormU16F16 | VCvtPknormU16F16 | VCvtPknormU16F32 => {
            |f, a, b, _| unorm(f.value(a)) | unorm(f.value(b)) << 16
        }
        _ => return None,
    })
}

fn pack(to: Format, from: Float, low: u64, high: u64) -> u64 {
    Float::standard(to).convert(from, low) | Float::standard(to).convert(from, high) << 16
}

fn rsq(x: f64) -> f64 {
    x.sqrt().recip()
}

/// Reduces exactly, so that multiples of half a turn give 0.
fn sin_of_turns(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let reduced = turns - turns.round();
    libm::sin(TAU * if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced })
}

fn finite(float: Float, x: u64) -> u64 {
    x - u64::from(float.format.is_infinite(x))
}

fn zero_if_infinite(float: Float, x: u64) -> u64 {
    if float.format.is_infinite(x) { x & float.format.sign_bit() } else { x }
}

fn snorm(value: f64) -> u64 {
    ((value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16).into()
}

fn unorm(value: f64) -> u64 {
    ((value * 65535.0).round_ties_even() as u16).into()
}

/// The face of a cube map that a direction meets, the two coordinates on it, and twice the major axis.
fn cube(float: Float, x: u64, y: u64, z: u64) -> [f64; 4] {
    let [x, y, z] = [x, y, z].map(|axis| float.value(axis));
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

/// The manuals leave the intermediate rounding open. This sums in double precision.
fn dot2(factors: Format, a: u64, b: u64, sum: Format, c: u64) -> u64 {
    let product = |shift: u32| factors.value(a >> shift & 0xffff) * factors.value(b >> shift & 0xffff);
    Float::standard(sum).encode(product(0) + product(16) + sum.value(c))
}
