//! Runs what the compiler spells out in other operations, and compares it with plain Rust.

use crate::lowering::{Case, TARGETS, check, check_in_interpreter, check_on};

fn check_everywhere(functions: &str, cases: &[Case]) {
    check_in_interpreter(functions, cases);
    check(functions, cases);
}

/// The decimal number whose digits, lowest first, `digit` gives from each position and that bit of `id`.
fn digits(id: u32, digit: impl Fn(u32, bool) -> u32) -> u32 {
    (0..4).map(|position| digit(position, id >> position & 1 == 1) * 10u32.pow(position)).sum()
}

#[test]
fn buffer_fat_pointers() {
    let gathered = |id: u32| (0..4).map(|i| if id >> i & 1 == 1 { [343, 125, 27, 0][i] } else { 1000 }).sum();
    check_everywhere(
        include_str!("../../../../tests/lowering/buffer-pointers.ll"),
        &[
            ("walk_past_the_end", |id| (id % 8 * 4) << 16 | (id % 8..6).map(|n| n * n).sum::<u32>()),
            ("choose_a_buffer", |id| if id % 8 == 0 { 1000 } else { (id % 8).pow(3 - id % 2) }),
            ("pointer_in_memory", |id| (id % 4).pow(3) + (id % 4 + 1).pow(3)),
            ("odd_types", |id| id % 32 + 0x3_0002),
            ("atomics", |id| (!(id + 100) & 0xffff_00ff | 0x700) ^ (id + 100)),
            ("copies", |id| if id % 8 >= 5 { 64 } else { 0x0101_0101 }),
            ("vector_of_pointers", gathered),
            ("strided", |id| (id % 4).pow(3)),
        ],
    );
}

#[test]
fn an_asynchronous_load_to_lds_through_a_fat_pointer() {
    let source = "@squares = addrspace(1) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
        @tile = internal addrspace(3) global [64 x i32] poison
        define i32 @through_lds(i32 %id) {
          %buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) @squares, i16 0, i64 16, i32 159744)
          %index = and i32 %id, 3
          %source = getelementptr i32, ptr addrspace(7) %buffer, i32 %index
          call void @llvm.amdgcn.load.async.to.lds.p7(ptr addrspace(7) %source, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
          call void @llvm.amdgcn.asyncmark()
          call void @llvm.amdgcn.wait.asyncmark(i16 0)
          %place = getelementptr i32, ptr addrspace(3) @tile, i32 %id
          %value = load i32, ptr addrspace(3) %place
          ret i32 %value
        }";
    check_on(&[("gfx942", ""), ("gfx950", "")], source, &[("through_lds", |id| (id % 4).pow(2))]);
}

/// Each trip starts the load for the next, and waits only for its own.
#[test]
fn a_wait_for_a_mark_leaves_later_loads_in_flight() {
    let source = "@squares = addrspace(1) constant [8 x i32] [i32 0, i32 1, i32 4, i32 9, i32 16, i32 25, i32 36, i32 49]
        @tiles = internal addrspace(3) global [2 x [64 x i32]] poison
        define i32 @pipelined(i32 %id) alwaysinline {
        entry:
          call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) @squares, ptr addrspace(3) @tiles, i32 4, i32 0, i32 0)
          call void @llvm.amdgcn.asyncmark()
          br label %loop
        loop:
          %trip = phi i32 [0, %entry], [%next, %loop]
          %sum = phi i32 [%id, %entry], [%more, %loop]
          %next = add i32 %trip, 1
          %source = getelementptr i32, ptr addrspace(1) @squares, i32 %next
          %spare = and i32 %next, 1
          %tile = getelementptr [64 x i32], ptr addrspace(3) @tiles, i32 %spare
          call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %source, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
          call void @llvm.amdgcn.asyncmark()
          call void @llvm.amdgcn.wait.asyncmark(i16 1)
          fence syncscope(\"workgroup\") acq_rel, !mmra !{!\"amdgpu-synchronize-as\", !\"local\"}
          %ready = and i32 %trip, 1
          %place = getelementptr [64 x i32], ptr addrspace(3) @tiles, i32 %ready, i32 %id
          %value = load i32, ptr addrspace(3) %place
          %more = add i32 %sum, %value
          %is_done = icmp eq i32 %next, 7
          br i1 %is_done, label %done, label %loop
        done:
          ret i32 %more
        }";
    check_on(&[("gfx942", ""), ("gfx950", "")], source, &[("pipelined", |id| id + 91)]);
    let kernel = source.replace("define i32", "define internal i32")
        + "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %id) {
          %sum = call i32 @pipelined(i32 %id)  store i32 %sum, ptr addrspace(1) %out  ret void }";
    let assembly = gcnc_driver::compile(kernel.as_bytes(), &gcnc_driver::Options::for_cpu("gfx950")).unwrap().bytes;
    let assembly = String::from_utf8(assembly).unwrap();
    let after_first_load = assembly.split_once("global_load_lds").unwrap().1;
    assert!(after_first_load.contains("vmcnt(1)") && !after_first_load.contains("vmcnt(0)"), "{assembly}");

    // The report of several inputs shows what their printed IR compiles to.
    let inputs = [kernel.as_bytes(), b""].map(|text| gcnc_driver::Input::module("", text));
    let page = gcnc_driver::report_inputs(&inputs, &gcnc_driver::Options::for_cpu("gfx950")).unwrap();
    assert!(page.contains("load.async.lds") && page.contains("vmcnt(1)"));
}

