//! Folds a DPP move into the one instruction that reads it.
//!
//! ```text
//! %1 = v_mov_b32 %0 row_shr:1 bound_ctrl:1
//! %2 = v_add_f32 %1, %0                       =>   %2 = v_add_f32 %0, %0 row_shr:1 bound_ctrl:1
//! ```

use cranelift_entity::SecondaryMap;
use gcnc_mir::{Function, Inst, Op, Operand, RegOperand, VReg};
use gcnc_target::Opcode::{self, *};
use gcnc_target::{Control, Dpp16, Effects, Modifiers, RegFile};
use rustc_hash::FxHashMap;

const EVERY_ROW_AND_BANK: u8 = 0xf;

/// A DPP move, with what it leaves in the lanes that it skips.
#[derive(Clone, Copy)]
struct Shuffle {
    source: Operand,
    dpp: Dpp16,
    old: OldValue,
}

#[derive(Clone, Copy, PartialEq)]
enum OldValue {
    Undefined,
    Constant(i32),
    Unknown,
}

impl OldValue {
    fn may_be(self, bits: i32) -> bool {
        self == Self::Undefined || self == Self::Constant(bits)
    }
}

/// The moves that may be folded, by their results.
type Shuffles = FxHashMap<Operand, Shuffle>;

/// Returns whether any move is now unread.
pub(super) fn fold_moves(function: &mut Function) -> bool {
    if !function.insts().any(|inst| inst.mods.is_dpp()) {
        return false;
    }
    let facts = Facts::of(function);
    let mut has_folded = false;
    function.edit_blocks(|function, block| {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let mut shuffles = Shuffles::default();
        for inst in &mut insts {
            let may_change_exec =
                inst.opcode().is_none() && inst.has(Effects::SIDE_EFFECT) || function.writes_exec(inst);
            if may_change_exec {
                shuffles = Shuffles::default();
            } else if let Some((result, shuffle)) = facts.foldable_move(inst) {
                shuffles.insert(result, shuffle);
            } else if let Some(folded) = folded(function, inst, &shuffles) {
                *inst = folded;
                has_folded = true;
            }
        }
        function.blocks[block].insts = insts;
    });
    has_folded
}

struct Facts {
    reads: SecondaryMap<VReg, u32>,
    constants: FxHashMap<RegOperand, i32>,
}

impl Facts {
    fn of(function: &Function) -> Self {
        let (mut reads, mut constants) = (SecondaryMap::new(), FxHashMap::default());
        for inst in function.insts() {
            inst.uses().filter_map(RegOperand::vreg).for_each(|vreg| reads[vreg] += 1);
            if let (Op::Machine(VMovB32), &[Operand::Reg(result), Operand::Imm(bits)]) = (inst.op, &inst.operands[..]) {
                constants.insert(result.read(), bits as i32);
            }
        }
        Self { reads, constants }
    }

    /// The result of a DPP move that has one reader, and what the move does.
    fn foldable_move(&self, inst: &Inst) -> Option<(Operand, Shuffle)> {
        let (Op::Machine(VMovB32), Control::Dpp16(dpp)) = (inst.op, inst.mods.control) else { return None };
        let result = inst.defs().next()?;
        if self.reads[result.vreg()?] != 1 {
            return None;
        }
        let old = match inst.sources().get(1) {
            None => OldValue::Undefined,
            Some(Operand::Reg(reg)) if let Some(&bits) = self.constants.get(reg) => OldValue::Constant(bits),
            Some(_) => OldValue::Unknown,
        };
        Some((result.read().into(), Shuffle { source: inst.sources()[0], dpp, old }))
    }
}

fn folded(function: &Function, inst: &Inst, shuffles: &Shuffles) -> Option<Inst> {
    let opcode = inst.opcode()?;
    if !is_reducing(opcode) || !function.target.supports_dpp(opcode) || inst.mods != Modifiers::default() {
        return None;
    }
    let [result, a, b] = inst.operands[..] else { return None };
    let commutes = opcode.info().commuted == Some(opcode);
    let (Shuffle { source, mut dpp, old }, other) = match (shuffles.get(&a), shuffles.get(&b)) {
        (Some(&shuffle), _) => (shuffle, b),
        (None, Some(&shuffle)) if commutes => (shuffle, a),
        _ => return None,
    };
    if function.file(other.reg()?) != RegFile::Vector {
        return None;
    }

    let mut operands = vec![result, source, other];
    let reaches_all = dpp.row_mask & dpp.bank_mask == EVERY_ROW_AND_BANK;
    if reaches_all && (dpp.bound_ctrl || old.may_be(0)) {
        dpp.bound_ctrl = true;
    } else if left_identity(opcode).is_some_and(|identity| old.may_be(identity)) {
        // A lane that is skipped would have computed the other source.
        operands.push(other);
    } else {
        return None;
    }
    Some(Inst { operands: operands.into(), mods: Modifiers::with_control(Control::Dpp16(dpp)), ..*inst })
}

/// The operations that reductions and scans use.
fn is_reducing(opcode: Opcode) -> bool {
    left_identity(opcode).is_some() || matches!(opcode, VSubNcU32 | VAddF32 | VSubF32 | VMulF32 | VMinF32 | VMaxF32)
}

/// The first source with which the result has the bits of the second.
fn left_identity(opcode: Opcode) -> Option<i32> {
    match opcode {
        VAddNcU32 | VOrB32 | VXorB32 | VMaxU32 => Some(0),
        VAndB32 | VMinU32 => Some(-1),
        VMinI32 => Some(i32::MAX),
        VMaxI32 => Some(i32::MIN),
        _ => None,
    }
}
