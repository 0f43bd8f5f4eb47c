//! The scene that a pixel shader sees: made-up attributes and a made-up texture.
//!
//! Lanes `4q..4q + 4` form quad `q`: top left, top right, bottom left, bottom right.

/// One lane's part of one export instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export {
    pub lane: u8,
    /// The hardware's number: 0 to 7 for colour, 8 for depth.
    pub target: u8,
    /// The enabled channels. A compressed export has its two packed words in the first two.
    pub channels: [Option<u32>; 4],
}

/// The export target that writes nothing.
pub const NULL_TARGET: u8 = 9;

/// An attribute's value at the first vertex, and its differences to the other two.
///
/// The value at barycentrics (i, j) is `fma(p20, j, fma(p10, i, p0))`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    pub p0: f32,
    pub p10: f32,
    pub p20: f32,
}

/// One channel of an attribute. The whole wave lies in one triangle, so m0 does not matter.
pub fn attribute(index: u8, channel: u8) -> Attribute {
    let n = f32::from(index) * 4.0 + f32::from(channel);
    Attribute { p0: n + 1.0, p10: n * 0.5 - 2.0, p20: 3.0 - n * 0.25 }
}

/// One channel of every image: a number in [0, 1) that depends on each bit of the inputs, whatever the descriptors.
///
/// `address` is the lane's address operands in order, a word each, 16-bit ones zero-extended. For an operation with
/// implicit derivatives, `quad` is the address operands of the quad's first three lanes, one lane after another, so a
/// helper lane that did not compute its coordinates changes the result. Otherwise it is empty.
pub fn texel(channel: u8, address: &[u32], quad: &[u32]) -> f32 {
    let mix = |hash: u32, word: &u32| (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(15);
    let hash = address.iter().chain(quad).fold(0x85eb_ca6b_u32.wrapping_mul(u32::from(channel) + 1), mix);
    (mix(hash, &0) >> 8) as f32 / (1 << 24) as f32
}
