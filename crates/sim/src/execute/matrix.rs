//! WMMA: D = A × B + C, on 16 × 16 results that are spread over the wave.
//!
//! Lane `l` holds part of row `l % 16` of A, and of column `l % 16` of B, C and D. On gfx11 every group of 16 lanes has
//! all of A and B, and the groups take turns at the rows of D. On gfx12 the groups share out the inner dimension, and
//! each has a run of rows. The order of the sum is not documented: this adds in double precision and rounds once.

use gcnc_target::{MachineInst, Operand, Role, ValueType};

use super::packed::fit;
use super::vector::Placement;
use super::{Executor, unsupported};
use crate::fault::{Cause, Checked};
use crate::float::{Float, Format};
use crate::operations::{dot, format_of, signed};
use crate::registers::{MAX_LANES, has_bit};

const SIDE: usize = 16;

/// How one opcode's operands lie in the registers.
struct Layout {
    /// `None` for integers.
    factor: Option<Format>,
    factor_bits: u32,
    result: Option<Format>,
    /// The dwords of A and B in each lane, and how many groups of lanes make up a row of A.
    dwords: usize,
    groups: usize,
    /// Whether every group has the whole of A and B.
    replicated: bool,
}

impl Executor<'_, '_> {
    pub(super) fn matrix(&mut self, inst: &MachineInst) -> Checked {
        let Some((layout, result)) = layout(inst, self.registers.lanes()).zip(inst.defs[0].reg()) else {
            return unsupported(inst);
        };
        let lanes = self.registers.lanes();
        if self.registers.exec() != self.registers.all_lanes() {
            return Err(Cause::Illegal("WMMA needs every lane active").into());
        }
        let elements = SIDE * SIDE / lanes;
        let is_narrow = matches!(layout.result, Some(Format::Half | Format::Brain));
        let slot = |element: usize| match (is_narrow, layout.replicated) {
            (false, _) => (element, None),
            (true, true) => (element, Some(has_bit(inst.modifiers.op_sel, 2))),
            (true, false) => (element / 2, Some(element % 2 == 1)),
        };

        let mut results = [[0; MAX_LANES]; 8];
        for (element, values) in results.iter_mut().enumerate().take(elements) {
            let (dword, half) = slot(element);
            for (lane, value) in values.iter_mut().enumerate().take(lanes) {
                let group = lane / SIDE;
                let row = if layout.replicated {
                    element * lanes / SIDE + group
                } else {
                    group % 2 * 8 + group / 2 * 4 + element
                };
                let addend = match inst.uses[2] {
                    // An inline constant stands for every element.
                    Operand::Const(constant) => constant as u32,
                    operand => self.registers.word(operand, dword, lane) >> if half == Some(true) { 16 } else { 0 },
                };
                *value = self.element(inst, &layout, row, lane, if is_narrow { addend & 0xffff } else { addend });
            }
        }
        for (element, values) in results.iter().enumerate().take(elements) {
            let (dword, half) = slot(element);
            let placement = half.map_or(Placement::WHOLE, Placement::half);
            self.scatter(result.first.offset(dword as u16).into(), placement, values, self.registers.all_lanes());
        }
        Ok(())
    }

    /// The element of D in `row` and in the column of `lane`.
    fn element(&self, inst: &MachineInst, layout: &Layout, row: usize, lane: usize, addend: u32) -> u64 {
        let modifiers = inst.modifiers;
        let first_group = if layout.replicated { lane / SIDE } else { 0 };
        let words = (first_group..first_group + layout.groups).flat_map(|group| {
            let word =
                move |source: usize, dword, index| self.registers.word(inst.uses[source], dword, group * SIDE + index);
            (0..layout.dwords).map(move |dword| (word(0, dword, row), word(1, dword, lane % SIDE)))
        });
        let (Some(factor), Some(result)) = (layout.factor, layout.result) else {
            let products = words
                .map(|(a, b)| dot((a, has_bit(modifiers.neg, 0)), (b, has_bit(modifiers.neg, 1)), layout.factor_bits));
            return fit(products.sum::<i64>() + signed(addend, 32), modifiers, 32, true);
        };
        let product = |a: u32, b: u32, negate: u8| {
            let sign = if has_bit(negate ^ negate >> 1, 0) { -1.0 } else { 1.0 };
            sign * factor.value((a & 0xffff).into()) * factor.value((b & 0xffff).into())
        };
        let addend =
            u64::from(addend) & !result.sign(has_bit(modifiers.neg_hi(), 2)) ^ result.sign(has_bit(modifiers.neg, 2));
        let products = words.map(|(a, b)| product(a, b, modifiers.neg) + product(a >> 16, b >> 16, modifiers.neg_hi()));
        Float::standard(result).encode(products.sum::<f64>() + result.value(addend))
    }
}

/// `None` for sparse products and 8-bit floats.
fn layout(inst: &MachineInst, lanes: usize) -> Option<Layout> {
    let (name, info) = (inst.opcode.name(), inst.opcode.info());
    let (factor, result) = (format_of(info.uses[0].ty), format_of(info.defs[0].ty));
    if info.use_index(Role::Old).is_some() || factor.is_some() != result.is_some() {
        return None;
    }
    let factor_bits = match info.uses[0].ty {
        ValueType::B32 if name.contains("iu4") => 4,
        ValueType::B32 => 8,
        _ => 16,
    };
    let depth = if name.contains("16x16x32") { 32 } else { 16 };
    let dwords = usize::from(inst.uses[0].reg()?.dwords);
    let groups = (depth * factor_bits as usize / (32 * dwords)).clamp(1, lanes / SIDE);
    Some(Layout { factor, factor_bits, result, dwords, groups, replicated: groups == 1 })
}
