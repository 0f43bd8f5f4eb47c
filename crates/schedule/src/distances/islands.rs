//! Leads far branches to their targets over islands of jumps, which needs no register.
//!
//! ```text
//!     s_cbranch_scc0 far           s_cbranch_scc0 a
//!     ...                          ...
//!                                  s_branch b
//!                              a:  s_branch far
//!     ...                      b:  ...
//! far:                         far:
//! ```

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Block, Function, Inst};
use gcnc_target::{Effects, Features, Opcode};

use super::ruler::{BRANCH_BYTES, bytes};
use crate::branches::{retarget, settle_exits, spell_out_jump, split_block, with_next};
use crate::dataflow::issues;
use crate::insts::{jump, wait_for_stores};

/// A hop spans one stretch and the islands at both of its ends.
#[cold]
pub fn hop_over_islands(function: &mut Function, reach: usize) {
    let stretches = cut_into_stretches(function, reach / 4);
    build_islands(function, stretches, reach / 4);
}

/// Splits the code into runs of blocks of about `length` bytes, with every jump spelt out.
fn cut_into_stretches(function: &mut Function, length: usize) -> Vec<Vec<Block>> {
    let mut stretches = Vec::new();
    let (mut stretch, mut filled, mut bound) = (Vec::new(), 0, 0usize);
    for (block, next) in with_next(&std::mem::take(&mut function.layout)) {
        spell_out_jump(&mut function.blocks[block], next);
        let insts = &function.blocks[block].insts;
        let mut cuts = Vec::new();
        for (place, issue) in issues(insts) {
            let follows_branch = place > 0 && insts[place - 1].is_terminator();
            if filled >= length && bound == 0 && !follows_branch {
                cuts.push(place);
                filled = 0;
            }
            bound = instructions_bound_to(&issue[0]).max(bound.saturating_sub(1));
            filled += issue.iter().map(|inst| bytes(function, inst)).sum::<usize>();
        }
        stretch.push(block);
        // The jump over the island would complete this hazard.
        let cure = function.target.has(Features::LDS_BRANCH_VMEM_HAZARD).then(|| wait_for_stores(0));
        for piece in split_block(function, block, &cuts, cure.as_ref()) {
            stretches.push(std::mem::replace(&mut stretch, vec![piece]));
        }
    }
    stretches.push(stretch);
    stretches
}

/// At most how many instructions after `inst` must stay next to it.
fn instructions_bound_to(inst: &Inst) -> usize {
    match inst.opcode() {
        Some(Opcode::SClause) => usize::from(inst.mods.simm16() & 63) + 1,
        // Those that use the address, each perhaps after a wait.
        Some(Opcode::SGetpcB64) => 8,
        Some(Opcode::SNop) => 1,
        _ => 0,
    }
}

/// Puts an island after each stretch but the last, and leads the branches that leave their neighbourhood over them.
fn build_islands(function: &mut Function, stretches: Vec<Vec<Block>>, island_bytes: usize) {
    let mut stretch_of: SecondaryMap<Block, usize> = SecondaryMap::new();
    for (index, stretch) in stretches.iter().enumerate() {
        stretch.iter().for_each(|&block| stretch_of[block] = index);
    }
    // For each island, its jump towards each target.
    let mut islands: Vec<BTreeMap<Block, Block>> = vec![BTreeMap::new(); stretches.len()];
    for (from, block) in stretches.iter().enumerate().flat_map(|(index, all)| all.iter().map(move |b| (index, *b))) {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        for branch in insts.iter_mut().filter(|inst| inst.has(Effects::BRANCH)) {
            retarget(branch, |target| {
                let to = stretch_of[target];
                if from.abs_diff(to) <= 1 {
                    return target;
                }
                // From the island nearest the target back to the one nearest the branch.
                let crossed = (0..from.abs_diff(to)).map(|hop| if to > from { to - 1 - hop } else { to + hop });
                crossed.fold(target, |next, island| {
                    let is_full = islands[island].len() * BRANCH_BYTES > 2 * island_bytes;
                    match islands[island].get(&target) {
                        Some(&hop) => hop,
                        None if is_full => next,
                        None => {
                            let hop = function.new_block();
                            function.blocks[hop].insts.push(jump(next));
                            islands[island].insert(target, hop);
                            hop
                        }
                    }
                })
            });
        }
        function.blocks[block].insts = insts;
    }
    let blocks = |(stretch, island): (Vec<Block>, BTreeMap<_, Block>)| stretch.into_iter().chain(island.into_values());
    function.layout = stretches.into_iter().zip(islands).flat_map(blocks).collect();
    with_next(&function.layout).for_each(|(block, next)| settle_exits(&mut function.blocks[block], next));
}
