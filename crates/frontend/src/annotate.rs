//! Marks the divergent branches of a structured body with the intrinsics that become EXEC operations.
//!
//! ```text
//! entry: br c, then, join          entry: (go, saved) = if c;  br go, then, join
//! join:                      =>    join:  end.cf saved
//!
//! head:                            head:  broken = phi [left, latch], [0, entry]
//! latch: br c, exit, head    =>    latch: left = if.break c, broken;  br (loop left), exit, head
//! exit:                            exit:  end.cf left
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_ir::{Block, Body, Intrinsic, Module, Op, Type, Value};
use gcnc_target::WaveSize;

use crate::cleanup::{Incoming, set_incoming};
use crate::{Cause, Structure, Uniformity};

/// Annotates the `body` that `structure` describes, and returns the uniformity of the result.
pub fn annotate(module: &Module, body: &mut Body, structure: Structure, wave: WaveSize) -> Uniformity {
    let Structure { mut uniformity, guards, latches } = structure;
    let mask = Type::Int(wave.lanes() as u16);
    if !guards.is_empty() {
        let pair = module.types.struct_of(&[Type::I1, mask], false);
        annotate_guards(body, &guards, mask, pair, &mut uniformity);
    }
    if !latches.is_empty() {
        let predecessors = body.predecessors();
        for latch in latches {
            let header = body.successors(latch)[1];
            annotate_loop(body, latch, &predecessors[header], mask, &mut uniformity);
        }
    }
    uniformity
}

fn annotate_guards(body: &mut Body, guards: &[Block], mask: Type, pair: Type, uniformity: &mut Uniformity) {
    // For each join, the mask that it restores and the `if` that skips to it.
    let mut restores = SecondaryMap::<Block, PackedOption<Value>>::with_capacity(body.block_count());
    let mut skipping_ifs = SecondaryMap::<Block, PackedOption<Block>>::with_capacity(body.block_count());
    let mut else_conditions = Vec::new();
    for &guard in guards {
        let (branch, join) = (body.terminator(guard), body.successors(guard)[1]);
        let condition = body.operand(branch, 0);
        let call = if skipping_ifs[guard].expand().is_some_and(|from| is_else(body, guard, from)) {
            else_conditions.push(condition);
            body.before(branch).intrinsic(Intrinsic::Else, pair, restores[guard].take().as_slice())
        } else {
            skipping_ifs[join] = guard.into();
            body.before(branch).intrinsic(Intrinsic::If, pair, &[condition])
        };
        let enters = body.before(branch).extract_value(call, 0, Type::I1);
        restores[join] = body.before(branch).extract_value(call, 1, mask).into();
        body.set_operands(branch, &[enters]);
        uniformity.set(call, Some(Cause::Source));
        uniformity.set(enters, Some(Cause::Operand(call)));
    }
    for (join, saved) in restores.iter() {
        if let Some(saved) = saved.expand() {
            restore(body, join, saved);
        }
    }
    if !else_conditions.is_empty() {
        let uses = body.use_counts();
        else_conditions.into_iter().filter(|&phi| uses[phi] == 0).for_each(|phi| body.remove(phi));
    }
}

/// Whether `block` does nothing but let in exactly the lanes that skipped to it from `skipping`.
fn is_else(body: &Body, block: Block, skipping: Block) -> bool {
    let branch = body.terminator(block);
    let condition = body.operand(branch, 0);
    body.op(condition) == Op::Phi
        && body.block_of(condition) == Some(block)
        && body.previous_inst(branch).is_some_and(|last| body.op(last) == Op::Phi)
        && body.incoming(condition).all(|(from, value)| body.as_int(value) == Some((from == skipping).into()))
}

fn annotate_loop(body: &mut Body, latch: Block, sources: &[Block], mask: Type, uniformity: &mut Uniformity) {
    let branch = body.terminator(latch);
    let (condition, exit, header) = (body.operand(branch, 0), body.successors(latch)[0], body.successors(latch)[1]);
    let broken = body.at_start(header).phi(mask, &[]);
    body.set_name(broken, "phi.broken");
    let left = body.before(branch).intrinsic(Intrinsic::IfBreak, mask, &[condition, broken]);
    let is_done = body.before(branch).intrinsic(Intrinsic::Loop, Type::I1, &[left]);
    body.set_operands(branch, &[is_done]);
    uniformity.set(is_done, Some(Cause::Source));

    let none = body.int(mask, 0);
    let incoming: Incoming =
        sources.iter().rev().map(|&from| (from, if from == latch { left } else { none })).collect();
    set_incoming(body, broken, &incoming);
    restore(body, exit, left);
}

fn restore(body: &mut Body, block: Block, saved: Value) {
    body.before(body.first_non_phi(block)).intrinsic(Intrinsic::EndCf, Type::Void, &[saved]);
}
