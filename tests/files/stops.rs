//! Faults that belong to no one sample, and so stop the run.

use itertools::Itertools;
use ndarray::array;

use super::plate::*;
use crate::support::{Lab, must_raise};

#[test]
fn every_file_of_a_reference_needs_the_same_mask() {
    for (second, is_same) in [(array![1, 1, 1, 0], true), (array![1, 1, 0, 1], false)] {
        let lab = lab("reference = 'parts'", &[("model", "model.h5".as_ref(), LAYOUT)]);
        let mask = "map wet(x) stored \"wet[x]\"\nmask keep wet > 0\naccuracy";
        lab.write("plate.claim", lab.read("plate.claim").replace("accuracy", mask));
        lab.write("roles.csv", roles().trim_end().replace('\n', "\nb/"));
        for (name, wet) in [("parts/a.h5", array![1, 1, 1, 0]), ("parts/b.h5", second)] {
            lab.write(name, std::fs::read(lab.path("truth.h5")).unwrap())
                .dataset(name, "wet", &wet);
        }
        let both = ndarray::concatenate![ndarray::Axis(0), truth(), truth()];
        lab.dataset("model.h5", "h", &both);
        if is_same {
            lab.accept_all().run();
        } else {
            assert_refused(&lab, "`wet` differs from that of parts/a.h5");
        }
    }
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_artifact() {
    let lab = with_artifact(fixture("whole/deflated.npz"));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_claimc"));
    command.args(["run", "study.toml", "--out", "out"]).current_dir(lab.path("."));
    let output = command.env("TMPDIR", lab.path("absent")).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && stderr.contains("set TMPDIR"), "{stderr}");
    assert!(!stderr.contains("invalid sample"), "{stderr}");
}

/// Two seeds, of which the second is sound. A run would go on if only the first were invalid.
fn with_two_seeds(first: &str) -> Lab {
    let lab = with_artifact("{seed}");
    lab.write("study.toml", lab.read("study.toml").replace("stored.h", "seeds = [0, 1]\nstored.h"));
    for (seed, name) in [("0", first), ("1", "whole/float32.npy")] {
        lab.write(seed, std::fs::read(fixture(name)).unwrap());
    }
    lab
}

#[test]
fn a_lock_on_an_artifact_is_not_blamed_on_its_samples() {
    let lab = with_two_seeds("whole/float32.h5");
    let writer = std::fs::File::options().write(true).open(lab.path("0")).unwrap();
    writer.lock().unwrap();
    let message = refusal(&lab);
    assert!(message.contains("has the file open for writing"), "{message}");
    assert!(!message.contains("invalid sample"), "{message}");
}

/// Whichever file is the one too many, the run is either stopped or right.
#[cfg(unix)]
#[test]
fn a_lack_of_file_handles_is_not_blamed_on_any_sample() {
    for name in ["whole/float32.h5", "whole/deflated.npz"] {
        let statuses = (4..24).chain([256]).map(|limit| {
            let lab = with_two_seeds(name);
            let script = format!("ulimit -n {limit}; exec \"$0\" run study.toml --out out");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_claimc")]).current_dir(lab.path("."));
            let output = shell.output().unwrap();
            let stderr = String::from_utf8_lossy(&output.stderr).to_lowercase();
            assert!(!stderr.contains("invalid sample"), "{name}, {limit}: {stderr}");
            // Under the lowest limits, the program cannot even be loaded.
            let names_the_cause = stderr.contains("too many") || output.status.code() == Some(127);
            assert_eq!(output.status.success(), !names_the_cause, "{name}, {limit}: {stderr}");
            output.status.success()
        });
        let statuses = statuses.collect_vec();
        assert_eq!([statuses[0], statuses[20]], [false, true], "{name}");
    }
}

#[test]
fn an_artifact_that_is_written_to_during_a_run_stops_it() {
    let _codes = must_raise(&["changed-file"]);
    let lab = with_two_seeds("whole/float32.h5");
    let file = std::fs::File::options().write(true).open(lab.path("1")).unwrap();
    let is_done = std::sync::atomic::AtomicBool::new(false);
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Relaxed) {
                file.set_modified(std::time::SystemTime::now()).unwrap();
            }
        });
        let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
        is_done.store(true, std::sync::atomic::Ordering::Relaxed);
        output
    });
    assert!(output.stderr.contains("1 has changed while it was being read"), "{}", output.stderr);
    assert!(output.status == 1 && !lab.path("out/verdicts.csv").exists());
}
