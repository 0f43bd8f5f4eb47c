//! Writes the program out on physical registers, with its moves, spills and reloads as real instructions.

use cranelift_entity::EntityRef;
use gcnc_mir::{Bank, Function, Inst, InstFlags, Operand, Operands, RegFlags, RegOperand, Register};
use gcnc_target::{Reg, RegRange};

use crate::Analysis;
use crate::assign::{Assignment, Location, Shortage};
use crate::emit::Emitter;
use crate::liveness::{Value, constant_dword, moved_constant};
use crate::moves::{Sequencer, Transfer};
use crate::program::{Lanes, Move, MoveKind, Point, Step};
use crate::regset::{PerBank, RegSet, register};
use crate::window::{self, Visit};

/// The instructions of each block, in layout order.
pub fn rewrite(function: &Function, analysis: &Analysis, assignment: &Assignment) -> Result<Vec<Vec<Inst>>, Shortage> {
    let scalar = window::visits(function, analysis, assignment, Bank::Scalar)?;
    let vector = window::visits(function, analysis, assignment, Bank::Vector)?;
    let mut writer = Writer {
        function,
        analysis,
        assignment,
        visits: PerBank { scalar: &scalar, vector: &vector },
        emitter: Emitter::new(&assignment.storage),
        sequencer: Sequencer::default(),
    };
    let mut blocks = Vec::with_capacity(analysis.program.spans.len());
    for span in &analysis.program.spans {
        let insts = &function.blocks[span.block].insts;
        writer.emitter.insts.reserve(span.points.len() + 2);
        for point in span.points.clone() {
            match &analysis.program.steps[point as usize] {
                Step::Label => {}
                Step::Inst(index) => writer.inst(point, &insts[*index as usize]),
                Step::Moves { moves, lanes } => writer.moves(point, analysis.program.moves(moves), *lanes)?,
            }
        }
        let mut written = std::mem::take(&mut writer.emitter.insts);
        if function.blocks[span.block].first_terminator() + 1 < insts.len() {
            let closing = written.iter_mut().skip_while(|inst| !inst.is_terminator());
            closing.filter(|inst| !inst.is_terminator()).for_each(|inst| inst.flags |= InstFlags::TERMINATOR);
        }
        blocks.push(written);
    }
    Ok(blocks)
}

/// Whether the instruction only loads a constant that is made again wherever it is needed.
pub fn is_dropped(analysis: &Analysis, assignment: &Assignment, inst: &Inst) -> bool {
    let is_kept = |def: RegOperand, dword| {
        matches!(assignment.location(analysis, def, dword), Some(Location::Reg(_) | Location::Slot(..)))
    };
    moved_constant(inst).is_some() && !inst.defs().any(|def| (0..def.dwords).any(|dword| is_kept(def, dword)))
}

struct Writer<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    assignment: &'a Assignment,
    /// Those that are yet to come.
    visits: PerBank<&'a [Visit]>,
    emitter: Emitter<'a>,
    sequencer: Sequencer,
}

impl<'a> Writer<'a> {
    fn inst(&mut self, point: Point, original: &Inst) {
        let (analysis, assignment) = (self.analysis, self.assignment);
        if is_dropped(analysis, assignment, original) {
            return;
        }
        let mut inst = Inst { operands: Operands::from_slice(&original.operands), ..*original };
        for reg in inst.regs_mut() {
            let Some(vreg) = reg.vreg() else { continue };
            if !reg.is_def() && analysis.liveness.is_undefined(*reg) {
                reg.flags |= RegFlags::UNDEF;
            }
            // An operand with no register is undefined, or gets one from its visit below.
            let first = reg.fixed.take().or_else(|| assignment.register(analysis, *reg));
            reg.register =
                Register::Physical(first.unwrap_or_else(|| register(analysis.program.classes[vreg].bank, 0)));
        }
        self.emitter.origin = original.origin;
        if self.visits.scalar.is_empty() && self.visits.vector.is_empty() {
            self.push(inst, original);
        } else {
            self.push_with_visits(point, inst, original);
        }
    }

