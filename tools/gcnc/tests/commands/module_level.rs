//! What a module asks for beside its instructions: sections, constructors, aliases, shared memory and assembly.

use gcnc_driver::{Format, Input, OptLevel, Options, Output, compile, compile_inputs};
use gcnc_sim::{Launch, Program};
use object::{Object, ObjectComdat, ObjectSection, ObjectSymbol, SectionFlags};

use crate::running::{KERNEL, result_of};

fn options(format: Format) -> Options {
    let mut options = Options::for_cpu("gfx1100");
    (options.format, options.verify) = (format, true);
    options
}

fn build(source: &str, options: &Options) -> Output {
    compile(source.as_bytes(), options).unwrap_or_else(|error| panic!("{}", error.render("", source.as_bytes(), false)))
}

fn link(files: &[&[u8]]) -> Vec<u8> {
    let inputs: Vec<_> = files.iter().map(|bytes| Input::module("", bytes)).collect();
    compile_inputs(&inputs, &options(Format::CodeObject)).unwrap().bytes
}

/// What `@f` of `source` returns, whether it is compiled with its kernel or linked to it as an object.
fn value_of(source: &str) -> u32 {
    let mut apart = options(Format::Object);
    (apart.function_sections, apart.data_sections) = (true, true);
    let value = result_of(&link(&[KERNEL.as_bytes(), source.as_bytes()]));
    assert_eq!(result_of(&link(&[KERNEL.as_bytes(), &build(source, &apart).bytes])), value);
    value
}

fn stored_by(kernel: &str, output: &Output) -> u32 {
    let run = Program::load(&output.bytes).unwrap().run(&Launch::new(kernel).buffer([0; 4]), &Default::default());
    u32::from_le_bytes(run.unwrap().outcome.buffers[0][..].try_into().unwrap())
}

const SECTIONS: &str = r#"$shared = comdat any
    @first = addrspace(1) global i32 0, section "mine"
    @plain = addrspace(1) global i32 20
    @second = addrspace(1) constant i32 300, section "mine"
    @kept = internal addrspace(1) constant [3 x i8] c"-O2"
    @llvm.used = appending global [1 x ptr addrspace(1)] [ptr addrspace(1) @kept], section "llvm.metadata"
    define linkonce_odr i32 @shared() noinline comdat {
      %a = load volatile i32, ptr addrspace(1) @second
      %b = load volatile i32, ptr addrspace(1) @plain
      %sum = add i32 %a, %b
      ret i32 %sum
    }
    define i32 @f() noinline section ".text.hot" {
      %value = call i32 @shared()
      ret i32 %value
    }"#;

#[test]
fn sections_comdats_and_used_symbols() {
    assert_eq!(value_of(SECTIONS), 320);
    let section_of = |file: &object::File, name| {
        let section = file.section_by_index(file.symbol_by_name(name).unwrap().section_index().unwrap()).unwrap();
        section.name().unwrap().to_owned()
    };
    let bytes = build(SECTIONS, &options(Format::Object)).bytes;
    let file = object::File::parse(&bytes[..]).unwrap();
    let sections = ["first", "second", "plain", "kept", "shared", "f"].map(|name| section_of(&file, name));
    assert_eq!(sections, ["mine", "mine", ".data", ".rodata.kept", ".text.shared", ".text.hot"]);
    assert_eq!(file.section_by_name("mine").unwrap().data().unwrap(), [0, 0, 0, 0, 44, 1, 0, 0]);
    let SectionFlags::Elf { sh_flags, .. } = file.section_by_name(".rodata.kept").unwrap().flags() else { panic!() };
    assert_eq!(sh_flags, object::elf::SHF_ALLOC | object::elf::SHF_GNU_RETAIN);
    let groups: Vec<_> = file.comdats().map(|group| (group.name().unwrap(), group.sections().count())).collect();
    assert_eq!(groups, [("shared", 2)]);

    let bytes = build(SECTIONS, &options(Format::CodeObject)).bytes;
    assert_eq!(section_of(&object::File::parse(&bytes[..]).unwrap(), "second"), "mine");
    let text = String::from_utf8(build(SECTIONS, &options(Format::Assembly)).bytes).unwrap();
    assert!(text.contains(".section\t.text.shared,\"axG\",@progbits,shared,comdat\n"), "{text}");
}

