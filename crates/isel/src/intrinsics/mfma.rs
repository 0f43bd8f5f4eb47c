//! Products on CDNA's matrix cores. They start out in VGPRs; `emit::accumulators` may move their sums to AGPRs.

use std::sync::LazyLock;

use gcnc_ir::{MfmaIntrinsic, MfmaKind, NumberFormat, Result};
use gcnc_target::{Control, Features, Mfma, Modifiers, Opcode, Traits, ValueType, WaveSize};

use crate::graph::{Input, Machine, Node, Output};
use crate::translate::Translator;

static MFMA_OPCODES: LazyLock<Vec<Opcode>> =
    LazyLock::new(|| Opcode::all().iter().copied().filter(|opcode| opcode.info().is(Traits::MFMA)).collect());

impl Translator<'_> {
    pub(super) fn mfma(&mut self, product: MfmaIntrinsic) -> Result<()> {
        let kind = product.kind();
        // Two constant zeros stand for no scales at all.
        let is_zero = |index| self.body.as_int(self.body.operand(self.inst, index)) == Some(0);
        let is_scaled = kind == MfmaKind::Scaled && !(is_zero(6) && is_zero(8));
        let opcode = self.mfma_opcode(product, is_scaled)?;
        let [mut a, mut b, addend] = [self.argument_bits(0)?, self.argument_bits(1)?, self.argument_bits(2)?];
        let mut mods = Modifiers::default();
        let controls = match kind {
            MfmaKind::Dense => Mfma {
                cbsz: self.control_field(3, 3)?,
                abid: self.control_field(4, 4)?,
                blgp: self.control_field(5, 3)?,
            },
            MfmaKind::Sparse => Mfma { cbsz: self.control_field(4, 3)?, abid: self.control_field(5, 4)?, blgp: 0 },
            MfmaKind::Scaled => {
                (a, b) = (self.chosen_factor(a, 3)?, self.chosen_factor(b, 4)?);
                Mfma { cbsz: self.control_field(3, 3)?, abid: 0, blgp: self.control_field(4, 3)? }
            }
        };
        mods.control = Control::Mfma(controls);
        let mut machine = Machine::new(opcode).inputs([a, b].map(Input::Vector));
        machine = match kind {
            MfmaKind::Sparse => machine.inputs([self.argument(3), addend].map(Input::Vector)),
            MfmaKind::Dense | MfmaKind::Scaled => machine.input(self.mfma_addend(opcode, addend)),
        };
        if is_scaled {
            for (factor, byte_operand) in [5, 7].into_iter().enumerate() {
                let byte = self.control_field(byte_operand, 2)?;
                mods.op_sel |= (byte & 1) << factor;
                mods.op_sel_hi |= (byte >> 1) << factor;
                machine = machine.input(Input::Vector(self.argument(byte_operand + 1)));
            }
        }
        let result = self.g.emit(machine.output(Output::divergent(self.g.dwords(addend))).mods(mods));
        self.yield_bits(result);
        Ok(())
    }

    fn mfma_opcode(&self, product: MfmaIntrinsic, is_scaled: bool) -> Result<Opcode> {
        let (wanted, result_dwords) = (product.shape(), product.result_type().bits() / 32);
        let computes_it = |opcode: &Opcode| {
            let info = opcode.info();
            info.shape.is_some_and(|it| [it.rows, it.depth].map(u32::from) == [wanted.side, wanted.depth])
                && info.elements == Some(wanted.factors)
                && info.defs[0].dwords(WaveSize::Wave64) == Some(result_dwords as u8)
                && opcode.is_sparse_mfma() == (product.kind() == MfmaKind::Sparse)
                && info.is(Traits::SCALED) == is_scaled
        };
        self.require(MFMA_OPCODES.iter().copied().find(computes_it).expect("every product has an opcode"))
    }

    /// A constant operand that must fit a field of `bits` bits.
    pub(super) fn control_field(&self, index: usize, bits: u32) -> Result<u8> {
        match self.immediate(index) {
            value if value >> bits == 0 => Ok(value as u8),
            value => Err(self.refuse(format_args!(" with {value} as argument {}", index + 1))),
        }
    }

    /// The part of `factor` that the format in the operand `format` fills. Its type may be longer.
    fn chosen_factor(&mut self, factor: Node, format: usize) -> Result<Node> {
        let number = self.immediate(format);
        // A lane has 32 values, so each bit of the format takes a dword.
        match NumberFormat::CHOICES.get(number as usize).map(|format| format.bits() as u8) {
            Some(dwords) if dwords <= self.g.dwords(factor) => Ok(self.g.part(factor, 0, dwords)),
            _ => Err(self.refuse(format_args!(" with the format {number} on this type"))),
        }
    }

    /// One inline constant can stand for every element.
    fn mfma_addend(&mut self, opcode: Opcode, addend: Node) -> Input {
        let ty = opcode.info().defs[0].ty;
        let size = if ty == ValueType::F64 { 2 } else { 1 };
        let elements: Vec<Node> =
            (0..self.g.dwords(addend) / size).map(|index| self.g.part(addend, index * size, size)).collect();
        let constant = self.g.as_const(elements[0]).map(|bits| ty.sign_extend(bits as i64));
        let is_splat = elements.iter().all(|&element| element == elements[0]);
        match constant.filter(|&bits| is_splat && self.target.is_inline_constant(bits, ty)) {
            _ if !self.target.has(Features::UNIFIED_VGPR_FILE) => Input::Accumulator(addend),
            Some(bits) => Input::imm(bits),
            None => Input::Vector(addend),
        }
    }
}
