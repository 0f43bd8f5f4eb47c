//! Makes a kernel or pixel shader from a seed, free of undefined behaviour and of races.
//!
//! - Operands are masked or guarded wherever an operation is not defined for all of them.
//! - Every cycle counts down, so every lane ends.
//! - A work-item writes only its own memory, except through atomics that commute and exchanges between barriers.
//! - A result that the IR leaves approximate is stored and never used.
//! - Cross-lane operations appear only where it is beyond doubt which lanes run together.

mod atomics;
mod calls;
mod chains;
mod control;
mod crowds;
mod entry;
mod float;
mod freeze;
mod integer;
mod lanes;
mod memory;
mod modes;
mod pixel;
mod pool;
mod random;
mod reductions;
mod stack;
mod sweeps;
mod vector;

use fastrand::Rng;

use crate::program::{Block, Function, Label, Program, Statement, Terminator, Variable, mentions};
use crate::types::{I1, I8, Type, Value, typed_list};
use crate::{Features, Recipe};

/// The program of a seed, which uses a random subset of `allowed`. Its symbols all start with `k` and the seed.
pub fn generate(seed: u64, allowed: Features) -> Program {
    let mut rng = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29));
    let mut features = allowed.draw(&mut rng);
    // A shader's denormal mode is set by its driver, and the simulator's keeps them.
    features.set(Features::FLUSH, features.contains(Features::FLUSH) && !features.contains(Features::PIXEL));
    let (name, modes) = (format!("k{seed}"), modes::Modes::draw(features, &mut rng));
    let (recipe, is_shader) = (Recipe { seed, ..Recipe::new(&name) }, features.contains(Features::PIXEL));
    let mut generator = Generator {
        rng,
        features,
        name,
        program: Program {
            recipe,
            is_shader,
            sees_waves: is_shader || features.contains(Features::LANES),
            globals: Vec::new(),
            functions: Vec::new(),
        },
        group_items: 0,
        next_slot: memory::FIRST_SLOT,
        next_shared_slot: 0,
        callees: Vec::new(),
        modes,
        body: Body::default(),
    };
    generator.entry_point();
    generator.program
}

struct Generator {
    rng: Rng,
    features: Features,
    name: String,
    program: Program,
    group_items: u32,
    /// The first free byte of a work-item's results.
    next_slot: u32,
    /// The first free byte of the buffer that all work-items update atomically.
    next_shared_slot: u32,
    callees: Vec<calls::Callee>,
    modes: modes::Modes,
    body: Body,
}

/// The function being written.
#[derive(Default)]
struct Body {
    function: Function,
    block: Label,
    is_entry_point: bool,
    result: Option<Type>,
    /// What the last block returns.
    returned: Option<Value>,
    has_killed: bool,
    /// Whether something depends on a sample that needs whole quads and may run again.
    has_nested_sample: bool,
    /// How many more statements to write.
    budget: u32,
    depth: u32,
    pool: Vec<pool::Entry>,
    /// Whether the current statement is to take only uniform operands.
    wants_uniform: bool,
    /// Whether the current statement has taken a divergent operand.
    is_divergent: bool,
    convergence: Convergence,
    /// Where a jump may go: the exits and latches of the unstructured regions around this point.
    targets: Vec<Label>,
    may_return: bool,
    /// The variable into which results are hashed when they are not stored.
    checksum: Variable,
    /// Private arrays that are only ever accessed by element, with their types.
    arrays: Vec<(Value, Type)>,
}

/// Which lanes are known to run a point of the program together.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Convergence {
    /// Unstructured flow leaves it to the compiler.
    #[default]
    Unknown,
    /// Those of a wave that took the same path.
    Path,
    /// The whole work-group.
    Group,
}

/// A kind of statement: its weight, the features that it needs, and what writes it.
type Choice = (u32, Features, fn(&mut Generator));

const ALWAYS: Features = Features::empty();

impl Generator {
    fn statement(&mut self) {
        self.body.budget = self.body.budget.saturating_sub(1);
        self.body.wants_uniform = self.chance(30);
        self.body.is_divergent = false;
        let floats = if self.has_floats() { 24 } else { 0 };
        let nested = if self.body.depth < 4 && self.body.budget > 0 { 22 } else { 0 };
        let together = u32::from(self.body.convergence >= Convergence::Path);
        self.one_of(&[
            (30, ALWAYS, Self::integer_statement),
            (floats, ALWAYS, Self::float_statement),
            (nested, ALWAYS, Self::control_statement),
            (4, ALWAYS, Self::select_statement),
            (3, ALWAYS, Self::reassign),
            (1, ALWAYS, Self::swap),
            (10, Features::VECTORS, Self::vector_statement),
            (4, Features::AGGREGATES, Self::aggregate_statement),
            (14, ALWAYS, Self::memory_statement),
            (3, Features::FREEZE, Self::freeze_statement),
            (5, Features::ATOMICS, Self::atomic_statement),
            (6, Features::CALLS, Self::call_statement),
            (8 * together, Features::LANES, Self::lane_statement),
            (16, Features::PIXEL, Self::pixel_statement),
        ]);
    }

