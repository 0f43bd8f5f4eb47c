//! The stops that the lanes on one edge of the new graph are bound for.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use smallvec::SmallVec;

use crate::order::Step;
use crate::plan::Route;

/// Last stop first.
pub(crate) type Routes = SmallVec<[(Step, Route); 2]>;

pub(crate) enum Stops {
    /// Few enough for each to have a lane mask and PHIs of its own. None after `unreachable`.
    Routed(Routes),
    /// The lanes' selectors tell them apart. Never empty.
    BySelector(BTreeSet<Step>),
}

impl Stops {
    pub fn routed(routes: impl IntoIterator<Item = (Step, Route)>) -> Self {
        let mut routes: Routes = routes.into_iter().collect();
        routes.sort_unstable_by_key(|&(step, _)| Reverse(step));
        Self::Routed(routes)
    }

    /// The stops of all `parts`. `on_added` sees those that had routes. The largest set is kept and the rest move to
    /// it, so that a stop moves a logarithmic number of times.
    pub fn by_selector(parts: impl Iterator<Item = Self>, mut on_added: impl FnMut(Step)) -> Self {
        let mut all = BTreeSet::new();
        for part in parts {
            match part {
                Self::Routed(routes) => all.extend(routes.iter().map(|&(step, _)| step).inspect(|&it| on_added(it))),
                Self::BySelector(mut steps) => {
                    if steps.len() > all.len() {
                        std::mem::swap(&mut steps, &mut all);
                    }
                    all.extend(steps);
                }
            }
        }
        Self::BySelector(all)
    }

    pub fn routes(&self) -> Option<&Routes> {
        match self {
            Self::Routed(routes) => Some(routes),
            Self::BySelector(_) => None,
        }
    }

    pub fn is_single(&self) -> bool {
        match self {
            Self::Routed(routes) => routes.len() == 1,
            Self::BySelector(steps) => steps.len() == 1,
        }
    }

    pub fn first(&self) -> Option<(Step, Route)> {
        match self {
            Self::Routed(routes) => routes.last().copied(),
            Self::BySelector(steps) => steps.first().map(|&step| (step, Route::BySelector)),
        }
    }

    pub fn pop_first(&mut self) -> Option<(Step, Route)> {
        let first = self.first();
        match self {
            Self::Routed(routes) => drop(routes.pop()),
            Self::BySelector(steps) if steps.len() > 1 => drop(steps.pop_first()),
            Self::BySelector(_) => *self = Self::routed([]),
        }
        first
    }
}
