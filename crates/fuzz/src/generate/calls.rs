//! Functions and calls: direct, indirect, recursive and in tail position.

use super::memory::{WINDOW, global_pointer};
use super::{Body, Generator};
use crate::Features;
use crate::program::Terminator;
use crate::types::{FLAT, I1, I32, PRIVATE, Type, Value, join};

/// Functions of one signature. Before the listed parameters, each takes the three pointers that every body uses and
/// the depth to which it may still call itself.
#[derive(Clone)]
pub struct Callee {
    names: Vec<String>,
    convention: &'static str,
    result: Option<Type>,
    /// Types and attributes.
    parameters: Vec<(Type, String)>,
    /// Whether a window for the result comes first of all.
    has_sret: bool,
}

impl Generator {
    pub(super) fn call_statement(&mut self) {
        // A callee may only call functions that are already complete, so the only cycles are its calls to itself.
        let is_new = self.body.is_entry_point && (self.callees.is_empty() || self.chance(50));
        if is_new {
            let callee = self.new_callee();
            self.callees.push(callee);
        }
        let usable = |callee: &&Callee| {
            let mut pointers = callee.parameters.iter().filter(|(ty, attribute)| is_window(ty, attribute));
            pointers.all(|(ty, _)| self.has_pooled(ty))
        };
        let callees: Vec<_> = self.callees.iter().filter(usable).cloned().collect();
        let Some(newest) = callees.last() else { return };
        let callee = if is_new { newest.clone() } else { self.pick(&callees) };
        let mut target = Value::new(&Type::Pointer(FLAT), &callee.names[0]);
        if let Some(other) = callee.names.get(1) {
            let condition = self.value(&I1);
            target = self.select(&condition, &target, &Value::new(&target.ty, other));
        }
        let depth = self.index(3);
        if let Some(result) = self.call(&callee, &target, &depth, "") {
            self.body.is_divergent = true;
            self.keep(result);
        }
    }

    fn call(&mut self, callee: &Callee, target: &Value, depth: &Value, marker: &str) -> Option<Value> {
        let sret = callee.has_sret.then(|| self.private_window());
        let mut arguments: Vec<_> =
            sret.iter().map(|window| format!("{} {} {window}", window.ty, by("sret"))).collect();
        arguments.extend(["%mine", "%in", "%lane.in"].map(|name| format!("{:#}", global_pointer(name))));
        arguments.push(format!("{depth:#}"));
        for (ty, attribute) in &callee.parameters {
            let value = if attribute.starts_with("byval") { self.private_window() } else { self.passable(ty) };
            arguments.push(format!("{ty} {attribute}{value}"));
        }
        let text = format!("{marker}call {}{} {target}({})", callee.convention, callee.result_text(), join(arguments));
        let result = match &callee.result {
            Some(ty) => Some(self.define(ty, text)),
            None => {
                self.effect(text);
                None
            }
        };
        sret.map(|window| self.load(&I32.vector(4), &window, 16)).or(result)
    }

    /// An argument or result. gfx6 passes a `half` as a `float`, which changes a signalling NaN.
    pub(super) fn passable(&mut self, ty: &Type) -> Value {
        match (ty.to_string().contains("half"), ty.is_aggregate()) {
            (false, _) => self.operand(ty),
            (true, true) => self.constant(ty),
            (true, false) => {
                let value = self.operand(ty);
                self.without_nan(&value)
            }
        }
    }

    fn new_callee(&mut self) -> Callee {
        let count = if self.chance(8) { self.rng.u32(12..36) } else { self.rng.u32(..5) };
        let parameters = (0..count).map(|_| self.parameter()).collect();
        let has_sret = self.has(Features::BYVAL) && self.chance(25);
        let result = (!has_sret && self.chance(85)).then(|| self.any_type());
        let convention = self.pick(&["", "", "fastcc "]);
        let mut callee = Callee { names: Vec::new(), convention, result, parameters, has_sret };
        for _ in 0..if self.has(Features::INDIRECT) && self.chance(50) { 2 } else { 1 } {
            let name = format!("@{}.f{}.", self.name, self.program.functions.len());
            let caller = std::mem::take(&mut self.body);
            self.write_function(&callee, &name);
            self.body = caller;
            callee.names.push(name);
        }
        callee
    }

