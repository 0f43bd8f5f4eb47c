//! What a simulated run found, and the table of the lines that took most.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Write};
use std::ops::AddAssign;

use crate::html::{Escaped, shortened};
use crate::{Anchors, Listing, Source};

const MAX_ROWS: usize = 12;

/// What an instruction took, over all waves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heat {
    pub executed: u64,
    /// Its part of the run's modelled cycles, from 0 to 1.
    pub share: f64,
    pub stall_cycles: u64,
    pub bank_conflicts: u64,
    pub bytes_used: u64,
    pub bytes_fetched: u64,
}

/// By the offset in a function's code.
pub type Samples = BTreeMap<u64, Heat>;

impl AddAssign for Heat {
    fn add_assign(&mut self, other: Self) {
        self.executed += other.executed;
        self.share += other.share;
        self.stall_cycles += other.stall_cycles;
        self.bank_conflicts += other.bank_conflicts;
        self.bytes_used += other.bytes_used;
        self.bytes_fetched += other.bytes_fetched;
    }
}

impl Heat {
    /// What is wrong with an access, if anything.
    pub(crate) fn complaint(&self) -> String {
        let conflicts = (self.bank_conflicts > 0).then(|| format!("{} bank conflicts", self.bank_conflicts));
        let waste = (self.bytes_used < self.bytes_fetched)
            .then(|| format!("uses {}% of the bytes fetched", 100 * self.bytes_used / self.bytes_fetched));
        conflicts.into_iter().chain(waste).collect::<Vec<_>>().join(", ")
    }
}

/// A row for each source line, or without one for each line of IR. It links to its costliest instruction.
pub(crate) fn write_hot_lines(out: &mut String, listing: &Listing, source: &Source, anchors: Anchors) -> fmt::Result {
    let mut places: HashMap<String, (Heat, usize)> = HashMap::new();
    for (row, line) in listing.instructions().filter(|(_, line)| line.heat.executed > 0) {
        let (total, costliest) = places.entry(line.origins[0].place(source)).or_insert((Heat::default(), row));
        *total += line.heat;
        if line.heat.share > listing.lines[*costliest].heat.share {
            *costliest = row;
        }
    }
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort_by(|(_, a), (_, b)| b.0.share.total_cmp(&a.0.share).then(a.1.cmp(&b.1)));
    out.push_str("<table class=index><tr><th>Line<th>Cycles<th>Executed<th>Stall cycles<th>Memory");
    for (place, (heat, row)) in places.iter().take(MAX_ROWS) {
        write!(out, "<tr><td><a href=#{}>{}</a>", anchors.row(*row), Escaped(&shortened(place, 90)))?;
        write!(
            out,
            "<td>{:.1}%<td>{}<td>{}<td>{}",
            100.0 * heat.share,
            heat.executed,
            heat.stall_cycles,
            heat.complaint()
        )?;
    }
    out.write_str("</table>")
}
