//! The kernels of `examples/`.

use gcnc_launch::Launch;

use crate::harness::{bytes, expect_words, path, random_words, read};

#[test]
fn collatz() {
    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps: Vec<_> = (1..=70).map(|start| std::iter::successors(Some(start), next).count() as u32 - 1).collect();
    expect_words(&read("examples/collatz.ll"), &Launch::new("collatz").grid(1, 70).buffer(vec![0; 4 * 70]), &steps);
}

#[test]
fn saxpy() {
    let (n, a) = (100, 2.3f32);
    let series = |step: f32| (0..120).map(|i| (i as f32 * step - 7.0).to_bits()).collect::<Vec<_>>();
    let (x, y) = (series(0.37), series(-1.1));
    let update = |i: usize| if i < n { a.mul_add(f32::from_bits(x[i]), f32::from_bits(y[i])).to_bits() } else { y[i] };
    let launch = Launch::new("saxpy").grid(3, 40).value((n as u32).to_le_bytes()).value(a.to_le_bytes());
    let expected: Vec<_> = (0..120).map(update).collect();
    expect_words(&read("examples/saxpy.ll"), &launch.buffer(bytes(&x)).buffer(bytes(&y)), &expected);
}

#[test]
fn sum() {
    let values = random_words(3 * 128);
    let total = values.iter().fold(5u32, |total, &value| total.wrapping_add(value));
    let launch = Launch::new("sum").grid(3, 128).buffer(bytes(&values)).buffer(bytes(&[5]));
    expect_words(&read("examples/sum.ll"), &launch, &[total]);
}

#[test]
fn every_example_has_a_test() {
    for entry in std::fs::read_dir(path("examples")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(!name.ends_with(".ll") || include_str!("examples.rs").contains(&format!("examples/{name}")), "{name}");
    }
}
