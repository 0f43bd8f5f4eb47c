//! The records of variables, functions and aliases, and the symbols that are built from them.

use cranelift_entity::PrimaryMap;
use gcnc_import::messages::excerpt;
use gcnc_import::{
    BodyBuilder, Builtin, Contents, DataRoom, Declaration, InputSymbol, SymbolName, calling_conv, is_reserved, types,
};
use gcnc_ir::{
    AddrSpace, Error, Function, Global, GlobalKind, Initializer, Linkage, Loc, Module, Param, ParamAttrs, Symbol, Type,
    Variable, Visibility,
};

use crate::attributes::Holder;
use crate::bitstream::Extent;
use crate::codes::module::{FUNCTION, VARIABLE};
use crate::constants::{ConstantTable, Constants, element_type};
use crate::fault::{Budget, Fault, Result, unsupported};
use crate::metadata::pay_for;
use crate::module::Tables;
use crate::operators::alignment;
use crate::record::{Fields, Record, entry};

pub struct SymbolRecord<'a> {
    /// Empty for a symbol that text would give a number.
    pub name: &'a [u8],
    /// Its number as a value.
    pub number: u64,
    /// The bit at which its record starts.
    pub position: usize,
    pub addr_space: AddrSpace,
    pub body: Option<Extent>,
    pub meaning: Meaning,
    linkage: Linkage,
    /// The number that text would give it, if it has no name.
    slot: u32,
    fields: CommonFields,
    kind: Kind,
    unsupported: Option<Unsupported>,
}

/// What a symbol may have that GPU code cannot.
#[derive(Clone, Copy)]
enum Unsupported {
    ThreadLocal,
    PrefixData,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Global(InputSymbol),
    /// A reserved name, and what it means as a function if that is known.
    Reserved(Option<Builtin>),
}

/// Those that name something count from 1, with 0 for nothing.
struct CommonFields {
    type_id: u32,
    align: u32,
    section: u32,
    comdat: u32,
    visibility: u32,
    is_dso_local: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Variable { is_constant: bool, externally_initialized: bool, initializer: Option<u32> },
    Alias { aliasee: u32 },
    Function { convention: u32, attributes: u32, has_body: bool },
}

impl<'a> SymbolRecord<'a> {
    /// `fields` are those after the name.
    pub fn read(name: &'a [u8], number: u64, record: &Record, mut fields: Fields) -> Result<Self> {
        let all = fields.padded::<17>().map(|field| field.try_into().unwrap_or(u32::MAX));
        let (kind, linkage, space, [align, section, visibility, comdat, dso_local], unsupported) = match record.code {
            VARIABLE => {
                let [_, bits, initializer, linkage, align, section, visibility, thread_local, _, external, ..] = all;
                let [.., comdat, _, dso_local, _, _, _] = all;
                let (is_constant, externally_initialized) = (bits & 1 == 1, external != 0);
                let kind =
                    Kind::Variable { is_constant, externally_initialized, initializer: initializer.checked_sub(1) };
                let unsupported = (thread_local != 0).then_some(Unsupported::ThreadLocal);
                (kind, linkage, bits >> 2, [align, section, visibility, comdat, dso_local], unsupported)
            }
            FUNCTION => {
                let [_, convention, is_declaration, linkage, attributes, align, section, visibility, ..] = all;
                let [.., prologue, _, comdat, prefix, _, dso_local, space] = all;
                let kind = Kind::Function { convention, attributes, has_body: is_declaration == 0 };
                let unsupported = (prologue != 0 || prefix != 0).then_some(Unsupported::PrefixData);
                (kind, linkage, space, [align, section, visibility, comdat, dso_local], unsupported)
            }
            _ => {
                let [_, space, aliasee, linkage, visibility, _, thread_local, _, dso_local, ..] = all;
                let unsupported = (thread_local != 0).then_some(Unsupported::ThreadLocal);
                (Kind::Alias { aliasee }, linkage, space, [0, 0, visibility, 0, dso_local], unsupported)
            }
        };
        let is_dso_local = dso_local != 0;
        Ok(Self {
            name,
            number,
            position: record.position,
            addr_space: types::addr_space(space.into())?,
            body: None,
            meaning: Meaning::Reserved(None),
            linkage: linkage_numbered(linkage)?,
            slot: 0,
            fields: CommonFields { type_id: all[0], align, section, comdat, visibility, is_dso_local },
            kind,
            unsupported,
        })
    }

