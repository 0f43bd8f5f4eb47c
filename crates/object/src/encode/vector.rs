//! The encodings of the vector ALU: short, long, packed, DPP, SDWA, dual issue and interpolation.

use gcnc_target::{
    Control, Dpp16, Features, Flags, Format, IllegalUse, MachineInst, Mfma, Modifiers, Opcode, Operand, OutputScale,
    Reg, Role, Sdwa, Source, Traits, Violation, WaveSize,
};

use super::{EncodeError, Encoder};
use crate::fields::{Field, Fields, Layout};
use crate::layouts::{self, Encoding};
use crate::registers::{FIRST_VGPR_CODE, HIGH_HALF, code_of};

impl Encoder<'_> {
    pub(super) fn vector(&mut self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let info = self.inst.opcode.info();
        let short = info.format == Format::Valu && self.target.uses_short_form(self.inst);
        self.check_sources(short)?;
        self.check_modifiers()?;
        // The short form was chosen because it fits, unless there was no choice.
        if short && self.target.needs_short_form(self.inst.opcode, &self.inst.modifiers) {
            self.check_short_form()?;
        }
        let encoding = if short { self.shorten() } else { self.lengthen()? };
        let extension = match self.inst.modifiers.control {
            Control::Dpp16(dpp) => Some(self.dpp16(dpp)?),
            Control::Dpp8 { selectors: [low, middle, high], fetch_inactive } => {
                if !self.target.has(Features::DPP8) {
                    return Err(EncodeError::Unsupported);
                }
                self.fields[Field::Kind] = u32::from_le_bytes([low, middle, high, 0]);
                self.dpp_source()?;
                Some((
                    if fetch_inactive { layouts::DPP8_FETCH_INACTIVE_CODE } else { layouts::DPP8_CODE },
                    &layouts::DPP8,
                ))
            }
            Control::Sdwa(sdwa) => Some(self.sdwa(sdwa, encoding)?),
            Control::TruthTable(table) => {
                self.truth_table(table)?;
                None
            }
            Control::WaitExp(count) => {
                self.fields[Field::Wait] = count.into();
                None
            }
            _ => None,
        };
        if short {
            self.fields[Field::Src1] %= FIRST_VGPR_CODE;
        }
        let Some((code, extension)) = extension else { return self.pack(encoding, out) };
        if self.literal.is_some() {
            return Err(EncodeError::Misfit);
        }
        let source = std::mem::replace(&mut self.fields[Field::Src0], code);
        self.pack(encoding, out)?;
        self.fields[Field::Src0] = source % FIRST_VGPR_CODE;
        extension.pack(&mut self.fields, out);
        Ok(())
    }

    pub(super) fn mfma(&mut self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        self.check_sources(false)?;
        let [result, addend] = [Role::Dst, Role::Src2].map(|role| self.inst.operand(role).reg());
        let partly_overlaps = result.zip(addend).is_some_and(|(d, c)| d.dwords > 4 && d != c && d.overlaps(c));
        if partly_overlaps && !self.inst.opcode.is_sparse_mfma() {
            return Err(EncodeError::Operand { role: Role::Src2, fault: "partly overlaps the result" });
        }
        let Mfma { cbsz, abid, blgp } = self.inst.modifiers.mfma();
        if !self.inst.opcode.info().is(Traits::SCALED) {
            self.fields[Field::Mfma] = u32::from_le_bytes([cbsz, abid, blgp, 0]);
            return self.pack(Encoding::Mfma, out);
        }
        // The lowest bit of `abid` tells the product to use the scales.
        self.fields[Field::Mfma] = u32::from_le_bytes([cbsz, 1, blgp, 0]);
        self.fields[Field::Op] -= layouts::SCALED_NUMBER;
        self.fields[Field::OpSelHi] = self.inst.modifiers.op_sel_hi.into();
        self.fields[Field::SecondTag] = layouts::GFX9_VOP3P_TAG;
        self.pack(Encoding::ScaledMfma, out)
    }

    /// It takes the fields of the floating-point modifiers.
    fn truth_table(&mut self, table: u8) -> Result<(), EncodeError> {
        if !matches!(self.inst.opcode, Opcode::VBitop3B32 | Opcode::VBitop3B16) {
            return Err(EncodeError::Modifier("`bitop3`"));
        }
        let table = u32::from(table);
        (self.fields[Field::Neg], self.fields[Field::Abs]) = (table & 7, (table >> 3) & 7);
        self.fields[Field::Omod] = table >> 6;
        Ok(())
    }

    fn check_sources(&self, short: bool) -> Result<(), EncodeError> {
        let MachineInst { opcode, uses, modifiers, .. } = self.inst;
        let mut sources = [Source::Off; 5];
        sources.iter_mut().zip(uses).for_each(|(source, operand)| {
            // A literal that is to be patched differs from every other, whatever it holds now.
            *source = if *operand == Operand::Literal(0) { Source::Unresolved } else { (*operand).into() };
        });
        match self.target.check_uses_in_form(*opcode, &sources[..uses.len().min(5)], modifiers, short) {
            // The compiler avoids such literals, but they can be encoded.
            Err(IllegalUse { violation: Violation::LiteralTooWide, .. }) => Ok(()),
            checked => Ok(checked?),
        }
    }

    /// The fields exist for every opcode, but not every opcode heeds them.
    fn check_modifiers(&self) -> Result<(), EncodeError> {
        let (opcode, info, modifiers) = (self.inst.opcode, self.inst.opcode.info(), &self.inst.modifiers);
        let floats =
            || (0..).zip(info.uses).fold(0, |bits, (index, source)| bits | (u8::from(source.ty.is_float()) << index));
        let signs = modifiers.neg | modifiers.abs;
        if modifiers.has(Flags::CLAMP)
            && !self.target.supports_clamp(opcode)
            && !matches!(modifiers.control, Control::Sdwa(_))
        {
            Err(EncodeError::Modifier("`clamp`"))
        } else if modifiers.omod != OutputScale::None && !self.target.supports_output_scale(opcode) {
            Err(EncodeError::Modifier("output modifier"))
        } else if modifiers.op_sel != 0 && !self.target.supports_op_sel(opcode) && info.format != Format::Vinterp {
            Err(EncodeError::Modifier("`op_sel`"))
        } else if signs != 0 && info.format == Format::Valu && signs & !floats() != 0 {
            Err(EncodeError::Modifier("`neg` or `abs` on an integer"))
        } else {
            Ok(())
        }
    }

    fn check_short_form(&self) -> Result<(), EncodeError> {
        if self.target.fits_short_form(self.inst) { Ok(()) } else { Err(EncodeError::Misfit) }
    }

    /// Drops the operands that a short form implies, and moves `op_sel` into the register numbers.
    fn shorten(&mut self) -> Encoding {
        let op_sel = self.fields.take(Field::OpSel);
        self.fields.take(Field::CarryOut);
        self.fields.take(Field::Src2);
        for (field, bit) in [(Field::Src0, 1), (Field::Src1, 2), (Field::Dst, Modifiers::OP_SEL_DST)] {
            if op_sel & u32::from(bit) != 0 {
                self.fields[field] |= HIGH_HALF;
            }
        }
        let numbers = self.target.generation().vop3_numbers();
        let (encoding, base) = match self.fields[Field::Op] as u16 {
            number if numbers.vop1.contains(&number) => (Encoding::Vop1, numbers.vop1.start),
            number if numbers.vop2.contains(&number) => (Encoding::Vop2, numbers.vop2.start),
            _ => (Encoding::Vopc, numbers.vopc.start),
        };
        if encoding == Encoding::Vopc && !matches!(self.inst.modifiers.control, Control::Sdwa(_)) {
            self.fields.take(Field::Dst);
        }
        self.fields[Field::Op] -= u32::from(base);
        encoding
    }

    fn lengthen(&mut self) -> Result<Encoding, EncodeError> {
        let (info, modifiers) = (self.inst.opcode.info(), &self.inst.modifiers);
        if info.is(Traits::SWAPS) {
            self.fields.take(Field::CarryOut);
        } else if info.defs.len() == 2 && modifiers.abs | modifiers.op_sel != 0 {
            return Err(EncodeError::Misfit);
        }
        if info.format == Format::Vop3p {
            self.fields[Field::OpSelHi] = self.inst.encoded_op_sel_hi().into();
        }
        if self.inst.defs.is_empty() && !info.defs.is_empty() {
            self.fields[Field::Dst] = code_of(Reg::EXEC_LO, self.target).unwrap_or_default();
        }
        Ok(Encoding::Of(info.format))
    }

    fn dpp_source(&self) -> Result<(), EncodeError> {
        if !self.target.has(Features::DPP) || self.inst.opcode.info().is(Traits::NO_DPP) {
            return Err(EncodeError::Unsupported);
        }
        if self.fields[Field::Src0] < FIRST_VGPR_CODE {
            return Err(EncodeError::Operand { role: Role::Src0, fault: "must be a VGPR" });
        }
        Ok(())
    }

    fn dpp16(&mut self, dpp: Dpp16) -> Result<(u32, &'static Layout), EncodeError> {
        self.dpp_source()?;
        let lacks_fetch = dpp.fetch_inactive && !self.target.has(Features::DPP8);
        if !self.target.has_dpp_control(dpp.control) || lacks_fetch || (dpp.row_mask | dpp.bank_mask) > 0xf {
            return Err(EncodeError::Misfit);
        }
        self.fields[Field::Kind] = dpp.control.into();
        self.fields[Field::Mask] = u32::from((dpp.row_mask << 4) | dpp.bank_mask);
        self.fields[Field::Reach] = u32::from(dpp.fetch_inactive) | (u32::from(dpp.bound_ctrl) << 1);
        Ok((layouts::DPP16_CODE, &layouts::DPP16))
    }

    fn sdwa(&mut self, sdwa: Sdwa, encoding: Encoding) -> Result<(u32, &'static Layout), EncodeError> {
        if !self.target.supports_sdwa(self.inst.opcode) {
            return Err(EncodeError::Unsupported);
        }
        if self.inst.modifiers.omod != OutputScale::None && !self.target.has(Features::SDWA_SCALARS) {
            return Err(EncodeError::Modifier("output modifier"));
        }
        let sources = if encoding == Encoding::Vop1 { 1 } else { 2 };
        for (index, field) in [Field::Src0, Field::Src1].into_iter().enumerate().take(sources) {
            self.fields[Field::Select] |= (sdwa.src[index] as u32) << (3 * index);
            self.fields[Field::Scalar] |= u32::from(self.fields[field] < FIRST_VGPR_CODE) << index;
        }
        self.fields[Field::SignExtend] = sdwa.sext.into();
        if encoding != Encoding::Vopc {
            let selects_result = !self.inst.opcode.info().is(Traits::SOURCE_SELECT_ONLY);
            let unused = if selects_result { sdwa.dst_unused as u32 } else { 0 };
            self.fields[Field::Select] |= ((sdwa.dst as u32) << 6) | (unused << 9);
            return Ok((layouts::SDWA_CODE, &layouts::SDWA));
        }
        match self.inst.operand(Role::Dst).reg() {
            Some(result) if result.first != Reg::VCC_LO => self.fields[Field::Scalar] |= 0b100,
            _ => self.fields[Field::Dst] = 0,
        }
        Ok((layouts::SDWA_CODE, &layouts::SDWA_COMPARE))
    }

    pub(super) fn dual(mut self, mut y: Encoder, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        self.start()?;
        y.start()?;
        let ([x_op, x_dst, x_src0, x_src1], [y_op, y_dst, y_src0, y_src1]) = (self.dual_half()?, y.dual_half()?);
        let literals_differ = self.literal.zip(y.literal).is_some_and(|(one, other)| one != other);
        let any_bank =
            self.target.has(Features::VOPD_MOV_ANY_BANK) && [self.inst.opcode, y.inst.opcode] == [Opcode::VMovB32; 2];
        let share_bank = |slot: usize, banks: u16| {
            let [x, y] =
                [self.inst, y.inst].map(|inst| dual_sources(inst)[slot].reg().filter(|range| range.first.is_vgpr()));
            x.zip(y).is_some_and(|(x, y)| x.first.number() % banks == y.first.number() % banks)
        };
        if self.target.wave != WaveSize::Wave32
            || self.inst.opcode.info().is(Traits::DUAL_SECOND_ONLY)
            || literals_differ
            || scalar_values([self.inst, y.inst]) + usize::from(self.literal.or(y.literal).is_some()) > 2
            || (x_dst ^ y_dst) & 1 == 0
            || !any_bank && (share_bank(0, 4) || share_bank(1, 4) || share_bank(2, 2))
        {
            return Err(EncodeError::BadPair);
        }
        self.literal = self.literal.or(y.literal);
        self.fields = Fields::ZERO;
        let fields = [Field::Op, Field::Dst, Field::Src0, Field::Src1];
        let dual_fields = [Field::DualOp, Field::DualDst, Field::DualSrc0, Field::DualSrc1];
        let values = [x_op, x_dst, x_src0, x_src1, y_op, y_dst & !1, y_src0, y_src1];
        for (field, value) in fields.into_iter().chain(dual_fields).zip(values) {
            self.fields[field] = value;
        }
        self.pack(Encoding::Vopd, out)?;
        self.finish(out)
    }

    /// The number, result and sources of one half of a pair.
    fn dual_half(&mut self) -> Result<[u32; 4], EncodeError> {
        let info = self.inst.opcode.info();
        let number = info.dual.filter(|_| self.inst.modifiers.control == Control::None).ok_or(EncodeError::BadPair)?;
        self.check_short_form()?;
        self.shorten();
        let fields = &self.fields;
        Ok([number.into(), fields[Field::Dst], fields[Field::Src0], fields[Field::Src1] % FIRST_VGPR_CODE])
    }

    pub(super) fn interpolation(&mut self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let Control::Interp { attribute, channel, high } = self.inst.modifiers.control else {
            return Err(EncodeError::Misfit);
        };
        let attribute = attribute_field(attribute, channel)? | (u32::from(high) << 8);
        if self.target.is_short_interpolation(self.inst) {
            self.fields[Field::Attribute] = attribute;
            self.fields[Field::Src0] %= FIRST_VGPR_CODE;
            return self.pack(Encoding::Of(Format::Vintrp), out);
        }
        // The attribute takes the place of VOP3's first source, and pushes the others along.
        self.fields[Field::Src2] = self.fields[Field::Src1];
        self.fields[Field::Src1] = std::mem::replace(&mut self.fields[Field::Src0], attribute);
        self.fields[Field::Neg] <<= 1;
        self.fields[Field::Abs] <<= 1;
        let first = u32::from(self.target.generation().vop3_numbers().first_vintrp);
        if self.fields[Field::Op] < 4 {
            self.fields[Field::Op] += first;
        }
        self.pack(Encoding::Of(Format::Valu), out)
    }

    pub(super) fn lds_direct(&mut self, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let Control::LdsDirect { attribute, channel, wait_vdst: wait_vdst @ 0..16, skips_vsrc } =
            self.inst.modifiers.control
        else {
            return Err(EncodeError::Misfit);
        };
        self.fields[Field::Attribute] = attribute_field(attribute, channel)?;
        self.fields[Field::Wait] = u32::from(wait_vdst) | (u32::from(skips_vsrc) << 4);
        self.pack(Encoding::Of(Format::LdsDirect), out)?;
        // gfx11 has no such field, and never waits.
        self.fields.take(Field::Wait);
        Ok(())
    }
}

