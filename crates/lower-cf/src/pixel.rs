//! Helper lanes and kills.
//!
//! A shader that takes derivatives starts in whole-quad mode, and leaves it for good at the first place outside all
//! loops and divergent regions that comes after the last of them. Until then, what helper lanes must not do runs in a
//! section of its own. The *live mask* holds the lanes that are neither helpers nor killed, waiting ones included.
//!
//! ```text
//! Kill c    =>    dying = exec & !c;  exec &= c;  live &= !dying;  s_cbranch_scc0 early_exit
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gcnc_graph::{Cfg, DominanceFrontiers, DominatorTree};
use gcnc_mir::{Block, Convention, Function, Inst, InstFlags, MemorySpace, Op, Operand, Pseudo, RegOperand};
use gcnc_target::{Control, Effects, ExportTarget, Features, Flags, Modifiers, Opcode, Unit};

use crate::masks::{MaskOp, body_start, branch, copy, new_mask, rename_predecessors, result_of, set_origins};
use crate::modes::{Emitter, Mode, StrictModes, reads_parameters};
use crate::nesting::Nesting;

pub(crate) fn is_relevant(function: &Function, inst: &Inst) -> bool {
    is_kill(inst) || reads_live_mask(inst) || inst.is(Pseudo::SoftWqm) || needs_quads(function, inst)
}

fn is_kill(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pseudo(Pseudo::Kill | Pseudo::Demote))
}

fn reads_live_mask(inst: &Inst) -> bool {
    matches!(inst.op, Op::Pseudo(Pseudo::LiveMask | Pseudo::InitialLiveMask))
}

fn is_pixel_shader(function: &Function) -> bool {
    matches!(function.convention, Convention::PixelShader { .. })
}

fn needs_quads(function: &Function, inst: &Inst) -> bool {
    inst.is(Pseudo::Wqm)
        || (is_pixel_shader(function)
            && (inst.flags.contains(InstFlags::NEEDS_WQM) || inst.has(Effects::WHOLE_QUAD))
            && !reads_parameters(inst))
}

/// A helper lane keeps its private memory, and must touch no other.
fn needs_exact(inst: &Inst) -> bool {
    inst.flags.contains(InstFlags::NEEDS_EXACT)
        || inst.unit() == Some(Unit::Export)
        || inst.is(Pseudo::Call)
        || (inst.opcode().is_some() && inst.has(Effects::STORE) && inst.memory.space != MemorySpace::Scratch)
}

pub(crate) fn lower(function: &mut Function) {
    let nesting = Nesting::new(function);
    let quads_end = find_end_of_quads(function, &nesting);
    let kills_while_lanes_wait =
        |&block: &Block| nesting.has_waiting_lanes(block) && function.blocks[block].insts.iter().any(is_kill);
    let tracks_live_lanes = quads_end.is_some()
        || function.insts().any(reads_live_mask)
        || (is_pixel_shader(function) && function.layout.iter().any(kills_while_lanes_wait));

    let successors = |block: Block| function.blocks[block].successors.iter().copied();
    let cfg = Cfg::new(function.blocks.len(), function.layout.iter().copied(), successors);
    let dominators = DominatorTree::new(&cfg);
    let killers = function.layout.iter().copied().filter(|&block| function.blocks[block].insts.iter().any(is_kill));
    let joins = DominanceFrontiers::new(&cfg, &dominators).iterated(killers.filter(|_| tracks_live_lanes));
    let mut phis = SecondaryMap::<Block, Option<RegOperand>>::new();
    joins.iter().for_each(|&join| phis[join] = Some(new_mask(function)));

    let initial = tracks_live_lanes.then(|| new_mask(function));
    let mut lowering =
        Lowering { strict: StrictModes::new(function), initial, live: initial, in_quads: false, early_exit: None };
    let mut live_out = SecondaryMap::<Block, Option<RegOperand>>::new();
    let mut last_pieces = SecondaryMap::<Block, PackedOption<Block>>::new();
    let mut ends_in_quads = SecondaryMap::<Block, bool>::new();
    for (position, block) in std::mem::take(&mut function.layout).into_iter().enumerate() {
        let inherited = dominators.immediate_dominator(block).map_or(initial, |above| live_out[above]);
        lowering.live = phis[block].or(inherited);
        lowering.in_quads = cfg.predecessors(block).iter().any(|&from| ends_in_quads[from]);
        let insts = &function.blocks[block].insts;
        let events = Events {
            start: (position == 0).then(|| start_of_shader(function, insts)),
            uses_quads: quads_end.is_some(),
            leave_quads: quads_end.and_then(|end| end.index_in(position, insts)),
        };
        last_pieces[block] = lowering.lower_block(function, block, &events).into();
        (live_out[block], ends_in_quads[block]) = (lowering.live, lowering.in_quads);
    }

    for join in joins {
        let inputs = cfg.predecessors(join).iter().flat_map(|&from| [mask(live_out[from]), from.into()]);
        let result = phis[join].map(|phi| phi.def().into());
        function.blocks[join].insts.insert(0, Inst::new(Pseudo::Phi, result.into_iter().chain(inputs)));
    }
    if let Some(exit) = lowering.early_exit {
        rename_predecessors(function, |block| last_pieces[block].unwrap());
        fill_early_exit(function, exit, quads_end.is_some());
    }
}

