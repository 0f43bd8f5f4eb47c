//! Decides the target. Options win over the module, and the module over the defaults.

use gcnc_ir::{GlobalId, Module};
use gcnc_target::{Features, Os, Target, TargetError};

use crate::diagnostic::nearest;
use crate::{CodeObjectVersion, Diagnostic, Options, Severity};

const FEATURES: [&str; 5] = ["wavefrontsize32", "wavefrontsize64", "xnack", "cumode", "unaligned-access-mode"];
const WAVE_FEATURE: &str = "wavefrontsize";

pub fn resolve(module: &Module, options: &Options) -> Result<Target, Diagnostic> {
    let target = resolve_known(module, options)?;
    if !target.processor.can_emit() {
        return Err(unsupported(target.processor.name));
    }
    Ok(target)
}

/// As [`resolve`], but also for a processor that passes know and no code can be written for.
pub fn resolve_known(module: &Module, options: &Options) -> Result<Target, Diagnostic> {
    let triple = triple(module, options)?;
    let stated_cpu = if options.cpu.is_some() { None } else { stated(module, "target-cpu", Some)? };
    let cpu = options.cpu.as_deref().or(stated_cpu.map(|(cpu, _)| cpu)).unwrap_or_default();
    let located = |error: Diagnostic| error.at(stated_cpu.map(|(_, id)| module.globals[id].span).unwrap_or_default());
    let mut target = Target::parse(triple, cpu, "").map_err(|error| located(explain(&error)))?;

    // Features apply to the whole file, as an assembler's do.
    for name in FEATURES.into_iter().filter(|name| !name.starts_with(WAVE_FEATURE)).chain([WAVE_FEATURE]) {
        let mut flags = feature_names(options).filter(|flag| FEATURES.contains(flag));
        let is_overridden = flags.any(|flag| flag.starts_with(name)) || cpu.contains(name);
        if is_overridden || name == WAVE_FEATURE && !target.has(Features::WAVE32) {
            continue;
        }
        let find = |features| feature(features, name);
        let found = if name == WAVE_FEATURE {
            stated(module, "target-features", find)?
        } else {
            statements(module, "target-features", find).next()
        };
        target = target.with_attributes(found.map_or("", |(feature, _)| feature)).map_err(|error| explain(&error))?;
    }
    target.with_attributes(&options.features).map_err(|error| explain(&error))
}

/// Warns of what the options ask for in vain.
pub fn warnings(options: &Options, target: &Target) -> impl Iterator<Item = Diagnostic> {
    let triple = options.triple.as_deref().filter(|_| target.os == Os::None);
    ignored_features(options).chain(triple.and_then(misspelt_os))
}

/// As in LLVM, an operating system that is not known counts as none.
fn misspelt_os(triple: &str) -> Option<Diagnostic> {
    let meant = triple.split('-').skip(1).find_map(|part| nearest(part, ["amdhsa", "amdpal", "mesa3d"]))?;
    let warning = Diagnostic::new(Severity::Warning, format_args!("`{triple}` names no known operating system"));
    Some(warning.with_help(format_args!("did you mean `{meant}`?")))
}

fn feature_names(options: &Options) -> impl Iterator<Item = &str> {
    options.features.split(',').map(|entry| entry.trim().trim_matches(['+', '-'])).filter(|name| !name.is_empty())
}

/// Warns of each feature in the options that changes nothing. A module's own list, which is long, is taken in silence.
fn ignored_features(options: &Options) -> impl Iterator<Item = Diagnostic> {
    feature_names(options).filter(|name| !FEATURES.contains(name)).map(|name| {
        let help = match nearest(name, FEATURES) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the processor decides all features but {}", FEATURES.join(", ")),
        };
        Diagnostic::new(Severity::Warning, format_args!("the feature `{name}` is ignored")).with_help(help)
    })
}

