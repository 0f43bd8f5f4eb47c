//! Gives a `byval` parameter the alignment that it promises. It arrives on the stack, whose own may be lower.
//!
//! ```text
//! define void @f(ptr byval(T) align 64 %p)      %copy = alloca T, align 64
//!                                               memcpy(%copy, %p align 16, size of T)
//! ```

use gcnc_ir::{AddrSpace, Align, Body, Intrinsic, Module, Op, ParamFlags, Replacements, Type};

/// Says whether anything changed.
pub(crate) fn realign(module: &Module, body: &mut Body) -> bool {
    const POINTER: Type = Type::Ptr(AddrSpace::PRIVATE);
    let function = module.function(body.function).expect("a body is of a function");
    let over_aligned = body.arguments().zip(&function.params).filter_map(|(argument, param)| {
        let object = param.attrs.pointee.filter(|_| param.attrs.flags.contains(ParamFlags::BY_VAL))?;
        let align = param.attrs.align.unwrap_or(module.types.align(object));
        (align > Align::STACK && param.ty == POINTER).then_some((argument, object, align))
    });
    let over_aligned: Vec<_> = over_aligned.collect();
    if over_aligned.is_empty() {
        return false;
    }

    let (start, one) = (body.first_non_phi(body.entry()), body.int(Type::I32, 1));
    let mut replacements = Replacements::new();
    for &(argument, object, align) in &over_aligned {
        replacements.insert(argument, body.before(start).inst(Op::Alloca(object, align), POINTER, &[one]));
    }
    // The transfers come afterwards, since they still read the arguments.
    replacements.apply(body);
    for (argument, object, align) in over_aligned {
        let (size, is_volatile) = (body.int(Type::I32, module.types.size(object) as i64), body.bool(false));
        let operands = [replacements.resolve(argument), argument, size, is_volatile];
        let transfer = body.before(start).intrinsic(Intrinsic::Memcpy, Type::Void, &operands);
        body.set_argument_align(transfer, 0, align);
        body.set_argument_align(transfer, 1, Align::STACK);
    }
    true
}
