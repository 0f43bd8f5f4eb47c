//! Emits the body of one function, which depends on no other.

use cranelift_entity::{EntityRef, SecondaryMap};
use gcnc_mir::{AsmId, Block, Function, Inst, InstFlags, Op, Operand, Pseudo, Relocation, Symbol, SymbolRef};
use gcnc_object::elf::RelocationKind;
use gcnc_object::{encode, encode_dual};
use gcnc_target::{MachineInst, Opcode};

use crate::debug::Mark;
use crate::parse::{Purpose, Scope, assemble_into};
use crate::preload::{HEADER_BYTES_LOG2, Preload};
use crate::print::Printer;
use crate::stream::{Label, S_NOP, Stream};
use crate::text::{put, put_addend};
use crate::{Code, Error, FileType, Module, inline};

impl Module {
    /// Prints or encodes the body of `symbol`, in which only inline assembly is left of the pseudo-instructions.
    pub fn emit_function(&self, symbol: Symbol, function: &Function) -> Result<Code, Error> {
        self.emit_with_preload(symbol, function, None)
    }

    /// As [`Module::emit_function`], for what may be a kernel that takes arguments in SGPRs.
    pub fn emit_with_preload(
        &self,
        symbol: Symbol,
        function: &Function,
        preload: Option<Preload>,
    ) -> Result<Code, Error> {
        let mut code = emit(self, symbol, function, preload, self.file_type == FileType::Assembly)?;
        if self.keeps_text && !code.is_text {
            code.as_text = Some(Box::new(emit(self, symbol, function, preload, true)?));
        }
        Ok(code)
    }
}

fn emit(
    module: &Module,
    symbol: Symbol,
    function: &Function,
    preload: Option<Preload>,
    as_text: bool,
) -> Result<Code, Error> {
    let text = as_text.then(String::new);
    let mut emitter = Emitter {
        module,
        symbol,
        function,
        stream: Stream::default(),
        text,
        expression: String::new(),
        instructions: 0,
        inline_bytes: 0,
        scope: None,
        marks: Vec::new(),
    };
    preload.into_iter().try_for_each(|preload| emitter.preload_header(preload))?;
    emitter.blocks()?;
    let Emitter { mut stream, text, instructions, inline_bytes, scope, marks, .. } = emitter;
    stream.resolve(&function.target)?;
    let placed = |(mark, label)| if text.is_some() { mark } else { Mark { offset: stream.offset(label), ..mark } };
    Ok(Code {
        marks: marks.into_iter().map(placed).collect(),
        instructions,
        size: (stream.bytes.len() - inline_bytes) as u32,
        target: function.target,
        float_mode: function.float_mode,
        is_text: text.is_some(),
        as_text: None,
        contents: text.map_or(std::mem::take(&mut stream.bytes), String::into_bytes).into(),
        references: std::mem::take(&mut stream.references),
        assembled: scope.map(|_| Box::new(stream)),
    })
}

/// The relocation of a literal, and its spelling. `None` for those that stand for a whole address.
pub(crate) fn relocation_of(reference: SymbolRef) -> Option<(RelocationKind, &'static str)> {
    Some(match reference.relocation {
        Relocation::PcRelativeLow => (RelocationKind::Rel32Lo, "@rel32@lo"),
        Relocation::PcRelativeHigh => (RelocationKind::Rel32Hi, "@rel32@hi"),
        Relocation::GotPcRelativeLow => (RelocationKind::GotPcRel32Lo, "@gotpcrel32@lo"),
        Relocation::GotPcRelativeHigh => (RelocationKind::GotPcRel32Hi, "@gotpcrel32@hi"),
        Relocation::AbsoluteLow => (RelocationKind::Abs32Lo, "@abs32@lo"),
        Relocation::AbsoluteHigh => (RelocationKind::Abs32Hi, "@abs32@hi"),
        Relocation::PcRelative | Relocation::GotPcRelative => return None,
    })
}

struct Emitter<'a> {
    module: &'a Module,
    symbol: Symbol,
    function: &'a Function,
    /// Its first labels are the blocks, by their numbers.
    stream: Stream,
    text: Option<String>,
    /// The label or address that the current instruction names.
    expression: String,
    instructions: u32,
    inline_bytes: usize,
    /// What the inline assembly so far has defined.
    scope: Option<Scope>,
    /// Each with its offset in the text, and a label that follows it through the machine code.
    marks: Vec<(Mark, Label)>,
}

