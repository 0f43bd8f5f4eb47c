//! Moves computations into the branch that needs them, and those that cost nothing next to their users.
//!
//! ```text
//! a: %x = mul i32 %m, %n              a: br i1 %c, label %b, label %d
//!    br i1 %c, label %b, label %d     b: %x = mul i32 %m, %n
//! b: store i32 %x, ptr %p                store i32 %x, ptr %p
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_ir::{Block, Body, Op, Position, Value};

use crate::motion::is_pure;
use crate::pass::{Changed, Context};

/// How far up from its users an instruction looks for a place.
const MAX_STEPS_UP: usize = 8;

pub fn run(body: &mut Body, &Context { flow, .. }: &Context) -> Changed {
    let loops = flow.loops();
    // The closest block that dominates all uses of each value.
    let mut needed_in = SecondaryMap::<Value, PackedOption<Block>>::with_capacity(body.value_count());
    let need = |needed_in: &mut SecondaryMap<Value, PackedOption<Block>>, value: Value, block: Block| {
        let other = needed_in[value].expand().filter(|&other| other != block);
        needed_in[value] =
            other.and_then(|other| flow.dominators.common_dominator(other, block)).unwrap_or(block).into();
    };
    for phi in body.blocks().flat_map(|block| body.phis(block)) {
        body.incoming(phi).for_each(|(from, value)| need(&mut needed_in, value, from));
    }
    let mut tops = SecondaryMap::<Block, PackedOption<Value>>::new();
    let mut changed = false;
    for &block in flow.cfg.reverse_post_order().iter().rev() {
        let mut next = body.last_inst(block);
        while let Some(inst) = next.filter(|&inst| body.op(inst) != Op::Phi) {
            next = body.previous_inst(inst);
            let below =
                std::iter::successors(needed_in[inst].expand(), |&lower| flow.dominators.immediate_dominator(lower));
            let is_arm = |&lower: &Block| {
                flow.cfg.predecessors(lower).len() == 1 && loops.innermost(lower) == loops.innermost(block)
            };
            let target = below.take_while(|&lower| lower != block).take(MAX_STEPS_UP).find(is_arm);
            let target = target.filter(|_| is_pure(body, inst) && !lengthens_lives(body, inst));
            if let Some(target) = target {
                let top = tops[target].expand().unwrap_or_else(|| body.first_non_phi(target));
                body.insert(inst, Position::Before(top));
                (tops[target], changed) = (inst.into(), true);
            }
            for &operand in body.operands(inst) {
                // What is read across lanes may be read from lanes that do not take the branch.
                let home = body.block_of(operand).filter(|_| body.is_convergent(inst));
                need(&mut needed_in, operand, home.or(target).unwrap_or(block));
            }
        }
    }
    Changed::code_if(changed)
}

/// Whether an instruction's operands would take more registers on the way down than its result, by much.
fn lengthens_lives(body: &Body, inst: Value) -> bool {
    let is_float_sum = body.ty(inst).is_float_like()
        && body.operands(inst).iter().filter(|&&operand| !body.is_constant(operand)).count() > 1;
    is_float_sum || matches!(body.op(inst), Op::ExtractElement | Op::ExtractValue(_) | Op::ShuffleVector)
}
