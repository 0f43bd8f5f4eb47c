//! Writes a module as assembly.

use gcnc_mir::Symbol;
use gcnc_object::elf::{SectionKind, SectionName, StructorArray};
use gcnc_target::Os;

use crate::descriptor::{DESCRIPTOR_ALIGN, DESCRIPTOR_BYTES, ENTRY_OFFSET, HEADER_BYTES, Record, descriptor, header};
use crate::module::Global;
use crate::name::Name;
use crate::sections::Group;
use crate::text::{Hex, put, put_addend};
use crate::{Definition, FunctionDefinition, FunctionKind, Linkage, Module, Variable, Visibility};

pub(crate) fn write(mut module: Module, sections: &[Group]) -> Vec<Vec<u8>> {
    let mut text = String::new();
    prologue(&module, &mut text);
    let mut tail = String::new();
    epilogue(&module, sections, &mut tail);

    let mut pieces = Vec::new();
    for (section, symbol) in members(sections).filter(|(section, _)| section.kind == SectionKind::Text) {
        let global = &mut module.globals[symbol];
        if let Some(Definition::Function(mut function)) = global.definition.take() {
            open_function(global, &function, section, module.target.os, &mut text);
            pieces.extend([text.as_bytes().to_vec(), std::mem::take(&mut function.code.contents).into()]);
            text.clear();
            close_function(symbol, global, &function, module.target.os, &mut text);
        }
    }
    pieces.extend([text, tail].map(String::into_bytes));
    pieces
}

fn members(sections: &[Group]) -> impl Iterator<Item = (&Group, Symbol)> {
    sections.iter().flat_map(|section| section.members.iter().map(move |&symbol| (section, symbol)))
}

fn prologue(module: &Module, out: &mut String) {
    if matches!(module.target.os, Os::AmdHsa | Os::AmdPal) {
        put!(out, "\t.amdgcn_target \"", module.target.id().as_str(), "\"\n");
    }
    if module.target.os == Os::AmdHsa {
        put!(out, "\t.amdhsa_code_object_version ", module.code_object_version.number(), '\n');
    }
    out.push_str(&module.debug_info.file_directives);
    if !module.inline_asm.is_empty() {
        put!(out, "\t.text\n", module.inline_asm.as_str(), '\n');
    }
}

fn open_function(global: &Global, function: &FunctionDefinition, section: &Group, os: Os, out: &mut String) {
    let name = global.name.spelt();
    out.push('\n');
    if matches!(os, Os::Mesa3d | Os::None) && !matches!(function.kind, FunctionKind::Callable) {
        switch_to(SectionKind::Config, out);
        for (register, value) in crate::graphics::config(function) {
            put!(out, "\t.long\t", Hex(register.into()), ", ", Hex(value.into()), '\n');
        }
    }
    enter(section, out);
    attributes(global, out);
    put!(out, "\t.p2align\t", function.alignment().log2(), "\n\t.type\t", name, ",@function\n");
    if let (FunctionKind::Kernel(kernel), Os::Mesa3d) = (&function.kind, os) {
        if !global.name.is_quoted() {
            put!(out, "\t.amdgpu_hsa_kernel ", name, '\n');
        }
        // As data, because LLVM's assembler sets stray bits in an `.amd_kernel_code_t` from gfx10 on.
        let header = header(function, kernel);
        put!(out, name, ":\n\t; amd_kernel_code_t\n");
        directives(&header, "; ", " = ", out);
        data(&header.pack(HEADER_BYTES), 0..HEADER_BYTES as u64, out);
    } else {
        put!(out, name, ":\n");
    }
}

