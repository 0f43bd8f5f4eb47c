//! Decides how far to unroll a loop.
//!
//! Copies pay by sharing the test and the addresses, and above all by having their loads merged and in flight together.
//! They cost instruction cache, compile time, and a register for each dword in flight. Sizes are those of [`cost`].

use gcnc_ir::{AddrSpace, BinaryOp, Body, CastOp, Effects, FunctionFlags, Op, Type, Unroll, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Counter, ExitTest, SimpleLoop};
use crate::alias::{Object, space_of, spaces_may_overlap};
use crate::census::Contents;
use crate::cost::{cost, dwords, vgpr_room};
use crate::lanes::{self, Spread, Spreads};
use crate::motion::is_pure;
use crate::pass::Context;

/// The most that a loop may become when it is unrolled fully, and when partly.
#[derive(Clone, Copy)]
struct Limits {
    full: u32,
    partial: u32,
}

/// About 3 KB, so that a kernel's loops take a small part of the 32 KB of instruction cache that its waves share.
const FOR_RAW_CODE: Limits = Limits { full: 400, partial: 400 };
/// Below LLVM's own thresholds, so that a loop which its optimiser has left alone stays as it is.
const FOR_OPTIMISED_CODE: Limits = Limits { full: 120, partial: 64 };
/// Copies whose loads cannot overlap save only the test and the jump.
const WITHOUT_OVERLAP: u32 = 64;
/// The array's elements then need no scratch memory, and no select for each.
const FOR_PRIVATE_ARRAYS: u32 = 1200;
const MAX_PRIVATE_TRIPS: u32 = 32;
/// The most instructions that a loop may become on request.
const ON_REQUEST: u32 = 1 << 14;

/// A loop this short, such as a convolution's window, gets half as much room again: each trip left waits for memory.
const FEW_TRIPS: u32 = 4;
const MAX_COPIES_IN_FULL: u32 = 64;
const MAX_COPIES: u32 = 32;
/// A remainder loop runs up to this often less one, without any gain.
const MAX_COPIES_AT_RUN_TIME: u32 = 8;
/// More loads in flight would cost a wave of occupancy in most kernels.
const MAX_DWORDS_IN_FLIGHT: u32 = 40;

/// How many instructions one run may add to a function, beyond as many as it has: unasked, and in all.
const GROWTH: [usize; 2] = [1 << 12, 1 << 16];
/// A loop that has more inside it is never copied, which bounds the work on deep nests.
const MAX_BLOCKS: usize = 256;

pub enum Plan {
    Full {
        trips: u32,
    },
    /// With one test for all copies, and a remainder loop.
    Counted {
        factor: u32,
        test: ExitTest,
    },
    /// With a test after each copy.
    Uncounted {
        factor: u32,
    },
}

pub struct Planner<'a> {
    context: &'a Context<'a>,
    /// `None` unrolls only what must be.
    limits: Option<Limits>,
    is_raw: bool,
    spreads: Option<Spreads>,
    original_size: usize,
    added: usize,
}

impl<'a> Planner<'a> {
    pub fn new(body: &Body, context: &'a Context) -> Self {
        let flags = context.module.function(body.function).map(|function| function.attrs.flags).unwrap_or_default();
        let wants_speed = context.options.thorough && !flags.contains(FunctionFlags::OPT_SIZE);
        let is_raw = context.census.get().contains(Contents::RAW_LOOPS);
        let limits = wants_speed.then_some(if is_raw { FOR_RAW_CODE } else { FOR_OPTIMISED_CODE });
        Self { context, limits, is_raw, spreads: None, original_size: body.value_count(), added: 0 }
    }

    pub fn plan_full(&mut self, body: &Body, of: &SimpleLoop) -> Option<Plan> {
        let request = body.unroll(body.terminator(of.latch));
        let trips = u32::try_from(ExitTest::of(body, of)?.constant_trips(body)?).ok()?;
        let (is_needed, is_asked) = match request {
            Unroll::Disable => return None,
            Unroll::Count(count) if u32::from(count) < trips => return None,
            Unroll::Full | Unroll::Enable | Unroll::Count(_) => (true, true),
            Unroll::Unspecified | Unroll::NotAtRunTime => (trips == 1, false),
        };
        if !is_asked && trips > MAX_COPIES_IN_FULL {
            return None;
        }
        let work = Work::of(body, self.context, of, is_asked)?;
        let opens_array = work.indexes_private_array
            && trips <= MAX_PRIVATE_TRIPS
            && trips.saturating_mul(work.insts) <= FOR_PRIVATE_ARRAYS;
        let pays = self.limits.is_some_and(|limits| {
            let limit = match work.loads_overlap {
                true if self.is_raw && trips <= FEW_TRIPS => limits.full * 3 / 2,
                true => limits.full,
                false => limits.full / 2,
            };
            trips.saturating_mul(work.each_copy.max(1)) <= limit
        });
        let is_needed = is_needed || opens_array;
        ((is_needed || pays) && self.afford(&work, trips, is_needed)).then_some(Plan::Full { trips })
    }

