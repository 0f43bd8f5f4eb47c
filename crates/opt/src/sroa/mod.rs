//! Keeps in registers each alloca whose address goes nowhere but to loads, stores and block copies.
//!
//! One that is accessed at constant offsets is cut wherever an access starts or ends, and each piece becomes a
//! variable. A small one with variable offsets becomes one vector.
//!
//! ```text
//! %a = alloca [2 x float]
//! store float %x, ptr %a              %v = insertelement <2 x float> undef, float %x, i32 0
//! %y = load float, ptr (%a + %o)      %y = extractelement <2 x float> %v, i32 (%o / 4)
//! ```

mod bits;
mod split;
mod uses;

use gcnc_ir::{Align, BinaryOp, Body, Builder, Local, Locals, Op, Replacements, Scalar, Type, Types, Value};
use smallvec::SmallVec;

use self::uses::{Candidate, Use};
use crate::census::Contents;
use crate::pass::{Changed, Context};

/// The largest array, in elements or in dwords, for which selecting among registers beats scratch memory.
const LONGEST_VECTOR: u64 = 32;
/// The dwords of all such arrays of a function together.
const VECTOR_BUDGET: u64 = 96;
/// An access is not put together from more pieces than this.
const MAX_PIECES: usize = 128;

pub fn run(body: &mut Body, context @ &Context { module, flow, .. }: &Context) -> Changed {
    if !body.all_insts().any(|inst| matches!(body.op(inst), gcnc_ir::Op::Alloca(..))) {
        context.rule_out(Contents::ALLOCAS);
        return Changed::Nothing;
    }
    let types = &module.types;
    let mut candidates = uses::find(types, body, &flow.cfg);
    if split::compound_accesses(types, body, &candidates) {
        candidates = uses::find(types, body, &flow.cfg);
    }
    let (mut variables, mut replacements) = (Locals::default(), Replacements::new());
    let (mut budget, mut changed) = (VECTOR_BUDGET, false);
    candidates.retain(|candidate| candidate.uses.iter().all(|access| access.is_scalar(body)));
    for candidate in &candidates {
        let layout = match candidate.uses.iter().all(|access| access.offset.is_some()) {
            true => Layout::pieces(body, candidate, &mut variables),
            false => Layout::vector(body, candidate, &mut variables, &mut budget),
        };
        let Some(layout) = layout else { continue };
        candidate.lifetime_markers.iter().for_each(|&marker| body.remove(marker));
        for access in &candidate.uses {
            let mut b = body.before(access.inst);
            match b.body.operands(access.inst).get(1).copied() {
                Some(value) => layout.write(types, &mut b, access, value),
                None => replacements.insert(access.inst, layout.read(types, &mut b, access)),
            }
            body.remove(access.inst);
            changed = true;
        }
    }
    // If all must stay in memory, another round would find the same.
    Changed::code_if(changed && variables.promote(body, &flow.cfg, &flow.dominators, replacements))
}

enum Layout {
    /// The offsets at which pieces start, then the end of the last one, and a variable for each piece.
    Pieces(Vec<u64>, Vec<Local>),
    Vector(Local),
}

impl Layout {
    fn pieces(body: &mut Body, candidate: &Candidate, variables: &mut Locals) -> Option<Self> {
        let mut cuts: Vec<u64> = candidate.uses.iter().filter_map(Use::bounds).flatten().collect();
        cuts.sort_unstable();
        cuts.dedup();
        let mut piece_types: Vec<Option<Type>> = vec![None; cuts.len().saturating_sub(1)];
        for access in &candidate.uses {
            let (covered, ty) = (covered_pieces(&cuts, access), access.ty(body));
            if covered.len() > MAX_PIECES || (covered.len() > 1 && access.size > bits::MAX_BYTES) {
                return None;
            }
            // Block copies move integers; any other type says more about what the piece holds.
            if let [slot] = &mut piece_types[covered]
                && ty.bits().is_multiple_of(8)
                && slot.is_none_or(|old| old.is_int_like())
            {
                *slot = Some(ty);
            }
        }
        let types = piece_types
            .iter()
            .zip(cuts.windows(2))
            .map(|(ty, cut)| ty.unwrap_or_else(|| bits::plain_type(cut[1] - cut[0])));
        let pieces = types.map(|ty| variables.declare(body, ty)).collect();
        Some(Self::Pieces(cuts, pieces))
    }

