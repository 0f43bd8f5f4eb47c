//! Runs a kernel with more live scalars than the SGPRs and the lanes that are set aside for them can hold.

use std::fmt::Write;

use crate::simulator::Folder;

const SCALARS: usize = 900;
const SEED: u32 = 0x9e37_79b9;

/// Makes a chain of values from `%seed`, and then folds them up from the last to the first.
fn source() -> String {
    let mut text = "define amdgpu_kernel void @fold(ptr addrspace(1) %out, i32 %seed) {\n".to_owned();
    text += "  %a0 = add i32 %seed, 1\n";
    for (i, next) in (0..SCALARS).zip(1..) {
        writeln!(text, "  %b{i} = lshr i32 %a{i}, 1\n  %a{next} = mul i32 %b{i}, %seed").unwrap();
    }
    writeln!(text, "  %w{SCALARS} = add i32 %a{SCALARS}, 1").unwrap();
    for (i, next) in (0..SCALARS).map(|i| (i, i + 1)).rev() {
        writeln!(text, "  %x{i} = mul i32 %w{next}, %seed\n  %w{i} = xor i32 %x{i}, %a{i}").unwrap();
    }
    text + "  store i32 %w0, ptr addrspace(1) %out\n  ret void\n}\n"
}

/// Only one lane is active, so nearly every scalar lies in the scratch of a lane that is switched off.
#[test]
fn scalars_in_scratch_fill_every_lane_and_come_back() {
    let folder = Folder::with_source(&source());
    let gcnsim = |file| folder.gcnsim(&format!("{file} --group-size 1 out:u32:1 u32:{SEED}"), 0).0;
    let interpreted = gcnsim("k.ll");
    for (target, lanes) in
        [("tahiti", 64), ("gfx1010", 32), ("gfx1100", 32), ("gfx1100 -mattr=+wavefrontsize64", 64), ("gfx1201", 32)]
    {
        let arguments = format!("-mtriple=amdgcn-amd-amdhsa -mcpu={target} -max-vgprs=24 k.ll");
        folder.gcnc(&format!("{arguments} -o k.hsaco"));
        assert_eq!(gcnsim("k.hsaco"), interpreted, "{target}");

        let assembly = folder.gcnc(&format!("{arguments} -o -"));
        let size = assembly.lines().find_map(|line| line.trim().strip_prefix(".amdhsa_private_segment_fixed_size "));
        let size: usize = size.unwrap().parse().unwrap();
        assert!((1..=4 * SCALARS / lanes).contains(&size), "{target}: {size} bytes");
    }
}