    pub fn plan_partial(&mut self, body: &Body, of: &SimpleLoop) -> Option<Plan> {
        let request = body.unroll(body.terminator(of.latch));
        let is_asked = matches!(request, Unroll::Count(_) | Unroll::Enable);
        if request == Unroll::Disable || !is_asked && self.limits.is_none() {
            return None;
        }
        let test = ExitTest::of(body, of).filter(|test| test.is_countable(body));
        let trips = test.and_then(|test| test.constant_trips(body));
        let unrolls_at_run_time = self.is_raw && request != Unroll::NotAtRunTime;
        if !is_asked && trips.is_none() && !(unrolls_at_run_time && test.is_some()) {
            return None;
        }
        let work = Work::of(body, self.context, of, is_asked)?;
        let factor = match (request, trips) {
            (Unroll::Count(count), _) => count.into(),
            (_, Some(trips)) => best_divisor(trips, self.most_copies(body, &work, is_asked)?),
            (_, None) => 1 << self.most_copies(body, &work, is_asked)?.min(MAX_COPIES_AT_RUN_TIME).checked_ilog2()?,
        };
        let test = test.filter(|test| {
            // Lanes with different trip counts would meet other lanes in the remainder than in the original.
            let keeps_company = trips.is_some() || !work.is_convergent || self.is_uniform(body, test);
            let holds_factor = u64::from(factor) >> (body.ty(test.bound).bits() - 1) == 0;
            keeps_company && holds_factor && !work.has_side_exits
        });
        let plan = match test {
            Some(test) => Plan::Counted { factor, test },
            None if is_asked => Plan::Uncounted { factor },
            None => return None,
        };
        (factor > 1 && self.afford(&work, factor, is_asked)).then_some(plan)
    }

    fn most_copies(&self, body: &Body, work: &Work, is_asked: bool) -> Option<u32> {
        let limit = match is_asked {
            true => FOR_RAW_CODE.partial.max(2 * work.each_copy),
            false if work.loads_overlap => self.limits?.partial,
            false => WITHOUT_OVERLAP,
        };
        let spare_vgprs = (vgpr_room(body, self.context) / 2).saturating_sub(work.carried_dwords);
        let by_registers = 32 * spare_vgprs.min(MAX_DWORDS_IN_FLIGHT) / work.loaded_bits.max(1);
        let by_size = limit / work.each_copy.max(1);
        Some(by_size.min(by_registers).clamp(if is_asked { 2 } else { 1 }, MAX_COPIES))
    }

    fn is_uniform(&mut self, body: &Body, test: &ExitTest) -> bool {
        let spreads = self.spreads.get_or_insert_with(|| lanes::estimate(self.context.module, body, self.context.flow));
        [test.counter.start, test.bound].iter().all(|&value| spreads[value] == Spread::Uniform)
    }

    fn afford(&mut self, work: &Work, copies: u32, is_needed: bool) -> bool {
        let size = copies.saturating_mul(work.insts);
        let fits =
            size <= ON_REQUEST && self.added + size as usize <= self.original_size + GROWTH[usize::from(is_needed)];
        self.added += if fits { size as usize } else { 0 };
        fits
    }
}

/// A factor of at most `most`. One that leaves no remainder is worth some copies, and so is one that fills wide loads.
fn best_divisor(trips: u64, most: u32) -> u32 {
    let most = u64::from(most).min(trips / 2).max(1);
    let fills_loads = |factor: &u64| *factor < 4 || factor.is_multiple_of(4);
    // In a long loop the remainder hardly counts.
    let least = if trips >= 8 * most { most - most / 4 } else { most.div_ceil(2) };
    let dividing = || (least.max(2)..=most).rev().filter(|&factor| trips.is_multiple_of(factor));
    dividing().find(fills_loads).or(dividing().next()).unwrap_or(1 << most.ilog2()) as u32
}

/// What one iteration does.
#[derive(Default)]
struct Work {
    insts: u32,
    /// The cost of what every copy needs for itself.
    each_copy: u32,
    loaded_bits: u32,
    carried_dwords: u32,
    /// It has loads, and nothing keeps those of the next iteration behind it.
    loads_overlap: bool,
    indexes_private_array: bool,
    is_convergent: bool,
    has_side_exits: bool,
}

