//! Compiles a module once more for each wave size, and takes the snapshots that the HTML report shows.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use gcnc_ir::{Body, CallingConv, GlobalId};
use gcnc_regalloc::Usage;
use gcnc_report::{Build, FunctionReport, Graph, Limits, Listing, Report, Samples, Source};
use gcnc_target::{Features, Target, WaveSize};

use crate::code::Machine;
use crate::module::{self, Surroundings};
use crate::options::DebugOptions;
use crate::pipeline::{LEGALIZE, MACHINE_PASSES, SPILL};
use crate::symbols::symbol;
use crate::tracer::Tracer;
use crate::{Diagnostic, Format, Input, Kernel, Options, function, input, load, pass_manager, target};

/// A page has sections for at most this many functions, those that ran first, and then kernels and shaders.
const MAX_FUNCTIONS: usize = 200;

/// One self-contained HTML page about how `source` compiles: each function's control flow before and after
/// structurizing, its IR beside its assembly, its register pressure, and wave32 beside wave64. `title` names the
/// source. The page is for people: its contents may change in any release.
///
/// # Errors
///
/// Those of [`compile`](crate::compile). If the wave size that was not asked for does not compile, the page says why.
pub fn report(source: &[u8], title: &str, options: &Options) -> Result<String, Diagnostic> {
    report_inputs(&[Input::module(title, source)], options)
}

/// As [`report`], for the IR that linking `inputs` gives. The first of them names the page.
///
/// # Errors
///
/// Those of [`compile_inputs`](crate::compile_inputs).
pub fn report_inputs(inputs: &[Input], options: &Options) -> Result<String, Diagnostic> {
    report_run(inputs, options, &Profile::new())
}

/// What a simulated run found in each function, by its name.
pub type Profile = HashMap<String, Samples>;

/// As [`report_inputs`], with a heat map of a run of the code that the same inputs and options give.
pub fn report_run(inputs: &[Input], options: &Options, profile: &Profile) -> Result<String, Diagnostic> {
    let title = inputs.first().map_or("", |input| input.name);
    with_subject(inputs, options, profile, |subject| page(subject, title, profile))
}

/// For each function that ran, the line that each instruction came from, by the offset of its code.
pub fn places_of_run(inputs: &[Input], options: &Options, profile: &Profile) -> Result<Places, Diagnostic> {
    with_subject(inputs, options, profile, |subject| {
        let functions = snapshots(subject, &subject.options)?.into_values();
        Ok(functions.map(|function| (function.name, function.build.listing.places(&subject.lines))).collect())
    })
}

pub type Places = HashMap<String, BTreeMap<u64, String>>;

/// A module as one text, and which of its functions to show.
struct Subject<'a> {
    text: &'a [u8],
    lines: Source<'a>,
    options: Options,
    target: Target,
    shown: Vec<GlobalId>,
    omitted: usize,
}

fn with_subject<T>(
    inputs: &[Input],
    options: &Options,
    profile: &Profile,
    work: impl Fn(&Subject) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let on_text =
        |inputs: &[Input]| load::with_text(inputs, options, |text| work(&Subject::new(text, options, profile)?));
    let watched = Tracer::watch(options, None, |tracer| tracer.run("report", || input::with_decoded(inputs, on_text)));
    watched.map(|(result, _)| result)
}

impl<'a> Subject<'a> {
    fn new(text: &'a [u8], options: &Options, profile: &Profile) -> Result<Self, Diagnostic> {
        let mut options = Options { format: Format::None, ..options.clone() };
        let quiet =
            DebugOptions { print_after: Vec::new(), print_after_all: false, time_passes: false, ..options.debug };
        options.debug = DebugOptions { keep_names: true, ..quiet };
        let inputs = [Input::module("", text)];
        let outline = load::symbols(&inputs)?;
        let target = target::resolve(&outline, &options).map_err(|error| error.locate(&outline.locations, &inputs))?;

        let has_run =
            |id: GlobalId| profile.contains_key(&*String::from_utf8_lossy(outline.globals[id].name.as_bytes()));
        let defined = outline.functions().filter(|(_, function)| function.is_defined);
        let mut ranked: Vec<_> =
            defined.map(|(id, function)| (!has_run(id), !function.calling_conv.is_entry(), id)).collect();
        ranked.sort_unstable();
        let omitted = ranked.len().saturating_sub(MAX_FUNCTIONS);
        let shown = ranked.into_iter().map(|(.., id)| id).take(MAX_FUNCTIONS).collect();
        Ok(Self { text, lines: Source::new(text), options, target, shown, omitted })
    }

    /// The options for the processor's other wave size, if it has two.
    fn other_wave_size(&self) -> Option<Options> {
        let switch = if self.target.wave == WaveSize::Wave32 { "+wavefrontsize64" } else { "+wavefrontsize32" };
        let kept = self.options.features.split(',').filter(|it| !it.is_empty() && !it.contains("wavefrontsize"));
        let features = kept.chain([switch]).collect::<Vec<_>>().join(",");
        self.target.has(Features::WAVE32).then(|| Options { features, ..self.options.clone() })
    }
}

