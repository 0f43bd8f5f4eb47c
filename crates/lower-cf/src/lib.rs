//! Turns everything that decides which lanes run into operations on EXEC: divergent branches, kills, whole-quad mode
//! and whole-wave mode. Internal to gcnc: no stable interface.

mod branches;
mod fuse;
mod live_ins;
mod masks;
mod modes;
mod nesting;
mod pixel;
mod restores;

use gcnc_mir::Function;

pub use branches::lower_control_flow;
pub use fuse::fuse_exec_masks;
pub use restores::remove_redundant_restores;

/// Runs all that comes before register allocation, on a function in SSA form.
pub fn lower(function: &mut Function) {
    lower_control_flow(function);
    lower_lane_modes(function);
    fuse_exec_masks(function);
}

/// Lowers kills, live masks and the modes that change which lanes run, in SSA form, after [`lower_control_flow`].
pub fn lower_lane_modes(function: &mut Function) {
    if function.insts().any(|inst| modes::is_strict_root(inst) || pixel::is_relevant(function, inst)) {
        pixel::lower(function);
    }
}
