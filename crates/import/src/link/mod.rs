//! Makes one program of several inputs, and reads no more of them than it needs.
//!
//! The symbols of ordinary inputs all enter the module, where [`resolution`] chooses among those of one name. Bodies are
//! then read from what the module exports onwards, in batches: each has the functions that the one before names for the
//! first time. A name that no input defines is looked for in the [`libraries`]. The bodies of a batch may be read on
//! any threads, while the batches themselves depend on the inputs alone.

mod finish;
mod headers;
mod libraries;
mod printf;
mod resolution;

use cranelift_entity::{EntitySet, SecondaryMap};
use gcnc_ir::{Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Program, Result, Symbol, Variable};
pub use libraries::Library;
use libraries::LibraryState;
use rustc_hash::FxHashMap;

use crate::body::Names;
use crate::debug_info::SourceImporter;
use crate::header::{Header, InputSymbol, ModuleFlag};
use crate::reader::{ReadBody, Reader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// The bodies that can reach the output. The others are not read, so nothing in them is an error.
    Reachable,
    All,
}

/// What linking found, besides the program.
pub struct Linked {
    /// The definitions that came from libraries.
    pub from_libraries: EntitySet<GlobalId>,
    pub warnings: Vec<Error>,
}

/// One input that has been opened.
struct Unit<'a> {
    reader: Box<dyn Reader + 'a>,
    /// What each of its symbols is in the module. A library's symbol is bound when it is first needed.
    bound: SecondaryMap<InputSymbol, Option<GlobalId>>,
    /// A library's header, until something is taken from the library.
    header: Option<Header>,
    sources: SourceImporter,
    printf_renumbering: Option<printf::Renumbering>,
}

impl<'a> Unit<'a> {
    fn new(reader: Box<dyn Reader + 'a>, header: Option<Header>) -> Self {
        Self {
            reader,
            bound: SecondaryMap::new(),
            header,
            sources: SourceImporter::default(),
            printf_renumbering: None,
        }
    }
}

/// Where a symbol of the module was read.
#[derive(Clone, Copy)]
struct Origin {
    unit: usize,
    symbol: InputSymbol,
}

#[derive(Default)]
pub struct Linker<'a> {
    units: Vec<Unit<'a>>,
    libraries: Vec<LibraryState<'a>>,
    /// The symbols that inputs share. A lone input leaves it empty, until it is given a library.
    names: FxHashMap<Symbol, GlobalId>,
    origins: SecondaryMap<GlobalId, Option<Origin>>,
    flags: FxHashMap<String, ModuleFlag>,
    /// Whether a `linkonce` definition stays only if something names it, as it does when LLVM links several modules.
    drops_unused_linkonce: bool,
    /// The symbols that have been found to be needed, those of them that have yet to be looked at, and the functions
    /// that no batch has had yet.
    needed: EntitySet<GlobalId>,
    pending: Vec<GlobalId>,
    waiting: Vec<GlobalId>,
    from_libraries: EntitySet<GlobalId>,
    /// Those of them that still name symbols as their library does.
    unbound_data: EntitySet<GlobalId>,
    warnings: Vec<Error>,
}

impl<'a> Linker<'a> {
    /// Adds all of `readers` to the empty `module`, but for the bodies of their functions.
    pub fn new(module: &mut Module, readers: Vec<Box<dyn Reader + 'a>>) -> Result<Self> {
        let mut linker = Self { drops_unused_linkonce: readers.len() > 1, ..Self::default() };
        linker.units = readers.into_iter().map(|reader| Unit::new(reader, None)).collect();
        linker.resolve(module)?;
        Ok(linker)
    }

    /// Finds the first batch. All libraries have been added by now.
    pub fn start(&mut self, module: &mut Module, wanted: Wanted) -> Result<()> {
        for (id, global) in &module.globals {
            let is_root = global.is_defined() && !module.is_removable(id) && !self.is_dropped_if_unused(global);
            if is_root || wanted == Wanted::All {
                self.need(id);
            }
        }
        module.constructors.iter().chain(&module.destructors).for_each(|structor| self.need(structor.function));
        self.follow_pending(module)
    }

