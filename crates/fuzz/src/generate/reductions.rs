//! Nests of loops that sum over the input, with the index arithmetic and the guards of convolutions.

use super::memory::global_pointer;
use super::{Convergence, Generator};
use crate::Features;
use crate::program::Terminator;
use crate::types::{I8, I16, I32, I64, Type, Value};

/// Of the whole nest. With the strides and offsets below, every index stays within the smallest input.
const MAX_TRIPS: u32 = 70;

const REQUESTS: [&str; 7] =
    ["disable\"", "enable\"", "full\"", "runtime.disable\"", "count\", i32 2", "count\", i32 3", "count\", i32 8"];

struct Nest {
    /// Outermost first, all of one type.
    counters: Vec<Value>,
    /// A small number that may differ between lanes.
    origin: Value,
    /// A condition that no loop changes.
    mode: Value,
    total: Value,
}

impl Generator {
    pub(super) fn reduction_nest(&mut self) {
        let index = if self.has(Features::I64) && self.chance(30) { I64 } else { I32 };
        let sum = if self.has(Features::FLOAT) && self.chance(40) { Type::Float } else { I32 };
        let origin = self.selector(Convergence::Path, 31);
        let convergence = self.body.convergence;
        let zero = if sum.is_float() { Value::float(&sum, 0.0) } else { Value::int(&sum, 0) };
        let (origin, mode) = (self.cast("zext", &origin, &index), self.condition(convergence));
        let mut nest = Nest { counters: Vec::new(), origin, mode: self.copy(&mode), total: self.copy(&zero) };
        self.reduction_loop(&mut nest, MAX_TRIPS);
        self.body.is_divergent = true;
        if sum.is_float() { _ = self.store_result(&nest.total) } else { self.keep(nest.total) }
    }

    fn reduction_loop(&mut self, nest: &mut Nest, most_trips: u32) {
        let ty = nest.origin.ty.clone();
        let most = self.pick(&[1, 2, 3, 3, 4, 7, 8, 15, 16, 24, 31, 64, 67]).min(most_trips);
        let bound = if most > 1 && self.chance(40) {
            let convergence = self.pick(&[self.body.convergence, Convergence::Path]);
            let trips = self.selector(convergence, (1 << (most + 1).ilog2()) - 1);
            self.cast("zext", &trips, &ty)
        } else {
            Value::int(&ty, most)
        };
        let counter = self.copy(&Value::int(&ty, 0));
        let [header, body, exit] = [(); 3].map(|()| self.new_block());
        let (is_rotated, predicate) = (self.chance(30), self.pick(&["ult", "slt"]));
        self.end_block(Terminator::Jump(header), header);
        let more = self.compare(predicate, &counter, &bound);
        self.end_block(if is_rotated { Terminator::Jump(body) } else { Terminator::Branch(more, [body, exit]) }, body);

        nest.counters.push(counter.clone());
        if nest.counters.len() < 3 && most_trips / most > 1 && self.chance(55) {
            self.reduction_loop(nest, most_trips / most);
        } else {
            (0..self.rng.u32(1..3)).for_each(|_| self.add_term(nest));
        }
        nest.counters.pop();
        if self.has(Features::JUMPS) && self.chance(10) {
            let (leaves, latch) = (self.compare("ugt", &counter, &nest.origin), self.new_block());
            self.branch(leaves, [exit, latch], latch);
        }

        let addition = self.pick(&["add", "add nsw", "add nuw nsw"]);
        let next = self.with_constant(addition, &counter, 1);
        self.assign(&counter, &next);
        if self.chance(30) {
            let request = format!(", !llvm.loop !{{!{{}}, !{{!\"llvm.loop.unroll.{}}}}}", self.pick(&REQUESTS));
            self.body.function.blocks[self.body.block].attachments = request;
        }
        let more = self.compare(predicate, &next, &bound);
        self.end_block(
            if is_rotated { Terminator::Branch(more, [header, exit]) } else { Terminator::Jump(header) },
            exit,
        );
    }

    /// Adds an element of the input to the total, perhaps under a guard.
    fn add_term(&mut self, nest: &Nest) {
        let index = self.nest_index(nest);
        let element =
            self.weighted(&[(3, I32), (self.weight(Features::NARROW, 2), I16), (self.weight(Features::NARROW, 2), I8)]);
        let (loaded, join) = (self.copy(&Value::int(&element, 0)), self.chance(35).then(|| self.new_block()));
        if let Some(join) = join {
            let (limit, predicate) = (Value::int(&index.ty, self.rng.i32(-1..40)), self.pick(&["slt", "sgt", "ult"]));
            let guard = if self.chance(40) { nest.mode.clone() } else { self.compare(predicate, &index, &limit) };
            let guarded = self.new_block();
            self.branch(guard, [guarded, join], guarded);
        }
        let address = self.element(&element, &global_pointer("%in"), &index);
        let value = self.load(&element, &address, element.room());
        self.assign(&loaded, &value);
        if let Some(join) = join {
            self.end_block(Terminator::Jump(join), join);
        }
        let sum = if nest.total.ty.is_float() {
            self.exact_float_sum(nest, &loaded)
        } else {
            self.integer_sum(nest, &loaded)
        };
        self.assign(&nest.total, &sum);
    }

    /// At most 460.
    fn nest_index(&mut self, nest: &Nest) -> Value {
        let flags = self.pick(&["", " nsw", " nsw", " nuw nsw"]);
        let (add, multiply) = (format!("add{flags}"), format!("mul{flags}"));
        let (scale, offset) = (self.pick(&[0, 1, 1, 4, 5]), self.rng.u32(..8));
        let mut index = self.with_constant(&multiply, &nest.origin, scale);
        for counter in &nest.counters {
            let stride = self.pick(&[1, 1, 1, 2, 4]);
            let step = self.with_constant(&multiply, counter, stride);
            index = self.binary(&add, &index, &step);
        }
        if self.has(Features::DIVISION) && self.chance(40) {
            let (operation, divisor) = (self.pick(&["sdiv", "srem", "udiv", "urem"]), self.rng.u32(1..12));
            index = self.with_constant(operation, &index, divisor);
        }
        self.with_constant(&add, &index, offset)
    }

    fn integer_sum(&mut self, nest: &Nest, loaded: &Value) -> Value {
        let (extension, operation) = (self.pick(&["zext", "sext"]), self.pick(&["add", "add", "xor", "sub"]));
        let (term, origin) = (self.resize(extension, loaded, &I32), self.resize("zext", &nest.origin, &I32));
        let term = self.binary(operation, &term, &origin);
        if let Some(window) = self.window().filter(|_| self.chance(15)) {
            self.store(&term, &window, 4);
        }
        // A product makes the order of the terms show.
        let total = if self.chance(40) { self.with_constant("mul", &nest.total, 3) } else { nest.total.clone() };
        self.binary(operation, &total, &term)
    }

    /// The terms are small whole numbers, so every grouping gives the same sum.
    fn exact_float_sum(&mut self, nest: &Nest, loaded: &Value) -> Value {
        let flags = if self.has(Features::APPROXIMATE) { self.pick(&["", " contract", " fast"]) } else { "" };
        let byte = self.resize("zext", loaded, &I8);
        let [term, weight] = [&byte, &nest.origin].map(|it| self.cast("sitofp", it, &Type::Float));
        let product = self.binary(&format!("fmul{flags}"), &term, &weight);
        self.binary(&format!("fadd{flags}"), &nest.total, &product)
    }
}
