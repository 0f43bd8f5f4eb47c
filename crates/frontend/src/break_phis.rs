//! Breaks large vector PHIs into one PHI for each piece, where the pieces are likely to be at hand anyway.
//!
//! ```text
//! v = phi <2 x double> [zeroinitializer, a], [w, b]    =>    x = phi double [0.0, a], [w[0], b]
//!                                                            y = phi double [0.0, a], [w[1], b];  v = <x, y>
//! ```
//!
//! PHIs that feed one another are broken together or not at all, since mixing the two forms takes vectors apart and
//! puts them together again on every edge between them.

use cranelift_entity::SecondaryMap;
use gcnc_graph::Groups;
use gcnc_ir::{Block, Body, Constant, Op, Replacements, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::cleanup::Incoming;

/// Which PHIs to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PhiBreaking {
    /// Vectors of up to this many bits stay whole.
    pub threshold: u32,
    /// Breaks all larger ones, whatever their incoming values.
    pub force: bool,
}

/// A longer vector stays whole, since each of its PHIs would become hundreds of instructions.
const MAX_ELEMENTS: u32 = 256;

impl Default for PhiBreaking {
    fn default() -> Self {
        Self { threshold: 32, force: false }
    }
}

/// Breaks each chain of PHIs in which at least two thirds have an interesting incoming value.
pub fn break_large_phis(body: &mut Body, rules: PhiBreaking) {
    let is_large = |&phi: &Value| {
        let ty = body.ty(phi);
        ty.is_vector() && ty.bits() > rules.threshold && ty.element_count() <= MAX_ELEMENTS
    };
    let phis: Vec<Value> = body.blocks().flat_map(|block| body.phis(block)).filter(is_large).collect();
    if phis.is_empty() {
        return;
    }
    let mut links = Vec::new();
    for &phi in &phis {
        let sources = body.operands(phi).iter().filter(|&&value| body.op(value) == Op::Phi);
        links.extend(sources.flat_map(|&source| [(phi, source), (source, phi)]));
    }
    let neighbours = Groups::new(body.value_count(), &links);
    let mut breaker = Breaker { body, verdicts: SecondaryMap::new(), replacements: Replacements::new(), last: None };
    for phi in phis {
        if rules.force || breaker.verdict(phi, &neighbours) {
            breaker.break_phi(phi);
        }
    }
    breaker.replacements.apply(breaker.body);
}

struct Breaker<'a> {
    body: &'a mut Body,
    verdicts: SecondaryMap<Value, Option<bool>>,
    replacements: Replacements,
    /// The last block with a broken PHI, and the first instruction after its PHIs.
    last: Option<(Block, Value)>,
}

/// Consecutive elements that travel in one PHI.
#[derive(Clone, Copy)]
struct Piece {
    first: u32,
    ty: Type,
}

