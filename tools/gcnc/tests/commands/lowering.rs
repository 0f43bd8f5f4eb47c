//! Runs the cases of `tests/lowering` in the simulator, on every generation, and compares them with plain Rust.

use std::fmt::Write;

use gcnc_driver::{Format, OptLevel, Options, compile};
use gcnc_sim::{Launch, Program};

/// The name of a function from a work-item's id to a number, and what it must compute.
pub type Case = (&'static str, fn(u32) -> u32);

/// Two rows of work-items, which fill neither one wave of 64 nor two of 32.
const GROUP: [u32; 3] = [30, 2, 1];
const ITEMS: u32 = GROUP[0] * GROUP[1];
pub const TARGETS: [(&str, &str); 6] = [
    ("tahiti", ""),
    ("gfx1010", ""),
    ("gfx1030", "+wavefrontsize64"),
    ("gfx1100", ""),
    ("gfx1100", "+wavefrontsize64"),
    ("gfx1201", ""),
];

/// `functions`, and a kernel that runs each case.
fn with_kernels(functions: &str, cases: &[Case]) -> String {
    let mut source = functions.to_owned();
    for (name, _) in cases {
        let _ = write!(
            source,
            "define amdgpu_kernel void @run_{name}(ptr addrspace(1) %out) {{
               %x = call i32 @llvm.amdgcn.workitem.id.x()
               %y = call i32 @llvm.amdgcn.workitem.id.y()
               %row = mul i32 %y, {}
               %id = add i32 %row, %x
               %result = call i32 @{name}(i32 %id)
               %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
               store i32 %result, ptr addrspace(1) %place
               ret void
             }}\n",
            GROUP[0]
        );
    }
    source
}

pub fn check(functions: &str, cases: &[Case]) {
    check_on(&TARGETS, functions, cases);
}

