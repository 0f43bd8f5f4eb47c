//! Gives each lane its own top of the stack, for `alloca`s of variable size.
//!
//! The stack pointer belongs to the wave, so a `stackrestore` that only some lanes run must not lower it. Each lane
//! therefore allocates from, saves and restores a pointer in its own frame. The wave's pointer, above which callees put
//! their frames, is raised to clear every lane's top, and is lowered only where no lane is waiting elsewhere.
//!
//! Afterwards every `alloca` has a constant size and is in the entry block, and `stacksave` and `stackrestore` read and
//! write the wave's pointer.
//!
//! ```text
//! %p = alloca i32, i32 %n          %p = load ptr, ptr %top
//!                                  %end = ptradd %p, round_up(4 * %n, 16)
//!                                  store ptr %end, ptr %top
//!                                  stackrestore(the highest of stacksave() and each lane's %end)
//! ```

use gcnc_ir::divergence::is_fixed_alloca;
use gcnc_ir::{
    Access, AddrSpace, Align, BinaryOp, Body, CastOp, IntPredicate, Intrinsic, Module, Op, Position, Replacements,
    Type, Value,
};
use gcnc_target::Target;

use crate::rewriter::Rewriter;

const STACK_POINTER: Type = Type::Ptr(AddrSpace::PRIVATE);

/// Says whether anything changed.
pub(crate) fn lower(module: &Module, body: &mut Body, target: &Target) -> bool {
    let is_dynamic = |&inst: &Value| match body.op(inst) {
        Op::Alloca(..) => !is_fixed_alloca(body, inst),
        op => matches!(op, Op::Intrinsic(Intrinsic::StackSave | Intrinsic::StackRestore)),
    };
    let dynamic: Vec<_> = body.all_insts().filter(is_dynamic).collect();
    if dynamic.is_empty() {
        return false;
    }

    let start = hoist_fixed_allocas(body);
    let stack = Stack::open(&mut Rewriter::new(module, body, target, start));
    let mut replacements = Replacements::new();
    for &inst in dynamic.iter().rev() {
        let r = &mut Rewriter::new(module, body, target, inst);
        let address = match r.body.op(inst) {
            Op::Alloca(ty, align) => Some(stack.allocate(r, ty, align)),
            Op::Intrinsic(Intrinsic::StackSave) => Some(r.load(Type::I32, stack.lane_top, Access::plain(Align::DWORD))),
            _ => {
                stack.restore(r);
                None
            }
        };
        if let Some(address) = address {
            let (private, ty) = (r.cast(CastOp::IntToPtr, address, STACK_POINTER), r.body.ty(inst));
            replacements.insert(inst, r.cast(CastOp::AddrSpaceCast, private, ty));
        }
        body.remove(inst);
    }
    replacements.apply(body);
    true
}

/// Moves the fixed allocas to the start of the function, so that splitting its first block cannot cut them off. Gives
/// the instruction that follows them.
pub fn hoist_fixed_allocas(body: &mut Body) -> Value {
    let (fixed, others): (Vec<_>, Vec<_>) = body.insts(body.entry()).partition(|&inst| is_fixed_alloca(body, inst));
    fixed.into_iter().for_each(|alloca| body.insert(alloca, Position::Before(others[0])));
    others[0]
}

struct Stack {
    /// Where each lane keeps the address of its first free byte.
    lane_top: Value,
    /// The wave's stack pointer, and its active lanes, on entry.
    bottom: Value,
    all_lanes: Value,
}

impl Stack {
    fn open(r: &mut Rewriter) -> Self {
        let one = r.body.int(Type::I32, 1);
        let lane_top = r.inst(Op::Alloca(Type::I32, Align::DWORD), STACK_POINTER, &[one]);
        let bottom = wave_top(r);
        r.store(lane_top, bottom, Access::plain(Align::DWORD));
        Self { lane_top, bottom, all_lanes: active_lanes(r) }
    }

    fn allocate(&self, r: &mut Rewriter, element: Type, align: Align) -> Value {
        let (count, element_bytes) = (r.operand(0), r.module.types.size(element));
        let count = r.resize(CastOp::ZExt, count, Type::I32);
        let bytes = r.binary_imm(BinaryOp::Mul, count, element_bytes as i64);
        let bytes = round_up(r, bytes, Align::STACK.bytes());
        let top = r.load(Type::I32, self.lane_top, Access::plain(Align::DWORD));
        let start = if align > Align::STACK { round_up(r, top, align.bytes()) } else { top };
        let (end, floor) = (r.binary(BinaryOp::Add, start, bytes), wave_top(r));
        self.set_top(r, end, floor);
        start
    }

    fn restore(&self, r: &mut Rewriter) {
        // A flat pointer to private memory has the private address as its low word.
        let pointer = r.operand(0);
        let top = r.cast(CastOp::PtrToInt, pointer, Type::I32);
        let (active, current) = (active_lanes(r), wave_top(r));
        let none_waits = r.icmp(IntPredicate::Eq, active, self.all_lanes);
        let floor = r.select(none_waits, self.bottom, current);
        self.set_top(r, top, floor);
    }

    /// Gives each active lane its `top`, and the wave the highest of those and the uniform `floor`.
    fn set_top(&self, r: &mut Rewriter, top: Value, floor: Value) {
        r.store(self.lane_top, top, Access::plain(Align::DWORD));
        let [highest] = r.repeat([floor], |r, [so_far]| {
            let is_above = r.icmp(IntPredicate::Ugt, top, so_far);
            let above = r.ballot(is_above);
            let is_done = r.has_no_lane(above);
            let higher = r.read_lowest_lane(top, above);
            ([r.select(is_done, so_far, higher)], is_done)
        });
        let pointer = r.cast(CastOp::IntToPtr, highest, STACK_POINTER);
        r.intrinsic(Intrinsic::StackRestore, Type::Void, &[pointer]);
    }
}

fn wave_top(r: &mut Rewriter) -> Value {
    let pointer = r.intrinsic(Intrinsic::StackSave, STACK_POINTER, &[]);
    r.cast(CastOp::PtrToInt, pointer, Type::I32)
}

fn active_lanes(r: &mut Rewriter) -> Value {
    let yes = r.body.bool(true);
    r.ballot(yes)
}

fn round_up(r: &mut Rewriter, value: Value, multiple: u64) -> Value {
    let past = r.binary_imm(BinaryOp::Add, value, multiple as i64 - 1);
    r.binary_imm(BinaryOp::And, past, -(multiple as i64))
}
