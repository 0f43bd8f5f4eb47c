//! Bits of a node that are known without running the code.

use gcnc_ir::sign_extend;

use super::{Graph, IntOp, Kind, Node, Sign, Ty, low_bits};

/// Facts about a value of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    /// The bits that may be set, which is also the largest unsigned value.
    pub possible: u64,
    /// The value is the sign extension of this many bits.
    pub signed_bits: u8,
}

impl Known {
    pub fn unknown(ty: Ty) -> Self {
        Self::from_zeros(ty, 0)
    }

    pub fn from_zeros(ty: Ty, zeros: u64) -> Self {
        Self::new(ty, if ty.bits() > 64 { u64::MAX } else { !zeros }, u32::MAX)
    }

    /// A word that is the extension of its lowest `bits` bits.
    pub fn extended(sign: Sign, bits: u32) -> Self {
        Self::new(Ty::W32, sign.pick(low_bits(bits), u64::MAX), sign.pick(32, bits))
    }

    fn new(ty: Ty, possible: u64, signed_bits: u32) -> Self {
        let possible = possible & ty.ones();
        let signed_bits = signed_bits.min(65 - possible.leading_zeros()).min(ty.bits()).max(1);
        Self { possible, signed_bits: signed_bits.min(u8::MAX.into()) as u8 }
    }

    /// The value is the zero extension of this many bits.
    pub fn unsigned_bits(self) -> u32 {
        64 - self.possible.leading_zeros()
    }

    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    fn signed(self) -> u32 {
        self.signed_bits.into()
    }

    /// What holds for a value that is one or the other.
    pub fn either(self, other: Self, ty: Ty) -> Self {
        Self::new(ty, self.possible | other.possible, self.signed().max(other.signed()))
    }

    /// A multiple of `2^zeros` that is at most `largest`.
    fn bounded(ty: Ty, largest: Option<u64>, zeros: u32, signed_bits: u32) -> Self {
        let bits = largest.map_or(64, |largest| 64 - largest.leading_zeros());
        Self::new(ty, low_bits(bits) & !low_bits(zeros), signed_bits)
    }
}

impl Graph {
    pub fn known(&self, node: Node) -> Known {
        self[node].known
    }

    /// Whether `node` is the zero extension of its lowest `bits` bits.
    pub fn fits_unsigned(&self, node: Node, bits: u32) -> bool {
        let ty = self.ty(node);
        bits >= ty.bits() || ty.bits() <= 64 && self.known(node).unsigned_bits() <= bits
    }

    /// Whether `node` is the sign extension of its lowest `bits` bits.
    pub fn fits_signed(&self, node: Node, bits: u32) -> bool {
        let ty = self.ty(node);
        bits >= ty.bits() || ty.bits() <= 64 && self.known(node).signed() <= bits
    }

    pub fn fits(&self, sign: Sign, node: Node, bits: u32) -> bool {
        sign.pick(self.fits_unsigned(node, bits), self.fits_signed(node, bits))
    }

    /// How many of the lowest bits of `node` the rest are the extension of.
    pub fn significant_bits(&self, sign: Sign, node: Node) -> u32 {
        let (known, bits) = (self.known(node), self.ty(node).bits());
        if bits > 64 { bits } else { sign.pick(known.unsigned_bits(), known.signed()) }
    }

    pub fn is_non_negative(&self, node: Node) -> bool {
        self.fits_unsigned(node, self.ty(node).bits() - 1)
    }

    /// Adds a fact that holds wherever `node` has a value: the bits of `zeros` are clear.
    pub fn assume_zeros(&mut self, node: Node, zeros: u64) {
        let data = &mut self.nodes[node];
        if data.ty.bits() <= 64 && !data.kind.is_placeless() {
            data.known = Known::new(data.ty, data.known.possible & !zeros, data.known.signed());
        }
    }

    /// As [`Self::assume_zeros`], for a fact that poison may break.
    pub fn promise_zeros(&mut self, node: Node, zeros: u64) {
        self.assume_zeros(node, zeros);
        self.nodes[node].is_promised = true;
    }

    /// `field` without a promise that nothing lies above its `bits` bits, so that poison cannot spill into a neighbour.
    pub(super) fn distrusted(&mut self, field: Node, bits: u32) -> Node {
        if self[field].is_promised && self.fits_unsigned(field, bits) { self.opaque(field) } else { field }
    }

    /// Replaces what is known about the node just made.
    pub fn set_known(&mut self, node: Node, known: Known) {
        self.nodes[node].known = known;
    }

