//! The HTML report.

use gcnc_driver::{Options, report};

const HOSTILE_NAMES: &str = r#"
define amdgpu_kernel void @"<script>a</script>"(ptr addrspace(1) %out) {
  %"<i>id" = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %"<i>id" to i1
  br i1 %odd, label %"\22><img src=x>", label %end ; <iframe>
"\22><img src=x>":
  store volatile i32 1, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
"#;

#[test]
fn names_from_the_input_stay_text() {
    let page = report(HOSTILE_NAMES.as_bytes(), "<video>.ll", &Options::for_cpu("gfx1010")).unwrap();
    for tag in ["script", "i>", "img", "iframe", "video"] {
        assert!(!page.contains(&format!("<{tag}")), "`{tag}` is markup");
        assert!(page.contains(&format!("&lt;{}", tag.replace('>', "&gt;"))), "`{tag}` is not shown");
    }
}

#[test]
fn it_explains_divergence_and_shows_each_wave_size_that_the_processor_has() {
    let source = include_bytes!("../../../../examples/collatz.ll");
    let page = report(source, "collatz.ll", &Options::for_cpu("gfx1100")).unwrap();
    for part in ["depends on %id, which is the work-item id", "divergent loop", "s_or_b32 exec_lo", "s_or_b64 exec"] {
        assert!(page.contains(part), "`{part}` is missing");
    }
    assert!(!report(source, "collatz.ll", &Options::for_cpu("tahiti")).unwrap().contains("Wave32"));
}

#[test]
fn blocks_that_end_on_one_line_are_told_apart() {
    let source =
        "define void @f(i1 %c) {\r br i1 %c, label %1, label %2 1: call void @f(i1 0) br label %2 2: ret void }";
    let page = report(source.as_bytes(), "f.ll", &Options::for_cpu("tahiti")).unwrap();
    assert!(page.contains("<b>line 2</b>") && page.contains("<b>line 2 (2)</b>"));
}
