//! Prints vector ALU instructions.

use gcnc_target::{
    Control, Dpp16, Effects, Features, Flags, Format, MachineInst, Mfma, Modifiers, Opcode, Operand, OperandClass,
    OperandInfo, Role, Sdwa, Traits, ValueType,
};

use super::{Printer, written_operands};
use crate::syntax::{
    CHANNELS, DPP_MIRRORS, DPP_NEW_BROADCAST, DPP_ROWS, DPP_WAVES, INTERPOLATION_PARAMETERS, OUTPUT_SCALES,
    SDWA_SELECTS, SDWA_UNUSED, word_for,
};
use crate::text::{Hex, put};

impl Printer<'_> {
    pub(super) fn vector(&mut self, inst: &MachineInst) {
        let (info, modifiers) = (inst.opcode.info(), &inst.modifiers);
        self.suffix(inst);
        let mut op_sel_shown = 0;
        for (operand, described) in written_operands(inst) {
            op_sel_shown |= self.vector_operand(inst, operand, described);
            if let (Control::Interp { attribute, channel, .. }, Role::Src0) = (modifiers.control, described.role) {
                self.attribute(attribute, channel);
            }
        }
        if let Control::Interp { high: true, .. } = modifiers.control {
            self.out.push_str(" high");
        }
        if let Control::TruthTable(table) = modifiers.control {
            put!(self.out, " bitop3:", Hex(table.into()));
        }
        if info.is(Traits::MFMA) {
            self.mfma_modifiers(inst);
        } else if info.format == Format::Vop3p {
            self.packed_modifiers(inst);
        } else if info.is(Traits::SWAPS) && info.has(Effects::CROSS_LANE) {
            put!(self.out, if modifiers.op_sel & 2 != 0 { " bound_ctrl:1" } else { "" });
            put!(self.out, if modifiers.op_sel & 1 != 0 { " fi:1" } else { "" });
        } else if let Some(byte @ 1..) = self.target.selected_byte(inst.opcode, modifiers.op_sel) {
            put!(self.out, " byte_sel:", byte as u8);
        } else if modifiers.op_sel != op_sel_shown {
            self.op_sel(inst);
        }
        self.flags(modifiers.flags, Flags::CLAMP);
        if let Some((_, name, factor)) = OUTPUT_SCALES.iter().find(|(scale, ..)| *scale == modifiers.omod) {
            put!(self.out, ' ', *name, ':', *factor);
        }
        match modifiers.control {
            Control::Dpp16(dpp) => self.dpp16(dpp),
            Control::Dpp8 { selectors: [low, middle, high], fetch_inactive } => {
                self.list(" dpp8", u32::from_le_bytes([low, middle, high, 0]), 3, 8);
                put!(self.out, if fetch_inactive { " fi:1" } else { "" });
            }
            Control::Sdwa(sdwa) => self.sdwa(inst, sdwa),
            Control::WaitExp(count) => put!(self.out, " wait_exp:", count),
            _ => {}
        }
    }

    fn suffix(&mut self, inst: &MachineInst) {
        let (format, target) = (inst.opcode.info().format, self.target);
        let (is_short, has_both) = match format {
            Format::Valu => {
                (target.uses_short_form(inst), target.has_short_form(inst.opcode) && target.has_long_form(inst.opcode))
            }
            // Only `v_interp_p1_f32` and its kin have both, and they are short unless told otherwise.
            Format::Vintrp if inst.opcode.number(target.generation()).is_some_and(|number| number < 4) => {
                (target.is_short_interpolation(inst), !target.is_short_interpolation(inst))
            }
            _ => (false, false),
        };
        self.out.push_str(match (inst.modifiers.control, is_short) {
            (Control::Sdwa(_), _) => "_sdwa",
            (Control::Dpp16(_) | Control::Dpp8 { .. }, true) => "_dpp",
            (Control::Dpp16(_) | Control::Dpp8 { .. }, false) => "_e64_dpp",
            (_, true) if has_both && !inst.uses.is_empty() => "_e32",
            (_, false) if has_both => "_e64",
            _ => "",
        });
    }

    /// Returns the operand's bit of `op_sel`, if `.h` has shown it.
    fn vector_operand(&mut self, inst: &MachineInst, operand: Operand, described: &OperandInfo) -> u8 {
        let (info, modifiers) = (inst.opcode.info(), &inst.modifiers);
        let bit = match described.role {
            Role::Src0 => 1,
            Role::Src1 => 2,
            Role::Src2 => 4,
            Role::Dst => Modifiers::OP_SEL_DST,
            _ => 0,
        };
        self.next();
        if let (Operand::Const(index @ 0..3), OperandClass::Constant, Role::Src0) =
            (operand, described.class, described.role)
        {
            put!(self.out, INTERPOLATION_PARAMETERS[index as usize]);
            return 0;
        }
        let has_own = info.format != Format::Vop3p || info.is(Traits::MIX);
        let [neg, abs] = [modifiers.neg, modifiers.abs].map(|bits| has_own && bits & bit != 0);
        let sext = matches!(modifiers.control, Control::Sdwa(sdwa) if sdwa.sext & bit != 0);
        // Before a constant, a minus sign would be read as part of it.
        let (open, close) = match (neg, abs) {
            _ if sext => ("sext(", ")"),
            (false, false) => ("", ""),
            (true, false) if operand.reg().is_none() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
        };
        self.out.push_str(open);
        self.value(operand, described);
        let names_half = described.ty.is_16_bit()
            && self.target.has(Features::HALF_REGISTER_NAMES)
            && info.format != Format::Vop3p
            && operand.reg().is_some_and(|range| range.first.is_vgpr());
        if names_half {
            self.out.push_str(if modifiers.op_sel & bit != 0 { ".h" } else { ".l" });
        }
        self.out.push_str(close);
        if names_half { modifiers.op_sel & bit } else { 0 }
    }

    pub(super) fn attribute(&mut self, attribute: u8, channel: u8) {
        put!(self.next(), "attr", attribute, '.', CHANNELS[usize::from(channel & 3)]);
    }

    /// The result's bit comes right after those of the sources that there are.
    fn op_sel(&mut self, inst: &MachineInst) {
        let (info, bits) = (inst.opcode.info(), u32::from(inst.modifiers.op_sel));
        if info.has(Effects::CROSS_LANE) && info.format == Format::Valu {
            return self.list(" op_sel", bits, 1, 2);
        }
        let sources = info.uses.iter().filter(|source| source.ty != ValueType::LaneMask).count() as u32;
        let (of_sources, of_result) = (bits & 0b111, bits >> 3);
        self.list(" op_sel", of_sources | (of_result << sources), 1, sources + 1);
    }

    fn mfma_modifiers(&mut self, inst: &MachineInst) {
        let (info, modifiers) = (inst.opcode.info(), &inst.modifiers);
        if info.is(Traits::SCALED) {
            if modifiers.op_sel != 0 {
                self.list(" op_sel", modifiers.op_sel.into(), 1, 3);
            }
            self.list(" op_sel_hi", modifiers.op_sel_hi.into(), 1, 3);
        }
        let Mfma { cbsz, abid, blgp } = modifiers.mfma();
        let negates = self.target.has(Features::XDL_PIPE) && info.defs[0].ty == ValueType::F64;
        for (name, value) in [(" cbsz:", cbsz), (" abid:", abid), (" blgp:", if negates { 0 } else { blgp })] {
            if value != 0 {
                put!(self.out, name, value);
            }
        }
        if negates && blgp != 0 {
            self.list(" neg", blgp.into(), 1, 3);
        }
    }

    fn packed_modifiers(&mut self, inst: &MachineInst) {
        let (info, modifiers) = (inst.opcode.info(), &inst.modifiers);
        let sources = if info.use_index(Role::Src2).is_some() { 3 } else { 2 };
        let is_sparse = info.has(Effects::MATRIX) && info.use_index(Role::Old).is_some();
        if modifiers.op_sel != 0 && is_sparse {
            put!(self.out, " index_key:", modifiers.op_sel);
        } else if modifiers.op_sel != 0 {
            self.list(" op_sel", modifiers.op_sel.into(), 1, sources);
        }
        if inst.encoded_op_sel_hi() != if info.is(Traits::MIX) { 0 } else { 0b111 } {
            self.list(" op_sel_hi", modifiers.op_sel_hi.into(), 1, sources);
        }
        for (name, bits) in [(" neg_lo", modifiers.neg), (" neg_hi", modifiers.neg_hi())] {
            if bits != 0 && !info.is(Traits::MIX) {
                self.list(name, bits.into(), 1, sources);
            }
        }
    }

    fn dpp16(&mut self, dpp: Dpp16) {
        match (word_for(&DPP_MIRRORS, dpp.control), word_for(&DPP_ROWS, dpp.control & !15)) {
            (Some(name), _) => put!(self.out, ' ', name),
            _ if let Some(&(_, name, number)) = DPP_WAVES.iter().find(|(control, ..)| *control == dpp.control) => {
                put!(self.out, ' ', name, ':', number);
            }
            _ if dpp.control & !15 == Dpp16::ROW_SHARE && !self.target.has(Features::DPP8) => {
                put!(self.out, ' ', DPP_NEW_BROADCAST, ':', dpp.control & 15);
            }
            (_, Some(name)) => put!(self.out, ' ', name, ':', dpp.control & 15),
            _ => self.list(" quad_perm", dpp.control.into(), 2, 4),
        }
        put!(self.out, " row_mask:", Hex(dpp.row_mask.into()), " bank_mask:", Hex(dpp.bank_mask.into()));
        put!(
            self.out,
            if dpp.bound_ctrl { " bound_ctrl:1" } else { "" },
            if dpp.fetch_inactive { " fi:1" } else { "" }
        );
    }

    fn sdwa(&mut self, inst: &MachineInst, sdwa: Sdwa) {
        let info = inst.opcode.info();
        if info.defs.first().is_some_and(|def| def.ty != ValueType::LaneMask) && !info.is(Traits::SOURCE_SELECT_ONLY) {
            put!(
                self.out,
                " dst_sel:",
                SDWA_SELECTS[sdwa.dst as usize],
                " dst_unused:",
                SDWA_UNUSED[sdwa.dst_unused as usize]
            );
        }
        put!(self.out, " src0_sel:", SDWA_SELECTS[sdwa.src[0] as usize]);
        if info.use_index(Role::Src1).is_some() {
            put!(self.out, " src1_sel:", SDWA_SELECTS[sdwa.src[1] as usize]);
        }
    }

    /// Prints `count` fields of `width` bits each as `name:[a,b]`.
    fn list(&mut self, name: &str, bits: u32, width: u32, count: u32) {
        self.out.push_str(name);
        for index in 0..count {
            put!(self.out, if index == 0 { ":[" } else { "," }, (bits >> (width * index)) & ((1 << width) - 1));
        }
        self.out.push(']');
    }

    pub(super) fn lds_direct(&mut self, inst: &MachineInst) {
        let Control::LdsDirect { attribute, channel, wait_vdst, skips_vsrc } = inst.modifiers.control else { return };
        self.operands(inst);
        if inst.opcode == Opcode::LdsParamLoad {
            self.attribute(attribute, channel);
        }
        if self.target.has(Features::LDS_DIRECT_WAITS_VSRC) {
            put!(self.out, " wait_va_vdst:", wait_vdst, " wait_vm_vsrc:", u8::from(skips_vsrc));
        } else {
            put!(self.out, " wait_vdst:", wait_vdst);
        }
    }
}
