//! Rough costs of instructions, in cycles of one wave32. They guide choices, and nothing depends on their being right.

use gcnc_mir::Inst;
use gcnc_target::{Effects, Opcode, Unit, ValueType};

/// How long `inst` keeps the next instruction of its wave from issuing.
pub fn issue_cycles(inst: &Inst) -> u32 {
    use Opcode::*;
    let Some(opcode) = inst.opcode() else { return 1 };
    let info = opcode.info();
    match info.unit() {
        Unit::Valu if info.has(Effects::MATRIX) => 16,
        Unit::Valu if info.defs.iter().chain(info.uses.first()).any(|operand| operand.ty == ValueType::F64) => 16,
        Unit::Valu if info.has(Effects::TRANSCENDENTAL) => 4,
        Unit::Valu if matches!(opcode, VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32) => 4,
        Unit::Vmem => 4,
        _ => 1,
    }
}
