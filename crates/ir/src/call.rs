//! What a call site or a piece of inline assembly says besides its operands.

use cranelift_entity::entity_impl;

use crate::{CallingConv, Effects, FunctionFlags, ParamAttrs};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tail {
    #[default]
    No,
    /// `tail`: the callee does not use the caller's stack objects.
    Allowed,
    /// `musttail`
    Required,
}

/// What a call site says. For a direct call, this includes the flags and attributes of the callee's declaration.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub calling_conv: CallingConv,
    pub tail: Tail,
    pub flags: FunctionFlags,
    pub result_attrs: ParamAttrs,
    /// One entry for each argument.
    pub arg_attrs: Box<[ParamAttrs]>,
    /// For a variadic callee, the number of its fixed parameters.
    pub fixed_args: Option<u32>,
}

impl Call {
    pub fn effects(&self) -> Effects {
        if !self.flags.contains(FunctionFlags::NO_WRITE) {
            Effects::Writes
        } else if self.flags.contains(FunctionFlags::NO_READ) {
            Effects::None
        } else {
            Effects::Reads
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

#[derive(Clone, Debug, Default)]
pub struct InlineAsm {
    pub template: Box<str>,
    pub constraints: Box<str>,
    pub has_side_effects: bool,
    pub is_convergent: bool,
}
