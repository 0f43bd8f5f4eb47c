//! Cleans up and optimises IR, where that needs the control-flow graph or a view of memory. Internal to gcnc: no
//! stable interface.
//!
//! Selection folds and combines arithmetic on its own graph, so the folding here goes only as far as it opens the way
//! for the other passes. A census of each body decides which of them can have anything to do.
//!
//! After [`optimize_function`], at every level, a body has no constant expression, no unreachable block, and no
//! `getelementptr` but those on vectors.

mod address_spaces;
mod alias;
mod branches;
mod call_graph;
mod census;
mod cost;
mod dead_code;
mod flatten;
mod fold;
mod inline;
mod lanes;
mod loops;
mod lower;
mod merge_inserts;
mod motion;
mod offsets;
mod promote;
mod scalars;
mod simplify;
mod sink;
mod splice;
mod unclobbered;
mod wave_atomics;
mod widening;

use std::cell::OnceCell;

use gcnc_graph::{Cfg, DominatorTree, LoopForest};
use gcnc_ir::{Block, Body, Module, Program};

use crate::census::Census;

/// Promoting one object can reveal the address of the next. Real code needs two or three rounds.
const MOST_PROMOTION_ROUNDS: usize = 8;
/// Folding values decides branches, which makes PHIs fold.
const MOST_CLEANING_ROUNDS: usize = 4;
const MOST_UNROLLED_LEVELS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without it, only what later stages need is done.
    pub optimize: bool,
    pub wave_size: u32,
    /// Whether the processor can address memory through flat pointers.
    pub has_flat: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, wave_size: 64, has_flat: true }
    }
}

/// Inlines calls, and drops the bodies of internal functions that nothing refers to.
pub fn optimize_program(program: &mut Program, options: &Options) {
    inline::run(program, options);
    call_graph::drop_unused(program);
}

/// Optimises one body, and shows it to `observe` after each pass that ran.
pub fn optimize_function(module: &Module, body: &mut Body, options: &Options, observe: &mut dyn FnMut(&str, &Body)) {
    let mut pipeline = Pipeline::start(module, body, options, observe);
    if options.optimize {
        pipeline.clean();
        pipeline.tune();
    } else if !options.has_flat {
        pipeline.promote_objects();
    }
}

/// The analyses of a body's edges, which stay valid until those change.
struct Flow {
    cfg: Cfg<Block>,
    dominators: DominatorTree<Block>,
    loops: OnceCell<LoopForest<Block>>,
}

impl Flow {
    fn new(body: &Body) -> Self {
        let cfg = body.cfg();
        Self { dominators: DominatorTree::new(&cfg), cfg, loops: OnceCell::new() }
    }

    fn has_loops(&self) -> bool {
        let cfg = &self.cfg;
        cfg.reverse_post_order().iter().any(|&from| cfg.successors(from).iter().any(|&to| cfg.is_back_edge(from, to)))
    }

    fn loops(&self) -> &LoopForest<Block> {
        self.loops.get_or_init(|| LoopForest::new(&self.cfg))
    }
}

struct Pipeline<'a> {
    module: &'a Module,
    body: &'a mut Body,
    options: &'a Options,
    observe: &'a mut dyn FnMut(&str, &Body),
    census: Census,
    flow: Flow,
}

impl<'a> Pipeline<'a> {
    fn start(
        module: &'a Module,
        body: &'a mut Body,
        options: &'a Options,
        observe: &'a mut dyn FnMut(&str, &Body),
    ) -> Self {
        let mut flow = Flow::new(body);
        if branches::remove_unreachable(body, &flow.cfg) {
            flow = Flow::new(body);
        }
        let census = Census::of(body);
        lower::run(&module.types, body, &census);
        observe("lower-addresses", body);
        Self { module, body, options, observe, census, flow }
    }

    /// Runs a pass that says whether it changed anything.
    fn run(&mut self, name: &str, pass: impl FnOnce(&Module, &mut Body, &Flow) -> bool) -> bool {
        let changed = pass(self.module, self.body, &self.flow);
        (self.observe)(name, self.body);
        changed
    }

    /// As [`Self::run`], for a pass that changes edges.
    fn reshape(&mut self, name: &str, pass: impl FnOnce(&Module, &mut Body, &Flow) -> bool) -> bool {
        let changed = self.run(name, pass);
        if changed {
            self.flow = Flow::new(self.body);
        }
        changed
    }

    fn has_branches(&self) -> bool {
        self.flow.cfg.reverse_post_order().len() > 1
    }

    fn simplify(&mut self) {
        let options = self.options;
        self.run("simplify", |module, body, flow| {
            simplify::run(module, body, flow, options);
            dead_code::run(body)
        });
    }

    /// Brings unoptimised code to the form that a front end's optimiser would have given it.
    fn clean(&mut self) {
        self.promote_objects();
        for _ in 0..MOST_CLEANING_ROUNDS {
            if !self.has_branches() {
                break;
            }
            let merged = self.reshape("simplify-branches", |_, body, flow| branches::run(body, &flow.cfg));
            if !(self.reshape("flatten-branches", |_, body, flow| flatten::run(body, &flow.cfg)) || merged) {
                break;
            }
            self.promote_objects();
        }
    }

    fn promote_objects(&mut self) {
        for round in 1..=MOST_PROMOTION_ROUNDS {
            if self.census.has_flat_pointers {
                self.run("infer-address-spaces", address_spaces::run);
            }
            self.simplify();
            if round == MOST_PROMOTION_ROUNDS || !(self.census.has_allocas && self.run("promote-allocas", scalars::run))
            {
                break;
            }
        }
    }

    fn add_preheaders(&mut self) {
        self.reshape("add-preheaders", |_, body, flow| loops::add_preheaders(body, flow));
    }

    /// Unrolling a loop can make the one around it a single block.
    fn unroll(&mut self) {
        for _ in 0..MOST_UNROLLED_LEVELS {
            if !self.reshape("unroll-loops", |_, body, flow| loops::unroll::run(body, flow)) {
                break;
            }
            self.clean();
            self.add_preheaders();
        }
    }

    /// Fits clean code to the machine.
    fn tune(&mut self) {
        let has_loops = self.flow.has_loops();
        if has_loops {
            self.add_preheaders();
            if self.reshape("rotate-loops", |_, body, flow| loops::rotate::run(body, flow)) {
                self.clean();
                self.add_preheaders();
            }
            if self.census.has_allocas {
                self.unroll();
            }
        }
        if self.has_branches()
            && (self.census.has_allocas || self.census.has_variable_inserts)
            && self.run("merge-inserts", |_, body, flow| merge_inserts::run(body, flow))
        {
            self.simplify();
        }
        if self.census.has_memory_accesses {
            self.run("mark-unclobbered", unclobbered::run);
            if self.run("split-offsets", |_, body, flow| offsets::run(body, flow)) {
                self.simplify();
            }
        }
        if self.has_branches() {
            if has_loops {
                let hoisted = self.run("hoist", loops::hoist::run);
                if self.run("reduce-strength", |_, body, flow| loops::strength::run(body, flow)) || hoisted {
                    self.simplify();
                }
            }
            self.run("sink", |_, body, flow| sink::run(body, flow));
        }
        if self.census.has_atomics {
            let wave_size = self.options.wave_size;
            self.reshape("combine-atomics", |module, body, flow| wave_atomics::run(module, body, flow, wave_size));
        }
    }
}
