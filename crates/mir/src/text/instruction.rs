//! Reads one instruction.

use gcnc_target::{Form, Reg, RegRange};

use super::attributes;
use super::body::{BodyParser, virtual_name};
use super::llvm_mir::{Name, arrange};
use super::names::{MAX_DWORDS, parse_numbered, parse_register, parse_relocation};
use super::print::unlisted_registers;
use super::tokens::{Tokens, parse_number};
use super::{Result, Written};
use crate::{Inst, InstFlags, Operand, Pseudo, RegFlags, RegOperand, Symbol, SymbolRef};

/// LLVM's flags on an instruction, none of which it is wrong to drop.
const IGNORED_FLAGS: [&str; 16] = [
    "nofpexcept",
    "frame-setup",
    "frame-destroy",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "disjoint",
    "nneg",
    "noconvergent",
];

impl BodyParser<'_> {
    pub fn parse_instruction(&mut self, mut tokens: Tokens) -> Result<Inst> {
        let mut defs = Vec::new();
        if tokens.peek().starts_with(['%', '$']) || register_flag(tokens.peek()).is_some() {
            while defs.is_empty() || tokens.eat(",") {
                defs.push(Operand::from(self.parse_register(&mut tokens)?.def()));
            }
            tokens.expect("=")?;
        }
        let mut written_name = String::new();
        while IGNORED_FLAGS.contains(&tokens.peek()) {
            written_name = written_name + tokens.take() + " ";
        }
        let word = tokens.take();
        let at_name = tokens.clone();
        let name = Name::parse(word).ok_or_else(|| tokens.error(format_args!("unknown instruction `{word}`")))?;
        let mut inst = Inst { loc: gcnc_loc::Input::FIRST.loc(tokens.span().start), ..Inst::new(name.op, defs) };
        let defs = inst.operands.len();
        inst.mods.form = name.form;
        inst.flags.set(InstFlags::TERMINATOR, name.is_terminator);

        let (uses, implicit) = self.parse_operands(&mut tokens, &mut inst)?;
        let memory_operands = if tokens.peek() == ":" { format!(" {}", tokens.rest()) } else { String::new() };
        if ["volatile", "monotonic", "acquire", "release", "acq_rel", "seq_cst"]
            .iter()
            .any(|word| memory_operands.contains(word))
        {
            inst.flags |= InstFlags::ORDERED;
        }
        let slots = arrange(&self.function, &name, &mut inst, &uses)
            .ok_or_else(|| at_name.error(format_args!("`{word}` does not take these operands")))?;
        if let Some(uses) = slots {
            let name = written_name + word;
            let written = Written { op: inst.op, mods: inst.mods, name, defs, uses, memory_operands };
            self.spelling.insts.insert(inst.loc, written);
        }

        // What the instruction table implies is not listed, unless it has a flag to carry.
        let implied: Vec<RegOperand> = unlisted_registers(&self.function, &inst).collect();
        let is_short_vcc = |reg: &RegOperand| {
            name.form == Form::Short && reg.physical().is_some_and(|range| range.overlaps(RegRange::VCC))
        };
        let listed = implicit.into_iter().filter(|reg| !implied.contains(reg) && !is_short_vcc(reg));
        inst.operands.extend(listed.map(Operand::from));
        Ok(inst)
    }

    /// Returns the explicit and the implicit operands, and gives `inst` its attributes.
    fn parse_operands(&self, tokens: &mut Tokens, inst: &mut Inst) -> Result<(Vec<Operand>, Vec<RegOperand>)> {
        let (mut uses, mut implicit) = (Vec::new(), Vec::new());
        while !["", ":", "debug-location"].contains(&tokens.peek()) {
            match self.parse_operand(tokens, inst)? {
                Some(Operand::Reg(reg)) if reg.is_implicit() => implicit.push(reg),
                operand => uses.extend(operand),
            }
            if !tokens.eat(",") && tokens.peek() != ":" {
                tokens.expect("")?;
            }
        }
        Ok((uses, implicit))
    }

    /// `None` for an attribute.
    fn parse_operand(&self, tokens: &mut Tokens, inst: &mut Inst) -> Result<Option<Operand>> {
        let mut ahead = tokens.clone();
        let (word, is_call) = (ahead.take(), ahead.eat("("));
        Ok(Some(match word {
            _ if word.starts_with("%bb.") => self.parse_block(tokens)?.into(),
            // Stands for the offset of the part before it.
            _ if word.starts_with("%subreg.") && inst.is(Pseudo::RegSequence) => {
                let part = parse_numbered("sub", &tokens.take()["%subreg.".len()..]);
                Operand::Imm(part.ok_or_else(|| tokens.error("unknown sub-register"))?.0.into())
            }
            "$noreg" => {
                tokens.take();
                Operand::Off
            }
            "undef" if is_call => {
                *tokens = ahead;
                let dwords = tokens.number::<u8>()?.clamp(1, MAX_DWORDS);
                tokens.expect(")")?;
                Operand::Undef { dwords }
            }
            "target-flags" if is_call => {
                *tokens = ahead;
                Operand::Symbol(parse_symbol(tokens)?)
            }
            _ if word.starts_with(['%', '$']) || register_flag(word).is_some() => self.parse_register(tokens)?.into(),
            _ if parse_number(word).is_some() => Operand::Imm(tokens.number()?),
            _ => {
                tokens.take();
                let at_word = tokens.clone();
                let numbers = if tokens.eat("(") { tokens.numbers(")")? } else { Vec::new() };
                return attributes::apply(inst, word, &numbers)
                    .map(|()| None)
                    .ok_or_else(|| at_word.error("expected an operand or a modifier"));
            }
        }))
    }

    fn parse_register(&self, tokens: &mut Tokens) -> Result<RegOperand> {
        let mut flags = RegFlags::empty();
        let mut word = tokens.take();
        while let Some(flag) = register_flag(word) {
            flags |= flag;
            word = tokens.take();
        }
        let mut reg = match virtual_name(word) {
            Some((name, part)) => {
                let vreg = self.vreg(name).ok_or_else(|| tokens.error("the register is never given a class"))?;
                let whole = RegOperand::virt(vreg, self.function.vregs[vreg].dwords);
                let part = part.map_or(Some((0, whole.dwords)), |part| parse_numbered("sub", part));
                let part = part.filter(|&(first, count)| first.saturating_add(count) <= whole.dwords);
                let (first, count) = part.ok_or_else(|| tokens.error("the register has no such part"))?;
                whole.part(first, count)
            }
            None => physical(word, tokens)?.into(),
        };
        if tokens.peek() == ":" && !tokens.clone().rest().starts_with("::") {
            tokens.take();
            tokens.take();
        }
        // Besides `(in $vgpr0)`, LLVM has a type or a tie here.
        if tokens.eat("(") {
            if tokens.eat("in") {
                let fixed = physical(tokens.take(), tokens)?;
                if fixed.dwords != reg.dwords {
                    return Err(tokens.error("the registers differ in width"));
                }
                reg.fixed = Some(fixed.first);
            }
            tokens.skip_past(")");
        }
        Ok(reg.with(flags))
    }
}

