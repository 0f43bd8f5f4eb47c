//! Machine code whose branches wait for their labels.

use cranelift_entity::{PrimaryMap, entity_impl};
use gcnc_mir::SymbolRef;
use gcnc_object::elf::{Binding, RelocationKind, SymbolKind, Visibility};
use gcnc_target::{Align, Features, Target};

use crate::Error;

pub(crate) const S_NOP: u32 = 0xbf80_0000;
pub(crate) const S_CODE_END: u32 = 0xbf9f_0000;

/// The one distance that processors with `Features::BRANCH_OFFSET_3F_BUG` get wrong.
const FAULTY_DISTANCE: i64 = 0x3f;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(u32);
entity_impl!(Label);

/// A relocation that inline assembly asks for.
#[derive(Clone, Debug)]
pub(crate) struct NamedReference {
    pub offset: usize,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub(crate) enum Referent {
    Label(Label),
    Symbol(String),
}

/// What inline assembly says of a symbol of the file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    pub name: String,
    /// Where it defines it.
    pub label: Option<Label>,
    pub binding: Option<Binding>,
    pub visibility: Option<Visibility>,
    pub kind: Option<SymbolKind>,
    pub size: Option<Size>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Bytes(u64),
    Between(Label, Label),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Stream {
    pub bytes: Vec<u8>,
    /// The offsets of the literals that hold addresses.
    pub references: Vec<(usize, SymbolRef)>,
    pub named_references: Vec<NamedReference>,
    pub symbols: Vec<Attributes>,
    /// The alignment that its start must have.
    pub align: Align,
    labels: PrimaryMap<Label, usize>,
    /// The offset just after each branch, in order.
    branches: Vec<(usize, Label)>,
    /// The offsets of the literals that hold the distance in bytes from one label to another, plus a number.
    spans: Vec<(usize, [Label; 2], i32)>,
}

impl Stream {
    pub fn new_label(&mut self) -> Label {
        self.labels.push(0)
    }

    pub fn label_at(&mut self, offset: usize) -> Label {
        self.labels.push(offset)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label] = self.bytes.len();
    }

    pub fn offset(&self, label: Label) -> usize {
        self.labels[label]
    }

    /// Makes `label` the target of the last instruction.
    pub fn branch_to(&mut self, label: Label) {
        self.branches.push((self.bytes.len(), label));
    }

    /// Makes the literal of the last instruction the distance from `from` to `to`.
    pub fn span(&mut self, from: Label, to: Label) {
        self.span_plus(from, to, 0);
    }

    pub fn span_plus(&mut self, from: Label, to: Label, addend: i32) {
        self.spans.push((self.bytes.len() - 4, [from, to], addend));
    }

    /// Fills in every distance.
    pub fn resolve(&mut self, target: &Target) -> Result<(), Error> {
        while target.has(Features::BRANCH_OFFSET_3F_BUG) && self.pad_faulty_branches() {}
        for &(end, label) in &self.branches {
            let distance = i16::try_from(self.distance(end, label)).map_err(|_| Error::BranchOutOfRange)?;
            self.bytes[end - 4..end - 2].copy_from_slice(&distance.to_le_bytes());
        }
        for &(offset, [from, to], addend) in &self.spans {
            let distance = (self.labels[to].wrapping_sub(self.labels[from]) as i32).wrapping_add(addend);
            self.bytes[offset..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(())
    }

    fn distance(&self, end: usize, label: Label) -> i64 {
        (self.labels[label] as i64 - end as i64) / 4
    }

    /// Puts a no-op after each such branch, as LLVM's assembler does. That may make others faulty.
    fn pad_faulty_branches(&mut self) -> bool {
        let faulty = self.branches.iter().filter(|(end, label)| self.distance(*end, *label) == FAULTY_DISTANCE);
        let places: Vec<_> = faulty.map(|(end, _)| *end).collect();
        if places.is_empty() {
            return false;
        }
        let ends = places.iter().copied().chain([self.bytes.len()]);
        let runs: Vec<_> = [0].iter().chain(&places).zip(ends).map(|(start, end)| &self.bytes[*start..end]).collect();
        self.bytes = runs.join(&S_NOP.to_le_bytes()[..]);
        let shift = |offset: usize| 4 * places.partition_point(|place| *place <= offset);
        self.labels.values_mut().for_each(|offset| *offset += shift(*offset));
        self.branches.iter_mut().for_each(|(end, _)| *end += shift(*end - 4));
        self.references.iter_mut().for_each(|(offset, _)| *offset += shift(*offset));
        self.spans.iter_mut().for_each(|(offset, ..)| *offset += shift(*offset));
        self.named_references.iter_mut().for_each(|reference| reference.offset += shift(reference.offset));
        true
    }
}
