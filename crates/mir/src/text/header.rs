//! The keys of a function's document that come before its body, read and written.
//!
//! Keys that mean nothing here, of which LLVM writes many, are passed over.

use std::fmt::Write;

use gcnc_target::{Align, Reg, Target};

use super::attributes::fit;
use super::body::BodyParser;
use super::names::{parse_register, register_name};
use super::tokens::{Line, Tokens, quote, unquote};
use super::{Result, TextFunction};
use crate::{
    AsmPiece, Convention, Denormals, DescriptorSource, FloatMode, Flush, Frame, Function, InlineAsm, RegisterBudget,
    ScratchSetup, Stage, Symbol,
};

const CONVENTIONS: [(&str, Convention); 8] = [
    ("kernel", Convention::Kernel),
    ("pixel", Convention::PixelShader { exports_colour: false, exports_depth: false }),
    ("pixel-colour", Convention::PixelShader { exports_colour: true, exports_depth: false }),
    ("pixel-depth", Convention::PixelShader { exports_colour: false, exports_depth: true }),
    ("pixel-colour-depth", Convention::PixelShader { exports_colour: true, exports_depth: true }),
    ("shader", Convention::Shader),
    ("callable", Convention::Callable),
    ("callable-gfx", Convention::CallableGfx),
];

pub(super) fn print_header(out: &mut String, name: &str, function: &Function) -> std::fmt::Result {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    writeln!(out, "name:            {}", if is_plain { name.to_owned() } else { quote(name) })?;
    writeln!(out, "tracksRegLiveness: {}", function.tracks_live_ins)?;
    writeln!(out, "isSSA:           {}", function.stage == Stage::Ssa)?;
    writeln!(out, "noVRegs:         {}", function.stage == Stage::Allocated)?;
    writeln!(out, "machineFunctionInfo:")?;
    for (convention, _) in CONVENTIONS.iter().filter(|(_, convention)| *convention == function.convention) {
        writeln!(out, "  convention:    {convention}")?;
    }
    let FloatMode { f32, f16_f64, ieee, clamp_keeps_nan } = function.float_mode;
    let outputs = [f32.outputs as u8, f16_f64.outputs as u8, ieee.into()];
    let inputs = [f32.inputs as u8, f16_f64.inputs as u8, clamp_keeps_nan.into()];
    let says_more = inputs != [outputs[0], outputs[1], 0];
    let numbers = [outputs, inputs].concat();
    writeln!(out, "  floatMode:     {:?}", if says_more { &numbers[..] } else { &outputs })?;
    let RegisterBudget { sgprs, vgprs, useful_waves, .. } = function.budget;
    writeln!(out, "  budget:        {:?}", [sgprs, vgprs, useful_waves.into()])?;
    let Frame { size, align, has_calls, is_dynamic } = function.frame;
    writeln!(out, "  frame:         {:?}", [size, align.log2(), has_calls.into(), is_dynamic.into()])?;
    if let Some(ScratchSetup { descriptor, wave_offset, flat_base }) = function.scratch_setup {
        let name = |reg: Reg| format!("${}", register_name(reg.into()));
        let descriptor = match descriptor {
            DescriptorSource::Preloaded => "preloaded".to_owned(),
            DescriptorSource::Relocated([low, high]) => format!("relocated {} {}", low.as_u32(), high.as_u32()),
            DescriptorSource::Pointer(pointer) => format!("pointer {}", name(pointer)),
            DescriptorSource::Table { low_address, high_address, offset } => {
                let high = high_address.map(|high| format!(" high {high}")).unwrap_or_default();
                format!("table {} {offset}{high}", name(low_address))
            }
        };
        let flat_base = flat_base.map(|base| format!(" {}", name(base))).unwrap_or_default();
        writeln!(out, "  scratchSetup:  {descriptor} {}{flat_base}", name(wave_offset))?;
    }
    if !function.inline_asm.is_empty() {
        writeln!(out, "inlineAsm:")?;
    }
    for InlineAsm { pieces, tied, .. } in function.inline_asm.values() {
        let piece = |piece: &AsmPiece| match piece {
            AsmPiece::Text(text) => quote(text),
            AsmPiece::Operand(index) => index.to_string(),
        };
        let tied: Vec<u8> = tied.iter().flat_map(|&(result, source)| [result, source]).collect();
        writeln!(out, "  - {{ tied: {tied:?}, text: [{}] }}", pieces.iter().map(piece).collect::<Vec<_>>().join(", "))?;
    }
    Ok(())
}

