//! Regroups arithmetic in loops, for floats only where their flags allow it.
//!
//! ```text
//! (%x + %a) + %b                      %x + (%a + %b)                 ; %a and %b are invariant
//! %x / %a                             %x * (1 / %a)                  ; arcp
//! (((%sum + %p) + %q) + %r) + ...     ((%sum + %r) + ...) + ((%p + ...) + (%q + ...))
//! ```
//!
//! The first two leave their invariant part in the preheader. The last lets a reduction go on while each sum is still
//! in the pipeline.

use cranelift_entity::SecondaryMap;
use gcnc_ir::{BinaryOp, Body, Flags, FloatType, Op, Type, Value};
use smallvec::SmallVec;

use super::SimpleLoop;
use crate::cost::dwords;
use crate::pass::{Changed, Context};

/// How many more registers a loop's invariants may take.
const MAX_DWORDS: u32 = 8;
/// So many independent sums fill the vector unit's pipeline.
const CHAINS: usize = 4;

pub fn run(body: &mut Body, &Context { flow, .. }: &Context) -> Changed {
    let (loops, uses) = (flow.loops(), body.use_counts());
    let mut spent = SecondaryMap::<_, u32>::new();
    let mut changed = false;
    for &block in loops.order() {
        let Some(of) = loops.innermost(block).and_then(|each| SimpleLoop::of(flow, each)) else { continue };
        let mut reciprocals = SmallVec::new();
        body.for_each_inst(block, |body, inst| {
            if spent[of.of] < MAX_DWORDS {
                let hoisted = group_invariants(body, &of, &uses, inst)
                    .or_else(|| invert_divisor(body, &of, &mut reciprocals, inst));
                changed |= hoisted.is_some();
                spent[of.of] += hoisted.unwrap_or(0);
            }
        });
        if block == of.header {
            let chains: Vec<_> = body.phis(block).filter_map(|phi| reduction(body, &of, &uses, phi)).collect();
            for chain in chains.iter().filter(|chain| chains.len() < CHAINS && chain.len() >= 2 * CHAINS) {
                interleave(body, chain);
                changed = true;
            }
        }
    }
    Changed::code_if(changed)
}

/// The operation of `inst`, if its operands may be regrouped.
fn associative(body: &Body, inst: Value) -> Option<BinaryOp> {
    let Op::Binary(op) = body.op(inst) else { return None };
    (op.is_commutative() && (!op.is_float() || body.flags(inst).contains(Flags::REASSOC | Flags::NSZ))).then_some(op)
}

/// What still holds when the partial results are others.
fn regrouped_flags(flags: Flags) -> Flags {
    flags & (Flags::FAST - Flags::NNAN - Flags::NINF)
}

/// Gives the registers that the new invariant takes.
fn group_invariants(body: &mut Body, of: &SimpleLoop, uses: &SecondaryMap<Value, u32>, inst: Value) -> Option<u32> {
    let op = associative(body, inst)?;
    // An integer constant is better left outside, where an access or an instruction takes it for nothing.
    let is_movable = |value| of.is_fixed(body, value) && (op.is_float() || !body.is_constant(value));
    let split = |inst| match *body.operands(inst) {
        [varying, fixed] | [fixed, varying] if is_movable(fixed) && !of.is_fixed(body, varying) => {
            Some((varying, fixed))
        }
        _ => None,
    };
    let (inner, outer_fixed) =
        split(inst).filter(|&(inner, _)| uses[inner] == 1 && associative(body, inner) == Some(op))?;
    let (varying, inner_fixed) = split(inner)?;
    let (ty, flags) = (body.ty(inst), regrouped_flags(body.flags(inst) & body.flags(inner)));
    let fixed =
        body.before_terminator(of.before).inst_with_flags(Op::Binary(op), ty, &[inner_fixed, outer_fixed], flags);
    body.set_operands(inst, &[varying, fixed]);
    body.set_flags(inst, flags);
    Some(dwords(body, fixed))
}

