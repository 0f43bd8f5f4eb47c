//! Random functions in lowered SSA form, with every kind of constraint and of control flow.

use fastrand::Rng;
use gcnc_mir::Loc;
use gcnc_mir::*;
use gcnc_target::{Align, Opcode, Reg, Target, WaveSize};

pub struct Builder {
    pub function: Function,
    random: Rng,
    block: Block,
    /// The values that dominate the current instruction.
    values: Vec<RegOperand>,
    inst_count: u32,
}

pub fn generate(seed: u64) -> Function {
    let mut random = Rng::with_seed(seed);
    let targets = [("gfx1010", ""), ("gfx1010", "+wavefrontsize64"), ("tahiti", ""), ("gfx1100", ""), ("gfx1201", "")];
    let (processor, attributes) = random.choice(targets).unwrap();
    let convention = random.choice([Convention::Kernel, Convention::Callable, Convention::CallableGfx]).unwrap();
    let mut builder = Builder::new(processor, attributes, convention);
    let function = &mut builder.function;
    function.budget.sgprs = random.choice([16, 24, 48, 104]).unwrap();
    function.budget.vgprs = random.choice([10, 16, 24, 64, 256]).unwrap();
    function.frame.size = random.choice([0, 0, 20, 4090, 9000]).unwrap();
    function.frame.align = Align::from_log2(random.choice([2, 2, 6]).unwrap());
    function.frame.has_calls = random.u8(..3) == 0;
    builder.random = random;

    let inputs = [(Reg::sgpr(4), 2), (Reg::sgpr(6), 1), (Reg::vgpr(0), 1), (Reg::vgpr(1), 2)];
    let inputs = builder.enter(&inputs);
    builder.values = inputs;
    // Enough scalars, now and then, to fill every lane that is set aside for them.
    let scalars = builder.random.choice([0, 0, 0, 12]).unwrap();
    if scalars > 0 && convention == Convention::CallableGfx {
        // It saves up to 72 SGPRs in lanes too. Ten VGPRs cannot hold those beside the rest, and the function is
        // refused.
        builder.function.budget.vgprs = builder.function.budget.vgprs.max(16);
    }
    let loads: Vec<_> = (0..scalars).map(|_| builder.scalar_load(Opcode::SLoadDwordx16, 16)).collect();
    builder.values.extend(&loads);
    builder.region(3);
    for value in builder.values.clone().into_iter().rev().step_by(2).chain(loads) {
        (0..value.dwords).for_each(|dword| builder.store(value.part(dword, 1)));
    }
    let results = if convention.is_entry() { vec![] } else { builder.arguments() };
    builder.leave(results)
}

impl Builder {
    pub fn new(processor: &str, attributes: &str, convention: Convention) -> Self {
        let target = Target::parse("amdgcn-amd-amdhsa", processor, attributes).unwrap();
        let mut function =
            Function::new(target, convention, RegisterBudget { sgprs: 104, vgprs: 256, agprs: 0, useful_waves: 10 });
        let descriptor = DescriptorSource::Preloaded;
        function.scratch_setup = Some(ScratchSetup { descriptor, wave_offset: Reg::sgpr(7), flat_base: None });
        let block = function.new_block();
        function.layout.push(block);
        Self { function, random: Rng::with_seed(0), block, values: Vec::new(), inst_count: 0 }
    }

    pub fn enter(&mut self, inputs: &[(Reg, u8)]) -> Vec<RegOperand> {
        let class = |first: Reg, dwords| RegClass { file: first.file(), dwords };
        let values: Vec<_> =
            inputs.iter().map(|&(first, dwords)| self.function.new_reg(class(first, dwords))).collect();
        self.push(Pseudo::Entry, values.iter().zip(inputs).map(|(value, input)| value.def().fixed_to(input.0).into()));
        values
    }

    pub fn leave(mut self, results: Vec<Operand>) -> Function {
        if self.function.convention.is_entry() {
            self.push(Opcode::SEndpgm, []);
        } else {
            self.push(Pseudo::Return, [RegOperand::from(Frame::RETURN_ADDRESS).into()].into_iter().chain(results));
        }
        self.function
    }

    pub fn push(&mut self, op: impl Into<Op>, operands: impl IntoIterator<Item = Operand>) -> &mut Inst {
        self.inst_count += 1;
        self.function.blocks[self.block]
            .insts
            .push_mut(Inst { loc: Loc::from_u32(self.inst_count), ..Inst::new(op, operands) })
    }

