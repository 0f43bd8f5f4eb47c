//! One wave: its call stack, and the order in which its lanes go through blocks.
//!
//! Lanes that part at a branch wait at their targets, and the earliest target runs next (see [`Code::turn`]). They
//! therefore meet again at the first block that both reach, and leave a loop together.

mod access;
mod atomics;
mod buffer;
mod bulk_memory;
mod conversion;
mod float_mode;
mod frame;
mod lanes;
mod lds_transfers;
mod masked;
mod matrix;
mod mfma;
mod pixel;
mod step;

use std::rc::Rc;

use gcnc_ir::{Block, CallingConv, GlobalId, Op, ParamFlags, Value};
use gcnc_launch::address::PRIVATE_APERTURE;
use smallvec::SmallVec;

use crate::bytes::Bytes;
use crate::cell::Cell;
use crate::code::Code;
use crate::error::{ErrorKind, Result};
use crate::machine::Machine;
use crate::memory::{REGION_BYTES, Region};
use crate::races::Item;
use frame::{Frame, Lanes};
use step::Step;

const MAX_CALL_DEPTH: usize = 2000;
/// For the frames of all the lanes of a group, which share them out evenly.
const GROUP_CELLS: u64 = 1 << 26;

/// Why a wave stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Barrier,
    End,
}

pub struct Wave<'a> {
    frames: Vec<Frame<'a>>,
    state: State,
}

/// What outlives a call.
struct State {
    group: [u32; 3],
    /// The wave's number in its group.
    index: u32,
    first_item: Item,
    /// Each lane's allocas.
    stacks: Vec<Region>,
    /// The lanes that have neither ended nor been killed, helpers included.
    running: Lanes,
    /// The lanes whose stores count: all but the helpers of a pixel shader.
    live: Lanes,
    has_exported_all: bool,
    /// Whether a conversion to an 8-bit float gives the largest one for a value that is too large.
    saturates: bool,
    /// As `llvm.get.rounding` numbers it.
    rounding: u128,
}

impl<'a> Wave<'a> {
    pub fn new(
        machine: &Machine,
        code: &Rc<Code<'a>>,
        arguments: &[Vec<Vec<Cell>>],
        number: u64,
        group: [u32; 3],
        index: u32,
    ) -> Result<Self> {
        let (size, items) = (machine.options.wave_size, machine.launch.group_items());
        let share = |total: u64| total / items.next_multiple_of(size.into());
        let mut live = Lanes::first((items as u32 - index * size).min(size));
        let mut running = live;
        if code.function.calling_conv == CallingConv::Pixel {
            live &= Lanes(machine.launch.coverage);
            running &= live.whole_quads();
        }
        let mut frame = Frame::new(code.clone(), size, running, share(GROUP_CELLS) as usize)?;
        for (parameter, values) in code.body.arguments().zip(arguments) {
            Lanes::first(size).for_each(|lane| frame.set(parameter, lane, &values[lane.min(values.len() - 1)]));
        }
        let first_item = (number * items + u64::from(index * size) + 1) as Item;
        let stacks = (0..size).map(|_| Region::new(PRIVATE_APERTURE, share(REGION_BYTES))).collect();
        Ok(Self {
            frames: vec![frame],
            state: State {
                group,
                index,
                first_item,
                stacks,
                running,
                live,
                has_exported_all: false,
                saturates: false,
                rounding: float_mode::TO_NEAREST,
            },
        })
    }

    pub fn run(&mut self, machine: &mut Machine<'a>) -> Result<Pause> {
        let is_shader = self.frames[0].code.function.calling_conv == CallingConv::Pixel;
        while let Some(frame) = self.frames.last_mut() {
            if !frame.resume(self.state.running) {
                let marks = std::mem::take(&mut frame.stack_marks);
                self.state.stacks.iter_mut().zip(marks).for_each(|(stack, mark)| stack.truncate(mark));
                self.frames.pop();
                continue;
            }
            let loc = frame.code.body.loc(frame.next);
            if self.advance(machine).map_err(|error| error.at(loc))? {
                return Ok(Pause::Barrier);
            }
        }
        if is_shader {
            machine.run.outcome.survivors = self.state.live.0;
        }
        Ok(Pause::End)
    }

    /// Runs one instruction, and says whether it was a barrier.
    fn advance(&mut self, machine: &mut Machine<'a>) -> Result<bool> {
        let depth = self.frames.len();
        let (frame, callers) = self.frames.split_last_mut().expect("a running wave has a frame");
        let (code, inst, lanes) = (frame.code.clone(), frame.next, frame.active);
        machine.run.steps += 1;
        machine.run.lane_steps += u64::from(lanes.0.count_ones());
        if machine.run.steps > machine.options.max_steps {
            return ErrorKind::Budget.fail(format!("no end after {} instructions", machine.options.max_steps));
        }
        let mut step = Step { machine, state: &mut self.state, frame, code: &code, inst, lanes };
        match code.body.op(inst) {
            Op::Jump | Op::Branch | Op::Switch => step.branch()?,
            Op::Return => step.leave(callers.last_mut()),
            Op::Unreachable => return ErrorKind::Undefined.fail("`unreachable` was reached"),
            Op::Call(_) if depth == MAX_CALL_DEPTH => return ErrorKind::Budget.fail("calls nest too deeply"),
            Op::Call(_) => {
                let callee = step.call()?;
                self.frames.push(callee);
            }
            _ => {
                step.frame.move_on();
                return step.execute();
            }
        }
        Ok(false)
    }
}

