//! The register settings that graphics drivers take from a compiler: Mesa's `.AMDGPU.config` and PAL's metadata.

use gcnc_target::{Features, WaveSize};
use rmpv::Value;

use crate::msgpack::map;
use crate::{FunctionDefinition, FunctionKind, Inputs, Module, Stage};

// Registers, by their byte addresses. Each stage's `PGM_RSRC2` follows its `PGM_RSRC1`.
const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const SPI_PS_INPUT_ENA: u32 = 0x2_86cc;
const SPI_PS_INPUT_ADDR: u32 = 0x2_86d0;
const SPI_PS_IN_CONTROL: u32 = 0x2_86d8;
const SPI_TMPRING_SIZE: u32 = 0x2_86e8;
const VGT_SHADER_STAGES_EN: u32 = 0x2_8b54;
// Two numbers that Mesa reads as if they were registers.
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;

struct StageInfo {
    name: &'static str,
    rsrc1: u32,
    /// The bits of `PGM_RSRC1` that ask for ordered memory returns, and for WGP mode.
    ordered: u32,
    wgp_mode: u32,
    /// The register and bit that ask for wave32.
    wave32: Option<(u32, u32)>,
}

fn info(stage: Stage) -> StageInfo {
    let (name, rsrc1, ordered, wgp_mode, wave32) = match stage {
        Stage::Local => ("ls", 0xb528, 0, 0, None),
        Stage::Hull => ("hs", 0xb428, 1 << 24, 1 << 26, Some((VGT_SHADER_STAGES_EN, 1 << 21))),
        Stage::Export => ("es", 0xb328, 0, 0, None),
        Stage::Geometry => ("gs", 0xb228, 1 << 25, 1 << 27, Some((VGT_SHADER_STAGES_EN, 1 << 22))),
        Stage::Vertex => ("vs", 0xb128, 1 << 27, 0, Some((VGT_SHADER_STAGES_EN, 1 << 23))),
        Stage::Pixel => ("ps", 0xb028, 1 << 25, 0, Some((SPI_PS_IN_CONTROL, 1 << 15))),
        Stage::Compute => ("cs", 0xb848, 3 << 30, 1 << 29, Some((COMPUTE_DISPATCH_INITIATOR, 1 << 15))),
    };
    StageInfo { name, rsrc1, ordered, wgp_mode, wave32 }
}

/// The settings that both drivers want. `None` for a function that is only called.
fn program_registers(function: &FunctionDefinition) -> Option<(Stage, Vec<(u32, u32)>)> {
    let (stage, inputs, user_sgprs, last_id) = match &function.kind {
        FunctionKind::Callable => return None,
        FunctionKind::Kernel(kernel) => (Stage::Compute, kernel.inputs, kernel.user_sgprs, kernel.last_workitem_id),
        FunctionKind::Shader(shader) => (shader.stage, shader.inputs, shader.user_sgprs, 0),
    };
    let (target, mode, info) = (&function.code.target, function.code.float_mode, info(stage));
    let mut rsrc1 = function.register_blocks() | u32::from(mode.denormal_bits()) << 16;
    if target.has(Features::IEEE_MODE) {
        rsrc1 |= u32::from(!mode.clamp_keeps_nan) << 21 | u32::from(mode.ieee) << 23;
    }
    if target.has(Features::WGP_MODE) {
        rsrc1 |= info.ordered | if target.cu_mode { 0 } else { info.wgp_mode };
    }
    let mut rsrc2 = u32::from(inputs.contains(Inputs::SCRATCH));
    if stage == Stage::Compute {
        let ids = Inputs::WORKGROUP_ID_X | Inputs::WORKGROUP_ID_Y | Inputs::WORKGROUP_ID_Z | Inputs::WORKGROUP_INFO;
        rsrc2 |= u32::from(user_sgprs & 31) << 1 | u32::from((inputs & ids).bits());
        rsrc2 |= u32::from(last_id) << 11 | function.lds_blocks() << 15;
    } else if stage == Stage::Pixel {
        let is_fine = target.has(Features::FINE_PIXEL_LDS_GRANULE);
        rsrc2 |= (if is_fine { function.lds_blocks() } else { function.lds_blocks().div_ceil(2) }) << 8;
    }
    let mut registers = vec![(info.rsrc1, rsrc1), (info.rsrc1 + 4, rsrc2)];
    if let (FunctionKind::Shader(shader), Stage::Pixel) = (&function.kind, stage) {
        registers.push((SPI_PS_INPUT_ENA, shader.pixel_inputs_enabled));
        registers.push((SPI_PS_INPUT_ADDR, shader.pixel_inputs_allocated));
    }
    Some((stage, registers))
}