    pub fn define(&mut self, op: impl Into<Op>, class: RegClass, sources: &[Operand]) -> RegOperand {
        let result = self.function.new_reg(class);
        self.push(op, [result.def().into()].into_iter().chain(sources.iter().copied()));
        result
    }

    /// Part of a value that exists, or else a new tuple of such parts.
    fn pick(&mut self, class: RegClass) -> Operand {
        let fits = |it: &&RegOperand| self.function.file(**it) == class.file && it.dwords >= class.dwords;
        let candidates: Vec<_> = self.values.iter().filter(fits).copied().collect();
        match self.random.choice(candidates) {
            Some(value) if class.dwords == 1 || self.random.bool() => {
                value.part(self.random.u8(..=value.dwords - class.dwords), class.dwords).into()
            }
            _ => {
                let parts: Vec<_> = (0..class.dwords).map(|_| self.copied(RegClass { dwords: 1, ..class })).collect();
                self.define(Pseudo::RegSequence, class, &parts).into()
            }
        }
    }

    /// Anything that a copy or a PHI may read.
    fn copied(&mut self, class: RegClass) -> Operand {
        match self.random.u8(..8) {
            0 if class.dwords <= 2 => Operand::Imm(self.random.i64(-20..100)),
            1 => self.pick(RegClass::scalar(class.dwords)),
            _ => self.pick(class),
        }
    }

    fn vector(&mut self, dwords: u8) -> Operand {
        self.pick(RegClass::vector(dwords))
    }

    fn any_class(&mut self) -> RegClass {
        let dwords = self.random.choice([1, 1, 1, 2, 4]).unwrap();
        if self.random.u8(..3) == 0 { RegClass::scalar(dwords) } else { RegClass::vector(dwords) }
    }

    fn scalar_load(&mut self, opcode: Opcode, dwords: u8) -> RegOperand {
        let base = self.pick(RegClass::scalar(2));
        self.define(opcode, RegClass::scalar(dwords), &[base, Operand::Off])
    }

    pub fn store(&mut self, value: RegOperand) {
        let data = self.define(Pseudo::Copy, RegClass::vector(1), &[value.into()]);
        self.push(Opcode::Exp, [data.into(), Operand::Off, Operand::Off, Operand::Off]);
    }

    fn arguments(&mut self) -> Vec<Operand> {
        let places = (0..self.random.u16(1..5)).map(Reg::vgpr).chain((16..self.random.u16(16..20)).map(Reg::sgpr));
        let class = |reg: Reg| RegClass { file: reg.file(), dwords: 1 };
        places.map(|reg| self.pick(class(reg)).reg().unwrap().fixed_to(reg).into()).collect()
    }

    fn mask(&mut self) -> RegOperand {
        let sources = [self.vector(1), self.vector(1)];
        self.define(Opcode::VCmpEqU32, self.function.mask_class(), &sources)
    }

