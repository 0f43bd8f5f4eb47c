//! The range of seeds that a mutation fuzzer tries.

#[derive(clap::Args)]
pub struct Seeds {
    /// How many damaged inputs to try
    #[arg(long, default_value_t = 1_000_000)]
    count: u64,
    /// The seed of the first
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Seeds {
    pub fn all(&self) -> Vec<u64> {
        (self.seed..).take(self.count as usize).collect()
    }
}
