mod instructions;
mod modules;

fn target(triple: &str, cpu: &str) -> gcnc_target::Target {
    gcnc_target::Target::parse(triple, cpu, "").unwrap()
}
