//! Moves the sums of matrix products to AGPRs, and copies between the two vector files where an operand needs it.
//!
//! ```text
//! %sum:v = PHI %zero, %next            %sum:a = PHI %zero_a, %next
//! %next:v = v_mfma %x, %y, %sum   =>   %next:a = v_mfma %x, %y, %sum
//! ...                                  ...
//! v_add_f32 %next, ...                 %copy:v = v_accvgpr_read_b32 %next
//!                                      v_add_f32 %copy, ...
//! ```
//!
//! Afterwards PHIs and tuples have all their inputs in their own file, so allocation never moves between the two.

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_graph::Groups;
use gcnc_mir::{Block, Function, Inst, Loc, Op, Operand, Operands, Pseudo, RegClass, RegOperand, VReg};
use gcnc_target::{Effects, Features, Opcode, Reg, RegFile, Role, Traits, Unit, ValueType};
use rustc_hash::FxHashMap;

/// Returns whether the function uses AGPRs.
pub(super) fn place(function: &mut Function) -> bool {
    let promoted = super::sums::choose_for_agprs(function);
    promoted.iter().for_each(|vreg| function.vregs[vreg].file = RegFile::Accumulator);
    if !function.vregs.values().any(|class| class.file == RegFile::Accumulator) {
        return false;
    }
    let mut copier = Copier {
        contents: contents(function),
        function,
        promoted,
        copies: FxHashMap::default(),
        insts: Vec::new(),
        loc: Loc::NONE,
    };
    copier.run();
    true
}

pub(super) fn is_product(inst: &Inst) -> bool {
    inst.info().is_some_and(|info| info.is(Traits::MFMA))
}

/// The index among a product's operands of the matrix that it adds to.
pub(super) fn addend_index(product: &Inst) -> Option<usize> {
    let info = product.info().filter(|_| is_product(product))?;
    Some(1 + info.use_index(Role::Old).or(info.use_index(Role::Src2))?)
}

/// For each tuple, and each constant or copy of an AGPR in a VGPR, the operand that each of its dwords came from.
pub(super) type Contents = SecondaryMap<VReg, Vec<Operand>>;

pub(super) fn contents(function: &Function) -> Contents {
    let is_agpr = |word: &Operand| word.reg().is_some_and(|reg| function.file(reg) == RegFile::Accumulator);
    let mut contents = Contents::new();
    for inst in function.insts() {
        let Some(result) = inst.defs().next().and_then(RegOperand::vreg) else { continue };
        let is_tuple = inst.is(Pseudo::RegSequence) && function.vregs[result].file.is_per_lane();
        let is_move = inst.is(Opcode::VMovB32) && !inst.mods.is_dpp();
        let is_alias = is_move && matches!(inst.sources(), [word] if is_agpr(word) || matches!(word, Operand::Imm(_)));
        if !is_tuple && !is_alias {
            continue;
        }
        let origin = |(&word, index): (&Operand, u8)| match word {
            // An SGPR may have changed by the time that a lane, having left its loop, reads the tuple.
            Operand::Reg(reg) if !function.file(reg).is_per_lane() => RegOperand::virt(result, 1).part(index, 1).into(),
            Operand::Reg(reg) => words_of(&contents, reg).first().copied().filter(is_agpr).unwrap_or(word),
            _ => word,
        };
        contents[result] = inst.sources().iter().zip(0..).map(origin).collect();
    }
    contents
}

pub(super) fn words_of(contents: &Contents, reg: RegOperand) -> Operands {
    match reg.register {
        gcnc_mir::Register::Virtual { vreg, offset } if !contents[vreg].is_empty() => {
            contents[vreg][offset.into()..][..reg.dwords.into()].into()
        }
        _ => (0..reg.dwords).map(|index| reg.read().part(index, 1).into()).collect(),
    }
}

struct Copier<'a> {
    function: &'a mut Function,
    /// The registers that selection took for VGPRs.
    promoted: EntitySet<VReg>,
    contents: Contents,
    /// The dwords that this block has read from AGPRs since EXEC last may have changed.
    copies: FxHashMap<RegOperand, RegOperand>,
    insts: Vec<Inst>,
    loc: Loc,
}

