//! Builds the symbols of an input: their names, their data, and what the reserved ones stand for.

use std::borrow::Cow;

use gcnc_ir::{
    AddrSpace, Alias, CallingConv, Function, Global, GlobalKind, Initializer, Result, Structor, Symbol, Type, Value,
    Variable,
};

use crate::body::BodyBuilder;
use crate::header::InputSymbol;
use crate::limits;
use crate::messages::refuse;

/// Whether a name belongs to LLVM itself. Such a symbol never enters the module.
#[inline]
pub fn is_reserved(name: &[u8]) -> bool {
    // What `-fembed-bitcode` adds is ordinary data, in sections of its own.
    name.starts_with(b"llvm.") && !matches!(name, b"llvm.cmdline" | b"llvm.embedded.module" | b"llvm.embedded.object")
}

/// A symbol's name as the input gives it.
#[derive(Clone, Copy)]
pub enum SymbolName<'a> {
    Named(&'a [u8]),
    /// Such as `@0`.
    Numbered(u64),
}

impl SymbolName<'_> {
    /// A leading byte 1 asks for the name to be left as it is, which it always is here.
    pub fn unescaped(name: &[u8]) -> &[u8] {
        name.strip_prefix(b"\x01").unwrap_or(name)
    }

    /// The name in the output.
    pub fn symbol(self) -> Result<Symbol> {
        let name = match self {
            Self::Numbered(number) => {
                return Ok(Symbol::new(format!("__unnamed_{}", number.saturating_add(1)).into_bytes()));
            }
            Self::Named(name) => Self::unescaped(name),
        };
        if name.is_empty() || name.contains(&0) {
            return refuse("a symbol's name cannot be empty or hold a zero byte");
        }
        Ok(Symbol::new(name))
    }
}

/// What the definition or declaration of a symbol comes to.
pub enum Declaration {
    Global(Box<Global>),
    /// The members of `llvm.used` or `llvm.compiler.used`.
    Used(Vec<InputSymbol>),
    /// The entries of `llvm.global_ctors` or `llvm.global_dtors`.
    Structors(Vec<InputStructor>),
    Nothing,
}

/// A constructor or destructor.
pub struct InputStructor {
    pub(crate) is_destructor: bool,
    pub(crate) structor: Structor,
    /// It runs only if this input's definition of this symbol is the one that is kept.
    pub(crate) key: Option<InputSymbol>,
}

impl Declaration {
    /// A variable with a reserved name, whose initializer is `value`.
    pub fn reserved_variable(name: &[u8], constants: &BodyBuilder, value: Value) -> Result<Self> {
        let members = constants.body.operands(value);
        match name {
            b"llvm.used" | b"llvm.compiler.used" => {
                Ok(Self::Used(members.iter().filter_map(|&member| constants.address(member)?.symbol).collect()))
            }
            b"llvm.global_ctors" | b"llvm.global_dtors" => {
                let entry = |&member: &Value| {
                    let fields = constants.body.operands(member);
                    let symbol = |index: usize| constants.address(*fields.get(index)?)?.symbol;
                    let structor =
                        Structor { priority: constants.body.as_int(*fields.first()?)? as u32, function: symbol(1)? };
                    Some(InputStructor { is_destructor: name.ends_with(b"dtors"), structor, key: symbol(2) })
                };
                // A null function ends the list.
                Ok(Self::Structors(members.iter().map_while(entry).collect()))
            }
            _ => Ok(Self::Nothing),
        }
    }

    /// A function with a reserved name. Its calls give its type, so its declaration says nothing.
    pub fn reserved_function(is_defined: bool) -> Result<Self> {
        if is_defined { refuse("an intrinsic cannot be defined") } else { Ok(Self::Nothing) }
    }

    /// Any other symbol.
    pub fn global(global: Global) -> Result<Self> {
        if let GlobalKind::Function(function) = &global.kind {
            Self::check_signature(function)?;
        }
        Ok(Self::Global(Box::new(global)))
    }

    pub fn check_signature(function: &Function) -> Result<()> {
        if function.params.iter().any(|param| param.ty == Type::Void) {
            return refuse("a parameter cannot have type `void`");
        }
        if function.calling_conv == CallingConv::Kernel && (function.result != Type::Void || function.is_variadic) {
            return refuse("a kernel must return `void` and cannot be variadic");
        }
        Ok(())
    }
}

/// What a variable starts as.
pub enum Contents<'c> {
    /// An array of numbers. It can be long, and needs no constant for each element.
    Bytes(Cow<'c, [u8]>),
    Constant(&'c BodyBuilder<'c>, Value),
}

/// How many more bytes the initializers of an input may take.
#[derive(Clone, Copy)]
pub struct DataRoom(u64);

impl Default for DataRoom {
    fn default() -> Self {
        Self(limits::DATA_BYTES)
    }
}

impl DataRoom {
    pub fn initializer(self, contents: Contents) -> Result<Initializer> {
        match contents {
            Contents::Bytes(bytes) => {
                self.check(bytes.len() as u64)?;
                Ok(Initializer::Data { bytes: bytes.into_owned(), relocations: Vec::new() })
            }
            Contents::Constant(constants, value) if constants.body.is_undefined(value) => Ok(Initializer::Undefined),
            Contents::Constant(constants, value) if constants.body.is_zero(value) => Ok(Initializer::Zero),
            Contents::Constant(constants, value) => {
                self.check(constants.module.types.size(constants.body.ty(value)))?;
                constants.lay_out(value)
            }
        }
    }

    /// Counts the initializer of `global`, which this has made.
    pub fn fill(&mut self, global: &Global) {
        if let GlobalKind::Variable(Variable { initializer: Some(Initializer::Data { bytes, .. }), .. }) = &global.kind
        {
            self.0 -= bytes.len() as u64;
        }
    }

    fn check(self, size: u64) -> Result<()> {
        if size > self.0 {
            return refuse(format!("initializers are larger than the limit of {} MiB", limits::DATA_BYTES >> 20));
        }
        Ok(())
    }
}

impl BodyBuilder<'_> {
    /// An alias of the constant `aliasee`, which may be another alias.
    pub fn alias(&self, aliasee: Value) -> Result<(Alias, AddrSpace)> {
        let (Some(address), Type::Ptr(space)) = (self.address(aliasee), self.body.ty(aliasee)) else {
            return refuse("an alias must name a symbol, plus a constant offset");
        };
        let Some(target) = address.symbol else { return refuse("an alias must name a symbol") };
        Ok((Alias { target, offset: address.offset }, space))
    }
}
