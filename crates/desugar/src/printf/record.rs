//! What one call puts in the buffer, and how the metadata describes that.

use std::fmt::Write;

use gcnc_ir::{AddressStep, Body, CastOp, Error, FloatType, Initializer, Module, Op, Result, Scalar, Type, Value};
use gcnc_legalize::Rewriter;

/// The runtime takes a string that starts with a zero dword for a null pointer.
const EMPTY_STRING: [u8; 4] = [0, 0xff, 0xff, 0xff];

/// The values that a call appends, and its entry in the metadata.
pub fn build(r: &mut Rewriter, number: u32) -> Result<(Vec<Value>, String)> {
    let operands = r.body.operands(r.inst).to_vec();
    let format = operands.get(1).and_then(|&format| constant_string(r.module, r.body, format));
    let Some(format) = format.filter(|_| r.body.ty(r.inst) == Type::I32) else {
        return Err(Error::new(r.loc, "OpenCL's `printf` must have a constant string as its format, and return `i32`"));
    };
    let (mut fields, mut sizes) = (vec![r.body.int(Type::I32, number.into())], String::new());
    for (&argument, conversion) in operands[2..].iter().zip(conversions(format)) {
        let field = field(r, argument, conversion)?;
        let _ = write!(sizes, "{}:", r.module.types.size(r.body.ty(field)));
        fields.push(field);
    }
    let description = format!("{number}:{}:{sizes}{}", fields.len() - 1, escaped(format));
    Ok((fields, description))
}

/// The letter of each conversion.
fn conversions(format: &[u8]) -> impl Iterator<Item = u8> {
    let mut rest = format.iter().copied();
    std::iter::from_fn(move || {
        rest.find(|&byte| byte == b'%')?;
        rest.find(|byte| b"%cdieEfFgGaAosuxXp".contains(byte))
    })
    .filter(|&letter| letter != b'%')
}

/// An argument as the runtime reads it, in whole dwords.
fn field(r: &mut Rewriter, argument: Value, conversion: u8) -> Result<Value> {
    let ty = r.body.ty(argument);
    if conversion == b's' && matches!(ty, Type::Ptr(_)) {
        let text = constant_string(r.module, r.body, argument).unwrap_or(b"???");
        let mut bytes = if text.is_empty() { EMPTY_STRING.into() } else { [text, &[0]].concat() };
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let word = |&bytes| r.body.int(Type::I32, u32::from_le_bytes(bytes).into());
        let words: Vec<_> = bytes.as_chunks().0.iter().map(word).collect();
        let array = r.module.types.array_of(Type::I32, words.len() as u64);
        return Ok(r.body.aggregate(array, &words));
    }
    let is_whole = r.module.types.size(ty).is_multiple_of(4);
    Ok(match (r.body.op(argument), ty.element()) {
        (Op::Cast(CastOp::FpExt), _) if conversion == b'f' && r.body.ty(r.body.operand(argument, 0)) == Type::F32 => {
            r.body.operand(argument, 0)
        }
        _ if is_whole => argument,
        (_, Type::Int(_)) => {
            let extension = if b"uoxX".contains(&conversion) { CastOp::ZExt } else { CastOp::SExt };
            r.cast(extension, argument, ty.with_element(Scalar::Int(32)))
        }
        (_, Type::Float(_)) => r.cast(CastOp::FpExt, argument, ty.with_element(Scalar::Float(FloatType::Single))),
        _ => return Err(Error::new(r.loc, format!("`printf` cannot print `{}`", r.module.types.describe(ty)))),
    })
}

/// The runtime splits an entry at its colons, and undoes these escapes.
fn escaped(format: &[u8]) -> String {
    let escapes = [
        (":", r"\72"),
        ("\x07", r"\a"),
        ("\x08", r"\b"),
        ("\x0c", r"\f"),
        ("\n", r"\n"),
        ("\r", r"\r"),
        ("\x0b", r"\v"),
    ];
    escapes
        .iter()
        .fold(String::from_utf8_lossy(format).into_owned(), |text, (plain, escape)| text.replace(plain, escape))
}

/// The text that `pointer` points to, if that is in a constant.
fn constant_string<'m>(module: &'m Module, body: &Body, mut pointer: Value) -> Option<&'m [u8]> {
    const MAX_STEPS: usize = 16;
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        match body.op(pointer) {
            Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast) => {}
            Op::GetElementPtr(_) => {
                for step in body.address_steps(&module.types, pointer) {
                    offset = offset.checked_add(match step {
                        AddressStep::Field(bytes) => bytes as i64,
                        AddressStep::Scaled(index, size) => body.as_signed_int(index)?.checked_mul(size as i64)?,
                    })?;
                }
            }
            _ => break,
        }
        pointer = body.operand(pointer, 0);
    }
    match module.variable(body.as_global(pointer)?).filter(|variable| variable.is_constant)?.initializer.as_ref()? {
        Initializer::Data { bytes, .. } => bytes.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next(),
        Initializer::Zero => Some(b""),
        Initializer::Undefined => None,
    }
}
