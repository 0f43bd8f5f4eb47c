//! Finds the one place at which each spilled value is stored.
//!
//! That is the last place that dominates all its evictions and reloads, outside the loops that do not define it. So a
//! value that a loop only reads, or only passes through, is stored before the loop, and one that it computes after it.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gcnc_graph::DominatorTree;
use gcnc_mir::ssa::{Cell, Position};
use gcnc_mir::{Block, Function, VReg};

use super::values::{MAX_LOOPS, Recipe, Values};

/// The place before an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub block: Position,
    pub index: usize,
}

impl Site {
    pub fn end_of(block: Position) -> Self {
        Self { block, index: usize::MAX }
    }
}

pub struct Stores {
    dominators: DominatorTree<Block>,
    latest: SecondaryMap<VReg, Option<Site>>,
    /// The cells that something reads from memory.
    pub is_read: EntitySet<Cell>,
}

impl Stores {
    pub fn new(function: &Function) -> Self {
        Self { dominators: DominatorTree::new(&function.cfg()), latest: SecondaryMap::new(), is_read: EntitySet::new() }
    }

    pub fn dominates(&self, values: &Values, above: Position, below: Position) -> bool {
        self.dominators.dominates(block_at(values, above), block_at(values, below))
    }

    pub fn note_read(&mut self, values: &Values, cell: Cell, site: Site) {
        if !matches!(values.of[cell].recipe, Recipe::Constant(_)) {
            self.is_read.insert(cell);
            self.note_eviction(values, cell, site);
        }
    }

    pub fn note_eviction(&mut self, values: &Values, cell: Cell, site: Site) {
        let vreg = values.of[cell].vreg;
        self.latest[vreg] = Some(self.latest[vreg].map_or(site, |earlier| self.before_both(values, earlier, site)));
    }

    /// The registers to store, in the order of their sites.
    pub fn sites(&self, function: &Function, values: &Values) -> Vec<(Site, VReg)> {
        let mut cells: Vec<Cell> = self.is_read.iter().collect();
        cells.dedup_by_key(|&mut cell| values.of[cell].vreg);
        let limits: Vec<Limits> = function.layout.iter().map(|&block| Limits::of(function, block, values)).collect();
        let site_of = |cell| (self.site_of(values, cell, &limits), values.of[cell].vreg);
        let mut sites: Vec<_> = cells.into_iter().map(site_of).collect();
        sites.sort_unstable();
        sites
    }

    fn site_of(&self, values: &Values, cell: Cell, limits: &[Limits]) -> Site {
        let life = &values.liveness.lives[cell];
        let index = (life.start - values.liveness.points(life.home).start) as usize;
        let after_definition = Site { block: life.home, index: index.max(limits[life.home.index()].first) };
        let latest = self.latest[values.of[cell].vreg].and_then(|site| self.hoist(values, site, life.home));
        let Some(Site { block, index }) = latest else { return after_definition };
        let limits = &limits[block.index()];
        let site = Site { block, index: index.min(limits.closing).max(limits.first) };
        if site < after_definition || site.index > limits.first_switch { after_definition } else { site }
    }

    /// Moves `site` out of the loops that `home` is not in. Also out of a block between the two sides of a branch,
    /// where a vector move would keep the sides from sharing registers.
    fn hoist(&self, values: &Values, mut site: Site, home: Position) -> Option<Site> {
        let flow = &values.liveness.flow;
        for _ in 0..MAX_LOOPS {
            let foreign_loop = flow.loops_around(site.block).next().filter(|it| !it.contains(home));
            let is_between =
                values.file.is_per_lane() && flow.elses[site.block.index()].is_some() && site.block != home;
            let Some(avoided) = foreign_loop.map(|it| it.header).or(is_between.then_some(site.block)) else {
                return self.dominates(values, home, site.block).then_some(site);
            };
            let above = flow.position(self.dominators.immediate_dominator(block_at(values, avoided))?);
            site = self.before_both(values, site, Site::end_of(above));
        }
        None
    }

    fn before_both(&self, values: &Values, one: Site, other: Site) -> Site {
        let common = self.dominators.common_dominator(block_at(values, one.block), block_at(values, other.block));
        let block = common.map_or(Position::default(), |block| values.liveness.flow.position(block));
        [one, other].into_iter().filter(|site| site.block == block).min().unwrap_or(Site::end_of(block))
    }
}

fn block_at(values: &Values, position: Position) -> Block {
    values.liveness.spans[position.index()].block
}

/// The indices between which a block can take a store.
struct Limits {
    first: usize,
    closing: usize,
    /// After this write of EXEC, other lanes may be on than those that hold the value.
    first_switch: usize,
}

impl Limits {
    fn of(function: &Function, block: Block, values: &Values) -> Self {
        let data = &function.blocks[block];
        let closing = data.first_terminator();
        if !values.file.is_per_lane() {
            return Self { first: data.phis().len(), closing, first_switch: usize::MAX };
        }
        let first = data.body_start();
        let first_switch = (first..closing).find(|&index| function.writes_exec(&data.insts[index]));
        Self { first, closing, first_switch: first_switch.unwrap_or(usize::MAX) }
    }
}
