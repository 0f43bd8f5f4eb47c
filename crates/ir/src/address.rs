//! What a pointer is derived from, and what a `getelementptr` adds to its base.

use smallvec::{SmallVec, smallvec};

use crate::{AddrSpace, Body, CastOp, Flags, Op, Type, Types, Value};

/// A pointer that takes more steps to trace may point anywhere.
const MAX_STEPS: usize = 24;

/// What one index contributes to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressStep {
    /// The byte offset of a struct's field.
    Field(u64),
    /// A signed index, times a size in bytes.
    Scaled(Value, u64),
}

impl Body {
    /// The one value from which all paths derive `pointer`.
    pub fn underlying_object(&self, pointer: Value) -> Option<Value> {
        let mut pending: SmallVec<[Value; 8]> = smallvec![pointer];
        let mut joins = SmallVec::<[Value; 8]>::new();
        let mut root = None;
        for _ in 0..MAX_STEPS {
            let Some(value) = pending.pop() else { return root };
            let operands = self.operands(value);
            match self.op(value) {
                Op::PtrAdd | Op::GetElementPtr(_) | Op::Cast(CastOp::AddrSpaceCast) => pending.push(operands[0]),
                Op::Select => pending.extend_from_slice(&operands[1..]),
                Op::Phi if joins.contains(&value) => {}
                Op::Phi if operands.len() < MAX_STEPS => {
                    joins.push(value);
                    pending.extend_from_slice(operands);
                }
                _ if *root.get_or_insert(value) == value => {}
                _ => break,
            }
        }
        None
    }

    /// Whether `inst` is an atomic access of two dwords through a flat pointer that may point into scratch.
    pub fn may_be_wide_private_atomic(&self, inst: Value) -> bool {
        let value = match self.op(inst) {
            Op::Load(access) if access.is_atomic() => inst,
            Op::Store(access) if access.is_atomic() => self.operand(inst, 1),
            Op::AtomicRmw(..) | Op::CmpXchg(..) => self.operand(inst, 1),
            _ => return false,
        };
        self.ty(self.operand(inst, 0)).addr_space() == Some(AddrSpace::FLAT)
            && self.ty(value).bits() == 64
            && !self.flags(inst).contains(Flags::NOT_PRIVATE)
    }

    /// A step for each index of a `getelementptr`. It ends early at an index that the verifier would refuse.
    pub fn address_steps(&self, types: &Types, gep: Value) -> impl Iterator<Item = AddressStep> {
        let mut ty = if let Op::GetElementPtr(ty) = self.op(gep) { ty } else { Type::Void };
        self.operands(gep).iter().skip(1).enumerate().map_while(move |(position, &index)| {
            ty = match ty {
                _ if position == 0 => ty,
                Type::Array(id) => types.array(id).element,
                // Elements of a vector have no padding between them.
                Type::Vector(element, _) => {
                    ty = element.ty();
                    return Some(AddressStep::Scaled(index, types.store_size(ty)));
                }
                Type::Struct(_) => {
                    let (field, offset) = types.member(ty, self.as_int(self.splat_element(index))?)?;
                    ty = field;
                    return Some(AddressStep::Field(offset));
                }
                _ => return None,
            };
            Some(AddressStep::Scaled(index, types.size(ty)))
        })
    }
}
