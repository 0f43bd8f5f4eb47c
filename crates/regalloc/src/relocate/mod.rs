//! Finds room for the clusters that first-fit placement left over, by moving values aside for a while.
//!
//! ```text
//! v0 and v2 are free, v1 is live        v_mov_b32 v2, v1
//! %t:2 = load                           v[0:1] = load
//!                                       ...
//!                                       v_mov_b32 v1, v2      ; before the block ends
//! ```
//!
//! One walk follows what each register holds. Every dword has a *home*, where it is whenever a block ends or EXEC
//! changes. So moves come in pairs that see the same lanes, and none lies on an edge. Between such *borders* a dword
//! may be anywhere, and the dwords of a tuple are together only when an instruction names them. A dword that finds no
//! register goes to a spill slot, so the walk fails only if one instruction needs more than the file has.

mod borders;
mod choose;
mod operands;

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_mir::ssa::{Cell, Point, Position};
use gcnc_mir::{Function, Inst, Pseudo};
use gcnc_target::{Reg, RegFile, RegMask};
use smallvec::SmallVec;

use self::operands::{Tuple, Tuples};
use crate::Error;
use crate::analysis::Analysis;
use crate::demand::Candidate;
use crate::occupancy::Occupancy;
use crate::place::Placement;
use crate::program::ProgramStep;
use crate::registers::Number;

/// A register, or `None` for the dword's spill slot.
pub type Spot = Option<Number>;

/// When, within a step, a change takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// A parallel move that takes dwords home.
    Return,
    /// A parallel move that brings operands together, and others out of their way.
    Gather,
    /// No move: the dword is an undefined part of a source.
    Read,
    /// No move: the step writes the dword there.
    Write,
}

#[derive(Clone, Copy)]
pub struct Change {
    pub point: Point,
    pub phase: Phase,
    pub cell: Cell,
    pub spot: Spot,
}

pub struct Relocation {
    /// In order. Before its first change, a dword is where first-fit placement put it.
    pub changes: Vec<Change>,
    /// The dwords that are in their slots at some point.
    pub evicted: Vec<Cell>,
    pub occupancy: Occupancy,
    pub used: RegMask,
    /// The moves, weighted by how often they run.
    pub cost: u64,
}

/// Keeps within `allowed`, unless one instruction needs more of `existing`.
pub fn relocate(
    function: &Function,
    placement: &mut Placement,
    candidates: &[Candidate],
    [allowed, existing]: [RegMask; 2],
) -> Result<Relocation, Error> {
    let (analysis, file) = (placement.analysis, placement.file);
    let borders = borders::find(function, analysis, file);
    let mut dwords: SecondaryMap<Cell, Dword> = SecondaryMap::with_capacity(analysis.liveness.cells.count());
    for &candidate in candidates {
        for (offset, cell) in (0..).zip(analysis.cells_of(candidate)) {
            let spot = placement.firsts[candidate.leader.index()].map(|first| first + Number::from(offset));
            dwords[cell] = Dword { cluster: Some(candidate), offset, home: spot, spot, end: 0, was_evicted: false };
        }
    }
    for (cell, home) in borders::find_homes(placement, &borders, allowed) {
        dwords[cell].home = Some(home);
    }
    let (starts, ends) = events(analysis, candidates);
    let mut walk = Walk {
        function,
        analysis,
        file,
        allowed,
        existing,
        fixed: analysis.fixed_occupancy(file),
        homes: &placement.occupancy,
        dwords,
        holders: [None; Reg::PER_FILE as usize],
        held: RegMask::EMPTY,
        away: Vec::new(),
        point: 0,
        border: 0,
        frequency: 1,
        result: Relocation {
            changes: Vec::new(),
            evicted: Vec::new(),
            occupancy: analysis.fixed_occupancy(file),
            used: RegMask::EMPTY,
            cost: 0,
        },
    };
    walk.run(&borders, &starts, &ends)?;
    Ok(walk.result)
}

/// A stretch on which a dword needs no new place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stay {
    start: Point,
    cell: Cell,
    end: Point,
}

