//! The names of values and blocks, kept only for printing.
//!
//! A body keeps none until [`Body::keep_names`]; until then, naming costs nothing. A name that is taken gets a number
//! from one counter per function, as in LLVM: `Flow`, `Flow1`, `x2`.

use std::fmt::Display;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{Block, Body, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    values: SecondaryMap<Value, Option<Box<str>>>,
    blocks: SecondaryMap<Block, Option<Box<str>>>,
    taken: FxHashSet<Box<str>>,
    last_suffix: u32,
}

impl Names {
    fn claim(&mut self, old: Option<Box<str>>, wanted: &str) -> Option<Box<str>> {
        if let Some(old) = old {
            self.taken.remove(&old);
        }
        if wanted.is_empty() {
            return None;
        }
        let mut name: Box<str> = wanted.into();
        while !self.taken.insert(name.clone()) {
            self.last_suffix += 1;
            name = format!("{wanted}{}", self.last_suffix).into();
        }
        Some(name)
    }
}

impl Body {
    pub fn keep_names(&mut self) {
        self.names.get_or_insert_default();
    }

    pub fn keeps_names(&self) -> bool {
        self.names.is_some()
    }

    pub fn name(&self, value: Value) -> Option<&str> {
        self.names.as_ref()?.values[value].as_deref()
    }

    pub fn block_name(&self, block: Block) -> Option<&str> {
        self.names.as_ref()?.blocks[block].as_deref()
    }

    /// Names a value. An empty name makes it anonymous, and frees the name that it had.
    pub fn set_name(&mut self, value: Value, name: impl Display) {
        if let Some(names) = &mut self.names {
            let old = names.values[value].take();
            names.values[value] = names.claim(old, &name.to_string());
        }
    }

    /// Names a block. An empty name makes it anonymous, and frees the name that it had.
    pub fn set_block_name(&mut self, block: Block, name: impl Display) {
        if let Some(names) = &mut self.names {
            let old = names.blocks[block].take();
            names.blocks[block] = names.claim(old, &name.to_string());
        }
    }

    /// Names `value` after `source`, if that has a name.
    pub fn derive_name(&mut self, value: Value, source: Value, suffix: &str) {
        if let Some(name) = self.name(source).map(|name| format!("{name}{suffix}")) {
            self.set_name(value, name);
        }
    }
}
