//! Writes a kernel for one constant, compiles it in memory, and runs it in the simulator.

use anyhow::{Result, anyhow};
use gcnc_driver::{Format, Options, compile};
use gcnc_sim::{Launch, Program};

const ITEMS: u32 = 8;

fn main() -> Result<()> {
    println!("{:?}", multiples_of(7)?);
    Ok(())
}

fn multiples_of(factor: u32) -> Result<Vec<u32>> {
    let source = format!(
        "define amdgpu_kernel void @multiples(ptr addrspace(1) %out) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %multiple = mul i32 %id, {factor}
           %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
           store i32 %multiple, ptr addrspace(1) %place
           ret void
         }}"
    );
    let mut options = Options::for_cpu("gfx1100");
    options.format = Format::CodeObject;
    let output = compile(source.as_bytes(), &options)
        .map_err(|error| anyhow!(error.render("multiples.ll", source.as_bytes(), false)))?;
    let kernel = &output.kernels[0];
    println!("{}: {} instructions, {} VGPRs", kernel.name, kernel.instructions, kernel.vgprs);

    let launch = Launch::new("multiples").grid(1, ITEMS).buffer(vec![0; 4 * ITEMS as usize]);
    let run = Program::load(&output.bytes)?.run(&launch, &gcnc_sim::Options::default())?;
    Ok(run.outcome.buffers[0].as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn gives_the_multiples() {
    assert_eq!(multiples_of(7).unwrap(), [0, 7, 14, 21, 28, 35, 42, 49]);
}