/// The stays by their start, and their cells by their end. Only an instruction's result begins anew where one ends.
fn events(analysis: &Analysis, candidates: &[Candidate]) -> (Vec<Stay>, Vec<(Point, Cell)>) {
    let mut stays: Vec<Stay> = Vec::new();
    for cell in candidates.iter().flat_map(|&candidate| analysis.cells_of(candidate)) {
        for segment in &analysis.liveness.segments[cell] {
            let is_result = matches!(analysis.program.steps[segment.start as usize], ProgramStep::Inst(_));
            match stays.last_mut() {
                Some(last) if last.cell == cell && last.end == segment.start && !is_result => last.end = segment.end,
                _ => stays.push(Stay { start: segment.start, cell, end: segment.end }),
            }
        }
    }
    let mut ends: Vec<_> = stays.iter().map(|stay| (stay.end, stay.cell)).collect();
    stays.sort_unstable();
    ends.sort_unstable();
    (stays, ends)
}

#[derive(Clone, Copy, Default)]
struct Dword {
    /// `None` unless it belongs to an ordinary cluster of this file.
    cluster: Option<Candidate>,
    offset: u8,
    home: Spot,
    spot: Spot,
    /// Of its current or last stay.
    end: Point,
    was_evicted: bool,
}

/// Registers that are spoken for on either side of a step.
#[derive(Clone, Copy)]
struct Claims {
    before: RegMask,
    after: RegMask,
}

struct Walk<'a> {
    function: &'a Function,
    analysis: &'a Analysis,
    file: RegFile,
    allowed: RegMask,
    existing: RegMask,
    fixed: Occupancy,
    /// What is taken if every dword stays at home.
    homes: &'a Occupancy,
    dwords: SecondaryMap<Cell, Dword>,
    /// The dword in each register, and since when.
    holders: [Option<(Cell, Point)>; Reg::PER_FILE as usize],
    held: RegMask,
    /// Includes every live dword that is not at home.
    away: Vec<Cell>,
    point: Point,
    /// The next one.
    border: Point,
    frequency: u32,
    result: Relocation,
}

