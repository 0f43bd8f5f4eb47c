//! Matrix products, small floats and transfers to and from LDS.

use gcnc_interp::Verdict;
use gcnc_ir::{ConversionIntrinsic, MfmaIntrinsic, MfmaKind, NumberFormat, Type, Types};
use gcnc_launch::{Launch, Outcome};
use gcnc_parser::Names;

use crate::harness::{Setting, assembly, bytes, words};

const CDNA: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];
/// Room for the widest operand of a lane.
const LANE_BYTES: usize = 128;

/// The outcome of the code, which the interpreter must allow.
fn run(setting: &Setting, source: &str, launch: &Launch) -> Outcome {
    let (outcome, verdict) = judge(setting, source, launch);
    assert_eq!(verdict, Verdict::Agrees, "{setting}\n{source}");
    outcome
}

fn judge(setting: &Setting, source: &str, launch: &Launch) -> (Outcome, Verdict) {
    let program =
        gcnc_parser::parse(source.as_bytes(), Names::Drop).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let expected = gcnc_interp::run(&program, launch, &setting.target.interpreter_options(1 << 20));
    let expected = expected.unwrap_or_else(|error| panic!("{error}\n{source}"));
    let outcome = simulate(setting, source, launch);
    let verdict = expected.compare(&outcome);
    (outcome, verdict)
}

fn simulate(setting: &Setting, source: &str, launch: &Launch) -> Outcome {
    let mut options = gcnc_sim::Options::default();
    options.pedantic = true;
    setting.compile(source).run(launch, &options).unwrap_or_else(|error| panic!("{setting}: {error}\n{source}")).outcome
}

/// A kernel that loads `%a0`, `%a1` and so on for each lane, runs `body`, and stores `%r`.
fn kernel(inputs: &[String], result: &str, body: &str) -> String {
    let mut text = String::from("define amdgpu_kernel void @k(");
    (0..inputs.len()).for_each(|index| text += &format!("ptr addrspace(1) %in{index}, "));
    text += "ptr addrspace(1) %out) #0 {\nentry:\n%lane = call i32 @llvm.amdgcn.workitem.id.x()\n";
    let place =
        |name: &str| format!("%at.{name} = getelementptr [{LANE_BYTES} x i8], ptr addrspace(1) %{name}, i32 %lane\n");
    for (index, ty) in inputs.iter().enumerate() {
        text += &(place(&format!("in{index}")) + &format!("%a{index} = load {ty}, ptr addrspace(1) %at.in{index}\n"));
    }
    text += &format!("{body}\n{}store {result} %r, ptr addrspace(1) %at.out\nret void\n}}\n", place("out"));
    text + "attributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,64\" }\n"
}

fn launch(inputs: impl IntoIterator<Item = Vec<u8>>) -> Launch {
    inputs.into_iter().fold(Launch::new("k").grid(1, 64), Launch::buffer).buffer(vec![0; 64 * LANE_BYTES])
}

/// Finite values of moderate size for every lane, whichever processor reads them.
fn values(format: NumberFormat, rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut word = |index: usize| match format {
        NumberFormat::F64 if index.is_multiple_of(2) => 0,
        NumberFormat::F64 => rng.u32(..) & 0x803f_0000 | 0x3fc0_0000,
        NumberFormat::F32 | NumberFormat::Xf32 => rng.u32(..) & 0x81ff_ffff | 0x3e00_0000,
        NumberFormat::F16 => rng.u32(..) & 0x8fff_8fff | 0x3000_3000,
        NumberFormat::Bf16 => rng.u32(..) & 0x81ff_81ff | 0x3e00_3e00,
        NumberFormat::Fp8 | NumberFormat::Bf8 => rng.u32(..) & 0x8f8f_8f8f | 0x3030_3030,
        _ => rng.u32(..),
    };
    bytes(&(0..16 * LANE_BYTES).map(&mut word).collect::<Vec<_>>())
}

fn name(ty: Type) -> String {
    Types::default().describe(ty).to_string()
}

fn compiles(cpu: &str, source: &str) -> bool {
    match gcnc_driver::compile(source.as_bytes(), &gcnc_driver::Options::for_cpu(cpu)) {
        Ok(_) => true,
        Err(refusal) => {
            assert!(refusal.to_string().contains(cpu), "{refusal}\n{source}");
            false
        }
    }
}

