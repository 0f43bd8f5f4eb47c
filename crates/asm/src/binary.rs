//! Lays a module out in the sections of an object file, as an assembler does with its listing.

use cranelift_entity::SecondaryMap;
use gcnc_mir::Symbol;
use gcnc_object::elf::{
    self, Binding, MAX_ZEROED_BYTES, Object, Relocation, RelocationKind, SectionKind, SectionOffset, SymbolId,
    SymbolKind,
};
use gcnc_target::{Align, Os};

use crate::descriptor::{DESCRIPTOR_ALIGN, DESCRIPTOR_BYTES, ENTRY_OFFSET, HEADER_BYTES, descriptor, header};
use crate::emit::relocation_of;
use crate::module::Global;
use crate::sections::Group;
use crate::stream::S_NOP;
use crate::{
    Definition, Error, FileType, FunctionDefinition, FunctionKind, Kernel, Linkage, Module, Pointer, Variable,
    Visibility, named_symbols,
};

/// A section is built in memory, and a few bytes of input can ask for any amount of zeros or padding.
const MAX_SECTION_BYTES: u64 = 1 << 28;

/// The object's first symbols are the module's, by their numbers.
pub(crate) fn build(mut module: Module, sections: &[Group]) -> Result<Object, Error> {
    let mut object = Object::new(module.target, module.code_object_version);
    let needed = module.needed_symbols();
    object.symbols = module.globals.iter().map(|(symbol, global)| undefined(global, needed[symbol])).collect();
    object[SectionKind::Text].align = module.assembled.align.max(Align::DWORD);
    object[SectionKind::Text].bytes = std::mem::take(&mut module.assembled.bytes);

    let (mut code_starts, mut streams) = (SecondaryMap::new(), vec![(0, &module.assembled)]);
    // Code comes first, because it adds the kernels' descriptors to the usual section for constants.
    let (code, data): (Vec<_>, Vec<_>) = sections.iter().partition(|section| section.kind == SectionKind::Text);
    for (position, section) in code.iter().chain(&data).enumerate() {
        open_section(&mut object, &module, section)?;
        for &symbol in &section.members {
            let global = &module.globals[symbol];
            match &global.definition {
                Some(Definition::Function(definition)) => {
                    function(&mut object, symbol, global, definition, module.target.os)?;
                    code_starts[symbol] = object[SectionKind::Text].size() - definition.code.contents.len() as u64;
                    streams.extend(definition.code.assembled.as_deref().map(|stream| (code_starts[symbol], stream)));
                }
                Some(Definition::Variable(definition)) => {
                    variable(&mut object, symbol, global, definition, section.kind)?
                }
                _ => unreachable!("nothing else takes room"),
            }
        }
        let ends_code = position == 0 || position + 1 == code.len() && module.file_type == FileType::CodeObject;
        if let Some((align, dwords, filler)) = module.end_padding().filter(|_| ends_code) {
            align_code(&mut object, align, filler);
            object[SectionKind::Text].bytes.extend(filler.to_le_bytes().repeat(dwords));
        }
    }
    for (symbol, global) in &module.globals {
        if let Some(Definition::Alias { target, offset }) = global.definition {
            let elf::Symbol { start, size, kind, .. } = object.symbols[target.as_u32() as usize];
            let start = start.expect("an alias names a definition");
            let own_start = SectionOffset { offset: start.offset.wrapping_add_signed(offset), ..start };
            define(&mut object, symbol, own_start, size, kind);
        }
    }
    named_symbols::add(&mut object, &module, &streams)?;
    for (symbol, global) in &module.globals {
        if let Some(Definition::Variable(variable)) = &global.definition {
            variable.pointers.iter().try_for_each(|pointer| relocate(&mut object, &module, symbol, pointer))?;
        }
    }
    if let Some(metadata) = crate::metadata::metadata(&module) {
        object.add_metadata(&metadata);
    }
    module.debug_info.add_to(&mut object, |symbol| code_starts[symbol]);
    Ok(object)
}

