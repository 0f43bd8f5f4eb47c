//! Compiles a kernel in memory and runs it in the simulator.

use gcnc_driver::{Format, Options, compile};
use gcnc_sim::{Launch, Program};

const SOURCE: &str = "
define amdgpu_kernel void @squares(ptr addrspace(1) %out, i32 %first) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %n = add i32 %first, %item
  %square = mul i32 %n, %n
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %square, ptr addrspace(1) %slot
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::for_cpu("gfx1100");
    options.format = Format::CodeObject;
    let output = compile(SOURCE.as_bytes(), &options)?;
    for kernel in &output.kernels {
        println!("{}: {} instructions, {} VGPRs", kernel.name, kernel.instructions, kernel.vgprs);
    }

    let launch = Launch::new("squares").grid(1, 8).buffer([0; 8 * 4]).value(10u32.to_le_bytes());
    let run = Program::load(&output.bytes)?.run(&launch, &gcnc_sim::Options::default())?;
    let squares: Vec<u32> = run.outcome.buffers[0].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    println!("{squares:?}");
    assert_eq!(squares, [100, 121, 144, 169, 196, 225, 256, 289]);
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
}
