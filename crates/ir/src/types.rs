//! Types and their AMDGPU data layout.
//!
//! Scalars and vectors are described inline. Arrays and structs are interned, so equal types compare equal. Their ids
//! depend on which thread met them first, and so have no order.

use std::sync::{Mutex, PoisonError};

use gcnc_units::Align;

use rustc_hash::FxHashMap;

/// An address space, by LLVM's AMDGPU numbering.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AddrSpace(pub u16);

impl AddrSpace {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    /// The global data share.
    pub const REGION: Self = Self(2);
    /// The local data share.
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32BIT: Self = Self(6);
    pub const BUFFER_FAT_POINTER: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED_POINTER: Self = Self(9);

    pub fn pointer_bits(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT_32BIT => 32,
            Self::BUFFER_FAT_POINTER => 160,
            Self::BUFFER_RESOURCE => 128,
            Self::BUFFER_STRIDED_POINTER => 192,
            _ => 64,
        }
    }

    /// The integer type in which offsets from a pointer are computed.
    pub fn index_type(self) -> Type {
        if self.pointer_bits() == 64 || self == Self::BUFFER_RESOURCE { Type::I64 } else { Type::I32 }
    }

    /// Whether a pointer is a buffer resource with an offset.
    pub fn is_fat(self) -> bool {
        matches!(self, Self::BUFFER_FAT_POINTER | Self::BUFFER_STRIDED_POINTER)
    }

    /// Whether memory here never changes while a kernel runs.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::CONSTANT | Self::CONSTANT_32BIT)
    }
}

keyword_enum! {
    /// A floating-point format.
    FloatType {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        /// Nothing computes in it. A constant other than zero is a `bitcast` of an integer.
        Quad = "fp128",
    }
}

impl FloatType {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Quad => 128,
        }
    }

    /// The stored bits of the significand.
    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
            Self::Quad => 112,
        }
    }
}

