//! Which instructions reach an address space and do an atomic operation. Selection asks the same questions, so what is
//! left as legal here is what it can select.

use gcnc_ir::{
    self as ir, Access, AddrSpace, Align, ConversionIntrinsic, Flags, Ordering, Scope as IrScope, SyncScope, Type,
};
use gcnc_target::{AtomicOp, CachePolicy, Features, Format, Opcode, Os, Scope, Target};

/// The memories that take different instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat,
    Global,
    Local,
    Region,
    Private,
}

impl Space {
    pub fn of(space: AddrSpace, target: &Target) -> Self {
        match space {
            // Without flat instructions, no cast from another memory is accepted.
            AddrSpace::FLAT if target.has(Features::FLAT) => Self::Flat,
            AddrSpace::LOCAL => Self::Local,
            AddrSpace::REGION => Self::Region,
            AddrSpace::PRIVATE => Self::Private,
            _ => Self::Global,
        }
    }

    /// The vector instructions that reach it.
    pub fn format(self, target: &Target) -> Format {
        match self {
            Self::Flat => Format::Flat,
            Self::Global if target.has(Features::FLAT_GLOBAL) => Format::Global,
            Self::Global
                if target.has(Features::FLAT) && (target.os == Os::AmdHsa || !target.has(Features::BUFFER_ADDR64)) =>
            {
                Format::Flat
            }
            Self::Private if target.has(Features::ARCHITECTED_SCRATCH) => Format::Scratch,
            Self::Global | Self::Private => Format::Mubuf,
            Self::Local | Self::Region => Format::Ds,
        }
    }

    /// Whether one vector instruction should move `bytes` at an address that is aligned to `align`.
    pub fn allows(self, target: &Target, bytes: u32, align: Align) -> bool {
        let format = self.format(target);
        // Buffer instructions interleave the lanes' private memory dword by dword.
        let is_interleaved = (self, format) == (Self::Private, Format::Mubuf);
        let is_broken = bytes > 4 && target.has(Features::LDS_MISALIGNED_BUG) && !target.cu_mode;
        let needed = match self {
            Self::Local | Self::Flat if is_broken => bytes.next_power_of_two(),
            // Aligned dwords pair up, which is faster than one misaligned access.
            Self::Local if align >= Align::DWORD => bytes.next_power_of_two(),
            Self::Global if target.unaligned_access => 1,
            Self::Local | Self::Private | Self::Flat
                if target.unaligned_access && target.has(Features::UNALIGNED_DS_AND_SCRATCH) =>
            {
                1
            }
            // A flat address may be in LDS.
            Self::Local | Self::Region | Self::Flat => bytes.next_power_of_two(),
            Self::Global | Self::Private => bytes.min(4),
        };
        u64::from(needed) <= align.bytes() && !(is_interleaved && bytes > 4)
    }
}

/// The hardware operation that does `op` on `ty`, if any processor has one.
pub fn hardware_atomic(op: ir::AtomicOp, ty: Type) -> Option<AtomicOp> {
    use ir::AtomicOp::*;
    Some(match (op, ty.element()) {
        (Xchg, _) => AtomicOp::Swap,
        (FAdd, Type::F16) if ty.bits() == 32 => AtomicOp::PackedAddF16,
        (FAdd, Type::BF16) if ty.bits() == 32 => AtomicOp::PackedAddBf16,
        _ if ty.is_vector() => return None,
        (Add, _) => AtomicOp::Add,
        (Sub, _) => AtomicOp::Sub,
        (And, _) => AtomicOp::And,
        (Or, _) => AtomicOp::Or,
        (Xor, _) => AtomicOp::Xor,
        (Max, _) => AtomicOp::SMax,
        (Min, _) => AtomicOp::SMin,
        (UMax, _) => AtomicOp::UMax,
        (UMin, _) => AtomicOp::UMin,
        (FAdd, _) => AtomicOp::FAdd,
        (FMax, _) => AtomicOp::FMax,
        (FMin, _) => AtomicOp::FMin,
        (UIncWrap, _) => AtomicOp::Inc,
        (UDecWrap, _) => AtomicOp::Dec,
        (USubCond, _) => AtomicOp::CondSub,
        (USubSat, _) => AtomicOp::SubClamp,
        (Nand | FSub | FMaximum | FMinimum, _) => return None,
    })
}

/// The cache bits of an `atomicrmw` or `cmpxchg`.
pub fn update_policy(target: &Target, access: Access) -> CachePolicy {
    target.scope_rule(hardware_scope(access.scope)).update
}

/// The cache bits of a load or store.
pub fn cache_policy(target: &Target, access: Access, flags: Flags, writes: bool) -> CachePolicy {
    let rules = &target.processor.cache;
    let (load, store) = match access.ordering {
        Ordering::NotAtomic if access.volatile => (rules.volatile_load, rules.volatile_store),
        Ordering::NotAtomic if flags.contains(Flags::NONTEMPORAL) => (rules.nontemporal_load, rules.nontemporal_store),
        Ordering::NotAtomic | Ordering::Unordered => return CachePolicy::NONE,
        _ => {
            let rule = target.scope_rule(hardware_scope(access.scope));
            (rule.load, rule.store)
        }
    };
    if writes { store } else { load }
}

pub fn hardware_scope(scope: SyncScope) -> Scope {
    match scope.scope {
        IrScope::SingleThread | IrScope::Wavefront => Scope::Wave,
        IrScope::Workgroup => Scope::Workgroup,
        IrScope::Agent => Scope::Agent,
        IrScope::System => Scope::System,
    }
}

/// Each conversion of small floats is the instruction of the same name.
pub fn conversion_opcode(conversion: ConversionIntrinsic) -> Opcode {
    Opcode::from_name(&format!("v_{conversion}").replace('.', "_")).expect("every conversion has an opcode")
}
