//! Damages IR or MIR text, to show that the compiler refuses it or compiles it, and never fails inside.
//!
//! Most edits exchange a word for one of its own kind, so that many results get past the parser and the verifier.

use std::path::{Path, PathBuf};

use fastrand::Rng;

const NUMBERS: &str = "0 1 -1 2 3 5 7 8 16 31 32 33 63 64 65 255 256 4095 4096 65535 65536 2147483647 -2147483648 \
    4294967295 4294967296 9223372036854775807 -9223372036854775808 18446744073709551616";
const CONSTANTS: &str = "undef poison zeroinitializer null 0 1 -1 true false 1.0 0x7FF8000000000000";
const INTEGERS: &str =
    "i1 i2 i7 i8 i16 i24 i32 i33 i48 i64 i65 i96 i128 i256 <2~x~i8> <3~x~i16> <2~x~i32> <5~x~i64> <4~x~i1>";
const FLOATS: &str = "half bfloat float double <1~x~float> <2~x~half> <3~x~bfloat> <2~x~double> <17~x~float>";
const OTHER_TYPES: &str =
    "ptr void {} {i8,i64} [0~x~i32] [3~x~{i1,ptr}] <{i8,double}> <2~x~ptr> ptr~addrspace(3) ptr~addrspace(7)";
const FAMILIES: [&str; 9] = [
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    "fadd fsub fmul fdiv frem",
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast",
    "eq ne ugt uge ult ule sgt sge slt sle",
    "unordered monotonic acquire release acq_rel seq_cst",
    "amdgpu_kernel amdgpu_ps amdgpu_vs amdgpu_cs amdgpu_gs amdgpu_gfx fastcc",
    "internal private external weak linkonce_odr common available_externally hidden",
    "inreg noalias zeroext signext byval(i64) byref(i32) sret(i8)",
    "load~volatile load load~atomic",
];

/// The `.ll` and `.mir` files of the project at `root`, in a fixed order.
pub fn sample_files(root: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut folders = ["crates", "examples", "tests"].map(|folder| root.join(folder)).to_vec();
    folders.retain(|folder| folder.is_dir());
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder)? {
            match entry?.path() {
                path if path.is_dir() => folders.push(path),
                path => files
                    .extend(path.extension().is_some_and(|ending| ending == "ll" || ending == "mir").then_some(path)),
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Makes a few edits that depend only on `seed`. Some take their material from `donor`.
pub fn damage_text(text: &str, donor: &str, seed: u64) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29));
    let mut lines: Vec<Line<'_>> = code_lines(text).collect();
    let donor: Vec<Line<'_>> = code_lines(donor).collect();
    for _ in 0..[1, 1, 1, 2, 2, 3, 6][rng.usize(..7)] {
        edit(&mut rng, &mut lines, &donor);
    }
    let mut bytes = lines.iter().map(|line| line.concat().replace('~', " ") + "\n").collect::<String>().into_bytes();
    let at = rng.usize(..bytes.len().max(1));
    match (rng.u8(..40), bytes.get_mut(at)) {
        (0, _) => bytes.truncate(at),
        (1 | 2, Some(byte)) => *byte = rng.u8(..),
        _ => {}
    }
    bytes
}

/// Words and what lies between them.
type Line<'a> = Vec<&'a str>;

fn code_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || "%@$_.-".contains(c);
    text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with([';', '#'])).map(move |mut rest| {
        let next = || {
            let first = rest.chars().next()?;
            let length =
                if is_word(first) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
            let (word, after) = rest.split_at(length);
            rest = after;
            Some(word)
        };
        std::iter::from_fn(next).collect()
    })
}

fn edit<'a>(rng: &mut Rng, lines: &mut Vec<Line<'a>>, donor: &[Line<'a>]) -> Option<()> {
    let [row, other_row] = [rng.choice(0..lines.len())?, rng.usize(..lines.len())];
    let columns: Vec<usize> =
        (0..lines[row].len()).filter(|&column| lines[row][column].len() > 1 || lines[row][column] >= "0").collect();
    let column = rng.choice(columns)?;
    let word = lines[row][column];
    match rng.u8(..20) {
        0 => drop(lines.remove(row)),
        1 => lines.swap(row, other_row),
        2 => lines.insert(row, lines[other_row].clone()),
        3 => lines.insert(row, rng.choice(donor)?.clone()),
        4 => drop(lines[row].remove(column)),
        5 => lines[row][column] = *rng.choice(rng.clone().choice(donor)?)?,
        6..=11 => {
            let new = alike(rng, word, lines, donor)?;
            lines.iter_mut().flatten().filter(|old| **old == word).for_each(|old| *old = new);
        }
        _ => lines[row][column] = alike(rng, word, lines, donor)?,
    }
    Some(())
}

/// A word that could stand where `word` does.
fn alike<'a>(rng: &mut Rng, word: &'a str, lines: &[Line<'a>], donor: &[Line<'a>]) -> Option<&'a str> {
    let is_in = |list: &str| list.split(' ').any(|member| member == word);
    let list = match word {
        _ if word.parse::<i64>().is_ok() => NUMBERS,
        _ if (is_in(INTEGERS) || is_in(FLOATS) || word == "ptr") && rng.u8(..5) == 0 => OTHER_TYPES,
        _ if is_in(INTEGERS) => INTEGERS,
        _ if is_in(FLOATS) => FLOATS,
        _ if is_in(CONSTANTS) || word.starts_with('%') && rng.u8(..3) == 0 => CONSTANTS,
        _ if let Some(family) = FAMILIES.into_iter().find(|family| is_in(family)) => family,
        _ => {
            let donor = if word.starts_with('%') { &[] } else { donor };
            let words = lines.iter().chain(donor).flatten().copied();
            return rng.choice(words.filter(|other| other.chars().next() == word.chars().next()).collect::<Vec<_>>());
        }
    };
    rng.choice(list.split(' ').collect::<Vec<_>>())
}
