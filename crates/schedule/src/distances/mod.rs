//! Settles what depends on the distance between instructions. Nothing may be inserted afterwards.
//!
//! A relative address gets the distance from its `s_getpc_b64` as an addend. A branch that may not reach its target
//! computes the address, or, where no registers are free for that, hops there.

mod far_jumps;
mod islands;

use cranelift_entity::SecondaryMap;
use gcnc_mir::{AsmPiece, Block, Function, Inst, Op, Operand, Pseudo, Relocation};
use gcnc_target::{Effects, Opcode, Unit};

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
    for extend in [far_jumps::jump_through_registers, islands::hop_over_islands] {
        if function.layout.len() == 1 || far_branches(function, reach, BRANCH_BYTES).is_empty() {
            return Ok(());
        }
        extend(function, reach);
    }
    if far_branches(function, reach, BRANCH_BYTES).is_empty() { Ok(()) } else { Err(Error) }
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
    let has_constant =
        inst.operands.iter().any(|operand| matches!(operand, Operand::Imm(_) | Operand::Symbol(_) | Operand::Block(_)));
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

struct Branch {
    block: Block,
    /// Its index in the block.
    place: usize,
    target: Block,
    is_backward: bool,
}

/// Those that may not reach if each branch takes `branch_bytes`, in the order of the layout.
fn far_branches(function: &Function, reach: usize, branch_bytes: usize) -> Vec<Branch> {
    let mut starts: SecondaryMap<Block, Option<usize>> = SecondaryMap::with_capacity(function.blocks.len());
    let mut branches = Vec::new();
    let mut offset = 0;
    for &block in &function.layout {
        starts[block] = Some(offset);
        for (place, inst) in function.blocks[block].insts.iter().enumerate() {
            if let Some(target) = inst.branch_target() {
                branches.push((offset, Branch { block, place, target, is_backward: starts[target].is_some() }));
                offset += branch_bytes;
            } else {
                offset += bytes(function, inst);
            }
        }
    }
    let is_far =
        |offset: usize, target| starts[target].is_some_and(|start| offset.abs_diff(start) + branch_bytes >= reach);
    branches.into_iter().filter(|(offset, branch)| is_far(*offset, branch.target)).map(|(_, branch)| branch).collect()
}
