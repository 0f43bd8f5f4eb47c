//! The marks that end groups of asynchronous loads.

/// A wait that would leave more groups in flight leaves one fewer than this.
const MAX_MARKS: usize = 16;

/// For each mark whose loads may be in flight, how many loads were surely issued since. The latest mark comes first, so
/// the counts never fall.
#[derive(Clone, Default)]
pub struct AsyncMarks(Vec<u8>);

impl AsyncMarks {
    pub fn add(&mut self) {
        self.0.insert(0, 0);
        self.0.truncate(MAX_MARKS);
    }

    pub fn count_load(&mut self, most: u8) {
        self.0.iter_mut().for_each(|younger| *younger = (*younger + 1).min(most));
    }

    /// Keeps the `latest` marks. If there were more, gives the count at which their loads have finished.
    pub fn keep(&mut self, latest: usize) -> Option<u8> {
        self.0.drain(latest.min(MAX_MARKS - 1).min(self.0.len())..).next()
    }

    /// Forgets the marks whose loads have finished once at most `count` are in flight.
    pub fn retire(&mut self, count: u8) {
        self.0.retain(|&younger| younger < count);
    }

    /// Returns whether anything changed.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = other.0.len() > self.0.len();
        for (ours, &theirs) in self.0.iter_mut().zip(&other.0) {
            changed |= theirs < *ours;
            *ours = theirs.min(*ours);
        }
        self.0.extend(other.0.iter().skip(self.0.len()));
        changed
    }
}
