//! The values that later statements may use, and how each of them comes to affect the result.

use super::{Generator, variable_of};
use crate::Features;
use crate::types::{I1, I32, Type, Value};

/// A variable in scope. One of pointer type always points to a window: see [`super::memory`].
pub struct Entry {
    value: Value,
    /// An estimate, which only steers the mix of scalar and vector code.
    is_divergent: bool,
    is_used: bool,
}

impl Generator {
    /// Offers `value` to later statements.
    pub(super) fn keep(&mut self, value: Value) {
        let value = self.copy(&value);
        let is_used = matches!(value.ty, Type::Pointer(_));
        self.body.pool.push(Entry { value, is_divergent: self.body.is_divergent, is_used });
    }

    /// Offers a value that need not affect the result.
    pub(super) fn offer(&mut self, value: &Value, is_divergent: bool) {
        let value = self.copy(value);
        self.body.pool.push(Entry { value, is_divergent, is_used: true });
    }

    /// Runs `write`, then observes the values that it left unused and forgets all that it made.
    pub(super) fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        let outer = self.body.pool.len();
        write(self);
        for entry in self.body.pool.split_off(outer) {
            if !entry.is_used {
                self.observe(&entry.value);
            }
        }
    }

    pub(super) fn has_pooled(&self, ty: &Type) -> bool {
        self.body.pool.iter().any(|entry| entry.value.ty == *ty)
    }

    pub(super) fn pooled_type(&mut self, suits: impl Fn(&Type) -> bool) -> Option<Type> {
        let index = self.find(|entry| suits(&entry.value.ty)).filter(|_| self.chance(50))?;
        Some(self.body.pool[index].value.ty.clone())
    }

    pub(super) fn pooled(&mut self, suits: impl Fn(&Type) -> bool) -> Option<Value> {
        let wants_uniform = self.body.wants_uniform;
        let index = self.find(|entry| {
            let is_pointer = matches!(entry.value.ty, Type::Pointer(_));
            suits(&entry.value.ty) && (is_pointer || !wants_uniform || !entry.is_divergent)
        })?;
        let entry = &mut self.body.pool[index];
        entry.is_used = true;
        self.body.is_divergent |= entry.is_divergent;
        Some(entry.value.clone())
    }

    /// Favours entries that nothing has used yet.
    fn find(&mut self, suits: impl Fn(&Entry) -> bool) -> Option<usize> {
        let entries = self.body.pool.iter().enumerate().filter(|(_, entry)| suits(entry));
        let options: Vec<_> = entries.map(|(index, entry)| (if entry.is_used { 1 } else { 6 }, index)).collect();
        (!options.is_empty()).then(|| self.weighted(&options))
    }

    /// A value or a constant.
    pub(super) fn operand(&mut self, ty: &Type) -> Value {
        if !matches!(ty, Type::Pointer(_)) && self.chance(22) { self.constant(ty) } else { self.value(ty) }
    }

    /// A value that is not a constant.
    pub(super) fn value(&mut self, ty: &Type) -> Value {
        let reuse = matches!(ty, Type::Pointer(_)) || self.chance(if *ty == I1 { 40 } else { 85 });
        reuse.then(|| self.pooled(|other| other == ty)).flatten().unwrap_or_else(|| {
            let value = self.fresh(ty);
            self.offer(&value, self.body.is_divergent);
            value
        })
    }

    fn fresh(&mut self, ty: &Type) -> Value {
        if *ty == I1 {
            self.comparison()
        } else if ty.is_plain_data() && self.chance(70) {
            self.load_input(ty)
        } else if ty.is_vector() || ty.is_aggregate() {
            self.assemble(ty)
        } else if ty.is_float() {
            let source = self.value(&I32);
            let small = self.with_constant("ashr", &source, 22);
            self.cast("sitofp", &small, ty)
        } else {
            let source = self.pooled(|other| matches!(other, Type::Int(2..))).unwrap_or_else(|| self.load_input(&I32));
            let extension = self.pick(&["zext", "sext"]);
            self.resize(extension, &source, ty)
        }
    }

    pub(super) fn select_statement(&mut self) {
        let ty = self.pooled_type(|_| true).unwrap_or_else(|| self.any_type());
        let by_element = ty.is_vector() && self.chance(50);
        let condition = if by_element { self.comparison_of(&ty) } else { self.value(&I1) };
        let (a, b) = (self.operand(&ty), self.operand(&ty));
        let result = self.select(&condition, &a, &b);
        // A pointer variable must be assigned on every path, which only those of the entry block are.
        if matches!(ty, Type::Pointer(_)) { self.assign(&a, &result) } else { self.keep(result) }
    }

    /// Gives a variable a new value, which makes PHIs where paths meet.
    pub(super) fn reassign(&mut self) {
        self.reassign_among(self.body.pool.len());
    }

    /// Reassigns one of the first `count` variables of the pool.
    pub(super) fn reassign_among(&mut self, count: usize) {
        let index = count - 1 - self.rng.u32(..count.min(6) as u32) as usize;
        let target = self.body.pool[index].value.clone();
        self.body.wants_uniform = !self.body.pool[index].is_divergent && self.chance(70);
        self.body.is_divergent = false;
        let mut value = self.operand(&target.ty);
        if (value == target || self.chance(40)) && (target.ty.is_int() || target.ty.is_float()) {
            let operations: &[_] = if target.ty.is_int() { &["add", "xor", "sub", "or"] } else { &["fadd", "fmul"] };
            let operation = self.pick(operations);
            value = self.binary(operation, &target, &value);
        }
        self.assign(&target, &value);
        let entry = &mut self.body.pool[index];
        entry.is_divergent |= self.body.is_divergent;
        entry.is_used = matches!(target.ty, Type::Pointer(_));
    }

    /// Rotates up to three variables: in a loop, their PHIs then form a cycle of copies.
    pub(super) fn swap(&mut self) {
        let ty = self.pooled_type(|_| true).unwrap_or(I32);
        let variables: Vec<_> = (0..self.rng.u32(2..4)).filter_map(|_| self.pooled(|other| *other == ty)).collect();
        let copies: Vec<_> = variables.iter().map(|variable| self.copy(variable)).collect();
        for (variable, copy) in variables.iter().zip(copies.iter().cycle().skip(1)) {
            self.assign(variable, copy);
        }
        for entry in self.body.pool.iter_mut().filter(|entry| variables.contains(&entry.value)) {
            entry.is_used = matches!(ty, Type::Pointer(_));
        }
    }

    /// Makes `value` affect the result.
    pub(super) fn observe(&mut self, value: &Value) {
        if !(self.chance(80) && self.store_result(value)) {
            self.hash(value);
        }
    }

    pub(super) fn start_checksum(&mut self) {
        self.body.checksum = variable_of(&self.copy(&Value::int(&I32, 0)));
    }

    pub(super) fn checksum(&self) -> Value {
        Value::new(&I32, format!("%v{}", self.body.checksum))
    }

    pub(super) fn hash(&mut self, value: &Value) {
        let bits = value.ty.bits();
        if value.ty.is_vector() || value.ty.is_aggregate() {
            for index in 0..value.ty.members().len() {
                let member = self.extract(value, index);
                self.hash(&member);
            }
        } else if value.ty.is_float() {
            let number = self.without_nan(value);
            let integer = self.cast("bitcast", &number, &Type::Int(bits));
            self.hash(&integer);
        } else {
            for shift in (0..bits).step_by(32) {
                let part = if shift == 0 { value.clone() } else { self.with_constant("lshr", value, shift) };
                let word = self.resize("zext", &part, &I32);
                let scaled = self.with_constant("mul", &self.checksum(), 31);
                let sum = self.binary("add", &scaled, &word);
                self.assign(&self.checksum(), &sum);
            }
        }
    }

    /// Keeps more values live across a region than one of the register files holds.
    pub(super) fn pressure(&mut self) {
        self.features.remove(Features::PRESSURE);
        self.body.wants_uniform = self.chance(50);
        let mut left = self.rng.u32(20..if self.body.wants_uniform { 140 } else { 300 });
        let mut live = Vec::new();
        while left > 0 {
            let words = if self.has(Features::VECTORS) { self.pick(&[1, 1, 2, 3, 4, 8, 16]) } else { 1 };
            let ty = if words == 1 { I32 } else { I32.vector(words) };
            let loaded = self.load_input(&ty);
            let salted = self.with_constant("xor", &loaded, left);
            live.push(self.copy(&salted));
            left = left.saturating_sub(words);
        }
        // Using each value both before and after the region stops a compiler from sinking them.
        live.iter().for_each(|value| self.accumulate(value));
        self.effect("fence syncscope(\"wavefront\") seq_cst".into());
        self.statement();
        self.control_statement();
        self.rng.shuffle(&mut live);
        live.iter().for_each(|value| self.accumulate(value));
    }

    fn accumulate(&mut self, value: &Value) {
        for index in 0..value.ty.members().len().max(1) {
            let word = if value.ty.is_vector() { self.extract(value, index) } else { value.clone() };
            let operation = self.pick(&["add", "xor"]);
            let sum = self.binary(operation, &self.checksum(), &word);
            self.assign(&self.checksum(), &sum);
        }
    }
}
