//! The value graph: a function between IR and MIR, in which every value is a lane mask or a few dwords.
//!
//! Nodes are made only through constructors that fold constants, simplify, and return an equal node where one is in
//! scope, so translation can spell everything out in full and leave the clean-up to them. A value narrower than its
//! node has garbage in the bits above it. [`mod@verify`] lists the invariants.

mod access;
mod banks;
mod blocks;
mod carries;
mod compare;
mod diamond;
mod fields;
mod float;
mod integer;
mod known;
mod lanes;
mod machine;
mod node;
mod pairs;
mod patterns;
mod print;
mod shifts;
mod tuple;
mod usage;
mod verify;
mod waterfall;

use std::hash::{Hash, Hasher};

use cranelift_entity::{EntityRef, PrimaryMap};
use gcnc_graph::{Anchored, AnchoredMap};
use gcnc_mir::{Block, FloatMode, Loc};
use gcnc_target::{RegFile, Target};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use access::{Access, Operation};
pub(crate) use banks::scalar_twin;
pub(crate) use blocks::{BlockData, Terminator};
pub(crate) use carries::Sum;
pub(crate) use compare::{FloatCond, IntCond};
pub(crate) use fields::Sign;
pub(crate) use float::{Float, SignBits};
pub(crate) use known::Known;
pub(crate) use machine::{Effect, Input, Machine, Output};
pub(crate) use node::{AccessId, Flags, IntOp, Kind, MachineId, Node, NodeData, PhiId, Ty, low_bits};
pub(crate) use patterns::Field;
pub(crate) use usage::Usage;
pub use verify::VerifyError;
pub(crate) use verify::{GraphStage, verify};

/// A short list of nodes, such as the parts of one IR value.
pub(crate) type Nodes = SmallVec<[Node; 4]>;

/// What a PHI receives from each predecessor.
pub(crate) type Incoming = SmallVec<[(Block, Node); 2]>;

/// Identifies a pure node of up to three arguments.
#[derive(PartialEq, Eq)]
struct Key(Kind, Ty, [Node; 3]);

/// Few nodes have the same arguments, so of the operation only its sort and a constant's bits are worth hashing.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.2.map(|node| u64::from(node.as_u32()));
        let rest = if let Kind::Const(bits) = self.0 { bits } else { c };
        (std::mem::discriminant(&self.0), a << 32 | b, rest).hash(state);
    }
}

impl Anchored for Key {
    fn anchor(&self) -> usize {
        let [a, b, c] = self.2;
        a.max(b).max(c).index()
    }
}

/// One function's nodes and blocks.
pub(crate) struct Graph {
    pub target: Target,
    pub float_mode: FloatMode,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in the order they were started, which has definitions before uses.
    pub layout: Vec<Block>,
    pub phis: PrimaryMap<PhiId, Incoming>,
    pub machines: PrimaryMap<MachineId, Machine>,
    pub accesses: PrimaryMap<AccessId, Access>,
    /// The block that new nodes are appended to.
    pub current: Block,
    /// The location that new nodes are attributed to.
    pub loc: Loc,
    nodes: PrimaryMap<Node, NodeData>,
    arguments: Vec<Node>,
    numbered: AnchoredMap<Key, Node>,
    /// The commonest constants, which are found without hashing.
    small_words: [Option<Node>; 65],
    /// The results of long divisions, whose branches keep numbering from finding them again.
    branching_results: FxHashMap<[Node; 2], (Block, [Node; 2])>,
    /// Dominators of the current block, outermost first.
    scope: Vec<Block>,
}

impl std::ops::Index<Node> for Graph {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}

