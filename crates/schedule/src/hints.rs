//! What a kernel's author asks of the order, with `sched.barrier`, `sched.group.barrier` and `iglp.opt`.

use gcnc_mir::{Inst, Op, Pseudo};
use gcnc_target::{Effects, Unit};

use crate::node::Node;

bitflags::bitflags! {
    /// The kinds of instruction, numbered as in the intrinsics' masks. An instruction has all that describe it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Classes: u16 {
        const ALU = 1;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        const MATRIX = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const DS = 1 << 7;
        const DS_READ = 1 << 8;
        const DS_WRITE = 1 << 9;
        const TRANSCENDENTAL = 1 << 10;
    }
}

impl Classes {
    pub fn of(inst: &Inst) -> Self {
        let Some(info) = inst.info() else { return Self::empty() };
        let access = |read, write| if info.has(Effects::STORE) { write } else { read };
        match info.unit() {
            Unit::Valu if info.has(Effects::MATRIX) => Self::ALU | Self::MATRIX,
            Unit::Valu if info.has(Effects::TRANSCENDENTAL) => Self::ALU | Self::TRANSCENDENTAL,
            Unit::Valu => Self::ALU | Self::VALU,
            Unit::Salu => Self::ALU | Self::SALU,
            Unit::Vmem => Self::VMEM | access(Self::VMEM_READ, Self::VMEM_WRITE),
            Unit::Lds => Self::DS | access(Self::DS_READ, Self::DS_WRITE),
            Unit::Smem | Unit::Control | Unit::Export => Self::empty(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    Barrier {
        may_cross: Classes,
    },
    /// The next `size` instructions are to be of these classes.
    Group {
        classes: Classes,
        size: usize,
    },
    /// Instructions of these classes are to be spread evenly among the matrix products.
    Spread(Classes),
}

impl Hint {
    pub fn of(inst: &Inst) -> Option<Self> {
        let Op::Pseudo(pseudo) = inst.op else { return None };
        let argument = |index: usize| inst.operands.get(index)?.imm();
        let mask = || Some(Classes::from_bits_truncate(argument(0)? as u16));
        Some(match pseudo {
            Pseudo::SchedBarrier => Self::Barrier { may_cross: mask()? },
            Pseudo::SchedGroupBarrier => Self::Group { classes: mask()?, size: argument(1)? as u32 as usize },
            // The first two strategies are for plain products, and the others for attention, with its exponentials.
            Pseudo::IglpOpt if argument(0)? < 2 => Self::Spread(Classes::DS | Classes::VMEM_READ),
            Pseudo::IglpOpt => Self::Spread(Classes::DS_READ | Classes::TRANSCENDENTAL),
            _ => return None,
        })
    }
}

/// The edges that keep nodes on their side of the barriers which they may not cross.
#[derive(Default)]
pub struct Barriers {
    /// One for each set of classes that a node of the region has had. They are few.
    tracks: Vec<Track>,
    raised: Vec<(Node, Classes)>,
}

struct Track {
    classes: Classes,
    /// The last barrier that stops these, and their nodes since.
    barrier: Option<Node>,
    nodes: Vec<Node>,
}

impl Barriers {
    pub fn clear(&mut self) {
        self.raised.clear();
        for track in &mut self.tracks {
            track.barrier = None;
            track.nodes.clear();
        }
    }

    pub fn add(&mut self, node: Node, classes: Classes, follow: impl FnOnce(Node)) {
        if classes.is_empty() {
            return;
        }
        let index = self.tracks.iter().position(|track| track.classes == classes).unwrap_or_else(|| {
            let barrier = self.raised.iter().rfind(|(_, may_cross)| !may_cross.intersects(classes)).map(|it| it.0);
            self.tracks.push(Track { classes, barrier, nodes: Vec::new() });
            self.tracks.len() - 1
        });
        self.tracks[index].nodes.push(node);
        self.tracks[index].barrier.map(follow);
    }

    pub fn raise(&mut self, barrier: Node, may_cross: Classes, mut follow: impl FnMut(Node)) {
        self.raised.last().into_iter().for_each(|&(previous, _)| follow(previous));
        self.raised.push((barrier, may_cross));
        for track in self.tracks.iter_mut().filter(|track| !may_cross.intersects(track.classes)) {
            track.nodes.drain(..).for_each(&mut follow);
            track.barrier = Some(barrier);
        }
    }
}
