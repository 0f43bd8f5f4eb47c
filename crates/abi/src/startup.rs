//! The registers that the hardware fills before a kernel or shader starts.

use cranelift_entity::EntityRef;
use gcnc_ir::{
    CallingConv, Error, Function, Global, GlobalId, GlobalKind, Module, ParamFlags, Result, Symbol, Type, Value,
    Variable,
};
use gcnc_target::{Features, Os, Reg, RegRange, Target, WaveSize};

use crate::{GroupSize, Inputs, KernelArguments, Summary, register_count};

/// The inputs that a dispatch copies into the first SGPRs, ahead of those that the hardware computes.
const USER_INPUTS: Inputs = Inputs::from_bits_truncate(Inputs::WORKGROUP_ID_X.bits() - 1);
const WORKGROUP_IDS: Inputs = Inputs::WORKGROUP_ID_X.union(Inputs::WORKGROUP_ID_Y).union(Inputs::WORKGROUP_ID_Z);
/// The fewest SGPRs that a wave may start with, where `USER_SGPR_INIT16_BUG` applies.
const FEWEST_STARTUP_SGPRS: u16 = 16;
/// Stages that the hardware merges with the one before have the scratch offset among their arguments.
const MERGED_STAGE_WAVE_OFFSET: Reg = Reg::sgpr(5);
const MAX_USER_SGPRS: u16 = 16;
const PIXEL_INPUT_COUNT: u32 = 16;

/// What a kernel or shader finds in its registers.
#[derive(Clone, Debug)]
pub struct Startup {
    /// The implicit inputs that the descriptor asks for.
    pub enabled: Inputs,
    /// The SGPRs that come from the dispatch, with any padding.
    pub user_sgprs: u16,
    /// The last of those, which mirror the start of a kernel's arguments.
    pub preloaded: Option<RegRange>,
    /// The SGPRs and VGPRs that hold inputs, the scratch wave offset aside.
    pub sgprs: u16,
    pub vgprs: u16,
    /// Where the wave's offset into scratch arrives, if scratch is on and the hardware does not add it by itself.
    pub wave_offset: Option<Reg>,
    /// The first register of each argument of a shader; `None` for a pixel input that is switched off.
    pub arguments: Vec<Option<Reg>>,
    pub pixel_inputs: Option<PixelInputs>,
}

/// One bit for each of a pixel shader's first 16 vector arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PixelInputs {
    /// `SPI_PS_INPUT_ADDR`: it has VGPRs.
    pub allocated: u32,
    /// `SPI_PS_INPUT_ENA`: the hardware fills them.
    pub enabled: u32,
}

impl Startup {
    pub(crate) fn of_kernel(
        target: &Target,
        function: &Function,
        inputs: Inputs,
        arguments: &KernelArguments,
        group: GroupSize,
    ) -> Self {
        let has_descriptor = matches!(target.os, Os::AmdHsa | Os::Mesa3d);
        let sets_up_scratch = !target.has(Features::ARCHITECTED_SCRATCH);
        let mut enabled = inputs & (USER_INPUTS | WORKGROUP_IDS) | Inputs::WORKGROUP_ID_X | Inputs::WORKITEM_ID_X;
        enabled.remove(Inputs::DRIVER_TABLE);
        enabled.set(Inputs::SCRATCH_DESCRIPTOR, has_descriptor && sets_up_scratch);
        if !(has_descriptor && sets_up_scratch && target.has(Features::FLAT)) {
            enabled.remove(Inputs::FLAT_SCRATCH);
        }
        if !arguments.explicit.is_empty() || inputs.contains(Inputs::HIDDEN_ARGUMENTS) {
            enabled |= Inputs::KERNARG_PTR;
        }
        // The hardware gives the ids of the first one, two or three axes.
        let is_read = |&axis: &usize| inputs.contains(Inputs::WORKITEM_IDS[axis]) && group.max_id(axis) > 0;
        let axes = 1 + (0..3).rfind(is_read).unwrap_or(0);
        enabled.extend(Inputs::WORKITEM_IDS[..axes].iter().copied());

        let system_sgprs =
            if target.has(Features::ARCHITECTED_WORKGROUP_IDS) { 0 } else { dwords(enabled & WORKGROUP_IDS) };
        let mut user_sgprs = dwords(enabled & USER_INPUTS);
        let can_preload = target.has(Features::KERNARG_PRELOAD) && target.os == Os::AmdHsa;
        let wanted =
            can_preload.then(|| preloadable_dwords(function, arguments, MAX_USER_SGPRS - user_sgprs)).flatten();
        let preloaded = wanted.map(|dwords| RegRange::new(Reg::sgpr(user_sgprs), dwords));
        user_sgprs += u16::from(wanted.unwrap_or(0));
        if target.has(Features::USER_SGPR_INIT16_BUG) && target.wave == WaveSize::Wave32 {
            user_sgprs = user_sgprs.max(FEWEST_STARTUP_SGPRS - system_sgprs);
        }
        let sgprs = user_sgprs + system_sgprs;
        Self {
            enabled,
            user_sgprs,
            preloaded,
            sgprs,
            vgprs: if target.has(Features::PACKED_WORKITEM_IDS) { 1 } else { axes as u16 },
            wave_offset: sets_up_scratch.then(|| Reg::sgpr(sgprs)),
            arguments: Vec::new(),
            pixel_inputs: None,
        }
    }

