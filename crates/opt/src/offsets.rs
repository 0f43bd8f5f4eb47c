//! Brings the constant part of each address to the outside, where an access can take it as its offset, and derives
//! addresses that differ by a constant from one another.
//!
//! ```text
//! load (%a + 4 * sext (%i + 1))        %p = %a + 4 * sext %i
//! load (%a + 4 * sext (%i + 2))        load (%p + 4)
//!                                      load (%p + 8)
//! ```

use gcnc_ir::{BinaryOp, Block, Body, Builder, Flags, Intrinsic, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::alias::{space_of, split_offset};
use crate::pass::{Changed, Context};
use crate::widening::Widening;

/// How many operations of one address are looked at.
const MAX_STEPS: u32 = 40;
/// How deep a constant is looked for in an index.
const INDEX_DEPTH: u32 = 5;
/// No access has room for a larger offset, so the arithmetic is better left as it is.
const LARGEST_OFFSET: i64 = 1 << 16;

pub fn run(body: &mut Body, &Context { flow, .. }: &Context) -> Changed {
    // For the variable part of an address: a pointer that has it, its constant part, and where it was accessed.
    let mut seen = FxHashMap::<(Value, Terms), (Value, i64, Block)>::default();
    let mut changed = false;
    for &block in flow.dominators.pre_order() {
        changed |= derive_buffer_offsets(body, block);
        body.for_each_inst(block, |body, inst| {
            let Some(&pointer) = body.operands(inst).first().filter(|_| body.op(inst).access().is_some()) else {
                return;
            };
            if body.op(split_offset(body, pointer).0) != Op::PtrAdd {
                return;
            }
            let Sum { base, terms, constant } = Sum::of(body, pointer, &|_| false);
            let variable = (base, terms);
            let mut b = body.before(inst);
            let better = match seen.get(&variable) {
                Some(&(earlier, its_constant, home)) if flow.dominators.dominates(home, block) => {
                    // Both are accessed, so both are inside the object.
                    b.ptr_add_imm(earlier, constant.wrapping_sub(its_constant), Flags::INBOUNDS | Flags::NSW)
                }
                _ => {
                    let better = with_constant_outside(&mut b, pointer);
                    seen.insert(variable, (better, constant, block));
                    better
                }
            };
            body.operands_mut(inst)[0] = better;
            changed |= better != pointer;
        });
    }
    Changed::code_if(changed)
}

/// Derives the offset of a buffer access from that of an earlier one, if it lies a little above.
fn derive_buffer_offsets(body: &mut Body, block: Block) -> bool {
    let mut seen = FxHashMap::<Terms, (Value, i32)>::default();
    let mut changed = false;
    body.for_each_inst(block, |body, inst| {
        let Op::Intrinsic(Intrinsic::Buffer(buffer)) = body.op(inst) else { return };
        let index = buffer.operands().vector_offset;
        let offset = body.operand(inst, index);
        let mut sum = Sum { base: offset, terms: Terms::new(), constant: 0 };
        sum.add(body, offset, &mut 0, &|_| false);
        sum.terms.sort_unstable();
        let (earlier, its_constant) = seen.entry(sum.terms).or_insert((offset, sum.constant as i32));
        match i64::from((sum.constant as i32).wrapping_sub(*its_constant)) {
            distance @ 1..LARGEST_OFFSET => {
                body.operands_mut(inst)[index] = body.before(inst).binary_imm(BinaryOp::Add, *earlier, distance);
                changed = true;
            }
            _ => (*earlier, *its_constant) = (offset, sum.constant as i32),
        }
    });
    changed
}

/// A multiple of a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term {
    pub value: Value,
    pub widening: Widening,
    pub factor: i64,
}

type Terms = SmallVec<[Term; 4]>;

/// An address, with its terms in a fixed order.
pub(crate) struct Sum {
    pub base: Value,
    pub terms: Terms,
    pub constant: i64,
}

impl Sum {
    /// Takes `pointer` apart, down to the terms that pass `keeps_whole`.
    pub fn of(body: &Body, pointer: Value, keeps_whole: &dyn Fn(Term) -> bool) -> Self {
        let mut sum = Self { base: pointer, terms: Terms::new(), constant: 0 };
        let mut steps = 0;
        while let (Op::PtrAdd, &[base, offset], ..MAX_STEPS) = (body.op(sum.base), body.operands(sum.base), steps) {
            sum.base = base;
            sum.add(body, offset, &mut steps, keeps_whole);
        }
        sum.terms.sort_unstable();
        sum
    }

