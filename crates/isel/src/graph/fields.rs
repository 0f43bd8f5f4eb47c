//! Values narrower than their node: extending them, and packing them side by side.

use super::{Graph, IntOp, Kind, Node, Nodes, Ty, low_bits};

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn pick<T>(self, unsigned: T, signed: T) -> T {
        if self == Self::Unsigned { unsigned } else { signed }
    }
}

/// Looking through more operations than this finds little, and would make long chains quadratic.
const LOOK_THROUGH_LIMIT: usize = 4;

impl Graph {
    /// `value` with the garbage above its lowest `bits` bits replaced by their extension. A mask becomes a word.
    pub fn extend(&mut self, sign: Sign, value: Node, bits: u32) -> Node {
        if self.ty(value) == Ty::Mask {
            let (set, clear) = (self.word(sign.pick(1, u32::MAX)), self.word(0));
            return self.select(value, set, clear);
        }
        if self.fits(sign, value, bits) {
            return value;
        }
        let (top, top_bits) = (((bits - 1) / 32) as u8, (bits - 1) % 32 + 1);
        let mut words: Nodes = (0..=top).map(|offset| self.part(value, offset, 1)).collect();
        let word = words[usize::from(top)];
        words[usize::from(top)] = match sign {
            Sign::Unsigned => self.and_const(word, low_bits(top_bits)),
            Sign::Signed => {
                let raised = self.shl(word, 32 - top_bits);
                self.ashr(raised, 32 - top_bits)
            }
        };
        let narrow = self.tuple(&words);
        self.widen(sign, narrow, self.dwords(value))
    }

    /// The whole of `value`, extended to `dwords` dwords.
    pub fn widen(&mut self, sign: Sign, value: Node, dwords: u8) -> Node {
        let present = self.dwords(value);
        if present == dwords {
            return value;
        }
        let fill = match sign {
            Sign::Unsigned => self.word(0),
            Sign::Signed => {
                let top = self.part(value, present - 1, 1);
                self.ashr(top, 31)
            }
        };
        let parts: Nodes = std::iter::once(value).chain((present..dwords).map(|_| fill)).collect();
        self.tuple(&parts)
    }

    /// The lowest `bits` bits of `value`, extended or cut to `dwords` dwords.
    pub fn resize(&mut self, sign: Sign, value: Node, bits: u32, dwords: u8) -> Node {
        if self.ty(value) != Ty::Mask && 32 * u32::from(dwords) <= bits {
            return self.part(value, 0, dwords);
        }
        let extended = self.extend(sign, value, bits);
        let kept = self.part(extended, 0, dwords.min(self.dwords(extended)));
        self.widen(sign, kept, dwords)
    }

    /// The lowest bit of `value`, as a mask.
    pub fn lowest_bit(&mut self, value: Node) -> Node {
        let low = self.low(value);
        let bit = if self.fits_signed(low, 1) { low } else { self.and_const(low, 1) };
        self.compare_const(super::IntCond::Ne, bit, 0)
    }

    /// The `bits` bits of `word` that start at bit `offset`, under garbage.
    pub fn field(&mut self, word: Node, offset: u32, bits: u32) -> Node {
        let (mut word, mut offset) = (word, offset);
        for (op, half) in [(IntOp::Pack16, 16), (IntOp::Pack8, 8)] {
            if let Some((low, high)) = self.as_binary(word, op)
                && offset % half + bits <= half
                && offset < 2 * half
            {
                word = if offset < half { low } else { high };
                offset %= half;
            }
        }
        if offset == 0 || self.is_undef(word) {
            return word;
        }
        let shifted = self.lshr(word, offset);
        self.without_unneeded_bits(shifted, low_bits(bits))
    }

    /// A word of up to `32 / bits` fields of 4, 8 or 16 bits, lowest first, with garbage above them.
    pub fn pack(&mut self, fields: &[Node], bits: u32) -> Node {
        match (fields, bits) {
            (&[only], _) => only,
            (&[low, high], _) => self.pack_two(low, high, bits),
            _ => {
                let half = fields.len().next_power_of_two() / 2;
                let (low, high) = (self.pack(&fields[..half], bits), self.pack(&fields[half..], bits));
                self.pack_two(low, high, bits * half as u32)
            }
        }
    }

