//! Runs the waves of a work-group: fetches each instruction, checks it, and executes it.

use gcnc_launch::{Outcome, address};
use gcnc_target::{Features, Format, Reg, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::buffer::Buffer;
use crate::code::{Code, RegisterLimits};
use crate::execute::{Executor, Flow, Pixels, reaches_lds};
use crate::fault::{Cause, Checked, Error, Fault, Stop};
use crate::findings::Findings;
use crate::hazards::Hazards;
use crate::load::Image;
use crate::memory::Memory;
use crate::profile::{Counts, Sample};
use crate::program::{Options, Run, Step, Stream};
use crate::registers::{Registers, lanes_of};
use crate::scalar_races::Signal;
use crate::stats::Stats;
use crate::timing::{Clock, PIPES, Traffic};
use crate::waits::Pending;

/// The instructions that a wave runs before the next gets a turn, so that one wave can spin on another's store.
const TURN: u32 = 1 << 20;
const STEPS_BETWEEN_POLLS: u64 = 1 << 15;

pub struct Wave {
    pub registers: Registers,
    pub pc: u64,
    /// The instruction that is executing, or was last.
    current: u64,
    index: usize,
    pending: Pending,
    hazards: Hazards,
    clock: Clock,
    state: State,
    /// How many barriers it has reached.
    arrivals: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    AtBarrier,
    Ended,
}

impl Wave {
    /// Assumes the worst of a caller that is not simulated.
    pub fn enter_function(&mut self) {
        self.pending.assume_all_pending();
        self.hazards.assume_any_caller();
    }

    pub fn check_return(&self) -> Checked {
        self.pending.check_none_pending()
    }
}

pub struct Machine<'a> {
    pub memory: Memory<'a>,
    /// An address at which a wave stops without `s_endpgm`.
    pub exit: Option<u64>,
    pub pixels: Option<Pixels>,
    target: Target,
    options: &'a Options<'a>,
    printf_formats: &'a [String],
    code: Code<'a>,
    group: [u32; 3],
    steps: u64,
    is_cancelled: bool,
    stats: Stats,
    pipe_cycles: [u64; PIPES],
    /// By the offset of the instruction.
    profile: FxHashMap<u64, Counts>,
    warnings: Vec<Fault>,
    warned_at: FxHashSet<u64>,
}

impl<'a> Machine<'a> {
    pub fn new(
        image: &'a Image,
        target: Target,
        limits: RegisterLimits,
        memory: Memory<'a>,
        options: &'a Options,
    ) -> Self {
        Self {
            memory,
            exit: None,
            pixels: None,
            target,
            options,
            code: Code::new(image, target, limits),
            group: [0; 3],
            steps: 0,
            is_cancelled: false,
            printf_formats: &image.printf_formats,
            pipe_cycles: [0; PIPES],
            profile: FxHashMap::default(),
            stats: Stats { wave_size: target.wave.lanes(), ..Stats::default() },
            warnings: Vec::new(),
            warned_at: FxHashSet::default(),
        }
    }

    /// Makes `count` waves full of garbage, about to run the code at offset `entry` of the image.
    pub fn start_group(&mut self, group: [u32; 3], count: u32, lds_bytes: u32, entry: u64) -> Vec<Wave> {
        self.group = group;
        let seed = self.stats.waves as u32;
        self.memory.start_group(count as usize, lds_bytes as usize, seed);
        let wave = |index: u32| {
            let (vgprs, agprs) = self.code.vector_registers();
            let mut registers = Registers::new(self.target.wave, vgprs, agprs, seed.wrapping_add(index));
            if self.target.has(Features::LDS_NEEDS_M0) {
                // M0 bounds LDS, so this is the garbage that shows a missing write.
                registers.set_scalar(Reg::M0, 0);
            }
            let pc = address::IMAGE.wrapping_add(entry);
            Wave {
                registers,
                pc,
                current: pc,
                index: index as usize,
                pending: Pending::new(&self.target),
                hazards: Hazards::new(&self.target),
                clock: Clock::new(),
                state: State::Running,
                arrivals: 0,
            }
        };
        (0..count).map(wave).collect()
    }

