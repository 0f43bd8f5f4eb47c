//! Atomic operations that no one instruction does: compare-and-swap loops, and plain code for private memory.

use gcnc_ir::{
    Access, AddrSpace, Align, AtomicOp, BinaryOp, Body, CastOp, DenormalKind, Effects, Error, Flags, IntPredicate,
    Intrinsic, Module, Op, Ordering, Result, Scope, Type, Value,
};
use gcnc_target::{Features, Format, Target};

use crate::hardware::{Space, hardware_atomic};
use crate::rewriter::Rewriter;

/// One `atomicrmw` or `cmpxchg`.
#[derive(Clone, Copy)]
struct Atomic {
    op: Op,
    access: Access,
    flags: Flags,
    space: AddrSpace,
    ty: Type,
    /// Whether the old value may be wanted.
    is_read: bool,
}

impl Atomic {
    fn of(body: &Body, inst: Value) -> Self {
        let op = body.op(inst);
        let space = body.ty(body.operand(inst, 0)).addr_space().unwrap_or_default();
        Self {
            op,
            access: op.access().unwrap_or_default(),
            flags: body.flags(inst),
            space,
            ty: body.ty(body.operand(inst, 1)),
            is_read: true,
        }
    }

    fn is_well_formed(self) -> bool {
        matches!(self.ty.bits(), 8 | 16 | 32 | 64) && 8 * self.access.align.bytes() >= self.ty.bits().into()
    }

    fn has_instruction(self, module: &Module, body: &Body, target: &Target) -> bool {
        let Op::AtomicRmw(op, _) = self.op else { return self.ty.bits() >= 32 };
        let format = if self.space.is_fat() { Format::Mubuf } else { Space::of(self.space, target).format(target) };
        let exists = |op| target.atomic(format, op, self.ty.bits() as u8, self.is_read).is_some();
        // The attribute vouches for the device's own memory, and the system's scope takes in the host's.
        let can_be_waived = op.is_float() && self.access.scope.scope != Scope::System;
        let is_allowed = |function: &gcnc_ir::Function| can_be_waived && function.attrs.unsafe_fp_atomics;
        let function = module.function(body.function).expect("a body belongs to a function");
        let loses_denormals = (op, self.ty) == (AtomicOp::FAdd, Type::F32)
            && target.has(Features::FLOAT_ADD_FLUSHES)
            && !self.flags.contains(Flags::IGNORE_DENORMAL_MODE)
            && function.attrs.denormals_f32().output != DenormalKind::PreserveSign;
        hardware_atomic(op, self.ty).is_some_and(exists)
            && (format == Format::Ds || self.reaches_its_memory(op, target) && !loses_denormals || is_allowed(function))
    }

    /// PCIe carries only addition, exchange and compare-and-swap, and float atomics miss fine-grained memory wherever
    /// it is. Some processors do both in their cache, unless that scope is the whole system.
    fn reaches_its_memory(self, op: AtomicOp, target: &Target) -> bool {
        let stays_on_device = self.flags.contains(Flags::NO_REMOTE_MEMORY);
        matches!(op, AtomicOp::Add | AtomicOp::Xchg)
            || self.flags.contains(Flags::NO_FINE_GRAINED_MEMORY)
            || if target.has(Features::AGENT_SCOPE_ATOMICS) {
                stays_on_device || self.access.scope.scope != Scope::System
            } else {
                stays_on_device && !op.is_float()
            }
    }
}

pub fn needs_rewrite(module: &Module, body: &Body, target: &Target, inst: Value, is_read: bool) -> bool {
    let atomic = Atomic { is_read, ..Atomic::of(body, inst) };
    atomic.space == AddrSpace::PRIVATE
        || !atomic.is_well_formed()
        || may_split_in_scratch(body, target, inst)
        || !atomic.has_instruction(module, body, target)
}

/// Scratch interleaves the lanes by dwords, and a flat atomic of two does not follow that.
fn may_split_in_scratch(body: &Body, target: &Target, inst: Value) -> bool {
    target.has(Features::FLAT) && body.may_be_wide_private_atomic(inst)
}