    /// Runs one of the choices whose features are on.
    fn one_of(&mut self, choices: &[Choice]) {
        let weighted: Vec<_> =
            choices.iter().map(|&(weight, needs, write)| (self.weight(needs, weight), write)).collect();
        if weighted.iter().any(|&(weight, _)| weight > 0) {
            self.weighted(&weighted)(self);
        }
    }

    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn weight(&self, needs: Features, weight: u32) -> u32 {
        if self.has(needs) { weight } else { 0 }
    }

    fn push(&mut self, statement: Statement) {
        self.body.function.blocks[self.body.block].statements.push(statement);
    }

    fn new_variable(&mut self, ty: &Type) -> (Variable, Value) {
        let variable = self.body.function.variables.len();
        self.body.function.variables.push(ty.clone());
        (variable, Value::new(ty, format!("%v{variable}")))
    }

    fn define(&mut self, ty: &Type, instruction: String) -> Value {
        let (variable, value) = self.new_variable(ty);
        self.push(Statement::Define(variable, instruction));
        value
    }

    fn effect(&mut self, instructions: String) {
        self.push(Statement::Effect(instructions));
    }

    /// A new variable that starts as `value`.
    fn copy(&mut self, value: &Value) -> Value {
        let (_, copy) = self.new_variable(&value.ty);
        self.assign(&copy, value);
        copy
    }

    fn assign(&mut self, target: &Value, value: &Value) {
        self.push(Statement::Assign(variable_of(target), value.text.clone()));
    }

    fn new_block(&mut self) -> Label {
        let keeps_phis = self.chance(10);
        self.body.function.blocks.push(Block { keeps_phis, ..Block::default() });
        self.body.function.blocks.len() - 1
    }

    /// Ends the current block, and goes on writing in `next`.
    fn end_block(&mut self, terminator: Terminator, next: Label) {
        self.body.function.blocks[self.body.block].terminator = terminator;
        self.body.block = next;
    }

    /// Adds a global variable, and gives its address.
    fn global(&mut self, space: u32, definition: String) -> Value {
        let name = format!("@{}.g{}.", self.name, self.program.globals.len());
        self.program.globals.push((name.clone(), definition));
        Value::new(&Type::Pointer(space), name)
    }

    fn binary(&mut self, operation: &str, a: &Value, b: &Value) -> Value {
        self.define(&a.ty, format!("{operation} {a:#}, {b}"))
    }

    fn with_constant(&mut self, operation: &str, a: &Value, b: impl Into<i128>) -> Value {
        self.binary(operation, a, &Value::int(&a.ty, b))
    }

    fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        let operation = if a.ty.is_float() { "fcmp" } else { "icmp" };
        self.define(&a.ty.with_scalar(I1), format!("{operation} {predicate} {a:#}, {b}"))
    }

    fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        self.define(&a.ty, format!("select {condition:#}, {a:#}, {b:#}"))
    }

    fn cast(&mut self, operation: &str, value: &Value, to: &Type) -> Value {
        if value.ty == *to { value.clone() } else { self.define(to, format!("{operation} {value:#} to {to}")) }
    }

    /// Truncates, or extends by `extension`.
    fn resize(&mut self, extension: &str, value: &Value, to: &Type) -> Value {
        self.cast(if to.bits() < value.ty.bits() { "trunc" } else { extension }, value, to)
    }

    /// Calls `llvm.NAME`.
    fn intrinsic(&mut self, name: &str, result: &Type, arguments: &[&Value]) -> Value {
        self.define(result, format!("call {result} @llvm.{name}({})", typed_list(arguments.iter().copied())))
    }

    /// Calls an intrinsic that is overloaded on its first argument and returns that type.
    fn overloaded(&mut self, name: &str, arguments: &[&Value]) -> Value {
        let ty = &arguments[0].ty;
        self.intrinsic(&format!("{name}.{}", ty.mangled()), ty, arguments)
    }

    fn offset(&mut self, pointer: &Value, bytes: u32) -> Value {
        if bytes == 0 { pointer.clone() } else { self.element(&I8, pointer, &Value::int(&Type::Int(32), bytes)) }
    }

    fn element(&mut self, element: &Type, pointer: &Value, index: &Value) -> Value {
        let flags = self.pick(&["", "inbounds ", "inbounds "]);
        self.define(&pointer.ty, format!("getelementptr {flags}{element}, {pointer:#}, {index:#}"))
    }
}

fn variable_of(value: &Value) -> Variable {
    mentions(&value.text).next().expect("only variables are assigned").1
}