/// Reads one document, none of whose `lines` is blank. No block may have a number above `most_blocks`.
pub(super) fn parse_function(lines: &[&Line], target: Target, most_blocks: usize) -> Result<TextFunction> {
    let useful_waves = target.processor.max_waves_per_simd;
    let budget = RegisterBudget {
        sgprs: target.processor.sgprs,
        vgprs: Reg::VGPRS,
        agprs: target.max_agprs(1, Reg::VGPRS),
        useful_waves,
    };
    let function = Function { stage: Stage::NonSsa, ..Function::new(target, Convention::Callable, budget) };
    let mut parser = BodyParser::new(function, most_blocks);
    let (mut name, mut body) = (None, &lines[..0]);
    for entry in lines.chunk_by(|_, next| next.is_indented()) {
        let mut tokens = entry[0].tokens();
        let key = tokens.take();
        if entry[0].is_indented() || !tokens.eat(":") {
            return Err(tokens.error("expected a key of a MIR function, such as `name:`"));
        }
        let function = &mut parser.function;
        match key {
            "name" => name = Some((unquote(tokens.take()), tokens.span())),
            "tracksRegLiveness" => function.tracks_live_ins = tokens.eat("true"),
            "isSSA" if tokens.eat("true") && function.stage == Stage::NonSsa => function.stage = Stage::Ssa,
            "noVRegs" if tokens.eat("true") => function.stage = Stage::Allocated,
            "machineFunctionInfo" => entry.iter().try_for_each(|line| parse_info(line.tokens(), function))?,
            "inlineAsm" => entry[1..].iter().try_for_each(|line| parse_inline_asm(line.tokens(), function))?,
            "registers" => entry[1..].iter().try_for_each(|line| parser.declare_register(line.tokens()))?,
            "body" => body = &entry[1..],
            _ => {}
        }
    }
    let mut first = lines[0].tokens();
    first.take();
    let (name, span) = name.ok_or_else(|| first.error("the function has no `name:`"))?;
    let (function, spelling) = parser.parse(body)?;
    if function.layout.is_empty() {
        return Err(first.error(format_args!("the function `{name}` has no blocks")));
    }
    Ok(TextFunction { name, span, function, spelling })
}

