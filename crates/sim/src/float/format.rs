//! The binary floating-point formats, as bit patterns in a `u64`.

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
}

impl Format {
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Brain => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    pub const fn sign_bit(self) -> u64 {
        match self {
            Self::Half | Self::Brain => 1 << 15,
            Self::Single => 1 << 31,
            Self::Double => 1 << 63,
        }
    }

    pub const fn infinity(self) -> u64 {
        self.sign_bit() - self.min_normal()
    }

    pub const fn min_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn bias(self) -> i32 {
        (self.infinity() >> self.fraction_bits()) as i32 / 2
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    /// What an invalid operation gives.
    pub const fn default_nan(self) -> u64 {
        self.quiet(self.sign_bit() | self.infinity())
    }

    pub const fn quiet(self, nan: u64) -> u64 {
        nan | (self.min_normal() >> 1)
    }

    pub const fn abs(self, x: u64) -> u64 {
        x & (self.sign_bit() - 1)
    }

    pub const fn neg(self, x: u64) -> u64 {
        x ^ self.sign_bit()
    }

    pub const fn sign(self, negative: bool) -> u64 {
        if negative { self.sign_bit() } else { 0 }
    }

    /// The exponent field, with its bias.
    pub const fn exponent(self, x: u64) -> i32 {
        (self.abs(x) >> self.fraction_bits()) as i32
    }

    pub const fn is_negative(self, x: u64) -> bool {
        x & self.sign_bit() != 0
    }

    pub const fn is_zero(self, x: u64) -> bool {
        self.abs(x) == 0
    }

    pub const fn is_denormal(self, x: u64) -> bool {
        self.exponent(x) == 0 && !self.is_zero(x)
    }

    pub const fn is_finite(self, x: u64) -> bool {
        self.abs(x) < self.infinity()
    }

    pub const fn is_infinite(self, x: u64) -> bool {
        self.abs(x) == self.infinity()
    }

    pub const fn is_nan(self, x: u64) -> bool {
        self.abs(x) > self.infinity()
    }

    pub const fn is_signalling(self, x: u64) -> bool {
        self.is_nan(x) && self.quiet(x) != x
    }

    /// Replaces a denormal with a zero of its sign.
    pub const fn flush(self, x: u64) -> u64 {
        if x & self.infinity() == 0 { x & self.sign_bit() } else { x }
    }

    /// The one bit of a `v_cmp_class` mask that matches `x`.
    pub const fn class(self, x: u64) -> u64 {
        if self.is_nan(x) {
            return if self.is_signalling(x) { 1 } else { 2 };
        }
        let steps_from_zero = match (self.is_infinite(x), self.is_denormal(x), self.is_zero(x)) {
            (true, ..) => 3,
            (_, true, _) => 1,
            (.., true) => 0,
            _ => 2,
        };
        if self.is_negative(x) { 1 << (5 - steps_from_zero) } else { 1 << (6 + steps_from_zero) }
    }

    /// The exact value. Every format fits an `f64`.
    #[inline]
    pub fn value(self, x: u64) -> f64 {
        match self {
            Self::Half => half::f16::from_bits(x as u16).to_f64(),
            Self::Brain => f32::from_bits((x as u32) << 16).into(),
            Self::Single => f32::from_bits(x as u32).into(),
            Self::Double => f64::from_bits(x),
        }
    }
}
