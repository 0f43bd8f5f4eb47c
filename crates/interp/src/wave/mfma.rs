//! MFMA: gathers whole matrices from the 64 lanes, multiplies them, and deals the result out again.

use gcnc_ir::{MfmaIntrinsic, MfmaKind, MfmaShape, NumberFormat, Type};

use super::step::Step;
use crate::cell::{Cell, signed};
use crate::error::{ErrorKind, Result};
use crate::pure::{Arithmetic, Flushing, Number};
use crate::small_floats::{Fp8Formats, scale_factor};

const LANES: usize = 64;

/// The rows of every block of A, or the columns of every block of B, each as long as the inner dimension.
type Lines = Vec<Vec<Number>>;

impl Step<'_, '_> {
    pub fn mfma(&mut self, product: MfmaIntrinsic) -> Result<()> {
        if self.lanes.count() != LANES {
            return ErrorKind::Undefined.fail("a matrix product needs every lane of a wave of 64");
        }
        let (shape, is_double) = (product.shape(), product.shape().factors[0] == NumberFormat::F64);
        let side = shape.side as usize;
        let [rows, columns] = [self.lines(product, 0)?, self.lines(product, 1)?];
        let has_broadcast = product.kind() == MfmaKind::Dense && !is_double;
        let [group, member] = if has_broadcast { [1 << self.immediate(3), self.immediate(4) as usize] } else { [1, 0] };
        if group > shape.blocks as usize || member >= group {
            return ErrorKind::Undefined.fail("a matrix product broadcasts a block that it does not have");
        }
        // What is a permutation for other products holds the negations of A, B and C, since gfx942.
        if is_double && self.immediate(5) != 0 {
            return ErrorKind::Unsupported.fail("a product of doubles with `blgp`");
        }
        for lane in self.lanes {
            let mut sums = self.operand(2, lane).to_vec();
            for (element, sum) in sums.iter_mut().enumerate() {
                let (block, row) = block_and_row(shape, lane, element);
                let a = &rows[(block / group * group + member) * side + row];
                *sum = self.sum_of_products(a, &columns[block * side + lane % side], *sum);
            }
            self.set(lane, &sums);
        }
        Ok(())
    }

    fn sum_of_products(&self, row: &[Number], column: &[Number], addend: Cell) -> Cell {
        let pairs = row.iter().zip(column).map(|(&a, &b)| [a, b]);
        match self.ty().element() {
            Type::Float(format) => Arithmetic::strict(format, Flushing::NONE).dot(pairs, addend).to_cell(format, false),
            _ => {
                let doubt = row.iter().chain(column).fold(addend.doubt, |doubt, number| doubt.join(number.doubt));
                let sum = pairs.map(|[a, b]| (a.value * b.value) as i128).sum::<i128>() + signed(addend.bits, 32);
                Cell::new(sum as u128, 32, doubt)
            }
        }
    }

    /// Lanes go through all lines before they go on along the inner dimension.
    fn lines(&mut self, product: MfmaIntrinsic, factor: usize) -> Result<Lines> {
        let (shape, kind) = (product.shape(), product.kind());
        let format = match kind {
            MfmaKind::Scaled => NumberFormat::CHOICES.get(self.immediate(3 + factor) as usize).copied(),
            MfmaKind::Dense | MfmaKind::Sparse => Some(shape.factors[factor]),
        };
        let [count, share] = [factor, 1].map(|index| product.factor_counts()[index] as usize);
        let Some(format) = format.filter(|it| count as u32 * it.bits() <= self.operand_type(factor).bits()) else {
            return ErrorKind::Undefined.fail("a factor of a matrix product does not hold its format");
        };
        let formats = if kind == MfmaKind::Scaled { Fp8Formats::Ocp } else { self.machine.options.fp8_formats };
        let permutation =
            if kind == MfmaKind::Dense && factor == 1 && format != NumberFormat::F64 { self.immediate(5) } else { 0 };
        let (line_count, depth) = ((shape.side * shape.blocks) as usize, shape.depth as usize);
        let mut lines = vec![vec![Number::exact(0.0); depth]; line_count];
        // Eight registers of a lane hold two runs, one in each half of the inner dimension.
        let run = if count * format.bits() as usize == 256 { share / 2 } else { share };
        for lane in 0..LANES {
            let cells = self.fields(factor, source_lane(lane, permutation), format.bits());
            for (index, &cell) in cells.iter().enumerate().take(count) {
                let place = if count < share { index / 2 * 4 + self.sparse_place(lane, index, share)? } else { index };
                let (half, set) = (place / run, lane / line_count);
                let entry = &mut lines[lane % line_count][half * (depth / 2) + set * run + place % run];
                // Two values of a sparse A may name one place.
                let gather = |[old, new]: [f64; 2]| if old == 0.0 { new } else { old + new };
                *entry = Number::map([*entry, formats.number(format, cell)], gather);
            }
        }
        if kind == MfmaKind::Scaled {
            self.scale_lines(&mut lines, factor, share);
        }
        Ok(lines)
    }

    /// Which of four places value `index` of a sparse A has. An index word has room for several products' `bits`.
    fn sparse_place(&mut self, lane: usize, index: usize, bits: usize) -> Result<usize> {
        let first = if self.immediate(4) & 3 == 0 { self.immediate(5) as usize * bits % 32 } else { 0 };
        let place = self.cell(3, lane).rearranged(2, |word| word >> (first + 2 * index));
        Ok(self.decide(place, "the place of a sparse value")? as usize)
    }

    fn scale_lines(&self, lines: &mut Lines, factor: usize, span: usize) {
        let body = self.code.body;
        if [6, 8].iter().all(|&index| body.as_int(body.operand(self.inst, index)) == Some(0)) {
            return;
        }
        let (byte, line_count) = (self.immediate(5 + 2 * factor) & 3, lines.len());
        for lane in 0..LANES {
            let scale = scale_factor(self.cell(6 + 2 * factor, lane).rearranged(8, |word| word >> (8 * byte)));
            for value in &mut lines[lane % line_count][lane / line_count * span..][..span] {
                *value = Number::map([*value, scale], |[value, scale]| value * scale);
            }
        }
    }
}

/// The lane whose B is used in place of that of `lane`.
fn source_lane(lane: usize, permutation: u32) -> usize {
    let rows = [[0, 1, 2, 3], [0, 1, 0, 1], [2, 3, 2, 3], [1, 2, 3, 0], [0; 4], [1; 4], [2; 4], [3; 4]];
    rows[permutation as usize % 8][lane / 16] * 16 + lane % 16
}

/// Where an element of a lane's C and D lies. Its column is the lane's number, modulo the side.
fn block_and_row(shape: MfmaShape, lane: usize, element: usize) -> (usize, usize) {
    match (shape.factors[0], shape.side) {
        (NumberFormat::F64, 4) => (lane / 4 % 4, lane / 16),
        (NumberFormat::F64, _) => (0, 4 * element + lane / 16),
        (_, 4) => (lane / 4, element),
        (_, 16) => (element / 4, 4 * (lane / 16) + element % 4),
        _ => (element / 16, 8 * (element / 4 % 4) + 4 * (lane / 32) + element % 4),
    }
}