/// How a value changes from one iteration to the next, if by nothing but the counters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    Fixed,
    /// By the same amount each time, which an access can take as its offset.
    Linear,
    Counted,
}

impl Work {
    /// Unless it is asked for, a loop with a call or a loop inside is not worth a look.
    fn of(body: &Body, context: &Context, of: &SimpleLoop, is_asked: bool) -> Option<Self> {
        if of.blocks().len() > MAX_BLOCKS || !is_asked && !of.is_innermost() {
            return None;
        }
        let mut work = Self::default();
        let mut courses = FxHashMap::<Value, Course>::default();
        let (mut read, mut written) = (Objects::new(), Objects::new());
        let mut has_barrier = false;
        for inst in of.insts(body) {
            work.insts += 1;
            if work.insts > if is_asked { ON_REQUEST } else { FOR_PRIVATE_ARRAYS } {
                return None;
            }
            let course_of = |value: Value| {
                if of.is_fixed(body, value) { Some(Course::Fixed) } else { courses.get(&value).copied() }
            };
            let is_counted = |value| course_of(value) > Some(Course::Fixed);
            match (body.op(inst), body.operands(inst)) {
                (Op::Call(_), _) if !is_asked => return None,
                (Op::Phi, _) if body.block_of(inst) == Some(of.header) => work.carried_dwords += dwords(body, inst),
                (Op::ExtractElement | Op::InsertElement, &[.., index]) => {
                    work.indexes_private_array |= is_counted(index)
                }
                (op @ (Op::Load(access) | Op::Store(access)), &[pointer, ..]) if access.is_plain() => {
                    work.indexes_private_array |=
                        body.ty(pointer) == Type::Ptr(AddrSpace::PRIVATE) && is_counted(pointer);
                    let place = (space_of(body, pointer), Object::of(context.module, body, pointer));
                    let objects = if matches!(op, Op::Load(_)) { &mut read } else { &mut written };
                    objects.extend((!objects.contains(&place)).then_some(place));
                }
                _ => has_barrier |= body.effects(inst) == Effects::Writes,
            }
            if body.effects(inst) == Effects::Reads && !body.ty(inst).is_aggregate() {
                work.loaded_bits += body.ty(inst).bits();
            }
            work.is_convergent |= body.is_convergent(inst);
            let course = course(body, of, inst, course_of);
            work.each_copy += match course {
                Some(Course::Fixed | Course::Linear) => 0,
                _ => size_in_copy(body, of, inst),
            };
            courses.extend(course.map(|course| (inst, course)));
        }
        let collide = |&(space, object): &(AddrSpace, Object)| {
            written.iter().any(|&(other, stored)| spaces_may_overlap(space, other) && object.may_overlap(stored))
        };
        work.loads_overlap = work.loaded_bits > 0 && !has_barrier && !read.iter().any(collide);
        let leaves = |&block: &_| block != of.latch && body.successors(block).iter().any(|&to| !of.contains(to));
        work.has_side_exits = of.blocks().iter().any(leaves);
        Some(work)
    }
}

type Objects = SmallVec<[(AddrSpace, Object); 4]>;

fn course(body: &Body, of: &SimpleLoop, inst: Value, course_of: impl Fn(Value) -> Option<Course>) -> Option<Course> {
    if Counter::of(body, of, inst).is_some() {
        return Some(Course::Linear);
    }
    let operands = body.operands(inst);
    let widest = operands.iter().try_fold(Course::Fixed, |widest, &operand| Some(widest.max(course_of(operand)?)));
    let keeps_line = match body.op(inst) {
        Op::PtrAdd | Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Cast(CastOp::SExt | CastOp::ZExt) => true,
        Op::Binary(BinaryOp::Mul | BinaryOp::Shl) => body.is_constant(operands[1]),
        _ => false,
    };
    match widest.filter(|_| is_pure(body, inst))? {
        Course::Linear if !keeps_line => Some(Course::Counted),
        course => Some(course),
    }
}

fn size_in_copy(body: &Body, of: &SimpleLoop, inst: Value) -> u32 {
    /// Saving, testing and restoring EXEC.
    const BRANCH: u32 = 3;
    let test = body.terminator(of.latch);
    match body.op(inst) {
        _ if inst == test || body.operands(test) == [inst] => 0,
        Op::Phi if body.block_of(inst) == Some(of.header) => 0,
        Op::Jump => 0,
        Op::Branch => BRANCH,
        Op::Switch => BRANCH * body.operands(inst).len() as u32,
        Op::Load(_) => dwords(body, inst).div_ceil(4),
        _ => cost(body, inst),
    }
}
