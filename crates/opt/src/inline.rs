//! Decides which calls to inline, callees first.
//!
//! A call is dear on a GPU: it takes a stack, and fixes the registers of everything live across it. So a function is
//! inlined if it asks to be, if it is small, or if it is internal and the copies are not much more than the original.

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_ir::{
    AddrSpace, Body, CallGraph, DenormalKind, DenormalMode, Function, FunctionAttrs, FunctionFlags, GlobalId, Module,
    Op, Program, References, Replacements, Value,
};

use crate::pass::Options;
use crate::splice;

/// A callee of this many instructions is about as long as a call of it.
const SMALL: usize = 24;
/// How many instructions the copies of an internal function may add, beyond the one that replaces it.
const MAX_DUPLICATED: usize = 1000;
/// How many instructions may be copied in all: this, and ten for each value of the input.
const FREE_GROWTH: usize = 200_000;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Its own calls are not yet inlined, so a call of it closes a cycle.
    #[default]
    Unfinished,
    Finished,
    /// Finished, and measured as a callee. `None` cannot be inlined.
    Measured(Option<Measure>),
}

/// What the inliner knows of a callee's code.
#[derive(Clone, Copy, PartialEq)]
struct Measure {
    size: usize,
    has_float_atomics: bool,
    has_32_bit_constant_pointers: bool,
}

impl Measure {
    fn of(body: &Body) -> Self {
        let is_short_pointer = |&value: &Value| body.ty(value).addr_space() == Some(AddrSpace::CONSTANT_32BIT);
        Self {
            size: body.all_insts().filter(|&inst| !crate::share_stack::is_marker(body.op(inst))).count(),
            has_float_atomics: body
                .all_insts()
                .any(|inst| matches!(body.op(inst), Op::AtomicRmw(op, _) if op.is_float())),
            has_32_bit_constant_pointers: body.all_insts().flat_map(|inst| body.operands(inst)).any(is_short_pointer),
        }
    }

    /// Whether the callee's accesses reach the same memory under the caller's attributes. Not even `alwaysinline` may
    /// change that, but a callee that is always inlined may leave the high word of its addresses to its caller.
    fn accesses_alike(self, caller: &FunctionAttrs, callee: &FunctionAttrs, is_forced: bool) -> bool {
        let high = caller.constant_address_high.unwrap_or(0);
        let own_high = callee.constant_address_high.unwrap_or(if is_forced { high } else { 0 });
        let moves_addresses = self.has_32_bit_constant_pointers && high != own_high;
        let weakens_atomics = self.has_float_atomics && caller.unsafe_fp_atomics && !callee.unsafe_fp_atomics;
        !moves_addresses && !weakens_atomics
    }
}

pub fn run(program: &mut Program, options: &Options, clean: &dyn Fn(&Module, &mut Body)) {
    let Program { module, bodies } = program;
    if bodies.values().flatten().all(|body| body.calls.is_empty()) {
        return;
    }
    let references: Vec<_> = bodies.values().flatten().map(References::of).collect();
    let mut uses = SecondaryMap::<GlobalId, usize>::new();
    references.iter().flat_map(References::symbols).for_each(|symbol| uses[symbol] += 1);
    let budget = FREE_GROWTH + 10 * bodies.values().flatten().map(Body::value_count).sum::<usize>();
    let order = CallGraph::new(module, &references).named_callees_first();
    let mut inliner = Inliner { module, options, clean, uses, states: SecondaryMap::new(), budget };
    for id in order {
        inliner.inline_into(bodies, id);
        inliner.states[id] = State::Finished;
    }
}

struct Inliner<'a> {
    module: &'a mut Module,
    options: &'a Options,
    clean: &'a dyn Fn(&Module, &mut Body),
    /// How often the input names each symbol.
    uses: SecondaryMap<GlobalId, usize>,
    states: SecondaryMap<GlobalId, State>,
    budget: usize,
}

