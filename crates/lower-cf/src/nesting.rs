//! Which blocks lie inside loops and divergent regions, read off the layout of a lowered function.

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Block, Function, InstFlags};
use gcnc_target::Opcode;

pub(crate) struct Nesting {
    positions: SecondaryMap<Block, usize>,
    /// By position: some lanes of the wave may be waiting elsewhere.
    has_waiting_lanes: Vec<bool>,
    /// By position: in a divergent region, or in a loop of any kind.
    is_enclosed: Vec<bool>,
}

impl Nesting {
    pub fn new(function: &Function) -> Self {
        let mut positions = SecondaryMap::with_capacity(function.blocks.len());
        for (position, &block) in function.layout.iter().enumerate() {
            positions[block] = position;
        }
        // For each position, the end of the longest stretch that starts there.
        let (mut divergent, mut any) = (vec![0; function.layout.len() + 1], vec![0; function.layout.len() + 1]);
        for (position, &block) in function.layout.iter().enumerate() {
            let data = &function.blocks[block];
            for inst in &data.insts[data.first_terminator()..] {
                let Some(target) = inst.branch_target().map(|target| positions[target]) else { continue };
                let is_divergent = inst.is(Opcode::SCbranchExecz) || inst.is(Opcode::SCbranchExecnz);
                // The block of an `Else` is between two regions, and so within the whole.
                let is_else = data.insts.iter().any(|inst| inst.flags.contains(InstFlags::ENTERS_ELSE));
                let stretch = match target > position {
                    true if is_divergent => position + usize::from(!is_else)..target,
                    true => continue,
                    false => target..position + 1,
                };
                any[stretch.start] = stretch.end.max(any[stretch.start]);
                if is_divergent {
                    divergent[stretch.start] = stretch.end.max(divergent[stretch.start]);
                }
            }
        }
        Self { positions, has_waiting_lanes: cover(&divergent), is_enclosed: cover(&any) }
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[block]
    }

    pub fn has_waiting_lanes(&self, block: Block) -> bool {
        self.has_waiting_lanes[self.positions[block]]
    }

    /// The first position from `position` on that is outside all loops and regions. It may be the end of the layout.
    pub fn next_outside(&self, position: usize) -> usize {
        position + self.is_enclosed[position..].iter().take_while(|&&is_enclosed| is_enclosed).count()
    }
}

fn cover(ends: &[usize]) -> Vec<bool> {
    let mut reach = 0;
    let is_covered = |(position, &end): (usize, &usize)| {
        reach = end.max(reach);
        position < reach
    };
    ends.iter().enumerate().map(is_covered).collect()
}
