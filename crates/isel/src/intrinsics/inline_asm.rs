//! Inline assembly: its constraints become operands, and its template is cut where it refers to them.

use gcnc_ir::{Error, Op, Result, Type, Value, sign_extend};
use gcnc_mir::{AsmPiece, InlineAsm, InstFlags, Pseudo, RegFlags, RegOperand};
use gcnc_target::{Reg, RegFile, RegRange};

use crate::graph::{Input, Machine, Node, Nodes, Output, Ty};
use crate::translate::Translator;

/// The most operands, clobbers included: an operand's index is a byte.
const MAX_OPERANDS: usize = u8::MAX as usize;
/// The widest register tuple that the assembler can name.
const MAX_OPERAND_BITS: u32 = 1024;

/// Where one constraint puts its operand.
#[derive(Clone, Copy)]
enum Constraint {
    Any(RegFile),
    Fixed(RegRange),
    /// M0, EXEC and the like, which the allocator does not hand out.
    Special(RegRange),
    Immediate,
    /// The registers of the output with this number.
    Tied(usize),
}

impl Constraint {
    /// Of several letters, the first that can hold the operand decides.
    fn parse(code: &str, is_constant: bool) -> Option<Self> {
        if let Some(name) = code.strip_prefix('{').and_then(|code| code.strip_suffix('}')) {
            let range = RegRange::parse(&name.to_ascii_lowercase())?;
            let is_allocatable =
                !range.first.is_scalar() || range.first.is_sgpr() || RegRange::VCC.contains(range.first);
            return Some(if is_allocatable { Self::Fixed(range) } else { Self::Special(range) });
        }
        code.parse().ok().map(Self::Tied).or_else(|| {
            code.chars().find_map(|letter| match letter {
                'v' => Some(Self::Any(RegFile::Vector)),
                'a' => Some(Self::Any(RegFile::Accumulator)),
                's' | 'r' => Some(Self::Any(RegFile::Scalar)),
                'i' | 'n' | 'I' | 'J' | 'A' | 'B' | 'C' if is_constant => Some(Self::Immediate),
                _ => None,
            })
        })
    }
}

struct AsmOutput<'a> {
    code: &'a str,
    constraint: Constraint,
    ty: Type,
    /// Among the instruction's results.
    index: usize,
}

/// One statement, while its constraints are read.
struct Statement<'a> {
    machine: Machine,
    /// What `$0`, `$1` and so on stand for.
    references: Vec<AsmPiece>,
    outputs: Vec<AsmOutput<'a>>,
    tied: Vec<(u8, u8)>,
    implicit: Vec<Input>,
}

impl Statement<'_> {
    fn next_index(&self) -> u8 {
        (self.machine.outputs.len() + self.machine.inputs.len()) as u8
    }
}