const COMPOSITES: &str = include_str!("../../../../tests/lowering/composites.ll");
const PRIMES: [u32; 4] = [2, 3, 5, 7];

#[test]
fn masked_accesses_and_shuffles() {
    let expand_and_compress = |id: u32| {
        let set_below = |position: u32| (id & ((1 << position) - 1)).count_ones();
        let expanded = digits(id, |position, is_set| if is_set { PRIMES[set_below(position) as usize] } else { 0 });
        let kept = (0..4).filter(|position| id >> position & 1 == 1);
        10_000 * expanded + kept.map(|position| (position + 1) * 10u32.pow(set_below(position))).sum::<u32>()
    };
    check_everywhere(
        COMPOSITES,
        &[
            ("masked_copy", |id| {
                digits(id, |i, is_set| {
                    if i == 2 {
                        0
                    } else if is_set {
                        PRIMES[i as usize]
                    } else {
                        9
                    }
                })
            }),
            ("masked_three_byte_elements", |id| digits(0, |i, _| if i == 2 || id >> i & 1 == 1 { i + 1 } else { 9 })),
            ("address_of_three_byte_element", |id| id % 4 + 1),
            ("scatter_backwards", |id| digits(0, |i, _| (id >> (3 - i) & 1) * (4 - i))),
            ("expand_and_compress", expand_and_compress),
            ("pattern", |id| [0, 21, 2121][id as usize % 3]),
            ("rearrange", |id| 310_000 + [497, 417, 410][id.min(2) as usize]),
            ("first_and_last_set", |id| 10 * (32 - (id % 16).leading_zeros()) + (id | 16).trailing_zeros()),
            ("across_lanes", |id| (id ^ 1) + if id < 10 { (45 * 15 + 3 * 6) * 45 } else { 0 }),
        ],
    );
}

#[test]
fn arithmetic() {
    let saturating = |id: u32| {
        let (a, b) = ((id * 37) as u8, (id * 22) as u8 | 1);
        let (signed_a, signed_b) = (f64::from(a as i8), f64::from(b as i8));
        // `as` saturates.
        u32::from_le_bytes([
            (signed_a * signed_b / 32.0).floor() as i8 as u8,
            (f64::from(a) * f64::from(b) / 128.0) as u8,
            (signed_a * 64.0 / signed_b).floor() as i8 as u8,
            (f64::from(a) * 256.0 / f64::from(b)) as u8,
        ])
    };
    let wide = |id: u32| {
        ((i128::from(id) * -12_345_678_901 * 98_765_432_109) >> 32 << 32).div_euclid(77_777_777_777_777) as u32
    };
    check_everywhere(
        COMPOSITES,
        &[
            ("saturating_fixed_point", saturating),
            ("wide_fixed_point", wide),
            ("carryless", |id| id ^ id << 1 ^ id << 3 ^ id << 31),
            ("directed_truncation", directed_truncation),
            ("quad_sign", |id| if id % 2 == 1 { 0xbfff_8005 } else { 0x4000_4000 }),
        ],
    );
}

fn directed_truncation(id: u32) -> u32 {
    let (is_negative, size) = (id < 30, 3001 * id.abs_diff(30));
    let half = |away_from_zero: bool| {
        let Some(exponent) = size.checked_ilog2() else { return 0 };
        let unit = 1 << (exponent - 10);
        let (significand, limit) = if away_from_zero { (size.div_ceil(unit), 0x7c00) } else { (size / unit, 0x7bff) };
        u32::from(is_negative) << 15 | (((exponent + 14) << 10) + significand).min(limit)
    };
    half(!is_negative) | half(is_negative && id % 2 == 1) << 16
}

#[test]
fn variadic_functions() {
    let (functions, cases): (_, &[Case]) =
        (include_str!("../../../../tests/lowering/variadics.ll"), &[("variadic", |id| 3 * (3 * id + 320))]);
    check_in_interpreter(functions, cases);
    // The list is a flat pointer, which the first target lacks.
    check_on(&TARGETS[1..], functions, cases);
}

