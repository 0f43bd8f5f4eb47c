//! A finished run, and whether another executor's outcome is one that the IR allows.

use std::fmt;

use gcnc_launch::Outcome;

use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt};
use crate::format::Format;

/// What a run left behind.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The likeliest of the outcomes that the IR allows. Undefined bytes are zero.
    pub outcome: Outcome,
    /// Instructions run, counted once for each wave.
    pub steps: u64,
    /// Instructions run, counted once for each active lane.
    pub lane_steps: u64,
    pub(crate) buffers: Vec<Bytes>,
    pub(crate) returns: Vec<Bytes>,
    /// The channels of each of the outcome's exports.
    pub(crate) exports: Vec<Bytes>,
    /// A branch or an address depended on an uncertain value, so any part of the outcome may differ.
    pub(crate) has_guessed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Agrees,
    /// The outcomes differ only where the IR leaves a choice whose consequences the interpreter cannot bound.
    Inconclusive(Difference),
    Differs(Difference),
}

/// The first place where two outcomes differ.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub place: Place,
    /// The first byte of the differing word.
    pub offset: usize,
    pub expected: String,
    pub found: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Buffer(usize),
    /// The value that a lane returned.
    Result(usize),
    /// The channels of an export of a lane.
    Export(u8),
    Survivors,
    /// How many buffers, results or exports there are.
    Shape,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.place {
            Place::Buffer(index) => write!(f, "buffer {index}, byte {}", self.offset),
            Place::Result(lane) => write!(f, "result of lane {lane}, byte {}", self.offset),
            Place::Export(lane) => write!(f, "export of lane {lane}, channel {}", self.offset / 4),
            Place::Survivors => f.write_str("surviving lanes"),
            Place::Shape => f.write_str("shape of the outcome"),
        }?;
        write!(f, ": expected {}, found {}", self.expected, self.found)
    }
}

impl Run {
    /// The buffer and offset of the first byte that was left holding `undef` or `poison`.
    pub fn first_undefined(&self) -> Option<(usize, usize)> {
        self.buffers.iter().enumerate().find_map(|(index, buffer)| Some((index, buffer.first_undefined()?)))
    }

    /// Whether the IR allows `other`.
    pub fn compare(&self, other: &Outcome) -> Verdict {
        let mut verdict = Verdict::Agrees;
        for part in self.compare_parts(other) {
            match part {
                Verdict::Differs(difference) if self.has_guessed => return Verdict::Inconclusive(difference),
                Verdict::Differs(_) => return part,
                _ if verdict == Verdict::Agrees => verdict = part,
                _ => {}
            }
        }
        verdict
    }

    fn compare_parts(&self, other: &Outcome) -> Vec<Verdict> {
        let differs = |place, expected, found| vec![Verdict::Differs(Difference { place, offset: 0, expected, found })];
        let own = &self.outcome;
        // Only exports and results show which lanes survived.
        if own.survivors != other.survivors && !(own.exports.is_empty() && own.returns.is_empty()) {
            return differs(Place::Survivors, format!("{:#x}", own.survivors), format!("{:#x}", other.survivors));
        }
        if shape(own) != shape(other) {
            return differs(Place::Shape, format!("{:?}", shape(own)), format!("{:?}", shape(other)));
        }
        let buffers = self.buffers.iter().zip(&other.buffers).enumerate();
        let returns = self.returns.iter().zip(&other.returns).enumerate();
        let mut parts: Vec<_> = buffers.map(|(i, (own, other))| compare_bytes(Place::Buffer(i), own, other)).collect();
        parts.extend(returns.map(|(lane, (own, other))| compare_bytes(Place::Result(lane), own, other)));
        for (own_index, other_index) in exports_by_lane(own).into_iter().zip(exports_by_lane(other)) {
            let export = other.exports[other_index];
            let words = export.channels.map(|channel| channel.unwrap_or(0).to_le_bytes());
            parts.push(compare_bytes(Place::Export(export.lane), &self.exports[own_index], words.as_flattened()));
        }
        parts
    }
}

/// Only each lane's own exports are ordered.
fn exports_by_lane(outcome: &Outcome) -> Vec<usize> {
    let mut order: Vec<_> = (0..outcome.exports.len()).collect();
    order.sort_by_key(|&index| outcome.exports[index].lane);
    order
}

fn shape(outcome: &Outcome) -> impl PartialEq + fmt::Debug {
    let sizes = |parts: &[Vec<u8>]| parts.iter().map(Vec::len).collect::<Vec<_>>();
    let exports = exports_by_lane(outcome).into_iter().map(|index| outcome.exports[index]);
    let exports: Vec<_> =
        exports.map(|export| (export.lane, export.target, export.channels.map(|c| c.is_some()))).collect();
    (sizes(&outcome.buffers), sizes(&outcome.returns), exports)
}

fn compare_bytes(place: Place, expected: &Bytes, found: &[u8]) -> Verdict {
    let mut verdict = Verdict::Agrees;
    if expected.data == found {
        return verdict;
    }
    let mut offset = 0;
    while offset < found.len() {
        let float_size = expected.shadow(offset).doubt.format().map(|format| format.bits() as usize / 8);
        let is_whole =
            |&size: &usize| offset + size <= found.len() && expected.read(offset, size).doubt.format().is_some();
        let size = float_size.filter(is_whole).unwrap_or(1);
        let cell = expected.read(offset, size);
        match allows(cell, little_endian(&found[offset..offset + size])) {
            Some(true) => {}
            Some(false) => return Verdict::Differs(describe(place, offset, size, expected, found)),
            None if verdict == Verdict::Agrees => {
                verdict = Verdict::Inconclusive(describe(place, offset, size, expected, found));
            }
            None => {}
        }
        offset += size;
    }
    verdict
}

/// `None` if it is not known.
fn allows(cell: Cell, found: u128) -> Option<bool> {
    match cell.doubt {
        _ if cell.bits == found => Some(true),
        Doubt::Near(format, bound) => Some((format.decode(cell.bits) - format.decode(found)).abs() <= bound.get()),
        Doubt::Nan(format) => Some(format.decode(found).is_nan()),
        _ if (cell.bits ^ found) & !cell.loose != 0 => Some(false),
        Doubt::Uncertain => None,
        _ => Some(true),
    }
}

fn describe(place: Place, offset: usize, size: usize, expected: &Bytes, found: &[u8]) -> Difference {
    let word = offset / 4 * 4;
    let range = if size == 1 { word..found.len().min(word + 4) } else { offset..offset + size };
    let cell = expected.read(range.start, range.len());
    let show = |bits: u128| match cell.doubt.format() {
        Some(format) => format!("{bits:#x} ({:e})", format.decode(bits)),
        None => format!("{bits:#0digits$x}", digits = 2 + 2 * range.len()),
    };
    let margin =
        if let Doubt::Near(_, bound) = cell.doubt { format!(" within {:.1e}", bound.get()) } else { String::new() };
    let found = show(little_endian(&found[range.clone()]));
    Difference { place, offset: range.start, expected: show(cell.bits) + &margin, found }
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}
