use crate::{Error, stream::Stream};
use gcnc_target::Target;
pub fn assemble(source: &str, target: &Target) -> Result<Vec<u8>, Error> {
    let mut stream = Stream::default();
    assemble_into(source, target, 0, &mut stream)?;
    Ok(stream.bytes)
}
pub(crate) fn assemble_into(source: &str, _: &Target, origin: u32, _: &mut Stream) -> Result<(), Error> {
    match source.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(';')) {
        Some(line) => Err(Error::Assembly { line: line.to_owned(), fault: "unknown instruction".to_owned(), origin }),
        None => Ok(()),
    }
}
