//! Keeps the next value of a variable behind the readers of its last one, so that both can have one register.
//!
//! ```text
//! %i = phi ..., %next
//! store %i
//! %next = add %i, 1            ; above the store, this would need a copy at the end of the loop
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_mir::ssa::{Cell, Cells};
use gcnc_mir::{Function, Op, Operand, Pseudo};

use crate::node::Node;

/// A web is the cells that PHIs connect, and is named after one of them.
#[derive(Default)]
pub struct Webs {
    names: SecondaryMap<Cell, PackedOption<Cell>>,
    /// For each web, the last entry of `reads` since its last write.
    last_reads: SecondaryMap<Cell, Option<u32>>,
    /// A reader, and the entry before it in its web.
    reads: Vec<(Node, Option<u32>)>,
}

impl Webs {
    /// A loop's PHI comes before the values that it carries, so one pass hands its name to them all.
    pub fn new(function: &Function, cells: &Cells) -> Self {
        let mut webs = Self::default();
        if function.layout.len() > 1 {
            webs.names.resize(cells.count());
            webs.last_reads.resize(cells.count());
        }
        for inst in function.walk().skip(1).flat_map(|block| &function.blocks[block].insts) {
            let (Op::Pseudo(pseudo @ (Pseudo::Phi | Pseudo::RegSequence)), [Operand::Reg(result), sources @ ..]) =
                (inst.op, &inst.operands[..])
            else {
                continue;
            };
            let mut offset = 0;
            for source in sources {
                let parts = source.reg().into_iter().flat_map(|source| cells.of(source));
                for (part, whole) in parts.zip(cells.of(*result).skip(offset)) {
                    if pseudo == Pseudo::Phi && webs.names[whole].is_none() {
                        webs.names[whole] = whole.into();
                    }
                    webs.names[part] = webs.names[part].expand().or(webs.names[whole].expand()).into();
                }
                if pseudo == Pseudo::RegSequence {
                    offset += usize::from(match *source {
                        Operand::Reg(reg) => reg.dwords,
                        Operand::Undef { dwords } => dwords,
                        _ => 1,
                    });
                }
            }
        }
        webs
    }

    #[inline]
    pub fn read(&mut self, cell: Cell, reader: Node) {
        if let Some(web) = self.names[cell].expand() {
            let earlier = self.last_reads[web].replace(self.reads.len() as u32);
            self.reads.push((reader, earlier));
        }
    }

    /// Calls `follow` with the nodes that have read the web of `cell` since it was last written.
    #[inline]
    pub fn write(&mut self, cell: Cell, mut follow: impl FnMut(Node)) {
        let mut entry = self.names[cell].expand().and_then(|web| self.last_reads[web].take());
        while let Some((reader, earlier)) = entry.map(|entry| self.reads[entry as usize]) {
            follow(reader);
            entry = earlier;
        }
    }
}
