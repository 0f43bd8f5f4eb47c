//! Barriers, messages, traps, clocks and hardware registers.

use gcnc_abi::Inputs;
use gcnc_ir::families::{WaveControl, WaveState};
use gcnc_ir::{Intrinsic, NamedRegister, Op, Result};
use gcnc_mir::{InstFlags, Pending, Pseudo};
use gcnc_target::{Features, Modifiers, Opcode, Os, Reg, RegRange, Target, hwreg};

use crate::graph::{Input, IntCond, IntOp, Machine, Node, Nodes, Output, Sign};
use crate::translate::Translator;

/// What HSA's trap handler is told.
const TRAP: u16 = 2;
const DEBUG_TRAP: u16 = 3;
/// Messages, and the parts of the doorbell word that asks the queue to abort.
const INTERRUPT: u16 = 1;
const GET_DOORBELL: u16 = 0x80;
const GET_REALTIME: u16 = 0x83;
const DOORBELL_ID: u64 = 0x3ff;
const ABORT_WAVE: u32 = 0x400;
const HALT_FATALLY: u16 = 5;
/// The hardware registers that count cycles.
const CYCLES_LOW: u16 = 29;
const CYCLES_HIGH: u16 = 30;
/// Names the barrier of the whole work-group.
const GROUP_BARRIER: i16 = -1;

