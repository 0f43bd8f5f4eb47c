//! The bitstream under bitcode: nested blocks of records, which abbreviations pack into few bits.
//!
//! A block states its length, so it can be stepped over, and entered later on any thread.

use std::sync::Arc;

use gcnc_ir::Error;
use rustc_hash::FxHashMap;

use crate::fault::{Fault, Result};
use crate::record::Record;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
/// The record of the block-information block that says which block the next abbreviations are for.
const SET_BLOCK_ID: u64 = 1;

const WIDEST_FIELD: u64 = 32;
const PEEKED_BITS: u64 = 57;
/// A literal takes no bits in a record, so a long abbreviation would multiply the file's size. LLVM's are far shorter.
const LONGEST_ABBREVIATION: u64 = 64;
const LONGEST_RECORD: u64 = 32 << 20;
const CUT_SHORT: Fault = Fault::Damaged("it is cut short");
const TOO_WIDE: Fault = Fault::Damaged("a number has more than 64 bits");
const BAD_ABBREVIATION: Fault = Fault::Damaged("an abbreviation makes no sense");

/// A range of bits, read from the lowest of each byte.
#[derive(Clone)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
    end: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, end: 8 * bytes.len() }
    }

    fn left(&self) -> u64 {
        (self.end - self.position) as u64
    }

    /// At least the next [`PEEKED_BITS`], of which only those before the end mean something.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    fn fixed(&mut self, width: u8) -> Result<u64> {
        if u64::from(width) > self.left() {
            return Err(CUT_SHORT);
        }
        let value = self.peek() & ((1 << width) - 1);
        self.position += usize::from(width);
        Ok(value)
    }

    /// A number in chunks of `width` bits, of which the highest says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u8) -> Result<u64> {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk < more {
                return Ok(value);
            }
            shift += u32::from(width) - 1;
        }
        Err(TOO_WIDE)
    }

    /// Steps over `bits` from the next multiple of 32, and gives where those start.
    fn skip_aligned(&mut self, bits: u64) -> Result<usize> {
        let start = self.position.next_multiple_of(32);
        let end = (start as u64).checked_add(bits).filter(|&end| end <= self.end as u64).ok_or(CUT_SHORT)?;
        self.position = end as usize;
        Ok(start)
    }

    /// The length of a list whose items take at least a bit each.
    fn list_length(&mut self) -> Result<u64> {
        match self.variable(6)? {
            length if length > self.left() => Err(CUT_SHORT),
            length if length > LONGEST_RECORD => {
                Err(Error::unlocated(format!("a constant has more elements than the limit of {LONGEST_RECORD}")).into())
            }
            length => Ok(length),
        }
    }

    #[inline]
    fn scalar(&mut self, encoding: Scalar) -> Result<u64> {
        const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Scalar::Literal(value) => Ok(value),
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Variable(width) => self.variable(width),
            Scalar::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
        }
    }

    fn list(&mut self, encoding: Scalar, numbers: &mut Vec<u64>) -> Result<()> {
        for _ in 0..self.list_length()? {
            numbers.push(self.scalar(encoding)?);
        }
        Ok(())
    }

    /// The fields of a record without an abbreviation. A library has such a record for each of its functions, so this
    /// takes many chunks from each word.
    fn plain_fields(&mut self, numbers: &mut Vec<u64>) -> Result<()> {
        const WIDTH: u32 = 6;
        const MORE: u64 = 1 << (WIDTH - 1);
        let count = self.list_length()? as usize;
        let (mut value, mut shift) = (0, 0);
        while numbers.len() < count {
            let (mut word, chunks) = (self.peek(), self.left().min(PEEKED_BITS) / u64::from(WIDTH));
            if chunks == 0 {
                return Err(CUT_SHORT);
            }
            let mut taken = 0;
            while taken < chunks && numbers.len() < count {
                value |= (word & (MORE - 1)).checked_shl(shift).ok_or(TOO_WIDE)?;
                shift += WIDTH - 1;
                if word & MORE == 0 {
                    numbers.push(value);
                    (value, shift) = (0, 0);
                }
                word >>= WIDTH;
                taken += 1;
            }
            self.position += taken as usize * WIDTH as usize;
        }
        Ok(())
    }

    fn blob(&mut self) -> Result<&'a [u8]> {
        let length = self.variable(6)?;
        let start = self.skip_aligned(length.saturating_mul(8))? / 8;
        self.skip_aligned(0)?;
        Ok(&self.bytes[start..start + length as usize])
    }
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    Char6,
}

