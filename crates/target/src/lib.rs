//! AMD GPU processors, registers and instructions, as data. Internal to gcnc, with no stable interface.
//!
//! Everything that one generation changes is a row or a flag here, so that no pass compares processor names.

mod code_object;
mod constant;
mod effects;
mod families;
mod features;
mod file;
mod format;
mod forms;
mod generation;
mod image;
mod info;
mod inst;
mod legality;
mod limits;
mod matrix;
mod modifiers;
mod occupancy;
mod opcode;
mod operand_info;
mod processor;
mod processors;
mod reg;
mod regset;
mod size;
mod target;
mod waits;
mod wave;
mod widths;

pub use code_object::CodeObjectVersion;
pub use effects::{Effects, Implicit, Traits};
pub use families::{AtomicOp, Compare, CompareType, CompareUnit, Predicate};
pub use features::Features;
pub use file::{PerFile, RegFile};
pub use format::{Format, Unit};
pub use gcnc_units::{Align, NumberFormat};
pub use generation::{Generation, Vop3Numbers};
pub use info::{MatrixShape, Narrow, OpcodeInfo};
pub use inst::{Issue, MachineInst, Operand};
pub use legality::{IllegalUse, Source, Violation};
pub use limits::{CacheRules, OffsetRange, OffsetRanges, Scope, ScopeRule};
pub use matrix::MatrixPipe;
pub use modifiers::{
    CachePolicy, Control, Dpp16, ExportTarget, Flags, Form, ImageDim, IndexMode, Mfma, Modifiers, OutputScale, Sdwa,
    SdwaSelect, SdwaUnused,
};
pub use occupancy::first_agpr;
pub use opcode::Opcode;
pub use operand_info::{OperandClass, OperandInfo, Role, ValueType, Width};
pub use processor::Processor;
pub use reg::{Reg, RegRange};
pub use regset::{RegMask, RegSet};
pub use target::{Os, Setting, Target, TargetError};
pub use waits::{BitField, Counter, WaitLayout, Waitcnt, depctr, hwreg};
pub use wave::WaveSize;
