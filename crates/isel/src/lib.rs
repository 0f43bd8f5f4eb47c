//! Legalisation, calling conventions and instruction selection. Internal to gcnc: no stable interface.
//!
//! [`ModuleAbi`] settles what crosses functions. Each body is then legalised and structurized, and becomes
//! SSA MIR by way of a [`ValueGraph`] that simplifies as it is built.

mod abi;
mod demanded_elements;
mod dot_products;
mod emit;
mod expand;
mod graph;
mod intrinsics;
mod memory;
mod translate;

use std::fmt;

use gcnc_abi::ModuleAbi;
use gcnc_frontend::Uniformity;
use gcnc_ir::{Body, Module, Result};
use gcnc_mir::Function;
use gcnc_target::Target;

pub use graph::VerifyError;
use graph::{Graph, GraphStage, Usage};

/// One function between IR and MIR. Its passes run in the order in which they stand here.
pub struct ValueGraph {
    graph: Graph,
    /// Has the frame and the convention, but no code yet.
    function: Function,
    stage: GraphStage,
}

impl ValueGraph {
    /// Translates a legalised and structurized body, which `abi` had a summary of.
    pub fn build(module: &Module, abi: &ModuleAbi, body: &Body, uniformity: &Uniformity) -> Result<Self> {
        let own = abi.function(body.function).expect("the module phase saw every function");
        let mut function = Function::new(abi.target, own.convention, own.budget);
        function.float_mode = own.float_mode;
        let translator = translate::Translator::new(module, body, uniformity, function, abi::State::new(abi, own));
        let (graph, function) = translator.translate()?;
        Ok(Self { graph, function, stage: GraphStage::Built })
    }

    /// Moves to the vector bank each PHI that a back edge feeds from there, and all that follows from it.
    pub fn settle_banks(&mut self) {
        self.graph.settle_banks();
        self.stage = GraphStage::BanksSettled;
    }

    /// Turns loads, stores and atomics into as few instructions as their alignment allows.
    pub fn lower_memory(&mut self) {
        memory::lower(&mut self.graph, &self.function);
        self.stage = GraphStage::MemoryLowered;
    }

    /// Makes dot-product instructions of sums of products of bytes, halves or nibbles.
    pub fn form_dot_products(&mut self) {
        dot_products::form(&mut self.graph);
    }

    /// Selects the instructions of every needed node.
    pub fn emit(self) -> Function {
        let Self { mut graph, mut function, .. } = self;
        graph.forget_equal_nodes();
        emit::emit(&graph, &Usage::new(&graph), &mut function);
        function
    }

    pub fn target(&self) -> &Target {
        &self.graph.target
    }

    /// Checks the invariants that `graph/verify` lists.
    pub fn verify(&self) -> std::result::Result<(), VerifyError> {
        graph::verify(&self.graph, self.stage)
    }
}

impl fmt::Display for ValueGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.graph.fmt(f)
    }
}
