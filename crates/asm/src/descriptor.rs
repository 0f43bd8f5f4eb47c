//! The records from which the hardware starts a kernel: `amdhsa`'s descriptor and Mesa's `amd_kernel_code_t`.
//!
//! Each is a list of fields, which is printed as directives or packed into bytes.

use gcnc_target::{Align, Features, Processor, Target, WaveSize, first_agpr};

use crate::{FunctionDefinition, Inputs, Kernel};

pub(crate) const DESCRIPTOR_BYTES: usize = 64;
pub(crate) const DESCRIPTOR_ALIGN: Align = Align::from_log2(6);
/// Where a descriptor holds the distance to its kernel.
pub(crate) const ENTRY_OFFSET: u64 = 16;
pub(crate) const HEADER_BYTES: usize = 256;

pub(crate) struct Field {
    /// `None` for what the assembler works out from other directives.
    pub name: Option<&'static str>,
    pub value: u32,
    /// Its first bit. `None` for what only tells the assembler how to work out another field.
    bit: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Record(pub Vec<Field>);

impl Record {
    fn add(&mut self, name: &'static str, bit: usize, value: impl Into<u32>) {
        self.0.push(Field { name: Some(name), value: value.into(), bit: Some(bit) });
    }

    fn derived(&mut self, bit: usize, value: u32) {
        self.0.push(Field { name: None, value, bit: Some(bit) });
    }

    fn directive(&mut self, name: &'static str, value: impl Into<u32>) {
        self.0.push(Field { name: Some(name), value: value.into(), bit: None });
    }

