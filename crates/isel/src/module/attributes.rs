//! What a function's attributes say about its work-groups, registers and floating-point mode.

use gcnc_ir::{CallingConv, Error, Function, Result, Span};
use gcnc_mir::{Convention, FloatMode, RegisterBudget};
use gcnc_target::{Features, Target};

use super::RegisterLimits;

/// The most work-items that a work-group can have.
const MAX_GROUP_SIZE: u32 = 1024;
/// A limit from an attribute is raised to these, below which the widest instructions and spill code do not fit.
const FEWEST_REGISTERS: RegisterFloor = RegisterFloor { sgprs: 24, vgprs: 24 };
/// The calling convention names registers up to these.
const FEWEST_WITH_CALLS: RegisterFloor = RegisterFloor { sgprs: 48, vgprs: 48 };

struct RegisterFloor {
    sgprs: u16,
    vgprs: u16,
}

/// The work-groups that a function may run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupSize {
    /// The most work-items in all.
    pub max: u32,
    /// The size along each axis, if `reqd_work_group_size` fixes it.
    pub required: Option<[u32; 3]>,
}

impl GroupSize {
    pub(super) fn of(function: &Function, target: &Target, span: Span) -> Result<Self> {
        let required = function.metadata.as_ref().and_then(|metadata| metadata.required_work_group_size);
        let is_graphics = function.calling_conv.is_shader() && function.calling_conv != CallingConv::Compute;
        let default = if is_graphics { target.wave.lanes() } else { MAX_GROUP_SIZE };
        // As in LLVM, a range that no work-group can satisfy says nothing.
        let stated = match pair(function, "amdgpu-flat-work-group-size") {
            Some((min, Some(max))) if (1..=max).contains(&min) && max <= MAX_GROUP_SIZE => max,
            _ => default,
        };
        match required.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)) {
            None => Ok(Self { max: stated, required }),
            Some(max @ 1..=MAX_GROUP_SIZE) => Ok(Self { max, required }),
            Some(size) => Err(Error::new(
                span,
                format!("`reqd_work_group_size` asks for {size} work-items, but a group has 1 to {MAX_GROUP_SIZE}"),
            )),
        }
    }

    /// The largest work-item id along `axis`.
    pub fn max_id(self, axis: usize) -> u32 {
        self.required.map_or(self.max, |sizes| sizes[axis]) - 1
    }
}

pub(super) fn convention(function: &Function) -> Convention {
    let flag = |name, default| pair(function, name).map_or(default, |(value, _)| value != 0);
    match function.calling_conv {
        CallingConv::Kernel => Convention::Kernel,
        CallingConv::Pixel => Convention::PixelShader {
            exports_colour: flag("amdgpu-color-export", true),
            exports_depth: flag("amdgpu-depth-export", false),
        },
        CallingConv::Gfx => Convention::CallableGfx,
        CallingConv::C | CallingConv::Fast | CallingConv::Cold => Convention::Callable,
        _ => Convention::Shader,
    }
}

pub(super) fn float_mode(function: &Function, target: &Target) -> FloatMode {
    // The hardware could flush inputs and results apart, but keeping denormals is always allowed.
    let flushes = |mode: &str| mode.split(',').all(|part| matches!(part, "preserve-sign" | "positive-zero"));
    let flushes_f16_f64 = function.attrs.get("denormal-fp-math").is_some_and(flushes);
    let ieee = function.attrs.get("amdgpu-ieee").map_or(!function.calling_conv.is_shader(), |value| value == "true");
    FloatMode {
        flushes_f32: function.attrs.get("denormal-fp-math-f32").map_or(flushes_f16_f64, flushes),
        flushes_f16_f64,
        ieee: ieee && target.has(Features::IEEE_MODE),
    }
}

pub(super) fn budget(
    function: &Function,
    target: &Target,
    group_size: GroupSize,
    lds_bytes: u32,
    makes_calls: bool,
    limits: RegisterLimits,
) -> RegisterBudget {
    let most_waves = target.processor.max_waves_per_simd;
    let needed_waves = target.waves_for_group(group_size.max);
    let (fewest_waves, useful_waves) = match pair(function, "amdgpu-waves-per-eu") {
        Some((min, max)) if (1..=max.unwrap_or(min)).contains(&min) && max.unwrap_or(min) <= most_waves.into() => {
            (needed_waves.max(min as u8), needed_waves.max(max.map_or(most_waves, |max| max as u8)))
        }
        _ => (needed_waves, most_waves),
    };
    let floor = if makes_calls || !function.calling_conv.is_entry() { FEWEST_WITH_CALLS } else { FEWEST_REGISTERS };
    let limit = |name, for_waves: u16, floor: u16, forced: Option<u16>| {
        let stated = pair(function, name).and_then(|(count, _)| u16::try_from(count).ok()).filter(|&count| count > 0);
        for_waves.min(stated.unwrap_or(u16::MAX)).max(floor).min(forced.unwrap_or(u16::MAX))
    };
    RegisterBudget {
        sgprs: limit("amdgpu-num-sgpr", target.max_sgprs(fewest_waves), floor.sgprs, limits.sgprs),
        vgprs: limit("amdgpu-num-vgpr", target.max_vgprs(fewest_waves), floor.vgprs, limits.vgprs),
        useful_waves: useful_waves.min(target.waves_with_lds(lds_bytes, group_size.max)),
    }
}

/// An attribute whose value is one number, or two with a comma between.
pub(super) fn pair(function: &Function, name: &str) -> Option<(u32, Option<u32>)> {
    let mut numbers = function.attrs.get(name)?.split(',').map(str::trim).map(|text| match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    });
    Some((numbers.next()??, numbers.next().flatten()))
}