/// One operand in the definition of an abbreviation.
#[derive(Clone, Copy)]
enum Operand {
    Scalar(Scalar),
    Array,
    Blob,
}

/// What follows the single fields of a record.
#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Scalar),
    Blob,
}

struct Abbreviation {
    code: Scalar,
    fields: Box<[Scalar]>,
    tail: Tail,
}

impl Abbreviation {
    fn define(bits: &mut Bits) -> Result<Self> {
        let count = bits.variable(5)?;
        if count > LONGEST_ABBREVIATION {
            return Err(BAD_ABBREVIATION);
        }
        let operands: Vec<Operand> = (0..count).map(|_| Self::operand(bits)).collect::<Result<_>>()?;
        let (single, tail) = match operands[..] {
            [.., Operand::Array, Operand::Scalar(Scalar::Literal(_))] => return Err(BAD_ABBREVIATION),
            [ref single @ .., Operand::Array, Operand::Scalar(element)] => (single, Tail::Array(element)),
            [ref single @ .., Operand::Blob] => (single, Tail::Blob),
            ref single => (single, Tail::None),
        };
        let mut scalars = single.iter().map(|operand| match *operand {
            Operand::Scalar(scalar) => Ok(scalar),
            Operand::Array | Operand::Blob => Err(BAD_ABBREVIATION),
        });
        let code = scalars.next().ok_or(BAD_ABBREVIATION)??;
        Ok(Self { code, fields: scalars.collect::<Result<_>>()?, tail })
    }

    fn operand(bits: &mut Bits) -> Result<Operand> {
        if bits.fixed(1)? == 1 {
            return Ok(Operand::Scalar(Scalar::Literal(bits.variable(8)?)));
        }
        Ok(match bits.fixed(3)? {
            kind @ (1 | 2) => Operand::Scalar(match (kind, bits.variable(5)?) {
                (_, 0) => Scalar::Literal(0),
                (1, width @ ..=WIDEST_FIELD) => Scalar::Fixed(width as u8),
                (_, width @ 2..=WIDEST_FIELD) => Scalar::Variable(width as u8),
                _ => return Err(BAD_ABBREVIATION),
            }),
            3 => Operand::Array,
            4 => Operand::Scalar(Scalar::Char6),
            5 => Operand::Blob,
            _ => return Err(BAD_ABBREVIATION),
        })
    }

    #[inline]
    fn read<'a>(&self, bits: &mut Bits<'a>, record: &mut Record<'a>) -> Result<()> {
        record.code = bits.scalar(self.code)?;
        for &field in &self.fields {
            record.numbers.push(bits.scalar(field)?);
        }
        match self.tail {
            Tail::None => {}
            Tail::Array(element) => bits.list(element, &mut record.numbers)?,
            Tail::Blob => record.blob = bits.blob()?,
        }
        Ok(())
    }
}

/// Where a block's contents lie, in bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub id: u64,
    pub start: usize,
    pub end: usize,
    /// How many bits say what kind each entry is.
    width: u8,
}

pub enum Entry {
    Record,
    /// A nested block, which has been stepped over.
    Block(Extent),
}

/// A file, and the abbreviations that all its blocks of one kind share.
pub struct Stream<'a> {
    bytes: &'a [u8],
    shared: FxHashMap<u64, Arc<[Abbreviation]>>,
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, shared: FxHashMap::default() }
    }

    /// All that follows the magic number.
    pub fn top_level(&self) -> Block<'a> {
        let bits = Bits { position: 32.min(8 * self.bytes.len()), ..Bits::new(self.bytes) };
        Block { bits, width: 2, shared: Arc::default(), own: Vec::new() }
    }

    pub fn enter(&self, extent: Extent) -> Block<'a> {
        let bits = Bits { bytes: self.bytes, position: extent.start, end: extent.end };
        let shared = self.shared.get(&extent.id).cloned().unwrap_or_default();
        Block { bits, width: extent.width, shared, own: Vec::new() }
    }

    /// Calls `visit` on each record of a block, and passes over the blocks within it.
    pub fn for_each_record(&self, extent: Extent, mut visit: impl FnMut(&Record<'a>) -> Result<()>) -> Result<()> {
        let (mut block, mut record) = (self.enter(extent), Record::default());
        while let Some(entry) = block.next(&mut record)? {
            if let Entry::Record = entry {
                visit(&record)?;
            }
        }
        Ok(())
    }

    /// Takes in the block that defines abbreviations for others.
    pub fn read_block_info(&mut self, extent: Extent) -> Result<()> {
        let (mut block, mut record, mut owner) = (self.enter(extent), Record::default(), None);
        loop {
            let entry = block.next(&mut record)?;
            if let Some(owner) = owner.filter(|_| !block.own.is_empty()) {
                self.shared.insert(owner, block.own.drain(..).collect());
            }
            match entry {
                None => return Ok(()),
                Some(Entry::Record) if record.code == SET_BLOCK_ID => owner = Some(record.fields().next()?),
                Some(_) => {}
            }
        }
    }
}