    fn vector(body: &mut Body, candidate: &Candidate, variables: &mut Locals, budget: &mut u64) -> Option<Self> {
        // The alignment that an access promises is all that is known of a variable offset.
        let granule = |access: &Use| match access.offset {
            Some(offset) => Align::covering(8).at_offset(offset | access.size),
            None => access.align(body).min(candidate.align).at_offset(access.size),
        };
        let bytes = candidate.uses.iter().map(granule).min()?.bytes().min(8);
        let (length, dwords) = (candidate.size.div_ceil(bytes), candidate.size.div_ceil(4));
        let is_narrow = |access: &Use| access.offset.is_some() || access.size <= 4 * bytes;
        if length > LONGEST_VECTOR || dwords > LONGEST_VECTOR.min(*budget) || !candidate.uses.iter().all(is_narrow) {
            return None;
        }
        *budget -= dwords;
        let mut elements = candidate.uses.iter().filter_map(|access| access.ty(body).scalar());
        let element =
            elements.find(|element| u64::from(element.bits()) == 8 * bytes).unwrap_or(Scalar::Int(8 * bytes as u16));
        Some(Self::Vector(variables.declare(body, Type::Vector(element, length as u16))))
    }

    fn read(&self, types: &Types, b: &mut Builder<'_>, access: &Use) -> Value {
        let parts: bits::Parts = match self {
            Self::Pieces(cuts, pieces) => {
                pieces[covered_pieces(cuts, access)].iter().map(|piece| piece.read(b)).collect()
            }
            Self::Vector(variable) => {
                let vector = variable.read(b);
                element_indices(b, access, variable.ty)
                    .into_iter()
                    .map(|index| b.extract_element(vector, index))
                    .collect()
            }
        };
        let ty = access.ty(b.body);
        bits::recut(types, b, &parts, &[ty])[0]
    }

    fn write(&self, types: &Types, b: &mut Builder<'_>, access: &Use, value: Value) {
        match self {
            Self::Pieces(cuts, pieces) => {
                let pieces = &pieces[covered_pieces(cuts, access)];
                let piece_types: SmallVec<[Type; 8]> = pieces.iter().map(|piece| piece.ty).collect();
                pieces
                    .iter()
                    .zip(bits::recut(types, b, &[value], &piece_types))
                    .for_each(|(piece, part)| piece.write(b, part));
            }
            Self::Vector(variable) => {
                let indices = element_indices(b, access, variable.ty);
                let parts = bits::recut(types, b, &[value], &vec![variable.ty.element(); indices.len()]);
                let old = variable.read(b);
                let new = parts
                    .into_iter()
                    .zip(indices)
                    .fold(old, |vector, (part, index)| b.insert_element(vector, part, index));
                variable.write(b, new);
            }
        }
    }
}

fn covered_pieces(cuts: &[u64], access: &Use) -> std::ops::Range<usize> {
    let [start, end] = access.bounds().unwrap_or_default().map(|bound| cuts.partition_point(|&cut| cut < bound));
    start..end
}

/// The indices of the elements of `vector` that an access covers.
fn element_indices(b: &mut Builder<'_>, access: &Use, vector: Type) -> bits::Parts {
    let bytes = u64::from(vector.element_bits() / 8);
    let mut first = b.body.int(Type::I32, (access.offset.unwrap_or(0) / bytes) as i64);
    if access.offset.is_none() {
        let mut pointer = b.body.operand(access.inst, 0);
        let mut offsets = bits::Parts::new();
        while let (Op::PtrAdd, &[base, offset]) = (b.body.op(pointer), b.body.operands(pointer)) {
            offsets.push(offset);
            pointer = base;
        }
        let sum = offsets.into_iter().fold(first, |sum, offset| b.binary(BinaryOp::Add, sum, offset));
        first = b.binary_imm(BinaryOp::LShr, sum, bytes.ilog2().into());
    }
    (0..access.size / bytes).map(|step| b.binary_imm(BinaryOp::Add, first, step as i64)).collect()
}
