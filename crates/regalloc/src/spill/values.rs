//! What the spiller knows of each value before it starts: where it is read next, and how it can be had again.

use cranelift_entity::{EntityRef, PrimaryMap};
use gcnc_graph::Groups;
use gcnc_mir::ssa::{Cell, Liveness, Point, Position};
use gcnc_mir::{Function, Inst, InstFlags, Op, Operand, Pseudo, RegFlags, RegOperand, VReg};
use gcnc_target::{Effects, Modifiers, Opcode, RegFile};

use crate::liveness::{constant_dword, moved_constant};

/// Leaving a loop counts as this many instructions, so values that only pass through it are evicted first.
const LOOP_EXIT: u32 = 1 << 20;
/// No search goes through more loops around a block than this.
pub const MAX_LOOPS: usize = 16;

/// How a value that was evicted comes back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recipe {
    Load,
    Constant(i32),
    /// By running its definition again, if the sources are at hand, and else by a load.
    Recompute,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub vreg: VReg,
    pub offset: u8,
    pub recipe: Recipe,
    /// Whether it is of the file being spilled, and is neither whole-wave nor in memory already.
    pub is_candidate: bool,
    /// Evicted only when nothing else is left.
    pub is_anchored: bool,
}

impl Value {
    /// The dword as its definition names it.
    pub fn original(&self) -> RegOperand {
        RegOperand::virt(self.vreg, 1).part(self.offset, 1)
    }
}

pub struct Values<'a> {
    pub liveness: &'a Liveness,
    pub file: RegFile,
    pub of: PrimaryMap<Cell, Value>,
    /// In order. A PHI reads at the last point of the block that its input comes from.
    uses: Groups<Cell, Point>,
}

impl<'a> Values<'a> {
    pub fn new(function: &Function, liveness: &'a Liveness, file: RegFile) -> Self {
        let mut of = PrimaryMap::with_capacity(liveness.lives.len());
        for (vreg, class) in &function.vregs {
            for offset in 0..class.dwords {
                let is_whole_wave = liveness.lives[of.next_key()].is_whole_wave;
                let is_candidate = class.file == file && !is_whole_wave && !function.spilled.contains(vreg);
                of.push(Value { vreg, offset, recipe: Recipe::Load, is_candidate, is_anchored: false });
            }
        }
        let mut values = Self { liveness, file, of, uses: Groups::new(0, &[]) };
        let mut uses = Vec::new();
        for (position, span) in liveness.spans.iter().enumerate() {
            let data = &function.blocks[span.block];
            for (point, inst) in (span.points.start + 1..).zip(&data.insts) {
                values.note_uses(inst, point, &mut uses);
                values.note_anchors(inst, Position::new(position));
                values.note_recipes(inst);
            }
        }
        uses.sort_unstable();
        values.uses = Groups::new(values.of.len(), &uses);
        values
    }

    /// The candidates among the dwords of `reg`.
    pub fn cells(&self, reg: RegOperand) -> impl Iterator<Item = Cell> + Clone {
        let is_undefined = reg.flags.contains(RegFlags::UNDEF);
        self.liveness.cells.of(reg).filter(move |&cell| !is_undefined && self.of[cell].is_candidate)
    }

