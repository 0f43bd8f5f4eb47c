//! How far a compilation has come.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counters that a compilation advances, and that any thread may read meanwhile.
#[derive(Debug, Default)]
pub struct Progress {
    compiled: AtomicUsize,
    total: AtomicUsize,
}

impl Progress {
    /// How many functions are compiled, and how many there are. Both are zero while the source is being read.
    /// They add up over all compilations that share this `Progress`.
    pub fn functions(&self) -> (usize, usize) {
        (self.compiled.load(Relaxed), self.total.load(Relaxed))
    }

    pub(crate) fn expect(&self, functions: usize) {
        self.total.fetch_add(functions, Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.compiled.fetch_add(1, Relaxed);
    }
}
