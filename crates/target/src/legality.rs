//! Which operands an instruction may have. Selection, the verifier and emission all ask here.

use crate::constant::FIRST_FLOAT;
use crate::{
    Control, Effects, ExportTarget, Features, Format, Implicit, Modifiers, OffsetRange, Opcode, OpcodeInfo, Operand,
    OperandClass, OperandInfo, Reg, RegFile, Role, Target, Traits, Unit, ValueType,
};

/// A use, as far as legality cares. It describes virtual and physical operands alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Vgpr,
    Agpr,
    /// Equal numbers mean the same registers, which cross the constant bus only once. See [`Source::physical`].
    Scalar(u32),
    Const(i64),
    /// A constant that is not known yet, such as a symbol's address, and so takes the literal dword.
    Unresolved,
    Off,
}

impl Source {
    /// Physical scalar registers take the highest numbers, leaving the rest to virtual ones.
    pub fn physical(reg: Reg) -> Source {
        Source::register(reg.file(), u32::MAX - reg.index() as u32)
    }

    /// A register of `file`, which `identity` tells from the others.
    pub fn register(file: RegFile, identity: u32) -> Source {
        match file {
            RegFile::Scalar => Source::Scalar(identity),
            RegFile::Vector => Source::Vgpr,
            RegFile::Accumulator => Source::Agpr,
        }
    }
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Source {
        match operand {
            Operand::Reg(range) => Source::physical(range.first),
            Operand::Const(value) | Operand::Literal(value) => Source::Const(value),
            Operand::Off => Source::Off,
        }
    }
}

/// Why a use is illegal. A copy to a register of its class, a VGPR where that is allowed, fixes all but `Missing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("must be a VGPR")]
    NeedsVgpr,
    #[error("must be an AGPR")]
    NeedsAgpr,
    #[error("must be scalar")]
    NeedsScalar,
    #[error("must be a register")]
    NeedsRegister,
    #[error("must be a constant")]
    NeedsConstant,
    #[error("is a literal, which this encoding cannot hold")]
    LiteralNotAllowed,
    #[error("is a constant that 32 bits cannot express")]
    LiteralTooWide,
    #[error("is a second literal")]
    SecondLiteral,
    #[error("exceeds the limit on scalar sources")]
    ConstantBus,
    #[error("is missing")]
    Missing,
    #[error("is one too many")]
    Surplus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("source {} {violation}", .index + 1)]
pub struct IllegalUse {
    /// The position among the uses.
    pub index: usize,
    pub violation: Violation,
}

impl Target {
    /// What the operand may be on this processor, which differs from the table only in where AGPRs go.
    #[inline]
    pub fn operand_class(&self, opcode: Opcode, operand: &OperandInfo) -> OperandClass {
        if !self.has(Features::AGPRS) {
            return operand.class;
        }
        let (info, is_unified) = (opcode.info(), self.has(Features::UNIFIED_VGPR_FILE));
        let is_memory = matches!(info.unit(), Unit::Vmem | Unit::Lds);
        match operand.role {
            Role::Dst | Role::Old | Role::Data | Role::Data1 if is_memory && is_unified => OperandClass::AnyVector,
            Role::Dst | Role::Src2 if info.is(Traits::MFMA) && !is_unified => OperandClass::Agpr,
            _ => operand.class,
        }
    }

