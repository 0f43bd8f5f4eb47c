//! The basic operations on integers of any width.

use gcnc_target::{Features, Opcode};

use crate::graph::{Flags, Graph, IntCond, IntOp, Node, Nodes, Sign, Ty, low_bits};

/// An integer type. Its values have garbage above their bits, and a single bit is a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub bits: u32,
}

impl Int {
    pub const WORD: Self = Self::new(32);

    pub const fn new(bits: u32) -> Self {
        Self { bits }
    }

    pub fn dwords(self) -> u8 {
        self.bits.div_ceil(32) as u8
    }

    /// The width of the dwords that hold it.
    pub(super) fn storage_bits(self) -> u32 {
        32 * u32::from(self.dwords())
    }

    /// `value` in whole dwords, without garbage.
    pub fn clean(self, g: &mut Graph, sign: Sign, value: Node) -> Node {
        g.extend(sign, value, self.bits)
    }

    /// A result that was computed in dwords, as a value of this type.
    pub(super) fn narrow(self, g: &mut Graph, value: Node) -> Node {
        if self.bits == 1 { g.lowest_bit(value) } else { g.part(value, 0, self.dwords()) }
    }

    /// Extends or truncates a `value` of type `from`.
    pub fn convert(self, g: &mut Graph, sign: Sign, value: Node, from: Self) -> Node {
        match self.bits.cmp(&from.bits) {
            std::cmp::Ordering::Less => self.narrow(g, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => g.resize(sign, value, from.bits, self.dwords()),
        }
    }

    /// The largest value, without garbage.
    pub(super) fn largest(self, g: &mut Graph, sign: Sign) -> Node {
        let ones = self.bits - sign.pick(0, 1);
        let word = |index: u8| g.word(low_bits(ones.saturating_sub(32 * u32::from(index))) as u32);
        let words: Nodes = (0..self.dwords()).map(word).collect();
        g.tuple(&words)
    }

    /// The smallest value, without garbage.
    pub(super) fn smallest(self, g: &mut Graph, sign: Sign) -> Node {
        let largest = self.largest(g, sign);
        if sign == Sign::Signed { g.not(largest) } else { g.constant(Ty::Words(self.dwords()), 0) }
    }

    pub fn add(self, g: &mut Graph, a: Node, b: Node) -> Node {
        if self.bits == 1 { g.xor(a, b) } else { g.add(a, b) }
    }

    pub fn sub(self, g: &mut Graph, a: Node, b: Node) -> Node {
        if self.bits == 1 { g.xor(a, b) } else { g.sub(a, b) }
    }

    pub fn mul(self, g: &mut Graph, a: Node, b: Node) -> Node {
        match self.bits {
            1 => g.and(a, b),
            2..=24 => g.int_with(IntOp::Mul, a, b, Flags::LOW_24_BITS),
            25..=64 => g.mul(a, b),
            _ => g.multiply_words(a, b, self.dwords()),
        }
    }

    pub fn shift(self, g: &mut Graph, op: IntOp, value: Node, amount: Node) -> Node {
        if self.bits == 1 {
            return value;
        }
        // A shift reads only the lowest bits of its amount.
        let amount = if self.bits < 8 { self.clean(g, Sign::Unsigned, amount) } else { g.low(amount) };
        let (sign, short) = match op {
            IntOp::Shl => return g.shift_words(op, value, amount),
            IntOp::LShr => (Sign::Unsigned, Opcode::VLshrrevB16),
            _ => (Sign::Signed, Opcode::VAshrrevI16),
        };
        // With a constant amount, extension and shift become one bit-field extraction.
        if g.as_const(amount).is_none() && self.prefers_16_bit_form(g, sign, &[value]) {
            return g.alu(short, &[amount, value]);
        }
        let value = self.clean(g, sign, value);
        g.shift_words(op, value, amount)
    }

    /// Whether a 16-bit instruction saves extending a value in VGPRs.
    pub(super) fn prefers_16_bit_form(self, g: &Graph, sign: Sign, values: &[Node]) -> bool {
        let needs_extension = |&value: &Node| !g.is_scalar(value) && !g.fits(sign, value, 16);
        self.bits == 16 && g.target.has(Features::INSTS_16_BIT) && values.iter().any(needs_extension)
    }

    pub fn compare(self, g: &mut Graph, cond: IntCond, a: Node, b: Node) -> Node {
        if self.bits == 1 && cond.sign().is_none() {
            let differ = g.xor(a, b);
            return if cond == IntCond::Eq { g.not(differ) } else { differ };
        }
        let is_extended = |sign| g.fits(sign, a, self.bits) && (g.fits(sign, b, self.bits) || g.as_const(b).is_some());
        let for_equality = if is_extended(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
        let sign = cond.sign().unwrap_or(for_equality);
        let (a, b) = (self.clean(g, sign, a), self.clean(g, sign, b));
        g.compare(cond, a, b)
    }

    /// -1, 0 or 1 as a value of type `result`.
    pub fn order(self, g: &mut Graph, sign: Sign, a: Node, b: Node, result: Self) -> Node {
        let (less, greater) = (self.compare(g, IntCond::Lt(sign), a, b), self.compare(g, IntCond::Gt(sign), a, b));
        let (minus_one, otherwise) = (g.word(u32::MAX), g.extend(Sign::Unsigned, greater, 1));
        let order = g.select(less, minus_one, otherwise);
        result.convert(g, Sign::Signed, order, Self::WORD)
    }

    pub fn min(self, g: &mut Graph, sign: Sign, a: Node, b: Node) -> Node {
        self.extreme(g, IntCond::Lt(sign), sign.pick(Opcode::VMinU16, Opcode::VMinI16), a, b)
    }

    pub fn max(self, g: &mut Graph, sign: Sign, a: Node, b: Node) -> Node {
        self.extreme(g, IntCond::Gt(sign), sign.pick(Opcode::VMaxU16, Opcode::VMaxI16), a, b)
    }

    fn extreme(self, g: &mut Graph, keeps_first: IntCond, short: Opcode, a: Node, b: Node) -> Node {
        let sign = keeps_first.sign().unwrap_or(Sign::Unsigned);
        if self.prefers_16_bit_form(g, sign, &[a, b]) {
            return g.alu(short, &[a, b]);
        }
        let (a, b) = (self.clean(g, sign, a), self.clean(g, sign, b));
        let extreme = if self.dwords() == 1 {
            let is_min = keeps_first == IntCond::Lt(sign);
            g.int(if is_min { sign.pick(IntOp::MinU, IntOp::MinS) } else { sign.pick(IntOp::MaxU, IntOp::MaxS) }, a, b)
        } else {
            let first = g.compare(keeps_first, a, b);
            g.select(first, a, b)
        };
        self.narrow(g, extreme)
    }

    /// Without garbage, as an unsigned number.
    pub fn abs(self, g: &mut Graph, value: Node) -> Node {
        if self.bits == 1 {
            return value;
        }
        let value = self.clean(g, Sign::Signed, value);
        if g.ty(value).bits() <= 64 && g.is_non_negative(value) {
            return value;
        }
        let magnitude = if self.dwords() == 1 {
            let negated = g.negate(value);
            g.int(IntOp::MaxS, value, negated)
        } else {
            let sign = g.sign_word(value);
            g.negate_if(value, sign)
        };
        g.assume_zeros(magnitude, !low_bits(g.significant_bits(Sign::Signed, value)));
        magnitude
    }
}

impl Graph {
    /// A word of ones if `value` is negative, and otherwise of zeros.
    pub(super) fn sign_word(&mut self, value: Node) -> Node {
        let top = self.top_word(value);
        self.ashr(top, 31)
    }

    /// `value`, negated if the word `sign` is all ones.
    pub(super) fn negate_if(&mut self, value: Node, sign: Node) -> Node {
        let sign = self.tuple(&Nodes::from_elem(sign, self.dwords(value).into()));
        let flipped = self.xor(value, sign);
        self.sub(flipped, sign)
    }
}