    pub fn run_group(&mut self, waves: &mut [Wave]) -> Result<(), Error> {
        // A barrier opens once every wave that has not ended has reached it.
        while let Some(opened) = waves.iter().filter(|wave| wave.state != State::Ended).map(|wave| wave.arrivals).min()
        {
            for wave in waves.iter_mut() {
                if wave.state == State::AtBarrier && wave.arrivals <= opened {
                    wave.state = State::Running;
                }
                if let Err(stop) = self.take_turn(wave) {
                    self.flush_printf();
                    return Err(if self.is_cancelled { Error::Cancelled } else { self.fault_at_end(wave, *stop) });
                }
            }
        }
        for wave in waves {
            self.stats.waves += 1;
            self.stats.issue_cycles += wave.clock.issuing;
            self.stats.stall_cycles += wave.clock.now - wave.clock.issuing;
            self.pipe_cycles.iter_mut().zip(wave.clock.busy).for_each(|(total, cycles)| *total += cycles);
        }
        Ok(())
    }

    pub fn finish(mut self, occupancy: u8) -> Run {
        self.stats.resident_waves = self.stats.waves.min(occupancy.into()) as u32;
        self.stats.pipe_cycles = self.pipe_cycles.into_iter().max().unwrap_or(0);
        self.flush_printf();
        let sample =
            |(&offset, &counts): (&u64, _)| Sample { location: self.code.locate(address::IMAGE + offset), counts };
        let mut profile: Vec<_> = self.profile.iter().map(sample).collect();
        profile.sort_unstable_by_key(|sample| sample.location.address);
        let outcome = Outcome::new(self.memory.buffers.into_iter().map(Buffer::into_bytes).collect());
        Run { outcome, stats: self.stats, warnings: self.warnings, profile }
    }

    /// Blames the last instruction that `wave` reached.
    pub fn fault_at_end(&self, wave: &Wave, stop: Stop) -> Error {
        Error::Fault(Box::new(self.fault(wave, stop)))
    }

