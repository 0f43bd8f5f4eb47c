//! Reads the tables of a module, and notes where its bodies are.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use gcnc_import::{
    ComdatKind, Declaration, Header, InputSymbol, Metadata, MetadataTable, is_reserved, sync_scope, types,
};
use gcnc_ir::{AddrSpace, Module, Symbol, SyncScope};
use rustc_hash::FxHashMap;

use crate::attributes::AttributeTable;
use crate::bitstream::{Entry, Extent, Stream};
use crate::codes::block;
use crate::codes::module::*;
use crate::constants::ConstantTable;
use crate::container::{self, Container};
use crate::fault::{Budget, Fault, Origin, Result, unsupported};
use crate::metadata::{DebugRecords, Nodes, pay_for};
use crate::record::{Fields, Record, entry};
use crate::symbols::{self, SymbolRecord};
use crate::types::TypeTable;

/// Since LLVM 5, the names of symbols are in a table after the module.
const STRING_TABLE_VERSION: u64 = 2;

/// All that the records of one file refer to by number.
pub struct Tables<'a> {
    pub stream: Stream<'a>,
    pub budget: Budget,
    pub types: TypeTable,
    pub attributes: AttributeTable,
    /// Values are numbered from these on, through the constants.
    pub symbols: Vec<SymbolRecord<'a>>,
    pub constants: ConstantTable,
    /// The index in `symbols` of each that the linker sees.
    pub order: PrimaryMap<InputSymbol, usize>,
    pub sections: Vec<Vec<u8>>,
    pub comdats: Vec<&'a [u8]>,
    pub metadata: Arc<MetadataTable>,
    pub metadata_count: u32,
    pub debug_records: DebugRecords,
    /// Where an alloca is unless it says otherwise.
    pub alloca_space: AddrSpace,
    metadata_kinds: FxHashMap<u64, Vec<u8>>,
    attachments: FxHashMap<u64, Vec<u64>>,
    sync_scopes: Vec<Result<SyncScope>>,
}

impl<'a> Tables<'a> {
    pub fn symbol(&self, id: InputSymbol) -> &SymbolRecord<'a> {
        &self.symbols[self.order[id]]
    }

    #[inline]
    pub fn symbol_numbered(&self, number: u64) -> Option<&SymbolRecord<'a>> {
        self.symbols.get(usize::try_from(number).ok()?)
    }

    /// The number of a function's first argument.
    pub fn value_count(&self) -> u64 {
        (self.symbols.len() + self.constants.count()) as u64
    }

    pub fn sync_scope(&self, field: u64) -> Result<SyncScope> {
        entry(&self.sync_scopes, field, "a synchronisation scope is not defined")?.clone()
    }

    /// Each kind's name with its node, for fields that hold pairs of their numbers.
    pub fn attachments(&self, pairs: &[u64]) -> impl Iterator<Item = (&[u8], Metadata)> {
        let named =
            |&[kind, node]: &[u64; 2]| Some((&self.metadata_kinds.get(&kind)?[..], Metadata::Reference(node as u32)));
        pairs.as_chunks().0.iter().filter_map(named)
    }

    /// Those of a variable, or of a function without a body.
    pub fn attachments_of(&self, symbol: &SymbolRecord) -> impl Iterator<Item = (&[u8], Metadata)> {
        self.attachments(self.attachments.get(&symbol.number).map_or(&[], Vec::as_slice))
    }
}

pub fn read<'a>(bytes: &'a [u8], origin: &mut Origin, module: &Module) -> Result<(Tables<'a>, Header)> {
    let Container { stream, module: extent, strings } = container::open(bytes, origin)?;
    let (mut block, mut record) = (stream.enter(extent), Record::default());
    let tables = Tables {
        stream,
        budget: Budget::for_file(bytes.len()),
        types: TypeTable::default(),
        attributes: AttributeTable::default(),
        symbols: Vec::new(),
        constants: ConstantTable::default(),
        order: PrimaryMap::new(),
        sections: Vec::new(),
        comdats: Vec::new(),
        metadata: Arc::default(),
        metadata_count: 0,
        debug_records: DebugRecords::default(),
        alloca_space: AddrSpace::FLAT,
        metadata_kinds: FxHashMap::default(),
        attachments: FxHashMap::default(),
        sync_scopes: Vec::new(),
    };
    let mut header = Header::default();
    header.loc = origin.loc(0);
    let mut reader = ModuleReader { tables, header, origin, strings, metadata_blocks: Vec::new(), next_owner: 0 };
    while let Some(entry) = block.next(&mut record)? {
        match entry {
            Entry::Record => reader.record(&record)?,
            Entry::Block(extent) => reader.block(extent, module)?,
        }
    }
    reader.finish(module)
}

struct ModuleReader<'a, 'o> {
    tables: Tables<'a>,
    header: Header,
    origin: &'o mut Origin,
    strings: &'a [u8],
    metadata_blocks: Vec<Extent>,
    /// Bodies come in the order of their symbols. Those before this one have theirs.
    next_owner: usize,
}

