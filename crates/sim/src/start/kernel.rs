//! Dispatches a kernel: one work-group after another, each wave set up as the descriptor asks.

use gcnc_launch::dispatch::MAX_GROUP_ITEMS;
use gcnc_launch::{Launch, address, dispatch};
use gcnc_target::{Features, Reg, Target, WaveSize};

use super::{kernarg, low_lanes, scratch_resource, set_sgprs, words};
use crate::code::RegisterLimits;
use crate::fault::Error;
use crate::load::{Descriptor, Kernel, Module, UserSgpr};
use crate::machine::Machine;
use crate::memory::SCRATCH_BASE;
use crate::program::{Options, Run};
use crate::registers::Registers;

const PRELOAD_HEADER_BYTES: u64 = 256;

/// Runs on `buffers`, in place of those of `launch`.
pub fn run_kernel(module: &Module, launch: &Launch, buffers: Vec<Vec<u8>>, options: &Options) -> Result<Run, Error> {
    let kernel = find_kernel(module, &launch.entry)?;
    let descriptor = kernel.descriptor;
    let mut target = super::with_wave_size(module.target, descriptor.wave())?;
    target.cu_mode |= !descriptor.resources.wgp_mode();
    check_grid(kernel, launch)?;
    check_descriptor(descriptor, &target)?;

    let (local_addresses, lds) = super::lds_layout(launch, descriptor.lds_bytes, &target)?;
    let kernarg = kernarg::segment(kernel, launch, &local_addresses)?;
    let (count, first) = descriptor.preloaded;
    let preloaded: Vec<u32> = kernarg
        .as_chunks()
        .0
        .iter()
        .skip(first.into())
        .take(count.into())
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    // Newer firmware preloads, and skips the code that does it otherwise. Work-groups take turns at having each.
    let entry = |is_new: bool| descriptor.entry + if is_new && count > 0 { PRELOAD_HEADER_BYTES } else { 0 };
    let stack = if descriptor.has_dynamic_stack() { options.dynamic_stack } else { 0 };
    let scratch = if descriptor.enables_scratch() { descriptor.scratch_bytes.saturating_add(stack) } else { 0 };
    let memory = super::memory(module, &target, launch, buffers, kernarg, scratch, lds);
    let limits = RegisterLimits::of_kernel(descriptor, &target);
    let mut machine = Machine::new(&module.image, target, limits, memory, options);

    let items = launch.group_items() as u32;
    let [columns, rows, layers] = launch.groups;
    for group in (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z]))) {
        let preloads = group[0] % 2 == 0;
        let mut waves = machine.start_group(group, items.div_ceil(target.wave.lanes()), lds, entry(preloads));
        for (index, wave) in waves.iter_mut().enumerate() {
            let scratch_offset = machine.memory.scratch_offset(index);
            let start = Start { descriptor, target: &target, launch, group, index: index as u32, scratch_offset };
            let next = start.set_user_sgprs(&mut wave.registers);
            set_sgprs(&mut wave.registers, next, if preloads { &preloaded } else { &[] });
            start.set_system_sgprs(&mut wave.registers);
            start.set_lanes(&mut wave.registers);
        }
        machine.run_group(&mut waves)?;
    }
    let occupancy = target
        .waves_with_vgprs(descriptor.resources.vgprs(&target))
        .min(target.waves_with_sgprs(limits.sgprs.unwrap_or(0)))
        .min(target.waves_with_lds(lds, items));
    Ok(machine.finish(occupancy))
}

pub fn find_kernel<'a>(module: &'a Module, name: &str) -> Result<&'a Kernel, Error> {
    module.kernels.iter().find(|kernel| kernel.name == name).ok_or_else(|| {
        let names: Vec<_> = module.kernels.iter().take(8).map(|kernel| kernel.name.as_str()).collect();
        Error::Launch(match module.kernels.len() - names.len() {
            _ if names.is_empty() => "the code object describes no kernel; its triple must name `amdhsa`".to_owned(),
            0 => format!("there is no kernel `{name}`, only {}", names.join(", ")),
            more => format!("there is no kernel `{name}`, only {} and {more} more", names.join(", ")),
        })
    })
}

fn check_grid(kernel: &Kernel, launch: &Launch) -> Result<(), Error> {
    let (name, items, limit) = (&kernel.name, launch.group_items(), kernel.max_group_items.min(MAX_GROUP_ITEMS));
    let extent = |axis: usize| u64::from(launch.groups[axis]) * u64::from(launch.group_size[axis]);
    let problem = match &kernel.required_group_size {
        Some(size) if *size != launch.group_size.map(u64::from) => format!("`{name}` requires groups of {size:?}"),
        _ if items > limit => format!("a group of `{name}` has at most {limit} work-items, not {items}"),
        _ if (0..3).any(|axis| !(1..1 << 32).contains(&extent(axis))) => {
            format!("each dimension of the grid must have 1 to {} work-items", u32::MAX)
        }
        _ => return Ok(()),
    };
    Err(Error::Launch(problem))
}

