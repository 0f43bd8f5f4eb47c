//! Integer instructions and the generic integer intrinsics, at any width up to 128 bits.

use gcnc_ir::{BinaryOp, Flags, IntPredicate, Intrinsic};

use crate::cell::{Cell, Doubt, doubt_of, mask, signed};
use crate::error::{ErrorKind, Result};

pub fn binary(op: BinaryOp, flags: Flags, width: u32, a: Cell, b: Cell) -> Result<Cell> {
    let result = match op {
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => bitwise(op, flags, a, b),
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => shift(op, flags, width, a, b),
        _ if op.is_division() => divide(op, flags, width, a, b)?,
        _ => {
            let overflows = |flag, is_signed| flags.contains(flag) && overflows(op, is_signed, width, a.bits, b.bits);
            let is_poison =
                a.is_exact() && b.is_exact() && (overflows(Flags::NUW, false) || overflows(Flags::NSW, true));
            let is_distance = op == BinaryOp::Sub && a.doubt == Doubt::Layout && b.doubt == Doubt::Layout;
            let doubt = if is_distance { Doubt::Exact } else { doubt_of(&[a, b]) };
            (!is_poison).then(|| Cell::new(wrapping(op, a.bits, b.bits), width, doubt))
        }
    };
    Ok(result.unwrap_or(Cell::poison(width)))
}

fn wrapping(op: BinaryOp, a: u128, b: u128) -> u128 {
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        _ => a.wrapping_mul(b),
    }
}

fn overflows(op: BinaryOp, is_signed: bool, width: u32, a: u128, b: u128) -> bool {
    let (sa, sb) = (signed(a, width), signed(b, width));
    let (unsigned_result, signed_result) = match op {
        BinaryOp::Add => (a.checked_add(b), sa.checked_add(sb)),
        BinaryOp::Sub => (a.checked_sub(b), sa.checked_sub(sb)),
        _ => (a.checked_mul(b), sa.checked_mul(sb)),
    };
    match is_signed {
        true => signed_result.is_none_or(|result| signed(result as u128, width) != result),
        false => unsigned_result.is_none_or(|result| result > mask(width)),
    }
}

/// `None` is poison, here and below.
fn bitwise(op: BinaryOp, flags: Flags, a: Cell, b: Cell) -> Option<Cell> {
    let (doubt, either) = (doubt_of(&[a, b]), a.loose | b.loose);
    if doubt == Doubt::Poison || (flags.contains(Flags::DISJOINT) && a.bits & b.bits & !either != 0) {
        return None;
    }
    let (bits, loose) = match op {
        BinaryOp::And => (a.bits & b.bits, either & (a.bits | a.loose) & (b.bits | b.loose)),
        BinaryOp::Or => (a.bits | b.bits, either & !(a.bits & !a.loose) & !(b.bits & !b.loose)),
        _ => (a.bits ^ b.bits, either),
    };
    Some(Cell::partly(bits, loose, doubt))
}

fn shift(op: BinaryOp, flags: Flags, width: u32, a: Cell, b: Cell) -> Option<Cell> {
    let by = (b.bits < width.into()).then_some(b.bits as u32)?;
    let result = a.rearranged(width, |bits| match op {
        BinaryOp::Shl => bits << by,
        BinaryOp::LShr => bits >> by,
        _ => (signed(bits, width) >> by) as u128,
    });
    let breaks_promise = (flags.contains(Flags::NUW) && result.bits >> by != a.bits)
        || (flags.contains(Flags::NSW) && signed(result.bits, width) >> by != signed(a.bits, width))
        || (flags.contains(Flags::EXACT) && a.bits & mask(by) != 0);
    (!breaks_promise || !a.is_exact()).then(|| result.doubted(width, b.doubt))
}

fn divide(op: BinaryOp, flags: Flags, width: u32, a: Cell, b: Cell) -> Result<Option<Cell>> {
    let (sa, sb) = (signed(a.bits, width), signed(b.bits, width));
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    if b.doubt == Doubt::Poison || (b.doubt == Doubt::Undef && b.bits & !b.loose == 0) {
        return ErrorKind::Undefined.fail("division by an undefined value");
    } else if b.bits == 0 {
        return ErrorKind::Undefined.fail("division by zero");
    } else if is_signed && sb == -1 && a.bits == 1 << (width - 1) {
        return ErrorKind::Undefined.fail("signed division overflows");
    }
    let (quotient, remainder) =
        if is_signed { ((sa / sb) as u128, (sa % sb) as u128) } else { (a.bits / b.bits, a.bits % b.bits) };
    let bits = if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv) { quotient } else { remainder };
    Ok((remainder == 0 || !flags.contains(Flags::EXACT)).then(|| Cell::derived(bits, width, &[a, b])))
}

