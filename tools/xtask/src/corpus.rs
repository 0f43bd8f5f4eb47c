//! Modules that other compilers wrote: the conformance folders, libclc, and clang's output for our own sources.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::compiler::HSA;
use crate::{environment, process};

pub const LIBCLC: &str = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

/// One module.
pub struct Input {
    pub name: String,
    pub path: PathBuf,
    pub triple: String,
    /// The processor that it was made for, if any.
    pub cpu: Option<String>,
}

impl Input {
    pub fn file(path: &Path) -> Self {
        Self { name: path.display().to_string(), path: path.into(), triple: HSA.into(), cpu: None }
    }
}

/// The modules that the `files.tsv` of a conformance folder lists.
pub fn folder(name: &str) -> Result<Vec<Input>> {
    let folder = environment::conformance_inputs()?.join(name);
    let list = std::fs::read_to_string(folder.join("files.tsv"))
        .with_context(|| format!("cannot list {}", folder.display()))?;
    let input = |line: &str| {
        let mut fields = line.split('\t').map(String::from);
        let name = fields.next()?;
        Some(Input { path: folder.join(&name), name, triple: fields.next()?, cpu: fields.next() })
    };
    Ok(list.lines().filter_map(input).collect())
}

/// The network layers, each named `layer.cpu.ll`.
pub fn layers() -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for entry in std::fs::read_dir(environment::conformance_inputs()?.join("layers"))? {
        let path = entry?.path();
        let name = format!("layers/{}", path.file_name().unwrap_or_default().display());
        if let Some((_, cpu)) = name.strip_suffix(".ll").and_then(|stem| stem.rsplit_once('.')) {
            inputs.push(Input { cpu: Some(cpu.into()), name, ..Input::file(&path) });
        }
    }
    Ok(inputs)
}

/// Debian's libclc, as text.
pub fn libclc() -> Result<Input> {
    let path = environment::cache()?.join("libclc.ll");
    if !path.exists() {
        ensure!(Path::new(LIBCLC).exists(), "{LIBCLC} is missing; install libclc-22");
        environment::require_tools(&["llvm-dis-22"])?;
        // Steps that run side by side may both get here.
        let folder = tempfile::tempdir_in(environment::cache()?)?;
        let partial = folder.path().join("libclc.ll");
        process::output(Command::new("llvm-dis-22").arg(LIBCLC).arg("-o").arg(&partial))?;
        std::fs::rename(partial, &path)?;
    }
    Ok(Input { name: "libclc".into(), ..Input::file(&path) })
}

/// A kernel that calls the `sin` of floats, in one module with all of libclc, which is made internal.
pub fn kernel_with_libclc() -> Result<Input> {
    const KERNEL: &str = r#"target triple = "amdgcn-amd-amdhsa"
        declare float @_Z3sinf(float)
        declare i32 @llvm.amdgcn.workitem.id.x()
        define amdgpu_kernel void @sines(ptr addrspace(1) %values) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %value = getelementptr float, ptr addrspace(1) %values, i32 %id
          %angle = load float, ptr addrspace(1) %value
          %sine = call float @_Z3sinf(float %angle)
          store float %sine, ptr addrspace(1) %value
          ret void
        }"#;
    let path = environment::cache()?.join("kernel-with-libclc.ll");
    if !path.exists() {
        ensure!(Path::new(LIBCLC).exists(), "{LIBCLC} is missing; install libclc-22");
        environment::require_tools(&["llvm-link-22", "opt-22"])?;
        let folder = tempfile::tempdir_in(environment::cache()?)?;
        let [kernel, linked, internal] = ["kernel.ll", "linked.bc", "internal.ll"].map(|name| folder.path().join(name));
        std::fs::write(&kernel, KERNEL)?;
        process::output(Command::new("llvm-link-22").arg(&kernel).args([LIBCLC, "-o"]).arg(&linked))?;
        let mut opt = Command::new("opt-22");
        opt.args(["-S", "-passes=internalize", "-internalize-public-api-list=sines"]);
        process::output(opt.arg(&linked).arg("-o").arg(&internal))?;
        std::fs::rename(internal, &path)?;
    }
    Ok(Input { name: "kernel-with-libclc".into(), ..Input::file(&path) })
}

/// What clang makes of the sources in `tests/clang`: unoptimised, optimised, and with debug information.
pub fn clang(cpu: &str) -> Result<Vec<Input>> {
    environment::require_tools(&["clang-22"])?;
    let entries = std::fs::read_dir(environment::root()?.join("tests/clang"))?;
    let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    sources.sort();
    let mut inputs = Vec::new();
    for source in sources {
        let language = match source.extension().and_then(|extension| extension.to_str()) {
            Some("cl") => format!("-cl-std=CL2.0 --target={HSA} -mcpu={cpu}"),
            Some("hip") => {
                format!("-x hip --offload-device-only --no-gpu-bundle-output -nogpuinc --offload-arch={cpu}")
            }
            _ => continue,
        };
        for flags in ["-O0", "-O2", "-O3 -g -ffast-math"] {
            let name =
                format!("{}{}.{cpu}.ll", source.file_name().unwrap_or_default().display(), flags.replace(' ', ""));
            let path = environment::cache()?.join(&name);
            if !path.exists() || path.metadata()?.modified()? < source.metadata()?.modified()? {
                let mut clang = Command::new("clang-22");
                clang.args(language.split(' ')).args(flags.split(' ')).args(["-nogpulib", "-S", "-emit-llvm", "-o"]);
                process::output(clang.arg(&path).arg(&source))?;
            }
            inputs.push(Input { name, ..Input::file(&path) });
        }
    }
    Ok(inputs)
}