#[test]
fn every_matrix_product_agrees_with_the_interpreter() {
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(3), [0; CDNA.len()]);
    for product in MfmaIntrinsic::all() {
        let (shape, [a, b], sum) = (product.shape(), product.factor_types().map(name), name(product.result_type()));
        let mut formats = shape.factors;
        let (controls, extra) = match product.kind() {
            MfmaKind::Dense if formats[0] == NumberFormat::F64 => ("i32 0, i32 0, i32 0".into(), 0),
            MfmaKind::Dense if shape.blocks > 1 => (format!("i32 1, i32 {}, i32 {}", rng.u8(..2), rng.u8(..8)), 0),
            MfmaKind::Dense => ("i32 0, i32 0, i32 0".into(), 0),
            MfmaKind::Sparse => ("i32 %a3, i32 0, i32 0".into(), 0x4e9c_d84e),
            MfmaKind::Scaled => {
                let choices = if shape.side == 16 { [0, 4] } else { [2, 1] };
                formats = choices.map(|choice| NumberFormat::CHOICES[choice]);
                (format!("i32 {}, i32 {}, i32 1, i32 %a3, i32 2, i32 %a3", choices[0], choices[1]), 0x7e7c_7d7c)
            }
        };
        let call = format!("%r = call {sum} @llvm.amdgcn.{product}({a} %a0, {b} %a1, {sum} %a2, {controls})");
        let source = kernel(&[a, b, sum.clone(), "i32".into()], &sum, &call);
        let addend = if formats[0] == NumberFormat::F64 { NumberFormat::F64 } else { NumberFormat::F32 };
        let mut extra_word = || match product.kind() {
            MfmaKind::Scaled => extra | rng.u32(..) & 0x0303_0303,
            _ => u32::rotate_left(extra, 4 * rng.u32(..8)),
        };
        let extras = bytes(&(0..16 * LANE_BYTES).map(|_| extra_word()).collect::<Vec<_>>());
        let launch =
            launch([formats[0], formats[1], addend].map(|format| values(format, &mut rng)).into_iter().chain([extras]));
        for (cpu, count) in CDNA.iter().zip(&mut counts).filter(|(cpu, _)| compiles(cpu, &source)) {
            run(&Setting::of(cpu), &source, &launch);
            *count += 1;
        }
    }
    assert_eq!(counts, [20, 27, 46, 66]);
}

/// With 16 registers each, the sums fit the VGPRs, need the AGPRs too, or fit neither.
#[test]
fn sums_are_carried_through_a_loop() {
    for (cpu, sums) in [("gfx908", 2), ("gfx908", 18), ("gfx90a", 2), ("gfx90a", 20), ("gfx942", 34), ("gfx950", 20)] {
        let each = |line: &dyn Fn(usize) -> String| (0..sums).map(line).collect::<Vec<_>>().join("\n");
        let body = format!(
            "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\n{}\n{}\n%next = add i32 %i, 1\n\
             %more = icmp ult i32 %next, %count\nbr i1 %more, label %loop, label %done\ndone:\n\
             %t0 = add <16 x i32> %a0, zeroinitializer\n{}\n%r = add <16 x i32> %t{sums}, zeroinitializer",
            each(&|n| format!("%c{n} = phi <16 x i32> [splat (i32 {}), %entry], [%d{n}, %loop]", 100 * n)),
            each(&|n| format!(
                "%d{n} = call <16 x i32> @llvm.amdgcn.mfma.i32.16x16x4i8(i32 {}, i32 16843009, <16 x i32> %c{n}, i32 0, i32 0, i32 0)",
                n + 1
            )),
            each(&|n| format!("%t{} = add <16 x i32> %t{n}, %d{n}", n + 1)),
        );
        let source = kernel(&["<16 x i32>".into()], "<16 x i32>", &body).replace("@k(", "@k(i32 %count, ");
        let zeros = || vec![0; 64 * LANE_BYTES];
        let launch = Launch::new("k").grid(1, 64).value(3u32.to_le_bytes()).buffer(zeros()).buffer(zeros());
        let total: usize = (0..sums).map(|n| 100 * n + 3 * (n + 1)).sum();
        let found = words(&simulate(&Setting::of(cpu), &source, &launch).buffers[1]);
        assert!(found.chunks(LANE_BYTES / 4).all(|lane| lane[..16] == [total as u32; 16]), "{cpu}, {sums} sums");
    }
}

