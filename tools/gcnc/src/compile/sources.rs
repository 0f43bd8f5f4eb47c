//! The files that one compilation reads.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use gcnc_driver::{DEVICE_LIBRARY_FILES, Input, Role};

use crate::files::{self, Source};

#[derive(Args)]
pub struct FileFlags {
    /// The files to compile and link: IR text, bitcode or relocatable objects; `-` is standard input
    #[arg(default_value = "-", value_name = "INPUT")]
    pub modules: Vec<PathBuf>,
    /// Take from this IR file the definitions that the inputs lack, and make them internal
    #[arg(long, value_name = "FILE")]
    mlink_builtin_bitcode: Vec<PathBuf>,
    /// Do so with ROCm's device libraries in this directory, and configure them for the target
    #[arg(long, value_name = "DIR")]
    rocm_device_lib_path: Option<PathBuf>,
}

pub struct Sources(Vec<(PathBuf, Source, Role)>);

impl Sources {
    pub fn read(flags: &FileFlags) -> Result<Self> {
        let with_role = |paths: Vec<PathBuf>, role| paths.into_iter().map(move |path| (path, role));
        let device_libraries = flags.rocm_device_lib_path.as_deref().map(device_libraries).transpose()?;
        let paths: Vec<_> = with_role(flags.modules.clone(), Role::Module)
            .chain(with_role(flags.mlink_builtin_bitcode.clone(), Role::Library))
            .chain(with_role(device_libraries.unwrap_or_default(), Role::DeviceLibrary))
            .collect();
        let streams = paths.iter().filter(|(path, _)| files::is_standard_stream(path)).count();
        ensure!(streams <= 1, "standard input can be read only once");
        let read = |(path, role): (PathBuf, Role)| files::read_source(&path).map(|source| (path, source, role));
        Ok(Self(paths.into_iter().map(read).collect::<Result<_>>()?))
    }

    pub fn inputs(&self) -> Vec<Input<'_>> {
        self.0.iter().map(|(_, source, role)| Input::new(&source.name, &source.bytes, *role)).collect()
    }

    pub fn check_not_overwritten_by(&self, output: &Path) -> Result<()> {
        for (path, source, _) in &self.0 {
            ensure!(!files::is_same_file(output, path), "the output would overwrite the input, {}", source.name);
        }
        Ok(())
    }
}

/// Distributions leave out the libraries of languages that they do not ship.
pub fn device_libraries(directory: &Path) -> Result<Vec<PathBuf>> {
    let found: Vec<_> =
        DEVICE_LIBRARY_FILES.iter().map(|name| directory.join(name)).filter(|path| path.exists()).collect();
    ensure!(
        !found.is_empty(),
        "{} has none of ROCm's device libraries, such as {}; ROCm keeps them in amdgcn/bitcode",
        directory.display(),
        DEVICE_LIBRARY_FILES[0]
    );
    Ok(found)
}
