//! The flags of the instruction table: what an opcode does beside its operands, and how it departs from its format.

use bitflags::bitflags;

use crate::{Reg, RegRange, WaveSize};

bitflags! {
    /// Registers that an instruction reads or writes without naming them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Implicit: u8 {
        const SCC = 1 << 0;
        const VCC = 1 << 1;
        const EXEC = 1 << 2;
        const M0 = 1 << 3;
        const MODE = 1 << 4;
    }
}

impl Implicit {
    pub fn ranges(self, wave: WaveSize) -> impl Iterator<Item = RegRange> {
        let all = [
            (Self::SCC, Reg::SCC.into()),
            (Self::VCC, wave.vcc()),
            (Self::EXEC, wave.exec()),
            (Self::M0, Reg::M0.into()),
            (Self::MODE, Reg::MODE.into()),
        ];
        all.into_iter().filter(move |&(flag, _)| self.contains(flag)).map(|(_, range)| range)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u16 {
        const LOAD = 1 << 0;
        const STORE = 1 << 1;
        /// Comes with `LOAD` and `STORE`.
        const ATOMIC = 1 << 2;
        /// Does something that its operands do not show, so it is neither removed nor reordered.
        const SIDE_EFFECT = 1 << 3;
        /// Jumps to the block or distance it is given.
        const BRANCH = 1 << 4;
        const TERMINATOR = 1 << 5;
        /// Control never reaches the next instruction.
        const NO_FALLTHROUGH = 1 << 6;
        const CALL = 1 << 7;
        const TRANSCENDENTAL = 1 << 8;
        /// Must be skipped when no lane is active.
        const UNSAFE_WITHOUT_LANES = 1 << 9;
        /// Reads or writes other lanes than its own.
        const CROSS_LANE = 1 << 10;
        /// Takes implicit derivatives or reads a quad's parameters, so it runs in whole-quad mode.
        const WHOLE_QUAD = 1 << 11;
        /// No def may overlap a source that is not tied to it. See also `Target::is_early_clobber`.
        const EARLY_CLOBBER = 1 << 12;
        /// A matrix product.
        const MATRIX = 1 << 13;
    }
}

bitflags! {
    /// How an opcode departs from the usual syntax and encodings of its format.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u64 {
        /// Has no VOP3 form.
        const SHORT_ONLY = 1 << 0;
        /// `v_readlane` or `v_writelane`. With `Features::SHORT_LANE_ACCESS` it has a short form, and no VOP3 form.
        const LANE_ACCESS = 1 << 1;
        const NO_DPP = 1 << 2;
        const NO_SDWA = 1 << 3;
        /// An integer operation that saturates with `clamp`.
        const INTEGER_CLAMP = 1 << 4;
        /// Takes `op_sel` in its long form even without 16-bit registers.
        const OP_SEL = 1 << 5;
        /// `v_fma_mix`: `op_sel_hi` marks the 16-bit sources, and `abs` is an absolute value.
        const MIX = 1 << 6;
        /// A DS instruction with two offsets.
        const OFFSET_PAIR = 1 << 7;
        /// A SOPP or SOPK instruction that ignores `simm16`.
        const NO_IMMEDIATE = 1 << 8;
        /// Reads only one scalar value, whatever the constant bus allows.
        const ONE_SCALAR = 1 << 9;
        /// May be only the second half of a VOPD pair.
        const DUAL_SECOND_ONLY = 1 << 10;
        /// An image address has a level or clamp after its coordinates.
        const IMAGE_LEVEL = 1 << 11;
        const IMAGE_GRADIENTS = 1 << 12;
        const IMAGE_G16 = 1 << 13;
        const IMAGE_OFFSET = 1 << 14;
        const IMAGE_BIAS = 1 << 15;
        const IMAGE_COMPARE = 1 << 16;
        /// Returns four texels, whatever `dmask` is.
        const IMAGE_GATHER = 1 << 17;
        const IMAGE_NO_COORDINATES = 1 << 18;
        const IMAGE_BVH = 1 << 19;
        /// Reads floating-point values, but takes neither `clamp` nor an output modifier.
        const NO_CLAMP = 1 << 20;
        /// With `Features::TRUE16`, the assembler takes its halves only by name, and not by `op_sel`.
        const NAMED_HALVES = 1 << 21;
        /// With `Features::TRUE16`, a literal in its last source has 16 bits.
        const HALF_LITERAL = 1 << 22;
        /// Its packed sources may not read an inline constant as other instructions do: some copy it to the high half,
        /// and some take it in single precision (RDNA3 ISA guide 7.2.1 and 7.5.1, RDNA4 ISA guide 7.7.2).
        const IRREGULAR_INLINE = 1 << 23;
        /// Its scalar result must not be in VCC (RDNA4 ISA guide 7.10).
        const NO_VCC_RESULT = 1 << 24;
        /// A DS instruction that goes to the global data share whatever its `gds` bit says.
        const ALWAYS_GDS = 1 << 25;
        /// A load or store whose data takes half a register for each value.
        const D16 = 1 << 26;
        /// With `D16`, the half is the high one.
        const HIGH_HALF = 1 << 27;
        /// With `OFFSET_PAIR`, the offsets count 64 elements.
        const STRIDE_64 = 1 << 28;
        /// A compare-and-swap that has the expected value in its first data operand, and the new one in its second.
        const COMPARE_FIRST = 1 << 29;
        /// A product on CDNA's matrix cores, dense or sparse. It reads and writes every lane, whatever EXEC is.
        const MFMA = 1 << 30;
        /// A matrix product or conversion whose last sources are scales.
        const SCALED = 1 << 31;
        /// A conversion that rounds by the random bits of its second source.
        const STOCHASTIC = 1 << 32;
        const DOT = 1 << 33;
        /// Its second def is its first source, with which the first def trades values.
        const SWAPS = 1 << 34;
        /// Packed maths on pairs of registers, in which `op_sel` picks a whole register.
        const PACKED_WORDS = 1 << 35;
        /// Its SDWA form selects only from its source.
        const SOURCE_SELECT_ONLY = 1 << 36;
        /// A matrix product that is given two of every four elements of its first factor.
        const SPARSE = 1 << 37;
    }
}
