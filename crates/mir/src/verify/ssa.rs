//! The definitions of virtual registers.

use cranelift_entity::SecondaryMap;
use gcnc_graph::{Cfg, DominatorTree};
use smallvec::SmallVec;

use super::{Fault, VerifyError, at};
use crate::{Block, Function, Inst, Operand, Pseudo, RegFlags, RegOperand, Stage, VReg};

/// A block, and an index among its instructions.
type Place = (Block, usize);

pub fn check(function: &Function, cfg: &Cfg<Block>) -> Result<(), VerifyError> {
    if function.stage == Stage::Allocated {
        return Ok(());
    }
    let is_ssa = function.stage == Stage::Ssa;
    let mut definitions: SecondaryMap<VReg, Option<Place>> = SecondaryMap::with_capacity(function.vregs.len());
    for_each_inst(function, |place, inst| {
        for (def, vreg) in inst.defs().filter_map(|def| Some((def, def.vreg()?))) {
            let is_second = definitions[vreg].replace(place).is_some();
            if is_ssa && (is_second || def.dwords != function.vregs[vreg].dwords) {
                return Err(Fault::Redefined(vreg));
            }
        }
        Ok(())
    })?;

    let dominators = DominatorTree::new(cfg);
    let check_use = |reg: RegOperand, (block, index): Place| {
        let Some(vreg) = reg.vreg().filter(|_| !reg.flags.contains(RegFlags::UNDEF)) else { return Ok(()) };
        let (home, position) = definitions[vreg].ok_or(Fault::NoDefinition(vreg))?;
        let dominates = if home == block { position < index } else { dominators.dominates(home, block) };
        if dominates || !is_ssa || !cfg.is_reachable(block) { Ok(()) } else { Err(Fault::NotDominated(vreg)) }
    };
    for_each_inst(function, |place, inst| {
        if !inst.is(Pseudo::Phi) {
            return inst.uses().try_for_each(|reg| check_use(reg, place));
        }
        if distinct(inst.sources().iter().filter_map(Operand::block))
            != distinct(cfg.predecessors(place.0).iter().copied())
        {
            return Err(Fault::WrongPhiInputs);
        }
        inst.sources().chunks_exact(2).try_for_each(|input| match *input {
            [Operand::Reg(reg), Operand::Block(predecessor)] => check_use(reg, (predecessor, usize::MAX)),
            _ => Ok(()),
        })
    })
}

fn distinct(blocks: impl Iterator<Item = Block>) -> SmallVec<[Block; 4]> {
    let mut blocks: SmallVec<_> = blocks.collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

fn for_each_inst(
    function: &Function,
    mut check: impl FnMut(Place, &Inst) -> Result<(), Fault>,
) -> Result<(), VerifyError> {
    for &block in &function.layout {
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            check((block, index), inst).map_err(|fault| at(function, block, index, fault))?;
        }
    }
    Ok(())
}
