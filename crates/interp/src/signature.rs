//! Describes a function to the simulator, which sees only its machine code.

use gcnc_ir::{AddrSpace, CallingConv, Module, ParamAttrs, ParamFlags, Type, Types};
use gcnc_launch::signature::{Convention, Extension, Leaf, Shape, Signature};

const MAX_LEAVES: u64 = 1024;

/// The signature of a plain function or a pixel shader. `None` for anything else, and for a function that takes or
/// returns a pointer to a stack.
pub fn signature(module: &Module, name: &str, wave_size: u32) -> Option<Signature> {
    let function = module.function(module.find(name.as_bytes())?).filter(|function| !function.is_variadic)?;
    let convention = match function.calling_conv {
        CallingConv::C | CallingConv::Fast | CallingConv::Cold => Convention::Function,
        CallingConv::Pixel => Convention::PixelShader,
        _ => return None,
    };
    let params =
        function.params.iter().map(|param| shape(&module.types, param.ty, param.attrs)).collect::<Option<_>>()?;
    Some(Signature {
        convention,
        wave_size,
        params,
        result: shape(&module.types, function.result, function.result_attrs)?,
    })
}

fn shape(types: &Types, ty: Type, attrs: ParamAttrs) -> Option<Shape> {
    if ty.addr_space() == Some(AddrSpace::PRIVATE) || attrs.pointee.is_some() || types.leaf_count(ty) > MAX_LEAVES {
        return None;
    }
    let extension = match attrs.flags {
        flags if flags.contains(ParamFlags::ZERO_EXT) => Extension::Zero,
        flags if flags.contains(ParamFlags::SIGN_EXT) => Extension::Sign,
        _ => Extension::Garbage,
    };
    let mut leaves = Vec::new();
    flatten(types, ty, 0, &mut leaves);
    Some(Shape {
        size: types.store_size(ty) as u32,
        leaves,
        inreg: attrs.flags.contains(ParamFlags::IN_REG),
        extension,
    })
}

fn flatten(types: &Types, ty: Type, offset: u32, leaves: &mut Vec<Leaf>) {
    if ty.is_aggregate() {
        types.members(ty).for_each(|(member, at)| flatten(types, member, offset + at as u32, leaves));
    } else if ty != Type::Void {
        leaves.push(Leaf {
            offset,
            element_bits: ty.element_bits(),
            elements: ty.element_count(),
            is_float: ty.is_float_like(),
        });
    }
}
