//! The intrinsics that are a few other instructions in a row, most of them shuffles.

use gcnc_ir::{
    Access, AddrSpace, Align, BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, Op, Scalar, Type, Value,
};

use crate::body::{BodyBuilder, Form};
use crate::calls::CallSite;
use crate::types;

#[derive(Clone, Copy)]
pub enum Composite {
    Reverse,
    /// The index counts from the end of the first vector if it is negative.
    SpliceLeft,
    SpliceRight,
    Extract,
    Insert,
    Interleave,
    Deinterleave,
    StepVector,
    ActiveLaneMask,
    TrailingZeroElements,
    LastActive,
    PartialSum,
    SinCos,
    Modf,
    TruncateRounding,
    LoadRelative,
    VaCopy,
    NonNullCast,
    /// A check at run time that nothing has asked to drop.
    Allowed,
}

impl Composite {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let vector = name.trim_start_matches("experimental.").strip_prefix("vector.").unwrap_or_default();
        Some(match (name, vector.trim_end_matches(|c| matches!(c, '2'..='8'))) {
            (_, "reverse") => Self::Reverse,
            (_, "splice" | "splice.left") => Self::SpliceLeft,
            (_, "splice.right") => Self::SpliceRight,
            (_, "extract") => Self::Extract,
            (_, "extract.last.active") => Self::LastActive,
            (_, "insert") => Self::Insert,
            (_, "interleave") => Self::Interleave,
            (_, "deinterleave") => Self::Deinterleave,
            (_, "partial.reduce.add" | "partial.reduce.fadd") => Self::PartialSum,
            ("stepvector" | "experimental.stepvector", _) => Self::StepVector,
            ("get.active.lane.mask", _) => Self::ActiveLaneMask,
            ("experimental.cttz.elts", _) => Self::TrailingZeroElements,
            ("sincos", _) => Self::SinCos,
            ("modf", _) => Self::Modf,
            ("fptrunc.round", _) => Self::TruncateRounding,
            ("load.relative", _) => Self::LoadRelative,
            ("va_copy", _) => Self::VaCopy,
            ("amdgcn.addrspacecast.nonnull", _) => Self::NonNullCast,
            ("allow.runtime.check" | "allow.ubsan.check", _) => Self::Allowed,
            _ => return None,
        })
    }
}