fn physical(word: &str, tokens: &Tokens) -> Result<RegRange> {
    let is_in_range = |range: &RegRange| range.first.index() + usize::from(range.dwords) <= Reg::COUNT;
    let range = word.strip_prefix('$').and_then(parse_register).filter(is_in_range);
    range.ok_or_else(|| tokens.error("expected a register"))
}

fn register_flag(word: &str) -> Option<RegFlags> {
    Some(match word {
        "implicit" => RegFlags::IMPLICIT,
        "implicit-def" => RegFlags::IMPLICIT | RegFlags::DEF,
        "dead" => RegFlags::DEAD,
        "killed" => RegFlags::KILLED,
        "undef" => RegFlags::UNDEF,
        "early-clobber" => RegFlags::EARLY_CLOBBER,
        "renamable" | "internal" => RegFlags::empty(),
        _ => return None,
    })
}

/// Reads the rest of `target-flags(amdgpu-rel32) @3 + 4`.
fn parse_symbol(tokens: &mut Tokens) -> Result<SymbolRef> {
    let relocation = parse_relocation(tokens.take()).ok_or_else(|| tokens.error("unknown kind of relocation"))?;
    tokens.expect(")")?;
    let number = tokens.take().strip_prefix('@').and_then(|number| number.parse::<u32>().ok());
    let number = number.filter(|&number| number != u32::MAX);
    let symbol = Symbol::from_u32(number.ok_or_else(|| tokens.error("expected the number of a symbol, such as `@0`"))?);
    let addend = if tokens.eat("+") { tokens.number()? } else { 0 };
    Ok(SymbolRef { symbol, addend, relocation })
}
