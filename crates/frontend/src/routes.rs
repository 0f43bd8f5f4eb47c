//! Carries what an old edge knew along the route that replaces it: that it was taken, and the values for its PHIs.
//!
//! Each becomes a PHI in the flow blocks where routes to one stop meet, unless only one value can arrive there. A lane
//! is bound for one stop only, so divergent values for different stops share a PHI where their inputs agree. That keeps
//! a variable in one register whether its lane repeats a loop or leaves it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_graph::{DominatorTree, Groups};
use gcnc_ir::{BinaryOp, Block, Body, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::cleanup::{Incoming, only_value, set_incoming};
use crate::order::{Order, Stop};
use crate::plan::{Arrival, Flow, MergeId, MergeInput, Place, Places, Plan, Route, Taken};
use crate::switch::{Switches, leads_to};
use crate::{Cause, Uniformity};

/// How many PHIs to compare in search of one to share.
const MAX_CANDIDATES: usize = 4;

pub(crate) struct Router<'a> {
    body: &'a mut Body,
    order: &'a Order,
    plan: &'a Plan,
    places: &'a Places,
    /// Of the new graph.
    dominators: &'a DominatorTree<Block>,
    uniformity: &'a mut Uniformity,
    /// What each merge yields for the variable in hand.
    merged: SecondaryMap<MergeId, PackedOption<Value>>,
    /// What the old edge from each block gives the PHI in hand.
    edge_values: SecondaryMap<Block, PackedOption<Value>>,
    switches: Switches,
    /// The inverse of each block's old branch condition.
    inverses: SecondaryMap<Block, PackedOption<Value>>,
    /// For a flow block, a predecessor and a value, a PHI that takes that value from there or would like to.
    carriers: FxHashMap<(Block, Block, Value), Value>,
}

impl<'a> Router<'a> {
    pub fn new(
        body: &'a mut Body,
        order: &'a Order,
        plan: &'a Plan,
        places: &'a Places,
        dominators: &'a DominatorTree<Block>,
        uniformity: &'a mut Uniformity,
    ) -> Self {
        let (merged, edge_values, switches, inverses, carriers) = Default::default();
        Self { body, order, plan, places, dominators, uniformity, merged, edge_values, switches, inverses, carriers }
    }

    /// `switches` are those that ended blocks of the input.
    pub fn run(mut self, switches: Switches) {
        self.switches = switches;
        self.route_values();
        self.route_conditions();
    }

    fn route_values(&mut self) {
        let plan = self.plan;
        let block_of = |step| self.places.block(self.order.stops[step].place());
        let merges: Vec<(Block, MergeId)> = plan.merges.iter().map(|(id, merge)| (block_of(merge.step), id)).collect();
        let arrivals: Vec<(Block, Arrival)> = plan.arrivals.iter().map(|&each| (block_of(each.step), each)).collect();
        let count = self.body.block_count();
        let (merges, arrivals) = (Groups::new(count, &merges), Groups::new(count, &arrivals));
        // No PHI is added to a block of the input here, so each is seen once.
        let blocks = plan.layout.iter().filter(|place| !matches!(place, Place::Flow(_)));
        for block in blocks.map(|&place| self.places.block(place)) {
            let mut next = self.body.first_inst(block);
            while let Some(phi) = next.filter(|&inst| self.body.op(inst) == Op::Phi) {
                next = self.body.next_inst(phi);
                self.route_phi(block, phi, &merges[block], &arrivals[block]);
            }
        }
    }

