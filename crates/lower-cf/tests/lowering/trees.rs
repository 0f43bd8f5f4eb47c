//! Dominator trees that follow the edits of lowering equal those computed afresh.

use std::fmt::Write;

use fastrand::Rng;
use gcnc_graph::{CfgEdit, DominatorTree};
use gcnc_mir::{Block, Function, verify};

/// Writes nested regions, in which some joins are empty and some copy their mask first.
struct Generator {
    rng: Rng,
    text: String,
    names: u32,
}

impl Generator {
    fn name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn sequence(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..3) {
            let (inside, after, mask) = (self.name(), self.name(), self.name());
            let kind = if depth == 0 { 0 } else { self.rng.u32(..6) };
            match kind {
                0 => return self.line(format_args!("S_NOP 0")),
                1 => self.line(format_args!("S_CBRANCH_SCC1 %bb.{after}")),
                2 => self.line(format_args!("%{mask}:sreg_32 = S_MOV_B32 1")),
                _ => self.line(format_args!("%{mask}:sreg_32 = SI_IF %0, %bb.{after}")),
            }
            self.line(format_args!("bb.{inside}:"));
            self.sequence(depth - 1);
            if kind == 2 {
                self.line(format_args!("SI_LOOP %{mask}, %bb.{inside}"));
            }
            self.line(format_args!("bb.{after}:"));
            if kind == 3 {
                self.line(format_args!("%copy{mask}:sreg_32 = COPY %{mask}"));
                self.line(format_args!("SI_END_CF %copy{mask}"));
            } else if kind != 1 {
                self.line(format_args!("SI_END_CF %{mask}"));
            }
        }
    }
}

fn trees(function: &Function) -> [DominatorTree<Block>; 2] {
    let cfg = function.cfg();
    [DominatorTree::new(&cfg), DominatorTree::post_dominators(&cfg)]
}

#[test]
fn updated_trees_equal_recomputed_ones() {
    let (mut splits, mut bypasses) = (0, 0);
    for seed in 0..200 {
        let text = "  bb.0:\n  %0:sreg_32 = S_MOV_B32 5\n".to_owned();
        let mut generator = Generator { rng: Rng::with_seed(seed), text, names: 0 };
        generator.sequence(4);
        let mut function = super::parse("", &(generator.text + "  S_ENDPGM 0\n"));
        let before = trees(&function);
        let edits = gcnc_lower_cf::lower_control_flow(&mut function);
        assert_eq!(verify(&function), Ok(()), "seed {seed}");
        for (mut updated, fresh) in before.into_iter().zip(trees(&function)) {
            updated.update(&edits);
            let describe = |tree: &DominatorTree<Block>, block| (tree.contains(block), tree.immediate_dominator(block));
            for block in function.blocks.keys() {
                assert_eq!(describe(&updated, block), describe(&fresh, block), "seed {seed}, {block}");
            }
        }
        splits += edits.iter().filter(|edit| matches!(edit, CfgEdit::Split { .. })).count();
        bypasses += edits.iter().filter(|edit| matches!(edit, CfgEdit::Bypass(_))).count();
    }
    assert!(splits > 50 && bypasses > 50, "only {splits} splits and {bypasses} removals were tried");
}