pub fn expand(r: &mut Rewriter) -> Result<Option<Value>> {
    let (atomic, pointer) = (Atomic::of(r.body, r.inst), r.operand(0));
    if atomic.space == AddrSpace::PRIVATE {
        return Ok(Some(unshared(r, atomic, pointer)));
    }
    if !atomic.is_well_formed() {
        let (bits, align) = (atomic.ty.bits(), atomic.access.align.bytes());
        let message = format!("an atomic operation on {bits} bits with `align {align}` is not supported");
        return Err(Error::new(r.loc, message).with_help("atomics take 8, 16, 32 or 64 bits, aligned to their size"));
    }
    if !may_split_in_scratch(r.body, r.target, r.inst) {
        return Ok(Some(shared(r, atomic, pointer)));
    }
    let is_private = r.intrinsic(Intrinsic::IsPrivate, Type::I1, &[pointer]);
    Ok(r.choose(is_private, |r, is_private| {
        Some(if is_private {
            unshared(r, atomic, pointer)
        } else {
            shared(r, Atomic { flags: atomic.flags | Flags::NOT_PRIVATE, ..atomic }, pointer)
        })
    }))
}

/// Keeps a load or store atomic only where another lane can see the memory.
pub fn expand_wide_flat_transfer(r: &mut Rewriter) -> Result<Option<Value>> {
    let (inst, pointer) = (r.inst, r.operand(0));
    let (op, ty, flags) = (r.body.op(inst), r.body.ty(inst), r.body.flags(inst));
    let access = op.access().unwrap_or_default();
    let is_private = r.intrinsic(Intrinsic::IsPrivate, Type::I1, &[pointer]);
    Ok(r.choose(is_private, |r, is_private| {
        let (access, flags) =
            if is_private { (without_ordering(access), flags) } else { (access, flags | Flags::NOT_PRIVATE) };
        if let Op::Load(_) = op {
            return Some(r.inst_with_flags(Op::Load(access), ty, &[pointer], flags));
        }
        let value = r.operand(1);
        r.inst_with_flags(Op::Store(access), ty, &[pointer, value], flags);
        None
    }))
}

fn without_ordering(access: Access) -> Access {
    Access { volatile: access.volatile, ..Access::plain(access.align) }
}

/// No other lane can see the memory.
fn unshared(r: &mut Rewriter, atomic: Atomic, pointer: Value) -> Value {
    let access = without_ordering(atomic.access);
    let old = r.load(atomic.ty, pointer, access);
    let new = updated(r, atomic, old);
    r.store(pointer, new, access);
    result(r, atomic, old)
}

/// Within its block, where the scheduler could move a load above that store.
fn may_follow_a_store(body: &Body, inst: Value) -> bool {
    let mut earlier = body.block_of(inst).into_iter().flat_map(|block| body.insts(block)).take_while(|&it| it != inst);
    earlier.any(|it| body.effects(it) == Effects::Writes)
}

fn shared(r: &mut Rewriter, atomic: Atomic, pointer: Value) -> Value {
    if atomic.has_instruction(r.module, r.body, r.target) {
        let (inst, position) = (r.inst, r.position);
        let copy = r.body.duplicate(inst);
        r.body.set_flags(copy, atomic.flags);
        r.body.insert(copy, position);
        return copy;
    }
    let field = Field::of(r, atomic, pointer);
    let access = Access { align: atomic.access.align.max(Align::DWORD), ..atomic.access };
    let on_failure = match atomic.op {
        Op::CmpXchg(_, ordering) => ordering,
        _ => Ordering::Monotonic,
    };
    let pair = r.module.types.struct_of(&[field.word, Type::I1], false);
    // A scalar load makes the quickest first guess, but others write the word, so it must not be in flight at a store.
    let ordering = if may_follow_a_store(r.body, r.inst) { Ordering::Unordered } else { Ordering::NotAtomic };
    let first = r.load(field.word, field.address, Access { ordering, ..Access::plain(access.align) });
    r.body.set_flags(first, atomic.flags & Flags::NOCLOBBER);
    let [word] = r.repeat([first], |r, [word]| {
        let old = field.read(r, word);
        let new = updated(r, atomic, old);
        let new = field.write(r, word, new);
        let swap = r.inst_with_flags(Op::CmpXchg(access, on_failure), pair, &[field.address, word, new], atomic.flags);
        ([r.extract_value(swap, 0, field.word)], r.extract_value(swap, 1, Type::I1))
    });
    let old = field.read(r, word);
    result(r, atomic, old)
}

/// Where a value lies in the dword or two that can be swapped.
struct Field {
    ty: Type,
    word: Type,
    address: Value,
    /// The position of a value that is narrower than the word.
    shift: Option<Value>,
}

