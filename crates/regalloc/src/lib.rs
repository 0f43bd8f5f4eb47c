//! Register allocation, spills and stack frames. Internal to gcnc: no stable interface.
//!
//! [`spill()`] and then [`allocate`] take SSA MIR whose control flow has been lowered, and leave only physical
//! registers:
//!
//! 1. [`prepare`] turns the last special cases into ordinary constraints, and [`program`] turns every constraint into
//!    a parallel move.
//! 2. [`liveness`] finds where each dword is live, and [`coalesce`] joins the two ends of as many moves as it can.
//! 3. If more is live than a file holds, [`mod@spill`] splits live ranges, and the first two steps run again.
//! 4. [`assign`] gives each cluster registers. Where they are too fragmented, [`relocate`] moves values aside.
//! 5. [`rewrite`] writes the result out, and [`frame`] adds the prologue and epilogue.

mod analysis;
mod assign;
mod coalesce;
mod demand;
mod emit;
mod frame;
mod ion;
mod liveness;
mod local;
mod location;
mod moves;
mod occupancy;
mod parallel_move;
mod place;
mod pool;
mod prepare;
mod program;
mod registers;
mod relocate;
mod rewrite;
mod scratch_setup;
mod segments;
mod slots;
mod spill;
mod webs;
mod whereabouts;

use gcnc_mir::ssa::Liveness;
use gcnc_mir::{Function, Stage};
use gcnc_target::{PerFile, RegFile};

use crate::analysis::Analysis;
use crate::assign::Assignment;
use crate::demand::Demand;
use crate::pool::{Reserves, Room};

/// What an allocated function needs, apart from its callees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// One more than the highest numbered SGPR, so without VCC.
    pub sgprs: u16,
    pub vgprs: u16,
    pub agprs: u16,
    pub uses_vcc: bool,
    /// Whether the function or a callee may touch scratch, so that an entry function has set it up.
    pub uses_scratch: bool,
    /// The frame, in bytes for each lane.
    pub scratch_bytes: u32,
    /// The dwords of each file that were given a spill slot.
    pub sgpr_spills: u32,
    pub vgpr_spills: u32,
}

/// Why a function has no allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The fault of the input: inline assembly, or whole-wave code, can ask for more than there is.
    #[error("more {0}s are needed at once than the function may use")]
    OutOfRegisters(RegFile),
    /// The fault of an earlier pass, or of MIR text.
    #[error("registers cannot be allocated: {0}")]
    Malformed(&'static str),
}

/// What [`spill()`] knows of the function as it leaves it. [`allocate`] starts from there, so a function that fits its
/// registers is analysed once.
pub struct Survey {
    analysis: Analysis,
    demands: PerFile<Demand>,
    uses_scratch: bool,
}

impl Survey {
    fn new(function: &mut Function, uses_scratch: bool) -> Result<Self, Error> {
        if uses_scratch {
            scratch_setup::insert(function)?;
        }
        let analysis = Analysis::new(function)?;
        let demands = PerFile::from_fn(|file| Demand::new(&analysis, file));
        Ok(Self { analysis, demands, uses_scratch })
    }
}

/// Keeps in memory, or computes again, the values for which a register file has no room.
///
/// The function must pass the verifier in SSA form, and still does afterwards.
/// Every block must be reachable, and the layout must put each definition before its uses, other than PHIs.
pub fn spill(function: &mut Function) -> Result<Survey, Error> {
    let uses_scratch = prepare::prepare(function);
    let survey = Survey::new(function, uses_scratch)?;
    let Survey { analysis, demands, .. } = &survey;
    pool::make_room_for_agprs(function, analysis, &demands.accumulator);
    let mut reserves = Reserves::foresee(function, demands, uses_scratch);
    let room = |function: &Function, file, reserves| Room::new(function, analysis, demands, file, reserves);
    let overflows = PerFile::from_fn(|file| demands[file].exceeds(analysis, file, room(function, file, reserves)));
    if !overflows.to_array().contains(&true) {
        return Ok(survey);
    }
    spill::split_uniform_edges(function);
    // SGPRs go first, since they spill to VGPRs. They leave room for the descriptor that those may then need.
    reserves.scratch |= overflows.vector || overflows.accumulator;
    for file in RegFile::ALL.into_iter().filter(|&file| overflows[file] || file == RegFile::Vector) {
        let (liveness, room) = (Liveness::new(function), room(function, file, reserves));
        spill::spill_file(function, &liveness, file, room);
    }
    let spills_lanes = function.spilled.iter().any(|vreg| function.vregs[vreg].file.is_per_lane());
    Survey::new(function, uses_scratch || spills_lanes || reserves.relay)
}

/// Replaces every virtual register, and every PHI, copy and tuple, with physical registers and real moves.
///
/// `survey` is what [`spill()`] returned for the function as it is now. Without one, that runs first.
pub fn allocate(function: &mut Function, survey: Option<Survey>) -> Result<Usage, Error> {
    let mut survey = survey.map_or_else(|| spill(function), Ok)?;
    let mut reserves = Reserves::foresee(function, &survey.demands, survey.uses_scratch);
    let mut assignment = Assignment::new(function, &survey.analysis, &mut survey.demands, reserves)?;
    // Slots that only placement showed to be needed can lack the registers that reach them.
    if !reserves.reach(function, &assignment.storage) {
        reserves = Reserves::ALL;
        survey = Survey::new(function, true)?;
        assignment = Assignment::new(function, &survey.analysis, &mut survey.demands, reserves)?;
    }
    let written = rewrite::rewrite(function, &survey.analysis, &assignment)?;
    function.stage = Stage::Allocated;
    function.spilled.clear();
    assignment.storage.vector_slots += written.spare_slots;
    let uses_scratch = reserves.scratch || assignment.storage.has_rows();
    Ok(frame::finish(function, &assignment, written.touched, uses_scratch))
}