pub fn check_on(targets: &[(&str, &str)], functions: &str, cases: &[Case]) {
    let (source, mut failures) = (with_kernels(functions, cases), Vec::new());
    for ((cpu, features), level) in targets.iter().copied().flat_map(|it| [(it, OptLevel::O0), (it, OptLevel::O2)]) {
        let mut options = Options::for_cpu(cpu);
        (options.features, options.opt_level, options.format, options.verify) =
            (features.into(), level, Format::CodeObject, true);
        let faults = match compile(source.as_bytes(), &options) {
            Ok(output) => {
                let program = Program::load(&output.bytes).unwrap();
                cases.iter().filter_map(|case| Some(format!("{}: {}", case.0, run(&program, case).err()?))).collect()
            }
            Err(error) => vec![error.render("cases.ll", source.as_bytes(), false)],
        };
        failures.extend(faults.into_iter().map(|fault| format!("{cpu} {features} {level:?}: {fault}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub fn check_in_interpreter(functions: &str, cases: &[Case]) {
    let program = gcnc_parser::parse(with_kernels(functions, cases).as_bytes(), gcnc_parser::Names::Drop).unwrap();
    for (name, expected) in cases {
        let run = gcnc_interp::run(&program, &launch(name), &gcnc_interp::Options::default());
        let outcome =
            run.map_err(|error| error.to_string()).and_then(|run| compare(&run.outcome.buffers[0], *expected));
        assert_eq!(outcome, Ok(()), "{name} in the interpreter");
    }
}

fn launch(name: &str) -> Launch {
    let launch = Launch::new(format!("run_{name}")).buffer(vec![0; 4 * ITEMS as usize]);
    launch.grid_3d([1; 3], GROUP).dynamic_lds(4 * ITEMS)
}

fn run(program: &Program, (name, expected): &Case) -> Result<(), String> {
    let mut options = gcnc_sim::Options::default();
    options.pedantic = true;
    let run = program.run(&launch(name), &options).map_err(|fault| fault.to_string())?;
    compare(&run.outcome.buffers[0], *expected)
}

fn compare(buffer: &[u8], expected: fn(u32) -> u32) -> Result<(), String> {
    let results = buffer.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    match results.zip(0..).find(|&(result, id)| result != expected(id)) {
        Some((result, id)) => Err(format!("work-item {id} gave {result:#x}, not {:#x}", expected(id))),
        None => Ok(()),
    }
}

#[test]
fn calls() {
    check(
        include_str!("../../../../tests/lowering/calls.ll"),
        &[
            ("stack_arguments", |id| (3 * id + 5 - id) ^ 4096),
            ("narrow_values", |id| 0x102 + if id % 2 == 0 { id } else { 5 }),
            ("scalar_arguments", |id| 7 * id + 100),
            ("by_value", |id| 20 * (id % 5 + 1)),
            ("large_result", |id| 9 * id),
            ("recursion", |id| [0, 1, 1, 2, 3, 5, 8, 13][id as usize % 8]),
            ("divergent_callee", |id| [2 * id, id * id, 2 * id + 1000][id as usize % 3]),
            ("graphics_convention", |id| 2 * id + 10),
            ("lds_in_callee", |id| id + 3200),
            ("variable_alloca", |id| id + 5),
        ],
    );
}

#[test]
fn control_flow() {
    let switch_in_loop = |mut state: u32| {
        for steps in 0.. {
            state = match state % 5 {
                1 => 3 * state + 1,
                2 => state / 2,
                4 => state + 1,
                _ => return 100 * state + steps,
            };
        }
        unreachable!()
    };
    check(
        include_str!("../../../../tests/lowering/control-flow.ll"),
        &[
            ("whole_wave_after_join", |id| 1 + if id % 2 == 1 { id + 100 } else { 1000 * id }),
            ("reads_inactive_lane", |id| if id % 2 == 1 { 21 + 3 * id } else { id }),
            ("switch_in_loop", switch_in_loop),
        ],
    );
}

/// The hash of the bytes 0 to 199 after `edit`.
fn hash_after(edit: impl FnOnce(&mut [u8])) -> u32 {
    let mut bytes: Vec<u8> = (0..200).collect();
    edit(&mut bytes);
    bytes.into_iter().fold(0, |sum: u32, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

fn xor_of_words(bits: u128) -> u32 {
    (0..4).fold(0, |all, word| all ^ (bits >> (32 * word)) as u32)
}

#[test]
fn expansions() {
    check(
        include_str!("../../../../tests/lowering/expansions.ll"),
        &[
            ("beside_poison", |id| 2 * id),
            ("move_bytes", |id| {
                let from = id as usize % 8;
                hash_after(|bytes| {
                    bytes.copy_within(from..from + id as usize, 4);
                    bytes.copy_within(4..4 + 151, from);
                    bytes.copy_within(from..from + 23, 4);
                })
            }),
            ("set_bytes", |id| hash_after(|bytes| [0, 100].map(|at| bytes[at..][..id as usize].fill(id as u8))[0])),
            ("float_remainder", |id| {
                let rest = f32::from_bits(id.wrapping_mul(2654435761)) % f32::from_bits(id * 1234567);
                if rest.is_nan() { 1 } else { rest.to_bits() }
            }),
            ("double_remainder", |id| {
                let [x, y] =
                    [11400714819323198485, 123456789012345678].map(|k| f64::from_bits(u64::from(id).wrapping_mul(k)));
                if (x % y).is_nan() { 1 } else { xor_of_words((x % y).to_bits().into()) }
            }),
            ("wide_division", |id| {
                let x = i128::from(id).wrapping_mul(56713727820156410577229101238628035243);
                let y = -12345678901234567890123456789012345678i128 >> (2 * id);
                xor_of_words((((x / y) ^ (x % y)) as u128).wrapping_add(y as u128 % 1000000007))
            }),
            ("contended_atomics", |_| {
                let bytes = [0, 1, 2, 3].map(|step: u8| (step * ITEMS as u8 / 4).wrapping_neg());
                u32::from_le_bytes(bytes) ^ (0..ITEMS).sum::<u32>().wrapping_neg()
            }),
            ("narrow_exchange", |id| if id & 2 == 0 { 1500 } else { id }),
            ("private_atomics", |id| {
                let decremented = if id == 0 || id > 20 { 20 } else { id - 1 };
                if decremented >= 10 { 0 } else { decremented + 1 }
            }),
        ],
    );
}

#[test]
fn lanes() {
    check(
        include_str!("../../../../tests/lowering/lanes.ll"),
        &[
            ("swizzle", |id| id ^ 1),
            ("rank_among_odd", |id| id / 2 % 16),
            ("read_and_write_lane", |_| 10),
            ("reduce_active_lanes", |id| if id % 32 < 20 { 19 } else { 0 }),
            ("bit_fields", |id| (((id << 28) as i32 >> 29) as u32).wrapping_add(0xdead_beef >> (id % 32) & 0xff)),
            ("divergent_descriptor", |id| if id % 2 == 1 || id + 2 < 16 { id + 256 } else { 0 }),
            ("inline_assembly", |id| (id ^ 21) + 300),
            ("branch_on_mask_from_assembly", |id| if id > 20 { id | 64 } else { id }),
            ("unusual_vector_constraints", |id| if id % 2 == 1 && id > 9 { id } else { id % 2 }),
            ("scalar_output_after_divergent_loop", |id| id % 2 * id),
        ],
    );
}

#[test]
fn a_value_that_differs_between_lanes_is_not_tied_to_any_scalar_register() {
    let source = br#"define i32 @f(i32 %x) { %same = call i32 asm "", "=r,0"(i32 %x)  ret i32 %same }"#;
    let error = compile(source, &Options::for_cpu("gfx1100")).unwrap_err();
    assert!(error.message.contains("differs between lanes to the scalar output `=r`"), "{error}");
}

/// A scalar load could still be in flight at the store, and so when another wave's exchange changes the word.
#[test]
fn the_first_guess_of_an_atomic_loop_is_a_vector_load_after_a_store() {
    for (store, vector_loads) in [("store i32 %id, ptr addrspace(1) %other", 1), ("", 0)] {
        let source = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) noalias %word, ptr addrspace(1) noalias %other) {{
               %id = call i32 @llvm.amdgcn.workitem.id.x()
               {store}
               %old = atomicrmw nand ptr addrspace(1) %word, i32 %id monotonic
               ret void
             }}"
        );
        for cpu in ["gfx908", "gfx1010", "gfx1201"] {
            let assembly =
                String::from_utf8(compile(source.as_bytes(), &Options::for_cpu(cpu)).unwrap().bytes).unwrap();
            assert_eq!(assembly.matches("\tglobal_load_").count(), vector_loads, "{assembly}");
        }
    }
}
