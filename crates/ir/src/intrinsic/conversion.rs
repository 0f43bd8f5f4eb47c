//! The family `llvm.amdgcn.cvt[.scalef32][.sr][.pk|.pk32|.2xpk16].TO.FROM`: conversions of small floats.

use std::fmt;
use std::ops::Range;

use super::signature::{Signature, Slot};
use super::{Effects, NumberFormat, Properties};
use crate::{Scalar, Type};

/// The longest run of values that one conversion takes.
const LONG: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConversionIntrinsic {
    pub from: NumberFormat,
    pub to: NumberFormat,
    /// How many values are converted: 1, 2 or 32.
    pub count: u8,
    /// The exponent of a float operand multiplies a value that widens, and divides one that narrows.
    pub is_scaled: bool,
    /// An operand of random bits decides the rounding.
    pub is_stochastic: bool,
}

/// The positions of a conversion's operands.
#[derive(Clone, Debug)]
pub struct ConversionOperands {
    /// Two sources take turns to give a value.
    pub sources: Range<usize>,
    pub random: Option<usize>,
    pub scale: Option<usize>,
    /// What the rest of the result's word holds.
    pub old: Option<usize>,
    /// Which part of the source's word is read, counted in the size of all the values.
    pub source_part: Option<usize>,
    /// Which part of the result's word is written.
    pub result_part: Option<usize>,
}

impl ConversionIntrinsic {
    pub fn all() -> impl Iterator<Item = Self> {
        let formats = NumberFormat::ALL.iter().flat_map(|&from| NumberFormat::ALL.iter().map(move |&to| (from, to)));
        let modes = [(false, false), (false, true), (true, false), (true, true)];
        let sized = formats.flat_map(|formats| [1, 2, LONG].map(|count| (formats, count)));
        let all = sized.flat_map(move |((from, to), count)| {
            modes.map(|(is_scaled, is_stochastic)| Self { from, to, count, is_scaled, is_stochastic })
        });
        all.filter(|conversion| conversion.exists())
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        let mut words = name.strip_prefix("cvt.")?.rsplit('.').peekable();
        let (from, to) = (NumberFormat::from_keyword(words.next()?)?, NumberFormat::from_keyword(words.next()?)?);
        let count = words.next_if(|word| word.contains("pk")).map_or(1, |word| if word == "pk" { 2 } else { LONG });
        let is_stochastic = words.next_if_eq(&"sr").is_some();
        let conversion = Self { from, to, count, is_stochastic, is_scaled: words.next().is_some() };
        (conversion.exists() && conversion.to_string() == name).then_some(conversion)
    }

    fn exists(self) -> bool {
        use NumberFormat::*;
        let (small, wide) = if self.narrows() { (self.to, self.from) } else { (self.from, self.to) };
        let is_usual_count = match (self.narrows(), self.is_stochastic) {
            (false, true) => false,
            (false, false) => self.count == 2 || self.count == 1 && wide != Bf16,
            (true, true) => self.count == 1,
            (true, false) => self.count == 2,
        };
        match (small, wide, self.is_scaled) {
            (F16 | Bf16, F32, false) => self.is_stochastic && is_usual_count,
            (Fp8 | Bf8, F32, false) | (Fp8 | Bf8, F32 | F16 | Bf16, true) => is_usual_count,
            (Fp4, F32 | F16 | Bf16, true) => self.count == 2 && (self.narrows() || !self.is_stochastic),
            (Fp6 | Bf6, F32 | F16 | Bf16, true) => self.count == LONG && (self.narrows() || !self.is_stochastic),
            _ => false,
        }
    }

    pub fn narrows(self) -> bool {
        self.to.bits() < self.from.bits()
    }

    /// The size of the values in their smaller format.
    pub fn packed_bits(self) -> u32 {
        u32::from(self.count) * self.from.bits().min(self.to.bits())
    }

    fn source_count(self) -> usize {
        if self.from == NumberFormat::F32 && !self.is_stochastic { 2 } else { 1 }
    }

    pub fn operands(self) -> ConversionOperands {
        let keeps_old = u32::from(self.count) * self.to.bits() < 32;
        let old_is_first = self.is_scaled || self.to.bits() == 16;
        let first_source = usize::from(keeps_old && old_is_first);
        let sources = first_source..first_source + self.source_count();
        let mut positions = sources.end..;
        let mut next_if = |is_present: bool| if is_present { positions.next() } else { None };
        ConversionOperands {
            random: next_if(self.is_stochastic),
            scale: next_if(self.is_scaled),
            old: if old_is_first { keeps_old.then_some(0) } else { next_if(keeps_old) },
            source_part: next_if(!self.narrows() && self.count < LONG),
            result_part: next_if(keeps_old),
            sources,
        }
    }

    /// Whether a narrowing one saturates is a bit of the mode register, so it stays on its side of a write to that.
    pub(super) fn properties(self) -> Properties {
        Properties::new(if self.narrows() { Effects::Reads } else { Effects::None })
    }

    /// The type of the result, and those of the operands.
    pub fn types(self) -> (Type, Vec<Type>) {
        let (operands, count) = (self.operands(), u32::from(self.count));
        let result = match self.to.bits() {
            8 if self.is_scaled && count == 2 => Type::Vector(Scalar::Int(16), 2),
            16 => Type::storing(self.to, count.max(2)),
            _ => Type::storing(self.to, count),
        };
        let selector = |format: NumberFormat| if count * format.bits() == 16 { Type::I1 } else { Type::I32 };
        let others = [
            (operands.random, Type::I32),
            (operands.scale, Type::F32),
            (operands.old, result),
            (operands.source_part, selector(self.from)),
            (operands.result_part, selector(self.to)),
        ];
        let source = Type::storing(self.from, count / self.source_count() as u32);
        let mut params = vec![source; operands.sources.len() + others.iter().filter(|(it, _)| it.is_some()).count()];
        for (position, ty) in others {
            position.into_iter().for_each(|position| params[position] = ty);
        }
        (result, params)
    }

    pub(super) fn signature(self) -> Signature {
        let (operands, (result, params)) = (self.operands(), self.types());
        let is_selector = |index| [operands.source_part, operands.result_part].contains(&Some(index));
        let slot = |(index, ty): (usize, Type)| {
            if is_selector(index) { Slot::Immediate(ty.bits() as u16) } else { Slot::Fixed(ty) }
        };
        Signature {
            params: params.into_iter().enumerate().map(slot).collect(),
            ..Signature::new(&[Slot::Fixed(result)], &[])
        }
    }
}

impl fmt::Display for ConversionIntrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let packing = match (self.count, self.source_count()) {
            (1, _) => "",
            (2, _) => ".pk",
            (_, 1) => ".pk32",
            _ => ".2xpk16",
        };
        let (scale, rounding) =
            (if self.is_scaled { ".scalef32" } else { "" }, if self.is_stochastic { ".sr" } else { "" });
        write!(f, "cvt{scale}{rounding}{packing}.{}.{}", self.to, self.from)
    }
}
