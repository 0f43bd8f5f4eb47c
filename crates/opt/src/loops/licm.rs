//! Moves what is the same in every iteration out of loops, as long as there are registers to hold it.
//!
//! ```text
//! loop: %k = mul i32 %a, %b          before: %k = mul i32 %a, %b
//!       %x = add i32 %i, %k          loop:   %x = add i32 %i, %k
//! ```

use cranelift_entity::SecondaryMap;
use gcnc_graph::{Loop, LoopForest};
use gcnc_ir::{Block, Body, Flags, Op, Position, Value};

use super::preheader;
use crate::cost::{cost, dwords};
use crate::lanes::{self, Spread};
use crate::motion::{can_speculate, is_invariant_load, is_pure};
use crate::pass::{Changed, Context};

/// How many more registers of each kind, scalar then vector, a loop may keep occupied.
const BUDGETS: [i32; 2] = [40, 24];
/// How many loops an instruction leaves at most.
const MAX_LEVELS: usize = 8;

pub fn run(body: &mut Body, &Context { module, flow, .. }: &Context) -> Changed {
    let loops = flow.loops();
    let mut pass = Hoister {
        loops,
        preheaders: loops.loops().fold(SecondaryMap::new(), |mut preheaders, each| {
            preheaders[each] = preheader(&flow.cfg, loops, each);
            preheaders
        }),
        spreads: lanes::estimate(module, body, flow),
        uses: body.use_counts(),
        spent: SecondaryMap::new(),
        free: SecondaryMap::new(),
    };
    let mut changed = false;
    for &block in loops.order().iter().filter(|&&block| loops.innermost(block).is_some()) {
        // Until something may stop it, a header runs whenever its preheader has.
        let mut is_certain = loops.headed_by(block).is_some();
        body.for_each_inst(block, |body, inst| {
            changed |= pass.visit(body, block, inst, is_certain);
            is_certain &= matches!(body.op(inst), Op::Phi | Op::Load(_) | Op::Store(_)) || is_pure(body, inst);
        });
    }
    Changed::code_if(changed)
}

struct Hoister<'a> {
    loops: &'a LoopForest<Block>,
    preheaders: SecondaryMap<Loop, Option<Block>>,
    spreads: lanes::Spreads,
    uses: SecondaryMap<Value, u32>,
    spent: SecondaryMap<Loop, [i32; 2]>,
    /// Instructions that their users absorb, and so move only with one; and the outermost loop that they can leave.
    free: SecondaryMap<Value, Option<Loop>>,
}

impl Hoister<'_> {
    fn visit(&mut self, body: &mut Body, block: Block, inst: Value, is_certain: bool) -> bool {
        let is_fixed_load = is_invariant_load(body, inst)
            || matches!(body.op(inst), Op::Load(access) if access.is_plain() && body.flags(inst).contains(Flags::NOCLOBBER));
        let levels = match can_speculate(body, inst) {
            true => MAX_LEVELS,
            false => usize::from(is_certain && (is_fixed_load || is_pure(body, inst))),
        };
        let can_leave =
            |&each: &Loop| body.operands(inst).iter().all(|&operand| self.is_available_before(body, each, operand));
        let outermost = self
            .loops
            .around(block)
            .take(levels)
            .take_while(can_leave)
            .filter(|&each| self.preheaders[each].is_some())
            .last();
        let Some(outermost) = outermost else { return false };
        let is_scalar_test = matches!(body.op(inst), Op::ICmp(_)) && self.bank(inst) == 0;
        if cost(body, inst) == 0 || is_scalar_test {
            let is_shallow = body
                .operands(inst)
                .iter()
                .flat_map(|&operand| self.free[operand].map(|_| body.operands(operand)))
                .flatten()
                .all(|&inner| self.free[inner].is_none());
            if is_shallow {
                self.free[inst] = Some(outermost);
                return false;
            }
        }
        let mut spent = self.spent[outermost];
        spent[self.bank(inst)] += dwords(body, inst) as i32;
        for &operand in body
            .operands(inst)
            .iter()
            .filter(|&&operand| self.uses[operand] == 1 && !body.is_constant(operand) && self.free[operand].is_none())
        {
            spent[self.bank(operand)] -= dwords(body, operand) as i32;
        }
        if spent.iter().zip(BUDGETS).any(|(&spent, budget)| spent > budget) {
            return false;
        }
        self.spent[outermost] = spent;
        self.lift(body, inst, outermost);
        true
    }

    /// 0 for a scalar register or a lane mask, 1 for a vector register.
    fn bank(&self, value: Value) -> usize {
        usize::from(self.spreads[value] == Spread::Divergent)
    }

    fn is_available_before(&self, body: &Body, of: Loop, value: Value) -> bool {
        super::is_invariant(body, self.loops, of, value)
            || self.free[value].is_some_and(|leaves| self.loops.encloses(leaves, of))
    }

    /// Chains of free instructions are at most two long, which bounds the recursion.
    fn lift(&mut self, body: &mut Body, inst: Value, out_of: Loop) {
        for index in 0..body.operands(inst).len() {
            let operand = body.operand(inst, index);
            if !super::is_invariant(body, self.loops, out_of, operand) {
                self.lift(body, operand, out_of);
            }
        }
        let before = self.preheaders[out_of].expect("only loops with a preheader are chosen");
        body.insert(inst, Position::Before(body.terminator(before)));
    }
}
