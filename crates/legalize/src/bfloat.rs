//! Fuses a product of `bfloat`s with its sum, where both may contract. Selection computes each operation in `float` and
//! rounds it back, which costs more than the operation, and would hide the product from its own fusion.
//!
//! ```text
//! %p = fmul contract bfloat %a, %b
//! %r = fsub contract bfloat %c, %p      =>   %r = llvm.fmuladd(-%a, %b, %c)
//! ```

use gcnc_ir::{BinaryOp, Body, Flags, Intrinsic, Op, Result, Type, Value};

use crate::Rewriter;

/// The index of the operand of an `fadd` or `fsub` that can be fused with it.
pub fn fusable_product(body: &Body, sum: Value) -> Option<usize> {
    let may_contract = |inst: Value| body.flags(inst).contains(Flags::CONTRACT);
    if body.ty(sum).element() != Type::BF16 || !may_contract(sum) {
        return None;
    }
    body.operands(sum).iter().position(|&term| {
        body.op(term) == Op::Binary(BinaryOp::FMul) && may_contract(term) && body.block_of(term) == body.block_of(sum)
    })
}

pub fn fuse(r: &mut Rewriter) -> Result<Option<Value>> {
    let (sum, ty) = (r.inst, r.body.ty(r.inst));
    let index = fusable_product(r.body, sum).expect("only such sums are expanded");
    let (product, mut addend) = (r.operand(index), r.operand(1 - index));
    let (mut left, right) = (r.body.operand(product, 0), r.body.operand(product, 1));
    if r.body.op(sum) == Op::Binary(BinaryOp::FSub) {
        let subtracted = if index == 0 { &mut addend } else { &mut left };
        *subtracted = r.inst(Op::FNeg, ty, &[*subtracted]);
    }
    let flags = r.body.flags(sum) & r.body.flags(product);
    Ok(Some(r.inst_with_flags(Op::Intrinsic(Intrinsic::FMulAdd), ty, &[left, right, addend], flags)))
}