/// Each function gives `None` if the call does not fit the intrinsic. The verifier checks what is emitted.
impl BodyBuilder<'_> {
    pub(crate) fn composite(&mut self, composite: Composite, site: &CallSite) -> Option<Value> {
        let (ty, operands) = (site.result, site.operands());
        let length = ty.element_count();
        let result = match (composite, &operands[..]) {
            (Composite::Reverse, &[vector]) => self.shuffle([vector; 2], (0..length).rev())?,
            (Composite::SpliceLeft | Composite::SpliceRight, &[first, second, index]) => {
                let index = self.body.as_signed_int(index)?;
                let start = match composite {
                    Composite::SpliceLeft if index >= 0 => index,
                    _ => i64::from(length).checked_sub(index.checked_abs()?)?,
                };
                let start = u32::try_from(start).ok().filter(|&start| start <= length)?;
                self.shuffle([first, second], start..start + length)?
            }
            (Composite::Extract, &[vector, index]) => {
                let start = self.subvector_start(vector, length, index)?;
                self.shuffle([vector; 2], start..start + length)?
            }
            (Composite::Insert, &[vector, part, index]) => self.insert_subvector(vector, part, index)?,
            (Composite::Interleave, _) => self.interleave(&operands)?,
            (Composite::Deinterleave, &[vector]) => {
                let (count, total) =
                    (self.module.types.member_count(ty) as usize, self.body.ty(vector).element_count());
                let part = |first| self.shuffle([vector; 2], (first as u32..total).step_by(count));
                let parts = (0..count.min(8)).map(part).collect::<Option<Vec<_>>>()?;
                self.structure(&parts)
            }
            (Composite::StepVector, []) => self.steps(ty)?,
            (Composite::ActiveLaneMask, &[base, limit]) => {
                let numbers = ty.with_element(self.body.ty(base).scalar()?);
                let (base, limit) = (self.repeated(base, length)?, self.repeated(limit, length)?);
                let steps = self.steps(numbers)?;
                let lanes = self.emit(Op::Intrinsic(Intrinsic::UAddSat), numbers, &[base, steps]);
                self.pair(Op::ICmp(IntPredicate::Ult).into(), lanes, limit)
            }
            (Composite::TrailingZeroElements, &[vector, _]) => {
                let zeros = self.body.zero(self.body.ty(vector));
                let is_set = self.operation(Op::ICmp(IntPredicate::Ne).into(), &mut [vector, zeros]).ok()?;
                let positions = self.positions_where(is_set, ty, self.body.ty(vector).element_count())?;
                self.emit(Op::Intrinsic(Intrinsic::ReduceUMin), ty, &[positions])
            }
            (Composite::LastActive, &[vector, mask, fallback]) => {
                let positions = self.positions_where(mask, Type::I32, 0)?;
                let last = self.emit(Op::Intrinsic(Intrinsic::ReduceUMax), Type::I32, &[positions]);
                let element = self.emit(Op::ExtractElement, ty, &[vector, last]);
                let has_any = self.emit(Op::Intrinsic(Intrinsic::ReduceOr), Type::I1, &[mask]);
                self.emit(Op::Select, ty, &[has_any, element, fallback])
            }
            (Composite::PartialSum, &[sum, vector]) if self.body.ty(vector).element_count().is_multiple_of(length) => {
                let add =
                    Form::new(Op::Binary(if ty.is_float_like() { BinaryOp::FAdd } else { BinaryOp::Add }), site.flags);
                self.partial_sum(add, sum, vector)?
            }
            (Composite::SinCos, &[angle]) => {
                let form = |function| Form::new(Op::Intrinsic(function), site.flags);
                let both =
                    [Intrinsic::Sin, Intrinsic::Cos].map(|it| self.emit(form(it), self.body.ty(angle), &[angle]));
                self.structure(&both)
            }
            (Composite::Modf, &[value]) => self.fraction_and_whole(value),
            (Composite::TruncateRounding, &[value]) => self.truncate_rounding(value, ty, site.metadata_string?)?,
            (Composite::LoadRelative, &[table, offset]) => {
                let entry = self.emit(Op::GetElementPtr(Type::I8), ty, &[table, offset]);
                let distance = self.emit(Op::Load(Access::plain(Align::DWORD)), Type::I32, &[entry]);
                self.emit(Op::GetElementPtr(Type::I8), ty, &[table, distance])
            }
            (Composite::VaCopy, &[to, from]) => {
                let place = self.emit(Op::Load(Access::plain(Align::DWORD)), Type::Ptr(AddrSpace::FLAT), &[from]);
                self.emit(Op::Store(Access::plain(Align::DWORD)), Type::Void, &[to, place])
            }
            (Composite::NonNullCast, &[pointer]) => {
                let op = if self.body.ty(pointer) == ty { CastOp::Bitcast } else { CastOp::AddrSpaceCast };
                self.emit(Op::Cast(op), ty, &[pointer])
            }
            (Composite::Allowed, _) => self.body.bool(true),
            _ => return None,
        };
        (self.body.ty(result) == ty).then_some(result)
    }

    fn shuffle(&mut self, [first, second]: [Value; 2], indices: impl Iterator<Item = u32>) -> Option<Value> {
        let indices: Vec<_> = indices.map(|index| self.body.int(Type::I32, index.into())).collect();
        let mask = self.body.aggregate(types::vector(Type::I32, indices.len() as u64).ok()?, &indices);
        self.operation(Op::ShuffleVector.into(), &mut [first, second, mask]).ok()
    }

    /// Adds the halves of `vector` to each other, until it is as short as `sum`.
    fn partial_sum(&mut self, add: Form, mut sum: Value, mut vector: Value) -> Option<Value> {
        let length = self.body.ty(sum).element_count();
        loop {
            let parts = self.body.ty(vector).element_count() / length;
            let half = parts / 2 * length;
            if parts % 2 == 1 {
                let odd_part = self.shuffle([vector; 2], 2 * half..2 * half + length)?;
                sum = self.pair(add, sum, odd_part);
            }
            if half == 0 {
                return Some(sum);
            }
            let (low, high) = (self.shuffle([vector; 2], 0..half)?, self.shuffle([vector; 2], half..2 * half)?);
            vector = self.pair(add, low, high);
        }
    }

    fn repeated(&mut self, element: Value, length: u32) -> Option<Value> {
        let one = types::vector(self.body.ty(element), 1).ok()?;
        let vector = self.emit(Op::Cast(CastOp::Bitcast), one, &[element]);
        self.shuffle([vector; 2], (0..length).map(|_| 0))
    }

    fn steps(&mut self, ty: Type) -> Option<Value> {
        let Type::Vector(Scalar::Int(_), length) = ty else { return None };
        let steps: Vec<_> = (0..length).map(|step| self.body.int(ty.element(), step.into())).collect();
        Some(self.body.aggregate(ty, &steps))
    }

    /// Each element's index, as an `int`, where `mask` is set, and `otherwise` elsewhere.
    fn positions_where(&mut self, mask: Value, int: Type, otherwise: u32) -> Option<Value> {
        let ty = types::vector(int, self.body.ty(mask).element_count().into()).ok()?;
        let (steps, others) = (self.steps(ty)?, self.body.int(ty, otherwise.into()));
        Some(self.emit(Op::Select, ty, &[mask, steps, others]))
    }

    fn structure(&mut self, members: &[Value]) -> Value {
        let fields: Vec<_> = members.iter().map(|&member| self.body.ty(member)).collect();
        let ty = self.module.types.struct_of(&fields, false);
        let empty = self.body.poison(ty);
        members
            .iter()
            .zip(0..)
            .fold(empty, |whole, (&member, index)| self.emit(Op::InsertValue(index), ty, &[whole, member]))
    }

    fn subvector_start(&self, vector: Value, length: u32, index: Value) -> Option<u32> {
        let last_start = self.body.ty(vector).element_count().checked_sub(length)?;
        u32::try_from(self.body.as_int(index)?).ok().filter(|&start| start <= last_start)
    }

    fn insert_subvector(&mut self, vector: Value, part: Value, index: Value) -> Option<Value> {
        let (total, length) = (self.body.ty(vector).element_count(), self.body.ty(part).element_count());
        let start = self.subvector_start(vector, length, index)?;
        let widened = self.shuffle([part; 2], (0..total).map(|index| index % length))?;
        let source = |index| if (start..start + length).contains(&index) { total + index - start } else { index };
        self.shuffle([vector, widened], (0..total).map(source))
    }

    fn interleave(&mut self, vectors: &[Value]) -> Option<Value> {
        let (count, length) = (vectors.len() as u32, self.body.ty(*vectors.first()?).element_count());
        let total = count.checked_mul(length).filter(|_| count <= 8)?;
        let mut result = None;
        for (&vector, turn) in vectors.iter().zip(0..) {
            let spread = self.shuffle([vector; 2], (0..total).map(|index| index / count))?;
            let source = |index| if index % count == turn { total + index } else { index };
            result = self.shuffle([result.unwrap_or(spread), spread], (0..total).map(source));
        }
        result
    }

    fn fraction_and_whole(&mut self, value: Value) -> Value {
        let ty = self.body.ty(value);
        let (whole, zero) = (self.emit(Op::Intrinsic(Intrinsic::Trunc), ty, &[value]), self.body.zero(ty));
        // An infinity has no fraction either.
        let is_whole = self.pair(Op::FCmp(FloatPredicate::Oeq).into(), value, whole);
        let difference = self.pair(Op::Binary(BinaryOp::FSub).into(), value, whole);
        let size = self.emit(Op::Select, ty, &[is_whole, zero, difference]);
        let fraction = self.emit(Op::Intrinsic(Intrinsic::CopySign), ty, &[size, value]);
        self.structure(&[fraction, whole])
    }
}