    pub fn has_body(&self) -> bool {
        matches!(self.kind, Kind::Function { has_body: true, .. })
    }

    pub fn is_exported(&self) -> bool {
        let is_declaration =
            matches!(self.kind, Kind::Function { has_body: false, .. } | Kind::Variable { initializer: None, .. });
        !is_declaration && !self.linkage.is_local() && self.linkage != Linkage::AvailableExternally
    }

    /// The name that other inputs know it by.
    pub fn linker_name(&self) -> &'a [u8] {
        SymbolName::unescaped(self.name)
    }

    /// The symbol whose address this stands for.
    pub fn id(&self) -> Result<InputSymbol> {
        match self.meaning {
            Meaning::Global(id) => Ok(id),
            Meaning::Reserved(_) => Err(Error::unlocated(format!("`@{}` has no address", excerpt(self.name))).into()),
        }
    }
}

/// Old releases had more kinds, and numbers of their own for the weak ones.
fn linkage_numbered(number: u32) -> Result<Linkage> {
    Ok(match number {
        0 | 5 | 6 | 15 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 | 13 | 14 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        1 | 16 => Linkage::Weak,
        10 | 17 => Linkage::WeakOdr,
        4 | 18 => Linkage::LinkOnce,
        11 | 19 => Linkage::LinkOnceOdr,
        _ => return Err(Fault::Unknown("linkage", number.into())),
    })
}