    fn printer(&self) -> impl Fn(Stream, &str) + use<'a> {
        let print = self.options.print;
        move |stream, text| print.map_or((), |print| print(stream, text))
    }

    fn flush_printf(&mut self) {
        self.memory.runtime.flush(self.printf_formats, &self.printer());
    }

    fn take_turn(&mut self, wave: &mut Wave) -> Checked {
        self.memory.switch_to(wave.index);
        for _ in 0..TURN {
            if Some(wave.pc) == self.exit {
                wave.state = State::Ended;
            }
            if wave.state != State::Running || self.step(wave)? == Flow::Sleep {
                break;
            }
        }
        Ok(())
    }

    fn step(&mut self, wave: &mut Wave) -> Checked<Flow> {
        let fetched = self.code.fetch(wave.pc, &wave.registers);
        // A wild jump is the fault of the instruction that jumped.
        if !matches!(&fetched, Err(stop) if matches!(stop.cause, Cause::WildJump(_) | Cause::UndefinedSymbol(_))) {
            wave.current = wave.pc;
        }
        let id = fetched?;
        self.trace(wave);
        self.spend_step()?;

        let inst = &self.code[id];
        let (offset, before) = (inst.offset, (wave.clock.now, wave.clock.issuing));
        wave.clock.issue(inst);
        let mut findings = wave.hazards.step(inst, &wave.pending);
        let had_scalar_load = wave.pending.has_scalar_load();
        let reaches_lds = inst.info.format == Format::Flat && reaches_lds(&inst.main, &wave.registers);
        wave.pending.step(inst, reaches_lds, &mut wave.clock, &mut findings)?;
        self.memory.vmem_progress[wave.index] = wave.pending.vmem_progress();
        if had_scalar_load && !wave.pending.has_scalar_load() {
            self.memory.scalar_races.settle();
        }
        if let Some(signal) = Signal::of(inst) {
            self.memory.scalar_races.signal(signal);
        }
        self.report(wave, findings)?;
        let inst = &self.code[id];
        self.stats.count(inst.unit, wave.registers.exec());

        wave.pc += u64::from(inst.size);
        let mut executor = Executor {
            registers: &mut wave.registers,
            memory: &mut self.memory,
            target: &self.target,
            pixels: self.pixels.as_mut(),
            next_pc: wave.pc,
            time: wave.clock.now,
        };
        let flow = executor.execute(inst)?;
        let traffic = self.memory.footprint.take();
        if let Some(traffic) = &traffic {
            wave.pending.postpone_last(wave.clock.transfer(inst, traffic));
            self.stats.bank_conflicts += traffic.bank_conflicts;
            self.stats.bytes_used += traffic.bytes_used;
            self.stats.bytes_fetched += traffic.bytes_fetched;
        }
        self.report_scalar_race(wave)?;
        self.follow(wave, flow)?;
        if self.options.profile {
            self.sample(offset, before, &mut wave.clock, traffic.unwrap_or_default());
        }
        Ok(flow)
    }

    #[inline]
    fn trace(&self, wave: &Wave) {
        let Some(trace) = self.options.trace else { return };
        let (location, exec) = (self.code.locate(wave.pc), wave.registers.exec());
        trace(&Step { location, group: self.group, wave: wave.index as u32, wave_size: self.stats.wave_size, exec });
    }

    /// Fails if the budget is spent, or the caller has cancelled the run.
    #[inline]
    fn spend_step(&mut self) -> Checked {
        self.is_cancelled =
            self.steps.is_multiple_of(STEPS_BETWEEN_POLLS) && self.options.is_cancelled.is_some_and(|ask| ask());
        if self.steps == self.options.step_budget || self.is_cancelled {
            return Err(Cause::StepBudget(self.steps).into());
        }
        self.steps += 1;
        Ok(())
    }

    #[inline]
    fn report_scalar_race(&mut self, wave: &Wave) -> Checked {
        let Some(signal) = self.memory.scalar_races.take_race() else { return Ok(()) };
        let mut findings = Findings::default();
        findings.fault_if(signal > Signal::Store, signal.rule());
        findings.warn_if(signal == Signal::Store, signal.rule());
        self.report(wave, findings)
    }

    /// Takes the wave where its last instruction sends it.
    #[inline]
    fn follow(&mut self, wave: &mut Wave, flow: Flow) -> Checked {
        match flow {
            Flow::Next => {}
            Flow::Sleep => self.memory.runtime.serve(&self.printer())?,
            Flow::Jump(target) => {
                wave.pc = target;
                wave.clock.take_branch();
            }
            Flow::Barrier { arrive, wait } => {
                wave.arrivals += u64::from(arrive);
                wave.state = if wait { State::AtBarrier } else { State::Running };
            }
            Flow::End => {
                wave.state = State::Ended;
                self.memory.vmem_progress[wave.index].1 = u64::MAX;
                wave.clock.drain();
            }
        }
        Ok(())
    }

    /// Adds a step to the profile. `start` and `issuing` are what the clock said before it.
    fn sample(&mut self, offset: u64, (start, issuing): (u64, u64), clock: &mut Clock, traffic: Traffic) {
        let (issue_cycles, Traffic { bank_conflicts, bytes_used, bytes_fetched, .. }) =
            (clock.issuing - issuing, traffic);
        *self.profile.entry(offset).or_default() +=
            Counts { executed: 1, issue_cycles, stall_cycles: 0, bank_conflicts, bytes_used, bytes_fetched };
        let culprit = clock.waited_for.take().unwrap_or(offset);
        self.profile.entry(culprit).or_default().stall_cycles += clock.now - start - issue_cycles;
    }

    #[inline]
    fn report(&mut self, wave: &Wave, findings: Findings) -> Checked {
        if let Some(rule) = findings.fault.or(findings.warning.filter(|_| self.options.pedantic)) {
            return Err(Cause::Hazard(rule).into());
        }
        if let Some(rule) = findings.warning.filter(|_| self.warned_at.insert(wave.current)) {
            self.warnings.push(self.fault(wave, Stop { cause: Cause::Hazard(rule), lane: None }));
        }
        Ok(())
    }

    fn fault(&self, wave: &Wave, stop: Stop) -> Fault {
        let lane = stop.lane.or_else(|| lanes_of(wave.registers.exec()).next().map(|lane| lane as u32));
        let location = self.code.locate(wave.current);
        Fault { cause: stop.cause, location, group: self.group, wave: wave.index as u32, lane }
    }
}