    /// `inreg` arguments fill SGPRs in order, and the others VGPRs.
    pub(crate) fn of_shader(module: &Module, summary: &Summary, target: &Target) -> Result<Self> {
        let function = module.function(summary.function()).expect("a shader is a function");
        let enabled = if target.os == Os::AmdHsa { Inputs::empty() } else { summary.inputs & Inputs::DRIVER_TABLE };
        let pixel_inputs =
            (function.calling_conv == CallingConv::Pixel).then(|| PixelInputs::of(function, summary, target));
        let mut sgprs = u64::from(dwords(enabled));
        let mut vgprs = if pixel_inputs.is_some_and(|(_, is_forced)| is_forced) { 2 } else { 0 };
        let mut vector_index = 0;
        let mut arguments = Vec::with_capacity(function.params.len());
        for param in &function.params {
            let count = register_count(&module.types, param.ty, target);
            let (next, limit, register): (_, _, fn(u16) -> Reg) = if param.attrs.flags.contains(ParamFlags::IN_REG) {
                (&mut sgprs, target.processor.sgprs - 1, Reg::sgpr)
            } else {
                vector_index += 1;
                if pixel_inputs.is_some_and(|(inputs, is_forced)| inputs.skips(vector_index - 1, is_forced)) {
                    arguments.push(None);
                    continue;
                }
                (&mut vgprs, Reg::VGPRS, Reg::vgpr)
            };
            if next.saturating_add(count) > limit.into() {
                let global = &module.globals[summary.function()];
                return Err(Error::new(
                    global.loc,
                    format!("the arguments of `{}` do not fit in registers", global.name),
                ));
            }
            arguments.push((count > 0).then(|| register(*next as u16)));
            *next += count;
        }
        let is_merged = Self::is_merged_stage(function.calling_conv, target);
        let wave_offset = if is_merged { MERGED_STAGE_WAVE_OFFSET } else { Reg::sgpr(sgprs as u16) };
        Ok(Self {
            enabled,
            user_sgprs: sgprs as u16,
            preloaded: None,
            sgprs: sgprs as u16,
            vgprs: vgprs as u16,
            wave_offset: (!target.has(Features::ARCHITECTED_SCRATCH)).then_some(wave_offset),
            arguments,
            pixel_inputs: pixel_inputs.map(|(inputs, _)| inputs),
        })
    }

    /// Whether a kernel's argument of this type is taken from [`Startup::preloaded`], if it lies there.
    pub fn can_preload(ty: Type) -> bool {
        !ty.is_aggregate() && !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64)
    }

    /// Whether the hardware runs the stage before this one in the same wave, as it has done since gfx9.
    pub fn is_merged_stage(stage: CallingConv, target: &Target) -> bool {
        matches!(stage, CallingConv::Hull | CallingConv::Geometry) && target.has(Features::MERGED_SHADER_STAGES)
    }

    /// The first SGPR of one user input or work-group id, if it is enabled.
    pub fn sgpr_of(&self, input: Inputs) -> Option<Reg> {
        let before = self.enabled & Inputs::from_bits_truncate(input.bits() - 1);
        let number =
            if USER_INPUTS.contains(input) { dwords(before) } else { self.user_sgprs + dwords(before & WORKGROUP_IDS) };
        (self.enabled & (USER_INPUTS | WORKGROUP_IDS)).contains(input).then(|| Reg::sgpr(number))
    }
}