fn mask(live: Option<RegOperand>) -> Operand {
    live.map_or(Operand::Off, Operand::from)
}

/// A place in the layout.
#[derive(Clone, Copy)]
struct Point {
    position: usize,
    index: usize,
}

impl Point {
    /// The first index of a block's instructions that is not before this point.
    fn index_in(self, position: usize, insts: &[Inst]) -> Option<usize> {
        let index = if position == self.position { self.index } else { 0 };
        (position >= self.position).then(|| index.max(body_start(insts)))
    }
}

/// Where whole-quad mode ends, if it starts.
fn find_end_of_quads(function: &Function, nesting: &Nesting) -> Option<Point> {
    function.insts().find(|inst| needs_quads(function, inst))?;
    let (block, last) = function.layout.iter().rev().find_map(|&block| {
        let wants_quads = |inst: &Inst| needs_quads(function, inst) || inst.is(Pseudo::SoftWqm);
        Some((block, function.blocks[block].insts.iter().rposition(wants_quads)?))
    })?;
    let position = nesting.next_outside(nesting.position(block));
    Some(Point { position, index: if position == nesting.position(block) { last + 1 } else { 0 } })
}

/// The index in the entry block from which EXEC holds the lanes that were launched. A shader may set it itself.
fn start_of_shader(function: &Function, insts: &[Inst]) -> usize {
    let opening = insts.iter().take_while(|inst| !is_relevant(function, inst) && !inst.is_terminator());
    let sets_up = |inst: &Inst| {
        inst.is(Pseudo::Entry)
            || (inst.explicit_defs().iter().filter_map(Operand::reg)).any(|def| def.read() == function.exec())
    };
    opening.enumerate().filter(|(_, inst)| sets_up(inst)).last().map_or(0, |(index, _)| index + 1)
}

/// What happens in a block besides its instructions, by the index of the one that it precedes.
struct Events {
    start: Option<usize>,
    uses_quads: bool,
    leave_quads: Option<usize>,
}

struct Lowering {
    strict: StrictModes,
    /// The live mask at the start and now. Absent where EXEC says it all.
    initial: Option<RegOperand>,
    live: Option<RegOperand>,
    in_quads: bool,
    early_exit: Option<Block>,
}

impl Lowering {
    /// Puts `block` in the layout, cut after each kill, and returns its last piece.
    fn lower_block(&mut self, function: &mut Function, block: Block, events: &Events) -> Block {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let is_scc_live = scc_liveness(function, &insts);
        let mut out = Emitter::new(block);
        for (index, inst) in insts.into_iter().enumerate() {
            out.is_scc_live = is_scc_live[index];
            if events.start == Some(index) {
                self.start(function, &mut out, events.uses_quads);
            }
            let returns = matches!(inst.op, Op::Pseudo(Pseudo::Return | Pseudo::ReturnToEpilogue | Pseudo::TailCall));
            if self.in_quads && (returns || events.leave_quads == Some(index)) {
                out.switch_to(function, Mode::Plain, Operand::Off);
                let leave = MaskOp::And.update_exec(function, mask(self.live));
                out.keeping_scc(function, [leave]);
                self.in_quads = false;
            }
            self.lower_inst(function, &mut out, inst);
        }
        out.switch_to(function, Mode::Plain, Operand::Off);
        function.blocks[out.block].insts = out.insts;
        function.layout.push(out.block);
        out.block
    }

    fn start(&mut self, function: &mut Function, out: &mut Emitter, uses_quads: bool) {
        let exec = function.exec();
        out.switch_to(function, Mode::Plain, Operand::Off);
        out.insts.extend(self.initial.map(|initial| copy(initial, exec.into())));
        if uses_quads {
            let widen = MaskOp::WholeQuads.inst(function, exec, [exec.into()]);
            out.keeping_scc(function, [widen]);
            self.in_quads = true;
        }
    }

    fn lower_inst(&mut self, function: &mut Function, out: &mut Emitter, mut inst: Inst) {
        let mode = match self.strict.of(&inst) {
            Mode::Plain if self.in_quads && needs_exact(&inst) => Mode::Exact,
            mode => mode,
        };
        if function.reads_exec(&inst) || function.writes_exec(&inst) || inst.is_terminator() {
            out.switch_to(function, mode, mask(self.live));
        }
        if mode >= Mode::StrictQuads && inst.defs().any(|def| function.bank(def) == gcnc_mir::Bank::Vector) {
            inst.flags |= InstFlags::WHOLE_WAVE;
        }
        match inst.op {
            Op::Pseudo(Pseudo::Kill | Pseudo::Demote) => return self.kill(function, out, &inst),
            Op::Pseudo(Pseudo::SetInactive) => return out.set_inactive(function, &inst),
            Op::Pseudo(Pseudo::LiveMask) => inst = copy(result_of(&inst), mask(self.live)),
            Op::Pseudo(Pseudo::InitialLiveMask) => inst = copy(result_of(&inst), mask(self.initial)),
            Op::Pseudo(Pseudo::Wqm | Pseudo::SoftWqm | Pseudo::StrictWqm | Pseudo::Wwm) => {
                inst.op = Pseudo::Copy.into()
            }
            _ => {}
        }
        out.insts.push(inst);
    }