    pub(super) fn known_of(&self, kind: Kind, ty: Ty, args: &[Node]) -> Known {
        if !matches!(ty, Ty::W32 | Ty::W64) {
            return Known::unknown(ty);
        }
        match (kind, args) {
            (Kind::Const(bits), _) => {
                let value = sign_extend(bits, ty.bits());
                Known::new(ty, bits, 65 - (value ^ (value >> 63)).leading_zeros())
            }
            (Kind::FrameBase, _) => Known::new(ty, low_bits(24) & !3, u32::MAX),
            (Kind::Tuple, &[low, high]) => {
                let signed_bits = match self.as_binary_const(high, IntOp::AShr) {
                    Some((word, 31)) if word == low => self.known(low).signed(),
                    _ => 32 + self.known(high).signed(),
                };
                Known::new(ty, self.known(high).possible << 32 | self.known(low).possible, signed_bits)
            }
            (Kind::Part(offset), &[whole]) if self.ty(whole) == Ty::W64 => {
                let (whole, skipped) = (self.known(whole), 32 * u32::from(offset));
                Known::new(ty, whole.possible >> skipped, whole.signed().saturating_sub(skipped))
            }
            (Kind::ToScalar, &[value]) => self.known(value),
            (Kind::Select, &[_, a, b]) => self.known(a).either(self.known(b), ty),
            (Kind::Int(IntOp::CountOnes), _) => Known::new(ty, 63, u32::MAX),
            (Kind::Int(IntOp::LeadingZeros | IntOp::TrailingZeros), _) => Known::new(ty, u64::MAX, 6),
            (Kind::Int(op), &[a, b]) => self.known_of_binary(op, ty, a, b),
            _ => Known::unknown(ty),
        }
    }

    pub(super) fn known_of_binary(&self, op: IntOp, ty: Ty, a: Node, b: Node) -> Known {
        let amount = self.as_const(b).map(|amount| amount as u32 % ty.bits());
        let (a, b) = (self.known(a), self.known(b));
        let (wider, common_zeros) = (a.signed().max(b.signed()), a.trailing_zeros().min(b.trailing_zeros()));
        let product_zeros = a.trailing_zeros() + b.trailing_zeros();
        let product = a.possible.checked_mul(b.possible);
        let negative = |value: Known| value.unsigned_bits() == ty.bits();
        match (op, amount) {
            (IntOp::Add, _) if a.possible & b.possible == 0 => a.either(b, ty),
            (IntOp::Add, _) => Known::bounded(ty, a.possible.checked_add(b.possible), common_zeros, wider + 1),
            (IntOp::Sub, _) => Known::bounded(ty, None, common_zeros, wider + 1),
            (IntOp::Mul, _) => Known::bounded(ty, product, product_zeros, a.signed() + b.signed()),
            (IntOp::MulWideU, _) => Known::bounded(ty, product, product_zeros, u32::MAX),
            (IntOp::MulWideS, _) => Known::bounded(ty, None, product_zeros, a.signed() + b.signed()),
            (IntOp::And, _) => Known::new(ty, a.possible & b.possible, wider),
            (IntOp::Or | IntOp::Xor | IntOp::MinS | IntOp::MaxU, _) => a.either(b, ty),
            (IntOp::MaxS, _) if negative(a) && negative(b) => a.either(b, ty),
            (IntOp::MaxS, _) => Known::new(ty, (a.possible | b.possible) & ty.ones() >> 1, wider),
            (IntOp::MinU, _) => Known::bounded(ty, Some(a.possible.min(b.possible)), common_zeros, wider),
            (IntOp::Shl, Some(amount)) => Known::new(ty, a.possible << amount, a.signed() + amount),
            (IntOp::Shl, None) => {
                let bits = a.unsigned_bits() + b.possible.min(64) as u32;
                Known::bounded(ty, Some(low_bits(bits)), a.trailing_zeros(), u32::MAX)
            }
            (IntOp::LShr, Some(amount)) => Known::new(ty, a.possible >> amount, u32::MAX),
            (IntOp::LShr, None) => Known::bounded(ty, Some(a.possible), 0, u32::MAX),
            (IntOp::AShr, Some(amount)) => {
                Known::new(ty, (sign_extend(a.possible, ty.bits()) >> amount) as u64, a.signed().saturating_sub(amount))
            }
            (IntOp::AShr, None) => Known::new(ty, u64::MAX, a.signed()),
            (IntOp::Pack16, _) => Known::new(ty, b.possible << 16 | a.possible & 0xffff, u32::MAX),
            _ => Known::unknown(ty),
        }
    }
}