impl Graph {
    /// A graph without blocks, with room for about `instructions` IR instructions.
    pub fn new(target: Target, float_mode: FloatMode, instructions: usize) -> Self {
        let nodes = 2 * instructions + 32;
        Self {
            target,
            float_mode,
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            phis: PrimaryMap::new(),
            machines: PrimaryMap::with_capacity(instructions / 4),
            accesses: PrimaryMap::new(),
            current: Block::new(0),
            loc: Loc::NONE,
            nodes: PrimaryMap::with_capacity(nodes),
            arguments: Vec::with_capacity(2 * nodes),
            numbered: AnchoredMap::with_capacity(instructions + 16, nodes),
            branching_results: FxHashMap::default(),
            small_words: [None; 65],
            scope: Vec::new(),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn args(&self, node: Node) -> &[Node] {
        let data = &self.nodes[node];
        &self.arguments[data.first_arg as usize..][..data.arg_count.into()]
    }

    pub fn ty(&self, node: Node) -> Ty {
        self.nodes[node].ty
    }

    /// The registers that `node` fills.
    pub fn dwords(&self, node: Node) -> u8 {
        self.ty(node).dwords(self.target.wave)
    }

    pub fn is_divergent(&self, node: Node) -> bool {
        self.nodes[node].divergent
    }

    /// Whether the scalar unit computes `node`. Until [`Graph::settle_banks`], a yes may yet turn out wrong.
    pub fn is_scalar(&self, node: Node) -> bool {
        !self.nodes[node].file.is_per_lane()
    }

    /// The type of a lane mask that is held as a number.
    pub fn wave_ty(&self) -> Ty {
        Ty::Words(self.target.wave.dwords())
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Node {
        if let Ty::Words(dwords @ 3..) = ty {
            let (low, high) = (self.constant(Ty::W64, bits), self.word(0));
            let parts: Nodes = std::iter::once(low).chain((2..dwords).map(|_| high)).collect();
            return self.tuple(&parts);
        }
        let bits = bits & ty.ones();
        match (ty, self.small_words.get(bits as usize)) {
            (Ty::W32, Some(&Some(node))) => node,
            (Ty::W32, Some(None)) => {
                let node = self.create(Kind::Const(bits), ty, &[]);
                *self.small_words[bits as usize].insert(node)
            }
            _ => self.pure(Kind::Const(bits), ty, &[]),
        }
    }

    /// A 32-bit constant.
    pub fn word(&mut self, bits: u32) -> Node {
        self.constant(Ty::W32, bits.into())
    }

    pub fn boolean(&mut self, value: bool) -> Node {
        self.constant(Ty::Mask, value.into())
    }

    pub fn undef(&mut self, ty: Ty) -> Node {
        self.pure(Kind::Undef, ty, &[])
    }

    /// The address of the function's stack frame, in bytes per lane.
    pub fn frame_base(&mut self) -> Node {
        self.pure(Kind::FrameBase, Ty::W32, &[])
    }

    pub fn as_const(&self, node: Node) -> Option<u64> {
        match self.nodes[node].kind {
            Kind::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_undef(&self, node: Node) -> bool {
        self.nodes[node].kind == Kind::Undef
    }

    /// The two arguments of `node`, if it is of this kind.
    pub fn as_binary(&self, node: Node, kind: impl Into<Kind>) -> Option<(Node, Node)> {
        match (self.nodes[node].kind == kind.into()).then(|| self.args(node)) {
            Some(&[a, b]) => Some((a, b)),
            _ => None,
        }
    }

    /// The first argument of `node` and the value of its second, if it is of this kind and that one is constant.
    pub fn as_binary_const(&self, node: Node, kind: impl Into<Kind>) -> Option<(Node, u64)> {
        let (a, b) = self.as_binary(node, kind)?;
        Some((a, self.as_const(b)?))
    }

    /// The three arguments of `node`, if it is of this kind.
    pub fn as_ternary(&self, node: Node, kind: impl Into<Kind>) -> Option<[Node; 3]> {
        (self.nodes[node].kind == kind.into()).then(|| self.args(node).try_into().ok())?
    }

    /// A PHI of the current block, whose inputs are added later.
    pub fn phi(&mut self, ty: Ty, divergent: bool) -> (Node, PhiId) {
        let id = self.phis.push(Incoming::new());
        (self.place_phi(id, ty, divergent, false), id)
    }

    /// The PHI of the current block with the inputs of `id`, or the one value that it can have.
    pub fn place_phi(&mut self, id: PhiId, ty: Ty, divergent: bool, has_all_inputs: bool) -> Node {
        let inputs = || self.phis[id].iter().map(|&(_, input)| input);
        // A divergent PHI of one value may be what carries it out of a loop.
        if let Some(first) = inputs().next().filter(|&first| has_all_inputs && inputs().all(|input| input == first))
            && (!divergent || self.nodes[first].kind.is_placeless())
        {
            return first;
        }
        let known = inputs().map(|input| self.known(input)).reduce(|a, b| a.either(b, ty)).filter(|_| has_all_inputs);
        let in_vgprs = inputs().any(|input| !self.is_scalar(input));
        let is_promised = inputs().any(|input| self.nodes[input].is_promised);
        let node = self.create(Kind::Phi(id), ty, &[]);
        let data = &mut self.nodes[node];
        data.is_promised = is_promised;
        data.known = known.unwrap_or(data.known);
        data.divergent = divergent;
        data.file = if divergent || in_vgprs { RegFile::Vector } else { RegFile::Scalar };
        self.blocks[self.current].phis.push(node);
        node
    }

    /// A copy of `value` that has none of its facts, and shares none that it is given.
    pub fn opaque(&mut self, value: Node) -> Node {
        self.append(Kind::Opaque, self.ty(value), &[value])
    }

    /// Whether `node` is the result of something that the graph never merges with an equal one.
    pub fn is_unshared(&self, node: Node) -> bool {
        matches!(self.nodes[node].kind, Kind::Access(_) | Kind::Machine(_) | Kind::Output | Kind::Phi(_))
    }

    pub fn mark_pointer(&mut self, node: Node) {
        self.nodes[node].flags |= Flags::POINTER;
    }

    /// Whether `node` is computed in `block` or later in the layout.
    pub fn is_defined_since(&self, node: Node, block: Block) -> bool {
        let data = &self.nodes[node];
        !data.kind.is_placeless() && self.blocks[data.block].position >= self.blocks[block].position
    }

    /// A load, store or atomic on `address, data*`.
    pub fn access(&mut self, access: Access, args: &[Node]) -> Node {
        let (ty, known, divergent) = (access.result_ty(), access.known(), access.is_divergent());
        let id = self.accesses.push(access);
        let node = self.append(Kind::Access(id), ty, args);
        self.set_known(node, known);
        if divergent {
            self.make_divergent(node);
        }
        node
    }

    /// Records that lanes may see different values of the node just made, whatever its arguments.
    pub fn make_divergent(&mut self, node: Node) {
        self.nodes[node].divergent = true;
        self.nodes[node].file = RegFile::Vector;
    }

    /// A node that depends on its arguments alone: an equal one in scope, or a new one.
    pub fn pure(&mut self, kind: Kind, ty: Ty, args: &[Node]) -> Node {
        self.pure_with(kind, ty, args, Flags::empty())
    }

    /// As [`Graph::pure`]. A shared node keeps only the promises that all who asked for it made.
    pub fn pure_with(&mut self, kind: Kind, ty: Ty, args: &[Node], flags: Flags) -> Node {
        let mut key = Key(kind, ty, [Node::new(0); 3]);
        let Some(slots) = key.2.get_mut(..args.len()) else {
            return self.append(kind, ty, args);
        };
        slots.copy_from_slice(args);
        if let Some(&node) = self.numbered.get(&key) {
            let data = &mut self.nodes[node];
            if kind.is_placeless() || self.blocks[data.block].in_scope {
                data.flags &= flags;
                return node;
            }
        }
        let node = if kind.is_placeless() { self.create(kind, ty, args) } else { self.append(kind, ty, args) };
        self.nodes[node].flags = flags;
        *self.numbered.get_or_insert(key, node) = node;
        node
    }

    /// Shares no node made so far with any later one, and frees what it took to find them.
    pub fn forget_equal_nodes(&mut self) {
        self.numbered.clear();
    }

    /// A new node at the end of the current block.
    pub fn append(&mut self, kind: Kind, ty: Ty, args: &[Node]) -> Node {
        let node = self.create(kind, ty, args);
        self.blocks[self.current].nodes.push(node);
        node
    }

    /// Makes `node` another name for `value`, which is in scope and has its type.
    pub fn redefine(&mut self, node: Node, value: Node) {
        let first_arg = self.arguments.len() as u32;
        self.arguments.push(value);
        let data = &mut self.nodes[node];
        (data.kind, data.first_arg, data.arg_count) = (Kind::Alias, first_arg, 1);
        self.blocks[self.current].nodes.push(node);
    }

    fn create(&mut self, kind: Kind, ty: Ty, args: &[Node]) -> Node {
        let first_arg = self.arguments.len() as u32;
        self.arguments.extend_from_slice(args);
        let known = self.known_of(kind, ty, args);
        let data = NodeData {
            kind,
            ty,
            first_arg,
            arg_count: args.len() as u16,
            flags: Flags::empty(),
            divergent: args.iter().any(|&arg| self.nodes[arg].divergent),
            file: self.file_of(kind, ty, args),
            known,
            is_promised: args.iter().any(|&arg| self.nodes[arg].is_promised) && known != Known::unknown(ty),
            block: self.current,
            loc: self.loc,
        };
        self.nodes.push(data)
    }
}
