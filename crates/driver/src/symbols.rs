//! Hands the module's symbols and data to the writer of assembly and objects.

use std::collections::HashSet;

use cranelift_entity::EntityRef;
use gcnc_asm::{Definition, FileType, PalMetadata, Placement, Pointer};
use gcnc_ir::{Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Visibility};
use gcnc_mir::Symbol;
use gcnc_target::Target;

use crate::{Diagnostic, Format, Options, target};

/// Beyond this many, symbols share sections, of which a file can have only so many.
const MAX_SEPARATE_SYMBOLS: usize = 20_000;

pub fn symbol(id: GlobalId) -> Symbol {
    Symbol::new(id.index())
}

/// A file that knows every symbol, and defines none yet.
pub fn declare(module: &Module, options: &Options, target: &Target) -> Result<gcnc_asm::Module, Diagnostic> {
    let file_type = match options.format {
        Format::Assembly | Format::None => FileType::Assembly,
        Format::Object => FileType::Object,
        Format::CodeObject => FileType::CodeObject,
    };
    let mut file = gcnc_asm::Module::new(*target, file_type, target::code_object_version(module, options, target)?);
    file.keeps_text = options.listing;
    file.printf_formats.clone_from(&module.printf_formats);
    if target.os == gcnc_target::Os::AmdPal {
        file.pal_metadata = match &module.pal_msgpack {
            Some(document) => PalMetadata::from_document(document).map_err(Diagnostic::error)?,
            None => PalMetadata::from_registers(&module.pal_registers),
        };
    }
    file.set_inline_asm(module.assembly.iter().flat_map(|line| [line, "\n"]).collect()).map_err(Diagnostic::error)?;
    let weak = module.globals.values().filter(|global| global.linkage.is_weak());
    let comdats = weak.filter_map(|global| global.comdat.as_ref()).collect();
    for (id, global) in &module.globals {
        let linkage = match global.linkage {
            Linkage::Private => gcnc_asm::Linkage::Private,
            Linkage::Internal => gcnc_asm::Linkage::Internal,
            linkage if linkage.is_weak() => gcnc_asm::Linkage::Weak,
            _ => gcnc_asm::Linkage::External,
        };
        let visibility = match global.visibility {
            Visibility::Default => gcnc_asm::Visibility::Default,
            Visibility::Hidden => gcnc_asm::Visibility::Hidden,
            Visibility::Protected => gcnc_asm::Visibility::Protected,
        };
        file.declare(global.name.as_bytes(), linkage, visibility)
            .map_err(|error| Diagnostic::error(error).at(global.loc))?;
        if let Some(placement) = placement(module, global, options, &comdats) {
            file.place(symbol(id), placement);
        }
    }
    Ok(file)
}

/// `comdats` are those with a weak member. No other can be in two objects.
fn placement(
    module: &Module,
    global: &Global,
    options: &Options,
    comdats: &HashSet<&gcnc_ir::Symbol>,
) -> Option<Placement> {
    let section = global.section.as_ref().map(|name| name.as_bytes().to_vec());
    let section = section.filter(|name| !name.is_empty() && name != b"llvm.metadata");
    // All else only tells a linker what it may drop.
    if options.format == Format::CodeObject || module.globals.len() > MAX_SEPARATE_SYMBOLS {
        return section.map(|name| Placement { section: Some(name), ..Placement::default() });
    }
    let comdat = global.comdat.as_ref().filter(|name| comdats.contains(name)).map(|name| name.as_bytes().to_vec());
    let is_retained = global.used && (global.linkage.is_local() || global.visibility == Visibility::Hidden);
    let is_function = matches!(global.kind, GlobalKind::Function(_));
    let is_apart = if is_function { options.function_sections } else { options.data_sections };
    (is_apart || is_retained || section.is_some() || comdat.is_some()).then_some(Placement {
        section,
        comdat,
        is_retained,
    })
}

/// Defines the variables and aliases, and takes their contents out of `module`.
pub fn define_data(module: &mut Module, file: &mut gcnc_asm::Module) -> Result<(), Diagnostic> {
    for id in module.globals.keys() {
        let global = &module.globals[id];
        match &global.kind {
            _ if !is_in_file(global) || !is_defined_here(global) => {}
            GlobalKind::Function(_) => {}
            GlobalKind::Alias(alias) if !is_in_file(&module.globals[alias.target]) => {}
            GlobalKind::Alias(alias) if !is_defined_here(&module.globals[alias.target]) => {
                let (alias, target) = (&global.name, &module.globals[alias.target].name);
                let message = format!("the alias `{alias}` names `{target}`, whose definition is in another module");
                return Err(Diagnostic::error(message).at(global.loc));
            }
            GlobalKind::Alias(alias) => {
                file.define(symbol(id), Definition::Alias { target: symbol(alias.target), offset: alias.offset })
            }
            GlobalKind::Variable(_) => file.define(symbol(id), Definition::Variable(take_variable(module, id)?)),
        }
    }
    Ok(())
}

fn is_defined_here(global: &Global) -> bool {
    global.is_defined() && global.linkage != Linkage::AvailableExternally
}

/// LDS, GDS and private memory exist only while a kernel runs.
fn is_in_file(global: &Global) -> bool {
    use gcnc_ir::AddrSpace;
    !matches!(global.addr_space, AddrSpace::LOCAL | AddrSpace::REGION | AddrSpace::PRIVATE)
}

fn take_variable(module: &mut Module, id: GlobalId) -> Result<gcnc_asm::Variable, Diagnostic> {
    let global = &mut module.globals[id];
    let GlobalKind::Variable(variable) = &mut global.kind else { unreachable!("only variables have contents") };
    let (bytes, relocations) = match variable.initializer.replace(Initializer::Undefined) {
        Some(Initializer::Data { bytes, relocations }) => (bytes, relocations),
        _ => Default::default(),
    };
    let mut result = gcnc_asm::Variable {
        size: module.types.size(variable.ty),
        align: global.align.unwrap_or(module.types.align(variable.ty)),
        is_constant: variable.is_constant && !variable.externally_initialized,
        bytes,
        pointers: Vec::with_capacity(relocations.len()),
    };
    for relocation in relocations {
        let global = &module.globals[id];
        if let Some(pointee) = relocation.symbols().map(|id| &module.globals[id]).find(|pointee| !is_in_file(pointee)) {
            let message =
                format!("`{}` cannot hold the address of `{}`, which depends on the kernel", global.name, pointee.name);
            return Err(Diagnostic::error(message).at(global.loc));
        }
        let gcnc_ir::Relocation { offset, size, target, minus, addend } = relocation;
        result.pointers.push(Pointer { offset, bytes: size, symbol: symbol(target), minus: minus.map(symbol), addend });
    }
    Ok(result)
}
