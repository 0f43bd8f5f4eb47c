//! What a function's attributes say about its work-groups, registers and floating-point mode.

use gcnc_ir::{Bounds, CallingConv, DenormalKind, DenormalMode, Error, Function, Loc, Result};
use gcnc_mir::{Convention, Denormals, FloatMode, Flush, RegisterBudget};
use gcnc_target::{Features, Target};

use crate::RegisterLimits;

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
    pub fn of(function: &Function, target: &Target, loc: Loc) -> Result<Self> {
        let required = function.metadata.as_ref().and_then(|metadata| metadata.required_work_group_size);
        let is_graphics = function.calling_conv.is_shader() && function.calling_conv != CallingConv::Compute;
        let default = if is_graphics { target.wave.lanes() } else { MAX_GROUP_SIZE };
        let legacy = function.attrs.legacy_max_work_group_size.map(|max| Bounds { min: 1, max: Some(max) });
        // As in LLVM, a range that no work-group can satisfy says nothing.
        let stated = match function.attrs.work_group_size.or(legacy) {
            Some(Bounds { min, max: Some(max) }) if (1..=max).contains(&min) && max <= MAX_GROUP_SIZE => max,
            _ => default,
        };
        match required.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)) {
            None => Ok(Self { max: stated, required }),
            Some(max @ 1..=MAX_GROUP_SIZE) => Ok(Self { max, required }),
            Some(size) => Err(Error::new(
                loc,
                format!("`reqd_work_group_size` asks for {size} work-items, but a group has 1 to {MAX_GROUP_SIZE}"),
            )),
        }
    }

    /// The largest work-item id along `axis`.
    pub fn max_id(self, axis: usize) -> u32 {
        self.required.map_or(self.max, |sizes| sizes[axis]) - 1
    }
}

pub(crate) fn convention(function: &Function) -> Convention {
    match function.calling_conv {
        CallingConv::Kernel => Convention::Kernel,
        CallingConv::Pixel => Convention::PixelShader {
            exports_colour: function.attrs.exports_colour.unwrap_or(true),
            exports_depth: function.attrs.exports_depth.unwrap_or(false),
        },
        CallingConv::Gfx => Convention::CallableGfx,
        CallingConv::C | CallingConv::Fast | CallingConv::Cold => Convention::Callable,
        _ => Convention::Shader,
    }
}

pub(crate) fn float_mode(function: &Function, target: &Target) -> FloatMode {
    let attrs = &function.attrs;
    let has_mode_bits = target.has(Features::IEEE_MODE);
    FloatMode {
        f32: denormals(attrs.denormals_f32()),
        f16_f64: denormals(attrs.denormals_f16_f64()),
        ieee: has_mode_bits && attrs.ieee.unwrap_or(!function.calling_conv.is_shader()),
        clamp_keeps_nan: has_mode_bits && attrs.dx10_clamp == Some(false),
    }
}

fn denormals(mode: DenormalMode) -> Denormals {
    let flush = |kind| match kind {
        // The hardware cannot flush to a positive zero. A result need not be flushed, and the mode is refused for
        // operands.
        DenormalKind::Ieee | DenormalKind::PositiveZero => Flush::Never,
        DenormalKind::PreserveSign => Flush::Always,
        DenormalKind::Dynamic => Flush::Dynamic,
    };
    Denormals { inputs: flush(mode.input), outputs: flush(mode.output) }
}

pub(crate) fn budget(
    function: &Function,
    target: &Target,
    group_size: GroupSize,
    lds_bytes: u32,
    makes_calls: bool,
    limits: RegisterLimits,
) -> RegisterBudget {
    let (fewest_waves, useful_waves) = wave_bounds(function, target, group_size);
    let floor = if makes_calls || !function.calling_conv.is_entry() { FEWEST_WITH_CALLS } else { FEWEST_REGISTERS };
    let limit = |stated: Option<u32>, for_waves: u16, floor: u16, forced: Option<u16>| {
        let stated = stated.and_then(|count| u16::try_from(count).ok()).filter(|&count| count > 0);
        for_waves.min(stated.unwrap_or(u16::MAX)).max(floor).min(forced.unwrap_or(u16::MAX))
    };
    // The attribute counts one file. Where two share their registers, either may have those of both.
    let files = if target.has(Features::UNIFIED_VGPR_FILE) { 2 } else { 1 };
    let stated = function.attrs.max_vgprs.map(|count| count.saturating_mul(files));
    let vgprs = limit(stated, target.max_vgprs(fewest_waves), floor.vgprs, limits.vgprs);
    let stated_agprs = match stated.filter(|&count| count > 0) {
        Some(count) if files == 2 => count.saturating_sub(vgprs.into()),
        stated => stated.unwrap_or(u32::MAX),
    };
    let agprs = u32::from(target.max_agprs(fewest_waves, vgprs)).min(stated_agprs) as u16;
    RegisterBudget {
        sgprs: limit(function.attrs.max_sgprs, target.max_sgprs(fewest_waves), floor.sgprs, limits.sgprs),
        vgprs,
        agprs: agprs.min(limits.vgprs.unwrap_or(u16::MAX)),
        useful_waves: useful_waves.min(target.waves_with_lds(lds_bytes, group_size.max)),
    }
}

/// The fewest waves that a SIMD must hold, and the most that are worth saving registers for. As in LLVM, a range in
/// `amdgpu-waves-per-eu` that the processor cannot meet says nothing.
fn wave_bounds(function: &Function, target: &Target, group_size: GroupSize) -> (u8, u8) {
    let (needed, most) = (target.waves_for_group(group_size.max), target.processor.max_waves_per_simd);
    let Some(Bounds { min, max }) = function.attrs.waves_per_simd else { return (needed, most) };
    let max = max.unwrap_or(most.into());
    if min == 0 || min > max || max > most.into() {
        return (needed, most);
    }
    (needed.max(min as u8), needed.max(max as u8))
}
