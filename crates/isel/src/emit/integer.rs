//! Integer operations on the vector unit, fused into three-operand instructions where there are any.

use gcnc_target::Opcode::{self, *};

use super::Emitter;
use super::value::{Value, Word};
use crate::graph::{Flags, IntOp, Kind, Node, Sign, Ty};

/// An instruction with three sources.
type Fusion = (Opcode, [Node; 3]);

impl Emitter<'_> {
    pub fn vector_int(&mut self, node: Node, op: IntOp) -> Value {
        let args = self.g.args(node);
        if self.g.ty(node) != Ty::W32 {
            return self.wide_int(node, op, args[0], args[1]);
        }
        if let Some(sum) = self.sum_with_wanted_carry(node).or_else(|| self.sum_with_carry_in(node)) {
            return sum;
        }
        if let Some(field) = self.g.as_field(node).filter(|field| field.saves_work) {
            return self.op(
                field.sign.pick(VBfeU32, VBfeI32),
                [self.value(field.word), field.offset.into(), field.bits.into()],
            );
        }
        if let &[a, b] = args
            && let Some((opcode, sources)) =
                self.fusion(op, a, b).or_else(|| self.fusion(op, b, a).filter(|_| op.is_commutative()))
        {
            return self.op_on(opcode, sources);
        }
        let has_plain_add = self.target.supports(VAddNcU32);
        let opcode = match op {
            IntOp::Add | IntOp::Sub if let Some(sum) = self.add_with_carry(node) => return sum,
            IntOp::Add if let Some(sum) = self.multiply_add_words(args[0], args[1]) => return sum,
            IntOp::Add if has_plain_add => VAddNcU32,
            IntOp::Add => VAddCoU32,
            IntOp::Sub if has_plain_add => VSubNcU32,
            IntOp::Sub => VSubCoU32,
            IntOp::Mul => return self.multiply(node, args[0], args[1]),
            IntOp::Xor if let Some(inner) = self.g.as_not(node) => return self.vector_not(inner),
            IntOp::Xor if let Some(result) = self.negated_alu(node) => return result,
            IntOp::And if let Some(result) = self.and_not(args[0], args[1]) => return result,
            IntOp::And => VAndB32,
            IntOp::Or => VOrB32,
            IntOp::Xor => VXorB32,
            IntOp::Shl => return self.vector_op(VLshlrevB32, &[args[1], args[0]]),
            IntOp::LShr => return self.vector_op(VLshrrevB32, &[args[1], args[0]]),
            IntOp::AShr => return self.vector_op(VAshrrevI32, &[args[1], args[0]]),
            IntOp::Funnel => VAlignbitB32,
            IntOp::MinS => VMinI32,
            IntOp::MaxS => VMaxI32,
            IntOp::MinU => VMinU32,
            IntOp::MaxU => VMaxU32,
            IntOp::CountOnes => return self.op(VBcntU32B32, [self.value(args[0]), 0.into()]),
            IntOp::LeadingZeros => VFfbhU32,
            IntOp::TrailingZeros => VFfblB32,
            IntOp::Reverse => VBfrevB32,
            IntOp::Pack8 => return self.pack(args[0], args[1], 8),
            IntOp::Pack16 if let Some(pair) = self.load_into_high_half(args[0], args[1]) => return pair,
            IntOp::Pack16 if let Some(bytes) = self.permute_bytes(args[0], args[1]) => return bytes,
            IntOp::Pack16 => return self.pack(args[0], args[1], 16),
            IntOp::MulWideU | IntOp::MulWideS => unreachable!("the product is a pair"),
        };
        self.vector_op(opcode, args)
    }

    /// One instruction for `inner op other`.
    fn fusion(&self, op: IntOp, inner: Node, other: Node) -> Option<Fusion> {
        use IntOp::*;
        let (Kind::Int(inner_op), &[x, y]) = (self.g[inner].kind, self.g.args(inner)) else { return None };
        let is_constant_up_to = |low: Node, high: Node, sign: Sign| {
            let bounds = self.g.as_const(low).zip(self.g.as_const(high));
            bounds.is_some_and(|(low, high)| sign.pick(low <= high, low as i32 <= high as i32))
        };
        let opcode = match (op, inner_op) {
            (Or, And) | (Xor, And) if let Some(blend) = self.as_blend(op, inner, other) => return Some(blend),
            (Or | Add, Shl) if let Some(rotation) = self.as_funnel(inner, other) => return Some(rotation),
            (MaxS, MinS) | (MaxU, MinU) if let Some(median) = self.as_median(op, inner_op, inner, other) => {
                return Some(median);
            }
            (Add, Add) => VAdd3U32,
            (Add, Shl) => VLshlAddU32,
            (Add, Xor) => VXadU32,
            (Add, Mul) => self.as_24_bit(inner, x, y)?.pick(VMadU32U24, VMadI32I24),
            (Shl, Add) => VAddLshlU32,
            (Or, Or) => VOr3B32,
            (Or, And) => VAndOrB32,
            (Or, Shl) => VLshlOrB32,
            (Xor, Xor) => VXor3B32,
            (MinS, MinS) => VMin3I32,
            (MinU, MinU) => VMin3U32,
            (MaxS, MaxS) => VMax3I32,
            (MaxU, MaxU) => VMax3U32,
            (MinS, MaxS) if is_constant_up_to(y, other, Sign::Signed) => VMed3I32,
            (MaxS, MinS) if is_constant_up_to(other, y, Sign::Signed) => VMed3I32,
            (MinU, MaxU) if is_constant_up_to(y, other, Sign::Unsigned) => VMed3U32,
            (MaxU, MinU) if is_constant_up_to(other, y, Sign::Unsigned) => VMed3U32,
            (MinS, MaxS) => VMaxminI32,
            (MaxS, MinS) => VMinmaxI32,
            (MinU, MaxU) => VMaxminU32,
            (MaxU, MinU) => VMinmaxU32,
            _ => return None,
        };
        let sources = [x, y, other];
        (self.can_fuse(inner) && self.target.supports(opcode) && self.fits_constant_bus(&sources))
            .then_some((opcode, sources))
    }

    /// `m & a | ~m & b`, or the same as `(a ^ b) & m ^ b`.
    fn as_blend(&self, op: IntOp, masked: Node, other: Node) -> Option<Fusion> {
        let g = self.g;
        let orders = |(a, b): (Node, Node)| [(a, b), (b, a)];
        let mut choices = orders(self.fusable(masked, IntOp::And)?).into_iter();
        if op == IntOp::Xor {
            return choices.find_map(|(mask, difference)| {
                let (set, _) =
                    orders(self.fusable(difference, IntOp::Xor)?).into_iter().find(|&(_, clear)| clear == other)?;
                Some((VBfiB32, [mask, set, other]))
            });
        }
        let are_opposite = |mask: Node, opposite: Node| {
            g.as_not(opposite) == Some(mask)
                || g.as_const(mask).zip(g.as_const(opposite)).is_some_and(|(a, b)| a ^ b == 0xffff_ffff)
        };
        let rest = orders(self.fusable(other, IntOp::And)?);
        choices.find_map(|(mask, set)| {
            rest.into_iter()
                .find(|&(opposite, _)| are_opposite(mask, opposite))
                .map(|(_, clear)| (VBfiB32, [mask, set, clear]))
        })
    }

    /// `max(min(a, b), min(max(a, b), c))`.
    fn as_median(&self, max: IntOp, min: IntOp, lesser: Node, other: Node) -> Option<Fusion> {
        let ((a, b), (x, y)) = (self.g.as_binary(lesser, min)?, self.g.as_binary(other, min)?);
        let (_, c) =
            [(x, y), (y, x)].into_iter().find(|&(greater, _)| self.g.as_binary(greater, max) == Some((a, b)))?;
        Some((if max == IntOp::MaxS { VMed3I32 } else { VMed3U32 }, [a, b, c]))
    }

    /// `high << n | low >> 32 - n`.
    fn as_funnel(&self, raised: Node, lowered: Node) -> Option<Fusion> {
        let ((high, left), (low, right)) =
            (self.g.as_binary_const(raised, IntOp::Shl)?, self.g.as_binary(lowered, IntOp::LShr)?);
        (self.g.as_const(right)? + left == 32).then_some((VAlignbitB32, [high, low, right]))
    }

    /// The 64-bit multiply-add costs no more than the 32-bit multiplication alone.
    fn multiply_add_words(&mut self, a: Node, b: Node) -> Option<Value> {
        let ((x, y), addend) = match_either(a, b, |product| self.fusable(product, IntOp::Mul))?;
        let is_worthwhile = !(self.g.is_scalar(x) && self.g.is_scalar(y)) && self.fits_constant_bus(&[x, y, addend]);
        let is_literal = self.g.as_const(addend).is_some_and(|bits| bits > 64);
        // Where the result must not overlap the pair, an addend that lives long would keep its neighbour free too.
        let lives_long = self.g[addend].block != self.block || matches!(self.g[addend].kind, Kind::Phi(_));
        if self.target.is_early_clobber(VMadU64U32) && lives_long && self.g.as_const(addend).is_none() {
            return None;
        }
        (self.target.supports(VMadU64U32) && is_worthwhile && !is_literal).then(|| {
            self.op(VMadU64U32, [self.value(x), self.value(y), self.value(addend).join(Word::Undef.into())]).word(0)
        })
    }

    /// How the factors of `product` fit the full-rate 24-bit multiplier.
    fn as_24_bit(&self, product: Node, a: Node, b: Node) -> Option<Sign> {
        let fits = |&sign: &Sign| self.g.fits(sign, a, 24) && self.g.fits(sign, b, 24);
        let only_low_bits = self.g[product].flags.contains(Flags::LOW_24_BITS).then_some(Sign::Unsigned);
        [Sign::Unsigned, Sign::Signed].into_iter().find(fits).or(only_low_bits)
    }

    fn multiply(&mut self, node: Node, a: Node, b: Node) -> Value {
        if let Some(sign) = self.as_24_bit(node, a, b) {
            let factors = [a, b].map(|factor| self.g.without_unneeded_bits(factor, 0xff_ffff));
            return self.vector_op(sign.pick(VMulU32U24, VMulI32I24), &factors);
        }
        let power_below = self.g.as_const(b).map(|factor| factor - 1).filter(|below| below.is_power_of_two());
        match power_below.filter(|_| self.target.supports(VLshlAddU32)) {
            Some(power) => self.op(VLshlAddU32, [self.value(a), power.ilog2().into(), self.value(a)]),
            None => self.op_on(VMulLoU32, [a, b]),
        }
    }

    fn vector_not(&mut self, inner: Node) -> Value {
        match self.fusable(inner, IntOp::Xor).filter(|_| self.target.supports(VXnorB32)) {
            Some((a, b)) => self.op_on(VXnorB32, [a, b]),
            None => self.vector_op(VNotB32, &[inner]),
        }
    }

    fn and_not(&mut self, a: Node, b: Node) -> Option<Value> {
        let cleared = |node: Node| self.g.as_not(node).filter(|_| self.can_fuse(node));
        let (mask, kept) = match_either(a, b, cleared)?;
        self.fits_constant_bus(&[mask, kept]).then(|| self.op(VBfiB32, [self.value(mask), 0.into(), self.value(kept)]))
    }

    fn wide_int(&mut self, node: Node, op: IntOp, a: Node, b: Node) -> Value {
        let opcode = match op {
            IntOp::Add if let Some(sum) = self.shift_add_pair(node, a, b) => return sum,
            IntOp::Add if let Some(sum) = self.multiply_add_pair(a, b) => return sum,
            IntOp::Add if self.can_add_whole_pair(node) => {
                return self.op(VLshlAddU64, [self.value(a), 0.into(), self.value(b)]);
            }
            IntOp::Add | IntOp::Sub => return self.wide_sum(node),
            IntOp::MulWideU => return self.wide_product(node, Sign::Unsigned, a, b),
            IntOp::MulWideS => return self.wide_product(node, Sign::Signed, a, b),
            IntOp::And => VAndB32,
            IntOp::Or => VOrB32,
            IntOp::Xor => VXorB32,
            _ => return self.shift_pair(node, op, a, b),
        };
        let (a, b) = (self.value(a), self.value(b));
        (0..a.0.len()).flat_map(|index| self.op(opcode, [a.word(index), b.word(index)]).0).collect()
    }

    fn can_add_whole_pair(&self, sum: Node) -> bool {
        self.target.supports(VLshlAddU64) && self.g.ty(sum) == Ty::W64 && self.usage.reads_both_halves(sum)
    }

    /// The shift costs nothing here, however many other additions repeat it.
    fn shift_add_pair(&mut self, sum: Node, a: Node, b: Node) -> Option<Value> {
        const LONGEST_SHIFT: u64 = 4;
        if !self.can_add_whole_pair(sum) {
            return None;
        }
        let as_short_shift = |shifted: Node| {
            let (value, amount) = self.g.as_binary_const(shifted, IntOp::Shl)?;
            let is_free = amount <= LONGEST_SHIFT && !self.g.is_scalar(shifted) && self.is_as_frequent(shifted);
            is_free.then_some((value, amount))
        };
        let ((value, amount), addend) = match_either(a, b, as_short_shift)?;
        Some(self.op(VLshlAddU64, [self.value(value), (amount as u32).into(), self.value(addend)]))
    }

    /// Also scales an index and adds it to an address, which otherwise takes four instructions.
    fn multiply_add_pair(&mut self, a: Node, b: Node) -> Option<Value> {
        if self.g.ty(a) != Ty::W64 || !self.target.supports(VMadU64U32) {
            return None;
        }
        let as_vector_product = |product: Node| if self.g.is_scalar(product) { None } else { self.as_factors(product) };
        let ((sign, [x, y]), addend) = match_either(a, b, as_vector_product)?;
        Some(self.op(sign.pick(VMadU64U32, VMadI64I32), [x, y, self.value(addend)]))
    }

    /// Two words whose product is `pair`.
    fn as_factors(&self, pair: Node) -> Option<(Sign, [Value; 2])> {
        let (Kind::Int(op), &[a, b]) = (self.g[pair].kind, self.g.args(pair)) else { return None };
        match op {
            IntOp::MulWideU | IntOp::MulWideS if self.can_fuse(pair) => Some((
                if op == IntOp::MulWideU { Sign::Unsigned } else { Sign::Signed },
                [self.value(a), self.value(b)],
            )),
            // A shift that many additions share costs fewer cycles than a multiplication for each.
            IntOp::Shl if self.usage.reads(pair) <= 2 && self.is_as_frequent(pair) => {
                let sign = [Sign::Unsigned, Sign::Signed].into_iter().find(|&sign| self.g.fits(sign, a, 32))?;
                let amount = self.g.as_const(b).filter(|&amount| amount < 31)?;
                Some((sign, [self.value(a).word(0), (1 << amount).into()]))
            }
            _ => None,
        }
    }

    fn wide_product(&mut self, node: Node, sign: Sign, a: Node, b: Node) -> Value {
        let [low, high] = if self.g.fits(sign, a, 24) && self.g.fits(sign, b, 24) {
            sign.pick([VMulU32U24, VMulHiU32U24], [VMulI32I24, VMulHiI32I24])
        } else if self.usage.reads_both_halves(node) && self.target.supports(VMadU64U32) {
            return self.op(sign.pick(VMadU64U32, VMadI64I32), [self.value(a), self.value(b), Value::constant(0, 2)]);
        } else {
            [VMulLoU32, sign.pick(VMulHiU32, VMulHiI32)]
        };
        self.op_on(low, [a, b]).join(self.op_on(high, [a, b]))
    }

    /// Two word operations do as well where only one is read, or where the pair would first have to be built.
    fn shift_pair(&mut self, node: Node, op: IntOp, a: Node, amount: Node) -> Value {
        let (value, g) = (self.value(a), self.g);
        let extension =
            [Sign::Unsigned, Sign::Signed].into_iter().find(|&sign| g.fits(sign, a, 32) && value.as_reg().is_none());
        let in_words = !self.usage.reads_both_halves(node) || extension.is_some() && op == IntOp::Shl;
        let [reversed, plain, on_word] = match op {
            IntOp::Shl => [VLshlrevB64, VLshlB64, VLshlrevB32],
            IntOp::LShr => [VLshrrevB64, VLshrB64, VLshrrevB32],
            _ => [VAshrrevI64, VAshrI64, VAshrrevI32],
        };
        match g.as_const(amount).filter(|_| in_words).map(|amount| amount as u32) {
            Some(amount) if op == IntOp::Shl => {
                let low = self.op(on_word, [amount.into(), value.word(0)]);
                low.join(match extension {
                    Some(sign) => self.op(sign.pick(VLshrrevB32, VAshrrevI32), [(32 - amount).into(), value.word(0)]),
                    None => self.op(VAlignbitB32, [value.word(1), value.word(0), (32 - amount).into()]),
                })
            }
            Some(amount) => {
                let low = self.op(VAlignbitB32, [value.word(1), value.word(0), amount.into()]);
                low.join(self.op(on_word, [amount.into(), value.word(1)]))
            }
            None if self.target.supports(reversed) => self.op_on(reversed, [amount, a]),
            None => self.op_on(plain, [a, amount]),
        }
    }
}

/// What `pattern` finds in `a`, or else in `b`, and the other of the two.
fn match_either<T>(a: Node, b: Node, pattern: impl Fn(Node) -> Option<T>) -> Option<(T, Node)> {
    match pattern(a) {
        Some(found) => Some((found, b)),
        None => Some((pattern(b)?, a)),
    }
}
