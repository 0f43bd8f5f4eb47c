//! Constructors of shifts, which combine with the shifts and masks around them.

use super::{Graph, IntOp, Kind, Node, Sign, Ty, low_bits};

impl Graph {
    pub fn shl(&mut self, a: Node, amount: u32) -> Node {
        self.int_const(IntOp::Shl, a, amount.into())
    }

    pub fn lshr(&mut self, a: Node, amount: u32) -> Node {
        self.int_const(IntOp::LShr, a, amount.into())
    }

    pub fn ashr(&mut self, a: Node, amount: u32) -> Node {
        self.int_const(IntOp::AShr, a, amount.into())
    }

    /// The low word of `high:low >> amount % 32`.
    pub fn funnel(&mut self, high: Node, low: Node, amount: Node) -> Node {
        let amount = self.shift_amount(amount, Ty::W32);
        match (self.as_const(high), self.as_const(low), self.as_const(amount).map(|amount| amount as u32)) {
            (_, _, Some(0)) => low,
            (Some(0), _, _) => self.int(IntOp::LShr, low, amount),
            (_, Some(0), Some(amount)) => self.shl(high, 32 - amount),
            (Some(high), Some(low), Some(amount)) => self.word(((high << 32 | low) >> amount) as u32),
            _ => self.pure(Kind::Int(IntOp::Funnel), Ty::W32, &[high, low, amount]),
        }
    }

    pub(super) fn simplify_shift(&mut self, op: IntOp, ty: Ty, a: Node, b: Node) -> Option<Node> {
        let amount = self.shift_amount(b, ty);
        if amount != b {
            return Some(self.int(op, a, amount));
        }
        if op == IntOp::AShr && self.is_non_negative(a) {
            return Some(self.int(IntOp::LShr, a, b));
        }
        if let Some(amount) = self.as_const(b)
            && let Some(simpler) = self.simplify_shift_const(op, ty, a, amount as u32)
        {
            return Some(simpler);
        }
        if ty != Ty::W64 || self.known(b).possible >= 32 {
            return None;
        }
        let stays_in_low_word = match op {
            IntOp::Shl => self.known_of_binary(op, ty, a, b).unsigned_bits() <= 32 && self.fits_unsigned(a, 32),
            _ => self.fits_unsigned(a, 32),
        };
        stays_in_low_word.then(|| {
            let low = self.low(a);
            let shifted = self.int(op, low, b);
            self.widen(Sign::Unsigned, shifted, 2)
        })
    }

    /// `amount` without what only touches the bits that a shift of `ty` ignores.
    fn shift_amount(&mut self, amount: Node, ty: Ty) -> Node {
        let read = u64::from(ty.bits() - 1);
        match self.as_const(amount) {
            Some(value) => self.word((value & read) as u32),
            // Knowing that a pair moves by less than a word is worth more than the mask costs.
            None if ty == Ty::W64 && self.known(amount).possible < 32 => amount,
            None => self.without_unneeded_bits(amount, read),
        }
    }

    fn simplify_shift_const(&mut self, op: IntOp, ty: Ty, a: Node, amount: u32) -> Option<Node> {
        let bits = ty.bits();
        if amount == 0 || op == IntOp::AShr && self.fits_signed(a, 1) {
            return Some(a);
        }
        if let Some((inner, first)) = self.as_binary_const(a, op) {
            return Some(match first as u32 + amount {
                total if total < bits => self.int_const(op, inner, total.into()),
                _ if op == IntOp::AShr => self.ashr(inner, bits - 1),
                _ => self.constant(ty, 0),
            });
        }
        if let Some((inner, left)) = self.as_binary_const(a, IntOp::Shl).map(|(inner, left)| (inner, left as u32))
            && left <= amount
        {
            if op == IntOp::LShr {
                let shifted = self.lshr(inner, amount - left);
                return Some(self.and_const(shifted, low_bits(bits - amount)));
            }
            if self.fits_signed(inner, bits - left) {
                return Some(self.ashr(inner, amount - left));
            }
        }
        if ty == Ty::W64 {
            return (amount >= 32).then(|| self.shift_by_whole_word(op, a, amount - 32));
        }
        if let (IntOp::LShr, Some((inner, mask))) = (op, self.as_binary_const(a, IntOp::And)) {
            let shifted = self.lshr(inner, amount);
            return Some(self.and_const(shifted, mask >> amount));
        }
        if let (IntOp::Shl, Some((inner, right))) = (op, self.as_binary_const(a, IntOp::LShr))
            && right == amount.into()
        {
            return Some(self.and_const(inner, !low_bits(amount)));
        }
        if let (IntOp::Shl, Some((lowered, mask))) = (op, self.as_binary_const(a, IntOp::And))
            && let Some((inner, right)) = self.as_binary_const(lowered, IntOp::LShr)
            && right == amount.into()
        {
            return Some(self.and_const(inner, mask << amount));
        }
        let read = if op == IntOp::Shl { low_bits(bits - amount) } else { ty.ones() & !low_bits(amount) };
        let needed = self.without_unneeded_bits(a, read);
        (needed != a).then(|| self.int_const(op, needed, amount.into()))
    }

    /// A shift of a pair by `32 + rest`.
    fn shift_by_whole_word(&mut self, op: IntOp, a: Node, rest: u32) -> Node {
        let word = if op == IntOp::Shl { self.low(a) } else { self.high(a) };
        let shifted = self.int_const(op, word, rest.into());
        match op {
            IntOp::Shl => {
                let zero = self.word(0);
                self.pair(zero, shifted)
            }
            IntOp::LShr => self.widen(Sign::Unsigned, shifted, 2),
            _ => self.widen(Sign::Signed, shifted, 2),
        }
    }
}
