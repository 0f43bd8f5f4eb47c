//! Hardware rules that span selection, allocation and the late passes, from IR to the instructions that keep them.

use gcnc_driver::{Format, Options, compile};
use gcnc_sim::{Launch, Program};

/// The instructions of `source`, one a line.
fn instructions(cpu: &str, source: &str) -> Vec<String> {
    let mut options = Options::for_cpu(cpu);
    options.verify = true;
    let text = String::from_utf8(compile(source.as_bytes(), &options).unwrap().bytes).unwrap();
    let lines = text.lines().filter(|line| line.starts_with('\t')).map(str::trim);
    lines.filter(|line| !line.starts_with(';')).map(str::to_owned).collect()
}

/// What lies between the first line that starts with `from` and the next that starts with `to`.
#[track_caller]
fn between(lines: &[String], from: &str, to: &str) -> Vec<String> {
    let start = 1 + lines.iter().position(|line| line.starts_with(from)).unwrap_or_else(|| panic!("{lines:#?}"));
    let length = lines[start..].iter().position(|line| line.starts_with(to)).unwrap_or_else(|| panic!("{lines:#?}"));
    lines[start..][..length].to_vec()
}

/// A kernel with one statement of inline assembly for each text.
fn statements(cpu: &str, texts: &[&str]) -> Vec<String> {
    let calls: String = texts.iter().map(|text| format!("call void asm sideeffect \"{text}\", \"\"()\n")).collect();
    instructions(cpu, &format!("define amdgpu_kernel void @k() {{\n{calls}ret void\n}}"))
}

/// A kernel around `body`, which makes `%result` of `%id`, `%seed` and the buffer `%data`.
fn kernel(body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %seed) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           %place = getelementptr i32, ptr addrspace(1) %data, i32 %id
           store i32 %result, ptr addrspace(1) %place
           ret void
         }}"
    )
}

/// The first instruction of that kernel that starts with `mnemonic`.
#[track_caller]
fn instruction(cpu: &str, body: &str, mnemonic: &str) -> String {
    instructions(cpu, &kernel(body)).into_iter().find(|line| line.starts_with(mnemonic)).unwrap()
}

