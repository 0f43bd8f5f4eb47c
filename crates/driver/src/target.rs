//! Decides the target. Options win over the module, and the module over the defaults.

use gcnc_ir::{FunctionAttrs, GlobalId, Module};
use gcnc_target::{Features, Os, Target, TargetError};

use crate::diagnostic::nearest;
use crate::{CodeObjectVersion, Diagnostic, Options, Severity};

const FEATURES: [&str; 7] =
    ["wavefrontsize32", "wavefrontsize64", "xnack", "sramecc", "cumode", "tgsplit", "unaligned-access-mode"];
const WAVE_FEATURE: &str = "wavefrontsize";

pub fn resolve(module: &Module, options: &Options) -> Result<Target, Diagnostic> {
    let triple = triple(module, options)?;
    let stated_cpu = if options.cpu.is_some() { None } else { stated(module, |attrs| attrs.target_cpu.as_deref())? };
    let cpu = options.cpu.as_deref().or(stated_cpu.map(|(cpu, _)| cpu)).unwrap_or_default();
    let located = |error: Diagnostic| error.at(stated_cpu.map(|(_, id)| module.globals[id].loc).unwrap_or_default());
    let mut target = Target::parse(triple, cpu, "").map_err(|error| located(explain(&error)))?;

    // Features apply to the whole file, as an assembler's do.
    let is_overridden = |prefix: &str| {
        cpu.contains(prefix) || feature_names(options).any(|name| FEATURES.contains(&name) && name.starts_with(prefix))
    };
    let mut from_module = Vec::new();
    for name in FEATURES.into_iter().filter(|name| !name.starts_with(WAVE_FEATURE) && !is_overridden(name)) {
        if let Some((is_on, _)) = statements(module, |attrs| attrs.target_features.get(name)).next() {
            from_module.push(format!("{}{name}", if is_on { '+' } else { '-' }));
        }
    }
    if target.has(Features::WAVE32) && !is_overridden(WAVE_FEATURE) {
        from_module.extend(stated(module, wave_feature)?.map(|(feature, _)| feature.to_owned()));
    }
    target = target.with_attributes(&from_module.join(",")).map_err(|error| explain(&error))?;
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

/// Version 4 lays out the hidden arguments in its own way, so asking for it says what a module's code means.
pub fn settle_hidden_arguments(module: &mut Module, options: &Options) {
    if options.code_object_version == Some(CodeObjectVersion::V4) {
        module.code_object_version.get_or_insert(4);
    }
}

/// An option chooses between versions 5 and 6, which mean the same to code. It cannot change what another one means.
pub fn code_object_version(
    module: &Module,
    options: &Options,
    target: &Target,
) -> Result<CodeObjectVersion, Diagnostic> {
    use CodeObjectVersion::{V4, V6};
    let refuse = |message: String| {
        Err(Diagnostic::error(message)
            .with_help("choose the version in the front end, as with clang's `-mcode-object-version=5`"))
    };
    let asked = options.code_object_version;
    let stated = module.code_object_version.and_then(|number| CodeObjectVersion::from_number(number.into()));
    if target.os == Os::AmdHsa
        && let Some(number) = module.code_object_version
    {
        let Some(stated) = stated else { return refuse(format!("code object version {number} is not supported")) };
        if let Some(asked) = asked.filter(|&asked| (asked == V4) != (stated == V4)) {
            let asked = asked.number();
            return refuse(format!(
                "the module is for code object version {number}, whose hidden arguments are not those of {asked}"
            ));
        }
    }
    let version = asked.or(stated).unwrap_or(V6);
    if version < V6 && target.processor.is_generic_target() {
        return Err(Diagnostic::error(format_args!("{} needs code object version 6", target.processor.name)));
    }
    Ok(version)
}

fn triple<'a>(module: &'a Module, options: &'a Options) -> Result<&'a str, Diagnostic> {
    match (&options.triple, &module.triple) {
        (Some(triple), _) => Ok(triple),
        (None, Some((triple, loc))) if !triple.is_empty() => {
            Os::from_triple(triple).map_err(|error| explain(&error).at(*loc))?;
            Ok(triple)
        }
        _ if let Some(triple) = &options.default_triple => Ok(triple),
        _ if module.functions().any(|(_, function)| function.calling_conv.is_shader()) => Ok(Os::None.triple()),
        _ => Ok(Os::AmdHsa.triple()),
    }
}

/// What `pick` finds in the attributes of each defined function.
fn statements<'a, T>(
    module: &'a Module,
    pick: impl Fn(&'a FunctionAttrs) -> Option<T>,
) -> impl Iterator<Item = (T, GlobalId)> {
    let defined = module.functions().filter(|(_, function)| function.is_defined);
    defined.filter_map(move |(id, function)| Some((pick(&function.attrs)?, id)))
}

/// As [`statements`], for the one thing that they must all say.
fn stated<'a>(
    module: &'a Module,
    pick: impl Fn(&'a FunctionAttrs) -> Option<&'a str>,
) -> Result<Option<(&'a str, GlobalId)>, Diagnostic> {
    let mut all = statements(module, pick);
    let Some((value, id)) = all.next() else { return Ok(None) };
    let Some((other_value, other)) = all.find(|&(other, _)| other != value) else { return Ok(Some((value, id))) };
    let (one, other) = (&module.globals[id], &module.globals[other]);
    let message = format!("`{}` is for `{other_value}`, but `{}` is for `{value}`", other.name, one.name);
    Err(Diagnostic::error(message)
        .at(other.loc)
        .with_help("a file has one target: choose it with `-mcpu` and `-mattr`"))
}

/// Of the two wave sizes, only the one that is switched on counts.
fn wave_feature(attrs: &FunctionAttrs) -> Option<&str> {
    attrs.target_features.iter().rev().find_map(|feature| match feature {
        ("wavefrontsize32", true) => Some("+wavefrontsize32"),
        ("wavefrontsize64", true) => Some("+wavefrontsize64"),
        _ => None,
    })
}

const LIST_PROCESSORS: &str = "`-mcpu=help` lists the supported processors";

fn explain(error: &TargetError) -> Diagnostic {
    let diagnostic = Diagnostic::error(error);
    match error {
        TargetError::UnknownProcessor { .. } => diagnostic.with_help(LIST_PROCESSORS),
        TargetError::ForeignTriple(_) => diagnostic.with_help("compile the source for `amdgcn-amd-amdhsa`"),
        _ => diagnostic,
    }
}