/// A block that is being read.
pub struct Block<'a> {
    bits: Bits<'a>,
    width: u8,
    shared: Arc<[Abbreviation]>,
    own: Vec<Abbreviation>,
}

impl<'a> Block<'a> {
    pub fn bits_left(&self) -> u64 {
        self.bits.left()
    }

    /// The next entry, which is put in `record` if it is one. `None` at the end of the block.
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<Option<Entry>> {
        loop {
            record.position = self.bits.position;
            record.numbers.clear();
            record.blob = &[];
            match self.bits.fixed(self.width)? {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => return self.step_over_block().map(|extent| Some(Entry::Block(extent))),
                DEFINE_ABBREVIATION => {
                    self.own.push(Abbreviation::define(&mut self.bits)?);
                    continue;
                }
                UNABBREVIATED => {
                    record.code = self.bits.variable(6)?;
                    self.bits.plain_fields(&mut record.numbers)?;
                }
                id => {
                    let index = (id - FIRST_ABBREVIATION) as usize;
                    let abbreviation = self.shared.get(index).or_else(|| self.own.get(index - self.shared.len()));
                    let abbreviation = abbreviation.ok_or(Fault::Damaged("a record has an undefined abbreviation"))?;
                    abbreviation.read(&mut self.bits, record)?;
                }
            }
            return Ok(Some(Entry::Record));
        }
    }

    fn step_over_block(&mut self) -> Result<Extent> {
        let (id, width) = (self.bits.variable(8)?, self.bits.variable(4)?);
        if !(2..=WIDEST_FIELD).contains(&width) {
            return Err(Fault::Damaged("a block's header makes no sense"));
        }
        self.bits.skip_aligned(0)?;
        let words = self.bits.fixed(32)?;
        let start = self.bits.skip_aligned(32 * words)?;
        Ok(Extent { id, start, end: self.bits.position, width: width as u8 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_number_joins_its_chunks_lowest_first() {
        // 27 in chunks of four bits is 1011, 0011.
        assert_eq!(Bits::new(&[0b0011_1011]).variable(4).unwrap(), 27);
        assert!(matches!(Bits::new(&[0xff; 4]).variable(4), Err(Fault::Damaged("it is cut short"))));
        assert!(matches!(Bits::new(&[0xff; 40]).variable(4), Err(Fault::Damaged("a number has more than 64 bits"))));
    }

    #[test]
    fn plain_fields_run_across_words() {
        let fields = [0, 31, 32, u64::MAX, 7, 1 << 40, 1023];
        let mut chunks = vec![fields.len() as u64];
        for mut field in fields {
            while field >= 32 {
                chunks.push(field & 31 | 32);
                field >>= 5;
            }
            chunks.push(field);
        }
        let mut bytes = vec![0; (6 * chunks.len()).div_ceil(8)];
        for bit in 0..6 * chunks.len() {
            bytes[bit / 8] |= (chunks[bit / 6] as u8 >> (bit % 6) & 1) << (bit % 8);
        }

        let (mut bits, mut numbers) = (Bits::new(&bytes), Vec::new());
        bits.plain_fields(&mut numbers).unwrap();
        assert_eq!((&numbers[..], bits.position), (&fields[..], 6 * chunks.len()));
        let failure = |bytes| Bits::new(bytes).plain_fields(&mut Vec::new()).unwrap_err();
        assert!(matches!(failure(&bytes[..bytes.len() - 2]), Fault::Damaged("it is cut short")));
        let endless = [&[0xc1][..], &[0xff; 40]].concat();
        assert!(matches!(failure(&endless), Fault::Damaged("a number has more than 64 bits")));
    }

    #[test]
    fn a_list_cannot_be_longer_than_the_bits_that_are_left() {
        assert_eq!(Bits::new(&[10, 0]).list_length().unwrap(), 10);
        assert!(Bits::new(&[11, 0]).list_length().is_err());
    }
}