/// Gives each symbol its meaning. They are put in the order of LLVM's text, so that both forms compile alike.
pub fn enumerate(symbols: &mut [SymbolRecord]) -> PrimaryMap<InputSymbol, usize> {
    let (mut variables, mut aliases, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    for (index, symbol) in symbols.iter().enumerate() {
        match symbol.kind {
            Kind::Variable { .. } => variables.push(index),
            Kind::Alias { .. } => aliases.push(index),
            Kind::Function { .. } => functions.push(index),
        }
    }
    let (mut order, mut unnamed) = (PrimaryMap::with_capacity(symbols.len()), 0);
    for index in variables.into_iter().chain(aliases).chain(functions) {
        let symbol = &mut symbols[index];
        symbol.slot = unnamed;
        unnamed += u32::from(symbol.name.is_empty());
        symbol.meaning = match is_reserved(symbol.name) {
            true => Meaning::Reserved(Builtin::resolve(symbol.name)),
            false => Meaning::Global(order.push(index)),
        };
    }
    order
}

/// What a symbol with a reserved name says.
pub fn reserved(tables: &Tables, module: &Module, symbol: &SymbolRecord, loc: Loc) -> Result<Declaration> {
    Ok(match symbol.kind {
        Kind::Function { has_body, .. } => Declaration::reserved_function(has_body)?,
        Kind::Variable { initializer: None, .. } => Declaration::Nothing,
        Kind::Variable { initializer: Some(number), .. } => {
            let none = ConstantTable::default();
            let mut constants = Constants::new(tables, BodyBuilder::for_constants(module), &none, loc);
            let value = constants.get(number.into())?;
            Declaration::reserved_variable(symbol.name, &constants.builder, value)?
        }
        Kind::Alias { .. } => return unsupported("an alias whose name starts with `llvm.`"),
    })
}

pub fn build(tables: &Tables, module: &Module, symbol: &SymbolRecord, loc: Loc, room: DataRoom) -> Result<Global> {
    let fields = &symbol.fields;
    match symbol.unsupported {
        Some(Unsupported::ThreadLocal) => return unsupported("thread-local storage"),
        Some(Unsupported::PrefixData) => return unsupported("prefix or prologue data"),
        None => {}
    }
    let none = ConstantTable::default();
    let constants = || Constants::new(tables, BodyBuilder::for_constants(module), &none, loc);
    let kind = match symbol.kind {
        Kind::Variable { is_constant, externally_initialized, initializer } => {
            let ty = match (tables.types.get(fields.type_id.into()), initializer) {
                (Ok(Type::Void), _) => return Err(Fault::Damaged("a variable has no type")),
                // Only the address of an external variable is needed, so its type may be opaque.
                (Err(_), None) => module.types.struct_of(&[], false),
                (ty, _) => ty?,
            };
            let initializer = initializer.map(|number| contents(constants(), number.into(), ty, room)).transpose()?;
            let mut variable = Variable { ty, is_constant, externally_initialized, initializer, fixed_address: None };
            for (kind, node) in tables.attachments_of(symbol) {
                tables.metadata.apply_to_variable(&mut variable, kind, &node);
            }
            GlobalKind::Variable(variable)
        }
        Kind::Alias { aliasee } => {
            let mut constants = constants();
            let aliasee = constants.get(aliasee.into())?;
            GlobalKind::Alias(constants.builder.alias(aliasee)?.0)
        }
        Kind::Function { convention, attributes, .. } => {
            GlobalKind::Function(function(tables, module, symbol, convention, attributes)?)
        }
    };
    let name =
        if symbol.name.is_empty() { SymbolName::Numbered(symbol.slot.into()) } else { SymbolName::Named(symbol.name) };
    let visibilities = [Visibility::Default, Visibility::Hidden, Visibility::Protected];
    Ok(Global {
        loc,
        linkage: symbol.linkage,
        visibility: *entry(&visibilities, fields.visibility.into(), "a visibility makes no sense")?,
        dso_local: fields.is_dso_local,
        addr_space: symbol.addr_space,
        align: alignment(fields.align.into())?,
        section: listed_name(&tables.sections, fields.section, &tables.budget)?,
        comdat: listed_name(&tables.comdats, fields.comdat, &tables.budget)?,
        ..Global::new(name.symbol()?, kind)
    })
}

fn listed_name(names: &[impl AsRef<[u8]>], field: u32, budget: &Budget) -> Result<Option<Symbol>> {
    let Some(index) = field.checked_sub(1) else { return Ok(None) };
    let name = entry(names, index.into(), "a section or comdat is not defined")?.as_ref();
    budget.spend(name.len())?;
    Ok(Some(Symbol::new(name)))
}

fn contents(mut constants: Constants, number: u64, ty: Type, room: DataRoom) -> Result<Initializer> {
    if let (Type::Array(_), Some(numbers)) = (ty, constants.written(number).and_then(|written| written.elements())) {
        let width = element_type(&constants.builder, ty, numbers.clone().count())?.bits() as usize / 8;
        let bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect();
        return Ok(room.initializer(Contents::Bytes(bytes.into()))?);
    }
    let value = constants.get(number)?;
    if constants.builder.body.ty(value) != ty {
        return Err(Fault::Damaged("an initializer does not fit its variable"));
    }
    Ok(room.initializer(Contents::Constant(&constants.builder, value))?)
}

fn function(
    tables: &Tables,
    module: &Module,
    symbol: &SymbolRecord,
    convention: u32,
    attributes: u32,
) -> Result<Box<Function>> {
    let signature = tables.types.signature(symbol.fields.type_id.into())?;
    tables.budget.spend(2 * Budget::VALUE * signature.params.len())?;
    let param = |&id: &u64| {
        Ok(Param { ty: tables.types.of_value(id, &module.types)?, attrs: ParamAttrs::default(), name: None })
    };
    let mut function = Box::new(Function {
        calling_conv: calling_conv(convention.into())?,
        result: tables.types.of_value(signature.result, &module.types)?,
        result_attrs: ParamAttrs::default(),
        params: signature.params.iter().map(param).collect::<Result<_>>()?,
        is_variadic: signature.is_variadic,
        attrs: Default::default(),
        metadata: None,
        is_defined: symbol.has_body(),
    });

    let result = Holder { attrs: &mut function.result_attrs, ty: function.result, type_id: None };
    let params = function.params.iter_mut().zip(&signature.params);
    let params = params.map(|(param, &id)| Holder { attrs: &mut param.attrs, ty: param.ty, type_id: Some(id) });
    let mut holders: Vec<_> = std::iter::once(result).chain(params).map(Some).collect();
    if let Some(attrs) =
        tables.attributes.list(attributes.into(), &tables.types, &tables.budget)?.apply(&mut holders)?
    {
        function.attrs = attrs.clone();
    }
    for (kind, node) in tables.attachments_of(symbol).filter(|_| !symbol.has_body()) {
        pay_for(&tables.budget, &tables.metadata, &node)?;
        tables.metadata.apply_to_function(&mut function, kind, &node);
    }
    Declaration::check_signature(&function)?;
    Ok(function)
}
