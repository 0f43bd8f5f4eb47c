//! Prints scalar instructions, whose immediates each have a syntax of their own.

use gcnc_target::{Counter, Effects, Features, Format, MachineInst, Opcode, Traits, hwreg};

use super::Printer;
use crate::syntax::{DELAY_FIELDS, HARDWARE_REGISTERS, named_on};
use crate::text::{Hex, put};

impl Printer<'_> {
    pub(super) fn scalar(&mut self, inst: &MachineInst) {
        let (info, immediate) = (inst.opcode.info(), inst.modifiers.simm16());
        if matches!(inst.opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32) {
            self.hardware_register(immediate);
            return self.operands(inst);
        }
        self.operands(inst);
        let (expression, frees_vgprs) = (self.expression, self.target.has(Features::DEALLOC_VGPRS));
        match inst.opcode {
            Opcode::SGetregB32 => self.hardware_register(immediate),
            Opcode::SWaitcnt => self.wait_counts(immediate),
            Opcode::SDelayAlu => self.delay(immediate),
            Opcode::SSendmsg if immediate == 3 && frees_vgprs => put!(self.next(), "sendmsg(MSG_DEALLOC_VGPRS)"),
            Opcode::SSendmsgRtnB32 | Opcode::SSendmsgRtnB64 => put!(self.next(), immediate),
            Opcode::SEndpgm if immediate == 0 => {}
            Opcode::SBarrierWait => put!(self.next(), i32::from(immediate as i16)),
            _ if !matches!(info.format, Format::Sopk | Format::Sopp) || info.is(Traits::NO_IMMEDIATE) => {}
            _ if !expression.is_empty() => put!(self.next(), expression),
            _ if info.has(Effects::BRANCH | Effects::CALL) => put!(self.next(), i32::from(immediate as i16)),
            Opcode::SNop | Opcode::STrap | Opcode::SSleep | Opcode::SSetprio => put!(self.next(), immediate),
            _ => put!(self.next(), Hex(immediate.into())),
        }
    }

    fn hardware_register(&mut self, immediate: u16) {
        let id = hwreg::ID.get(immediate);
        // RDNA1 lacks this one, and the number serves as well.
        let mut names =
            named_on(&HARDWARE_REGISTERS, self.target.generation()).filter(|(_, name)| *name != "SHADER_CYCLES");
        match names.find(|(number, _)| *number == id) {
            Some((_, name)) => put!(self.next(), "hwreg(HW_REG_", name),
            None => put!(self.next(), "hwreg(", id),
        }
        let (offset, size) = (hwreg::OFFSET.get(immediate), hwreg::SIZE_MINUS_ONE.get(immediate) + 1);
        if (offset, size) != (0, 32) {
            put!(self.out, ", ", offset, ", ", size);
        }
        self.out.push(')');
    }

    fn wait_counts(&mut self, immediate: u16) {
        let layout = &self.target.processor.waits;
        let wait = layout.decode(immediate);
        let counts = [
            (" vmcnt(", wait.vm, Counter::Load),
            (" expcnt(", wait.exp, Counter::Export),
            (" lgkmcnt(", wait.lgkm, Counter::Ds),
        ];
        let mut waits = counts.into_iter().filter(|(_, count, counter)| *count < layout.max(*counter)).peekable();
        if layout.encode(wait) != immediate || waits.peek().is_none() {
            return put!(self.next(), Hex(immediate.into()));
        }
        waits.for_each(|(name, count, _)| put!(self.out, name, count, ')'));
    }

    fn delay(&mut self, immediate: u16) {
        let names = DELAY_FIELDS.map(|(field, _, values)| values.get(usize::from(field.get(immediate))));
        if immediate == 0 || immediate >> 11 != 0 || names.contains(&None) {
            return put!(self.next(), immediate);
        }
        let mut separator = " ";
        for ((field, name, _), value) in DELAY_FIELDS.iter().zip(names.into_iter().flatten()) {
            if field.get(immediate) != 0 {
                put!(self.out, std::mem::replace(&mut separator, " | "), *name, '(', *value, ')');
            }
        }
    }
}