#[test]
fn rounding_modes() {
    check(
        include_str!("../../../../tests/lowering/rounding.ll"),
        &[("sums", |_| 0x06ad), ("interval", |id| if id % 32 == 0 { 0 } else { 32 })],
    );
}

#[test]
fn halves_of_a_wave_swap_where_no_instruction_does_it() {
    // Lanes 28 to 31 would read lanes that the launch leaves inactive.
    let source = "define i32 @swap(i32 %id) {
          %wide = zext i32 %id to i64
          %other = call i64 @llvm.amdgcn.permlane64.i64(i64 %wide)
          %narrow = trunc i64 %other to i32
          %same = call i32 @llvm.amdgcn.permlane64.i32(i32 %id)
          %sum = add i32 %narrow, %same
          %half = and i32 %id, 31
          %has_partner = icmp ult i32 %half, 28
          %result = select i1 %has_partner, i32 %sum, i32 0
          ret i32 %result
        }";
    let wave64 = [("tahiti", ""), ("gfx90a", ""), ("gfx1030", "+wavefrontsize64"), ("gfx1100", "+wavefrontsize64")];
    check_on(&wave64, source, &[("swap", |id| if id % 32 < 28 { 2 * (id ^ 32) } else { 0 })]);
    check_on(&[("gfx1030", ""), ("gfx1100", "")], source, &[("swap", |id| if id % 32 < 28 { 2 * id } else { 0 })]);
}

#[test]
fn options_of_intrinsics_that_need_the_long_encoding_or_have_no_bit() {
    let source = "@squares = addrspace(1) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]
        define i32 @swap_rows(i32 %id) {
          %other = add i32 %id, 100
          %both = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %id, i32 %other, i1 true, i1 true)
          %first = extractvalue { i32, i32 } %both, 0
          ret i32 %first
        }
        define i32 @any_policy(i32 %id) {
          %pointer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) @squares, i16 0, i64 16, i32 159744)
          %bits = ptrtoint ptr addrspace(8) %pointer to i128
          %buffer = bitcast i128 %bits to <4 x i32>
          %value = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 12, i32 19)
          ret i32 %value
        }";
    let cases: &[Case] = &[("swap_rows", |id| if id & 16 == 0 { id } else { id - 16 + 100 }), ("any_policy", |_| 9)];
    check_on(&[("gfx950", "")], source, cases);
}

#[test]
fn wide_carryless_products_and_sums_of_an_odd_number_of_parts() {
    let source = "define i32 @wide_carryless(i32 %id) {
          %a = zext i32 %id to i96
          %product = call i96 @llvm.clmul.i96(i96 %a, i96 u0x8000000b0000000000000000)
          %high = lshr i96 %product, 64
          %result = trunc i96 %high to i32
          ret i32 %result
        }
        define i32 @partial_sum(i32 %id) {
          %steps = call <14 x i16> @llvm.stepvector.v14i16()
          %start = bitcast i32 %id to <2 x i16>
          %sums = call <2 x i16> @llvm.vector.partial.reduce.add.v2i16.v14i16(<2 x i16> %start, <14 x i16> %steps)
          %result = bitcast <2 x i16> %sums to i32
          ret i32 %result
        }";
    let wide_carryless = |id: u32| id ^ (id << 1) ^ (id << 3) ^ (id << 31);
    check_everywhere(source, &[("wide_carryless", wide_carryless), ("partial_sum", |id| (49 << 16) + 42 + id)]);
}

#[test]
fn a_mask_cannot_split_a_byte() {
    let source = b"define void @f(ptr %p, <8 x i1> %mask) {
        call void @llvm.masked.store(<8 x i4> zeroinitializer, ptr %p, <8 x i1> %mask)  ret void }";
    let error = gcnc_driver::compile(source, &gcnc_driver::Options::for_cpu("gfx1100")).unwrap_err();
    assert!(error.message.contains("elements that share a byte"), "{error}");
}

#[test]
fn a_short_module_cannot_expand_without_bound() {
    let store =
        "call void @llvm.masked.store.v16000i8.p1(<16000 x i8> poison, ptr addrspace(1) %p, <16000 x i1> %mask)\n";
    let stores = format!("define void @f(ptr addrspace(1) %p, <16000 x i1> %mask) {{ {} ret void }}", store.repeat(50));
    let aliases: String = (0..2000).map(|index| format!("@a{index} = alias void (), ptr @k\n")).collect();
    let aliases = format!("{aliases} define amdgpu_kernel void @k() {{ {} ret void }}", "fence acquire\n".repeat(500));
    for source in [stores, aliases] {
        let error = gcnc_driver::compile(source.as_bytes(), &gcnc_driver::Options::for_cpu("gfx1100")).unwrap_err();
        assert!(error.message.contains("aliases of kernels expand to more than"), "{error}");
    }
}