    /// Checks uses that will be encodable whichever registers they get. The error names the use that is best moved to
    /// a register, so selection can move it and ask again.
    pub fn check_uses(&self, opcode: Opcode, uses: &[Source], modifiers: &Modifiers) -> Result<(), IllegalUse> {
        let info = opcode.info();
        if are_fitting_vgprs(uses, info) {
            return Ok(());
        }
        if let Some(index) = self.irregular_constant(opcode, uses) {
            return Err(IllegalUse { index, violation: Violation::NeedsRegister });
        }
        if info.format != Format::Valu {
            return self.check_uses_in_form(opcode, uses, modifiers, false);
        }
        if self.needs_short_form(opcode, modifiers) {
            return self.check_uses_in_form(opcode, uses, modifiers, true);
        }
        self.check_uses_in_form(opcode, uses, modifiers, false).or_else(|error| {
            // Before gfx10 only the short form takes a literal. It has its lane masks in VCC, which nothing promises.
            let surely_short = error.violation == Violation::LiteralNotAllowed
                && self.has_short_form(opcode)
                && self.modifiers_fit_short_form(info, modifiers)
                && !info.defs.iter().chain(info.uses).any(|operand| operand.ty == ValueType::LaneMask);
            if !surely_short {
                return Err(error);
            }
            self.check_uses_in_form(opcode, uses, modifiers, true)
                .map_err(|short| if short.violation == Violation::NeedsVgpr { error } else { short })
        })
    }

    /// The use that would be an inline constant of doubtful meaning. A literal is no way out, as assemblers turn it
    /// into that constant. All zeros and all ones mean the same however they are read.
    fn irregular_constant(&self, opcode: Opcode, uses: &[Source]) -> Option<usize> {
        let info = opcode.info();
        if !info.is(Traits::IRREGULAR_INLINE) {
            return None;
        }
        let is_irregular = |(source, operand): (&Source, &OperandInfo)| match *source {
            Source::Const(value) => {
                self.is_inline_constant(value, operand.ty) && !matches!(operand.ty.sign_extend(value), 0 | -1)
            }
            _ => false,
        };
        uses.iter().zip(info.uses).take(2).position(is_irregular)
    }

    /// Checks uses for one form of a vector ALU instruction; other formats ignore `short`.
    pub fn check_uses_in_form(
        &self,
        opcode: Opcode,
        uses: &[Source],
        modifiers: &Modifiers,
        short: bool,
    ) -> Result<(), IllegalUse> {
        let info = opcode.info();
        if are_fitting_vgprs(uses, info) {
            return Ok(());
        }
        if uses.len() < info.uses.len() {
            return Err(IllegalUse { index: uses.len(), violation: Violation::Missing });
        }
        let mut budget = Budget::new(self, opcode, modifiers, short);
        // Uses that cannot move to a VGPR claim the constant bus first.
        for movable in [false, true] {
            for (index, &source) in uses.iter().enumerate() {
                let operand = info.use_info(index).ok_or(IllegalUse { index, violation: Violation::Surplus })?;
                if operand.class.allows_vgpr() == movable {
                    budget.admit(&operand, source).map_err(|violation| IllegalUse { index, violation })?;
                }
            }
        }
        Ok(())
    }

    /// Whether a scalar result may go to `reg`. Scalar loads reach neither M0 nor EXEC, lane reads not M0, and
    /// scalar transcendentals neither EXEC nor VCC.
    pub fn is_legal_result(&self, opcode: Opcode, reg: Reg) -> bool {
        let info = opcode.info();
        match reg {
            Reg::VCC_LO | Reg::VCC_HI => !info.is(Traits::NO_VCC_RESULT),
            Reg::M0 => info.format != Format::Smem && !info.has(Effects::CROSS_LANE),
            Reg::EXEC_LO | Reg::EXEC_HI => info.format != Format::Smem && !info.has(Effects::TRANSCENDENTAL),
            _ => true,
        }
    }

    pub fn has_export_target(&self, target: ExportTarget) -> bool {
        match target.0 {
            _ if !self.supports(Opcode::Exp) => false,
            0..=8 | 12..=15 => true,
            9 | 32..=63 => self.has(Features::LEGACY_EXPORTS),
            16 | 20 => self.has(Features::PRIMITIVE_EXPORTS),
            21 | 22 => !self.has(Features::LEGACY_EXPORTS),
            _ => false,
        }
    }

