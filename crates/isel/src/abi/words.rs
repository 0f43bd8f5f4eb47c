//! Values as the dwords in which they cross a call.
//!
//! Aggregates are flattened, and each element of a vector takes registers of its own. Only 16-bit elements travel in
//! pairs, and only where the processor has 16-bit instructions; elsewhere a `half` travels as a `float`.

use gcnc_abi::{register_count, travels_in_pairs};
use gcnc_ir::{ParamAttrs, ParamFlags, Type, Types};
use gcnc_target::Features;

use crate::graph::{Node, Nodes, Sign};
use crate::translate::Translator;

/// The scalars and vectors in `ty`, in order.
pub(super) fn leaves(types: &Types, ty: Type) -> Vec<Type> {
    match ty {
        Type::Void => Vec::new(),
        _ if ty.is_aggregate() => types.members(ty).flat_map(|(member, _)| leaves(types, member)).collect(),
        _ => vec![ty],
    }
}

/// How the sender fills the bits above a narrow integer, if it must.
pub(super) fn extension(ty: Type, attrs: ParamAttrs) -> Option<Sign> {
    let asked = [(ParamFlags::SIGN_EXT, Sign::Signed), (ParamFlags::ZERO_EXT, Sign::Unsigned)];
    let (_, sign) = asked.into_iter().find(|&(flag, _)| attrs.flags.contains(flag))?;
    matches!(ty, Type::Int(_)).then_some(sign)
}

impl Translator<'_> {
    pub(super) fn register_count(&self, ty: Type) -> u64 {
        register_count(&self.module.types, ty, &self.target)
    }

    /// The dwords that carry the value with these parts.
    pub(super) fn sent_words(&mut self, ty: Type, attrs: ParamAttrs, mut parts: &[Node]) -> Nodes {
        let mut words = Nodes::new();
        for leaf in leaves(&self.module.types, ty) {
            let own;
            (own, parts) = parts.split_at(self.part_types(leaf).len());
            if travels_in_pairs(leaf, &self.target) {
                words.extend_from_slice(own);
                continue;
            }
            for element in self.split_elements(leaf, own.into()) {
                let sent = self.sent_element(leaf.element(), extension(ty, attrs), element);
                words.extend((0..leaf.element_bits().div_ceil(32)).map(|index| self.g.part(sent, index as u8, 1)));
            }
        }
        words
    }

    fn sent_element(&mut self, ty: Type, extension: Option<Sign>, element: Node) -> Node {
        let as_float = !self.target.has(Features::INSTS_16_BIT);
        match (ty, extension) {
            (Type::F16, _) if as_float => self.g.widen_half_in_any_mode(element),
            (Type::BF16, _) if as_float => self.g.shl(element, 16),
            (Type::I1, None) => self.g.extend(Sign::Unsigned, element, 1),
            (_, Some(sign)) => self.g.extend(sign, element, ty.bits()),
            _ => element,
        }
    }

    /// The parts of the value that `words` carry.
    pub(super) fn received_parts(&mut self, ty: Type, mut words: &[Node]) -> Nodes {
        let mut parts = Nodes::new();
        for leaf in leaves(&self.module.types, ty) {
            let own;
            (own, words) = words.split_at(self.register_count(leaf) as usize);
            if travels_in_pairs(leaf, &self.target) {
                parts.extend_from_slice(own);
                continue;
            }
            let per_element = own.chunks(leaf.element_bits().div_ceil(32) as usize);
            let elements: Nodes = per_element.map(|words| self.received_element(leaf.element(), words)).collect();
            parts.extend(self.join_elements(leaf, &elements));
        }
        parts
    }

    fn received_element(&mut self, ty: Type, words: &[Node]) -> Node {
        let as_float = !self.target.has(Features::INSTS_16_BIT);
        match ty {
            Type::F16 if as_float => self.g.narrow_to_half_in_any_mode(words[0]),
            Type::BF16 if as_float => self.g.lshr(words[0], 16),
            Type::I1 => self.g.lowest_bit(words[0]),
            _ => self.g.tuple(words),
        }
    }
}
