//! The intrinsics that name one arithmetic instruction.

use gcnc_ir::families::Arithmetic;
use gcnc_ir::{FloatPredicate, FloatType, Result, Type};
use gcnc_target::{Control, Modifiers, Opcode, Reg};

use crate::graph::{Float, Input, Machine, Node, Nodes, Output, Sign};
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn arithmetic_intrinsic(&mut self, intrinsic: Arithmetic) -> Result<()> {
        use {Arithmetic::*, Opcode::*};
        match intrinsic {
            AlignByte => self.of_fixed_types(VAlignbyteB32)?,
            Perm => self.of_fixed_types(VPermB32)?,
            Bitop3 => self.truth_table()?,
            Prng => self.of_fixed_types(VPrngB32)?,
            AshrPkI8 => self.of_fixed_types(VAshrPkI8I32)?,
            AshrPkU8 => self.of_fixed_types(VAshrPkU8I32)?,
            CvtOffF32I4 => self.of_fixed_types(VCvtOffF32I4)?,
            Lerp => self.of_fixed_types(VLerpU8)?,
            MulHiI24 => self.of_fixed_types(VMulHiI32I24)?,
            MulHiU24 => self.of_fixed_types(VMulHiU32U24)?,
            SadU8 => self.of_fixed_types(VSadU8)?,
            SadHiU8 => self.of_fixed_types(VSadHiU8)?,
            SadU16 => self.of_fixed_types(VSadU16)?,
            MsadU8 => self.of_fixed_types(VMsadU8)?,
            QsadPkU16U8 => self.of_fixed_types(VQsadPkU16U8)?,
            MqsadPkU16U8 => self.of_fixed_types(VMqsadPkU16U8)?,
            MqsadU32U8 => self.of_fixed_types(VMqsadU32U8)?,
            RcpLegacy => self.of_fixed_types(VRcpLegacyF32)?,
            RsqLegacy => self.of_fixed_types(VRsqLegacyF32)?,
            FmulLegacy => self.of_fixed_types(VMulLegacyF32)?,
            FmaLegacy => self.of_fixed_types(VFmaLegacyF32)?,
            CubeId => self.of_fixed_types(VCubeidF32)?,
            CubeMa => self.of_fixed_types(VCubemaF32)?,
            CubeSc => self.of_fixed_types(VCubescF32)?,
            CubeTc => self.of_fixed_types(VCubetcF32)?,
            CvtPkRtz => self.of_fixed_types(VCvtPkrtzF16F32)?,
            CvtPkNormI16 => self.of_fixed_types(VCvtPknormI16F32)?,
            CvtPkNormU16 => self.of_fixed_types(VCvtPknormU16F32)?,
            CvtPkI16 => self.of_fixed_types(VCvtPkI16I32)?,
            CvtPkU16 => self.of_fixed_types(VCvtPkU16U32)?,
            CvtPkU8F32 => self.of_fixed_types(VCvtPkU8F32)?,
            Fdot2F16F16 => self.of_fixed_types(VDot2F16F16)?,
            Fdot2Bf16Bf16 => self.of_fixed_types(VDot2Bf16Bf16)?,
            Rcp => self.of_floats([Some(VRcpF16), Some(VRcpF32), Some(VRcpF64)])?,
            Rsq => self.of_floats([Some(VRsqF16), Some(VRsqF32), Some(VRsqF64)])?,
            NativeSqrt => self.of_floats([Some(VSqrtF16), Some(VSqrtF32), Some(VSqrtF64)])?,
            NativeSin => self.of_floats([Some(VSinF16), Some(VSinF32), None])?,
            NativeCos => self.of_floats([Some(VCosF16), Some(VCosF32), None])?,
            NativeLog2 => self.of_floats([Some(VLogF16), Some(VLogF32), None])?,
            NativeExp2 => self.of_floats([Some(VExpF16), Some(VExpF32), None])?,
            LogClamp => self.of_floats([None, Some(VLogClampF32), None])?,
            Fract => self.of_floats([Some(VFractF16), Some(VFractF32), Some(VFractF64)])?,
            FrexpMant => self.of_floats([Some(VFrexpMantF16), Some(VFrexpMantF32), Some(VFrexpMantF64)])?,
            Fmed3 => self.of_floats([Some(VMed3F16), Some(VMed3F32), None])?,
            FmadFtz => self.of_floats([None, Some(VMadF32), None])?,
            DivFixup => self.of_floats([Some(VDivFixupF16), Some(VDivFixupF32), Some(VDivFixupF64)])?,
            TrigPreop => self.of_floats([None, None, Some(VTrigPreopF64)])?,
            Ubfe | Sbfe => self.bit_field(if intrinsic == Sbfe { Sign::Signed } else { Sign::Unsigned })?,
            Sffbh if self.body.ty(self.inst) == Type::I32 => self.of_fixed_types(VFfbhI32)?,
            Sffbh => return Err(self.refuse(" on `i64`")),
            MulI24 => self.multiply_24(VMulI32I24, VMulHiI32I24)?,
            MulU24 => self.multiply_24(VMulU32U24, VMulHiU32U24)?,
            Class => self.class()?,
            FrexpExp => self.exponent()?,
            RsqClamp => self.clamped_reciprocal_root()?,
            FdivFast => self.fast_division(),
            DivScale => self.division_scale()?,
            DivFmas => self.division_step()?,
        }
        Ok(())
    }

    fn of_fixed_types(&mut self, opcode: Opcode) -> Result<()> {
        let result = self.on_arguments(opcode)?;
        self.yield_bits(result);
        Ok(())
    }

    /// The result has the type of the first operand. `opcodes` are for `half`, `float` and `double`.
    fn of_floats(&mut self, opcodes: [Option<Opcode>; 3]) -> Result<()> {
        let opcode = self.by_format(opcodes)?;
        self.map_float(self.inst, |t, _, args| t.g.alu(opcode, args));
        Ok(())
    }

    fn on_arguments(&mut self, opcode: Opcode) -> Result<Node> {
        let args: Nodes = self.body.operands(self.inst).iter().map(|&operand| self.bits(operand)).collect();
        Ok(self.g.alu(self.require(opcode)?, &args))
    }

    fn argument_format(&self) -> FloatType {
        match self.body.ty(self.body.operand(self.inst, 0)).element() {
            Type::Float(format) => format,
            _ => unreachable!("the verifier checked the intrinsic's types"),
        }
    }

    /// The one of `opcodes` for the format in which the processor computes on the first operand.
    fn by_format(&self, opcodes: [Option<Opcode>; 3]) -> Result<Opcode> {
        let format = self.argument_format();
        let opcode = match self.g.working_format(format) {
            Float::F32 => opcodes[1],
            Float::F64 => opcodes[2],
            _ => opcodes[0],
        };
        opcode
            .filter(|&opcode| self.target.supports(opcode))
            .ok_or_else(|| self.refuse_on_processor(format_args!(" on `{format}`")))
    }

    /// As [`Translator::by_format`], for an instruction that takes only scalars in their own format.
    fn by_exact_format(&self, opcodes: [Option<Opcode>; 3]) -> Result<Opcode> {
        let (format, ty) = (self.argument_format(), self.body.ty(self.body.operand(self.inst, 0)));
        if ty.is_vector() {
            return Err(self.refuse(" on a vector"));
        }
        let is_promoted = format.bits() == 16 && self.g.working_format(format) == Float::F32;
        self.by_format(if is_promoted { [None; 3] } else { opcodes })
    }

    fn truth_table(&mut self) -> Result<()> {
        if !matches!(self.body.ty(self.inst), Type::I16 | Type::I32) {
            return Err(self.refuse(" on this type"));
        }
        let mods = Modifiers::with_control(Control::TruthTable(self.control_field(3, 8)?));
        let machine = self.machine(Opcode::VBitop3B32)?.mods(mods).output(Output::vector(1));
        let sources = [0, 1, 2].map(|index| self.argument(index));
        let result = self.g.emit(machine.inputs(sources));
        self.yield_node(result);
        Ok(())
    }

    fn bit_field(&mut self, sign: Sign) -> Result<()> {
        if self.body.ty(self.inst) != Type::I32 {
            return Err(self.refuse(" on `i64`"));
        }
        let [value, offset, width] = [0, 1, 2].map(|index| self.argument(index));
        let result = match [offset, width].map(|node| self.g.as_const(node).map(|bits| bits as u32 & 31)) {
            [_, Some(0)] => self.g.word(0),
            [Some(offset), Some(width)] => {
                let field = self.g.lshr(value, offset);
                self.g.extend(sign, field, width.min(32 - offset))
            }
            _ => self.g.alu(sign.pick(Opcode::VBfeU32, Opcode::VBfeI32), &[value, offset, width]),
        };
        self.yield_node(result);
        Ok(())
    }

    fn multiply_24(&mut self, low: Opcode, high: Opcode) -> Result<()> {
        let mut product = self.on_arguments(low)?;
        if self.body.ty(self.inst) == Type::I64 {
            let high = self.on_arguments(high)?;
            product = self.g.pair(product, high);
        }
        self.yield_node(product);
        Ok(())
    }

    fn class(&mut self) -> Result<()> {
        let (value, classes) = (self.argument(0), self.argument(1));
        let is_scalar = !self.body.ty(self.body.operand(self.inst, 0)).is_vector();
        let mask = match self.g.as_const(classes).filter(|_| is_scalar) {
            Some(classes) => self.g.is_in_classes(value, self.argument_format(), classes as u32 & 0x3ff),
            None => {
                let opcode =
                    self.by_exact_format([Opcode::VCmpClassF16, Opcode::VCmpClassF32, Opcode::VCmpClassF64].map(Some))?;
                self.g.emit(Machine::new(opcode).output(Output::mask()).inputs([value, classes]))
            }
        };
        self.yield_node(mask);
        Ok(())
    }

    fn exponent(&mut self) -> Result<()> {
        use Opcode::*;
        let (format, ty) = (self.argument_format(), self.body.ty(self.inst));
        let opcode = self.by_format([VFrexpExpI16F16, VFrexpExpI32F32, VFrexpExpI32F64].map(Some))?;
        if ty.element_bits() == 1 || ty.element_count() != self.body.ty(self.body.operand(self.inst, 0)).element_count()
        {
            return Err(self.refuse(" with this result type"));
        }
        self.map_elements(self.inst, |t, args| {
            let value = t.g.promote(args[0], format);
            let (exponent, bits) = (t.g.alu(opcode, &[value]), if opcode == VFrexpExpI16F16 { 16 } else { 32 });
            if ty.element_bits() <= bits {
                exponent
            } else {
                t.g.resize(Sign::Signed, exponent, bits, ty.element_bits().div_ceil(32) as u8)
            }
        });
        Ok(())
    }

    fn clamped_reciprocal_root(&mut self) -> Result<()> {
        use Opcode::*;
        if let Ok(opcode) = self.by_exact_format([None, Some(VRsqClampF32), Some(VRsqClampF64)]) {
            return self.on_arguments(opcode).map(|result| self.yield_node(result));
        }
        let root = self.by_exact_format([None, Some(VRsqF32), Some(VRsqF64)])?;
        let (float, largest, min, max) = if root == VRsqF32 {
            (Float::F32, f32::MAX.into(), VMinF32, VMaxF32)
        } else {
            (Float::F64, f64::MAX, VMinF64, VMaxF64)
        };
        let (root, top, bottom) =
            (self.on_arguments(root)?, self.g.float_const(float, largest), self.g.float_const(float, -largest));
        let capped = self.g.alu(min, &[root, top]);
        let result = self.g.alu(max, &[capped, bottom]);
        self.yield_node(result);
        Ok(())
    }

    /// A divisor so large that its reciprocal would be flushed is scaled down first.
    fn fast_division(&mut self) {
        let (dividend, divisor) = (self.argument(0), self.argument(1));
        let g = &mut self.g;
        let [huge, small, one] = [96, -32, 0].map(|exponent| g.float_const(Float::F32, 2f64.powi(exponent)));
        let size = g.fabs(Float::F32, divisor);
        let is_huge = g.float_compare(FloatPredicate::Ogt.into(), Float::F32, size, huge);
        let scale = g.select(is_huge, small, one);
        let scaled = g.alu(Opcode::VMulF32, &[divisor, scale]);
        let reciprocal = g.alu(Opcode::VRcpF32, &[scaled]);
        let quotient = g.alu(Opcode::VMulF32, &[dividend, reciprocal]);
        let result = g.alu(Opcode::VMulF32, &[scale, quotient]);
        self.yield_node(result);
    }

    fn division_scale(&mut self) -> Result<()> {
        let opcode = self.by_exact_format([None, Some(Opcode::VDivScaleF32), Some(Opcode::VDivScaleF64)])?;
        let (dividend, divisor) = (self.argument(0), self.argument(1));
        let machine = Machine::new(opcode).output(Output::vector(self.g.dwords(dividend))).output(Output::mask());
        let scaled = self.g.emit(machine.inputs([if self.flag(2) { dividend } else { divisor }, divisor, dividend]));
        self.define(self.inst, &[scaled, self.g.output(scaled, 1)]);
        Ok(())
    }

    fn division_step(&mut self) -> Result<()> {
        let opcode = self.by_exact_format([None, Some(Opcode::VDivFmasF32), Some(Opcode::VDivFmasF64)])?;
        let [a, b, c, scales] = [0, 1, 2, 3].map(|index| self.argument(index));
        let machine = Machine::new(opcode).output(Output::vector(self.g.dwords(a))).inputs([a, b, c]);
        let result = self.g.emit(machine.input(Input::Fixed(scales, Reg::VCC_LO)));
        self.yield_node(result);
        Ok(())
    }
}