/// Runs that kernel under all the simulator's checks.
fn run(cpu: &str, body: &str, seed: u32, data: [u32; 4]) -> Vec<u32> {
    let source = kernel(body);
    let mut options = Options::for_cpu(cpu);
    (options.format, options.verify) = (Format::CodeObject, true);
    let program = Program::load(&compile(source.as_bytes(), &options).unwrap().bytes).unwrap();
    let launch = Launch::new("k").grid(1, 4).buffer(data.map(u32::to_le_bytes).concat()).value(seed.to_le_bytes());
    let mut checks = gcnc_sim::Options::default();
    checks.pedantic = true;
    let run = program.run(&launch, &checks).unwrap_or_else(|error| panic!("{cpu}: {error}"));
    run.outcome.buffers[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn a_hazard_is_found_however_its_registers_are_spelt() {
    let writes = ["v_readfirstlane_b32 s9, v0", "V_READFIRSTLANE_B32 s[4 + 5], v0", "/* s0 */ .long 0x7e120500"];
    for (write, base) in writes.into_iter().zip(["s[8 : 9]", "s[8:9]", "s[2*4:9]"]) {
        let lines = statements("tahiti", &[write, &format!("s_load_dword s12, {base}, 0")]);
        assert_eq!(between(&lines, write, "s_load_dword"), ["s_nop 3"]);
    }
    let lines = statements("tahiti", &[writes[0], "s_load_dword s12, s[10:11], 0 // not s9"]);
    assert!(between(&lines, writes[0], "s_load_dword").is_empty());
}

#[test]
fn instructions_that_a_branch_may_skip_give_no_distance() {
    let padding = |opening: &str| {
        let filler = format!("{opening}\\0A\\09s_nop 7\\0A1:");
        let lines = statements("tahiti", &["v_readfirstlane_b32 s9, v0", &filler, "s_load_dword s12, s[8:9], 0"]);
        between(&lines, "s_nop 7", "s_load_dword")
    };
    assert!(padding("s_sleep 1").is_empty());
    assert_eq!(padding("s_cbranch_scc0 1f"), ["s_nop 3"]);
}

#[test]
fn unknown_text_is_every_trigger_and_every_victim() {
    let lines = statements("tahiti", &["v_readfirstlane_b32 s9, v0", "some_macro", "s_load_dword s12, s[2:3], 0"]);
    assert_eq!(between(&lines, "v_readfirstlane", "some_macro"), ["s_nop 4"]);
    assert_eq!(between(&lines, "some_macro", "s_load_dword"), ["s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)", "s_nop 2"]);
}

#[test]
fn a_load_in_inline_assembly_is_waited_for() {
    let body = r#"%word = call i32 asm sideeffect "s_load_dword $0, $1, 0", "=&s,s"(ptr addrspace(1) %data)
                  %result = add i32 %word, %id"#;
    for cpu in ["tahiti", "gfx1010", "gfx1100", "gfx1201"] {
        assert_eq!(run(cpu, body, 0, [40, 0, 0, 0]), [40, 41, 42, 43]);
    }
}

#[test]
fn a_wait_in_inline_assembly_is_not_repeated() {
    let source = r#"define amdgpu_kernel void @k(ptr addrspace(3) %p) {
        %pending = call i32 asm sideeffect "ds_read_b32 $0, $1", "=v,v"(ptr addrspace(3) %p)
        %ready = call i32 asm sideeffect "s_waitcnt lgkmcnt(0)", "=v,0"(i32 %pending)
        call void asm sideeffect "v_nop ; $0", "v"(i32 %ready)
        ret void
    }"#;
    assert_eq!(between(&instructions("gfx1030", source), "ds_read_b32", "v_nop"), ["s_waitcnt lgkmcnt(0)"]);
}

#[test]
fn a_dot_product_does_not_take_half_of_a_constant_inline() {
    // Each lane has the pair <3, 5>, and the constant picks twice its first element.
    let cases = [
        ("half", 0x4500_4200, "%sum = call float @llvm.amdgcn.fdot2(ARGUMENTS, float 0.0, i1 false)"),
        ("bfloat", 0x40a0_4040, "%sum = call float @llvm.amdgcn.fdot2.f32.bf16(ARGUMENTS, float 0.0, i1 false)"),
        (
            "half",
            0x4500_4200,
            "%narrow = call half @llvm.amdgcn.fdot2.f16.f16(ARGUMENTS, half 0.0)\n%sum = fpext half %narrow to float",
        ),
    ];
    for (ty, pair, call) in cases {
        let call = call.replace("ARGUMENTS", &format!("<2 x {ty}> %pair, <2 x {ty}> <{ty} 2.0, {ty} 0.0>"));
        let body = format!(
            "%own = getelementptr i32, ptr addrspace(1) %data, i32 %id
             %pair = load <2 x {ty}>, ptr addrspace(1) %own
             {call}
             %result = bitcast float %sum to i32"
        );
        for cpu in ["gfx1100", "gfx1201"] {
            assert!(!instruction(cpu, &body, "v_dot2").contains("2.0"), "{cpu}: {call}");
            assert_eq!(run(cpu, &body, 0, [pair; 4]), [6f32.to_bits(); 4], "{cpu}: {call}");
        }
    }
}

#[test]
fn a_scalar_transcendental_that_makes_a_mask_stays_out_of_vcc() {
    let body = "%input = bitcast i32 %seed to float
                %root = call float @llvm.amdgcn.sqrt.f32(float %input)
                %bits = bitcast float %root to i32
                %mask = call i1 @llvm.amdgcn.inverse.ballot.i32(i32 %bits)
                %result = select i1 %mask, i32 %id, i32 9";
    assert!(!instruction("gfx1201", body, "v_s_sqrt_f32").contains("vcc"));
    // The root is one unit in the last place above 1, so that only lane 0 of the four is in the mask.
    assert_eq!(run("gfx1201", body, 0x3f80_0002, [0; 4]), [0, 9, 9, 9]);
}

#[test]
fn separate_image_addresses_do_not_follow_a_lane_write() {
    let source = "define amdgpu_ps float @main(<8 x i32> inreg %image, i32 inreg %word, i32 %z, i32 %y, i32 %old) {
        %x = call i32 @llvm.amdgcn.writelane(i32 %word, i32 0, i32 %old)
        %texel = call float @llvm.amdgcn.image.load.3d.f32.i32(i32 1, i32 %x, i32 %y, i32 %z, <8 x i32> %image, i32 0, i32 0)
        ret float %texel
    }";
    assert_eq!(between(&instructions("gfx1012", source), "v_writelane", "image_load"), ["s_nop 0"]);
    assert!(between(&instructions("gfx1030", source), "v_writelane", "image_load").is_empty());
}

