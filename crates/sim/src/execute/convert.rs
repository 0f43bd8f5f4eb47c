//! Conversions to and from the small floating-point formats, with or without a scale.

use gcnc_target::{Control, MachineInst, NumberFormat, Role, SdwaSelect, Target, Traits, WaveSize};

use super::{Executor, unsupported};
use crate::fault::Checked;
use crate::float::{Encoding, Mode};
use crate::operations::next_random;
use crate::registers::{has_bit, lanes_of};

/// Where the values of a conversion lie in its operands.
struct Layout {
    /// How many operands take turns to give a value. The random bits and the scale follow them.
    sources: usize,
    values: usize,
    /// The first bit that is read, and the first that is written.
    source_start: usize,
    result_start: usize,
}

impl Layout {
    fn of(inst: &MachineInst, [from, to]: [NumberFormat; 2], target: &Target) -> Self {
        let (info, op_sel) = (inst.opcode.info(), usize::from(inst.modifiers.op_sel));
        let narrows = to.bits() < from.bits();
        let controls = usize::from(info.is(Traits::STOCHASTIC)) + usize::from(info.is(Traits::SCALED));
        let sources = info.uses.iter().filter(|operand| operand.role != Role::Old).count() - controls;
        let wide = if narrows { info.uses[0] } else { info.defs[0] };
        let wide_bits =
            if wide.ty.is_16_bit() { 16 } else { 32 * usize::from(wide.dwords(WaveSize::Wave64).unwrap_or(1)) };
        let values = sources * wide_bits / from.bits().max(to.bits()) as usize;
        let packed_bits = values * from.bits().min(to.bits()) as usize;

        // The low two bits of `op_sel` pick a part of the source, and the high two a byte of the result.
        let source_start = match inst.modifiers.control {
            Control::Sdwa(sdwa) => first_bit(sdwa.src[0]),
            _ if narrows => 0,
            _ if let Some(byte) = target.selected_byte(inst.opcode, inst.modifiers.op_sel) => 8 * byte,
            _ => (op_sel & 3) * packed_bits % 32,
        };
        let result_start = match values * to.bits() as usize {
            8 => 8 * (op_sel >> 2),
            16 => 16 * (op_sel >> 3),
            _ => 0,
        };
        Self { sources, values, source_start, result_start }
    }
}

fn first_bit(select: SdwaSelect) -> usize {
    match select {
        SdwaSelect::Byte0 | SdwaSelect::Word0 | SdwaSelect::Dword => 0,
        SdwaSelect::Byte1 => 8,
        SdwaSelect::Byte2 | SdwaSelect::Word1 => 16,
        SdwaSelect::Byte3 => 24,
    }
}

impl Executor<'_, '_> {
    pub(super) fn small_floats(&mut self, inst: &MachineInst) -> Checked {
        let Some(elements) = inst.opcode.info().elements else { return unsupported(inst) };
        let (layout, bits) = (Layout::of(inst, elements, self.target), elements[1].bits() as usize);
        for lane in lanes_of(self.registers.exec()) {
            for (index, code) in self.converted(inst, elements, &layout, lane).into_iter().enumerate() {
                self.registers.set_field(inst.defs[0], lane, layout.result_start + index * bits, bits, code);
            }
        }
        Ok(())
    }

    fn converted(&self, inst: &MachineInst, [from, to]: [NumberFormat; 2], layout: &Layout, lane: usize) -> Vec<u64> {
        let (info, encoding) = (inst.opcode.info(), Encoding::of(to, self.target));
        let mut controls =
            inst.uses[layout.sources..].iter().map(|&operand| self.registers.field(operand, lane, 0, 32));
        let mut control_if = |wanted| if info.is(wanted) { controls.next() } else { None };
        let mut random = control_if(Traits::STOCHASTIC).map(|bits| bits as u32);
        let scale = control_if(Traits::SCALED).map_or(1.0, |bits| power_of_two(bits >> 23 & 0xff));
        let saturates = self.registers.mode().0 & Mode::SATURATE != 0;
        let convert = |index: usize| {
            let value = self.source_value(inst, from, layout, lane, index);
            let mut value = if to.bits() < from.bits() { value / scale } else { value * scale };
            if let Some(bits) = &mut random {
                value = encoding.round_stochastically(value, *bits);
                *bits = next_random(*bits);
            }
            encoding.code(value, saturates)
        };
        (0..layout.values).map(convert).collect()
    }

    fn source_value(&self, inst: &MachineInst, from: NumberFormat, layout: &Layout, lane: usize, index: usize) -> f64 {
        let (source, bits) = (index % layout.sources, from.bits() as usize);
        let start = layout.source_start + index / layout.sources * bits;
        let value = Encoding::of(from, self.target).value(self.registers.field(inst.uses[source], lane, start, bits));
        let has_modifier = |modifier: u8| from == NumberFormat::F32 && has_bit(modifier, source);
        let value = if has_modifier(inst.modifiers.abs) { value.abs() } else { value };
        if has_modifier(inst.modifiers.neg) { -value } else { value }
    }
}

/// The value of a scale that is only a biased exponent.
pub(super) fn power_of_two(exponent: u64) -> f64 {
    if exponent == 0xff { f64::NAN } else { libm::ldexp(1.0, exponent as i32 - 127) }
}
