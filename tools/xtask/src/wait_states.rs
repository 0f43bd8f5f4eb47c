//! Checks that our hazard pass waits at least as long as LLVM's, on llc's own code.
//!
//! Each `s_nop` that llc wrote is taken out in turn, and the pass must put it back. Beside the conformance inputs, llc
//! compiles kernels that put every matrix product directly before each kind of consumer.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use gcnc_ir::{MfmaIntrinsic, MfmaKind, Type, Types};
use gcnc_mir::{Convention, Function, Inst, RegisterBudget, Stage};
use gcnc_target::{Effects, Issue, MachineInst, Opcode, Target};
use object::{Object, ObjectSection};

use crate::compiler::{Compiler, HSA, Job};
use crate::corpus;
use crate::parallel::Threads;

/// No hazard reaches further than this many instructions.
const REACH: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The processors
    #[arg(long, value_delimiter = ',', default_value = "gfx700,gfx803,gfx900,gfx908,gfx90a,gfx942,gfx950")]
    mcpu: Vec<String>,
    /// How many generated kernels to add for each
    #[arg(long, value_name = "N", default_value_t = 40)]
    count: u64,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Default)]
struct Tally {
    equal: usize,
    longer: usize,
    /// By consumer, one example of each place where we wait less.
    shorter: BTreeMap<Opcode, String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (llc, mut faults) = (Compiler::llc()?, 0);
    let inputs = corpus::folder("matrix")?;
    for cpu in &arguments.mcpu {
        let job = Job::new(&cpu.parse().map_err(anyhow::Error::msg)?, HSA);
        let target = Target::parse(HSA, cpu, "")?;
        let products: Vec<_> = MfmaIntrinsic::all().filter(|&it| has_product(cpu, it)).collect();
        let mut sources: Vec<Vec<u8>> = products.iter().map(|&it| pairs(it, &products).into()).collect();
        let features = job.target.features();
        sources.extend((0..arguments.count).map(|seed| gcnc_fuzz::generate(seed, features).to_string().into()));
        for input in inputs.iter().filter(|input| input.cpu.as_ref() == Some(cpu)) {
            sources.push(std::fs::read(&input.path)?);
        }
        let mut tally = Tally::default();
        for (index, object) in
            arguments.threads.map(&sources, |source| llc.compile(source, &job)).into_iter().enumerate()
        {
            match object {
                Ok(object) => compare(&object, &target, &mut tally)?,
                Err(complaint) => ensure!(index >= products.len(), "llc refuses a pair of products: {complaint}"),
            }
        }
        println!(
            "{cpu}: {} waits are equal, {} longer, and {} kinds shorter",
            tally.equal,
            tally.longer,
            tally.shorter.len()
        );
        tally.shorter.values().for_each(|example| println!("{example}"));
        faults += tally.shorter.len() + usize::from(tally.equal == 0);
    }
    ensure!(faults == 0, "some waits are shorter than llc's");
    Ok(())
}

fn compare(object: &[u8], target: &Target, tally: &mut Tally) -> Result<()> {
    let file = object::File::parse(object)?;
    for run in straight_runs(file.section_by_name(".text").context("no code")?.data()?, target)? {
        let is_nop = |inst: &&MachineInst| inst.opcode == Opcode::SNop;
        for consumer in (1..run.insts.len()).filter(|&it| !is_nop(&&run.insts[it])) {
            let end = consumer - run.insts[..consumer].iter().rev().take_while(is_nop).count();
            let theirs = wait_states(run.insts[end..consumer].iter().map(|inst| inst.modifiers.simm16()));
            if theirs == 0 || continues_spill(&run.insts[..end], &run.insts[consumer]) {
                continue;
            }
            let window: Vec<_> =
                run.insts[end.saturating_sub(REACH)..end].iter().chain([&run.insts[consumer]]).collect();
            let ours = added_wait_states(&window, target);
            tally.equal += usize::from(ours == theirs);
            tally.longer += usize::from(ours > theirs);
            if ours < theirs && (run.starts_function || end >= REACH) {
                let text = |inst: &&MachineInst| gcnc_asm::disassemble(&Issue::Single((*inst).clone()), target);
                let lines: Vec<_> = window[window.len().saturating_sub(6)..].iter().map(text).collect();
                let example = format!("  {ours} for {theirs} before the last of: {}", lines.join("; "));
                tally.shorter.entry(run.insts[consumer].opcode).or_insert(example);
            }
        }
    }
    Ok(())
}

