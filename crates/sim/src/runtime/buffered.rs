//! The `printf` of OpenCL, and HIP's buffered kind, whose records wait in a buffer until the kernel ends.
//!
//! The buffer starts with the bytes used and its size. The metadata has a line for each format:
//! `id:count:size...:format` for OpenCL, and `0:0:hash,format` for HIP.

use super::Print;
use super::format::{self, Arguments, Words};
use crate::program::Stream;

const BUFFER_BYTES: usize = 4 << 20;
const HEADER_BYTES: usize = 8;
const HIP_PREFIX: &str = "0:0:";

pub fn new_buffer() -> Vec<u8> {
    let mut buffer = vec![0; BUFFER_BYTES];
    buffer[4..HEADER_BYTES].copy_from_slice(&((BUFFER_BYTES - HEADER_BYTES) as u32).to_le_bytes());
    buffer
}

pub fn print_records(buffer: &[u8], formats: &[String], print: Print) {
    let used = buffer.first_chunk().map_or(0, |&used| u32::from_le_bytes(used) as usize);
    let mut records = &buffer[HEADER_BYTES..buffer.len().min(HEADER_BYTES + used)];
    let take =
        if formats.iter().any(|line| line.starts_with(HIP_PREFIX)) { take_hip_record } else { take_opencl_record };
    while let Some((stream, text)) = take(&mut records, formats) {
        print(stream, &text);
    }
}

fn take_dword(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?))
}

/// A word with the stream, whether the format is constant, and the record's size; the format or its hash; arguments.
fn take_hip_record(records: &mut &[u8], formats: &[String]) -> Option<(Stream, String)> {
    const CONSTANT_FORMAT: u32 = 2;
    let control = take_dword(records)?;
    let mut words = Words(records.split_off(..(control as usize >> 2).checked_sub(4)?)?);
    let format = if control & CONSTANT_FORMAT == 0 {
        words.string()?
    } else {
        let prefix = format!("{HIP_PREFIX}{:x},", words.word()?);
        formats.iter().find_map(|line| line.strip_prefix(&prefix))?.to_owned()
    };
    Some((Stream::of_control_word(control.into()), format::render(&format, &mut words)))
}

/// An id, and then the arguments in the sizes that its line gives.
fn take_opencl_record(records: &mut &[u8], formats: &[String]) -> Option<(Stream, String)> {
    let prefix = format!("{}:", take_dword(records)?);
    let (count, mut rest) = formats.iter().find_map(|line| line.strip_prefix(&prefix))?.split_once(':')?;
    let mut arguments = Vec::new();
    for _ in 0..count.parse::<u32>().ok()? {
        let size;
        (size, rest) = rest.split_once(':')?;
        arguments.push(records.split_off(..size.parse::<usize>().ok()?)?);
    }
    Some((Stream::Output, format::render(&unescape(rest), &mut Sized(arguments.into_iter()))))
}

fn unescape(format: &str) -> String {
    let escapes = [
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\v", "\x0b"),
        ("\\72", ":"),
    ];
    escapes.iter().fold(format.to_owned(), |text, (escape, character)| text.replace(escape, character))
}

struct Sized<'a>(std::vec::IntoIter<&'a [u8]>);

impl<'a> Arguments<'a> for Sized<'a> {
    fn value(&mut self) -> Option<&'a [u8]> {
        self.0.next()
    }

    fn string(&mut self) -> Option<String> {
        self.value().map(format::up_to_zero)
    }
}
