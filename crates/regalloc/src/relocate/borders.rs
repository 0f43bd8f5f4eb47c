//! The steps before which every dword must be at home, and the homes of the clusters that first-fit left over.

use std::ops::Range;

use gcnc_mir::Function;
use gcnc_mir::ssa::{Cell, Point};
use gcnc_target::{Effects, RegFile, RegMask};

use crate::analysis::Analysis;
use crate::liveness::Segment;
use crate::place::Placement;
use crate::program::ProgramStep;
use crate::registers::Number;

/// A segment that crosses more borders counts as a whole, which keeps the time linear.
const MAX_BORDERS: usize = 64;

/// Labels, branches and, for a file with lanes, writes of EXEC. A wide section needs none: nothing moves within it, and
/// it ends with the lanes that it began with.
pub fn find(function: &Function, analysis: &Analysis, file: RegFile) -> Vec<Point> {
    let mut borders = Vec::new();
    for span in &analysis.program.spans {
        borders.push(span.points.start);
        let mut is_wide = false;
        for point in span.points.clone() {
            let ProgramStep::Inst(index) = analysis.program.steps[point as usize] else { continue };
            let inst = &function.blocks[span.block].insts[index as usize];
            let mut is_border = inst.has(Effects::BRANCH);
            if file.is_per_lane() && function.writes_exec(inst) {
                let was_wide = std::mem::replace(&mut is_wide, function.opens_wide_section(inst));
                is_border |= !was_wide && !is_wide;
            }
            borders.extend(is_border.then_some(point));
        }
    }
    borders
}

/// A register that is free at each border which the dword crosses, next to the rest of its tuple if possible.
pub fn find_homes(placement: &mut Placement, borders: &[Point], allowed: RegMask) -> Vec<(Cell, Number)> {
    let analysis = placement.analysis;
    let mut homes = Vec::new();
    for candidate in placement.overflow.clone() {
        let crossings = |cell| analysis.liveness.segments[cell].iter().flat_map(|&it| crossings(it, borders));
        let free_for = |placement: &Placement, cell| {
            crossings(cell).fold(allowed, |free, points| free - placement.occupancy.taken(points))
        };
        let mut starts = RegMask::multiples_of(analysis.target.alignment(placement.file, candidate.dwords));
        for (dword, cell) in (0..).zip(analysis.cells_of(candidate)) {
            starts = starts & free_for(placement, cell).lowered(dword);
        }
        // First-fit fills the lowest registers, so the highest are most often free between the borders too.
        for (dword, cell) in (0..).zip(analysis.cells_of(candidate)).filter(|it| crossings(it.1).next().is_some()) {
            let home = starts.last().map(|first| first + dword).or_else(|| free_for(placement, cell).last());
            if let Some(home) = home {
                crossings(cell).for_each(|points| placement.occupancy.take_one(points, home));
                homes.push((cell, home));
            }
        }
    }
    homes
}

/// The points of `segment` on either side of each border.
fn crossings(segment: Segment, borders: &[Point]) -> impl Iterator<Item = Range<Point>> {
    let crossed =
        &borders[borders.partition_point(|&it| it < segment.start)..borders.partition_point(|&it| it <= segment.end)];
    let (whole, each) = if crossed.len() > MAX_BORDERS { (Some(segment.points()), &[][..]) } else { (None, crossed) };
    let around = move |&border: &Point| border.saturating_sub(1).max(segment.start)..(border + 1).min(segment.end);
    each.iter().map(around).chain(whole)
}
