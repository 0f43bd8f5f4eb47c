//! What a wave knows about its dispatch and its memory.

use gcnc_abi::Inputs;
use gcnc_ir::families::{Dispatch, Stack};
use gcnc_ir::{AddrSpace, Align, Intrinsic, Result, Type};
use gcnc_mir::Convention;
use gcnc_target::{Features, Os, Reg};

use crate::abi::kernarg;
use crate::graph::{IntCond, Node, Sign, Ty};
use crate::translate::{Pointer, Translator};

/// The three group sizes: as words ahead of the arguments, and as half-words in the dispatch packet.
const HEADER_GROUP_SIZE: u32 = 24;
const PACKET_GROUP_SIZE: u32 = 4;
/// The wave's number in its group is five bits of this register, from bit 25.
const WAVE_ID: Reg = Reg::ttmp(8);

impl Translator<'_> {
    pub(super) fn dispatch_intrinsic(&mut self, member: Dispatch, intrinsic: Intrinsic) -> Result<()> {
        use Dispatch::*;
        let node = match member {
            LocalSizeX => self.group_size(0)?,
            LocalSizeY => self.group_size(1)?,
            LocalSizeZ => self.group_size(2)?,
            KernargSegmentPtr if self.abi.function.convention != Convention::Kernel => self.g.constant(Ty::W64, 0),
            GroupStaticSize => self.g.word(self.abi.function.lds_bytes),
            WavefrontSize => self.g.word(self.target.wave.lanes()),
            WaveId if self.target.has(Features::ARCHITECTED_WORKGROUP_IDS) => {
                let word = self.read_register(WAVE_ID.into());
                let field = self.g.lshr(word, 25);
                self.g.and_const(field, 31)
            }
            WaveId => return Err(self.refuse_on_processor("")),
            IsShared => self.is_in_aperture(AddrSpace::LOCAL)?,
            IsPrivate => self.is_in_aperture(AddrSpace::PRIVATE)?,
            WorkitemIdX | WorkitemIdY | WorkitemIdZ | WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ | DispatchPtr
            | DispatchId | QueuePtr | KernargSegmentPtr | ImplicitArgPtr | ImplicitBufferPtr => {
                self.implicit_input(Inputs::read_by(intrinsic, &self.target))?
            }
        };
        self.yield_node(node);
        Ok(())
    }

    pub(super) fn stack_intrinsic(&mut self, intrinsic: Stack) -> Result<()> {
        match intrinsic {
            Stack::StackSave => {
                let address = self.save_stack();
                self.yield_node(address);
            }
            Stack::StackRestore => {
                let address = self.argument(0);
                self.restore_stack(address);
            }
        }
        Ok(())
    }

    fn group_size(&mut self, axis: u32) -> Result<Node> {
        if let Some(sizes) = self.abi.function.group_size.required {
            return Ok(self.g.word(sizes[axis as usize]));
        }
        let place = if self.target.os == Os::None {
            kernarg(self.implicit_input(Inputs::KERNARG_PTR)?, HEADER_GROUP_SIZE + 4 * axis)
        } else {
            let packet = self.implicit_input(Inputs::DISPATCH_PTR)?;
            Pointer::new(AddrSpace::CONSTANT, packet, Align::DWORD).at(PACKET_GROUP_SIZE + 2 * axis)
        };
        let size = self.load(Type::I16, place)[0];
        Ok(self.g.extend(Sign::Unsigned, size, 16))
    }

    fn is_in_aperture(&mut self, space: AddrSpace) -> Result<Node> {
        // Without flat instructions, no flat pointer to either can be made.
        if !self.target.has(Features::FLAT) {
            return Ok(self.g.boolean(false));
        }
        let (pointer, aperture) = (self.argument(0), self.aperture(space)?);
        let high = self.g.high(pointer);
        Ok(self.g.compare(IntCond::Eq, high, aperture))
    }
}
