//! The cost model behind the modelled cycles. It ranks two versions of a kernel; it does not predict hardware.
//!
//! Each wave is timed alone and in order. An instruction holds the SIMD for its issue cost. It stalls until the ALU
//! results it reads are ready, and a wait stalls until the memory operations it covers are done. The other waves on
//! the SIMD hide stalls but not issue, so a run takes `issue + stalls / resident waves` cycles.
//!
//! Some work also queues for a [`Pipe`] that runs beside the issue of later instructions. No number of waves hides a
//! pipe that is always busy, so the busiest one is a lower bound on the run.

mod footprint;
mod rates;

use gcnc_target::{Effects, MachineInst, Opcode, Reg, Target, Traits, Unit, ValueType};

pub use footprint::{Direction, Footprint, Traffic};
pub use rates::Rates;

use crate::inst::Inst;

const SALU_LATENCY: u16 = 2;
const VALU_LATENCY: u16 = 5;
const TRANSCENDENTAL_LATENCY: u16 = 10;
const SMEM_LATENCY: u64 = 40;
const LDS_LATENCY: u64 = 40;
const VMEM_LATENCY: u64 = 320;
const EXPORT_LATENCY: u64 = 16;
const VMEM_ISSUE: u16 = 4;
const CYCLES_PER_MFMA_PASS: u16 = 4;
const TAKEN_BRANCH_STALL: u64 = 8;

/// A unit that takes one operation at a time, while the wave goes on.
#[derive(Clone, Copy, Debug)]
pub enum Pipe {
    /// CDNA's matrix core.
    Matrix,
    /// RDNA's transcendental unit.
    Transcendental,
    Lds,
    VectorCache,
}

pub const PIPES: usize = 4;

/// What one instruction takes, in cycles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    issue: u16,
    /// From its issue until the next ALU instruction can read its result.
    latency: u16,
    /// It cannot issue until this pipe is free, and then holds it for so long.
    pipe: Option<(Pipe, u16)>,
}

impl Cost {
    /// A VOPD pair costs what its first half does.
    pub fn of(inst: &MachineInst, target: &Target) -> Self {
        let plain = |issue, latency| Self { issue, latency, pipe: None };
        match inst.opcode.info().unit() {
            Unit::Valu => Self::of_vector_alu(inst, target),
            Unit::Salu => plain(1, SALU_LATENCY),
            Unit::Vmem => plain(VMEM_ISSUE, 0),
            Unit::Control if inst.opcode == Opcode::SNop => plain(1 + (inst.modifiers.simm16() & 15), 0),
            Unit::Control | Unit::Smem | Unit::Lds | Unit::Export => plain(1, 0),
        }
    }

    fn of_vector_alu(inst: &MachineInst, target: &Target) -> Self {
        use Opcode::*;
        let (info, rates) = (inst.opcode.info(), Rates::of(target));
        let full_rate = target.wave.lanes() as u16 / rates.simd_lanes;
        let blocking = |issue: u16, latency: u16| Self { issue, latency: latency.max(issue), pipe: None };
        if let Some((_, passes)) = target.mfma_passes(inst.opcode, &inst.modifiers) {
            // Wait states, and not a stall, keep its result from being read early.
            let pipe = Some((Pipe::Matrix, CYCLES_PER_MFMA_PASS * u16::from(passes)));
            return Self { issue: full_rate, latency: 0, pipe };
        }
        if let Some(shape) = info.shape {
            return blocking(rates.wmma_cycles(shape, inst.opcode.info().is(Traits::SPARSE)), VALU_LATENCY);
        }
        let is_double = info.defs.iter().chain(info.uses).any(|operand| operand.ty == ValueType::F64);
        let slowdown = match inst.opcode {
            _ if is_double => rates.double_slowdown,
            VMulLoU32 | VMulHiU32 | VMulHiI32 | VMadU64U32 | VMadI64I32 => rates.multiply_slowdown,
            _ => 1,
        };
        if !info.has(Effects::TRANSCENDENTAL) {
            return blocking(full_rate * slowdown, VALU_LATENCY);
        }
        let busy = full_rate * slowdown.max(rates.transcendental_slowdown);
        if rates.has_transcendental_pipe && !is_double {
            return Self {
                issue: full_rate,
                latency: TRANSCENDENTAL_LATENCY,
                pipe: Some((Pipe::Transcendental, busy)),
            };
        }
        blocking(busy, TRANSCENDENTAL_LATENCY)
    }
}

