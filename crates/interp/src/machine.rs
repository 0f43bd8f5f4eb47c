//! A whole launch: its memory and arguments, and its groups one after another.

use std::rc::Rc;

use gcnc_ir::{AddrSpace, CallingConv, GlobalId, Param, ParamFlags, Program, Type};
use gcnc_launch::dispatch::MAX_GROUP_ITEMS;
use gcnc_launch::{Arg, Launch, address, copy_sparsely, dispatch};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt};
use crate::code::Code;
use crate::error::{ErrorKind, Result};
use crate::memory::{Memory, Object};
use crate::pure::Flushing;
use crate::run::Run;
use crate::wave::{Pause, Wave};

pub struct Machine<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch,
    pub options: Options,
    pub memory: Memory,
    pub run: Run,
    /// The address of the hidden arguments.
    pub implicit_arguments: u64,
    /// That of the entry point, which functions with a dynamic mode follow.
    flushing: [Flushing; 2],
    codes: FxHashMap<GlobalId, Rc<Code<'a>>>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, launch: &'a Launch, options: Options) -> Result<Self> {
        let (memory, codes) = (Memory::new(launch.dynamic_lds)?, FxHashMap::default());
        Ok(Self {
            program,
            launch,
            options,
            memory,
            run: Run::default(),
            implicit_arguments: 0,
            flushing: Default::default(),
            codes,
        })
    }

    pub fn code(&mut self, id: GlobalId) -> Result<Rc<Code<'a>>> {
        if !self.codes.contains_key(&id) {
            self.codes.insert(id, Rc::new(Code::new(self.program, id, &mut self.memory, self.flushing)?));
        }
        Ok(self.codes[&id].clone())
    }

    pub fn run(mut self) -> Result<Run> {
        let code = self.entry()?;
        self.flushing = code.flushing;
        let arguments = self.arguments(&code)?;
        if code.function.result != Type::Void {
            self.run.returns.resize(self.launch.group_items() as usize, Bytes::default());
        }
        let [width, height, depth] = self.launch.groups;
        let groups = (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        for (number, group) in groups.enumerate() {
            self.run_group(&code, &arguments, number as u64, group)?;
        }
        let objects = self.memory.launch.objects.into_iter().filter(|object| object.start >= address::buffer(0));
        self.run.buffers = objects.map(|object| object.bytes).collect();
        self.run.outcome.buffers = self.run.buffers.iter().map(|bytes| copy_sparsely(&bytes.data)).collect();
        self.run.outcome.returns = self.run.returns.iter().map(|bytes| bytes.data.clone()).collect();
        Ok(self.run)
    }

    fn entry(&mut self) -> Result<Rc<Code<'a>>> {
        let (launch, wave_size) = (self.launch, self.options.wave_size);
        let found = self.program.module.find(launch.entry.as_bytes());
        let Some(id) = found.filter(|&id| self.program.bodies[id].is_some()) else {
            return ErrorKind::Launch.fail(format!("the module defines no function @{}", launch.entry));
        };
        let code = self.code(id)?;
        let is_kernel = code.function.calling_conv == CallingConv::Kernel;
        let (most, parameters) =
            (if is_kernel { MAX_GROUP_ITEMS } else { wave_size.into() }, code.function.params.len());
        if !matches!(wave_size, 32 | 64) {
            ErrorKind::Launch.fail("a wave has 32 or 64 lanes")
        } else if !(1..=most).contains(&launch.group_items()) {
            ErrorKind::Launch.fail(format!("a group of @{} has 1 to {most} work-items", launch.entry))
        } else if launch.args.len() != parameters {
            ErrorKind::Launch.fail(format!("@{} takes {parameters} arguments, not {}", launch.entry, launch.args.len()))
        } else if launch.buffers.len() > address::MAX_BUFFERS {
            ErrorKind::Launch.fail(format!("there are more than {} buffers", address::MAX_BUFFERS))
        } else {
            Ok(code)
        }
    }

    /// Lays out what the runtime provides, and gives each parameter's cells: for all lanes, or for each.
    fn arguments(&mut self, code: &Code) -> Result<Vec<Vec<Vec<Cell>>>> {
        let (launch, types) = (self.launch, code.types);
        let (mut segment, mut arguments) = (Bytes::default(), Vec::new());
        for (index, (param, arg)) in code.function.params.iter().zip(&launch.args).enumerate() {
            let in_place = param.attrs.pointee.filter(|_| param.attrs.flags.contains(ParamFlags::BY_REF));
            let ty = in_place.unwrap_or(param.ty);
            let Some(values) = self.argument_bytes(param, ty, arg)? else {
                return ErrorKind::Launch.fail(format!("argument {} does not suit its parameter", index + 1));
            };
            let align = in_place.and(param.attrs.align).unwrap_or(types.align(ty));
            let offset = align.round_up(segment.data.len() as u64);
            segment.data.resize((offset + types.size(ty)) as usize, 0);
            segment.paste(offset as usize, &values[0]);
            let cells = |bytes: &Bytes| {
                let mut cells = Vec::new();
                match in_place {
                    Some(_) => cells.push(Cell::exact(address::KERNARG + offset)),
                    None => bytes.load(types, ty, 0, &mut cells),
                }
                cells
            };
            arguments.push(values.iter().map(cells).collect());
        }
        segment.data.resize(segment.data.len().next_multiple_of(8), 0);
        self.implicit_arguments = address::KERNARG + segment.data.len() as u64;
        let module = &self.program.module;
        let hidden = match module.has_old_hidden_arguments(code.function) {
            true => dispatch::old_hidden_arguments(launch, !module.printf_formats.is_empty()),
            false => dispatch::hidden_arguments(launch),
        };
        let hidden = Bytes::exact(hidden.into());

        let mut packet = Bytes::exact(dispatch::packet(launch, 0, 0).into());
        // The segment sizes and the address of the code.
        packet.write(24, 16, Cell::new(0, 128, Doubt::Layout));
        let queue = Bytes::exact(dispatch::queue().into());
        let runtime = [
            (address::DISPATCH_PACKET, packet),
            (address::QUEUE, queue),
            (address::KERNARG, segment),
            (self.implicit_arguments, hidden),
        ];
        let objects = &mut self.memory.launch.objects;
        objects.extend(runtime.map(|(start, bytes)| Object { start, bytes, is_constant: true }));
        for (index, buffer) in launch.copy_buffers().into_iter().enumerate() {
            objects.push(Object { start: address::buffer(index), bytes: Bytes::exact(buffer), is_constant: false });
        }
        Ok(arguments)
    }

    /// `None` if `arg` is of the wrong kind or size.
    fn argument_bytes(&mut self, param: &Param, ty: Type, arg: &Arg) -> Result<Option<Vec<Bytes>>> {
        let types = &self.program.module.types;
        let pointer = |cell| Some(vec![Bytes::of(types, ty, &[cell])]);
        let value = |bytes: &Vec<u8>| {
            (types.store_size(ty)..=types.size(ty)).contains(&(bytes.len() as u64)).then(|| Bytes::exact(bytes.clone()))
        };
        Ok(match arg {
            Arg::Buffer(index) if *index >= self.launch.buffers.len() => None,
            Arg::Buffer(index) if matches!(ty, Type::Ptr(_) | Type::I64) && ty.bits() == 64 => {
                pointer(Cell::exact(address::buffer(*index)))
            }
            Arg::Local(size) if param.ty == Type::Ptr(AddrSpace::LOCAL) => {
                pointer(Cell::new(self.memory.local.allocate((*size).into())?.into(), 32, Doubt::Layout))
            }
            Arg::Value(bytes) => value(bytes).map(|bytes| vec![bytes]),
            Arg::PerLane(lanes) if lanes.len() as u64 >= self.launch.group_items() => lanes.iter().map(value).collect(),
            _ => None,
        })
    }

    /// Runs each wave up to the next barrier, in turn, until all have ended.
    fn run_group(
        &mut self,
        code: &Rc<Code<'a>>,
        arguments: &[Vec<Vec<Cell>>],
        number: u64,
        group: [u32; 3],
    ) -> Result<()> {
        if number > 0 {
            let objects = self.memory.local.objects.iter_mut();
            objects.for_each(|object| object.bytes = Bytes::undefined(object.bytes.data.len()));
            self.memory.races.forget_local();
        }
        let count = self.launch.group_items().div_ceil(self.options.wave_size.into()) as u32;
        let mut waves: Vec<_> =
            (0..count).map(|index| Wave::new(self, code, arguments, number, group, index)).collect::<Result<_>>()?;
        while !waves.is_empty() {
            let mut waiting = Vec::new();
            for mut wave in waves {
                if wave.run(self)? == Pause::Barrier {
                    waiting.push(wave);
                }
            }
            if !waiting.is_empty() {
                self.memory.races.synchronise();
            }
            waves = waiting;
        }
        Ok(())
    }
}
