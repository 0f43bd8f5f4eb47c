//! Input and output. `-` names the standard streams, and a regular file is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gcnc_driver::MAX_SOURCE_BYTES;

/// How much goes to the system in one call.
const WRITE_BYTES: usize = 64 << 10;

/// A source file, read whole.
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether both paths lead to one regular file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolved =
        |path: &Path| (!is_standard_stream(path) && path.is_file()).then(|| fs::canonicalize(path).ok()).flatten();
    resolved(one).is_some_and(|one| Some(one) == resolved(other))
}

/// Reads no more than the compiler would accept, so that a huge or endless input is refused quickly.
pub fn read_source(path: &Path) -> Result<Source> {
    let name = if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() };
    let bytes = read_within_limit(path).with_context(|| format!("cannot read {name}"))?;
    Ok(Source { name, bytes })
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>> {
    let limit = MAX_SOURCE_BYTES as u64;
    let (stream, size): (Box<dyn Read>, u64) = if is_standard_stream(path) {
        (Box::new(io::stdin().lock()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize + 1);
        stream.take(limit + 1).read_to_end(&mut bytes)?;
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
    let written = match fs::metadata(path) {
        Ok(old) if !old.is_file() || names_open_file(path) => {
            File::options().append(true).open(path).and_then(|stream| write_all(stream, pieces))
        }
        // A symbolic link is followed, not replaced.
        Ok(old) => fs::canonicalize(path).and_then(|path| replace(&path, pieces, Some(old.permissions()))),
        Err(_) => replace(path, pieces, None),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Whether `path` stands for a descriptor that the shell opened, which a rename would bypass.
fn names_open_file(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|prefix| path.starts_with(prefix))
}

fn write_all(stream: impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    let mut stream = BufWriter::with_capacity(WRITE_BYTES, stream);
    pieces.iter().try_for_each(|piece| stream.write_all(piece))?;
    stream.flush()
}

fn replace(path: &Path, pieces: &[&[u8]], permissions: Option<fs::Permissions>) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new("."));
    // Opened here, so that it gets the permissions of any new file and not those of a private one.
    let temporary = tempfile::Builder::new().prefix(".gcnc-").make_in(directory, |path| File::create_new(path))?;
    write_all(temporary.as_file(), pieces)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}
