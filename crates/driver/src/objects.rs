//! Links relocatable objects into a code object, together with what the other inputs compile to.

use gcnc_object::elf::link::{self, Fault, InputError, is_elf};
use gcnc_target::Processor;

use crate::pipeline::WRITE;
use crate::tracer::Tracer;
use crate::{Diagnostic, Format, Input, Options, Output, Role, module, undefined};

pub fn link(inputs: &[Input], tracer: &mut Tracer) -> Result<Output, Diagnostic> {
    let options = tracer.options;
    let mut objects: Vec<(usize, &[u8])> =
        inputs.iter().map(|input| input.bytes).enumerate().filter(|(_, bytes)| is_elf(bytes)).collect();
    objects.iter().try_for_each(|&(index, _)| check(&inputs[index], options).map_err(|error| error.in_input(index)))?;

    let first_ir = inputs.iter().position(|input| input.role == Role::Module && !is_elf(input.bytes));
    let compiled = first_ir.map(|_| compile_ir(inputs, tracer, link::processor_of(objects[0].1))).transpose()?;
    let own = compiled.as_ref().map(|output| output.pieces.concat());
    objects.extend(first_ir.zip(own.as_deref()));
    objects.sort_by_key(|&(index, _)| index);

    let (indices, objects): (Vec<usize>, Vec<&[u8]>) = objects.into_iter().unzip();
    let file = tracer.run(WRITE.name(), || {
        let linked = link::link(&objects, options.allow_undefined).map_err(|error| explain(error, &indices))?;
        linked.loadable().map_err(Diagnostic::error)
    })?;
    Ok(Output { pieces: vec![file], ..compiled.unwrap_or_default() })
}

fn check(object: &Input, options: &Options) -> Result<(), Diagnostic> {
    if options.format != Format::CodeObject {
        let error = Diagnostic::error("the input is an object, which can only be linked into a code object");
        return Err(error.with_help("name the output `.hsaco`, or give the IR that the object was compiled from"));
    }
    if object.role != Role::Module {
        return Err(Diagnostic::error("a library must be IR, and this is an object"));
    }
    gcnc_import::check_source_size(object.bytes.len())?;
    let wanted = options.cpu.as_deref().and_then(|cpu| Processor::by_name(cpu.split(':').next()?));
    match (link::processor_of(object.bytes), wanted) {
        (Some(own), Some(wanted)) if own.elf_machine != wanted.elf_machine => {
            Err(Diagnostic::error(format_args!("the object is for {}, not for {}", own.name, wanted.name)))
        }
        _ => Ok(()),
    }
}

/// Compiles the inputs that are IR to one object, for the objects' `processor` unless the options name one.
fn compile_ir<'a>(
    inputs: &[Input<'a>],
    tracer: &mut Tracer,
    processor: Option<&Processor>,
) -> Result<Output, Diagnostic> {
    let cpu = tracer.options.cpu.clone().or(processor.map(|processor| processor.name.to_owned()));
    let options = Options { format: Format::Object, cpu, ..tracer.options.clone() };
    // An empty module keeps the place of each object, so that messages name the right input.
    let emptied = |&input: &Input<'a>| if is_elf(input.bytes) { Input { bytes: b"", ..input } } else { input };
    let inputs: Vec<Input> = inputs.iter().map(emptied).collect();
    let job = Tracer::watch(&options, None, |tracer| module::compile(&inputs, tracer, &module::lower));
    Ok(tracer.gather(vec![job])?.remove(0))
}

/// `indices` has the input that each object is.
fn explain(InputError { object, fault }: InputError, indices: &[usize]) -> Diagnostic {
    let error = Diagnostic::error(&fault).in_input(indices[object]);
    match fault {
        Fault::Conflict(_, other) => error.conflicting_with_input(indices[other]),
        Fault::Undefined(name) => error.with_help(undefined::help(&name, false)),
        Fault::Damaged(_) | Fault::Unsupported(_) => error,
    }
}