fn close_function(symbol: Symbol, global: &Global, function: &FunctionDefinition, os: Os, out: &mut String) {
    let (name, number, resources) = (global.name.spelt(), symbol.as_u32(), &function.resources);
    put!(out, ".Lfunc_end", number, ":\n\t.size\t", name, ", .Lfunc_end", number, '-', name, '\n');
    put!(
        out,
        "; codeLenInByte = ",
        function.code.size,
        "\n; TotalNumSgprs: ",
        resources.total_sgprs(&function.code.target)
    );
    put!(out, "\n; NumVgprs: ", resources.vgprs);
    if function.code.target.has(gcnc_target::Features::AGPRS) {
        put!(
            out,
            "\n; NumAgprs: ",
            resources.agprs,
            "\n; TotalNumVgprs: ",
            resources.total_vgprs(&function.code.target)
        );
    }
    put!(out, "\n; ScratchSize: ", resources.scratch_bytes, '\n');
    if !matches!(function.kind, FunctionKind::Callable) {
        put!(out, "; LDSByteSize: ", resources.lds_bytes, "\n; Occupancy: ", resources.occupancy, '\n');
    }
    if let (FunctionKind::Kernel(kernel), Os::AmdHsa) = (&function.kind, os) {
        switch_to(SectionKind::ReadOnly, out);
        put!(out, "\t.p2align\t", DESCRIPTOR_ALIGN.log2(), '\n');
        if global.name.has_escapes() {
            return descriptor_as_data(global, &descriptor(function, kernel), out);
        }
        put!(out, "\t.amdhsa_kernel ", name, '\n');
        directives(&descriptor(function, kernel), ".amdhsa_", " ", out);
        put!(out, "\t.end_amdhsa_kernel\n");
    }
}

/// Does the work of `.amdhsa_kernel`, which does not undo the escapes in a name.
fn descriptor_as_data(kernel: &Global, record: &Record, out: &mut String) {
    let descriptor = Global { name: kernel.name.descriptor(), placement: None, definition: None, ..*kernel };
    let (name, bytes) = (descriptor.name.spelt(), record.pack(DESCRIPTOR_BYTES));
    attributes(&descriptor, out);
    if kernel.visibility == Visibility::Default {
        put!(out, "\t.protected\t", kernel.name.spelt(), '\n');
    }
    put!(out, "\t.type\t", name, ",@object\n\t.size\t", name, ", ", DESCRIPTOR_BYTES as u64, '\n', name, ":\n");
    data(&bytes, 0..ENTRY_OFFSET, out);
    put!(out, "\t.quad\t", kernel.name.spelt(), '-', name, '\n');
    data(&bytes, ENTRY_OFFSET + 8..DESCRIPTOR_BYTES as u64, out);
}

fn directives(record: &Record, prefix: &str, separator: &str, out: &mut String) {
    for field in &record.0 {
        if let Some(name) = field.name {
            put!(out, "\t\t", prefix, name, separator, field.value, '\n');
        }
    }
}

/// Everything after the functions.
fn epilogue(module: &Module, sections: &[Group], out: &mut String) {
    if let Some((align, dwords, filler)) = module.end_padding() {
        put!(out, "\n\t.text\n\t.p2alignl ", align.log2(), ", ", Hex(filler.into()), '\n');
        put!(out, "\t.fill ", dwords as u32, ", 4, ", Hex(filler.into()), '\n');
    }
    for (section, symbol) in members(sections) {
        let global = &module.globals[symbol];
        if let Some(Definition::Variable(definition)) = &global.definition {
            variable(module, global, definition, section, out);
        }
    }
    let needed = module.needed_symbols();
    for (_, global) in module.globals.iter().filter(|(symbol, _)| needed[*symbol]) {
        let name = global.name.spelt();
        match &global.definition {
            Some(Definition::Function(_) | Definition::Variable(_)) => {}
            &Some(Definition::Alias { target, offset }) => {
                attributes(global, out);
                put!(out, "\t.set\t", name, ", ", module.globals[target].name.spelt());
                put_addend(out, offset);
                out.push('\n');
            }
            None => attributes(global, out),
        }
    }
    module.debug_info.print(out);
    if let Some(metadata) = crate::metadata::metadata(module) {
        let directive = if module.target.os == Os::AmdPal { "amdgpu_pal_metadata" } else { "amdgpu_metadata" };
        put!(out, "\n\t.", directive, '\n');
        crate::yaml::document(&metadata, out);
        put!(out, "\t.end_", directive, '\n');
    }
}

