//! Removes the instructions on which no effect depends, cycles of PHIs included.

use gcnc_ir::{Body, FunctionFlags, Op, Value};

pub fn run(body: &mut Body) -> bool {
    let mut live = vec![false; body.value_count()];
    let mut pending: Vec<Value> = body.all_insts().filter(|&inst| must_stay(body, inst)).collect();
    pending.iter().for_each(|inst| live[inst.as_u32() as usize] = true);
    while let Some(inst) = pending.pop() {
        let is_new = |operand: &&Value| !std::mem::replace(&mut live[operand.as_u32() as usize], true);
        pending.extend(body.operands(inst).iter().filter(is_new));
    }
    let mut changed = false;
    body.for_each_block(|body, block| {
        body.for_each_inst(block, |body, inst| {
            if !live[inst.as_u32() as usize] {
                body.remove(inst);
                changed = true;
            }
        });
    });
    changed
}

fn must_stay(body: &Body, inst: Value) -> bool {
    let may_not_return =
        matches!(body.op(inst), Op::Call(call) if !body.calls[call].flags.contains(FunctionFlags::WILL_RETURN));
    may_not_return || body.effects(inst).must_stay()
}
