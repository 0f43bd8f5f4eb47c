//! Presents a straight line of instructions to `regalloc2`'s backtracking allocator, Ion.
//!
//! No value that Ion sees crosses a block or a change of EXEC, so the line needs no control flow.

use regalloc2::{
    Algorithm, Block, Inst, InstRange, MachineEnv, Operand, Output, PReg, PRegSet, RegClass, RegallocOptions, VReg,
};

/// The last register of `Int` stands for "invalid".
const CLASS: RegClass = RegClass::Float;
/// The most registers that Ion can choose among at once.
pub const MAX_REGISTERS: u16 = 64;

#[derive(Default)]
pub struct Line {
    operands: Vec<Operand>,
    /// Where the operands of each instruction end.
    ends: Vec<u32>,
    vreg_count: usize,
}

pub fn preg(index: u16) -> PReg {
    PReg::new(index.into(), CLASS)
}

impl Line {
    pub fn new_vreg(&mut self) -> VReg {
        self.vreg_count += 1;
        VReg::new(self.vreg_count - 1, CLASS)
    }

    /// Adds an operand to the instruction that is open, and returns its index in [`Output::allocs`].
    pub fn add(&mut self, operand: Operand) -> usize {
        self.operands.push(operand);
        self.operands.len() - 1
    }

    pub fn close_inst(&mut self) {
        self.ends.push(self.operands.len() as u32);
    }

    /// Allocates the registers of this mask.
    pub fn run(mut self, registers: u64) -> Option<Output> {
        self.close_inst();
        let mut offered = PRegSet::empty();
        (0..MAX_REGISTERS).filter(|index| (registers >> index) & 1 != 0).for_each(|index| offered.add(preg(index)));
        let environment = MachineEnv {
            preferred_regs_by_class: [PRegSet::empty(), offered, PRegSet::empty()],
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let options =
            RegallocOptions { algorithm: Algorithm::Ion, validate_ssa: cfg!(debug_assertions), verbose_log: false };
        regalloc2::run(&self, &environment, &options).ok()
    }
}

impl regalloc2::Function for Line {
    fn num_insts(&self) -> usize {
        self.ends.len()
    }

    fn num_blocks(&self) -> usize {
        1
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, _: Block) -> InstRange {
        InstRange::new(Inst::new(0), Inst::new(self.ends.len()))
    }

    fn block_succs(&self, _: Block) -> &[Block] {
        &[]
    }

    fn block_preds(&self, _: Block) -> &[Block] {
        &[]
    }

    fn block_params(&self, _: Block) -> &[VReg] {
        &[]
    }

    fn is_ret(&self, inst: Inst) -> bool {
        inst.index() + 1 == self.ends.len()
    }

    fn is_branch(&self, _: Inst) -> bool {
        false
    }

    fn branch_blockparams(&self, _: Block, _: Inst, _: usize) -> &[VReg] {
        &[]
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        let start = inst.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.operands[start as usize..self.ends[inst.index()] as usize]
    }

    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.vreg_count
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
