//! Code that must be right in a floating-point mode other than the default one.

use gcnc_launch::Launch;

use crate::harness::{Setting, bytes, expect_words, random_words, words};

/// A kernel that replaces each lane's word `%x` by `%r`. Its second word, 64 words on, is `%y`.
fn kernel(attributes: &str, instructions: &str) -> String {
    format!(
        "define amdgpu_kernel void @test(ptr addrspace(1) %words) {attributes} {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %first = getelementptr float, ptr addrspace(1) %words, i32 %id
           %second = getelementptr float, ptr addrspace(1) %first, i32 64
           %x = load float, ptr addrspace(1) %first
           %y = load float, ptr addrspace(1) %second
           {instructions}
           store float %r, ptr addrspace(1) %first
           ret void
         }}"
    )
}

/// The launch of [`kernel`], and what it must leave.
fn case(x: &[f32], y: &[f32], result: impl Fn(f32, f32) -> f32) -> (Launch, Vec<u32>) {
    let [x, y] = [x, y].map(|values| values.iter().copied().cycle().take(64));
    let before: Vec<_> = x.clone().chain(y.clone()).map(f32::to_bits).collect();
    let after = x.zip(y.clone()).map(|(x, y)| result(x, y)).chain(y).map(f32::to_bits).collect();
    (Launch::new("test").grid(1, 64).buffer(bytes(&before)), after)
}

/// Numbers with random fractions, in the binade of `2^exponent`.
fn in_binade(exponent: i32, fractions: &[u32]) -> Vec<f32> {
    fractions.iter().map(|bits| f32::from_bits(1f32.to_bits() | bits >> 9) * 2f32.powi(exponent)).collect()
}

#[test]
fn a_clamp_makes_zero_of_nan_in_either_mode() {
    let clamp = "%low = call float @llvm.maxnum.f32(float %x, float 0.0)
                 %r = call float @llvm.minnum.f32(float %low, float 1.0)";
    let (launch, expected) =
        case(&[f32::NAN, -2.0, 0.25, 7.0], &[0.0], |x, _| if x.is_nan() { 0.0 } else { x.clamp(0.0, 1.0) });
    for attributes in ["", r#""amdgpu-dx10-clamp"="false""#] {
        expect_words(&kernel(attributes, clamp), &launch, &expected);
    }
}

