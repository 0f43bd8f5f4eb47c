//! Shares work among threads.

use std::num::NonZeroUsize;

use rayon::ThreadPoolBuilder;
use rayon::iter::{ParallelBridge, ParallelIterator};

#[derive(clap::Args)]
pub struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Threads {
    /// The result of `work` for each item, in order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let pool = ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from)).build();
        // The bridge hands the items out in order, so a caller can put the longest first.
        let run = || items.iter().enumerate().par_bridge().map(|(index, item)| (index, work(item))).collect();
        let mut results: Vec<_> = pool.expect("threads can be started").install(run);
        results.sort_by_key(|&(index, _)| index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
