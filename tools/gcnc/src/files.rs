//! Input and output. `-` names the standard streams, and a regular file is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gcnc_driver::MAX_SOURCE_BYTES;

/// How much goes to the system in one call.
const WRITE_BYTES: usize = 64 << 10;
/// How much of a stream is read before room is made for the largest source.
const SMALL_STREAM_BYTES: u64 = 4 << 20;
/// How many symbolic links in a row are followed, as on Linux.
const MAX_LINKS: usize = 40;

/// A source file, read whole.
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` is one of the usual names of standard output.
pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path.as_os_str() == *name)
}

/// Whether two outputs would overwrite or run into each other.
pub fn collide(one: &Path, other: &Path) -> bool {
    let is_same_name = one == other && one != "/dev/null";
    is_same_name || is_standard_output(one) && is_standard_output(other) || is_same_file(one, other)
}

/// Whether both paths lead to one regular file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    // Resolving a path takes a system call for each of its parts, and most files already differ in size.
    let size =
        |path: &Path| fs::metadata(path).ok().filter(|it| it.is_file() && !is_standard_stream(path)).map(|it| it.len());
    size(one).is_some_and(|one| Some(one) == size(other))
        && fs::canonicalize(one).is_ok_and(|one| Some(one) == fs::canonicalize(other).ok())
}

/// Reads no more than the compiler would accept, so that a huge or endless input is refused quickly.
pub fn read_source(path: &Path) -> Result<Source> {
    let name = if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() };
    let bytes = read_within_limit(path).with_context(|| format!("cannot read {name}"))?;
    Ok(Source { name, bytes })
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>> {
    let limit = MAX_SOURCE_BYTES as u64;
    let (mut stream, size): (Box<dyn Read>, u64) = if is_standard_stream(path) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        let first = size.max(SMALL_STREAM_BYTES) + 1;
        if stream.by_ref().take(first).read_to_end(&mut bytes)? as u64 == first {
            // Room that is never touched costs nothing, whereas growing by steps would need three times the limit.
            let rest = limit + 1 - first;
            let _ = bytes.try_reserve_exact(rest as usize);
            stream.take(rest).read_to_end(&mut bytes)?;
        }
    }
    ensure!(size.max(bytes.len() as u64) <= limit, "it is over the file size limit of {} MiB", limit >> 20);
    Ok(bytes)
}

/// Replaces the file at `path`, or leaves it as it was. Devices and pipes are written in place.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    write_pieces(path, &[bytes])
}

/// As [`write_output`], with the contents in any number of pieces.
pub fn write_pieces(path: &Path, pieces: &[&[u8]]) -> Result<()> {
    if is_standard_stream(path) {
        return write_all(io::stdout().lock(), pieces).context("cannot write to standard output");
    }
    write_file(path.to_owned(), pieces).with_context(|| format!("cannot write {}", path.display()))
}

/// A symbolic link is followed and not replaced, even one that leads to no file yet.
fn write_file(mut path: PathBuf, pieces: &[&[u8]]) -> io::Result<()> {
    for _ in 0..MAX_LINKS {
        let Ok(old) = fs::symlink_metadata(&path) else { return replace(&path, pieces, None) };
        #[cfg(unix)]
        if let Some(descriptor) = own_descriptor(&path) {
            // Opening it anew would give a position of its own, and the shell's next write would land on the output.
            return write_all(filedescriptor::FileDescriptor::dup(&descriptor).map_err(io::Error::other)?, pieces);
        }
        if names_open_file(&path) || !old.is_file() && !old.is_symlink() {
            return write_all(File::options().append(true).open(&path)?, pieces);
        }
        if old.is_file() {
            return replace(&path, pieces, Some(old.permissions()));
        }
        path.set_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The descriptor of this process that `path` stands for.
#[cfg(unix)]
fn own_descriptor(path: &Path) -> Option<std::os::fd::RawFd> {
    let number = path.strip_prefix("/dev/fd").or_else(|_| path.strip_prefix("/proc/self/fd")).ok()?;
    number.to_str()?.parse().ok()
}

/// Whether `path` stands for a descriptor that a process has open, which a rename would bypass.
fn names_open_file(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.starts_with("/proc") && folder.ends_with("fd"))
}

fn write_all(stream: impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    let mut stream = BufWriter::with_capacity(WRITE_BYTES, stream);
    pieces.iter().try_for_each(|piece| stream.write_all(piece))?;
    stream.flush()
}

/// Holds signals back while the temporary file exists, so that none ends the process and leaves it behind.
#[cfg(unix)]
fn replace(path: &Path, pieces: &[&[u8]], permissions: Option<fs::Permissions>) -> io::Result<()> {
    use nix::sys::signal::{SigSet, SigmaskHow};

    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let result = write_and_rename(path, pieces, permissions);
    before.thread_set_mask()?;
    result
}

#[cfg(not(unix))]
use write_and_rename as replace;

fn write_and_rename(path: &Path, pieces: &[&[u8]], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new("."));
    // Opened here, so that it gets the permissions of any new file and not those of a private one.
    let temporary = tempfile::Builder::new().prefix(".gcnc-").make_in(directory, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    write_all(temporary.as_file(), pieces)?;
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}
