//! Moving values between lanes, voting, and computing in lanes that control flow has switched off.

use gcnc_ir::families::CrossLane;
use gcnc_ir::{FloatPredicate, IntPredicate, Result, Type};
use gcnc_mir::{Pseudo, RegOperand};
use gcnc_target::{Control, Dpp16, Features, Modifiers, Opcode, Reg, WaveSize};
use smallvec::SmallVec;

use crate::graph::{Input, IntCond, Machine, Node, Nodes, Output, Sign};
use crate::translate::Translator;

/// The number that `llvm.amdgcn.icmp` has for the first of [`IntPredicate::ALL`].
const FIRST_INT_PREDICATE: u32 = 32;

impl Translator<'_> {
    pub(super) fn cross_lane_intrinsic(&mut self, intrinsic: CrossLane) -> Result<()> {
        use CrossLane::*;
        match intrinsic {
            MbcntLo | MbcntHi => self.count_lower_lanes(intrinsic == MbcntHi),
            Ballot => {
                let mask = self.argument(0);
                self.yield_ballot(mask);
            }
            ICmp | FCmp => self.compare_lanes()?,
            InverseBallot => {
                let number = self.argument(0);
                let number = self.g.first_lane(number);
                let number = self.with_dwords(number, self.target.wave.dwords());
                let mask = self.g.inverse_ballot(number);
                self.yield_node(mask);
            }
            WqmVote => self.vote_in_quads(),
            SBitReplicate => self.scalar_operation(Opcode::SBitreplicateB64B32, Opcode::SBitreplicateB64B32)?,
            SQuadMask => self.scalar_operation(Opcode::SQuadmaskB32, Opcode::SQuadmaskB64)?,
            SWqm => self.scalar_operation(Opcode::SWqmB32, Opcode::SWqmB64)?,
            ReadFirstLane => self.each_dword(&[0], |t, words| t.g.first_lane(words[0]))?,
            ReadLane => self.read_lane()?,
            WriteLane => self.write_lane()?,
            MovDpp => self.dpp(0, 0)?,
            UpdateDpp => self.dpp(0, 1)?,
            MovDpp8 if self.target.has(Features::DPP8) => {
                let [a, b, c, _] = self.immediate(1).to_le_bytes();
                let mods = Modifiers::with_control(Control::Dpp8 { selectors: [a, b, c], fetch_inactive: false });
                self.move_each_dword(Machine::new(Opcode::VMovB32).mods(mods), &[0])?;
            }
            MovDpp8 => return Err(self.refuse_on_processor("")),
            Permlane16 => self.permute_rows(Opcode::VPermlane16B32, 2)?,
            PermlaneX16 => self.permute_rows(Opcode::VPermlanex16B32, 2)?,
            Permlane16Var => self.permute_rows(Opcode::VPermlane16VarB32, 1)?,
            PermlaneX16Var => self.permute_rows(Opcode::VPermlanex16VarB32, 1)?,
            Permlane64 => self.move_each_dword(self.machine(Opcode::VPermlane64B32)?, &[0])?,
            Permlane16Swap => self.swap_rows(Opcode::VPermlane16SwapB32)?,
            Permlane32Swap => self.swap_rows(Opcode::VPermlane32SwapB32)?,
            DsSwizzle => {
                let pattern = Modifiers::with_simm16(self.immediate(1) as u16);
                self.move_each_dword(self.machine(Opcode::DsSwizzleB32)?.mods(pattern), &[0])?;
            }
            DsPermute => self.move_each_dword(self.machine(Opcode::DsPermuteB32)?, &[0, 1])?,
            DsBpermute => self.move_each_dword(self.machine(Opcode::DsBpermuteB32)?, &[0, 1])?,
            DsBpermuteFi => self.move_each_dword(self.machine(Opcode::DsBpermuteFiB32)?, &[0, 1])?,
            SetInactive => self.move_each_dword(Machine::new(Pseudo::SetInactive), &[0, 1])?,
            Wqm => self.compute_in(Pseudo::Wqm)?,
            SoftWqm => self.compute_in(Pseudo::SoftWqm)?,
            StrictWqm => self.compute_in(Pseudo::StrictWqm)?,
            StrictWwm => self.compute_in(Pseudo::Wwm)?,
        }
        Ok(())
    }

    fn count_lower_lanes(&mut self, in_high_half: bool) {
        let (mask, base) = (self.argument(0), self.argument(1));
        let is_wave32 = self.target.wave == WaveSize::Wave32;
        if in_high_half && is_wave32 {
            return self.yield_node(base);
        }
        let largest_base = self.g.as_const(base).unwrap_or((1 << self.g.known(base).unsigned_bits()) - 1);
        let largest = largest_base + if in_high_half || is_wave32 { 31 } else { 32 };
        let opcode = if in_high_half { Opcode::VMbcntHiU32B32 } else { Opcode::VMbcntLoU32B32 };
        let output = Output::divergent(1).within(64 - largest.leading_zeros());
        let count = self.g.emit(Machine::new(opcode).output(output).inputs([mask, base]));
        self.yield_node(count);
    }

    fn yield_ballot(&mut self, mask: Node) {
        let number = self.g.ballot(mask);
        let number = self.with_dwords(number, (self.body.ty(self.inst).bits() / 32) as u8);
        self.yield_node(number);
    }

    fn with_dwords(&mut self, number: Node, dwords: u8) -> Node {
        self.g.resize(Sign::Unsigned, number, self.g.ty(number).bits(), dwords)
    }

    /// As in LLVM, a number that is no predicate gives an undefined result.
    fn compare_lanes(&mut self) -> Result<()> {
        let (ty, code) = (self.body.ty(self.body.operand(self.inst, 0)), self.immediate(2));
        let (a, b) = (self.argument(0), self.argument(1));
        let mask = match ty {
            Type::Float(format) => FloatPredicate::ALL.get(code as usize).map(|&predicate| {
                let (a, b) = (self.g.promote(a, format), self.g.promote(b, format));
                self.g.float_compare(predicate.into(), self.g.working_format(format), a, b)
            }),
            Type::Int(bits) => {
                IntPredicate::ALL.get(code.wrapping_sub(FIRST_INT_PREDICATE) as usize).map(|&predicate| {
                    crate::expand::Int::new(bits.into()).compare(&mut self.g, IntCond::from(predicate), a, b)
                })
            }
            _ => return Err(self.refuse(" on a vector")),
        };
        match mask {
            Some(mask) => self.yield_ballot(mask),
            None => {
                let parts = self.undefined(self.body.ty(self.inst));
                self.define(self.inst, &parts);
            }
        }
        Ok(())
    }

    fn vote_in_quads(&mut self) {
        let mut mask = self.argument(0);
        if self.g.is_divergent(mask) {
            let (number, dwords) = (self.g.ballot(mask), self.target.wave.dwords());
            let opcode = if dwords == 1 { Opcode::SWqmB32 } else { Opcode::SWqmB64 };
            let quads = self.g.emit(Machine::new(opcode).output(Output::scalar(dwords)).input(Input::Scalar(number)));
            mask = self.g.inverse_ballot(quads);
        }
        self.yield_node(mask);
    }

    fn scalar_operation(&mut self, narrow: Opcode, wide: Opcode) -> Result<()> {
        let dwords = (self.body.ty(self.inst).bits() / 32) as u8;
        let machine = self.machine(if dwords == 1 { narrow } else { wide })?.output(Output::scalar(dwords));
        let source = self.scalar_argument(0);
        let result = self.g.emit(machine.input(source));
        self.yield_node(result);
        Ok(())
    }

    /// An operand that the scalar unit reads: a constant, or else the first active lane's value.
    pub(super) fn scalar_argument(&mut self, index: usize) -> Input {
        let node = self.argument(index);
        self.scalar_source(node)
    }

    pub(super) fn scalar_source(&self, node: Node) -> Input {
        if self.g.as_const(node).is_some() { Input::Value(node) } else { Input::Scalar(node) }
    }

    fn read_lane(&mut self) -> Result<()> {
        let machine = self.machine(Opcode::VReadlaneB32)?.output(Output::scalar(1));
        let lane = self.scalar_argument(1);
        self.each_dword(&[0], |t, words| match t.g.as_const(words[0]) {
            Some(_) => words[0],
            None => t.g.emit(machine.clone().input(Input::Vector(words[0])).input(lane)),
        })
    }

    fn write_lane(&mut self) -> Result<()> {
        let mut machine = self.machine(Opcode::VWritelaneB32)?.output(Output::divergent(1));
        let mut lane = self.scalar_argument(1);
        // M0 does not count against the constant bus.
        let selector = self.argument(1);
        if self.target.processor.constant_bus_limit < 2 && !matches!(self.g.as_const(selector), Some(0..64)) {
            machine = machine.input(Input::M0(selector));
            lane = RegOperand::phys(Reg::M0, 1).into();
        }
        self.each_dword(&[0, 2], |t, words| {
            t.g.emit(machine.clone().inputs([t.scalar_source(words[0]), lane, Input::Vector(words[1])]))
        })
    }

    /// The controls follow the operand `source`. Lanes that are not written keep the operand `old`.
    fn dpp(&mut self, old: usize, source: usize) -> Result<()> {
        let [control, row_mask, bank_mask] = [1, 2, 3].map(|index| self.immediate(source + index));
        if !self.target.has(Features::DPP) {
            return Err(self.refuse_on_processor(""));
        }
        let Some(control) = u16::try_from(control).ok().filter(|&control| self.target.has_dpp_control(control)) else {
            return Err(self.refuse_on_processor(format_args!(" with the control {control:#x}")));
        };
        let (row_mask, bank_mask, bound_ctrl) = (row_mask as u8 & 0xf, bank_mask as u8 & 0xf, self.flag(source + 4));
        let dpp = Dpp16 { control, row_mask, bank_mask, bound_ctrl, fetch_inactive: false };
        let writes_all = bound_ctrl && row_mask & bank_mask == 0xf;
        let keeps_old = !writes_all && !self.body.is_undefined(self.body.operand(self.inst, old));
        let machine = Machine::new(Opcode::VMovB32).mods(Modifiers::with_control(Control::Dpp16(dpp)));
        self.move_each_dword(machine, &[source, old][..1 + usize::from(keeps_old)])
    }

    /// `old, source`, then `selectors` operands, then whether to fetch from inactive lanes and whether to bound.
    fn permute_rows(&mut self, opcode: Opcode, selectors: usize) -> Result<()> {
        let op_sel = u8::from(self.flag(2 + selectors)) | u8::from(self.flag(3 + selectors)) << 1;
        let machine =
            self.machine(opcode)?.output(Output::divergent(1)).mods(Modifiers { op_sel, ..Modifiers::default() });
        let selectors: SmallVec<[Input; 2]> = match selectors {
            1 => [Input::Vector(self.argument(2))].into_iter().collect(),
            _ => [self.scalar_argument(2), self.scalar_argument(3)].into(),
        };
        self.each_dword(&[1, 0], |t, words| {
            let with_source = machine.clone().input(Input::Vector(words[0]));
            t.g.emit(with_source.inputs(selectors.iter().copied()).input(Input::Vector(words[1])))
        })
    }

    /// The two values that trade rows, then whether to fetch from inactive lanes and whether to bound.
    fn swap_rows(&mut self, opcode: Opcode) -> Result<()> {
        let op_sel = u8::from(self.flag(2)) | u8::from(self.flag(3)) << 1;
        let machine = self.machine(opcode)?.mods(Modifiers { op_sel, ..Modifiers::default() });
        let sources = [1, 0].map(|index| Input::Vector(self.argument(index)));
        let first = self.g.emit(machine.output(Output::divergent(1)).output(Output::divergent(1)).inputs(sources));
        self.define(self.inst, &[first, self.g.output(first, 1)]);
        Ok(())
    }

    fn compute_in(&mut self, mode: Pseudo) -> Result<()> {
        self.each_dword(&[0], |t, words| {
            t.g.emit(Machine::new(mode).output(Output::vector(1)).input(Input::Vector(words[0])))
        })
    }

    /// Runs `machine` on each dword of the `operands`, all in VGPRs.
    fn move_each_dword(&mut self, machine: Machine, operands: &[usize]) -> Result<()> {
        let machine = machine.output(Output::divergent(1));
        self.each_dword(operands, |t, words| t.g.emit(machine.clone().inputs(words.iter().copied().map(Input::Vector))))
    }

    /// Defines the instruction dword by dword, from `operands` that have its type.
    fn each_dword(&mut self, operands: &[usize], mut step: impl FnMut(&mut Self, &[Node]) -> Node) -> Result<()> {
        let rows = operands.iter().map(|&index| self.argument_bits(index)).collect::<Result<Nodes>>()?;
        let mut results = Nodes::new();
        for offset in 0..self.g.dwords(rows[0]) {
            let words: Nodes = rows.iter().map(|&row| self.g.part(row, offset, 1)).collect();
            results.push(step(self, &words));
        }
        let bits = self.g.tuple(&results);
        self.yield_bits(bits);
        Ok(())
    }
}
