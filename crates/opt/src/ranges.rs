//! The interval and the trailing zeros of every integer, and the trailing zeros of every pointer.
//!
//! A fact holds wherever the value is not poison. One walk finds them all: a loop's counter is bounded by its trip
//! count, and of anything else that comes round a loop nothing is known.

use cranelift_entity::SecondaryMap;
use gcnc_abi::GroupSize;
use gcnc_ir::{
    BinaryOp, Block, Body, CastOp, Constant, Flags, IntPredicate, Intrinsic, Loc, Module, Op, Type, Value, sign_extend,
};

use crate::alias::split_offset;
use crate::interval::{Interval, encloses, exact, signed_limits};
use crate::loops::{Counter, ExitTest, SimpleLoop};
use crate::pass::Context;

/// The signed multiples of `2^zeros` from `least` to `most`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: i64,
    pub most: i64,
    pub zeros: u8,
    bits: u8,
}

impl Range {
    /// The part of `interval` that `bits` bits hold. If there is none, the value is always poison.
    fn new(bits: u32, interval: Interval, zeros: u32) -> Self {
        let (limits, zeros) = (signed_limits(bits), zeros.min(bits - 1));
        let least = *interval.start().max(limits.start());
        let most = *interval.end().min(limits.end()) >> zeros << zeros;
        if least > most {
            return Self::new(bits, limits, zeros);
        }
        Self { least: least as i64, most: most as i64, zeros: zeros as u8, bits: bits as u8 }
    }

    fn any(bits: u32, zeros: u32) -> Self {
        Self::new(bits, signed_limits(bits), zeros)
    }

    /// What is left of `interval` after wrapping.
    fn wrapped(bits: u32, interval: Interval, zeros: u32) -> Self {
        let fits = encloses(&signed_limits(bits), &interval);
        if fits { Self::new(bits, interval, zeros) } else { Self::any(bits, zeros) }
    }

    pub fn signed(self) -> Interval {
        self.least.into()..=self.most.into()
    }

    pub fn unsigned(self) -> Interval {
        let modulus = 1i128 << self.bits;
        match (self.least < 0, self.most < 0) {
            (false, _) => self.signed(),
            (true, true) => i128::from(self.least) + modulus..=i128::from(self.most) + modulus,
            (true, false) => 0..=modulus - (1 << self.zeros),
        }
    }

    pub fn is_non_negative(self) -> bool {
        self.least >= 0
    }

    fn either(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            zeros: self.zeros.min(other.zeros),
            ..self
        }
    }
}

pub struct Ranges<'a> {
    module: &'a Module,
    group_size: Option<GroupSize>,
    known: SecondaryMap<Value, Option<Range>>,
}

impl<'a> Ranges<'a> {
    pub fn new(body: &Body, &Context { module, flow, options, .. }: &Context<'a>) -> Self {
        let function = module.function(body.function);
        let group_size = function.and_then(|function| GroupSize::of(function, &options.target, Loc::NONE).ok());
        let mut ranges = Self { module, group_size, known: SecondaryMap::with_capacity(body.value_count()) };
        for &block in flow.cfg.reverse_post_order() {
            let is_header = flow.cfg.predecessors(block).iter().any(|&from| flow.cfg.is_back_edge(from, block));
            let headed = if is_header { flow.loops().headed_by(block) } else { None };
            let simple = headed.and_then(|of| SimpleLoop::of(flow, of));
            let test = simple.as_ref().and_then(|simple| ExitTest::of(body, simple));
            for inst in body.insts(block) {
                let Some(bits) = width(body.ty(inst)) else { continue };
                let found = match (body.op(inst), &simple) {
                    (Op::Phi, Some(simple)) => ranges.of_loop_phi(body, inst, bits, simple, test.as_ref()),
                    (Op::Phi, None) if is_header => None,
                    _ => ranges.of_inst(body, inst, bits),
                };
                ranges.known[inst] = Some(with_promise(body, inst, found.unwrap_or(Range::any(bits, 0))));
            }
        }
        ranges
    }