pub fn compare(predicate: IntPredicate, flags: Flags, width: u32, a: Cell, b: Cell) -> Cell {
    use IntPredicate::*;
    let bias = if predicate.is_signed() { 1 << (width - 1) } else { 0 };
    let holds = |a: u128, b: u128| match predicate {
        Eq => a == b,
        Ne => a != b,
        Ugt | Sgt => a > b,
        Uge | Sge => a >= b,
        Ult | Slt => a < b,
        Ule | Sle => a <= b,
    };
    let (x, y, loose) = (a.bits ^ bias, b.bits ^ bias, a.loose | b.loose);
    if flags.contains(Flags::SAMESIGN) && ((x ^ y) & !loose) >> (width - 1) != 0 {
        return Cell::poison(1);
    }
    let doubt = match (doubt_of(&[a, b]), predicate) {
        (Doubt::Poison, _) => Doubt::Poison,
        // An object in LDS or on the stack may lie at address zero.
        (Doubt::Layout, Eq | Ne) if width == 32 && (a.bits == 0 || b.bits == 0) => Doubt::Uncertain,
        (Doubt::Layout, Eq | Ne) => Doubt::Exact,
        (Doubt::Layout, _) if a.doubt == b.doubt => Doubt::Exact,
        (_, Eq | Ne) if (x ^ y) & !loose != 0 => Doubt::Exact,
        (doubt, Eq | Ne) => doubt,
        _ if holds(x & !a.loose, y | b.loose) == holds(x | a.loose, y & !b.loose) => Doubt::Exact,
        (doubt, _) => doubt.join(Doubt::Uncertain),
    };
    Cell::new(holds(x, y).into(), 1, doubt)
}

pub fn with_overflow(intrinsic: Intrinsic, width: u32, args: &[Cell]) -> (Cell, Cell) {
    let (op, is_signed) = operation_of(intrinsic);
    let (a, b) = (args[0].bits, args[1].bits);
    (
        Cell::derived(wrapping(op, a, b), width, args),
        Cell::derived(overflows(op, is_signed, width, a, b).into(), 1, args),
    )
}

fn operation_of(intrinsic: Intrinsic) -> (BinaryOp, bool) {
    use Intrinsic::*;
    match intrinsic {
        SAddWithOverflow | SAddSat => (BinaryOp::Add, true),
        UAddWithOverflow | UAddSat => (BinaryOp::Add, false),
        SSubWithOverflow | SSubSat => (BinaryOp::Sub, true),
        USubWithOverflow | USubSat => (BinaryOp::Sub, false),
        _ => (BinaryOp::Mul, intrinsic == SMulWithOverflow),
    }
}

/// `None` for any other intrinsic. The result has `result_width` bits, and the operands `width`.
pub fn intrinsic(intrinsic: Intrinsic, result_width: u32, width: u32, args: &[Cell]) -> Option<Cell> {
    use Intrinsic::*;
    if width == 0 {
        return None;
    }
    let (a, b) = (args[0].bits, args.get(1).map_or(0, |cell| cell.bits));
    let (sa, sb, least) = (signed(a, width), signed(b, width), 1 << (width - 1));
    let signed_limit = if sa < 0 { least } else { least - 1 };
    let bits = match intrinsic {
        Abs if a == least && b != 0 => return Some(Cell::poison(width)),
        Ctlz | Cttz if a == 0 && b != 0 => return Some(Cell::poison(width)),
        SShlSat | UShlSat if b >= width.into() => return Some(Cell::poison(width)),
        BitReverse => return Some(args[0].rearranged(width, |bits| bits.reverse_bits() >> (128 - width))),
        Bswap => return Some(args[0].rearranged(width, |bits| bits.swap_bytes() >> (128 - width))),
        Abs => sa.unsigned_abs(),
        SMax => sa.max(sb) as u128,
        SMin => sa.min(sb) as u128,
        UMax => a.max(b),
        UMin => a.min(b),
        SCmp => sa.cmp(&sb) as i128 as u128,
        UCmp => a.cmp(&b) as i128 as u128,
        Ctpop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Cttz => a.trailing_zeros().min(width).into(),
        Fshl | Fshr => match (args[2].bits % u128::from(width)) as u32 {
            0 if intrinsic == Fshl => a,
            0 => b,
            by if intrinsic == Fshl => a << by | b >> (width - by),
            by => a << (width - by) | b >> by,
        },
        SAddSat | UAddSat | SSubSat | USubSat => match operation_of(intrinsic) {
            (op, is_signed) if !overflows(op, is_signed, width, a, b) => wrapping(op, a, b),
            (_, true) => signed_limit,
            (op, false) => {
                if op == BinaryOp::Add {
                    u128::MAX
                } else {
                    0
                }
            }
        },
        SShlSat => {
            if signed(a << b, width) >> b == sa {
                a << b
            } else {
                signed_limit
            }
        }
        UShlSat => {
            if (a << b & mask(width)) >> b == a {
                a << b
            } else {
                u128::MAX
            }
        }
        PtrMask => a & b,
        _ => return None,
    };
    Some(Cell::derived(bits, result_width, args))
}