    fn route_phi(&mut self, block: Block, phi: Value, merges: &[MergeId], arrivals: &[Arrival]) {
        let is_direct = |each: &Arrival| matches!(each.route, Route::Edge(from, _) if each.from == Place::Block(from));
        if arrivals.iter().all(is_direct) {
            return;
        }
        for (from, value) in self.body.incoming(phi) {
            self.edge_values[from] = value.into();
        }
        let (ty, is_divergent) = (self.body.ty(phi), self.uniformity.is_divergent(phi));
        let poison = self.body.poison(ty);
        let mut incoming = Incoming::new();
        for &merge in merges {
            let flow = self.plan.merges[merge].flow;
            let inputs = self.gather(merge, poison, |router, input| router.value(input.route));
            if self.places.block(Place::Flow(flow)) == block {
                return set_incoming(self.body, phi, &inputs);
            }
            let is_in_vgprs = is_divergent && ty.element() != Type::I1;
            let merged =
                if is_in_vgprs { self.carrier(flow, phi, &inputs) } else { self.phi(flow, ty, &inputs, is_divergent) };
            self.merged[merge] = merged.into();
        }
        for arrival in arrivals {
            let value = self.value(arrival.route);
            match arrival.from {
                Place::Flow(flow) if self.plan.flows[flow].stand_in.is_some() => {
                    incoming.extend(self.predecessors(flow).map(|from| (from, value)));
                }
                from => incoming.push((self.places.block(from), value)),
            }
        }
        set_incoming(self.body, phi, &incoming);
    }

    fn value(&self, route: Route) -> Value {
        match route {
            Route::Edge(from, _) => self.edge_values[from].unwrap(),
            Route::Merged(merge) => self.merged[merge].unwrap(),
            Route::BySelector => unreachable!("the PHIs of such a stop have become variables"),
        }
    }

    /// Gives each routed test its condition: true for the lanes that enter a region, or that leave a loop.
    fn route_conditions(&mut self) {
        let plan = self.plan;
        let mut is_needed = SecondaryMap::<MergeId, bool>::with_capacity(plan.merges.len());
        let tests = || plan.tests.iter().filter(|test| !plan.by_selector.contains(test.step));
        let mut pending: Vec<Route> = tests().map(|test| test.route).collect();
        while let Some(route) = pending.pop() {
            if let Route::Merged(merge) = route {
                is_needed[merge] = true;
                let inputs = &plan.merge_inputs[plan.merges[merge].inputs.clone()];
                pending.extend(inputs.iter().filter(|input| !input.is_certain).map(|input| input.route));
            }
        }
        // The value that a condition has for the lanes that are bound for its stop.
        let order = self.order;
        let sense_of = |step| !matches!(order.stops[step], Stop::Repeat(_));
        for (id, merge) in plan.merges.iter().filter(|&(id, _)| is_needed[id]) {
            let sense = sense_of(merge.step);
            let first = plan.merge_inputs[merge.inputs.start];
            // The lanes that did not wait were bound for another stop, so the condition is right for them too.
            if merge.only_waited && !first.is_certain {
                self.merged[id] = self.condition(first.route, sense).into();
                continue;
            }
            let (bound, unbound) = (self.body.bool(sense), self.body.bool(!sense));
            let inputs =
                self.gather(
                    id,
                    unbound,
                    |router, input| {
                        if input.is_certain { bound } else { router.condition(input.route, sense) }
                    },
                );
            self.merged[id] = self.phi(merge.flow, Type::I1, &inputs, true).into();
        }
        for test in tests() {
            let condition = self.condition(test.route, sense_of(test.step));
            let branch = self.body.terminator(self.places.block(test.place));
            self.body.set_operands(branch, &[condition]);
            self.uniformity.set(branch, Some(Cause::Operand(condition)));
        }
    }

    fn condition(&mut self, route: Route, sense: bool) -> Value {
        match route {
            Route::Edge(_, Taken::Always) => self.body.bool(sense),
            Route::Edge(_, Taken::If(condition, taken_if)) if taken_if == sense => condition,
            Route::Edge(block, Taken::If(condition, _)) => self.inverse(block, condition),
            Route::Edge(block, Taken::Case(target)) => self.case(block, target, sense),
            Route::Merged(merge) => self.merged[merge].unwrap(),
            Route::BySelector => unreachable!("the test for such a stop reads the selector"),
        }
    }

