//! Bounds what the assembly of a module expands to, since one short line can stand for millions.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Purpose;

/// In bytes of text and padding.
pub(super) const MAX_EXPANSION: usize = 1 << 24;

/// How far a module's assembly has grown. Clones count together.
#[derive(Clone, Debug, Default)]
pub struct ExpansionBudget {
    /// A statement is expanded twice: when it is surveyed, and when it is written.
    spent: Arc<[AtomicUsize; 2]>,
}

impl ExpansionBudget {
    /// Whether `text` has a directive. Assembly without any, in a module without any, spends nothing.
    pub fn concerns(text: &str) -> bool {
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
            .any(|word| word.starts_with('.') && !word.starts_with(".L"))
    }

    /// Says whether the `bytes` still fit.
    pub(super) fn spend(&self, purpose: Purpose, bytes: usize) -> bool {
        self.counter(purpose).fetch_add(bytes.min(MAX_EXPANSION + 1), Ordering::Relaxed);
        !self.is_exceeded(purpose)
    }

    pub(crate) fn is_exceeded(&self, purpose: Purpose) -> bool {
        self.counter(purpose).load(Ordering::Relaxed) > MAX_EXPANSION
    }

    fn counter(&self, purpose: Purpose) -> &AtomicUsize {
        &self.spent[usize::from(purpose == Purpose::Survey)]
    }
}