fn parse_info(mut tokens: Tokens, function: &mut Function) -> Result<()> {
    while !tokens.peek().is_empty() {
        let key = tokens.take();
        if !tokens.eat(":") {
            continue;
        }
        match key {
            "isEntryFunction" if tokens.eat("true") => function.convention = Convention::Kernel,
            "convention" => {
                let name = tokens.take();
                let known = CONVENTIONS.iter().find(|(known, _)| *known == name);
                function.convention = known.ok_or_else(|| tokens.error("unknown calling convention"))?.1;
            }
            "scratchSetup" => function.scratch_setup = Some(parse_scratch_setup(&mut tokens)?),
            "floatMode" | "budget" | "frame" => {
                tokens.expect("[")?;
                let numbers = tokens.numbers("]")?;
                apply_numbers(function, key, &numbers)
                    .ok_or_else(|| tokens.error(format_args!("`{key}` does not take these numbers")))?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn apply_numbers(function: &mut Function, key: &str, numbers: &[i64]) -> Option<()> {
    let processor = function.target.processor;
    match (key, numbers) {
        // In the short form, inputs are treated as outputs are, and the clamp is DX10's.
        ("floatMode", &[single, other, ieee]) => {
            return apply_numbers(function, key, &[single, other, ieee, single, other, 0]);
        }
        ("floatMode", &[single, other, ieee, single_inputs, other_inputs, clamp_keeps_nan]) => {
            let flush =
                |number| [Flush::Never, Flush::Always, Flush::Dynamic].into_iter().find(|&it| it as i64 == number);
            function.float_mode = FloatMode {
                f32: Denormals { inputs: flush(single_inputs)?, outputs: flush(single)? },
                f16_f64: Denormals { inputs: flush(other_inputs)?, outputs: flush(other)? },
                ieee: ieee != 0,
                clamp_keeps_nan: clamp_keeps_nan != 0,
            };
        }
        ("budget", &[sgprs, vgprs, waves]) => {
            function.budget = RegisterBudget {
                agprs: function.budget.agprs,
                sgprs: fit(sgprs).filter(|sgprs| (1..=processor.sgprs).contains(sgprs))?,
                vgprs: fit(vgprs).filter(|vgprs| (1..=Reg::VGPRS).contains(vgprs))?,
                useful_waves: fit(waves).filter(|&waves| waves > 0)?,
            };
        }
        ("frame", &[size, align, calls, dynamic]) => {
            let size = fit(size).filter(|&size| size <= processor.scratch_wave_bytes)?;
            let align = Align::from_log2(fit(align).filter(|&log2| log2 <= 16)?);
            function.frame = Frame { size, align, has_calls: calls != 0, is_dynamic: dynamic != 0 };
        }
        _ => return None,
    }
    Some(())
}

fn parse_scratch_setup(tokens: &mut Tokens) -> Result<ScratchSetup> {
    let sgpr = |tokens: &mut Tokens| {
        let range = tokens.take().strip_prefix('$').and_then(parse_register).filter(|range| range.first.is_sgpr());
        range.map(|range| range.first).ok_or_else(|| tokens.error("expected an SGPR"))
    };
    let symbol = |tokens: &mut Tokens| tokens.number::<i32>().map(|number| Symbol::from_u32(number.unsigned_abs()));
    let descriptor = match tokens.take() {
        "preloaded" => DescriptorSource::Preloaded,
        "relocated" => DescriptorSource::Relocated([symbol(tokens)?, symbol(tokens)?]),
        "pointer" => DescriptorSource::Pointer(sgpr(tokens)?),
        "table" => {
            let (low_address, offset) = (sgpr(tokens)?, tokens.number()?);
            let high_address = if tokens.eat("high") { Some(tokens.number()?) } else { None };
            DescriptorSource::Table { low_address, high_address, offset }
        }
        _ => return Err(tokens.error("expected `preloaded`, `relocated`, `pointer` or `table`")),
    };
    let wave_offset = sgpr(tokens)?;
    let flat_base = if tokens.peek().is_empty() { None } else { Some(sgpr(tokens)?) };
    Ok(ScratchSetup { descriptor, wave_offset, flat_base })
}

fn parse_inline_asm(mut tokens: Tokens, function: &mut Function) -> Result<()> {
    ["-", "{", "tied", ":", "["].iter().try_for_each(|token| tokens.expect(token))?;
    let mut asm = InlineAsm::new(Vec::new(), Vec::new());
    while !tokens.eat("]") {
        let result = tokens.number()?;
        tokens.expect(",")?;
        asm.tied.push((result, tokens.number()?));
        tokens.eat(",");
    }
    [",", "text", ":", "["].iter().try_for_each(|token| tokens.expect(token))?;
    while !tokens.eat("]") {
        let is_text = tokens.peek().starts_with('"');
        asm.pieces.push(if is_text {
            AsmPiece::Text(unquote(tokens.take()))
        } else {
            AsmPiece::Operand(tokens.number()?)
        });
        tokens.eat(",");
    }
    function.inline_asm.push(asm);
    Ok(())
}
