//! Which operations make lanes differ, or agree, whatever their operands.

use crate::{
    AddrSpace, Body, CallingConv, Divergence, Flags, Function, InlineAsm, Intrinsic, Op, ParamFlags, Type, Value,
};

pub fn is_divergent_argument(function: &Function, index: usize) -> bool {
    function.calling_conv != CallingConv::Kernel && !function.params[index].attrs.flags.contains(ParamFlags::IN_REG)
}

pub fn of(function: &Function, body: &Body, inst: Value) -> Divergence {
    match body.op(inst) {
        // One private address names a different place in each lane.
        Op::Load(_) => match body.ty(body.operand(inst, 0)).addr_space() {
            Some(AddrSpace::PRIVATE) => Divergence::Source,
            Some(AddrSpace::FLAT) if !body.flags(inst).contains(Flags::NOT_PRIVATE) => Divergence::Source,
            _ => Divergence::FollowsOperands,
        },
        Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Call(_) => Divergence::Source,
        Op::Alloca(..) => verdict(is_fixed_alloca(body, inst)),
        Op::InlineAsm(asm) => verdict(is_uniform_output(&body.inline_asms[asm], 0, body.ty(inst))),
        Op::ExtractValue(index) => {
            let whole = body.operand(inst, 0);
            match body.op(whole) {
                // Elsewhere, lanes may come from different runs of the statement.
                Op::InlineAsm(asm) if body.block_of(whole) == body.block_of(inst) => {
                    verdict(is_uniform_output(&body.inline_asms[asm], index as usize, body.ty(inst)))
                }
                _ => Divergence::FollowsOperands,
            }
        }
        Op::Intrinsic(Intrinsic::WorkitemIdX) => verdict(is_flat_along(function, 0)),
        Op::Intrinsic(Intrinsic::WorkitemIdY) => verdict(is_flat_along(function, 1)),
        Op::Intrinsic(Intrinsic::WorkitemIdZ) => verdict(is_flat_along(function, 2)),
        Op::Intrinsic(intrinsic) => intrinsic.divergence(),
        _ => Divergence::FollowsOperands,
    }
}

/// Whether `inst` is an `alloca` at one place in the frame. Any other takes its place from the lane's own stack.
pub fn is_fixed_alloca(body: &Body, inst: Value) -> bool {
    matches!(body.op(inst), Op::Alloca(..))
        && body.block_of(inst) == Some(body.entry())
        && body.as_int(body.operand(inst, 0)).is_some()
}

fn verdict(is_uniform: bool) -> Divergence {
    if is_uniform { Divergence::AlwaysUniform } else { Divergence::Source }
}

/// Whether an output of inline assembly, of type `ty`, is sure to be one value in SGPRs. An `i1` there is a lane mask.
fn is_uniform_output(asm: &InlineAsm, index: usize, ty: Type) -> bool {
    let mut outputs = asm.constraints.split(',').filter_map(|constraint| constraint.trim().strip_prefix('='));
    let code = outputs.nth(index).unwrap_or_default().trim_start_matches('&').to_ascii_lowercase();
    let is_scalar = match code.strip_prefix('{') {
        Some(register) => register.starts_with("vcc") || !register.starts_with(['v', 'a']),
        None => !code.contains(['v', 'a']),
    };
    is_scalar && ty != Type::I1 && !ty.is_aggregate()
}

/// Whether the work-group is known to be one item thick along `axis`.
fn is_flat_along(function: &Function, axis: usize) -> bool {
    let size = function.metadata.as_ref().and_then(|metadata| metadata.required_work_group_size);
    size.is_some_and(|size| size[axis] == 1)
}