    /// No field crosses a dword.
    pub fn pack(&self, bytes: usize) -> Vec<u8> {
        let mut dwords = vec![0_u32; bytes / 4];
        for field in &self.0 {
            if let Some(bit) = field.bit {
                dwords[bit / 32] |= field.value << (bit % 32);
            }
        }
        dwords.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

const RSRC3: usize = 44 * 8;
// The first bits of the words that both records have at the same place.
const RSRC1: usize = 48 * 8;
const RSRC2: usize = 52 * 8;
const PROPERTIES: usize = 56 * 8;

/// The descriptor's directive and the header's for each user SGPR, in the order of `Inputs`.
const USER_SGPRS: [[&str; 2]; 7] = [
    ["user_sgpr_private_segment_buffer", "enable_sgpr_private_segment_buffer"],
    ["user_sgpr_dispatch_ptr", "enable_sgpr_dispatch_ptr"],
    ["user_sgpr_queue_ptr", "enable_sgpr_queue_ptr"],
    ["user_sgpr_kernarg_segment_ptr", "enable_sgpr_kernarg_segment_ptr"],
    ["user_sgpr_dispatch_id", "enable_sgpr_dispatch_id"],
    ["user_sgpr_flat_scratch_init", "enable_sgpr_flat_scratch_init"],
    ["user_sgpr_private_segment_size", "enable_sgpr_private_segment_size"],
];

const SYSTEM_SGPRS: [[&str; 2]; 4] = [
    ["system_sgpr_workgroup_id_x", "enable_sgpr_workgroup_id_x"],
    ["system_sgpr_workgroup_id_y", "enable_sgpr_workgroup_id_y"],
    ["system_sgpr_workgroup_id_z", "enable_sgpr_workgroup_id_z"],
    ["system_sgpr_workgroup_info", "enable_sgpr_workgroup_info"],
];

/// The fields of `.amdhsa_kernel`, without their `.amdhsa_` prefix.
pub(crate) fn descriptor(function: &FunctionDefinition, kernel: &Kernel) -> Record {
    let (resources, target, mode) = (&function.resources, &function.code.target, function.code.float_mode);
    let mut record = Record::default();
    record.add("group_segment_fixed_size", 0, resources.lds_bytes);
    record.add("private_segment_fixed_size", 4 * 8, resources.scratch_bytes);
    record.add("kernarg_size", 8 * 8, kernel.kernarg_bytes);
    record.add("user_sgpr_count", RSRC2 + 1, kernel.user_sgprs);
    add_sgpr_inputs(&mut record, kernel.inputs, target, 0);
    if target.has(Features::KERNARG_PRELOAD) {
        record.add("user_sgpr_kernarg_preload_length", PROPERTIES + 16, kernel.preloaded_dwords);
    }
    if target.has(Features::WAVE32) {
        record.add("wavefront_size32", PROPERTIES + 10, target.wave == WaveSize::Wave32);
    }
    record.add("uses_dynamic_stack", PROPERTIES + 11, resources.has_dynamic_stack);
    let scratch = match target.has(Features::ARCHITECTED_SCRATCH) {
        true => "enable_private_segment",
        false => "system_sgpr_private_segment_wavefront_offset",
    };
    record.add(scratch, RSRC2, kernel.inputs.contains(Inputs::SCRATCH));
    record.add("system_vgpr_workitem_id", RSRC2 + 11, kernel.last_workitem_id);
    let vgprs = resources.total_vgprs(target);
    record.directive("next_free_vgpr", vgprs.max(1));
    if target.has(Features::UNIFIED_VGPR_FILE) {
        record.directive("accum_offset", first_agpr(resources.vgprs));
        record.derived(RSRC3, u32::from(first_agpr(resources.vgprs)) / 4 - 1);
    }
    if target.has(Features::TG_SPLIT) {
        record.add("tg_split", RSRC3 + 16, target.tg_split);
    }
    // The assembler adds at least four for VCC and flat scratch, even on gfx6, and checks the sum.
    let added = target.processor.special_sgprs.max(4);
    let limit = target.processor.sgpr_occupancy.last().map_or(u16::MAX, |(most, _)| most - added);
    let sgprs = resources.sgprs.clamp(1, limit);
    record.directive("next_free_sgpr", sgprs);
    record.directive("reserve_vcc", resources.uses_vcc);
    record.derived(RSRC1, register_blocks(target, vgprs, resources.total_sgprs(target).max(sgprs + added)));
    record.add("float_denorm_mode_32", RSRC1 + 16, mode.f32.bits());
    record.add("float_denorm_mode_16_64", RSRC1 + 18, mode.f16_f64.bits());
    if target.has(Features::IEEE_MODE) {
        record.add("dx10_clamp", RSRC1 + 21, !mode.clamp_keeps_nan);
        record.add("ieee_mode", RSRC1 + 23, mode.ieee);
    }
    if target.has(Features::WGP_MODE) {
        record.add("workgroup_processor_mode", RSRC1 + 29, !target.cu_mode);
        record.add("memory_ordered", RSRC1 + 30, true);
        record.add("forward_progress", RSRC1 + 31, true);
    }
    let Processor { code_line_bytes, max_prefetch_lines, .. } = *target.processor;
    if max_prefetch_lines > 0 {
        record.add("inst_pref_size", RSRC3 + 4, function.code.size.div_ceil(code_line_bytes).min(max_prefetch_lines));
    }
    record
}

/// The fields of `amd_kernel_code_t`.
pub(crate) fn header(function: &FunctionDefinition, kernel: &Kernel) -> Record {
    let (resources, target, mode) = (&function.resources, &function.code.target, function.code.float_mode);
    let [major, minor, stepping] = target.processor.version();
    let mut record = Record::default();
    record.add("amd_code_version_major", 0, 1_u32);
    record.add("amd_code_version_minor", 4 * 8, 2_u32);
    record.add("amd_machine_kind", 8 * 8, 1_u32);
    record.add("amd_machine_version_major", 10 * 8, major);
    record.add("amd_machine_version_minor", 12 * 8, minor);
    record.add("amd_machine_version_stepping", 14 * 8, stepping);
    record.add("kernel_code_entry_byte_offset", 16 * 8, HEADER_BYTES as u32);
    record.add("granulated_workitem_vgpr_count", RSRC1, function.register_blocks() & 63);
    record.add("granulated_wavefront_sgpr_count", RSRC1 + 6, function.register_blocks() >> 6);
    record.add("float_mode", RSRC1 + 12, mode.denormal_bits() << 4);
    if target.has(Features::IEEE_MODE) {
        record.add("enable_dx10_clamp", RSRC1 + 21, !mode.clamp_keeps_nan);
        record.add("enable_ieee_mode", RSRC1 + 23, mode.ieee);
    }
    if target.has(Features::WGP_MODE) {
        record.add("enable_wgp_mode", RSRC1 + 29, !target.cu_mode);
        record.add("enable_mem_ordered", RSRC1 + 30, true);
        record.add("enable_fwd_progress", RSRC1 + 31, true);
    }
    record.add("enable_sgpr_private_segment_wave_byte_offset", RSRC2, kernel.inputs.contains(Inputs::SCRATCH));
    record.add("user_sgpr_count", RSRC2 + 1, kernel.user_sgprs);
    record.add("enable_vgpr_workitem_id", RSRC2 + 11, kernel.last_workitem_id);
    record.add("granulated_lds_size", RSRC2 + 15, function.lds_blocks());
    add_sgpr_inputs(&mut record, kernel.inputs, target, 1);
    record.add("enable_wavefront_size32", PROPERTIES + 10, target.wave == WaveSize::Wave32);
    record.add("private_element_size", PROPERTIES + 17, 1_u32);
    record.add("is_ptr64", PROPERTIES + 19, true);
    record.add("is_dynamic_callstack", PROPERTIES + 20, resources.has_dynamic_stack);
    record.add("is_xnack_enabled", PROPERTIES + 22, target.may_replay());
    record.add("workitem_private_segment_byte_size", 60 * 8, resources.scratch_bytes);
    record.add("workgroup_group_segment_byte_size", 64 * 8, resources.lds_bytes);
    record.add("kernarg_segment_byte_size", 72 * 8, kernel.kernarg_bytes);
    record.add("wavefront_sgpr_count", 84 * 8, resources.total_sgprs(target));
    record.add("workitem_vgpr_count", 86 * 8, resources.total_vgprs(target));
    record.add("kernarg_segment_alignment", 100 * 8, kernel.kernarg_align.max(16).ilog2());
    record.add("group_segment_alignment", 101 * 8, 4_u32);
    record.add("private_segment_alignment", 102 * 8, 4_u32);
    record.add("wavefront_size", 103 * 8, target.wave.lanes().ilog2());
    record.add("call_convention", 104 * 8, u32::MAX);
    record
}

fn add_sgpr_inputs(record: &mut Record, inputs: Inputs, target: &Target, spelling: usize) {
    let scratch_setup = Inputs::PRIVATE_SEGMENT_BUFFER | Inputs::FLAT_SCRATCH_INIT;
    for (index, names) in USER_SGPRS.iter().chain(&SYSTEM_SGPRS).enumerate() {
        let input = Inputs::from_bits_retain(1 << index);
        if !(scratch_setup.contains(input) && target.has(Features::ARCHITECTED_SCRATCH)) {
            let word = if index < USER_SGPRS.len() { PROPERTIES } else { RSRC2 };
            record.add(names[spelling], word + index, inputs.contains(input));
        }
    }
}

fn allocates_sgprs(target: &Target) -> bool {
    !target.processor.sgpr_occupancy.is_empty()
}

/// The low ten bits of `PGM_RSRC1`: how many blocks of VGPRs and of SGPRs a wave gets, each less one.
fn register_blocks(target: &Target, vgprs: u16, sgprs: u16) -> u32 {
    let is_coarse = target.wave == WaveSize::Wave32 || target.has(Features::UNIFIED_VGPR_FILE);
    let vgprs = vgprs.max(1).div_ceil(if is_coarse { 8 } else { 4 }) - 1;
    let sgprs = if allocates_sgprs(target) { sgprs.max(1).div_ceil(8) - 1 } else { 0 };
    u32::from(vgprs | sgprs << 6)
}

impl FunctionDefinition {
    pub(crate) fn register_blocks(&self) -> u32 {
        let target = &self.code.target;
        register_blocks(target, self.resources.total_vgprs(target), self.resources.total_sgprs(target))
    }

    /// LDS comes in 128 blocks.
    pub(crate) fn lds_blocks(&self) -> u32 {
        self.resources.lds_bytes.div_ceil(self.code.target.processor.lds_bytes / 128)
    }
}