#[test]
fn every_conversion_agrees_with_the_interpreter() {
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(5), [0; 3]);
    for conversion in ConversionIntrinsic::all() {
        let (operands, (result, params)) = (conversion.operands(), conversion.types());
        let types: Vec<String> = params.iter().copied().map(name).collect();
        let argument =
            |(index, ty): (usize, &String)| match [operands.source_part, operands.result_part].contains(&Some(index)) {
                true => format!("{ty} {}", if ty == "i1" { 1 } else { rng.u8(..4) }),
                false => format!("{ty} %a{index}"),
            };
        let arguments = types.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ");
        let source = kernel(
            &types,
            &name(result),
            &format!("%r = call {} @llvm.amdgcn.{conversion}({arguments})", name(result)),
        );
        let format = |index| if operands.sources.contains(&index) { conversion.from } else { NumberFormat::F32 };
        let launch = launch((0..types.len()).map(|index| values(format(index), &mut rng)));
        let any_bits = self::launch(types.iter().map(|_| values(NumberFormat::I8, &mut rng)));
        for (cpu, count) in ["gfx942", "gfx950", "gfx1201/64"].iter().zip(&mut counts) {
            if compiles(&Setting::of(cpu).target.cpu, &source) {
                run(&Setting::of(cpu), &source, &launch);
                // The sign of a NaN is open.
                let verdict = judge(&Setting::of(cpu), &source, &any_bits).1;
                assert!(matches!(verdict, Verdict::Agrees | Verdict::Inconclusive(_)), "{cpu}: {verdict:?}\n{source}");
                *count += 1;
            }
        }
    }
    assert_eq!(counts, [42, 59, 42]);
}

/// An infinity never does.
#[test]
fn a_scaled_conversion_saturates_if_the_mode_says_so() {
    for cpu in ["gfx90a", "gfx950"] {
        for (mode, expected) in [(0, 0xfc7c_ff7f), (1, 0xfc7b_ff7e)] {
            let operands = "float 1.0e+6, float 0xFFF0000000000000, float 2.0";
            let body = format!(
                "call void @llvm.amdgcn.s.setreg(i32 1473, i32 {mode})
                %low = call <2 x i16> @llvm.amdgcn.cvt.scalef32.pk.fp8.f32(<2 x i16> zeroinitializer, {operands}, i1 false)
                %r = call <2 x i16> @llvm.amdgcn.cvt.scalef32.pk.bf8.f32(<2 x i16> %low, {operands}, i1 true)"
            );
            let outcome = run(&Setting::of(cpu), &kernel(&[], "<2 x i16>", &body), &launch([]));
            assert_eq!(words(&outcome.buffers[0])[0], expected, "{cpu}, mode {mode}");
        }
    }
}

#[test]
fn fp8_is_the_format_of_its_processor() {
    let body = "%low = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float 1.0, float 1000.0, i32 0, i1 false)
        call void @llvm.amdgcn.s.setreg(i32 1473, i32 1)
        %r = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float -0.0, float 1000.0, i32 %low, i1 true)";
    // One, a NaN, a zero and the largest value.
    for (cpu, expected) in [("gfx942", [0x40, 0x80, 0x00, 0x7f]), ("gfx950", [0x38, 0x7f, 0x80, 0x7e])] {
        assert_eq!(run(&Setting::of(cpu), &kernel(&[], "i32", body), &launch([])).buffers[0][..4], expected, "{cpu}");
    }
}

#[test]
fn random_bits_round_up_as_often_as_the_value_is_near() {
    // 1 + 2^-5 lies a quarter of the way to the next fp8, and 1 + 2^-9 as far to the next bfloat.
    let body = "%random = shl i32 %lane, 26
        %byte = call i32 @llvm.amdgcn.cvt.sr.fp8.f32(float 1.03125, i32 %random, i32 -1, i32 1)
        %half = call <2 x bfloat> @llvm.amdgcn.cvt.sr.bf16.f32(<2 x bfloat> zeroinitializer, float -1.001953125, i32 %random, i1 true)
        %first = insertvalue {i32, <2 x bfloat>} poison, i32 %byte, 0
        %r = insertvalue {i32, <2 x bfloat>} %first, <2 x bfloat> %half, 1";
    let outcome = run(&Setting::of("gfx950"), &kernel(&[], "{i32, <2 x bfloat>}", body), &launch([]));
    let expected = |lane| if lane < 48 { vec![0xffff_38ff, 0xbf80_0000] } else { vec![0xffff_39ff, 0xbf81_0000] };
    assert_eq!(first_words(&outcome, 2), (0..64).map(expected).collect::<Vec<_>>());
}

const TILE: &str = "@tile = internal addrspace(3) global [2048 x i8] poison, align 16\n";

/// Each word holds its own number.
fn counting() -> Vec<u8> {
    bytes(&(0..16 * LANE_BYTES as u32).collect::<Vec<_>>())
}