fn check_descriptor(descriptor: Descriptor, target: &Target) -> Result<(), Error> {
    let enabled: u16 = descriptor.user_sgprs().map(dwords).sum::<u16>() + descriptor.preloaded.0;
    let system = (0..3).filter(|&axis| descriptor.enables_group_id(axis)).count() as u16
        + u16::from(descriptor.enables_group_info());
    let needs_sixteen = target.has(Features::USER_SGPR_INIT16_BUG) && target.wave == WaveSize::Wave32;
    let problem = if !descriptor.entry.is_multiple_of(256) {
        "its code is not aligned to 256 bytes"
    } else if enabled > descriptor.user_sgpr_count() {
        "it enables more user SGPRs than it counts"
    } else if needs_sixteen && descriptor.user_sgpr_count() + system < 16 {
        "in wave32 this processor needs user and system SGPRs to total 16"
    } else if target.has(Features::SGPR_INIT_BUG) && descriptor.resources.sgprs(target) != Some(96) {
        "this processor needs exactly 96 SGPRs"
    } else if target.has(Features::UNIFIED_VGPR_FILE) && descriptor.accum_offset > descriptor.resources.vgprs(target) {
        "its AGPRs start beyond its registers"
    } else if descriptor.scratch_bytes > target.max_scratch_bytes() {
        "it asks for more scratch than a wave can have"
    } else {
        return Ok(());
    };
    Err(Error::Load(format!("the kernel descriptor is invalid: {problem}")))
}

fn dwords(sgpr: UserSgpr) -> u16 {
    match sgpr {
        UserSgpr::ScratchResource => 4,
        UserSgpr::ScratchSize => 1,
        _ => 2,
    }
}

/// One wave's place in a dispatch.
struct Start<'a> {
    descriptor: Descriptor,
    target: &'a Target,
    launch: &'a Launch,
    group: [u32; 3],
    index: u32,
    scratch_offset: u32,
}

impl Start<'_> {
    /// Returns the number after them.
    fn set_user_sgprs(&self, registers: &mut Registers) -> u16 {
        self.descriptor.user_sgprs().fold(0, |next, sgpr| {
            let values: &[u32] = match sgpr {
                UserSgpr::ScratchResource => &scratch_resource(self.target.wave, 0),
                UserSgpr::DispatchPointer => &words(address::DISPATCH_PACKET),
                UserSgpr::QueuePointer => &words(address::QUEUE),
                UserSgpr::KernargPointer => &words(address::KERNARG),
                UserSgpr::DispatchId => &words(dispatch::DISPATCH_ID),
                UserSgpr::FlatScratchInit if self.target.has(Features::FLAT_SCRATCH_IS_OFFSET) => {
                    &[0, self.descriptor.scratch_bytes]
                }
                UserSgpr::FlatScratchInit => &words(SCRATCH_BASE),
                UserSgpr::ScratchSize => &[self.descriptor.scratch_bytes],
            };
            set_sgprs(registers, next, values)
        })
    }

    fn set_system_sgprs(&self, registers: &mut Registers) {
        let Self { descriptor, target, .. } = *self;
        registers.set_scalar(Reg::MODE, descriptor.resources.mode(target).0);
        let ids = [0, 1, 2].map(|axis| descriptor.enables_group_id(axis).then_some(self.group[axis]));
        let mut next = descriptor.user_sgpr_count();
        if target.has(Features::ARCHITECTED_WORKGROUP_IDS) {
            let [x, y, z] = ids.map(Option::unwrap_or_default);
            registers.set_scalar(Reg::ttmp(9), x);
            registers.set_scalar(Reg::ttmp(7), y & 0xffff | z << 16);
            registers.set_scalar(Reg::ttmp(8), self.index << 25);
        } else {
            next = ids.into_iter().flatten().fold(next, |next, id| set_sgprs(registers, next, &[id]));
        }
        if descriptor.enables_group_info() {
            let waves = (self.launch.group_items() as u32).div_ceil(target.wave.lanes());
            let (is_first_wave, wave_id, ordered_append_term) = (self.index == 0, self.index, self.index);
            let info = u32::from(is_first_wave) << 31 | wave_id << 20 | ordered_append_term << 6 | waves;
            next = set_sgprs(registers, next, &[info]);
        }
        if target.has(Features::ARCHITECTED_SCRATCH) {
            registers.set_pair(Reg::FLAT_SCRATCH_LO, SCRATCH_BASE + u64::from(self.scratch_offset));
        } else if descriptor.enables_scratch() {
            set_sgprs(registers, next, &[self.scratch_offset]);
        }
    }

    /// Enables the lanes that have a work-item, and gives them their ids.
    fn set_lanes(&self, registers: &mut Registers) {
        let first = self.index * self.target.wave.lanes();
        let lanes = (self.launch.group_items() as u32 - first).min(self.target.wave.lanes());
        registers.set_pair(Reg::EXEC_LO, low_lanes(lanes));
        let [width, height, _] = self.launch.group_size;
        for (lane, item) in (first..first + lanes).enumerate() {
            let ids = &[item % width, item / width % height, item / width / height][..self.descriptor.item_id_axes()];
            if self.target.has(Features::PACKED_WORKITEM_IDS) {
                registers.vector_mut(Reg::vgpr(0))[lane] = ids.iter().rfold(0, |packed, id| packed << 10 | id);
            } else {
                (0..).zip(ids).for_each(|(axis, &id)| registers.vector_mut(Reg::vgpr(axis))[lane] = id);
            }
        }
    }
}