    fn add(&mut self, body: &Body, offset: Value, steps: &mut u32, keeps_whole: &dyn Fn(Term) -> bool) {
        let mut pending = Terms::from_slice(&[Term { value: offset, widening: Widening::None, factor: 1 }]);
        while let Some(term) = pending.pop() {
            *steps += 1;
            if let Some(constant) = term.widening.constant(body, term.value) {
                self.constant = self.constant.wrapping_add(constant.wrapping_mul(term.factor));
            } else if *steps > MAX_STEPS || keeps_whole(term) || !term.take_apart(body, &mut pending) {
                self.terms.push(term);
            }
        }
    }
}

impl Term {
    /// Gives `parts` the terms that this is the sum of, if it can.
    fn take_apart(self, body: &Body, parts: &mut Terms) -> bool {
        let part = |value, times: i64| Self { value, factor: self.factor.wrapping_mul(times), ..self };
        if let Some((value, widening)) = self.widening.through_extension(body, self.value) {
            parts.push(Self { value, widening, ..self });
            return true;
        }
        match (self.widening.arithmetic(body, self.value), body.operands(self.value)) {
            (Some(BinaryOp::Add), &[left, right]) => parts.extend([part(right, 1), part(left, 1)]),
            (Some(BinaryOp::Sub), &[left, right]) => parts.extend([part(right, -1), part(left, 1)]),
            (Some(op), &[left, right]) if let Some(by) = self.widening.constant(body, right) => {
                parts.push(part(left, if op == BinaryOp::Shl { 1 << by } else { by }));
            }
            _ => return false,
        }
        true
    }
}

/// The same address, with as many operations, and its constants added last.
fn with_constant_outside(b: &mut Builder<'_>, pointer: Value) -> Value {
    let (mut base, outer) = split_offset(b.body, pointer);
    let (mut offsets, mut constant) = (SmallVec::<[Value; 4]>::new(), 0i64);
    while let (Op::PtrAdd, &[inner, offset], ..4) = (b.body.op(base), b.body.operands(base), offsets.len()) {
        let (rest, found) = strip(b, offset, Widening::None, INDEX_DEPTH).unwrap_or((offset, 0));
        constant = constant.wrapping_add(found);
        offsets.push(rest);
        base = inner;
    }
    let total = constant.wrapping_add(outer);
    let smallest = if space_of(b.body, pointer).pointer_bits() == 64 { -2048 } else { 0 };
    if constant == 0 || !(smallest..LARGEST_OFFSET).contains(&total) {
        return pointer;
    }
    let variable = offsets.into_iter().rev().fold(base, |base, offset| b.ptr_add(base, offset, Flags::empty()));
    b.ptr_add_imm(variable, total, Flags::empty())
}

/// `value` as another value plus a constant, which still holds after `widening`.
fn strip(b: &mut Builder<'_>, value: Value, widening: Widening, depth: u32) -> Option<(Value, i64)> {
    let (ty, depth) = (b.body.ty(value), depth.checked_sub(1)?);
    if let Some(constant) = widening.constant(b.body, value) {
        return Some((b.body.zero(ty), constant));
    }
    if let (Widening::None, Some((narrow, inner))) = (widening, widening.through_extension(b.body, value)) {
        let (rest, constant) = strip(b, narrow, inner, depth)?;
        return Some((b.cast(inner.cast(), rest, ty), constant));
    }
    let (op, &[left, right]) = (widening.arithmetic(b.body, value)?, b.body.operands(value)) else { return None };
    match (op, widening.constant(b.body, right)) {
        (BinaryOp::Add, Some(constant)) => Some((left, constant)),
        // Without its constant, narrower arithmetic might wrap.
        _ if widening != Widening::None => None,
        (BinaryOp::Shl | BinaryOp::Mul, Some(by)) => {
            let (rest, constant) = strip(b, left, widening, depth)?;
            Some((b.binary(op, rest, right), constant.wrapping_mul(if op == BinaryOp::Shl { 1 << by } else { by })))
        }
        (BinaryOp::Add, None) => {
            let [(left, first), (right, second)] =
                [left, right].map(|side| strip(b, side, widening, depth).unwrap_or((side, 0)));
            (first != 0 || second != 0).then(|| (b.binary(op, left, right), first.wrapping_add(second)))
        }
        _ => None,
    }
}
