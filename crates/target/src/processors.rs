//! The processors, as rows of data over their generation's defaults.

use crate::{Features, Generation, Processor, WaitLayout, limits};

impl Processor {
    const fn named(self, name: &'static str, elf_machine: u8) -> Processor {
        Processor { name, elf_machine, ..self }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Processor {
        Processor { aliases, ..self }
    }

    const fn with(self, features: Features) -> Processor {
        Processor { features: self.features.union(features), ..self }
    }

    const fn without(self, features: Features) -> Processor {
        Processor { features: self.features.difference(features), ..self }
    }

    /// Half as many VGPRs again.
    const fn with_large_vgpr_file(self) -> Processor {
        Processor { vgpr_pool: 768, vgpr_granule: 12, ..self }
    }
}

macro_rules! features {
    ($($name:ident)|+) => { Features::empty()$(.union(Features::$name))+ };
}

pub(crate) static PROCESSORS: &[Processor] = &[
    GFX6.named("generic", 0x20),
    GFX6.named("gfx600", 0x20).also(&["tahiti"]).with(Features::FAST_FMA_F32),
    GFX6.named("gfx601", 0x21).also(&["pitcairn", "verde"]),
    GFX6.named("gfx602", 0x3a).also(&["hainan", "oland"]),
    GFX7.named("gfx700", 0x22).also(&["kaveri", "generic-hsa"]),
    GFX7.named("gfx701", 0x23).also(&["hawaii"]).with(Features::FAST_FMA_F32),
    GFX7.named("gfx702", 0x24).with(Features::FAST_FMA_F32).without(Features::LDS_32_BANKS),
    GFX7.named("gfx703", 0x25).also(&["kabini", "mullins"]).without(Features::LDS_32_BANKS),
    GFX7.named("gfx704", 0x26).also(&["bonaire"]),
    GFX7.named("gfx705", 0x3b).without(Features::LDS_32_BANKS),
    GFX8.named("gfx801", 0x28).also(&["carrizo"]).with(features!(FAST_FMA_F32 | XNACK | UNPACKED_D16)),
    TONGA.named("gfx802", 0x29).also(&["iceland", "tonga"]),
    GFX8.named("gfx803", 0x2a).also(&["fiji", "polaris10", "polaris11"]).with(Features::UNPACKED_D16),
    TONGA.named("gfx805", 0x3c).also(&["tongapro"]),
    GFX8.named("gfx810", 0x2b).also(&["stoney"]).with(features!(XNACK | PACKED_D16)).without(Features::LDS_32_BANKS),
    GFX9.named("gfx900", 0x2c).with(Features::MAD_MIX_INSTS),
    GFX9.named("gfx902", 0x2d).with(Features::MAD_MIX_INSTS),
    GFX9.named("gfx904", 0x2e).with(Features::FMA_MIX_INSTS),
    GFX906.named("gfx906", 0x2f),
    GFX9.named("gfx909", 0x31).with(Features::MAD_MIX_INSTS),
    GFX9.named("gfx90c", 0x32).with(Features::MAD_MIX_INSTS),
    GFX9.named("gfx9-generic", 0x51),
    CDNA1.named("gfx908", 0x30),
    CDNA2.named("gfx90a", 0x3f),
    CDNA3.named("gfx942", 0x4c).with(features!(FP8_INSTS | FNUZ_FP8 | CVT_FP8_VOP1_BUG | XF32_INSTS)),
    // It runs on gfx950 too, and so keeps the longer waits.
    CDNA3.named("gfx9-4-generic", 0x5f).with(Features::LATE_MATRIX_RESULTS),
    CDNA4.named("gfx950", 0x4f),
    RDNA1.named("gfx1010", 0x33),
    RDNA1.named("gfx1011", 0x34).with(Features::DOT_INSTS),
    RDNA1.named("gfx1012", 0x35).with(Features::DOT_INSTS),
    RDNA1.named("gfx1013", 0x42).with(Features::BVH_INSTS),
    RDNA1.named("gfx10-1-generic", 0x52),
    RDNA2.named("gfx1030", 0x36),
    RDNA2.named("gfx1031", 0x37),
    RDNA2.named("gfx1032", 0x38),
    RDNA2.named("gfx1033", 0x39),
    RDNA2.named("gfx1034", 0x3e),
    RDNA2.named("gfx1035", 0x3d),
    RDNA2.named("gfx1036", 0x45),
    RDNA2.named("gfx10-3-generic", 0x53),
    RDNA3.named("gfx1100", 0x41).with_large_vgpr_file().with(Features::USER_SGPR_INIT16_BUG),
    RDNA3.named("gfx1101", 0x46).with_large_vgpr_file(),
    RDNA3.named("gfx1102", 0x47).with(Features::USER_SGPR_INIT16_BUG),
    RDNA3.named("gfx1103", 0x44),
    RDNA3
        .named("gfx11-generic", 0x54)
        .with(features!(USER_SGPR_INIT16_BUG | EXPORT_PRIORITY_HAZARD | POINT_SAMPLE_ACCELERATION)),
    RDNA3_5.named("gfx1150", 0x43),
    RDNA3_5.named("gfx1151", 0x4a).with_large_vgpr_file(),
    RDNA3_5.named("gfx1152", 0x55),
    RDNA3_5.named("gfx1153", 0x58),
    RDNA4.named("gfx1200", 0x48),
    RDNA4.named("gfx1201", 0x4e),
    RDNA4.named("gfx12-generic", 0x59),
];

const GCN_FEATURES: Features = features!(
    MAD_MAC_F32
        | TRIG_NEEDS_FRACT
        | IEEE_MODE
        | LDS_NEEDS_M0
        | LDS_32_BANKS
        | LOADS_TO_LDS
        | GDS
        | SCRATCH_NEEDS_POSITIVE_BASE
        | LEGACY_EXPORTS
        | FINE_PIXEL_LDS_GRANULE
        | ORDERED_COUNT_NAMES_STAGE
        | LEGACY_GEOMETRY
        | PIXEL_EXPORT_REQUIRED
        | VMEM_WRITES_IN_ORDER
        | WAIT_STATE_HAZARDS
        | PARTIAL_VCC_WRITE_HAZARD
);

const GFX6: Processor = Processor {
    name: "",
    aliases: &[],
    family: "GCN1",
    generation: Generation::Gfx6,
    features: GCN_FEATURES.union(features!(
        BUFFER_ADDR64
            | SHORT_LANE_ACCESS
            | SHORT_SMEM
            | DS_NEEDS_POSITIVE_BASE
            | STORE_DATA_USES_EXPCNT
            | DIV_SCALE_FLAG_BUG
            | FRACT_BUG
            | SMEM_READ_HAZARD
            | INTERP_READLANE_HAZARD
            | SMEM_VCCZ_HAZARD
    )),
    elf_machine: 0,
    sgprs: 104,
    special_sgprs: 2,
    ttmps: 12,
    vgpr_pool: 256,
    vgpr_granule: 4,
    sgpr_occupancy: &[(48, 10), (56, 9), (64, 8), (72, 7), (80, 6), (104, 5)],
    max_waves_per_simd: 10,
    lds_bytes: 32 << 10,
    scratch_wave_bytes: 0x1fff * 1024,
    scratch_granule: 1024,
    scratch_format: 0x00c8_f000,
    constant_bus_limit: 1,
    nsa_limit: 1,
    nsa_sample_limit: 1,
    max_clause: 0,
    max_nop_states: 8,
    code_line_bytes: 64,
    max_prefetch_lines: 0,
    end_padding_bytes: 0,
    offsets: limits::GFX6_OFFSETS,
    waits: WaitLayout::GCN,
    cache: limits::GCN_CACHE,
};

const GFX7_TO_CDNA_FEATURES: Features = GCN_FEATURES
    .union(features!(FLAT | FLAT_SCRATCH_REGISTER | FLAT_COUNTS_OUT_OF_ORDER | UNALIGNED_ACCESS | STORE_DATA_HAZARD));

const GFX7: Processor = Processor {
    family: "GCN2",
    generation: Generation::Gfx7,
    features: GFX7_TO_CDNA_FEATURES.union(features!(
        BUFFER_ADDR64
            | SHORT_LANE_ACCESS
            | SHORT_SMEM
            | SMEM_LITERAL_OFFSET
            | FLAT_SCRATCH_IS_OFFSET
            | FLAT_SCRATCH_BY_DWORD
            | SMEM_VCCZ_HAZARD
    )),
    special_sgprs: 4,
    lds_bytes: 64 << 10,
    offsets: limits::GFX7_OFFSETS,
    cache: limits::GFX7_CACHE,
    ..GFX6
};

const GFX8: Processor = Processor {
    family: "GCN3",
    generation: Generation::Gfx8,
    features: GFX7_TO_CDNA_FEATURES.union(features!(
        INSTS_16_BIT
            | CLEARS_HIGH_HALF
            | INV_2PI_INLINE
            | SDWA
            | DPP
            | DPP_WAVE_SHIFTS
            | INTEGER_CLAMP
            | WAVE_WIDE_BPERMUTE
            | SCALAR_WRITE_BACK
            | SMEM_CACHE_POLICY
            | FLAT_SCRATCH_IS_OFFSET
            | FLAT_SCRATCH_BY_DWORD
            | SOFT_CLAUSE_HAZARD
    )),
    sgprs: 102,
    max_nop_states: 16,
    special_sgprs: 6,
    sgpr_occupancy: &[(80, 10), (88, 9), (100, 8), (108, 7)],
    scratch_format: 0x00c8_0000,
    offsets: limits::GFX8_OFFSETS,
    ..GFX7
};

const TONGA: Processor = Processor { sgpr_occupancy: &[(96, 8)], ..GFX8.with(features!(SGPR_INIT_BUG | UNPACKED_D16)) };

const GFX9: Processor = Processor {
    family: "GCN5",
    generation: Generation::Gfx9,
    ttmps: 16,
    scratch_format: 0x00c0_0000,
    offsets: limits::GFX9_OFFSETS,
    waits: WaitLayout::GFX9,
    ..GFX8
        .with(features!(
            PACKED_MATH
                | SDWA_SCALARS
                | APERTURE_REGISTERS
                | FAST_FMA_F32
                | MIN_MAX_DENORM_MODES
                | FLAT_GLOBAL
                | SWIZZLES_BY_DWORD
                | MERGED_SHADER_STAGES
                | SMEM_SGPR_PLUS_OFFSET
                | UNALIGNED_DS_AND_SCRATCH
                | PACKED_D16
                | IMAGE_16_BIT
                | XNACK
                | M0_READ_HAZARD
        ))
        .without(features!(TRIG_NEEDS_FRACT | LDS_NEEDS_M0 | SCRATCH_NEEDS_POSITIVE_BASE))
        .without(features!(FLAT_SCRATCH_IS_OFFSET | FLAT_SCRATCH_BY_DWORD))
};

const GFX906: Processor =
    Processor { generation: Generation::Gfx906, ..GFX9.with(features!(FMA_MIX_INSTS | DOT_INSTS | SRAMECC)) };

const CDNA1: Processor = Processor {
    family: "CDNA1",
    generation: Generation::Gfx908,
    ..GFX906.with(features!(AGPRS | AGPR_MOVE_HAZARDS | FLOAT_ADD_WITHOUT_RETURN | FLOAT_ADD_FLUSHES))
};

const CDNA2: Processor = Processor {
    family: "CDNA2",
    generation: Generation::Gfx90a,
    vgpr_pool: 512,
    vgpr_granule: 8,
    max_waves_per_simd: 8,
    end_padding_bytes: 1024,
    cache: limits::GFX90A_CACHE,
    ..CDNA1
        .with(features!(
            UNIFIED_VGPR_FILE
                | NO_STATUS_WORD
                | ALIGNED_VGPR_TUPLES
                | DPP_ROW_SHARE
                | PACKED_WORKITEM_IDS
                | KERNARG_PRELOAD
                | BACK_OFF_BARRIER
                | DOT_HAZARD
                | DOUBLE_MFMA_MEMORY_HAZARD
                | SHIFT_64_LAST_VGPR_BUG
                | TG_SPLIT
        ))
        .without(features!(AGPR_MOVE_HAZARDS | FLOAT_ADD_WITHOUT_RETURN | GDS | PIXEL_EXPORT_REQUIRED))
};

const CDNA3: Processor = Processor {
    family: "CDNA3",
    generation: Generation::Gfx942,
    cache: limits::GFX942_CACHE,
    ..CDNA2
        .with(features!(
            XDL_PIPE
                | SC_CACHE_BITS
                | AGENT_SCOPE_ATOMICS
                | ARCHITECTED_SCRATCH
                | SCRATCH_VGPR_PLUS_SGPR
                | SCRATCH_OFFSET_ONLY
                | SCRATCH_NEEDS_POSITIVE_BASE
                | SCRATCH_SWIZZLE_BUG
                | VALU_FORWARDING_HAZARDS
        ))
        .without(features!(MAD_MAC_F32 | FLOAT_ADD_FLUSHES | DOUBLE_MFMA_MEMORY_HAZARD | SHIFT_64_LAST_VGPR_BUG))
};

const CDNA4: Processor = Processor {
    family: "CDNA4",
    generation: Generation::Gfx950,
    lds_bytes: 160 << 10,
    ..CDNA3.with(features!(FP8_INSTS | WIDE_LOADS_TO_LDS | LATE_MATRIX_RESULTS))
};

const RDNA_FEATURES: Features = features!(
    WAVE32
        | SIMD32
        | UNIFIED_BUFFER_FORMAT
        | SMEM_CACHE_POLICY
        | WIDE_ORDERED_COUNT
        | PRIMITIVE_EXPORTS
        | INSTS_16_BIT
        | PACKED_MATH
        | INV_2PI_INLINE
        | VOP3_LITERAL
        | DPP
        | DPP_ROW_SHARE
        | DPP8
        | FMA_MIX_INSTS
        | PACKED_D16
        | LDS_32_BANKS
        | NULL_REGISTER
        | APERTURE_REGISTERS
        | CMPX_WITHOUT_DEF
        | INTEGER_CLAMP
        | FAST_FMA_F32
        | MIN_MAX_DENORM_MODES
        | FLAT
        | FLAT_GLOBAL
        | SWIZZLES_BY_DWORD
        | MERGED_SHADER_STAGES
        | SMEM_SGPR_PLUS_OFFSET
        | UNALIGNED_ACCESS
        | UNALIGNED_DS_AND_SCRATCH
        | WGP_MODE
        | IMAGE_DIM
        | IMAGE_16_BIT
        | BACK_OFF_BARRIER
);

const GFX10: Processor = Processor {
    generation: Generation::Gfx10,
    features: RDNA_FEATURES.union(features!(
        SDWA | SDWA_SCALARS
            | LOADS_TO_LDS
            | IEEE_MODE
            | DLC
            | GDS
            | SCRATCH_NEEDS_POSITIVE_BASE
            | LEGACY_EXPORTS
            | FINE_PIXEL_LDS_GRANULE
            | ORDERED_COUNT_NAMES_STAGE
            | LEGACY_GEOMETRY
            | VMEM_WRITES_IN_ORDER
            | FP_ATOMIC_TO_DENORM_MODE_HAZARD
            | NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG
    )),
    sgprs: 106,
    ttmps: 16,
    vgpr_pool: 512,
    vgpr_granule: 8,
    sgpr_occupancy: &[],
    max_waves_per_simd: 16,
    lds_bytes: 64 << 10,
    scratch_format: 0x31c1_6000,
    constant_bus_limit: 2,
    nsa_limit: 13,
    nsa_sample_limit: 13,
    max_clause: 63,
    max_nop_states: 16,
    end_padding_bytes: 3 * 64,
    offsets: limits::GFX10_OFFSETS,
    waits: WaitLayout::GFX10,
    cache: limits::GFX10_CACHE,
    ..GFX6
};

const RDNA1: Processor = Processor {
    family: "RDNA1",
    vgpr_granule: 4,
    max_waves_per_simd: 20,
    nsa_limit: 5,
    nsa_sample_limit: 5,
    ..GFX10.with(features!(
        MAD_MAC_F32
            | GFX10_1_INSTS
            | SCALAR_WRITE_BACK
            | XNACK
            | BRANCH_OFFSET_3F_BUG
            | FLAT_OFFSET_BUG
            | LDS_MISALIGNED_BUG
            | NSA_CLAUSE_BUG
            | VMEM_TO_SCALAR_WRITE_HAZARD
            | SMEM_TO_VECTOR_WRITE_HAZARD
            | CMPX_EXEC_WAR_HAZARD
            | LDS_BRANCH_VMEM_HAZARD
            | NSA_TO_VMEM_HAZARD
            | WRITELANE_TO_NSA_HAZARD
            | CMPX_PERMLANE_HAZARD
    ))
};

const RDNA2: Processor =
    Processor { family: "RDNA2", ..GFX10.with(features!(GFX10_3_INSTS | BVH_INSTS | DOT_INSTS | SCRATCH_OFFSET_ONLY)) };

const GFX11_AND_LATER_FEATURES: Features = RDNA_FEATURES.union(features!(
    TRUE16
        | NULL_BEFORE_M0
        | VOP3_DPP
        | VOPD
        | GFX10_3_INSTS
        | BVH_INSTS
        | DOT_INSTS
        | ARCHITECTED_SCRATCH
        | SCRATCH_VGPR_PLUS_SGPR
        | SCRATCH_OFFSET_ONLY
        | PARTIAL_NSA
        | PACKED_WORKITEM_IDS
        | DEALLOC_VGPRS
        | CMPX_PERMLANE_HAZARD
        | LDS_DIRECT_HAZARD
        | WMMA_HAZARD
));

const RDNA3: Processor = Processor {
    family: "RDNA3",
    generation: Generation::Gfx11,
    features: GFX11_AND_LATER_FEATURES.union(features!(
        HALF_REGISTER_NAMES
            | IEEE_MODE
            | DLC
            | GDS
            | SCRATCH_NEEDS_POSITIVE_BASE
            | VMEM_WRITES_IN_ORDER
            | SCRATCH_SWIZZLE_BUG
            | MAD_64_OVERLAP_BUG
            | TRAP_IS_NOP_BUG
            | TRANS_USE_HAZARD
            | PARTIAL_FORWARDING_HAZARD
            | MASK_WRITE_HAZARD
    )),
    scratch_wave_bytes: 0x7fff * 256,
    scratch_granule: 256,
    nsa_limit: 5,
    nsa_sample_limit: 5,
    max_clause: 32,
    code_line_bytes: 128,
    max_prefetch_lines: 63,
    end_padding_bytes: 3 * 128,
    offsets: limits::GFX11_OFFSETS,
    waits: WaitLayout::GFX11,
    cache: limits::GFX11_CACHE,
    ..GFX10
};

const RDNA3_5: Processor = Processor {
    family: "RDNA3.5",
    ..RDNA3
        .with(features!(SCALAR_FLOAT | DPP_SCALAR_SRC1 | EXPORT_PRIORITY_HAZARD | POINT_SAMPLE_ACCELERATION))
        .without(features!(MAD_64_OVERLAP_BUG | TRAP_IS_NOP_BUG | TRANS_USE_HAZARD))
};

const RDNA4: Processor = Processor {
    family: "RDNA4",
    generation: Generation::Gfx12,
    features: GFX11_AND_LATER_FEATURES.union(features!(
        VOPD_MOV_ANY_BANK
            | SCALAR_FLOAT
            | DPP_SCALAR_SRC1
            | WAVE_WIDE_BPERMUTE
            | LONG_VMEM
            | RESTRICTED_SOFFSET
            | SCOPED_CACHE_POLICY
            | AGENT_SCOPE_ATOMICS
            | FP8_INSTS
            | ARCHITECTED_WORKGROUP_IDS
            | SPLIT_WAIT_COUNTERS
            | LDS_DIRECT_WAITS_VSRC
            | SHADER_CYCLES_HIGH
            | GETPC_ZERO_EXTENDS
            | VALU_READ_SGPR_HAZARD
    )),
    scratch_wave_bytes: 0x3ffff * 256,
    nsa_sample_limit: 4,
    max_prefetch_lines: 255,
    offsets: limits::GFX12_OFFSETS,
    waits: WaitLayout::GFX12,
    cache: limits::GFX12_CACHE,
    ..RDNA3.with_large_vgpr_file()
};
