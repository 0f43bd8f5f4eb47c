//! Gives the clusters of each file their registers, and the spilled ones their slots.

use cranelift_entity::EntityRef;
use gcnc_mir::ssa::Position;
use gcnc_mir::{Frame, Function};
use gcnc_target::{Features, PerFile, RegFile, RegMask};

use crate::Error;
use crate::analysis::Analysis;
use crate::demand::Demand;
use crate::emit::{SPARE_SLOTS, Storage};
use crate::occupancy::Occupancy;
use crate::place::{Order, Placement};
use crate::pool::{Pool, Reserves, ferry_count, stack_registers};
use crate::registers::Number;
use crate::relocate::{Change, Relocation, relocate};
use crate::slots::Slots;

/// Up to this many VGPRs, every processor keeps its full occupancy.
const FREE_VGPRS: u16 = 24;
/// Above this pressure, stepping over the callee-saved VGPRs costs the kernel more occupancy than saving them is worth.
const MAX_VGPRS_UNSAVED: u16 = 56;
/// One more wave is worth a move in this many steps.
const STEPS_PER_MOVE: u64 = 40;

/// The outcome for one file.
pub struct FileAssignment {
    /// The first register of each cluster, by leader.
    pub firsts: Vec<Option<Number>>,
    /// Where dwords stray from those.
    pub changes: Vec<Change>,
    pub slots: Slots,
    pub occupancy: Occupancy,
    /// Registers that may hold something for a moment, where they are free.
    pub temporaries: RegMask,
    /// Those that are always free, even where a call has just overwritten them.
    pub spare: RegMask,
    pub used: RegMask,
}

pub struct Assignment {
    pub files: PerFile<FileAssignment>,
    pub storage: Storage,
    /// The VGPRs that may be written in lanes that are switched off.
    pub whole_wave: RegMask,
}

impl Assignment {
    /// SGPRs go first, since they spill to VGPRs.
    pub fn new(
        function: &Function,
        analysis: &Analysis,
        demands: &mut PerFile<Demand>,
        reserves: Reserves,
    ) -> Result<Self, Error> {
        let mut pool = Pool::new(function, analysis, RegFile::Scalar, reserves);
        let saved_exec = reserves.relay.then(|| pool.set_aside(function.target.wave.dwords())).transpose()?;
        let scalar = assign(&pool, &mut demands.scalar, Vec::new())?;
        let saved_sgprs = most_saved_sgprs(function, analysis, scalar.used | pool.spare | pool.set_apart);

        let mut pool = Pool::new(function, analysis, RegFile::Vector, reserves);
        let whole_wave_firsts = place_whole_wave(&mut pool, &mut demands.vector)?;
        let mut storage = Storage::new(function, scalar.slots.count, saved_sgprs);
        for _ in 0..storage.lane_vgpr_count() {
            storage.lane_vgprs.push(pool.set_aside(1)?);
        }
        storage.relay = saved_exec.map(|saved_exec| Ok((pool.set_aside(1)?, saved_exec))).transpose()?;
        storage.address = reserves.address.then(|| pool.set_aside(1)).transpose()?;
        for _ in 0..ferry_count(function, &demands.accumulator) {
            storage.ferries.push(pool.set_aside(1)?);
        }
        let vector = assign(&pool, &mut demands.vector, whole_wave_firsts)?;
        let whole_wave = pool.set_apart;

        let pool = Pool::new(function, analysis, RegFile::Accumulator, reserves);
        let mut accumulator = assign(&pool, &mut demands.accumulator, Vec::new())?;
        accumulator.slots.start_at(vector.slots.count);
        storage.vector_slots = vector.slots.count + accumulator.slots.count;
        // No callee may clobber a slot, and no caller needs its AGPRs back.
        if function.convention.is_entry() && !function.frame.has_calls {
            let first = (accumulator.used | analysis.liveness.named.accumulator).height();
            let count = u32::from(function.budget.agprs.saturating_sub(first)).min(storage.vector_slots + SPARE_SLOTS);
            storage.slot_agprs = first..first + count as u16;
            accumulator.temporaries -= RegMask::range(storage.slot_agprs.clone());
        }
        Ok(Self { files: PerFile { scalar, vector, accumulator }, storage, whole_wave })
    }
}

/// Inactive lanes may hold ordinary values that liveness does not show, so whole-wave values keep apart from all.
fn place_whole_wave(pool: &mut Pool, demand: &mut Demand) -> Result<Vec<Option<Number>>, Error> {
    if demand.whole_wave.is_empty() {
        return Ok(Vec::new());
    }
    let mut placement = Placement::new(pool.analysis, pool.file, RegMask::EMPTY, 0);
    placement.place(&mut demand.whole_wave, pool.existing - pool.analysis.liveness.named[pool.file], Order::Start);
    if !placement.overflow.is_empty() {
        return Err(Error::OutOfRegisters(pool.file));
    }
    pool.take(placement.used);
    Ok(placement.firsts)
}

