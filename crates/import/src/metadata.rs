//! The metadata that affects code or reaches the output. All other metadata is dropped.

use std::sync::Arc;

use gcnc_ir::{
    Accuracy, AddrSpace, Body, Constant, Family, Flags, Function, KernelArgInfo, Loc, Op, Type, Unroll, Value, Variable,
};
use rustc_hash::FxHashMap;

use crate::attributes::value_range;
use crate::debug_info::DebugId;
use crate::header::{CODE_OBJECT_VERSION, FlagBehaviour, FlagValue, Header, InputSymbol, ModuleFlag};
use crate::messages::excerpt;

#[derive(Clone)]
pub enum Metadata {
    /// The node of this number in the [`MetadataTable`].
    Reference(u32),
    String(Arc<[u8]>),
    Int(Type, u64),
    Float(f32),
    Symbol(InputSymbol),
    /// Any other value.
    Value(Type),
    Tuple(Box<[Metadata]>),
    Debug(DebugId),
    Other,
}

impl Metadata {
    pub fn of_constant(body: &Body, value: Value) -> Self {
        match (body.as_constant(value), body.ty(value)) {
            (Some(Constant::Int(int)), ty) => Self::Int(ty, int),
            (Some(Constant::Float(bits)), Type::F32) => Self::Float(f32::from_bits(bits as u32)),
            (Some(Constant::Global(id)), _) => Self::Symbol(id),
            (_, ty) => Self::Value(ty),
        }
    }

    fn int(&self) -> Option<u64> {
        if let Self::Int(_, int) = *self { Some(int) } else { None }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::String(bytes) = self { Some(bytes) } else { None }
    }

    fn string(&self) -> Option<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

/// The numbered nodes of one input. A `kind` is the name of an attachment, without its `!`.
#[derive(Default)]
pub struct MetadataTable {
    nodes: FxHashMap<u32, Metadata>,
    outer: Option<Arc<Self>>,
}

impl MetadataTable {
    /// A table for the nodes of one body, through which those of `outer` are found too.
    pub fn within(outer: Arc<Self>) -> Self {
        Self { nodes: FxHashMap::default(), outer: Some(outer) }
    }

    pub fn get(&self, number: u32) -> Option<&Metadata> {
        self.nodes.get(&number).or_else(|| self.outer.as_ref()?.get(number))
    }

    /// Gives the node that had the number before.
    pub fn insert(&mut self, number: u32, node: Metadata) -> Option<Metadata> {
        self.nodes.insert(number, node)
    }

    fn resolve<'m>(&'m self, node: &'m Metadata) -> Option<&'m Metadata> {
        if let Metadata::Reference(number) = node { self.get(*number) } else { Some(node) }
    }

    /// The items of a tuple, or of the one that `node` refers to.
    pub fn items<'m>(&'m self, node: &'m Metadata) -> &'m [Metadata] {
        if let Some(Metadata::Tuple(items)) = self.resolve(node) { items } else { &[] }
    }

    /// The debug node that `node` is or refers to.
    pub fn debug_id(&self, node: &Metadata) -> Option<DebugId> {
        if let Some(&Metadata::Debug(id)) = self.resolve(node) { Some(id) } else { None }
    }

    fn ints<const N: usize>(&self, node: &Metadata) -> Option<[u32; N]> {
        let ints: Option<Vec<u32>> = self.items(node).iter().map(|item| Some(item.int()? as u32)).collect();
        ints?.try_into().ok()
    }

    /// Records what the named metadata `name` at `loc` says.
    pub fn apply_to_header(&self, header: &mut Header, name: &[u8], list: &Metadata, loc: Loc) {
        let nodes = self.items(list);
        let first_items = nodes.first().map_or(&[][..], |node| self.items(node));
        match name {
            b"llvm.module.flags" => header.flags.extend(nodes.iter().filter_map(|flag| self.module_flag(flag, loc))),
            b"opencl.ocl.version" => header.opencl_version = nodes.first().and_then(|node| self.ints(node)),
            b"llvm.printf.fmts" => {
                header.printf_formats = nodes.iter().filter_map(|node| self.items(node).first()?.string()).collect();
            }
            b"amdgpu.pal.metadata" => {
                let pair = |pair: &[Metadata]| Some([pair[0].int()? as u32, pair[1].int()? as u32]);
                header.pal_registers = first_items.chunks_exact(2).filter_map(pair).collect();
            }
            b"amdgpu.pal.metadata.msgpack" if let [Metadata::String(document), ..] = first_items => {
                header.pal_msgpack = Some(document.to_vec());
            }
            _ => {}
        }
    }

