//! What one run of a program costs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// User and system time, over all threads.
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_bytes: u64,
}

impl Cost {
    /// The mean times, and the most memory.
    pub fn mean(costs: &[Self]) -> Self {
        let mean = |time: fn(&Self) -> Duration| costs.iter().map(time).sum::<Duration>() / costs.len() as u32;
        let peak_bytes = costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or(0);
        Self { cpu: mean(|cost| cost.cpu), wall: mean(|cost| cost.wall), peak_bytes }
    }

    /// The lesser of each figure.
    pub fn min(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            wall: self.wall.min(other.wall),
            peak_bytes: self.peak_bytes.min(other.peak_bytes),
        }
    }
}

/// Runs `command`, which must succeed, and discards its standard output.
///
/// The kernel counts this process's own peak as the least that a child can have, so keep it small.
pub fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).spawn().with_context(|| format!("cannot start {command:?}"))?;
    let outcome = child.wait4()?;
    ensure!(outcome.status.success(), "{command:?} failed: {}", outcome.status);
    let usage = outcome.rusage;
    Ok(Cost { cpu: usage.utime + usage.stime, wall: start.elapsed(), peak_bytes: usage.maxrss })
}

/// The least of each figure over `runs` runs, which leaves out most of what other programs add.
pub fn best_of(runs: u32, command: &mut Command) -> Result<Cost> {
    (1..runs).try_fold(measure(command)?, |best, _| Ok(best.min(measure(command)?)))
}
