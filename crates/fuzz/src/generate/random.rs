//! Random choices, types and constants.

use super::Generator;
use super::memory::WINDOW;
use crate::Features;
use crate::types::{I1, I8, I16, I32, I64, Type, Value};

impl Generator {
    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.u32(..options.len() as u32) as usize].clone()
    }

    pub(super) fn weighted<T: Clone>(&mut self, options: &[(u32, T)]) -> T {
        let mut left = self.rng.u32(..options.iter().map(|option| option.0).sum::<u32>());
        let reached = |option: &&(u32, T)| left.checked_sub(option.0).map(|rest| left = rest).is_none();
        options.iter().find(reached).expect("the draw is below the total weight").1.clone()
    }

    pub(super) fn has_floats(&self) -> bool {
        self.features.intersects(Features::FLOAT | Features::DOUBLE | Features::HALF | Features::BFLOAT)
    }

    pub(super) fn int_scalar(&mut self) -> Type {
        let odd = Type::Int(self.pick(&[1, 2, 3, 7, 9, 12, 17, 24, 31, 33, 40, 48, 63]));
        let wide = Type::Int(self.pick(&[65, 72, 96, 127, 128, 128, 128]));
        self.weighted(&[
            (8, I32),
            (self.weight(Features::I64, 5), I64),
            (self.weight(Features::NARROW, 3), I16),
            (self.weight(Features::NARROW, 2), I8),
            (self.weight(Features::ODD, 3), odd),
            (self.weight(Features::WIDE, 2), wide),
        ])
    }

    /// Only for programs that have floats.
    pub(super) fn float_scalar(&mut self) -> Type {
        self.weighted(&[
            (self.weight(Features::FLOAT, 5), Type::Float),
            (self.weight(Features::DOUBLE, 3), Type::Double),
            (self.weight(Features::HALF, 3), Type::Half),
            (self.weight(Features::BFLOAT, 2), Type::BFloat),
        ])
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        if self.has_floats() && self.chance(35) { self.float_scalar() } else { self.int_scalar() }
    }

    /// A vector of at most 64 bytes.
    pub(super) fn vector_of(&mut self, scalar: Type) -> Type {
        let is_packed = scalar != I1 && !scalar.is_plain_data();
        let scalar = if is_packed && !self.has(Features::PACKED_VECTORS) { I16 } else { scalar };
        let length = self.weighted(&[(1, 1), (12, 2), (5, 3), (8, 4), (1, 5), (1, 7), (2, 8), (1, 16)]);
        let longest = 512 / scalar.bits().next_power_of_two();
        scalar.vector(length.min(longest))
    }

    pub(super) fn maybe_vector(&mut self, scalar: Type) -> Type {
        if self.has(Features::VECTORS) && self.chance(25) { self.vector_of(scalar) } else { scalar }
    }

    /// Half of the time a type that is already in use, so that operations chain.
    pub(super) fn int_type(&mut self) -> Type {
        let scalar = self.int_scalar();
        self.pooled_type(|ty| ty.is_int() && ty.scalar().bits() > 1).unwrap_or_else(|| self.maybe_vector(scalar))
    }

    pub(super) fn float_type(&mut self) -> Type {
        let scalar = self.float_scalar();
        self.pooled_type(Type::is_float).unwrap_or_else(|| self.maybe_vector(scalar))
    }

    pub(super) fn number_type(&mut self) -> Type {
        if self.has_floats() && self.chance(35) { self.float_type() } else { self.int_type() }
    }

    /// A type that any bytes are a value of.
    pub(super) fn data_type(&mut self) -> Type {
        Some(self.number_type()).filter(|ty| ty.is_plain_data() && ty.room() <= WINDOW).unwrap_or(I32)
    }

    /// Any type but a pointer.
    pub(super) fn any_type(&mut self) -> Type {
        match self.rng.u32(..10) {
            0 => I1,
            1 if self.has(Features::AGGREGATES) => self.aggregate_type(),
            _ => self.number_type(),
        }
    }

    pub(super) fn aggregate_type(&mut self) -> Type {
        let member = |this: &mut Self| match (this.rng.u32(..10), this.scalar_type()) {
            (0, _) => I1,
            (1, scalar) => Type::Array(2, Box::new(scalar)),
            (2, scalar) => Type::Struct(vec![scalar, this.scalar_type()]),
            (3, scalar) if this.has(Features::VECTORS) && scalar.is_plain_data() => scalar.vector(this.rng.u32(2..4)),
            (_, scalar) => scalar,
        };
        let length = self.rng.u32(1..4);
        self.pooled_type(Type::is_aggregate).unwrap_or_else(|| match self.chance(30) {
            true => Type::Array(length, Box::new(member(self))),
            false => Type::Struct((0..length).map(|_| member(self)).collect()),
        })
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Value {
        if ty.is_aggregate() || (ty.is_vector() && self.chance(60)) {
            let members: Vec<_> = ty.members().iter().map(|member| self.constant(member)).collect();
            Value::composite(ty, &members)
        } else if ty.is_int() {
            Value::int(ty, self.interesting_integer(ty.scalar().bits()))
        } else {
            Value::float(ty, self.interesting_float(ty.scalar()))
        }
    }

    /// Favours the edges of inline constants, of fields and of the type.
    pub(super) fn interesting_integer(&mut self, bits: u32) -> i128 {
        let power = 1i128 << self.rng.u32(..bits);
        match self.rng.u32(..12) {
            0..=2 => self.rng.i128(-2..9),
            3 => self.pick(&[-17, -16, 15, 16, 24, 31, 32, 33, 63, 64, 65]),
            4 => power,
            5 => power.wrapping_sub(1),
            6 => power.wrapping_neg(),
            7 => power.wrapping_sub(1) << self.rng.u32(..bits),
            8 => self.pick(&[
                0xff,
                0xff00,
                0xffff,
                0xff_ffff,
                0xff00_ff00,
                0xffff_0000,
                0xffff_ffff,
                0x3f80_0000,
                0x3c00,
            ]),
            9 => (1i128 << (bits - 1)).wrapping_sub(self.rng.i128(0..2)),
            _ => self.rng.i128(..) >> self.pick(&[0, 0, 96, 112]),
        }
    }

    fn interesting_float(&mut self, ty: &Type) -> f64 {
        let inverse_two_pi = 0.5 * std::f64::consts::FRAC_1_PI;
        let magnitude = match (self.rng.u32(..12), ty) {
            (0..=4, _) => self.pick(&[0.0, 0.5, 1.0, 1.0, 2.0, 4.0]),
            (5, _) if self.chance(30) => self.pick(&[f64::INFINITY, f64::INFINITY, f64::NAN]),
            (6, Type::Float) => f64::from(self.pick(&[inverse_two_pi as f32, f32::MAX, f32::MIN_POSITIVE, 1e-40])),
            (6, Type::Double) => self.pick(&[inverse_two_pi, f64::MAX, f64::MIN_POSITIVE, 1e-310]),
            (7 | 8, Type::Float) => f64::from(self.rng.f32() * 100.0),
            (7 | 8, Type::Double) => self.rng.f64() * 100.0,
            _ => f64::from(self.rng.u32(1..256)) / f64::from(1 << self.rng.u32(..8)),
        };
        if self.chance(35) { -magnitude } else { magnitude }
    }
}
