//! The state in which a wave starts: as the hardware sets it for a kernel or a shader, or a caller for a function.

mod function;
mod kernarg;
mod kernel;
mod shader;
mod values;

use gcnc_launch::signature::{Convention, Signature};
use gcnc_launch::{Launch, dispatch};
use gcnc_target::{Features, Reg, Target, WaveSize};

pub use kernel::{find_kernel, run_kernel};

use crate::fault::Error;
use crate::load::Module;
use crate::memory::{Constants, Memory, SCRATCH_RESOURCE};
use crate::program::{Options, Run};
use crate::registers::Registers;

pub fn call(module: &Module, launch: &Launch, signature: &Signature, options: &Options) -> Result<Run, Error> {
    let function = module.image.functions.iter().find(|function| function.name == launch.entry);
    let function = function.ok_or_else(|| Error::Launch(format!("there is no function `{}`", launch.entry)))?;
    let wave = if signature.wave_size == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
    let target = with_wave_size(module.target, wave)?;
    if !(1..=wave.lanes()).contains(&launch.group_size[0]) {
        return Err(Error::Launch(format!("a call has 1 to {} lanes, not {}", wave.lanes(), launch.group_size[0])));
    }
    check_argument_count(launch, signature.params.len())?;
    match signature.convention {
        Convention::Function => function::run(module, target, function, launch, signature, options),
        Convention::PixelShader => shader::run(module, target, function, launch, signature, options),
    }
}

fn with_wave_size(target: Target, wave: WaveSize) -> Result<Target, Error> {
    if wave == WaveSize::Wave32 && !target.has(Features::WAVE32) {
        return Err(Error::Launch(format!("{} has no wave32 mode", target.processor.name)));
    }
    Ok(Target { wave, ..target })
}

fn check_argument_count(launch: &Launch, expected: usize) -> Result<(), Error> {
    if launch.args.len() != expected {
        return Err(Error::Launch(format!("`{}` takes {expected} arguments, not {}", launch.entry, launch.args.len())));
    }
    Ok(())
}

/// The addresses of the local arguments and the size of LDS, if the processor has that much.
fn lds_layout(launch: &Launch, static_size: u32, target: &Target) -> Result<(Vec<u64>, u32), Error> {
    let (addresses, size) = launch.lds_layout(static_size);
    let (name, limit) = (target.processor.name, target.processor.lds_bytes);
    if size > limit.into() {
        return Err(Error::Launch(format!("the launch needs {size} bytes of LDS, and {name} has {limit}")));
    }
    Ok((addresses, size as u32))
}

/// The memory of a run with `scratch` bytes for each lane.
fn memory<'a>(
    module: &'a Module,
    target: &Target,
    launch: &Launch,
    buffers: Vec<Vec<u8>>,
    kernarg: Vec<u8>,
    scratch: u32,
    lds: u32,
) -> Memory<'a> {
    let scratch = scratch.min(target.max_scratch_bytes()).next_multiple_of(4);
    let constants = Constants { packet: dispatch::packet(launch, scratch, lds), queue: dispatch::queue(), kernarg };
    Memory::new(&module.image, target, buffers, constants, (scratch * target.wave.lanes()).into())
}

/// The buffer descriptor for the scratch that starts `offset` bytes into the dispatch's.
fn scratch_resource(wave: WaveSize, offset: u32) -> [u32; 4] {
    const DWORD_ELEMENTS: u32 = 1 << 19;
    const ADD_LANE_TO_INDEX: u32 = 1 << 23;
    const RAW_BOUNDS_CHECK: u32 = 3 << 28;
    let [low, high] = words(SCRATCH_RESOURCE + u64::from(offset));
    let index_stride = (wave.lanes() / 8).ilog2() << 21;
    [low, high, u32::MAX, DWORD_ELEMENTS | index_stride | ADD_LANE_TO_INDEX | RAW_BOUNDS_CHECK]
}

fn words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// Sets consecutive SGPRs, and returns the number after them.
fn set_sgprs(registers: &mut Registers, first: u16, values: &[u32]) -> u16 {
    for (number, &value) in (first..).zip(values) {
        registers.set_scalar(Reg::sgpr(number), value);
    }
    first + values.len() as u16
}

fn low_lanes(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}
