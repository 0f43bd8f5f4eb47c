//! Decides which values are in registers at each point, in one walk over the blocks.
//!
//! Within a block this is Belady's rule, with distances weighted by what it costs to get a value back.
//! [`entry`](super::entry) chooses what each block starts with, and a latch fetches what its header expects.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gcnc_mir::ssa::{Cell, Point, Position};
use gcnc_mir::{BlockData, Function, Inst, LateSources, Pseudo, RegOperand, VReg};
use gcnc_target::{Features, RegMask};
use smallvec::SmallVec;

use super::stores::{Site, Stores};
use super::values::{MAX_LOOPS, Recipe, Values, is_copy};
use crate::pool::Room;

type Cells = SmallVec<[Cell; 32]>;

/// How an instruction gets a value that is in no register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Into a register, from its slot or as a constant.
    Reload,
    Recompute,
    /// The instruction reads the slot or the constant itself.
    Direct,
}

#[derive(Clone, Copy)]
pub struct Fetch {
    /// The index of the instruction that it precedes.
    pub index: usize,
    pub cell: Cell,
    pub route: Route,
}

/// The lists of cells are those in registers, in order.
#[derive(Clone, Default)]
pub struct BlockPlan {
    pub entry: Vec<Cell>,
    pub exit: Vec<Cell>,
    pub fetches: Vec<Fetch>,
    /// In a loop's header, the cells of `entry` that may come round under another name, and so need a PHI.
    pub carried: Vec<Cell>,
}

impl BlockPlan {
    pub fn ends_with(&self, cell: Cell) -> bool {
        self.exit.binary_search(&cell).is_ok()
    }
}

pub struct Plan {
    pub blocks: SecondaryMap<Position, BlockPlan>,
    /// The results of PHIs, and those in fixed registers, that go straight to memory.
    pub born_spilled: EntitySet<VReg>,
    pub stores: Stores,
}

impl Plan {
    pub fn new(function: &Function, values: &Values, room: Room) -> Self {
        let mut planner = Planner {
            function,
            values,
            room,
            plan: Plan { blocks: SecondaryMap::new(), born_spilled: EntitySet::new(), stores: Stores::new(function) },
            states: SecondaryMap::with_capacity(values.of.len()),
            residents: Vec::new(),
            block: Position::default(),
            index: 0,
            pin: 0,
        };
        for position in (0..function.layout.len()).map(Position::new) {
            planner.plan_block(position);
        }
        planner.finish()
    }
}

#[derive(Clone, Default)]
pub struct CellState {
    is_resident: bool,
    was_evicted: bool,
    /// It stays for as long as this equals [`Planner::pin`].
    pin: u32,
    last_use: Point,
    /// Where it came to a register in this block, or was last read there.
    seen_at: Point,
    /// The first read after `seen_at`. Most blocks evict nothing, so it is found only when asked for.
    next_use: Option<u32>,
    /// The blocks in which it came back to a register, in order.
    pub fetched_in: Vec<Position>,
    /// From the header of a loop that did not read it, to the block where it was evicted: it left before that loop.
    absences: Vec<Range<Position>>,
}

impl CellState {
    fn note_absence(&mut self, blocks: Range<Position>) {
        while self.absences.pop_if(|last| last.start >= blocks.start).is_some() {}
        match self.absences.last_mut() {
            Some(last) if last.end >= blocks.start => last.end = last.end.max(blocks.end),
            _ => self.absences.push(blocks),
        }
    }

    fn absence_around(&self, block: Position) -> Option<&Range<Position>> {
        self.absences.get(self.absences.partition_point(|it| it.start <= block).checked_sub(1)?)
    }

    fn is_absent_at_entry(&self, block: Position) -> bool {
        self.absence_around(block).is_some_and(|it| block <= it.end)
    }

    pub fn is_absent_at_exit(&self, block: Position) -> bool {
        self.absence_around(block).is_some_and(|it| block < it.end)
    }
}

