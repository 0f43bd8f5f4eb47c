//! Operations that need long sequences of instructions, against Rust's own arithmetic on boundary values.

use gcnc_launch::Launch;

use crate::harness::{Setting, run_with};

/// Checks `instructions`, which make `%r` from `%a` and `%b`, on each pair of `values` for which `result` has one.
fn check(ty: &str, attributes: &str, instructions: &str, values: &[u128], result: impl Fn(u128, u128) -> Option<u128>) {
    let source = format!(
        "define amdgpu_kernel void @check(ptr addrspace(1) %pairs) {attributes} {{
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %first = getelementptr [32 x i8], ptr addrspace(1) %pairs, i32 %id
          %second = getelementptr i8, ptr addrspace(1) %first, i32 16
          %a = load {ty}, ptr addrspace(1) %first
          %b = load {ty}, ptr addrspace(1) %second
          {instructions}
          store {ty} %r, ptr addrspace(1) %first
          ret void
        }}"
    );
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    let cases: Vec<_> = pairs.filter_map(|(a, b)| Some((a, b, result(a, b)?))).collect();
    let input: Vec<u8> = cases.iter().flat_map(|&(a, b, _)| [a, b]).flat_map(u128::to_le_bytes).collect();
    let launch = Launch::new("check").grid(1, cases.len() as u32).buffer(input);
    let settings: Vec<_> = Setting::all().into_iter().filter(|setting| !setting.is_cramped).collect();
    run_with(&settings, &source, &launch, |outcome, who| {
        for (found, (a, b, expected)) in outcome.buffers[0].as_chunks().0.iter().step_by(2).zip(&cases) {
            let found = u128::from_le_bytes(*found);
            assert!(
                found == *expected,
                "{instructions} of {a:#x} and {b:#x}: {found:#x} from {who}, not {expected:#x}"
            );
        }
    });
}

macro_rules! divisions {
    ($name:ident, $ty:literal, $unsigned:ty, $signed:ty) => {
        #[test]
        fn $name() {
            let (max, half) = (<$unsigned>::MAX, <$unsigned>::BITS / 2);
            let values =
                [0, 1, 3, 7, (1 << half) - 1, (1 << half) + 1, max / 7, max / 3, max / 2, max / 2 + 1, max - 6, max];
            let values = values.map(u128::from);
            let unsigned = |op: &str, rust: fn($unsigned, $unsigned) -> Option<$unsigned>| {
                check($ty, "", &format!("%r = {op} {} %a, %b", $ty), &values, |a, b| {
                    rust(a as _, b as _).map(u128::from)
                });
            };
            unsigned("udiv", <$unsigned>::checked_div);
            unsigned("urem", <$unsigned>::checked_rem);
            unsigned("sdiv", |a, b| (a as $signed).checked_div(b as $signed).map(|r| r as $unsigned));
            unsigned("srem", |a, b| (a as $signed).checked_rem(b as $signed).map(|r| r as $unsigned));
        }
    };
}

divisions!(division_of_16_bits, "i16", u16, i16);
divisions!(division_of_32_bits, "i32", u32, i32);
divisions!(division_of_64_bits, "i64", u64, i64);
divisions!(division_of_128_bits, "i128", u128, i128);

macro_rules! floats {
    ($name:ident, $ty:literal, $float:ident) => {
        #[test]
        fn $name() {
            let (tiny, huge) = ($float::MIN_POSITIVE, $float::MAX);
            let values =
                [0.0, -0.0, tiny / 1024.0, -tiny, 0.1, -0.5, 1.0, 2.5, -3.0, 12345.678, huge / 3.0, $float::INFINITY];
            let values = values.map(|value| value.to_bits().into());
            let float = |instruction: &str, rust: fn($float, $float) -> $float| {
                check($ty, "", &format!("%r = {}", instruction.replace('T', $ty)), &values, |a, b| {
                    let result = rust($float::from_bits(a as _), $float::from_bits(b as _));
                    (!result.is_nan()).then(|| result.to_bits().into())
                });
            };
            float("fdiv T %a, %b", |a, b| a / b);
            float("frem T %a, %b", |a, b| a % b);
            float("call T @llvm.sqrt(T %a)", |a, _| a.sqrt());
            float("call T @llvm.round(T %a)", |a, _| a.round());
            float("call T @llvm.floor(T %a)", |a, _| a.floor());
            float("call T @llvm.fma(T %a, T %b, T %a)", |a, b| a.mul_add(b, a));
        }
    };
}

floats!(float_is_correctly_rounded, "float", f32);
floats!(double_is_correctly_rounded, "double", f64);

/// For results, then for operands.
const FLUSHING_MODES: [&str; 3] = ["preserve-sign,preserve-sign", "ieee,preserve-sign", "preserve-sign,ieee"];

