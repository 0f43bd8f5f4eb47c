//! What the bits of pointers and buffer descriptors mean.

use gcnc_ir::AddrSpace;
use gcnc_launch::address;

/// The bits of a descriptor for swizzling, and for adding the lane's number to the index.
pub const UNUSUAL_ADDRESSING: u128 = 3 << 62 | 1 << (96 + 23);

/// Whether a flat address lies in the 4 GiB from `aperture`.
pub fn is_in(aperture: u64, address: u64) -> bool {
    address >> 32 == aperture >> 32
}

/// Where the 32-bit pointers of an address space lie among flat addresses.
pub fn aperture(space: AddrSpace) -> Option<u64> {
    match space {
        AddrSpace::LOCAL => Some(address::SHARED_APERTURE),
        AddrSpace::PRIVATE => Some(address::PRIVATE_APERTURE),
        _ => None,
    }
}