impl<'a> Step<'_, 'a> {
    fn branch(&mut self) -> Result<()> {
        let body = self.code.body;
        let (targets, operands) = (body.block_operands(self.inst), body.operands(self.inst));
        let mut parts: SmallVec<[(Block, Lanes); 4]> = SmallVec::new();
        for lane in self.lanes {
            let choice = match body.op(self.inst) {
                Op::Jump => 0,
                Op::Branch => usize::from(self.decided(0, lane, "a branch")? == 0),
                _ => {
                    let value = self.decided(0, lane, "a switch")?;
                    (1..operands.len()).find(|&case| self.cell(case, lane).bits == value).unwrap_or(0)
                }
            };
            match parts.iter_mut().find(|(block, _)| *block == targets[choice]) {
                Some((_, lanes)) => *lanes |= Lanes::only(lane),
                None => parts.push((targets[choice], Lanes::only(lane))),
            }
        }
        let from = body.block_of(self.inst).expect("a running instruction has a block");
        parts.into_iter().for_each(|(to, lanes)| self.frame.follow_edge(from, to, lanes));
        self.frame.active = Lanes::NONE;
        Ok(())
    }

    fn leave(&mut self, mut caller: Option<&mut Frame>) {
        if let Some(&result) = self.code.body.operands(self.inst).first() {
            for lane in self.lanes {
                let cells = self.frame.get(result, lane);
                match &mut caller {
                    Some(caller) => caller.set(self.frame.call, lane, cells),
                    None if self.state.live.has(lane) => {
                        self.machine.run.returns[lane] = Bytes::of(self.code.types, self.code.body.ty(result), cells);
                    }
                    None => {}
                }
            }
        }
        self.frame.active = Lanes::NONE;
    }

    /// Enters the target of the first lane that has yet to call, with all the lanes that share it.
    fn call(&mut self) -> Result<Frame<'a>> {
        let pending = self.lanes & !self.frame.called;
        let first = pending.into_iter().next().expect("some lane has yet to call");
        let address = self.decided(0, first, "a call")?;
        let lanes: Lanes = pending.filter(|&lane| self.cell(0, lane).bits == address).collect();
        self.frame.called |= lanes;
        if lanes == pending {
            self.frame.move_on();
        }
        let Some(id) = self.machine.memory.function_at(address as u64) else {
            return ErrorKind::Undefined.fail("a call to something that is no function");
        };
        let program = self.machine.program;
        if program.bodies[id].is_none()
            && matches!(program.module.globals[id].name.as_bytes(), b"printf" | b"__printf_alloc")
        {
            return ErrorKind::NeedsRuntime.fail("printf");
        }
        let code = self.machine.code(id)?;
        let arguments = &self.code.body.operands(self.inst)[1..];
        self.check_signature(id, &code, arguments)?;
        let mut callee = Frame::new(code.clone(), self.machine.options.wave_size, lanes, self.frame.room)?;
        callee.call = self.inst;
        callee.stack_marks = self.state.stacks.iter().map(|stack| stack.objects.len()).collect();
        for (index, param) in code.function.params.iter().enumerate() {
            for lane in lanes {
                let parameter = code.body.argument(index);
                match param.attrs.pointee.filter(|_| param.attrs.flags.contains(ParamFlags::BY_VAL)) {
                    Some(ty) => callee.set(parameter, lane, &[self.copy_to_stack(index + 1, lane, ty)?]),
                    None => callee.set(parameter, lane, self.frame.get(arguments[index], lane)),
                }
            }
        }
        if code.function.is_variadic {
            for lane in lanes {
                callee.variadic_arguments.push((lane, self.pack_arguments(1 + code.function.params.len(), lane)?));
            }
        }
        Ok(callee)
    }

    fn check_signature(&self, id: GlobalId, callee: &Code, arguments: &[Value]) -> Result<()> {
        let (body, function, name) = (self.code.body, callee.function, &self.machine.program.module.globals[id].name);
        let fixed = arguments.iter().take(if function.is_variadic { function.params.len() } else { usize::MAX });
        let types_match = fixed.map(|&argument| body.ty(argument)).eq(function.params.iter().map(|param| param.ty));
        if !types_match || body.ty(self.inst) != function.result || function.calling_conv.is_entry() {
            ErrorKind::Undefined.fail(format!("a call does not match the definition of @{name}"))
        } else {
            Ok(())
        }
    }
}