    fn pack_two(&mut self, low: Node, high: Node, bits: u32) -> Node {
        let mask = low_bits(bits);
        if self.is_undef(high) {
            return low;
        }
        if self.is_undef(low) {
            return self.shl(high, bits);
        }
        if self.as_const(high).is_some_and(|high| high & mask == 0) {
            let low = self.distrusted(low, bits);
            return self.and_const(low, mask);
        }
        let (low, high) = (self.without_unneeded_bits(low, mask), self.without_unneeded_bits(high, mask));
        if bits == 16
            && let Some(packed) = self.packed_rounding(low, high)
        {
            return packed;
        }
        let low = self.distrusted(low, bits);
        let source = |node: Node| self.as_binary_const(node, IntOp::LShr).unwrap_or((node, 0));
        match (self.as_const(low), self.as_const(high), source(low), source(high)) {
            (Some(low), Some(high), ..) => self.word(((high & mask) << bits | low & mask) as u32),
            (Some(low), ..) if low & mask == 0 => self.shl(high, bits),
            (.., (word, offset), next) if next == (word, offset + u64::from(bits)) => low,
            _ if bits == 4 => {
                let (low, high) = (self.and_const(low, mask), self.shl(high, bits));
                self.or(low, high)
            }
            _ => self.pure(Kind::Int(if bits == 8 { IntOp::Pack8 } else { IntOp::Pack16 }), Ty::W32, &[low, high]),
        }
    }

    /// The `bits` bits of `whole` that start at bit `offset`, under garbage. One bit is a mask.
    pub fn slice(&mut self, whole: Node, offset: u32, bits: u32) -> Node {
        let (first, shift, dwords) = ((offset / 32) as u8, offset % 32, bits.div_ceil(32) as u8);
        if bits == 1 {
            let word = self.part(whole, first, 1);
            let bit = self.and_const(word, 1 << shift);
            return self.compare_const(super::IntCond::Ne, bit, 0);
        }
        if shift == 0 {
            return self.part(whole, first, dwords);
        }
        let word = |index: u8| {
            let (low, wanted) = (self.part(whole, first + index, 1), (bits - 32 * u32::from(index)).min(32));
            if shift + wanted <= 32 {
                return self.field(low, shift, wanted);
            }
            let (high, amount) = (self.part(whole, first + index + 1, 1), self.word(shift));
            self.funnel(high, low, amount)
        };
        let words: Nodes = (0..dwords).map(word).collect();
        self.tuple(&words)
    }

    /// The lowest `bits` bits of each field, in a row under zeros.
    pub fn concatenate(&mut self, fields: &[Node], bits: u32) -> Node {
        let zero = self.word(0);
        let mut words = Nodes::from_elem(zero, (fields.len() as u32 * bits).div_ceil(32) as usize);
        for (&field, start) in fields.iter().zip((0..).step_by(bits as usize)) {
            let field = self.distrusted(field, bits);
            let (clean, shift) = (self.extend(Sign::Unsigned, field, bits), start % 32);
            for (piece, index) in self.words(clean).into_iter().zip(start as usize / 32..) {
                let low = self.shl(piece, shift);
                words[index] = self.or(words[index], low);
                if shift != 0 && index + 1 < words.len() {
                    let high = self.lshr(piece, 32 - shift);
                    words[index + 1] = self.or(words[index + 1], high);
                }
            }
        }
        self.tuple(&words)
    }

    /// The bits of `set` where `mask` has ones, and those of `clear` elsewhere.
    pub fn blend(&mut self, mask: Node, set: Node, clear: Node) -> Node {
        let opposite = self.not(mask);
        let (set, clear) = (self.and(mask, set), self.and(opposite, clear));
        self.or(set, clear)
    }

    /// A node that agrees with `value` in the bits of `needed`, and is no more work.
    pub fn without_unneeded_bits(&self, value: Node, needed: u64) -> Node {
        let mut value = value;
        for _ in 0..LOOK_THROUGH_LIMIT {
            let (Kind::Int(op), &[a, b]) = (self[value].kind, self.args(value)) else { break };
            let idle = |node: Node| self.known(node).possible & needed == 0;
            let constant = self.as_const(b);
            value = match op {
                IntOp::And if constant.is_some_and(|kept| needed & !kept == 0) => a,
                IntOp::Or | IntOp::Xor if idle(b) => a,
                IntOp::Or | IntOp::Xor if idle(a) => b,
                IntOp::Pack16 if needed <= 0xffff => a,
                IntOp::Pack8 if needed <= 0xff => a,
                IntOp::AShr => match self.as_binary_const(a, IntOp::Shl) {
                    Some((inner, left))
                        if Some(left) == constant && needed <= low_bits(self.ty(value).bits() - left as u32) =>
                    {
                        inner
                    }
                    _ => break,
                },
                _ => break,
            };
        }
        value
    }
}
