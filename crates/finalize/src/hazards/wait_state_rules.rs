//! The hazards that any few instructions between producer and consumer resolve, as rows.

use gcnc_target::{
    Control, Effects, Features, Flags, Format, Modifiers, NumberFormat, Opcode, Reg, RegFile, RegMask, RegSet, Role,
    SdwaSelect, Traits, Unit, ValueType, hwreg,
};

use super::Issued;

/// A consumer that shares `link` with a producer must come at least `states` wait states after it.
pub struct Rule {
    pub feature: Features,
    pub producer: Class,
    pub consumer: Class,
    pub link: Link,
    pub states: u8,
}

const fn rule(feature: Features, producer: Class, consumer: Class, link: Link, states: u8) -> Rule {
    Rule { feature, producer, consumer, link, states }
}

const GCN: Features = Features::WAIT_STATE_HAZARDS;
const GCN_DPP: Features = GCN.union(Features::DPP);
const FORWARDING: Features = Features::VALU_FORWARDING_HAZARDS;
const AGPR_MOVES: Features = Features::AGPR_MOVE_HAZARDS;
const WIDE_STORES: Features = Features::STORE_DATA_HAZARD;

#[rustfmt::skip]
pub const RULES: &[Rule] = {
    use {Class::*, Link::*, RegFile::{Accumulator, Scalar, Vector}};
    &[
        // `checkSMRDHazards`.
        rule(Features::SMEM_READ_HAZARD, Valu, Smem, AnySource(Scalar), 4),
        rule(Features::SMEM_READ_HAZARD, Salu, ScalarBufferLoad, AnySource(Scalar), 4),
        // `checkVMEMHazards`. ACO's `handle_instruction_gfx6` keeps it on gfx6 too.
        rule(GCN, Valu, Vmem, AnySource(Scalar), 5),
        // `checkRWLaneHazards`.
        rule(GCN, Valu, LaneAccess, Source(Scalar, Role::Src1), 4),
        // `checkDivFMasHazards`.
        rule(GCN, Valu, DivFmas, Implied(RegMask::VCC), 4),
        // `checkGetRegHazards` and `checkSetRegHazards`, with the larger count of ACO's `handle_instruction_gfx6`.
        rule(GCN, SetReg, GetOrSetReg, HardwareRegister, 2),
        // `checkReadM0Hazards`. ACO's `handle_instruction_gfx6` keeps it on gfx6 too.
        rule(GCN, Salu, MessageOrGds, Implied(RegMask::M0), 1),
        rule(Features::M0_READ_HAZARD, Salu, IndexedByM0, Implied(RegMask::M0), 1),
        // `createsVALUHazard`.
        rule(WIDE_STORES, WideStore, Valu, OverwrittenData(Vector), 1),
        rule(WIDE_STORES.union(Features::UNIFIED_VGPR_FILE), WideStore, Valu, OverwrittenData(Accumulator), 1),
        rule(FORWARDING, WideStore, Valu, OverwrittenData(Vector), 2),
        rule(FORWARDING, WideStore, Valu, OverwrittenData(Accumulator), 2),
        // `checkDPPHazards`.
        rule(GCN_DPP, Any, Dpp, SourceOrOldValue, 2),
        rule(GCN_DPP, Valu, Dpp, Implied(RegMask::EXEC), 5),
        // `checkVALUHazards`.
        rule(FORWARDING, Valu, Valu, NamedScalar, 2),
        rule(FORWARDING, Valu, LaneRead, AnySource(Vector), 1),
        rule(FORWARDING, Valu, LaneRead, Implied(RegMask::EXEC), 4),
        rule(FORWARDING, Valu, LaneWrite, Implied(RegMask::EXEC), 4),
        rule(FORWARDING, Transcendental, OtherThanTranscendental, AnySource(Vector), 1),
        rule(FORWARDING, PartialWrite, Valu, SourceOrResult, 1),
        // `checkPermlaneHazards`.
        rule(FORWARDING, Valu, RowSwap, AnySource(Vector), 2),
        rule(FORWARDING, Valu, RowSwap, Implied(RegMask::EXEC), 4),
        // `checkMAIHazards908` and `checkMAIHazards90A`. What an MFMA itself produces is in `matrix`.
        rule(Features::AGPRS, OtherThanMfma, Mfma, AnySource(Vector), 2),
        rule(Features::AGPRS, Valu, Mfma, Implied(RegMask::EXEC), 4),
        rule(Features::UNIFIED_VGPR_FILE, OtherThanMfma, Mfma, AnySource(Accumulator), 2),
        rule(AGPR_MOVES, Valu, AgprWrite, AnySource(Vector), 2),
        rule(AGPR_MOVES, Valu, AgprWrite, Implied(RegMask::EXEC), 4),
        rule(AGPR_MOVES, AgprWrite, Mfma, Source(Accumulator, Role::Src0), 3),
        rule(AGPR_MOVES, AgprWrite, Mfma, Source(Accumulator, Role::Src1), 3),
        rule(AGPR_MOVES, AgprWrite, Mfma, Source(Accumulator, Role::Src2), 1),
        rule(AGPR_MOVES, AgprWrite, AgprRead, AnySource(Accumulator), 3),
        // `checkMAILdStHazards`.
        rule(AGPR_MOVES, AgprRead, VectorMemory, AnySource(Vector), 2),
        // `checkMAIVALUHazards`.
        rule(Features::UNIFIED_VGPR_FILE, DoubleMfma, DoubleFma, Order, 2),
        // The rows above, for whatever a callee starts with. The call and the wait that opens it are two wait states.
        rule(GCN, Valu, Call, Implied(RegMask::ALL), 3),
        rule(GCN, Salu, Call, Implied(RegMask::ALL), 2),
        // ACO's `handle_instruction_gfx6`.
        rule(Features::INTERP_READLANE_HAZARD, Interpolation, LaneRead, AnySource(Vector), 1),
        // `checkNSAtoVMEMHazard`.
        rule(Features::NSA_TO_VMEM_HAZARD, LongNsaImage, BufferAtOddOffset, Order, 1),
        // ACO's `waNsaCannotFollowWritelane`.
        rule(Features::WRITELANE_TO_NSA_HAZARD, LaneWrite, NsaImage, Order, 1),
    ]
};

