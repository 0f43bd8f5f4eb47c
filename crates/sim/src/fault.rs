//! What can go wrong in a run, and where.

use std::fmt;

use gcnc_target::Reg;

/// Why a program could not be loaded or run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is not a code object that can be run.
    #[error("{0}")]
    Load(String),
    /// The launch does not fit the entry point.
    #[error("{0}")]
    Launch(String),
    /// The code broke a rule of the hardware.
    #[error("{0}")]
    Fault(Box<Fault>),
}

/// A broken rule, and the instruction that broke it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The rule.
    pub cause: Cause,
    /// The instruction.
    pub location: Location,
    /// The work-group's id.
    pub group: [u32; 3],
    /// The wave's number in its group.
    pub wave: u32,
    /// The lane at fault, or the first active one if the whole wave is.
    pub lane: Option<u32>,
}

/// An instruction of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// As a disassembler shows it.
    pub address: u64,
    /// The function, and the offset in it.
    pub function: Option<(String, u64)>,
    /// Its assembly.
    pub instruction: String,
}

/// The rule that was broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Cause {
    #[error("{register} is used before a wait on {counter} covers the instruction at {issued_at:#x}")]
    MissingWait { register: Register, counter: &'static str, issued_at: u64 },
    #[error("hazard: {0}")]
    Hazard(&'static str),
    #[error("{access} of {bytes} bytes at offset {offset} is outside {object}, which has {size} bytes")]
    OutOfBounds { access: Access, bytes: usize, object: Object, offset: i64, size: u64 },
    #[error("{access} at {address:#x} is outside every buffer")]
    Unmapped { access: Access, address: u64 },
    #[error("store to {0}, which is read-only")]
    ReadOnly(Object),
    #[error("the address {address:#x} is not a multiple of {alignment}")]
    Misaligned { address: u64, alignment: usize },
    #[error("{0} is beyond the registers that the kernel descriptor asks for")]
    RegisterBeyondCount(Register),
    #[error("unknown instruction")]
    UnknownInstruction,
    #[error("illegal instruction: {0}")]
    Illegal(&'static str),
    #[error("the simulator does not model {0}")]
    Unsupported(&'static str),
    #[error("jump to {0:#x}, which is not code")]
    WildJump(u64),
    #[error("`{0}` is used, but the code object does not define it")]
    UndefinedSymbol(String),
    #[error("the program trapped")]
    Trap,
    #[error("the step budget of {0} instructions is exhausted")]
    StepBudget(u64),
    #[error("the function returns with {0} changed, which the calling convention preserves")]
    Clobbered(Register),
    #[error("a helper lane stores to memory")]
    HelperStore,
}

/// A register, which displays as the assembler names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub(crate) Reg);

/// The direction of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A load, or the first half of an atomic.
    Load,
    /// A store.
    Store,
}

/// Something that memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Object {
    /// By its index in the launch.
    Buffer(usize),
    /// The group's local data share.
    Lds,
    /// The scratch of the whole wave, whose lanes are interleaved.
    Scratch,
    /// The kernel's arguments.
    Kernarg,
    /// The HSA dispatch packet.
    DispatchPacket,
    /// The HSA queue.
    Queue,
    /// Code and global variables.
    Image,
}

/// A cause on its way to becoming a [`Fault`].
#[derive(Debug)]
pub(crate) struct Stop {
    pub cause: Cause,
    pub lane: Option<u32>,
}

pub(crate) type Checked<T = ()> = Result<T, Box<Stop>>;

impl Cause {
    #[cold]
    pub(crate) fn in_lane(self, lane: usize) -> Box<Stop> {
        Box::new(Stop { cause: self, lane: Some(lane as u32) })
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Self {
        Self { cause, lane: None }
    }
}

impl From<Cause> for Box<Stop> {
    #[cold]
    fn from(cause: Cause) -> Self {
        Box::new(cause.into())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "{}\n  at {}\n  in group ({x}, {y}, {z}), wave {}", self.cause, self.location, self.wave)?;
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.address)?;
        if let Some((name, offset)) = &self.function {
            write!(f, " <{}+{offset:#x}>", name.escape_debug())?;
        }
        write!(f, ": {}", self.instruction)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Load => "load",
            Self::Store => "store",
        })
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer(index) => return write!(f, "buffer {index}"),
            Self::Lds => "LDS",
            Self::Scratch => "the wave's scratch",
            Self::Kernarg => "the kernel argument segment",
            Self::DispatchPacket => "the dispatch packet",
            Self::Queue => "the queue",
            Self::Image => "the code object's image",
        })
    }
}
