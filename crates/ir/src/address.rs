//! What a `getelementptr` adds to its base.

use crate::{Body, Op, Type, Types, Value};

/// What one index contributes to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressStep {
    /// The byte offset of a struct's field.
    Field(u64),
    /// A signed index, times a size in bytes.
    Scaled(Value, u64),
}

impl Body {
    /// A step for each index of a `getelementptr`. It ends early at an index that the verifier would refuse.
    pub fn address_steps(&self, types: &Types, gep: Value) -> impl Iterator<Item = AddressStep> {
        let mut ty = if let Op::GetElementPtr(ty) = self.op(gep) { ty } else { Type::Void };
        self.operands(gep).iter().skip(1).enumerate().map_while(move |(position, &index)| {
            ty = match ty {
                _ if position == 0 => ty,
                Type::Array(id) => types.array(id).element,
                Type::Vector(element, _) => element.ty(),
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