/// llc marks the first `v_writelane` of a spilled tuple as writing all of it, and then waits for that write, which the
/// hardware never makes. Without the mark, its hazard pass adds nothing here.
fn continues_spill(before: &[MachineInst], consumer: &MachineInst) -> bool {
    let writes_lane = |inst: &MachineInst| inst.opcode == Opcode::VWritelaneB32;
    writes_lane(consumer) && before.iter().rev().take(2).any(writes_lane)
}

/// Of `s_nop`s with these immediates.
fn wait_states(immediates: impl Iterator<Item = u16>) -> u16 {
    immediates.map(|immediate| immediate + 1).sum()
}

fn added_wait_states(insts: &[&MachineInst], target: &Target) -> u16 {
    let budget = RegisterBudget { sgprs: 0, vgprs: 0, agprs: 0, useful_waves: 1 };
    let mut function = Function::new(*target, Convention::Kernel, budget);
    let block = function.new_block();
    (function.stage, function.layout) = (Stage::Allocated, vec![block]);
    function.blocks[block].insts = insts.iter().map(|inst| Inst::from_machine(inst)).collect();
    let total =
        |function: &Function| wait_states(function.insts().filter(|it| it.is(Opcode::SNop)).map(|it| it.mods.simm16()));
    let before = total(&function);
    gcnc_finalize::avoid_hazards(&mut function);
    total(&function) - before
}

/// Instructions that control enters only at the first.
#[derive(Default)]
struct Run {
    insts: Vec<MachineInst>,
    starts_function: bool,
}

fn straight_runs(code: &[u8], target: &Target) -> Result<Vec<Run>> {
    let (mut insts, mut labels, mut offset) = (Vec::new(), BTreeSet::new(), 0);
    while offset < code.len() {
        let (Issue::Single(inst), size) = gcnc_object::decode(&code[offset..], target)? else {
            anyhow::bail!("a VOPD pair")
        };
        if inst.opcode.info().has(Effects::BRANCH) {
            labels.insert((offset + size).wrapping_add_signed(4 * isize::from(inst.modifiers.simm16() as i16)));
        }
        insts.push((offset, inst));
        offset += size;
    }
    let mut runs = vec![Run::default()];
    for (offset, inst) in insts {
        if labels.contains(&offset) {
            runs.push(Run::default());
        }
        let run = runs.last_mut().expect("there is a run");
        let ends_run = inst.opcode.info().has(Effects::NO_FALLTHROUGH | Effects::BRANCH | Effects::CALL);
        let starts_function = inst.opcode == Opcode::SEndpgm;
        // What pads a function to the next one is no wait.
        if !(ends_run || run.insts.is_empty() && inst.opcode == Opcode::SNop) {
            run.insts.push(inst);
        }
        if ends_run {
            runs.push(Run { starts_function, ..Run::default() });
        }
    }
    Ok(runs)
}

fn has_product(cpu: &str, product: MfmaIntrinsic) -> bool {
    let source = kernel("k", product, &format!("store {} %d, ptr addrspace(1) %p", name(product.result_type())));
    gcnc_driver::compile(source.as_bytes(), &gcnc_driver::Options::for_cpu(cpu)).is_ok()
}

fn name(ty: Type) -> String {
    Types::default().describe(ty).to_string()
}

/// `%result` is the product of `%{factors}a` and `%{factors}b`, plus `addend`.
fn call(result: &str, product: MfmaIntrinsic, factors: &str, addend: &str) -> String {
    let ([a, b], sum) = (product.factor_types().map(name), name(product.result_type()));
    let controls = match product.kind() {
        MfmaKind::Dense => "i32 0, i32 0, i32 0",
        MfmaKind::Sparse => "i32 %lane, i32 0, i32 0",
        MfmaKind::Scaled => "i32 0, i32 4, i32 0, i32 %lane, i32 0, i32 %lane",
    };
    format!(
        "%{result} = call {sum} @llvm.amdgcn.{product}({a} %{factors}a, {b} %{factors}b, {sum} {addend}, {controls})\n\
         call void @llvm.amdgcn.sched.barrier(i32 0)\n"
    )
}