impl Breaker<'_> {
    /// Decides for the whole chain of `phi`, the first time that it meets one of them.
    fn verdict(&mut self, phi: Value, neighbours: &Groups<Value, Value>) -> bool {
        if let Some(verdict) = self.verdicts[phi] {
            return verdict;
        }
        let mut chain: SmallVec<[Value; 8]> = smallvec![phi];
        self.verdicts[phi] = Some(false);
        let (mut visited, mut interesting) = (0, 0);
        while let Some(&member) = chain.get(visited) {
            visited += 1;
            chain.extend(
                neighbours[member].iter().copied().filter(|&next| self.verdicts[next].replace(false).is_none()),
            );
            let mut operands = 0..self.body.operands(member).len();
            interesting += usize::from(operands.any(|index| self.is_interesting(self.body.operand(member, index))));
        }
        let verdict = 3 * interesting >= 2 * chain.len();
        chain.iter().for_each(|&member| self.verdicts[member] = Some(verdict));
        verdict
    }

    /// Whether taking `vector` apart is likely to cost nothing.
    fn is_interesting(&mut self, vector: Value) -> bool {
        let body = &*self.body;
        let mut value = self.replacements.resolve(vector);
        let mut missing = body.ty(value).element_count();
        let mut is_covered: SmallVec<[bool; 32]> = smallvec![false; missing as usize];
        while body.op(value) == Op::InsertElement {
            let source = self.replacements.resolve(body.operand(value, 0));
            let Some(covered) =
                body.as_int(body.operand(value, 2)).and_then(|index| is_covered.get_mut(index as usize))
            else {
                return false;
            };
            if body.block_of(source).is_some_and(|block| Some(block) != body.block_of(value)) {
                return false;
            }
            missing -= u32::from(!std::mem::replace(covered, true));
            if missing == 0 {
                return true;
            }
            value = source;
        }
        match (body.op(value), body.operands(value)) {
            _ if body.is_constant(value) => true,
            (Op::ShuffleVector, &[first, second, _]) => {
                let mut is_local = |operand| body.block_of(self.replacements.resolve(operand)) == body.block_of(value);
                body.is_constant(second) || is_local(first) || is_local(second)
            }
            _ => false,
        }
    }

    fn break_phi(&mut self, phi: Value) {
        let block = self.body.block_of(phi).expect("the PHI is in a block");
        let (ty, loc) = (self.body.ty(phi), self.body.loc(phi));
        let whole: Incoming = self.body.incoming(phi).collect();
        let mut inputs: Vec<(Piece, Incoming)> = Vec::new();
        for (number, piece) in pieces(ty).enumerate() {
            let extract = |(index, &(from, vector)): (usize, &(Block, Value))| {
                (from, self.extract(from, vector, piece, number * whole.len() + index))
            };
            inputs.push((piece, whole.iter().enumerate().map(extract).collect()));
        }

        // In a block that is its own predecessor, this may be one of the instructions just added.
        let after_phis = match self.last {
            Some((last, first)) if last == block => first,
            _ => self.body.first_non_phi(block),
        };
        let mut builder = self.body.before(after_phis).with_loc(loc);
        let parts: SmallVec<[(Piece, Value); 16]> =
            inputs.iter().map(|(piece, incoming)| (*piece, builder.phi(piece.ty, incoming))).collect();
        let mut vector = builder.body.poison(ty);
        for (number, &(piece, part)) in parts.iter().enumerate() {
            for offset in 0..piece.ty.element_count() {
                let (from, to) = (index(builder.body, offset), index(builder.body, piece.first + offset));
                let element = if piece.ty.is_vector() { builder.extract_element(part, from) } else { part };
                vector = builder.insert_element(vector, element, to);
            }
            builder.body.set_name(vector, format_args!("largephi.insertslice{number}"));
        }
        self.last = parts.last().and_then(|&(_, part)| Some((block, self.body.next_inst(part)?)));
        self.replacements.insert(phi, vector);
        self.body.remove(phi);
    }

    /// A piece of `vector` at the end of `block`.
    fn extract(&mut self, block: Block, vector: Value, piece: Piece, number: usize) -> Value {
        let body = &mut *self.body;
        let elements = piece.first..piece.first + piece.ty.element_count();
        match body.as_constant(vector) {
            Some(Constant::Aggregate) => {
                let members = body.operands(vector)[elements.start as usize..elements.end as usize].to_vec();
                return if piece.ty.is_vector() { body.aggregate(piece.ty, &members) } else { members[0] };
            }
            Some(undefined) => return body.constant(piece.ty, undefined),
            None => {}
        }
        let part = if piece.ty.is_vector() {
            let unused = body.poison(body.ty(vector));
            body.before_terminator(block).shuffle(vector, unused, elements.map(Some))
        } else {
            let index = index(body, piece.first);
            body.before_terminator(block).extract_element(vector, index)
        };
        body.set_name(part, format_args!("largephi.extractslice{number}"));
        part
    }
}

/// One piece for each element, except that nibbles, bytes and halves fill whole dwords first.
fn pieces(vector: Type) -> impl Iterator<Item = Piece> {
    let (element, count) = (vector.scalar().expect("a vector has elements"), vector.element_count());
    let per_dword = if matches!(element.bits(), 4 | 8 | 16) { 32 / element.bits() } else { 1 };
    let packed = if per_dword == 1 { 0 } else { count - count % per_dword };
    let dwords = (0..packed).step_by(per_dword as usize);
    let dwords = dwords.map(move |first| Piece { first, ty: Type::Vector(element, per_dword as u16) });
    dwords.chain((packed..count).map(move |first| Piece { first, ty: element.ty() }))
}

fn index(body: &mut Body, index: u32) -> Value {
    body.int(Type::I64, index.into())
}
