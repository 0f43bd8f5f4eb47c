//! Rebuilds the graph as planned, so that each divergent branch skips a region or closes a loop.
//!
//! ```text
//! entry: br c, a, b          entry: br c, a, Flow
//! a:     jump end            a:     jump Flow
//! b:     jump end      =>    Flow:  p = phi [false, a], [true, entry];  br p, b, end
//! end:                       b:     jump end
//! ```

use cranelift_entity::{PrimaryMap, SecondaryMap};
use gcnc_graph::{Cfg, DominatorTree, LoopForest};
use gcnc_ir::{Block, Body, Function, Loc, Module, Op, Result, Value};

use crate::cleanup::{Incoming, fold_trivial_phis};
use crate::close_loops::close_loops;
use crate::order::{Order, Stop, exits_to_adopt, is_topological};
use crate::plan::{Place, Places, Plan, Side};
use crate::routes::Router;
use crate::switch::{lower_each, lower_long_switches, remember_switches, switch_blocks};
use crate::uniformity::{analyse_and_plan, analyse_straight_line};
use crate::variables::Variables;
use crate::{Cause, Uniformity, fix_irreducible};

/// The divergent branches of a structured body.
#[derive(Debug, Default)]
pub struct Structure {
    pub uniformity: Uniformity,
    /// The blocks that branch to a region if true, and to its join if false, in layout order.
    pub(crate) guards: Vec<Block>,
    /// The blocks that leave a loop if true, and repeat it if false, in layout order.
    pub(crate) latches: Vec<Block>,
}

/// Finds what is divergent in `body` before it is structured. Removes irreducible cycles and most switches, and puts
/// its blocks in the order in which a wave visits them.
pub fn analyse(module: &Module, body: &mut Body) -> Result<Uniformity> {
    let Planned { uniformity, plan, .. } = plan(function_of(module, body), body)?;
    for place in plan.layout {
        if let Place::Block(block) = place {
            body.place_block_before(block, None);
        }
    }
    Ok(uniformity)
}

/// Gives `body` the shape that the crate promises, but for the intrinsics.
pub fn structurize(module: &Module, body: &mut Body, keep_block_order: bool) -> Result<Structure> {
    let function = function_of(module, body);
    if body.next_block(body.entry()).is_none() && body.successors(body.entry()).is_empty() {
        return Ok(Structure { uniformity: analyse_straight_line(function, body)?, ..Structure::default() });
    }
    let Planned { cfg, dominators, loops, uniformity, order, plan } = plan(function, body)?;
    let mut structure = Structure { uniformity, ..Structure::default() };

    let places = create_places(body, function, &plan, &mut structure.uniformity);
    if !(keep_block_order && plan.tests.is_empty() && is_valid_layout(body, &cfg, &loops)) {
        lay_out(body, &plan, &places);
    }
    if plan.tests.is_empty() {
        return Ok(structure);
    }

    let variables =
        Variables::introduce(body, (&cfg, &dominators), (&order, &plan, &places), &mut structure.uniformity);
    let switches = remember_switches(body);
    rewire(body, &plan, &places);
    let cfg = body.cfg();
    let dominators = DominatorTree::new(&cfg);
    Router::new(body, &order, &plan, &places, &dominators, &mut structure.uniformity).run(switches);
    variables.finish(body, &cfg, &dominators, &mut structure.uniformity);
    for test in &plan.tests {
        let is_latch = matches!(order.stops[test.step], Stop::Repeat(_));
        (if is_latch { &mut structure.latches } else { &mut structure.guards }).push(places.block(test.place));
    }
    close_loops(body, &cfg, &dominators, &structure.latches, &mut structure.uniformity);
    Ok(structure)
}

fn function_of<'a>(module: &'a Module, body: &Body) -> &'a Function {
    module.function(body.function).expect("a body belongs to a function")
}

struct Planned {
    cfg: Cfg<Block>,
    dominators: DominatorTree<Block>,
    loops: LoopForest<Block>,
    uniformity: Uniformity,
    order: Order,
    plan: Plan,
}

