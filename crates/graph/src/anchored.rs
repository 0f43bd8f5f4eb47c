//! A map for value numbering, whose keys are operations on numbered operands.
//!
//! Most operations are the first on their newest operand, and are filed under that. Its entry is recent and so in the
//! processor's cache, which the slots of a large hash table are not.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::NONE;

/// A key of an [`AnchoredMap`].
pub trait Anchored: Eq + Hash {
    /// A dense index that equal keys share, and few others do.
    fn anchor(&self) -> usize;
}

pub struct AnchoredMap<K, V> {
    /// For each anchor, its place in `firsts`.
    places: Vec<u32>,
    firsts: Vec<(K, V)>,
    others: IndexMap<K, V, FxBuildHasher>,
}

impl<K: Anchored, V> AnchoredMap<K, V> {
    /// With room for about `entries`, and for the anchors below `anchors`.
    pub fn with_capacity(entries: usize, anchors: usize) -> Self {
        let others = IndexMap::with_capacity_and_hasher(entries / 4, FxBuildHasher);
        Self { places: vec![NONE; anchors], firsts: Vec::with_capacity(entries), others }
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        let (first, value) = self.firsts.get(*self.places.get(key.anchor())? as usize)?;
        if first == key { Some(value) } else { self.others.get(key) }
    }

    /// The value of `key`, which is `default` if it had none.
    pub fn get_or_insert(&mut self, key: K, default: V) -> &mut V {
        let anchor = key.anchor();
        if anchor >= self.places.len() {
            self.places.resize(2 * anchor + 1, NONE);
        }
        let place = self.places[anchor] as usize;
        match self.firsts.get(place) {
            Some((first, _)) if *first == key => &mut self.firsts[place].1,
            Some(_) => self.others.entry(key).or_insert(default),
            None => {
                self.places[anchor] = self.firsts.len() as u32;
                &mut self.firsts.push_mut((key, default)).1
            }
        }
    }

    /// Frees the entries, in a time that does not depend on the number of anchors.
    pub fn clear(&mut self) {
        for (key, _) in std::mem::take(&mut self.firsts) {
            self.places[key.anchor()] = NONE;
        }
        self.others = IndexMap::default();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    impl Anchored for [usize; 2] {
        fn anchor(&self) -> usize {
            self[0].max(self[1])
        }
    }

    #[test]
    fn agrees_with_a_hash_map() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut map, mut plain) = (AnchoredMap::with_capacity(0, 3), HashMap::new());
        for step in 1..2000 {
            let key = [random.usize(..8), random.usize(..8)];
            assert_eq!(map.get(&key), plain.get(&key));
            *map.get_or_insert(key, step) += 1;
            *plain.entry(key).or_insert(step) += 1;
            if step % 200 == 0 {
                map.clear();
                plain.clear();
            }
        }
    }
}