/// When a memory operation is done.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Completion {
    time: u64,
    /// Its instruction, which is to blame for a stall until then.
    offset: u64,
}

impl Completion {
    pub const AT_ONCE: Self = Self { time: 0, offset: 0 };
}

/// The time of one wave.
pub struct Clock {
    pub now: u64,
    /// The part of `now` that was spent issuing.
    pub issuing: u64,
    /// How long the wave has held each [`Pipe`].
    pub busy: [u64; PIPES],
    /// The offset of the memory operation that the wave last stalled for.
    pub waited_for: Option<u64>,
    free_at: [u64; PIPES],
    /// When the last access leaves its pipe.
    sent: Completion,
    ready: Box<[u64; Reg::COUNT]>,
}

impl Clock {
    pub fn new() -> Self {
        Self {
            now: 0,
            issuing: 0,
            busy: [0; PIPES],
            waited_for: None,
            free_at: [0; PIPES],
            sent: Completion::AT_ONCE,
            ready: Box::new([0; Reg::COUNT]),
        }
    }

    #[inline]
    pub fn issue(&mut self, inst: &Inst) {
        let mut start = inst.inputs.iter().fold(self.now, |time, reg| time.max(self.ready[reg.index()]));
        if let Some((pipe, cycles)) = inst.cost.pipe {
            start = self.hold(pipe, start, cycles.into());
        }
        for reg in &inst.outputs {
            self.ready[reg.index()] = start + u64::from(inst.cost.latency);
        }
        self.now = start + u64::from(inst.cost.issue);
        self.issuing += u64::from(inst.cost.issue);
    }

    /// When a memory operation that was just issued is done, if nothing holds it up.
    pub fn completion(&self, inst: &Inst) -> Completion {
        let latency = match inst.unit {
            Unit::Vmem => VMEM_LATENCY,
            Unit::Lds => LDS_LATENCY,
            Unit::Export => EXPORT_LATENCY,
            _ => SMEM_LATENCY,
        };
        Completion { time: self.now + latency, offset: inst.offset }
    }

    /// Queues the accesses of the instruction that was just issued, and says when they are done.
    pub fn transfer(&mut self, inst: &Inst, traffic: &Traffic) -> Completion {
        let mut left = self.now;
        for (pipe, cycles) in [(Pipe::Lds, traffic.lds_cycles), (Pipe::VectorCache, traffic.cache_cycles)] {
            if cycles > 0 {
                left = left.max(self.hold(pipe, self.now, cycles) + cycles);
            }
        }
        self.sent = self.sent.max(Completion { time: left, offset: inst.offset });
        let unhindered = self.completion(inst);
        Completion { time: unhindered.time + left - self.now, ..unhindered }
    }

    pub fn stall_until(&mut self, done: Completion) {
        if done.time > self.now {
            (self.now, self.waited_for) = (done.time, Some(done.offset));
        }
    }

    pub fn take_branch(&mut self) {
        self.now += TAKEN_BRANCH_STALL;
    }

    /// A wave is not gone until its last stores have left.
    pub fn drain(&mut self) {
        self.stall_until(self.sent);
    }

    /// Takes `pipe` for `cycles` as soon after `earliest` as it is free, and says when that is.
    fn hold(&mut self, pipe: Pipe, earliest: u64, cycles: u64) -> u64 {
        let start = earliest.max(self.free_at[pipe as usize]);
        self.free_at[pipe as usize] = start + cycles;
        self.busy[pipe as usize] += cycles;
        start
    }
}

pub fn modelled_cycles(issue: u64, stalls: u64, resident_waves: u32, busiest_pipe: u64) -> u64 {
    busiest_pipe.max(issue + stalls.div_ceil(resident_waves.max(1).into()))
}
