//! What each release wrote must work in all later ones, so the files in `tests/stored` are never written anew.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Each is `examples/collatz.ll` for gfx1100. MIR is named after the pass that it stopped after.
#[test]
fn the_files_of_every_release_still_run() {
    let scratch = tempfile::tempdir().unwrap();
    let releases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored")).unwrap();
    let files: Vec<_> = releases.flat_map(|release| fs::read_dir(release.unwrap().path()).unwrap()).collect();
    assert!(files.len() >= 4);
    for file in files {
        let mut path = file.unwrap().path();
        if let [_, pass, "mir"] = path.file_name().unwrap().to_str().unwrap().split('.').collect::<Vec<_>>()[..] {
            let object = scratch.path().join("resumed.hsaco");
            let mut gcnc = Command::new(env!("CARGO_BIN_EXE_gcnc"));
            gcnc.args(["-mcpu=gfx1100", &format!("-start-after={pass}")]).arg(&path).arg("-o").arg(&object);
            assert!(gcnc.status().unwrap().success(), "{}", path.display());
            path = object;
        }
        let run = Command::new(env!("CARGO_BIN_EXE_gcnsim")).arg(&path).args(["--group-size=6", "out:u32:6"]).output();
        assert_eq!(String::from_utf8(run.unwrap().stdout).unwrap(), "argument 1: 0 1 7 2 5 8\n", "{}", path.display());
    }
}