/// Plans as if short switches and loops with many exits were divergent, and again for those that turn out uniform.
fn plan(function: &Function, body: &mut Body) -> Result<Planned> {
    lower_long_switches(body);
    loop {
        let (cfg, loops) = fix_irreducible(body)?;
        let dominators = DominatorTree::new(&cfg);
        fold_trivial_phis(body, &cfg, &dominators);
        let mut adoptions = exits_to_adopt(body, &cfg, &dominators, &loops);
        let (uniformity, order, plan) = loop {
            let (order, tried) = (Order::new(body, &cfg, &dominators, &loops, &adoptions), adoptions.len());
            let (uniformity, plan) = analyse_and_plan(function, body, &order, &dominators)?;
            adoptions.retain(|&(around, _)| plan.is_divergent_loop[loops.header(around)]);
            if adoptions.len() == tried {
                break (uniformity, order, plan);
            }
        };
        // Only jumps and branches can set a selector.
        let can_stay = |block| plan.by_selector.is_empty() && uniformity.is_divergent(body.terminator(block));
        let mut to_lower = switch_blocks(body);
        to_lower.retain(|&block| !can_stay(block));
        if to_lower.is_empty() {
            return Ok(Planned { cfg, dominators, loops, uniformity, order, plan });
        }
        lower_each(body, &to_lower);
    }
}

/// Makes the blocks that `plan` adds.
fn create_places(body: &mut Body, function: &Function, plan: &Plan, uniformity: &mut Uniformity) -> Places {
    let exit = unify_returns(body, function, &plan.divergent_returns, uniformity);
    let mut places = Places { flows: PrimaryMap::with_capacity(plan.flows.len()), exit };
    for flow in plan.flows.values() {
        let block = flow.stand_in.map(|place| places.block(place)).unwrap_or_else(|| {
            let source = places.block(plan.flow_predecessors[flow.predecessors.end - 1]);
            new_block(body, "Flow", body.loc(body.terminator(source)))
        });
        places.flows.push(block);
    }
    places
}

/// Makes a block that returns what `returns` do, as if they jumped to it.
fn unify_returns(
    body: &mut Body,
    function: &Function,
    returns: &[Block],
    uniformity: &mut Uniformity,
) -> Option<Block> {
    let loc = body.loc(body.terminator(*returns.last()?));
    let exit = new_block(body, "UnifiedReturnBlock", loc);
    let result_of = |&block: &Block| Some((block, *body.operands(body.terminator(block)).first()?));
    let results: Incoming = returns.iter().filter_map(result_of).collect();
    let result = (!results.is_empty()).then(|| body.at_start(exit).phi(function.result, &results));
    if let Some(result) = result {
        body.set_name(result, "UnifiedRetVal");
        uniformity.set(result, Some(Cause::Join(exit)));
    }
    body.rewrite(body.terminator(exit), Op::Return, result.as_slice());
    Some(exit)
}

/// A block that is `unreachable` until it gets an edge.
fn new_block(body: &mut Body, name: &str, loc: Loc) -> Block {
    let block = body.append_block();
    body.set_block_name(block, name);
    body.at_end(block).with_loc(loc).terminator(Op::Unreachable, &[], &[]);
    block
}

fn is_valid_layout(body: &Body, cfg: &Cfg<Block>, loops: &LoopForest<Block>) -> bool {
    let mut positions = SecondaryMap::<Block, usize>::with_capacity(body.block_count());
    for (position, block) in body.blocks().enumerate() {
        positions[block] = position;
    }
    // A loop's last block is a latch, so it is contiguous if its latches are no further away than its size.
    let is_contiguous = |each| {
        let header = loops.header(each);
        cfg.predecessors(header).iter().all(|&from| positions[from] < positions[header] + loops.span(each).len())
    };
    is_topological(body, cfg) && loops.loops().all(is_contiguous)
}

fn lay_out(body: &mut Body, plan: &Plan, places: &Places) {
    for &place in &plan.layout {
        body.place_block_before(places.block(place), None);
    }
}

/// Sets all successors. The conditions of new branches are left for the [`Router`].
fn rewire(body: &mut Body, plan: &Plan, places: &Places) {
    let placeholder: Value = body.bool(true);
    for &(from, side, to) in &plan.edges {
        let (terminator, to) = (body.terminator(places.block(from)), places.block(to));
        if side == Side::Only {
            body.make_jump(terminator, to);
            continue;
        }
        if body.op(terminator) != Op::Branch {
            body.rewrite(terminator, Op::Branch, &[placeholder]);
            body.set_block_operands(terminator, &[to, to]);
        }
        body.block_operands_mut(terminator)[usize::from(side == Side::IfFalse)] = to;
    }
}
