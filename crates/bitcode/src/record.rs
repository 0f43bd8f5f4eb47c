//! A record, which is a code and a list of numbers, and ways to read and keep those numbers.

use std::ops::Range;

use crate::fault::{Fault, Result};

const ENDS_EARLY: Fault = Fault::Damaged("a record ends early");

/// Filled anew for each record, to spare allocations.
#[derive(Default)]
pub struct Record<'a> {
    pub code: u64,
    pub numbers: Vec<u64>,
    pub blob: &'a [u8],
    /// The bit at which it starts.
    pub position: usize,
}

impl Record<'_> {
    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.numbers)
    }
}

/// The numbers of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'f>(pub &'f [u64]);

impl<'f> Fields<'f> {
    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or(ENDS_EARLY)
    }

    /// A field that may be left off the end.
    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or(ENDS_EARLY)?;
        self.0 = rest;
        Ok(*first)
    }

    /// The next fields, with 0 for those that are left off.
    pub fn padded<const N: usize>(&mut self) -> [u64; N] {
        let (present, rest) = self.0.split_at(self.0.len().min(N));
        let mut fields = [0; N];
        fields[..present.len()].copy_from_slice(present);
        self.0 = rest;
        fields
    }

    pub fn take(&mut self, count: u64) -> Result<Self> {
        self.0.split_off(..usize::try_from(count).map_err(|_| ENDS_EARLY)?).map(Fields).ok_or(ENDS_EARLY)
    }

    /// Takes a string that ends in a zero.
    pub fn terminated_text(&mut self) -> Result<String> {
        let length = self.0.iter().position(|&number| number == 0).ok_or(ENDS_EARLY)?;
        let text = self.take(length as u64)?.text();
        self.next().map(|_| text)
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.iter().map(|&number| number as u8).collect()
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

/// A signed number keeps its sign in the lowest bit, and "minus zero" is the least number.
#[inline]
pub fn signed(field: u64) -> i64 {
    let magnitude = (field >> 1) as i64;
    match field {
        1 => i64::MIN,
        _ if field & 1 == 1 => -magnitude,
        _ => magnitude,
    }
}

/// The entry of `table` that a field names.
#[inline]
pub fn entry<'t, T>(table: &'t [T], index: u64, complaint: &'static str) -> Result<&'t T> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).ok_or(Fault::Damaged(complaint))
}

/// The fields of the records that are kept for later, end to end.
#[derive(Default)]
pub struct Pool(Vec<u64>);

/// A record in a [`Pool`].
#[derive(Clone)]
pub struct Kept {
    pub code: u64,
    fields: Range<usize>,
}

impl Pool {
    pub fn keep(&mut self, record: &Record) -> Kept {
        let start = self.0.len();
        self.0.extend_from_slice(&record.numbers);
        Kept { code: record.code, fields: start..self.0.len() }
    }

    pub fn fields(&self, kept: &Kept) -> Fields<'_> {
        Fields(&self.0[kept.fields.clone()])
    }
}
