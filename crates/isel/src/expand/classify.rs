//! Tests of a float's class. The bits are those of `llvm.is.fpclass`, which are also the hardware's.

use gcnc_ir::FloatType;
use gcnc_target::Opcode::*;

use crate::graph::{Float, FloatCond, Graph, IntCond, Kind, Node, Sign, Ty};

const NAN: u32 = 0x3;
pub(super) const ZERO: u32 = 0x60;
pub(super) const DENORMAL: u32 = 0x90;
pub(super) const POSITIVE_INFINITY: u32 = 0x200;
const ALL: u32 = 0x3ff;

impl Graph {
    pub fn is_in_classes(&mut self, value: Node, format: FloatType, classes: u32) -> Node {
        let (classes, float) = (classes & ALL, self.working_format(format));
        let value = match format {
            _ if classes == 0 || classes == ALL => return self.boolean(classes == ALL),
            // Widening would make a denormal normal, and a signalling NaN quiet.
            FloatType::Half if float != Float::F16 => return self.half_bits_in_classes(value, classes),
            _ => self.promote(value, format),
        };
        if classes == NAN || classes == ALL & !NAN {
            let cond = if classes == NAN { FloatCond::UNORDERED } else { !FloatCond::UNORDERED };
            return self.float_compare(cond, float, value, value);
        }
        let classes = self.word(classes);
        self.pure(Kind::Alu(float.pick(VCmpClassF16, VCmpClassF32, VCmpClassF64)), Ty::Mask, &[value, classes])
    }

    /// Each class is a range of bit patterns, and adjoining ones are tested together.
    fn half_bits_in_classes(&mut self, value: Node, classes: u32) -> Node {
        // The first pattern of each positive class, with its bit and that of the negative class.
        const STARTS: [(u64, u32, u32); 6] =
            [(0, 6, 5), (1, 7, 4), (0x400, 8, 3), (0x7c00, 9, 2), (0x7c01, 0, 0), (0x7e00, 1, 1)];
        let positive = STARTS.map(|(start, bit, _)| (start, classes >> bit & 1 == 1));
        let negative = STARTS.map(|(start, _, bit)| (0x8000 + start, classes >> bit & 1 == 1));
        let (bits, mut result) = (self.extend(Sign::Unsigned, value, 16), self.boolean(false));
        let mut inside = false;
        for (start, is_member) in positive.into_iter().chain(negative) {
            if std::mem::replace(&mut inside, is_member) != is_member {
                let is_past = self.compare_const(IntCond::Ge(Sign::Unsigned), bits, start);
                result = self.xor(result, is_past);
            }
        }
        result
    }
}
