//! Splits a global address into a scalar base and a 32-bit offset, which an access adds up by itself.
//!
//! ```text
//! loop: load (%a + 4 * sext (%group + %lane + %i))      before: %base = %a + 4 * sext %group
//!                                                       loop:   load (%base + zext (4 * %lane + 4 * %i))
//! ```
//!
//! The offset takes all that differs between lanes or between iterations, and so those terms must be known to be
//! small. The base is dearer to compute than one vector address, so this is done only in loops, and for an address from
//! which many accesses lie further than an instruction's own offset reaches.

use gcnc_graph::{Loop, LoopForest};
use gcnc_ir::{AddrSpace, BinaryOp, Block, Body, Builder, CastOp, Flags, Op, Type, Value};
use gcnc_target::Opcode;
use smallvec::SmallVec;

use crate::alias::{space_of, split_offset};
use crate::interval::{Interval, encloses, exact, signed_limits};
use crate::lanes::{self, Spread, Spreads};
use crate::loops::is_invariant;
use crate::lower_addresses::scale;
use crate::offsets::{Sum, Term};
use crate::pass::{Changed, Context};
use crate::ranges::Ranges;
use crate::widening::Widening;

/// Each stretch of addresses beyond the first then takes one addition and not two.
const FEWEST_WINDOWS: usize = 6;
/// What is kept of 32 bits for the terms, so that a constant can still be added.
const OFFSET_BITS: u32 = 30;

pub fn run(body: &mut Body, context: &Context) -> Changed {
    let pointers = candidates(body, context);
    if pointers.is_empty() {
        return Changed::Nothing;
    }
    let splitter = Splitter {
        loops: context.flow.loops(),
        spreads: lanes::estimate(context.module, body, context.flow),
        ranges: Ranges::new(body, context),
    };
    let splits: Vec<_> =
        pointers.into_iter().filter_map(|pointer| Some((pointer, splitter.split(body, pointer)?))).collect();
    splits.iter().for_each(|(pointer, split)| split.replace(body, *pointer));
    Changed::code_if(!splits.is_empty())
}

/// The pointers that accesses add their constants to, where a split would pay.
fn candidates(body: &Body, &Context { flow, options, .. }: &Context) -> Vec<Value> {
    if !options.target.supports(Opcode::GlobalLoadDword) {
        return Vec::new();
    }
    let reach = options.target.offset_range(Opcode::GlobalLoadDword);
    let window_of =
        |offset: i64| offset.wrapping_sub(reach.min.into()).div_euclid(i64::from(reach.max - reach.min) + 1);
    let accesses = body.all_insts().filter(|&inst| body.op(inst).access().is_some());
    let mut windows: Vec<(Value, i64)> = accesses
        .map(|access| split_offset(body, body.operand(access, 0)))
        .filter(|&(pointer, _)| body.op(pointer) == Op::PtrAdd)
        .filter(|&(pointer, _)| matches!(space_of(body, pointer), AddrSpace::GLOBAL | AddrSpace::CONSTANT))
        .map(|(pointer, offset)| (pointer, window_of(offset)))
        .collect();
    windows.sort_unstable();
    windows.dedup();
    let is_in_loop = |pointer| body.block_of(pointer).is_some_and(|block| flow.loops().innermost(block).is_some());
    let pays = |windows: &&[(Value, i64)]| windows.len() >= FEWEST_WINDOWS || is_in_loop(windows[0].0);
    windows.chunk_by(|a, b| a.0 == b.0).filter(pays).map(|windows| windows[0].0).collect()
}

struct Splitter<'a> {
    loops: &'a LoopForest<Block>,
    spreads: Spreads,
    ranges: Ranges<'a>,
}

/// An address as `base + in_base + zext (in_offset + bias) + constant`.
struct Split {
    base: Value,
    in_base: SmallVec<[Term; 4]>,
    in_offset: SmallVec<[Term; 4]>,
    /// Keeps the offset from being negative.
    bias: i64,
    constant: i64,
}

impl Splitter<'_> {
    fn split(&self, body: &Body, pointer: Value) -> Option<Split> {
        let around: Option<Loop> = self.loops.innermost(body.block_of(pointer)?);
        let is_fixed = |value| around.is_none_or(|of| is_invariant(body, self.loops, of, value));
        let suits_base = |value| is_fixed(value) && self.spreads[value] != Spread::Divergent;
        let keeps_whole =
            |term: Term| suits_base(term.value) || is_fixed(term.value) && self.extent(body, term).is_some();
        let Sum { base, mut terms, constant } = Sum::of(body, pointer, &keeps_whole);

        // What outer loops leave alone is added first, so that it can be hoisted.
        let depth = |value| body.block_of(value).map_or(0, |block| self.loops.depth(block));
        terms.sort_by_key(|term| (depth(term.value), term.factor));
        let (in_base, in_offset): (SmallVec<_>, SmallVec<[Term; 4]>) =
            terms.into_iter().partition(|term| suits_base(term.value));
        let add = |sum, &term| exact(BinaryOp::Add, sum, self.extent(body, term)?);
        let extent = in_offset.iter().try_fold(0..=0, add).filter(|sum| encloses(&signed_limits(OFFSET_BITS), sum))?;
        let bias = -(*extent.start() as i64).min(0);
        (suits_base(base) && !in_offset.is_empty()).then(|| Split {
            base,
            in_base,
            in_offset,
            bias,
            constant: constant.wrapping_sub(bias),
        })
    }

    /// What a term may come to, if that is little.
    fn extent(&self, body: &Body, term: Term) -> Option<Interval> {
        let range = self.ranges.of(body, term.value)?;
        let widened = if term.widening == Widening::Unsigned { range.unsigned() } else { range.signed() };
        let factor = term.factor.into();
        exact(BinaryOp::Mul, widened, factor..=factor).filter(|extent| encloses(&signed_limits(OFFSET_BITS), extent))
    }
}

impl Split {
    fn replace(&self, body: &mut Body, pointer: Value) {
        let mut b = body.before(pointer);
        let base = match add_up(&mut b, &self.in_base, Type::I64) {
            Some(sum) => b.ptr_add(self.base, sum, Flags::empty()),
            None => self.base,
        };
        let offset = add_up(&mut b, &self.in_offset, Type::I32).expect("an offset has a term");
        let offset = b.binary_imm(BinaryOp::Add, offset, self.bias);
        let offset = b.cast(CastOp::ZExt, offset, Type::I64);
        let sum = b.ptr_add(base, offset, Flags::empty());
        let constant = body.int(Type::I64, self.constant);
        body.rewrite(pointer, Op::PtrAdd, &[sum, constant]);
    }
}

/// Neighbours with the same factor share one multiplication.
fn add_up(b: &mut Builder<'_>, terms: &[Term], ty: Type) -> Option<Value> {
    let mut total = None;
    let add = |b: &mut Builder<'_>, sum: Option<Value>, value| {
        Some(sum.map_or(value, |sum| b.binary(BinaryOp::Add, sum, value)))
    };
    for alike in terms.chunk_by(|one, other| one.factor == other.factor) {
        let mut sum = None;
        for term in alike {
            let value = b.resize(term.widening.cast(), term.value, ty);
            sum = add(b, sum, value);
        }
        let scaled = scale(b, sum?, alike[0].factor, Flags::empty());
        total = add(b, total, scaled);
    }
    total
}
