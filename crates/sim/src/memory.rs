//! Global memory, LDS and scratch, with every access checked against the object it falls in.

use std::borrow::Cow;
use std::ops::Range;

use gcnc_launch::address::{self, REGION_SHIFT};
use gcnc_target::Target;

use crate::buffer::Buffer;
use crate::fault::{Access, Cause, Object};
use crate::garbage;
use crate::load::Image;
use crate::runtime::Runtime;
use crate::scalar_races::ScalarRaces;
use crate::timing::{Footprint, Rates};

/// Where the scratch of a dispatch starts: just below a multiple of 4 GiB, so that adding a wave's offset carries.
pub const SCRATCH_BASE: u64 = address::SCRATCH + (1 << 32) - 1024;
/// The first two words of the buffer descriptor for scratch: its base, and the bit that interleaves the lanes.
pub const SCRATCH_RESOURCE: u64 = SCRATCH_BASE | 1 << 63;

/// The start of an access.
#[derive(Clone, Copy, Debug)]
pub enum MemoryAddress {
    Global(u64),
    Lds(u64),
    /// Byte `offset` of a record whose `element`-byte pieces lie `row` bytes apart, the first at `base`.
    Swizzled {
        base: u64,
        offset: u64,
        element: u64,
        row: u64,
    },
}

impl MemoryAddress {
    /// One lane's private memory in the scratch of a wave of `lanes` lanes.
    pub fn private(wave_base: u64, lanes: usize, lane: usize, offset: u64) -> Self {
        Self::Swizzled { base: wave_base.wrapping_add(4 * lane as u64), offset, element: 4, row: 4 * lanes as u64 }
    }

    pub fn advanced(self, bytes: u64) -> Self {
        match self {
            Self::Global(address) => Self::Global(address.wrapping_add(bytes)),
            Self::Lds(address) => Self::Lds(address.wrapping_add(bytes)),
            Self::Swizzled { base, offset, element, row } => {
                Self::Swizzled { base, offset: offset.wrapping_add(bytes), element, row }
            }
        }
    }

    /// Visits the runs of addresses that an access of `len` bytes covers.
    #[inline]
    pub fn for_each_piece(self, len: usize, mut visit: impl FnMut(Range<u64>)) {
        let mut visit = |start: u64, len: usize| visit(start..start.saturating_add(len as u64));
        match self {
            Self::Global(address) | Self::Lds(address) => visit(address, len),
            Self::Swizzled { base, offset, element, row } => {
                pieces(base, offset, element, row, len).for_each(|(address, bytes)| visit(address, bytes.len()));
            }
        }
    }

    pub fn require_alignment(self, alignment: usize) -> Result<(), Cause> {
        let (Self::Global(address) | Self::Lds(address) | Self::Swizzled { offset: address, .. }) = self;
        if address & (alignment as u64 - 1) == 0 { Ok(()) } else { Err(Cause::Misaligned { address, alignment }) }
    }
}

/// What the runtime hands to a kernel, all of it read-only.
pub struct Constants {
    pub packet: [u8; 64],
    pub queue: [u8; 256],
    pub kernarg: Vec<u8>,
}

pub struct Memory<'a> {
    pub buffers: Vec<Buffer>,
    pub scalar_races: ScalarRaces,
    pub runtime: Runtime,
    /// The accesses of the instruction that is executing.
    pub footprint: Footprint,
    lds: Vec<u8>,
    /// For each dword of LDS, the load that last wrote it: its wave, and its number on that wave's `vmcnt`.
    lds_writers: Vec<(usize, u64)>,
    /// For each wave, how many vector memory operations it has issued, and how many are known to be done.
    pub vmem_progress: Vec<(u64, u64)>,
    constants: Constants,
    image: &'a Image,
    image_bytes: Cow<'a, [u8]>,
    /// For each wave of the group, grown as far as it has been touched.
    scratch: Vec<Vec<u8>>,
    scratch_size: u64,
    running_wave: usize,
}

impl<'a> Memory<'a> {
    /// Each wave may use `scratch_size` bytes.
    pub fn new(
        image: &'a Image,
        target: &Target,
        buffers: Vec<Vec<u8>>,
        constants: Constants,
        scratch_size: u64,
    ) -> Self {
        Self {
            buffers: buffers.into_iter().map(Buffer::new).collect(),
            scalar_races: ScalarRaces::default(),
            runtime: Runtime::default(),
            footprint: Footprint::new(Rates::of(target)),
            lds: Vec::new(),
            lds_writers: Vec::new(),
            vmem_progress: Vec::new(),
            constants,
            image,
            image_bytes: Cow::Borrowed(&image.bytes),
            scratch: Vec::new(),
            scratch_size,
            running_wave: 0,
        }
    }

