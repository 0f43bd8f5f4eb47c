//! What describes a processor, and how one is found.

use std::sync::LazyLock;

use crate::limits::{CacheRules, OffsetRanges};
use crate::processors::PROCESSORS;
use crate::{Features, Generation, WaitLayout};

#[derive(Debug)]
pub struct Processor {
    /// The name in target ids, such as `gfx600`.
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The architecture, as its users call it.
    pub family: &'static str,
    pub generation: Generation,
    pub features: Features,
    /// `EF_AMDGPU_MACH` in the ELF header.
    pub elf_machine: u8,
    /// How many SGPRs can be named, VCC aside.
    pub sgprs: u16,
    /// The most SGPRs that VCC, `flat_scratch` and `xnack_mask` take beyond those.
    pub special_sgprs: u16,
    /// How many trap temporaries there are.
    pub ttmps: u16,
    /// A SIMD's VGPRs and their allocation granule in wave64. Wave32 doubles both.
    pub vgpr_pool: u16,
    pub vgpr_granule: u16,
    /// The most SGPRs, special ones included, with which a SIMD still holds each number of waves. Empty if they never
    /// limit it.
    pub sgpr_occupancy: &'static [(u16, u8)],
    pub max_waves_per_simd: u8,
    /// The most LDS that one work-group can have, in bytes.
    pub lds_bytes: u32,
    /// The most scratch that one wave can have, and the granule it comes in, in bytes.
    pub scratch_wave_bytes: u32,
    pub scratch_granule: u32,
    /// The last word of a buffer descriptor for scratch, which interleaves the dwords of 32 lanes.
    pub scratch_format: u32,
    /// How many scalar values a vector ALU instruction may read.
    pub constant_bus_limit: u8,
    /// The most separate address operands of an image load, and of a sample. 1 means no NSA.
    pub nsa_limit: u8,
    pub nsa_sample_limit: u8,
    /// The most instructions in one `s_clause`.
    pub max_clause: u8,
    /// The most wait states that one `s_nop` gives.
    pub max_nop_states: u8,
    /// The size of a line of the instruction cache, in bytes.
    pub code_line_bytes: u32,
    /// The most such lines that a kernel's descriptor can ask to have prefetched.
    pub max_prefetch_lines: u32,
    /// The bytes past the end of the code that instruction prefetch may read.
    pub end_padding_bytes: u32,
    pub offsets: OffsetRanges,
    pub waits: WaitLayout,
    pub cache: CacheRules,
}

impl PartialEq for Processor {
    fn eq(&self, other: &Processor) -> bool {
        self.name == other.name
    }
}

impl Eq for Processor {}

impl Processor {
    pub fn all() -> &'static [Processor] {
        PROCESSORS
    }

    /// The same hardware, with the halves of registers named wherever it has them. LLVM 22's assembler names them only
    /// on gfx11, so gcnc's own code keeps to that, but later releases emit them for gfx12 too.
    pub fn with_half_register_names(&'static self) -> &'static Processor {
        static NAMING: LazyLock<Vec<Processor>> = LazyLock::new(|| {
            let with_halves = PROCESSORS.iter().filter(|processor| processor.features.contains(Features::TRUE16));
            with_halves.map(|it| Processor { features: it.features | Features::HALF_REGISTER_NAMES, ..*it }).collect()
        });
        NAMING.iter().find(|processor| *processor == self).unwrap_or(self)
    }

    /// The processor of a module that names none.
    pub fn generic() -> &'static Processor {
        &PROCESSORS[0]
    }

    pub fn by_name(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.name == name || processor.aliases.contains(&name))
    }

    pub fn by_elf_machine(machine: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().rfind(|processor| processor.elf_machine == machine)
    }

    /// Whether it stands for several processors, on all of which its code runs.
    pub fn is_generic_target(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// The name in a code object, where `generic` counts as the oldest processor.
    pub fn object_name(&self) -> &'static str {
        Processor::by_elf_machine(self.elf_machine).map_or(self.name, |processor| processor.name)
    }

    /// The major and minor version and the stepping, which are the digits of its name.
    pub fn version(&self) -> [u32; 3] {
        let digits = self.object_name().trim_start_matches("gfx");
        if let Some(family) = digits.strip_suffix("-generic") {
            let (major, minor) = family.split_once('-').unwrap_or((family, "0"));
            return [major, minor, "0"].map(|part| part.parse().unwrap_or(0));
        }
        let (major, rest) = digits.split_at(digits.len() - 2);
        [(major, 10), (&rest[..1], 16), (&rest[1..], 16)]
            .map(|(part, radix)| u32::from_str_radix(part, radix).unwrap_or(0))
    }

    /// Up to three names that `name` may be a misspelling of, nearest first.
    pub fn nearest_names(name: &str) -> Vec<&'static str> {
        let name = name.to_ascii_lowercase();
        let mut names: Vec<_> = PROCESSORS
            .iter()
            .flat_map(|processor| std::iter::once(&processor.name).chain(processor.aliases))
            .map(|known| (strsim::damerau_levenshtein(&name, known), strsim::jaro_winkler(&name, known), *known))
            .filter(|(distance, ..)| *distance <= 3)
            .collect();
        names.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        names.into_iter().take(3).map(|(.., known)| known).collect()
    }
}
