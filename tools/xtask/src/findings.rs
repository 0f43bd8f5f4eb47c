//! Sorts the messages of many runs into kinds.

/// The line of `message` that says what went wrong, without the names and numbers that differ from run to run.
pub fn kind(message: &str) -> String {
    let mut lines = message.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let line = if first.contains("panicked at") {
        format!("{first} {}", lines.next().unwrap_or_default())
    } else {
        first.into()
    };
    let is_particular =
        |word: &str| word.contains(['@', '%']) || (word.contains(|c: char| c.is_ascii_digit()) && !is_name(word));
    let words: Vec<_> = line.split(' ').map(|word| if is_particular(word) { "_" } else { word }).collect();
    words.join(" ").chars().take(160).collect()
}

/// Intrinsics, instructions and the compiler's own source lines tell failures apart.
fn is_name(word: &str) -> bool {
    ["llvm.", ".rs:", "v_", "s_", "ds_"].iter().any(|part| word.contains(part))
}