impl Field {
    fn of(r: &mut Rewriter, atomic: Atomic, pointer: Value) -> Self {
        let word = Type::Int(atomic.ty.bits().max(32) as u16);
        let whole = Self { ty: atomic.ty, word, address: pointer, shift: None };
        if atomic.ty.bits() >= 32 {
            return whole;
        }
        if atomic.access.align >= Align::DWORD {
            return Self { shift: Some(r.body.int(word, 0)), ..whole };
        }
        let mask = r.body.int(atomic.space.index_type(), !3);
        let address = r.intrinsic(Intrinsic::PtrMask, Type::Ptr(atomic.space), &[pointer, mask]);
        let low = r.cast(CastOp::PtrToInt, pointer, word);
        let byte = r.binary_imm(BinaryOp::And, low, 3);
        Self { address, shift: Some(r.binary_imm(BinaryOp::Shl, byte, 3)), ..whole }
    }

    fn read(&self, r: &mut Rewriter, mut word: Value) -> Value {
        if let Some(shift) = self.shift {
            let moved = r.binary(BinaryOp::LShr, word, shift);
            word = r.cast(CastOp::Trunc, moved, self.bits());
        }
        reinterpret(r, word, self.ty)
    }

    fn write(&self, r: &mut Rewriter, word: Value, value: Value) -> Value {
        let value = reinterpret(r, value, self.bits());
        let Some(shift) = self.shift else { return value };
        let ones = r.body.int(self.word, (1 << self.ty.bits()) - 1);
        let inside = r.binary(BinaryOp::Shl, ones, shift);
        let outside = r.not(inside);
        let kept = r.binary(BinaryOp::And, word, outside);
        let value = r.cast(CastOp::ZExt, value, self.word);
        let moved = r.binary(BinaryOp::Shl, value, shift);
        r.binary(BinaryOp::Or, kept, moved)
    }

    fn bits(&self) -> Type {
        Type::Int(self.ty.bits() as u16)
    }
}

fn reinterpret(r: &mut Rewriter, value: Value, ty: Type) -> Value {
    if r.body.ty(value) == ty { value } else { r.cast(CastOp::Bitcast, value, ty) }
}

/// What memory holds after the operation, if it held `old` before.
fn updated(r: &mut Rewriter, atomic: Atomic, old: Value) -> Value {
    let value = r.operand(1);
    let Op::AtomicRmw(op, _) = atomic.op else {
        let (is_expected, new) = (r.icmp(IntPredicate::Eq, old, value), r.operand(2));
        return r.select(is_expected, new, old);
    };
    match op {
        AtomicOp::Xchg => value,
        AtomicOp::USubSat => r.intrinsic(Intrinsic::USubSat, atomic.ty, &[old, value]),
        AtomicOp::Nand => {
            let both = r.binary(BinaryOp::And, old, value);
            r.not(both)
        }
        AtomicOp::UIncWrap => {
            let (wraps, zero) = (r.icmp(IntPredicate::Uge, old, value), r.body.zero(atomic.ty));
            let next = r.binary_imm(BinaryOp::Add, old, 1);
            r.select(wraps, zero, next)
        }
        AtomicOp::UDecWrap => {
            // Zero becomes the largest number, so one comparison covers both reasons to wrap.
            let previous = r.binary_imm(BinaryOp::Sub, old, 1);
            r.intrinsic(Intrinsic::UMin, atomic.ty, &[previous, value])
        }
        AtomicOp::USubCond => {
            let (fits, less) = (r.icmp(IntPredicate::Uge, old, value), r.binary(BinaryOp::Sub, old, value));
            r.select(fits, less, old)
        }
        _ => r.inst(op.as_op().expect("each of the others is one operation"), atomic.ty, &[old, value]),
    }
}

/// What the instruction yields, if memory held `old`.
fn result(r: &mut Rewriter, atomic: Atomic, old: Value) -> Value {
    if let Op::AtomicRmw(..) = atomic.op {
        return old;
    }
    let (expected, ty) = (r.operand(1), r.body.ty(r.inst));
    let (swapped, empty) = (r.icmp(IntPredicate::Eq, old, expected), r.body.poison(ty));
    let half = r.insert_value(empty, 0, old);
    r.insert_value(half, 1, swapped)
}
