//! Counting, reversing and rotating the bits of integers of any width.

use gcnc_target::Opcode;

use super::Int;
use crate::graph::{Graph, IntCond, IntOp, Node, Nodes, Sign::Unsigned, low_bits};

impl Int {
    pub fn count_ones(self, g: &mut Graph, value: Node) -> Node {
        let (value, zero) = (self.clean(g, Unsigned, value), g.word(0));
        let count = g.words(value).into_iter().fold(zero, |count, word| {
            let ones = g.int_unary(IntOp::CountOnes, word);
            g.add(count, ones)
        });
        self.convert(g, Unsigned, count, Self::WORD)
    }

    pub fn leading_zeros(self, g: &mut Graph, value: Node, zero_is_poison: bool) -> Node {
        let padding = self.storage_bits() - self.bits;
        let count = if (2..32).contains(&self.bits) {
            let raised = g.shl(value, padding);
            Self::zeros_before_one(g, IntOp::LeadingZeros, &[raised], zero_is_poison, self.bits)
        } else {
            let value = self.clean(g, Unsigned, value);
            let words: Nodes = g.words(value).into_iter().rev().collect();
            let count = Self::zeros_before_one(g, IntOp::LeadingZeros, &words, zero_is_poison, self.storage_bits());
            g.add_const(count, -i64::from(padding))
        };
        self.convert(g, Unsigned, count, Self::WORD)
    }

    pub fn trailing_zeros(self, g: &mut Graph, value: Node, zero_is_poison: bool) -> Node {
        if self.bits == 1 {
            return g.not(value);
        }
        let words = g.words(value);
        let count = Self::zeros_before_one(g, IntOp::TrailingZeros, &words, zero_is_poison, self.bits);
        self.convert(g, Unsigned, count, Self::WORD)
    }

    /// Scans `words` in order, and gives at most `limit`.
    fn zeros_before_one(g: &mut Graph, scan: IntOp, words: &[Node], zero_is_poison: bool, limit: u32) -> Node {
        let mut count = g.int_unary(scan, words[0]);
        for (&word, skipped) in words.iter().zip((0..).step_by(32)).skip(1) {
            // A word without a one gives -1, which stays the largest number.
            let own = g.int_unary(scan, word);
            let total = g.int_const(IntOp::Or, own, skipped);
            count = g.int(IntOp::MinU, count, total);
        }
        if zero_is_poison { count } else { g.int_const(IntOp::MinU, count, limit.into()) }
    }

    pub fn reverse_bits(self, g: &mut Graph, value: Node) -> Node {
        if self.bits == 1 { value } else { self.reverse(g, value, |g, word| g.int_unary(IntOp::Reverse, word)) }
    }

    pub fn swap_bytes(self, g: &mut Graph, value: Node) -> Node {
        if self.bits == 16 {
            let high = g.field(value, 8, 8);
            return g.pack(&[high, value], 8);
        }
        self.reverse(g, value, |g, word| {
            if g.target.supports(Opcode::VPermB32) && g.as_const(word).is_none() {
                let (zero, selectors) = (g.word(0), g.word(0x0001_0203));
                return g.alu(Opcode::VPermB32, &[zero, word, selectors]);
            }
            let (by_one, by_three, even_bytes) = (g.word(8), g.word(24), g.word(0x00ff_00ff));
            let (odd, even) = (g.funnel(word, word, by_one), g.funnel(word, word, by_three));
            g.blend(even_bytes, even, odd)
        })
    }

    fn reverse(self, g: &mut Graph, value: Node, reverse_word: impl Fn(&mut Graph, Node) -> Node) -> Node {
        let words: Nodes = g.words(value).into_iter().rev().map(|word| reverse_word(g, word)).collect();
        let (reversed, padding) = (g.tuple(&words), g.word(self.storage_bits() - self.bits));
        g.shift_words(IntOp::LShr, reversed, padding)
    }

    /// The upper half of `high:low << amount % bits`.
    pub fn funnel_left(self, g: &mut Graph, high: Node, low: Node, amount: Node) -> Node {
        match self.bits {
            1 => high,
            32 => g.funnel_left(high, low, amount),
            _ => {
                let (amount, rest) = self.amount_and_rest(g, amount);
                if g.as_const(amount) == Some(0) {
                    return high;
                }
                if let (64, Some(amount)) = (self.bits, g.as_const(amount)) {
                    return self.funnel_by_constant(g, high, low, 64 - amount as u32);
                }
                let (low, one) = (self.clean(g, Unsigned, low), g.word(1));
                let low = g.shift_words(IntOp::LShr, low, one);
                let (high, low) = (g.shift_words(IntOp::Shl, high, amount), g.shift_words(IntOp::LShr, low, rest));
                g.or(high, low)
            }
        }
    }

    /// The lower half of `high:low >> amount % bits`.
    pub fn funnel_right(self, g: &mut Graph, high: Node, low: Node, amount: Node) -> Node {
        match self.bits {
            1 => low,
            32 => g.funnel(high, low, amount),
            _ => {
                let (amount, rest) = self.amount_and_rest(g, amount);
                if let (64, Some(amount)) = (self.bits, g.as_const(amount)) {
                    return self.funnel_by_constant(g, high, low, amount as u32);
                }
                let (low, one) = (self.clean(g, Unsigned, low), g.word(1));
                let high = g.shift_words(IntOp::Shl, high, one);
                let (high, low) = (g.shift_words(IntOp::Shl, high, rest), g.shift_words(IntOp::LShr, low, amount));
                g.or(high, low)
            }
        }
    }

    fn funnel_by_constant(self, g: &mut Graph, high: Node, low: Node, amount: u32) -> Node {
        let both = g.tuple(&[low, high]);
        g.slice(both, amount, self.bits)
    }

    /// `amount % bits`, and `bits - 1` less that, as words.
    fn amount_and_rest(self, g: &mut Graph, amount: Node) -> (Node, Node) {
        let amount = if self.bits.is_power_of_two() {
            let low = g.low(amount);
            g.and_const(low, low_bits(self.bits.ilog2()))
        } else {
            // Horner's rule on 16 bits at a time keeps every step within a word.
            let (clean, modulus, mut remainder) = (self.clean(g, Unsigned, amount), g.word(self.bits), g.word(0));
            for offset in (0..self.bits).step_by(16).rev() {
                let digit = g.slice(clean, offset, 16);
                let dividend = g.pack(&[digit, remainder], 16);
                remainder = Self::WORD.divide(g, Unsigned, dividend, modulus, false).remainder;
            }
            remainder
        };
        let last = g.word(self.bits - 1);
        (amount, if self.bits.is_power_of_two() { g.xor(amount, last) } else { g.sub(last, amount) })
    }

    pub(super) fn is_negative(self, g: &mut Graph, value: Node) -> Node {
        let top = g.top_word(value);
        let raised = g.shl(top, self.storage_bits() - self.bits);
        g.compare_const(IntCond::Lt(crate::graph::Sign::Signed), raised, 0)
    }
}
