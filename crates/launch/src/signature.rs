//! The types of a function or pixel shader. A kernel describes itself in its code object; these do not.
//!
//! They run as one wave of `group_size[0]` lanes, which must not exceed the wave size.

/// What the simulator needs to put arguments in registers and to take a result out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub convention: Convention,
    /// 32 or 64: what the code was compiled for.
    pub wave_size: u32,
    pub params: Vec<Shape>,
    /// Has no leaves for `void`.
    pub result: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// LLVM's `ccc` and `fastcc`.
    Function,
    /// `amdgpu_ps`.
    PixelShader,
}

/// A parameter or result, with its structs and arrays flattened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Its size in memory, in bytes.
    pub size: u32,
    pub leaves: Vec<Leaf>,
    pub inreg: bool,
    pub extension: Extension,
}

/// A scalar or a vector. A pointer is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// Where it starts in the value, in bytes. Its elements follow each other with no padding, not even of bits.
    pub offset: u32,
    pub element_bits: u32,
    /// 1 for a scalar.
    pub elements: u32,
    pub is_float: bool,
}

/// What a register holds above a narrow integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    Garbage,
    /// `zeroext`.
    Zero,
    /// `signext`.
    Sign,
}
