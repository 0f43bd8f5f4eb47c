//! Conversions between scalars.

use gcnc_ir::{AddrSpace, CastOp, Flags};

use super::{Number, Pure};
use crate::cell::{Cell, Doubt, mask, signed};
use crate::error::{ErrorKind, Result};
use crate::format::{from_integer, power_of_two};
use crate::pointers::{UNUSUAL_ADDRESSING, aperture, is_in};

impl Pure<'_> {
    pub(super) fn cast(&self, op: CastOp, value: Cell) -> Result<Cell> {
        let (from, to) = (self.source.bits(), self.width());
        let is_negative = signed(value.bits, from) < 0;
        let breaks_promise = (self.flags.contains(Flags::NNEG) && is_negative)
            || (self.flags.contains(Flags::NUW) && value.bits > mask(to))
            || (self.flags.contains(Flags::NSW) && signed(value.bits, to) != signed(value.bits, from));
        Ok(match op {
            _ if breaks_promise && value.is_exact() => Cell::poison(to),
            CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Bitcast => {
                value.rearranged(to, |bits| bits)
            }
            CastOp::SExt => value.rearranged(to, |bits| signed(bits, from) as u128),
            CastOp::FpTrunc | CastOp::FpExt => {
                let (arithmetic, mut number) = (self.arithmetic(), self.source_arithmetic().number(value));
                // With `contract`, a narrowing may merge with the operation before it.
                if op == CastOp::FpTrunc && arithmetic.flags.intersects(Flags::AFN | Flags::CONTRACT) {
                    number = arithmetic.within_ulps(number, 0.5);
                }
                arithmetic.finish(number, &[])
            }
            CastOp::FpToUi | CastOp::FpToSi => self.float_to_integer(value, op == CastOp::FpToSi, false, f64::trunc),
            CastOp::UiToFp | CastOp::SiToFp => {
                let arithmetic = self.arithmetic();
                let number = match op == CastOp::SiToFp && is_negative {
                    true => -from_integer(arithmetic.format, signed(value.bits, from).unsigned_abs()),
                    false => from_integer(arithmetic.format, value.bits),
                };
                arithmetic.finish(Number::exact(number), &[]).doubted(to, value.doubt)
            }
            CastOp::AddrSpaceCast => return self.change_address_space(value),
        })
    }

    pub(super) fn float_to_integer(
        &self,
        value: Cell,
        is_signed: bool,
        saturates: bool,
        round: fn(f64) -> f64,
    ) -> Cell {
        let width = self.width();
        let whole = Number::map([self.source_arithmetic().number(value)], |[x]| round(x) + 0.0);
        let magnitude_bits = width - u32::from(is_signed);
        let limit = power_of_two(magnitude_bits as i32);
        let least = if is_signed { -limit } else { 0.0 };
        let bits = match whole.value {
            x if (least..limit).contains(&x) => {
                if is_signed {
                    x as i128 as u128
                } else {
                    x as u128
                }
            }
            _ if !saturates => return Cell::poison(width),
            x if x >= limit => mask(magnitude_bits),
            x if x < least && is_signed => 1 << magnitude_bits,
            _ => 0,
        };
        Cell::new(bits, width, whole.uncertain_if(!whole.is_point()).doubt)
    }

    /// The null pointer of the 32-bit address spaces is all ones.
    fn change_address_space(&self, pointer: Cell) -> Result<Cell> {
        let [from, to] = [self.source, self.ty].map(|ty| ty.addr_space().unwrap_or(AddrSpace::FLAT));
        let (address, width) = (pointer.bits as u64, self.width());
        if from == AddrSpace::BUFFER_RESOURCE && to.is_fat() {
            return fat_pointer(pointer);
        }
        let bits = match (aperture(from), aperture(to)) {
            (Some(_), None) if address == u32::MAX.into() => 0,
            (Some(base), None) => base + address,
            (None, Some(_)) if address == 0 => u64::MAX,
            (None, Some(base)) if is_in(base, address) => address,
            (_, Some(_)) => return Ok(Cell::new(0, width, Doubt::Poison)),
            (None, None) if from.pointer_bits() == to.pointer_bits() => address,
            (None, None) => {
                return ErrorKind::Unsupported.fail(format!("a cast from address space {} to {}", from.0, to.0));
            }
        };
        Ok(Cell::derived(bits.into(), width, &[pointer]))
    }
}

/// A pointer to the start of a buffer. The resource's last word has no room in the cell.
pub fn fat_pointer(resource: Cell) -> Result<Cell> {
    if resource.bits & UNUSUAL_ADDRESSING != 0 {
        return ErrorKind::Unsupported.fail("a fat pointer to a swizzled buffer");
    }
    Ok(resource.rearranged(128, |bits| bits << 32))
}
