//! Writes a [`Plan`] into the function: stores, reloads as new values, and PHIs where a value's names meet.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use gcnc_mir::ssa::{Cell, Position};
use gcnc_mir::{Function, Inst, InstFlags, Loc, Operand, Pseudo, RegClass, RegOperand, Register, VReg};
use gcnc_target::Effects;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::plan::{Fetch, Plan, Route};
use super::stores::Site;
use super::values::{Recipe, Values, is_copy};

/// The new names of the cells that have one, each a single dword.
type Names = FxHashMap<Cell, RegOperand>;
/// The sources of a `RegSequence`.
type Parts = SmallVec<[Operand; 4]>;

pub fn rewrite(function: &mut Function, values: &Values, plan: &Plan) {
    let mut stores = plan.stores.sites(function, values);
    stores.retain(|&(_, vreg)| !plan.born_spilled.contains(vreg));
    let mut slots = SecondaryMap::new();
    plan.born_spilled.iter().for_each(|vreg| slots[vreg] = Some(vreg));
    for &(_, vreg) in &stores {
        slots[vreg] = Some(function.vregs.push(function.vregs[vreg]));
    }
    function.spilled.extend(slots.values().flatten().copied());

    let all_fetches = plan.blocks.values().flat_map(|block| &block.fetches);
    let recomputed = all_fetches.filter(|fetch| fetch.route == Route::Recompute);
    let definitions = recomputed.map(|fetch| (fetch.cell, values.definition(function, fetch.cell).clone())).collect();
    let mut writer = Writer {
        function,
        values,
        plan,
        slots,
        definitions,
        stores: &stores,
        names: Names::default(),
        exits: Vec::new(),
        joined: Vec::new(),
        out: Vec::new(),
        flags: InstFlags::empty(),
        loc: Loc::NONE,
    };
    (0..values.liveness.spans.len()).map(Position::new).for_each(|position| writer.write_block(position));
    writer.connect_phis();
    writer.remove_recomputed();
}

struct Writer<'a> {
    function: &'a mut Function,
    values: &'a Values<'a>,
    plan: &'a Plan,
    /// The spilled twin of each register that has one, dword for dword.
    slots: SecondaryMap<VReg, Option<VReg>>,
    /// Of the cells that are recomputed.
    definitions: FxHashMap<Cell, Inst>,
    /// Those that are yet to be written.
    stores: &'a [(Site, VReg)],
    names: Names,
    /// By position.
    exits: Vec<Names>,
    /// The new PHIs, which get their inputs last.
    joined: Vec<(Position, Cell, RegOperand)>,
    out: Vec<Inst>,
    /// For every new instruction.
    flags: InstFlags,
    loc: Loc,
}