/// A kind of instruction.
#[derive(Clone, Copy)]
pub enum Class {
    Any,
    Salu,
    Valu,
    Smem,
    ScalarBufferLoad,
    Vmem,
    /// `v_readlane` and `v_writelane`, which take the number of a lane.
    LaneAccess,
    LaneRead,
    LaneWrite,
    DivFmas,
    Interpolation,
    SetReg,
    GetOrSetReg,
    MessageOrGds,
    /// Tail calls too.
    Call,
    /// An image access whose addresses are separate operands.
    NsaImage,
    /// One of 16 bytes or more.
    LongNsaImage,
    /// A buffer access with bit 1 or 2 of its offset set.
    BufferAtOddOffset,
    /// An interpolation, `s_movrel`, or an LDS access by thread id.
    IndexedByM0,
    /// A store or atomic that reads its data late, because that has more than 64 bits.
    WideStore,
    VectorMemory,
    Dpp,
    Transcendental,
    /// Any other vector ALU instruction.
    OtherThanTranscendental,
    /// It writes some other part of a VGPR than its start.
    PartialWrite,
    /// `v_permlane16_swap` and `v_permlane32_swap`.
    RowSwap,
    Mfma,
    /// Any other vector ALU instruction.
    OtherThanMfma,
    DoubleMfma,
    DoubleFma,
    AgprRead,
    AgprWrite,
}

/// An image instruction with this many separate addresses takes 16 bytes.
const LONG_NSA_ADDRESSES: usize = 6;

impl Class {
    #[inline]
    pub fn includes(self, issued: &Issued) -> bool {
        use Opcode::*;
        let Issued { opcode, info, unit, inst, .. } = *issued;
        match self {
            Self::Any => true,
            Self::IndexedByM0 => {
                info.format == Format::Vintrp
                    || matches!(opcode, SMovrelsB32 | SMovrelsB64 | SMovreldB32 | SMovreldB64)
                    || matches!(opcode, DsReadAddtidB32 | DsWriteAddtidB32)
            }
            Self::WideStore => unit == Unit::Vmem && is_wide_store(issued),
            Self::VectorMemory => matches!(unit, Unit::Vmem | Unit::Lds),
            Self::Dpp => inst.mods.is_dpp(),
            Self::Transcendental => info.has(Effects::TRANSCENDENTAL),
            Self::OtherThanTranscendental => unit == Unit::Valu && !info.has(Effects::TRANSCENDENTAL),
            Self::PartialWrite => unit == Unit::Valu && writes_part(issued),
            Self::RowSwap => matches!(opcode, VPermlane16SwapB32 | VPermlane32SwapB32),
            Self::Mfma => issued.is_mfma(),
            Self::OtherThanMfma => unit == Unit::Valu && !issued.is_mfma(),
            Self::DoubleMfma => issued.is_mfma() && info.defs[0].ty == ValueType::F64,
            Self::DoubleFma => matches!(opcode, VFmaF64 | VFmacF64),
            Self::AgprRead => opcode == VAccvgprReadB32,
            Self::AgprWrite => opcode == VAccvgprWriteB32,
            Self::Salu => unit == Unit::Salu,
            Self::Valu => unit == Unit::Valu,
            Self::Smem => unit == Unit::Smem,
            Self::ScalarBufferLoad => unit == Unit::Smem && issued.source(Role::Base).scalar.count() == 4,
            Self::Vmem => unit == Unit::Vmem,
            Self::LaneAccess => info.is(Traits::LANE_ACCESS),
            Self::LaneRead => matches!(opcode, VReadlaneB32 | VReadfirstlaneB32),
            Self::LaneWrite => opcode == VWritelaneB32,
            Self::DivFmas => matches!(opcode, VDivFmasF32 | VDivFmasF64),
            Self::Interpolation => info.format == Format::Vintrp,
            Self::SetReg => matches!(opcode, SSetregB32 | SSetregImm32B32),
            Self::GetOrSetReg => matches!(opcode, SGetregB32 | SSetregB32 | SSetregImm32B32),
            Self::MessageOrGds => {
                matches!(opcode, SSendmsg | SSendmsghalt | STtracedata)
                    || inst.mods.flags.intersects(Flags::GDS | Flags::LDS)
            }
            Self::Call => issued.enters_callee(),
            Self::NsaImage => image_addresses(issued) > 1,
            Self::LongNsaImage => image_addresses(issued) >= LONG_NSA_ADDRESSES,
            Self::BufferAtOddOffset => {
                matches!(info.format, Format::Mubuf | Format::Mtbuf) && inst.mods.offset & 0b110 != 0
            }
        }
    }

