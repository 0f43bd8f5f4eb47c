//! Finds the values that can differ between the lanes that compute them together.
//!
//! A value is divergent if it comes from a source of divergence or a divergent operand, if it is a PHI that lanes
//! reach by different edges, or if it reads a value after a loop that lanes leave in different iterations. One walk
//! along the [`Order`] finds all that does not pass a back edge, and the rest spreads from the loop headers. The walk
//! is repeated only if that makes another branch divergent.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_graph::{DominatorTree, Groups};
use gcnc_ir::divergence::{self, is_divergent_argument};
use gcnc_ir::{Block, Body, CallingConv, Divergence, Error, Function, Intrinsic, Op, Result, Type, Value};

use crate::order::{Order, Step, Stop};
use crate::plan::Plan;
use crate::planner::Planner;

/// After this many walks every PHI of a loop header counts as divergent, which makes the next walk the last.
const MAX_WALKS: usize = 16;

/// Why a value is divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It is an argument or an operation that differs by lane.
    Source,
    Operand(Value),
    /// Lanes that the branch of this block parted meet at the PHI.
    Join(Block),
    /// It reads a value of the loop with this header, which lanes leave in different iterations.
    LoopExit(Block),
}

/// Which values, and which conditional branches, can differ between the active lanes of a wave.
#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    causes: SecondaryMap<Value, Option<Cause>>,
}

impl Uniformity {
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.causes[value].is_some()
    }

    pub fn cause(&self, value: Value) -> Option<Cause> {
        self.causes[value]
    }

    pub(crate) fn set(&mut self, value: Value, cause: Option<Cause>) {
        self.causes[value] = cause;
    }
}

/// Analyses a body that is one block without successors.
pub(crate) fn analyse_straight_line(function: &Function, body: &Body) -> Result<Uniformity> {
    let mut analysis = Analysis::new(function, body);
    analysis.visit_instructions(body.entry())?;
    Ok(analysis.uniformity)
}

/// Analyses a reducible body, and plans its structured form.
pub(crate) fn analyse_and_plan(
    function: &Function,
    body: &Body,
    order: &Order,
    dominators: &DominatorTree<Block>,
) -> Result<(Uniformity, Plan)> {
    let mut analysis = Analysis::new(function, body);
    let mut users = None;
    for walks in 1.. {
        let plan = analysis.walk(order, dominators)?;
        if analysis.late.is_empty() || !analysis.spread(users.get_or_insert_with(|| find_users(body))) {
            return Ok((analysis.uniformity, plan));
        }
        if walks == MAX_WALKS {
            for header in body.blocks().filter(|&block| order.is_header(block)) {
                body.phis(header).for_each(|phi| analysis.mark(phi, Some(Cause::Join(header))));
            }
        }
    }
    unreachable!("the walks end")
}

struct Analysis<'a> {
    function: &'a Function,
    body: &'a Body,
    uniformity: Uniformity,
    /// For each block of a divergent loop that the walk has left, the header.
    left_loops: SecondaryMap<Block, PackedOption<Block>>,
    /// Values found divergent after the walk had passed their users.
    late: Vec<Value>,
}

impl<'a> Analysis<'a> {
    fn new(function: &'a Function, body: &'a Body) -> Self {
        let mut uniformity = Uniformity::default();
        uniformity.causes.resize(body.value_count());
        for (index, argument) in body.arguments().enumerate() {
            uniformity.set(argument, is_divergent_argument(function, index).then_some(Cause::Source));
        }
        Self { function, body, uniformity, left_loops: SecondaryMap::new(), late: Vec::new() }
    }

    fn walk(&mut self, order: &Order, dominators: &DominatorTree<Block>) -> Result<Plan> {
        let body = self.body;
        let mut planner = Planner::new(order, dominators, self.function.calling_conv == CallingConv::Pixel);
        // The visited blocks that are in no divergent loop so far.
        let mut visited: Vec<Block> = Vec::with_capacity(order.stops.len());
        self.left_loops.clear();
        for (step, &stop) in &order.stops {
            match stop {
                Stop::Block(block) => {
                    planner.enter(step, block);
                    planner.weigh_phis(body, step, block);
                    for phi in body.phis(block) {
                        self.mark(phi, self.phi_cause(phi, step, order, &planner));
                    }
                    if self.visit_instructions(block)? {
                        planner.kill();
                    }
                    planner.leave(body, block, self.uniformity.is_divergent(body.terminator(block)));
                    visited.push(block);
                }
                Stop::Repeat(header) => {
                    let is_divergent = planner.repeat(step, header);
                    planner.weigh_phis(body, step, header);
                    for phi in body.phis(header) {
                        if !self.uniformity.is_divergent(phi)
                            && let Some(cause) = self.phi_cause(phi, step, order, &planner)
                        {
                            self.mark(phi, Some(cause));
                            self.late.push(phi);
                        }
                    }
                    while is_divergent && self.left_loops[header].is_none() {
                        self.left_loops[visited.pop().expect("the header was visited")] = header.into();
                    }
                }
                Stop::Exit => {}
            }
        }
        Ok(planner.finish())
    }