impl Inliner<'_> {
    fn inline_into(&mut self, bodies: &mut gcnc_ir::Bodies, id: GlobalId) {
        let Some(mut caller) = bodies[id].take_if(|body| !body.calls.is_empty()) else { return };
        let mut replacements = Replacements::new();
        // Last first, so that splitting a block never moves an instruction twice.
        for (call, callee) in direct_calls(&caller).into_iter().rev() {
            if let Some(body) = &mut bodies[callee]
                && let Some(size) = self.size_if_wanted(&caller, call, body)
                && size <= self.budget
            {
                self.budget -= size;
                splice::inline_call(self.module, &mut caller, call, body, &mut replacements);
            }
        }
        replacements.apply(&mut caller);
        bodies[id] = Some(caller);
    }

    fn size_if_wanted(&mut self, caller: &Body, call: Value, body: &mut Body) -> Option<usize> {
        let id = body.function;
        let (Op::Call(site), Some(callee), Some(outer)) =
            (caller.op(call), self.module.function(id), self.module.function(caller.function))
        else {
            return None;
        };
        let (site, linkage) = (&caller.calls[site], self.module.globals[id].linkage);
        let is_forced =
            site.flags.contains(FunctionFlags::ALWAYS_INLINE) && !site.flags.contains(FunctionFlags::NO_INLINE);
        // At -O0 clang puts `noinline optnone` on everything, which says nothing of what the programmer wants.
        let is_barred =
            site.flags.contains(FunctionFlags::NO_INLINE) && !callee.attrs.flags.contains(FunctionFlags::OPT_NONE);
        let arguments = caller.operands(call)[1..].iter().map(|&argument| caller.ty(argument));
        let fits = caller.ty(call) == callee.result
            && arguments.eq(callee.params.iter().map(|param| param.ty))
            && site.calling_conv == callee.calling_conv
            && !callee.is_variadic;
        if !fits
            || is_barred
            || linkage.is_interposable()
            || !(is_forced || self.options.optimize && computes_alike(outer, callee))
        {
            return None;
        }
        let measure = self.measure(body)?;
        let (outer, callee) = (self.module.function(caller.function)?, self.module.function(id)?);
        if !measure.accesses_alike(&outer.attrs, &callee.attrs, is_forced) {
            return None;
        }
        let size = measure.size;
        let is_cheap = self.module.is_kernel_twin(id)
            || size <= SMALL
            || linkage.is_local() && size * self.uses[id].saturating_sub(1) <= MAX_DUPLICATED;
        (is_forced || is_cheap).then_some(size)
    }

    /// Measures a finished callee. One that keeps its variables in memory is cleaned first.
    fn measure(&mut self, body: &mut Body) -> Option<Measure> {
        let id = body.function;
        if self.states[id] == State::Finished {
            let is_alloca = |body: &Body, inst| matches!(body.op(inst), Op::Alloca(..));
            if self.options.optimize && body.insts(body.entry()).any(|inst| is_alloca(body, inst)) {
                (self.clean)(self.module, body);
            }
            // A stack that grows in a callee is given back when it returns.
            let grows_stack = |inst| {
                is_alloca(body, inst)
                    && !(body.block_of(inst) == Some(body.entry()) && body.is_constant(body.operand(inst, 0)))
            };
            let can_inline = !body.all_insts().any(|inst| grows_stack(inst) || body.direct_callee(inst) == Some(id));
            self.states[id] = State::Measured(can_inline.then(|| Measure::of(body)));
        }
        if let State::Measured(measure) = self.states[id] { measure } else { None }
    }
}

/// The calls that name their callee, in the order in which they were made.
fn direct_calls(body: &Body) -> Vec<(Value, GlobalId)> {
    let placed = (0..body.value_count()).map(Value::new).filter(|&value| body.block_of(value).is_some());
    placed.filter_map(|call| Some((call, body.direct_callee(call)?))).collect()
}

/// Whether the callee's floating-point code keeps its meaning under the caller's attributes.
fn computes_alike(caller: &Function, callee: &Function) -> bool {
    let (outer, inner) = (&caller.attrs, &callee.attrs);
    let suits = |outer: DenormalMode, inner: DenormalMode| {
        [(outer.output, inner.output), (outer.input, inner.input)]
            .into_iter()
            .all(|(outer, inner)| inner == outer || inner == DenormalKind::Dynamic)
    };
    !(outer.flags ^ inner.flags).contains(FunctionFlags::STRICT_FP)
        && suits(outer.denormals_f32(), inner.denormals_f32())
        && suits(outer.denormals_f16_f64(), inner.denormals_f16_f64())
        && (outer.ieee, outer.dx10_clamp) == (inner.ieee, inner.dx10_clamp)
        && inner.fast_math().contains(outer.fast_math())
}