/// A function's pairs of register and value in `.AMDGPU.config`.
pub(crate) fn config(function: &FunctionDefinition) -> Vec<(u32, u32)> {
    let Some((stage, mut registers)) = program_registers(function) else { return Vec::new() };
    let (resources, target) = (&function.resources, &function.code.target);
    let wave_bytes = u64::from(resources.scratch_bytes) * u64::from(target.wave.lanes());
    let scratch_blocks = wave_bytes.div_ceil(target.processor.scratch_granule.into()) as u32;
    registers
        .push((if stage == Stage::Compute { COMPUTE_TMPRING_SIZE } else { SPI_TMPRING_SIZE }, scratch_blocks << 12));
    registers.extend([(SPILLED_SGPRS, resources.sgpr_spills), (SPILLED_VGPRS, resources.vgpr_spills)]);
    registers
}

/// PAL has one pipeline, in which the last function of each stage counts.
#[cold]
pub(crate) fn pal_metadata(module: &Module) -> Value {
    let mut stages: Vec<(Stage, &str, &FunctionDefinition, _)> = Vec::new();
    let mut callable = Vec::new();
    for (global, function) in module.functions() {
        let (name, resources) = (global.name.plain(), &function.resources);
        match program_registers(function) {
            Some((stage, registers)) => {
                stages.retain(|(earlier, ..)| *earlier != stage);
                stages.push((stage, name, function, registers));
            }
            None => callable.push((
                name,
                map([
                    (".backend_stack_size", resources.scratch_bytes.into()),
                    (".lds_size", resources.lds_bytes.into()),
                    (".sgpr_count", resources.total_sgprs(&module.target).into()),
                    (".stack_frame_size_in_bytes", resources.scratch_bytes.into()),
                    (".vgpr_count", resources.total_vgprs(&module.target).max(1).into()),
                ]),
            )),
        }
    }

    let mut registers = std::collections::BTreeMap::new();
    let mut hardware_stages = Vec::new();
    for (stage, name, function, own_registers) in stages {
        let (info, resources) = (info(stage), &function.resources);
        let wave32 = info.wave32.filter(|_| function.code.target.wave == WaveSize::Wave32);
        for (address, value) in own_registers.into_iter().chain(wave32) {
            *registers.entry(address / 4).or_insert(0) |= value;
        }
        let description = map([
            (".entry_point", format!("_amdgpu_{}_main", info.name).into()),
            (".entry_point_symbol", name.into()),
            (".scratch_memory_size", resources.scratch_bytes.next_multiple_of(16).into()),
            (".sgpr_count", resources.total_sgprs(&module.target).max(1).into()),
            (".vgpr_count", resources.total_vgprs(&module.target).max(1).into()),
        ]);
        hardware_stages.push((format!(".{}", info.name), description));
    }
    let registers = Value::Map(registers.into_iter().map(|(index, value)| (index.into(), value.into())).collect());
    let parts =
        [(".hardware_stages", map(hardware_stages)), (".registers", registers), (".shader_functions", map(callable))];
    let pipeline = map(parts
        .into_iter()
        .filter(|(key, part)| *key == ".registers" || part.as_map().is_some_and(|map| !map.is_empty())));
    map([("amdpal.pipelines", Value::Array(vec![pipeline]))])
}
