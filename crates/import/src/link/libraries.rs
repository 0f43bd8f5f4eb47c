//! Takes from libraries the definitions that the module lacks, and makes them internal.
//!
//! A library is opened when a search first reaches it, and only the symbols that are needed are read.

use gcnc_ir::{Global, GlobalId, Linkage, Module, Result, Visibility};

use super::resolution::check_address_spaces;
use super::{Linker, Origin, Unit, is_definition, references_of};
use crate::header::InputSymbol;
use crate::reader::Reader;

type Open<'a> = dyn Fn(&Module) -> Result<Box<dyn Reader + 'a>> + Sync + 'a;

pub enum Library<'a> {
    /// An input, and how to start on it.
    Input(Box<Open<'a>>),
    /// Variables that name no other symbol.
    Variables(Vec<Global>),
}

pub(super) enum LibraryState<'a> {
    Closed(Library<'a>),
    /// The index of its unit.
    Open(usize),
}

impl<'a> Linker<'a> {
    /// Libraries are searched in the order in which they are added.
    pub fn add_library(&mut self, module: &Module, library: Library<'a>) {
        if self.libraries.is_empty() && self.units.len() == 1 {
            let shared = module.globals.iter().filter(|(_, global)| !global.linkage.is_local());
            self.names = shared.map(|(id, global)| (global.name.clone(), id)).collect();
        }
        self.libraries.push(LibraryState::Closed(library));
    }

    /// Defines `id` by the first library that has its name, if any does.
    pub(super) fn search_libraries(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        for index in 0..self.libraries.len() {
            let name = &module.globals[id].name;
            let unit = match &self.libraries[index] {
                &LibraryState::Open(unit) => unit,
                LibraryState::Closed(Library::Input(open)) => {
                    let mut reader = open(module)?;
                    let header = reader.take_header();
                    self.libraries[index] = LibraryState::Open(self.units.len());
                    self.units.push(Unit::new(reader, Some(header)));
                    self.units.len() - 1
                }
                LibraryState::Closed(Library::Variables(variables)) => {
                    match variables.iter().find(|variable| variable.name == *name) {
                        Some(variable) => return self.define(module, id, variable.clone(), None),
                        None => continue,
                    }
                }
            };
            if let Some(symbol) = self.units[unit].reader.find_definition(name.as_bytes()) {
                return self.bind(module, unit, symbol).map(drop);
            }
        }
        Ok(())
    }

    /// What a symbol of `unit` is in the module. For a library, that may add or define one.
    pub(super) fn bind(&mut self, module: &mut Module, unit: usize, symbol: InputSymbol) -> Result<GlobalId> {
        if let Some(id) = self.units[unit].bound[symbol] {
            return Ok(id);
        }
        if let Some(header) = self.units[unit].header.take() {
            self.merge_shared_parts(module, unit, header)?;
        }
        let global = self.units[unit].reader.take_symbol(module, symbol)?;
        let mut id = module.globals.next_key();
        if !global.linkage.is_local() {
            id = *self.names.entry(global.name.clone()).or_insert(id);
        }
        self.units[unit].bound[symbol] = Some(id);

        let old = module.globals.get(id);
        old.map_or(Ok(()), |old| check_address_spaces(old, &global))?;
        if is_definition(&global) && !old.is_some_and(is_definition) {
            self.define(module, id, global, Some(Origin { unit, symbol }))?;
        } else if old.is_none() {
            let mut declaration = global;
            if declaration.is_defined() {
                declaration.undefine();
            }
            references_of(&mut declaration).for_each(|associated| *associated = id);
            module.globals.push(declaration);
        }
        Ok(id)
    }

    /// Makes `global` the symbol `id`, which is a declaration or the next to be added.
    fn define(&mut self, module: &mut Module, id: GlobalId, global: Global, origin: Option<Origin>) -> Result<()> {
        let global = Global { linkage: Linkage::Internal, visibility: Visibility::Default, comdat: None, ..global };
        match module.globals.get_mut(id) {
            Some(old) => {
                check_address_spaces(old, &global)?;
                *old = Global { used: old.used, ..global };
            }
            None => _ = module.globals.push(global),
        }
        self.origins[id] = origin;
        self.from_libraries.insert(id);
        self.unbound_data.insert(id);
        Ok(())
    }

    /// Binds the symbols that a library's definition names outside its body. This waits until the definition is needed,
    /// so that a chain of variables is followed by a loop.
    pub(super) fn bind_library_data(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        let is_unbound = self.unbound_data.remove(id);
        let Some(Origin { unit, .. }) = self.origins[id].filter(|_| is_unbound) else { return Ok(()) };
        let symbols: Vec<InputSymbol> = references_of(&mut module.globals[id]).map(|symbol| *symbol).collect();
        let ids: Vec<GlobalId> =
            symbols.into_iter().map(|symbol| self.bind(module, unit, symbol)).collect::<Result<_>>()?;
        references_of(&mut module.globals[id]).zip(ids).for_each(|(symbol, id)| *symbol = id);
        Ok(())
    }
}
