//! What the HSA runtime tells a kernel about its launch.

use crate::{Launch, address};

/// The value of `llvm.amdgcn.dispatch.id`.
pub const DISPATCH_ID: u64 = 1;

/// The dispatch packet. Its segment sizes depend on the compiler, so programs that read them do not compare.
pub fn packet(launch: &Launch, private_size: u32, lds_size: u32) -> [u8; 64] {
    const KERNEL_DISPATCH: u16 = 2;
    let mut packet = [0; 64];
    put(&mut packet, 0, KERNEL_DISPATCH.to_le_bytes());
    put(&mut packet, 2, dimensions(launch).to_le_bytes());
    for axis in 0..3 {
        let items = launch.groups[axis].wrapping_mul(launch.group_size[axis]);
        put(&mut packet, 4 + 2 * axis, (launch.group_size[axis] as u16).to_le_bytes());
        put(&mut packet, 12 + 4 * axis, items.to_le_bytes());
    }
    put(&mut packet, 24, private_size.to_le_bytes());
    put(&mut packet, 28, lds_size.to_le_bytes());
    put(&mut packet, 40, address::KERNARG.to_le_bytes());
    packet
}

/// The queue: zero but for the high words of the two apertures.
pub fn queue() -> [u8; 256] {
    let mut queue = [0; 256];
    put(&mut queue, 64, high_word(address::SHARED_APERTURE));
    put(&mut queue, 68, high_word(address::PRIVATE_APERTURE));
    queue
}

/// The hidden arguments of code object versions 5 and 6, which follow the explicit ones on an 8-byte boundary.
///
/// Remainders, global offsets and the pointers to runtime services are zero.
pub fn hidden_arguments(launch: &Launch) -> [u8; 256] {
    let mut block = [0; 256];
    for axis in 0..3 {
        put(&mut block, 4 * axis, launch.groups[axis].to_le_bytes());
        put(&mut block, 12 + 2 * axis, (launch.group_size[axis] as u16).to_le_bytes());
    }
    put(&mut block, 64, dimensions(launch).to_le_bytes());
    put(&mut block, 120, launch.dynamic_lds.to_le_bytes());
    put(&mut block, 192, high_word(address::PRIVATE_APERTURE));
    put(&mut block, 196, high_word(address::SHARED_APERTURE));
    put(&mut block, 200, address::QUEUE.to_le_bytes());
    block
}

/// The number of dimensions: up to the last one with more than one work-item.
fn dimensions(launch: &Launch) -> u16 {
    let last = (0..3).rfind(|&axis| launch.groups[axis] > 1 || launch.group_size[axis] > 1);
    last.map_or(1, |axis| axis as u16 + 1)
}

fn high_word(address: u64) -> [u8; 4] {
    ((address >> 32) as u32).to_le_bytes()
}

fn put<const N: usize>(block: &mut [u8], offset: usize, bytes: [u8; N]) {
    block[offset..offset + N].copy_from_slice(&bytes);
}
