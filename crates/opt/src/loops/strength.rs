//! Steps a pointer through a loop, instead of widening, scaling and adding an index in every iteration.
//!
//! ```text
//! loop: %i = phi [0, %before], [%i + 1, %loop]       loop: %p = phi [%a + 4 * sext %k, %before], [%p + 4, %loop]
//!       load (%a + 4 * sext (%k + %i))                     load %p
//! ```
//!
//! Only an address that every iteration accesses is changed. Then none of its arithmetic can have overflowed where its
//! flags say so, and it moves by the same distance each time.

use gcnc_ir::{BinaryOp, Body, Builder, CastOp, Flags, Op, Type, Value};
use gcnc_target::Opcode;
use smallvec::SmallVec;

use super::SimpleLoop;
use crate::alias::{space_of, split_offset};
use crate::cost::cost;
use crate::lanes::{self, Spread};
use crate::lower_addresses::scale;
use crate::pass::{Changed, Context};
use crate::widening::Widening;

/// Each pointer takes registers for the whole loop.
const MAX_POINTERS: usize = 8;
/// How many operations an address may be made of.
const MAX_STEPS: u32 = 16;

pub fn run(body: &mut Body, &Context { module, flow, options, .. }: &Context) -> Changed {
    let loops = flow.loops();
    let mut found = Vec::new();
    for &block in loops.order() {
        let Some(shape) = loops.innermost(block).and_then(|each| SimpleLoop::of(flow, each)) else { continue };
        if flow.dominators.dominates(block, shape.latch) {
            let accesses = body.insts(block).filter(|&inst| body.op(inst).access().is_some());
            found.extend(accesses.map(|access| (shape.of, split_offset(body, body.operand(access, 0)).0, access)));
        }
    }
    if options.target.supports(Opcode::GlobalLoadDword)
        && found.iter().any(|&(_, pointer, _)| base_of_word_offset(body, pointer).is_some())
    {
        // An access adds a 32-bit offset to a scalar base for nothing.
        let spreads = lanes::estimate(module, body, flow);
        found.retain(|&(_, pointer, _)| {
            base_of_word_offset(body, pointer).is_none_or(|base| spreads[base] == Spread::Divergent)
        });
    }
    found.sort_unstable();
    let mut changed = false;
    for in_loop in found.chunk_by(|a, b| a.0 == b.0) {
        let Some(shape) = SimpleLoop::of(flow, in_loop[0].0) else { continue };
        let stepped = in_loop
            .chunk_by(|a, b| a.1 == b.1)
            .filter_map(|users| Some((shape.gainful_stride(body, users[0].1)?, users)));
        let stepped: Vec<_> = stepped.take(MAX_POINTERS + 1).collect();
        for (stride, users) in stepped.iter().filter(|_| stepped.len() <= MAX_POINTERS) {
            let pointer = shape.step_pointer(body, users[0].1, stride);
            for &(_, _, access) in *users {
                let old = body.operand(access, 0);
                let (offset, flags) = (split_offset(body, old).1, body.flags(old));
                body.operands_mut(access)[0] = body.before(access).ptr_add_imm(pointer, offset, flags);
            }
            changed = true;
        }
    }
    Changed::code_if(changed)
}

fn base_of_word_offset(body: &Body, pointer: Value) -> Option<Value> {
    let (Op::PtrAdd, &[base, offset]) = (body.op(pointer), body.operands(pointer)) else { return None };
    (body.op(offset) == Op::Cast(CastOp::ZExt) && body.ty(body.operand(offset, 0)) == Type::I32).then_some(base)
}

/// How much a value grows in one iteration: a constant times some values that are fixed in the loop.
#[derive(Clone, Default)]
struct Stride {
    constant: i64,
    factors: SmallVec<[(Value, Widening); 2]>,
}

impl Stride {
    fn times(mut self, body: &Body, factor: Value, widening: Widening) -> Self {
        match widening.constant(body, factor) {
            Some(constant) => self.constant = self.constant.wrapping_mul(constant),
            None => self.factors.push((factor, widening)),
        }
        self
    }

    fn plus(self, other: Self) -> Option<Self> {
        match (self.constant, other.constant) {
            (0, _) => Some(other),
            (_, 0) => Some(self),
            (a, b) => (self.factors == other.factors).then(|| Self { constant: a.wrapping_add(b), ..self }),
        }
    }
}