    /// Fills LDS and scratch with garbage for a new group.
    pub fn start_group(&mut self, waves: usize, lds_size: usize, seed: u32) {
        self.lds.clear();
        garbage::extend(&mut self.lds, lds_size, seed);
        self.lds_writers.clear();
        self.vmem_progress = vec![(0, 0); waves];
        self.scratch.iter_mut().for_each(Vec::clear);
        self.scratch.resize(waves, Vec::new());
        self.scalar_races.start_group(waves);
    }

    /// Only this wave's scratch can be reached from now on.
    pub fn switch_to(&mut self, wave: usize) {
        self.running_wave = wave;
        self.scalar_races.switch_to(wave);
    }

    /// Where a wave's scratch lies after [`SCRATCH_BASE`]. It is never 0, so code that forgets to add it faults.
    pub fn scratch_offset(&self, wave: usize) -> u32 {
        (wave as u32 + 1) * (self.scratch_size as u32 + 1).next_multiple_of(1024)
    }

    pub fn load(&mut self, place: MemoryAddress, out: &mut [u8]) -> Result<(), Cause> {
        match place {
            MemoryAddress::Global(address) => self.load_global(address, out, 1),
            MemoryAddress::Lds(address) => {
                let range = within(Object::Lds, self.lds.len(), address, out.len(), Access::Load)?;
                self.check_landed(&range)?;
                out.copy_from_slice(&self.lds[range]);
                Ok(())
            }
            MemoryAddress::Swizzled { base, offset, element, row } => pieces(base, offset, element, row, out.len())
                .try_for_each(|(address, range)| self.load_global(address, &mut out[range], 1)),
        }
    }

    pub fn store(&mut self, place: MemoryAddress, bytes: &[u8]) -> Result<(), Cause> {
        match place {
            MemoryAddress::Global(address) => self.store_global(address, bytes),
            MemoryAddress::Lds(address) => {
                let range = within(Object::Lds, self.lds.len(), address, bytes.len(), Access::Store)?;
                self.check_landed(&range)?;
                self.lds[range].copy_from_slice(bytes);
                Ok(())
            }
            MemoryAddress::Swizzled { base, offset, element, row } => pieces(base, offset, element, row, bytes.len())
                .try_for_each(|(address, range)| self.store_global(address, &bytes[range])),
        }
    }

