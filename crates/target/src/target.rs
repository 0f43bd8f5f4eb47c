//! A processor together with the choices that a compilation makes for it.

use crate::limits::{GCN_DEVICE, Scope, ScopeRule, VOLATILE_LINES};
use crate::{Effects, Features, Format, Generation, Implicit, Opcode, Processor, Reg, RegFile, RegRange, WaveSize};

/// The operating system of the triple, which decides the ABI and the metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    AmdHsa,
    AmdPal,
    Mesa3d,
    None,
}

impl Os {
    /// Reads a triple such as `amdgcn-amd-amdhsa`, `amdgcn--` or `amdgpu11.00-amd-amdhsa`.
    pub fn from_triple(triple: &str) -> Result<Os, TargetError> {
        let mut parts = triple.split('-');
        let arch = parts.next().unwrap_or_default();
        let versioned = |version: &str| version.chars().all(|c| c.is_ascii_hexdigit() || c == '.');
        if arch != "amdgcn" && !arch.strip_prefix("amdgpu").is_some_and(versioned) {
            return Err(TargetError::ForeignTriple(triple.to_owned()));
        }
        let os = parts.find_map(|part| match part {
            "amdhsa" => Some(Os::AmdHsa),
            "amdpal" => Some(Os::AmdPal),
            "mesa3d" => Some(Os::Mesa3d),
            _ => None,
        });
        Ok(os.unwrap_or(Os::None))
    }

    pub const fn triple(self) -> &'static str {
        match self {
            Os::AmdHsa => "amdgcn-amd-amdhsa",
            Os::AmdPal => "amdgcn-amd-amdpal",
            Os::Mesa3d => "amdgcn-mesa-mesa3d",
            Os::None => "amdgcn--",
        }
    }
}

/// What a target id says of a mode that the driver chooses: `xnack` or `sramecc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    /// The code runs either way, so it keeps the rules of `On`.
    Any,
    Off,
    On,
}

impl Setting {
    /// In the order of their numbers in an ELF header.
    pub const ALL: [Setting; 4] = [Self::Unsupported, Self::Any, Self::Off, Self::On];