macro_rules! tiny_floats {
    ($name:ident, $ty:literal, $float:ident) => {
        #[test]
        fn $name() {
            // These have denormal quotients or residuals.
            let (mut rng, digits) = (fastrand::Rng::with_seed(3), $float::MANTISSA_DIGITS as i32);
            let powers = [4 - digits, 6 - digits, 8 - digits, -3, 2, digits + 1, digits + 2, digits + 3];
            let tiny = powers.map(|power| $float::MIN_POSITIVE * (2.0 as $float).powi(power));
            let scales = tiny.into_iter().chain([1.0, 113.0]).cycle().take(30);
            let values: Vec<_> = scales.map(|scale| (scale * (1.0 + rng.$float())).to_bits().into()).collect();
            for mode in FLUSHING_MODES {
                let float = |instruction: &str, rust: fn($float, $float) -> $float| {
                    let operand = |bits: u128| match $float::from_bits(bits as _) {
                        value if value.is_subnormal() && mode.ends_with("sign") => 0.0,
                        value => value,
                    };
                    let instruction = format!("%r = {}", instruction.replace('T', $ty));
                    check($ty, &format!(r#""denormal-fp-math"="{mode}""#), &instruction, &values, |a, b| {
                        let result = rust(operand(a), operand(b));
                        let is_open = result.is_nan() || result.is_subnormal() && !mode.starts_with("ieee");
                        (!is_open).then(|| result.to_bits().into())
                    });
                };
                float("fdiv T %a, %b", |a, b| a / b);
                float("call T @llvm.sqrt(T %a)", |a, _| a.sqrt());
            }
        }
    };
}

tiny_floats!(tiny_floats_are_correctly_rounded_in_every_mode, "float", f32);
tiny_floats!(tiny_doubles_are_correctly_rounded_in_every_mode, "double", f64);

#[test]
fn a_denormal_quotient_of_halves_stays_where_only_operands_are_flushed() {
    let (least_normal, four) = (0x400, 0x4400);
    let attributes = r#""denormal-fp-math"="ieee,preserve-sign""#;
    check("half", attributes, "%r = fdiv half %a, %b", &[least_normal, four], |a, b| {
        ((a, b) == (least_normal, four)).then_some(0x100)
    });
}

#[test]
fn denormals_are_flushed_on_request() {
    let values = [f32::MIN_POSITIVE / 4.0, -f32::MIN_POSITIVE, 0.25, 1e30].map(|value| value.to_bits().into());
    let flush = |value: f32| if value.is_subnormal() { 0f32.copysign(value) } else { value };
    let attributes = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
    check("float", attributes, "%r = fmul float %a, %b", &values, |a, b| {
        Some(flush(flush(f32::from_bits(a as u32)) * flush(f32::from_bits(b as u32))).to_bits().into())
    });
}

#[test]
fn powers_have_the_signs_and_special_cases_of_c() {
    // Powers of two have exact logarithms, so each result has one right value.
    let values = [0.0, -0.0, 1.0, -1.0, 4.0, -4.0, -0.25, 0.5, -0.5, 2.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let values = values.map(|value| value.to_bits().into());
    let or_seven = |call: &str| {
        format!("%p = {call}\n%is_nan = fcmp uno float %p, 0.0\n%r = select i1 %is_nan, float 7.0, float %p")
    };
    let expected = |x: u128, y: f32| {
        let power = f64::from(f32::from_bits(x as u32)).powf(y.into());
        let is_exact = power.is_nan() || f64::from(power as f32) == power;
        is_exact.then(|| if power.is_nan() { 7f32 } else { power as f32 }.to_bits().into())
    };
    let variable = or_seven("call float @llvm.pow.f32(float %a, float %b)");
    check("float", "", &variable, &values, |x, y| expected(x, f32::from_bits(y as u32)));
    for power in [3.0f32, -3.0, 0.5, 18.0] {
        let constant = or_seven(&format!("call float @llvm.pow.f32(float %a, float {power:?})"));
        check("float", "", &constant, &values, |x, y| expected(x, power).filter(|_| y == 0));
    }
}

#[test]
fn nothing_fuses_across_an_arithmetic_fence() {
    let values = [0.1f32, 1.0 - f32::EPSILON / 2.0, 3.7, 1e4 / 3.0].map(|value| value.to_bits().into());
    let fenced = "%product = fmul contract float %a, %b
                  %rounded = call float @llvm.arithmetic.fence.f32(float %product)
                  %r = fsub contract float %rounded, %b";
    check("float", "", fenced, &values, |a, b| {
        let (a, b) = (f32::from_bits(a as u32), f32::from_bits(b as u32));
        Some((a * b - b).to_bits().into())
    });
}