/// How many distinct scalar registers a pair reads. The mask of `v_cndmask` counts apart from a named VCC.
fn scalar_values(pair: [&MachineInst; 2]) -> usize {
    let sources = pair.map(dual_sources);
    let scalars =
        || sources.as_flattened().iter().filter_map(|source| source.reg()).filter(|range| range.first.is_scalar());
    let distinct =
        scalars().enumerate().filter(|(index, range)| !scalars().take(*index).any(|earlier| earlier == *range));
    let has_mask = pair.iter().any(|inst| inst.opcode == Opcode::VCndmaskB32);
    distinct.filter(|(_, range)| range.first != Reg::NULL).count() + usize::from(has_mask)
}

/// The sources by the port that reads them. An addend in a register takes the third.
fn dual_sources(inst: &MachineInst) -> [Operand; 3] {
    let [first, second, old] = [Role::Src0, Role::Src1, Role::Old].map(|role| inst.operand(role));
    if inst.opcode == Opcode::VFmamkF32 { [first, Operand::Off, second] } else { [first, second, old] }
}

fn attribute_field(attribute: u8, channel: u8) -> Result<u32, EncodeError> {
    (attribute < 64 && channel < 4).then(|| u32::from(attribute) | (u32::from(channel) << 6)).ok_or(EncodeError::Misfit)
}
