//! `memcpy`, `memmove` and `memset`, as loads and stores: in a row if they are few, and otherwise in loops.

use gcnc_ir::{
    Access, AddrSpace, Align, BinaryOp, CastOp, Flags, IntPredicate, Intrinsic, Op, Result, Scalar, Type, Value,
};
use gcnc_target::Features;
use smallvec::SmallVec;

use crate::hardware::Space;
use crate::rewriter::Rewriter;

const INSIDE: Flags = Flags::INBOUNDS.union(Flags::NSW).union(Flags::NUW);
/// The widest access.
const CHUNK_BYTES: u64 = 16;
/// A *batch* is all loaded before any of it is stored, so it waits for memory once and overlap does no harm. It has
/// this many instructions, which need up to 64 VGPRs.
const BATCH_ACCESSES: u64 = 16;
/// Up to this many bytes are one batch, however narrow the accesses.
const STRAIGHT_BYTES: u64 = 128;
/// The batch of a length that is not known, and may well be short.
const MAX_VARIABLE_BATCH_BYTES: u64 = 64;

#[derive(Clone, Copy)]
struct Buffer {
    pointer: Value,
    align: Align,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Buffer),
    /// The byte, four times over.
    Fill(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    destination: Buffer,
    source: Source,
    volatile: bool,
    batch_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

pub fn expand(r: &mut Rewriter) -> Result<Option<Value>> {
    let (op, length) = (r.body.op(r.inst), r.operand(2));
    let source = if op == Op::Intrinsic(Intrinsic::Memset) {
        let byte = r.operand(1);
        let word = r.cast(CastOp::ZExt, byte, Type::I32);
        Source::Fill(r.binary_imm(BinaryOp::Mul, word, 0x0101_0101))
    } else {
        Source::Memory(Buffer::of(r, 1))
    };
    let (destination, volatile) = (Buffer::of(r, 0), r.body.as_int(r.operand(3)) == Some(1));
    let access_bytes = match source {
        Source::Memory(source) => source.widest_access(r).min(destination.widest_access(r)),
        Source::Fill(_) => destination.widest_access(r),
    };
    let transfer = Transfer { destination, source, volatile, batch_bytes: BATCH_ACCESSES * access_bytes };

    match (r.body.as_int(length), source) {
        (Some(bytes), _) if bytes <= STRAIGHT_BYTES.max(transfer.batch_bytes) => {
            let start = r.body.zero(Type::I32);
            transfer.batch(r, start, bytes);
        }
        (_, Source::Memory(source)) if op == Op::Intrinsic(Intrinsic::Memmove) => {
            match in_one_space(r, source.pointer, transfer.destination.pointer) {
                Some((from, to)) => {
                    let moves_up = r.icmp(IntPredicate::Ult, from, to);
                    r.choose(moves_up, |r, moves_up| {
                        transfer.in_loops(r, length, if moves_up { Direction::Down } else { Direction::Up });
                        None
                    });
                }
                None => transfer.in_loops(r, length, Direction::Up),
            }
        }
        _ => transfer.in_loops(r, length, Direction::Up),
    }
    Ok(None)
}

/// The pointers in a form that can be compared, unless their memories are apart.
fn in_one_space(r: &mut Rewriter, a: Value, b: Value) -> Option<(Value, Value)> {
    let spaces = [a, b].map(|pointer| r.body.ty(pointer).addr_space().unwrap_or_default());
    if spaces[0] == spaces[1] && !spaces[0].is_fat() {
        return Some((a, b));
    }
    if spaces.iter().all(|&space| is_in_global_memory(space)) && spaces.iter().any(|space| space.is_fat()) {
        return Some((global_address(r, a), global_address(r, b)));
    }
    let are_global = spaces.iter().all(|space| space.pointer_bits() == 64);
    let may_overlap = are_global || spaces.contains(&AddrSpace::FLAT) && r.target.has(Features::FLAT);
    let flat = Type::Ptr(AddrSpace::FLAT);
    let mut to_flat =
        |pointer| if r.body.ty(pointer) == flat { pointer } else { r.cast(CastOp::AddrSpaceCast, pointer, flat) };
    may_overlap.then(|| (to_flat(a), to_flat(b)))
}

fn is_in_global_memory(space: AddrSpace) -> bool {
    space.pointer_bits() >= 64
}

/// Two buffers may overlap, so a fat pointer counts as its resource's base plus its offset.
fn global_address(r: &mut Rewriter, pointer: Value) -> Value {
    const BASE_BITS: i64 = (1 << 48) - 1;
    let bits = r.body.ty(pointer).bits();
    let number = r.cast(CastOp::PtrToInt, pointer, Type::Int(bits as u16));
    let address = if bits == 64 {
        number
    } else {
        let resource = r.binary_imm(BinaryOp::LShr, number, (bits - AddrSpace::BUFFER_RESOURCE.pointer_bits()).into());
        let (base, offset) = (r.cast(CastOp::Trunc, resource, Type::I64), r.cast(CastOp::Trunc, number, Type::I32));
        let offset = r.cast(CastOp::ZExt, offset, Type::I64);
        r.binary(BinaryOp::Add, base, offset)
    };
    r.binary_imm(BinaryOp::And, address, BASE_BITS)
}

impl Buffer {
    fn of(r: &Rewriter, index: usize) -> Self {
        Self { pointer: r.operand(index), align: r.body.argument_align(r.inst, index) }
    }

    /// The bytes that one instruction will move.
    fn widest_access(self, r: &Rewriter) -> u64 {
        let space = Space::of(r.body.ty(self.pointer).addr_space().unwrap_or_default(), r.target);
        let fits = |&bytes: &u32| space.allows(r.target, bytes, self.align);
        [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1).into()
    }

    /// `offset` bytes further on, which is a multiple of `step` unless it is a constant.
    fn advanced(self, r: &mut Rewriter, offset: Value, step: u64) -> Self {
        let index_type = r.body.ty(self.pointer).addr_space().unwrap_or_default().index_type();
        match r.body.as_int(offset) {
            Some(bytes) => self.at(r, bytes),
            None => {
                let offset = r.resize(CastOp::ZExt, offset, index_type);
                Self { pointer: r.ptr_add(self.pointer, offset, INSIDE), align: self.align.at_offset(step) }
            }
        }
    }

    fn at(self, r: &mut Rewriter, bytes: u64) -> Self {
        Self { pointer: r.ptr_add_imm(self.pointer, bytes as i64, INSIDE), align: self.align.at_offset(bytes) }
    }
}

impl Transfer {
    /// Moves the `bytes` bytes from `start` on, which is a constant or a multiple of `bytes`.
    fn batch(mut self, r: &mut Rewriter, start: Value, bytes: u64) {
        self.destination = self.destination.advanced(r, start, bytes);
        if let Source::Memory(source) = &mut self.source {
            *source = source.advanced(r, start, bytes);
        }
        let mut pieces = SmallVec::<[_; 16]>::new();
        let mut offset = 0;
        while offset < bytes {
            let size = match (bytes - offset).min(CHUNK_BYTES) {
                3 => 2,
                few @ ..4 => few,
                many => many & !3,
            };
            pieces.push((offset, self.read(r, offset, size)));
            offset += size;
        }
        for (offset, value) in pieces {
            let Buffer { pointer, align } = self.destination.at(r, offset);
            r.store(pointer, value, self.access(align));
        }
    }

    /// Whole batches at the low addresses, and ever smaller steps above them.
    fn in_loops(self, r: &mut Rewriter, length: Value, direction: Direction) {
        let known = r.body.as_int(length);
        let is_short = known.map_or(r.body.ty(length).bits() <= 32, |bytes| bytes <= u32::MAX.into());
        let counter = if is_short { Type::I32 } else { Type::I64 };
        let zero = r.body.zero(counter);
        if let Some(bytes) = known {
            let rest = bytes % self.batch_bytes;
            let end = r.body.int(counter, (bytes - rest) as i64);
            if direction == Direction::Down {
                self.batch(r, end, rest);
            }
            self.each(r, zero, end, self.batch_bytes, direction);
            if direction == Direction::Up {
                self.batch(r, end, rest);
            }
            return;
        }
        let length = r.resize(CastOp::ZExt, length, counter);
        let mut steps = vec![self.batch_bytes.min(MAX_VARIABLE_BATCH_BYTES), CHUNK_BYTES, 1];
        steps.dedup();
        let mut stretches = Vec::new();
        let mut start = zero;
        for step in steps {
            let end = r.binary_imm(BinaryOp::And, length, -(step as i64));
            stretches.push((start, end, step));
            start = end;
        }
        if direction == Direction::Down {
            stretches.reverse();
        }
        for (start, end, step) in stretches {
            let has_any = r.icmp(IntPredicate::Ne, start, end);
            r.when(has_any, |r| self.each(r, start, end, step, direction));
        }
    }

    /// Moves `step` bytes a turn, at least once.
    fn each(self, r: &mut Rewriter, start: Value, end: Value, step: u64, direction: Direction) {
        let (first, last, change) = match direction {
            Direction::Up => (start, end, BinaryOp::Add),
            Direction::Down => (end, start, BinaryOp::Sub),
        };
        r.repeat([first], |r, [reached]| {
            let next = r.binary_imm(change, reached, step as i64);
            self.batch(r, if direction == Direction::Up { reached } else { next }, step);
            ([next], r.icmp(IntPredicate::Eq, next, last))
        });
    }

    fn access(self, align: Align) -> Access {
        Access { volatile: self.volatile, ..Access::plain(align) }
    }

    fn read(self, r: &mut Rewriter, offset: u64, bytes: u64) -> Value {
        let ty = if bytes <= 4 { Type::Int(8 * bytes as u16) } else { Type::Vector(Scalar::Int(32), bytes as u16 / 4) };
        match self.source {
            Source::Memory(source) => {
                let Buffer { pointer, align } = source.at(r, offset);
                r.load(ty, pointer, self.access(align))
            }
            Source::Fill(word) if !ty.is_vector() => r.resize(CastOp::ZExt, word, ty),
            Source::Fill(word) => (0..bytes / 4).fold(r.body.poison(ty), |vector, index| {
                let index = r.body.int(Type::I32, index as i64);
                r.insert_element(vector, word, index)
            }),
        }
    }
}
