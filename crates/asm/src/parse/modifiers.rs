//! Reads the modifiers that follow an instruction's operands. The encoder refuses those that its format lacks.

use gcnc_target::{
    CachePolicy, Control, Dpp16, Effects, Features, Format, ImageDim, Mfma, SdwaSelect, SdwaUnused, Traits, Unit,
    ValueType,
};

use super::Fault;
use super::instruction::Reader;
use crate::syntax::{
    DPP_MIRRORS, DPP_NEW_BROADCAST, DPP_ROWS, DPP_WAVES, FLAGS, IMAGE_DIM_PREFIX, IMAGE_DIMS, OUTPUT_SCALES, SCOPES,
    SDWA_SELECTS, SDWA_UNUSED, cache_bits, key_for, temporal_hints,
};

impl Reader<'_, '_> {
    pub fn modifiers(&mut self) -> Result<(), Fault> {
        let info = self.inst.opcode.info();
        if matches!(info.unit(), Unit::Salu | Unit::Control) {
            return Ok(());
        }
        if info.format == Format::LdsDirect && self.inst.modifiers.control == Control::None {
            self.inst.modifiers.control =
                Control::LdsDirect { attribute: 0, channel: 0, wait_vdst: 0, skips_vsrc: false };
        }
        while let Some(name) = self.cursor.word() {
            let has_value = !self.cursor.clone().eat("::") && self.cursor.eat(":");
            let is_known = match info.unit() {
                _ if !has_value => self.switch(name),
                Unit::Valu => self.vector_modifier(name)?,
                _ => self.memory_modifier(name)?,
            };
            if !is_known {
                return Err(format!("this instruction takes no `{name}`"));
            }
            self.cursor.eat(",");
        }
        Ok(())
    }

    fn switch(&mut self, name: &str) -> bool {
        let (format, modifiers) = (self.inst.opcode.info().format, &mut self.inst.modifiers);
        if let Some(flag) = key_for(&FLAGS, name) {
            modifiers.flags |= flag;
        } else if let Some(bit) = key_for(&cache_bits(self.inst.opcode, self.target), name)
            .filter(|_| !self.target.has(Features::SCOPED_CACHE_POLICY))
        {
            modifiers.cache = modifiers.cache | bit;
        } else if let ("high", Control::Interp { high, .. }) = (name, &mut modifiers.control) {
            *high = true;
        } else if name == "da" && format == Format::Image && !self.target.has(Features::IMAGE_DIM) {
            modifiers.control = Control::Image { dmask: modifiers.image().0, dim: ImageDim::D1Array };
        } else if let Some(control) = key_for(&DPP_MIRRORS, name).filter(|_| format.unit() == Unit::Valu) {
            self.start_dpp(control);
        } else {
            return false;
        }
        true
    }

    fn vector_modifier(&mut self, name: &str) -> Result<bool, Fault> {
        let info = self.inst.opcode.info();
        let (cursor, modifiers) = (&mut *self.cursor, &mut self.inst.modifiers);
        let is_packed = info.format == Format::Vop3p;
        let mfma = modifiers.mfma();
        match (name, &mut modifiers.control) {
            ("cbsz" | "abid" | "blgp" | "neg", control) if info.is(Traits::MFMA) => {
                *control = Control::Mfma(match name {
                    "cbsz" => Mfma { cbsz: cursor.at_most(7)? as u8, ..mfma },
                    "abid" => Mfma { abid: cursor.at_most(15)? as u8, ..mfma },
                    "blgp" => Mfma { blgp: cursor.at_most(7)? as u8, ..mfma },
                    _ => Mfma { blgp: list(cursor, 1, 3)? as u8, ..mfma },
                });
            }
            ("bitop3", control) => *control = Control::TruthTable(cursor.at_most(255)? as u8),
            ("fi", _) if info.is(Traits::SWAPS) => modifiers.op_sel |= cursor.at_most(1)? as u8,
            ("bound_ctrl", _) if info.is(Traits::SWAPS) => modifiers.op_sel |= cursor.at_most(1).map(|_| 2)?,
            ("op_sel", _) => {
                let bits = list(cursor, 1, 4)? as u8;
                // The result's bit comes right after those of the sources.
                let sources = info.uses.iter().filter(|source| source.ty != ValueType::LaneMask).count().min(3);
                let (of_sources, of_result) = (bits & !(u8::MAX << sources), bits >> sources);
                modifiers.op_sel |= of_sources | (of_result << 3);
            }
            ("byte_sel", _) if let Some(selectors) = self.target.byte_selectors(self.inst.opcode) => {
                modifiers.op_sel = selectors[usize::from(cursor.at_most(3)?)];
            }
            ("index_key", _) if info.has(Effects::MATRIX) => modifiers.op_sel = cursor.at_most(3)? as u8,
            ("op_sel_hi", _) if is_packed => modifiers.op_sel_hi = list(cursor, 1, 3)? as u8,
            ("neg_lo", _) if is_packed => modifiers.neg = list(cursor, 1, 3)? as u8,
            ("neg_hi", _) if is_packed => modifiers.abs = list(cursor, 1, 3)? as u8,
            ("mul" | "div", _) => {
                let factor = cursor.integer()?;
                let scale =
                    OUTPUT_SCALES.iter().find(|scale| (scale.1, scale.2) == (name, factor)).map(|scale| scale.0);
                modifiers.omod =
                    scale.or((factor == 1).then(Default::default)).ok_or("a result is scaled by 2, 4 or 1/2")?;
            }
            ("wait_exp", control) if info.format == Format::Vinterp => {
                *control = Control::WaitExp(cursor.at_most(7)? as u8)
            }
            ("dpp8", control) => {
                let [low, middle, high, _] = list(cursor, 3, 8)?.to_le_bytes();
                *control = Control::Dpp8 { selectors: [low, middle, high], fetch_inactive: false };
            }
            ("row_mask", Control::Dpp16(dpp)) => dpp.row_mask = cursor.at_most(15)? as u8,
            ("bank_mask", Control::Dpp16(dpp)) => dpp.bank_mask = cursor.at_most(15)? as u8,
            // For old times' sake, 0 sets it too.
            ("bound_ctrl", Control::Dpp16(dpp)) => dpp.bound_ctrl = cursor.at_most(1).map(|_| true)?,
            ("fi", Control::Dpp16(Dpp16 { fetch_inactive, .. }) | Control::Dpp8 { fetch_inactive, .. }) => {
                *fetch_inactive = cursor.at_most(1)? == 1;
            }
            ("quad_perm", _) => {
                let control = list(cursor, 2, 4)? as u16;
                self.start_dpp(control);
            }
            ("dst_unused", _) => self.sdwa().dst_unused = SdwaUnused::ALL[cursor.choice(&SDWA_UNUSED)?],
            ("dst_sel", _) => self.sdwa().dst = SdwaSelect::ALL[cursor.choice(&SDWA_SELECTS)?],
            ("src0_sel", _) => self.sdwa().src[0] = SdwaSelect::ALL[cursor.choice(&SDWA_SELECTS)?],
            ("src1_sel", _) => self.sdwa().src[1] = SdwaSelect::ALL[cursor.choice(&SDWA_SELECTS)?],
            _ if DPP_WAVES.iter().any(|(_, known, _)| *known == name) => {
                let number = cursor.at_most(31)?;
                let found = DPP_WAVES.iter().find(|wave| (wave.1, wave.2) == (name, number));
                self.start_dpp(found.ok_or_else(|| format!("`{name}` does not take {number}"))?.0);
            }
            _ => {
                let shares = (name == DPP_NEW_BROADCAST).then_some(Dpp16::ROW_SHARE);
                let Some(first) = key_for(&DPP_ROWS, name).or(shares) else { return Ok(false) };
                let control = first + cursor.at_most(15)?;
                self.start_dpp(control);
            }
        }
        Ok(true)
    }

