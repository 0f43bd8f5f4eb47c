//! Has Ion allocate the short, unconstrained ranges of one dword, in the gaps between the clusters that are pinned.
//!
//! Ion sees only the points at which such a range starts or ends. Each stretch for which a register is taken appears
//! as a value that is fixed to it at both ends.

use gcnc_mir::ssa::Point;
use gcnc_target::{RegFile, RegMask};
use regalloc2::Operand;

use crate::analysis::Analysis;
use crate::demand::Candidate;
use crate::ion::{self, Line, MAX_REGISTERS};
use crate::occupancy::Occupancy;
use crate::registers::Number;

/// Ion costs several times as much for a range as first-fit does, and rotates through the registers that it is offered,
/// which leaves no room for long ranges.
const LONGEST_RANGE: u32 = 4;
/// Fewer ranges than this do not repay starting Ion.
const FEWEST_RANGES: usize = 12;
/// With more ranges than this at once, Ion's tables outgrow the processor's cache.
const MAX_RANGES: usize = 2048;

/// Cuts `ranges` into neighbourhoods that are allocated one after the other, each pinned for the next.
pub fn batches(ranges: &mut [Candidate]) -> impl Iterator<Item = &[Candidate]> {
    if ranges.len() > MAX_RANGES {
        ranges.sort_unstable_by_key(|range| (range.start, range.leader));
    }
    ranges.chunks(MAX_RANGES)
}

/// Whether a cluster is left to Ion.
pub fn is_local(analysis: &Analysis, file: RegFile, candidate: Candidate) -> bool {
    candidate.dwords == 1
        && candidate.size <= LONGEST_RANGE
        && analysis.clusters.hints[candidate.leader].is_empty()
        && analysis.dwords(candidate)[0].len() == 1
        && (file.is_per_lane() || !analysis.liveness.regs[candidate.leader].wants_vcc)
}

/// A register of `offered` for each of `ranges`, unless they are few, or Ion needs a move or a spill for them.
pub fn allocate(ranges: &[Candidate], pinned: &Occupancy, offered: RegMask) -> Option<Vec<Number>> {
    if ranges.len() < FEWEST_RANGES {
        return None;
    }
    // Pinned clusters fill the lowest registers, so the gaps are at the top.
    let base = offered.height().saturating_sub(MAX_REGISTERS);
    let in_reach = |registers: RegMask| (registers & offered).word_at(base);
    let mut events: Vec<(Point, Event, usize)> = Vec::with_capacity(2 * ranges.len());
    for (index, range) in ranges.iter().enumerate() {
        events.extend([(range.start, Event::Start, index), (range.start + range.size, Event::End, index)]);
    }
    events.sort_unstable();

    let mut line = Line::default();
    let vregs: Vec<_> = ranges.iter().map(|_| line.new_vreg()).collect();
    let mut definitions = vec![0; ranges.len()];
    let mut obstacles = Obstacles { taken: 0, vregs: [regalloc2::VReg::invalid(); MAX_REGISTERS as usize] };
    let mut live = 0;
    let mut instructions = events.chunk_by(|one, other| one.0 == other.0).peekable();
    while let Some(events) = instructions.next() {
        for &(_, event, index) in events {
            if event == Event::Start {
                definitions[index] = line.add(Operand::reg_def(vregs[index]));
                live += 1;
            } else {
                line.add(Operand::reg_use(vregs[index]));
                live -= 1;
            }
        }
        match instructions.peek() {
            Some(next) if live > 0 => obstacles.change_to(in_reach(pinned.taken(events[0].0..next[0].0)), &mut line),
            Some(_) => {}
            None => obstacles.change_to(0, &mut line),
        }
        line.close_inst();
    }
    let output = line.run(in_reach(offered)).filter(|output| output.edits.is_empty())?;
    definitions.iter().map(|&index| Some(base + output.allocs[index].as_reg()?.hw_enc() as Number)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    End,
    Start,
}

/// The values that stand for the registers which are taken.
struct Obstacles {
    taken: u64,
    vregs: [regalloc2::VReg; MAX_REGISTERS as usize],
}

impl Obstacles {
    fn change_to(&mut self, taken: u64, line: &mut Line) {
        let mut changed = std::mem::replace(&mut self.taken, taken) ^ taken;
        while changed != 0 {
            let index = changed.trailing_zeros() as u16;
            changed &= changed - 1;
            let vreg = &mut self.vregs[usize::from(index)];
            if (taken >> index) & 1 != 0 {
                *vreg = line.new_vreg();
                line.add(Operand::reg_fixed_def(*vreg, ion::preg(index)));
            } else {
                line.add(Operand::reg_fixed_use(*vreg, ion::preg(index)));
            }
        }
    }
}