    /// Why the values that come to `phi` by way of `step` make it divergent.
    fn phi_cause(&self, phi: Value, step: Step, order: &Order, planner: &Planner) -> Option<Cause> {
        let block = self.body.block_of(phi)?;
        // Its value will come from a variable that every lane has its own copy of.
        if planner.is_by_selector(step) {
            return Some(Cause::Join(planner.parted_at(step).unwrap_or(block)));
        }
        let mut first = None;
        self.body.incoming(phi).filter(|&(from, _)| order.target(from, block) == step).find_map(|(from, value)| {
            let differs = *first.get_or_insert(value) != value;
            self.operand_cause(value)
                .or_else(|| self.left_loops[from].map(Cause::LoopExit))
                .or_else(|| planner.parted_at(step).filter(|_| differs).map(Cause::Join))
        })
    }

    /// Visits all of `block` but its PHIs. Returns whether it may end lanes.
    fn visit_instructions(&mut self, block: Block) -> Result<bool> {
        let body = self.body;
        let mut kills = false;
        for inst in body.insts(block) {
            match body.op(inst) {
                Op::Phi => continue,
                Op::Intrinsic(Intrinsic::Kill | Intrinsic::WqmDemote) => kills = true,
                Op::Intrinsic(
                    intrinsic @ (Intrinsic::If
                    | Intrinsic::Else
                    | Intrinsic::IfBreak
                    | Intrinsic::Loop
                    | Intrinsic::EndCf),
                ) => {
                    let message = format!("`{intrinsic}` is the compiler's own, and cannot appear in its input");
                    return Err(Error::new(body.loc(inst), message).with_help("branch on the condition itself"));
                }
                Op::Branch | Op::Switch => {}
                _ if body.ty(inst) == Type::Void => continue,
                _ => {}
            }
            let cause = match divergence::of(self.function, body, inst) {
                Divergence::Source => Some(Cause::Source),
                Divergence::AlwaysUniform => None,
                Divergence::FollowsOperands => {
                    body.operands(inst).iter().find_map(|&operand| self.operand_cause(operand))
                }
            };
            self.mark(inst, cause);
        }
        Ok(kills)
    }

    fn operand_cause(&self, operand: Value) -> Option<Cause> {
        if self.uniformity.is_divergent(operand) {
            return Some(Cause::Operand(operand));
        }
        self.left_loops[self.body.block_of(operand)?].map(Cause::LoopExit)
    }

    /// Keeps the first cause, so that following causes never goes round in a circle.
    fn mark(&mut self, value: Value, cause: Option<Cause>) {
        if cause.is_some() && !self.uniformity.is_divergent(value) {
            self.uniformity.set(value, cause);
        }
    }

    /// Passes divergence from the late values to their users. Returns whether it reached a branch.
    fn spread(&mut self, users: &Groups<Value, Value>) -> bool {
        let mut reached_branch = false;
        while let Some(value) = self.late.pop() {
            for &user in &users[value] {
                if !self.uniformity.is_divergent(user)
                    && divergence::of(self.function, self.body, user) == Divergence::FollowsOperands
                {
                    self.mark(user, Some(Cause::Operand(value)));
                    self.late.push(user);
                    reached_branch |= matches!(self.body.op(user), Op::Branch | Op::Switch);
                }
            }
        }
        reached_branch
    }
}

fn find_users(body: &Body) -> Groups<Value, Value> {
    let mut uses = Vec::with_capacity(body.value_count() * 2);
    for inst in body.all_insts() {
        uses.extend(body.operands(inst).iter().map(|&operand| (operand, inst)));
    }
    Groups::new(body.value_count(), &uses)
}