pub struct Planner<'a> {
    pub function: &'a Function,
    pub values: &'a Values<'a>,
    pub room: Room,
    pub plan: Plan,
    pub states: SecondaryMap<Cell, CellState>,
    residents: Vec<Cell>,
    pub block: Position,
    /// Of the instruction in hand.
    index: usize,
    pin: u32,
}

impl<'a> Planner<'a> {
    pub fn data(&self, block: Position) -> &'a BlockData {
        &self.function.blocks[self.function.layout[block.index()]]
    }

    fn point(&self) -> Point {
        self.values.liveness.point_of(self.block, self.index)
    }

    fn plan_block(&mut self, block: Position) {
        let data = self.data(block);
        (self.block, self.index) = (block, data.phis().len());
        self.residents.drain(..).for_each(|cell| self.states[cell].is_resident = false);
        let entry = self.choose_entry();
        let label = self.values.liveness.points(block).start;
        entry.iter().for_each(|&cell| self.admit(cell, label));
        self.plan.blocks[block].entry = entry;

        let (body, closing) = (data.body_start(), data.first_terminator());
        for index in self.index..=data.insts.len() {
            self.index = index;
            if index == closing {
                self.prepare_back_edges();
            }
            let Some(inst) = data.insts.get(index) else { break };
            let switches_lanes =
                self.values.file.is_per_lane() && (body..closing).contains(&index) && self.function.writes_exec(inst);
            if switches_lanes && self.function.opens_wide_section(inst) {
                self.forget_fetches();
                self.prepare_wide_section(&data.insts[index + 1..]);
                continue;
            }
            self.plan_inst(inst);
            if switches_lanes {
                self.forget_fetches();
            }
        }
        self.plan.blocks[block].exit = self.residents.clone();
        self.plan.blocks[block].exit.sort_unstable();
    }

    fn plan_inst(&mut self, inst: &Inst) {
        let (function, values, point) = (self.function, self.values, self.point());
        let mut reads = Cells::new();
        for reg in inst.uses() {
            self.gather_reads(inst, reg, &mut reads);
        }
        self.require(&reads, 0);

        // A source that the results may overlap gives its register up first.
        let tied = function.tied_operands(inst);
        let is_early = !tied.is_empty() || function.late_sources(inst) == LateSources::All;
        let tied_sources = tied.iter().filter_map(|&(_, source)| inst.operands[source].reg());
        tied_sources.flat_map(|reg| values.cells(reg)).for_each(|cell| self.pass_reader(cell));
        if !is_early {
            reads.iter().for_each(|&cell| self.pass_reader(cell));
            self.pin += 1;
        }
        let clobbered = self.clobbered_by(inst);
        if !clobbered.is_empty() {
            self.evict_down_to(self.room.beside(clobbered));
        }
        let results = self.results_in_registers(inst);
        self.evict_down_to(self.room.size().saturating_sub(results.len()));
        if is_early {
            reads.iter().for_each(|&cell| self.pass_reader(cell));
        }
        for cell in results.into_iter().filter(|&cell| values.liveness.is_live(cell, point)) {
            self.admit(cell, point);
        }
    }

    /// Adds the cells of `reg` that `inst` needs in registers, or finds there.
    fn gather_reads(&mut self, inst: &Inst, reg: RegOperand, reads: &mut Cells) {
        let values = self.values;
        let is_only_stored = |cell: Cell| !self.states[cell].is_resident && values.of[cell].recipe == Recipe::Load;
        let is_moved = is_copy(inst) || reg.fixed.is_some() && values.cells(reg).all(is_only_stored);
        for cell in values.cells(reg) {
            if is_moved && !self.states[cell].is_resident && !self.can_recompute(cell) {
                self.fetch(cell, Route::Direct);
            } else {
                reads.push(cell);
            }
        }
    }

    fn clobbered_by(&self, inst: &Inst) -> RegMask {
        let file = self.values.file;
        let named = inst.defs().filter_map(RegOperand::physical).filter(|it| it.first.file() == file);
        let by_call = if inst.is(Pseudo::Call) { inst.clobbered_by_call()[file] } else { RegMask::EMPTY };
        named.fold(by_call, |all, range| all | range.into())
    }

    /// More inputs or results than the file holds go from their fixed registers straight to memory.
    fn results_in_registers(&mut self, inst: &Inst) -> Cells {
        let mut results = Cells::new();
        for def in inst.defs() {
            let overflows = results.len() + usize::from(def.dwords) > self.room.size();
            match def.vreg() {
                Some(vreg) if overflows && def.fixed.is_some() && self.values.cells(def).next().is_some() => {
                    self.plan.born_spilled.insert(vreg);
                }
                _ => results.extend(self.values.cells(def)),
            }
        }
        results
    }

    /// Nothing can be reloaded while lanes are on that hold other values, so the section's sources come first.
    fn prepare_wide_section(&mut self, rest: &[Inst]) {
        let section = rest.iter().take_while(|inst| !self.function.writes_exec(inst));
        let reads: Cells = section.flat_map(Inst::uses).flat_map(|reg| self.values.cells(reg)).collect();
        self.require(&reads, 0);
    }

    /// A reload fills only the lanes that are on, so it is of no use once others are.
    fn forget_fetches(&mut self) {
        let is_fetched = |&cell: &Cell| self.states[cell].fetched_in.last() == Some(&self.block);
        let fetched: Cells = self.residents.iter().copied().filter(is_fetched).collect();
        fetched.into_iter().for_each(|cell| self.evict(cell));
    }

    /// Brings back what the headers that this block jumps to expect in registers.
    fn prepare_back_edges(&mut self) {
        let (values, liveness) = (self.values, self.values.liveness);
        let this = self.function.layout[self.block.index()];
        let (mut expected, mut new_registers) = (Cells::new(), 0);
        let successors = self.data(self.block).successors.iter().map(|&it| liveness.flow.position(it));
        let latch = self.block;
        for header in successors.filter(|&it| it <= latch) {
            self.leave_out_idle_values(header);
            let is_invariant =
                |&cell: &Cell| liveness.lives[cell].home != header && !self.states[cell].is_absent_at_entry(header);
            expected.extend(self.plan.blocks[header].entry.iter().copied().filter(is_invariant));
            for phi in self.data(header).phis().iter().filter(|phi| self.is_phi_in_registers(phi)) {
                let input = phi.phi_inputs().find(|input| input.1 == this).and_then(|input| input.0.reg());
                let known = expected.len();
                let is_defined = |&cell: &Cell| liveness.lives[cell].start < self.point();
                expected.extend(input.into_iter().flat_map(|reg| values.cells(reg)).filter(is_defined));
                if expected.len() == known {
                    new_registers += phi.defs().map(|def| usize::from(def.dwords)).sum::<usize>();
                }
            }
        }
        if !expected.is_empty() || new_registers > 0 {
            self.require(&expected, new_registers);
        }
    }

    /// What the loop has evicted without reading it need not come back: it leaves before the loop.
    fn leave_out_idle_values(&mut self, header: Position) {
        let liveness = self.values.liveness;
        for &cell in &self.plan.blocks[header].entry {
            let state = &mut self.states[cell];
            if !state.is_resident && state.last_use.max(liveness.lives[cell].start) < liveness.points(header).start {
                state.note_absence(header..self.block);
            }
        }
    }

    fn is_phi_in_registers(&self, phi: &Inst) -> bool {
        let first = phi.defs().flat_map(|def| self.values.cells(def)).next();
        first.is_some_and(|cell| !self.plan.born_spilled.contains(self.values.of[cell].vreg))
    }

    /// Puts `cells` in registers and pins them there, with `spare` registers left over.
    fn require(&mut self, cells: &[Cell], spare: usize) {
        self.pin += 1;
        let mut missing = SmallVec::<[(Cell, Route); 16]>::new();
        let mut pinned = Cells::from_slice(cells);
        for &cell in cells {
            let is_new = std::mem::replace(&mut self.states[cell].pin, self.pin) != self.pin;
            if !is_new || self.states[cell].is_resident {
                continue;
            }
            let route = if self.can_recompute(cell) { Route::Recompute } else { Route::Reload };
            if route == Route::Recompute {
                let sources = self.values.definition(self.function, cell).uses();
                pinned.extend(sources.flat_map(|reg| self.values.cells(reg)));
            }
            missing.push((cell, route));
        }
        let point = self.point();
        for cell in pinned {
            (self.states[cell].pin, self.states[cell].last_use) = (self.pin, point);
        }
        self.evict_down_to(self.room.size().saturating_sub(missing.len() + spare));
        missing.sort_unstable_by_key(|it| it.0);
        for (cell, route) in missing {
            self.fetch(cell, route);
            self.states[cell].fetched_in.push(self.block);
            self.admit(cell, point - 1);
        }
    }

    /// A scalar source changes on every turn of a loop, also for the lanes that have left it.
    fn can_recompute(&self, cell: Cell) -> bool {
        let (values, liveness) = (self.values, self.values.liveness);
        if values.of[cell].recipe != Recipe::Recompute {
            return false;
        }
        let is_at_hand = |source: Cell| match values.of[source].is_candidate {
            true => self.states[source].is_resident,
            false => !liveness.lives[source].is_whole_wave && liveness.is_live(source, self.point() - 1),
        };
        liveness.flow.loops_around(liveness.lives[cell].home).next().is_none_or(|it| it.contains(self.block))
            && values.definition(self.function, cell).uses().flat_map(|reg| liveness.cells.of(reg)).all(is_at_hand)
    }

    fn fetch(&mut self, cell: Cell, route: Route) {
        self.plan.blocks[self.block].fetches.push(Fetch { index: self.index, cell, route });
        if route != Route::Recompute {
            self.plan.stores.note_read(self.values, cell, Site { block: self.block, index: self.index });
        }
    }

    fn admit(&mut self, cell: Cell, now: Point) {
        let state = &mut self.states[cell];
        (state.is_resident, state.seen_at, state.next_use) = (true, now, None);
        self.residents.push(cell);
    }

    /// Steps over the instruction in hand, which reads `cell`.
    fn pass_reader(&mut self, cell: Cell) {
        let point = self.point();
        if self.values.liveness.is_live(cell, point) {
            (self.states[cell].seen_at, self.states[cell].next_use) = (point, None);
        } else {
            self.release(cell);
        }
    }

    fn release(&mut self, cell: Cell) {
        self.states[cell].is_resident = false;
        if let Some(place) = self.residents.iter().rposition(|&it| it == cell) {
            self.residents.swap_remove(place);
        }
    }

    /// The dwords of a tuple that are next read together leave together.
    fn evict_down_to(&mut self, most: usize) {
        while self.residents.len() > most {
            self.find_next_uses();
            let unpinned = self.residents.iter().copied().filter(|&cell| self.states[cell].pin != self.pin);
            let merit = |cell: Cell| Some(self.merit_of_evicting(cell, self.states[cell].next_use?, self.point()));
            let by_merit = |&cell: &Cell| (merit(cell), cell);
            let Some(victim) = unpinned.max_by_key(by_merit) else { return };
            let (vreg, next_use) = (self.values.of[victim].vreg, self.states[victim].next_use);
            for cell in self.values.cells(RegOperand::virt(vreg, self.function.vregs[vreg].dwords)) {
                let state = &self.states[cell];
                if state.is_resident && state.pin != self.pin && state.next_use == next_use {
                    self.evict(cell);
                }
            }
        }
    }

    fn find_next_uses(&mut self) {
        for &cell in &self.residents {
            let CellState { next_use, seen_at, .. } = &mut self.states[cell];
            next_use.get_or_insert_with(|| self.values.next_use(cell, self.block, *seen_at));
        }
    }

    /// How long a register would be free, for the instructions that it would cost.
    pub fn merit_of_evicting(&self, cell: Cell, next_use: u32, now: Point) -> u64 {
        let (value, liveness) = (&self.values.of[cell], self.values.liveness);
        let distance = u64::from(next_use.saturating_sub(now)) + 1;
        if value.is_anchored {
            return distance.ilog2().into();
        }
        let is_invariant = || {
            let innermost = liveness.flow.loops_around(self.block).next();
            innermost.is_some_and(|it| !it.contains(liveness.lives[cell].home))
        };
        let moves_at_once = self.values.file.is_per_lane()
            && self.function.vregs[value.vreg].dwords >= 4
            && self.function.target.has(Features::ARCHITECTED_SCRATCH);
        let cheapness = if matches!(value.recipe, Recipe::Constant(_)) || self.can_recompute(cell) {
            16
        } else {
            let needs_no_store = self.states[cell].was_evicted || is_invariant();
            (1 + u64::from(needs_no_store)) * if moves_at_once { 3 } else { 1 }
        };
        32 * distance * cheapness
    }

    fn evict(&mut self, cell: Cell) {
        self.release(cell);
        self.plan.stores.note_eviction(self.values, cell, Site { block: self.block, index: self.index });
        let (liveness, state) = (self.values.liveness, &mut self.states[cell]);
        state.was_evicted = true;
        let touched = state.last_use.max(liveness.lives[cell].start);
        let around = liveness.flow.loops_around(self.block).take(MAX_LOOPS);
        if let Some(idle) = around.take_while(|it| touched < liveness.points(it.header).start).last() {
            state.note_absence(idle.header..self.block);
        }
    }

    /// Settles what only the whole walk shows: who was absent, what loops carry, and which PHIs read memory.
    fn finish(mut self) -> Plan {
        let positions = || (0..self.function.layout.len()).map(Position::new);
        for position in positions() {
            let block = &mut self.plan.blocks[position];
            block.entry.retain(|&cell| !self.states[cell].is_absent_at_entry(position));
            block.exit.retain(|&cell| !self.states[cell].is_absent_at_exit(position));
        }
        let (values, flow) = (self.values, &self.values.liveness.flow);
        for position in positions() {
            let carried = self.carried_by(position);
            let mut inputs: Vec<(Cell, Position)> = Vec::new();
            inputs
                .extend(carried.iter().flat_map(|&cell| flow.predecessors[position].iter().map(move |&it| (cell, it))));
            for (value, from) in self.data(position).phis().iter().flat_map(Inst::phi_inputs) {
                let cells = value.reg().into_iter().flat_map(|reg| values.cells(reg));
                inputs.extend(cells.map(|cell| (cell, flow.position(from))));
            }
            for (cell, from) in inputs.into_iter().filter(|&(cell, from)| !self.plan.blocks[from].ends_with(cell)) {
                self.plan.stores.note_read(values, cell, Site::end_of(from));
            }
            self.plan.blocks[position].carried = carried;
        }
        self.plan
    }

    /// In a cycle with several entries, a name from before the header need not dominate it.
    fn carried_by(&self, header: Position) -> Vec<Cell> {
        let liveness = self.values.liveness;
        let Some(span) = liveness.flow.loop_headed_by(header) else { return Vec::new() };
        let dominates = |&latch: &Position| latch < header || self.plan.stores.dominates(self.values, header, latch);
        let is_reducible = liveness.flow.predecessors[header].iter().all(dominates);
        let is_renamed = |&cell: &Cell| {
            let fetched_in = &self.states[cell].fetched_in;
            let since = if is_reducible { fetched_in.partition_point(|&it| it < header) } else { 0 };
            liveness.lives[cell].home != header && fetched_in.get(since).is_some_and(|&it| it <= span.last)
        };
        self.plan.blocks[header].entry.iter().copied().filter(is_renamed).collect()
    }
}