impl Emitter<'_> {
    fn preload_header(&mut self, preload: Preload) -> Result<(), Error> {
        for inst in preload.header() {
            self.single(&Inst::from_machine(&inst), self.function.layout[0])?;
        }
        let padding = (1 << HEADER_BYTES_LOG2) - self.stream.bytes.len();
        self.stream.bytes.extend(S_NOP.to_le_bytes().repeat(padding / 4));
        if let Some(text) = &mut self.text {
            put!(text, "\t.p2align ", HEADER_BYTES_LOG2, '\n');
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<(), Error> {
        let function = self.function;
        for _ in function.blocks.keys() {
            self.stream.new_label();
        }
        let mut is_labelled = SecondaryMap::new();
        let mut count = 0;
        for block in function.walk() {
            count += function.blocks[block].insts.len();
            for inst in &function.blocks[block].insts {
                if let Some(target) = inst.operands.iter().find_map(Operand::block) {
                    is_labelled[target] = true;
                    is_labelled[block] |= inst.is(Opcode::SAddU32);
                }
            }
        }
        self.stream.bytes.reserve(8 * count);
        if let Some(text) = &mut self.text {
            text.reserve(40 * count);
        }
        for block in function.walk() {
            self.stream.bind(Label::new(block.index()));
            match &mut self.text {
                Some(text) if is_labelled[block] => {
                    put_label(text, self.symbol, block);
                    put!(text, ":\n");
                }
                Some(text) => put!(text, "; %bb.", block.as_u32(), ":\n"),
                None => {}
            }
            let mut insts = function.blocks[block].insts.iter();
            while let Some(inst) = insts.next() {
                if self.module.marks_locs {
                    self.mark(inst);
                }
                match inst.op {
                    Op::Pseudo(Pseudo::ReturnToEpilogue | Pseudo::ImplicitDef | Pseudo::Entry) => {}
                    Op::Pseudo(Pseudo::InlineAsm(id)) => self.inline_asm(inst, id)?,
                    _ if inst.flags.contains(InstFlags::DUAL) => {
                        self.dual(inst, insts.next().ok_or_else(|| self.unencodable(inst, "its pair is missing"))?)?;
                    }
                    _ => self.single(inst, block)?,
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self, inst: &Inst) {
        let has_code = matches!(inst.op, Op::Machine(_) | Op::Pseudo(Pseudo::InlineAsm(_)));
        if has_code && self.marks.last().is_none_or(|(mark, _)| mark.loc != inst.loc) {
            let label = self.stream.new_label();
            self.stream.bind(label);
            self.marks.push((Mark { loc: inst.loc, offset: self.text.as_ref().map_or(0, String::len) }, label));
        }
    }

    fn single(&mut self, inst: &Inst, block: Block) -> Result<(), Error> {
        let (machine, target) = (self.physical(inst)?, &self.function.target);
        encode(&machine, target, &mut self.stream.bytes).map_err(|fault| self.unencodable(inst, fault))?;
        self.references(inst, block)?;
        if let Some(text) = &mut self.text {
            text.push('\t');
            Printer::new(text, target, &self.expression).single(&machine);
            text.push('\n');
        }
        self.expression.clear();
        self.instructions += 1;
        Ok(())
    }

    fn dual(&mut self, first: &Inst, second: &Inst) -> Result<(), Error> {
        let (x, y, target) = (self.physical(first)?, self.physical(second)?, &self.function.target);
        encode_dual(&x, &y, target, &mut self.stream.bytes).map_err(|fault| self.unencodable(first, fault))?;
        if first.operands.iter().chain(&second.operands).any(|operand| matches!(operand, Operand::Symbol(_))) {
            return Err(self.unencodable(first, "a pair cannot hold an address"));
        }
        if let Some(text) = &mut self.text {
            text.push('\t');
            Printer::new(text, target, "").dual(&x, &y);
            text.push('\n');
        }
        self.instructions += 1;
        Ok(())
    }

    fn physical(&self, inst: &Inst) -> Result<MachineInst, Error> {
        inst.to_machine().ok_or_else(|| self.unencodable(inst, "it is not a hardware instruction"))
    }

    /// Records the block or symbol that the instruction just encoded refers to.
    fn references(&mut self, inst: &Inst, own: Block) -> Result<(), Error> {
        for operand in &inst.operands {
            match *operand {
                Operand::Block(block) if inst.branch_target().is_some() => {
                    self.stream.branch_to(Label::new(block.index()));
                    put_label(&mut self.expression, self.symbol, block);
                }
                // A far jump adds the distance from the start of its own block to the program counter.
                Operand::Block(block) if inst.is(Opcode::SAddU32) => {
                    self.stream.span(Label::new(own.index()), Label::new(block.index()));
                    self.expression.push('(');
                    put_label(&mut self.expression, self.symbol, block);
                    self.expression.push('-');
                    put_label(&mut self.expression, self.symbol, own);
                    self.expression.push_str(")&4294967295");
                }
                Operand::Symbol(reference) if self.expression.is_empty() => {
                    let (_, suffix) = relocation_of(reference)
                        .ok_or_else(|| self.unencodable(inst, "an address needs two halves"))?;
                    self.stream.references.push((self.stream.bytes.len() - 4, reference));
                    put!(&mut self.expression, self.module.globals[reference.symbol].name.spelt(), suffix);
                    put_addend(&mut self.expression, reference.addend.into());
                }
                Operand::Block(_) | Operand::Symbol(_) => {
                    return Err(self.unencodable(inst, "it cannot hold that address"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn inline_asm(&mut self, inst: &Inst, id: AsmId) -> Result<(), Error> {
        let asm = &self.function.inline_asm[id];
        let spell = |reference: SymbolRef| {
            let mut address = String::new();
            put!(&mut address, self.module.globals[reference.symbol].name.spelt());
            put_addend(&mut address, reference.addend.into());
            Some(address)
        };
        let source =
            inline::source(asm, inst, spell).ok_or_else(|| self.unencodable(inst, "an operand has no register"))?;
        if let Some(text) = &mut self.text {
            put!(text, "\t;;#ASMSTART\n\t", source.as_str(), "\n\t;;#ASMEND\n");
            return Ok(());
        }
        let start = self.stream.bytes.len();
        let scope = self.scope.get_or_insert_with(|| self.module.scope.clone());
        assemble_into(&source, &self.function.target, inst.loc, Purpose::Statement, scope, &mut self.stream)?;
        self.inline_bytes += self.stream.bytes.len() - start;
        Ok(())
    }

    #[cold]
    fn unencodable(&self, inst: &Inst, fault: impl ToString) -> Error {
        let instruction = match inst.to_machine() {
            Some(machine) => format!("{} {:?} = {:?}", machine.opcode.name(), machine.defs, machine.uses),
            None => format!("{:?}", inst.op),
        };
        Error::Unencodable { instruction, fault: fault.to_string(), loc: inst.loc }
    }
}

fn put_label(out: &mut String, function: Symbol, block: Block) {
    put!(out, ".LBB", function.as_u32(), '_', block.as_u32());
}
