//! Waits for memory results late, and for no more of them than are needed.
//!
//! Afterwards no register is read or overwritten while an operation in flight may still write it, or overwritten while
//! one may still read it, and each `Drain` has become the waits that it needs. A callee waits for its caller's
//! operations on entry and for its own before it returns, stores aside where they have their own counter. What a
//! loop needs from outside is waited for before it.
//!
//! ```text
//! global_load_dword v0, ...        global_load_dword v0, ...
//! global_load_dword v1, ...        global_load_dword v1, ...
//! v_add_f32 v2, v0, v0             s_waitcnt vmcnt(1)
//!                                  v_add_f32 v2, v0, v0
//! ```

mod counts;
mod events;
mod in_flight;
mod inline_asm;
mod loops;
mod marks;
mod merge;
mod ordering;

use cranelift_entity::SecondaryMap;
use gcnc_mir::access::Access;
use gcnc_mir::allocated::dataflow::{self, Edits, State};
use gcnc_mir::{Block, Function, Inst, InstFlags, Op, Operand, Pseudo, RegFlags, RegOperand};
use gcnc_target::{Effects, Features, Implicit, Opcode, RegMask, RegRange, RegSet, Target, Unit};

use self::events::Events;
use self::in_flight::InFlight;

pub use self::counts::Counts;

pub fn insert_waits(function: &mut Function) {
    let needed_by_loops = &loops::needed_by_next_loop(function);
    let mut entry =
        Waits { needed_by_loops, in_flight: InFlight::default(), owed: Counts::default(), vccz_is_stale: false };
    if !function.convention.is_entry() {
        entry.owed = Counts::at_function_boundary(&function.target);
        entry.in_flight = InFlight::after_other_code(&function.target);
    }
    dataflow::solve(function, entry);
    function.edit_blocks(|function, block| {
        merge::merge_neighbours(&function.target, &mut function.blocks[block].insts);
    });
}

#[derive(Clone)]
struct Waits<'a> {
    needed_by_loops: &'a SecondaryMap<Block, RegSet>,
    in_flight: InFlight,
    /// Asked for by a `Drain`, and kept for the next instruction so that one wait serves both.
    owed: Counts,
    /// Whether the flag that `s_cbranch_vccz` tests may disagree with VCC.
    vccz_is_stale: bool,
}

impl State for Waits<'_> {
    fn join(&mut self, other: &Self) -> bool {
        let went_stale = other.vccz_is_stale && !self.vccz_is_stale;
        self.vccz_is_stale |= went_stale;
        self.in_flight.join(&other.in_flight) | went_stale
    }

    fn step(&mut self, function: &Function, issue: &[Inst], edits: &mut Edits) {
        let (target, inst) = (&function.target, &issue[0]);
        // Most instructions are arithmetic with nothing to wait for.
        let is_quiet = !self.in_flight.holds_registers() && self.owed == Counts::default();
        if is_quiet && inst.unit() == Some(Unit::Valu) && !target.has(Features::PARTIAL_VCC_WRITE_HAZARD) {
            return;
        }
        if let Op::Pseudo(pseudo) = inst.op {
            match (pseudo, inst.operands.first()) {
                (Pseudo::InlineAsm(id), _) => {
                    return self.pass_inline_asm(function, inst, &function.inline_asm[id], edits);
                }
                (Pseudo::Drain(pending), _) => {
                    self.owed.include(self.in_flight.until_done(target, Events::of_pending(pending)));
                }
                (Pseudo::AsyncMark, _) => self.in_flight.add_mark(),
                (Pseudo::AsyncWait, Some(&Operand::Imm(latest))) => {
                    self.owed.include(self.in_flight.until_marks_left(target, usize::from(latest as u16)));
                }
                _ => {}
            }
            if pseudo.is_for_waits() {
                return edits.remove();
            }
        }
        if !self.in_flight.is_empty() {
            self.owed.include(self.needed_by(function, issue));
        }
        if tests_vccz(inst) {
            self.refresh_vccz(target, edits);
        }
        self.pay(target, edits);
        self.record(function, inst);
    }

    fn end_body(&mut self, function: &Function, block: Block, edits: &mut Edits) {
        let next_loop = Access { reads: self.needed_by_loops[block], writes: RegSet::default() };
        self.owed.include(self.in_flight.until_free(&function.target, next_loop, None));
        self.pay(&function.target, edits);
    }
}

