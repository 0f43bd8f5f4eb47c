//! Every pass, in order. Compiling runs these rows, and `-print-after`, `-time-passes`, `-stop-after`, `-run-pass` and
//! `gcnc-opt` find their names here.
//!
//! A pass has one row: its names, what it does, and its function. What follows the row says when it runs; see [`Step`].

use gcnc_isel::ValueGraph;
use gcnc_opt::{self as opt, Analyses, Contents, loops};
use gcnc_target::{Features, Target};

use crate::OptLevel::{O0, O1, O2};
use crate::code::{Facts, Failure, Ir, Machine};
use crate::step::Action::{self, FallibleMachine, Graph, Optimize, Phase, Sequence};
use crate::step::{Form, Step, pass, sequence};
use crate::{FpContract, Options};

pub const PIPELINE: &[Step] = &[
    PARSE,
    DESUGAR,
    INLINE,
    OPTIMIZE,
    MODULE_ABI,
    LEGALIZE,
    STRUCTURIZE,
    BUILD_GRAPH,
    sequence(GRAPH_PASSES),
    ISEL,
    sequence(MACHINE_PASSES),
    EMIT,
    WRITE,
];

pub const PARSE: Step = pass(&["parse"], "Read the IR, which is always done first", Phase(Some(Form::Ir)));
pub const DESUGAR: Step =
    pass(&["desugar"], "Spell out variadic calls, constructors and composite intrinsics", Phase(Some(Form::Ir)));
pub const INLINE: Step =
    pass(&["inline"], "Inline calls, and remove internal functions that are left unused", Phase(Some(Form::Ir)));

/// It comes before the module's ABI is settled, so that dead code asks for nothing.
#[rustfmt::skip]
pub const OPTIMIZE: Step = pass(&["optimize"], "Promote, fold and clean up, as the compiler does", Sequence(&[
    LOWER_ADDRESSES,
    pass(&["allow-contraction"], "Let every product fuse with a sum", Optimize(opt::contract::allow))
        .only_if(|options, _| options.fp_contract == FpContract::Fast),
    pass(&["forbid-contraction"], "Let no product fuse with a sum", Optimize(opt::contract::forbid))
        .only_if(|options, _| options.fp_contract == FpContract::Off),
    sequence(PROMOTE).only_if(must_resolve_flat_pointers),
    SHARE_STACK.only_if(|options, _| options.opt_level == O0),
    sequence(CLEAN).from(O1),
    sequence(TUNE).from(O1),
]));

/// What the inliner does to a callee that keeps its variables in memory, before it judges its size.
pub const CLEAN_CALLEE: &[Step] = &[LOWER_ADDRESSES, sequence(CLEAN)];

/// Device libraries choose the code for a processor by a constant, so even `-O0` must drop what is not chosen.
pub const DECIDE_CONSTANT_BRANCHES: &[Step] = &[LOWER_ADDRESSES, SIMPLIFY, SIMPLIFY_CFG.then(&[SIMPLIFY]).repeat(4)];

#[rustfmt::skip]
const LOWER_ADDRESSES: Step =
    pass(&["lower-addresses"], "Expand constant expressions and getelementptr", Action::Ir(lower_addresses));

/// Brings unoptimised code to the form that a front end's optimiser would have given it. Folding values decides
/// branches, which makes PHIs fold.
const CLEAN: &[Step] =
    &[sequence(PROMOTE), sequence(SIMPLIFY_BRANCHES).needs(Contents::BRANCHES).then(PROMOTE).repeat(4)];

/// Promoting one object can reveal the address of the next. Real code needs two or three rounds.
#[rustfmt::skip]
const PROMOTE: &[Step] = &[
    sequence(RESOLVE_POINTERS),
    pass(&["sroa"], "Keep allocas in registers", Optimize(opt::sroa::run))
        .needs(Contents::ALLOCAS).then(RESOLVE_POINTERS).repeat(7),
];

#[rustfmt::skip]
const RESOLVE_POINTERS: &[Step] = &[
    pass(&["infer-address-spaces"], "Access flat pointers in their own space", Optimize(opt::address_spaces::run))
        .needs(Contents::FLAT_POINTERS),
    SIMPLIFY,
];

#[rustfmt::skip]
const SIMPLIFY: Step = pass(&["simplify"], "Run cse, then dce", Sequence(&[
    pass(&["cse"], "Fold constants, reuse values and loads, and forward stores", Optimize(opt::cse::run)),
    pass(&["dce"], "Remove dead code", Optimize(opt::dce::run)),
]));