    fn is_dropped_if_unused(&self, global: &Global) -> bool {
        let is_entry = matches!(&global.kind, GlobalKind::Function(function) if function.calling_conv.is_entry());
        let is_linkonce = matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr);
        self.drops_unused_linkonce && is_linkonce && !global.used && !is_entry
    }

    fn need(&mut self, id: GlobalId) {
        if self.needed.insert(id) {
            self.pending.push(id);
        }
    }

    /// Finds a definition for each symbol that has newly become needed, and then for those that its data names.
    fn follow_pending(&mut self, module: &mut Module) -> Result<()> {
        while let Some(id) = self.pending.pop() {
            if !is_definition(&module.globals[id]) {
                self.search_libraries(module, id)?;
            }
            self.bind_library_data(module, id)?;
            let global = &mut module.globals[id];
            references_of(global).for_each(|&mut symbol| self.need(symbol));
            match (&global.kind, self.origins[id]) {
                (GlobalKind::Function(function), _) if function.is_defined => self.waiting.push(id),
                (GlobalKind::Variable(_), Some(Origin { unit, symbol })) => {
                    let Unit { reader, sources, .. } = &mut self.units[unit];
                    if let Some(debug_id) = reader.variable_debug_id(symbol) {
                        sources.attach_variable(&**reader, &mut module.locations, global.loc, debug_id);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The functions to read next, in the order of the module. `None` once all that are wanted have been added.
    pub fn next_batch(&mut self) -> Option<Vec<GlobalId>> {
        self.waiting.sort_unstable();
        (!self.waiting.is_empty()).then(|| std::mem::take(&mut self.waiting))
    }

    fn origin(&self, function: GlobalId) -> Origin {
        self.origins[function].expect("a function with a body comes from an input")
    }

    /// About how many bytes the body of `function` would take as text.
    pub fn body_bytes(&self, function: GlobalId) -> usize {
        let Origin { unit, symbol } = self.origin(function);
        self.units[unit].reader.body_bytes(symbol)
    }

    /// Reads one body of the latest batch.
    pub fn read_body(&self, module: &Module, function: GlobalId, names: Names) -> ReadBody {
        let Origin { unit, symbol } = self.origin(function);
        self.units[unit].reader.read_body(module, symbol, function, names)
    }

    /// Takes in what [`Self::read_body`] gave. An error in the body comes out here, once its source line is known.
    pub fn add_body(&mut self, program: &mut Program, function: GlobalId, read: ReadBody) -> Result<()> {
        let (module, unit) = (&mut program.module, self.origin(function).unit);
        let (global, Unit { reader, sources, .. }) = (&module.globals[function], &mut self.units[unit]);
        sources.attach_body(&**reader, &mut module.locations, global.loc, read.debug);
        if let Some(locs) = read.locs {
            module.locations.name_body(locs, global.name.to_string());
        }
        let body = read.body?;

        if let Some(mut declaration) = read.declaration {
            if let Some(associated) = declaration.metadata.as_mut().and_then(|metadata| metadata.associated.as_mut()) {
                *associated = self.bind(module, unit, *associated)?;
                self.need(*associated);
            }
            module.globals[function].kind = GlobalKind::Function(declaration);
        }
        for symbol in body.symbols() {
            let id = self.bind(module, unit, symbol)?;
            self.need(id);
        }
        program.bodies[function] = Some(body);
        self.follow_pending(&mut program.module)
    }

    /// Reads all that is wanted, on this thread.
    pub fn run(mut self, program: &mut Program, wanted: Wanted, names: Names) -> Result<Linked> {
        self.start(&mut program.module, wanted)?;
        while let Some(batch) = self.next_batch() {
            for function in batch {
                let read = self.read_body(&program.module, function, names);
                self.add_body(program, function, read)?;
            }
        }
        self.finish(program)
    }
}

/// An `available_externally` body is there to be inlined, and leaves the symbol to another module.
fn is_definition(global: &Global) -> bool {
    global.is_defined() && global.linkage != Linkage::AvailableExternally
}

/// The symbols that `global` names outside its body.
fn references_of(global: &mut Global) -> impl Iterator<Item = &mut GlobalId> {
    let (relocations, single) = match &mut global.kind {
        GlobalKind::Variable(Variable { initializer: Some(Initializer::Data { relocations, .. }), .. }) => {
            (&mut relocations[..], None)
        }
        GlobalKind::Variable(_) => (&mut [][..], None),
        GlobalKind::Alias(alias) => (&mut [][..], Some(&mut alias.target)),
        GlobalKind::Function(function) => {
            (&mut [][..], function.metadata.as_mut().and_then(|metadata| metadata.associated.as_mut()))
        }
    };
    relocations.iter_mut().flat_map(|it| [&mut it.target].into_iter().chain(&mut it.minus)).chain(single)
}
