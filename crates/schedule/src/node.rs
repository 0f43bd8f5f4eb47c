//! What the dependence graph, and all that adds edges to it, call an instruction.

use cranelift_entity::entity_impl;

/// Instructions that move as one. Nodes are numbered in the order in which the function came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node);