impl Copier<'_> {
    fn run(&mut self) {
        let phi_inputs = self.misplaced_phi_inputs();
        for block in self.function.layout.clone() {
            let first_terminator = self.function.blocks[block].first_terminator();
            let mut body = std::mem::take(&mut self.function.blocks[block].insts);
            let terminators = body.split_off(first_terminator);
            self.copies.clear();
            body.into_iter().for_each(|inst| self.fit_operands(inst));
            for &(source, copy) in &phi_inputs[block] {
                self.fill(copy, &words_of(&self.contents, source));
            }
            self.insts.extend(terminators);
            self.function.blocks[block].insts = std::mem::take(&mut self.insts);
        }
    }

    /// Gives each PHI input of the other file a new register, which its predecessor must fill from the old one.
    fn misplaced_phi_inputs(&mut self) -> Groups<Block, (RegOperand, RegOperand)> {
        let (function, mut copies) = (&mut *self.function, Vec::new());
        for block in function.layout.clone() {
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            for phi in insts.iter_mut().take_while(|inst| inst.is(Pseudo::Phi)) {
                let Some(file) = phi.defs().next().map(|result| function.file(result)) else { continue };
                for [input, from] in phi.operands[1..].as_chunks_mut().0 {
                    if let (Some(source), Some(from)) =
                        (input.reg().filter(|&reg| function.file(reg) != file), from.block())
                    {
                        let copy = function.new_reg(RegClass { file, dwords: source.dwords });
                        copies.push((from, (source, copy)));
                        *input = copy.into();
                    }
                }
            }
            function.blocks[block].insts = insts;
        }
        Groups::new(function.blocks.len(), &copies)
    }

    fn fit_operands(&mut self, mut inst: Inst) {
        self.loc = inst.loc;
        let result = inst.defs().next();
        if let Some(result) = result.filter(|_| inst.is(Pseudo::RegSequence)) {
            return self.fill(result.read(), inst.sources());
        }
        for index in 0..if inst.is(Pseudo::Phi) { 0 } else { inst.operands.len() } {
            let Some(reg) = inst.operands[index].reg().filter(|reg| !reg.is_def()) else { continue };
            let file = match result {
                Some(result) if addend_index(&inst) == Some(index) => self.function.file(result),
                _ if self.function.file(reg) == RegFile::Accumulator && !self.takes_agpr(&inst, index, reg) => {
                    RegFile::Vector
                }
                _ => continue,
            };
            // A product overwrites its addend, and writing constants again is cheaper than copying AGPRs.
            if self.function.file(reg) != file || file == RegFile::Accumulator && self.is_constant(reg) {
                let register = self.copy(reg, file).register;
                inst.operands[index] = RegOperand { register, ..reg }.into();
            }
        }
        if matches!(inst.op, Op::Pseudo(_)) && inst.has(Effects::SIDE_EFFECT) || self.function.writes_exec(&inst) {
            self.copies.clear();
        }
        self.insts.push(inst);
    }

    fn is_constant(&self, reg: RegOperand) -> bool {
        words_of(&self.contents, reg).iter().all(|word| matches!(word, Operand::Imm(_)))
    }

    fn takes_agpr(&self, inst: &Inst, index: usize, reg: RegOperand) -> bool {
        let Op::Machine(opcode) = inst.op else {
            let is_as_selected = reg.vreg().is_none_or(|vreg| !self.promoted.contains(vreg));
            let wants_vgpr =
                reg.fixed.is_some_and(Reg::is_vgpr) || !matches!(inst.op, Op::Pseudo(Pseudo::InlineAsm(_)));
            return is_as_selected && !wants_vgpr;
        };
        let (info, defs) = (opcode.info(), inst.explicit_defs().len());
        // All data and results of one access are in one file.
        let shares_file = info.unit() != Unit::Valu && (defs > 0 || info.use_index(Role::Data1).is_some());
        let described = info.use_info(index - defs).filter(|_| !shares_file);
        described.is_some_and(|described| self.function.target.operand_class(opcode, &described).allows_agpr())
    }

    fn copy(&mut self, source: RegOperand, file: RegFile) -> RegOperand {
        if source.dwords == 1 && file == RegFile::Vector {
            return self.read(source.read());
        }
        let copy = self.function.new_reg(RegClass { file, dwords: source.dwords });
        self.fill(copy, &words_of(&self.contents, source));
        copy
    }

    /// Defines `result` as the tuple of `words`, wherever those are.
    fn fill(&mut self, result: RegOperand, words: &[Operand]) {
        let file = self.function.file(result);
        let mut operands: Operands = [result.def().into()][..].into();
        for &word in words {
            let is_in_agpr = word.reg().is_some_and(|reg| self.function.file(reg) == RegFile::Accumulator);
            operands.push(match (word, file, is_in_agpr) {
                (Operand::Reg(reg), RegFile::Vector, true) => self.read(reg).into(),
                (Operand::Reg(_) | Operand::Imm(_), RegFile::Accumulator, false) => self.write(word).into(),
                _ => word,
            });
        }
        self.insts.push(Inst { operands, loc: self.loc, ..Inst::new(Pseudo::RegSequence, []) });
    }

    fn read(&mut self, agpr: RegOperand) -> RegOperand {
        if let Some(&copy) = self.copies.get(&agpr) {
            return copy;
        }
        let copy = self.push(Opcode::VAccvgprReadB32, RegFile::Vector, agpr.into());
        self.copies.insert(agpr, copy);
        copy
    }

    fn write(&mut self, word: Operand) -> RegOperand {
        let target = &self.function.target;
        let is_direct = match word {
            Operand::Imm(bits) => target.is_inline_constant(bits, ValueType::B32),
            _ => {
                target.has(Features::UNIFIED_VGPR_FILE)
                    || word.reg().is_some_and(|reg| self.function.file(reg).is_per_lane())
            }
        };
        let source = if is_direct { word } else { self.push(Opcode::VMovB32, RegFile::Vector, word).into() };
        self.push(Opcode::VAccvgprWriteB32, RegFile::Accumulator, source)
    }

    fn push(&mut self, opcode: Opcode, file: RegFile, source: Operand) -> RegOperand {
        let result = self.function.new_reg(RegClass { file, dwords: 1 });
        self.insts.push(Inst { loc: self.loc, ..Inst::new(opcode, [result.def().into(), source]) });
        result
    }
}
