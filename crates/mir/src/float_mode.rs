//! The floating-point fields of the mode register, as a function finds them and leaves them.

/// The floating-point state that a function runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub f32: Denormals,
    /// One setting covers half and double.
    pub f16_f64: Denormals,
    /// Minimum and maximum treat signalling NaNs as IEEE 754-2008 asks.
    pub ieee: bool,
    /// The `clamp` modifier leaves a NaN as it is, where DX10 makes zero of it.
    pub clamp_keeps_nan: bool,
}

impl FloatMode {
    /// The four bits of `FP_DENORM`: two for single precision, then two for half and double.
    pub fn denormal_bits(self) -> u8 {
        self.f32.bits() | self.f16_f64.bits() << 2
    }
}

/// What arithmetic in one format does with denormal operands and results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    pub inputs: Flush,
    pub outputs: Flush,
}

/// Whether a denormal becomes a zero of its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flush {
    #[default]
    Never,
    Always,
    /// Known only when the function runs, so its code must be right either way.
    Dynamic,
}

impl Denormals {
    pub const KEPT: Self = Self { inputs: Flush::Never, outputs: Flush::Never };
    pub const FLUSHED: Self = Self { inputs: Flush::Always, outputs: Flush::Always };

    pub fn is_dynamic(self) -> bool {
        self.inputs == Flush::Dynamic || self.outputs == Flush::Dynamic
    }

    /// Whether a denormal result must stay, although an instruction that went on to read it would flush it.
    pub fn may_flush_only_inputs(self) -> bool {
        self.inputs != Flush::Never && self.outputs != Flush::Always
    }

    /// The format's two bits of `FP_DENORM`. A wave whose mode is dynamic starts by keeping denormals.
    pub fn bits(self) -> u8 {
        u8::from(self.inputs != Flush::Always) | u8::from(self.outputs != Flush::Always) << 1
    }
}
