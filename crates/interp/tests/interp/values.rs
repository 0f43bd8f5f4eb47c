use crate::results;

#[test]
fn operations_give_known_answers() {
    // The type of the result, the operation, and its bits.
    let cases = [
        ("i16", "half", "fptrunc double 65519.0 to half", 0x7bff),
        ("i16", "half", "fptrunc double 65520.0 to half", 0x7c00),
        ("i16", "half", "fptrunc double 0x3E60000000000001 to half", 1),
        ("i16", "half", "fptrunc double 0x3E60000000000000 to half", 0),
        ("i16", "half", "fadd half 2048.0, 3.0", 0x6802),
        ("i16", "bfloat", "uitofp i64 9259400833873739777 to bfloat", 0x5f01),
        ("i32", "float", "uitofp i64 9223372586610589697 to float", 0x5f00_0001),
        ("i32", "float", "call float @llvm.ldexp(float 3.0, i32 -150)", 2),
        ("i32", "float", "call float @llvm.minimum(float 0.0, float -0.0)", 0x8000_0000),
        ("i32", "<2 x half>", "call <2 x half> @llvm.amdgcn.cvt.pkrtz(float 2051.0, float -1.0e6)", 0xfbff_6801),
        ("i8", "i8", "call i8 @llvm.fptosi.sat(float -200.0)", 0x80),
        ("i7", "i7", "call i7 @llvm.fshl(i7 65, i7 96, i7 9)", 7),
        ("i5", "i5", "call i5 @llvm.sadd.sat(i5 9, i5 9)", 15),
        ("i24", "i24", "call i24 @llvm.ctlz(i24 256, i1 false)", 15),
        ("i9", "<3 x i3>", "add <3 x i3> <i3 1, i3 2, i3 3>, <i3 0, i3 -1, i3 3>", 0b110_001_001),
        ("i32", "i32", "call i32 @llvm.vector.reduce.smin(<3 x i32> <i32 4, i32 -2, i32 0>)", -2i32 as u32),
        ("i32", "i32", "call i32 @llvm.amdgcn.perm(i32 287454020, i32 -2005440939, i32 218891015)", 0xff00_8811),
        ("i32", "i32", "call i32 @llvm.amdgcn.sdot4(i32 -1, i32 16909060, i32 20, i1 false)", 10),
        ("i32", "i32", "load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4)", 6),
    ];
    for (bits, ty, operation, expected) in cases {
        let body = format!(
            "%v = {operation}\n %b = bitcast {ty} %v to {bits}\n %w = zext {bits} %b to i64\n %r = trunc i64 %w to i32"
        );
        assert_eq!(results(1, 32, &body), [expected], "{operation}");
    }
}
