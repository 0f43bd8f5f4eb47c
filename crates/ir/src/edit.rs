//! The ways to change a body. Each takes time in proportion to what it touches.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, SecondaryMap};

use crate::body::{BlockData, ValueData};
use crate::{Accuracy, Align, Block, Body, Flags, Loc, Op, Position, Type, Unroll, Value, ValueRange};

/// Instructions.
impl Body {
    /// A new instruction that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.values.push(ValueData {
            op,
            ty,
            operands: EntityList::from_slice(operands, &mut self.value_lists),
            blocks: EntityList::new(),
            flags: Flags::empty(),
            accuracy: Accuracy::default(),
            argument_aligns: [Align::BYTE; 2],
            unroll: Unroll::Unspecified,
            is_constant: false,
            loc: Loc::NONE,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
        })
    }

    pub(crate) fn create_constant(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.create(op, ty, operands);
        self.values[value].is_constant = true;
        value
    }

    /// A copy of an instruction or constant expression, as an instruction that is in no block yet.
    pub fn duplicate(&mut self, inst: Value) -> Value {
        let original = &self.values[inst];
        let copy = ValueData {
            operands: original.operands.deep_clone(&mut self.value_lists),
            blocks: original.blocks.deep_clone(&mut self.block_lists),
            is_constant: false,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            ..*original
        };
        let copy = self.values.push(copy);
        self.set_range(copy, self.range(inst));
        copy
    }

    /// A copy of another body's instruction, without operands and in no block yet.
    pub fn import(&mut self, other: &Body, inst: Value) -> Value {
        let original = &other.values[inst];
        let op = match original.op {
            Op::Call(call) => Op::Call(self.calls.push(other.calls[call].clone())),
            Op::InlineAsm(asm) => Op::InlineAsm(self.inline_asms.push(other.inline_asms[asm].clone())),
            op => op,
        };
        let copy = self.create(op, original.ty, &[]);
        let data = &mut self.values[copy];
        (data.flags, data.accuracy, data.unroll) = (original.flags, original.accuracy, original.unroll);
        (data.argument_aligns, data.loc) = (original.argument_aligns, original.loc);
        self.set_range(copy, other.range(inst));
        copy
    }

    /// Puts an instruction at `position`, taking it from where it was.
    pub fn insert(&mut self, inst: Value, position: Position) {
        self.remove(inst);
        let (block, previous, next) = match position {
            Position::End(block) => (block, self.last_inst(block), None),
            Position::Before(next) => {
                (self.block_of(next).expect("a position is in a block"), self.previous_inst(next), Some(next))
            }
        };
        let data = &mut self.values[inst];
        (data.block, data.previous, data.next) = (block.into(), previous.into(), next.into());
        self.link_insts(block, previous, Some(inst));
        self.link_insts(block, Some(inst), next);
    }

    /// Takes an instruction out of its block, if it is in one. It can still be read, and inserted again.
    pub fn remove(&mut self, inst: Value) {
        let data = &mut self.values[inst];
        let Some(block) = data.block.take() else { return };
        let (previous, next) = (data.previous.take(), data.next.take());
        self.link_insts(block, previous, next);
    }

    fn link_insts(&mut self, block: Block, previous: Option<Value>, next: Option<Value>) {
        match previous {
            Some(previous) => self.values[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.values[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    /// Calls `edit` on each instruction of `block`. It may move or remove that one, and insert others before it.
    #[inline]
    pub fn for_each_inst(&mut self, block: Block, mut edit: impl FnMut(&mut Self, Value)) {
        let mut next = self.first_inst(block);
        while let Some(inst) = next {
            next = self.next_inst(inst);
            edit(self, inst);
        }
    }

    /// Calls `edit` on each block in layout order. It may remove that one.
    #[inline]
    pub fn for_each_block(&mut self, mut edit: impl FnMut(&mut Self, Block)) {
        let mut next = self.first_block.expand();
        while let Some(block) = next {
            next = self.next_block(block);
            edit(self, block);
        }
    }

    /// Makes `inst` another operation with the same result, and drops its flags and block operands.
    pub fn rewrite(&mut self, inst: Value, op: Op, operands: &[Value]) {
        self.set_op(inst, op);
        self.set_operands(inst, operands);
        self.set_block_operands(inst, &[]);
        self.set_flags(inst, Flags::empty());
    }

    pub fn set_op(&mut self, inst: Value, op: Op) {
        self.values[inst].op = op;
    }

    pub fn set_type(&mut self, inst: Value, ty: Type) {
        self.values[inst].ty = ty;
    }

    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        self.values[inst].flags = flags;
    }

    pub fn set_accuracy(&mut self, inst: Value, accuracy: Accuracy) {
        self.values[inst].accuracy = accuracy;
    }

    pub fn set_argument_align(&mut self, inst: Value, operand: usize, align: Align) {
        self.values[inst].argument_aligns[operand] = align;
    }

    pub fn set_unroll(&mut self, terminator: Value, unroll: Unroll) {
        self.values[terminator].unroll = unroll;
    }

    pub fn set_loc(&mut self, inst: Value, loc: Loc) {
        self.values[inst].loc = loc;
    }

    pub fn set_range(&mut self, value: Value, range: Option<ValueRange>) {
        match range {
            Some(range) => self.ranges.insert(value, range),
            None if self.ranges.is_empty() => None,
            None => self.ranges.remove(&value),
        };
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Value) -> &mut [Value] {
        self.values[inst].operands.as_mut_slice(&mut self.value_lists)
    }

    pub fn set_operands(&mut self, inst: Value, operands: &[Value]) {
        let list = &mut self.values[inst].operands;
        list.clear(&mut self.value_lists);
        *list = EntityList::from_slice(operands, &mut self.value_lists);
    }

    /// A terminator's successors, or a PHI's incoming blocks.
    pub fn block_operands_mut(&mut self, inst: Value) -> &mut [Block] {
        self.values[inst].blocks.as_mut_slice(&mut self.block_lists)
    }

    pub fn set_block_operands(&mut self, inst: Value, blocks: &[Block]) {
        let list = &mut self.values[inst].blocks;
        list.clear(&mut self.block_lists);
        *list = EntityList::from_slice(blocks, &mut self.block_lists);
    }

    /// Turns `terminator` into a jump to `target`. The PHIs of its old and new targets are left as they are.
    pub fn make_jump(&mut self, terminator: Value, target: Block) {
        self.rewrite(terminator, Op::Jump, &[]);
        self.set_block_operands(terminator, &[target]);
    }
}

/// PHIs.
impl Body {
    /// Adds an entry for a predecessor that has none yet.
    pub fn add_incoming(&mut self, phi: Value, predecessor: Block, value: Value) {
        let data = &mut self.values[phi];
        data.blocks.push(predecessor, &mut self.block_lists);
        data.operands.push(value, &mut self.value_lists);
    }

    /// Removes and returns the value that comes from `predecessor`. The other entries keep their order.
    pub fn remove_incoming(&mut self, phi: Value, predecessor: Block) -> Option<Value> {
        let index = self.block_operands(phi).iter().position(|&block| block == predecessor)?;
        let value = self.operand(phi, index);
        let data = &mut self.values[phi];
        data.blocks.remove(index, &mut self.block_lists);
        data.operands.remove(index, &mut self.value_lists);
        Some(value)
    }

    /// Keeps the entries of a PHI whose predecessors pass `keep`.
    pub fn retain_incoming(&mut self, phi: Value, mut keep: impl FnMut(Block) -> bool) {
        let mut kept = 0;
        for index in 0..self.operands(phi).len() {
            if keep(self.block_operands(phi)[index]) {
                self.block_operands_mut(phi).swap(kept, index);
                self.operands_mut(phi).swap(kept, index);
                kept += 1;
            }
        }
        let data = &mut self.values[phi];
        data.blocks.truncate(kept, &mut self.block_lists);
        data.operands.truncate(kept, &mut self.value_lists);
    }

    /// Makes the PHIs of `block` take from `new` what they took from `old`.
    pub fn rename_phi_predecessor(&mut self, block: Block, old: Block, new: Block) {
        self.for_each_phi(block, |body, phi| replace(body.block_operands_mut(phi), old, new));
    }

    /// Calls `edit` on each PHI of `block`. It may remove the PHI that it is given.
    pub fn for_each_phi(&mut self, block: Block, mut edit: impl FnMut(&mut Self, Value)) {
        let mut next = self.first_inst(block);
        while let Some(phi) = next.filter(|&inst| matches!(self.op(inst), Op::Phi)) {
            next = self.next_inst(phi);
            edit(self, phi);
        }
    }
}

/// Blocks.
impl Body {
    /// A new empty block that is not in the layout yet.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A new empty block at the end of the layout.
    pub fn append_block(&mut self) -> Block {
        let block = self.create_block();
        self.place_block_before(block, None);
        block
    }

    /// Puts `block` before `next`, or last, taking it from where it was.
    pub fn place_block_before(&mut self, block: Block, next: Option<Block>) {
        self.unlink_block(block);
        let previous = next.map_or(self.last_block.expand(), |next| self.previous_block(next));
        self.link_blocks(previous, Some(block));
        self.link_blocks(Some(block), next);
    }

    /// Puts `block` after `previous`, taking it from where it was.
    pub fn place_block_after(&mut self, block: Block, previous: Block) {
        self.unlink_block(block);
        self.place_block_before(block, self.next_block(previous));
    }

    /// Removes a block and its instructions. The PHIs of its successors are left as they are.
    pub fn remove_block(&mut self, block: Block) {
        while let Some(inst) = self.first_inst(block) {
            self.remove(inst);
        }
        self.unlink_block(block);
    }

    fn unlink_block(&mut self, block: Block) {
        if self.contains_block(block) {
            let data = &mut self.blocks[block];
            let (previous, next) = (data.previous.take(), data.next.take());
            self.link_blocks(previous, next);
        }
    }

    fn link_blocks(&mut self, previous: Option<Block>, next: Option<Block>) {
        match previous {
            Some(previous) => self.blocks[previous].next = next.into(),
            None => self.first_block = next.into(),
        }
        match next {
            Some(next) => self.blocks[next].previous = previous.into(),
            None => self.last_block = previous.into(),
        }
    }

    /// Points every edge from `block` to `old` at `new`. PHIs are left as they are.
    pub fn redirect(&mut self, block: Block, old: Block, new: Block) {
        replace(self.block_operands_mut(self.terminator(block)), old, new);
    }

    /// Moves `inst` and what follows it to a new block, to which the old one jumps. Updates the successors' PHIs.
    pub fn split_block(&mut self, inst: Value) -> Block {
        let head = self.block_of(inst).expect("the instruction is in a block");
        let tail = self.create_block();
        self.place_block_after(tail, head);
        let mut next = Some(inst);
        while let Some(moved) = next {
            next = self.next_inst(moved);
            self.insert(moved, Position::End(tail));
        }
        for index in 0..self.successors(tail).len() {
            self.rename_phi_predecessor(self.successors(tail)[index], head, tail);
        }
        let loc = self.loc(inst);
        self.at_end(head).with_loc(loc).jump(tail);
        tail
    }

    /// Puts a new block, placed after `from`, on all edges from `from` to `to`. Updates the PHIs of `to`.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.create_block();
        self.place_block_after(middle, from);
        self.redirect(from, to, middle);
        self.rename_phi_predecessor(to, from, middle);
        let loc = self.loc(self.terminator(from));
        self.at_end(middle).with_loc(loc).jump(to);
        middle
    }
}

fn replace(blocks: &mut [Block], old: Block, new: Block) {
    blocks.iter_mut().filter(|block| **block == old).for_each(|block| *block = new);
}

/// Values whose uses are to be replaced. A replacement may itself be replaced, but not in a cycle.
#[derive(Default)]
pub struct Replacements {
    map: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn is_empty(&self) -> bool {
        !self.any
    }

    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.map[old] = new.into();
            self.any = true;
        }
    }

    /// What `value` finally stands for. Shortens the chain that it follows.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let mut last = value;
        while let Some(&next) = self.map.get(last).filter(|next| next.is_some()) {
            last = next.unwrap();
        }
        while value != last {
            value = std::mem::replace(&mut self.map[value], last.into()).unwrap();
        }
        last
    }

    /// Replaces the operands of one instruction.
    #[inline]
    pub fn apply_to(&mut self, body: &mut Body, inst: Value) {
        for operand in body.operands_mut(inst) {
            *operand = self.resolve(*operand);
        }
    }

    /// Replaces the operands of all instructions. The replaced instructions stay where they are.
    pub fn apply(&mut self, body: &mut Body) {
        if !self.any {
            return;
        }
        for data in body.values.values_mut().filter(|data| data.block.is_some()) {
            for operand in data.operands.as_mut_slice(&mut body.value_lists) {
                *operand = self.resolve(*operand);
            }
        }
    }
}
