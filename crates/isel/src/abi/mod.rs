//! How functions are entered, called and left, in LLVM's conventions, and how they find symbols and their stack.

mod calls;
mod convention;
mod entry;
mod implicit;
mod returns;
mod stack;
mod symbols;
mod words;

use gcnc_abi::{FunctionAbi, Inputs, ModuleAbi};
use gcnc_ir::GlobalId;
use gcnc_mir::Block;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use entry::kernarg;

use crate::demanded_elements::DemandedElements;
use crate::graph::Node;

/// What the calling convention remembers while one function is translated.
pub(crate) struct State<'a> {
    pub module: &'a ModuleAbi,
    pub function: &'a FunctionAbi,
    pub demand: DemandedElements,
    /// The implicit inputs that arrived in registers. Packed work-item ids are listed under X.
    received: SmallVec<[(Inputs, Node); 8]>,
    /// Where the caller wants a result that is too large for registers.
    result_address: Option<Node>,
    /// The call just translated has also left the function.
    left_by_tail_call: bool,
    /// It names an LDS variable that has no address, and already traps for that.
    uses_unplaced_variable: bool,
    /// The addresses that each block has already computed.
    addresses: FxHashMap<(Block, GlobalId), Node>,
}

impl<'a> State<'a> {
    pub fn new(module: &'a ModuleAbi, function: &'a FunctionAbi) -> Self {
        Self {
            module,
            function,
            demand: DemandedElements::default(),
            received: SmallVec::new(),
            result_address: None,
            left_by_tail_call: false,
            uses_unplaced_variable: false,
            addresses: FxHashMap::default(),
        }
    }
}