fn open_section(object: &mut Object, module: &Module, section: &Group) -> Result<(), Error> {
    let Some(name) = &section.name else { return Ok(()) };
    let alignment = |&symbol: &Symbol| match &module.globals[symbol].definition {
        Some(Definition::Function(function)) => function.alignment(),
        Some(Definition::Variable(variable)) => variable.align,
        _ => Align::BYTE,
    };
    let align = section.members.iter().map(alignment).max().unwrap_or_default();
    check_room(object, section.kind, 0, align, &module.globals[section.members[0]])?;
    object.open_named_section(section.kind, name.clone(), align);
    Ok(())
}

fn undefined(global: &Global, is_needed: bool) -> elf::Symbol {
    let binding = match global.linkage {
        _ if !is_needed || global.name.is_temporary() => Binding::Omitted,
        Linkage::Weak => Binding::Weak,
        Linkage::Internal | Linkage::Private if global.definition.is_some() => Binding::Local,
        _ => Binding::Global,
    };
    let visibility = if global.linkage.is_local() { Visibility::Default } else { global.visibility };
    let name = global.name.plain().to_owned();
    elf::Symbol { name, start: None, size: 0, kind: SymbolKind::Unknown, binding, visibility }
}

fn define(object: &mut Object, symbol: Symbol, start: SectionOffset, size: u64, kind: SymbolKind) {
    let entry = &mut object.symbols[symbol.as_u32() as usize];
    (entry.start, entry.size, entry.kind) = (Some(start), size, kind);
}

fn function(
    object: &mut Object,
    symbol: Symbol,
    global: &Global,
    function: &FunctionDefinition,
    os: Os,
) -> Result<(), Error> {
    if matches!(os, Os::Mesa3d | Os::None) {
        let words = crate::graphics::config(function).into_iter().flat_map(|(register, value)| [register, value]);
        object[SectionKind::Config].bytes.extend(words.flat_map(u32::to_le_bytes));
    }
    check_room(object, SectionKind::Text, function.code.contents.len() as u64, function.alignment(), global)?;
    align_code(object, function.alignment(), S_NOP);
    let text = &mut object[SectionKind::Text];
    let start = text.size();
    let mut kind = SymbolKind::Function;
    if let (FunctionKind::Kernel(kernel), Os::Mesa3d) = (&function.kind, os) {
        text.bytes.extend(header(function, kernel).pack(HEADER_BYTES));
        // The directive that gives this kind takes no quotes.
        if !global.name.is_quoted() {
            kind = SymbolKind::HeadedKernel;
        }
    }
    for &(offset, reference) in &function.code.references {
        if let Some((kind, _)) = relocation_of(reference) {
            let (offset, symbol) = (text.size() + offset as u64, SymbolId(reference.symbol.as_u32()));
            text.relocations.push(Relocation { offset, kind, symbol, addend: reference.addend.into() });
        }
    }
    text.bytes.extend_from_slice(&function.code.contents);
    let size = text.size() - start;
    define(object, symbol, SectionKind::Text.at(start), size, kind);
    if let (FunctionKind::Kernel(kernel), Os::AmdHsa) = (&function.kind, os) {
        kernel_descriptor(object, symbol, global, function, kernel);
    }
    Ok(())
}

fn kernel_descriptor(
    object: &mut Object,
    symbol: Symbol,
    global: &Global,
    function: &FunctionDefinition,
    kernel: &Kernel,
) {
    let start = align_data(object, SectionKind::ReadOnly, DESCRIPTOR_ALIGN);
    let section = &mut object[SectionKind::ReadOnly];
    section.bytes.extend(descriptor(function, kernel).pack(DESCRIPTOR_BYTES));
    section.relocations.push(Relocation {
        offset: start + ENTRY_OFFSET,
        kind: RelocationKind::Rel64,
        symbol: SymbolId(symbol.as_u32()),
        addend: ENTRY_OFFSET as i64,
    });
    let entry = &mut object.symbols[symbol.as_u32() as usize];
    let descriptor = elf::Symbol {
        name: global.name.descriptor().plain().to_owned(),
        start: Some(SectionKind::ReadOnly.at(start)),
        size: DESCRIPTOR_BYTES as u64,
        kind: SymbolKind::Variable,
        ..*entry
    };
    // The distance is fixed at link time, so no other module may stand in for the kernel.
    if entry.visibility == Visibility::Default {
        entry.visibility = Visibility::Protected;
    }
    object.symbols.push(descriptor);
}

