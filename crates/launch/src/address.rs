//! The flat address space of a run.
//!
//! It is cut into regions of 64 GiB, each holding one object, so an access past the end of an object never reaches
//! another one.

/// `address >> REGION_SHIFT` numbers the region.
pub const REGION_SHIFT: u32 = 36;

/// The HSA dispatch packet.
pub const DISPATCH_PACKET: u64 = 1 << REGION_SHIFT;
/// The HSA queue.
pub const QUEUE: u64 = 2 << REGION_SHIFT;
/// The kernel's explicit arguments, then its hidden ones.
pub const KERNARG: u64 = 3 << REGION_SHIFT;
/// Code and global variables. Their layout is each executor's own, so their addresses do not compare.
pub const IMAGE: u64 = 4 << REGION_SHIFT;
/// The memory behind scratch.
pub const SCRATCH: u64 = 5 << REGION_SHIFT;
/// The region of the first buffer.
pub const FIRST_BUFFER_REGION: u64 = 16;
/// Buffers beyond this many would not fit the 48-bit base of a buffer descriptor.
pub const MAX_BUFFERS: usize = 2000;

/// A flat pointer to LDS is this plus the 32-bit local address.
pub const SHARED_APERTURE: u64 = 0x1000_0000_0000_0000;
/// A flat pointer to scratch is this plus the 32-bit private address.
pub const PRIVATE_APERTURE: u64 = 0x2000_0000_0000_0000;

/// Where buffer `index` starts: 256 bytes below a multiple of 4 GiB, so that a lost carry in address arithmetic shows.
pub const fn buffer(index: usize) -> u64 {
    ((FIRST_BUFFER_REGION + index as u64) << REGION_SHIFT) + (1 << 32) - 256
}

/// The buffer whose region holds `address`, and the offset from its start, which wraps for an address before it.
pub fn locate_buffer(address: u64) -> Option<(usize, u64)> {
    let index = (address >> REGION_SHIFT).checked_sub(FIRST_BUFFER_REGION)? as usize;
    (index < MAX_BUFFERS).then(|| (index, address.wrapping_sub(buffer(index))))
}
