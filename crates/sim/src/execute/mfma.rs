//! MFMA: D = A × B + C for one or more blocks, in every lane whatever EXEC is.
//!
//! The lanes are cut into sets of as many as A has rows. The sets go first through the blocks, and then through the
//! stretches of the inner dimension. The order of the sum is not documented: this adds in double precision.

use gcnc_target::{Features, MachineInst, Mfma, NumberFormat, Operand, Role, Traits, ValueType};

use super::convert::power_of_two;
use super::{Executor, unsupported};
use crate::fault::Checked;
use crate::float::{Encoding, Float, Format};
use crate::registers::{MAX_LANES, has_bit};

/// How many values of the inner dimension share a scale.
const SCALE_SPAN: usize = 32;

#[derive(Clone, Copy)]
struct Shape {
    /// Rows and columns alike.
    side: usize,
    depth: usize,
    blocks: usize,
    result_bits: usize,
}

impl Shape {
    /// How many values of the inner dimension a lane has.
    fn stretch(self) -> usize {
        self.depth * self.side * self.blocks / MAX_LANES
    }

    /// The lane and element that hold value `item` of the stretch of `lane`, if each has so many `bits`.
    fn factor_place(self, lane: usize, item: usize, bits: usize) -> (usize, usize) {
        if self.stretch() * bits != 8 * 32 {
            return (lane, item);
        }
        // Eight registers hold two half stretches, which lie half the inner dimension apart.
        let (sets, half) = (MAX_LANES / self.side, self.stretch() / 2);
        let piece = 2 * (lane / self.side) + item / half;
        (piece % sets * self.side + lane % self.side, piece / sets * half + item % half)
    }

    /// The block, row and column of element `item` of C and D in `lane`.
    fn result_place(self, lane: usize, item: usize) -> (usize, usize, usize) {
        let (set, column, sets) = (lane / self.side, lane % self.side, MAX_LANES / self.side);
        match (self.result_bits, self.side) {
            (64, 4) => (set % 4, set / 4, column),
            (64, _) => (0, sets * item + set, column),
            (_, 4) => (set, item, column),
            _ => {
                let row = (item / 4 * sets + set) * 4 + item % 4;
                (row / self.side, row % self.side, column)
            }
        }
    }
}

/// For each lane, the values of A or B in its stretch of the inner dimension.
type Factor = Vec<Vec<f64>>;

/// A × B, with the broadcast of A's blocks and the permutation of B's lanes.
struct Product {
    shape: Shape,
    a: Factor,
    b: Factor,
    routing: Mfma,
}

impl Product {
    fn element(&self, lane: usize, item: usize) -> f64 {
        let (shape, Mfma { cbsz, abid, blgp }) = (self.shape, self.routing);
        let (block, row, column) = shape.result_place(lane, item);
        let group_size = 1 << cbsz;
        let a_block = (block - block % group_size + usize::from(abid) % group_size) % shape.blocks;
        let mut sum = -0.0;
        for part in 0..shape.depth / shape.stretch() {
            let lane_of = |block: usize, index: usize| (part * shape.blocks + block) * shape.side + index;
            let (a, b) = (&self.a[lane_of(a_block, row)], &self.b[permuted(lane_of(block, column), blgp)]);
            sum += a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        }
        sum
    }
}

impl Executor<'_, '_> {
    pub(super) fn mfma(&mut self, inst: &MachineInst) -> Checked {
        let info = inst.opcode.info();
        let (Some(size), Some(result)) = (info.shape, inst.defs[0].reg()) else { return unsupported(inst) };
        let (side, bits) = (usize::from(size.rows), info.defs[0].ty.bits() as usize);
        let items = usize::from(result.dwords) * 32 / bits;
        let blocks = items * MAX_LANES / (side * side);
        let shape = Shape { side, depth: size.depth.into(), blocks, result_bits: bits };
        let [a, b] = [0, 1].map(|source| self.mfma_factor(inst, shape, source));
        let product = Product { shape, a, b, routing: routing_of(inst) };
        for lane in 0..MAX_LANES {
            // D may overlap C in part, where it is narrow.
            let sums: Vec<u64> = (0..items).map(|item| self.mfma_sum(inst, &product, lane, item)).collect();
            for (item, sum) in sums.into_iter().enumerate() {
                self.registers.set_field(result.into(), lane, item * bits, bits, sum);
            }
        }
        Ok(())
    }

