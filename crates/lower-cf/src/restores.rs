//! Removes EXEC restores that nothing needs.
//!
//! ```text
//! inner:  exec |= a               (gone: its predecessors lead to outer)
//! outer:  exec |= all     =>      outer:  exec |= all
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_graph::CfgEdit;
use gcnc_mir::{Block, Function, Inst, InstFlags, Operand, Pseudo};
use gcnc_target::Opcode;

use crate::masks::{MaskOp, branch, is_register, result_of};

/// Removes the restores that allocation has shown to be needless, by giving their blocks no moves.
pub fn remove_redundant_restores(function: &mut Function) {
    if function.layout.len() > 1 {
        bypass_covered_restores(function);
        remove_final_restores(function);
        fuse_elses(function);
    }
}

/// Removes each block that only restores lanes which its successor restores anyway.
pub(crate) fn bypass_covered_restores(function: &mut Function) -> Vec<CfgEdit<Block>> {
    let mut detours = SecondaryMap::<Block, PackedOption<Block>>::new();
    let mut edits = Vec::new();
    for &block in function.layout.iter().skip(1).rev() {
        let data = &function.blocks[block];
        let [next] = data.successors[..] else { continue };
        if !only_restores(function, &data.insts) {
            continue;
        }
        let next = detours[next].expand().unwrap_or(next);
        // A PHI's inputs are copied at the end of this block, for the lanes that it restores.
        let mut opening = function.blocks[next].insts.iter().take_while(|inst| !inst.is(Pseudo::Phi));
        let restore = opening.find(|inst| function.reads_exec(inst));
        if next != block && restore.is_some_and(|restore| restore.flags.contains(InstFlags::RESTORES_ALL)) {
            detours[block] = next.into();
            edits.push(CfgEdit::Bypass(block));
        }
    }
    if !edits.is_empty() {
        take_detours(function, &detours);
    }
    edits
}

fn is_plain_restore(function: &Function, inst: &Inst) -> bool {
    inst.flags.contains(InstFlags::RESTORES_EXEC) && inst.is(MaskOp::Or.opcode(function))
}

fn only_restores(function: &Function, insts: &[Inst]) -> bool {
    matches!(insts, [restore, rest @ ..]
        if is_plain_restore(function, restore) && rest.iter().all(|inst| inst.is(Opcode::SBranch)))
}

fn take_detours(function: &mut Function, detours: &SecondaryMap<Block, PackedOption<Block>>) {
    let resolve = |block: Block| detours[block].expand().unwrap_or(block);
    let old_layout = std::mem::take(&mut function.layout);
    let (mut old_next, mut new_next) = (None, None);
    for &block in old_layout.iter().rev() {
        let data = &mut function.blocks[block];
        let runs_into = old_next.replace(block).filter(|_| data.falls_through()).map(resolve);
        if detours[block].is_some() {
            *data = Default::default();
            continue;
        }
        let closing = data.first_terminator();
        for operand in data.insts[closing..].iter_mut().flat_map(|inst| &mut inst.operands) {
            if let Operand::Block(target) = operand {
                *target = resolve(*target);
            }
        }
        data.insts.extend(runs_into.filter(|&next| Some(next) != new_next).map(|next| branch(Opcode::SBranch, next)));
        data.successors.iter_mut().for_each(|successor| *successor = resolve(*successor));
        data.successors.dedup();
        function.layout.push(block);
        new_next = Some(block);
    }
    function.layout.reverse();
}

/// Removes the restores after which the wave only ends.
pub(crate) fn remove_final_restores(function: &mut Function) {
    let mut only_ends = SecondaryMap::<Block, bool>::new();
    for position in (0..function.layout.len()).rev() {
        let block = function.layout[position];
        let data = &function.blocks[block];
        let leads_to_end = matches!(data.successors[..], [next] if only_ends[next]);
        if !leads_to_end && !data.successors.is_empty() {
            continue;
        }
        let restores = data.insts.first().is_some_and(|first| is_plain_restore(function, first));
        let ends = match &data.insts[usize::from(restores)..] {
            [last] if last.is(Opcode::SEndpgm) => true,
            rest => leads_to_end && rest.iter().all(|inst| inst.is(Opcode::SBranch)),
        };
        if ends {
            only_ends[block] = true;
            function.blocks[block].insts.drain(..usize::from(restores));
        }
    }
}

/// `ran = s_or_saveexec skipped; exec ^= ran` is one instruction where nothing came between them.
fn fuse_elses(function: &mut Function) {
    function.edit_blocks(|function, block| {
        let is_else = |pair: &[Inst]| {
            pair[1].flags.contains(InstFlags::ENTERS_ELSE)
                && pair[0].is(MaskOp::OrSave.opcode(function))
                && is_register(pair[1].sources()[1], result_of(&pair[0]))
        };
        if let Some(index) = function.blocks[block].insts.windows(2).position(is_else) {
            let fused = MaskOp::AndNotSave.opcode(function);
            let insts = &mut function.blocks[block].insts;
            insts.remove(index + 1);
            insts[index].op = fused.into();
            insts[index].flags = InstFlags::TERMINATOR;
        }
    });
}
