//! Which registers survive a call, as in LLVM's C and `amdgpu_gfx` conventions.

use gcnc_mir::{Convention, Frame, Inst, InstFlags};

use crate::regset::{PerBank, RegSet};

/// The registers that a function must leave as it found them, beside the stack pointer.
pub fn callee_saved(convention: Convention) -> PerBank<RegSet> {
    // Stripes of eight, so that a function with few registers has some of both kinds.
    let vector = RegSet::repeating(0xff00_ff00_ff00_ff00) - RegSet::range(0..40);
    let stripes = RegSet::repeating(0x00ff_00ff_00ff_00ff) & RegSet::range(48..96);
    let scalar = match convention {
        Convention::Callable => RegSet::range(30..40) | stripes | RegSet::range(96..106),
        Convention::CallableGfx => RegSet::range(4..34) | RegSet::range(64..106),
        _ => return PerBank::default(),
    };
    PerBank { scalar: scalar - RegSet::one(Frame::STACK_POINTER.number()), vector }
}

/// The registers that hold something else after `call`.
pub fn clobbered_by(call: &Inst) -> PerBank<RegSet> {
    let is_gfx = call.flags.contains(InstFlags::CALLS_GFX);
    let saved = callee_saved(if is_gfx { Convention::CallableGfx } else { Convention::Callable });
    let all = RegSet::repeating(u64::MAX);
    PerBank { scalar: (all - saved.scalar) | Frame::RETURN_ADDRESS.into(), vector: all - saved.vector }
}