    fn case(&mut self, block: Block, target: Block, sense: bool) -> Value {
        let ((selector, cases), first_new) = (&self.switches[&block], self.body.value_count());
        let mut builder = self.body.before_terminator(block);
        let condition = leads_to(&mut builder, *selector, cases, target);
        let condition = if sense { condition } else { builder.not(condition) };
        for test in (first_new..self.body.value_count()).map(Value::new).filter(|&new| !self.body.is_constant(new)) {
            self.uniformity.set(test, Some(Cause::Operand(*selector)));
        }
        condition
    }

    fn inverse(&mut self, block: Block, condition: Value) -> Value {
        if let Some(known) = self.body.as_int(condition) {
            return self.body.bool(known == 0);
        }
        if let (Op::Binary(BinaryOp::Xor), &[inverse, one]) = (self.body.op(condition), self.body.operands(condition))
            && self.body.as_int(one) == Some(1)
        {
            return inverse;
        }
        if self.inverses[block].is_none() {
            let inverse = self.body.before_terminator(block).not(condition);
            self.uniformity.set(inverse, self.uniformity.cause(self.body.terminator(block)));
            self.inverses[block] = inverse.into();
        }
        self.inverses[block].unwrap()
    }

    /// The value from each predecessor of a merge's flow block, which is `absent` if no route comes from there.
    fn gather(
        &mut self,
        merge: MergeId,
        absent: Value,
        mut value_of: impl FnMut(&mut Self, MergeInput) -> Value,
    ) -> Incoming {
        let merge = &self.plan.merges[merge];
        let mut incoming: Incoming = self.predecessors(merge.flow).map(|from| (from, absent)).collect();
        for &input in &self.plan.merge_inputs[merge.inputs.clone()] {
            incoming[input.predecessor].1 = value_of(self, input);
        }
        incoming
    }

    fn predecessors(&self, flow: Flow) -> impl Iterator<Item = Block> {
        let places = &self.plan.flow_predecessors[self.plan.flows[flow].predecessors.clone()];
        places.iter().map(|&place| self.places.block(place))
    }

    /// A PHI in `flow` that carries `incoming` towards the divergent PHI `goal`.
    ///
    /// Its undefined inputs stay, even where one value could stand for all: they say in which lanes the register is
    /// free.
    fn carrier(&mut self, flow: Flow, goal: Value, incoming: &[(Block, Value)]) -> Value {
        let (block, body) = (self.places.block(Place::Flow(flow)), &mut *self.body);
        if incoming.iter().all(|&(_, value)| value == incoming[0].1) {
            return incoming[0].1;
        }
        let agrees = |&phi: &Value| {
            let mut pairs = body.operands(phi).iter().zip(incoming);
            pairs.all(|(&old, &(_, new))| old == new || body.is_undefined(old) || body.is_undefined(new))
        };
        let related = incoming.iter().filter_map(|&(from, value)| self.carriers.get(&(block, from, value)).copied());
        let shared = related.take(MAX_CANDIDATES).find(agrees);
        let ty = body.ty(goal);
        let phi = shared.unwrap_or_else(|| body.before_terminator(block).phi(ty, incoming));
        self.uniformity.set(phi, Some(Cause::Join(block)));
        for (index, &(from, value)) in incoming.iter().enumerate() {
            if !body.is_undefined(value) {
                body.operands_mut(phi)[index] = value;
            }
            // Lanes that will not come back to a loop's header may take its old value with them.
            let wanted = if body.is_undefined(value) { goal } else { value };
            if !body.is_constant(wanted) {
                self.carriers.entry((block, from, wanted)).or_insert(phi);
            }
        }
        phi
    }

    fn phi(&mut self, flow: Flow, ty: Type, incoming: &[(Block, Value)], is_divergent: bool) -> Value {
        let block = self.places.block(Place::Flow(flow));
        only_value(self.body, self.dominators, block, incoming.iter().map(|&(_, value)| value)).unwrap_or_else(|| {
            let phi = self.body.before_terminator(block).phi(ty, incoming);
            self.uniformity.set(phi, is_divergent.then_some(Cause::Join(block)));
            phi
        })
    }
}
