//! The edges between blocks, and the order of instructions within each.

use cranelift_entity::EntitySet;
use gcnc_target::{Effects, Implicit, Unit};

use super::{Fault, VerifyError, at, has_entry};
use crate::{Block, BlockData, Function, Inst, InstFlags, Pseudo, Stage};

pub fn check(function: &Function) -> Result<(), VerifyError> {
    let mut placed = EntitySet::new();
    for &block in &function.layout {
        if !function.blocks.is_valid(block) || !placed.insert(block) {
            return Err(VerifyError { block, inst: None, fault: Fault::BadLayout });
        }
    }
    // The last passes merge blocks, after which a restore may stand anywhere.
    let restores_open_blocks = function.stage != Stage::Allocated || has_entry(function);
    for (position, &block) in function.layout.iter().enumerate() {
        let data = &function.blocks[block];
        let next = function.layout.get(position + 1).copied();
        if let Some(index) = data.insts.iter().position(|inst| inst.is(Pseudo::Entry)).filter(|_| position > 0) {
            return Err(at(function, block, index, Fault::MisplacedEntry));
        }
        check_order(function, data, restores_open_blocks)
            .map_err(|(index, fault)| at(function, block, index, fault))?;
        check_edges(data, next, &placed).map_err(|fault| VerifyError { block, inst: None, fault })?;
    }
    Ok(())
}

fn check_edges(data: &BlockData, next: Option<Block>, placed: &EntitySet<Block>) -> Result<(), Fault> {
    if let Some(&missing) = data.successors.iter().find(|&&it| !placed.contains(it)) {
        return Err(Fault::MissingBlock(missing));
    }
    // A block without successors may simply stop, where control never arrives.
    let next = next.filter(|_| data.falls_through() && !data.successors.is_empty());
    let mut targets = data.insts[data.first_terminator()..].iter().filter_map(Inst::branch_target).chain(next);
    if let Some(&unreached) = data.successors.iter().find(|&&it| !targets.clone().any(|target| target == it)) {
        return Err(Fault::FalseSuccessor(unreached));
    }
    targets.find(|target| !data.successors.contains(target)).map_or(Ok(()), |it| Err(Fault::UnlistedSuccessor(it)))
}

fn check_order(function: &Function, data: &BlockData, restores_open_blocks: bool) -> Result<(), (usize, Fault)> {
    // A restore that is a terminator opens the next block.
    let opens = |inst: &Inst| inst.flags.contains(InstFlags::RESTORES_EXEC) && !inst.is_terminator();
    let restore = data.insts.iter().rposition(opens).filter(|_| restores_open_blocks).unwrap_or(0);
    let mut is_narrowed = false;
    for (index, inst) in data.insts.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| &data.insts[index]);
        let follows_lanes = function.implicit_reads(inst).contains(Implicit::EXEC)
            && !matches!(inst.unit(), Some(Unit::Salu | Unit::Control))
            && !inst.flags.intersects(InstFlags::WHOLE_WAVE | InstFlags::RESTORES_EXEC);
        let fault = match previous {
            Some(it) if inst.is(Pseudo::Phi) && !it.is(Pseudo::Phi) => Fault::MisplacedPhi,
            Some(it) if it.has(Effects::NO_FALLTHROUGH) || it.is_terminator() && !inst.is_terminator() => {
                Fault::AfterTerminator
            }
            _ if follows_lanes && index < restore => Fault::BeforeRestore,
            _ if follows_lanes && is_narrowed && !inst.has(Effects::BRANCH | Effects::NO_FALLTHROUGH) => {
                Fault::AfterNarrowing
            }
            _ => {
                let is_plain = !inst.flags.intersects(InstFlags::WHOLE_WAVE | InstFlags::RESTORES_EXEC);
                is_narrowed |= is_plain && inst.is_terminator() && function.writes_exec(inst);
                continue;
            }
        };
        return Err((index, fault));
    }
    Ok(())
}
