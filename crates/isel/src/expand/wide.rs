//! Shifts and products of any number of dwords.

use crate::graph::{Graph, IntCond, IntOp, Node, Nodes, Sign};

impl Graph {
    /// Shifts all of `value` by the word `amount`, which is less than its width.
    pub(super) fn shift_words(&mut self, op: IntOp, value: Node, amount: Node) -> Node {
        if self.dwords(value) <= 2 {
            return self.int(op, value, amount);
        }
        let fill = if op == IntOp::AShr { self.sign_word(value) } else { self.word(0) };
        // The words are ordered so that bits always move towards the front.
        let mut words = self.words(value);
        if op == IntOp::Shl {
            words.reverse();
        }
        for step in (0..words.len().next_power_of_two().ilog2()).map(|bit| 1 << bit) {
            let tested = self.and_const(amount, 32 * step as u64);
            let moves = self.compare_const(IntCond::Ne, tested, 0);
            for index in 0..words.len() {
                words[index] = self.select(moves, words.get(index + step).copied().unwrap_or(fill), words[index]);
            }
        }
        for index in 0..words.len() {
            words[index] = match (op, words.get(index + 1)) {
                (_, None) => self.int(op, words[index], amount),
                (IntOp::Shl, Some(&lower)) => self.funnel_left(words[index], lower, amount),
                (_, Some(&higher)) => self.funnel(higher, words[index], amount),
            };
        }
        if op == IntOp::Shl {
            words.reverse();
        }
        self.tuple(&words)
    }

    /// The high word of `high:low << amount % 32`.
    pub(super) fn funnel_left(&mut self, high: Node, low: Node, amount: Node) -> Node {
        match self.as_const(amount).map(|amount| amount % 32) {
            Some(0) => high,
            Some(_) => {
                let opposite = self.negate(amount);
                self.funnel(high, low, opposite)
            }
            None if high == low => {
                let opposite = self.negate(amount);
                self.funnel(high, low, opposite)
            }
            // Right by one, and then by 31 less the amount, also covers an amount of 0.
            None => {
                let (one, rest) = (self.word(1), self.not(amount));
                let (high, low) = (self.lshr(high, 1), self.funnel(high, low, one));
                self.funnel(high, low, rest)
            }
        }
    }

    /// The lowest `dwords` dwords of the unsigned product.
    pub(super) fn multiply_words(&mut self, a: Node, b: Node, dwords: u8) -> Node {
        let (a, b, zero, count) = (self.words(a), self.words(b), self.word(0), usize::from(dwords));
        let mut sum = Nodes::from_elem(zero, count);
        for (row, &x) in a.iter().enumerate().take(count) {
            let mut carry = zero;
            for (column, &y) in (row..count).zip(&b) {
                if column + 1 == count {
                    let (product, rest) = (self.mul(x, y), self.add(sum[column], carry));
                    sum[column] = self.add(product, rest);
                    continue;
                }
                // Two words more never overflow the product of two words.
                let (earlier, incoming) =
                    (self.widen(Sign::Unsigned, sum[column], 2), self.widen(Sign::Unsigned, carry, 2));
                let (product, rest) = (self.int(IntOp::MulWideU, x, y), self.add(earlier, incoming));
                let total = self.add(product, rest);
                (sum[column], carry) = self.halves(total);
            }
            if let Some(next) = sum.get_mut(row + b.len()) {
                *next = carry;
            }
        }
        self.tuple(&sum)
    }

    /// The upper half of the product of two values of one width.
    pub(super) fn multiply_high(&mut self, sign: Sign, a: Node, b: Node) -> Node {
        let dwords = self.dwords(a);
        if dwords == 1 {
            return self.mul_high(sign, a, b);
        }
        let product = self.multiply_words(a, b, 2 * dwords);
        let mut high = self.part(product, dwords, dwords);
        if sign == Sign::Signed {
            // Read as unsigned, a negative factor is too large by one unit of the upper half.
            for (factor, other) in [(a, b), (b, a)] {
                let negative = self.sign_word(factor);
                let excess: Nodes = self.words(other).into_iter().map(|word| self.and(word, negative)).collect();
                let excess = self.tuple(&excess);
                high = self.sub(high, excess);
            }
        }
        high
    }
}
