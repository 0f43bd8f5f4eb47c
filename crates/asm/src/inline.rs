//! Assembles a function's inline assembly, so that waits, hazards and branch distances see its instructions.
//!
//! The instructions are decoded from the bytes, so they are those that the hardware will run, however the text spelt
//! them. Text that the assembler does not know is no error here, since assembly output passes it on.

use cranelift_entity::SecondaryMap;
use gcnc_mir::{AsmCode, AsmPiece, Function, InlineAsm, Inst, InstFlags, Loc, Op, Operand, Pseudo, SymbolRef};
use gcnc_target::{Issue, Target};

use crate::Error;
use crate::parse::{ExpansionBudget, Purpose, Scope, assemble_into};
use crate::stream::Stream;
use crate::text::{Hex, put};

/// Fills in [`InlineAsm::code`]. The statements' operands must have their final registers.
pub fn assemble_inline_asm(function: &mut Function, budget: &ExpansionBudget) -> Result<(), Error> {
    if function.inline_asm.is_empty() {
        return Ok(());
    }
    let mut codes = SecondaryMap::<_, Option<Option<AsmCode>>>::new();
    for inst in function.insts() {
        let Op::Pseudo(Pseudo::InlineAsm(id)) = inst.op else { continue };
        let text = source(&function.inline_asm[id], inst, |_| Some("symbol".to_owned()));
        let code = match text.map(|text| code_of(&text, &function.target, inst.loc, budget)) {
            Some(Err(error)) if budget.is_exceeded(Purpose::Survey) => return Err(error),
            code => code.and_then(Result::ok),
        };
        // In MIR text, instructions with different registers can share one statement.
        let agrees = codes[id].as_ref().is_none_or(|earlier| *earlier == code);
        codes[id] = Some(code.filter(|_| agrees));
    }
    for (id, asm) in &mut function.inline_asm {
        asm.code = codes[id].take().flatten();
    }
    Ok(())
}

/// The text of `asm` with the operands of `inst`, if each has a spelling.
pub(crate) fn source(asm: &InlineAsm, inst: &Inst, spell: impl Fn(SymbolRef) -> Option<String>) -> Option<String> {
    let mut source = String::new();
    for piece in &asm.pieces {
        match piece {
            AsmPiece::Text(text) => source.push_str(text),
            AsmPiece::Operand(index) => match *inst.operands.get(usize::from(*index))? {
                Operand::Imm(value @ ..=64) => put!(&mut source, value),
                Operand::Imm(value) => put!(&mut source, Hex(value as u64)),
                Operand::Symbol(reference) => source += &spell(reference)?,
                operand => put!(&mut source, operand.reg()?.physical()?),
            },
        }
    }
    Some(source)
}

fn code_of(source: &str, target: &Target, loc: Loc, budget: &ExpansionBudget) -> Result<AsmCode, Error> {
    let mut stream = Stream::default();
    let padding = assemble_into(source, target, loc, Purpose::Survey, &mut Scope::within(budget), &mut stream)?;
    stream.resolve(target)?;
    Ok(AsmCode { insts: decode_all(&stream.bytes, target), most_bytes: stream.bytes.len() + padding })
}

fn decode_all(mut bytes: &[u8], target: &Target) -> Option<Vec<Inst>> {
    let mut insts = Vec::new();
    while !bytes.is_empty() {
        let (issue, size) = gcnc_object::decode(bytes, target).ok()?;
        match issue {
            Issue::Single(single) => insts.push(Inst::from_machine(&single)),
            Issue::Dual(first, second) => {
                insts.extend([Inst::from_machine(&first).with_flags(InstFlags::DUAL), Inst::from_machine(&second)]);
            }
        }
        bytes = &bytes[size..];
    }
    Some(insts)
}
