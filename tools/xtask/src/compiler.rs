//! Runs gcnc or LLVM's llc as a child process, so that a crash or a hang is only a finding.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use gcnc_fuzz::Target;
use wait_timeout::ChildExt;

use crate::environment::{self, Profile};

pub const HSA: &str = "amdgcn-amd-amdhsa";

pub struct Compiler {
    program: PathBuf,
    /// Where llc's outputs are kept, since it is slow and never changes.
    cache: Option<PathBuf>,
}

/// How to compile one module.
#[derive(Clone, Debug)]
pub struct Job {
    pub target: Target,
    pub triple: String,
    pub flags: Vec<String>,
}

/// The option that says which build of gcnc to test.
#[derive(Clone, clap::Args)]
pub struct Choice {
    /// The gcnc to test [default: $GCNC, or else builds one]
    #[arg(long, value_name = "PATH")]
    gcnc: Option<PathBuf>,
}

impl Choice {
    /// The compiler to check.
    pub fn compiler(&self) -> Result<Compiler> {
        self.given_or_built(Profile::Quick)
    }

    /// The compiler to time.
    pub fn release_compiler(&self) -> Result<Compiler> {
        self.given_or_built(Profile::Release)
    }

    fn given_or_built(&self, profile: Profile) -> Result<Compiler> {
        if let Some(program) = self.gcnc.clone().or_else(|| std::env::var_os("GCNC").map(PathBuf::from)) {
            ensure!(program.is_file(), "there is no file {}", program.display());
            return Ok(Compiler { program: program.canonicalize()?, cache: None });
        }
        Ok(Compiler { program: environment::build_commands(profile)?.join("gcnc"), cache: None })
    }
}

impl Job {
    pub fn new(target: &Target, triple: &str) -> Self {
        Self { target: target.clone(), triple: triple.into(), flags: Vec::new() }
    }

    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![format!("-mtriple={}", self.triple), format!("-mcpu={}", self.target.cpu)];
        if !self.target.attributes().is_empty() {
            arguments.push(format!("-mattr={}", self.target.attributes()));
        }
        arguments.into_iter().chain(self.flags.iter().cloned()).collect()
    }
}

impl Compiler {
    pub fn llc() -> Result<Self> {
        environment::require_tools(&["llc-22"])?;
        Ok(Self { program: "llc-22".into(), cache: Some(environment::cache()?) })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    pub fn is_llc(&self) -> bool {
        self.cache.is_some()
    }

    /// The code, ready to run, or why there is none.
    pub fn load(&self, source: &[u8], job: &Job) -> Result<gcnc_sim::Program, String> {
        gcnc_sim::Program::load(&self.compile(source, job)?).map_err(|error| format!("cannot load the object: {error}"))
    }

    /// A relocatable object, or the compiler's complaint.
    pub fn compile(&self, source: &[u8], job: &Job) -> Result<Vec<u8>, String> {
        let Some(cache) = &self.cache else { return self.invoke(source, job).map_err(|error| error.to_string()) };
        let mut hasher = DefaultHasher::new();
        (source, job.arguments()).hash(&mut hasher);
        let entry = cache.join(format!("llc-{:016x}", hasher.finish()));
        let contents = fs::read(&entry).unwrap_or_else(|_| {
            let contents = self.invoke(source, job).unwrap_or_else(|error| error.to_string().into());
            // A full disk only costs the next run its time.
            let _ = store(&entry, cache, &contents);
            contents
        });
        if contents.starts_with(b"\x7fELF") { Ok(contents) } else { Err(String::from_utf8_lossy(&contents).into()) }
    }

    fn invoke(&self, source: &[u8], job: &Job) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let file = |name| folder.path().join(name);
        fs::write(file("input.ll"), source)?;
        let mut command = Command::new(&self.program);
        // Some of LLVM's old tests and some producers' modules fail its verifier in ways that do no harm.
        command.arg("-filetype=obj").args(job.arguments()).args(self.is_llc().then_some("-disable-verify"));
        command.args(["input.ll", "-o", "output.o"]).current_dir(folder.path());
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").stdout(Stdio::null()).stderr(fs::File::create(file("errors"))?);
        let mut child = command.spawn()?;
        let patience = if self.is_llc() { 60 } else { 20 } + source.len() as u64 / 20_000;
        let Some(status) = child.wait_timeout(Duration::from_secs(patience))? else {
            child.kill()?;
            child.wait()?;
            anyhow::bail!("error: the compiler did not finish");
        };
        ensure!(status.success(), "{}\n({status})", String::from_utf8_lossy(&fs::read(file("errors"))?).trim());
        Ok(fs::read(file("output.o"))?)
    }
}

fn store(entry: &Path, folder: &Path, contents: &[u8]) -> Result<()> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&file, contents)?;
    file.persist(entry)?;
    Ok(())
}
