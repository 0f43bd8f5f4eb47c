//! Reads the bytes of some values as values of other types, as a trip through memory would.

use gcnc_ir::{Builder, CastOp, Scalar, Type, Types, Value};
use smallvec::SmallVec;

pub type Parts = SmallVec<[Value; 8]>;

/// The largest value that is taken apart.
pub const MAX_BYTES: u64 = 256;

/// A type for bytes of which nothing is known. Gaps that no access covers can be of any size, and are never used.
pub fn plain_type(bytes: u64) -> Type {
    match bytes {
        ..=8 if !bytes.is_multiple_of(8) => Type::Int(8 * bytes as u16),
        _ if bytes.is_multiple_of(4) => Type::Vector(Scalar::Int(32), (bytes / 4).min(u16::MAX.into()) as u16),
        _ => Type::Vector(Scalar::Int(8), bytes.min(u16::MAX.into()) as u16),
    }
}

/// `values` laid end to end, and cut into values of the types `wanted`, which have as many bytes in all.
pub fn recut(types: &Types, b: &mut Builder<'_>, values: &[Value], wanted: &[Type]) -> Parts {
    if let (&[value], &[ty]) = (values, wanted) {
        return [reinterpret(b, value, ty)].into_iter().collect();
    }
    let sizes = values
        .iter()
        .map(|&value| b.body.ty(value))
        .chain(wanted.iter().copied())
        .fold(8, |all, ty| all | types.store_size(ty));
    let unit_bytes = 1 << sizes.trailing_zeros();
    let unit = Scalar::Int(8 * unit_bytes);
    let count = |ty: Type| (types.store_size(ty) / u64::from(unit_bytes)) as u16;
    let mut units = Parts::new();
    for &value in values {
        match count(b.body.ty(value)) {
            1 => units.push(value),
            length => {
                let vector = reinterpret(b, value, in_units(b.body.ty(value), unit, length));
                for index in 0..length {
                    let index = b.body.int(Type::I32, index.into());
                    units.push(b.extract_element(vector, index));
                }
            }
        }
    }
    let mut rest = &units[..];
    let join = |&ty: &Type| {
        let own = rest.split_off(..count(ty).into()).expect("both sides have as many bytes");
        if let &[only] = own {
            return reinterpret(b, only, ty);
        }
        let shape = in_units(ty, unit, count(ty));
        let empty = b.body.undef(shape);
        let vector = own.iter().zip(0..).fold(empty, |vector, (&part, index)| {
            let (part, index) = (reinterpret(b, part, shape.element()), b.body.int(Type::I32, index));
            b.insert_element(vector, part, index)
        });
        reinterpret(b, vector, ty)
    };
    wanted.iter().map(join).collect()
}

/// `ty` itself if its elements are of the unit's size, or else a vector of units.
fn in_units(ty: Type, unit: Scalar, length: u16) -> Type {
    if ty.is_vector() && ty.element_bits() == unit.bits() { ty } else { Type::Vector(unit, length) }
}

/// `value` as another type of the same size in memory.
fn reinterpret(b: &mut Builder<'_>, mut value: Value, to: Type) -> Value {
    let from = b.body.ty(value);
    if from == to {
        return value;
    }
    let as_integers =
        |ty: Type| if ty.addr_space().is_some() { ty.with_element(Scalar::Int(ty.element_bits() as u16)) } else { ty };
    value = b.cast(CastOp::PtrToInt, value, as_integers(from));
    if from.bits() != to.bits() {
        value = b.cast(CastOp::Bitcast, value, Type::Int(from.bits() as u16));
        value = b.resize(CastOp::ZExt, value, Type::Int(to.bits() as u16));
    }
    value = b.cast(CastOp::Bitcast, value, as_integers(to));
    b.cast(CastOp::IntToPtr, value, to)
}
