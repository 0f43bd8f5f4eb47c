//! Checks that the producers' WMMA kernels, as our code and as llc's, give the product that plain loops do.

use anyhow::{Context, Result, ensure};
use gcnc_sim::{Launch, Options, Program};
use half::f16;

use crate::compiler::{Choice, Compiler, Job};
use crate::corpus;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    gcnc: Choice,
}

/// Kernels that multiply square, row-major matrices of halves.
struct Family {
    /// What the names of its modules contain.
    module: &'static str,
    side: usize,
    /// How many elements of the product the launch covers.
    covered: usize,
    /// From the kernel's name, and the buffers A, B and C.
    launch: fn(&str, [Vec<u8>; 3]) -> Launch,
}

const FAMILIES: [Family; 2] = [
    Family {
        module: "triton/matmul",
        side: 128,
        covered: 128 * 128,
        launch: |name, [a, b, c]| {
            let launch = Launch::new(name).grid_3d([2, 2, 1], [128, 1, 1]).dynamic_lds(32 << 10);
            launch.buffer(a).buffer(b).buffer(c).value(128u32.to_le_bytes()).buffer([]).buffer([])
        },
    },
    Family {
        module: "matmul_f16",
        side: 1024,
        covered: 4 * 128 * 128,
        launch: |name, [a, b, c]| Launch::new(name).grid_3d([2, 2, 1], [32, 4, 1]).buffer(c).buffer(a).buffer(b),
    },
];

pub fn run(arguments: Arguments) -> Result<()> {
    let compilers = [("gcnc", arguments.gcnc.compiler()?), ("llc", Compiler::llc()?)];
    let inputs = corpus::folder("producers")?;
    for family in &FAMILIES {
        let mut checked = 0;
        for input in inputs.iter().filter(|input| input.name.contains(family.module)) {
            let source = std::fs::read_to_string(&input.path)?;
            let Some(cpu) = input.cpu.as_ref().filter(|_| source.contains("llvm.amdgcn.wmma")) else { continue };
            let job = Job::new(&cpu.parse().map_err(anyhow::Error::msg)?, &input.triple);
            for (name, compiler) in &compilers {
                match compiler.load(source.as_bytes(), &job) {
                    Err(_) if compiler.is_llc() => println!("{}: llc refuses it", input.name),
                    program => {
                        let result = program.map_err(anyhow::Error::msg).and_then(|program| check(family, &program));
                        result.with_context(|| format!("{} from {name}", input.name))?;
                        println!("{}: {} elements from {name} are right", input.name, family.covered);
                        checked += 1;
                    }
                }
            }
        }
        ensure!(checked > 0, "no module of {} uses WMMA", family.module);
    }
    Ok(())
}

fn check(family: &Family, program: &Program) -> Result<()> {
    let side = family.side;
    // Whole numbers this small make every sum exact, in whatever order it is taken.
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| (0..side * side).map(|_| f32::from(rng.i8(-3..=3))).collect::<Vec<_>>());
    let unwritten = vec![f32::NAN; side * side];
    let bytes = |matrix: &Vec<f32>| matrix.iter().flat_map(|&element| f16::from_f32(element).to_le_bytes()).collect();
    let launch = (family.launch)(program.kernels().next().context("no kernel")?, [&a, &b, &unwritten].map(bytes));
    let buffers = program.run(&launch, &Options::default())?.outcome.buffers;

    let changed = buffers.iter().zip(&launch.buffers).find(|(after, before)| after != before);
    let product =
        changed.context("nothing was written")?.0.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes));
    let mut written = 0;
    for (index, found) in product.enumerate().filter(|(_, found)| !found.is_nan()) {
        let (row, column) = (index / side, index % side);
        let expected = f16::from_f32((0..side).map(|k| a[row * side + k] * b[k * side + column]).sum());
        ensure!(found == expected, "row {row}, column {column} is {found}, not {expected}");
        written += 1;
    }
    ensure!(written == family.covered, "{written} elements were written, not {}", family.covered);
    Ok(())
}
