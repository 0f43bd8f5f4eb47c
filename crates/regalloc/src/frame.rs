//! Adds the prologue and epilogues, and counts what the function uses.
//!
//! ```text
//! store v40, v41 (all lanes) at s32 + ...      the frame, from the incoming stack pointer up:
//! v_writelane v41, s30 ... s33                   stack arguments and variables
//! s33 = s32                                      spill slots
//! s32 += size                                    room to realign
//! ...                                            saved VGPRs
//! ```

use gcnc_mir::{Frame, Function, Inst, Operand, Pseudo, RegOperand};
use gcnc_target::{Align, Features, Implicit, Opcode, Reg, RegFile, RegMask, RegSet};

use crate::Usage;
use crate::assign::Assignment;
use crate::emit::{Access, Emitter, Mask, Storage, read, write};
use crate::location::Location;
use crate::pool::stack_registers;
use crate::registers::add_allocatable;

const FIRST_SAVED_AGPR: u16 = 32;
const STACK_ALIGN: u32 = Align::STACK.bytes() as u32;

pub fn finish(function: &mut Function, assignment: &Assignment, mut touched: Touched, uses_scratch: bool) -> Usage {
    let size = if function.convention.is_entry() {
        start_stack(function, &assignment.storage)
    } else {
        let layout = Layout::new(function, assignment, &touched);
        layout.add_epilogues(function, &mut touched);
        layout.add_prologue(function, &mut touched);
        layout.size
    };
    function.frame.size = size;

    let RegSet { scalar, vector, accumulator } = touched.read | touched.written | touched.inputs;
    let vector_spills = assignment.files.vector.slots.spill_count + assignment.files.accumulator.slots.spill_count;
    Usage {
        sgprs: (scalar - RegMask::VCC).height(),
        vgprs: vector.height(),
        agprs: accumulator.height(),
        uses_vcc: scalar.meets(RegMask::VCC),
        uses_scratch: if function.convention.is_entry() { uses_scratch } else { size > 0 || function.frame.has_calls },
        scratch_bytes: size,
        sgpr_spills: assignment.files.scalar.slots.spill_count,
        vgpr_spills: if assignment.storage.vector_rows() > 0 { vector_spills } else { 0 },
    }
}

/// The registers that a function's instructions name.
#[derive(Default)]
pub struct Touched {
    inputs: RegSet,
    read: RegSet,
    written: RegSet,
    /// By calls.
    clobbered: RegSet,
    results: RegSet,
}

impl Touched {
    pub fn add(&mut self, function: &Function, inst: &Inst) {
        let (defs, uses) = match inst.op {
            gcnc_mir::Op::Pseudo(Pseudo::Entry) => (&mut self.inputs, &mut self.read),
            _ => (&mut self.written, &mut self.read),
        };
        for reg in inst.regs() {
            if let Some(range) = reg.physical() {
                if reg.is_def() { add_allocatable(defs, range) } else { add_allocatable(uses, range) }
            }
        }
        if inst.info().map_or(inst.is(Pseudo::Call), |info| (info.reads | info.writes).contains(Implicit::VCC)) {
            add_allocatable(&mut self.read, function.target.vcc());
        }
        if inst.is(Pseudo::Call) {
            let clobbered = inst.clobbered_by_call();
            self.clobbered.scalar |= clobbered.scalar;
            add_allocatable(&mut self.read, Frame::RETURN_ADDRESS);
        } else if inst.is(Pseudo::Return) {
            inst.uses()
                .skip(1)
                .filter_map(RegOperand::physical)
                .for_each(|range| add_allocatable(&mut self.results, range));
        }
    }
}

/// Fills in the value of an entry function's stack pointer, if it has one, and returns the size of its frame.
fn start_stack(function: &mut Function, storage: &Storage) -> u32 {
    if !function.frame.has_calls && !function.frame.is_dynamic {
        return storage.end();
    }
    let size = storage.end().checked_next_multiple_of(STACK_ALIGN).unwrap_or(u32::MAX);
    let insts = &mut function.blocks[function.layout[0]].insts;
    let sets_pointer = |inst: &&mut Inst| inst.is(Opcode::SMovB32) && inst.operands[0] == write(Frame::STACK_POINTER);
    if let Some(inst) = insts.iter_mut().find(sets_pointer) {
        inst.operands[1] = Operand::Imm((size.wrapping_mul(storage.stack_scale()) as i32).into());
    }
    size
}

