//! What to compile, and how.

use std::ffi::{CStr, c_char, c_void};
use std::num::NonZeroUsize;

use gcnc_driver::{CodeObjectVersion, Format, FpContract, Input, MAX_SOURCE_BYTES, OptLevel, Options, Role};

use crate::result::GcncResult;

/// A code object that a runtime can load: a .hsaco file.
pub const GCNC_FORMAT_CODE_OBJECT: u32 = 0;
/// A relocatable ELF object.
pub const GCNC_FORMAT_OBJECT: u32 = 1;
/// Assembly text.
pub const GCNC_FORMAT_ASSEMBLY: u32 = 2;

/// A product and a sum never fuse.
pub const GCNC_FP_CONTRACT_OFF: u32 = 0;
/// They fuse where the IR allows it. This is the default.
pub const GCNC_FP_CONTRACT_ON: u32 = 1;
/// They may fuse anywhere.
pub const GCNC_FP_CONTRACT_FAST: u32 = 2;

/// An input that is linked whole.
pub const GCNC_INPUT_MODULE: u32 = 0;
/// An input of which only the needed definitions are linked. They become internal.
pub const GCNC_INPUT_LIBRARY: u32 = 1;
/// One of ROCm's device libraries: as a library, and the constants that configure it are defined.
pub const GCNC_INPUT_DEVICE_LIBRARY: u32 = 2;

/// The inputs and options of a compile.
pub struct GcncJob {
    inputs: Vec<OwnedInput>,
    options: Options,
    /// The first wrong value that a setter was given.
    mistake: Option<String>,
}

struct OwnedInput {
    name: String,
    bytes: Vec<u8>,
    role: Role,
}

/// Applies `change` to a job that is not null, and keeps its failure for `gcnc_compile`.
fn update(job: Option<&mut GcncJob>, change: impl FnOnce(&mut GcncJob) -> Result<(), String>) {
    let Some(job) = job else { return };
    if let Err(mistake) = change(job) {
        job.mistake.get_or_insert(mistake);
    }
}

/// # Safety
///
/// `text` is null, or ends with a zero byte.
unsafe fn read_text(text: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// A job with no inputs, which makes a code object at level 2.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_new() -> Box<GcncJob> {
    let mut options = Options::default();
    options.format = Format::CodeObject;
    Box::new(GcncJob { inputs: Vec::new(), options, mistake: None })
}

/// Frees a job. Its results stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_free(job: Option<Box<GcncJob>>) {
    drop(job);
}

/// Adds IR text, bitcode or a relocatable object. `role` is a GCNC_INPUT_ constant, and `name` is for messages.
///
/// # Safety
///
/// `name` is null or a string, and `data` points to `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_job_add_input(
    job: Option<&mut GcncJob>,
    role: u32,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) {
    update(job, |job| {
        // SAFETY: the caller's promise.
        let name = unsafe { read_text(name) }.unwrap_or_else(|| format!("<input {}>", job.inputs.len() + 1));
        let bytes = match size {
            0 => Vec::new(),
            _ if data.is_null() => return Err(format!("the data of {name} is null")),
            _ if size > MAX_SOURCE_BYTES => {
                return Err(format!("{name} is over the limit of {} MiB", MAX_SOURCE_BYTES >> 20));
            }
            // SAFETY: the caller's promise.
            _ => unsafe { std::slice::from_raw_parts(data.cast::<u8>(), size) }.to_vec(),
        };
        let role = match role {
            GCNC_INPUT_MODULE => Role::Module,
            GCNC_INPUT_LIBRARY => Role::Library,
            GCNC_INPUT_DEVICE_LIBRARY => Role::DeviceLibrary,
            _ => return Err(format!("{role} is not the role of an input")),
        };
        job.inputs.push(OwnedInput { name, bytes, role });
        Ok(())
    });
}