    fn mfma_sum(&self, inst: &MachineInst, product: &Product, lane: usize, item: usize) -> u64 {
        let (ty, bits) = (inst.opcode.info().defs[0].ty, product.shape.result_bits);
        let addend = match inst.operand(if inst.opcode.is_sparse_mfma() { Role::Old } else { Role::Src2 }) {
            // An inline constant stands for every element.
            Operand::Const(constant) => ty.zero_extend(constant),
            registers => self.registers.field(registers, lane, item * bits, bits),
        };
        let product = product.element(lane, item);
        match ty {
            ValueType::F32 => Float::standard(Format::Single).encode(product + Format::Single.value(addend)),
            ValueType::F64 => {
                // Since gfx942, `blgp` holds the negations of A, B and C.
                let negations = if self.target.has(Features::XDL_PIPE) { inst.modifiers.mfma().blgp } else { 0 };
                let [a, b, c] = [0, 1, 2].map(|source| if has_bit(negations, source) { -1.0 } else { 1.0 });
                (a * b * product + c * f64::from_bits(addend)).to_bits()
            }
            _ => addend.wrapping_add_signed(product as i64),
        }
    }

    /// The values are scaled, and a sparse A has its zeros.
    fn mfma_factor(&self, inst: &MachineInst, shape: Shape, source: usize) -> Factor {
        let element = inst.opcode.factor_elements(&inst.modifiers)[source];
        let (encoding, bits) = (Encoding::of(element, self.target), element.bits() as usize);
        let is_gfx90a = self.target.has(Features::UNIFIED_VGPR_FILE) && !self.target.has(Features::XDL_PIPE);
        let read = |(lane, item): (usize, usize)| {
            let code = self.registers.field(inst.uses[source], lane, item * bits, bits);
            match encoding {
                Encoding::Ieee(format) if is_gfx90a && bits == 16 => format.value(format.flush(code)),
                _ => encoding.value(code),
            }
        };
        let (is_scaled, stretch) = (inst.opcode.info().is(Traits::SCALED), shape.stretch());
        debug_assert!(!is_scaled || stretch == SCALE_SPAN);
        let of_lane = |lane: usize| -> Vec<f64> {
            if source == 0 && inst.opcode.is_sparse_mfma() {
                return self.spread(inst, lane, stretch, |item| read((lane, item)));
            }
            let scale = if is_scaled { self.mfma_scale(inst, source, lane) } else { 1.0 };
            (0..stretch).map(|item| read(shape.factor_place(lane, item, bits)) * scale).collect()
        };
        (0..MAX_LANES).map(of_lane).collect()
    }

    fn mfma_scale(&self, inst: &MachineInst, source: usize, lane: usize) -> f64 {
        let byte = usize::from(has_bit(inst.modifiers.op_sel, source))
            + 2 * usize::from(has_bit(inst.modifiers.op_sel_hi, source));
        power_of_two(self.registers.field(inst.uses[3 + source], lane, 8 * byte, 8))
    }

    /// Puts each two values of a sparse A in two of four places, as two bits of the index for each say.
    fn spread(&self, inst: &MachineInst, lane: usize, stretch: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let Mfma { cbsz, abid, .. } = inst.modifiers.mfma();
        let first_bit = if cbsz & 3 == 0 { usize::from(abid) * stretch % 32 } else { 0 };
        let mut values = vec![0.0; stretch];
        for item in 0..stretch / 2 {
            let place = self.registers.field(inst.operand(Role::Src2), lane, first_bit + 2 * item, 2) as usize;
            values[item / 2 * 4 + place] += value(item);
        }
        values
    }
}

/// Sparse products, those of doubles and those with a choice of formats give these fields other meanings.
fn routing_of(inst: &MachineInst) -> Mfma {
    let has_routing =
        !matches!(inst.opcode.info().elements, None | Some([NumberFormat::Chosen | NumberFormat::F64, _]));
    if has_routing && !inst.opcode.is_sparse_mfma() { inst.modifiers.mfma() } else { Mfma::default() }
}

/// The lane whose B stands in for that of `lane`.
fn permuted(lane: usize, blgp: u8) -> usize {
    match blgp {
        0 => lane,
        1 => lane % 32,
        2 => lane | 32,
        3 => (lane + 16) % MAX_LANES,
        row => 16 * usize::from(row - 4) + lane % 16,
    }
}
