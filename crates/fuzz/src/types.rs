//! The generator's types and values, which print as LLVM text.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// A pointer into the given address space.
    Pointer(u32),
    Vector(u32, Box<Type>),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

pub const I1: Type = Type::Int(1);
pub const I8: Type = Type::Int(8);
pub const I16: Type = Type::Int(16);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LOCAL: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const PRIVATE: u32 = 5;

impl Type {
    pub fn vector(self, length: u32) -> Self {
        Self::Vector(length, Box::new(self))
    }

    /// A vector's element, or the type itself.
    pub fn scalar(&self) -> &Self {
        match self {
            Self::Vector(_, element) => element,
            _ => self,
        }
    }

    /// The same shape with another element.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        match self {
            Self::Vector(length, _) => scalar.vector(*length),
            _ => scalar,
        }
    }

    /// The elements or fields; none for a scalar.
    pub fn members(&self) -> Vec<Self> {
        match self {
            Self::Vector(length, element) | Self::Array(length, element) => vec![(**element).clone(); *length as usize],
            Self::Struct(fields) => fields.clone(),
            _ => Vec::new(),
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self.scalar(), Self::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Half | Self::BFloat | Self::Float | Self::Double)
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }

    /// The width without padding.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Int(bits) => *bits,
            Self::Half | Self::BFloat => 16,
            Self::Float | Self::Pointer(LOCAL | PRIVATE) => 32,
            Self::Double | Self::Pointer(_) => 64,
            Self::Vector(length, element) | Self::Array(length, element) => length * element.bits(),
            Self::Struct(fields) => fields.iter().map(Self::bits).sum(),
        }
    }

    /// Whether any bytes in memory are a value of this type.
    pub fn is_plain_data(&self) -> bool {
        (self.is_int() || self.is_float()) && matches!(self.scalar().bits(), 8 | 16 | 32 | 64 | 128)
    }

    /// An upper bound on the bytes that a value takes in memory, and on its alignment.
    pub fn room(&self) -> u32 {
        if self.is_aggregate() {
            let members = self.members();
            (members.iter().map(Self::room).max().unwrap_or(1) * members.len() as u32).next_power_of_two()
        } else {
            self.bits().div_ceil(8).next_power_of_two()
        }
    }

    /// The suffix of an overloaded intrinsic.
    pub fn mangled(&self) -> String {
        match self {
            Self::Vector(length, element) => format!("v{length}{}", element.mangled()),
            Self::Pointer(space) => format!("p{space}"),
            Self::BFloat => "bf16".into(),
            Self::Half | Self::Float | Self::Double => format!("f{}", self.bits()),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Half => f.write_str("half"),
            Self::BFloat => f.write_str("bfloat"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Pointer(FLAT) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(length, element) => write!(f, "<{length} x {element}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct(fields) => write!(f, "{{ {} }}", join(fields.iter().map(Self::to_string))),
        }
    }
}

/// An operand. `{value}` prints it bare, and `{value:#}` after its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

impl Value {
    pub fn new(ty: &Type, text: impl Into<String>) -> Self {
        Self { ty: ty.clone(), text: text.into() }
    }

    /// An integer constant, wrapped to its type and repeated over a vector.
    pub fn int(ty: &Type, value: impl Into<i128>) -> Self {
        let unused = 128 - ty.scalar().bits();
        match (value.into() << unused) >> unused {
            value if unused == 127 => Self::splat(ty, (value != 0).to_string()),
            value => Self::splat(ty, value.to_string()),
        }
    }

    /// A float constant, repeated over a vector. Every format must hold `value` exactly, or `float` for a `float`.
    pub fn float(ty: &Type, value: f64) -> Self {
        let decimal = format!("{value:?}");
        let short = value.is_finite() && decimal.len() < 8 && !decimal.contains('e') && (value * 64.0).fract() == 0.0;
        Self::splat(ty, if short { decimal } else { format!("0x{:016X}", value.to_bits()) })
    }

    /// A vector or aggregate of constants.
    pub fn composite(ty: &Type, members: &[Self]) -> Self {
        let (open, close) = match ty {
            Type::Vector(..) => ("<", ">"),
            Type::Array(..) => ("[", "]"),
            _ => ("{ ", " }"),
        };
        Self::new(ty, format!("{open}{}{close}", typed_list(members)))
    }

    fn splat(ty: &Type, scalar: String) -> Self {
        Self::new(ty, if ty.is_vector() { format!("splat ({} {scalar})", ty.scalar()) } else { scalar })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if f.alternate() {
            write!(f, "{} ", self.ty)?;
        }
        f.write_str(&self.text)
    }
}

pub fn join(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

pub fn typed_list<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    join(values.into_iter().map(|value| format!("{value:#}")))
}
