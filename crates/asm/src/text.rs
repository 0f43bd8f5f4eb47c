//! Appends words and numbers to a string, several times faster than `write!` does.

/// Appends each of its arguments to a `String`.
macro_rules! put {
    ($out:expr, $($piece:expr),+ $(,)?) => {{
        let out: &mut String = $out;
        $($crate::text::Piece::append_to($piece, out);)+
    }};
}
pub(crate) use put;

pub(crate) trait Piece {
    fn append_to(self, out: &mut String);
}

impl Piece for &str {
    #[inline]
    fn append_to(self, out: &mut String) {
        out.push_str(self);
    }
}

impl Piece for char {
    #[inline]
    fn append_to(self, out: &mut String) {
        out.push(self);
    }
}

/// A number with `0x` before it.
pub(crate) struct Hex(pub u64);

impl Piece for Hex {
    fn append_to(self, out: &mut String) {
        out.push_str("0x");
        digits::<16>(self.0, out);
    }
}

impl Piece for i64 {
    fn append_to(self, out: &mut String) {
        if self < 0 {
            out.push('-');
        }
        digits::<10>(self.unsigned_abs(), out);
    }
}

impl Piece for i32 {
    fn append_to(self, out: &mut String) {
        i64::from(self).append_to(out);
    }
}

macro_rules! unsigned {
    ($($ty:ty),+) => {$(
        impl Piece for $ty {
            #[inline]
            fn append_to(self, out: &mut String) {
                digits::<10>(self.into(), out);
            }
        }
    )+};
}
unsigned!(u8, u16, u32, u64);

/// Most numbers are those of registers.
#[inline]
fn digits<const RADIX: u64>(value: u64, out: &mut String) {
    if value >= RADIX * RADIX {
        return many_digits::<RADIX>(value, out);
    }
    if value >= RADIX {
        push_digit(value / RADIX, out);
    }
    push_digit(value % RADIX, out);
}

fn many_digits<const RADIX: u64>(value: u64, out: &mut String) {
    digits::<RADIX>(value / RADIX, out);
    push_digit(value % RADIX, out);
}

#[inline]
fn push_digit(digit: u64, out: &mut String) {
    out.push(char::from(b"0123456789abcdef"[digit as usize] & 0x7f));
}

/// Appends `+addend`, unless it is 0.
pub(crate) fn put_addend(out: &mut String, addend: i64) {
    if addend != 0 {
        put!(out, if addend > 0 { "+" } else { "" }, addend);
    }
}