fn first_words(outcome: &Outcome, count: usize) -> Vec<Vec<u32>> {
    words(outcome.buffers.last().unwrap()).chunks(LANE_BYTES / 4).map(|lane| lane[..count].into()).collect()
}

#[test]
fn a_load_to_lds_moves_source_and_destination_by_its_offset() {
    let global = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %at.in0, ptr addrspace(3) @tile, i32 SIZE, i32 16, i32 0)";
    let buffer = "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in0, i16 0, i64 8192, i32 822243328)
        %offset = mul i32 %lane, 128
        call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %resource, ptr addrspace(3) @tile, i32 SIZE, i32 %offset, i32 0, i32 16, i32 0)";
    let read = "fence syncscope(\"workgroup\") acq_rel
        %other = xor i32 %lane, 63
        %place = getelementptr [SIZE x i8], ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i32 16), i32 %other
        %r = load i32, ptr addrspace(3) %place";
    let expected: Vec<_> = (0..64).rev().map(|lane| vec![32 * lane + 4]).collect();
    for (cpu, size) in [("gfx900", "4"), ("gfx90a", "4"), ("gfx942", "4"), ("gfx950", "16"), ("gfx1030/64", "4")] {
        for load in [global, buffer] {
            let source =
                TILE.to_owned() + &kernel(&["i32".into()], "i32", &format!("{load}\n{read}").replace("SIZE", size));
            assert_eq!(first_words(&run(&Setting::of(cpu), &source, &launch([counting()])), 1), expected, "{cpu}");
        }
    }
}

