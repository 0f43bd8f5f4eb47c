//! Several inputs make one program, by the rules of linkage, comdats and module flags.

use gcnc_driver::{Diagnostic, Format, Input, Options, Output, compile, compile_inputs};

use crate::running::{KERNEL, result_of};

fn link(modules: &[&str], libraries: &[&str]) -> Result<Output, Diagnostic> {
    let mut options = Options::for_cpu("gfx1030");
    (options.format, options.verify) = (Format::CodeObject, true);
    compile_inputs(&inputs(modules, libraries), &options)
}

fn inputs<'a>(modules: &[&'a str], libraries: &[&'a str]) -> Vec<Input<'a>> {
    let modules = modules.iter().zip(["a.ll", "b.ll", "c.ll"]).map(|(text, name)| Input::module(name, text.as_bytes()));
    modules.chain(libraries.iter().map(|text| Input::library("library.ll", text.as_bytes()))).collect()
}

/// What `@f` returns once `modules` are linked with the kernel that calls it.
fn value_of_f(modules: &[&str], libraries: &[&str]) -> u32 {
    let modules: Vec<&str> = [KERNEL].iter().chain(modules).copied().collect();
    result_of(&link(&modules, libraries).unwrap().bytes)
}

fn f(linkage: &str, value: u32) -> String {
    format!("define {linkage} i32 @f() {{ ret i32 {value} }}\n")
}

#[test]
fn the_stronger_definition_wins_and_else_the_first() {
    let cases = [
        ("weak", "", 2),
        ("", "weak", 1),
        ("weak", "weak", 1),
        ("linkonce_odr", "weak", 2),
        ("linkonce", "linkonce", 1),
        ("available_externally", "linkonce", 2),
        ("internal", "", 2),
        ("", "private", 1),
    ];
    for (first, second, expected) in cases {
        assert_eq!(value_of_f(&[&f(first, 1), &f(second, 2)], &[]), expected, "{first} and {second}");
    }
}

#[test]
fn each_input_keeps_its_own_local_symbols_and_type_names() {
    let part = |name: &str, field: &str, value: u32, rest: &str| {
        format!(
            "%pair = type {{ {field}, i32 }}
            @data = internal addrspace(1) global %pair {{ {field} 0, i32 {value} }}
            define internal i32 @get() noinline {{
              %v = load volatile i32, ptr addrspace(1) getelementptr (%pair, ptr addrspace(1) @data, i32 0, i32 1)
              ret i32 %v
            }}
            define i32 @{name}() {{ %own = call i32 @get()\n {rest} }}\n"
        )
    };
    let first = part("f", "i8", 30, "%g = call i32 @g()\n %sum = add i32 %own, %g\n ret i32 %sum") + "declare i32 @g()";
    assert_eq!(value_of_f(&[&first, &part("g", "i64", 12, "ret i32 %own")], &[]), 42);
}

#[test]
fn a_comdat_is_taken_whole_from_one_input() {
    let group = |kind: &str, words: u32| {
        format!(
            "$key = comdat {kind}\n@key = weak addrspace(1) global [{words} x i32] zeroinitializer, comdat
            define i32 @f() comdat($key) {{ ret i32 {words} }}"
        )
    };
    assert_eq!(value_of_f(&[&group("any", 1), &group("any", 2)], &[]), 1);
    assert_eq!(value_of_f(&[&group("largest", 1), &group("largest", 2)], &[]), 2);
    let error = link(&[&group("samesize", 1), &group("samesize", 2)], &[]).unwrap_err();
    assert_eq!(error.message, "the comdat `key` must have the same size in all inputs");
}

#[test]
fn a_duplicate_definition_names_both_places() {
    let modules = [KERNEL, &f("", 1), &format!("\n\n{}", f("", 2))];
    let error = link(&modules, &[]).unwrap_err();
    assert_eq!((error.input(), error.other_place().unwrap().input()), (Some(2), Some(1)));
    let text = error.render_inputs(&inputs(&modules, &[]), false);
    assert!(
        text.contains("`f` is defined twice") && text.contains("c.ll:3:13") && text.contains("b.ll:1:13"),
        "{text}"
    );
}

#[test]
fn module_flags_follow_their_behaviour() {
    let flag = |behaviour: u32, value: u32| {
        format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 {behaviour}, !\"mode\", i32 {value}}}")
    };
    let error = link(&[&flag(1, 4), &flag(1, 2)], &[]).unwrap_err();
    assert_eq!(error.message, "the module flag `mode` is 2 in one input, and 4 in another");
    for (behaviours, warnings) in [([2, 2], 1), ([1, 4], 0), ([7, 7], 0)] {
        assert_eq!(link(&[&flag(behaviours[0], 4), &flag(behaviours[1], 2)], &[]).unwrap().warnings.len(), warnings);
    }
}

#[test]
fn a_library_gives_only_what_is_missing_and_exports_nothing() {
    let library = "define i32 @f() noinline { %g = call i32 @g()\n ret i32 %g }
        define i32 @g() { ret i32 1 }
        define i32 @unneeded() { nonsense }";
    assert_eq!(value_of_f(&[], &[library]), 1);
    assert_eq!(value_of_f(&["define i32 @g() { ret i32 2 }"], &[library]), 2);
    assert_eq!(value_of_f(&[], &[&f("", 3), library]), 3);
    let assembly = compile_inputs(&inputs(&[KERNEL], &[library]), &Options::for_cpu("gfx1030")).unwrap().bytes;
    let assembly = String::from_utf8(assembly).unwrap();
    assert!(assembly.contains("\nf:") && assembly.matches(".globl").count() == 1, "{assembly}");
}