#[test]
fn an_initializer_holds_the_distance_to_a_symbol() {
    let source = "@value = internal addrspace(1) global i32 41
        @table = addrspace(1) constant [2 x i32] [i32 1, i32 trunc (i64 sub (
          i64 ptrtoint (ptr addrspace(1) @value to i64), i64 ptrtoint (ptr addrspace(1) @table to i64)) to i32)]
        define i32 @f() {
          %distance = load volatile i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 1)
          %place = getelementptr i8, ptr addrspace(1) @table, i32 %distance
          %value = load volatile i32, ptr addrspace(1) %place
          ret i32 %value
        }";
    assert_eq!(value_of(source), 41);
}

#[test]
fn assembly_knows_the_processor_and_no_constant_before_it_is_set() {
    let source = r#"module asm ".globl first, second\0A.hidden first, second\0Afirst: second: s_waitcnt 0"
        module asm ".ifdef .amdgcn.gfx_generation_number\0Av_mov_b32 v0, .amdgcn.gfx_generation_number\0A.endif"
        module asm "s_setpc_b64 s[30:31]"
        declare hidden i32 @second()
        define i32 @f() { %generation = call i32 @second()  ret i32 %generation }"#;
    assert_eq!(value_of(source), 11);
    let error = compile(br#"module asm ".long late\0A.set late, 5""#, &options(Format::Object)).unwrap_err();
    assert!(error.message.contains("used before it is set"), "{error}");
}

#[test]
fn assembly_shares_macros_constants_and_symbols_with_the_module() {
    let source = r#"module asm ".set STEP, 7\0A.macro bump reg, times=2\0A.rept \\times\0Av_add_nc_u32 \\reg, STEP, \\reg\0A.endr\0A.endm"
        module asm ".globl hundred\0A.hidden hundred\0A.p2align 2\0A.type hundred,@function"
        module asm "hundred: s_waitcnt 0\0Av_mov_b32 v0, 100\0As_setpc_b64 s[30:31]\0A.size hundred, .-hundred"
        declare hidden i32 @hundred()
        @thousand = protected addrspace(4) constant i32 1000
        define i32 @f() {
          %start = call i32 @hundred()
          %bumped = call i32 asm ".p2align 6\0Abump $0\0Abump $0, 1", "=v,0"(i32 %start)
          %loaded = call i32 asm "s_getpc_b64 s[8:9]\0As_add_u32 s8, s8, thousand@rel32@lo+4\0As_addc_u32 s9, s9, thousand@rel32@hi+12\0As_load_b32 $0, s[8:9], 0\0As_waitcnt 0", "=s,~{s8},~{s9},~{scc}"()
          %sum = add i32 %bumped, %loaded
          ret i32 %sum
        }"#;
    assert_eq!(value_of(source), 1121);
}

#[test]
fn all_assembly_of_a_module_expands_within_one_budget() {
    // Each statement grows by 6 MiB, of blanks that are quick to assemble.
    let repetition = format!(r".rept 1536\0A{}\0A.endr", " ".repeat(4094));
    let module_of = |statement: &str, functions: usize| {
        let function =
            |index| format!("define void @f{index}() {{ call void asm \"{statement}\", \"\"()  ret void }}\n");
        "module asm \".macro grow\\0A.fill 6 << 20\\0A.endm\"\n".to_owned()
            + &(0..functions).map(function).collect::<String>()
    };
    for (statement, format) in
        [(&*repetition, Format::Assembly), (&repetition, Format::Object), ("grow", Format::Object)]
    {
        let mut options = options(format);
        options.threads = 4.try_into().ok();
        build(&module_of(statement, 2), &options);
        let source = module_of(statement, 50);
        let error = compile(source.as_bytes(), &options).unwrap_err();
        assert!(error.message.contains("the module's assembly grows by more than 16 MiB"), "{error}");
        assert!(source[..error.span.unwrap().start].ends_with("@f2() { "), "{format:?}");
    }
}

#[test]
fn a_kernel_runs_under_its_alias() {
    let source = "@fill = alias void (ptr addrspace(1)), ptr @body
        define private amdgpu_kernel void @body(ptr addrspace(1) %out) { store i32 5, ptr addrspace(1) %out  ret void }";
    assert_eq!(stored_by("fill", &build(source, &options(Format::CodeObject))), 5);
}

#[test]
fn a_kernel_pays_only_for_the_lds_that_it_reaches() {
    let mut source = String::new();
    for (name, value) in [("a", 1), ("b", 20), ("c", 300)] {
        source += &format!(
            "@{name} = internal addrspace(3) global [6000 x i32] poison
             define internal void @set_{name}() noinline {{ store i32 {value}, ptr addrspace(3) @{name}  ret void }}
             define internal i32 @get_{name}() noinline {{ %v = load i32, ptr addrspace(3) @{name}  ret i32 %v }}\n"
        );
    }
    for [x, y] in [["a", "b"], ["b", "c"], ["c", "a"]] {
        source += &format!(
            "define amdgpu_kernel void @{x}{y}(ptr addrspace(1) %out) {{
               call void @set_{x}()  call void @set_{y}()  %x = call i32 @get_{x}()  %y = call i32 @get_{y}()
               %sum = add i32 %x, %y  store i32 %sum, ptr addrspace(1) %out  ret void
             }}\n"
        );
    }
    let output = build(&source, &options(Format::CodeObject));
    assert!(output.kernels.iter().all(|kernel| kernel.lds_bytes < 48_100));
    assert_eq!(["ab", "bc", "ca"].map(|kernel| stored_by(kernel, &output)), [21, 320, 301]);
}