#[test]
fn a_transposing_read_gives_each_lane_a_column() {
    let body = "%place = getelementptr <4 x i16>, ptr addrspace(3) @tile, i32 %lane
        %short = trunc i32 %lane to i16
        %first = insertelement <4 x i16> poison, i16 %short, i32 0
        %all = shufflevector <4 x i16> %first, <4 x i16> poison, <4 x i32> zeroinitializer
        %scaled = shl <4 x i16> %all, splat (i16 2)
        %numbers = add <4 x i16> %scaled, <i16 0, i16 1, i16 2, i16 3>
        store <4 x i16> %numbers, ptr addrspace(3) %place
        fence syncscope(\"workgroup\") acq_rel
        %column = call <4 x i16> @llvm.amdgcn.ds.read.tr16.b64(ptr addrspace(3) %place)
        %r = zext <4 x i16> %column to <4 x i32>";
    let outcome = run(&Setting::of("gfx950"), &(TILE.to_owned() + &kernel(&[], "<4 x i32>", body)), &launch([]));
    let expected: Vec<Vec<u32>> =
        (0..64).map(|lane| (0..4).map(|row| lane / 16 * 64 + 16 * row + lane % 16).collect()).collect();
    assert_eq!(first_words(&outcome, 4), expected);
}

#[test]
fn rows_trade_places() {
    for span in [16, 32] {
        let body = format!(
            "%other = add i32 %lane, 100\n%r = call {{i32, i32}} @llvm.amdgcn.permlane{span}.swap(i32 %lane, i32 %other, i1 false, i1 false)"
        );
        let outcome = run(&Setting::of("gfx950"), &kernel(&[], "{i32, i32}", &body), &launch([]));
        let pair =
            |lane: u32| if lane & span == 0 { vec![lane, lane + span] } else { vec![100 + lane - span, 100 + lane] };
        assert_eq!(first_words(&outcome, 2), (0..64).map(pair).collect::<Vec<_>>());
    }
}

#[test]
fn bit_operations_of_gfx950() {
    let body = "%blend = call i32 @llvm.amdgcn.bitop3.i32(i32 %a0, i32 252645135, i32 -16777216, i32 202)
        %random = call i32 @llvm.amdgcn.prng.b32(i32 %blend)
        %bytes = call i16 @llvm.amdgcn.ashr.pk.i8.i32(i32 %random, i32 %a0, i32 4)
        %wide = zext i16 %bytes to i32
        %half = insertvalue {i32, i32} poison, i32 %blend, 0
        %r = insertvalue {i32, i32} %half, i32 %wide, 1";
    let outcome = run(&Setting::of("gfx950"), &kernel(&["i32".into()], "{i32, i32}", body), &launch([counting()]));
    let expected = |lane: u32| vec![(32 * lane) & 0x0f0f_0f0f | 0xff00_0000, (2 * lane) << 8 | 0x80];
    assert_eq!(first_words(&outcome, 2), (0..64).map(expected).collect::<Vec<_>>());
}

#[test]
fn inline_assembly_takes_agprs() {
    let body = "%sum = call i32 asm \"v_accvgpr_read_b32 $0, $1\", \"=v,a\"(i32 %a0)
        %kept = call i32 asm \"v_accvgpr_write_b32 $0, $1\", \"=a,v\"(i32 %sum)
        %moved = call i32 asm \"v_accvgpr_read_b32 $0, a7\", \"=v,{a7}\"(i32 %kept)
        %r = add i32 %moved, %kept";
    for cpu in CDNA {
        let outcome = simulate(&Setting::of(cpu), &kernel(&["i32".into()], "i32", body), &launch([counting()]));
        assert_eq!(first_words(&outcome, 1), (0..64).map(|lane| vec![64 * lane]).collect::<Vec<_>>(), "{cpu}");
    }
    assert!(!compiles("gfx906", &kernel(&["i32".into()], "i32", body)));
}

#[test]
fn inline_assembly_keeps_its_sum_in_agprs_through_a_loop() {
    let body = "br label %loop
        loop:
        %i = phi i32 [0, %entry], [%next, %loop]
        %sum = phi <4 x i32> [splat (i32 100), %entry], [%r, %loop]
        %r = call <4 x i32> asm \"v_mfma_i32_4x4x4i8 $0, $1, $2, $0\", \"=a,v,v,0\"(i32 %i, i32 2, <4 x i32> %sum)
        %next = add i32 %i, 1
        %more = icmp ult i32 %next, %count
        br i1 %more, label %loop, label %done
        done:";
    let source = kernel(&[], "<4 x i32>", body).replace("@k(", "@k(i32 %count, ");
    let launch = Launch::new("k").grid(1, 64).value(5u32.to_le_bytes()).buffer(vec![0; 64 * LANE_BYTES]);
    for cpu in CDNA {
        assert_eq!(first_words(&simulate(&Setting::of(cpu), &source, &launch), 4), vec![vec![120; 4]; 64], "{cpu}");
        let assembly = assembly(cpu, &source);
        let (start, end) = (assembly.find("v_mfma").unwrap(), assembly.rfind("s_cbranch").unwrap());
        assert!(!assembly[start..end].contains("v_accvgpr"), "{assembly}");
    }
}

/// gfx908 has no constant addends, and copies an AGPR only through a VGPR.
#[test]
fn each_product_gets_its_constant_addend_written() {
    let product = |name: &str, factor: u32| {
        format!(
            "%{name} = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 {factor}, i32 2, <4 x i32> splat (i32 7), i32 0, i32 0, i32 0)"
        )
    };
    let source =
        kernel(&[], "<4 x i32>", &format!("{}\n{}\n%r = mul <4 x i32> %x, %y", product("x", 1), product("y", 3)));
    let outcome = run(&Setting::of("gfx908"), &source, &launch([]));
    assert_eq!(first_words(&outcome, 4), vec![vec![9 * 13; 4]; 64]);
    let assembly = assembly("gfx908", &source);
    let writes: Vec<_> = assembly.lines().filter(|line| line.contains("v_accvgpr_write")).collect();
    assert!(writes.len() == 8 && writes.iter().all(|line| line.ends_with(", 7")), "{assembly}");
}

/// The two groups start as newer and as older firmware does.
#[test]
fn leading_arguments_are_preloaded() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i8 inreg %a, i16 inreg %b, i64 inreg %c, i32 inreg %d, i32 %e) {
        %group = call i32 @llvm.amdgcn.workgroup.id.x()
        %wide.a = sext i8 %a to i32
        %wide.b = zext i16 %b to i32
        %high = lshr i64 %c, 32
        %short.c = trunc i64 %high to i32
        %ab = add i32 %wide.a, %wide.b
        %cd = add i32 %short.c, %d
        %abcd = add i32 %ab, %cd
        %sum = add i32 %abcd, %e
        %place = getelementptr i32, ptr addrspace(1) %out, i32 %group
        store i32 %sum, ptr addrspace(1) %place
        ret void
    }";
    let launch = Launch::new("k").grid(2, 1).buffer(vec![0; 8]).value([0xff]).value(50_000u16.to_le_bytes());
    let launch = launch.value((300u64 << 32).to_le_bytes()).value(20u32.to_le_bytes()).value(2u32.to_le_bytes());
    for cpu in ["gfx90a", "gfx942"] {
        assert_eq!(words(&run(&Setting::of(cpu), source, &launch).buffers[0]), [50_321; 2], "{cpu}");
        assert!(assembly(cpu, source).contains("kernarg_preload_length 7"), "{cpu}");
    }
}
