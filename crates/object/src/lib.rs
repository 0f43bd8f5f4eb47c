//! Machine code as bytes: the instruction encoder and decoder, and the ELF files that hold the result.
//! Internal to gcnc, with no stable interface.
//!
//! Both directions go through `Fields`, the values of an instruction's bit fields. `layouts` says where each
//! generation keeps them, so `encode` and `decode` deal only with what they mean.

mod decode;
pub mod elf;
mod encode;
mod fields;
mod layouts;
mod registers;

pub use decode::{DecodeError, decode};
pub use encode::{EncodeError, encode, encode_dual};