#[test]
fn inlined_copies_share_their_scratch() {
    let source = "define internal i32 @step(i32 %x) alwaysinline {
          %array = alloca [1024 x i32], addrspace(5)
          %place = getelementptr i32, ptr addrspace(5) %array, i32 %x
          store volatile i32 %x, ptr addrspace(5) %place
          %value = load volatile i32, ptr addrspace(5) %place
          %next = add i32 %value, 3
          ret i32 %next
        }
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %a = load i32, ptr addrspace(1) %out
          %b = call i32 @step(i32 %a)  %c = call i32 @step(i32 %b)  %d = call i32 @step(i32 %c)
          store i32 %d, ptr addrspace(1) %out
          ret void
        }";
    let output = build(source, &options(Format::CodeObject));
    assert!(output.kernels[0].scratch_bytes < 5000);
    assert_eq!(stored_by("k", &output), 9);
}

#[test]
fn code_for_another_processor_matters_only_if_it_is_reached() {
    let source = |version| {
        format!(
            r#"@version = internal addrspace(4) constant i32 {version}
            define i64 @clock() noinline "target-features"="+s-memrealtime" {{
              %time = call i64 @llvm.amdgcn.s.memrealtime()
              ret i64 %time
            }}
            define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
              %version = load i32, ptr addrspace(4) @version
              %is_old = icmp slt i32 %version, 11000
              br i1 %is_old, label %old, label %end
            old:
              %time = call i64 @clock()
              br label %end
            end:
              store i32 %version, ptr addrspace(1) %out
              ret void
            }}"#
        )
    };
    let mut options = options(Format::CodeObject);
    for level in [OptLevel::O0, OptLevel::O2] {
        options.opt_level = level;
        assert_eq!(stored_by("k", &build(&source(11000), &options)), 11000);
        let error = compile(source(10300).as_bytes(), &options).unwrap_err();
        assert!(error.to_string().ends_with("on gfx1100"), "{error}");
    }
}