    fn module_flag(&self, flag: &Metadata, loc: Loc) -> Option<ModuleFlag> {
        let [behaviour, key, value] = self.items(flag) else { return None };
        let key = match key.bytes()? {
            b"amdgpu_code_object_version" => CODE_OBJECT_VERSION.to_owned(),
            key => excerpt(key),
        };
        let value = match value {
            &Metadata::Int(_, number) => FlagValue::Number(number),
            _ => FlagValue::Text(excerpt(value.bytes()?)),
        };
        Some(ModuleFlag { key, behaviour: FlagBehaviour::from_number(behaviour.int()?)?, value, loc })
    }

    pub fn apply_to_function(&self, function: &mut Function, kind: &[u8], node: &Metadata) {
        let kernel = &mut function.metadata;
        match (kind, self.items(node)) {
            (b"reqd_work_group_size", _) => kernel.get_or_insert_default().required_work_group_size = self.ints(node),
            (b"work_group_size_hint", _) => kernel.get_or_insert_default().work_group_size_hint = self.ints(node),
            (b"associated", &[Metadata::Symbol(id)]) => kernel.get_or_insert_default().associated = Some(id),
            (b"vec_type_hint", &[Metadata::Value(ty) | Metadata::Int(ty, _), Metadata::Int(_, signed)]) => {
                kernel.get_or_insert_default().vec_type_hint = Some((ty, signed != 0));
            }
            (_, items) if let Some(field) = argument_field(kind) => {
                let args = &mut kernel.get_or_insert_default().args;
                args.resize(function.params.len(), KernelArgInfo::default());
                for (arg, item) in args.iter_mut().zip(items) {
                    *field(arg) = item.string().map(String::into_boxed_str);
                }
            }
            _ => {}
        }
    }

    pub fn apply_to_variable(&self, variable: &mut Variable, kind: &[u8], node: &Metadata) {
        // A range of several addresses does not fix one.
        if let (b"absolute_symbol", &[Metadata::Int(_, start), Metadata::Int(_, end)]) = (kind, self.items(node))
            && end == start.wrapping_add(1)
        {
            variable.fixed_address = start.try_into().ok();
        }
    }

    /// Records what an attachment promises about an instruction.
    pub fn apply_to_inst(&self, body: &mut Body, inst: Value, kind: &[u8], node: &Metadata) {
        let family = if let Op::Intrinsic(intrinsic) = body.op(inst) { Some(intrinsic.family()) } else { None };
        let flags = match kind {
            b"range" if let &[Metadata::Int(ty, start), Metadata::Int(_, end)] = self.items(node) => {
                return body.set_range(inst, value_range(body.ty(inst), ty, start, end));
            }
            b"fpmath" if let &[Metadata::Float(ulps)] = self.items(node) => {
                return body.set_accuracy(inst, Accuracy::from_ulps(ulps));
            }
            b"llvm.loop" => return body.set_unroll(inst, self.unroll_request(node)),
            b"invariant.load" => Flags::INVARIANT,
            b"nontemporal" => Flags::NONTEMPORAL,
            b"amdgpu.noclobber" => Flags::NOCLOBBER,
            b"amdgpu.no.fine.grained.memory" => Flags::NO_FINE_GRAINED_MEMORY,
            b"amdgpu.no.remote.memory" => Flags::NO_REMOTE_MEMORY,
            b"amdgpu.ignore.denormal.mode" => Flags::IGNORE_DENORMAL_MODE,
            b"amdgpu.last.use" => Flags::LAST_USE,
            b"amdgpu.uniform" | b"structurizecfg.uniform" => Flags::UNIFORM,
            b"noalias.addrspace" if self.excludes_private(node) => Flags::NOT_PRIVATE,
            b"alias.scope" if matches!(family, Some(Family::LoadToLds(_))) && self.items(node).len() == 1 => {
                self.async_scope(node)
            }
            b"noalias" if body.op(inst).access().is_some() || matches!(family, Some(Family::TransposingRead(_))) => {
                self.async_scope(node)
            }
            b"mmra" => self.skipped_by_fence(node),
            _ => return,
        };
        body.set_flags(inst, body.flags(inst) | flags);
    }

