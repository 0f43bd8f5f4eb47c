//! Reads one instruction: its mnemonic, and the operands that the table and its format's syntax call for.

use gcnc_target::{
    Control, Effects, ExportTarget, Features, Flags, Form, Format, MachineInst, Modifiers, Opcode, Operand,
    OperandClass, OperandInfo, Reg, Role, Sdwa, SdwaUnused, Target, Traits, ValueType,
};

use super::Fault;
use super::lexer::Cursor;
use crate::syntax::{CHANNELS, EXPORT_TARGETS, INTERPOLATION_PARAMETERS, is_written};

pub struct Reader<'c, 'a> {
    pub cursor: &'c mut Cursor<'a>,
    pub target: &'c Target,
    pub inst: MachineInst,
    is_dual: bool,
}

/// A branch's target is left for the caller to read.
pub fn instruction(cursor: &mut Cursor, target: &Target) -> Result<MachineInst, Fault> {
    let written = cursor.word().ok_or("expected an instruction")?.to_ascii_lowercase();
    let (name, is_dual) =
        written.strip_prefix("v_dual_").map_or((written.clone(), false), |rest| (format!("v_{rest}"), true));
    let suffixes = [
        ("_e64_dpp", Form::Long),
        ("_dpp", Form::Short),
        ("_sdwa", Form::Short),
        ("_e32", Form::Short),
        ("_e64", Form::Long),
    ];
    let suffixed = suffixes.iter().find_map(|(suffix, form)| Some((name.strip_suffix(suffix)?, *form)));
    let (mnemonic, form) = suffixed.unwrap_or((&name, Form::Shortest));
    let is_accumulator_move = matches!(mnemonic, "v_accvgpr_read" | "v_accvgpr_write");
    let mnemonic = &if is_accumulator_move { format!("{mnemonic}_b32") } else { mnemonic.to_owned() };
    let opcode = Opcode::from_mnemonic(mnemonic, target).ok_or_else(|| match Opcode::known_as(mnemonic).next() {
        Some(_) => format!("{} has no `{written}`", target.processor.name),
        None => format!("unknown instruction `{written}`"),
    })?;

    let mut reader = Reader { cursor, target, inst: MachineInst::new(opcode, &[], &[], Modifiers::default()), is_dual };
    let info = opcode.info();
    reader.inst.modifiers.form = form;
    if info.format == Format::Vop3p && !info.is(Traits::MIX | Traits::MFMA) {
        reader.inst.modifiers.op_sel_hi = 0b111;
    }
    reader.inst.modifiers.flags.set(Flags::LDS, info.to_lds.is_some());
    if written.ends_with("_sdwa") {
        reader.sdwa();
    }
    match info.format {
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => reader.scalar()?,
        Format::Smem => reader.scalar_memory()?,
        Format::Image => reader.image()?,
        Format::Export => reader.export()?,
        _ => reader.operands()?,
    }
    reader.modifiers()?;
    reader.finish()
}

impl Reader<'_, '_> {
    fn operands(&mut self) -> Result<(), Fault> {
        let info = self.inst.opcode.info();
        let def_count = if self.lacks_def() { 0 } else { info.defs.len() };
        for described in info.defs[..def_count].iter().chain(info.uses) {
            let operand = match described {
                _ if !is_written(described) => self.inst.defs.first().copied().unwrap_or(Operand::Off),
                OperandInfo { ty: ValueType::LaneMask, .. } if self.is_dual => self.target.vcc().into(),
                OperandInfo { class: OperandClass::Constant, role: Role::Src0, .. } => {
                    Operand::Const(self.cursor.choice(&INTERPOLATION_PARAMETERS)? as i64)
                }
                _ => self.operand(described)?,
            };
            match described.role {
                Role::Dst | Role::CarryOut => self.inst.defs.push(operand),
                _ => self.inst.uses.push(operand),
            }
            self.cursor.eat(",");
            if (info.format, described.role) == (Format::Vintrp, Role::Src0) || self.inst.opcode == Opcode::LdsParamLoad
            {
                self.attribute()?;
            }
        }
        if info.defs.len() == 2 && !is_written(&info.defs[1]) {
            self.inst.defs[1] = self.inst.uses[0];
        }
        Ok(())
    }

    /// Whether the text names no result, though the table has one.
    fn lacks_def(&self) -> bool {
        let info = self.inst.opcode.info();
        let is_optional = info.defs.first().is_some_and(|def| def.optional);
        match info.format {
            Format::Valu => is_optional && self.target.has(Features::CMPX_WITHOUT_DEF),
            Format::Mubuf if is_optional => true,
            Format::Flat | Format::Global if is_optional => {
                self.cursor.remainder().matches(',').count() < info.uses.len()
            }
            _ => self.cursor.remainder().split_whitespace().any(|word| word == "lds"),
        }
    }

    fn operand(&mut self, described: &OperandInfo) -> Result<Operand, Fault> {
        let (operand, marks) = self.cursor.marked_operand(described.ty, self.target)?;
        let bit = match described.role {
            Role::Src0 => 1,
            Role::Src1 => 2,
            Role::Src2 => 4,
            _ => Modifiers::OP_SEL_DST,
        };
        if (marks.neg || marks.abs) && !described.ty.is_float() || marks.high && !described.ty.is_16_bit() {
            return Err("an operand has a modifier that its type does not take".to_owned());
        }
        if marks.sext {
            self.sdwa().sext |= bit;
        }
        let modifiers = &mut self.inst.modifiers;
        for (bits, is_set) in
            [(&mut modifiers.neg, marks.neg), (&mut modifiers.abs, marks.abs), (&mut modifiers.op_sel, marks.high)]
        {
            *bits |= if is_set { bit } else { 0 };
        }
        Ok(operand)
    }