impl Walk<'_> {
    fn run(&mut self, mut borders: &[Point], mut starts: &[Stay], mut ends: &[(Point, Cell)]) -> Result<(), Error> {
        let program = &self.analysis.program;
        for (position, span) in program.spans.iter().enumerate() {
            let insts = &self.function.blocks[span.block].insts;
            for point in span.points.clone() {
                self.point = point;
                if borders.first() == Some(&point) {
                    borders = &borders[1..];
                    self.return_home();
                }
                self.border = borders.first().copied().unwrap_or(Point::MAX);
                self.frequency = self.analysis.flow.frequency(Position::new(position));
                let starting = starts.split_off(..starts.iter().take_while(|it| it.start == point).count());
                let ending = ends.split_off(..ends.iter().take_while(|it| it.0 == point).count());
                self.step(insts, starting.unwrap_or_default(), ending.unwrap_or_default())?;
            }
        }
        self.held.numbers().for_each(|number| self.vacate(number, program.steps.len() as Point));
        Ok(())
    }

    fn step(&mut self, insts: &[Inst], starting: &[Stay], ending: &[(Point, Cell)]) -> Result<(), Error> {
        let step = &self.analysis.program.steps[self.point as usize];
        let mut tuples = Tuples::new();
        if !matches!(step, ProgramStep::Label) {
            let mut claims = self.fixed_claims(insts);
            tuples = self.tuples(insts, starting, &mut claims);
            let must_be_placed = matches!(step, ProgramStep::Inst(_));
            let claims = self.place_tuples(&mut tuples, claims, must_be_placed)?;
            self.gather(&tuples, claims);
        }
        for &(_, cell) in ending {
            self.dwords[cell].spot.into_iter().for_each(|number| self.vacate(number, self.point));
        }
        for stay in starting {
            let spot = match step {
                ProgramStep::Label => self.dwords[stay.cell].home,
                _ => tuples.iter().rev().find_map(|tuple| tuple.register_of(stay.cell)),
            };
            self.dwords[stay.cell].end = stay.end;
            self.settle(stay.cell, spot, Phase::Write);
        }
        Ok(())
    }

    /// What a call overwrote is free again at once, unless moves follow that fetch its results.
    fn fixed_claims(&self, insts: &[Inst]) -> Claims {
        let point = self.point;
        let follows_call = match self.analysis.program.steps[..=point as usize] {
            [.., ProgramStep::Inst(previous), ProgramStep::Inst(_)] => insts[previous as usize].is(Pseudo::Call),
            _ => false,
        };
        let before = if follows_call { RegMask::EMPTY } else { self.fixed.taken(point - 1..point) };
        Claims { before, after: self.fixed.taken(point..point + 1) }
    }

    fn is_live_before(&self, cell: Cell) -> bool {
        self.dwords[cell].end >= self.point
    }

    fn is_live_after(&self, cell: Cell) -> bool {
        self.dwords[cell].end > self.point
    }

    fn holder(&self, number: Number) -> Option<Cell> {
        self.holders[usize::from(number)].map(|(cell, _)| cell)
    }

    fn return_home(&mut self) {
        let mut away = std::mem::take(&mut self.away);
        away.sort_unstable();
        away.dedup();
        away.retain(|&cell| self.is_live_before(cell) && self.dwords[cell].spot != self.dwords[cell].home);
        away.iter().for_each(|&cell| self.lift(cell));
        away.iter().for_each(|&cell| self.settle(cell, self.dwords[cell].home, Phase::Return));
    }

    /// Moves the sources to the registers of their tuples, and all else out of the registers that are claimed.
    fn gather(&mut self, tuples: &[Tuple], claims: Claims) {
        let mut arriving = SmallVec::<[(Cell, Number); 8]>::new();
        let mut undefined = SmallVec::<[(Cell, Number); 8]>::new();
        let mut in_place = RegMask::EMPTY;
        for (cell, number) in tuples.iter().filter(|tuple| tuple.is_read).flat_map(Tuple::registers) {
            match (self.is_live_before(cell), self.dwords[cell].spot == Some(number)) {
                (true, true) => in_place.insert(number),
                (true, false) => arriving.push((cell, number)),
                (false, false) => undefined.push((cell, number)),
                (false, true) => {}
            }
        }
        arriving.iter().for_each(|&(cell, _)| self.lift(cell));
        let contested = (self.held & (claims.before | claims.after)) - in_place;
        let holders = contested.numbers().filter_map(|number| Some((self.holder(number)?, number)));
        let displaced: SmallVec<[(Cell, Number); 8]> =
            holders.filter(|&(cell, number)| claims.before.contains(number) || self.is_live_after(cell)).collect();
        displaced.iter().for_each(|&(cell, _)| self.lift(cell));
        arriving.into_iter().for_each(|(cell, number)| self.settle(cell, Some(number), Phase::Gather));
        for (cell, _) in displaced {
            let claimed = if self.is_live_after(cell) { claims.before | claims.after } else { claims.before };
            let refuge = self.refuge(cell, self.allowed - self.held - claimed);
            self.settle(cell, refuge, Phase::Gather);
        }
        undefined.into_iter().for_each(|(cell, number)| self.record(cell, Some(number), Phase::Read));
    }

    /// Takes a dword out of its register, for a move before the step.
    fn lift(&mut self, cell: Cell) {
        self.dwords[cell].spot.into_iter().for_each(|number| self.vacate(number, self.point));
        self.result.cost += u64::from(self.frequency);
    }

    fn vacate(&mut self, number: Number, end: Point) {
        if let Some((_, since)) = self.holders[usize::from(number)].take() {
            self.result.occupancy.take_one(since..end, number);
            self.held -= RegMask::one(number);
        }
    }

    fn settle(&mut self, cell: Cell, spot: Spot, phase: Phase) {
        self.record(cell, spot, phase);
        let dword = &mut self.dwords[cell];
        if spot != dword.home {
            self.away.push(cell);
        }
        let Some(number) = spot else {
            if !std::mem::replace(&mut dword.was_evicted, true) {
                self.result.evicted.push(cell);
            }
            return;
        };
        debug_assert!(!self.held.contains(number), "two dwords are in one register");
        let since = if phase == Phase::Write { self.point } else { self.point - 1 };
        self.holders[usize::from(number)] = Some((cell, since));
        self.held.insert(number);
        self.result.used.insert(number);
    }

    fn record(&mut self, cell: Cell, spot: Spot, phase: Phase) {
        if std::mem::replace(&mut self.dwords[cell].spot, spot) != spot {
            self.result.changes.push(Change { point: self.point, phase, cell, spot });
        }
    }
}
