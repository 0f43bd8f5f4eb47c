//! A table of names that stays quick when it outgrows the processor's cache.
//!
//! Front ends count their names up: `%v120`, `%v121`. Names that differ only in their last byte get neighbouring
//! buckets, so one trip to memory serves ten of them.

use std::borrow::Cow;
use std::hash::{BuildHasherDefault, Hasher};

use indexmap::IndexMap;
use rustc_hash::FxHasher;

pub type NameMap<'a, T> = IndexMap<Cow<'a, [u8]>, T, BuildHasherDefault<NameHasher>>;

/// The table picks a bucket by the lowest bits of a hash, and tells neighbours apart by the highest seven.
const NEXT_NEIGHBOUR: u64 = 1 << 57 | 1;

#[derive(Default)]
pub struct NameHasher {
    stem: FxHasher,
    last_byte: u8,
}

impl Hasher for NameHasher {
    fn write(&mut self, name: &[u8]) {
        if let Some((&last_byte, stem)) = name.split_last() {
            self.stem.write(stem);
            self.last_byte = last_byte;
        }
    }

    fn write_usize(&mut self, length: usize) {
        self.stem.write_usize(length);
    }

    fn finish(&self) -> u64 {
        self.stem.finish().wrapping_add(NEXT_NEIGHBOUR.wrapping_mul(self.last_byte.into()))
    }
}
