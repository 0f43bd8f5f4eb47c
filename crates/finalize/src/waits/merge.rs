//! Folds a wait into the one just before it. At worst the little arithmetic between them no longer hides any latency.
//!
//! A load into half a register waits for the load of the other half, so a row of them shares one wait too.

use gcnc_mir::Inst;
use gcnc_mir::allocated::dataflow::Edits;
use gcnc_mir::latency::issue_cycles;
use gcnc_target::{Counter, Effects, Flags, Role, Target, Unit};

use super::Counts;

/// The most cycles of work that a wait may pass.
const REACH: u32 = 4;

pub fn merge_neighbours(target: &Target, insts: &mut Vec<Inst>) {
    let mut edits = Edits::default();
    let mut first = 0;
    while let Some(skipped) = insts[first..].iter().position(|inst| Counts::waited_by(target, inst).is_some()) {
        first += skipped;
        let mut waits = nearby_waits(target, &insts[first..]).map(|(offset, counts)| (first + offset, counts));
        let (last, counts) = waits.by_ref().reduce(|(_, all), (place, more)| (place, all.with(more))).unzip();
        if let Some((last, counts)) = last.zip(counts).filter(|(last, _)| *last > first) {
            edits.move_to(first);
            counts.for_each_inst(target, |wait| edits.insert(wait));
            for place in (first..=last).filter(|&place| Counts::waited_by(target, &insts[place]).is_some()) {
                edits.move_to(place);
                edits.remove();
            }
        }
        first = last.unwrap_or(first) + 1;
    }
    edits.apply(insts);
}

/// If `insts` start with a wait: that, and those that only a little arithmetic separates from it.
fn nearby_waits(target: &Target, insts: &[Inst]) -> impl Iterator<Item = (usize, Counts)> {
    let (mut passed, mut half_loads) = (0, 0);
    let stretch = insts.iter().enumerate().map_while(move |(offset, inst)| {
        if let Some(counts) = Counts::waited_by(target, inst) {
            return Some(Some((offset, before_lds_loads(counts, half_loads)?)));
        }
        if offset > 0
            && inst.unit() == Some(Unit::Lds)
            && !inst.mods.has(Flags::GDS)
            && inst.use_in_role(Role::Old).is_some()
        {
            half_loads = u8::checked_add(half_loads, 1)?;
            return Some(None);
        }
        passed += issue_cycles(target, inst);
        let is_arithmetic = matches!(inst.unit(), Some(Unit::Salu | Unit::Valu))
            && !inst.has(Effects::SIDE_EFFECT | Effects::TERMINATOR);
        (offset > 0 && is_arithmetic && passed <= REACH).then_some(None)
    });
    stretch.flatten()
}

/// The same wait, made before the last `loads` from LDS are issued. `None` if it is for one of them, or not for LDS
/// alone.
fn before_lds_loads(counts: Counts, loads: u8) -> Option<Counts> {
    if loads == 0 {
        return Some(counts);
    }
    let mut earlier = Counts::default();
    earlier.lower(Counter::Ds, counts.get(Counter::Ds)?.checked_sub(loads)?);
    (counts.with(earlier) == earlier).then_some(earlier)
}
