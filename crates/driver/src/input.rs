//! The files that go into one output.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// The files of ROCm's device libraries that hold code, in the order in which to give them.
pub const DEVICE_LIBRARY_FILES: [&str; 4] = ["ocml.bc", "ockl.bc", "opencl.bc", "hip.bc"];

/// One file to compile or link. Its first bytes say whether it is IR text, bitcode or a relocatable object.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
    /// How much of it is linked.
    pub role: Role,
}

/// How much of an [`Input`] is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// All of it.
    Module,
    /// The definitions that the modules lack, which become internal. Libraries are IR, and are searched in order.
    Library,
    /// As a library, and the `__oclc_*` constants that configure it are defined to suit the target and the modules.
    DeviceLibrary,
}

impl<'a> Input<'a> {
    /// A file in any role.
    pub fn new(name: &'a str, bytes: &'a [u8], role: Role) -> Self {
        Self { name, bytes, role }
    }

    /// A file that is linked whole.
    pub fn module(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, role: Role::Module }
    }

    /// A file of which only the needed definitions are linked, as with clang's `-mlink-builtin-bitcode`.
    pub fn library(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, role: Role::Library }
    }

    /// One of the [`DEVICE_LIBRARY_FILES`].
    pub fn device_library(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, role: Role::DeviceLibrary }
    }
}

/// Text in UTF-16 becomes UTF-8. All else is left as it is, since IR may hold any bytes in its strings.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        _ => bytes.into(),
    }
}

/// Runs `work` on the inputs with their text in UTF-8, which is how all of the compiler takes them.
pub(crate) fn with_decoded<T>(inputs: &[Input], work: impl FnOnce(&[Input]) -> T) -> T {
    let decoded: Vec<_> = inputs.iter().map(|input| decode(input.bytes)).collect();
    work(&inputs.iter().zip(&decoded).map(|(&input, bytes)| Input { bytes, ..input }).collect::<Vec<_>>())
}
