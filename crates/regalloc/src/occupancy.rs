//! Which registers of a bank are taken at each point of a function.
//!
//! One set for each point, and above them the unions of eight, of 64 and so on. Asking about a range takes log n
//! steps. Taking one takes a step for each point, but each register can be taken only once at each.

use std::ops::Range;

use smallvec::SmallVec;

use crate::program::Point;
use crate::regset::{Number, RegSet};

const FAN_OUT: usize = 8;

pub struct Occupancy {
    /// Level after level, from the points up.
    sets: Vec<RegSet>,
    level_starts: SmallVec<[usize; 8]>,
}

impl Occupancy {
    pub fn new(points: usize) -> Self {
        let mut level_starts = SmallVec::from_slice(&[0]);
        let (mut total, mut width) = (points, points);
        while width > 2 * FAN_OUT {
            level_starts.push(total);
            width = width.div_ceil(FAN_OUT);
            total += width;
        }
        Self { sets: vec![RegSet::EMPTY; total], level_starts }
    }

    pub fn take(&mut self, points: Range<Point>, registers: RegSet) {
        self.update(points, |set| *set |= registers);
    }

    #[inline]
    pub fn take_one(&mut self, points: Range<Point>, number: Number) {
        self.update(points, |set| set.insert(number));
    }

    #[inline(always)]
    fn update(&mut self, points: Range<Point>, change: impl Fn(&mut RegSet)) {
        let (mut start, mut end) = (points.start as usize, points.end as usize);
        for &level in &self.level_starts {
            self.sets[level + start..level + end].iter_mut().for_each(&change);
            (start, end) = (start / FAN_OUT, end.div_ceil(FAN_OUT));
        }
    }

    /// The registers that are taken at any of `points`.
    #[inline]
    pub fn taken(&self, points: Range<Point>) -> RegSet {
        let union = |so_far: RegSet, sets: &[RegSet]| sets.iter().fold(so_far, |all, &set| all | set);
        let (mut start, mut end) = (points.start as usize, points.end as usize);
        let (mut taken, mut level) = (RegSet::EMPTY, 0);
        while end - start > 2 * FAN_OUT {
            let sets = &self.sets[self.level_starts[level]..];
            taken = union(taken, &sets[start..start.next_multiple_of(FAN_OUT)]);
            taken = union(taken, &sets[end - end % FAN_OUT..end]);
            (start, end, level) = (start.div_ceil(FAN_OUT), end / FAN_OUT, level + 1);
        }
        union(taken, &self.sets[self.level_starts[level]..][start..end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_set_for_each_point() {
        let mut random = fastrand::Rng::with_seed(1);
        for points in [1, 2, 16, 17, 64, 129, 1100] {
            let mut tree = Occupancy::new(points as usize);
            let mut plain = vec![RegSet::EMPTY; points as usize];
            for number in 0..200 {
                let start = random.u32(..points);
                let range = start..random.u32(start..points) + 1;
                let sets = &mut plain[range.start as usize..range.end as usize];
                assert_eq!(tree.taken(range.clone()), sets.iter().fold(RegSet::EMPTY, |all, &set| all | set));
                sets.iter_mut().for_each(|set| *set |= RegSet::one(number));
                tree.take(range, RegSet::one(number));
            }
        }
    }
}