#[test]
fn a_callee_with_a_dynamic_mode_divides_exactly_and_leaves_the_mode_alone() {
    let callee = r#"define internal float @divide(float %a, float %b) noinline "denormal-fp-math"="dynamic,dynamic" {
                      %quotient = fdiv float %a, %b
                      ret float %quotient
                    }"#;
    // The residuals of these quotients are denormal. So is the product, unless the mode flushes it.
    let instructions = "%quotient = call float @divide(float %x, float %y)
                        %tiny = fmul float %quotient, 0x3D30000000000000
                        %is_flushed = fcmp oeq float %tiny, 0.0
                        %negated = fneg float %quotient
                        %r = select i1 %is_flushed, float %negated, float %quotient";
    let fractions = random_words(128);
    let (x, y) = (in_binade(-102, &fractions[..64]), in_binade(-16, &fractions[64..]));
    for (mode, sign) in [("ieee,ieee", 1.0), ("preserve-sign,preserve-sign", -1.0), ("ieee,preserve-sign", -1.0)] {
        let source = kernel(&format!(r#""denormal-fp-math-f32"="{mode}""#), instructions) + callee;
        let (launch, expected) = case(&x, &y, |x, y| sign * x / y);
        expect_words(&source, &launch, &expected);
    }
}

#[test]
fn a_division_keeps_the_mode_that_the_program_set() {
    // The kernel starts by flushing, and turns `float` denormals on.
    let instructions = "call void @llvm.amdgcn.s.setreg(i32 2305, i32 3)
                        %quotient = fdiv float %x, %y
                        %r = fmul float %quotient, %x";
    let source = kernel(r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, instructions);
    let (launch, expected) = case(&[1e-20], &[3.0], |x, y| x / y * x);
    for setting in Setting::all() {
        let run = setting.compile(&source).run(&launch, &gcnc_sim::Options::default()).unwrap();
        assert_eq!(words(&run.outcome.buffers[0]), expected, "{setting}");
    }
}

#[test]
fn subtracting_from_zero_flushes_its_operand() {
    let source = kernel(r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#, "%r = fsub float -0.0, %x");
    let (launch, expected) =
        case(&[1e-40, -1e-40, 0.0, 2.5], &[0.0], |x, _| if x.is_normal() { -x } else { 0f32.copysign(-x) });
    expect_words(&source, &launch, &expected);
}

/// The square of `1 + 2^-7` is `1 + 2^-6 + 2^-14`, and a `bfloat` has no room for the last term.
#[test]
fn bfloats_fuse_only_where_they_may_contract() {
    let (x, y, rest) = (1.0 + 2f32.powi(-7), 1.0 + 2f32.powi(-6), 2f32.powi(-14));
    for (flags, sum, y, expected) in [
        ("contract", "fadd contract bfloat %p, %c", -y, rest),
        ("contract", "fadd contract bfloat %c, %p", -y, rest),
        ("contract", "fsub contract bfloat %p, %c", y, rest),
        ("contract", "fsub contract bfloat %c, %p", y, -rest),
        ("contract", "fsub bfloat %p, %c", y, 0.0),
        ("", "fsub contract bfloat %p, %c", y, 0.0),
    ] {
        let instructions = format!(
            "%a = fptrunc float %x to bfloat
             %c = fptrunc float %y to bfloat
             %p = fmul {flags} bfloat %a, %a
             %s = {sum}
             %r = fpext bfloat %s to float"
        );
        let (launch, expected) = case(&[x], &[y], |_, _| expected);
        for cpu in ["gfx803", "gfx90a", "gfx950", "gfx1100"] {
            let run = Setting::of(cpu).compile(&kernel("", &instructions)).run(&launch, &Default::default());
            assert_eq!(words(&run.unwrap().outcome.buffers[0]), expected, "{cpu}: {instructions}");
        }
    }
}

#[test]
fn a_power_is_accurate_however_large_its_exponent() {
    let source = kernel("", "%r = call float @llvm.pow.f32(float %x, float %y)");
    let mut rng = fastrand::Rng::with_seed(2);
    let specials = [0.0, -0.0, 1.0, -1.0, 1e-42, -2.0, 0.5, 3.0, 1e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let mut pairs: Vec<(f32, f32)> = specials.iter().flat_map(|&x| specials.map(|y| (x, y))).collect();
    while pairs.len() < 1024 {
        // Bases from very near 1 to the ends of the range, with results all over it.
        let x = ((rng.f64() - 0.5) * 2f64.powi(rng.i32(-20..9))).exp2() as f32;
        pairs.push((x, ((300.0 * rng.f64() - 160.0) / f64::from(x).log2()) as f32));
    }
    for cpu in ["tahiti", "gfx942", "gfx1201"] {
        let code = Setting::of(cpu).compile(&source);
        for wave in pairs.chunks(64) {
            let (x, y): (Vec<f32>, Vec<f32>) = wave.iter().copied().unzip();
            let (launch, expected) = case(&x, &y, |x, y| f64::from(x).powf(y.into()) as f32);
            let found = words(&code.run(&launch, &gcnc_sim::Options::default()).unwrap().outcome.buffers[0]);
            for ((found, expected), (x, y)) in found.into_iter().zip(expected).zip(wave) {
                let are_nan = [found, expected].iter().all(|&bits| f32::from_bits(bits).is_nan());
                assert!(
                    are_nan || found.abs_diff(expected) <= 4,
                    "{cpu}: {x} to the power {y}: {found:#x} for {expected:#x}"
                );
            }
        }
    }
}

/// gfx6 and gfx7 pass a `half` as a `float`.
#[test]
fn a_call_does_not_flush_the_half_that_it_passes() {
    let instructions = "%word = bitcast float %x to i32
                        %bits = trunc i32 %word to i16
                        %sent = bitcast i16 %bits to half
                        %received = call half @negate(half %sent)
                        %back = bitcast half %received to i16
                        %wide = zext i16 %back to i32
                        %r = bitcast i32 %wide to float";
    let halves = [0, 1, 0x44, 0x3ff, 0x400, 0x3c00, 0x7c00, 0x8000, 0x8010].map(f32::from_bits);
    let (launch, expected) = case(&halves, &[0.0], |x, _| f32::from_bits(x.to_bits() ^ 0x8000));
    for mode in ["preserve-sign,preserve-sign", "ieee,preserve-sign", "preserve-sign,ieee"] {
        let attributes = format!(r#""denormal-fp-math"="{mode}""#);
        let callee = format!("define half @negate(half %h) noinline {attributes} {{ %n = fneg half %h  ret half %n }}");
        expect_words(&(kernel(&attributes, instructions) + &callee), &launch, &expected);
    }
}

#[test]
fn both_halves_of_a_packed_conversion_are_clamped() {
    let rounded = "%one = insertelement <2 x float> poison, float %x, i32 0
                   %two = insertelement <2 x float> %one, float %y, i32 1
                   %pair = fptrunc <2 x float> %two to <2 x half>";
    let cut = "%pair = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %x, float %y)";
    let clamp = "%low = call <2 x half> @llvm.maxnum(<2 x half> %pair, <2 x half> zeroinitializer)
                 %high = call <2 x half> @llvm.minnum(<2 x half> %low, <2 x half> splat (half 1.0))
                 %r = bitcast <2 x half> %high to float";
    let clamped = |value: f32| [0, 0x3800, 0x3c00][(2.0 * value.clamp(0.0, 1.0)) as usize];
    let (launch, expected) =
        case(&[-3.0, 0.5, 1e9], &[7.0, -0.25, 0.5, 2.0], |x, y| f32::from_bits(clamped(x) | clamped(y) << 16));
    for conversion in [rounded, cut] {
        for cpu in ["gfx900", "gfx950", "gfx1100"] {
            let code = Setting::of(cpu).compile(&kernel("", &format!("{conversion}\n{clamp}")));
            let run = code.run(&launch, &Default::default()).unwrap();
            assert_eq!(words(&run.outcome.buffers[0]), expected, "{cpu}: {conversion}");
        }
    }
}

#[test]
fn a_denormal_product_of_bfloats_stays_where_only_operands_are_flushed() {
    let instructions = "%a = fptrunc float %x to bfloat
                        %b = fptrunc float %y to bfloat
                        %product = fmul bfloat %a, %b
                        %bits = bitcast bfloat %product to i16
                        %word = zext i16 %bits to i32
                        %r = bitcast i32 %word to float";
    let source = kernel(r#""denormal-fp-math"="ieee,preserve-sign""#, instructions);
    let (launch, expected) = case(&[f32::MIN_POSITIVE], &[0.25], |_, _| f32::from_bits(0x20));
    for cpu in ["gfx942", "gfx950"] {
        let run = Setting::of(cpu).compile(&source).run(&launch, &Default::default()).unwrap();
        assert_eq!(words(&run.outcome.buffers[0]), expected, "{cpu}");
    }
}
