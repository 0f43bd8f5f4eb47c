//! The intermediate representation: LLVM IR, reduced to what affects AMD GPU code. Internal to gcnc: no stable
//! interface.
//!
//! A [`Module`] holds declarations and data. Each function's code is a separate [`Body`], so that bodies can be parsed
//! and compiled on different threads that share one `&Module`.

#[macro_use]
mod keyword;

mod access;
mod address;
mod attributes;
mod body;
mod builder;
mod call;
mod call_graph;
mod constant;
pub mod divergence;
mod edit;
mod error;
mod intrinsic;
mod locals;
mod module;
mod names;
mod op;
mod phi_budget;
mod predicate;
mod print;
mod references;
mod types;
mod unroll;
mod verify;

pub use access::{Access, AtomicOp, Ordering, Scope, SyncScope};
pub use address::AddressStep;
pub use attributes::{
    AttributeError, Bounds, CallingConv, DenormalKind, DenormalMode, FeatureList, FunctionAttrs, FunctionFlags,
    ParamAttrs, ParamFlags, ValueRange, check_ignorable,
};
pub use body::{Block, Body, Predecessors, Value};
pub use builder::{Builder, Position};
pub use call::{AsmId, Call, CallId, InlineAsm, Tail};
pub use call_graph::CallGraph;
pub use constant::{Constant, WideInt, sign_extend, truncate};
pub use edit::Replacements;
pub use error::{Error, Result};
pub use gcnc_loc::{Input, InputPosition, Loc, Locations};
pub use gcnc_units::Align;
pub use intrinsic::{
    BufferIntrinsic, BufferOp, BufferOperands, ConversionIntrinsic, ConversionOperands, Divergence, Effects, Family,
    ImageDim, ImageIntrinsic, ImageOp, ImageOperands, ImageVariant, Intrinsic, MfmaIntrinsic, MfmaKind, MfmaShape,
    NamedRegister, NumberFormat, ResourceAtomic, families,
};
pub use locals::{Local, Locals};
pub use module::{
    Alias, Bodies, Function, Global, GlobalId, GlobalKind, Initializer, KernelArgInfo, KernelMetadata, Linkage, Module,
    PRINTF_ALLOCATOR, Param, Program, Relocation, Structor, Symbol, Variable, Visibility, printf_number,
};
pub use op::{Accuracy, BinaryOp, CastOp, Flags, Op};
pub use phi_budget::PhiBudget;
pub use predicate::{FloatPredicate, IntPredicate};
pub use print::{Printer, SOURCE_COMMENT, print_function, print_program, print_program_with_sources};
pub use references::References;
pub use types::{AddrSpace, ArrayId, ArrayType, FloatType, Scalar, StructId, StructType, Type, Types};
pub use unroll::Unroll;
pub use verify::{verify, verify_types};