/// What it takes to compute an address in each iteration.
#[derive(Default)]
struct Work {
    steps: u32,
    cost: u32,
}

impl SimpleLoop<'_> {
    fn gainful_stride(&self, body: &Body, pointer: Value) -> Option<Stride> {
        let mut work = Work::default();
        let stride = self.stride(body, pointer, Widening::None, &mut work)?;
        // A shift and an addition of 32 bits are one instruction.
        let is_gainful = work.cost > 2 && space_of(body, pointer).pointer_bits() <= 64;
        (is_gainful && stride.constant != 0 && stride.factors.len() <= 1).then_some(stride)
    }

    fn stride(&self, body: &Body, value: Value, widening: Widening, work: &mut Work) -> Option<Stride> {
        if self.is_fixed(body, value) {
            return Some(Stride::default());
        }
        work.steps += 1;
        match (body.op(value), body.operands(value)) {
            _ if work.steps > MAX_STEPS => None,
            (Op::Phi, _) => self.step(body, value, widening),
            (_, operands) => {
                work.cost += cost(body, value);
                if let Some((narrow, widening)) = widening.through_extension(body, value) {
                    return self.stride(body, narrow, widening, work);
                }
                let op = if body.op(value) == Op::PtrAdd { BinaryOp::Add } else { widening.arithmetic(body, value)? };
                let [left, right] = [0, 1].map(|side| self.stride(body, operands[side], widening, work));
                let (left, right) = (left?, right?);
                match op {
                    BinaryOp::Add => left.plus(right),
                    BinaryOp::Sub => left.plus(Stride { constant: right.constant.wrapping_neg(), ..right }),
                    BinaryOp::Shl => Some(Stride { constant: left.constant << body.as_int(operands[1])?, ..left }),
                    _ if self.is_fixed(body, operands[1]) => Some(left.times(body, operands[1], widening)),
                    _ => self.is_fixed(body, operands[0]).then(|| right.times(body, operands[0], widening)),
                }
            }
        }
    }

    /// The step of an integer that the loop counts with.
    fn step(&self, body: &Body, phi: Value, widening: Widening) -> Option<Stride> {
        let next = body.incoming_from(phi, self.latch).filter(|_| body.block_of(phi) == Some(self.header))?;
        let step = match *body.operands(next) {
            [a, b] if a == phi => b,
            [a, b] if b == phi => a,
            _ => return None,
        };
        let widening_holds = widening.arithmetic(body, next) == Some(BinaryOp::Add);
        (widening_holds && self.is_fixed(body, step))
            .then(|| Stride { constant: 1, factors: SmallVec::new() }.times(body, step, widening))
    }

    /// A new PHI that equals `pointer` in every iteration.
    fn step_pointer(&self, body: &mut Body, pointer: Value, stride: &Stride) -> Value {
        let (ty, index_type) = (body.ty(pointer), space_of(body, pointer).index_type());
        let mut b = body.before_terminator(self.before);
        let first = self.in_first_iteration(&mut b, pointer);
        let distance = match stride.factors.first() {
            Some(&(factor, widening)) => {
                let wide = b.cast(widening.cast(), factor, index_type);
                scale(&mut b, wide, stride.constant, Flags::empty())
            }
            None => b.body.int(index_type, stride.constant),
        };
        let phi = body.at_start(self.header).phi(ty, &[(self.before, first)]);
        let next = body.before_terminator(self.latch).ptr_add(phi, distance, Flags::empty());
        body.add_incoming(phi, self.latch, next);
        phi
    }

    /// Copies an expression in front of the loop. [`MAX_STEPS`] bounds the recursion.
    fn in_first_iteration(&self, b: &mut Builder<'_>, value: Value) -> Value {
        if self.is_fixed(b.body, value) {
            return value;
        }
        if b.body.op(value) == Op::Phi {
            return b.body.incoming_from(value, self.before).expect("a counter starts before its loop");
        }
        let copy = b.body.duplicate(value);
        for index in 0..b.body.operands(copy).len() {
            b.body.operands_mut(copy)[index] = self.in_first_iteration(b, b.body.operand(copy, index));
        }
        b.body.insert(copy, b.position);
        copy
    }
}
