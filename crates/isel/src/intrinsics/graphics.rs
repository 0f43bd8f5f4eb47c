//! Killing pixels, interpolating their inputs, and exporting results.

use gcnc_ir::Result;
use gcnc_ir::families::Graphics;
use gcnc_mir::{Convention, InstFlags, Pseudo};
use gcnc_target::{Control, ExportTarget, Features, Flags, Modifiers, Opcode};

use crate::graph::{Input, Machine, Node, Output};
use crate::translate::Translator;

/// An interpolation that leaves waiting for its parameters to the wait pass.
const NO_WAIT: Control = Control::WaitExp(7);

impl Translator<'_> {
    pub(super) fn graphics_intrinsic(&mut self, intrinsic: Graphics) -> Result<()> {
        use {Graphics::*, Opcode::*};
        let has_legacy_exports = self.target.has(Features::LEGACY_EXPORTS);
        let value = match intrinsic {
            Kill => return self.discard(Pseudo::Kill),
            WqmDemote => return self.discard(Pseudo::Demote),
            Export => return self.export(4, Flags::empty()),
            ExportCompressed if has_legacy_exports => return self.export(2, Flags::COMPR),
            ExportRow if !has_legacy_exports => return self.export(4, Flags::ROW_EN),
            ExportCompressed | ExportRow => return Err(self.refuse_on_processor("")),
            PsLive => self.live_lanes(Pseudo::InitialLiveMask),
            LiveMask => self.live_lanes(Pseudo::LiveMask),
            InterpMov if self.immediate(0) > 2 => return Err(self.refuse(" of a parameter other than 0, 1 or 2")),
            InterpMov => self.interpolate(VInterpMovF32, 1, false, &[])?,
            InterpP1 => self.interpolate(VInterpP1F32, 1, false, &[0])?,
            InterpP2 => self.interpolate(VInterpP2F32, 2, false, &[1, 0])?,
            InterpP1F16 => self.interpolate(VInterpP1llF16, 1, self.flag(3), &[0])?,
            InterpP2F16 => self.interpolate(VInterpP2F16, 2, self.flag(4), &[1, 0])?,
            Graphics::LdsParamLoad => self.load_parameter(Opcode::LdsParamLoad, self.attribute(0)?)?,
            Graphics::LdsDirectLoad if self.body.ty(self.inst).bits() != 32 => {
                return Err(self.refuse(" of other than 32 bits"));
            }
            Graphics::LdsDirectLoad => self.load_parameter(Opcode::LdsDirectLoad, (0, 0))?,
            InterpInregP10 => self.interpolate_registers(VInterpP10F32, 0)?,
            InterpInregP2 => self.interpolate_registers(VInterpP2F32Inreg, 0)?,
            InterpInregP10F16 => self.interpolate_registers(VInterpP10F16F32, 0b101)?,
            InterpP10RtzF16 => self.interpolate_registers(VInterpP10RtzF16F32, 0b101)?,
            InterpP2RtzF16 => self.interpolate_registers(VInterpP2RtzF16F32, 0b001)?,
            InterpInregP2F16 => self.interpolate_registers(VInterpP2F16F32, 0b001)?,
        };
        self.yield_node(value);
        Ok(())
    }

    fn is_pixel_shader(&self) -> bool {
        matches!(self.abi.function.convention, Convention::PixelShader { .. })
    }

    fn discard(&mut self, pseudo: Pseudo) -> Result<()> {
        // A caller would bring the lanes back when it restores EXEC.
        if !self.abi.function.convention.is_entry() {
            return Err(self.refuse(" in a called function"));
        }
        let survivors = self.argument(0);
        if self.g.as_const(survivors) != Some(1) {
            self.run(Machine::new(pseudo).input(survivors));
        }
        Ok(())
    }

    fn live_lanes(&mut self, pseudo: Pseudo) -> Node {
        if !self.is_pixel_shader() {
            return self.g.boolean(true);
        }
        self.g.emit(Machine::new(pseudo).output(Output { divergent: true, ..Output::mask() }))
    }

    /// The channel and the attribute, which are the operands from `index` on.
    fn attribute(&self, index: usize) -> Result<(u8, u8)> {
        match (self.immediate(index), self.immediate(index + 1)) {
            (channel @ 0..4, attribute @ 0..=32) => Ok((channel as u8, attribute as u8)),
            (channel, attribute) => Err(self.refuse(format_args!(" of channel {channel} of attribute {attribute}"))),
        }
    }

    /// The last operand, which says where in LDS the parameters are.
    fn parameter_base(&mut self) -> Input {
        Input::M0(self.argument(self.body.operands(self.inst).len() - 1))
    }

    fn interpolate(&mut self, opcode: Opcode, channel_operand: usize, high: bool, sources: &[usize]) -> Result<Node> {
        let (channel, attribute) = self.attribute(channel_operand)?;
        let mut machine = self.machine(opcode)?.output(Output::divergent(1));
        machine = machine.inputs(sources.is_empty().then(|| Input::imm(self.immediate(0).into())));
        machine = machine.inputs(sources.iter().map(|&index| Input::Vector(self.argument(index))));
        let mods = Modifiers::with_control(Control::Interp { attribute, channel, high });
        let base = self.parameter_base();
        Ok(self.g.emit(machine.input(base).mods(mods)))
    }

    fn load_parameter(&mut self, opcode: Opcode, (channel, attribute): (u8, u8)) -> Result<Node> {
        let mods = Modifiers::with_control(Control::LdsDirect { attribute, channel, wait_vdst: 0, skips_vsrc: false });
        let machine = self.machine(opcode)?.output(Output::divergent(1)).input(self.parameter_base());
        Ok(self.g.emit(machine.mods(mods).effect(crate::graph::Effect::Reads)))
    }

    /// `halves` are the sources that a fourth operand can ask to read from their high halves.
    fn interpolate_registers(&mut self, opcode: Opcode, halves: u8) -> Result<Node> {
        let op_sel = if halves != 0 && self.flag(3) { halves } else { 0 };
        let sources = [0, 1, 2].map(|index| Input::Vector(self.argument(index)));
        let machine = self.machine(opcode)?.output(Output::divergent(1)).inputs(sources);
        Ok(self.g.emit(machine.mods(Modifiers { op_sel, ..Modifiers::with_control(NO_WAIT) })))
    }

    /// `target, enable`, then `count` sources, `done`, and the valid-mask flag or the row.
    fn export(&mut self, count: usize, mut flags: Flags) -> Result<()> {
        let (target, enable) = (self.export_target()?, self.immediate(1) as u8 & 0xf);
        let channels = 4 / count;
        let mut machine = Machine::new(Opcode::Exp).flags(InstFlags::NEEDS_EXACT);
        for index in 0..4 {
            let is_enabled = index < count && enable >> (index * channels) & ((1 << channels) - 1) != 0;
            let source = if is_enabled { Some(self.argument_bits(2 + index)?) } else { None };
            machine = machine.input(source.map_or(Input::OFF, |source| Input::Vector(self.g.low(source))));
        }
        flags.set(Flags::DONE, self.flag(2 + count));
        if flags.contains(Flags::ROW_EN) {
            machine = machine.input(Input::M0(self.argument(3 + count)));
        } else {
            flags.set(Flags::VM, self.flag(3 + count) && self.target.has(Features::LEGACY_EXPORTS));
        }
        self.run(machine.mods(Modifiers { flags, ..Modifiers::with_control(Control::Export { target, enable }) }));
        Ok(())
    }

    fn export_target(&self) -> Result<ExportTarget> {
        let number = self.immediate(0);
        let target =
            u8::try_from(number).ok().map(ExportTarget).filter(|&target| self.target.has_export_target(target));
        target.ok_or_else(|| self.refuse_on_processor(format_args!(" to target {number}")))
    }
}
