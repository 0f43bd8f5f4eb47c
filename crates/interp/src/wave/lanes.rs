//! Operations that read other lanes of the wave.

use gcnc_ir::{Flags, FloatPredicate, IntPredicate, Intrinsic, Type};

use super::frame::Lanes;
use super::step::Step;
use crate::cell::{Cell, Doubt, doubt_of, mask, signed};
use crate::code::for_each_cell;
use crate::error::{ErrorKind, Result};
use crate::pure::{Arithmetic, compare_floats, compare_integers};

/// Where a lane's result comes from.
#[derive(Clone, Copy)]
enum Source {
    /// This operand of this lane.
    Operand(usize, usize),
    /// All bits zero, with this doubt.
    Constant(Doubt),
}

const ZERO: Source = Source::Constant(Doubt::Exact);
const UNDEFINED: Source = Source::Constant(Doubt::Undef);

impl Step<'_, '_> {
    /// Runs a cross-lane intrinsic, if this is one.
    pub fn across_lanes(&mut self, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        let (active, first) = (self.lanes, self.lanes.0.trailing_zeros() as usize);
        let size = self.machine.options.wave_size as usize;
        let read = move |from: usize, otherwise| if active.has(from) { Source::Operand(0, from) } else { otherwise };
        match intrinsic {
            MbcntLo | MbcntHi => self.compute(|step, lane| {
                let below = mask(lane as u32) >> if intrinsic == MbcntHi { 32 } else { 0 };
                let (counted, addend) = (step.cell(0, lane).rearranged(32, |bits| bits & below), step.cell(1, lane));
                Cell::derived(u128::from(counted.bits.count_ones()) + addend.bits, 32, &[counted, addend])
            }),
            Ballot => self.ballot(|step, lane| step.cell(0, lane)),
            ICmp | FCmp => self.compare_lanes(),
            InverseBallot => self.compute(|step, lane| step.cell(0, lane).rearranged(1, |bits| bits >> lane)),
            WqmVote => self.compute(|step, lane| {
                let votes: Vec<_> = (Lanes::only(lane).whole_quads() & active).map(|lane| step.cell(0, lane)).collect();
                Cell::derived(votes.iter().any(|vote| vote.is_set()).into(), 1, &votes)
            }),
            WaveReduceUMin | WaveReduceUMax | WaveReduceMin | WaveReduceMax | WaveReduceAdd | WaveReduceAnd
            | WaveReduceOr | WaveReduceXor | WaveReduceSub => self.reduce_wave(intrinsic),
            WaveReduceFAdd | WaveReduceFSub | WaveReduceFMin | WaveReduceFMax => self.reduce_floats(intrinsic)?,
            WaveShuffle => {
                let mut partners = [0; 64];
                for lane in active {
                    partners[lane] = self.decided(1, lane, "a lane's number")?.min(64) as usize;
                }
                self.gather(|_, lane| if partners[lane] < size { read(partners[lane], UNDEFINED) } else { UNDEFINED });
            }
            ReadFirstLane => {
                self.note_helpers();
                self.gather(|_, _| Source::Operand(0, first));
            }
            ReadLane => {
                let from = self.uniform(1)? as usize % size;
                self.gather(|_, _| read(from, UNDEFINED));
            }
            WriteLane => {
                let to = self.uniform(1)? as usize % size;
                self.gather(|_, lane| if lane == to { Source::Operand(0, first) } else { Source::Operand(2, lane) });
            }
            SetInactive => {
                self.lanes = self.whole_wave();
                self.gather(|_, lane| read(lane, Source::Operand(1, first)));
            }
            MovDpp => self.data_parallel_move(None, 0)?,
            UpdateDpp => self.data_parallel_move(Some(0), 1)?,
            MovDpp8 => self.gather(|step, lane| read(permuted_in_eight(step.immediate(1) as usize, lane), ZERO)),
            Permlane16 | PermlaneX16 => {
                let selectors = self.uniform(3)? << 32 | self.uniform(2)?;
                self.permute_rows(intrinsic == PermlaneX16, 4, |_, lane| (selectors >> (4 * (lane & 15))) as usize);
            }
            Permlane16Var | PermlaneX16Var => {
                self.permute_rows(intrinsic == PermlaneX16Var, 3, |step, lane| step.cell(2, lane).bits as usize);
            }
            Permlane64 => self.gather(|_, lane| read((lane ^ 32) % size, UNDEFINED)),
            Permlane16Swap => self.swap_rows(16),
            Permlane32Swap => self.swap_rows(32),
            DsSwizzle => {
                let pattern = self.immediate(1) as usize & 0xffff;
                if pattern >= 0xc000 {
                    return ErrorKind::Unsupported.fail("the rotating and FFT modes of llvm.amdgcn.ds.swizzle");
                }
                self.gather(|_, lane| read(swizzled(pattern, lane), ZERO));
            }
            DsBpermute | DsBpermuteFi | DsPermute => {
                let mut partners = [0; 64];
                for lane in active {
                    partners[lane] = self.decided(0, lane, "a lane's number")? as usize / 4 % size;
                    // Only some generations reach the other half of a wave64.
                    self.machine.run.has_guessed |= partners[lane] / 32 != lane / 32;
                }
                self.gather(|_, lane| {
                    let sender = || active.filter(|&sender| partners[sender] == lane).last();
                    let from = if intrinsic == DsPermute { sender() } else { Some(partners[lane]) };
                    let otherwise = if intrinsic == DsBpermuteFi { UNDEFINED } else { ZERO };
                    from.filter(|&from| active.has(from)).map_or(otherwise, |from| Source::Operand(1, from))
                });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn compute(&mut self, result: impl Fn(&Self, usize) -> Cell) {
        for lane in self.lanes {
            let cell = result(self, lane);
            self.set(lane, &[cell]);
        }
    }

    fn gather(&mut self, source: impl Fn(&Self, usize) -> Source) {
        let mut cells = Vec::new();
        for lane in self.lanes {
            cells.clear();
            match source(self, lane) {
                Source::Operand(index, from) => cells.extend(self.operand(index, from)),
                Source::Constant(doubt) => {
                    for_each_cell(self.code.types, self.ty(), &mut |width| cells.push(Cell::new(0, width, doubt)))
                }
            }
            self.set(lane, &cells);
        }
    }

    /// An operand that must be the same in all lanes.
    pub fn uniform(&mut self, index: usize) -> Result<u128> {
        let value = self.decided(index, self.lanes.0.trailing_zeros() as usize, "a lane's number")?;
        if self.lanes.into_iter().any(|lane| self.cell(index, lane).bits != value) {
            return ErrorKind::Undefined.fail("an operand that must be uniform differs between lanes");
        }
        Ok(value)
    }

    /// Whether helper lanes take part in a vote is up to the compiler.
    fn note_helpers(&mut self) {
        self.machine.run.has_guessed |= self.lanes & self.state.running & !self.state.live != Lanes::NONE;
    }

    fn ballot(&mut self, vote: impl Fn(&Self, usize) -> Cell) {
        self.note_helpers();
        let result = self.lanes.fold(Cell::ZERO, |all, lane| {
            let vote = vote(self, lane);
            Cell::partly(all.bits | vote.bits << lane, all.loose | (vote.loose & 1) << lane, all.doubt.join(vote.doubt))
        });
        let result = result.rearranged(self.ty().bits(), |bits| bits);
        self.compute(|_, _| result);
    }

    fn compare_lanes(&mut self) {
        const FIRST_INTEGER_PREDICATE: usize = 32;
        let (ty, code) = (self.operand_type(0), self.immediate(2) as usize);
        self.ballot(|step, lane| {
            let (a, b) = (step.cell(0, lane), step.cell(1, lane));
            let result = match ty {
                Type::Float(format) => FloatPredicate::ALL.get(code).map(|&predicate| {
                    compare_floats(Arithmetic::strict(format, step.code.flushes(format)), predicate, a, b)
                }),
                _ => IntPredicate::ALL
                    .get(code.wrapping_sub(FIRST_INTEGER_PREDICATE))
                    .map(|&predicate| compare_integers(predicate, Flags::empty(), ty.bits(), a, b)),
            };
            result.unwrap_or(Cell::poison(1))
        });
    }

    fn reduce_wave(&mut self, intrinsic: Intrinsic) {
        use Intrinsic::*;
        self.note_helpers();
        let (cells, width): (Vec<_>, _) = (self.lanes.map(|lane| self.cell(0, lane)).collect(), self.ty().bits());
        let total = cells.iter().map(|cell| cell.bits).reduce(|a, b| match intrinsic {
            WaveReduceUMin => a.min(b),
            WaveReduceUMax => a.max(b),
            WaveReduceMin => signed(a, width).min(signed(b, width)) as u128,
            WaveReduceMax => signed(a, width).max(signed(b, width)) as u128,
            WaveReduceAdd | WaveReduceSub => a + b,
            WaveReduceAnd => a & b,
            WaveReduceOr => a | b,
            _ => a ^ b,
        });
        let total = total.map(|total| if intrinsic == WaveReduceSub { total.wrapping_neg() } else { total });
        let result = Cell::new(total.unwrap_or(0), width, doubt_of(&cells));
        self.compute(|_, _| result);
    }

    /// From the lowest lane up, as llc and gcnc both go.
    fn reduce_floats(&mut self, intrinsic: Intrinsic) -> Result<()> {
        let Type::Float(format) = self.ty() else {
            return ErrorKind::Unsupported.fail(format!("{intrinsic} on a vector"));
        };
        self.note_helpers();
        let arithmetic = Arithmetic::strict(format, self.code.flushes(format));
        let start = (intrinsic == Intrinsic::WaveReduceFSub).then_some(Cell::ZERO);
        let total = start.into_iter().chain(self.lanes.map(|lane| self.cell(0, lane))).reduce(|a, b| match intrinsic {
            Intrinsic::WaveReduceFAdd => arithmetic.binary(gcnc_ir::BinaryOp::FAdd, a, b),
            Intrinsic::WaveReduceFSub => arithmetic.binary(gcnc_ir::BinaryOp::FSub, a, b),
            Intrinsic::WaveReduceFMin => arithmetic.extremum(Intrinsic::MinNum, a, b),
            _ => arithmetic.extremum(Intrinsic::MaxNum, a, b),
        });
        self.compute(|_, _| total.unwrap_or(Cell::ZERO));
        Ok(())
    }

    /// The control, row mask, bank mask and `bound_ctrl` follow the operand `value`.
    fn data_parallel_move(&mut self, old: Option<usize>, value: usize) -> Result<()> {
        let [control, rows, banks, zeroes] = [1, 2, 3, 4].map(|offset| self.immediate(value + offset) as usize);
        if !matches!(control, 0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140..=0x143 | 0x150..=0x16f)
            && !matches!(control, 0x130 | 0x134 | 0x138 | 0x13c)
        {
            return ErrorKind::Undefined.fail("a DPP control that no processor has");
        }
        let active = self.lanes;
        self.gather(|_, lane| {
            let kept = old.map_or(UNDEFINED, |old| Source::Operand(old, lane));
            match dpp_source(control, lane).filter(|&from| active.has(from)) {
                _ if rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 0 => kept,
                Some(from) => Source::Operand(value, from),
                None if zeroes != 0 => ZERO,
                None => kept,
            }
        });
        Ok(())
    }

    /// Of each two runs of `span` lanes, the second of the first operand trades places with the first of the second.
    fn swap_rows(&mut self, span: usize) {
        for lane in self.lanes {
            let (mut pair, changed) = ([self.cell(0, lane), self.cell(1, lane)], usize::from(lane & span == 0));
            if self.lanes.has(lane ^ span) {
                pair[changed] = self.cell(1 - changed, lane ^ span);
            } else if self.immediate(2) != 0 {
                pair[changed] = Cell::new(0, 32, Doubt::Undef);
            } else if self.immediate(3) != 0 {
                pair[changed] = Cell::ZERO;
            }
            self.set(lane, &pair);
        }
    }

    /// The operand `flags` says whether inactive lanes are read, and the next one whether they otherwise give zero.
    fn permute_rows(&mut self, crosses: bool, flags: usize, selector: impl Fn(&Self, usize) -> usize) {
        let (active, reads_inactive, zeroes) = (self.lanes, self.immediate(flags) != 0, self.immediate(flags + 1) != 0);
        self.gather(|step, lane| match (lane & !15 ^ (16 * usize::from(crosses))) | selector(step, lane) & 15 {
            from if active.has(from) => Source::Operand(1, from),
            _ if reads_inactive => UNDEFINED,
            _ if zeroes => ZERO,
            _ => Source::Operand(0, lane),
        });
    }
}

/// The lane that a DPP control makes `lane` read.
fn dpp_source(control: usize, lane: usize) -> Option<usize> {
    match control {
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x142 => (lane >= 16).then(|| lane / 16 * 16 - 1),
        0x143 => (lane >= 32).then_some(31),
        _ => row_source(control, lane & 15).map(|from| lane & !15 | from),
    }
}

/// The position in its row of 16 that a DPP control makes `own` read.
fn row_source(control: usize, own: usize) -> Option<usize> {
    let amount = control & 15;
    match control {
        0..=0xff => Some(permuted_in_quad(control, own)),
        0x101..=0x10f => Some(own + amount).filter(|&from| from < 16),
        0x111..=0x11f => own.checked_sub(amount),
        0x121..=0x12f => Some((own + 16 - amount) % 16),
        0x140 => Some(own ^ 15),
        0x141 => Some(own ^ 7),
        0x150..=0x15f => Some(amount),
        _ => Some(own ^ amount),
    }
}

fn swizzled(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        return permuted_in_quad(pattern, lane);
    }
    let [and, or, xor] = [0, 5, 10].map(|at| pattern >> at & 31);
    lane & 32 | ((lane & and | or) ^ xor)
}

/// `selectors` has two bits for each lane of a quad, which name the lane that it reads.
fn permuted_in_quad(selectors: usize, lane: usize) -> usize {
    let (quad, own) = (lane / 4, lane % 4);
    4 * quad + (selectors >> (2 * own)) % 4
}

/// The same with three bits for each of eight lanes.
fn permuted_in_eight(selectors: usize, lane: usize) -> usize {
    let (group, own) = (lane / 8, lane % 8);
    8 * group + (selectors >> (3 * own)) % 8
}
