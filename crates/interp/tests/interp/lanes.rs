use crate::results;

const BALLOT: &str = "call i64 @llvm.amdgcn.ballot.i64(i1 true)";
const COUNT: &str = "%bits = call i64 @llvm.ctpop(i64 %mask)\n %r = trunc i64 %bits to i32";

#[test]
fn a_wave_has_the_given_size() {
    let body = format!("%mask = {BALLOT}\n {COUNT}");
    assert_eq!(results(40, 32, &body), [&[32; 32][..], &[8; 8]].concat());
    assert_eq!(results(40, 64, &body), [40; 40]);
}

#[test]
fn lanes_part_at_a_branch_and_meet_at_the_join() {
    let body = format!(
        "%c = icmp ult i32 %id, 3\n br i1 %c, label %then, label %join
         then: %inside = {BALLOT}\n br label %join
         join: %seen = phi i64 [ %inside, %then ], [ 0, %entry ]
         %after = {BALLOT}\n %shifted = shl i64 %after, 8\n %both = or i64 %seen, %shifted\n %r = trunc i64 %both to i32"
    );
    assert_eq!(results(4, 32, &body), [0xf07, 0xf07, 0xf07, 0xf00]);
}

#[test]
fn lanes_on_different_latches_start_the_next_trip_together() {
    let body = format!(
        "br label %loop
         loop: %i = phi i32 [ 0, %entry ], [ %next, %early ], [ %next, %late ]
         %mask = {BALLOT}\n %next = add i32 %i, 1\n %done = icmp eq i32 %i, %id\n br i1 %done, label %exit, label %early
         early: %odd = trunc i32 %id to i1\n br i1 %odd, label %loop, label %late
         late: br label %loop
         exit: {COUNT}"
    );
    assert_eq!(results(4, 32, &body), [4, 3, 2, 1]);
}

#[test]
fn dpp_keeps_the_old_value_where_it_has_no_source() {
    let shifted =
        results(18, 32, "%r = call i32 @llvm.amdgcn.update.dpp(i32 99, i32 %id, i32 273, i32 15, i32 15, i1 false)");
    assert_eq!(shifted, (0..18).map(|id| if id % 16 == 0 { 99 } else { id - 1 }).collect::<Vec<_>>());
}

#[test]
fn a_matrix_product_follows_the_rdna3_layout() {
    // Row i of A is all i, and column j of B is all j, so D[i][j] is 16 i j. Element 1 of a lane is row 2 or 3.
    let body = "%line = and i32 %id, 15\n %h = uitofp i32 %line to half
        %one = insertelement <16 x half> poison, half %h, i32 0
        %v = shufflevector <16 x half> %one, <16 x half> poison, <16 x i32> zeroinitializer
        %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %v, <16 x half> %v, <8 x float> zeroinitializer)
        %e = extractelement <8 x float> %d, i32 1\n %r = fptoui float %e to i32";
    assert_eq!(results(32, 32, body), (0..32).map(|id| 16 * (2 + id / 16) * (id % 16)).collect::<Vec<_>>());
}