impl Waits<'_> {
    fn needed_by(&self, function: &Function, issue: &[Inst]) -> Counts {
        let (target, inst) = (&function.target, &issue[0]);
        let mut counts = Counts::default();
        if self.in_flight.holds_registers() {
            counts =
                self.in_flight.until_free(target, own_access(function, issue), events::ordered_writer(target, inst));
        }
        if self.in_flight.has(Events::LOAD_TO_LDS) && ordering::accesses_lds(inst) {
            counts.include(self.in_flight.until_written(target, inst.memory));
        }
        let awaited = ordering::awaited_events(target, inst);
        if !awaited.is_empty() {
            counts.include(self.in_flight.until_done(target, awaited));
        }
        counts
    }

    fn pay(&mut self, target: &Target, edits: &mut Edits) {
        if self.owed != Counts::default() {
            let counts = std::mem::take(&mut self.owed);
            counts.for_each_inst(target, |inst| edits.insert(inst));
            self.in_flight.retire(target, counts);
        }
    }

    /// Follows what `inst` sets in flight or waits for.
    fn record(&mut self, function: &Function, inst: &Inst) {
        let target = &function.target;
        if inst.has(Effects::CALL) {
            self.in_flight = InFlight::after_other_code(target);
        } else if let Some(counts) = Counts::waited_by(target, inst) {
            self.in_flight.retire(target, counts);
        } else {
            events::for_each_operation(target, inst, |operation| self.in_flight.issue(target, operation));
        }
        if target.has(Features::PARTIAL_VCC_WRITE_HAZARD) {
            self.track_vccz(function, inst);
        }
    }

    fn refresh_vccz(&mut self, target: &Target, edits: &mut Edits) {
        if std::mem::take(&mut self.vccz_is_stale) {
            self.owed.include(self.in_flight.until_done(target, Events::SCALAR_LOADS));
            self.pay(target, edits);
            // Inline assembly may test a VCC that nothing of ours has written.
            let vcc = RegOperand::from(RegRange::VCC);
            edits.insert(Inst::new(Opcode::SMovB64, [vcc.def().into(), vcc.with(RegFlags::UNDEF).into()]));
        }
    }

    fn track_vccz(&mut self, function: &Function, inst: &Inst) {
        let smem_spoils = function.target.has(Features::SMEM_VCCZ_HAZARD);
        let written = Access::of(function, inst).writes.scalar & RegMask::VCC;
        if inst.unit() == Some(Unit::Smem) && smem_spoils || inst.has(Effects::CALL) {
            self.vccz_is_stale = true;
        } else if !written.is_empty() {
            let is_whole = written == RegMask::VCC && inst.opcode().is_some()
                || function.implicit_writes(inst).contains(Implicit::VCC);
            self.vccz_is_stale = !is_whole || smem_spoils && self.in_flight.has(Events::SCALAR_LOADS);
        }
    }
}

fn tests_vccz(inst: &Inst) -> bool {
    inst.is(Opcode::SCbranchVccz) || inst.is(Opcode::SCbranchVccnz)
}

/// What an instruction must wait for. A callee waits for its own arguments, and so for anything that would overwrite
/// its results.
fn own_access(function: &Function, issue: &[Inst]) -> Access {
    let inst = &issue[0];
    if matches!(inst.opcode(), Some(Opcode::GlobalLoadShortD16Hi | Opcode::ScratchLoadShortD16Hi)) {
        // The tied source stands for the half that the load leaves alone, and is not read.
        let mut load = inst.clone();
        function.tied_operands(inst).into_iter().for_each(|(_, source)| load.operands[source] = Operand::Off);
        return Access::of(function, &load);
    }
    if !inst.has(Effects::CALL) && !inst.flags.contains(InstFlags::TAIL_CALL) {
        return Access::of_all(function, issue);
    }
    let mut access = Access::default();
    let named = inst.regs().filter(|reg| !reg.is_implicit()).filter_map(|reg| reg.physical());
    named.for_each(|range| access.writes.insert(range));
    access
}
