//! Everything in an instruction that is neither its opcode nor a register or constant operand.

use bitflags::bitflags;

use crate::Features;

/// The default is a plain instruction. Bit `i` of `neg`, `abs`, `op_sel` and `op_sel_hi` belongs to source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// A memory offset in bytes on every generation; the two element offsets of `ds_read2` and its kin (see
    /// [`Modifiers::offset_pair`]); or the 16-bit immediate of a SOPP or SOPK instruction ([`Modifiers::simm16`]).
    pub offset: i32,
    pub flags: Flags,
    pub cache: CachePolicy,
    pub form: Form,
    /// Negates a source, after `abs`; in packed maths, its low half.
    pub neg: u8,
    /// Takes a source's absolute value. Packed maths has none, and keeps `neg_hi` here, as the hardware does.
    pub abs: u8,
    /// Reads the high half of a 16-bit source; [`Modifiers::OP_SEL_DST`] writes the high half of the result.
    /// The printer spells these `.l` and `.h` where the processor has 16-bit registers.
    pub op_sel: u8,
    /// In packed maths, takes the high lane's input from the high half. Start from [`Modifiers::packed`].
    pub op_sel_hi: u8,
    pub omod: OutputScale,
    pub control: Control,
}

impl Modifiers {
    pub const OP_SEL_DST: u8 = 1 << 3;

    pub fn with_offset(offset: i32) -> Modifiers {
        Modifiers { offset, ..Modifiers::default() }
    }

    pub fn with_simm16(immediate: u16) -> Modifiers {
        Modifiers::with_offset(immediate.into())
    }

    pub fn with_offset_pair(offset0: u8, offset1: u8) -> Modifiers {
        Modifiers::with_simm16(u16::from_le_bytes([offset0, offset1]))
    }

    pub fn with_flags(flags: Flags) -> Modifiers {
        Modifiers { flags, ..Modifiers::default() }
    }

    pub fn with_control(control: Control) -> Modifiers {
        Modifiers { control, ..Modifiers::default() }
    }

    /// Plain packed maths, dot products and WMMA: low halves from low halves, high from high.
    pub fn packed() -> Modifiers {
        Modifiers { op_sel_hi: 0b111, ..Modifiers::default() }
    }

    pub fn simm16(self) -> u16 {
        self.offset as u16
    }

    pub fn offset_pair(self) -> (u8, u8) {
        (self.offset as u8, (self.offset >> 8) as u8)
    }

    pub fn neg_hi(self) -> u8 {
        self.abs
    }

    pub fn has(self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub fn mfma(self) -> Mfma {
        if let Control::Mfma(mfma) = self.control { mfma } else { Mfma::default() }
    }

    pub fn is_dpp(self) -> bool {
        matches!(self.control, Control::Dpp16(_) | Control::Dpp8 { .. })
    }
}

/// Which encoding a vector ALU instruction takes. DPP and SDWA are chosen by [`Control`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    /// The short form if the allocated operands fit it, or else the long one. The compiler needs no other.
    #[default]
    Shortest,
    /// `_e32`: VOP1, VOP2 or VOPC.
    Short,
    /// `_e64`: VOP3.
    Long,
}

/// The output modifier of a floating-point result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputScale {
    #[default]
    None,
    Mul2,
    Mul4,
    Div2,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const CLAMP = 1 << 0;
        const OFFEN = 1 << 1;
        const IDXEN = 1 << 2;
        const ADDR64 = 1 << 3;
        const GDS = 1 << 4;
        const TFE = 1 << 5;
        const LWE = 1 << 6;
        /// A buffer or global load that writes LDS at M0, and has no def.
        const LDS = 1 << 7;
        const UNORM = 1 << 8;
        const A16 = 1 << 9;
        const D16 = 1 << 10;
        const R128 = 1 << 11;
        const DONE = 1 << 12;
        const COMPR = 1 << 13;
        const VM = 1 << 14;
        const ROW_EN = 1 << 15;
    }
}

/// Cache control bits, laid out as in the `cachepolicy` argument of the buffer and image intrinsics.
///
/// An atomic never needs the bit that asks for its result: emission sets it when the instruction has a def, and
/// the decoder clears it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CachePolicy(pub u8);

impl CachePolicy {
    pub const NONE: CachePolicy = CachePolicy(0);
    pub const GLC: CachePolicy = CachePolicy(1);
    pub const SLC: CachePolicy = CachePolicy(2);
    pub const DLC: CachePolicy = CachePolicy(4);
    /// CDNA3's names, and its further bit.
    pub const SC0: CachePolicy = CachePolicy::GLC;
    pub const NT: CachePolicy = CachePolicy::SLC;
    pub const SC1: CachePolicy = CachePolicy(16);
    /// From gfx12 on, the low three bits are a temporal hint, and the next two a scope.
    pub const TH_NT: CachePolicy = CachePolicy(1);
    pub const SCOPE_SE: CachePolicy = CachePolicy(1 << 3);
    pub const SCOPE_DEV: CachePolicy = CachePolicy(2 << 3);
    pub const SCOPE_SYS: CachePolicy = CachePolicy(3 << 3);

    pub const fn union(self, other: CachePolicy) -> CachePolicy {
        CachePolicy(self.0 | other.0)
    }

    pub const fn contains(self, other: CachePolicy) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn temporal_hint(self) -> u8 {
        self.0 & 7
    }

    pub const fn scope(self) -> u8 {
        (self.0 >> 3) & 3
    }
}

impl std::ops::BitOr for CachePolicy {
    type Output = CachePolicy;

    fn bitor(self, other: CachePolicy) -> CachePolicy {
        self.union(other)
    }
}