    /// Of an integer of up to 64 bits, or a pointer. Nothing is known of an instruction that is newer than `self`.
    pub fn of(&self, body: &Body, value: Value) -> Option<Range> {
        if let Some(known) = self.known[value] {
            return Some(known);
        }
        let bits = width(body.ty(value))?;
        let align = match body.op(value) {
            Op::Constant(Constant::Int(int)) => {
                let signed = sign_extend(int, bits).into();
                return Some(Range::new(bits, signed..=signed, int.trailing_zeros()));
            }
            Op::Constant(Constant::Global(id)) => self.module.variable(id).and(self.module.globals[id].align),
            Op::Argument(index) => {
                let attrs = self.module.function(body.function)?.params[index as usize].attrs;
                // An object that is passed by value is aligned as the calling convention has it.
                attrs.align.filter(|_| attrs.pointee.is_none() && body.ty(value).addr_space().is_some())
            }
            _ => None,
        };
        Some(with_promise(body, value, Range::any(bits, align.map_or(0, |align| align.log2()))))
    }

    fn of_inst(&self, body: &Body, inst: Value, bits: u32) -> Option<Range> {
        use Intrinsic::*;
        let operand = |index| self.of(body, body.operand(inst, index));
        let id = |axis| Some(Range::new(bits, 0..=self.group_size?.max_id(axis).into(), 0));
        match body.op(inst) {
            Op::Binary(op) => binary(op, body.flags(inst), operand(0)?, operand(1)?),
            Op::PtrAdd => Some(Range::any(bits, operand(0)?.zeros.min(operand(1)?.zeros).into())),
            Op::Cast(op) => {
                let source = operand(0)?;
                let zeros = source.zeros.into();
                match op {
                    CastOp::SExt | CastOp::Trunc => Some(Range::wrapped(bits, source.signed(), zeros)),
                    CastOp::ZExt => Some(Range::new(bits, source.unsigned(), zeros)),
                    CastOp::AddrSpaceCast if bits == source.bits.into() => Some(Range::any(bits, zeros)),
                    _ => None,
                }
            }
            Op::Select => Some(operand(1)?.either(operand(2)?)),
            Op::Phi => {
                body.operands(inst).iter().map(|&value| self.of(body, value)).reduce(|a, b| Some(a?.either(b?)))?
            }
            Op::Intrinsic(WorkitemIdX) => id(0),
            Op::Intrinsic(WorkitemIdY) => id(1),
            Op::Intrinsic(WorkitemIdZ) => id(2),
            Op::Intrinsic(extremum @ (SMin | SMax | UMin | UMax)) => {
                let (a, b) = (operand(0)?, operand(1)?);
                let zeros = a.zeros.min(b.zeros).into();
                let [a, b] = [a, b].map(if matches!(extremum, SMin | SMax) { Range::signed } else { Range::unsigned });
                let pick = if matches!(extremum, SMin | UMin) { i128::min } else { i128::max };
                Some(Range::wrapped(bits, pick(*a.start(), *b.start())..=pick(*a.end(), *b.end()), zeros))
            }
            _ => None,
        }
    }

    fn of_loop_phi(
        &self,
        body: &Body,
        phi: Value,
        bits: u32,
        of: &SimpleLoop,
        test: Option<&ExitTest>,
    ) -> Option<Range> {
        let Some(counter) = Counter::of(body, of, phi) else {
            return self.of_stepped_pointer(body, phi, of.before, of.latch);
        };
        let start = self.of(body, counter.start)?;
        let (step, zeros) = (i128::from(counter.step), counter.step.trailing_zeros().min(start.zeros.into()));
        let ((least, most), limits) = (start.signed().into_inner(), signed_limits(bits));
        if let Some(travel) = test.and_then(|test| step.checked_mul((test.constant_trips(body)? - 1).into())) {
            let swept = least.saturating_add(travel.min(0))..=most.saturating_add(travel.max(0));
            return Some(Range::wrapped(bits, swept, zeros));
        }
        let never_wraps = body.flags(counter.next).contains(Flags::NSW);
        let below = test.filter(|test| test.counter.phi == phi && test.lead == counter.step && step > 0);
        let bound = below.and_then(|test| {
            let bound = self.of(body, test.bound)?;
            let is_upper_bound = test.repeats_if == IntPredicate::Slt
                || test.repeats_if == IntPredicate::Ult && bound.is_non_negative() && start.is_non_negative();
            is_upper_bound.then(|| most.max(i128::from(bound.most) - 1))
        });
        Some(match bound {
            Some(most) if never_wraps || limits.contains(&(most + step)) => Range::new(bits, least..=most, zeros),
            _ if never_wraps && step > 0 => Range::new(bits, least..=*limits.end(), zeros),
            _ if never_wraps => Range::new(bits, *limits.start()..=most, zeros),
            _ => Range::any(bits, zeros),
        })
    }