    pub fn definition<'f>(&self, function: &'f Function, cell: Cell) -> &'f Inst {
        let life = &self.liveness.lives[cell];
        let span = &self.liveness.spans[life.home.index()];
        &function.blocks[span.block].insts[(life.start - span.points.start - 1) as usize]
    }

    /// When `cell` is next read after `now`, on the way round the loops that `block` is in.
    pub fn next_use(&self, cell: Cell, block: Position, now: Point) -> u32 {
        let uses = &self.uses[cell];
        let first_from = |point| uses.get(uses.partition_point(|&it| it < point)).copied();
        let ahead = first_from(now + 1);
        let mut penalty = 0;
        for around in self.liveness.flow.loops_around(block).take(MAX_LOOPS) {
            let (start, end) = (self.liveness.points(around.header).start, self.liveness.points(around.last).end);
            if ahead.is_some_and(|ahead| ahead < end) {
                break;
            }
            let is_invariant = self.liveness.lives[cell].start < start;
            if let Some(behind) = first_from(start).filter(|&it| is_invariant && it < end) {
                return penalty + end + (behind - start);
            }
            penalty += LOOP_EXIT;
        }
        ahead.map_or(u32::MAX, |ahead| ahead + penalty)
    }

    fn note_uses(&self, inst: &Inst, point: Point, uses: &mut Vec<(Cell, Point)>) {
        if !inst.is(Pseudo::Phi) {
            return uses.extend(inst.uses().flat_map(|reg| self.cells(reg)).map(|cell| (cell, point)));
        }
        for (value, from) in inst.phi_inputs().filter_map(|(value, from)| Some((value.reg()?, from))) {
            let last = self.liveness.points(self.liveness.flow.position(from)).end - 1;
            uses.extend(self.cells(value).map(|cell| (cell, last)));
        }
    }

    /// A reload fills only the active lanes, though a matrix product runs with all of them. And liveness recognises
    /// the two sides of a branch by the mask that joins them.
    fn note_anchors(&mut self, inst: &Inst, block: Position) {
        let sees_inactive_lanes = self.file.is_per_lane() && inst.reads_across_lanes() && !inst.has(Effects::MATRIX);
        let starts_else = inst.flags.contains(InstFlags::RESTORES_EXEC) && inst.defs().any(|def| def.vreg().is_some());
        if sees_inactive_lanes || starts_else {
            for cell in inst.uses().flat_map(|reg| self.liveness.cells.of(reg)) {
                self.of[cell].is_anchored |= self.liveness.lives[cell].home != block;
            }
        }
    }

    fn note_recipes(&mut self, inst: &Inst) {
        let Some(result) = inst.defs().next().filter(|&def| self.cells(def).next().is_some()) else { return };
        let mut cells = self.liveness.cells.of(result);
        if let Some(bits) = moved_constant(inst) {
            cells
                .enumerate()
                .for_each(|(index, cell)| self.of[cell].recipe = Recipe::Constant(constant_dword(bits, index)));
        } else if is_copy(inst) {
            for &source in inst.sources() {
                let dwords = inst.copied_dwords(source);
                for (index, cell) in cells.by_ref().take(dwords.into()).enumerate() {
                    self.of[cell].recipe = self.copied_constant(source, index).map_or(Recipe::Load, Recipe::Constant);
                }
            }
        } else if is_cheap(inst) {
            cells.for_each(|cell| self.of[cell].recipe = Recipe::Recompute);
        }
    }

    /// Any constant will do for an undefined dword.
    fn copied_constant(&self, source: Operand, index: usize) -> Option<i32> {
        match source {
            Operand::Imm(bits) => Some(constant_dword(bits, index)),
            Operand::Undef { .. } => Some(0),
            _ => match self.of[self.liveness.cells.of(source.reg()?).nth(index)?].recipe {
                Recipe::Constant(bits) => Some(bits),
                Recipe::Load | Recipe::Recompute => None,
            },
        }
    }
}

/// Whether `inst` becomes moves, which can read a slot or a constant as well as a register.
pub fn is_copy(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pseudo(Pseudo::Copy | Pseudo::RegSequence))
        && inst.regs().all(|reg| !reg.is_implicit() && reg.fixed.is_none())
        && inst.defs().all(|def| def.vreg().is_some())
}

/// The arithmetic of addresses: full rate, and free of the mode and of SCC.
fn is_cheap(inst: &Inst) -> bool {
    use Opcode::*;
    let is_arithmetic = matches!(
        inst.opcode(),
        Some(
            VMovB32
                | VAddNcU32
                | VSubNcU32
                | VSubrevNcU32
                | VAndB32
                | VOrB32
                | VXorB32
                | VLshlrevB32
                | VLshrrevB32
                | VAshrrevI32
                | VBfeU32
                | VLshlAddU32
                | VAddLshlU32
                | VLshlOrB32
                | VAndOrB32
                | VAdd3U32
                | VOr3B32
                | VXadU32
                | VMulU32U24
                | VMadU32U24
        )
    );
    is_arithmetic
        && inst.mods == Modifiers::default()
        && inst.regs().all(|reg| reg.vreg().is_some() && reg.fixed.is_none())
}