#[test]
fn a_device_library_is_configured_for_the_target_even_without_optimisation() {
    let library = "@__oclc_ISA_version = external addrspace(4) constant i32
        define i32 @f() {
          %version = load i32, ptr addrspace(4) @__oclc_ISA_version
          %is_new = icmp sge i32 %version, 11000
          br i1 %is_new, label %new, label %old
        new:
          %doorbell = call i32 @llvm.amdgcn.s.sendmsg.rtn.i32(i32 128)
          ret i32 %doorbell
        old:
          ret i32 %version
        }";
    let inputs = [Input::module("k.ll", KERNEL.as_bytes()), Input::device_library("ocml.bc", library.as_bytes())];
    let mut options = Options::for_cpu("gfx1012");
    (options.format, options.opt_level) = (Format::CodeObject, gcnc_driver::OptLevel::O0);
    assert_eq!(result_of(&compile_inputs(&inputs, &options).unwrap().bytes), 10102);
}

#[test]
fn a_device_library_follows_the_denormal_mode_of_the_options() {
    let library = "@__oclc_daz_opt = external addrspace(4) constant i8
        define i32 @f() {
          %flushes = load i8, ptr addrspace(4) @__oclc_daz_opt
          %result = zext i8 %flushes to i32
          ret i32 %result
        }";
    let inputs = [Input::module("k.ll", KERNEL.as_bytes()), Input::device_library("ocml.bc", library.as_bytes())];
    for (mode, flushes) in [("ieee", 0), ("preserve-sign", 1)] {
        let mut options = Options::for_cpu("gfx1030");
        (options.format, options.denormals_f32) = (Format::CodeObject, Some(mode.to_owned()));
        assert_eq!(result_of(&compile_inputs(&inputs, &options).unwrap().bytes), flushes, "{mode}");
    }
}

#[test]
fn a_code_object_has_no_undefined_function_unless_that_is_allowed() {
    let error = link(&[KERNEL], &[]).unwrap_err();
    assert_eq!(error.message, "the function `f` is not defined");
    assert!(KERNEL[error.span.unwrap()].contains("call i32 @f()"));
    let error = link(&[&KERNEL.replace("@f", "@__ockl_lane_u32")], &[]).unwrap_err();
    assert!(error.help.unwrap().contains("--rocm-device-lib-path"));

    let mut options = Options::for_cpu("gfx1030");
    (options.format, options.allow_undefined) = (Format::CodeObject, true);
    assert_eq!(compile(KERNEL.as_bytes(), &options).unwrap().kernels.len(), 1);
}

#[test]
fn text_in_utf16_compiles_and_is_quoted_as_the_same_text_in_utf8() {
    let options = Options::for_cpu("gfx1030");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let encode = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>();
        let outputs = [&encode(KERNEL), KERNEL.as_bytes()].map(|source| compile(source, &options).unwrap().bytes);
        assert_eq!(outputs[0], outputs[1]);
        let bad = format!("; größe\n{}", KERNEL.replace("store", "stor"));
        let [wide, narrow] = [&encode(&bad), bad.as_bytes()]
            .map(|source| compile(source, &options).unwrap_err().render("k.ll", source, false));
        assert_eq!(wide, narrow);
    }
}

#[test]
fn a_device_library_learns_the_modes_that_all_functions_share() {
    let value = |name: &str, ty: &str, kernel_attributes: &str, rest: &str| {
        let library = format!(
            "@__oclc_{name} = external addrspace(4) constant {ty}
            define i32 @f() {{
              %setting = load {ty}, ptr addrspace(4) @__oclc_{name}
              %wide = zext {ty} %setting to i64
              %word = trunc i64 %wide to i32
              ret i32 %word
            }}"
        );
        let module = KERNEL.replace("%out) {", &format!("%out) {kernel_attributes} {{")) + rest;
        let inputs = [Input::module("", module.as_bytes()), Input::device_library("", library.as_bytes())];
        let mut options = Options::for_cpu("gfx90a");
        options.format = Format::CodeObject;
        result_of(&compile_inputs(&inputs, &options).unwrap().bytes)
    };
    let (flushes, other) = (r#""denormal-fp-math-f32"="preserve-sign""#, "define void @other() { ret void }");
    assert_eq!([value("daz_opt", "i8", flushes, ""), value("daz_opt", "i8", flushes, other)], [1, 0]);
    let no_nans = r#""no-nans-fp-math"="true""#;
    assert_eq!(value("finite_only_opt", "i8", no_nans, ""), 0);
    assert_eq!(value("finite_only_opt", "i8", &format!(r#"{no_nans} "no-infs-fp-math"="true""#), ""), 1);
    assert_eq!([value("ISA_version", "i32", "", ""), value("wavefrontsize64", "i8", "", "")], [9010, 1]);
    assert_eq!(value("ABI_version", "i32", "", ""), 600);
    assert_eq!(value("ABI_version", "i32", r#""amdgpu-implicitarg-num-bytes"="56""#, ""), 400);
    assert_eq!(value("daz_opt", "i8", "", "@__oclc_daz_opt = linkonce_odr addrspace(4) constant i8 1"), 1);
}