#[rustfmt::skip]
const SIMPLIFY_CFG: Step =
    pass(&["simplifycfg"], "Decide branches and merge blocks", Optimize(opt::simplify_cfg::run));

#[rustfmt::skip]
const SIMPLIFY_BRANCHES: &[Step] = &[
    SIMPLIFY_CFG,
    pass(&["if-convert"], "Replace short branches by selects", Optimize(opt::if_convert::run)),
];

/// It waits until the allocas that can be promoted have been.
const SHARE_STACK: Step =
    pass(&["share-stack"], "Merge allocas with disjoint lifetimes", Optimize(opt::share_stack::run))
        .needs(Contents::LIFETIME_MARKERS);

/// Fits clean code to the machine.
#[rustfmt::skip]
const TUNE: &[Step] = &[
    sequence(ROTATE_LOOPS).needs(Contents::LOOPS),
    INFER_RANGES,
    pass(&["narrow-integers"], "Do 64-bit arithmetic in 32 bits where it fits", Optimize(opt::narrow::run))
        .from(O2).needs(Contents::WIDE_ARITHMETIC).then(&[SIMPLIFY, INFER_RANGES]),
    sequence(COPY_LOOPS).needs(Contents::LOOPS),
    SHARE_STACK.then(CLEAN_LOOPS),
    pass(&["merge-inserts"], "Merge the insertions that branches make into a vector", Optimize(opt::merge_inserts::run))
        .needs(Contents::BRANCHES).needs(Contents::VARIABLE_INSERTS).then(&[SIMPLIFY]),
    pass(&["mark-unclobbered"], "Mark the loads that may use the scalar cache", Optimize(opt::unclobbered::run))
        .needs(Contents::MEMORY_ACCESSES),
    pass(&["split-offsets"], "Bring constants to the outside of addresses", Optimize(opt::offsets::run))
        .needs(Contents::MEMORY_ACCESSES).then(&[SIMPLIFY]),
    pass(&["merge-loads"], "Load neighbouring bytes and shorts as dwords", Optimize(opt::merge_loads::run))
        .from(O2).needs(Contents::NARROW_LOADS),
    pass(&["split-bases"], "Split addresses into a scalar base and a 32-bit offset", Optimize(opt::bases::run))
        .from(O2).needs(Contents::MEMORY_ACCESSES).then(&[SIMPLIFY]),
    pass(&["licm"], "Move invariant code out of loops", Optimize(loops::licm::run)).needs(Contents::LOOPS),
    sequence(LIGHTEN_LOOPS).needs(Contents::LOOPS).then(&[SIMPLIFY]),
    pass(&["overlap-loads"], "Use guarded loads only after the last of them", Optimize(opt::overlap_loads::run))
        .from(O2).needs(Contents::BRANCHES),
    pass(&["sink"], "Move computations into the branch that uses them", Optimize(opt::sink::run))
        .needs(Contents::BRANCHES),
    pass(&["combine-atomics"], "Let one lane do an atomic for the wave", Optimize(opt::wave_atomics::run))
        .needs(Contents::ATOMICS),
];

#[rustfmt::skip]
const ROTATE_LOOPS: &[Step] = &[
    ADD_PREHEADERS,
    pass(&["rotate-loops"], "Move each loop's test to its bottom", Optimize(loops::rotate::run)).then(CLEAN_LOOPS),
];

const CLEAN_LOOPS: &[Step] = &[sequence(CLEAN), ADD_PREHEADERS];

#[rustfmt::skip]
const INFER_RANGES: Step =
    pass(&["infer-ranges"], "Prove what cannot wrap, and decide comparisons", Optimize(opt::infer_ranges::run))
        .then(CLEAN_LOOPS);

/// Unrolling a loop fully can make the one around it an innermost loop, and the remainder of a partly unrolled one short.
#[rustfmt::skip]
const COPY_LOOPS: &[Step] = &[
    UNROLL_FULLY.repeat(4),
    pass(&["unswitch-loops"], "Take uniform, invariant branches out of loops", Optimize(loops::unswitch::run))
        .from(O2).needs(Contents::RAW_LOOPS).then(CLEAN_LOOPS).repeat(2),
    pass(&["unroll-partly"], "Do several iterations for each test", Optimize(loops::unroll::partly))
        .then(&[SIMPLIFY_CFG, sequence(CLEAN_LOOPS), INFER_RANGES, UNROLL_FULLY]),
];