    /// The write of a load to LDS. Nobody may touch those bytes until its wave has waited for it.
    pub fn store_later(&mut self, address: u64, bytes: &[u8]) -> Result<(), Cause> {
        let range = within(Object::Lds, self.lds.len(), address, bytes.len(), Access::Store)?;
        self.lds_writers.resize(self.lds.len().div_ceil(4), (0, 0));
        let writer = (self.running_wave, self.vmem_progress[self.running_wave].0);
        self.lds_writers[range.start / 4..range.end.div_ceil(4)].fill(writer);
        self.lds[range].copy_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn check_landed(&self, bytes: &Range<usize>) -> Result<(), Cause> {
        let writers = self.lds_writers.get(bytes.start / 4..bytes.end.div_ceil(4)).unwrap_or_default();
        match writers.iter().any(|&(wave, number)| number > self.vmem_progress[wave].1) {
            true => Err(Cause::Hazard("LDS is accessed before a wait covers the load that writes it")),
            false => Ok(()),
        }
    }

    /// A load through the scalar cache, which reads whole dwords and holds buffers as they were at the launch.
    pub fn load_scalar(&mut self, address: u64, out: &mut [u8]) -> Result<(), Cause> {
        self.load_global(address, out, 4)?;
        if let Some((index, offset)) = address::locate_buffer(address) {
            let buffer = &self.buffers[index];
            let len = out.len().min(buffer.bytes().len() - offset as usize);
            buffer.undo_stores(offset as usize, &mut out[..len]);
            self.scalar_races.load(index, offset..offset + len as u64);
        }
        Ok(())
    }

    fn load_global(&mut self, address: u64, out: &mut [u8], granule: usize) -> Result<(), Cause> {
        let (object, offset) = self.locate(address, Access::Load)?;
        let bytes: &[u8] = match object {
            Object::Buffer(index) => self.buffers[index].bytes(),
            Object::Kernarg => &self.constants.kernarg,
            Object::DispatchPacket => &self.constants.packet,
            Object::Queue => &self.constants.queue,
            Object::Image => &self.image_bytes,
            Object::HostcallBuffer | Object::PrintfBuffer | Object::HeapTables | Object::Allocation(_) => {
                self.runtime.bytes(object)
            }
            Object::Lds | Object::Scratch => {
                out.copy_from_slice(self.scratch_bytes(offset, out.len(), Access::Load)?);
                return Ok(());
            }
        };
        match within(object, bytes.len(), offset, out.len(), Access::Load) {
            Ok(range) => out.copy_from_slice(&bytes[range]),
            Err(outside) => load_tail(bytes, offset, out, granule).ok_or(outside)?,
        }
        Ok(())
    }

    fn store_global(&mut self, address: u64, data: &[u8]) -> Result<(), Cause> {
        let (object, offset) = self.locate(address, Access::Store)?;
        match object {
            Object::Buffer(index) => {
                let buffer = &mut self.buffers[index];
                buffer.store(within(object, buffer.bytes().len(), offset, data.len(), Access::Store)?, data);
                self.scalar_races.store(index, offset..offset + data.len() as u64);
            }
            Object::Image if self.image.is_writable(offset, data.len()) => {
                let range = within(object, self.image_bytes.len(), offset, data.len(), Access::Store)?;
                self.image_bytes.to_mut()[range].copy_from_slice(data);
            }
            Object::Scratch => self.scratch_bytes(offset, data.len(), Access::Store)?.copy_from_slice(data),
            Object::HostcallBuffer | Object::PrintfBuffer | Object::HeapTables | Object::Allocation(_) => {
                let bytes = self.runtime.bytes(object);
                let range = within(object, bytes.len(), offset, data.len(), Access::Store)?;
                bytes[range].copy_from_slice(data);
            }
            _ => return Err(Cause::ReadOnly(object)),
        }
        Ok(())
    }

    /// The object in whose region `address` lies, and the offset from its start, which wraps if it is before it.
    #[inline]
    fn locate(&self, address: u64, access: Access) -> Result<(Object, u64), Cause> {
        let region = address >> REGION_SHIFT << REGION_SHIFT;
        let (object, start) = match region {
            address::KERNARG => (Object::Kernarg, region),
            address::DISPATCH_PACKET => (Object::DispatchPacket, region),
            address::QUEUE => (Object::Queue, region),
            address::IMAGE => (Object::Image, region),
            address::SCRATCH => (Object::Scratch, SCRATCH_BASE + u64::from(self.scratch_offset(self.running_wave))),
            _ => match address::locate_buffer(address) {
                Some((index, offset)) if index < self.buffers.len() => return Ok((Object::Buffer(index), offset)),
                _ => {
                    let unmapped =
                        || Err(self.image.undefined_at(address).unwrap_or(Cause::Unmapped { access, address }));
                    return self.runtime.locate(address).unwrap_or_else(unmapped);
                }
            },
        };
        Ok((object, address.wrapping_sub(start)))
    }

    fn scratch_bytes(&mut self, offset: u64, len: usize, access: Access) -> Result<&mut [u8], Cause> {
        let range = within(Object::Scratch, self.scratch_size as usize, offset, len, access)?;
        let scratch = &mut self.scratch[self.running_wave];
        if scratch.len() < range.end {
            garbage::extend(scratch, range.end.next_multiple_of(1024), self.running_wave as u32);
        }
        Ok(&mut scratch[range])
    }
}

#[inline]
fn within(object: Object, size: usize, offset: u64, bytes: usize, access: Access) -> Result<Range<usize>, Cause> {
    match offset.checked_add(bytes as u64) {
        Some(end) if end <= size as u64 => Ok(offset as usize..end as usize),
        _ => Err(Cause::OutOfBounds { access, bytes, object, offset: offset as i64, size: size as u64 }),
    }
}

/// Lets a widened load, such as four dwords for three, run past the end as far as its alignment makes safe.
#[cold]
fn load_tail(bytes: &[u8], offset: u64, out: &mut [u8], granule: usize) -> Option<()> {
    let granule = if out.len() >= 16 { out.len().next_power_of_two() / 2 } else { granule };
    let present = bytes.get(usize::try_from(offset).ok()?..)?;
    (!present.is_empty() && offset as usize + out.len() <= bytes.len().next_multiple_of(granule)).then(|| {
        out.fill(0xcd);
        out[..present.len()].copy_from_slice(present);
    })
}

/// Cuts a swizzled access at element boundaries, into addresses and ranges of its bytes.
fn pieces(base: u64, offset: u64, element: u64, row: u64, len: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = offset.wrapping_add(done as u64);
        let (index, inside) = (at >> element.trailing_zeros(), at & (element - 1));
        let range = done..len.min(done + (element - inside) as usize);
        done = range.end;
        (!range.is_empty()).then(|| (base.wrapping_add(index.wrapping_mul(row)).wrapping_add(inside), range))
    })
}
