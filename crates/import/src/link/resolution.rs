//! Chooses one symbol for each name that several inputs have, by the rules of linkage and of comdats.

use std::collections::hash_map::Entry;

use cranelift_entity::EntityRef;
use gcnc_ir::{
    Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Result, Symbol, Variable, Visibility,
};
use rustc_hash::FxHashMap;

use super::{Linker, Origin, is_definition, references_of};
use crate::header::{ComdatKind, Header, InputSymbol};

/// All of an input but its bodies.
struct Declarations {
    header: Header,
    symbols: Vec<Global>,
}

impl Linker<'_> {
    /// Enters every symbol of every unit into `module`. A name has the place of its first mention.
    pub(super) fn resolve(&mut self, module: &mut Module) -> Result<()> {
        let mut inputs = Vec::new();
        for unit in &mut self.units {
            let symbols = (0..unit.reader.symbol_count()).map(InputSymbol::new);
            let symbols = symbols.map(|symbol| unit.reader.take_symbol(module, symbol)).collect::<Result<_>>()?;
            inputs.push(Declarations { header: unit.reader.take_header(), symbols });
        }
        if inputs.len() > 1 {
            choose_comdats(module, &mut inputs)?;
        }
        let mut structors = Vec::new();
        for (unit, Declarations { mut header, symbols }) in inputs.into_iter().enumerate() {
            module.globals.reserve(symbols.len());
            for (index, global) in symbols.into_iter().enumerate() {
                let symbol = InputSymbol::new(index);
                self.units[unit].bound[symbol] = Some(self.enter(module, global, Origin { unit, symbol })?);
            }
            for symbol in std::mem::take(&mut header.used) {
                module.globals[self.bound(unit, symbol)].used = true;
            }
            structors.extend(std::mem::take(&mut header.structors).into_iter().map(|entry| (unit, entry)));
            self.merge_header(module, unit, header)?;
        }
        for (unit, entry) in structors {
            if entry.key.is_none_or(|key| self.origin(self.bound(unit, key)).unit == unit) {
                let list = if entry.is_destructor { &mut module.destructors } else { &mut module.constructors };
                list.push(gcnc_ir::Structor { function: self.bound(unit, entry.structor.function), ..entry.structor });
            }
        }
        for (id, global) in &mut module.globals {
            let unit = self.origin(id).unit;
            references_of(global).for_each(|symbol| *symbol = self.bound(unit, *symbol));
        }
        Ok(())
    }

    pub(super) fn bound(&self, unit: usize, symbol: InputSymbol) -> GlobalId {
        self.units[unit].bound[symbol].expect("the symbol has been bound")
    }

    fn enter(&mut self, module: &mut Module, global: Global, origin: Origin) -> Result<GlobalId> {
        let mut id = module.globals.next_key();
        if self.units.len() > 1 && !global.linkage.is_local() {
            id = *self.names.entry(global.name.clone()).or_insert(id);
        }
        if id == module.globals.next_key() {
            self.origins[id] = Some(origin);
            return Ok(module.globals.push(global));
        }
        let old = &module.globals[id];
        check_address_spaces(old, &global)?;
        let (visibility, used) = (narrower(old.visibility, global.visibility), old.used);
        let are_common = old.linkage == Linkage::Common && global.linkage == Linkage::Common;
        let common_align = old.align.max(global.align).filter(|_| are_common);
        if replaces(module, old, &global)? {
            (module.globals[id], self.origins[id]) = (global, Some(origin));
        }
        let chosen = &mut module.globals[id];
        (chosen.visibility, chosen.used, chosen.align) = (visibility, used, common_align.or(chosen.align));
        Ok(id)
    }
}

/// The code of both inputs has been typed with the address space that it knows.
pub(super) fn check_address_spaces(old: &Global, new: &Global) -> Result<()> {
    if old.addr_space == new.addr_space {
        return Ok(());
    }
    let (name, here, there) = (&new.name, new.addr_space.0, old.addr_space.0);
    let message = format!("`{name}` is in address space {here} in one input, and in {there} in another");
    Err(Error::conflict(new.loc, old.loc, message))
}

fn narrower(one: Visibility, other: Visibility) -> Visibility {
    let has = |visibility: &Visibility| one == *visibility || other == *visibility;
    [Visibility::Hidden, Visibility::Protected].into_iter().find(has).unwrap_or_default()
}

/// How firmly a symbol holds its name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    WeakDeclaration,
    Declaration,
    AvailableExternally,
    LinkOnce,
    Weak,
    Common,
    Strong,
}

