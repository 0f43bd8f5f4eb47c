//! Runs an [`Operation`] in every active lane: gathers and modifies the sources, computes, and scatters the results.

use gcnc_target::{
    Control, Features, Flags, Format, Implicit, MachineInst, Modifiers, Opcode, Operand, OperandInfo, OutputScale, Reg,
    RegRange, Sdwa, SdwaSelect, SdwaUnused, Target, Unit, ValueType,
};

use super::Executor;
use super::cross_lane::Shuffle;
use crate::float::{self, Float, Mode};
use crate::garbage;
use crate::operations::{self, HostOperation, Operation, format_of, saturate, signed};
use crate::registers::{MAX_LANES, has_bit, lanes_of};

/// A value for each lane.
pub type LaneValues = [u64; MAX_LANES];

#[derive(Clone, Copy)]
pub struct Lanewise {
    operation: Operation,
    host: Option<HostOperation>,
    format: float::Format,
    /// It runs once, on scalar registers, whatever EXEC is.
    scalar: bool,
    /// The minimum and maximum of some processors never flush denormals.
    keeps_denormals: bool,
}

struct Results {
    values: LaneValues,
    /// A compare's outcome, or the carry.
    mask: u64,
    lanes: u64,
}

impl Lanewise {
    pub fn of(inst: &MachineInst, target: &Target) -> Option<Self> {
        use Opcode::*;
        let (opcode, info) = (inst.opcode, inst.opcode.info());
        let has_floats = info.defs.iter().chain(info.uses).any(|operand| operand.ty.is_float());
        let is_plain_valu = info.format == Format::Valu || matches!(opcode, VAccvgprReadB32 | VAccvgprWriteB32);
        if !(is_plain_valu || info.unit() == Unit::Salu && has_floats) {
            return None;
        }
        let orders = matches!(
            opcode,
            VMinF32 | VMaxF32 | VMinF64 | VMaxF64 | VMin3F32 | VMax3F32 | VMed3F32 | VMinF16 | VMaxF16
        );
        Some(Self {
            operation: Operation::of(opcode)?,
            host: operations::on_host(opcode),
            format: operations::working_format(opcode),
            scalar: info.uses.iter().all(|operand| !operand.class.allows_vgpr() && !operand.class.allows_agpr()),
            keeps_denormals: orders && !target.has(Features::MIN_MAX_DENORM_MODES),
        })
    }
}

impl Executor<'_, '_> {
    pub(super) fn lanewise(&mut self, inst: &MachineInst, lanewise: &Lanewise) {
        let mut results = Results::EMPTY;
        self.compute(inst, lanewise, &mut results);
        self.commit(inst, &results);
    }

    /// Both halves read before either writes.
    pub(super) fn dual(&mut self, first: (&MachineInst, &Lanewise), second: (&MachineInst, &Lanewise)) {
        let mut results = [Results::EMPTY; 2];
        self.compute(first.0, first.1, &mut results[0]);
        self.compute(second.0, second.1, &mut results[1]);
        self.commit(first.0, &results[0]);
        self.commit(second.0, &results[1]);
    }

    fn compute(&self, inst: &MachineInst, lanewise: &Lanewise, results: &mut Results) {
        let info = inst.opcode.info();
        let mut sources = [[0; MAX_LANES]; 3];
        let mut lanes = if lanewise.scalar { 1 } else { self.registers.exec() };
        let count = (u64::BITS - lanes.leading_zeros()) as usize;
        for (index, (values, described)) in sources.iter_mut().zip(info.uses).enumerate() {
            self.gather(inst.uses[index], described.ty, values);
            if index == 0 && inst.modifiers.is_dpp() {
                lanes = Shuffle::new(inst.modifiers.control, lanes).apply(values);
            }
            modify_source(inst, index, described, &mut values[..count]);
        }

        let mode = self.registers.mode();
        let mut float = mode.float(lanewise.format);
        if lanewise.keeps_denormals {
            float = float.flushing(false);
        }
        results.lanes = lanes;
        self.apply_errata(inst.opcode, float, &mut sources[0]);
        self.operate(inst, lanewise, float, &sources, results);
        if inst.opcode == Opcode::VDivScaleF64 && self.target.has(Features::DIV_SCALE_FLAG_BUG) {
            results.mask = u64::from(garbage::word(0, 0)) & lanes;
        }
        let values = &mut results.values[..count];
        match info.defs.first().map(|def| (def.ty, format_of(def.ty))) {
            Some((ValueType::PackedF16, _)) => values.iter_mut().for_each(|pair| {
                let mut halves = [*pair & 0xffff, *pair >> 16 & 0xffff];
                modify_result(inst.modifiers, mode, float::Format::Half, &mut halves);
                *pair = halves[0] | halves[1] << 16;
            }),
            Some((ty, Some(format))) if ty != ValueType::PackedBf16 => {
                modify_result(inst.modifiers, mode, format, values)
            }
            _ => {}
        }
    }

