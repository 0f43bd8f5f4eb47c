//! Cuts a failing program down until no single simplification keeps it failing.

use crate::program::{Block, Function, Program, Statement, Terminator, mentions};

/// The smallest program found for which `fails` holds.
///
/// A candidate is always well-formed, but may have undefined behaviour or run for ever: `fails` must reject those.
pub fn shrink(program: Program, fails: impl FnMut(&Program) -> bool) -> Program {
    let mut shrinker = Shrinker { text: program.to_string(), program, fails };
    loop {
        let before = shrinker.text.clone();
        for function in (0..shrinker.program.functions.len()).rev() {
            shrinker.delete_statements(function, |statement| !matches!(statement, Statement::Define(..)));
            shrinker.attempt(function, delete_unused);
            shrinker.straighten_branches(function);
            shrinker.attempt(function, delete_unused);
            shrinker.delete_statements(function, |_| true);
            shrinker.bypass_instructions(function);
            shrinker.merge_blocks(function);
        }
        if shrinker.text == before {
            return shrinker.program;
        }
    }
}

struct Shrinker<F> {
    program: Program,
    text: String,
    fails: F,
}

impl<F: FnMut(&Program) -> bool> Shrinker<F> {
    /// Keeps `edit` if the program still fails.
    fn attempt(&mut self, function: usize, edit: impl FnOnce(&mut Function)) -> bool {
        let mut candidate = self.program.clone();
        edit(&mut candidate.functions[function]);
        let text = candidate.to_string();
        let keep = text == self.text || (self.fails)(&candidate);
        if keep {
            (self.program, self.text) = (candidate, text);
        }
        keep
    }

    fn blocks(&self, function: usize) -> &[Block] {
        &self.program.functions[function].blocks
    }

    /// The block and index of each chosen statement, last first, so that a deletion moves none still to come.
    fn positions(&self, function: usize, chosen: impl Fn(&Statement) -> bool) -> Vec<(usize, usize)> {
        let mut positions = Vec::new();
        for (label, block) in self.blocks(function).iter().enumerate() {
            positions.extend((0..block.statements.len()).filter(|&i| chosen(&block.statements[i])).map(|i| (label, i)));
        }
        positions.reverse();
        positions
    }

    /// Tries long runs of statements first, then halves their length.
    fn delete_statements(&mut self, function: usize, chosen: fn(&Statement) -> bool) {
        let mut length = self.positions(function, chosen).len();
        while length > 0 {
            for run in self.positions(function, chosen).chunks(length) {
                self.attempt(function, |f| run.iter().for_each(|&(b, i)| drop(f.blocks[b].statements.remove(i))));
            }
            length /= 2;
        }
    }

    fn straighten_branches(&mut self, function: usize) {
        for label in 0..self.blocks(function).len() {
            let successors = self.blocks(function)[label].terminator.successors().to_vec();
            let jump = |to| move |f: &mut Function| f.blocks[label].terminator = Terminator::Jump(to);
            if successors.len() < 2 || successors.iter().rev().any(|&to| self.attempt(function, jump(to))) {
                continue;
            }
            for case in (1..successors.len()).rev() {
                self.attempt(function, |f| {
                    if let Terminator::Switch(_, cases, labels) = &mut f.blocks[label].terminator {
                        cases.remove(case - 1);
                        labels.remove(case);
                    }
                });
            }
        }
    }

    /// Replaces an instruction by one of its operands.
    fn bypass_instructions(&mut self, function: usize) {
        for (label, index) in self.positions(function, |_| true) {
            let Statement::Define(result, text) = self.blocks(function)[label].statements[index].clone() else {
                continue;
            };
            for (range, operand) in mentions(&text) {
                let types = &self.program.functions[function].variables;
                let copy = Statement::Assign(result, text[range].into());
                if types[operand] == types[result]
                    && self.attempt(function, |f| f.blocks[label].statements[index] = copy)
                {
                    break;
                }
            }
        }
    }

    fn merge_blocks(&mut self, function: usize) {
        for label in 0..self.blocks(function).len() {
            while let Terminator::Jump(next) = self.blocks(function)[label].terminator
                && self.program.functions[function].predecessors()[next] == [label]
                && self.attempt(function, |f| {
                    let absorbed = std::mem::take(&mut f.blocks[next]);
                    f.blocks[label].statements.extend(absorbed.statements);
                    f.blocks[label].terminator = absorbed.terminator;
                })
            {}
        }
    }
}

fn delete_unused(function: &mut Function) {
    let predecessors = function.predecessors();
    for (block, predecessors) in function.blocks.iter_mut().zip(predecessors).skip(1) {
        if predecessors.is_empty() {
            *block = Block::default();
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut used = vec![false; function.variables.len()];
        for block in &function.blocks {
            let operand = block.terminator.operand().map(|value| value.text.as_str());
            let texts = block.statements.iter().map(Statement::text).chain(operand);
            texts.flat_map(mentions).for_each(|(_, variable)| used[variable] = true);
        }
        for block in &mut function.blocks {
            let before = block.statements.len();
            block.statements.retain(|statement| statement.result().is_none_or(|result| used[result]));
            changed |= block.statements.len() < before;
        }
    }
}