/// Sets the processor, such as "gfx1100". With null, the module's decides.
///
/// # Safety
///
/// `cpu` is null or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_job_set_cpu(job: Option<&mut GcncJob>, cpu: *const c_char) {
    if let Some(job) = job {
        // SAFETY: the caller's promise.
        job.options.cpu = unsafe { read_text(cpu) };
    }
}

/// Sets the triple. With null, the module's decides, or else "amdgcn-amd-amdhsa".
///
/// # Safety
///
/// `triple` is null or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_job_set_triple(job: Option<&mut GcncJob>, triple: *const c_char) {
    if let Some(job) = job {
        // SAFETY: the caller's promise.
        job.options.triple = unsafe { read_text(triple) };
    }
}

/// Sets features such as "+cumode,+wavefrontsize64", which win over the module's.
///
/// # Safety
///
/// `features` is null or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gcnc_job_set_features(job: Option<&mut GcncJob>, features: *const c_char) {
    if let Some(job) = job {
        // SAFETY: the caller's promise.
        job.options.features = unsafe { read_text(features) }.unwrap_or_default();
    }
}

/// `format` is a GCNC_FORMAT_ constant.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_format(job: Option<&mut GcncJob>, format: u32) {
    update(job, |job| {
        job.options.format = match format {
            GCNC_FORMAT_CODE_OBJECT => Format::CodeObject,
            GCNC_FORMAT_OBJECT => Format::Object,
            GCNC_FORMAT_ASSEMBLY => Format::Assembly,
            _ => return Err(format!("{format} is not a format")),
        };
        Ok(())
    });
}

/// `level` is 0 to 3.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_opt_level(job: Option<&mut GcncJob>, level: u32) {
    update(job, |job| {
        job.options.opt_level =
            OptLevel::from_number(level.into()).ok_or(format!("{level} is not an optimisation level"))?;
        Ok(())
    });
}

/// Sets a version that wins over the module's.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_code_object_version(job: Option<&mut GcncJob>, version: u32) {
    update(job, |job| {
        let known = CodeObjectVersion::from_number(version.into());
        job.options.code_object_version = Some(known.ok_or(format!("code object version {version} is not supported"))?);
        Ok(())
    });
}

/// `mode` is a GCNC_FP_CONTRACT_ constant.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_fp_contract(job: Option<&mut GcncJob>, mode: u32) {
    update(job, |job| {
        job.options.fp_contract = match mode {
            GCNC_FP_CONTRACT_OFF => FpContract::Off,
            GCNC_FP_CONTRACT_ON => FpContract::On,
            GCNC_FP_CONTRACT_FAST => FpContract::Fast,
            _ => return Err(format!("{mode} is not a mode of contraction")),
        };
        Ok(())
    });
}

/// Lets a code object call functions that no input defines.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_allow_undefined(job: Option<&mut GcncJob>, allowed: bool) {
    if let Some(job) = job {
        job.options.allow_undefined = allowed;
    }
}

/// Sets the most threads to compile on. With 0, the default, a large module uses every core. The output is the same.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_job_set_threads(job: Option<&mut GcncJob>, threads: usize) {
    if let Some(job) = job {
        job.options.threads = NonZeroUsize::new(threads);
    }
}

/// Links and compiles the job's inputs. The result is never null, and is for gcnc_result_free.
#[unsafe(no_mangle)]
pub extern "C" fn gcnc_compile(job: Option<&GcncJob>) -> Box<GcncResult> {
    Box::new(match job {
        None => GcncResult::of_mistake("the job is null"),
        Some(GcncJob { mistake: Some(mistake), .. }) => GcncResult::of_mistake(mistake),
        Some(job) => {
            let inputs: Vec<_> =
                job.inputs.iter().map(|input| Input::new(&input.name, &input.bytes, input.role)).collect();
            let compile = || GcncResult::new(gcnc_driver::compile_inputs(&inputs, &job.options), &inputs);
            gcnc_embed::isolate(compile).unwrap_or_else(|message| GcncResult::of_panic(&message))
        }
    })
}