/// The controls that only one kind of instruction has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Control {
    #[default]
    None,
    Dpp16(Dpp16),
    /// Lane `i` of each group of eight reads the lane in bits `3i..3i+3` of the little-endian `selectors`.
    Dpp8 {
        selectors: [u8; 3],
        fetch_inactive: bool,
    },
    Sdwa(Sdwa),
    /// The format of a typed buffer access. On gfx6 it is `dfmt | nfmt << 4`.
    BufferFormat(u8),
    Image {
        dmask: u8,
        dim: ImageDim,
    },
    /// `enable` has one bit for each of the four channels.
    Export {
        target: ExportTarget,
        enable: u8,
    },
    /// `v_interp_p1_f32` and its kin. `high` picks the upper half of a 16-bit attribute.
    Interp {
        attribute: u8,
        channel: u8,
        high: bool,
    },
    /// `lds_param_load` and `lds_direct_load`. `skips_vsrc` is gfx12's `wait_vm_vsrc`, in which 1 means no wait.
    LdsDirect {
        attribute: u8,
        channel: u8,
        wait_vdst: u8,
        skips_vsrc: bool,
    },
    /// `v_interp_p10_f32` and its kin first wait until at most this many exports and parameter loads are pending.
    WaitExp(u8),
    Mfma(Mfma),
    /// The result of `v_bitop3` for each value of its three bits, of which the first source's is the highest.
    TruthTable(u8),
}

/// How a matrix product picks its factors, under the hardware's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mfma {
    /// Each group of 2^`cbsz` blocks takes its A from block `abid` of the group. Some opcodes have A's format here.
    pub cbsz: u8,
    pub abid: u8,
    /// A permutation of B's lanes. Some opcodes have B's format here, and those on doubles may have negations.
    pub blgp: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    /// The hardware's `dpp_ctrl`, as `llvm.amdgcn.update.dpp` takes it.
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// Reads zero from a lane that is out of range or disabled, where otherwise the write is dropped.
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// The first `control` of each family; the shift, lane or mask is added to it. `quad_perm` lies below 0x100.
    pub const ROW_SHL: u16 = 0x100;
    pub const ROW_SHR: u16 = 0x110;
    pub const ROW_ROR: u16 = 0x120;
    pub const ROW_MIRROR: u16 = 0x140;
    pub const ROW_HALF_MIRROR: u16 = 0x141;
    pub const ROW_SHARE: u16 = 0x150;
    pub const ROW_XMASK: u16 = 0x160;
    pub const WAVE_SHL: u16 = 0x130;
    pub const WAVE_ROL: u16 = 0x134;
    pub const WAVE_SHR: u16 = 0x138;
    pub const WAVE_ROR: u16 = 0x13c;
    pub const ROW_BCAST_15: u16 = 0x142;
    pub const ROW_BCAST_31: u16 = 0x143;

    /// What a processor needs to have `control`. `None` if none has it.
    pub const fn needs(control: u16) -> Option<Features> {
        Some(match control {
            0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => Features::DPP,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => Features::DPP_WAVE_SHIFTS,
            0x150..=0x15f => Features::DPP_ROW_SHARE,
            0x160..=0x16f => Features::DPP8,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: SdwaSelect,
    pub dst_unused: SdwaUnused,
    pub src: [SdwaSelect; 2],
    /// Sign-extends the selected part of source `i` when bit `i` is set.
    pub sext: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaSelect {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl SdwaSelect {
    /// In the order of their encodings.
    pub const ALL: [SdwaSelect; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What becomes of the destination's bits outside the selected part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SdwaUnused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

impl SdwaUnused {
    /// In the order of their encodings.
    pub const ALL: [SdwaUnused; 3] = [Self::Pad, Self::SignExtend, Self::Preserve];
}

/// gfx6 encodes only whether the image is layered, so its decoder returns `D1` or `D1Array`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ImageDim {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Msaa,
    D2MsaaArray,
}

impl ImageDim {
    /// In the order of their encodings.
    pub const ALL: [ImageDim; 8] =
        [Self::D1, Self::D2, Self::D3, Self::Cube, Self::D1Array, Self::D2Array, Self::D2Msaa, Self::D2MsaaArray];

    /// The number of coordinates, with the layer, face and sample.
    pub const fn coordinates(self) -> u8 {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The number of axes along which a derivative is taken.
    pub const fn gradient_axes(self) -> u8 {
        [1, 2, 3, 2, 1, 2, 2, 2][self as usize]
    }

    pub const fn is_layered(self) -> bool {
        matches!(self, Self::Cube | Self::D1Array | Self::D2Array | Self::D2MsaaArray)
    }
}

/// An export's target, numbered as `llvm.amdgcn.exp` takes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExportTarget(pub u8);

impl ExportTarget {
    pub const MRT0: ExportTarget = ExportTarget(0);
    pub const MRTZ: ExportTarget = ExportTarget(8);
    pub const NULL: ExportTarget = ExportTarget(9);
    pub const POS0: ExportTarget = ExportTarget(12);
    pub const PRIM: ExportTarget = ExportTarget(20);
    pub const DUAL_SRC_BLEND0: ExportTarget = ExportTarget(21);
    pub const PARAM0: ExportTarget = ExportTarget(32);
}

/// The operand of vector instructions to which `s_set_gpr_idx_on` has an index added. The value is its immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexMode {
    Source = 1,
    Result = 8,
}

impl IndexMode {
    /// The bits that it sets in M0, above the index.
    pub fn in_m0(self) -> i64 {
        (self as i64) << 12
    }
}