/// Loads the three matrices of `product` as `%{prefix}a` and so on.
fn loads(prefix: &str, product: MfmaIntrinsic) -> String {
    let [a, b] = product.factor_types();
    let load = |(ty, matrix)| format!("%{prefix}{matrix} = load volatile {}, ptr addrspace(1) %p\n", name(ty));
    [a, b, product.result_type()].into_iter().zip(["a", "b", "c"]).map(load).collect()
}

/// Computes the product `%d`, and runs `consumer`. What precedes a blank line in that comes before the product.
fn kernel(kernel: &str, product: MfmaIntrinsic, consumer: &str) -> String {
    let (before, after) = consumer.split_once("\n\n").unwrap_or(("", consumer));
    format!(
        "define amdgpu_kernel void @{kernel}(ptr addrspace(1) %base) \"amdgpu-flat-work-group-size\"=\"64,64\" {{\n\
         %lane = call i32 @llvm.amdgcn.workitem.id.x()\n%p = getelementptr [128 x i8], ptr addrspace(1) %base, i32 %lane\n\
         {}{before}\ncall void @llvm.amdgcn.sched.barrier(i32 0)\n{}{after}\nret void\n}}\n",
        loads("", product),
        call("d", product, "", "%c")
    )
}

/// Kernels in which each kind of consumer follows `product` at once.
fn pairs(product: MfmaIntrinsic, all: &[MfmaIntrinsic]) -> String {
    let (sum, words) = (name(product.result_type()), product.result_type().bits() / 32);
    let store = |ty: &str, value: &str| format!("store volatile {ty} {value}, ptr addrspace(1) %p\n");
    // `value` is the start of `%d`, as another type.
    let recast = |value: &str, ty: Type| {
        let (count, row) = (ty.bits() / 32, format!("<{words} x i32>"));
        let picks: Vec<_> = (0..count).map(|index| format!("i32 {}", index % words)).collect();
        format!(
            "%row = bitcast {sum} %d to {row}\n%cut = shufflevector {row} %row, {row} poison, <{count} x i32> <{}>\n\
             %{value} = bitcast <{count} x i32> %cut to {}\n",
            picks.join(", "),
            name(ty)
        )
    };
    let mut consumers = vec![
        store(&sum, "%d"),
        recast("word", Type::I32) + "%next = mul i32 %word, %lane\n" + &store("i32", "%next"),
        // The unread parts of the result, and the addend, are soon overwritten.
        recast("word", Type::I32)
            + "%other = mul i32 %lane, %lane\n"
            + &store("i32", "%other")
            + &store("i32", "%word"),
        format!("{}{}{}", call("e", product, "", "%d"), store(&sum, "%e"), store(&sum, "%c")),
    ];
    // One of each pipe and length is enough.
    let mut kinds = BTreeSet::new();
    let is_new = |it: &&MfmaIntrinsic| {
        kinds.insert((it.shape().factors[0].bits().max(16), it.result_type().bits(), it.kind() as u8))
    };
    for &other in all.iter().filter(is_new) {
        let (before, other_sum) = (loads("x", other) + "\n", name(other.result_type()));
        let [a, b] = other.factor_types();
        let after = store(&other_sum, "%e");
        consumers.push(format!(
            "{before}{}{}{after}",
            recast("sum", other.result_type()),
            call("e", other, "x", "%sum")
        ));
        let factors = format!("{}%yb = bitcast {} %xb to {1}\n", recast("ya", a), name(b));
        consumers.push(format!("{before}{factors}{}{after}", call("e", other, "y", "%xc")));
    }
    consumers.iter().enumerate().map(|(index, consumer)| kernel(&format!("k{index}"), product, consumer)).collect()
}
