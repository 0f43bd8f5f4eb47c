//! Damages a code object, to show that the simulator refuses it or runs it, and never panics.

use fastrand::Rng;
use gcnc_launch::Launch;
use gcnc_sim::{Error, Options, Program};

const STEP_BUDGET: u64 = 400;
const BOUNDARIES: [u64; 8] = [0, 1, 0x7f, 0xff, 0xffff, 0x7fff_ffff, 1 << 63, u64::MAX];

/// How far a damaged object got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Refused,
    NotLaunched,
    Faulted,
    Finished,
}

/// Makes a few edits that depend only on `seed`.
pub fn damage_object(object: &[u8], seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut bytes = object.to_vec();
    for _ in 0..rng.u8(1..=4) {
        // Most of a code object is padding, which repeats, so look for a word that does not.
        let words = bytes.as_chunks::<4>().0;
        let mut candidates = std::iter::repeat_with(|| rng.usize(1..words.len())).take(8);
        let at = 4 * candidates.find(|&index| words[index] != words[index - 1]).unwrap_or(1);
        let source = 4 * rng.usize(..words.len());
        let patch = match rng.u8(..5) {
            0 => BOUNDARIES[rng.usize(..BOUNDARIES.len())].to_le_bytes()[..1 << rng.u8(..4)].to_vec(),
            1 => rng.u64(..).to_le_bytes()[..1 << rng.u8(..4)].to_vec(),
            2 => bytes[source..].iter().take(rng.usize(4..=16)).copied().collect(),
            _ => (u32::from_le_bytes(words[at / 4]) ^ 1 << rng.u8(..32)).to_le_bytes().to_vec(),
        };
        bytes[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
    }
    if rng.u8(..50) == 0 {
        bytes.truncate(rng.usize(..bytes.len()));
    }
    bytes
}

pub fn run_damaged_object(object: &[u8], launch: &Launch) -> Fate {
    let Ok(program) = Program::load(object) else { return Fate::Refused };
    let mut options = Options::default();
    options.step_budget = STEP_BUDGET;
    match program.run(launch, &options) {
        Ok(_) => Fate::Finished,
        Err(Error::Fault(_)) => Fate::Faulted,
        Err(_) => Fate::NotLaunched,
    }
}