fn variable(module: &Module, global: &Global, variable: &Variable, section: &Group, out: &mut String) {
    let name = global.name.spelt();
    out.push('\n');
    enter(section, out);
    attributes(global, out);
    put!(out, "\t.p2align\t", variable.align.log2(), "\n\t.type\t", name, ",@object\n", name, ":\n");
    let mut written = 0;
    for pointer in &variable.pointers {
        data(&variable.bytes, written..pointer.offset, out);
        put!(
            out,
            if pointer.bytes == 8 { "\t.quad\t" } else { "\t.long\t" },
            module.globals[pointer.symbol].name.spelt()
        );
        pointer.minus.iter().for_each(|&minus| put!(out, '-', module.globals[minus].name.spelt()));
        put_addend(out, pointer.addend);
        out.push('\n');
        written = pointer.offset + u64::from(pointer.bytes);
    }
    data(&variable.bytes, written..variable.size, out);
    put!(out, "\t.size\t", name, ", ", variable.size, '\n');
}

/// Prints a part of `bytes`, which are followed by zeros.
pub(crate) fn data(bytes: &[u8], range: std::ops::Range<u64>, out: &mut String) {
    let clamp = |offset: u64| offset.min(bytes.len() as u64) as usize;
    let bytes = &bytes[clamp(range.start)..clamp(range.end)];
    let before_zeros = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    let used = before_zeros.next_multiple_of(4).min(bytes.len());
    let (dwords, odd_bytes) = bytes[..used].as_chunks::<4>();
    for line in dwords.chunks(8) {
        for (index, dword) in line.iter().enumerate() {
            put!(out, if index == 0 { "\t.long\t" } else { ", " }, Hex(u32::from_le_bytes(*dword).into()));
        }
        out.push('\n');
    }
    odd_bytes.iter().for_each(|byte| put!(out, "\t.byte\t", *byte, '\n'));
    let zeros = range.end - range.start - used as u64;
    if zeros > 0 {
        put!(out, "\t.zero\t", zeros, '\n');
    }
}

fn enter(section: &Group, out: &mut String) {
    let Some(SectionName { name, comdat, is_retained }) = &section.name else { return switch_to(section.kind, out) };
    let (access, contents) = match section.kind {
        SectionKind::Text => ("ax", "progbits"),
        SectionKind::ReadOnly => ("a", "progbits"),
        SectionKind::Zeroed => ("aw", "nobits"),
        _ => ("aw", "progbits"),
    };
    let contents = StructorArray::of_section(name).map_or(contents, |(array, _)| array.name());
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
    let (quoted, flag) = (Name::from_plain(name.clone()), |is_set, letter| if is_set { letter } else { "" });
    put!(out, "\t.section\t", if is_plain { name } else { quoted.spelt() }, ",\"", access);
    put!(out, flag(comdat.is_some(), "G"), flag(*is_retained, "R"), "\",@", contents);
    comdat.iter().for_each(|comdat| put!(out, ',', Name::from_plain(comdat.clone()).spelt(), ",comdat"));
    out.push('\n');
}

pub(crate) fn switch_to(section: SectionKind, out: &mut String) {
    let flags = match section {
        SectionKind::Text | SectionKind::Data => return put!(out, '\t', section.name(), '\n'),
        SectionKind::ReadOnly | SectionKind::Note => "\"a\",@progbits",
        SectionKind::Relocated => "\"aw\",@progbits",
        SectionKind::Zeroed => "\"aw\",@nobits",
        _ => "\"\",@progbits",
    };
    put!(out, "\t.section\t", section.name(), ',', flags, '\n');
}

fn attributes(global: &Global, out: &mut String) {
    let binding = match global.linkage {
        Linkage::External => ".globl",
        Linkage::Weak => ".weak",
        Linkage::Internal | Linkage::Private => return,
    };
    put!(out, '\t', binding, '\t', global.name.spelt(), '\n');
    match global.visibility {
        Visibility::Default => {}
        Visibility::Hidden => put!(out, "\t.hidden\t", global.name.spelt(), '\n'),
        Visibility::Protected => put!(out, "\t.protected\t", global.name.spelt(), '\n'),
    }
}
