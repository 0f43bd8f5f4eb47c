//! Operations whose result in a lane depends only on that lane's operands.

mod cast;
mod fixed_point;
mod float;
mod float_intrinsics;
mod flushing;
mod integer;
mod number;
mod target_float;
mod target_integer;
mod two_over_pi;

use gcnc_ir::{BinaryOp, CastOp, Flags, FloatType, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt, mask, signed};
use crate::code::{Code, cell_count, for_each_cell};
use crate::error::{ErrorKind, Result};
pub use float::{Arithmetic, compare as compare_floats};
pub use flushing::Flushing;
pub use integer::compare as compare_integers;
pub use number::Number;
pub use target_integer::next_random;

/// One instruction or constant expression, ready to be evaluated in many lanes.
pub struct Pure<'a> {
    code: &'a Code<'a>,
    inst: Value,
    op: Op,
    flags: Flags,
    ty: Type,
    /// The element type of the first operand.
    source: Type,
}

impl<'a> Pure<'a> {
    pub fn new(code: &'a Code<'a>, inst: Value) -> Self {
        let body = code.body;
        let source = body.operands(inst).first().map_or(Type::Void, |&first| body.ty(first).element());
        Self { code, inst, op: body.op(inst), flags: body.flags(inst), ty: body.ty(inst), source }
    }

    /// Appends the result's cells to `out`.
    pub fn evaluate(&self, args: &[&[Cell]], out: &mut Vec<Cell>) -> Result<()> {
        match self.op {
            Op::Select => self.select(args, out),
            Op::Freeze => out.extend(args[0].iter().map(|&cell| freeze(cell))),
            Op::ExtractElement => out.push(match args[0].get(args[1][0].bits.min(1 << 20) as usize) {
                Some(element) => element.doubted(self.width(), args[1][0].doubt),
                None => Cell::poison(self.width()),
            }),
            Op::InsertElement => self.insert_element(args, out),
            Op::ShuffleVector => out.extend(self.code.body.shuffle_mask(self.inst).map(|index| {
                let element = index.and_then(|index| args[0].iter().chain(args[1]).nth(index as usize));
                element.copied().unwrap_or(Cell::poison(self.width()))
            })),
            Op::ExtractValue(index) => {
                out.extend(&args[0][self.member_start(index)..][..cell_count(self.code.types, self.ty)])
            }
            Op::InsertValue(index) => {
                let start = self.member_start(index);
                out.extend(args[0][..start].iter().chain(args[1]).chain(&args[0][start + args[1].len()..]));
            }
            Op::Cast(CastOp::Bitcast) => self.bitcast(args[0], out),
            Op::Intrinsic(intrinsic) if self.whole_intrinsic(intrinsic, args, out)? => {}
            _ => {
                for index in 0..self.ty.element_count() as usize {
                    out.push(self.element(&elements(args, index))?);
                }
            }
        }
        Ok(())
    }

    fn element(&self, args: &[Cell]) -> Result<Cell> {
        Ok(match self.op {
            Op::Binary(op) if op.is_float() => self.arithmetic().binary(op, args[0], args[1]),
            Op::Binary(op) => integer::binary(op, self.flags, self.width(), args[0], args[1])?,
            Op::FNeg | Op::Intrinsic(Intrinsic::Fabs | Intrinsic::CopySign) if self.is_quad() => self.quad_sign(args),
            Op::Intrinsic(Intrinsic::MakeBufferRsrc) if self.width() > 128 => {
                cast::fat_pointer(self.element_intrinsic(Intrinsic::MakeBufferRsrc, args)?)?
            }
            Op::Intrinsic(intrinsic) if let Some(result) = fixed_point::intrinsic(intrinsic, self.width(), args) => {
                result?
            }
            Op::FNeg => self.arithmetic().negate(args[0]),
            Op::ICmp(predicate) => integer::compare(predicate, self.flags, self.source.bits(), args[0], args[1]),
            Op::FCmp(predicate) => float::compare(self.source_arithmetic(), predicate, args[0], args[1]),
            Op::Cast(op) => self.cast(op, args[0])?,
            Op::GetElementPtr(ty) => self.element_pointer(ty, args),
            Op::PtrAdd => self.element_pointer(Type::I8, args),
            Op::Intrinsic(intrinsic) => return self.element_intrinsic(intrinsic, args),
            op => return ErrorKind::Unsupported.fail(format!("{op:?} in a constant")),
        })
    }

