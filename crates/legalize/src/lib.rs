//! Legalises IR: rewrites the operations that need new blocks, before control flow is structurized. Internal to gcnc: no
//! stable interface.
//!
//! Afterwards a body has no `memcpy`, `memmove`, `memset`, `frem`, division beyond 64 bits or wave reduction, every atomic
//! operation is one hardware instruction, every `alloca` has a constant size, and nothing is accessed through a buffer
//! fat pointer.
//!
//! ```text
//! %old = atomicrmw nand ptr %p, i32 %v      loop: %old = phi [%first, %entry], [%seen, %loop]
//!                                                 %seen, %same = cmpxchg ptr %p, %old, ~(%old & %v)
//!                                                 br %same, label %done, label %loop
//! ```

mod atomics;
mod bfloat;
mod block_memory;
mod buffer_pointers;
mod by_value;
mod hardware;
mod remainder;
mod rewriter;
mod stack;
mod wave_reduce;
mod wide_division;

use gcnc_ir::{BinaryOp, Body, Error, Family, Loc, Module, Op, Replacements, Result, Value};
use gcnc_target::{Features, Target};

pub use hardware::{Space, cache_policy, conversion_opcode, hardware_atomic, hardware_scope, update_policy};
pub use rewriter::Rewriter;
pub use stack::hoist_fixed_allocas;

/// Each element of a vector gets a loop of its own, so a function may expand only this many dwords of long vectors.
const MAX_DWORDS: u32 = 1024;
const SHORT_VECTOR_DWORDS: u32 = 32;

/// Builds the replacement of an instruction in front of it, and gives its result if it has one.
pub type Expansion = fn(&mut Rewriter) -> Result<Option<Value>>;

/// Says whether anything changed.
pub fn legalize(module: &Module, body: &mut Body, target: &Target) -> Result<bool> {
    let has_realigned = by_value::realign(module, body);
    let has_dynamic_stack = stack::lower(module, body, target);
    let use_counts = target.has(Features::FLOAT_ADD_WITHOUT_RETURN).then(|| body.use_counts());
    let is_read = |inst: Value| use_counts.as_ref().is_none_or(|counts| counts[inst] > 0);
    let found =
        body.all_insts().filter_map(|inst| Some((inst, expansion_of(module, body, target, inst, is_read(inst))?)));
    let found: Vec<_> = found.collect();
    check_long_vectors(body, found.iter().map(|&(inst, _)| inst))?;
    expand_each(module, body, target, &found, |_, _| Ok(()))?;
    let has_buffer_pointers = buffer_pointers::lower(module, body, target)?;
    Ok(has_realigned || has_dynamic_stack || has_buffer_pointers || !found.is_empty())
}

/// Replaces instructions, which are in layout order, each by its expansion. `check_growth` is told how many values each
/// has added.
pub fn expand_each(
    module: &Module,
    body: &mut Body,
    target: &Target,
    found: &[(Value, Expansion)],
    mut check_growth: impl FnMut(usize, Loc) -> Result<()>,
) -> Result<()> {
    if !found.is_empty() {
        hoist_fixed_allocas(body);
    }
    let mut replacements = Replacements::new();
    // Last first, so that splitting blocks moves each instruction only once.
    for &(inst, expand) in found.iter().rev() {
        let before = body.value_count();
        if let Some(result) = expand(&mut Rewriter::new(module, body, target, inst))? {
            replacements.insert(inst, result);
        }
        check_growth(body.value_count() - before, body.loc(inst))?;
        body.remove(inst);
    }
    replacements.apply(body);
    Ok(())
}

fn check_long_vectors(body: &Body, expanded: impl Iterator<Item = Value>) -> Result<()> {
    let mut total = 0;
    let loops = |inst| matches!(body.op(inst), Op::Binary(op) if op == BinaryOp::FRem || op.is_division());
    for inst in expanded.filter(|&inst| loops(inst) && body.ty(inst).is_vector()) {
        let dwords = body.ty(inst).element_count() * body.ty(inst).element_bits().div_ceil(32);
        total += if dwords > SHORT_VECTOR_DWORDS { dwords } else { 0 };
        if total > MAX_DWORDS {
            let message =
                format!("the function has `frem` or wide division on more than {MAX_DWORDS} dwords of long vectors");
            return Err(
                Error::new(body.loc(inst), message).with_help("keep large values in memory, and loop over them")
            );
        }
    }
    Ok(())
}

fn expansion_of(module: &Module, body: &Body, target: &Target, inst: Value, is_read: bool) -> Option<Expansion> {
    match body.op(inst) {
        Op::AtomicRmw(..) | Op::CmpXchg(..) if atomics::needs_rewrite(module, body, target, inst, is_read) => {
            Some(atomics::expand)
        }
        Op::Load(_) | Op::Store(_)
            if target.has(Features::FLAT_SCRATCH_BY_DWORD) && body.may_be_wide_private_atomic(inst) =>
        {
            Some(atomics::expand_wide_flat_transfer)
        }
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub) if bfloat::fusable_product(body, inst).is_some() => {
            Some(bfloat::fuse)
        }
        Op::Binary(BinaryOp::FRem) => Some(remainder::expand),
        Op::Binary(op) if op.is_division() && body.ty(inst).element_bits() > 64 => Some(wide_division::expand),
        Op::Intrinsic(intrinsic) => match intrinsic.family() {
            Family::BlockMemory(_) => Some(block_memory::expand),
            Family::WaveReduce(_) => Some(wave_reduce::expand),
            _ => None,
        },
        _ => None,
    }
}