#[rustfmt::skip]
const UNROLL_FULLY: Step =
    pass(&["unroll-loops"], "Replace short loops by their iterations", Optimize(loops::unroll::fully))
        .needs(Contents::LOOPS).then(&[SIMPLIFY_CFG, sequence(CLEAN_LOOPS), INFER_RANGES]);

const ADD_PREHEADERS: Step =
    pass(&["add-preheaders"], "Give loops a block in front", Optimize(loops::add_preheaders)).needs(Contents::LOOPS);

const LIGHTEN_LOOPS: &[Step] = &[
    pass(&["reduce-strength"], "Step pointers through loops", Optimize(loops::strength::run)),
    pass(&["reassociate"], "Regroup arithmetic in loops", Optimize(loops::reassociate::run)).from(O2),
    pass(&["share-offsets"], "Step the offsets of a loop with one counter", Optimize(loops::share::run)).from(O2),
];

pub const MODULE_ABI: Step = pass(&["module-abi"], "Lay out LDS, and find each function's inputs", Phase(None));

pub const LEGALIZE: Step = pass(&["legalize"], "Expand the operations that need loops", Action::Ir(legalize));

#[rustfmt::skip]
pub const STRUCTURIZE: Step = pass(&["structurize"], "Run the next three passes", Sequence(&[
    pass(&["amdgpu-codegenprepare"], "Break PHIs of large vectors into pieces", Action::Ir(break_large_phis)),
    pass(&["structurizecfg"], "Make each divergent branch skip a region or close a loop", Action::Ir(structurize)),
    pass(&["si-annotate-control-flow"], "Mark divergent branches, structurizing if need be", Action::Ir(annotate)),
]));

/// What `structurizecfg` does on its way, as far as it needs to. Only `gcnc-opt` runs them alone.
pub const STRUCTURIZER_PARTS: &[Step] = &[
    pass(&["lower-switch"], "Replace each switch by a tree of branches", Action::Ir(lower_switches)),
    pass(&["fix-irreducible"], "Give each cycle one entry", Action::Ir(fix_irreducible)),
];

pub const BUILD_GRAPH: Step = pass(&["build-graph"], "Translate IR to the value graph", Phase(Some(Form::Graph)));

pub const GRAPH_PASSES: &[Step] = &[
    pass(&["settle-banks"], "Move to VGPRs what a loop feeds from there", Graph(ValueGraph::settle_banks)),
    pass(&["lower-memory"], "Merge accesses, and pick their instructions", Graph(ValueGraph::lower_memory)),
    pass(&["form-dot-products"], "Find dot products in plain arithmetic", Graph(ValueGraph::form_dot_products))
        .from(O1),
];

pub const ISEL: Step =
    pass(&["isel", "amdgpu-isel", "finalize-isel"], "Emit SSA MIR from the value graph", Phase(Some(Form::Mir)));

#[rustfmt::skip]
pub const MACHINE_PASSES: &[Step] = &[
    LOWER_CONTROL_FLOW,
    machine(&["si-wqm"], "Switch EXEC for kills, whole quads and whole waves", gcnc_lower_cf::lower_lane_modes),
    machine(&["si-optimize-exec-masking-pre-ra"], "Fuse operations on EXEC", gcnc_lower_cf::fuse_exec_masks),
    machine(&["order-instructions"], "Schedule each block", gcnc_schedule::order_instructions).from(O1),
    SPILL,
    REGALLOC,
    machine(&["si-optimize-exec-masking"], "Drop needless EXEC restores", gcnc_lower_cf::remove_redundant_restores),
    machine(&["expand-pseudos"], "Expand calls, returns and symbol addresses", gcnc_peephole::expand_pseudos),
    machine(&["simplify-branches"], "Thread jumps and merge blocks", gcnc_peephole::simplify_branches),
    machine(&["block-placement"], "Chain blocks so that few jumps run", gcnc_peephole::place_blocks)
        .from(O1).only_if(|options, _| !options.tuning.keep_block_order),
    machine(&["combine"], "Drop repeated moves, and fuse neighbours", gcnc_peephole::combine).from(O1),
    machine(&["shrink"], "Choose short encodings", gcnc_peephole::shrink).from(O1),
    machine(&["pair-dual"], "Form VOPD pairs", gcnc_peephole::pair_dual).from(O1),
    pass(&["assemble-inline-asm"], "Find the instructions of inline assembly", FallibleMachine(assemble_inline_asm)),
    machine(&["move-shift-amounts"], "Keep 64-bit shifts off gfx90a's last VGPR", gcnc_finalize::move_shift_amounts),
    machine(&["insert-waits"], "Wait on the memory counters", gcnc_finalize::insert_waits),
    machine(&["release-vgprs"], "Free VGPRs before the wave ends", gcnc_finalize::release_vgprs).from(O1),
    machine(&["avoid-hazards"], "Separate what the hardware does not interlock", gcnc_finalize::avoid_hazards),
    machine(&["form-clauses"], "Put s_clause before runs of loads", gcnc_finalize::form_clauses).from(O1),
    machine(&["insert-delays"], "Add s_delay_alu", gcnc_finalize::insert_delays).from(O1),
    pass(&["fix-distances"], "Relax branches, and set relative addends", FallibleMachine(fix_distances)),
];