    fn push_with_visits(&mut self, point: Point, mut inst: Inst, original: &Inst) {
        self.emitter.flags = original.flags & InstFlags::WHOLE_WAVE;
        let visits = [Bank::Scalar, Bank::Vector].map(|bank| {
            let count = self.visits[bank].iter().take_while(|visit| visit.point == point).count();
            (bank, self.visits[bank].split_off(..count).unwrap_or_default())
        });
        let spilled = visits.iter().flat_map(|&(bank, visits)| {
            visits
                .iter()
                .filter_map(move |it| Some((it, original.operands[it.operand].reg()?, register(bank, it.first))))
        });
        for (visit, reg, first) in spilled.clone() {
            for index in window::served_operands(original, visit.operand) {
                if let Some(physical) = inst.operands[index].reg_mut() {
                    physical.register = Register::Physical(first);
                }
            }
            if visit.needs_load {
                self.for_each_home(reg, first, Emitter::load);
            }
        }
        self.push(inst, original);
        for (_, reg, first) in spilled.filter(|(_, reg, _)| reg.is_def()) {
            self.for_each_home(reg, first, |emitter, reg, home| emitter.store(home, reg));
        }
    }

    /// A tied source has been moved to the registers of its result.
    #[inline]
    fn push(&mut self, mut inst: Inst, original: &Inst) {
        for (result, source) in self.function.tied_operands(original) {
            let Some(result) = inst.operands[result].reg() else { continue };
            inst.operands[source] = Operand::Reg(match inst.operands[source] {
                Operand::Reg(reg) => RegOperand { register: result.register, ..reg },
                Operand::Imm(_) => result.read(),
                _ => result.read().with(RegFlags::UNDEF),
            });
        }
        self.emitter.insts.push(inst);
    }

    fn moves(&mut self, point: Point, moves: &[Move], lanes: Lanes) -> Result<(), Shortage> {
        let register = |reg| self.assignment.register(self.analysis, reg);
        for it in
            moves.iter().filter(|it| register(it.to).is_none_or(|to| it.from.reg().and_then(register) != Some(to)))
        {
            for dword in 0..it.to.dwords {
                let Some(to) = self.destination(it, dword) else { continue };
                if let Some(from) = self.source(it.from, dword).filter(|&from| from != to) {
                    self.sequencer.transfers.push(Transfer { to, from });
                }
            }
        }
        if self.sequencer.transfers.is_empty() {
            return Ok(());
        }
        self.emitter.flags = if lanes == Lanes::Active { InstFlags::empty() } else { InstFlags::WHOLE_WAVE };
        let banks = &self.assignment.banks;
        let free = |bank: Bank| banks[bank].temporaries - banks[bank].occupancy.taken(point - 1..point + 1);
        let free_but = |taken| PerBank { scalar: free(Bank::Scalar) - taken, vector: free(Bank::Vector) };
        if lanes != Lanes::All {
            return self.sequencer.emit(&mut self.emitter, || free_but(RegSet::EMPTY));
        }
        let dwords = self.function.target.wave.dwords();
        let saved =
            free(Bank::Scalar).run_starts(dwords, dwords.into()).last().ok_or(Shortage::Window(Bank::Scalar))?;
        let saved = RegRange::new(Reg::sgpr(saved), dwords);
        self.emitter.under_mask(-1, saved.first, |emitter| self.sequencer.emit(emitter, || free_but(saved.into())))
    }

    /// Nothing is moved into a dword that is dead, whose register may hold something else.
    fn destination(&self, it: &Move, dword: u8) -> Option<Location> {
        let liveness = &self.analysis.liveness;
        let is_live = matches!(it.kind, MoveKind::Tied | MoveKind::ToWeb)
            || liveness.cells(it.to.part(dword, 1)).all(|cell| liveness.is_live(cell));
        let location = is_live.then(|| self.assignment.location(self.analysis, it.to, dword))?;
        location.filter(|location| !matches!(location, Location::Constant(_)))
    }

    fn source(&self, from: Operand, dword: u8) -> Option<Location> {
        let liveness = &self.analysis.liveness;
        let reg = match from {
            Operand::Imm(bits) => return Some(Location::Constant(constant_dword(bits, dword.into()))),
            _ => from.reg().filter(|reg| dword < reg.dwords && !reg.flags.contains(RegFlags::UNDEF))?,
        };
        if let (Some(vreg), Some(cell)) = (reg.vreg(), liveness.cells(reg).nth(dword.into())) {
            let value = liveness.value(cell);
            if value == Value::UNDEFINED {
                return None;
            }
            if self.analysis.clusters.is_dissolved[vreg.index()] {
                return liveness.values[value].constant.map(Location::Constant);
            }
        }
        self.assignment.location(self.analysis, reg, dword)
    }

    /// Pairs each register from `first` on with the home of that dword of `reg`.
    fn for_each_home(&mut self, reg: RegOperand, first: Reg, mut act: impl FnMut(&mut Emitter<'a>, Reg, Location)) {
        for dword in 0..reg.dwords {
            if let Some(home) = self.assignment.location(self.analysis, reg, dword) {
                act(&mut self.emitter, first.offset(dword.into()), home);
            }
        }
    }
}
