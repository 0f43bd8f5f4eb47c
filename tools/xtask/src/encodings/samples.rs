//! Instructions that cover the table: every opcode, with each kind of operand and modifier that the target calls legal.

use gcnc_target::{
    CachePolicy, Control, Dpp16, Effects, ExportTarget, Features, Flags, Form, Format, ImageDim, Issue, MachineInst,
    Mfma, Modifiers, NumberFormat, Opcode, Operand, OperandClass, OperandInfo, OutputScale, Reg, RegRange, Role, Sdwa,
    SdwaSelect, SdwaUnused, Source, Target, Traits, Unit, ValueType, WaveSize,
};

pub fn samples(target: &Target) -> Vec<Issue> {
    let mut all = Vec::new();
    for &opcode in Opcode::all().iter().filter(|opcode| target.supports(**opcode)) {
        let sampler = Sampler { target, opcode };
        let mut insts: Vec<_> = sampler.modifiers().into_iter().map(|modifiers| sampler.build(modifiers)).collect();
        insts.extend(sampler.other_operands(&insts[0]));
        insts.retain(|inst| sampler.is_legal(inst));
        assert!(!insts.is_empty(), "{opcode:?} has no legal form");
        all.extend(insts.into_iter().map(Issue::Single));
    }
    all.extend(pairs(target));
    all
}

struct Sampler<'a> {
    target: &'a Target,
    opcode: Opcode,
}