    fn region(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..4 + 4 * depth) {
            match self.random.u8(..16) {
                0 | 1 if depth > 0 => self.divergent_branch(depth - 1),
                2 if depth > 0 => self.uniform_branch(depth - 1),
                3 if depth > 0 => self.divergent_loop(depth - 1),
                _ => {
                    let value = self.value();
                    self.values.push(value);
                }
            }
        }
    }

    fn value(&mut self) -> RegOperand {
        let (vector, scalar) = (RegClass::vector(1), RegClass::scalar(1));
        let (op, class, sources): (Op, _, _) = match self.random.u8(..14) {
            0 => (Opcode::VMovB32.into(), vector, vec![Operand::Imm(self.random.i32(..).into())]),
            1 => (Opcode::SMovB32.into(), scalar, vec![Operand::Imm(self.random.i32(..).into())]),
            2 => (Opcode::VFmacF32.into(), vector, vec![self.pick(scalar), self.vector(1), self.vector(1)]),
            3 => (Opcode::VFmaF32.into(), vector, vec![self.vector(1), self.vector(1), self.vector(1)]),
            4 => (Opcode::VCndmaskB32.into(), vector, vec![self.vector(1), self.vector(1), self.mask().into()]),
            5 => (Opcode::VAddF64.into(), RegClass::vector(2), vec![self.vector(2), self.pick(RegClass::scalar(2))]),
            6 => {
                (Opcode::VMqsadU32U8.into(), RegClass::vector(4), vec![self.vector(2), self.vector(1), self.vector(4)])
            }
            12 => (Opcode::VMulF64.into(), RegClass::vector(2), vec![self.pick(RegClass::scalar(2)); 2]),
            7 => (Opcode::SMulI32.into(), scalar, vec![self.pick(scalar), self.pick(scalar)]),
            8 => return self.scalar_load(Opcode::SLoadDwordx4, 4),
            9 => {
                let class = self.any_class();
                (Pseudo::Copy.into(), class, vec![self.copied(class)])
            }
            11 if self.random.u8(..4) == 0 => return self.whole_wave_value(),
            10 if self.function.frame.has_calls => {
                let result = self.function.new_reg(RegClass::vector(2));
                let head = [result.def().fixed_to(Reg::vgpr(0)).into(), self.pick(RegClass::scalar(2))];
                let (arguments, is_gfx) = (self.arguments(), self.random.bool());
                self.push(Pseudo::Call, head.into_iter().chain(arguments)).flags.set(InstFlags::CALLS_GFX, is_gfx);
                return result;
            }
            _ => {
                let stored = self.vector(1).reg().unwrap();
                self.store(stored);
                (Opcode::VAddF32.into(), vector, vec![self.vector(1), self.vector(1)])
            }
        };
        self.define(op, class, &sources)
    }

    /// Computes in every lane, and later reads one that is switched off.
    fn whole_wave_value(&mut self) -> RegOperand {
        let (vector, exec) = (RegClass::vector(1), self.function.exec());
        let (active, enter) = (self.vector(1), self.wide(Opcode::SOrSaveexecB32, Opcode::SOrSaveexecB64));
        let seed = self.pick(RegClass::scalar(1));
        let saved = self.define(enter, self.function.mask_class(), &[Operand::Imm(-1)]);
        let start = self.function.blocks[self.block].insts.len() - 1;
        let filled = self.define(Opcode::VMovB32, vector, &[seed]);
        let mixed = self.define(Opcode::VCndmaskB32, vector, &[filled.into(), active, saved.into()]);
        self.function.blocks[self.block].insts[start..].iter_mut().for_each(|it| it.flags = InstFlags::WHOLE_WAVE);
        self.push(Pseudo::Copy, [exec.def().into(), saved.into()]);
        let copy = self.define(Pseudo::Copy, vector, &[mixed.into()]);
        self.store(copy);
        self.define(Opcode::VReadlaneB32, RegClass::scalar(1), &[filled.into(), Operand::Imm(5)])
    }

    fn wide(&self, narrow: Opcode, wide: Opcode) -> Opcode {
        if self.function.target.wave == WaveSize::Wave32 { narrow } else { wide }
    }

    fn on_exec(&mut self, opcode: Opcode, mask: RegOperand, flags: InstFlags) {
        let exec = self.function.exec();
        self.push(opcode, [exec.def(), exec, mask].map(Operand::Reg)).flags = flags;
    }

    fn restore(&mut self, saved: RegOperand) {
        self.on_exec(self.wide(Opcode::SOrB32, Opcode::SOrB64), saved, InstFlags::RESTORES_EXEC);
    }

    fn define_flagged(&mut self, opcode: Opcode, sources: &[Operand], flags: InstFlags) -> RegOperand {
        let result = self.define(opcode, self.function.mask_class(), sources);
        self.function.blocks[self.block].insts.last_mut().unwrap().flags = flags;
        result
    }

    /// Ends the block, goes on in `next`, and returns the block that was ended.
    fn jump(&mut self, conditional: Option<(Opcode, Block)>, target: Block, next: Block) -> Block {
        for (opcode, target) in conditional.into_iter().chain([(Opcode::SBranch, target)]) {
            self.push(opcode, [target.into()]);
            self.function.blocks[self.block].successors.push(target);
        }
        self.function.layout.push(next);
        std::mem::replace(&mut self.block, next)
    }

    fn phi_classes(&mut self) -> Vec<RegClass> {
        (0..self.random.u8(..4)).map(|_| self.any_class()).collect()
    }

    fn inputs(&mut self, classes: &[RegClass]) -> Vec<Operand> {
        classes.iter().map(|&class| self.copied(class)).collect()
    }

    /// A region whose values are not seen after it, but through the PHI inputs that it returns.
    fn side(&mut self, depth: u32, classes: &[RegClass]) -> Vec<Operand> {
        let outer = self.values.len();
        self.region(depth);
        let inputs = self.inputs(classes);
        self.values.truncate(outer);
        inputs
    }

    fn phis(&mut self, classes: &[RegClass], one: (&[Operand], Block), other: (&[Operand], Block)) -> Vec<RegOperand> {
        let sources = |index: usize| [one.0[index], one.1.into(), other.0[index], other.1.into()];
        classes.iter().enumerate().map(|(index, &class)| self.define(Pseudo::Phi, class, &sources(index))).collect()
    }

    fn uniform_branch(&mut self, depth: u32) {
        let ([body, join], classes) = ([(); 2].map(|()| self.function.new_block()), self.phi_classes());
        let skipped = self.inputs(&classes);
        let sources = [(); 2].map(|()| self.pick(RegClass::scalar(1)));
        self.push(Opcode::SCmpEqU32, sources);
        let head = self.jump(Some((Opcode::SCbranchScc1, join)), body, body);
        let taken = self.side(depth, &classes);
        let tail = self.jump(None, join, join);
        let merged = self.phis(&classes, (&skipped, head), (&taken, tail));
        self.values.extend(merged);
    }

    fn divergent_branch(&mut self, depth: u32) {
        let ([first, middle], classes) = ([(); 2].map(|()| self.function.new_block()), self.phi_classes());
        let (xor, exec) = (self.wide(Opcode::SXorB32, Opcode::SXorB64), self.function.exec().into());
        let (has_else, mut skipped) = (self.random.bool(), self.inputs(&classes));
        for (input, class) in skipped.iter_mut().zip(&classes).filter(|it| has_else && it.1.file.is_per_lane()) {
            *input = Operand::Undef { dwords: class.dwords };
        }
        let condition = self.mask().into();
        let all = self.define_flagged(
            self.wide(Opcode::SAndSaveexecB32, Opcode::SAndSaveexecB64),
            &[condition],
            InstFlags::TERMINATOR,
        );
        let mut saved = self.define_flagged(xor, &[exec, all.into()], InstFlags::TERMINATOR);
        let head = self.jump(Some((Opcode::SCbranchExecz, middle)), first, first);
        let taken = self.side(depth, &classes);
        let tail = self.jump(None, middle, middle);
        let mut merged = self.phis(&classes, (&skipped, head), (&taken, tail));
        if has_else {
            let [second, join] = [(); 2].map(|()| self.function.new_block());
            let swap = self.wide(Opcode::SOrSaveexecB32, Opcode::SOrSaveexecB64);
            saved = self.define_flagged(swap, &[saved.into()], InstFlags::RESTORES_EXEC);
            if self.random.u8(..4) == 0 {
                let value = self.value();
                self.values.push(value);
            }
            for (value, class) in merged.iter_mut().zip(&classes) {
                if *class == RegClass::vector(1) && self.random.u8(..4) == 0 {
                    *value = self.define(Opcode::VMovB32, *class, &[Operand::Imm(77)]);
                }
            }
            self.on_exec(xor, saved, InstFlags::TERMINATOR | InstFlags::ENTERS_ELSE);
            self.jump(Some((Opcode::SCbranchExecz, join)), second, second);
            let taken = self.side(depth, &classes);
            let tail = self.jump(None, join, join);
            let passed: Vec<_> = merged.into_iter().map(Operand::Reg).collect();
            merged = self.phis(&classes, (&passed, middle), (&taken, tail));
        }
        self.restore(saved);
        self.values.extend(merged);
    }

    /// Each lane shifts a counter up until it passes that lane's limit.
    fn divergent_loop(&mut self, depth: u32) {
        let (vector, mask) = (RegClass::vector(1), self.function.mask_class());
        let ([header, exit], carried) = ([(); 2].map(|()| self.function.new_block()), self.phi_classes());
        let seed = self.vector(1);
        let limit = self.define(Opcode::VAndB32, vector, &[Operand::Imm(7), seed]);
        let classes = [&[vector, mask][..], &carried].concat();
        let initial = [vec![Operand::Imm(1), Operand::Imm(0)], self.inputs(&carried)].concat();
        let before = self.jump(None, header, header);
        let phis = self.phis(&classes, (&initial, before), (&initial, before));
        self.values.extend(&phis[2..]);
        self.region(depth);

        let counter = self.define(Opcode::VLshlrevB32, vector, &[Operand::Imm(1), phis[0].into()]);
        let done = self.define(Opcode::VCmpLeU32, mask, &[limit.into(), counter.into()]);
        let left = self.define(self.wide(Opcode::SOrB32, Opcode::SOrB64), mask, &[done.into(), phis[1].into()]);
        let next = [vec![counter.into(), left.into()], self.inputs(&carried)].concat();
        self.on_exec(self.wide(Opcode::SAndn2B32, Opcode::SAndn2B64), left, InstFlags::TERMINATOR);
        let latch = self.jump(Some((Opcode::SCbranchExecnz, header)), exit, exit);
        for (phi, input) in self.function.blocks[header].insts.iter_mut().zip(next) {
            phi.operands[3..].copy_from_slice(&[input, latch.into()]);
        }
        self.restore(left);
    }
}
