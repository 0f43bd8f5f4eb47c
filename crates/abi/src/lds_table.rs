//! Where called functions find the LDS variables whose address depends on the kernel: in a constant with a row for
//! each kernel, and a column for each variable.
//!
//! The kernel's row travels in the upper bits of [`Inputs::DYNAMIC_LDS`](crate::Inputs::DYNAMIC_LDS).

use gcnc_ir::{
    AddrSpace, CallingConv, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Symbol, Type, Variable,
};
use rustc_hash::FxHashMap;

use crate::Summary;

const MAX_ENTRIES: usize = 1 << 22;

pub struct LdsTable {
    pub symbol: GlobalId,
    pub row_bytes: u32,
    rows: FxHashMap<GlobalId, u32>,
}

/// Graphics conventions pass no implicit inputs.
pub(crate) fn is_possible(module: &Module, summaries: &[Summary], rows: usize, columns: usize) -> bool {
    let is_graphics = |convention: CallingConv| convention.is_shader() || convention == CallingConv::Gfx;
    let mut functions = summaries.iter().filter_map(|summary| module.function(summary.function()));
    rows <= 1 << (32 - LdsTable::ROW_SHIFT)
        && rows * columns <= MAX_ENTRIES
        && !functions.any(|function| is_graphics(function.calling_conv))
}

impl LdsTable {
    /// The bits below hold the address of dynamic LDS.
    pub const ROW_SHIFT: u32 = 18;
    pub const ENTRY_BYTES: u32 = 4;

    pub(crate) fn add(
        module: &mut Module,
        kernels: &[GlobalId],
        variables: &[GlobalId],
        address: impl Fn(GlobalId, GlobalId) -> Option<u32>,
    ) -> Self {
        let cells = kernels.iter().flat_map(|&kernel| variables.iter().map(move |&variable| (kernel, variable)));
        let bytes: Vec<u8> =
            cells.flat_map(|(kernel, variable)| address(kernel, variable).unwrap_or(0).to_le_bytes()).collect();
        let table = Variable {
            ty: module.types.array_of(Type::I32, (kernels.len() * variables.len()) as u64),
            is_constant: true,
            externally_initialized: false,
            initializer: Some(Initializer::Data { bytes, relocations: Vec::new() }),
            fixed_address: None,
        };
        // No input can have a symbol whose name starts so.
        let global = Global::new(Symbol::new(b"llvm.amdgcn.lds.table".as_slice()), GlobalKind::Variable(table));
        let symbol =
            module.globals.push(Global { linkage: Linkage::Internal, addr_space: AddrSpace::CONSTANT, ..global });
        let rows = kernels.iter().copied().zip(0..).collect();
        Self { symbol, row_bytes: Self::ENTRY_BYTES * variables.len() as u32, rows }
    }

    pub fn row(&self, kernel: GlobalId) -> u32 {
        self.rows[&kernel]
    }
}