impl<'a> ModuleReader<'a, '_> {
    fn record(&mut self, record: &Record) -> Result<()> {
        let mut fields = record.fields();
        match record.code {
            VERSION => match fields.next()? {
                STRING_TABLE_VERSION => {}
                ..STRING_TABLE_VERSION => return unsupported("bitcode from before LLVM 5"),
                version => return Err(Fault::Unknown("version", version)),
            },
            TRIPLE => {
                self.origin.triple = fields.bytes();
                self.header.triple = Some((fields.text(), self.origin.loc(record.position)));
            }
            DATA_LAYOUT => {
                let stated = fields.text().split('-').find_map(|part| part.strip_prefix('A')?.parse().ok());
                self.tables.alloca_space = types::addr_space(stated.unwrap_or(0))?;
            }
            ASSEMBLY => self.header.assembly = fields.text().split_terminator('\n').map(str::to_owned).collect(),
            SOURCE_FILENAME => self.header.source_filename = Some(fields.text()),
            SECTION_NAME => self.tables.sections.push(fields.bytes()),
            COMDAT => {
                let name = self.name(&mut fields)?;
                self.header.comdats.insert(Symbol::new(name), comdat_kind(fields.next()?)?);
                self.tables.comdats.push(name);
            }
            VARIABLE | FUNCTION | ALIAS => {
                if self.tables.constants.count() > 0 {
                    return Err(Fault::Damaged("a symbol comes after the constants"));
                }
                let (name, number) = (self.name(&mut fields)?, self.tables.symbols.len() as u64);
                self.tables.symbols.push(SymbolRecord::read(name, number, record, fields)?);
            }
            IFUNC => return unsupported("a symbol that is resolved at load time"),
            DEPENDENT_LIBRARY | COLLECTOR_NAME | VALUE_NAMES_OFFSET | HASH => {}
            code => return Err(Fault::Unknown("module record", code)),
        }
        Ok(())
    }

    fn name(&self, fields: &mut Fields) -> Result<&'a [u8]> {
        let [offset, length] = fields.array()?.map(|field| field as usize);
        let name = self.strings.get(offset..).and_then(|rest| rest.get(..length));
        let name = name.ok_or(Fault::Damaged("it is cut short, or a name lies outside its table"))?;
        self.tables.budget.spend(name.len())?;
        Ok(name)
    }

    fn block(&mut self, extent: Extent, module: &Module) -> Result<()> {
        let Tables { stream, types, attributes, constants, symbols, metadata_kinds, sync_scopes, .. } =
            &mut self.tables;
        match extent.id {
            block::BLOCK_INFO => stream.read_block_info(extent)?,
            block::TYPES => types.read(stream, extent, &module.types)?,
            block::ATTRIBUTE_GROUPS => attributes.read_groups(stream, extent)?,
            block::ATTRIBUTE_LISTS => attributes.read_lists(stream, extent)?,
            block::CONSTANTS => *constants = ConstantTable::read(stream, extent, symbols.len() as u64)?,
            block::METADATA => self.metadata_blocks.push(extent),
            block::FUNCTION => {
                let without_body = symbols[self.next_owner..].iter().position(SymbolRecord::has_body);
                self.next_owner += without_body.ok_or(Fault::Damaged("a body belongs to no function"))?;
                symbols[self.next_owner].body = Some(extent);
                self.next_owner += 1;
            }
            block::METADATA_KINDS => stream.for_each_record(extent, |record| {
                let mut fields = record.fields();
                metadata_kinds.insert(fields.next()?, fields.bytes());
                Ok(())
            })?,
            block::SYNC_SCOPES => stream.for_each_record(extent, |record| {
                sync_scopes.push(sync_scope(&record.fields().bytes()).map_err(Fault::from));
                Ok(())
            })?,
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self, module: &Module) -> Result<(Tables<'a>, Header)> {
        if self.tables.symbols[self.next_owner..].iter().any(SymbolRecord::has_body) {
            return Err(Fault::Damaged("a function's body is missing"));
        }
        self.tables.order = symbols::enumerate(&mut self.tables.symbols);
        self.read_metadata()?;
        for symbol in self.tables.symbols.iter().filter(|symbol| is_reserved(symbol.name)) {
            let declaration = symbols::reserved(&self.tables, module, symbol, self.origin.loc(symbol.position));
            match declaration.map_err(|fault| fault.about(symbol.name))? {
                Declaration::Used(members) => self.header.used.extend(members),
                Declaration::Structors(entries) => self.header.structors.extend(entries),
                Declaration::Global(_) | Declaration::Nothing => {}
            }
        }
        Ok((self.tables, self.header))
    }

    fn read_metadata(&mut self) -> Result<()> {
        let mut nodes = Nodes::default();
        self.metadata_blocks.iter().try_for_each(|&extent| nodes.read(&self.tables, extent))?;
        for (name, list) in &nodes.named {
            pay_for(&self.tables.budget, &nodes.table, list)?;
            nodes.table.apply_to_header(&mut self.header, name, list, self.origin.loc(0));
        }
        let tables = &mut self.tables;
        (tables.metadata, tables.metadata_count) = (Arc::new(nodes.table), nodes.next);
        (tables.debug_records, tables.attachments) = (nodes.debug_records, nodes.attachments);
        Ok(())
    }
}

fn comdat_kind(number: u64) -> Result<ComdatKind> {
    Ok(match number {
        1 => ComdatKind::Any,
        2 => ComdatKind::ExactMatch,
        3 => ComdatKind::Largest,
        4 => ComdatKind::NoDeduplicate,
        5 => ComdatKind::SameSize,
        _ => return Err(Fault::Unknown("kind of comdat", number)),
    })
}
