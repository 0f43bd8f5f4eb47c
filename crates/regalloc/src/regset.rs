//! Sets of registers of one bank.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

use gcnc_mir::Bank;
use gcnc_target::{Reg, RegRange};

/// A register's place in its bank. VCC follows the numbered SGPRs.
pub type Number = u16;

/// The register with this number.
pub fn register(bank: Bank, number: Number) -> Reg {
    match bank {
        Bank::Scalar => Reg::from_index(number.into()),
        Bank::Vector => Reg::vgpr(number),
    }
}

pub fn bank_of(reg: Reg) -> Bank {
    if reg.is_vgpr() { Bank::Vector } else { Bank::Scalar }
}

/// Whether values are ever given this register, unlike EXEC, M0 and the other special ones.
pub fn is_allocatable(reg: Reg) -> bool {
    reg.is_vgpr() || reg <= Reg::VCC_HI
}

/// The multiple at which a tuple must start.
pub fn alignment(bank: Bank, dwords: u8) -> Number {
    match bank {
        Bank::Scalar => RegRange::scalar_alignment(dwords),
        Bank::Vector => 1,
    }
}

/// One `T` for each bank.
#[derive(Clone, Copy, Debug, Default)]
pub struct PerBank<T> {
    pub scalar: T,
    pub vector: T,
}

impl<T> std::ops::Index<Bank> for PerBank<T> {
    type Output = T;

    fn index(&self, bank: Bank) -> &T {
        match bank {
            Bank::Scalar => &self.scalar,
            Bank::Vector => &self.vector,
        }
    }
}

impl<T> std::ops::IndexMut<Bank> for PerBank<T> {
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        match bank {
            Bank::Scalar => &mut self.scalar,
            Bank::Vector => &mut self.vector,
        }
    }
}

impl PerBank<RegSet> {
    /// Adds the registers of `range`, unless they are special ones.
    #[inline]
    pub fn add(&mut self, range: RegRange) {
        if is_allocatable(range.first) {
            let (set, first) = (&mut self[bank_of(range.first)], range.first.number());
            (first..first + Number::from(range.dwords)).for_each(|number| set.insert(number));
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub [u64; 4]);

impl RegSet {
    pub const EMPTY: RegSet = RegSet([0; 4]);

    /// Repeats `word` for each 64 registers.
    pub const fn repeating(word: u64) -> RegSet {
        RegSet([word; 4])
    }

    #[inline]
    pub fn one(number: Number) -> RegSet {
        let mut words = [0; 4];
        words[usize::from(number >> 6) & 3] = 1 << (number & 63);
        RegSet(words)
    }

    #[inline]
    pub fn insert(&mut self, number: Number) {
        self.0[usize::from(number >> 6) & 3] |= 1 << (number & 63);
    }

    pub fn range(numbers: Range<Number>) -> RegSet {
        let below = |end: Number| {
            RegSet([0, 64, 128, 192].map(|first| 1u64.unbounded_shl(end.saturating_sub(first).into()).wrapping_sub(1)))
        };
        below(numbers.end) - below(numbers.start)
    }

    /// The multiples of 1, 2 or 4.
    pub fn multiples_of(alignment: Number) -> RegSet {
        RegSet::repeating(match alignment {
            1 => u64::MAX,
            2 => 0x5555_5555_5555_5555,
            _ => 0x1111_1111_1111_1111,
        })
    }

    #[inline]
    pub fn contains(self, number: Number) -> bool {
        self.0.get(usize::from(number >> 6)).is_some_and(|word| word >> (number & 63) & 1 != 0)
    }

    pub fn is_empty(self) -> bool {
        self == RegSet::EMPTY
    }

    pub fn count(self) -> u16 {
        self.0.iter().map(|word| word.count_ones() as u16).sum()
    }

    pub fn first(self) -> Option<Number> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word as Number * 64 + self.0[word].trailing_zeros() as Number)
    }

    pub fn last(self) -> Option<Number> {
        let word = self.0.iter().rposition(|&word| word != 0)?;
        Some(word as Number * 64 + self.0[word].ilog2() as Number)
    }

    /// One more than the highest number.
    pub fn height(self) -> u16 {
        self.last().map_or(0, |last| last + 1)
    }

    /// The numbers `n` for which `n + distance` is in the set. The distance is below 64.
    #[inline]
    pub fn lowered(self, distance: u8) -> RegSet {
        if distance == 0 {
            return self;
        }
        let [a, b, c, d] = self.0;
        let join = |low: u64, high: u64| low >> distance | high << (64 - distance);
        RegSet([join(a, b), join(b, c), join(c, d), d >> distance])
    }

    /// One bit for each of the 64 numbers from `first` on.
    pub fn word_at(self, first: Number) -> u64 {
        self.lowered((first % 64) as u8).0[usize::from(first / 64)]
    }

    /// The numbers at which `length` members in a row start, of those that are multiples of `alignment`.
    #[inline]
    pub fn run_starts(self, length: u8, alignment: Number) -> RegSet {
        (1..length).fold(self & RegSet::multiples_of(alignment), |starts, distance| starts & self.lowered(distance))
    }

    pub fn numbers(mut self) -> impl Iterator<Item = Number> {
        std::iter::from_fn(move || {
            let first = self.first()?;
            self.0[usize::from(first >> 6)] ^= 1 << (first & 63);
            Some(first)
        })
    }

    #[inline(always)]
    fn combine(self, other: RegSet, words: impl Fn(u64, u64) -> u64) -> RegSet {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        RegSet([words(a, e), words(b, f), words(c, g), words(d, h)])
    }
}

impl From<RegRange> for RegSet {
    #[inline]
    fn from(range: RegRange) -> RegSet {
        let first = range.first.number();
        if range.dwords == 1 { RegSet::one(first) } else { RegSet::range(first..first + Number::from(range.dwords)) }
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        self.combine(other, |a, b| a & !b)
    }
}