fn strength(global: &Global) -> Strength {
    match global.linkage {
        Linkage::ExternWeak => Strength::WeakDeclaration,
        _ if !global.is_defined() => Strength::Declaration,
        Linkage::AvailableExternally => Strength::AvailableExternally,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => Strength::LinkOnce,
        Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
        Linkage::Common => Strength::Common,
        Linkage::External | Linkage::Appending | Linkage::Internal | Linkage::Private => Strength::Strong,
    }
}

/// Whether `new` takes the place of `old`. Among equals the first stays.
fn replaces(module: &Module, old: &Global, new: &Global) -> Result<bool> {
    let conflict = |fault: &str| Err(Error::conflict(new.loc, old.loc, format!("`{}` {fault}", new.name)));
    match (strength(old), strength(new)) {
        (Strength::Strong, Strength::Strong) if new.linkage == Linkage::Appending => {
            conflict("has `appending` linkage in two inputs, which is not supported")
        }
        (Strength::Strong, Strength::Strong) => conflict("is defined twice"),
        (Strength::Common, Strength::Common) => Ok(size(module, new) > size(module, old)),
        (old, new) => Ok(new > old),
    }
}

fn variable(global: &Global) -> Option<&Variable> {
    if let GlobalKind::Variable(variable) = &global.kind { Some(variable) } else { None }
}

fn size(module: &Module, global: &Global) -> Option<u64> {
    variable(global).map(|variable| module.types.size(variable.ty))
}

/// One input's group of symbols of one comdat.
#[derive(Clone, Copy)]
struct Group<'g> {
    input: usize,
    kind: ComdatKind,
    /// The member that has the comdat's name, or else the first.
    key: &'g Global,
}

/// Of the groups that have one name, keeps one. The members of the others become declarations.
fn choose_comdats(module: &Module, inputs: &mut [Declarations]) -> Result<()> {
    let mut chosen = FxHashMap::<Symbol, Group>::default();
    for (input, Declarations { header, symbols }) in inputs.iter().enumerate() {
        let members = symbols.iter().filter_map(|global| Some((global.comdat.as_ref()?, global)));
        let keys: FxHashMap<_, _> = members.clone().filter(|(comdat, global)| global.name == **comdat).collect();
        for (comdat, member) in members.filter(|(_, global)| is_definition(global)) {
            let kind = header.comdats.get(comdat).copied().unwrap_or_default();
            let group = Group { input, kind, key: keys.get(comdat).unwrap_or(&member) };
            // A comdat that is named after a local symbol is as local as that.
            if kind == ComdatKind::NoDeduplicate || keys.get(comdat).is_some_and(|key| key.linkage.is_local()) {
                continue;
            }
            match chosen.entry(comdat.clone()) {
                Entry::Vacant(entry) => _ = entry.insert(group),
                Entry::Occupied(entry) if entry.get().input == input => {}
                Entry::Occupied(mut entry) => {
                    if group_replaces(module, comdat, *entry.get(), group)? {
                        entry.insert(group);
                    }
                }
            }
        }
    }
    let chosen: FxHashMap<Symbol, usize> = chosen.into_iter().map(|(comdat, group)| (comdat, group.input)).collect();
    for (input, Declarations { header, symbols }) in inputs.iter_mut().enumerate() {
        let is_beaten = |comdat: &Symbol| {
            chosen.get(comdat).is_some_and(|&winner| winner != input)
                && header.comdats.get(comdat) != Some(&ComdatKind::NoDeduplicate)
        };
        let shared = symbols.iter_mut().filter(|global| !global.linkage.is_local());
        shared.filter(|global| global.comdat.as_ref().is_some_and(is_beaten)).for_each(Global::undefine);
    }
    Ok(())
}

fn group_replaces(module: &Module, comdat: &Symbol, old: Group, new: Group) -> Result<bool> {
    use ComdatKind::{Any, ExactMatch, Largest, SameSize};
    let conflict =
        |fault: &str| Err(Error::conflict(new.key.loc, old.key.loc, format!("the comdat `{comdat}` {fault}")));
    let [old_size, new_size] = [old.key, new.key].map(|key| size(module, key));
    match (old.kind, new.kind) {
        (Any, Any) => Ok(false),
        (Any | Largest, Any | Largest) => Ok(new_size > old_size),
        (SameSize, SameSize) if old_size == new_size => Ok(false),
        (SameSize, SameSize) => conflict("must have the same size in all inputs"),
        (ExactMatch, ExactMatch) if old_size == new_size && data(old.key) == data(new.key) => Ok(false),
        (ExactMatch, ExactMatch) => conflict("must have the same contents in all inputs"),
        _ => conflict("has a different selection kind in another input"),
    }
}

fn data(global: &Global) -> Option<&[u8]> {
    if let Some(Initializer::Data { bytes, .. }) = &variable(global)?.initializer { Some(bytes) } else { None }
}