pub const LOWER_CONTROL_FLOW: Step =
    machine(&["si-lower-control-flow"], "Lower divergent branches to EXEC", |function| {
        gcnc_lower_cf::lower_control_flow(function);
    });
pub const SPILL: Step =
    pass(&["spill"], "Split the live ranges that the registers cannot hold", FallibleMachine(spill));
pub const REGALLOC: Step = pass(&["regalloc"], "Allocate registers", FallibleMachine(allocate));

pub const EMIT: Step = pass(&["emit"], "Print or encode each function", Phase(None));
pub const WRITE: Step = pass(&["write"], "Put the file together", Phase(None));

const fn machine(names: &'static [&'static str], summary: &'static str, run: fn(&mut gcnc_mir::Function)) -> Step {
    pass(names, summary, Action::Machine(run))
}

/// Without flat instructions, even unoptimised code must access each pointer in its own space.
fn must_resolve_flat_pointers(options: &Options, target: &Target) -> bool {
    options.opt_level == O0 && !target.has(Features::FLAT)
}

fn lower_addresses(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    Ok(Facts::Optimizer(Box::new(Analyses::after_lowering(ir.module, ir.body))))
}

fn legalize(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    gcnc_legalize::legalize(ir.module, ir.body, &ir.target)?;
    Ok(Facts::Nothing)
}

fn break_large_phis(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    let tuning = &ir.options.tuning;
    if tuning.break_large_phis.unwrap_or(ir.options.opt_level >= O1) {
        gcnc_frontend::break_large_phis(ir.body, tuning.phi_breaking);
    }
    Ok(Facts::Nothing)
}

fn lower_switches(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    gcnc_frontend::lower_switches(ir.body);
    Ok(Facts::Nothing)
}

fn fix_irreducible(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    gcnc_frontend::fix_irreducible(ir.body)?;
    Ok(Facts::Nothing)
}

fn structurize(ir: &mut Ir, _: Facts) -> gcnc_ir::Result<Facts> {
    gcnc_frontend::structurize(ir.module, ir.body, ir.options.tuning.keep_block_order).map(Facts::Structured)
}

fn annotate(ir: &mut Ir, facts: Facts) -> gcnc_ir::Result<Facts> {
    let structure = match facts {
        Facts::Structured(structure) => structure,
        _ => gcnc_frontend::structurize(ir.module, ir.body, ir.options.tuning.keep_block_order)?,
    };
    Ok(Facts::Annotated(gcnc_frontend::annotate(ir.module, ir.body, structure, ir.target.wave)))
}

fn spill(machine: &mut Machine) -> Result<(), Failure> {
    machine.survey = Some(gcnc_regalloc::spill(&mut machine.function)?);
    Ok(())
}

fn allocate(machine: &mut Machine) -> Result<(), Failure> {
    machine.usage = gcnc_regalloc::allocate(&mut machine.function, machine.survey.take())?;
    Ok(())
}

fn assemble_inline_asm(machine: &mut Machine) -> Result<(), Failure> {
    gcnc_asm::assemble_inline_asm(&mut machine.function, &machine.asm_budget).map_err(Failure::Assembly)
}

fn fix_distances(machine: &mut Machine) -> Result<(), Failure> {
    gcnc_finalize::fix_distances(&mut machine.function).map_err(|error| Failure::Input(error.to_string()))
}