/// The frame of a callable function.
struct Layout<'a> {
    storage: &'a Storage,
    sgprs: RegMask,
    /// Saved in the active lanes.
    vgprs: RegMask,
    agprs: RegMask,
    /// Saved in all lanes.
    whole_wave: RegMask,
    saves_start: u32,
    size: u32,
    /// The alignment of the frame, if it is above that of the stack.
    realignment: Option<u32>,
    has_frame_pointer: bool,
    moves_stack_pointer: bool,
}

impl<'a> Layout<'a> {
    fn new(function: &Function, assignment: &'a Assignment, touched: &Touched) -> Self {
        let (frame, storage) = (function.frame, &assignment.storage);
        let realignment = frame.is_realigned(function.convention).then(|| 1 << frame.align.log2().min(30));
        let moves_stack_pointer = frame.base(function.convention) == Some(Frame::FRAME_POINTER);
        let is_read = |reg: Reg| touched.read.scalar.contains(reg.number());
        let has_frame_pointer =
            moves_stack_pointer && (is_read(Frame::FRAME_POINTER) || frame.is_dynamic || realignment.is_some());
        let RegSet { scalar: written_sgprs, vector: written_vgprs, accumulator: written_agprs } = touched.written;
        let mut sgprs = written_sgprs | touched.clobbered.scalar;
        if has_frame_pointer {
            sgprs |= RegMask::one(Frame::FRAME_POINTER.number());
        }
        let preserved = function.convention.callee_saved();
        sgprs = (sgprs & preserved.scalar) - touched.results.scalar;
        if realignment.is_some() {
            sgprs |= RegMask::one(Frame::BASE_POINTER.number());
        }
        let mut written = written_vgprs - touched.results.vector;
        let lane_vgprs = u32::from(sgprs.count()).div_ceil(function.target.wave.lanes());
        storage.lane_vgprs.iter().take(lane_vgprs as usize).for_each(|vgpr| written |= RegMask::one(vgpr.number()));
        let whole_wave = written & assignment.whole_wave;
        let vgprs = (written & preserved.vector) - whole_wave;
        // LLVM's callers rely on this. Ours keep nothing in AGPRs across a call.
        let keeps_agprs = function.target.has(Features::UNIFIED_VGPR_FILE);
        let agprs = if keeps_agprs { written_agprs - RegMask::range(0..FIRST_SAVED_AGPR) } else { RegMask::EMPTY };
        let saves_start = storage.end().saturating_add(realignment.unwrap_or(0));
        let end = saves_start.saturating_add(4 * u32::from((vgprs | whole_wave).count() + agprs.count()));
        let size = if moves_stack_pointer { end.checked_next_multiple_of(STACK_ALIGN).unwrap_or(end) } else { end };
        Self {
            storage,
            sgprs,
            vgprs,
            agprs,
            whole_wave,
            saves_start,
            size,
            realignment,
            has_frame_pointer,
            moves_stack_pointer,
        }
    }

    fn add_prologue(&self, function: &mut Function, touched: &mut Touched) {
        let (stack, frame) = (Frame::STACK_POINTER, Frame::FRAME_POINTER);
        let mut emitter = Emitter::new(self.storage);
        let entry = function.insts().next().filter(|inst| inst.is(Pseudo::Entry));
        self.access_vgprs(&mut emitter, Access::Store, function, entry);
        self.access_sgprs(&mut emitter, Access::Store);
        if let Some(alignment) = self.realignment {
            emitter.load(Frame::BASE_POINTER, Location::Reg(stack));
            emitter.push(Opcode::SAddI32, [write(frame), read(stack), self.scaled(i64::from(alignment) - 1)]);
            emitter.push(Opcode::SAndB32, [write(frame), read(frame), self.scaled(-i64::from(alignment))]);
        } else if self.has_frame_pointer {
            emitter.load(frame, Location::Reg(stack));
        }
        if self.moves_stack_pointer && self.size > 0 {
            emitter.push(Opcode::SAddI32, [write(stack), read(stack), self.scaled(self.size.into())]);
        }
        emitter.insts.iter().for_each(|inst| touched.add(function, inst));
        let position = usize::from(entry.is_some());
        function.blocks[function.layout[0]].insts.splice(position..position, emitter.insts);
    }