impl Translator<'_> {
    pub(crate) fn inline_asm(&mut self, inst: Value) -> Result<()> {
        let body = self.body;
        let Op::InlineAsm(id) = body.op(inst) else { unreachable!("only inline assembly has constraints") };
        let (source, ty) = (&body.inline_asms[id], body.ty(inst));
        let mut results: Vec<Type> = match ty {
            Type::Void => Vec::new(),
            Type::Struct(_) => self.module.types.members(ty).map(|(member, _)| member).collect(),
            _ => vec![ty],
        };
        results.reverse();
        let mut arguments = body.operands(inst).iter();
        let machine = Machine::new(Pseudo::InlineAsm(self.function.inline_asm.next_key())).flags(InstFlags::ORDERED);
        let mut statement =
            Statement { machine, references: Vec::new(), outputs: Vec::new(), tied: Vec::new(), implicit: Vec::new() };

        let mismatch =
            || Error::new(body.loc(inst), "the constraints do not match the operands of this inline assembly");
        for code in source.constraints.split(',').map(str::trim).filter(|code| !code.is_empty()) {
            if let Some(clobber) = code.strip_prefix('~') {
                // Registers that do not exist hold nothing, and no access moves across inline assembly anyway.
                if let Some(Constraint::Fixed(range) | Constraint::Special(range)) = Constraint::parse(clobber, false)
                    && self.has_registers(range)
                {
                    statement.implicit.push(RegOperand::from(range).def().with(RegFlags::IMPLICIT).into());
                    statement.references.push(AsmPiece::Text(range.to_string()));
                }
            } else if statement.references.len() >= MAX_OPERANDS {
                return Err(self.unsupported(format_args!("inline assembly with more than {MAX_OPERANDS} operands")));
            } else if let Some(code) = code.strip_prefix('=') {
                let ty = results.pop().filter(|_| statement.references.len() == statement.outputs.len());
                self.asm_output(&mut statement, code, ty.ok_or_else(mismatch)?)?;
            } else {
                self.asm_input(&mut statement, code, *arguments.next().ok_or_else(mismatch)?)?;
            }
        }
        if !results.is_empty() || arguments.next().is_some() {
            return Err(mismatch());
        }

        let unique = format!("{}_{}", body.function.as_u32(), self.function.inline_asm.len());
        let pieces = split_template(&source.template, &statement.references, &unique).map_err(|reference| {
            Error::new(body.loc(inst), format!("inline assembly refers to `${reference}`, which is no operand"))
        })?;
        self.function.inline_asm.push(InlineAsm::new(pieces, statement.tied));
        let first = self.run(statement.machine.inputs(statement.implicit));

        let mut parts = Nodes::new();
        for AsmOutput { constraint, ty, index, .. } in statement.outputs {
            let node = if let Constraint::Special(range) = constraint {
                self.read_register(range)
            } else {
                self.g.output(first, index)
            };
            parts.extend(if self.g.ty(node) == Ty::Mask {
                Nodes::from_elem(node, 1)
            } else {
                self.parts_from_bits(ty, node)
            });
        }
        self.define(inst, &parts);
        Ok(())
    }

    fn asm_output<'c>(&mut self, statement: &mut Statement<'c>, code: &'c str, ty: Type) -> Result<()> {
        let early_clobber = code.starts_with('&');
        let constraint = self.constraint(code.trim_start_matches('&'), ty, false)?;
        statement.outputs.push(AsmOutput { code, constraint, ty, index: statement.machine.outputs.len() });
        let (file, fixed) = match constraint {
            Constraint::Any(file) => (file, None),
            Constraint::Fixed(range) => (range.first.file(), Some(range.first)),
            Constraint::Special(range) => {
                statement.references.push(AsmPiece::Text(range.to_string()));
                statement.implicit.push(RegOperand::from(range).def().with(RegFlags::IMPLICIT).into());
                return Ok(());
            }
            Constraint::Immediate | Constraint::Tied(_) => return Err(self.bad_constraint(code)),
        };
        let output = match (file, ty.bits().div_ceil(32) as u8) {
            (RegFile::Vector | RegFile::Accumulator, dwords) => Output { file, ..Output::divergent(dwords) },
            _ if ty == Type::I1 => Output { divergent: true, ..Output::mask() },
            (RegFile::Scalar, dwords) => Output::scalar(dwords),
        };
        statement.references.push(AsmPiece::Operand(statement.next_index()));
        statement.machine.outputs.push(Output { fixed, early_clobber, ..output });
        Ok(())
    }

    fn asm_input(&mut self, statement: &mut Statement, code: &str, value: Value) -> Result<()> {
        let ty = self.body.ty(value);
        let constant = match self.body.as_constant(value) {
            Some(gcnc_ir::Constant::Int(bits)) => Some(sign_extend(bits, ty.bits().max(2))),
            Some(gcnc_ir::Constant::Float(bits)) => Some(bits as i64),
            _ => None,
        };
        let mut constraint = self.constraint(code, ty, constant.is_some())?;
        // Only `s` alone, or an SGPR by name, says that the first lane's value will do.
        let differs = ty != Type::I1 && self.uniformity.is_divergent(value);
        let needs_lanes = |code: &str| differs && code.contains(['r', 'v']);
        if matches!(constraint, Constraint::Any(RegFile::Scalar)) && needs_lanes(code) {
            constraint = Constraint::Any(RegFile::Vector);
        }
        if let Constraint::Tied(number) = constraint {
            let same_size = |output: &&AsmOutput| output.ty.bits().div_ceil(32) == ty.bits().div_ceil(32);
            let &AsmOutput { code: output_code, constraint: of_output, index, .. } =
                statement.outputs.get(number).filter(same_size).ok_or_else(|| self.bad_constraint(code))?;
            if matches!(of_output, Constraint::Any(RegFile::Scalar)) && needs_lanes(output_code) {
                let cause =
                    format_args!("tying a value that differs between lanes to the scalar output `={output_code}`");
                return Err(self.unsupported(cause).with_help("use the constraint `v`"));
            }
            statement
                .tied
                .extend(matches!(of_output, Constraint::Any(_)).then(|| (index as u8, statement.next_index())));
            constraint = of_output;
        }
        let input = match constraint {
            Constraint::Any(RegFile::Scalar) => Input::Scalar(self.asm_value(value, RegFile::Scalar)),
            Constraint::Any(RegFile::Vector) => Input::Vector(self.asm_value(value, RegFile::Vector)),
            Constraint::Any(RegFile::Accumulator) => Input::Accumulator(self.asm_value(value, RegFile::Accumulator)),
            Constraint::Fixed(range) => Input::Fixed(self.asm_value(value, range.first.file()), range.first),
            Constraint::Special(range) if range.first == Reg::M0 => {
                statement.references.push(AsmPiece::Text(range.to_string()));
                let read = RegOperand::from(range).with(RegFlags::IMPLICIT);
                statement.implicit.extend([Input::M0(self.asm_value(value, RegFile::Scalar)), read.into()]);
                return Ok(());
            }
            Constraint::Immediate => {
                let number = constant.unwrap_or(0);
                let text = if (-16..=64).contains(&number) { number.to_string() } else { format!("{number:#x}") };
                statement.references.push(AsmPiece::Text(text));
                return Ok(());
            }
            Constraint::Special(_) | Constraint::Tied(_) => return Err(self.bad_constraint(code)),
        };
        statement.references.push(AsmPiece::Operand(statement.next_index()));
        statement.machine.inputs.push(input);
        Ok(())
    }

    /// In SGPRs an `i1` is a lane mask, and any other value is that of the first active lane.
    fn asm_value(&mut self, value: Value, file: RegFile) -> Node {
        if !file.is_per_lane() && self.body.ty(value) == Type::I1 {
            let mask = self.node(value);
            return self.g.ballot(mask);
        }
        let bits = self.bits(value);
        if file.is_per_lane() { bits } else { self.g.first_lane(bits) }
    }

    fn constraint(&self, code: &str, ty: Type, is_constant: bool) -> Result<Constraint> {
        if code.contains('*') {
            return Err(self.bad_constraint(code));
        }
        let constraint = Constraint::parse(code, is_constant).ok_or_else(|| self.bad_constraint(code))?;
        let dwords = ty.bits().div_ceil(32);
        let fits = match constraint {
            Constraint::Fixed(range) if !self.has_registers(range) => return Err(self.bad_constraint(code)),
            Constraint::Any(file) if self.target.register_count(file) == 0 => {
                return Err(self.lacking(format_args!("the inline assembly constraint `{}`", code.escape_default())));
            }
            Constraint::Fixed(range) if ty == Type::I1 && range.first.is_scalar() => {
                range.dwords == self.target.wave.dwords()
            }
            Constraint::Fixed(range) | Constraint::Special(range) => u32::from(range.dwords) == dwords,
            _ => matches!(dwords, 1..=12 | 16) || ty.bits() == MAX_OPERAND_BITS,
        };
        if fits {
            Ok(constraint)
        } else {
            Err(self.unsupported(format_args!("the constraint `{code}` on {} bits", ty.bits())))
        }
    }

    fn has_registers(&self, range: RegRange) -> bool {
        range
            .regs()
            .all(|reg| !(reg.is_sgpr() || reg.is_agpr()) || reg.number() < self.target.register_count(reg.file()))
    }

    fn bad_constraint(&self, code: &str) -> Error {
        self.unsupported(format_args!("the inline assembly constraint `{}` on this operand", code.escape_default()))
    }
}

/// Replaces `$N`, `${N}`, `${N:modifier}`, `${:uid}` and `$$`. The error is a reference that stands for nothing.
fn split_template<'t>(template: &'t str, references: &[AsmPiece], unique: &str) -> Result<Vec<AsmPiece>, &'t str> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, after)) = rest.split_once('$') {
        pieces.push(AsmPiece::Text(text.to_owned()));
        let reference;
        (reference, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("{")?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())),
        };
        pieces.push(match reference {
            "$" => AsmPiece::Text("$".to_owned()),
            ":uid" => AsmPiece::Text(unique.to_owned()),
            ":comment" => AsmPiece::Text(";".to_owned()),
            _ => {
                let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
                let piece = number.parse().ok().and_then(|number: usize| references.get(number));
                piece.filter(|_| matches!(modifier, "" | "c" | "r")).ok_or(reference)?.clone()
            }
        });
    }
    pieces.push(AsmPiece::Text(rest.to_owned()));
    Ok(pieces)
}
