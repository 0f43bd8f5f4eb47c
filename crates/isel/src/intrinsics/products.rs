//! Dot products, and the matrix products that a whole wave computes together.

use gcnc_ir::Result;
use gcnc_ir::families::Product;
use gcnc_target::{Flags, Modifiers, Opcode, Role};

use crate::graph::{Input, Machine, Node, Output};
use crate::translate::Translator;

/// In an integer product, the `neg` bit of a source says that it is signed.
const BOTH_SIGNED: u8 = 0b11;
/// In a 16-bit matrix product, this `op_sel` bit puts the accumulator and the result in the high halves.
const HIGH_HALVES: u8 = 0b100;

impl Translator<'_> {
    pub(super) fn product_intrinsic(&mut self, intrinsic: Product) -> Result<()> {
        use {Opcode::*, Product::*};
        let result = match intrinsic {
            Fdot2 => self.dot(&[VDot2F32F16]),
            Fdot2F32Bf16 => self.dot(&[VDot2F32Bf16]),
            Fdot2cF32Bf16 => self.require(VDot2cF32Bf16).and_then(|_| self.dot(&[VDot2F32Bf16])),
            Sdot2 => self.dot(&[VDot2I32I16]),
            Udot2 => self.dot(&[VDot2U32U16]),
            Sdot4 => self.dot(&[VDot4I32I8, VDot4I32Iu8]),
            Udot4 => self.dot(&[VDot4U32U8]),
            Sdot8 => self.dot(&[VDot8I32I4, VDot8I32Iu4]),
            Udot8 => self.dot(&[VDot8U32U4]),
            Sudot4 => self.mixed_dot(VDot4I32Iu8),
            Sudot8 => self.mixed_dot(VDot8I32Iu4),
            WmmaF32F16 => self.float_matrix(&[VWmmaF3216x16x16F16, VWmmaF3216x16x16F16Gfx12]),
            WmmaF32Bf16 => self.float_matrix(&[VWmmaF3216x16x16Bf16, VWmmaF3216x16x16Bf16Gfx12]),
            WmmaF16F16 => self.float_matrix(&[VWmmaF1616x16x16F16, VWmmaF1616x16x16F16Gfx12]),
            WmmaBf16Bf16 => self.float_matrix(&[VWmmaBf1616x16x16Bf16, VWmmaBf1616x16x16Bf16Gfx12]),
            WmmaF16F16Tied => self.float_matrix(&[VWmmaF1616x16x16F16]),
            WmmaBf16Bf16Tied => self.float_matrix(&[VWmmaBf1616x16x16Bf16]),
            WmmaI32Iu8 => self.integer_matrix(&[VWmmaI3216x16x16Iu8, VWmmaI3216x16x16Iu8Gfx12]),
            WmmaI32Iu4 => self.integer_matrix(&[VWmmaI3216x16x16Iu4, VWmmaI3216x16x16Iu4Gfx12]),
            WmmaI32Iu4K32 => self.integer_matrix(&[VWmmaI3216x16x32Iu4]),
            Dot4Fp8Fp8 => self.byte_float_dot(VDot4F32Fp8Fp8),
            Dot4Fp8Bf8 => self.byte_float_dot(VDot4F32Fp8Bf8),
            Dot4Bf8Fp8 => self.byte_float_dot(VDot4F32Bf8Fp8),
            Dot4Bf8Bf8 => self.byte_float_dot(VDot4F32Bf8Bf8),
            WmmaFp8Fp8 => self.float_matrix(&[VWmmaF3216x16x16Fp8Fp8]),
            WmmaFp8Bf8 => self.float_matrix(&[VWmmaF3216x16x16Fp8Bf8]),
            WmmaBf8Fp8 => self.float_matrix(&[VWmmaF3216x16x16Bf8Fp8]),
            WmmaBf8Bf8 => self.float_matrix(&[VWmmaF3216x16x16Bf8Bf8]),
            SwmmacF32F16 => self.sparse_matrix(VSwmmacF3216x16x32F16, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacF32Bf16 => self.sparse_matrix(VSwmmacF3216x16x32Bf16, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacF16F16 => self.sparse_matrix(VSwmmacF1616x16x32F16, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacBf16Bf16 => self.sparse_matrix(VSwmmacBf1616x16x32Bf16, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacFp8Fp8 => self.sparse_matrix(VSwmmacF3216x16x32Fp8Fp8, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacFp8Bf8 => self.sparse_matrix(VSwmmacF3216x16x32Fp8Bf8, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacBf8Fp8 => self.sparse_matrix(VSwmmacF3216x16x32Bf8Fp8, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacBf8Bf8 => self.sparse_matrix(VSwmmacF3216x16x32Bf8Bf8, [0, 1, 3, 2], Modifiers::packed()),
            SwmmacIu8 => self.sparse_matrix(VSwmmacI3216x16x32Iu8, [1, 3, 5, 4], self.signs_and_clamp()),
            SwmmacIu4 => self.sparse_matrix(VSwmmacI3216x16x32Iu4, [1, 3, 5, 4], self.signs_and_clamp()),
            SwmmacIu4K64 => self.sparse_matrix(VSwmmacI3216x16x64Iu4, [1, 3, 5, 4], self.signs_and_clamp()),
        };
        self.yield_bits(result?);
        Ok(())
    }

    /// `a, b, accumulator, clamp`.
    fn dot(&mut self, opcodes: &[Opcode]) -> Result<Node> {
        let opcode = self.first_supported(opcodes)?;
        let neg = if opcode == opcodes[0] { 0 } else { BOTH_SIGNED };
        let mods = Modifiers { neg, flags: self.clamp(3), ..Modifiers::packed() };
        let sources = [0, 1, 2].map(|index| self.argument(index));
        Ok(self.g.emit(Machine::new(opcode).output(Output::vector(1)).inputs(sources).mods(mods)))
    }

    fn mixed_dot(&mut self, opcode: Opcode) -> Result<Node> {
        let sources = [1, 3, 4].map(|index| self.argument(index));
        Ok(self.g.emit(self.machine(opcode)?.output(Output::vector(1)).inputs(sources).mods(self.signs_and_clamp())))
    }

    fn byte_float_dot(&mut self, opcode: Opcode) -> Result<Node> {
        let sources = [0, 1, 2].map(|index| self.argument(index));
        Ok(self.g.emit(self.machine(opcode)?.output(Output::vector(1)).inputs(sources).mods(Modifiers::packed())))
    }

    /// `operands` are A, B, the places of A's elements, and the accumulator.
    fn sparse_matrix(&mut self, opcode: Opcode, operands: [usize; 4], mods: Modifiers) -> Result<Node> {
        let machine = self.matrix(self.require(opcode)?, &operands)?;
        Ok(self.g.emit(machine.mods(mods)))
    }

    /// `a, b, accumulator`, and for a 16-bit result whether it goes to the high halves. The result always takes the
    /// accumulator's registers, so the other halves are kept.
    fn float_matrix(&mut self, opcodes: &[Opcode]) -> Result<Node> {
        let opcode = self.first_supported(opcodes)?;
        let is_high = self.body.operands(self.inst).len() > 3 && self.flag(3);
        if is_high && opcode != opcodes[0] {
            return Err(self.refuse_on_processor(" with its result in the high halves"));
        }
        let mods = Modifiers { op_sel: if is_high { HIGH_HALVES } else { 0 }, ..Modifiers::packed() };
        let machine = self.matrix(opcode, &[0, 1, 2])?;
        Ok(self.g.emit(machine.mods(mods)))
    }

    fn integer_matrix(&mut self, opcodes: &[Opcode]) -> Result<Node> {
        let machine = self.matrix(self.first_supported(opcodes)?, &[1, 3, 4])?;
        Ok(self.g.emit(machine.mods(self.signs_and_clamp())))
    }

    fn matrix(&mut self, opcode: Opcode, operands: &[usize]) -> Result<Machine> {
        let mut machine = Machine::new(opcode);
        for (&index, described) in operands.iter().zip(opcode.info().uses) {
            let described = if described.role == Role::Old { &opcode.info().defs[0] } else { described };
            let source = self.argument_bits(index)?;
            if described.dwords(self.target.wave) != Some(self.g.dwords(source)) {
                return Err(
                    self.refuse_on_processor(format_args!(" on these types in wave{}", self.target.wave.lanes()))
                );
            }
            // A first product starts from an inline zero, unless it keeps halves of the accumulator's registers.
            let is_zero_start = described.role == Role::Src2
                && self.body.ty(self.inst).element_bits() == 32
                && (0..self.g.dwords(source)).all(|offset| {
                    let word = self.g.part(source, offset, 1);
                    self.g.as_const(word) == Some(0)
                });
            machine = machine.input(if is_zero_start {
                Input::Raw(gcnc_mir::Operand::Imm(0))
            } else {
                Input::Vector(source)
            });
        }
        Ok(machine.output(Output::divergent(self.body.ty(self.inst).bits().div_ceil(32) as u8)))
    }

    /// From `a is signed, a, b is signed, b, ..., clamp`.
    fn signs_and_clamp(&self) -> Modifiers {
        Modifiers {
            neg: u8::from(self.flag(0)) | u8::from(self.flag(2)) << 1,
            flags: self.clamp(self.body.operands(self.inst).len() - 1),
            ..Modifiers::packed()
        }
    }

    fn clamp(&self, index: usize) -> Flags {
        if self.flag(index) { Flags::CLAMP } else { Flags::empty() }
    }
}