    pub(super) fn gather(&self, operand: Operand, ty: ValueType, values: &mut LaneValues) {
        let registers = &*self.registers;
        let values = &mut values[..registers.lanes()];
        match operand {
            Operand::Reg(RegRange { first, dwords }) if !first.is_scalar() => {
                values.iter_mut().zip(registers.vector(first)).for_each(|(value, &word)| *value = word.into());
                if dwords > 1 {
                    let high = registers.vector(first.offset(1));
                    values.iter_mut().zip(high).for_each(|(value, &word)| *value |= u64::from(word) << 32);
                }
            }
            _ if ty == ValueType::LaneMask => {
                let mask = registers.uniform(operand);
                values.iter_mut().enumerate().for_each(|(lane, value)| *value = (mask >> lane) & 1);
            }
            _ if ty.bits() == 64 => values.fill(registers.uniform(operand)),
            _ => values.fill(registers.uniform(operand) & 0xffff_ffff),
        }
    }

    /// Some processors take an angle beyond 256 turns for 0.
    fn apply_errata(&self, opcode: Opcode, float: Float, first_source: &mut LaneValues) {
        if matches!(opcode, Opcode::VSinF32 | Opcode::VCosF32 | Opcode::VSinF16 | Opcode::VCosF16)
            && self.target.has(Features::TRIG_NEEDS_FRACT)
        {
            let is_beyond = |angle: &&mut u64| float.format.is_finite(**angle) && float.value(**angle).abs() > 256.0;
            first_source.iter_mut().filter(is_beyond).for_each(|angle| *angle = 0);
        }
    }

