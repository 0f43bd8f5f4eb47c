//! The encoding families, and the units that execute them.

/// An encoding family, and with it the order of operands, which is the same for every form and generation.
///
/// `[x]` is an optional def, left out when unwanted. `x?` is a use that may be `off`. Beyond the uses listed, an
/// instruction that keeps part of its first def (DPP, a preserving SDWA, a write to half a register, a buffer load
/// with `tfe`) may take that register's old value as one last use, which is tied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// `dst = src0`, and last the old `dst` where it is read (`s_cmov`, `s_bitset`).
    Sop1,
    /// `dst = src0, src1`.
    Sop2,
    /// `src0, src1`, with the result in SCC.
    Sopc,
    /// `dst = simm16`, `dst = old, simm16` or `src0, simm16`. `s_setreg_imm32_b32` uses its constant.
    Sopk,
    /// No operands, only `simm16`.
    Sopp,
    /// `dst = base, soffset?`.
    Smem,
    /// VOP1, VOP2, VOPC and VOP3: `dst, carry = src0, src1, src2`. Compare results, carries and the mask of
    /// `v_cndmask` are explicit. The accumulator of `v_fmac` and the old value of `v_writelane` and `v_permlane` come
    /// last, tied. `v_fmaak` and `v_fmamk` list their constant where the assembler does. `v_cmpx` has a def on gfx6
    /// only.
    Valu,
    /// `dst = src0, src1, src2`.
    Vop3p,
    /// `dst = i` (p1), `dst = j, old` (p2), or `dst = parameter` (mov; the constant 0, 1 or 2 for p10, p20, p0).
    Vintrp,
    /// `dst = src0, src1, src2`.
    Vinterp,
    /// `dst =`, with the address in M0.
    LdsDirect,
    /// `dst = address, data0, data1`, each only where the opcode has it. Returning atomics are opcodes of their own.
    Ds,
    /// Loads: `dst = address?, resource, soffset`. Stores: `data, address?, resource, soffset`. Atomics:
    /// `[dst] = data, address?, resource, soffset`, with `dst` tied to `data`. A zero `soffset` is the constant 0.
    Mubuf,
    /// As `Mubuf`.
    Mtbuf,
    /// `dst = data?, resource, sampler, address...`. Only sampling has a sampler. `data` is what a store or atomic
    /// writes, and for a load is `off` or, with `tfe`, the initial value; `dst` is tied to it. The address is one
    /// tuple, or several operands in the NSA form.
    Image,
    /// `[dst] = address, data`, each only where the opcode has it.
    Flat,
    /// `[dst] = address, data, base?`. The address is 64 bits wide without a scalar base, and 32 with one.
    Global,
    /// `dst = address?, data, base?`.
    Scratch,
    /// Four sources, each of which may be `off`. A compressed export uses the first two.
    Export,
}

/// The part of the processor that executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Salu,
    /// SOPP: branches, waits and messages.
    Control,
    Smem,
    Valu,
    Lds,
    /// Buffer, image, flat, global and scratch.
    Vmem,
    Export,
}

impl Format {
    pub const fn unit(self) -> Unit {
        match self {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => Unit::Salu,
            Format::Sopp => Unit::Control,
            Format::Smem => Unit::Smem,
            Format::Valu | Format::Vop3p | Format::Vintrp | Format::Vinterp => Unit::Valu,
            Format::LdsDirect | Format::Ds => Unit::Lds,
            Format::Mubuf | Format::Mtbuf | Format::Image | Format::Flat | Format::Global | Format::Scratch => {
                Unit::Vmem
            }
            Format::Export => Unit::Export,
        }
    }
}