#[test]
fn an_ordered_count_finishes_before_the_wave_does() {
    for (cpu, index) in [("tahiti", 2), ("gfx1030", 1 << 24 | 2), ("gfx1100", 1 << 24 | 2)] {
        let source = format!(
            "define amdgpu_cs void @main(ptr addrspace(2) inreg %counter, i32 %new) {{
               %old = call i32 @llvm.amdgcn.ds.ordered.swap(ptr addrspace(2) %counter, i32 %new, i32 0, i32 0, i1 false, i32 {index}, i1 true, i1 true)
               ret void
             }}"
        );
        let after = between(&instructions(cpu, &source), "ds_ordered_count", "s_endpgm");
        assert_eq!(after, ["s_waitcnt lgkmcnt(0)", "s_nop 0"], "{cpu}");
    }
}

#[test]
fn scalar_arithmetic_in_a_loop_keeps_out_of_the_pairs_that_the_vector_unit_has_read() {
    let body = "%spread = mul i32 %id, %seed
        %first = load volatile i32, ptr addrspace(1) %data
        %start = add i32 %spread, %first
        br label %loop
      loop:
        %count = phi i32 [1, %0], [%next, %loop]
        %value = phi i32 [%start, %0], [%result, %loop]
        %result = mul i32 %value, %value
        %next = mul i32 %count, 3
        %more = icmp ult i32 %next, 20
        br i1 %more, label %loop, label %end
      end:";
    let lines = instructions("gfx1201", &kernel(body));
    let from_counter = between(&lines, "s_mul_i32", "s_cbranch");
    assert!(!from_counter.iter().any(|line| line.starts_with("s_wait_alu")), "{lines:#?}");
    assert_eq!(run("gfx1201", body, 1, [0; 4]), [0, 1, 256, 6561]);
}

#[test]
fn a_negated_addend_makes_a_difference() {
    let body = "%x = uitofp i32 %id to float
        %y = uitofp i32 %seed to float
        %negated = fneg float %x
        %twice = fadd float %x, %x
        %sum = fadd float %negated, %y
        %other = fneg float %sum
        %both = fsub float %twice, %other
        %result = fptoui float %both to i32";
    for cpu in ["tahiti", "gfx906", "gfx1100"] {
        let lines = instructions(cpu, &kernel(body));
        assert!(!lines.iter().any(|line| line.contains("-v")), "{lines:#?}");
        assert_eq!(run(cpu, body, 10, [0; 4]), [10, 11, 12, 13]);
    }
}

/// These processors find the apertures through the queue, which only the expansions of the two operations need.
#[test]
fn wide_flat_atomics_and_moves_into_lds_work_without_aperture_registers() {
    let flat = "%address = ptrtoint ptr addrspace(1) %data to i64
        %zero = zext i32 %seed to i64
        %hidden = xor i64 %address, %zero
        %flat = inttoptr i64 %hidden to ptr";
    let atomic = format!("{flat}\n%old = atomicrmw max ptr %flat, i64 0 monotonic\n%result = trunc i64 %old to i32");
    let moved = format!(
        "{flat}
         %lds = inttoptr i32 %seed to ptr addrspace(3)
         %length = add i32 %seed, 4
         call void @llvm.memmove.p3.p0.i32(ptr addrspace(3) %lds, ptr %flat, i32 %length, i1 false)
         %result = load i32, ptr addrspace(3) %lds"
    );
    for cpu in ["gfx700", "gfx803"] {
        assert_eq!(run(cpu, &atomic, 0, [7, 0, 0, 0]), [7; 4]);
        assert!(instruction(cpu, &moved, "ds_write").starts_with("ds_write_b"));
    }
}

#[test]
fn assembly_may_test_a_vcc_that_nothing_wrote() {
    let lines = statements("tahiti", &["s_load_dword s8, s[0:1], 0x0", "s_cbranch_vccz 1\\0As_nop 0"]);
    assert_eq!(between(&lines, "s_load_dword", "s_cbranch_vccz"), ["s_waitcnt lgkmcnt(0)", "s_mov_b64 vcc, vcc"]);
}
