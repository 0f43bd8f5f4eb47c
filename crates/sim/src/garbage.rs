//! What registers and memory hold before they are written: the same on every run, and never zero or a small number.

/// The word at `index` of the storage that `seed` stands for.
#[inline]
pub fn word(seed: u32, index: u32) -> u32 {
    (index ^ seed.rotate_left(19)).wrapping_mul(0x9e37_79b1) | 0x4001_0100
}

/// Grows `bytes` to `size`.
pub fn extend(bytes: &mut Vec<u8>, size: usize, seed: u32) {
    let first = bytes.len() / 4;
    bytes.resize(size.next_multiple_of(4), 0);
    for (index, chunk) in bytes.chunks_exact_mut(4).enumerate().skip(first) {
        chunk.copy_from_slice(&word(seed, index as u32).to_le_bytes());
    }
    bytes.truncate(size);
}