fn variable(
    object: &mut Object,
    symbol: Symbol,
    global: &Global,
    variable: &Variable,
    kind: SectionKind,
) -> Result<(), Error> {
    check_room(object, kind, variable.size, variable.align, global)?;
    let start = align_data(object, kind, variable.align);
    let section = &mut object[kind];
    if kind == SectionKind::Zeroed {
        section.zeroed += variable.size;
    } else {
        section.bytes.extend_from_slice(&variable.bytes);
        section.bytes.resize((start + variable.size) as usize, 0);
    }
    define(object, symbol, kind.at(start), variable.size, SymbolKind::Variable);
    Ok(())
}

/// A difference is a number if both symbols are in one section, and a distance from the field if that is in the section
/// of the one subtracted.
fn relocate(object: &mut Object, module: &Module, holder: Symbol, pointer: &Pointer) -> Result<(), Error> {
    let start = |symbol: Symbol| object.symbols[symbol.as_u32() as usize].start;
    let holder_start = start(holder).expect("a variable has been given its place");
    let (offset, is_wide) = (holder_start.offset + pointer.offset, pointer.bytes == 8);
    let shares_section = |a: SectionOffset, b: SectionOffset| match module.file_type {
        FileType::CodeObject => a.section == b.section,
        _ => object.are_in_one_section(a, b),
    };
    let distance = |from: SectionOffset, to: u64| pointer.addend.wrapping_add(to.wrapping_sub(from.offset) as i64);
    let (kind, addend) = match (start(pointer.symbol), pointer.minus.map(start)) {
        (_, None) => (Some(if is_wide { RelocationKind::Abs64 } else { RelocationKind::Abs32 }), pointer.addend),
        (Some(target), Some(Some(minus))) if shares_section(target, minus) => (None, distance(minus, target.offset)),
        (_, Some(Some(minus))) if shares_section(holder_start, minus) => {
            (Some(if is_wide { RelocationKind::Rel64 } else { RelocationKind::Rel32Lo }), distance(minus, offset))
        }
        _ => return Err(Error::Difference(module.globals[holder].name.plain().to_owned())),
    };
    let (section, size) = (&mut object[holder_start.section], usize::from(pointer.bytes));
    let contents = if kind.is_some() { 0 } else { addend };
    section.bytes[offset as usize..][..size].copy_from_slice(&contents.to_le_bytes()[..size]);
    let symbol = SymbolId(pointer.symbol.as_u32());
    section.relocations.extend(kind.map(|kind| Relocation { offset, kind, symbol, addend }));
    Ok(())
}

fn check_room(object: &Object, kind: SectionKind, size: u64, align: Align, global: &Global) -> Result<(), Error> {
    let limit = if kind == SectionKind::Zeroed { MAX_ZEROED_BYTES } else { MAX_SECTION_BYTES };
    let fits =
        align.log2() < MAX_SECTION_BYTES.ilog2() && align.round_up(object[kind].size()).saturating_add(size) <= limit;
    if fits { Ok(()) } else { Err(Error::TooLarge(global.name.plain().to_owned())) }
}

fn align_code(object: &mut Object, align: Align, filler: u32) {
    let end = object[SectionKind::Text].bytes.len();
    align_data(object, SectionKind::Text, align);
    let padding = object[SectionKind::Text].bytes[end..].rchunks_exact_mut(4);
    padding.for_each(|dword| dword.copy_from_slice(&filler.to_le_bytes()));
}

/// Returns the new size.
fn align_data(object: &mut Object, kind: SectionKind, align: Align) -> u64 {
    let section = &mut object[kind];
    let size = align.round_up(section.size());
    section.align = section.align.max(align);
    if kind == SectionKind::Zeroed {
        section.zeroed = size;
    } else {
        section.bytes.resize(size as usize, 0);
    }
    size
}
