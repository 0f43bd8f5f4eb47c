//! A list of values for each key, all held in two allocations.

use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::EntityRef;

/// An immutable map from dense keys to lists, such as the predecessors of each block or the users of each value.
#[derive(Clone, Debug)]
pub struct Groups<K, V> {
    /// The list of key `k` is `values[starts[k]..starts[k + 1]]`.
    starts: Vec<u32>,
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: EntityRef, V: Copy> Groups<K, V> {
    /// Groups `pairs` by their keys, which are below `key_count`. Each list keeps the order of `pairs`.
    pub fn new(key_count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0; key_count + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }
        let mut values: Vec<V> = pairs.iter().map(|pair| pair.1).collect();
        for &(key, value) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            values[starts[key.index()] as usize] = value;
        }
        Self { starts, values, key: PhantomData }
    }

    /// The length of all lists together.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }
}

impl<K: EntityRef, V> Index<K> for Groups<K, V> {
    type Output = [V];

    /// The list of `key`, which is empty for a key made after the map.
    fn index(&self, key: K) -> &[V] {
        match self.starts.get(key.index()..key.index() + 2) {
            Some(&[start, end]) => &self.values[start as usize..end as usize],
            _ => &[],
        }
    }
}