    /// A callee waits for its stores and its products before it returns.
    pub fn may_end_a_callee(self) -> bool {
        !matches!(self, Self::WideStore | Self::DoubleMfma)
    }
}

fn is_wide_store(issued: &Issued) -> bool {
    let data = issued.source(Role::Data);
    let has_sgpr_offset = !issued.source(Role::ScalarOffset).is_empty();
    let is_wide = data.vector.count() + data.accumulator.count() > 2;
    issued.info.has(Effects::STORE) && is_wide && !has_sgpr_offset && issued.info.format != Format::Image
}

fn writes_part(issued: &Issued) -> bool {
    /// The `op_sel` bits with which a conversion picks the byte of its result.
    const RESULT_BYTE: u8 = 0b1100;
    let (info, mods) = (issued.info, &issued.inst.mods);
    match (info.format, mods.control) {
        (_, Control::Sdwa(sdwa)) => sdwa.dst != SdwaSelect::Dword,
        // These count for the first byte too (`getDstSelForwardingOperand`).
        (Format::Valu, _) if info.is(Traits::STOCHASTIC) && matches!(info.elements, Some([_, NumberFormat::Fp4])) => {
            true
        }
        (Format::Valu, _) if info.elements.is_some() => mods.op_sel & RESULT_BYTE != 0,
        (Format::Valu, _) => mods.op_sel & Modifiers::OP_SEL_DST != 0,
        _ if issued.is_mfma() || info.uses[0].ty == ValueType::B32 && !info.is(Traits::PACKED_WORDS) => false,
        // LLVM takes this bit of a packed instruction for that of its result. It may be right to.
        _ => mods.op_sel_hi & 1 != 0 || issued.opcode == Opcode::VFmaMixhiF16,
    }
}

/// The table lists the first address, and any others follow it.
fn image_addresses(issued: &Issued) -> usize {
    match issued.info.format {
        Format::Image => (issued.inst.explicit_uses().len() + 1).saturating_sub(issued.info.uses.len()),
        _ => 0,
    }
}

/// What producer and consumer must share for the hazard to arise.
#[derive(Clone, Copy)]
pub enum Link {
    /// A register of this file, which the one writes and the other reads.
    AnySource(RegFile),
    /// The same, where it is read in this role.
    Source(RegFile, Role),
    /// One of these scalar registers, which the one writes and the other reads without naming it.
    Implied(RegMask),
    /// A scalar register that the one writes, and the other has as an operand.
    NamedScalar,
    /// A VGPR that the one writes, and the other reads or keeps in some lanes.
    SourceOrOldValue,
    /// A VGPR that the one writes, and the other reads or writes.
    SourceOrResult,
    /// A register of this file, which the one stores and the other writes.
    OverwrittenData(RegFile),
    /// The hardware register that both name. Its number stands for it in a mask.
    HardwareRegister,
    /// Nothing.
    Order,
}

impl Link {
    pub fn produced(self, issued: &Issued) -> RegMask {
        match self {
            Self::AnySource(file) | Self::Source(file, _) => (issued.writes - RegSet::of(Reg::SCC.into()))[file],
            Self::Implied(registers) => issued.scalar_results() & registers,
            Self::NamedScalar => issued.scalar_results(),
            Self::SourceOrOldValue | Self::SourceOrResult => issued.writes.vector,
            Self::OverwrittenData(file) => issued.source(Role::Data)[file],
            Self::HardwareRegister | Self::Order => self.consumed(issued),
        }
    }

    pub fn consumed(self, issued: &Issued) -> RegMask {
        match self {
            Self::AnySource(file) => issued.reads[file],
            Self::Source(file, role) => issued.source(role)[file],
            Self::Implied(registers) => registers,
            Self::NamedScalar => issued.named_sources().scalar,
            // Only our own instructions list an old value as a source.
            Self::SourceOrOldValue if !issued.is_inline => issued.reads.vector,
            Self::SourceOrOldValue | Self::SourceOrResult => issued.reads.vector | issued.writes.vector,
            Self::OverwrittenData(file) => issued.writes[file],
            Self::HardwareRegister => RegMask::one(hwreg::ID.get(issued.immediate())),
            Self::Order => RegMask::ALL,
        }
    }
}