    pub fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }

    fn chosen(enabled: bool) -> Self {
        if enabled { Self::On } else { Self::Off }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("the triple `{0}` is not for a GCN, CDNA or RDNA GPU; it must start with `amdgcn`")]
    ForeignTriple(String),
    #[error("unknown processor `{name}`{}", suggestion(.nearest))]
    UnknownProcessor { name: String, nearest: Vec<&'static str> },
    #[error("{0} has no wave32 mode")]
    NoWave32(&'static str),
    #[error("`+wavefrontsize32` and `+wavefrontsize64` contradict each other")]
    BothWaveSizes,
}

fn suggestion(nearest: &[&str]) -> String {
    if nearest.is_empty() { String::new() } else { format!("; did you mean {}?", nearest.join(" or ")) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub processor: &'static Processor,
    pub wave: WaveSize,
    pub os: Os,
    /// Whether the code must survive the replay of a memory access after a page fault.
    pub xnack: Setting,
    /// Whether registers have error correction, with which a `d16` load does not keep the other half.
    pub sramecc: Setting,
    /// Whether a work-group stays on one compute unit. Always so without `Features::WGP_MODE`.
    pub cu_mode: bool,
    /// Whether the waves of a work-group may run on any compute units, and so share no cache. They then have no LDS.
    pub tg_split: bool,
    /// Whether global, buffer and scratch accesses may be unaligned.
    pub unaligned_access: bool,
}

impl Target {
    /// The processor in its default modes.
    pub fn new(processor: &'static Processor, os: Os) -> Target {
        let has = |features| processor.features.contains(features);
        let setting = |feature| if has(feature) { Setting::Any } else { Setting::Unsupported };
        Target {
            processor,
            wave: if has(Features::WAVE32) { WaveSize::Wave32 } else { WaveSize::Wave64 },
            os,
            xnack: setting(Features::XNACK),
            sramecc: setting(Features::SRAMECC),
            cu_mode: !has(Features::WGP_MODE),
            tg_split: false,
            unaligned_access: has(Features::UNALIGNED_ACCESS) && os == Os::AmdHsa,
        }
    }

    /// From the values of `-mtriple`, `-mcpu` and `-mattr`. An empty `cpu` is `generic`.
    pub fn parse(triple: &str, cpu: &str, attributes: &str) -> Result<Target, TargetError> {
        let os = Os::from_triple(triple)?;
        let mut parts = cpu.split(':');
        let processor = match parts.next().unwrap_or_default() {
            "" => Processor::generic(),
            name => Processor::by_name(name).ok_or_else(|| TargetError::UnknownProcessor {
                name: name.to_owned(),
                nearest: Processor::nearest_names(name),
            })?,
        };
        parts.try_fold(Target::new(processor, os), Target::with_attributes)?.with_attributes(attributes)
    }

    /// Applies a list such as `+wavefrontsize64,-xnack`. Features that describe the processor, of which producers
    /// list hundreds, are ignored: the processor's row decides those.
    pub fn with_attributes(mut self, attributes: &str) -> Result<Target, TargetError> {
        let (mut wave32, mut wave64) = (None, None);
        for attribute in attributes.split(',').map(str::trim) {
            let enabled = !attribute.starts_with('-') && !attribute.ends_with('-');
            match attribute.trim_matches(['+', '-']) {
                "wavefrontsize32" => wave32 = Some(enabled),
                "wavefrontsize64" => wave64 = Some(enabled),
                "xnack" if self.has(Features::XNACK) => self.xnack = Setting::chosen(enabled),
                "sramecc" if self.has(Features::SRAMECC) => self.sramecc = Setting::chosen(enabled),
                "cumode" if self.has(Features::WGP_MODE) => self.cu_mode = enabled,
                "tgsplit" if self.has(Features::TG_SPLIT) => self.tg_split = enabled,
                "unaligned-access-mode" => self.unaligned_access = enabled && self.has(Features::UNALIGNED_ACCESS),
                _ => {}
            }
        }
        self.wave = match (wave32, wave64) {
            (Some(true), Some(true)) => return Err(TargetError::BothWaveSizes),
            (Some(true), _) if !self.has(Features::WAVE32) => return Err(TargetError::NoWave32(self.processor.name)),
            (Some(true), _) => WaveSize::Wave32,
            (_, Some(true)) | (Some(false), None) => WaveSize::Wave64,
            _ => self.wave,
        };
        Ok(self)
    }

    /// The target id of a code object, such as `amdgcn-amd-amdhsa--gfx1010:xnack-`.
    pub fn id(&self) -> String {
        let mut id = format!("{}--{}", self.os.triple(), self.processor.object_name());
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            match setting {
                Setting::On if self.os == Os::AmdHsa => id.extend([name, "+"]),
                Setting::Off if self.os == Os::AmdHsa => id.extend([name, "-"]),
                _ => {}
            }
        }
        id
    }

    /// Whether the processor has all of `features`.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.processor.features.contains(features)
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.processor.generation
    }

    #[inline]
    pub fn supports(&self, opcode: Opcode) -> bool {
        opcode.number(self.generation()).is_some() && self.has(opcode.info().requires)
    }

    pub fn exec(&self) -> RegRange {
        self.wave.exec()
    }

    pub fn vcc(&self) -> RegRange {
        self.wave.vcc()
    }

    /// The multiple at which a tuple of this many dwords must start.
    #[inline]
    pub fn alignment(&self, file: RegFile, dwords: u8) -> u16 {
        match (file, dwords) {
            (_, 0 | 1) => 1,
            (RegFile::Vector | RegFile::Accumulator, _) => 1 + u16::from(self.has(Features::ALIGNED_VGPR_TUPLES)),
            (RegFile::Scalar, 2) => 2,
            (RegFile::Scalar, _) => 4,
        }
    }

    /// Whether the tuple starts where the hardware needs it to.
    pub fn is_aligned(&self, range: RegRange) -> bool {
        range.first.number().is_multiple_of(self.alignment(range.first.file(), range.dwords))
    }

    /// How many numbered registers of `file` can be named.
    pub fn register_count(&self, file: RegFile) -> u16 {
        match file {
            RegFile::Scalar => self.processor.sgprs,
            RegFile::Vector => Reg::VGPRS,
            RegFile::Accumulator if self.has(Features::AGPRS) => Reg::AGPRS,
            RegFile::Accumulator => 0,
        }
    }

    /// Whether a memory instruction may be replayed, and so must not overwrite its own or its clause's addresses.
    pub fn may_replay(&self) -> bool {
        self.xnack.may_be_on()
    }

    /// Whether a `d16` load keeps the other half of its register.
    pub fn d16_loads_merge(&self) -> bool {
        !self.sramecc.may_be_on()
    }

    /// The table's implicit reads, and those that this processor adds.
    #[inline]
    pub fn implicit_reads(&self, opcode: Opcode) -> Implicit {
        let info = opcode.info();
        let bounded_by_m0 = info.format == Format::Ds && info.has(Effects::LOAD | Effects::STORE);
        if bounded_by_m0 && self.has(Features::LDS_NEEDS_M0) { info.reads | Implicit::M0 } else { info.reads }
    }

    /// Whether the defs must stay clear of the sources that are not tied to them.
    #[inline]
    pub fn is_early_clobber(&self, opcode: Opcode) -> bool {
        opcode.info().has(Effects::EARLY_CLOBBER)
            || matches!(opcode, Opcode::VMadU64U32 | Opcode::VMadI64I32) && self.has(Features::MAD_64_OVERLAP_BUG)
            || opcode == Opcode::VInterpP1F32 && !self.has(Features::LDS_32_BANKS)
    }

    pub fn scope_rule(&self, scope: Scope) -> ScopeRule {
        let rules = &self.processor.cache;
        let rule = match scope {
            Scope::Wave => ScopeRule::NOTHING,
            // The waves of a group then share one first-level cache.
            Scope::Workgroup if self.cu_mode && self.has(Features::WGP_MODE) => {
                ScopeRule { waits_for_vmem: rules.workgroup.waits_for_vmem, ..ScopeRule::NOTHING }
            }
            Scope::Workgroup if self.tg_split => rules.split_workgroup,
            Scope::Workgroup => rules.workgroup,
            Scope::Agent => rules.agent,
            Scope::System => rules.system,
        };
        // Graphics drivers do not mark memory as volatile.
        if rule.invalidate == VOLATILE_LINES && self.os != Os::AmdHsa { GCN_DEVICE } else { rule }
    }
}
