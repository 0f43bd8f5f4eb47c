use gcnc_interp::ErrorKind;

use crate::run;

#[test]
fn each_kind_of_undefined_behaviour_is_reported() {
    let branch = "\n br i1 %c, label %a, label %a\n a:";
    let cases = [
        ("%r = udiv i32 1, %id".into(), "division by zero"),
        ("%r = sdiv i8 -128, -1".into(), "overflows"),
        ("%r = load i32, ptr addrspace(1) %slot, align 8".into(), "misaligned"),
        (
            "%r = load i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @shared, i32 64)".into(),
            "out of bounds",
        ),
        ("%p = alloca i16, align 4, addrspace(5)\n store i32 0, ptr addrspace(5) %p".into(), "out of bounds"),
        ("store i32 0, ptr addrspace(4) @table".into(), "constant memory"),
        ("store i32 0, ptr addrspace(1) poison".into(), "address depends on poison"),
        ("unreachable\n never:".into(), "unreachable"),
        (format!("%c = load i1, ptr addrspace(3) @shared {branch}"), "undefined value"),
        (format!("%s = shl i32 1, 32\n %c = trunc i32 %s to i1 {branch}"), "poison"),
        (format!("%s = add nsw i8 127, 1\n %c = icmp eq i8 %s, 0 {branch}"), "poison"),
        (format!("%c = fptoui float 2.0 to i1 {branch}"), "poison"),
    ];
    for (body, cause) in cases {
        let error = run(2, 32, &body).unwrap_err();
        assert!(error.kind == ErrorKind::Undefined && error.message.contains(cause), "{body}: {error}");
    }
}

#[test]
fn an_access_past_a_buffer_is_told_apart_from_other_undefined_behaviour() {
    let error = run(2, 32, "%r = load i64, ptr addrspace(1) %slot, align 4").unwrap_err();
    assert!(error.kind == ErrorKind::Overrun && error.message.contains("out of bounds"), "{error}");
}

#[test]
fn undefined_bits_that_are_masked_away_do_no_harm() {
    let body = "%v = insertelement <2 x i16> undef, i16 1, i32 0\n %w = bitcast <2 x i16> %v to i32
                %low = and i32 %w, 255\n %c = icmp eq i32 %low, 1\n br i1 %c, label %a, label %a\n a:";
    assert!(run(1, 32, body).is_ok());
}

#[test]
fn a_race_is_reported_unless_a_barrier_orders_it() {
    let exchange = |between: &str| {
        let body = format!("store i32 7, ptr addrspace(1) %slot\n {between}\n %r = load i32, ptr addrspace(1) %out");
        run(40, 32, &body).map(drop).map_err(|error| error.kind)
    };
    assert_eq!(exchange(""), Err(ErrorKind::Race));
    assert_eq!(exchange("call void @llvm.amdgcn.s.barrier()"), Ok(()));
    assert_eq!(run(2, 32, "store i32 %id, ptr addrspace(1) %out").unwrap_err().kind, ErrorKind::Race);
}

#[test]
fn an_endless_loop_exhausts_the_budget() {
    assert_eq!(run(1, 32, "br label %a\n a: br label %a\n b:").unwrap_err().kind, ErrorKind::Budget);
}

#[test]
fn a_group_shares_its_memory_out_among_its_lanes() {
    let stack = "%p = alloca [200000 x i8], addrspace(5)".to_owned();
    let values = (0..5).map(|n| format!("%v{n} = freeze [16000 x i8] poison\n")).collect();
    for body in [stack, values] {
        assert!(run(1, 32, &body).is_ok(), "{body}");
        assert_eq!(run(1024, 32, &body).unwrap_err().kind, ErrorKind::Budget, "{body}");
    }
}

#[test]
fn undefined_results_are_found() {
    assert_eq!(
        run(1, 32, "store <2 x i16> <i16 1, i16 poison>, ptr addrspace(1) %out").unwrap().first_undefined(),
        Some((0, 2))
    );
}