    fn element_intrinsic(&self, intrinsic: Intrinsic, args: &[Cell]) -> Result<Cell> {
        let result = integer::intrinsic(intrinsic, self.width(), self.source.bits(), args)
            .or_else(|| self.float_intrinsic(intrinsic, args))
            .or_else(|| target_integer::intrinsic(intrinsic, self.width(), args))
            .or_else(|| self.target_float_intrinsic(intrinsic, args));
        result.map_or_else(|| ErrorKind::Unsupported.fail(intrinsic.to_string()), Ok)
    }

    /// Evaluates an intrinsic that does not work element by element, if this is one.
    fn whole_intrinsic(&self, intrinsic: Intrinsic, args: &[&[Cell]], out: &mut Vec<Cell>) -> Result<bool> {
        use Intrinsic::*;
        let mut pairs = |pair: &dyn Fn(&[Cell]) -> (Cell, Cell)| {
            let (firsts, seconds): (Vec<_>, Vec<_>) = (0..args[0].len()).map(|i| pair(&elements(args, i))).unzip();
            out.extend(firsts.iter().chain(&seconds));
        };
        match intrinsic {
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow => pairs(&|args| integer::with_overflow(intrinsic, self.source.bits(), args)),
            Frexp => pairs(&|args| self.frexp(args[0])),
            // Each lane keeps its own bit of the masks of structured control flow.
            If | Else => pairs(&|args| (args[0], Cell::derived((!args[0].is_set()).into(), 1, args))),
            IfBreak => out.push(integer::binary(BinaryOp::Or, Flags::empty(), 1, args[0][0], args[1][0])?),
            Loop | Wqm | SoftWqm | StrictWqm | StrictWwm => out.extend(args[0]),
            _ => return self.reduce(intrinsic, args, out).map(|done| done || self.packed(intrinsic, args, out)),
        }
        Ok(true)
    }

    fn reduce(&self, intrinsic: Intrinsic, args: &[&[Cell]], out: &mut Vec<Cell>) -> Result<bool> {
        use Intrinsic::*;
        let op = match intrinsic {
            ReduceAdd => Op::Binary(BinaryOp::Add),
            ReduceMul => Op::Binary(BinaryOp::Mul),
            ReduceAnd => Op::Binary(BinaryOp::And),
            ReduceOr => Op::Binary(BinaryOp::Or),
            ReduceXor => Op::Binary(BinaryOp::Xor),
            ReduceFAdd => Op::Binary(BinaryOp::FAdd),
            ReduceFMul => Op::Binary(BinaryOp::FMul),
            ReduceSMax => Op::Intrinsic(SMax),
            ReduceSMin => Op::Intrinsic(SMin),
            ReduceUMax => Op::Intrinsic(UMax),
            ReduceUMin => Op::Intrinsic(UMin),
            ReduceFMax => Op::Intrinsic(MaxNum),
            ReduceFMin => Op::Intrinsic(MinNum),
            ReduceFMaximum => Op::Intrinsic(Maximum),
            ReduceFMinimum => Op::Intrinsic(Minimum),
            _ => return Ok(false),
        };
        let (step, cells) = (Self { op, ..*self }, args.concat());
        out.push(cells[1..].iter().try_fold(cells[0], |total, &next| step.element(&[total, next]))?);
        Ok(true)
    }

    fn select(&self, args: &[&[Cell]], out: &mut Vec<Cell>) {
        let mut index = 0;
        for_each_cell(self.code.types, self.ty, &mut |width| {
            let (condition, yes, no) = (args[0][index.min(args[0].len() - 1)], args[1][index], args[2][index]);
            let (mut chosen, other) = if condition.is_set() { (yes, no) } else { (no, yes) };
            if !condition.is_exact() && (yes != no || condition.doubt == Doubt::Poison) {
                let possible = if condition.doubt.is_undefined() { other.doubt } else { Doubt::Exact };
                chosen = chosen.doubted(width, condition.doubt.join(possible));
            }
            if self.ty.is_float_like() && !self.is_quad() {
                chosen = self.arithmetic().promised(chosen, &[]);
            }
            out.push(chosen);
            index += 1;
        });
    }

