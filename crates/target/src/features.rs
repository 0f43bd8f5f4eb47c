//! The capabilities and errata that set processors apart. Passes ask for these, never for a name or generation.

use std::ops::BitOr;

/// A set of features. Whether a processor has an instruction is asked with `Target::supports`.
// There are more than `bitflags` holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features([u128; 2]);

impl Features {
    const fn only(bit: u32) -> Self {
        Self(if bit < 128 { [1 << bit, 0] } else { [0, 1 << (bit - 128)] })
    }

    pub const fn empty() -> Self {
        Self([0; 2])
    }

    #[inline(always)]
    pub const fn union(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    #[inline(always)]
    pub const fn difference(self, other: Self) -> Self {
        Self([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }

    #[inline(always)]
    pub const fn contains(self, other: Self) -> bool {
        matches!(other.difference(self), Self([0, 0]))
    }

    #[inline(always)]
    pub const fn intersects(self, other: Self) -> bool {
        self.0[0] & other.0[0] != 0 || self.0[1] & other.0[1] != 0
    }
}

impl BitOr for Features {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

/// Gives each feature the next bit.
macro_rules! features {
    ($($(#[$($doc:tt)*])* $name:ident,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit {
            $($name,)*
        }

        impl Features {
            $($(#[$($doc)*])* pub const $name: Self = Self::only(Bit::$name as u32);)*
        }
    };
}

features! {
    // Arithmetic and encodings.
    /// A wave may have 32 lanes.
    WAVE32,
    /// The vector unit is 32 lanes wide, and runs the halves of a wave64 instruction in turn.
    SIMD32,
    INSTS_16_BIT,
    PACKED_MATH,
    /// In the short forms, a 16-bit operand is one half of v0 to v127.
    TRUE16,
    INV_2PI_INLINE,
    VOP3_LITERAL,
    SDWA,
    /// SDWA takes scalar sources and an output modifier, and its compares name their result.
    SDWA_SCALARS,
    DPP,
    /// DPP shifts the whole wave by a lane, and broadcasts the end of a row to the next.
    DPP_WAVE_SHIFTS,
    /// DPP has `row_share`, which CDNA calls `row_newbcast`.
    DPP_ROW_SHARE,
    /// DPP8, and beside it `row_xmask` and `fi`.
    DPP8,
    VOP3_DPP,
    VOPD,
    /// Two moves may pair whatever banks their sources are in, and any pair may read one register in both halves.
    VOPD_MOV_ANY_BANK,
    SCALAR_FLOAT,
    NULL_REGISTER,
    /// `null` has the operand code 124 and M0 has 125, and not the other way round.
    NULL_BEFORE_M0,
    /// `v_readlane` and `v_writelane` are VOP2, and have no VOP3 form.
    SHORT_LANE_ACCESS,
    APERTURE_REGISTERS,
    /// `v_cmpx` writes EXEC alone, and has no def.
    CMPX_WITHOUT_DEF,
    /// Integer additions and multiply-adds saturate with `clamp`.
    INTEGER_CLAMP,
    FAST_FMA_F32,
    /// `v_sin` and `v_cos` need their argument reduced by `v_fract`.
    TRIG_NEEDS_FRACT,
    /// The mode register has the IEEE and DX10 clamp bits.
    IEEE_MODE,
    /// `v_min` and `v_max` flush denormals when the mode says so.
    MIN_MAX_DENORM_MODES,
    /// In wave64, `ds_bpermute` spans the whole wave.
    WAVE_WIDE_BPERMUTE,
    /// The assembler names the halves `v0.l` and `v0.h`, and so every 16-bit operand takes `op_sel`.
    HALF_REGISTER_NAMES,
    /// The second source of a long DPP instruction may be scalar.
    DPP_SCALAR_SRC1,
    /// A 16-bit result clears the high half of its register, unless its opcode takes `op_sel`.
    CLEARS_HIGH_HALF,
    /// `flat_scratch` and `xnack_mask` are operands, and take SGPRs after the wave's last.
    FLAT_SCRATCH_REGISTER,
    AGPRS,
    /// AGPRs follow the VGPRs in one file. Matrix products and memory data take either kind.
    UNIFIED_VGPR_FILE,
    /// A tuple of VGPRs or AGPRs starts at an even number.
    ALIGNED_VGPR_TUPLES,
    /// 8-bit floats have a bias that is one larger than OCP's, a single NaN and no negative zero.
    FNUZ_FP8,
    /// Matrix products of narrow types have a faster pipe, and those of doubles take negations in `blgp`.
    XDL_PIPE,

    // Groups of instructions that only some processors of a generation have.
    MAD_MAC_F32,
    GFX10_1_INSTS,
    GFX10_3_INSTS,
    DOT_INSTS,
    MAD_MIX_INSTS,
    FMA_MIX_INSTS,
    FP8_INSTS,
    XF32_INSTS,
    BVH_INSTS,
    SCALAR_WRITE_BACK,
    /// Formatted accesses keep two 16-bit channels in each register.
    PACKED_D16,
    /// They keep each in the low half of a register of its own.
    UNPACKED_D16,
    /// With only 16, `v_interp_p1_f32` runs in two passes and must not overwrite its source.
    LDS_32_BANKS,

    // Memory.
    FLAT,
    /// GLOBAL and SCRATCH instructions.
    FLAT_GLOBAL,
    BUFFER_ADDR64,
    /// A buffer descriptor has one field for its format, not a data format and a number format.
    UNIFIED_BUFFER_FORMAT,
    /// A swizzled buffer's descriptor has no element size, and its bounds check allows a negative vector offset.
    SWIZZLES_BY_DWORD,
    /// Vector memory instructions take three dwords, with a field for each image address and for a buffer format.
    LONG_VMEM,
    /// Scalar memory instructions take one dword.
    SHORT_SMEM,
    /// With `SHORT_SMEM`, a long offset goes in a literal.
    SMEM_LITERAL_OFFSET,
    /// Scalar buffer loads take the cache bits that their intrinsic asks for.
    SMEM_CACHE_POLICY,
    /// The hardware sets up scratch, which is reached by SCRATCH instructions; the stack pointer counts bytes.
    ARCHITECTED_SCRATCH,
    /// SCRATCH takes a VGPR and an SGPR together.
    SCRATCH_VGPR_PLUS_SGPR,
    /// SCRATCH takes neither a VGPR nor an SGPR, only its offset.
    SCRATCH_OFFSET_ONLY,
    LDS_NEEDS_M0,
    /// SMEM takes an SGPR and an immediate offset together.
    SMEM_SGPR_PLUS_OFFSET,
    /// The `soffset` of a buffer access is a register or zero, never another constant.
    RESTRICTED_SOFFSET,
    UNALIGNED_ACCESS,
    /// LDS and private memory may be unaligned too.
    UNALIGNED_DS_AND_SCRATCH,
    /// `flat_scratch` holds a size and an offset in units of 256 bytes, and not an address.
    FLAT_SCRATCH_IS_OFFSET,
    /// A FLAT access of several dwords does not follow the way that scratch interleaves the lanes.
    /// Probe: for gfx803, llc-22 splits each one that may reach private memory.
    FLAT_SCRATCH_BY_DWORD,
    /// A FLAT access that may reach LDS leaves both its counters out of order.
    FLAT_COUNTS_OUT_OF_ORDER,
    /// The cache bits are `sc0`, `sc1` and `nt`.
    SC_CACHE_BITS,
    /// The cache does every atomic on any memory, unless its scope is the whole system.
    AGENT_SCOPE_ATOMICS,
    /// A float addition in global memory cannot return the old value.
    FLOAT_ADD_WITHOUT_RETURN,
    /// A 32-bit float addition in global memory flushes denormals.
    FLOAT_ADD_FLUSHES,
    /// Buffer and global loads can write to LDS, a dword or less for each lane.
    LOADS_TO_LDS,
    /// They can write three or four dwords for each lane too.
    WIDE_LOADS_TO_LDS,
    SRAMECC,
    /// Cache policy is a temporal hint and a scope, not `glc`, `slc` and `dlc`.
    SCOPED_CACHE_POLICY,
    DLC,
    XNACK,
    WGP_MODE,
    /// The waves of a work-group may be put on different compute units.
    TG_SPLIT,
    GDS,
    /// `ds_ordered_count` works on one to four dwords.
    WIDE_ORDERED_COUNT,
    /// `ds_ordered_count` has a field for the stage of its shader.
    ORDERED_COUNT_NAMES_STAGE,
    /// Images take `dim`.
    IMAGE_DIM,
    /// Images take `a16` and `d16`.
    IMAGE_16_BIT,
    /// Buffer and image loads have no `tfe`: its bit chooses AGPRs.
    NO_STATUS_WORD,
    /// The last NSA address is a tuple that holds all the rest.
    PARTIAL_NSA,
    /// An offset folds only onto a base known not to be negative.
    DS_NEEDS_POSITIVE_BASE,
    SCRATCH_NEEDS_POSITIVE_BASE,

    // Start-up state, waits and shaders.
    PACKED_WORKITEM_IDS,
    /// The first arguments of a kernel can arrive in SGPRs.
    KERNARG_PRELOAD,
    /// Work-group ids arrive in ttmp9 and ttmp7.
    ARCHITECTED_WORKGROUP_IDS,
    /// One `s_wait_*cnt` instruction for each counter.
    SPLIT_WAIT_COUNTERS,
    /// A parameter load can wait by itself until memory instructions have read their sources.
    LDS_DIRECT_WAITS_VSRC,
    /// `s_barrier` needs no counter drained first.
    BACK_OFF_BARRIER,
    /// Exports have `compr` and `vm`, and the `null` and `param` targets.
    LEGACY_EXPORTS,
    /// Exports have the `prim` and `pos4` targets.
    PRIMITIVE_EXPORTS,
    /// A pixel shader must export even when it has no colour or depth output.
    PIXEL_EXPORT_REQUIRED,
    /// A pixel shader's extra LDS is counted in the blocks of a kernel's, and not in pairs of them.
    FINE_PIXEL_LDS_GRANULE,
    /// A kernel may free its VGPRs by a message while its stores are pending.
    DEALLOC_VGPRS,
    /// `s_getpc_b64` zero-extends the 48-bit address.
    GETPC_ZERO_EXTENDS,
    /// The cycle counter fills two hardware registers, and not 20 bits of one.
    SHADER_CYCLES_HIGH,
    /// The data VGPRs of stores and atomics are read late, and guarded by the export counter.
    STORE_DATA_USES_EXPCNT,
    /// Vector loads of one kind write their registers in order.
    VMEM_WRITES_IN_ORDER,
    /// A geometry shader hands its output on through memory, and says so with the message `GS_DONE`.
    LEGACY_GEOMETRY,
    /// A hull or geometry shader runs in one wave with the stage before it.
    MERGED_SHADER_STAGES,
    /// A sample that needs no filtering may take the path of a load, and so pass an earlier sample.
    POINT_SAMPLE_ACCELERATION,

    // Errata that selection and layout avoid. A name in brackets is that of the feature in `llc-22 -mattr=help`.
    /// In wave32, user and system SGPRs must total 16 (`user-sgpr-init16-bug`).
    USER_SGPR_INIT16_BUG,
    /// A branch over exactly 0x3f dwords goes astray (`offset-3f-bug`).
    BRANCH_OFFSET_3F_BUG,
    /// FLAT ignores its offset when it reaches global memory (`flat-segment-offset-bug`).
    FLAT_OFFSET_BUG,
    /// A negative SCRATCH offset must be a multiple of 4 (`negative-unaligned-scratch-offset-bug`).
    NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG,
    /// In WGP mode, multi-dword FLAT and LDS accesses must be naturally aligned (`lds-misaligned-bug`).
    LDS_MISALIGNED_BUG,
    /// A SCRATCH address goes wrong when adding its VGPR and SGPR carries out of bit 1.
    /// Probe: for gfx1100, llc-22 adds the two itself.
    SCRATCH_SWIZZLE_BUG,
    /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` must not overlap a source (`mad-intra-fwd-bug`).
    MAD_64_OVERLAP_BUG,
    /// The flag from `v_div_scale_f64` is unusable.
    /// Probe: for tahiti, llc-22 works it out by comparing high words.
    DIV_SCALE_FLAG_BUG,
    /// An NSA image access must not be in a clause (`nsa-clause-bug`).
    NSA_CLAUSE_BUG,
    /// `s_trap 2` may do nothing (`priv-enabled-trap2-nop-bug`).
    TRAP_IS_NOP_BUG,
    /// `v_fract_f64` can return 1.
    /// Probe: for tahiti, llc-22 bounds the result with `v_min_f64`.
    FRACT_BUG,
    /// A kernel must declare exactly 96 SGPRs (`sgpr-init-bug`).
    SGPR_INIT_BUG,
    /// The plain form of `v_cvt_f32_fp8` and its kin is unreliable, and SDWA is not (`cvt-fp8-vop1-bug`).
    CVT_FP8_VOP1_BUG,
    /// A 64-bit shift must not take its amount from the last VGPR that the wave has (LLVM: `fixShift64HighRegBug`).
    SHIFT_64_LAST_VGPR_BUG,

    // Hazards. The code that avoids each names its source.
    /// Those that GCN resolves with wait states: SGPRs written by the VALU, `s_setreg`, M0 and `v_div_fmas`.
    WAIT_STATE_HAZARDS,
    /// A store of more than 64 bits, then the VALU overwrites its data.
    STORE_DATA_HAZARD,
    /// The SALU writes M0, then an interpolation, a relative move or an access by thread id reads it.
    M0_READ_HAZARD,
    /// A dot product, then another instruction uses its result.
    DOT_HAZARD,
    /// The VALU forwards too little: SGPRs, parts of VGPRs, transcendental results and what lane accesses read.
    VALU_FORWARDING_HAZARDS,
    /// The moves to and from AGPRs go through the matrix core, and so have hazards of their own.
    AGPR_MOVE_HAZARDS,
    /// The VALU writes a VGPR, and a product of doubles comes between that and a memory access that reads it.
    DOUBLE_MFMA_MEMORY_HAZARD,
    /// Results of the XDL pipe, and of the largest product of doubles, come later still.
    LATE_MATRIX_RESULTS,
    /// With XNACK, any run of memory instructions may be replayed from its start.
    SOFT_CLAUSE_HAZARD,
    /// An SGPR write, then SMEM reads it.
    SMEM_READ_HAZARD,
    /// `v_interp` writes a VGPR, then `v_readlane` reads it.
    INTERP_READLANE_HAZARD,
    /// VCCZ is stale while SMEM is in flight.
    /// Probe: `llc-22 -run-pass=si-insert-waitcnts` waits, and copies VCC to itself.
    SMEM_VCCZ_HAZARD,
    /// VCCZ is stale after a write to half of VCC.
    /// Probe: `llc-22 -run-pass=si-insert-waitcnts` copies VCC to itself.
    PARTIAL_VCC_WRITE_HAZARD,
    /// VMEM or DS reads an SGPR, then the SALU or SMEM writes it.
    VMEM_TO_SCALAR_WRITE_HAZARD,
    /// SMEM reads an SGPR, then the VALU writes it.
    SMEM_TO_VECTOR_WRITE_HAZARD,
    /// Something other than the VALU reads EXEC, then the VALU writes it.
    CMPX_EXEC_WAR_HAZARD,
    /// DS and VMEM on either side of a branch.
    LDS_BRANCH_VMEM_HAZARD,
    NSA_TO_VMEM_HAZARD,
    FP_ATOMIC_TO_DENORM_MODE_HAZARD,
    CMPX_PERMLANE_HAZARD,
    TRANS_USE_HAZARD,
    /// In wave64 only.
    PARTIAL_FORWARDING_HAZARD,
    /// In wave64 only.
    MASK_WRITE_HAZARD,
    LDS_DIRECT_HAZARD,
    WMMA_HAZARD,
    /// The VALU once read an SGPR pair, which is then written and read again.
    VALU_READ_SGPR_HAZARD,
    /// An export needs the wave's priority raised around it.
    EXPORT_PRIORITY_HAZARD,
    /// `v_writelane`, then at once an image access with separate addresses.
    WRITELANE_TO_NSA_HAZARD,
}
