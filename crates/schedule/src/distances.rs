//! Settles what depends on the distance between instructions. Nothing may be inserted afterwards.
//!
//! A relative address gets the distance from its `s_getpc_b64` as an addend. A branch that may not reach its target
//! hops there over islands of jumps, which needs no register.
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
use gcnc_mir::{AsmPiece, Block, Function, Inst, Op, Operand, Pseudo, Relocation};
use gcnc_target::{Effects, Features, Opcode, Unit};

use crate::branches::{recompute_successors, retarget, spell_out_jumps, use_fall_through};
use crate::dataflow::issues;
use crate::insts::{jump, wait_for_stores};

/// How far a branch reaches, in bytes.
const REACH: usize = 4 << 15;
/// No instruction is longer.
const LONGEST_INST: usize = 20;
/// With the `s_nop` that may follow it.
const BRANCH_BYTES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a branch cannot reach its target: too many branches, or too much inline assembly, lie in between")]
pub struct Error;

pub fn fix_distances(function: &mut Function) -> Result<(), Error> {
    fix_distances_within(function, REACH)
}

pub(crate) fn fix_distances_within(function: &mut Function, reach: usize) -> Result<(), Error> {
    for &block in &function.layout {
        anchor_addresses(&mut function.blocks[block].insts);
    }
    if function.layout.len() > 1 && !all_branches_reach(function, reach) {
        // A hop spans one stretch and the islands at both of its ends.
        let stretches = cut_into_stretches(function, reach / 4);
        build_islands(function, stretches, reach / 4);
        if !all_branches_reach(function, reach) {
            return Err(Error);
        }
    }
    Ok(())
}

/// A relocation counts from its literal, and `s_getpc_b64` gives the address of the instruction after it.
fn anchor_addresses(insts: &mut [Inst]) {
    use Relocation::*;
    let mut distance = 0;
    for inst in insts {
        distance = if inst.is(Opcode::SGetpcB64) { 0 } else { distance + 4 };
        if let Some(Operand::Symbol(symbol)) = inst.operands.last_mut()
            && matches!(symbol.relocation, PcRelativeLow | PcRelativeHigh | GotPcRelativeLow | GotPcRelativeHigh)
        {
            symbol.addend = symbol.addend.wrapping_add(distance);
            distance += 4;
        }
    }
}

/// An upper bound.
fn bytes(function: &Function, inst: &Inst) -> usize {
    let has_constant = inst.operands.iter().any(|operand| matches!(operand, Operand::Imm(_) | Operand::Symbol(_)));
    let literal = if has_constant || inst.mods.is_dpp() { 4 } else { 0 };
    match (inst.op, inst.unit()) {
        (Op::Pseudo(Pseudo::InlineAsm(id)), _) => {
            let lines =
                |piece: &AsmPiece| if let AsmPiece::Text(text) = piece { text.matches('\n').count() } else { 0 };
            (1 + function.inline_asm[id].pieces.iter().map(lines).sum::<usize>()) * LONGEST_INST
        }
        _ if inst.has(Effects::BRANCH) => BRANCH_BYTES,
        (_, Some(Unit::Salu | Unit::Control)) => 4 + literal,
        (_, Some(Unit::Vmem)) => LONGEST_INST,
        _ => 8 + literal,
    }
}

fn all_branches_reach(function: &Function, reach: usize) -> bool {
    let mut starts: SecondaryMap<Block, usize> = SecondaryMap::with_capacity(function.blocks.len());
    let mut branches = Vec::new();
    let mut offset = 0;
    for &block in &function.layout {
        starts[block] = offset;
        for inst in &function.blocks[block].insts {
            branches.extend(inst.branch_target().map(|target| (offset, target)));
            offset += bytes(function, inst);
        }
    }
    branches.iter().all(|&(offset, target)| offset.abs_diff(starts[target]) + BRANCH_BYTES < reach)
}

/// Splits the code into runs of blocks of about `length` bytes, with every jump spelt out.
fn cut_into_stretches(function: &mut Function, length: usize) -> Vec<Vec<Block>> {
    spell_out_jumps(function);
    let mut stretches = Vec::new();
    let (mut stretch, mut filled) = (Vec::new(), 0);
    for block in std::mem::take(&mut function.layout) {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut part = block;
        stretch.push(part);
        let mut bound = 0usize;
        for (place, issue) in issues(&insts) {
            let follows_branch = place > 0 && insts[place - 1].is_terminator();
            if filled >= length && bound == 0 && !follows_branch {
                let rest = function.new_block();
                // The jump over the island would complete this hazard.
                if function.target.has(Features::LDS_BRANCH_VMEM_HAZARD) {
                    function.blocks[part].insts.push(wait_for_stores(0));
                }
                function.blocks[part].insts.push(jump(rest));
                stretches.push(std::mem::replace(&mut stretch, vec![rest]));
                (part, filled) = (rest, 0);
            }
            bound = instructions_bound_to(&issue[0]).max(bound.saturating_sub(1));
            filled += issue.iter().map(|inst| bytes(function, inst)).sum::<usize>();
            function.blocks[part].insts.extend_from_slice(issue);
        }
    }
    stretches.push(stretch);
    stretches
}

/// At most how many instructions after `inst` must stay next to it.
fn instructions_bound_to(inst: &Inst) -> usize {
    match inst.opcode() {
        Some(Opcode::SClause) => usize::from(inst.mods.simm16() & 63) + 1,
        // Three, each perhaps after a wait and a delay.
        Some(Opcode::SGetpcB64) => 9,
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
    recompute_successors(function);
    use_fall_through(function);
}
