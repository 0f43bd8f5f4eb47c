//! Turns the pseudo-instructions that outlive allocation into hardware instructions.
//!
//! Afterwards only `Drain`, inline assembly and one `ReturnToEpilogue` are left, the last alone in the last block. A
//! block's closing sequence starts at its first branch, and a branch that is followed by other work ends its block.
//!
//! ```text
//! s[4:5] = SymbolAddress f     s_getpc_b64 s[4:5]
//!                              s_add_u32 s4, s4, f@rel32@lo
//!                              s_addc_u32 s5, s5, f@rel32@hi
//! v0 = Call s[4:5], v0         s_swappc_b64 s[30:31], s[4:5]   ; and, implicitly, v0 = v0
//! ```

use gcnc_mir::{
    Block, Frame, Function, Inst, InstFlags, Op, Operand, Pseudo, RegFlags, RegOperand, Relocation, SymbolRef,
};
use gcnc_target::{Effects, Features, Opcode, Target};

use crate::branches::{recompute_successors, spell_out_jumps, use_fall_through};
use crate::insts::{jump, write};

pub fn expand_pseudos(function: &mut Function) {
    spell_out_jumps(function);
    let mut epilogue = None;
    for mut block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        let insts = &mut function.blocks[block].insts;
        // These roles only tell allocation where it may put code.
        let roles = InstFlags::TERMINATOR | InstFlags::RESTORES_EXEC | InstFlags::ENTERS_ELSE;
        insts.iter_mut().for_each(|inst| inst.flags -= roles);
        let has_work_after_branch = insts.windows(2).any(|pair| is_work_after_branch(&pair[0], &pair[1]));
        if !has_work_after_branch && insts.iter().all(|inst| inst.opcode().is_some()) {
            continue;
        }
        let old = std::mem::take(insts);
        let mut insts = Vec::with_capacity(old.len());
        for inst in old {
            if has_work_after_branch && insts.last().is_some_and(|last| is_work_after_branch(last, &inst)) {
                let rest = function.new_block();
                insts.push(jump(rest));
                function.blocks[block].insts = std::mem::take(&mut insts);
                function.layout.push(rest);
                block = rest;
            }
            match inst.op {
                Op::Pseudo(Pseudo::Entry | Pseudo::ImplicitDef) => {
                    function.blocks[block].live_ins.extend(inst.defs().filter_map(RegOperand::physical));
                }
                Op::Pseudo(Pseudo::SymbolAddress) => expand_symbol_address(&function.target, &inst, &mut insts),
                Op::Pseudo(Pseudo::Call) => insts.push(transfer(Opcode::SSwappcB64, inst)),
                Op::Pseudo(Pseudo::TailCall) => {
                    insts.push(transfer(Opcode::SSetpcB64, inst).with_flags(InstFlags::TAIL_CALL));
                }
                Op::Pseudo(Pseudo::Return) => insts.push(transfer(Opcode::SSetpcB64, inst)),
                Op::Pseudo(Pseudo::ReturnToEpilogue) => {
                    insts.push(jump(*epilogue.get_or_insert_with(|| block_of(function, inst))));
                }
                _ => insts.push(inst),
            }
        }
        function.blocks[block].insts = insts;
    }
    function.layout.extend(epilogue);
    recompute_successors(function);
    use_fall_through(function);
}

fn is_work_after_branch(previous: &Inst, inst: &Inst) -> bool {
    previous.has(Effects::BRANCH) && !inst.is(Opcode::SBranch)
}

fn block_of(function: &mut Function, inst: Inst) -> Block {
    let block = function.new_block();
    function.blocks[block].insts.push(inst);
    block
}

/// The addends leave out the distance from `s_getpc_b64`, which is known only once the hazards are mended.
fn expand_symbol_address(target: &Target, inst: &Inst, insts: &mut Vec<Inst>) {
    let (Some(address), Some(&Operand::Symbol(symbol))) = (inst.defs().next(), inst.sources().first()) else {
        unreachable!("a symbol's address has a result and a symbol");
    };
    let relocations = match symbol.relocation {
        Relocation::GotPcRelative => [Relocation::GotPcRelativeLow, Relocation::GotPcRelativeHigh],
        _ => [Relocation::PcRelativeLow, Relocation::PcRelativeHigh],
    };
    let [low, high] = [0, 1].map(|half| address.read().part(half, 1));
    let [low_distance, high_distance] =
        relocations.map(|relocation| Operand::Symbol(SymbolRef { relocation, ..symbol }));
    let mut push = |opcode: Opcode, result: RegOperand, sources: &[Operand]| {
        let operands = std::iter::once(result.def().into()).chain(sources.iter().copied());
        insts.push(Inst { origin: inst.origin, ..Inst::new(opcode, operands) });
    };
    push(Opcode::SGetpcB64, address.read(), &[]);
    if target.has(Features::GETPC_ZERO_EXTENDS) {
        push(Opcode::SSextI32I16, high, &[high.into()]);
    }
    push(Opcode::SAddU32, low, &[low.into(), low_distance]);
    push(Opcode::SAddcU32, high, &[high.into(), high_distance]);
}

/// A jump to the address in the first use of `inst`, with its arguments and results as implicit operands.
fn transfer(opcode: Opcode, inst: Inst) -> Inst {
    let link = (opcode == Opcode::SSwappcB64).then(|| write(Frame::RETURN_ADDRESS));
    let address = inst.uses().next().map(Operand::Reg);
    let passed = inst.uses().skip(1).chain(inst.defs()).map(|reg| reg.with(RegFlags::IMPLICIT).into());
    Inst { op: opcode.into(), operands: link.into_iter().chain(address).chain(passed).collect(), ..inst }
}