impl Sampler<'_> {
    /// The first is the plainest.
    fn modifiers(&self) -> Vec<Modifiers> {
        let (info, target) = (self.opcode.info(), self.target);
        let plain = self.plain();
        let mut all = vec![plain];
        let with = |flags| Modifiers { flags: plain.flags | flags, ..plain };
        match info.format {
            Format::Valu | Format::Vop3p | Format::Vinterp => all.extend(self.vector_modifiers(plain)),
            Format::Sopk if self.opcode == Opcode::SGetregB32 => all.extend((1..64).map(Modifiers::with_simm16)),
            Format::Sopk | Format::Sopp if !info.is(Traits::NO_IMMEDIATE) => {
                all.extend([1, 0x91, 0x1814, 0xc07f, 0xfc07].map(Modifiers::with_simm16));
            }
            Format::Mubuf | Format::Mtbuf if !info.uses.is_empty() => {
                all.extend([Flags::OFFEN, Flags::IDXEN, Flags::OFFEN | Flags::IDXEN].map(with));
                all.extend(target.has(Features::BUFFER_ADDR64).then(|| with(Flags::ADDR64)));
                let is_load = !info.has(Effects::STORE) && info.use_index(Role::Old).is_none();
                let has_status = info.format == Format::Mubuf && is_load && !target.has(Features::UNIFIED_VGPR_FILE);
                all.extend(has_status.then(|| with(Flags::TFE)));
            }
            Format::Image if info.is(Traits::IMAGE_BVH) => all.push(with(Flags::A16)),
            Format::Image => all.extend(self.image_modifiers(plain)),
            Format::Export if target.has(Features::LEGACY_EXPORTS) => {
                all.push(with(Flags::DONE | Flags::COMPR | Flags::VM))
            }
            Format::Export => all.push(with(Flags::DONE | Flags::ROW_EN)),
            _ => {}
        }
        if info.has(Effects::LOAD | Effects::STORE) && !info.is(Traits::IMAGE_BVH) {
            let range = target.offset_range(self.opcode);
            all.extend([range.min, range.max].map(|offset| Modifiers { offset, ..plain }));
            let policies: &[u8] = match (info.unit(), target.has(Features::SCOPED_CACHE_POLICY)) {
                (Unit::Vmem, true) if info.has(Effects::ATOMIC) => &[2, 8, 24],
                (Unit::Vmem, true) => &[1, 2, 4, 6 | 8, 16, 24],
                (Unit::Vmem, false) if target.has(Features::DLC) && !info.has(Effects::ATOMIC) => &[1, 2, 4],
                (Unit::Vmem, false) if target.has(Features::SC_CACHE_BITS) => &[1, 2, 16],
                (Unit::Vmem, false) => &[1, 2],
                (Unit::Smem, true) => &[1, 24],
                (Unit::Smem, false) if target.has(Features::DLC) => &[1, 4],
                _ => &[],
            };
            all.extend(policies.iter().map(|bits| Modifiers { cache: CachePolicy(*bits), ..plain }));
        }
        all
    }

    fn plain(&self) -> Modifiers {
        let (info, name) = (self.opcode.info(), self.opcode.name());
        let reads_attribute = u8::from(self.opcode != Opcode::LdsDirectLoad);
        let control = match info.format {
            _ if info.to_lds.is_some() => return Modifiers::with_flags(Flags::LDS),
            _ if info.is(Traits::MFMA) => Control::Mfma(Mfma::default()),
            _ if name.starts_with("v_bitop3") => Control::TruthTable(0xca),
            _ if name.starts_with("v_accvgpr") => Control::None,
            Format::Vop3p if !info.is(Traits::MIX) => return Modifiers::packed(),
            Format::Ds if ["_gws_", "_gs_reg_", "_ordered_"].iter().any(|part| name.contains(part)) => {
                return Modifiers::with_flags(Flags::GDS);
            }
            Format::Vintrp => Control::Interp { attribute: 19, channel: 2, high: name.ends_with("f16") },
            Format::Vinterp => Control::WaitExp(5),
            Format::LdsDirect => Control::LdsDirect {
                attribute: 19 * reads_attribute,
                channel: reads_attribute,
                wait_vdst: 9,
                skips_vsrc: true,
            },
            Format::Mtbuf => Control::BufferFormat(22),
            Format::Export => Control::Export { target: ExportTarget(13), enable: 0b1101 },
            Format::Image => Control::Image {
                dmask: if name.ends_with("cmpswap") { 3 } else { 1 },
                dim: if name.contains("msaa") { ImageDim::D2Msaa } else { ImageDim::D2 },
            },
            _ => Control::None,
        };
        Modifiers::with_control(control)
    }

    fn vector_modifiers(&self, plain: Modifiers) -> Vec<Modifiers> {
        let (opcode, info, target) = (self.opcode, self.opcode.info(), self.target);
        let sources = |wanted: fn(ValueType) -> bool| {
            let bits = info
                .uses
                .iter()
                .filter(|source| source.role != Role::Literal)
                .enumerate()
                .filter(|(_, source)| source.role != Role::Old && wanted(source.ty));
            bits.map(|(index, _)| 1 << index).collect::<Vec<u8>>()
        };
        let mut all = Vec::new();
        if info.is(Traits::MFMA) {
            let controls = match info.elements {
                Some([NumberFormat::Chosen, _]) => Mfma { cbsz: 2, abid: 0, blgp: 4 },
                _ => Mfma { cbsz: 1, abid: 1, blgp: if opcode.is_sparse_mfma() { 0 } else { 3 } },
            };
            all.push(Modifiers::with_control(Control::Mfma(controls)));
            all.extend(info.is(Traits::SCALED).then_some(Modifiers { op_sel: 1, op_sel_hi: 2, ..plain }));
            return all;
        }
        all.extend(target.has_long_form(opcode).then_some(Modifiers { form: Form::Long, ..plain }));
        all.extend(target.supports_clamp(opcode).then_some(Modifiers { flags: Flags::CLAMP, ..plain }));
        all.extend(target.supports_output_scale(opcode).then_some(Modifiers { omod: OutputScale::Div2, ..plain }));
        let converts_many = info.is(Traits::SCALED) && name_has_any(opcode, &["pk32", "2xpk16", "sr_pk_fp4_f32"]);
        if (target.has_long_form(opcode) || info.format != Format::Valu) && !info.has(Effects::MATRIX) && !converts_many
        {
            for bit in sources(ValueType::is_float) {
                all.push(Modifiers { neg: bit, ..plain });
                all.extend(
                    (info.defs.len() < 2 && info.format != Format::Vinterp).then_some(Modifiers { abs: bit, ..plain }),
                );
            }
        }
        if let Some(selectors) = target.byte_selectors(opcode) {
            all.extend(selectors.map(|op_sel| Modifiers { op_sel, ..plain }));
        } else if info.is(Traits::SWAPS) && info.has(Effects::CROSS_LANE) {
            all.extend([1, 2].map(|op_sel| Modifiers { op_sel, ..plain }));
        } else if target.supports_op_sel(opcode) {
            let result = info.defs.first().filter(|def| def.ty.is_16_bit()).map(|_| Modifiers::OP_SEL_DST);
            all.extend(
                sources(ValueType::is_16_bit).into_iter().chain(result).map(|op_sel| Modifiers { op_sel, ..plain }),
            );
            all.extend(opcode.name().starts_with("v_pk_").then_some(Modifiers { op_sel: 2, op_sel_hi: 1, ..plain }));
        }
        if target.supports_dpp(opcode) {
            let dpp = |control| Dpp16 {
                control,
                row_mask: 5,
                bank_mask: 9,
                bound_ctrl: true,
                fetch_inactive: control > 0xff && target.has(Features::DPP8),
            };
            let controls = [0x1b, Dpp16::ROW_SHR + 3, Dpp16::WAVE_ROR, Dpp16::ROW_BCAST_31].into_iter();
            let controls =
                controls.filter(|&it| target.has_dpp_control(it)).map(|control| Control::Dpp16(dpp(control)));
            let eight = Control::Dpp8 { selectors: [0x77, 0x39, 0x05], fetch_inactive: true };
            let controls = controls.chain(target.has(Features::DPP8).then_some(eight));
            for form in [Form::Shortest].into_iter().chain(target.has(Features::VOP3_DPP).then_some(Form::Long)) {
                all.extend(controls.clone().map(|control| Modifiers { control, form, ..plain }));
            }
        }
        if target.supports_sdwa(opcode) {
            let src = [SdwaSelect::Word1, SdwaSelect::Byte2];
            let sdwa = Sdwa { dst: SdwaSelect::Byte1, dst_unused: SdwaUnused::SignExtend, src, sext: 0 };
            let sdwa = if info.is(Traits::SOURCE_SELECT_ONLY) {
                Sdwa { src: [src[0], SdwaSelect::Dword], ..Sdwa::default() }
            } else {
                sdwa
            };
            all.push(Modifiers::with_control(Control::Sdwa(sdwa)));
        }
        all
    }

    fn image_modifiers(&self, plain: Modifiers) -> Vec<Modifiers> {
        let (info, (dmask, dim)) = (self.opcode.info(), plain.image());
        let is_atomic = info.has(Effects::ATOMIC);
        let mut all = vec![Modifiers { flags: Flags::UNORM, ..plain }];
        if dim != ImageDim::D2Msaa {
            all.extend(
                [ImageDim::D1, ImageDim::Cube].map(|dim| Modifiers::with_control(Control::Image { dmask, dim })),
            );
        }
        all.extend(
            (!info.has(Effects::STORE) && !self.target.has(Features::UNIFIED_VGPR_FILE))
                .then_some(Modifiers { flags: Flags::TFE, ..plain }),
        );
        all.extend(self.target.has(Features::IMAGE_16_BIT).then_some(Modifiers { flags: Flags::A16, ..plain }));
        if !is_atomic && !info.is(Traits::IMAGE_GATHER) {
            let wide = Modifiers::with_control(Control::Image { dmask: 0b1101, dim });
            let has_halves = self.target.has(Features::IMAGE_16_BIT)
                && matches!(self.opcode, Opcode::ImageLoad | Opcode::ImageSample);
            all.extend([wide].into_iter().chain(has_halves.then_some(Modifiers { flags: Flags::D16, ..wide })));
        }
        all
    }

    /// Each operand has registers of its own.
    fn build(&self, modifiers: Modifiers) -> MachineInst {
        let (info, target) = (self.opcode.info(), self.target);
        let mut inst = MachineInst::new(self.opcode, &[], &[], modifiers);
        for (position, described) in (0..).zip(info.defs.iter().chain(info.uses)) {
            let dwords = target.operand_dwords(self.opcode, described, &modifiers, true);
            let first_vector = if target.has(Features::AGPRS) { 2 + 34 * position } else { 1 + 17 * position };
            let operand = match (described.role, target.operand_class(self.opcode, described)) {
                (Role::Dst, _)
                    if described.optional && info.format == Format::Valu && target.has(Features::CMPX_WITHOUT_DEF) =>
                {
                    continue;
                }
                (Role::Old, _) => inst.defs[0],
                (Role::Data, _) if info.tied_use(inst.defs.len(), info.uses.len()) == Some(0) => inst.defs[0],
                (Role::Address, _) if info.format == Format::Scratch => Operand::Off,
                (Role::ScalarOffset, _) if info.format == Format::Smem && modifiers.offset != 0 => Operand::Off,
                (Role::Src0, _) if let Some(only) = self.only_register() => only.into(),
                (Role::Literal, _) => Operand::Const(0x1234),
                (_, OperandClass::Constant) => Operand::Const(1),
                _ if dwords == 0 => Operand::Off,
                _ if described.ty == ValueType::LaneMask => target.vcc().into(),
                (_, OperandClass::ScalarSource) if described.role == Role::Src1 && info.unit() == Unit::Valu => {
                    Operand::Const(3)
                }
                (_, OperandClass::Agpr) => RegRange::new(Reg::agpr(first_vector), dwords).into(),
                (_, class) if class.allows_vgpr() => RegRange::new(Reg::vgpr(first_vector), dwords).into(),
                _ => RegRange::new(Reg::sgpr(4 + 16 * position), dwords).into(),
            };
            if matches!(described.role, Role::Dst | Role::CarryOut) {
                inst.defs.push(operand)
            } else {
                inst.uses.push(operand)
            }
        }
        if info.is(Traits::SWAPS) {
            inst.defs[1] = inst.uses[0];
        }
        inst
    }

    fn other_operands(&self, plain: &MachineInst) -> Vec<MachineInst> {
        let (info, target) = (self.opcode.info(), self.target);
        let mut all = Vec::new();
        let mut vary = |change: &dyn Fn(&mut MachineInst)| {
            all.push(plain.clone());
            change(all.last_mut().expect("it was just added"));
        };
        for (index, described) in info.uses.iter().enumerate() {
            self.alternatives(described).into_iter().for_each(|operand| vary(&|inst| inst.uses[index] = operand));
        }
        for (index, _) in
            info.defs.iter().enumerate().take(plain.defs.len()).filter(|(_, def)| def.ty == ValueType::LaneMask)
        {
            vary(&|inst| inst.defs[index] = RegRange::new(Reg::sgpr(90), target.wave.dwords()).into());
        }
        for (index, def) in info.defs.iter().enumerate().take(plain.defs.len()) {
            if def.class == OperandClass::Sgpr && info.use_index(Role::Old).is_none() {
                let dwords = def.dwords(target.wave).unwrap_or_default();
                self.special_registers(dwords).for_each(|operand| vary(&|inst| inst.defs[index] = operand));
            }
        }
        if target.has(Features::UNIFIED_VGPR_FILE) {
            vary(&|inst| {
                let operands = inst.defs.iter_mut().zip(info.defs).chain(inst.uses.iter_mut().zip(info.uses));
                for (operand, _) in operands.filter(|(_, it)| target.operand_class(self.opcode, it).allows_agpr()) {
                    let in_agprs = |range: RegRange| RegRange::new(Reg::agpr(range.first.number()), range.dwords);
                    *operand = operand.reg().map_or(*operand, |range| in_agprs(range).into());
                }
            });
        }
        let at = |role| info.use_index(role).unwrap_or_default();
        match (info.format, plain.operand(Role::Address).reg()) {
            (Format::Global, Some(address)) => vary(&|inst| {
                inst.uses[at(Role::Address)] = RegRange::new(address.first, 2).into();
                inst.uses[at(Role::Base)] = Operand::Off;
            }),
            (Format::Scratch, _) => {
                let forms = [
                    (true, false, Features::empty()),
                    (true, true, Features::SCRATCH_VGPR_PLUS_SGPR),
                    (false, false, Features::SCRATCH_OFFSET_ONLY),
                ];
                for (has_address, has_base, _) in forms.into_iter().filter(|(.., needs)| target.has(*needs)) {
                    vary(&|inst| {
                        inst.uses[at(Role::Address)] = if has_address { Reg::vgpr(200).into() } else { Operand::Off };
                        inst.uses[at(Role::Base)] = if has_base { Reg::sgpr(7).into() } else { Operand::Off };
                    });
                }
            }
            (Format::Image, _) if target.processor.nsa_limit > 1 => vary(&|inst| {
                inst.uses.pop();
                let parts = (0..).zip(target.nsa_widths(self.opcode, &plain.modifiers));
                inst.uses.extend(parts.map(|(index, dwords)| RegRange::new(Reg::vgpr(200 - 9 * index), dwords).into()));
            }),
            _ => {}
        }
        if info.has(Effects::ATOMIC) && info.defs.first().is_some_and(|def| def.optional) {
            vary(&|inst| inst.defs.clear());
        }
        all
    }

    fn alternatives(&self, described: &OperandInfo) -> Vec<Operand> {
        let Some(dwords) = described.dwords(self.target.wave) else { return Vec::new() };
        let swaps = self.opcode.info().is(Traits::SWAPS);
        if !matches!(described.role, Role::Src0 | Role::Src1 | Role::Src2 | Role::ScalarOffset)
            || swaps
            || self.only_register().is_some()
        {
            return Vec::new();
        }
        let far = if self.target.has(Features::AGPRS) { 220 } else { 240 };
        let mut all = vec![RegRange::new(Reg::sgpr(96), dwords).into(), RegRange::new(Reg::vgpr(far), dwords).into()];
        all.extend(self.special_registers(dwords));
        if described.class != OperandClass::Constant {
            let inline = [129, 208, 245, 248].into_iter().filter_map(|code| described.ty.inline_value(code));
            all.extend(
                inline
                    .chain([0, described.ty.literal_value(0x4567), described.ty.literal_value(0xc567_abcd)])
                    .map(Operand::Const),
            );
        }
        all
    }

    fn special_registers(&self, dwords: u8) -> impl Iterator<Item = Operand> {
        let null = self.target.has(Features::NULL_REGISTER).then_some(Reg::NULL);
        let all =
            [Reg::VCC_LO, Reg::EXEC_LO, Reg::ttmp(4)].into_iter().chain(null).chain((dwords == 1).then_some(Reg::M0));
        all.filter(move |_| dwords <= 2).map(move |first| RegRange::new(first, dwords).into())
    }

    /// The one register that some instructions take.
    fn only_register(&self) -> Option<Reg> {
        let name = self.opcode.name();
        if name.starts_with("s_waitcnt_") {
            return Some(Reg::NULL);
        }
        name.contains("_barrier_").then_some(Reg::M0)
    }

    fn is_legal(&self, inst: &MachineInst) -> bool {
        let sources: Vec<Source> = inst.uses.iter().map(|operand| (*operand).into()).collect();
        let is_valu = inst.opcode.info().format == Format::Valu;
        let is_short = is_valu && self.target.uses_short_form(inst);
        let mut results = inst.defs.iter().filter_map(|def| def.reg());
        let is_float_add = name_has_any(inst.opcode, &["_add_f32", "_pk_add_f16"]);
        let returns_sum = is_float_add && inst.opcode.info().unit() == Unit::Vmem && !inst.defs.is_empty();
        // llvm-mc-22 knows two of these only with VGPRs.
        let returns_to_agpr = returns_sum && results.clone().any(|def| def.first.is_agpr());
        self.target.check_uses(inst.opcode, &sources, &inst.modifiers).is_ok()
            && !(returns_to_agpr || returns_sum && self.target.has(Features::FLOAT_ADD_WITHOUT_RETURN))
            && results.all(|def| self.target.is_legal_result(inst.opcode, def.first))
            && (!is_short || self.target.fits_short_form(inst))
    }
}

