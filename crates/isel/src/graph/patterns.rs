//! Shapes of several nodes that one instruction or operand can stand for.

use super::{Graph, IntOp, Kind, Node, Sign, Ty};

/// Some bits of a word, extended.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub word: Node,
    pub offset: u32,
    pub bits: u32,
    pub sign: Sign,
    /// It is spelt with two operations rather than one.
    pub saves_work: bool,
}

impl Graph {
    /// What `node` is another name for.
    pub fn resolve(&self, node: Node) -> Node {
        if self[node].kind == Kind::Alias { self.args(node)[0] } else { node }
    }

    /// `node` as another plus a constant, whether it adds that or sets its bits.
    pub fn as_constant_sum(&self, node: Node) -> Option<(Node, u64)> {
        let is_disjoint = |&(rest, constant): &(Node, u64)| self.known(rest).possible & constant == 0;
        self.as_binary_const(node, IntOp::Add).or_else(|| self.as_binary_const(node, IntOp::Or).filter(is_disjoint))
    }

    pub fn as_field(&self, node: Node) -> Option<Field> {
        let (Kind::Int(op), &[inner, constant], Ty::W32) = (self[node].kind, self.args(node), self.ty(node)) else {
            return None;
        };
        let constant = self.as_const(constant)? as u32;
        let field = |word, offset, bits, sign| Field { word, offset, bits, sign, saves_work: word != inner };
        match op {
            IntOp::And if constant & constant.wrapping_add(1) == 0 && constant != u32::MAX => {
                let bits = constant.count_ones();
                let shift = self.as_binary_const(inner, IntOp::LShr).or(self.as_binary_const(inner, IntOp::AShr));
                let (word, offset) = shift.filter(|&(_, offset)| offset as u32 + bits <= 32).unwrap_or((inner, 0));
                Some(field(word, offset as u32, bits, Sign::Unsigned))
            }
            IntOp::LShr => Some(field(inner, constant, 32 - constant, Sign::Unsigned)),
            IntOp::AShr => {
                let raised = self.as_binary_const(inner, IntOp::Shl).filter(|&(_, left)| left as u32 <= constant);
                let (word, left) = raised.unwrap_or((inner, 0));
                let (offset, bits) = (constant - left as u32, 32 - constant);
                let lowered =
                    self.as_binary_const(word, IntOp::LShr).filter(|&(_, more)| more as u32 + offset + bits <= 32);
                let (word, more) = lowered.unwrap_or((word, 0));
                Some(field(word, offset + more as u32, bits, Sign::Signed))
            }
            _ => None,
        }
    }

    /// The word whose high half is the low half of `node`.
    pub fn as_high_half(&self, node: Node) -> Option<Node> {
        self.as_field(self.resolve(node)).filter(|field| (field.offset, field.bits) == (16, 16)).map(|field| field.word)
    }

    /// `x`, if `node` is `max(x, -x)`.
    pub fn as_abs(&self, node: Node) -> Option<Node> {
        let (value, negated) = self.as_binary(node, IntOp::MaxS)?;
        self.as_binary(negated, IntOp::Sub)
            .filter(|&(zero, it)| it == value && self.as_const(zero) == Some(0))
            .map(|_| value)
    }
}