    fn start_dpp(&mut self, control: u16) {
        let dpp = Dpp16 { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false };
        self.inst.modifiers.control = Control::Dpp16(dpp);
    }

    fn memory_modifier(&mut self, name: &str) -> Result<bool, Fault> {
        let info = self.inst.opcode.info();
        let (cursor, modifiers) = (&mut *self.cursor, &mut self.inst.modifiers);
        let (is_pair, is_scoped) = (info.is(Traits::OFFSET_PAIR), self.target.has(Features::SCOPED_CACHE_POLICY));
        let (dmask, dim) = modifiers.image();
        match (name, info.format, &mut modifiers.control) {
            ("offset", Format::Image | Format::Export | Format::LdsDirect, _) => return Ok(false),
            ("offset", Format::Ds, _) if cursor.eat_call("swizzle") => modifiers.offset = cursor.swizzle()?.into(),
            ("offset", ..) if !is_pair => modifiers.offset = cursor.immediate(25)? as i32,
            ("offset0", ..) if is_pair => modifiers.offset |= i32::from(cursor.at_most(255)?),
            ("offset1", ..) if is_pair => modifiers.offset |= i32::from(cursor.at_most(255)?) << 8,
            ("format", Format::Mtbuf, control) => *control = Control::BufferFormat(cursor.at_most(127)? as u8),
            ("dmask", Format::Image, control) => *control = Control::Image { dmask: cursor.at_most(15)? as u8, dim },
            ("dim", Format::Image, control) => {
                cursor.eat(IMAGE_DIM_PREFIX);
                *control = Control::Image { dmask, dim: ImageDim::ALL[cursor.choice(&IMAGE_DIMS)?] };
            }
            ("wait_vdst" | "wait_va_vdst", _, Control::LdsDirect { wait_vdst, .. }) => {
                *wait_vdst = cursor.at_most(15)? as u8
            }
            ("wait_vm_vsrc", _, Control::LdsDirect { skips_vsrc, .. }) => *skips_vsrc = cursor.at_most(1)? == 1,
            ("scope", ..) if is_scoped => {
                modifiers.cache = modifiers.cache | CachePolicy((cursor.choice(&SCOPES)? as u8) << 3)
            }
            ("th", ..) if is_scoped => {
                let (prefix, names) = temporal_hints(self.inst.opcode);
                cursor.expect(prefix)?;
                let hint = if cursor.eat_word("BYPASS") { 3 } else { cursor.choice(&names)? };
                modifiers.cache = modifiers.cache | CachePolicy(hint as u8);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// Packs `[a,b,...]`, of at most `count` fields of `width` bits each.
fn list(cursor: &mut super::lexer::Cursor, width: u32, count: u32) -> Result<u32, Fault> {
    cursor.expect("[")?;
    let mut bits = 0;
    for index in 0..count {
        bits |= u32::from(cursor.at_most((1 << width) - 1)?) << (width * index);
        if !cursor.eat(",") {
            break;
        }
    }
    cursor.expect("]").map(|()| bits)
}
