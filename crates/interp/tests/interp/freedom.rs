use gcnc_interp::{Run, Verdict};

use crate::run;

/// The verdicts on another executor that gives each of `words` for `float %r`.
fn verdicts(body: &str, words: &[u32]) -> String {
    let run = run(1, 32, &format!("{body}\n store float %r, ptr addrspace(1) %out")).unwrap();
    words.iter().map(|word| verdict(&run, &word.to_le_bytes())).collect()
}

/// The same for `double %r`.
fn double_verdicts(body: &str, values: &[u64]) -> String {
    let run = run(2, 32, &format!("{body}\n store double %r, ptr addrspace(1) %out")).unwrap();
    values.iter().map(|value| verdict(&run, &value.to_le_bytes())).collect()
}

fn verdict(run: &Run, buffer: &[u8]) -> char {
    let mut other = run.outcome.clone();
    other.buffers[0] = buffer.into();
    match run.compare(&other) {
        Verdict::Agrees => '=',
        Verdict::Inconclusive(_) => '?',
        Verdict::Differs(_) => 'x',
    }
}

#[test]
fn an_exact_result_allows_nothing_else() {
    let third = (1f32 / 3.0).to_bits();
    assert_eq!(verdicts("%r = fdiv float 1.0, 3.0", &[third, third + 1, third - 1]), "=xx");
    assert_eq!(verdicts("%r = fmul float 0.0, -1.0", &[1 << 31, 0]), "=x");
}

#[test]
fn an_approximation_allows_its_error_and_passes_it_on() {
    let (root, exp2) = (2f32.sqrt().to_bits(), "call float @llvm.amdgcn.exp2(float 0.5)");
    assert_eq!(verdicts(&format!("%r = {exp2}"), &[root, root + 1, root - 1, root + 4]), "===x");
    let rest = (2f32.sqrt() - 1.375).to_bits();
    assert_eq!(verdicts(&format!("%e = {exp2}\n %r = fsub float %e, 1.375"), &[rest + 32, rest + 128]), "=x");
    assert_eq!(
        verdicts(&format!("%e = {exp2}\n %r = call float @llvm.floor(float %e)"), &[0x3f80_0000, 0x3f80_0001]),
        "=x"
    );
}

#[test]
fn a_product_may_be_fused_only_where_the_ir_says_so() {
    let x = 1.0 + 1.0 / 4096.0f32;
    let words = [(x * x - 1.0).to_bits(), x.mul_add(x, -1.0).to_bits(), 0.001f32.to_bits()];
    let sum =
        |flag: &str| format!("%p = fmul {flag} float 1.000244140625, 1.000244140625\n %r = fsub {flag} float %p, 1.0");
    assert_eq!(verdicts(&sum(""), &words), "=xx");
    assert_eq!(verdicts(&sum("contract"), &words), "==x");
}

#[test]
fn a_tiny_product_may_be_fused_and_gains_no_more_than_that() {
    let sum = |factor: f64, x: f64| {
        let [factor, x] = [factor, x].map(|value| format!("{:#018x}", value.to_bits()));
        format!("%p = fmul contract double {factor}, {x}\n %r = fadd contract double %p, {x}")
    };
    // The product's rounding error is below the smallest double, but it breaks a tie in the sum.
    let (factor, x) = (f64::from_bits(0x4052_9dbd_801a_76fc), f64::from_bits(0x8000_0000_0005));
    let (split, fused) = ((factor * x + x).to_bits(), factor.mul_add(x, x).to_bits());
    assert_eq!(fused, split + 1);
    assert_eq!(double_verdicts(&sum(factor, x), &[split, fused, split + 3, split - 3]), "==xx");
    // An exact product leaves no choice, even if it is denormal.
    let exact = (3.0 * x).to_bits();
    assert_eq!(double_verdicts(&sum(2.0, x), &[exact, exact + 1, exact - 1]), "=xx");
}

#[test]
fn a_nan_is_any_nan() {
    assert_eq!(verdicts("%r = fdiv float 0.0, 0.0", &[0x7fc0_0000, 0xffc0_1234, 0x7f80_0000]), "==x");
}

#[test]
fn a_choice_that_an_error_could_turn_is_inconclusive() {
    let body = "%e = call float @llvm.amdgcn.exp2(float 1.0)\n %c = fcmp olt float %e, 2.0\n %r = select i1 %c, float 1.0, float 0.0";
    assert_eq!(verdicts(body, &[0, 0x3f80_0000]), "=?");
}
