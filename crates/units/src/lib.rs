//! The quantities that IR and machine code both name. Internal to gcnc: no stable interface.
//!
//! `gcnc-ir` and `gcnc-target` do not know each other, and both export these.

mod align;
mod number_format;

pub use align::Align;
pub use number_format::NumberFormat;
