//! Conversions to and from small floats, and the bit of the mode register that makes them saturate.

use gcnc_ir::{ConversionIntrinsic, FloatType, Intrinsic};

use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::Cell;
use crate::error::{ErrorKind, Result};
use crate::pure::{Number, next_random};
use crate::small_floats::{Fp8Formats, scale_factor};

/// How `llvm.amdgcn.s.setreg` names bit 23 of the mode register.
const SATURATION_FIELD: u32 = 1473;

impl Step<'_, '_> {
    pub fn set_register(&mut self) -> Result<()> {
        if self.immediate(0) != SATURATION_FIELD {
            return ErrorKind::Unsupported.fail(Intrinsic::SSetReg.to_string());
        }
        self.state.saturates = self.decided(1, self.lanes.0.trailing_zeros() as usize, "the mode")? & 1 != 0;
        Ok(())
    }

    pub fn convert(&mut self, conversion: ConversionIntrinsic) -> Result<()> {
        let operands = conversion.operands();
        let formats = if conversion.is_scaled { Fp8Formats::Ocp } else { self.machine.options.fp8_formats };
        let ConversionIntrinsic { from, to, .. } = conversion;
        let count = usize::from(conversion.count);
        let [first_source, first_result] = [operands.source_part, operands.result_part]
            .map(|part| part.map_or(0, |it| self.immediate(it) as usize * count));
        if (first_source * from.bits() as usize).max(first_result * to.bits() as usize) >= 32 {
            return ErrorKind::Undefined.fail("a conversion names a part beyond its word");
        }
        for lane in self.lanes {
            let sources: Vec<_> = operands.sources.clone().map(|index| self.fields(index, lane, from.bits())).collect();
            let exponent = |index| self.cell(index, lane).rearranged(8, |bits| bits >> 23);
            let scale = operands.scale.map_or(Number::exact(1.0), |index| scale_factor(exponent(index)));
            let mut results = operands.old.map_or(vec![Cell::ZERO; count], |index| self.fields(index, lane, to.bits()));
            let mut random = operands.random.map(|index| self.cell(index, lane));
            for index in 0..count {
                let value = formats.number(from, sources[index % sources.len()][first_source + index / sources.len()]);
                let scaled =
                    |[value, scale]: [f64; 2]| if conversion.narrows() { value / scale } else { value * scale };
                let mut value = Number::map([value, scale], scaled);
                if let Some(bits) = &mut random {
                    value = formats.rounded_at_random(to, value, *bits);
                    *bits = Cell::derived(next_random(bits.bits), 32, &[*bits]);
                }
                results[first_result + index] = match FloatType::storing(to) {
                    Some(float) => value.to_cell(float, false),
                    None => formats.narrowed(to, value, self.state.saturates),
                };
            }
            self.set_fields(lane, to.bits(), &results);
        }
        Ok(())
    }

    /// The bits of an operand, cut into values of `width` bits.
    pub(super) fn fields(&self, operand: usize, lane: usize, width: u32) -> Vec<Cell> {
        self.cut(&Bytes::of(self.code.types, self.operand_type(operand), self.operand(operand, lane)), width)
    }

    pub(super) fn cut(&self, bytes: &Bytes, width: u32) -> Vec<Cell> {
        let mut fields = Vec::new();
        bytes.load(self.code.types, packed(width, 8 * bytes.data.len() / width as usize), 0, &mut fields);
        fields
    }

    /// The inverse of [`Step::fields`], for the result.
    pub(super) fn set_fields(&mut self, lane: usize, width: u32, fields: &[Cell]) {
        let mut cells = Vec::new();
        Bytes::of(self.code.types, packed(width, fields.len()), fields).load(self.code.types, self.ty(), 0, &mut cells);
        self.set(lane, &cells);
    }
}

fn packed(width: u32, count: usize) -> gcnc_ir::Type {
    gcnc_ir::Type::Vector(gcnc_ir::Scalar::Int(width as u16), count as u16)
}