impl Translator<'_> {
    pub(super) fn wave_control_intrinsic(&mut self, intrinsic: WaveControl) -> Result<()> {
        use WaveControl as I;
        match intrinsic {
            I::SBarrier => self.barrier()?,
            I::WaveBarrier => self.keep_order(),
            I::SchedBarrier => self.pseudo(Pseudo::SchedBarrier, 1),
            // Groups of one pipeline follow each other, which also holds if all pipelines do. So its number is left out.
            I::SchedGroupBarrier => self.pseudo(Pseudo::SchedGroupBarrier, 2),
            I::IglpOpt => self.pseudo(Pseudo::IglpOpt, 1),
            I::SBarrierSignal => self.signal_barrier(self.immediate(0) as i32)?,
            I::SBarrierWait => self.control(Opcode::SBarrierWait)?,
            I::SWaitcnt => self.control(Opcode::SWaitcnt)?,
            I::SWaitLoadcnt => self.control(Opcode::SWaitLoadcnt)?,
            I::SWaitStorecnt => self.control(Opcode::SWaitStorecnt)?,
            I::SWaitSamplecnt => self.control(Opcode::SWaitSamplecnt)?,
            I::SWaitBvhcnt => self.control(Opcode::SWaitBvhcnt)?,
            I::SWaitExpcnt => self.control(Opcode::SWaitExpcnt)?,
            I::SWaitDscnt => self.control(Opcode::SWaitDscnt)?,
            I::SWaitKmcnt => self.control(Opcode::SWaitKmcnt)?,
            I::STtraceDataImm => self.control(Opcode::STtracedataImm)?,
            I::SSleepVar => {
                let time = self.scalar_argument(0);
                self.run(self.machine(Opcode::SSleepVar)?.input(time));
            }
            I::SNop => self.control(Opcode::SNop)?,
            I::SSleep => self.control(Opcode::SSleep)?,
            I::SSetPrio => self.control(Opcode::SSetprio)?,
            I::SSetHalt => self.control(Opcode::SSethalt)?,
            I::SIncPerfLevel => self.control(Opcode::SIncperflevel)?,
            I::SDecPerfLevel => self.control(Opcode::SDecperflevel)?,
            I::STtraceData => self.send(Opcode::STtracedata, 0, 0)?,
            I::SSendMsg => self.send(Opcode::SSendmsg, self.immediate(0), 1)?,
            I::SSendMsgHalt => self.send(Opcode::SSendmsghalt, self.immediate(0), 1)?,
            I::SSetReg => {
                let value = self.argument(1);
                self.set_hardware_register(self.immediate(0) as u16, value);
            }
            // Invalidating all lines does the work of invalidating some.
            I::SDcacheInvVol if self.target.supports(Opcode::SDcacheInvVol) => {
                self.cache_control(Opcode::SDcacheInvVol)?
            }
            I::BufferWbinvl1Vol if self.target.supports(Opcode::BufferWbinvl1Vol) => {
                self.cache_control(Opcode::BufferWbinvl1Vol)?
            }
            I::SDcacheInv | I::SDcacheInvVol => self.cache_control(Opcode::SDcacheInv)?,
            I::BufferWbinvl1 | I::BufferWbinvl1Sc | I::BufferWbinvl1Vol => self.cache_control(Opcode::BufferWbinvl1)?,
            I::SDcacheWb => self.cache_control(Opcode::SDcacheWb)?,
            I::SDcacheWbVol => self.cache_control(Opcode::SDcacheWbVol)?,
            I::AsyncMark => self.pseudo(Pseudo::AsyncMark, 0),
            I::WaitAsyncMark => self.pseudo(Pseudo::AsyncWait, 1),
            I::Trap if self.target.os == Os::AmdHsa => self.trap_to_handler(),
            I::DebugTrap if self.target.os == Os::AmdHsa => self.with_immediate(Opcode::STrap, DEBUG_TRAP),
            I::Trap | I::Endpgm => self.end_wave(self.inst),
            I::DebugTrap | I::Unreachable => {}
            I::InitExec | I::InitExecFromInput => self.check_exec_initialiser()?,
        }
        Ok(())
    }

    pub(super) fn wave_state_intrinsic(&mut self, intrinsic: WaveState) -> Result<()> {
        use WaveState as I;
        let dwords = (self.body.ty(self.inst).bits() / 32) as u8;
        let value = match intrinsic {
            I::SGetReg => self.read_state(Opcode::SGetregB32, self.immediate(0) as u16, 1)?,
            I::SSendMsgRtn => {
                let opcode = if dwords == 1 { Opcode::SSendmsgRtnB32 } else { Opcode::SSendmsgRtnB64 };
                self.read_state(opcode, self.immediate(0) as u16 & 0xff, dwords)?
            }
            I::ReadCycleCounter if !self.target.supports(Opcode::SMemtime) => self.cycles()?,
            I::ReadCycleCounter | I::SMemTime => self.read_state(Opcode::SMemtime, 0, 2)?,
            I::ReadSteadyCounter if self.target.supports(Opcode::SSendmsgRtnB64) => {
                self.read_state(Opcode::SSendmsgRtnB64, GET_REALTIME, 2)?
            }
            I::ReadSteadyCounter | I::SMemRealTime => self.read_state(Opcode::SMemrealtime, 0, 2)?,
            I::SGetWaveIdInWorkgroup => self.read_state(Opcode::SGetWaveidInWorkgroup, 0, 1)?,
            I::SGetPc => {
                let address = self.g.emit(Machine::new(Opcode::SGetpcB64).output(Output::scalar(2)));
                let bits = if self.target.has(Features::GETPC_ZERO_EXTENDS) { 48 } else { 64 };
                self.g.extend(Sign::Signed, address, bits)
            }
        };
        self.yield_node(value);
        Ok(())
    }

    fn with_immediate(&mut self, opcode: Opcode, immediate: u16) {
        self.run(Machine::new(opcode).mods(Modifiers::with_simm16(immediate)));
    }

    /// An instruction whose immediate is the intrinsic's one operand.
    fn control(&mut self, opcode: Opcode) -> Result<()> {
        self.require(opcode).map(|opcode| self.with_immediate(opcode, self.immediate(0) as u16))
    }

    fn cache_control(&mut self, opcode: Opcode) -> Result<()> {
        self.run(self.machine(opcode)?.flags(InstFlags::ORDERED));
        Ok(())
    }

    fn read_state(&mut self, opcode: Opcode, immediate: u16, dwords: u8) -> Result<Node> {
        Ok(self.run(self.machine(opcode)?.output(Output::scalar(dwords)).mods(Modifiers::with_simm16(immediate))))
    }

    /// Sends `message` with the operand `payload` in M0.
    fn send(&mut self, opcode: Opcode, message: u32, payload: usize) -> Result<()> {
        let payload = self.argument(payload);
        let payload = (!self.g.is_undef(payload)).then_some(Input::M0(payload));
        self.run(self.machine(opcode)?.inputs(payload).mods(Modifiers::with_simm16(message as u16)));
        Ok(())
    }

    fn keep_order(&mut self) {
        self.run(Machine::new(Pseudo::Drain(Pending::empty())));
    }

    /// Its operands are the first `arguments` of the intrinsic, which are immediates.
    fn pseudo(&mut self, pseudo: Pseudo, arguments: usize) {
        let inputs = (0..arguments).map(|index| Input::Raw(gcnc_mir::Operand::Imm(self.immediate(index).into())));
        self.run(inputs.fold(Machine::new(pseudo), Machine::input));
    }

    fn barrier(&mut self) -> Result<()> {
        let (abi, stage) = (self.abi.function, self.declaration().calling_conv);
        // A graphics stage has no stated group size, and its waves may still meet.
        let size_is_known = !stage.is_shader() || stage == gcnc_ir::CallingConv::Compute;
        if size_is_known && abi.group_size.max <= self.target.wave.lanes() {
            self.keep_order();
        } else if self.target.supports(Opcode::SBarrier) {
            self.with_immediate(Opcode::SBarrier, 0);
        } else {
            self.signal_barrier(GROUP_BARRIER.into())?;
            self.with_immediate(Opcode::SBarrierWait, GROUP_BARRIER as u16);
        }
        Ok(())
    }

    fn signal_barrier(&mut self, barrier: i32) -> Result<()> {
        self.run(self.machine(Opcode::SBarrierSignal)?.input(Input::imm(barrier.into())));
        Ok(())
    }

    fn set_hardware_register(&mut self, field: u16, value: Node) {
        let machine = match self.g.as_const(value) {
            Some(bits) => Machine::new(Opcode::SSetregImm32B32).input(Input::imm((bits as i32).into())),
            None => Machine::new(Opcode::SSetregB32).input(Input::Scalar(value)),
        };
        self.run(machine.mods(Modifiers::with_simm16(field)));
    }

    fn cycles(&mut self) -> Result<Node> {
        let has_high_word = self.target.has(Features::SHADER_CYCLES_HIGH);
        let mut read = |register, bits| self.read_state(Opcode::SGetregB32, hwreg::encode(register, 0, bits), 1);
        if !has_high_word {
            let low = read(CYCLES_LOW, 20)?;
            return Ok(self.g.widen(Sign::Unsigned, low, 2));
        }
        // If the low word wrapped between the reads, the moment at which it did is as good an answer as any.
        let (before, low, after) = (read(CYCLES_HIGH, 32)?, read(CYCLES_LOW, 32)?, read(CYCLES_HIGH, 32)?);
        let (is_steady, zero) = (self.g.compare(IntCond::Eq, before, after), self.g.word(0));
        let low = self.g.select(is_steady, low, zero);
        Ok(self.g.pair(low, after))
    }

    pub(crate) fn trap_to_handler(&mut self) {
        // A handler that cannot ask for the doorbell takes the queue in s[0:1].
        let takes_queue = !self.target.has(Features::APERTURE_REGISTERS);
        let queue = takes_queue.then(|| self.find_input(Inputs::QUEUE_PTR)).flatten();
        let queue = queue.map(|queue| Input::Fixed(queue, Reg::sgpr(0)));
        self.run(Machine::new(Opcode::STrap).inputs(queue).mods(Modifiers::with_simm16(TRAP)));
        if !self.target.has(Features::TRAP_IS_NOP_BUG) {
            return;
        }
        // Do what the handler would have done.
        let ask = Machine::new(Opcode::SSendmsgRtnB32).output(Output::scalar(1));
        let doorbell = self.run(ask.mods(Modifiers::with_simm16(GET_DOORBELL)));
        let (id, abort) = (self.g.and_const(doorbell, DOORBELL_ID), self.g.word(ABORT_WAVE));
        let request = self.g.or(id, abort);
        self.run(Machine::new(Opcode::SSendmsg).input(Input::M0(request)).mods(Modifiers::with_simm16(INTERRUPT)));
        self.with_immediate(Opcode::SSethalt, HALT_FATALLY);
    }

    pub(super) fn read_named(&mut self, register: NamedRegister) -> Result<()> {
        if let Some(range) = as_operand(register, &self.target) {
            let value = self.read_register(range);
            self.yield_node(value);
            return Ok(());
        }
        let halves = self.flat_scratch_halves(register)?;
        let read = |&half: &u16| self.read_state(Opcode::SGetregB32, hwreg::encode(half, 0, 32), 1);
        let halves = halves.iter().map(read).collect::<Result<Nodes>>()?;
        let value = self.g.tuple(&halves);
        self.yield_node(value);
        Ok(())
    }

    pub(super) fn write_named(&mut self, register: NamedRegister) -> Result<()> {
        let value = self.argument(0);
        if let Some(range) = as_operand(register, &self.target) {
            self.write_register(range, value);
            return Ok(());
        }
        for (&half, word) in self.flat_scratch_halves(register)?.iter().zip(self.g.words(value)) {
            self.set_hardware_register(hwreg::encode(half, 0, 32), word);
        }
        Ok(())
    }

    /// The base of flat scratch is a pair of hardware registers, where a program can reach it at all.
    fn flat_scratch_halves(&self, register: NamedRegister) -> Result<&'static [u16]> {
        match register {
            _ if !self.target.has(Features::FLAT) || self.target.has(Features::ARCHITECTED_SCRATCH) => {
                Err(self.refuse_on_processor(format_args!(" of `{register}`")))
            }
            NamedRegister::FlatScratchLo => Ok(&[hwreg::FLAT_SCRATCH_LO]),
            NamedRegister::FlatScratchHi => Ok(&[hwreg::FLAT_SCRATCH_HI]),
            _ => Ok(&[hwreg::FLAT_SCRATCH_LO, hwreg::FLAT_SCRATCH_HI]),
        }
    }

    /// Sets EXEC as `llvm.amdgcn.init.exec` or its twin asks, ahead of all the shader's code.
    pub(crate) fn initialise_exec(&mut self) {
        let body = self.body;
        for inst in body.insts(body.entry()) {
            let lanes = match (body.op(inst), body.operands(inst)) {
                (Op::Intrinsic(Intrinsic::InitExec), &[lanes]) => self.node(lanes),
                (Op::Intrinsic(Intrinsic::InitExecFromInput), &[input, offset]) if self.is_known_at_entry(input) => {
                    let input = self.node(input);
                    self.first_lanes(input, body.as_int(offset).unwrap_or(0) as u32 % 32)
                }
                _ => continue,
            };
            let lanes = self.g.part(lanes, 0, self.target.wave.dwords());
            self.write_register(self.target.exec(), lanes);
        }
    }

    fn is_known_at_entry(&self, value: gcnc_ir::Value) -> bool {
        matches!(self.body.op(value), Op::Argument(_) | Op::Constant(_))
    }

    fn check_exec_initialiser(&self) -> Result<()> {
        let is_at_entry =
            self.declaration().calling_conv.is_shader() && self.body.block_of(self.inst) == Some(self.body.entry());
        if is_at_entry && self.is_known_at_entry(self.body.operand(self.inst, 0)) {
            return Ok(());
        }
        Err(self.refuse(" outside a shader's first block, or on a computed value,"))
    }

    /// A mask of as many lanes as the seven bits of `input` at `offset` say.
    fn first_lanes(&mut self, input: Node, offset: u32) -> Node {
        let (g, wave) = (&mut self.g, self.target.wave);
        let field = g.lshr(input, offset);
        let count = g.and_const(field, 0x7f);
        let all = g.constant(g.wave_ty(), u64::MAX);
        let above = g.int(IntOp::Shl, all, count);
        let (some, is_full) = (g.not(above), g.compare_const(IntCond::Ge(Sign::Unsigned), count, wave.lanes().into()));
        g.select(is_full, all, some)
    }
}

/// The register, if instructions can name it.
fn as_operand(register: NamedRegister, target: &Target) -> Option<RegRange> {
    let names_flat_scratch = target.has(Features::FLAT_SCRATCH_REGISTER);
    match register {
        NamedRegister::FlatScratch if names_flat_scratch => Some(RegRange::new(Reg::FLAT_SCRATCH_LO, 2)),
        NamedRegister::FlatScratchLo if names_flat_scratch => Some(Reg::FLAT_SCRATCH_LO.into()),
        NamedRegister::FlatScratchHi if names_flat_scratch => Some(Reg::FLAT_SCRATCH_HI.into()),
        NamedRegister::M0 => Some(Reg::M0.into()),
        NamedRegister::Exec => Some(RegRange::EXEC),
        NamedRegister::ExecLo => Some(Reg::EXEC_LO.into()),
        NamedRegister::ExecHi => Some(Reg::EXEC_HI.into()),
        _ => None,
    }
}