    /// A kill is known to write SCC, so none is live here.
    fn kill(&mut self, function: &mut Function, out: &mut Emitter, inst: &Inst) {
        let (survivors, exec, first) = (inst.operands[0], function.exec(), out.insts.len());
        if survivors == Operand::Imm(-1) {
            return;
        }
        let keeps_helpers = self.in_quads && inst.is(Pseudo::Demote);
        let narrow = (!keeps_helpers).then(|| match survivors {
            Operand::Imm(0) => MaskOp::Move.inst(function, exec, [survivors]),
            _ => MaskOp::And.update_exec(function, survivors),
        });
        // The branch reads the SCC of the last of these, and a move leaves SCC alone.
        match self.live {
            None => out.insts.extend(narrow),
            Some(live) if survivors == Operand::Imm(0) => {
                self.remove_from_live(function, out, live, exec);
                out.insts.extend(narrow);
            }
            Some(live) => {
                let dying = new_mask(function);
                out.insts.push(MaskOp::AndNot.inst(function, dying, [exec.into(), survivors]));
                out.insts.extend(narrow);
                self.remove_from_live(function, out, live, dying);
            }
        }
        set_origins(&mut out.insts, first, inst.origin);
        // Other shaders have messages to send even without lanes.
        if is_pixel_shader(function) {
            let if_none_left = if self.live.is_some() { Opcode::SCbranchScc0 } else { Opcode::SCbranchExecz };
            self.branch_to_early_exit(function, out, if_none_left);
        }
        if keeps_helpers {
            let quads = new_mask(function);
            out.insts.push(MaskOp::WholeQuads.inst(function, quads, [mask(self.live)]));
            out.insts.push(MaskOp::And.update_exec(function, quads.into()));
        }
    }

    fn remove_from_live(&mut self, function: &mut Function, out: &mut Emitter, live: RegOperand, dying: RegOperand) {
        let remaining = new_mask(function);
        out.insts.push(MaskOp::AndNot.inst(function, remaining, [live.into(), dying.into()]));
        self.live = Some(remaining);
    }

    fn branch_to_early_exit(&mut self, function: &mut Function, out: &mut Emitter, opcode: Opcode) {
        let exit = *self.early_exit.get_or_insert_with(|| function.new_block());
        let tail = function.new_block();
        let mut head = std::mem::replace(out, Emitter::new(tail));
        head.insts.extend([branch(opcode, exit), branch(Opcode::SBranch, tail)]);
        let data = &mut function.blocks[head.block];
        data.insts = head.insts;
        function.blocks[tail].successors = std::mem::replace(&mut data.successors, [tail, exit].into());
        function.layout.push(head.block);
    }
}

/// Whether SCC holds a needed value before each of `insts`.
fn scc_liveness(function: &Function, insts: &[Inst]) -> Vec<bool> {
    let mut is_live = vec![false; insts.len() + 1];
    for (index, inst) in insts.iter().enumerate().rev() {
        is_live[index] = function.reads_scc(inst) || (is_live[index + 1] && !function.writes_scc(inst));
    }
    is_live
}

/// Ends a wave whose lanes are all killed, with the export that the hardware waits for.
fn fill_early_exit(function: &mut Function, exit: Block, may_have_helpers: bool) {
    let Convention::PixelShader { exports_colour, exports_depth } = function.convention else { return };
    let mut insts = Vec::new();
    if exports_colour || exports_depth || function.target.has(Features::PIXEL_EXPORT_REQUIRED) {
        if may_have_helpers {
            insts.push(MaskOp::Move.inst(function, function.exec(), [Operand::Imm(0)]));
        }
        let (target, flags) = match function.target.has(Features::LEGACY_EXPORTS) {
            true => (ExportTarget::NULL, Flags::DONE | Flags::VM),
            false if exports_colour => (ExportTarget::MRT0, Flags::DONE),
            false => (ExportTarget::MRTZ, Flags::DONE),
        };
        let mods = Modifiers { flags, ..Modifiers::with_control(Control::Export { target, enable: 0 }) };
        insts.push(Inst::new(Opcode::Exp, [Operand::Off; 4]).with_mods(mods));
    }
    insts.push(Inst::new(Opcode::SEndpgm, []));
    function.blocks[exit].insts = insts;
    function.layout.push(exit);
}
