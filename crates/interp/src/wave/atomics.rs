//! Atomic operations, and the doubt that their order casts on their results.

use gcnc_ir::{Access, Align, AtomicOp, BinaryOp, Flags, Intrinsic, Ordering, Type};
use gcnc_launch::address::PRIVATE_APERTURE;

use super::frame::Lanes;
use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt, doubt_of, signed};
use crate::error::Result;
use crate::pointers::is_in;
use crate::pure::Arithmetic;

impl Step<'_, '_> {
    pub fn read_modify_write(&mut self, op: AtomicOp, access: Access) -> Result<()> {
        self.order(access);
        for lane in self.lanes {
            let operand = self.operand(1, lane).to_vec();
            let old = match self.atomic_address(lane, access.align)? {
                Some(address) => self.update(lane, address, self.ty(), op, &operand)?,
                None => vec![Cell::ZERO; operand.len()],
            };
            self.set(lane, &old);
        }
        Ok(())
    }

    /// Applies an atomic operation, and gives the old value.
    pub fn update(&mut self, lane: usize, address: u64, ty: Type, op: AtomicOp, operand: &[Cell]) -> Result<Vec<Cell>> {
        use AtomicOp::*;
        let code = self.code;
        self.exchange(lane, address, ty, |index, old, is_contended| {
            let Type::Float(format) = ty.element() else {
                let commutes = matches!(op, Add | Sub | And | Or | Xor | Max | Min | UMax | UMin);
                return in_any_order(
                    combine(op, ty.element_bits(), old, operand[index]),
                    ty,
                    is_contended && !commutes,
                );
            };
            let mut arithmetic = Arithmetic::strict(format, code.flushes(format));
            if is_contended {
                arithmetic.flags = Flags::REASSOC;
            }
            match op {
                FAdd => arithmetic.binary(BinaryOp::FAdd, old, operand[index]),
                FSub => arithmetic.binary(BinaryOp::FSub, old, operand[index]),
                FMax => arithmetic.extremum(Intrinsic::MaxNum, old, operand[index]),
                FMin => arithmetic.extremum(Intrinsic::MinNum, old, operand[index]),
                FMaximum => arithmetic.extremum(Intrinsic::Maximum, old, operand[index]),
                FMinimum => arithmetic.extremum(Intrinsic::Minimum, old, operand[index]),
                _ => in_any_order(operand[index], ty, is_contended),
            }
        })
    }

    pub fn compare_exchange(&mut self, access: Access) -> Result<()> {
        self.order(access);
        for lane in self.lanes {
            let (ty, expected, new) = (self.operand_type(1), self.cell(1, lane), self.cell(2, lane));
            let result = match self.atomic_address(lane, access.align)? {
                Some(address) => self.swap_if_equal(lane, address, ty, expected, new)?,
                None => [Cell::ZERO, Cell::derived((!expected.is_set()).into(), 1, &[expected])],
            };
            self.set(lane, &result);
        }
        Ok(())
    }

    /// The old value, and whether it was `expected`.
    pub fn swap_if_equal(
        &mut self,
        lane: usize,
        address: u64,
        ty: Type,
        expected: Cell,
        new: Cell,
    ) -> Result<[Cell; 2]> {
        let old = self.exchange(lane, address, ty, |_, old, is_contended| {
            let chosen = if old.bits == expected.bits { new } else { old };
            in_any_order(chosen.doubted(ty.bits(), doubt_of(&[old, expected])), ty, is_contended)
        })?[0];
        Ok([old, Cell::derived((old.bits == expected.bits).into(), 1, &[old, expected])])
    }

    /// Replaces each element by `change` of its index, its value and whether other work-items change it too.
    fn exchange(
        &mut self,
        lane: usize,
        address: u64,
        ty: Type,
        change: impl Fn(usize, Cell, bool) -> Cell,
    ) -> Result<Vec<Cell>> {
        let (types, item, mut old) = (self.code.types, self.item(lane), Vec::new());
        let (object, offset) = self.object(lane, address, types.store_size(ty))?;
        object.bytes.load(types, ty, offset, &mut old);
        let is_shared = !is_in(PRIVATE_APERTURE, address);
        let is_contended = is_shared && self.machine.memory.races.update(item, address);
        let new: Vec<_> = old.iter().enumerate().map(|(index, &cell)| change(index, cell, is_contended)).collect();
        self.write_bytes(
            lane,
            address,
            &Bytes::of(types, ty, &new),
            Access { ordering: Ordering::Monotonic, ..Access::default() },
        )?;
        // Even the first to arrive might not have been.
        let may_be_second =
            is_contended || (is_shared && self.lanes.filter(|&other| self.shares_address(lane, other)).count() > 1);
        Ok(old.into_iter().map(|cell| in_any_order(cell, ty, may_be_second)).collect())
    }

    fn shares_address(&self, lane: usize, other: usize) -> bool {
        let operands = self.code.body.operands(self.inst).len();
        match self.code.body.op(self.inst).access() {
            Some(_) => self.cell(0, lane) == self.cell(0, other),
            None => (2..operands).all(|index| self.operand(index, lane) == self.operand(index, other)),
        }
    }

    /// The whole wave moves a counter in LDS by its number of active lanes, and sees the old value.
    pub fn append_or_consume(&mut self, appends: bool) -> Result<()> {
        let first = self.lanes.min().expect("some lane is active");
        let address = self.address(0, first, Align::DWORD)?;
        let all = std::mem::replace(&mut self.lanes, Lanes::only(first));
        let count = Cell::exact(all.count() as u128);
        let old =
            self.update(first, address, Type::I32, if appends { AtomicOp::Add } else { AtomicOp::Sub }, &[count])?;
        all.for_each(|lane| self.set(lane, &old));
        Ok(())
    }

    /// The address of an atomic operation, unless it is beyond the end of a buffer.
    fn atomic_address(&mut self, lane: usize, align: Align) -> Result<Option<u64>> {
        if !self.is_fat(0) {
            return self.address(0, lane, align).map(Some);
        }
        let size = self.code.types.store_size(self.operand_type(1));
        let window = self.reach(self.cell(0, lane), self.operand_type(0), size)?;
        Ok((window.room == size).then_some(window.address))
    }
}

fn in_any_order(cell: Cell, ty: Type, order_matters: bool) -> Cell {
    if order_matters { cell.doubted(ty.element_bits(), Doubt::Uncertain) } else { cell }
}

fn combine(op: AtomicOp, width: u32, old: Cell, operand: Cell) -> Cell {
    let (a, b) = (old.bits, operand.bits);
    let bits = match op {
        AtomicOp::Add => a.wrapping_add(b),
        AtomicOp::Sub => a.wrapping_sub(b),
        AtomicOp::And => a & b,
        AtomicOp::Nand => !(a & b),
        AtomicOp::Or => a | b,
        AtomicOp::Xor => a ^ b,
        AtomicOp::Max => signed(a, width).max(signed(b, width)) as u128,
        AtomicOp::Min => signed(a, width).min(signed(b, width)) as u128,
        AtomicOp::UMax => a.max(b),
        AtomicOp::UMin => a.min(b),
        AtomicOp::UIncWrap if a >= b => 0,
        AtomicOp::UIncWrap => a + 1,
        AtomicOp::UDecWrap if a == 0 || a > b => b,
        AtomicOp::UDecWrap => a - 1,
        AtomicOp::USubCond => a.checked_sub(b).unwrap_or(a),
        AtomicOp::USubSat => a.saturating_sub(b),
        _ => return operand,
    };
    Cell::derived(bits, width, &[old, operand])
}
