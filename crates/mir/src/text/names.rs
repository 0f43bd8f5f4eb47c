//! LLVM's names for registers, register classes and operations, in both directions.

use gcnc_target::{Opcode, Reg, RegFile, RegRange, Target};

use crate::{AsmId, Op, Pending, Pseudo, RegClass, Relocation};

/// The widest tuple, in dwords.
pub(super) const MAX_DWORDS: u8 = 32;

/// Such as `sgpr4_sgpr5` or `vcc_lo`, without the `$`.
pub(super) fn register_name(range: RegRange) -> String {
    let prefix = match range.first.file() {
        RegFile::Vector => "vgpr",
        RegFile::Accumulator => "agpr",
        RegFile::Scalar if range.first.is_sgpr() => "sgpr",
        RegFile::Scalar if range.first.is_ttmp() => "ttmp",
        RegFile::Scalar => return special_name(range),
    };
    numbered(prefix, range.first.number(), range.dwords)
}

fn special_name(range: RegRange) -> String {
    match range.first {
        Reg::SCC => "scc".to_owned(),
        Reg::NULL if range.dwords == 1 => "sgpr_null".to_owned(),
        Reg::NULL => "sgpr_null64".to_owned(),
        _ => {
            let name = range.to_string();
            let is_half = RegRange::parse(&name).is_some_and(|whole| whole.dwords > range.dwords);
            if is_half { name + "_lo" } else { name }
        }
    }
}

pub(super) fn parse_register(name: &str) -> Option<RegRange> {
    match name {
        "sgpr_null" => return Some(Reg::NULL.into()),
        "sgpr_null64" => return Some(RegRange::new(Reg::NULL, 2)),
        "flat_scr" => return RegRange::parse("flat_scratch"),
        _ => {}
    }
    for (file, short) in [("vgpr", "v"), ("agpr", "a"), ("sgpr", "s"), ("ttmp", "ttmp")] {
        if let Some((first, dwords)) = parse_numbered(file, name) {
            return RegRange::parse(&format!("{short}[{first}:{}]", u32::from(first) + u32::from(dwords) - 1));
        }
    }
    let low_half = || Some(RegRange::parse(name.strip_suffix("_lo")?)?.first.into());
    RegRange::parse(name).or_else(low_half).filter(|range| range.special_name().is_some())
}

/// Such as `sub2_sub3`.
pub(super) fn numbered(prefix: &str, first: u16, count: u8) -> String {
    (first..first + u16::from(count)).map(|number| format!("{prefix}{number}")).collect::<Vec<_>>().join("_")
}

/// The first number and the count.
pub(super) fn parse_numbered(prefix: &str, name: &str) -> Option<(u8, u8)> {
    let first: u8 = name.split('_').next()?.strip_prefix(prefix)?.parse().ok()?;
    let count = u8::try_from(name.split('_').count()).ok().filter(|&count| count <= MAX_DWORDS)?;
    (numbered(prefix, first.into(), count) == name).then_some((first, count))
}

pub(super) fn class_name(class: RegClass) -> String {
    let file = match (class.file, class.dwords) {
        (RegFile::Vector, 1) => "vgpr",
        (RegFile::Vector, _) => "vreg",
        (RegFile::Accumulator, 1) => "agpr",
        (RegFile::Accumulator, _) => "areg",
        (RegFile::Scalar, 1 | 2) => "sreg",
        (RegFile::Scalar, _) => "sgpr",
    };
    format!("{file}_{}", 32 * u32::from(class.dwords))
}

/// What follows the width, as in `sreg_64_xexec`, only narrows the choice of registers.
pub(super) fn parse_class(name: &str, target: &Target) -> Option<RegClass> {
    let mut parts = name.strip_prefix("ccr_").unwrap_or(name).split('_');
    let (file, bits) = (parts.next()?, parts.next()?.parse::<u16>().ok()?);
    let dwords = u8::try_from(bits.div_ceil(32)).ok().filter(|dwords| (1..=MAX_DWORDS).contains(dwords))?;
    match file {
        "sreg" | "vreg" if bits == 1 => Some(RegClass::scalar(target.wave.dwords())),
        "sreg" | "sgpr" => Some(RegClass::scalar(dwords)),
        "areg" | "agpr" => Some(RegClass { file: RegFile::Accumulator, dwords }),
        "vreg" | "vgpr" | "av" => Some(RegClass::vector(dwords)),
        _ => None,
    }
}