    /// The strongest request among the properties of a loop.
    fn unroll_request(&self, node: &Metadata) -> Unroll {
        let request = |property| {
            let (name, arguments) = self.items(property).split_first()?;
            Some(match (name.bytes()?.strip_prefix(b"llvm.loop.")?, arguments) {
                (b"unroll.disable", _) | (b"unroll.count", [Metadata::Int(_, 1)]) => (0, Unroll::Disable),
                (b"unroll.count", &[Metadata::Int(_, count @ 2..)]) => {
                    (1, Unroll::Count(count.try_into().unwrap_or(u16::MAX)))
                }
                (b"unroll.full", _) => (2, Unroll::Full),
                (b"unroll.enable", _) => (3, Unroll::Enable),
                (b"disable_nonforced", _) => (4, Unroll::Disable),
                (b"unroll.runtime.disable", _) => (5, Unroll::NotAtRunTime),
                _ => return None,
            })
        };
        let requests = self.items(node).iter().filter_map(request);
        requests.min_by_key(|&(rank, _)| rank).map_or(Unroll::Unspecified, |(_, request)| request)
    }

    /// Triton waits for its loads to LDS itself, and names their scope to say so.
    fn async_scope(&self, scopes: &Metadata) -> Flags {
        let name = |scope| self.items(scope).first().and_then(Metadata::bytes);
        let is_listed = self.items(scopes).iter().filter_map(name).any(|name| name.ends_with(b".AsyncCopies"));
        if is_listed { Flags::ASYNC_AWARE } else { Flags::empty() }
    }

    /// Whether `!noalias.addrspace`, a list of ranges, rules out private memory.
    fn excludes_private(&self, node: &Metadata) -> bool {
        self.items(node).chunks_exact(2).any(|range| match *range {
            [Metadata::Int(_, start), Metadata::Int(_, end)] => (start..end).contains(&AddrSpace::PRIVATE.0.into()),
            _ => false,
        })
    }

    /// The address spaces that `!mmra` lets a fence skip: those it does not list, if it lists any.
    fn skipped_by_fence(&self, node: &Metadata) -> Flags {
        let mut listed = Flags::empty();
        for tag in self.items(node).iter().chain([node]) {
            if let [key, value] = self.items(tag)
                && let Some(b"amdgpu-synchronize-as" | b"amdgpu-as") = key.bytes()
            {
                match value.bytes() {
                    Some(b"local") => listed |= Flags::FENCE_SKIPS_LOCAL,
                    Some(b"global" | b"image") => listed |= Flags::FENCE_SKIPS_GLOBAL,
                    _ => return Flags::empty(),
                }
            }
        }
        if listed.is_empty() { listed } else { (Flags::FENCE_SKIPS_LOCAL | Flags::FENCE_SKIPS_GLOBAL) - listed }
    }
}

type ArgumentField = fn(&mut KernelArgInfo) -> &mut Option<Box<str>>;

/// Where the strings of a `kernel_arg_*` attachment go.
fn argument_field(kind: &[u8]) -> Option<ArgumentField> {
    Some(match kind {
        b"kernel_arg_name" => |arg| &mut arg.name,
        b"kernel_arg_type" => |arg| &mut arg.type_name,
        b"kernel_arg_base_type" => |arg| &mut arg.base_type_name,
        b"kernel_arg_access_qual" => |arg| &mut arg.access_qualifier,
        b"kernel_arg_type_qual" => |arg| &mut arg.type_qualifiers,
        _ => return None,
    })
}
