//! Chooses the values that are in registers at the top of a block.
//!
//! A join keeps what all its predecessors keep, so that no edge needs a reload. A loop's header takes what the loop
//! reads soonest, even from memory. A PHI that finds no room lives in memory.

use cranelift_entity::EntityRef;
use gcnc_mir::ssa::{Cell, LoopSpan, Point, Position};
use gcnc_mir::{Inst, Operand};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::plan::Planner;
use super::stores::Site;
use super::values::Recipe;

/// A header looks for the values that its loop reads in this many instructions.
const LOOK_AHEAD: usize = 2000;

/// The live dwords of a PHI's result.
type Dwords = SmallVec<[Cell; 4]>;

impl<'a> Planner<'a> {
    /// In order.
    pub(super) fn choose_entry(&mut self) -> Vec<Cell> {
        let kept = self.kept_by_all_predecessors();
        let mut entry = match self.values.liveness.flow.loop_headed_by(self.block) {
            Some(span) => self.enter_loop(span, kept),
            None => self.enter_join(kept),
        };
        entry.sort_unstable();
        entry
    }

    fn label(&self) -> Point {
        self.values.liveness.points(self.block).start
    }

    fn last_point(&self) -> Point {
        self.values.liveness.points(self.block).end - 1
    }

    fn earlier_predecessors(&self) -> impl Iterator<Item = Position> + Clone {
        self.values.liveness.flow.predecessors[self.block].iter().copied().filter(|&it| it < self.block)
    }

    fn leaves_in_register(&self, block: Position, cell: Cell) -> bool {
        self.plan.blocks[block].ends_with(cell) && !self.states[cell].is_absent_at_exit(block)
    }

    /// In order. What only the second side of a branch reads is dead in the first, which then has no say.
    fn kept_by_all_predecessors(&self) -> Vec<Cell> {
        let liveness = self.values.liveness;
        let (mut others, label) = (self.earlier_predecessors(), self.label());
        let Some(first) = others.next() else { return Vec::new() };
        let is_kept = |&cell: &Cell| {
            let is_dead_after = |block| !liveness.is_live(cell, liveness.points(block).end - 1);
            liveness.is_live(cell, label)
                && liveness.lives[cell].home != self.block
                && (!self.states[cell].is_absent_at_exit(first) || is_dead_after(first))
                && others.clone().all(|it| self.leaves_in_register(it, cell) || is_dead_after(it))
        };
        self.plan.blocks[first].exit.iter().copied().filter(is_kept).collect()
    }

    fn live_phis(&self) -> Vec<(&'a Inst, Dwords)> {
        let is_live = |&cell: &Cell| self.values.liveness.is_live(cell, self.label());
        let result = |phi: &Inst| phi.defs().flat_map(|def| self.values.cells(def)).filter(is_live).collect::<Dwords>();
        self.data(self.block).phis().iter().map(|phi| (phi, result(phi))).filter(|it| !it.1.is_empty()).collect()
    }

    fn merit_at_label(&self, cell: Cell) -> u64 {
        self.merit_of_evicting(cell, self.values.next_use(cell, self.block, self.label()), self.label())
    }

    fn enter_loop(&mut self, span: LoopSpan, kept: Vec<Cell>) -> Vec<Cell> {
        let invariants = kept.iter().copied().chain(self.stored_invariants(span, &kept));
        let mut contenders: Vec<Dwords> = invariants.map(|cell| Dwords::from_slice(&[cell])).collect();
        contenders.extend(self.live_phis().into_iter().map(|(_, result)| result));
        contenders.sort_by_cached_key(|cells| (cells.iter().map(|&cell| self.merit_at_label(cell)).min(), cells[0]));

        let mut entry = Vec::new();
        for cells in contenders {
            let is_phi = self.values.liveness.lives[cells[0]].home == self.block;
            if entry.len() + cells.len() > self.room.size() {
                if is_phi {
                    self.plan.born_spilled.insert(self.values.of[cells[0]].vreg);
                } else if kept.binary_search(&cells[0]).is_ok() {
                    self.plan.stores.note_eviction(self.values, cells[0], Site { block: self.block, index: 0 });
                }
                continue;
            }
            if !is_phi && kept.binary_search(&cells[0]).is_err() {
                self.states[cells[0]].fetched_in.push(self.block);
            }
            entry.extend(cells);
        }
        entry
    }