    /// Makes it an SDWA instruction, if it is not one yet.
    pub fn sdwa(&mut self) -> &mut Sdwa {
        let control = &mut self.inst.modifiers.control;
        if !matches!(control, Control::Sdwa(_)) {
            *control = Control::Sdwa(Sdwa { dst_unused: SdwaUnused::Preserve, ..Sdwa::default() });
        }
        let Control::Sdwa(sdwa) = control else { unreachable!("it was just set") };
        sdwa
    }

    fn attribute(&mut self) -> Result<(), Fault> {
        let found = self.cursor.attempt(|cursor| {
            let (number, channel) = cursor.word()?.strip_prefix("attr")?.split_once('.')?;
            Some((number.parse().ok()?, CHANNELS.iter().position(|name| *name == channel)? as u8))
        });
        let (attribute, channel) = found.ok_or_else(|| self.cursor.unexpected("an attribute such as `attr0.x`"))?;
        self.inst.modifiers.control = match self.inst.opcode {
            Opcode::LdsParamLoad => Control::LdsDirect { attribute, channel, wait_vdst: 0, skips_vsrc: false },
            _ => Control::Interp { attribute, channel, high: false },
        };
        self.cursor.eat(",");
        Ok(())
    }

    fn scalar(&mut self) -> Result<(), Fault> {
        let (opcode, info) = (self.inst.opcode, self.inst.opcode.info());
        let comes_first = matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32);
        if !comes_first {
            self.operands()?;
        }
        let has_immediate = match opcode {
            Opcode::SSendmsgRtnB32 | Opcode::SSendmsgRtnB64 => true,
            Opcode::SEndpgm => !self.cursor.is_at_end(),
            _ => {
                matches!(info.format, Format::Sopk | Format::Sopp)
                    && !info.is(Traits::NO_IMMEDIATE)
                    && !info.has(Effects::BRANCH)
            }
        };
        if has_immediate {
            self.inst.modifiers.offset = self.cursor.scalar_immediate(opcode, self.target)?.into();
        }
        if comes_first { self.cursor.expect(",").and_then(|()| self.operands()) } else { Ok(()) }
    }

    fn scalar_memory(&mut self) -> Result<(), Fault> {
        let info = self.inst.opcode.info();
        let step = i64::from(self.target.offset_range(self.inst.opcode).step);
        for described in info.defs.iter().chain(info.uses) {
            let mut operand = Operand::Off;
            if described.role == Role::ScalarOffset {
                if let Some(offset) = self.cursor.attempt(|cursor| cursor.immediate(32).ok()) {
                    self.inst.modifiers.offset =
                        i32::try_from(offset * step).map_err(|_| "the offset is out of range")?;
                    self.cursor.eat(",");
                }
                let register = self.cursor.register().map(|(range, _)| range);
                operand = register.filter(|range| range.first != Reg::NULL).map_or(operand, Operand::Reg);
            } else {
                operand = self.operand(described)?;
            }
            if described.role == Role::Dst {
                self.inst.defs.push(operand)
            } else {
                self.inst.uses.push(operand)
            }
            self.cursor.eat(",");
        }
        Ok(())
    }

    fn image(&mut self) -> Result<(), Fault> {
        let info = self.inst.opcode.info();
        let data = self.register()?;
        let mut addresses = Vec::new();
        if self.cursor.eat("[") {
            while !self.cursor.eat("]") {
                addresses.push(self.register()?);
            }
            self.cursor.eat(",");
        } else {
            addresses.push(self.register()?);
        }
        if info.has(Effects::STORE) {
            self.inst.uses.push(data);
        } else {
            self.inst.defs.push(data);
            self.inst.uses.push(Operand::Off);
        }
        for _ in 2..info.uses.len() {
            let descriptor = self.register()?;
            self.inst.uses.push(descriptor);
        }
        self.inst.uses.extend(addresses);
        Ok(())
    }

    fn export(&mut self) -> Result<(), Fault> {
        let named = self.cursor.attempt(|cursor| {
            let word = cursor.word()?;
            EXPORT_TARGETS.iter().find_map(|&(first, count, name)| match word.strip_prefix(name)? {
                "" if count == 1 => Some(first),
                number => number
                    .parse()
                    .ok()
                    .filter(|number| *number < count)
                    .map(|number: u8| ExportTarget(first.0 + number)),
            })
        });
        let target = named.ok_or_else(|| self.cursor.unexpected("an export target"))?;
        self.cursor.eat(",");
        self.operands()?;
        let enable =
            self.inst.uses.iter().rev().fold(0, |bits, source| (bits << 1) | u8::from(*source != Operand::Off));
        self.inst.modifiers.control = Control::Export { target, enable };
        Ok(())
    }

    fn register(&mut self) -> Result<Operand, Fault> {
        let (range, _) = self.cursor.register().ok_or_else(|| self.cursor.unexpected("a register"))?;
        self.cursor.eat(",");
        Ok(range.into())
    }

    /// Settles what depends on both operands and modifiers.
    fn finish(self) -> Result<MachineInst, Fault> {
        let mut inst = self.inst;
        let info = inst.opcode.info();
        if inst.modifiers.has(Flags::COMPR) && inst.uses.len() == 4 {
            inst.uses[1] = inst.uses[2];
        }
        if info.has(Effects::ATOMIC) && info.format != Format::Ds {
            let returns = inst.modifiers.cache.0 & 1 != 0;
            if returns && matches!(info.format, Format::Mubuf | Format::Image) {
                inst.defs.push(inst.uses[0]);
            } else if returns == inst.defs.is_empty() {
                return Err("an atomic has a result exactly if it has `glc`, `sc0` or `th:TH_ATOMIC_RETURN`".to_owned());
            }
        }
        Ok(inst)
    }
}