    /// The byte offsets that work in this memory opcode. For a DS pair it is the range of each element offset.
    pub fn offset_range(&self, opcode: Opcode) -> OffsetRange {
        let (info, offsets) = (opcode.info(), &self.processor.offsets);
        match info.format {
            Format::Smem if info.uses.first().and_then(|base| base.dwords(self.wave)) == Some(4) => {
                offsets.scalar_buffer_load
            }
            Format::Smem => offsets.scalar_load,
            Format::Mubuf | Format::Mtbuf => offsets.buffer,
            Format::Flat if self.has(Features::FLAT_OFFSET_BUG) => OffsetRange::ZERO,
            Format::Flat => offsets.flat,
            Format::Global | Format::Scratch => offsets.global,
            Format::Ds if info.is(Traits::OFFSET_PAIR) => OffsetRange::unsigned(8),
            Format::Ds => OffsetRange::unsigned(16),
            _ => OffsetRange::ZERO,
        }
    }

    /// Whether `offset` works in this memory opcode, errata included.
    pub fn is_legal_offset(&self, opcode: Opcode, offset: i64) -> bool {
        let scratch_bug = opcode.info().format == Format::Scratch
            && self.has(Features::NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG)
            && offset < 0
            && offset % 4 != 0;
        self.offset_range(opcode).contains(offset) && !scratch_bug
    }
}

/// The commonest uses, which are legal in every form.
fn are_fitting_vgprs(uses: &[Source], info: &OpcodeInfo) -> bool {
    let fits = |(source, operand): (&Source, &OperandInfo)| *source == Source::Vgpr && operand.class.allows_vgpr();
    uses.len() == info.uses.len() && uses.iter().zip(info.uses).all(fits) && !info.is(Traits::MFMA)
}

/// What one instruction's uses have claimed so far.
struct Budget<'a> {
    target: &'a Target,
    opcode: Opcode,
    control: Control,
    short: bool,
    bus_left: u8,
    scalars: [Option<(u32, bool)>; 2],
    /// `Some(None)` is a literal that is not known yet.
    literal: Option<Option<u32>>,
}