    fn add_epilogues(&self, function: &mut Function, touched: &mut Touched) {
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let leaves = |inst: &&Inst| inst.is(Pseudo::Return) || inst.is(Pseudo::TailCall);
            let Some(exit) = function.blocks[block].insts.last().filter(leaves) else { continue };
            let epilogue = self.epilogue(function, exit);
            epilogue.iter().for_each(|inst| touched.add(function, inst));
            let insts = &mut function.blocks[block].insts;
            insts.splice(insts.len() - 1..insts.len() - 1, epilogue);
        }
    }

    fn epilogue(&self, function: &Function, exit: &Inst) -> Vec<Inst> {
        let stack = Frame::STACK_POINTER;
        let mut emitter = Emitter::new(self.storage);
        if self.realignment.is_some() {
            emitter.load(stack, Location::Reg(Frame::BASE_POINTER));
        } else if self.has_frame_pointer {
            emitter.load(stack, Location::Reg(Frame::FRAME_POINTER));
        } else if self.moves_stack_pointer && self.size > 0 {
            emitter.push(Opcode::SAddI32, [write(stack), read(stack), self.scaled(-i64::from(self.size))]);
        }
        self.access_sgprs(&mut emitter, Access::Load);
        self.access_vgprs(&mut emitter, Access::Load, function, Some(exit));
        emitter.insts
    }

    fn scaled(&self, bytes: i64) -> Operand {
        Operand::Imm(((bytes * i64::from(self.storage.stack_scale())) as i32).into())
    }

    fn access_sgprs(&self, emitter: &mut Emitter, access: Access) {
        for (lane, number) in (0..).zip(self.sgprs.numbers()) {
            emitter.lane(access, Reg::sgpr(number), lane);
        }
    }

    /// VCC and SCC hold nothing at either end of a function, and nor do the caller-saved SGPRs that `edge` leaves out.
    fn access_vgprs(&self, emitter: &mut Emitter, access: Access, function: &Function, edge: Option<&Inst>) {
        if (self.vgprs | self.agprs | self.whole_wave).is_empty() {
            return;
        }
        let (mut base, mut offset) = (Frame::STACK_POINTER, self.saves_start);
        if !self.storage.is_near(self.size) {
            let mut taken = function.convention.callee_saved();
            edge.into_iter()
                .flat_map(Inst::regs)
                .filter_map(RegOperand::physical)
                .for_each(|range| add_allocatable(&mut taken, range));
            let free = RegMask::range(0..Reg::SGPRS) - taken.scalar - stack_registers(function, true);
            (base, offset) = (free.first().map_or(Reg::M0, Reg::sgpr), 0);
            emitter
                .push(Opcode::SAddI32, [write(base), read(Frame::STACK_POINTER), self.scaled(self.saves_start.into())]);
        }
        let mut access_all = |emitter: &mut Emitter, file: RegFile, registers: RegMask| {
            for number in registers.numbers() {
                emitter.memory(access, Reg::in_file(file, number), Some(base), None, offset);
                offset += 4;
            }
        };
        access_all(emitter, RegFile::Vector, self.vgprs);
        access_all(emitter, RegFile::Accumulator, self.agprs);
        if !self.whole_wave.is_empty() {
            emitter.under_mask(Mask::AllLanes, Reg::VCC_LO, |emitter| {
                access_all(emitter, RegFile::Vector, self.whole_wave)
            });
        }
    }
}
