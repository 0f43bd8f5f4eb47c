//! Finds the accesses of a block that may be merged with each other.

use std::ops::Range;

use gcnc_ir::{Align, sign_extend};
use gcnc_mir::{MemorySpace, Op, Pseudo};
use smallvec::{SmallVec, smallvec};

use super::{Access, Operation};
use crate::graph::{Effect, Flags, Graph, Kind, Node, Usage};

/// These bound the work for each access.
const MAX_OPEN_GROUPS: usize = 16;
const MAX_MEMBERS: usize = 128;
/// A larger constant is left in the base, so that no sum of offsets overflows.
const MAX_OFFSET: u64 = 1 << 40;

/// One access of a group.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub node: Node,
    /// Its index in the block.
    pub position: usize,
    /// From the group's base.
    pub offset: i64,
    pub bytes: u32,
}

impl Member {
    pub fn access(&self, g: &Graph) -> Access {
        let Kind::Access(id) = g[self.node].kind else { unreachable!("a member is an access until it is delivered") };
        g.accesses[id]
    }

    pub fn range(&self) -> Range<i64> {
        self.offset..self.offset + i64::from(self.bytes)
    }
}

/// Loads, or stores, that can all happen at the position of the first load, or of the last store.
pub(super) struct Group {
    /// The first member's. The others differ only in their bytes and extension.
    pub access: Access,
    pub is_scalar: bool,
    /// `None` for constant addresses.
    pub base: Option<Node>,
    /// The base points into the object that the members access.
    pub base_is_inside: bool,
    pub members: SmallVec<[Member; 4]>,
    /// The offset that is known to be best aligned, and how well.
    aligned: (i64, Align),
    /// What has been stored since the first load, which no later member may read.
    overwritten: SmallVec<[Range<i64>; 2]>,
    /// A store to another object lies after the first load, so a later member must be of this object.
    relies_on_object: bool,
}

impl Group {
    fn new(g: &Graph, node: Node, access: Access, position: usize) -> Self {
        let (address, ty) = (g.args(node)[0], g.ty(g.args(node)[0]));
        let split = match g.as_constant_sum(address) {
            Some((base, constant)) => Some((Some(base), constant)),
            None => g.as_const(address).map(|constant| (None, constant)),
        };
        let split = split.map(|(base, constant)| (base, sign_extend(constant, ty.bits())));
        let (base, offset) =
            split.filter(|(_, offset)| offset.unsigned_abs() < MAX_OFFSET).unwrap_or((Some(address), 0));
        let zeros = base.map_or(u32::MAX, |base| g.known(base).trailing_zeros());
        let of_base = Align::covering(1 << zeros.min(16));
        Self {
            access,
            is_scalar: g.is_scalar(node),
            base,
            base_is_inside: offset == 0 || offset > 0 && g[address].flags.contains(Flags::IN_BOUNDS),
            members: smallvec![Member {
                node,
                position,
                offset: offset + i64::from(access.offset),
                bytes: access.bytes
            }],
            aligned: if of_base > access.base_align { (0, of_base) } else { (offset, access.base_align) },
            overwritten: SmallVec::new(),
            relies_on_object: false,
        }
    }

    pub fn align_at(&self, offset: i64) -> Align {
        self.aligned.1.at_offset((offset - self.aligned.0) as u64)
    }

    /// From the lowest member's start to the highest one's end.
    pub fn hull(&self) -> Range<i64> {
        let ranges = self.members.iter().map(Member::range);
        ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).expect("a group has a member")
    }

    fn writes(&self) -> bool {
        !matches!(self.access.operation, Operation::Load(_))
    }

    fn shares_base(&self, other: &Self) -> bool {
        self.base == other.base && self.access.space == other.access.space
    }

    fn may_overlap(&self, other: &Self, range: &Range<i64>) -> bool {
        if self.shares_base(other) {
            return self.members.iter().any(|member| overlap(&member.range(), range));
        }
        self.access.memory.may_overlap(other.access.memory)
    }

    fn admits(&self, single: &Self, g: &Graph) -> bool {
        let kind = |it: &Self| (it.writes(), it.is_scalar, it.access.cache, it.access.memory.space);
        let stands_alone = |it: &Self| it.access.ordered || it.is_scalar && it.access.is_short_scalar(&g.target);
        self.shares_base(single)
            && kind(self) == kind(single)
            && (self.access.memory == single.access.memory || !self.relies_on_object)
            && !stands_alone(self)
            && !stands_alone(single)
            && self.members.len() < MAX_MEMBERS
            && !self.overwritten.iter().any(|range| overlap(range, &single.hull()))
    }

    fn absorb(&mut self, single: Self) {
        self.members.extend(single.members);
        if self.access.memory != single.access.memory {
            self.access.memory = gcnc_mir::Memory::within(self.access.memory.space);
        }
        self.base_is_inside |= single.base_is_inside;
        if single.aligned.1 > self.aligned.1 {
            self.aligned = single.aligned;
        }
    }
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Puts each needed access among `nodes` in a group.
pub(super) fn find(g: &Graph, nodes: &[Node], usage: &Usage) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let mut open = SmallVec::<[usize; MAX_OPEN_GROUPS]>::new();
    let is_invariant = |group: &Group| group.access.memory.space == MemorySpace::Invariant;
    for (position, &node) in nodes.iter().enumerate() {
        let access = match g[node].kind {
            Kind::Access(id) if usage.is_needed(g, node) => g.accesses[id],
            Kind::Machine(id) => {
                match g.machines[id].effect {
                    Effect::None => {}
                    Effect::Reads => open.retain(|index| !groups[*index].writes()),
                    // A lane that ends here never makes the later loads, so their addresses need not be valid.
                    Effect::Any
                        if matches!(g.machines[id].op, Op::Pseudo(Pseudo::Kill | Pseudo::Demote | Pseudo::Call)) =>
                    {
                        open.clear()
                    }
                    Effect::Any => open.retain(|index| is_invariant(&groups[*index])),
                }
                continue;
            }
            _ => continue,
        };
        let single = Group::new(g, node, access, position);
        if access.ordered {
            open.retain(|index| is_invariant(&groups[*index]));
            groups.push(single);
            continue;
        }
        let range = single.hull();
        open.retain(|index| !(groups[*index].writes() && groups[*index].may_overlap(&single, &range)));
        let joined = open.iter().copied().find(|&index| groups[index].admits(&single, g)).unwrap_or(groups.len());
        if let Some(group) = groups.get_mut(joined) {
            group.absorb(single);
        } else {
            if open.len() == MAX_OPEN_GROUPS {
                open.remove(0);
            }
            open.push(joined);
            groups.push(single);
        }
        if groups[joined].writes() {
            open.retain(|index| survives_stores(&mut groups, *index, joined));
        }
    }
    groups
}

/// Whether a group can still take members after the stores of another, which may all move down to here.
fn survives_stores(groups: &mut [Group], index: usize, stores: usize) -> bool {
    let Ok([loads, stores]) = groups.get_disjoint_mut([index, stores]) else { return true };
    if loads.writes() || !loads.access.memory.may_overlap(stores.access.memory) {
        loads.relies_on_object |= !loads.writes();
        return true;
    }
    loads.overwritten.push(stores.hull());
    loads.shares_base(stores) && loads.overwritten.len() < MAX_MEMBERS
}