pub fn code_object_version(module: &Module, options: &Options, target: &Target) -> Result<u8, Diagnostic> {
    match (options.code_object_version, module.code_object_version) {
        (Some(CodeObjectVersion::V5), _) | (None, Some(5)) => Ok(5),
        (None, Some(version @ (1..5 | 7..))) if target.os == Os::AmdHsa => {
            let error = Diagnostic::error(format_args!("code object version {version} is not supported"));
            Err(error.with_help("compile the source for version 5 or 6, as with clang's `-mcode-object-version=5`"))
        }
        _ => Ok(6),
    }
}

fn triple<'a>(module: &'a Module, options: &'a Options) -> Result<&'a str, Diagnostic> {
    match (&options.triple, &module.triple) {
        (Some(triple), _) => Ok(triple),
        (None, Some((triple, span))) if !triple.is_empty() => {
            Os::from_triple(triple).map_err(|error| explain(&error).at(*span))?;
            Ok(triple)
        }
        _ if options.debug.default_to_no_os
            || module.functions().any(|(_, function)| function.calling_conv.is_shader()) =>
        {
            Ok(Os::None.triple())
        }
        _ => Ok(Os::AmdHsa.triple()),
    }
}

/// What `pick` finds in the attribute `key` of each defined function.
fn statements<'a>(
    module: &'a Module,
    key: &'a str,
    pick: impl Fn(&'a str) -> Option<&'a str>,
) -> impl Iterator<Item = (&'a str, GlobalId)> {
    let defined = module.functions().filter(|(_, function)| function.is_defined);
    defined
        .filter_map(move |(id, function)| Some((pick(function.attrs.get(key).filter(|value| !value.is_empty())?)?, id)))
}

/// As [`statements`], for the one thing that they must all say.
fn stated<'a>(
    module: &'a Module,
    key: &'a str,
    pick: impl Fn(&'a str) -> Option<&'a str>,
) -> Result<Option<(&'a str, GlobalId)>, Diagnostic> {
    let mut all = statements(module, key, pick);
    let Some((value, id)) = all.next() else { return Ok(None) };
    let Some((other_value, other)) = all.find(|&(other, _)| other != value) else { return Ok(Some((value, id))) };
    let (one, other) = (&module.globals[id], &module.globals[other]);
    let message = format!("`{}` is for `{other_value}`, but `{}` is for `{value}`", other.name, one.name);
    Err(Diagnostic::error(message)
        .at(other.span)
        .with_help("a file has one target: choose it with `-mcpu` and `-mattr`"))
}

/// The last entry of a feature list that is about `name`. Of the two wave sizes, only the one switched on counts.
fn feature<'a>(features: &'a str, name: &str) -> Option<&'a str> {
    let is_about =
        |entry: &str| entry.get(1..).is_some_and(|rest| rest.starts_with(name) && !rest.ends_with("-support"));
    features.rsplit(',').find(|entry| is_about(entry) && (name != WAVE_FEATURE || entry.starts_with('+')))
}

const LIST_PROCESSORS: &str = "`-mcpu=help` lists the supported processors";

fn unsupported(processor: &str) -> Diagnostic {
    Diagnostic::error(format_args!("generating code for {processor} is not supported")).with_help(LIST_PROCESSORS)
}

/// Whether `name` has the form of gfx7 to gfx9, CDNA included, and so is no misspelling.
fn is_of_unsupported_generation(name: &str) -> bool {
    matches!(name.as_bytes(), [b'g', b'f', b'x', b'7'..=b'9', b'0'..=b'9', step] if step.is_ascii_hexdigit())
}

fn explain(error: &TargetError) -> Diagnostic {
    let diagnostic = Diagnostic::error(error);
    match error {
        TargetError::UnknownProcessor { name, .. } if is_of_unsupported_generation(name) => unsupported(name),
        TargetError::UnknownProcessor { .. } => diagnostic.with_help(LIST_PROCESSORS),
        TargetError::ForeignTriple(_) => diagnostic.with_help("compile the source for `amdgcn-amd-amdhsa`"),
        _ => diagnostic,
    }
}
