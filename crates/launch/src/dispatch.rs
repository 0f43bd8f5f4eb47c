//! What the HSA runtime tells a kernel about its launch.

use crate::Launch;
use crate::address::{self, Service};

/// The most work-items that a group can have.
pub const MAX_GROUP_ITEMS: u64 = 1024;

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
/// Groups are whole, so the remainders are zero.
pub fn hidden_arguments(launch: &Launch) -> [u8; 256] {
    let mut block = [0; 256];
    for axis in 0..3 {
        put(&mut block, 4 * axis, launch.groups[axis].to_le_bytes());
        put(&mut block, 12 + 2 * axis, (launch.group_size[axis] as u16).to_le_bytes());
        put(&mut block, 40 + 8 * axis, launch.global_offset[axis].to_le_bytes());
    }
    for service in Service::ALL {
        put(&mut block, 72 + 8 * service as usize, service.address().to_le_bytes());
    }
    put(&mut block, 64, dimensions(launch).to_le_bytes());
    put(&mut block, 120, launch.dynamic_lds.to_le_bytes());
    put(&mut block, 192, high_word(address::PRIVATE_APERTURE));
    put(&mut block, 196, high_word(address::SHARED_APERTURE));
    put(&mut block, 200, address::QUEUE.to_le_bytes());
    block
}

/// The hidden arguments of code object version 4. `printf` has the place of hostcalls if the module has its formats.
pub fn old_hidden_arguments(launch: &Launch, has_printf: bool) -> [u8; 256] {
    let mut block = [0; 256];
    let first = if has_printf { Service::PrintfBuffer } else { Service::Hostcalls };
    let services = [first, Service::DefaultQueue, Service::CompletionAction, Service::GridSync];
    for (index, word) in launch.global_offset.into_iter().chain(services.map(Service::address)).enumerate() {
        put(&mut block, 8 * index, word.to_le_bytes());
    }
    block
}

fn dimensions(launch: &Launch) -> u16 {
    let last = (0..3).rfind(|&axis| launch.groups[axis] > 1 || launch.group_size[axis] > 1);
    last.map_or(1, |axis| axis as u16 + 1).max(launch.dimensions.min(3).into())
}

fn high_word(address: u64) -> [u8; 4] {
    ((address >> 32) as u32).to_le_bytes()
}

fn put<const N: usize>(block: &mut [u8], offset: usize, bytes: [u8; N]) {
    block[offset..offset + N].copy_from_slice(&bytes);
}