impl<'a> Budget<'a> {
    fn new(target: &'a Target, opcode: Opcode, modifiers: &Modifiers, short: bool) -> Budget<'a> {
        let info = opcode.info();
        let bus_left = match info.format {
            Format::Valu if info.is(Traits::ONE_SCALAR) => 1,
            Format::Valu | Format::Vop3p => {
                let implicit = info.reads.intersects(Implicit::VCC | Implicit::M0);
                target.processor.constant_bus_limit - u8::from(implicit)
            }
            _ => u8::MAX,
        };
        let short = short && info.format == Format::Valu;
        Budget { target, opcode, control: modifiers.control, short, bus_left, scalars: [None; 2], literal: None }
    }

    fn admit(&mut self, operand: &OperandInfo, source: Source) -> Result<(), Violation> {
        let class = self.target.operand_class(self.opcode, operand);
        match source {
            Source::Off if operand.optional => Ok(()),
            Source::Off => Err(Violation::Missing),
            Source::Vgpr if class.allows_vgpr() => Ok(()),
            Source::Agpr if class.allows_agpr() => Ok(()),
            _ if class == OperandClass::Agpr => Err(Violation::NeedsAgpr),
            Source::Agpr => Err(Violation::NeedsVgpr),
            Source::Vgpr | Source::Scalar(_) if class == OperandClass::Constant => Err(Violation::NeedsConstant),
            Source::Vgpr => Err(Violation::NeedsScalar),
            _ if matches!(class, OperandClass::Vgpr | OperandClass::AnyVector)
                || self.field_holds_only_vgprs(operand) =>
            {
                Err(Violation::NeedsVgpr)
            }
            Source::Scalar(_) if self.opcode.info().has(Effects::MATRIX) => Err(Violation::NeedsVgpr),
            Source::Scalar(_)
                if self.opcode == Opcode::VAccvgprWriteB32 && !self.target.has(Features::UNIFIED_VGPR_FILE) =>
            {
                Err(Violation::NeedsVgpr)
            }
            Source::Scalar(identity) => self.admit_scalar(operand, identity),
            _ if !class.allows_constant() => Err(Violation::NeedsRegister),
            Source::Const(value) => self.admit_constant(operand, value),
            Source::Unresolved => self.admit_literal(operand, None),
        }
    }

    fn field_holds_only_vgprs(&self, operand: &OperandInfo) -> bool {
        let dpp = matches!(self.control, Control::Dpp16(_) | Control::Dpp8 { .. });
        let is_sdwa = matches!(self.control, Control::Sdwa(_));
        match operand.role {
            Role::Src0 | Role::Src1 if is_sdwa => !self.target.has(Features::SDWA_SCALARS),
            Role::Src0 => dpp,
            Role::Src1 if dpp && !self.short => !self.target.has(Features::DPP_SCALAR_SRC1),
            Role::Src1 => self.short && operand.class.allows_vgpr(),
            _ => false,
        }
    }

    fn admit_scalar(&mut self, operand: &OperandInfo, identity: u32) -> Result<(), Violation> {
        let is = |reg| Source::physical(reg) == Source::Scalar(identity);
        let lane_in_m0 = self.opcode == Opcode::VWritelaneB32 && operand.role == Role::Src1 && is(Reg::M0);
        let key = Some((identity, operand.dwords(self.target.wave) == Some(2)));
        if is(Reg::NULL) || lane_in_m0 || self.scalars.contains(&key) {
            return Ok(());
        }
        self.scalars = [key, self.scalars[0]];
        self.claim_bus()
    }

    fn admit_constant(&mut self, operand: &OperandInfo, value: i64) -> Result<(), Violation> {
        if operand.role == Role::ScalarOffset && value != 0 && self.target.has(Features::RESTRICTED_SOFFSET) {
            return Err(Violation::NeedsRegister);
        }
        let has_own_field = operand.class == OperandClass::Constant && operand.role != Role::Literal;
        let info = self.opcode.info();

        match self.target.inline_code(value, operand.ty).filter(|_| operand.role != Role::Literal) {
            _ if has_own_field => return Ok(()),
            Some(FIRST_FLOAT..) if info.has(Effects::MATRIX) && !info.is(Traits::MFMA) => {
                return Err(Violation::NeedsRegister);
            }
            Some(_) => return Ok(()),
            None => {}
        }
        let is_half =
            info.is(Traits::HALF_LITERAL) && info.uses.last() == Some(operand) && self.target.has(Features::TRUE16);
        if is_half && !(0..0x8000).contains(&value) {
            return Err(Violation::NeedsRegister);
        }
        // Which way a literal is extended to 64 bits is documented only for `s_mov_b64`, so its top bit stays clear.
        let extension_matters = matches!(operand.ty, ValueType::B64 | ValueType::I64) && self.opcode != Opcode::SMovB64;
        match operand.ty.literal_for(value) {
            Some(literal) if !extension_matters || literal >> 31 == 0 => self.admit_literal(operand, Some(literal)),
            _ => Err(Violation::LiteralTooWide),
        }
    }

    fn admit_literal(&mut self, operand: &OperandInfo, literal: Option<u32>) -> Result<(), Violation> {
        let info = self.opcode.info();
        let allowed = match info.format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => true,
            Format::Valu if info.is(Traits::LANE_ACCESS) && operand.role == Role::Src1 => false,
            Format::Valu | Format::Vop3p if self.control == Control::None && !info.has(Effects::MATRIX) => {
                self.short || self.target.has(Features::VOP3_LITERAL)
            }
            _ => false,
        };
        match self.literal.replace(literal) {
            _ if !allowed => Err(Violation::LiteralNotAllowed),
            Some(earlier) if earlier.is_some() && earlier == literal => Ok(()),
            Some(_) => Err(Violation::SecondLiteral),
            None => self.claim_bus(),
        }
    }

    fn claim_bus(&mut self) -> Result<(), Violation> {
        self.bus_left = self.bus_left.checked_sub(1).ok_or(Violation::ConstantBus)?;
        Ok(())
    }
}