impl Writer<'_> {
    fn write_block(&mut self, position: Position) {
        let block = self.function.layout[position.index()];
        self.inherit_names(position);
        let old = std::mem::take(&mut self.function.blocks[block].insts);
        let mut fetches = &self.plan.blocks[position].fetches[..];
        self.flags = InstFlags::empty();
        for (index, inst) in old.into_iter().map(Some).chain([None]).enumerate() {
            self.loc = inst.as_ref().map_or(self.loc, |inst| inst.loc);
            self.write_stores(Site { block: position, index });
            let here = fetches.split_off(..fetches.partition_point(|fetch| fetch.index <= index)).unwrap_or_default();
            self.write_fetches(here);
            if let Some(inst) = inst {
                self.write_inst(inst, here);
            }
        }
        self.function.blocks[block].insts = std::mem::take(&mut self.out);
        self.exits.push(std::mem::take(&mut self.names));
    }

    fn inherit_names(&mut self, position: Position) {
        let (liveness, block) = (self.values.liveness, &self.plan.blocks[position]);
        let earlier = liveness.flow.predecessors[position].iter().filter(|&&it| it < position);
        if block.carried.is_empty() && earlier.clone().all(|it| self.exits[it.index()].is_empty()) {
            return;
        }
        for &cell in block.entry.iter().filter(|&&cell| liveness.lives[cell].home != position) {
            let sources = earlier.clone().filter(|&&it| liveness.is_live(cell, liveness.points(it).end - 1));
            let mut names = sources.map(|it| self.exits[it.index()].get(&cell).copied());
            let first = names.next().flatten();
            if names.all(|name| name == first) && block.carried.binary_search(&cell).is_err() {
                self.names.extend(first.map(|name| (cell, name)));
                continue;
            }
            let name = self.new_reg(1);
            self.joined.push((position, cell, name));
            self.names.insert(cell, name);
        }
    }

    fn write_stores(&mut self, site: Site) {
        while let Some((&(_, vreg), rest)) = self.stores.split_first().filter(|(first, _)| first.0 <= site) {
            self.stores = rest;
            let dwords = self.function.vregs[vreg].dwords;
            let stored = |cell| match self.plan.stores.is_read.contains(cell) {
                true => self.values.of[cell].original().into(),
                false => Operand::Undef { dwords: 1 },
            };
            let parts = join(self.values.liveness.cells.of(RegOperand::virt(vreg, dwords)).map(stored));
            self.push_copy(RegOperand::virt(self.slots[vreg].unwrap_or(vreg), dwords), parts);
        }
    }

    fn write_fetches(&mut self, fetches: &[Fetch]) {
        let values = self.values;
        let are_neighbours = |one: &Fetch, other: &Fetch| {
            one.route == other.route
                && one.cell.index() + 1 == other.cell.index()
                && values.of[one.cell].vreg == values.of[other.cell].vreg
        };
        for run in fetches.chunk_by(are_neighbours).filter(|run| run[0].route != Route::Direct) {
            let result = self.new_reg(run.len() as u8);
            if run[0].route == Route::Recompute {
                let mut inst = self.definitions[&run[0].cell].clone();
                inst.operands[0] = result.def().into();
                self.rename_sources(&mut inst, &[]);
                self.out.push(inst);
            } else {
                self.push_copy(result, join(run.iter().map(|fetch| self.in_memory(fetch.cell))));
            }
            self.names.extend(run.iter().zip(0..).map(|(fetch, dword)| (fetch.cell, result.part(dword, 1))));
        }
    }

    fn write_inst(&mut self, mut inst: Inst, fetches: &[Fetch]) {
        if is_copy(&inst) {
            self.rename_copied(&mut inst, fetches);
        } else if !inst.is(Pseudo::Phi) {
            self.rename_sources(&mut inst, fetches);
        }
        if inst.is_terminator() {
            self.flags = InstFlags::TERMINATOR;
        } else if self.values.file.is_per_lane() && self.function.writes_exec(&inst) {
            self.flags = inst.flags & InstFlags::WHOLE_WAVE;
        }
        self.out.push(inst);
    }

    fn rename_copied(&self, copy: &mut Inst, fetches: &[Fetch]) {
        let mut parts = Parts::new();
        for &source in copy.sources() {
            match source.reg().filter(|&reg| self.is_candidate(reg)) {
                Some(reg) => parts.extend(self.parts_of(reg, fetches)),
                None => parts.push(source),
            }
        }
        if parts.len() > 1 {
            copy.op = Pseudo::RegSequence.into();
        }
        copy.operands.truncate(1);
        copy.operands.extend(parts);
    }

    /// A source within a wider one stays within it, or a scalar might cross the constant bus twice.
    fn rename_sources(&mut self, inst: &mut Inst, fetches: &[Fetch]) {
        let mut sources: SmallVec<[&mut RegOperand; 4]> =
            inst.regs_mut().filter(|reg| !reg.is_def() && self.is_candidate(**reg)).collect();
        sources.sort_by_key(|reg| !reg.dwords);
        let mut gathered = SmallVec::<[(RegOperand, RegOperand); 2]>::new();
        for reg in sources {
            let parts = self.parts_of(*reg, if reg.fixed.is_some() { fetches } else { &[] });
            let within =
                gathered.iter().find_map(|&(wide, new)| Some(new.part(offset_within(*reg, wide)?, reg.dwords)));
            let whole = within.or_else(|| parts[0].reg().filter(|_| parts.len() == 1));
            let new = whole.filter(|&it| self.is_aligned(it)).unwrap_or_else(|| {
                let tuple = self.new_reg(reg.dwords);
                self.push_copy(tuple, parts);
                gathered.push((*reg, tuple));
                tuple
            });
            reg.register = new.register;
        }
    }

    /// Gives the old PHIs their inputs' last names, and the new ones their inputs.
    fn connect_phis(&mut self) {
        let (liveness, mut gathers) = (self.values.liveness, Vec::new());
        let joined = std::mem::take(&mut self.joined);
        let mut joined = &joined[..];
        for (position, span) in liveness.spans.iter().enumerate() {
            let phi_count = self.function.blocks[span.block].phis().len();
            let mut insts = std::mem::take(&mut self.function.blocks[span.block].insts);
            insts[..phi_count].iter_mut().for_each(|phi| self.rename_inputs(phi, &mut gathers));
            let here = joined.split_off(..joined.partition_point(|it| it.0.index() <= position)).unwrap_or_default();
            insts.splice(phi_count..phi_count, here.iter().map(|&(join, cell, name)| self.new_phi(join, cell, name)));
            self.function.blocks[span.block].insts = insts;
        }
        gathers.sort_by_key(|it| it.0);
        for group in gathers.chunk_by(|one, other| one.0 == other.0) {
            let data = &mut self.function.blocks[liveness.spans[group[0].0.index()].block];
            // A terminator may define or fetch a scalar.
            let branches = data.insts.iter().rev().take_while(|inst| inst.has(Effects::BRANCH)).count();
            let closing = data.first_terminator();
            let place = if self.values.file.is_per_lane() { closing } else { data.insts.len() - branches };
            let flags = if place > closing { InstFlags::TERMINATOR } else { InstFlags::empty() };
            data.insts.splice(place..place, group.iter().map(|(_, gather)| gather.clone().with_flags(flags)));
        }
    }

    fn rename_inputs(&mut self, phi: &mut Inst, gathers: &mut Vec<(Position, Inst)>) {
        let is_spilled = phi.defs().filter_map(RegOperand::vreg).any(|vreg| self.plan.born_spilled.contains(vreg));
        for input in phi.operands[1..].chunks_exact_mut(2) {
            let Some((reg, from)) = input[0].reg().filter(|&reg| self.is_candidate(reg)).zip(input[1].block()) else {
                continue;
            };
            let from = self.values.liveness.flow.position(from);
            let parts = join(self.values.cells(reg).map(|cell| self.at_end_of(from, cell)));
            if let [only] = parts[..] {
                input[0] = only;
                continue;
            }
            let tuple = self.new_reg(reg.dwords);
            self.function.spilled.extend(tuple.vreg().filter(|_| is_spilled));
            gathers.push((from, copy(tuple, parts)));
            input[0] = tuple.into();
        }
    }

    fn new_phi(&self, join: Position, cell: Cell, name: RegOperand) -> Inst {
        let liveness = self.values.liveness;
        let mut phi = Inst::new(Pseudo::Phi, [name.def().into()]);
        let predecessors = &liveness.flow.predecessors[join];
        for from in predecessors.chunk_by(|one, other| one == other).map(|edges| edges[0]) {
            let is_live = liveness.is_live(cell, liveness.points(from).end - 1);
            let is_carried = self.plan.blocks[join].carried.binary_search(&cell).is_ok();
            let value = match is_live {
                true if is_carried => self.at_end_of(from, cell),
                true => self.in_register(&self.exits[from.index()], cell),
                false => Operand::Undef { dwords: 1 },
            };
            phi.operands.extend([value, liveness.spans[from.index()].block.into()]);
        }
        phi
    }

    /// Drops the first definitions that every reader now makes again.
    fn remove_recomputed(&mut self) {
        if self.definitions.is_empty() {
            return;
        }
        let mut is_read = EntitySet::new();
        is_read.extend(self.function.insts().flat_map(Inst::uses).filter_map(RegOperand::vreg));
        let mut is_dead = EntitySet::new();
        is_dead
            .extend(self.definitions.keys().map(|&cell| self.values.of[cell].vreg).filter(|&it| !is_read.contains(it)));
        for data in self.function.blocks.values_mut() {
            data.insts.retain(|inst| !inst.defs().filter_map(RegOperand::vreg).any(|vreg| is_dead.contains(vreg)));
        }
    }

    fn is_candidate(&self, reg: RegOperand) -> bool {
        self.values.cells(reg).next().is_some()
    }

    fn is_aligned(&self, reg: RegOperand) -> bool {
        let Register::Virtual { offset, .. } = reg.register else { return true };
        u16::from(offset) % self.function.target.alignment(self.values.file, reg.dwords) == 0
    }

    fn parts_of(&self, reg: RegOperand, fetches: &[Fetch]) -> Parts {
        join(self.values.cells(reg).map(|cell| {
            let is_direct = fetches.iter().any(|fetch| fetch.cell == cell && fetch.route == Route::Direct);
            if is_direct { self.in_memory(cell) } else { self.in_register(&self.names, cell) }
        }))
    }

    fn at_end_of(&self, block: Position, cell: Cell) -> Operand {
        match self.plan.blocks[block].ends_with(cell) {
            true => self.in_register(&self.exits[block.index()], cell),
            false => self.in_memory(cell),
        }
    }

    fn in_register(&self, names: &Names, cell: Cell) -> Operand {
        names.get(&cell).copied().unwrap_or_else(|| self.values.of[cell].original()).into()
    }

    fn in_memory(&self, cell: Cell) -> Operand {
        let value = &self.values.of[cell];
        match value.recipe {
            Recipe::Constant(bits) => Operand::Imm(bits.into()),
            Recipe::Load | Recipe::Recompute => {
                let slot = self.slots[value.vreg].expect("what is read from memory has a slot");
                RegOperand::virt(slot, 1).part(value.offset, 1).into()
            }
        }
    }

    fn new_reg(&mut self, dwords: u8) -> RegOperand {
        self.function.new_reg(RegClass { file: self.values.file, dwords })
    }

    fn push_copy(&mut self, result: RegOperand, parts: Parts) {
        self.out.push(Inst { flags: self.flags, loc: self.loc, ..copy(result, parts) });
    }
}

fn copy(result: RegOperand, parts: Parts) -> Inst {
    let op = if parts.len() == 1 { Pseudo::Copy } else { Pseudo::RegSequence };
    Inst::new(op, [result.def().into()].into_iter().chain(parts))
}

/// Merges the neighbours among single dwords.
fn join(dwords: impl Iterator<Item = Operand>) -> Parts {
    let mut parts = Parts::new();
    for dword in dwords {
        match (parts.last_mut(), dword) {
            (Some(Operand::Reg(last)), Operand::Reg(next)) if last.part(last.dwords, 1) == next => last.dwords += 1,
            _ => parts.push(dword),
        }
    }
    parts
}

fn offset_within(narrow: RegOperand, wide: RegOperand) -> Option<u8> {
    (0..=wide.dwords.checked_sub(narrow.dwords)?).find(|&skip| wide.part(skip, 1).register == narrow.register)
}