    fn operate(
        &self,
        inst: &MachineInst,
        &Lanewise { operation, host, .. }: &Lanewise,
        float: Float,
        [a, b, c]: &[LaneValues; 3],
        results: &mut Results,
    ) {
        let result_type = inst.opcode.info().defs.first().map_or(ValueType::B32, |def| def.ty);
        let (bits, clamp) = (result_type.bits(), inst.modifiers.has(Flags::CLAMP));
        let fit = |exact: i128, signed| if clamp { saturate(exact, bits, signed) as u64 } else { exact as u64 };
        let narrow = |lane: usize| (a[lane] as u32, b[lane] as u32, c[lane] as u32);
        match operation {
            Operation::Bits(function) => results.fill(|lane| {
                let (a, b, c) = narrow(lane);
                (function(a, b, c).into(), false)
            }),
            Operation::TruthTable => results.fill(|lane| {
                let Control::TruthTable(table) = inst.modifiers.control else { return (0, false) };
                let term = |row: usize| {
                    [c, b, a].iter().enumerate().fold(u64::MAX, |all, (bit, source)| {
                        all & if has_bit(row as u64, bit) { source[lane] } else { !source[lane] }
                    })
                };
                ((0..8).filter(|&row| has_bit(table, row)).fold(0, |any, row| any | term(row)), false)
            }),
            Operation::Wide(function) => results.fill(|lane| (function(a[lane], b[lane], c[lane]), false)),
            Operation::Unsigned(function) | Operation::Signed(function) => results.fill(|lane| {
                let (a, b, c) = narrow(lane);
                (fit(function(a, b, c).into(), matches!(operation, Operation::Signed(_))), false)
            }),
            Operation::Carrying { signed, exact } => results.fill(|lane| {
                let exact = exact(a[lane], b[lane], c[lane]);
                (fit(exact, signed), has_bit((exact >> bits) as u64, 0))
            }),
            Operation::LanesBelow { first_lane } => results
                .fill(|lane| (u64::from(((a[lane] << first_lane) & ((1 << lane) - 1)).count_ones()) + b[lane], false)),
            Operation::Float(function) if let Some(host) = host.filter(|_| float.is_host_default()) => {
                results.fill(|lane| {
                    let [x, y, z] = [a[lane], b[lane], c[lane]].map(|bits| f32::from_bits(bits as u32));
                    let result = host(x, y, z);
                    (
                        if result.is_nan() {
                            function(float, a[lane], b[lane], c[lane])
                        } else {
                            result.to_bits().into()
                        },
                        false,
                    )
                })
            }
            Operation::Float(function) => results.fill(|lane| (function(float, a[lane], b[lane], c[lane]), false)),
            Operation::Convert => {
                let to = self.registers.mode().float(format_of(result_type).unwrap_or(float.format));
                results.fill(|lane| (to.convert(float, a[lane]), false));
            }
            Operation::DivScale => results.fill(|lane| float.div_scale(a[lane], b[lane], c[lane])),
            Operation::DivFmas => {
                let vcc = self.registers.mask(Reg::VCC_LO);
                results.fill(|lane| (float.div_fmas(a[lane], b[lane], c[lane], has_bit(vcc, lane)), false));
            }
            Operation::Compare(compare) => {
                results.fill(|lane| (0, operations::compare(compare, float, a[lane], b[lane])))
            }
            Operation::Class => results.fill(|lane| (0, float.format.class(a[lane]) & b[lane] != 0)),
        }
    }

    fn commit(&mut self, inst: &MachineInst, results: &Results) {
        let info = inst.opcode.info();
        for (&def, described) in inst.defs.iter().zip(info.defs) {
            match def {
                _ if described.ty == ValueType::LaneMask => self.registers.set_uniform(def, results.mask),
                Operand::Reg(range) if !range.first.is_scalar() => {
                    let mut placement = placement(inst, described.ty);
                    let is_sdwa = matches!(inst.modifiers.control, Control::Sdwa(_));
                    if self.target.has(Features::CLEARS_HIGH_HALF)
                        && !is_sdwa
                        && !self.target.supports_op_sel(inst.opcode)
                    {
                        placement.preserves = false;
                    }
                    self.scatter(range, placement, &results.values, results.lanes);
                }
                _ => self.registers.set_uniform(def, described.ty.zero_extend(results.values[0] as i64)),
            }
        }
        if info.writes.contains(Implicit::EXEC) {
            self.registers.set_mask(Reg::EXEC_LO, results.mask);
        } else if info.writes.contains(Implicit::SCC) {
            self.registers.set_scc(results.mask != 0);
        }
    }

    pub(super) fn scatter(&mut self, range: RegRange, placement: Placement, values: &LaneValues, lanes: u64) {
        let Placement { shift, bits, sign_extends, preserves } = placement;
        // Without 16-bit instructions, a conversion to half precision writes the whole register.
        let preserves = preserves && self.target.has(Features::INSTS_16_BIT);
        let field = u32::MAX >> (32 - bits) << shift;
        let is_plain = bits == 32 && lanes == self.registers.all_lanes();
        let row = self.registers.vector_mut(range.first);
        if is_plain {
            row.iter_mut()
                .zip(values)
                .take(lanes.count_ones() as usize)
                .for_each(|(word, &value)| *word = value as u32);
        }
        for lane in lanes_of(if is_plain { 0 } else { lanes }) {
            let value = values[lane] as u32;
            row[lane] = match (preserves, sign_extends) {
                (true, _) => row[lane] & !field | (value << shift) & field,
                (_, true) => (signed(value, bits) as u32) << shift,
                _ => (value << shift) & field,
            };
        }
        if range.dwords > 1 {
            let row = self.registers.vector_mut(range.first.offset(1));
            lanes_of(lanes).for_each(|lane| row[lane] = (values[lane] >> 32) as u32);
        }
    }
}

