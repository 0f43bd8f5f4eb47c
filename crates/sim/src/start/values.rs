//! How the calling conventions cut arguments and results into registers.

use gcnc_launch::signature::{Extension, Leaf, Shape};
use gcnc_launch::{Arg, address};
use gcnc_target::{Features, Target};

use crate::fault::Error;
use crate::float::{Float, Format};
use crate::garbage;

/// The bits of a value that one register holds.
#[derive(Clone, Copy)]
pub struct Piece {
    first_bit: usize,
    bits: usize,
    pub is_float: bool,
    /// A half travels as a single where there are no 16-bit instructions.
    promoted: bool,
    extension: Extension,
}

pub fn pieces(shape: &Shape, target: &Target) -> Vec<Piece> {
    let has_halves = target.has(Features::INSTS_16_BIT);
    let mut pieces = Vec::new();
    for &Leaf { offset, element_bits, elements, is_float } in &shape.leaves {
        let packed = has_halves && element_bits == 16;
        let (runs, run_bits) = if packed { (1, elements * 16) } else { (elements, element_bits) };
        let promoted = is_float && element_bits == 16 && !has_halves;
        for (run, start) in (0..runs).flat_map(|run| (0..run_bits).step_by(32).map(move |start| (run, start))) {
            let (first_bit, bits) =
                ((offset * 8 + run * run_bits + start) as usize, (run_bits - start).min(32) as usize);
            pieces.push(Piece { first_bit, bits, is_float, promoted, extension: shape.extension });
        }
    }
    pieces
}

impl Piece {
    /// The register's contents for `value`.
    pub fn take(self, value: &[u8]) -> u32 {
        let bit = |index: usize| value.get(index / 8).map_or(0, |byte| u32::from(byte >> (index % 8) & 1));
        let word = (0..self.bits).fold(0, |word, index| word | bit(self.first_bit + index) << index);
        let above = match self.extension {
            _ if self.promoted => return convert(Format::Half, Format::Single, word),
            Extension::Garbage => garbage::word(word, 0),
            Extension::Zero => 0,
            Extension::Sign => 0u32.wrapping_sub(word >> (self.bits - 1)),
        };
        word | above.unbounded_shl(self.bits as u32)
    }

    /// Adds a register's contents to `value`, which starts as zeros.
    pub fn put(self, word: u32, value: &mut [u8]) {
        let word = if self.promoted { convert(Format::Single, Format::Half, word) } else { word };
        for (index, position) in (self.first_bit..self.first_bit + self.bits).enumerate() {
            if let Some(byte) = value.get_mut(position / 8) {
                *byte |= (word >> index & 1).to_le_bytes()[0] << (position % 8);
            }
        }
    }
}

fn convert(from: Format, to: Format, word: u32) -> u32 {
    Float::standard(to).convert(Float::standard(from), word.into()) as u32
}

/// Each argument's value in each of `lanes` lanes.
pub fn per_lane(args: &[Arg], lanes: usize, local_addresses: &[u64]) -> Result<Vec<Vec<Vec<u8>>>, Error> {
    let mut local_addresses = local_addresses.iter().copied();
    let values = args.iter().map(|arg| {
        let uniform = match arg {
            Arg::PerLane(values) if values.len() >= lanes => return Ok(values[..lanes].to_vec()),
            Arg::Value(bytes) => bytes.clone(),
            Arg::Buffer(index) => address::buffer(*index).to_le_bytes().into(),
            Arg::Local(_) => local_addresses.next().unwrap_or(0).to_le_bytes().into(),
            _ => return Err(Error::Launch("an argument has fewer values than there are lanes".to_owned())),
        };
        Ok(vec![uniform; lanes])
    });
    values.collect()
}
