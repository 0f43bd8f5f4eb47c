//! Loops that walk through memory, as real kernels do, so that addresses are induction variables.

use super::memory::{WINDOW, global_pointer};
use super::{Convergence, Generator};
use crate::Features;
use crate::program::Terminator;
use crate::types::{I8, I16, I32, I64, Type, Value};

/// The most trips of a sweep.
const TRIPS: u32 = 4;

impl Generator {
    /// The counter may start anywhere, even just below where its type wraps, and may go up or down.
    pub(super) fn sweep(&mut self) {
        let (wide, narrow) = (self.weight(Features::I64, 3), self.weight(Features::NARROW, 1));
        let ty = self.weighted(&[(6, I32), (wide, I64), (narrow, I16), (narrow, I8)]);
        let step = self.pick(&[1, 1, 1, -1, 2, 16]);
        let near_signed_limit = (1i128 << (ty.bits() - 1)) - 2;
        let start = match self.rng.u32(..6) {
            // A copy, since the loop's body may assign to the original.
            0 => {
                let value = self.value(&ty);
                self.copy(&value)
            }
            _ => Value::int(&ty, self.pick(&[0, 0, 0, 5, -2, near_signed_limit])),
        };
        let trips = self.index(TRIPS);
        let trips = self.with_constant("add", &trips, 1);
        let trips = self.resize("zext", &trips, &ty);
        let length = self.with_constant("mul", &trips, step);
        let end = self.binary("add", &start, &length);

        let (counter, total) = (self.copy(&start), self.copy(&Value::int(&I32, 0)));
        let [header, exit] = [self.new_block(), self.new_block()];
        let body = self.chance(40).then(|| self.new_block());
        self.end_block(Terminator::Jump(header), header);
        if let Some(body) = body {
            let more = self.compare("ne", &counter, &end);
            self.end_block(Terminator::Branch(more, [body, exit]), body);
        }
        for _ in 0..self.rng.u32(1..4) {
            self.sweep_access(&counter, &start, step, &total);
        }
        if self.chance(30) {
            self.within(Convergence::Path, &[], Self::region);
        }
        let cannot_wrap = start == Value::int(&ty, 0) && step > 0;
        let addition = if cannot_wrap { self.pick(&["add", "add nsw", "add nuw nsw"]) } else { "add" };
        let next = self.with_constant(addition, &counter, step);
        self.assign(&counter, &next);
        let predicate = if cannot_wrap { self.pick(&["ne", "ult", "slt"]) } else { "ne" };
        let more = self.compare(predicate, &next, &end);
        self.end_block(
            if body.is_some() { Terminator::Jump(header) } else { Terminator::Branch(more, [header, exit]) },
            exit,
        );
        self.body.is_divergent = true;
        self.keep(total);
    }

    /// Reads or writes a word whose index follows the counter, or one that stays put and may be among those written.
    fn sweep_access(&mut self, counter: &Value, start: &Value, step: i32, total: &Value) {
        let window = self.window().filter(|_| self.chance(60));
        let input = global_pointer(self.pick(&["%in", "%lane.in"]));
        let mut base = window.clone().unwrap_or(input);
        if self.chance(80) {
            // The bytes that an index of one stands for, such that each trip moves by one word or two.
            let unit = if step == 16 { 1 } else { 4 };
            let distance =
                if *start == Value::int(&start.ty, 0) { counter.clone() } else { self.binary("sub", counter, start) };
            let bias = if step < 0 { TRIPS as i32 } else { self.pick(&[0, 0, 4]) };
            let addition = self.pick(&["add", "add nsw"]);
            let mut index = self.with_constant(addition, &distance, bias);
            if self.has(Features::I64) && self.chance(60) {
                let extension = self.pick(&["sext", "zext"]);
                index = self.resize(extension, &index, &I64);
            }
            base = self.element(&Type::Array(unit, Box::new(I8)), &base, &index);
        } else {
            let word = self.rng.u32(..WINDOW / 8);
            base = self.offset(&base, 4 * word);
        }
        if window.is_some() && self.chance(45) {
            let value = self.resize("zext", counter, &I32);
            let value = self.binary("xor", &value, total);
            self.store(&value, &base, 4);
        } else {
            let (value, scaled) = (self.load(&I32, &base, 4), self.with_constant("mul", total, 3));
            let sum = self.binary("add", &scaled, &value);
            self.assign(total, &sum);
        }
    }
}