/// Places the ordinary clusters, beside those in `placed`.
fn assign(pool: &Pool, demand: &mut Demand, placed: Vec<Option<Number>>) -> Result<FileAssignment, Error> {
    let mut placement = first_fit(pool, demand, pool.allowed);
    let mut relocation = None;
    if !placement.overflow.is_empty() {
        relocation = Some(relocate(pool.function, &mut placement, &demand.ordinary, [pool.allowed, pool.existing])?);
    } else if let Some(tighter) = gain_a_wave(pool, demand, placement.used.height()) {
        (placement, relocation) = (tighter.0, Some(tighter.1));
    }
    let Placement { mut firsts, occupancy, used, .. } = placement;
    let Relocation { changes, evicted, occupancy, used, .. } =
        relocation.unwrap_or(Relocation { changes: Vec::new(), evicted: Vec::new(), occupancy, used, cost: 0 });
    firsts.iter_mut().zip(placed).for_each(|(first, placed)| *first = first.or(placed));
    let unsaved = pool.function.convention.callee_saved()[pool.file] - used;
    let slots = Slots::new(pool.analysis, &demand.spilled, &evicted);
    Ok(FileAssignment {
        firsts,
        changes,
        slots,
        occupancy,
        temporaries: pool.allowed - unsaved,
        spare: pool.spare,
        used,
    })
}

/// Whether a few more registers of the file can cost a wave.
fn limits_occupancy(file: RegFile) -> bool {
    match file {
        RegFile::Scalar => false,
        RegFile::Vector | RegFile::Accumulator => true,
    }
}

/// Tries a second order if the first leaves clusters over, or wastes registers that matter.
fn first_fit<'a>(pool: &Pool<'a>, demand: &mut Demand, allowed: RegMask) -> Placement<'a> {
    let Pool { function, analysis, file, .. } = *pool;
    let pressure = demand.pressure + demand.whole_wave_pressure;
    let is_crowded = limits_occupancy(file) && pressure > MAX_VGPRS_UNSAVED;
    let avoided = if is_crowded { RegMask::EMPTY } else { function.convention.callee_saved()[file] };
    // Once the vector unit has read a pair, each later write to it costs a wait. A callee must assume that of all pairs.
    let shuns_valu_reads =
        !file.is_per_lane() && function.convention.is_entry() && function.target.has(Features::VALU_READ_SGPR_HAZARD);
    let mut place = |order| {
        let mut placement = Placement::new(analysis, file, avoided, pressure);
        match file {
            RegFile::Scalar => placement.place_in_vcc(&demand.ordinary, function.target.vcc().into()),
            RegFile::Vector | RegFile::Accumulator => {}
        }
        match order {
            Order::Size if shuns_valu_reads => placement.place_apart(&demand.ordinary, allowed, order),
            _ => placement.place(&mut demand.ordinary, allowed, order),
        }
        placement
    };
    let first = place(Order::Size);
    let is_wasteful = limits_occupancy(file)
        && first.used.height() > FREE_VGPRS.max(analysis.liveness.named[file].height())
        && first.used.count() > pressure;
    if first.overflow.is_empty() && !is_wasteful {
        return first;
    }
    let cost = |placement: &Placement| {
        let left_over = placement.overflow.iter().map(|it| u64::from(analysis.liveness.regs[it.leader].weight));
        (left_over.sum::<u64>(), placement.used.height())
    };
    std::cmp::min_by_key(first, place(Order::Start), cost)
}

/// If only fragmentation keeps a kernel from the next occupancy, gets there with a few moves.
fn gain_a_wave<'a>(pool: &Pool<'a>, demand: &mut Demand, height: u16) -> Option<(Placement<'a>, Relocation)> {
    let Pool { function, analysis, file, .. } = *pool;
    if file != RegFile::Vector || !function.convention.is_entry() || function.frame.has_calls {
        return None;
    }
    let waves = function.target.waves_with_vgprs(height);
    let within = RegMask::range(0..function.target.max_vgprs(waves + 1));
    let allowed = pool.allowed & within;
    let is_bound_to_more = !((analysis.liveness.named[file] | pool.set_apart) - within).is_empty();
    if waves >= function.budget.useful_waves || demand.pressure > allowed.count() || is_bound_to_more {
        return None;
    }
    let mut placement = first_fit(pool, demand, allowed);
    let relocation = relocate(function, &mut placement, &demand.ordinary, [allowed, allowed]).ok()?;
    let weight = |(position, span): (usize, &gcnc_mir::ssa::Span)| {
        span.points.len() as u64 * u64::from(analysis.flow.frequency(Position::new(position)))
    };
    let steps: u64 = analysis.program.spans.iter().enumerate().map(weight).sum();
    (relocation.evicted.is_empty() && relocation.cost * STEPS_PER_MOVE <= steps).then_some((placement, relocation))
}

/// An upper bound on the SGPRs that the prologue saves.
fn most_saved_sgprs(function: &Function, analysis: &Analysis, used: RegMask) -> u32 {
    if function.convention.is_entry() {
        return 0;
    }
    let mut written = used | analysis.liveness.overwritten_sgprs;
    if function.frame.base(function.convention) == Some(Frame::FRAME_POINTER) {
        written |= stack_registers(function, false);
    }
    let saved = function.convention.callee_saved().scalar;
    let base_pointer =
        function.frame.is_realigned(function.convention) && !saved.contains(Frame::BASE_POINTER.number());
    u32::from((written & saved).count()) + u32::from(base_pointer)
}
