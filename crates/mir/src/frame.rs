//! What a function's surroundings fix: how it is entered, its stack frame, and the registers that it may use.

use gcnc_target::{Align, Reg, RegMask, RegRange, RegSet};

use crate::Symbol;

/// How a function is entered and left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// Launched by a dispatch; ends with `s_endpgm`.
    Kernel,
    /// `amdgpu_ps`: owes an export when all its lanes are killed.
    PixelShader { exports_colour: bool, exports_depth: bool },
    /// Any other graphics or compute shader.
    Shader,
    /// Called in LLVM's C convention.
    #[default]
    Callable,
    /// Called in the `amdgpu_gfx` convention, which saves more SGPRs.
    CallableGfx,
}

impl Convention {
    /// Whether the hardware starts the function, so that it saves nothing and has no caller's frame below it.
    pub fn is_entry(self) -> bool {
        !matches!(self, Self::Callable | Self::CallableGfx)
    }

    /// The registers that the function must leave as it found them, beside the stack pointer.
    pub fn callee_saved(self) -> RegSet {
        // Stripes of eight from v40, so that a function with few registers has some of both kinds.
        let vector = RegMask::repeating(0xff00_ff00_ff00_ff00) - RegMask::range(0..40);
        let sgprs = RegMask::range;
        let scalar = match self {
            Self::Callable => sgprs(30..40) | sgprs(48..56) | sgprs(64..72) | sgprs(80..88) | sgprs(96..106),
            Self::CallableGfx => sgprs(4..34) | sgprs(64..106),
            _ => return RegSet::default(),
        };
        RegSet { scalar: scalar - RegMask::one(Frame::STACK_POINTER.number()), vector, accumulator: RegMask::EMPTY }
    }
}

/// A function's private memory, in bytes per lane.
///
/// Selection lays out incoming stack arguments and variables and addresses them from [`Frame::base`]. Allocation
/// appends spill slots, and writes the prologue and epilogue that set the pointers up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub size: u32,
    /// The largest alignment of anything in the frame.
    pub align: Align,
    /// Tail calls do not count.
    pub has_calls: bool,
    /// The function moves the stack pointer itself, for an `alloca` of variable size.
    pub is_dynamic: bool,
}

impl Frame {
    /// The descriptor of scratch memory, where buffer instructions reach it.
    pub const SCRATCH_DESCRIPTOR: RegRange = RegRange { first: Reg::sgpr(0), dwords: 4 };
    pub const RETURN_ADDRESS: RegRange = RegRange { first: Reg::sgpr(30), dwords: 2 };
    pub const STACK_POINTER: Reg = Reg::sgpr(32);
    pub const FRAME_POINTER: Reg = Reg::sgpr(33);
    /// The stack pointer at entry, which a realigned frame needs to find its stack arguments.
    pub const BASE_POINTER: Reg = Reg::sgpr(34);

    pub fn is_realigned(self, convention: Convention) -> bool {
        !convention.is_entry() && self.align > Align::STACK
    }

    /// The register that holds the start of the frame. An entry function's frame starts at 0.
    pub fn base(self, convention: Convention) -> Option<Reg> {
        let stack_pointer_moves = self.has_calls || self.is_dynamic || self.is_realigned(convention);
        match (convention.is_entry(), stack_pointer_moves) {
            (true, _) => None,
            (false, true) => Some(Self::FRAME_POINTER),
            (false, false) => Some(Self::STACK_POINTER),
        }
    }
}

/// The inputs from which an entry function builds [`Frame::SCRATCH_DESCRIPTOR`], should it turn out to need scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScratchSetup {
    pub descriptor: DescriptorSource,
    /// Holds the offset of this wave's scratch, in bytes.
    pub wave_offset: Reg,
    /// The pair that holds the base of flat scratch, if flat instructions may reach private memory.
    pub flat_base: Option<Reg>,
}

/// Where the descriptor of scratch memory comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorSource {
    /// It arrives in place.
    Preloaded,
    /// The loader patches in the two words of its address.
    Relocated([Symbol; 2]),
    /// Mesa's shaders: this pair points at the two words of its address.
    Pointer(Reg),
    /// PAL: it lies `offset` bytes into a table, whose address has `high_address` as its high half, or else that of
    /// the program counter.
    Table { low_address: Reg, high_address: Option<u32>, offset: u8 },
}

/// The most registers that a function may use, given its work-group size and attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterBudget {
    pub sgprs: u16,
    pub vgprs: u16,
    /// Those that fit beside `vgprs`.
    pub agprs: u16,
    /// More waves per SIMD than this are of no use to the function, so scheduling need not save registers for them.
    pub useful_waves: u8,
}
