//! Which registers survive a call, as sets.

use gcnc_mir::{Convention, Frame, Inst};

use crate::regset::{PerBank, RegSet};

/// The registers that a function must leave as it found them, beside the stack pointer.
pub fn callee_saved(convention: Convention) -> PerBank<RegSet> {
    let sgprs = convention.saved_sgprs();
    PerBank { scalar: RegSet([sgprs as u64, (sgprs >> 64) as u64, 0, 0]), vector: RegSet(convention.saved_vgprs()) }
}

/// The registers that hold something else after `call`.
pub fn clobbered_by(call: &Inst) -> PerBank<RegSet> {
    let (all, saved) = (RegSet::repeating(u64::MAX), callee_saved(call.callee_convention()));
    PerBank { scalar: (all - saved.scalar) | Frame::RETURN_ADDRESS.into(), vector: all - saved.vector }
}
