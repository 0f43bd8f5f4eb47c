//! Runs independent jobs on several threads, with an outcome that does not depend on how many.
//!
//! This is no pool, since a library must leave no threads behind, and a small compile must start none.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::thread;

use gcnc_ir::Body;

/// A thread pays for its start only with at least this much source to work on.
const SOURCE_BYTES_PER_THREAD: usize = 256 << 10;
/// The same for bodies that have been read.
const VALUES_PER_THREAD: usize = 6000;
/// As much as a main thread usually has, so that no input compiles on one thread only.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
pub struct Threads(usize);

impl Threads {
    pub fn for_text(requested: Option<NonZeroUsize>, bytes: usize) -> Self {
        Self::new(requested, bytes / SOURCE_BYTES_PER_THREAD)
    }

    pub fn for_bodies(requested: Option<NonZeroUsize>, bodies: &[Body]) -> Self {
        Self::new(requested, bodies.iter().map(Body::value_count).sum::<usize>() / VALUES_PER_THREAD)
    }

    fn new(requested: Option<NonZeroUsize>, useful: usize) -> Self {
        match (requested, useful) {
            (Some(count), _) => Self(count.get()),
            (None, 0 | 1) => Self(1),
            (None, useful) => Self(thread::available_parallelism().map_or(1, |cores| cores.get().min(useful))),
        }
    }

    /// The results in the order of `items`, up to and including the first error. Each item is dropped by its job.
    pub fn map<T: Send, R: Send, E: Send>(
        self,
        items: Vec<T>,
        job: impl Fn(T) -> Result<R, E> + Sync,
    ) -> Vec<Result<R, E>> {
        let helpers = self.0.min(items.len()).saturating_sub(1);
        // Items are handed out in order, so all those before a failure still run, and the first failure is found.
        let queue = Mutex::new(Some(items.into_iter().enumerate()));
        let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || queue().as_mut().and_then(Iterator::next);
        let work = || {
            let mut done = Vec::new();
            while let Some((index, item)) = next() {
                let result = job(item);
                if result.is_err() {
                    *queue() = None;
                }
                done.push((index, result));
            }
            done
        };
        let mut done = thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (0..helpers).map_while(start).collect();
            let mut done = work();
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|&(index, _)| index);
        done.truncate(done.iter().position(|(_, result)| result.is_err()).map_or(done.len(), |failed| failed + 1));
        done.into_iter().map(|(_, result)| result).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_threads_gives_the_results_up_to_the_first_error() {
        for count in 1..5 {
            let results = Threads(count).map((0..100).collect(), |n| if n % 40 == 39 { Err(n) } else { Ok(n) });
            assert_eq!(results, (0..39).map(Ok).chain([Err(39)]).collect::<Vec<_>>());
        }
    }
}
