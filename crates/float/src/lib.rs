//! Rounds doubles and decimal text to the nearest 16-bit float, with ties to even.
//!
//! Internal to gcnc: no stable interface.
//!
//! The `half` crate rounds singles correctly, but drops the low bits of a double first, and so takes a number just
//! above a tie for the tie.

use std::cmp::Ordering;

use half::{bf16, f16};

/// No single has more significant decimal digits.
const SINGLE_DIGITS: usize = 112;

/// A 16-bit float format.
#[derive(Clone, Copy, Debug)]
pub enum Short {
    Half,
    BFloat,
}

impl Short {
    /// The bits of the number nearest to `value`.
    pub fn round(self, value: f64) -> u16 {
        match self {
            Self::Half => f16::from_f32(to_odd_single(value)).to_bits(),
            Self::BFloat => bf16::from_f32(to_odd_single(value)).to_bits(),
        }
    }

    /// The bits of the number nearest to `text`, which is spelt as [`f64`] parses it.
    pub fn parse(self, text: &str) -> Option<u16> {
        let value: f64 = text.parse().ok()?;
        let magnitude = value.abs();
        let [inward, outward] = [magnitude.next_down(), magnitude.next_up()].map(|it| self.round(it.copysign(value)));
        if inward == outward || f64::from(value as f32) != value {
            return Some(self.round(value));
        }
        // The double is a tie, which the text may just miss. No tie is a power of ten, so their digits line up.
        Some(match significant_digits(text).cmp(&significant_digits(&format!("{value:.SINGLE_DIGITS$e}"))) {
            Ordering::Less => inward,
            Ordering::Equal => self.round(value),
            Ordering::Greater => outward,
        })
    }
}

/// Of the two singles around an inexact `value`, the odd one. It is no tie of a shorter format, and on the same side.
fn to_odd_single(value: f64) -> f32 {
    let nearest = value as f32;
    match f64::from(nearest).partial_cmp(&value).filter(|_| nearest.to_bits() & 1 == 0) {
        Some(Ordering::Less) => nearest.next_up(),
        Some(Ordering::Greater) => nearest.next_down(),
        _ => nearest,
    }
}

fn significant_digits(number: &str) -> String {
    let digits: String = number.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each finite number from 0 up, with the tie between it and the next.
    fn ties(format: Short) -> impl Iterator<Item = (u16, f64)> {
        let (infinity, limit) = match format {
            Short::Half => (0x7c00, 2f64.powi(16)),
            Short::BFloat => (0x7f80, 2f64.powi(128)),
        };
        let value = move |bits| match format {
            Short::Half => f16::from_bits(bits).to_f64().min(limit),
            Short::BFloat => bf16::from_bits(bits).to_f64().min(limit),
        };
        (0..infinity).map(move |bits| (bits, value(bits).midpoint(value(bits + 1))))
    }

    #[test]
    fn a_double_beside_a_tie_goes_to_its_own_side() {
        for format in [Short::Half, Short::BFloat] {
            for (below, tie) in ties(format) {
                let expected = [below, below.next_multiple_of(2), below + 1];
                for (value, bits) in [tie.next_down(), tie, tie.next_up()].into_iter().zip(expected) {
                    assert_eq!([format.round(value), format.round(-value)], [bits, bits | 0x8000], "{value:e}");
                    assert_eq!(format.parse(&format!("{value:.200e}")), Some(bits), "{value:e}");
                }
            }
        }
    }

    #[test]
    fn text_closer_to_a_tie_than_any_double_goes_to_its_own_side() {
        for format in [Short::Half, Short::BFloat] {
            for (below, tie) in ties(format) {
                let exact = format!("{tie:.150}");
                let last = exact.rfind(|digit| matches!(digit, '1'..='9')).unwrap();
                let lowered = char::from(exact.as_bytes()[last] - 1);
                let less = format!("{}{lowered}{}", &exact[..last], exact[last + 1..].replace('0', "9"));
                assert_eq!(format.parse(&less), Some(below), "{less}");
                assert_eq!(format.parse(&format!("-{exact}1")), Some((below + 1) | 0x8000), "{exact}");
            }
        }
    }

    #[test]
    fn the_ends_of_the_range_are_kept() {
        let texts = ["0", "-0.0", "1e-400", "-1e-300", "1e300", "-inf", "nan"];
        assert_eq!(texts.map(|text| Short::Half.parse(text).unwrap()), [0, 0x8000, 0, 0x8000, 0x7c00, 0xfc00, 0x7e00]);
        assert_eq!(
            texts.map(|text| Short::BFloat.parse(text).unwrap()),
            [0, 0x8000, 0, 0x8000, 0x7f80, 0xff80, 0x7fc0]
        );
        assert_eq!(Short::Half.parse("1.x"), None);
    }
}