/// A type that a vector can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(u16),
    Float(FloatType),
    Ptr(AddrSpace),
}

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits.into(),
            Self::Float(format) => format.bits(),
            Self::Ptr(space) => space.pointer_bits(),
        }
    }

    pub const fn ty(self) -> Type {
        match self {
            Self::Int(bits) => Type::Int(bits),
            Self::Float(format) => Type::Float(format),
            Self::Ptr(space) => Type::Ptr(space),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(u32);

/// The type of a value or of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u16),
    Float(FloatType),
    Ptr(AddrSpace),
    /// The element and the length, which is at least 1.
    Vector(Scalar, u16),
    Array(ArrayId),
    Struct(StructId),
}

impl Type {
    pub const I1: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const F16: Self = Self::Float(FloatType::Half);
    pub const BF16: Self = Self::Float(FloatType::BFloat);
    pub const F32: Self = Self::Float(FloatType::Single);
    pub const F64: Self = Self::Float(FloatType::Double);

    /// A scalar itself, or a vector's element.
    pub fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Int(bits) => Some(Scalar::Int(bits)),
            Self::Float(format) => Some(Scalar::Float(format)),
            Self::Ptr(space) => Some(Scalar::Ptr(space)),
            Self::Vector(element, _) => Some(element),
            Self::Void | Self::Array(_) | Self::Struct(_) => None,
        }
    }

    /// A vector's element type; any other type is returned unchanged.
    pub fn element(self) -> Self {
        if let Self::Vector(element, _) = self { element.ty() } else { self }
    }

    /// A vector's length; 1 for any other type.
    pub fn element_count(self) -> u32 {
        if let Self::Vector(_, length) = self { length.into() } else { 1 }
    }

    /// A type of the same shape, scalar or vector, made of `element`.
    pub fn with_element(self, element: Scalar) -> Self {
        if let Self::Vector(_, length) = self { Self::Vector(element, length) } else { element.ty() }
    }

    /// The width of a scalar or a whole vector; 0 for void and aggregates.
    pub fn bits(self) -> u32 {
        self.element_bits() * self.element_count()
    }

    /// The width of a scalar or of a vector's element; 0 for void and aggregates.
    pub fn element_bits(self) -> u32 {
        self.scalar().map_or(0, Scalar::bits)
    }

    /// Whether this is an integer or a vector of them.
    pub fn is_int_like(self) -> bool {
        matches!(self.element(), Self::Int(_))
    }

    /// Whether this is a float or a vector of them.
    pub fn is_float_like(self) -> bool {
        matches!(self.element(), Self::Float(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// Whether this is an array or a struct.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Array(_) | Self::Struct(_))
    }

    /// The address space of a pointer or a vector of pointers.
    pub fn addr_space(self) -> Option<AddrSpace> {
        if let Self::Ptr(space) = self.element() { Some(space) } else { None }
    }
}

#[derive(Debug)]
pub struct ArrayType {
    pub element: Type,
    pub length: u64,
    layout: Layout,
}

#[derive(Debug)]
pub struct StructType {
    pub fields: Box<[Type]>,
    /// The byte offset of each field.
    pub offsets: Box<[u64]>,
    pub packed: bool,
    layout: Layout,
}

/// Sizes saturate, so that the parser can compare any type with its limits.
#[derive(Clone, Copy, Debug)]
struct Layout {
    size: u64,
    align: Align,
    depth: u32,
    leaves: u64,
}

/// The arrays and structs of a module. Any thread may add to it. Structs are identified by their fields, not by name.
#[derive(Debug, Default)]
pub struct Types {
    arrays: boxcar::Vec<ArrayType>,
    structs: boxcar::Vec<StructType>,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    arrays: FxHashMap<(Type, u64), ArrayId>,
    /// Ordinary structs, then packed ones.
    structs: [FxHashMap<Box<[Type]>, StructId>; 2],
}

impl Types {
    /// The type `[length x element]`.
    pub fn array_of(&self, element: Type, length: u64) -> Type {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        Type::Array(*known.arrays.entry((element, length)).or_insert_with(|| {
            let inner = self.layout(element);
            let layout = Layout {
                size: inner.size.saturating_mul(length),
                align: inner.align,
                depth: inner.depth + 1,
                leaves: inner.leaves.max(1).saturating_mul(length),
            };
            ArrayId(self.arrays.push(ArrayType { element, length, layout }) as u32)
        }))
    }

    /// The type `{ fields }`, or `<{ fields }>` if `packed`.
    pub fn struct_of(&self, fields: &[Type], packed: bool) -> Type {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let structs = &mut known.structs[usize::from(packed)];
        if let Some(&id) = structs.get(fields) {
            return Type::Struct(id);
        }
        let mut layout = Layout { size: 0, align: Align::BYTE, depth: 1, leaves: 0 };
        let mut offsets = Vec::with_capacity(fields.len());
        for &field in fields {
            let inner = self.layout(field);
            let align = if packed { Align::BYTE } else { inner.align };
            let offset = align.round_up(layout.size);
            offsets.push(offset);
            layout = Layout {
                size: offset.saturating_add(inner.size),
                align: layout.align.max(align),
                depth: layout.depth.max(inner.depth + 1),
                leaves: layout.leaves.saturating_add(inner.leaves.max(1)),
            };
        }
        layout.size = layout.align.round_up(layout.size);
        let index = self.structs.push(StructType { fields: fields.into(), offsets: offsets.into(), packed, layout });
        let id = StructId(index as u32);
        structs.insert(fields.into(), id);
        Type::Struct(id)
    }

    pub fn array(&self, id: ArrayId) -> &ArrayType {
        &self.arrays[id.0 as usize]
    }

    pub fn structure(&self, id: StructId) -> &StructType {
        &self.structs[id.0 as usize]
    }

    /// How many fields or elements a struct, array or vector has; 0 for other types.
    pub fn member_count(&self, ty: Type) -> u64 {
        match ty {
            Type::Vector(_, length) => length.into(),
            Type::Array(id) => self.array(id).length,
            Type::Struct(id) => self.structure(id).fields.len() as u64,
            _ => 0,
        }
    }

    /// The type and byte offset of a field or element. Elements of a vector lie `element_bits` apart.
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        if index >= self.member_count(ty) {
            return None;
        }
        Some(match ty {
            Type::Struct(id) => {
                let structure = self.structure(id);
                (structure.fields[index as usize], structure.offsets[index as usize])
            }
            Type::Array(id) => {
                let element = self.array(id).element;
                (element, self.size(element).saturating_mul(index))
            }
            _ => (ty.element(), u64::from(ty.element_bits()) * index / 8),
        })
    }

    /// The types and byte offsets of all fields or elements.
    pub fn members(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// The bytes from one array element of this type to the next: LLVM's allocation size.
    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).size
    }

    /// The bytes that a load or store of this type touches.
    pub fn store_size(&self, ty: Type) -> u64 {
        if ty.is_aggregate() { self.size(ty) } else { ty.bits().div_ceil(8).into() }
    }

    /// The ABI alignment.
    pub fn align(&self, ty: Type) -> Align {
        self.layout(ty).align
    }

    /// How deeply aggregates nest in `ty`. The parser bounds this, so recursion over types is safe.
    pub fn depth(&self, ty: Type) -> u32 {
        self.layout(ty).depth
    }

    /// How many scalars and empty aggregates `ty` is made of: the work to take a value of it apart.
    pub fn leaf_count(&self, ty: Type) -> u64 {
        self.layout(ty).leaves
    }

    fn layout(&self, ty: Type) -> Layout {
        let bytes = u64::from(ty.bits().div_ceil(8));
        let align = match ty {
            Type::Array(id) => return self.array(id).layout,
            Type::Struct(id) => return self.structure(id).layout,
            Type::Int(_) => Align::covering(bytes.min(8)),
            _ => Align::covering(bytes),
        };
        Layout { size: align.round_up(bytes), align, depth: 0, leaves: ty.element_count().into() }
    }
}