    fn insert_element(&self, args: &[&[Cell]], out: &mut Vec<Cell>) {
        let (vector, element, index) = (args[0], args[1][0], args[2][0]);
        let doubt = if index.bits < vector.len() as u128 { index.doubt } else { Doubt::Poison };
        let cells = (0..).zip(vector).map(|(position, &old)| if position == index.bits { element } else { old });
        out.extend(cells.map(|cell| cell.doubted(self.width(), doubt)));
    }

    fn member_start(&self, index: u32) -> usize {
        let earlier = self.code.types.members(self.operand_type(0)).take(index as usize);
        earlier.map(|(member, _)| cell_count(self.code.types, member)).sum()
    }

    fn bitcast(&self, value: &[Cell], out: &mut Vec<Cell>) {
        if self.source.bits() == self.width() {
            return out.extend(value);
        }
        Bytes::of(self.code.types, self.operand_type(0), value).load(self.code.types, self.ty, 0, out);
    }

    fn element_pointer(&self, mut ty: Type, args: &[Cell]) -> Cell {
        let types = self.code.types;
        let mut offset = 0u128;
        for (position, index) in args.iter().enumerate().skip(1) {
            let index = signed(index.bits, self.operand_type(position).element_bits()) as u128;
            let is_in_vector = position > 1 && ty.is_vector();
            if position > 1 {
                if let (Type::Struct(_), Some((field, start))) = (ty, types.member(ty, index as u64)) {
                    (ty, offset) = (field, offset.wrapping_add(start.into()));
                    continue;
                }
                ty = if let Type::Array(id) = ty { types.array(id).element } else { ty.element() };
            }
            let stride = if is_in_vector { types.store_size(ty) } else { types.size(ty) };
            offset = offset.wrapping_add(index.wrapping_mul(stride.into()));
        }
        if self.ty.addr_space().is_some_and(gcnc_ir::AddrSpace::is_fat) {
            let moved = args[0].bits.wrapping_add(offset) & mask(32);
            return Cell::derived(args[0].bits & !mask(32) | moved, self.width(), args);
        }
        Cell::derived(args[0].bits.wrapping_add(offset) & mask(self.width()), self.width(), args)
    }

    fn is_quad(&self) -> bool {
        self.ty.element() == Type::Float(FloatType::Quad)
    }

    fn quad_sign(&self, args: &[Cell]) -> Cell {
        let sign = if self.op == Op::FNeg { !args[0].bits } else { args.get(1).map_or(0, |other| other.bits) };
        Cell::derived(args[0].bits & mask(127) | sign & !mask(127), 128, args)
    }

    fn width(&self) -> u32 {
        self.ty.element_bits()
    }

    fn operand_type(&self, index: usize) -> Type {
        self.code.body.ty(self.code.body.operand(self.inst, index))
    }

    /// Arithmetic in the format of the result.
    fn arithmetic(&self) -> Arithmetic {
        self.arithmetic_in(self.ty)
    }

    /// Arithmetic in the format of the first operand.
    fn source_arithmetic(&self) -> Arithmetic {
        self.arithmetic_in(self.source)
    }

    fn arithmetic_in(&self, ty: Type) -> Arithmetic {
        let format = if let Type::Float(format) = ty.element() { format } else { FloatType::Single };
        let ulps = self.code.body.accuracy(self.inst).ulps().into();
        Arithmetic { format, flushes: self.code.flushes(format), flags: self.flags | self.code.float_flags, ulps }
    }
}

/// Element `index` of each vector operand, and the scalar operands as they are.
fn elements(args: &[&[Cell]], index: usize) -> SmallVec<[Cell; 4]> {
    args.iter().map(|arg| arg[index.min(arg.len() - 1)]).collect()
}

fn freeze(cell: Cell) -> Cell {
    if cell.doubt.is_undefined() { Cell { doubt: Doubt::Uncertain, ..cell } } else { cell }
}