/// `known` has the divisions of this block that have been inverted: the divisor, the flags and the reciprocal.
fn invert_divisor(
    body: &mut Body,
    of: &SimpleLoop,
    known: &mut SmallVec<[(Value, Flags, Value); 4]>,
    inst: Value,
) -> Option<u32> {
    let (Op::Binary(BinaryOp::FDiv), &[dividend, divisor], ty) = (body.op(inst), body.operands(inst), body.ty(inst))
    else {
        return None;
    };
    let flags = body.flags(inst);
    if !flags.contains(Flags::ARCP) || !of.is_fixed(body, divisor) || body.is_constant(divisor) {
        return None;
    }
    let one = match ty.element() {
        Type::Float(FloatType::Half) => 0x3c00,
        Type::Float(FloatType::Single) => 1f32.to_bits().into(),
        Type::Float(FloatType::Double) => 1f64.to_bits(),
        _ => return None,
    };
    let earlier =
        known.iter().find(|&&(other, its_flags, _)| (other, its_flags) == (divisor, flags)).map(|known| known.2);
    let reciprocal = earlier.unwrap_or_else(|| {
        let operands = [body.float(ty, one), divisor];
        let reciprocal = body.before_terminator(of.before).inst_with_flags(
            Op::Binary(BinaryOp::FDiv),
            ty,
            &operands,
            regrouped_flags(flags),
        );
        body.set_accuracy(reciprocal, body.accuracy(inst));
        known.push((divisor, flags, reciprocal));
        reciprocal
    });
    body.set_op(inst, Op::Binary(BinaryOp::FMul));
    body.set_operands(inst, &[dividend, reciprocal]);
    Some(if earlier.is_some() { 0 } else { dwords(body, reciprocal) })
}

/// A sum in a chain, and what it adds to the one before.
#[derive(Clone, Copy)]
struct Link {
    sum: Value,
    earlier: Value,
    term: Value,
}

/// The float additions, first to last, that lead from `phi` to its next value in one block.
fn reduction(body: &Body, of: &SimpleLoop, uses: &SecondaryMap<Value, u32>, phi: Value) -> Option<Vec<Link>> {
    let last = of.start_and_next(body, phi)[1];
    let is_sum =
        |value| associative(body, value) == Some(BinaryOp::FAdd) && body.block_of(value) == body.block_of(last);
    let continues = |value| value == phi || is_sum(value) && uses[value] == 1;
    let (mut chain, mut sum) = (Vec::new(), Some(last).filter(|&last| is_sum(last) && !of.is_fixed(body, last))?);
    while sum != phi {
        let (earlier, term) = match *body.operands(sum) {
            [earlier, term] | [term, earlier] if continues(earlier) => (earlier, term),
            _ => return None,
        };
        chain.push(Link { sum, earlier, term });
        sum = earlier;
    }
    chain.reverse();
    Some(chain)
}

fn interleave(body: &mut Body, chain: &[Link]) {
    let flags = regrouped_flags(chain.iter().fold(Flags::all(), |flags, link| flags & body.flags(link.sum)));
    let add = |body: &mut Body, at: Value, a, b| {
        let ty = body.ty(at);
        body.before(at).inst_with_flags(Op::Binary(BinaryOp::FAdd), ty, &[a, b], flags)
    };
    let mut partial = [None; CHAINS];
    partial[0] = Some(chain[0].earlier);
    for (index, link) in chain.iter().enumerate() {
        let sum = &mut partial[index % CHAINS];
        *sum = Some(sum.map_or(link.term, |sum| add(body, link.sum, sum, link.term)));
    }
    let last = chain[chain.len() - 1].sum;
    let [a, b, c, d] = partial.map(|sum| sum.expect("the chain is longer than its parts are many"));
    let halves = [add(body, last, a, b), add(body, last, c, d)];
    body.set_operands(last, &halves);
    body.set_flags(last, flags);
}
