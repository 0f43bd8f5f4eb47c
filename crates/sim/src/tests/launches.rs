use super::kernel;
use crate::load::{Descriptor, Kernel};
use crate::{Arg, Launch, Options, Program};

fn launch() -> Launch {
    Launch::new("k").buffer([])
}

/// Why `launch` is refused once `change` has been made to a kernel that runs.
#[track_caller]
fn refusal(cpu: &str, launch: &Launch, change: impl FnOnce(&mut Kernel)) -> String {
    let mut program = kernel(cpu, "");
    program.run(&self::launch(), &Options::default()).unwrap();
    change(&mut program.0.kernels[0]);
    program.run(launch, &Options::default()).unwrap_err().to_string()
}

#[test]
fn a_launch_must_fit_the_kernel() {
    let error = |launch: Launch| refusal("gfx1030", &launch, |_| {});
    let changed = |change: fn(&mut Launch)| {
        let mut launch = launch();
        change(&mut launch);
        error(launch)
    };
    assert_eq!(error(Launch::new("x")), "there is no kernel `x`, only k");
    assert_eq!(error(Launch::new("k")), "`k` takes 1 arguments, not 0");
    assert_eq!(error(Launch::new("k").value([0; 4])), "argument 1 of `k` has 8 bytes, not 4");
    assert_eq!(error(launch().grid(1, 257)), "a group of `k` has at most 256 work-items, not 257");
    assert!(error(launch().grid(0, 1)).contains("each dimension"));
    assert!(error(launch().grid(1 << 24, 256)).contains("each dimension"));
    assert!(changed(|launch| launch.dynamic_lds = 65536).contains("65792 bytes of LDS"));
    assert!(changed(|launch| launch.args[0] = Arg::Buffer(1)).contains("a buffer that the launch lacks"));
    assert!(changed(|launch| launch.buffers.resize(2001, Vec::new())).contains("at most 2000 buffers"));
    let required = refusal("gfx1030", &launch(), |kernel| kernel.required_group_size = Some(vec![8, 8, 1]));
    assert_eq!(required, "`k` requires groups of [8, 8, 1]");
}

#[test]
fn a_descriptor_must_suit_the_processor() {
    let error = |cpu, change: fn(&mut Descriptor)| refusal(cpu, &launch(), |kernel| change(&mut kernel.descriptor));
    assert!(error("gfx1030", |descriptor| descriptor.entry = 4).contains("256 bytes"));
    assert!(error("gfx1030", |descriptor| descriptor.system = 5 << 1).contains("more user SGPRs"));
    assert!(error("gfx1100", |descriptor| descriptor.system = 15 << 1).contains("total 16"));
    assert!(error("gfx1030", |descriptor| descriptor.scratch_bytes = 1 << 20).contains("more scratch"));
    assert!(error("tahiti", |descriptor| descriptor.properties |= 1 << 10).contains("no wave32"));
}

#[test]
fn the_interface_crosses_threads() {
    fn is_shareable<T: Send + Sync + std::fmt::Debug>() {}
    is_shareable::<(Program, Options, Launch, crate::Run, crate::Error)>();
}