fn page(subject: &Subject, title: &str, profile: &Profile) -> Result<String, Diagnostic> {
    let mut functions = snapshots(subject, &subject.options)?;
    for function in functions.values_mut() {
        if let Some(samples) = profile.get(&function.name) {
            function.build.listing.add_heat(samples);
        }
    }
    let mut other_wave_failure = None;
    match subject.other_wave_size().map(|options| snapshots(subject, &options)) {
        None => {}
        Some(Err(error)) => {
            let line = error.position(subject.text).map(|position| format!(" (line {})", position.line));
            other_wave_failure = Some(error.message + &line.unwrap_or_default());
        }
        Some(Ok(others)) => {
            for (rank, other) in others {
                functions.entry(rank).and_modify(|function| function.other_build = Some(other.build));
            }
        }
    }
    let (source, processor, functions) =
        (&subject.lines, subject.target.processor.name, functions.into_values().collect());
    Ok(gcnc_report::render(&Report {
        title,
        source,
        processor,
        functions,
        omitted: subject.omitted,
        other_wave_failure,
    }))
}

/// The functions to show that are left after inlining, by their rank.
fn snapshots(subject: &Subject, options: &Options) -> Result<BTreeMap<usize, FunctionReport>, Diagnostic> {
    let Subject { text, lines, shown, .. } = subject;
    let ranks: HashMap<GlobalId, usize> = shown.iter().enumerate().map(|(rank, &id)| (id, rank)).collect();
    let taken = Mutex::new(BTreeMap::new());
    let lower = |tracer: &mut Tracer, around: Surroundings, body: Body| {
        let Some(&rank) = ranks.get(&body.function) else { return module::lower(tracer, around, body) };
        let (machine, snapshot) = snapshot(tracer, around, body, lines)?;
        taken.lock().unwrap_or_else(PoisonError::into_inner).insert(rank, snapshot);
        Ok(machine)
    };
    let (output, _) =
        Tracer::watch(options, None, |tracer| module::compile(&[Input::module("", text)], tracer, &lower))?;
    let mut functions = taken.into_inner().unwrap_or_else(PoisonError::into_inner);
    for function in functions.values_mut() {
        if let Some(kernel) = output.kernels.iter().find(|kernel| kernel.name == function.name) {
            function.build.figures = kernel_figures(kernel);
            // A kernel that preloads its arguments has a header, which is not listed.
            function.build.listing.move_by(kernel.code_bytes.saturating_sub(function.build.code_bytes).into());
        }
    }
    Ok(functions)
}

fn snapshot(
    tracer: &mut Tracer,
    around: Surroundings,
    body: Body,
    lines: &Source,
) -> Result<(Machine, FunctionReport), Diagnostic> {
    let Surroundings { module, abi, file } = around;
    let (id, mut shaped) = (body.function, body.clone());
    function::run_on_ir(tracer, module, &mut shaped, &abi.target, &[LEGALIZE])?;
    let uniformity = gcnc_frontend::analyse(module, &mut shaped)?;
    let old_blocks = shaped.block_count();
    let before = Graph::new(module, &shaped, &uniformity, old_blocks, lines);
    let uniformity = function::structurize(tracer, module, &mut shaped, &abi.target)?;
    let after = Graph::new(module, &shaped, &uniformity, old_blocks, lines);

    let spilling = MACHINE_PASSES.iter().position(|step| step.name() == SPILL.name()).expect("spilling is a pass");
    let mut machine = function::select(tracer, module, abi, body)?;
    pass_manager::run(tracer, &mut machine, &MACHINE_PASSES[..spilling])?;
    let limits = Limits::new(&machine.function);
    pass_manager::run(tracer, &mut machine, &MACHINE_PASSES[spilling..])?;
    let usage = machine.usage;
    let code =
        file.emit_function(symbol(id), &machine.function).map_err(|error| module::emission_error(tracer, &error))?;
    let build = Build {
        lanes: abi.target.wave.lanes(),
        listing: Listing::new(&machine.function, code.text().unwrap_or_default(), &module.locations, lines),
        code_bytes: code.size,
        limits,
        vgprs: abi.target.total_vgprs(usage.vgprs, usage.agprs),
        spills: usage.vgpr_spills > 0,
        figures: function_figures(&code, usage),
    };
    let kind = match module.function(id).map(|function| function.calling_conv) {
        Some(CallingConv::Kernel) => "kernel",
        Some(convention) if convention.is_shader() => "shader",
        _ => "function",
    };
    let name = String::from_utf8_lossy(module.globals[id].name.as_bytes()).into_owned();
    Ok((machine, FunctionReport { name, kind, before, after, build, other_build: None }))
}

fn function_figures(code: &gcnc_asm::Code, usage: Usage) -> Vec<(&'static str, String)> {
    let counts = [
        ("Instructions", code.instructions),
        ("Code bytes", code.size),
        ("VGPRs", usage.vgprs.into()),
        ("SGPRs", usage.sgprs.into()),
        ("Scratch bytes", usage.scratch_bytes),
        ("VGPR spills", usage.vgpr_spills),
        ("SGPR spills", usage.sgpr_spills),
    ];
    counts.map(|(label, count)| (label, count.to_string())).into()
}

fn kernel_figures(kernel: &Kernel) -> Vec<(&'static str, String)> {
    let counts = [
        ("Instructions", kernel.instructions),
        ("Code bytes", kernel.code_bytes),
        ("VGPRs", kernel.vgprs),
        ("SGPRs", kernel.sgprs),
        ("LDS bytes", kernel.lds_bytes),
        ("Scratch bytes", kernel.scratch_bytes),
        ("VGPR spills", kernel.vgpr_spills),
        ("SGPR spills", kernel.sgpr_spills),
        ("Waves per SIMD", kernel.occupancy),
    ];
    let limit = ("Limited by", kernel.occupancy_limit.name().to_owned());
    counts.map(|(label, count)| (label, count.to_string())).into_iter().chain([limit]).collect()
}