    /// The first values that the loop reads and that are in no register before it.
    fn stored_invariants(&self, span: LoopSpan, kept: &[Cell]) -> Vec<Cell> {
        let (values, liveness) = (self.values, self.values.liveness);
        let blocks = (span.header.index()..=span.last.index()).map(|it| self.data(Position::new(it)));
        let insts = blocks.flat_map(|data| &data.insts).take(LOOK_AHEAD);
        let mut seen = FxHashSet::default();
        let is_wanted = |&cell: &Cell| {
            liveness.lives[cell].start < self.label()
                && values.of[cell].recipe != Recipe::Recompute
                && liveness.is_live(cell, self.label())
                && kept.binary_search(&cell).is_err()
                && seen.insert(cell)
        };
        insts.flat_map(Inst::uses).flat_map(|reg| values.cells(reg)).filter(is_wanted).take(self.room.size()).collect()
    }

    /// A PHI's registers are written at the end of each predecessor, so each must have room for them.
    fn enter_join(&mut self, kept: Vec<Cell>) -> Vec<Cell> {
        let mut phis = self.live_phis();
        if phis.is_empty() {
            return kept;
        }
        phis.sort_by_cached_key(|(phi, result)| (self.stored_inputs(phi), self.merit_at_label(result[0])));
        let mut taken: FxHashMap<Position, usize> =
            self.earlier_predecessors().map(|from| (from, self.taken_at_end(from, &kept))).collect();
        let (mut entry, mut inherited) = (kept, FxHashSet::default());
        for (phi, result) in phis {
            let flow = &self.values.liveness.flow;
            let costs: SmallVec<[(Position, usize); 4]> = (phi.phi_inputs())
                .map(|(value, from)| (value, flow.position(from)))
                .map(|(value, from)| (from, self.new_registers(value, from, result.len(), &mut inherited)))
                .collect();
            let fits = |&(from, cost): &(Position, usize)| {
                cost == 0 || taken.get(&from).is_some_and(|taken| taken + cost <= self.room.size())
            };
            // Loading an input is in vain if the result only goes on to another block, and may be stored again there.
            let is_read_here = self.values.next_use(result[0], self.block, self.label()) < self.last_point();
            let most_stored = if is_read_here { costs.len() - 1 } else { 0 };
            if self.stored_inputs(phi) > most_stored || !costs.iter().all(fits) {
                self.plan.born_spilled.insert(self.values.of[result[0]].vreg);
                continue;
            }
            costs.into_iter().for_each(|(from, cost)| *taken.entry(from).or_default() += cost);
            entry.extend(result);
        }
        entry
    }

    /// How many inputs of `phi` would have to be loaded.
    fn stored_inputs(&self, phi: &Inst) -> usize {
        let values = self.values;
        let is_stored = |&(value, from): &(Operand, _)| {
            let is_loaded = |cell: Cell| {
                !matches!(values.of[cell].recipe, Recipe::Constant(_))
                    && !self.leaves_in_register(values.liveness.flow.position(from), cell)
            };
            value.reg().is_some_and(|reg| values.cells(reg).any(is_loaded))
        };
        phi.phi_inputs().filter(is_stored).count()
    }

    fn forks(&self, block: Position) -> bool {
        self.data(block).successors.len() > 1
    }

    /// The registers that are not free for PHIs: all that a fork ends with, since its other successor may need them.
    fn taken_at_end(&self, from: Position, kept: &[Cell]) -> usize {
        let exit = self.plan.blocks[from].exit.iter().filter(|&&cell| !self.states[cell].is_absent_at_exit(from));
        exit.filter(|cell| self.forks(from) || kept.binary_search(cell).is_ok()).count()
    }

    /// What a PHI of `dwords` adds to those. At a fork, one PHI can inherit the register of an input that it ends.
    fn new_registers(
        &self,
        value: Operand,
        from: Position,
        dwords: usize,
        inherited: &mut FxHashSet<(Position, Cell)>,
    ) -> usize {
        let reg = match value {
            Operand::Undef { .. } => return 0,
            Operand::Reg(reg) if self.forks(from) => reg,
            _ => return dwords,
        };
        let is_inherited = |&cell: &Cell| {
            self.leaves_in_register(from, cell)
                && !self.values.liveness.is_live(cell, self.label())
                && inherited.insert((from, cell))
        };
        dwords.saturating_sub(self.values.cells(reg).filter(is_inherited).count())
    }
}