    fn of_stepped_pointer(&self, body: &Body, phi: Value, before: Block, latch: Block) -> Option<Range> {
        let (stepped, step) = split_offset(body, body.incoming_from(phi, latch)?);
        let start = self.of(body, body.incoming_from(phi, before)?).filter(|_| stepped == phi)?;
        Some(Range::any(start.bits.into(), step.trailing_zeros().min(start.zeros.into())))
    }
}

fn width(ty: Type) -> Option<u32> {
    matches!(ty, Type::Int(_) | Type::Ptr(_)).then(|| ty.bits()).filter(|bits| (1..=64).contains(bits))
}

/// Narrows `range` by what the IR says of `value`.
fn with_promise(body: &Body, value: Value, range: Range) -> Range {
    let bits = u32::from(range.bits);
    let promised = body.range(value).and_then(|promise| Some(promise.start.into()..=promise.unsigned_max()?.into()));
    match promised.filter(|promised| encloses(&signed_limits(bits), promised)) {
        Some(promised) => {
            let (least, most) = range.signed().into_inner();
            Range::new(bits, least.max(*promised.start())..=most.min(*promised.end()), range.zeros.into())
        }
        None => range,
    }
}

fn binary(op: BinaryOp, flags: Flags, left: Range, right: Range) -> Option<Range> {
    use BinaryOp::*;
    let (bits, left_zeros, right_zeros) = (u32::from(left.bits), u32::from(left.zeros), u32::from(right.zeros));
    let shift =
        || Some((right.least as u32, right.most as u32)).filter(|_| right.least >= 0 && right.most < bits.into());
    let arithmetic = |op, zeros| match exact(op, left.signed(), right.signed()) {
        Some(interval) if flags.contains(Flags::NSW) => Range::new(bits, interval, zeros),
        Some(interval) => Range::wrapped(bits, interval, zeros),
        None => Range::any(bits, zeros),
    };
    let ((least, most), divisor) = (left.unsigned().into_inner(), right.unsigned());
    let common_zeros = left_zeros.min(right_zeros);
    Some(match op {
        Add | Sub => arithmetic(op, common_zeros),
        Or if flags.contains(Flags::DISJOINT) => arithmetic(Add, common_zeros),
        Mul => arithmetic(op, left_zeros + right_zeros),
        Shl => arithmetic(op, left_zeros + shift().map_or(0, |(least, _)| least)),
        LShr => {
            let (shortest, longest) = shift().unwrap_or((0, bits - 1));
            Range::wrapped(bits, least >> longest..=most >> shortest, left_zeros.saturating_sub(longest))
        }
        AShr => {
            let (amount, _) = shift().filter(|(shortest, longest)| shortest == longest)?;
            let shifted = (left.least >> amount).into()..=(left.most >> amount).into();
            Range::new(bits, shifted, left_zeros.saturating_sub(amount))
        }
        And => Range::wrapped(bits, 0..=most.min(*divisor.end()), left_zeros.max(right_zeros)),
        Or | Xor => {
            let all_ones = (1 << (i128::BITS - (most | divisor.end()).leading_zeros())) - 1;
            Range::wrapped(bits, 0..=all_ones.min(most + divisor.end()), common_zeros)
        }
        SDiv | SRem if right.least < 0 => return None,
        SDiv if !left.is_non_negative() => {
            let by = right.least.max(1);
            Range::new(bits, (left.least / by).into()..=(left.most.max(0) / by).into(), 0)
        }
        SRem if !left.is_non_negative() => Range::new(bits, (1 - right.most).into()..=(right.most - 1).into(), 0),
        UDiv | SDiv => Range::wrapped(bits, least / divisor.end().max(&1)..=most / divisor.start().max(&1), 0),
        URem | SRem => Range::wrapped(bits, 0..=most.min(divisor.end() - 1), 0),
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}