    fn parameter(&mut self) -> (Type, String) {
        if self.has(Features::BYVAL) && self.chance(12) {
            return (Type::Pointer(PRIVATE), by("byval") + " ");
        }
        let ty = self.window().filter(|_| self.chance(20)).map_or_else(|| self.any_type(), |window| window.ty);
        let extension = if matches!(ty, Type::Int(..32)) { self.pick(&["", "zeroext ", "signext "]) } else { "" };
        (ty, extension.into())
    }

    fn write_function(&mut self, callee: &Callee, name: &str) {
        self.body =
            Body { result: callee.result.clone(), may_return: true, budget: self.rng.u32(1..8), ..Body::default() };
        self.new_block();
        self.start_checksum();
        let depth = Value::new(&I32, "%depth");
        self.offer(&depth, true);
        let mut parameters = Vec::new();
        if callee.has_sret {
            parameters.push(format!("ptr addrspace(5) {} %result", by("sret")));
            let (contents, window) = (self.load_input(&I32.vector(4)), Value::new(&Type::Pointer(PRIVATE), "%result"));
            self.store(&contents, &window, 16);
            self.offer(&window, true);
        }
        parameters.push("ptr addrspace(1) %mine, ptr addrspace(1) %in, ptr addrspace(1) %lane.in, i32 %depth".into());
        self.scope(|this| {
            this.body.is_divergent = true;
            for (index, (ty, attribute)) in callee.parameters.iter().enumerate() {
                parameters.push(format!("{ty} {attribute}%a{index}"));
                this.keep(Value::new(ty, format!("%a{index}")));
            }
            if this.chance(40) {
                this.open_windows();
            }
            this.statements();
            if this.has(Features::RECURSION) && this.chance(50) {
                this.recurse(callee, name, &depth);
            }
            this.choose_result();
        });
        let linkage = self.pick(&["internal ", "internal ", "hidden ", ""]);
        let inlining = if self.chance(75) { " noinline" } else { "" };
        let header =
            format!("{linkage}{}{} {name}({}){inlining}", callee.convention, callee.result_text(), join(parameters));
        self.finish_function(name, header);
    }

    fn recurse(&mut self, callee: &Callee, name: &str, depth: &Value) {
        let more = self.compare("ne", depth, &Value::int(&I32, 0));
        let [deeper, next] = [self.new_block(), self.new_block()];
        self.end_block(Terminator::Branch(more, [deeper, next]), deeper);
        // A tail call promises not to touch the caller's stack.
        let borrows = callee.has_sret || callee.parameters.iter().any(|(ty, _)| matches!(ty, Type::Pointer(_)));
        let is_tail = !borrows && self.chance(50);
        let mut terminator = Terminator::Jump(next);
        self.scope(|this| {
            let (less, target) = (this.with_constant("add", depth, -1), Value::new(&Type::Pointer(FLAT), name));
            match this.call(callee, &target, &less, if is_tail { "tail " } else { "" }) {
                result if is_tail => terminator = Terminator::Return(result),
                Some(result) => this.hash(&result),
                None => {}
            }
        });
        self.end_block(terminator, next);
    }
}

impl Callee {
    fn result_text(&self) -> String {
        self.result.as_ref().map_or("void".into(), Type::to_string)
    }
}

fn is_window(ty: &Type, attribute: &str) -> bool {
    matches!(ty, Type::Pointer(_)) && attribute.is_empty()
}

/// The attribute that passes a whole window by value or receives one as a result.
fn by(attribute: &str) -> String {
    format!("{attribute}([{} x i32]) align 16", WINDOW / 4)
}