impl Results {
    const EMPTY: Self = Self { values: [0; MAX_LANES], mask: 0, lanes: 0 };

    #[inline]
    fn fill(&mut self, compute: impl Fn(usize) -> (u64, bool)) {
        let mut mask = 0;
        for lane in lanes_of(self.lanes) {
            let (value, flag) = compute(lane);
            self.values[lane] = value;
            mask |= u64::from(flag) << lane;
        }
        self.mask = mask;
    }
}

/// The part of its first register that a result goes to, and what becomes of the rest.
#[derive(Clone, Copy)]
pub struct Placement {
    shift: u32,
    bits: u32,
    sign_extends: bool,
    preserves: bool,
}

impl Placement {
    pub const WHOLE: Self = Self { shift: 0, bits: 32, sign_extends: false, preserves: false };

    pub fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16, sign_extends: false, preserves: true }
    }
}

fn placement(inst: &MachineInst, ty: ValueType) -> Placement {
    match inst.modifiers.control {
        Control::Sdwa(Sdwa { dst, dst_unused, .. }) => {
            let (shift, bits) = selected(dst);
            let (sign_extends, preserves) = (dst_unused == SdwaUnused::SignExtend, dst_unused == SdwaUnused::Preserve);
            Placement { shift, bits: bits.min(ty.bits()), sign_extends, preserves: preserves && bits < 32 }
        }
        _ if ty.is_16_bit() => Placement::half(inst.modifiers.op_sel & Modifiers::OP_SEL_DST != 0),
        _ => Placement::WHOLE,
    }
}

/// The shift and the width of the selected part.
fn selected(select: SdwaSelect) -> (u32, u32) {
    [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize]
}

fn modify_source(inst: &MachineInst, index: usize, described: &OperandInfo, values: &mut [u64]) {
    let Modifiers { neg, abs, mut op_sel, control, .. } = inst.modifiers;
    if let (Control::Sdwa(sdwa), 0 | 1) = (control, index) {
        let (shift, bits) = selected(sdwa.src[index]);
        let kept = u64::MAX >> if has_bit(sdwa.sext, index) { 32 } else { 64 - bits };
        values.iter_mut().for_each(|value| *value = signed(*value >> shift, bits) as u64 & kept);
    }
    if described.ty.is_16_bit() {
        // An accumulator lies in the half that the result goes to.
        if described.role == gcnc_target::Role::Old && op_sel & Modifiers::OP_SEL_DST != 0
            || inst.opcode == Opcode::SCvtHiF32F16
        {
            op_sel |= 1 << index;
        }
        let shift = if has_bit(op_sel, index) { 16 } else { 0 };
        values.iter_mut().for_each(|value| *value = (*value >> shift) & 0xffff);
    }
    if has_bit(neg | abs, index) {
        let sign = if matches!(described.ty, ValueType::PackedF16 | ValueType::PackedBf16) {
            0x8000_8000
        } else {
            1 << (described.ty.bits() - 1)
        };
        let [cleared, flipped] = [abs, neg].map(|flags| if has_bit(flags, index) { sign } else { 0 });
        values.iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
    }
}

/// The output scale works only outside IEEE mode, and while denormal results are flushed.
pub fn modify_result(modifiers: Modifiers, mode: Mode, format: float::Format, values: &mut [u64]) {
    if modifiers.omod != OutputScale::None {
        let float = mode.float(format);
        let power = [0, 1, 2, -1][modifiers.omod as usize];
        if float.flush_results && !float.ieee {
            values.iter_mut().for_each(|value| *value = float.add(float.ldexp(*value, power), 0));
        }
    }
    if modifiers.has(Flags::CLAMP) {
        values
            .iter_mut()
            .for_each(|value| *value = mode.float(format).saturate(*value, mode.0 & Mode::DX10_CLAMP != 0));
    }
}
