//! Random control flow: any graph, with uniform and divergent branches, switches, and values that cross blocks.

use std::fmt::Write;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use gcnc_graph::{Cfg, DominatorTree};
use gcnc_ir::Block;

/// A function `(i32 inreg %u, i32 %d) -> i32` whose result depends on the path that a lane takes.
pub fn function(rng: &mut Rng) -> String {
    let successors = if rng.u32(..10) == 0 { crowded_loop(rng) } else { graph(rng) };
    let count = successors.len();
    let edges = successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to)));
    let edges = edges.map(|(from, to)| (Block::new(from), Block::new(to))).collect();
    let cfg = Cfg::from_edges(count, Some(Block::new(0)), edges);
    let dominators = DominatorTree::new(&cfg);
    let divergence = rng.u32(1..10);

    let mut text = "define i32 @f(i32 inreg %u, i32 %d) {\n".to_owned();
    for block in cfg.reverse_post_order().iter().map(|block| block.index()) {
        let above = std::iter::successors(Some(Block::new(block)), |&below| dominators.immediate_dominator(below));
        let above: Vec<usize> = above.map(Block::index).collect();
        let sources = cfg.predecessors(Block::new(block)).iter().filter(|&&from| cfg.is_reachable(from));
        let sources: Vec<usize> = sources.map(|from| from.index()).collect();
        writeln!(text, "b{block}:").unwrap();
        // `n` is uniform unless control flow makes it otherwise, `h` records the path, and `c` is a choice.
        for (name, ty, initial) in [("n", "i32", "%u"), ("h", "i32", "%d"), ("c", "i1", "true")] {
            let inputs: Vec<String> = sources.iter().map(|from| format!("[%{name}{from}, %b{from}]")).collect();
            let definition =
                if block == 0 { format!("add {ty} {initial}, 0") } else { format!("phi {ty} {}", inputs.join(", ")) };
            writeln!(text, "  %{name}in{block} = {definition}").unwrap();
        }
        let (earlier, step) = (rng.choice(&above).unwrap(), rng.u32(1..1000));
        let counter = if rng.bool() { block } else { *rng.choice(&above).unwrap() };
        let source = if rng.u32(..10) < divergence { "h" } else { "n" };
        let body = format!(
            "  %n# = add i32 %nin{counter}, {step}
  %mix# = mul i32 %hin#, 31
  %old# = select i1 %cin#, i32 %nin{earlier}, i32 %n#
  %h# = add i32 %mix#, %old#
  %hash# = mul i32 %{source}#, -1640531535
  %key# = lshr i32 %hash#, 29
  %c# = icmp ult i32 %key#, {}\n",
            rng.u32(1..8)
        );
        text += &body.replace('#', &block.to_string());
        let condition = if rng.u32(..8) == 0 { format!("%cin{earlier}") } else { format!("%c{block}") };
        writeln!(text, "  {}", terminator(rng, block, &condition, &successors[block])).unwrap();
    }
    text + "}\n"
}

/// A loop in a loop, each of whose blocks has an exit of its own.
fn crowded_loop(rng: &mut Rng) -> Vec<Vec<usize>> {
    let length = rng.usize(12..20);
    let (first_exit, last) = (2 + length, 2 + 2 * length);
    let inside = (0..length).map(|index| vec![2 + (index + 1) % length, first_exit + index]);
    let exits = (0..length).map(|_| rng.choice([vec![], vec![1], vec![last], vec![last, 1]]).unwrap());
    [vec![1], vec![2]].into_iter().chain(inside).chain(exits).chain([vec![]]).collect()
}

fn graph(rng: &mut Rng) -> Vec<Vec<usize>> {
    let count = rng.usize(2..14);
    let backward_share = rng.u32(0..4);
    let successors = |block: usize| {
        let degree = if block + 1 == count { 0 } else { *rng.choice(&[0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 4, 9]).unwrap() };
        let target = |edge: usize| match rng.u32(..8) {
            draw if draw < backward_share && edge > 0 => rng.usize(1..=block.max(1)),
            4.. => rng.usize(block + 1..count.min(block + 3)),
            _ => rng.usize(block + 1..count),
        };
        let mut targets: Vec<usize> = (0..degree).map(target).collect();
        rng.shuffle(&mut targets);
        targets
    };
    (0..count).map(successors).collect()
}

fn terminator(rng: &mut Rng, block: usize, condition: &str, successors: &[usize]) -> String {
    match successors {
        [] if rng.u32(..8) == 0 => "unreachable".to_owned(),
        [] => format!("ret i32 %h{block}"),
        [to] => format!("br label %b{to}"),
        [first, second] => format!("br i1 {condition}, label %b{first}, label %b{second}"),
        [default, targets @ ..] => {
            let mut keys: Vec<u32> = (0..8).collect();
            rng.shuffle(&mut keys);
            let cases = keys.iter().zip(targets).map(|(key, to)| format!(" i32 {key}, label %b{to}"));
            format!("switch i32 %key{block}, label %b{default} [{} ]", cases.collect::<String>())
        }
    }
}
