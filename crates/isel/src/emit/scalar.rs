//! Integer operations on the scalar unit.

use gcnc_target::Opcode::{self, *};

use super::Emitter;
use super::value::Value;
use crate::graph::{IntOp, Kind, Node, Sign, Ty};

impl Emitter<'_> {
    pub fn scalar_int(&mut self, node: Node, op: IntOp) -> Value {
        let (args, is_word) = (self.g.args(node), self.g.ty(node) == Ty::W32);
        if let Some(field) = self.g.as_field(node).filter(|field| field.saves_work) {
            return match (field.sign, field.offset, field.bits) {
                (Sign::Signed, 0, 8) => self.op_on(SSextI32I8, [field.word]),
                (Sign::Signed, 0, 16) => self.op_on(SSextI32I16, [field.word]),
                (sign, offset, bits) => {
                    self.op(sign.pick(SBfeU32, SBfeI32), [self.value(field.word), (bits << 16 | offset).into()])
                }
            };
        }
        if let Some((opcode, pair)) = self.as_count_in_pair(node, op) {
            return self.op(opcode, [pair]);
        }
        let by_width = |word: Opcode, pair: Opcode| if is_word { word } else { pair };
        let opcode = match op {
            IntOp::Add if is_word => return self.scalar_add(args[0], args[1]),
            IntOp::Sub if is_word => SSubI32,
            IntOp::Add => return self.scalar_carry_chain([SAddNcU64, SAddU32, SAddcU32], args[0], args[1]),
            IntOp::Sub => return self.scalar_carry_chain([SSubNcU64, SSubU32, SSubbU32], args[0], args[1]),
            IntOp::Mul => SMulI32,
            IntOp::MulWideU | IntOp::MulWideS => {
                let low = self.op_on(SMulI32, [args[0], args[1]]);
                return low
                    .join(self.op_on(if op == IntOp::MulWideU { SMulHiU32 } else { SMulHiI32 }, [args[0], args[1]]));
            }
            IntOp::And | IntOp::Or | IntOp::Xor => return self.scalar_bitwise(node, op),
            IntOp::Shl => by_width(SLshlB32, SLshlB64),
            IntOp::LShr => by_width(SLshrB32, SLshrB64),
            IntOp::AShr => by_width(SAshrI32, SAshrI64),
            IntOp::Funnel => return self.scalar_funnel(args[0], args[1], args[2]),
            IntOp::MaxS if let Some(value) = self.g.as_abs(node) => return self.op_on(SAbsI32, [value]),
            IntOp::MinS => SMinI32,
            IntOp::MaxS => SMaxI32,
            IntOp::MinU => SMinU32,
            IntOp::MaxU => SMaxU32,
            IntOp::CountOnes => return self.op_on(SBcnt1I32B32, [args[0]]),
            IntOp::LeadingZeros => return self.op_on(SFlbitI32B32, [args[0]]),
            IntOp::TrailingZeros => return self.op_on(SFf1I32B32, [args[0]]),
            IntOp::Reverse => return self.op_on(SBrevB32, [args[0]]),
            IntOp::Pack8 => return self.scalar_pack(args[0], args[1], 8),
            IntOp::Pack16 => return self.scalar_pack(args[0], args[1], 16),
        };
        self.op_on(opcode, [args[0], args[1]])
    }

    /// A count of the bits of a register pair, which expansion has spelt out on its two words.
    fn as_count_in_pair(&self, node: Node, op: IntOp) -> Option<(Opcode, Value)> {
        let g = self.g;
        let (IntOp::Add | IntOp::MinU, &[a, b]) = (op, g.args(node)) else { return None };
        let counted = |count: Node, op: IntOp| (g[count].kind == Kind::Int(op)).then(|| g.args(count)[0]);
        [(a, b), (b, a)].into_iter().find_map(|(first, second)| {
            let (opcode, low, high) = if op == IntOp::Add {
                (SBcnt1I32B64, counted(first, IntOp::CountOnes)?, counted(second, IntOp::CountOnes)?)
            } else {
                let (second, _) = g.as_binary_const(second, IntOp::Or).filter(|&(_, skipped)| skipped == 32)?;
                match counted(first, IntOp::TrailingZeros) {
                    Some(low) => (SFf1I32B64, low, counted(second, IntOp::TrailingZeros)?),
                    None => (SFlbitI32B64, counted(second, IntOp::LeadingZeros)?, counted(first, IntOp::LeadingZeros)?),
                }
            };
            let pair = self.value(low).join(self.value(high));
            pair.as_reg().map(|_| (opcode, pair))
        })
    }

    fn scalar_add(&mut self, a: Node, b: Node) -> Value {
        for (shifted, other) in [(a, b), (b, a)] {
            if let Some((value, amount @ 1..=4)) = self.g.as_binary_const(shifted, IntOp::Shl)
                && self.can_fuse(shifted)
                && self.target.supports(SLshl1AddU32)
            {
                return self.op_on(
                    [SLshl1AddU32, SLshl2AddU32, SLshl3AddU32, SLshl4AddU32][amount as usize - 1],
                    [value, other],
                );
            }
        }
        self.op_on(SAddI32, [a, b])
    }

    fn scalar_carry_chain(&mut self, [pair, first, next]: [Opcode; 3], a: Node, b: Node) -> Value {
        let (a, b) = (self.value(a), self.value(b));
        let is_whole = |value: &Value| {
            value.as_reg().is_some()
                || value.as_const().is_some_and(|bits| bits >> 31 == 0 || bits as i64 >= -16 && (bits as i64) < 0)
        };
        if a.dwords() == 2 && self.target.supports(pair) && is_whole(&a) && is_whole(&b) {
            return self.op(pair, [a, b]);
        }
        (0..a.0.len())
            .flat_map(|index| self.op(if index == 0 { first } else { next }, [a.word(index), b.word(index)]).0)
            .collect()
    }

    /// Also the logic of lane masks. The result sets SCC if it is not zero.
    pub fn scalar_bitwise(&mut self, node: Node, op: IntOp) -> Value {
        let (g, size) = (self.g, usize::from(self.g.dwords(node)) - 1);
        let &[a, b] = g.args(node) else { unreachable!("it is binary") };
        if let Some(inner) = g.as_not(node) {
            let negated = [
                (IntOp::And, [SNandB32, SNandB64]),
                (IntOp::Or, [SNorB32, SNorB64]),
                (IntOp::Xor, [SXnorB32, SXnorB64]),
            ];
            return match negated.into_iter().find_map(|(op, opcodes)| Some((opcodes, self.fusable(inner, op)?))) {
                Some((opcodes, (a, b))) => self.op_on(opcodes[size], [a, b]),
                None => self.op_on([SNotB32, SNotB64][size], [inner]),
            };
        }
        let (plain, with_not) = match op {
            IntOp::And => ([SAndB32, SAndB64], [SAndn2B32, SAndn2B64]),
            IntOp::Or => ([SOrB32, SOrB64], [SOrn2B32, SOrn2B64]),
            _ => ([SXorB32, SXorB64], [SXnorB32, SXnorB64]),
        };
        match (g.as_not(a), g.as_not(b)) {
            (_, Some(b)) => self.op_on(with_not[size], [a, b]),
            (Some(a), _) => self.op_on(with_not[size], [b, a]),
            _ => self.op_on(plain[size], [a, b]),
        }
    }

    fn scalar_funnel(&mut self, high: Node, low: Node, amount: Node) -> Value {
        let is_small = self.g.fits_unsigned(amount, 5);
        let amount = if is_small { self.value(amount) } else { self.op(SAndB32, [self.value(amount), 31.into()]) };
        self.op(SLshrB64, [self.value(low).join(self.value(high)), amount]).word(0)
    }

    fn scalar_pack(&mut self, low: Node, high: Node, bits: u32) -> Value {
        if bits == 16 && self.target.supports(SPackLlB32B16) {
            let upper_half = |node: Node| {
                self.g.as_binary_const(node, IntOp::LShr).filter(|&(_, by)| by == 16).map(|(word, _)| word)
            };
            return match (upper_half(low), upper_half(high)) {
                (Some(low), Some(high)) => self.op_on(SPackHhB32B16, [low, high]),
                (None, Some(high)) => self.op_on(SPackLhB32B16, [low, high]),
                _ => self.op_on(SPackLlB32B16, [low, high]),
            };
        }
        let (low, high) = (self.low_field(SAndB32, low, bits), self.op(SLshlB32, [self.value(high), bits.into()]));
        self.op(SOrB32, [low, high])
    }

    /// The lowest `bits` bits of `node`, cut out by `and` if there may be others.
    pub fn low_field(&mut self, and: Opcode, node: Node, bits: u32) -> Value {
        let mask = (1 << bits) - 1;
        match self.g.as_const(node) {
            Some(constant) => (constant as u32 & mask).into(),
            None if self.g.fits_unsigned(node, bits) => self.value(node),
            None => self.op(and, [mask.into(), self.value(node)]),
        }
    }
}
