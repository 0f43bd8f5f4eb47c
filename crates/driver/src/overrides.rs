//! The options that stand for attributes and linkage, which are written into the module before it is compiled.

use gcnc_ir::{DenormalMode, FunctionAttrs, FunctionFlags, GlobalKind, Linkage, Program, Visibility};

use crate::{Diagnostic, Options};

pub fn apply(program: &mut Program, options: &Options) -> Result<(), Diagnostic> {
    let denormals = DefaultDenormals::of(options)?;
    for global in program.module.globals.values_mut() {
        let GlobalKind::Function(function) = &mut global.kind else { continue };
        denormals.apply(&mut function.attrs);
        if options.internalize && !function.calling_conv.is_entry() && global.is_exported() && !global.used {
            (global.linkage, global.visibility, global.comdat) = (Linkage::Internal, Visibility::Default, None);
        }
    }
    if options.inline_all {
        for site in program.bodies.values_mut().flatten().flat_map(|body| body.calls.values_mut()) {
            site.flags |= FunctionFlags::ALWAYS_INLINE;
        }
    }
    Ok(())
}

/// The modes of functions that state none.
#[derive(Clone, Copy)]
pub struct DefaultDenormals {
    all: Option<DenormalMode>,
    f32: Option<DenormalMode>,
}

impl DefaultDenormals {
    pub fn of(options: &Options) -> Result<Self, Diagnostic> {
        Ok(Self { all: denormal_mode(&options.denormals)?, f32: denormal_mode(&options.denormals_f32)? })
    }

    pub fn apply(self, attrs: &mut FunctionAttrs) {
        attrs.stated_denormals = attrs.stated_denormals.or(self.all);
        attrs.stated_denormals_f32 = attrs.stated_denormals_f32.or(self.f32);
    }
}

fn denormal_mode(text: &Option<String>) -> Result<Option<DenormalMode>, Diagnostic> {
    let unknown = |text| {
        Diagnostic::error(format_args!("`{text}` is no denormal mode"))
            .with_help("the modes are ieee, preserve-sign, positive-zero and dynamic")
    };
    text.as_deref().map(|text| DenormalMode::parse(text).ok_or_else(|| unknown(text))).transpose()
}
