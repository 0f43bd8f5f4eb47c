//! The profile of a run, as the table of `--profile` and as the heat of `--report`.

use std::collections::HashMap;
use std::fmt::Write;

use gcnc_driver::unstable::{Heat, Profile};
use gcnc_sim::{Counts, Location, Run};

/// A row for each line or instruction, the costliest first. In code without source lines, `place` names what an
/// instruction came from.
pub fn table(run: &Run, place: impl Fn(&Location) -> String) -> String {
    let has_source = run.profile.iter().any(|sample| !sample.location.source_lines.is_empty());
    let mut rows: HashMap<String, (usize, Counts)> = HashMap::new();
    for (order, sample) in run.profile.iter().enumerate() {
        let place = match sample.location.source_lines.first() {
            Some(source) => format!("{}:{}", source.file.replace(char::is_control, " "), source.line),
            None if has_source => "(no source line)".to_owned(),
            None => place(&sample.location),
        };
        rows.entry(place).or_insert((order, Counts::default())).1 += sample.counts;
    }
    let waves = run.stats.resident_waves;
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|&(_, (order, _))| order);
    rows.sort_by(|(_, (_, a)), (_, (_, b))| b.cycles(waves).total_cmp(&a.cycles(waves)));
    let total = total_cycles(run);

    let mut table = " share    executed       issue      stalls   conflicts  bytes used  where\n".to_owned();
    for (place, (_, counts)) in rows {
        let share = 100.0 * counts.cycles(waves) / total;
        let Counts { executed, issue_cycles, stall_cycles, bank_conflicts, .. } = counts;
        let used = super::statistics::share(counts.bytes_used, counts.bytes_fetched);
        let _ = writeln!(
            table,
            "{share:5.1}% {executed:11} {issue_cycles:11} {stall_cycles:11} {bank_conflicts:11} {used:>11}  {place}"
        );
    }
    table
}

pub fn by_function(run: &Run) -> Profile {
    let (mut profile, total) = (Profile::new(), total_cycles(run));
    for sample in &run.profile {
        let Some((function, offset)) = &sample.location.function else { continue };
        let Counts { executed, stall_cycles, bank_conflicts, bytes_used, bytes_fetched, .. } = sample.counts;
        let share = sample.counts.cycles(run.stats.resident_waves) / total;
        let heat = Heat { executed, share, stall_cycles, bank_conflicts, bytes_used, bytes_fetched };
        profile.entry(function.clone()).or_default().insert(*offset, heat);
    }
    profile
}

fn total_cycles(run: &Run) -> f64 {
    run.profile.iter().map(|sample| sample.counts.cycles(run.stats.resident_waves)).sum()
}