impl PixelInputs {
    const PERSPECTIVE: u32 = 0xf;
    const BARYCENTRIC: u32 = 0x7f;
    const POSITION_W: u32 = 1 << 11;

    /// Also says whether the first input had to be switched on, only to keep the hardware from hanging.
    fn of(function: &Function, summary: &Summary, target: &Target) -> (Self, bool) {
        let in_vgprs = function.params.iter().enumerate().filter(|(_, p)| !p.attrs.flags.contains(ParamFlags::IN_REG));
        let mut enabled = 0;
        for (bit, (index, _)) in (0..PIXEL_INPUT_COUNT).zip(in_vgprs) {
            enabled |= u32::from(summary.used_arguments.contains(Value::new(index))) << bit;
        }
        let mut allocated = enabled | function.attrs.pixel_inputs_allocated.unwrap_or(0);
        let is_forced = Self::would_hang(allocated);
        if is_forced {
            allocated |= 1;
            enabled |= 1;
        }
        // Mesa patches the enable bits when it links the shader's parts. PAL takes them as they are.
        if target.os == Os::AmdPal && Self::would_hang(enabled) {
            enabled |= 1 << allocated.trailing_zeros();
        }
        (Self { allocated, enabled }, is_forced)
    }

    fn would_hang(bits: u32) -> bool {
        bits & Self::BARYCENTRIC == 0 || bits & Self::PERSPECTIVE == 0 && bits & Self::POSITION_W != 0
    }

    /// Whether the vector argument of this index takes no registers of its own.
    fn skips(self, index: u32, is_forced: bool) -> bool {
        index < PIXEL_INPUT_COUNT && (self.allocated >> index & 1 == 0 || index == 0 && is_forced)
    }
}

/// The dwords of as many leading `inreg` scalars as `room` SGPRs hold.
fn preloadable_dwords(function: &Function, arguments: &KernelArguments, room: u16) -> Option<u8> {
    let is_wanted = |param: &gcnc_ir::Param| {
        Startup::can_preload(param.ty)
            && param.attrs.flags & (ParamFlags::IN_REG | ParamFlags::BY_REF) == ParamFlags::IN_REG
    };
    let leading = function.params.iter().zip(&arguments.explicit).take_while(|(param, _)| is_wanted(param));
    let ends = leading.map(|(_, argument)| (argument.offset + argument.bytes).div_ceil(4));
    ends.take_while(|&end| end <= room.into()).last().map(|end| end as u8)
}

fn dwords(inputs: Inputs) -> u16 {
    inputs.iter().map(|input| u16::from(input.dwords())).sum()
}

/// Declares the symbols that a loader replaces by the address of scratch, if this target's shaders may need them.
pub(crate) fn declare_scratch_symbols(module: &mut Module, target: &Target) -> Option<[GlobalId; 2]> {
    let needs_them = |function: &Function| match target.os {
        Os::None => function.calling_conv.is_entry(),
        Os::AmdHsa | Os::Mesa3d => function.calling_conv.is_shader(),
        Os::AmdPal => false,
    };
    if target.has(Features::ARCHITECTED_SCRATCH) || !module.functions().any(|(_, function)| needs_them(function)) {
        return None;
    }
    Some([b"SCRATCH_RSRC_DWORD0", b"SCRATCH_RSRC_DWORD1"].map(|name| {
        let variable = Variable {
            ty: Type::I32,
            is_constant: true,
            externally_initialized: false,
            initializer: None,
            fixed_address: None,
        };
        let declaration = Global::new(Symbol::new(name.as_slice()), GlobalKind::Variable(variable));
        module.find(name).unwrap_or_else(|| module.globals.push(declaration))
    }))
}