/// Defines a function from the variants of an enum to their names, and one back.
macro_rules! names {
    ($to_name:ident, $from_name:ident, $ty:ident { $($variant:ident $(($default:expr))? = $name:literal,)* }) => {
        pub(super) fn $to_name(value: $ty) -> &'static str {
            match value {
                $($ty::$variant { .. } => $name,)*
            }
        }

        pub(super) fn $from_name(name: &str) -> Option<$ty> {
            match name {
                $($name => Some($ty::$variant $(($default))?),)*
                _ => None,
            }
        }
    };
}

names!(pseudo_name, parse_pseudo, Pseudo {
    Phi = "PHI",
    Copy = "COPY",
    RegSequence = "REG_SEQUENCE",
    ImplicitDef = "IMPLICIT_DEF",
    Entry = "ENTRY",
    If = "SI_IF",
    Else = "SI_ELSE",
    IfBreak = "SI_IF_BREAK",
    Loop = "SI_LOOP",
    EndCf = "SI_END_CF",
    Kill = "SI_KILL_I1_PSEUDO",
    Demote = "SI_DEMOTE_I1",
    LiveMask = "SI_LIVE_MASK",
    InitialLiveMask = "SI_PS_LIVE",
    Wqm = "WQM",
    SoftWqm = "SOFT_WQM",
    StrictWqm = "STRICT_WQM",
    Wwm = "STRICT_WWM",
    SetInactive = "V_SET_INACTIVE",
    ReadRelative = "V_READ_RELATIVE",
    WriteRelative = "V_WRITE_RELATIVE",
    SymbolAddress = "SI_PC_ADD_REL_OFFSET",
    Call = "SI_CALL",
    TailCall = "SI_TCRETURN",
    Return = "SI_RETURN",
    ReturnToEpilogue = "SI_RETURN_TO_EPILOG",
    SchedBarrier = "SCHED_BARRIER",
    SchedGroupBarrier = "SCHED_GROUP_BARRIER",
    IglpOpt = "IGLP_OPT",
    Drain(Pending::empty()) = "DRAIN",
    AsyncMark = "ASYNCMARK",
    AsyncWait = "WAIT_ASYNCMARK",
    InlineAsm(AsmId::from_u32(0)) = "INLINEASM",
});

names!(relocation_name, parse_relocation, Relocation {
    PcRelative = "amdgpu-rel32",
    GotPcRelative = "amdgpu-gotprel32",
    PcRelativeLow = "amdgpu-rel32-lo",
    PcRelativeHigh = "amdgpu-rel32-hi",
    GotPcRelativeLow = "amdgpu-gotprel32-lo",
    GotPcRelativeHigh = "amdgpu-gotprel32-hi",
    AbsoluteLow = "amdgpu-abs32-lo",
    AbsoluteHigh = "amdgpu-abs32-hi",
});

pub(super) fn op_name(op: Op) -> String {
    match op {
        Op::Machine(opcode) => opcode.name().to_ascii_uppercase(),
        Op::Pseudo(pseudo) => pseudo_name(pseudo).to_owned(),
    }
}

/// The opcode for a name in capitals, without suffixes.
pub(super) fn parse_opcode(name: &str) -> Option<Opcode> {
    let name = match name {
        "V_ADD_U32" => "v_add_nc_u32".to_owned(),
        "V_SUB_U32" => "v_sub_nc_u32".to_owned(),
        "V_SUBREV_U32" => "v_subrev_nc_u32".to_owned(),
        _ => name.to_ascii_lowercase(),
    };
    Opcode::from_name(&name).or_else(|| Opcode::known_as(&name).next())
}