fn name_has_any(opcode: Opcode, parts: &[&str]) -> bool {
    parts.iter().any(|part| opcode.name().contains(part))
}

/// Every two opcodes that can issue together.
fn pairs(target: &Target) -> Vec<Issue> {
    if !target.has(Features::VOPD) || target.wave != WaveSize::Wave32 {
        return Vec::new();
    }
    let halves =
        || Opcode::all().iter().copied().filter(|opcode| opcode.info().dual.is_some() && target.supports(*opcode));
    let half = |opcode, shift: u16| {
        let mut inst = Sampler { target, opcode }.build(Modifiers::default());
        let vgprs = inst.defs.iter_mut().chain(&mut inst.uses);
        for (position, operand) in
            (0..).zip(vgprs).filter(|(_, operand)| operand.reg().is_some_and(|range| range.first.is_vgpr()))
        {
            let is_old = opcode.info().use_index(Role::Old).is_some() && position == 3;
            *operand = Reg::vgpr(shift + if is_old { 0 } else { 4 * position }).into();
        }
        inst
    };
    let firsts = halves().filter(|opcode| !opcode.info().is(Traits::DUAL_SECOND_ONLY));
    firsts.flat_map(|x| halves().map(move |y| Issue::Dual(half(x, 20), half(y, 51)))).collect()
}
