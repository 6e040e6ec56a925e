//! Results appear whole or not at all, and never at the cost of a user's file.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use super::pond::*;
use crate::support::{Lab, must_raise};

const RUN: &str = "run study.toml --out out";

#[test]
fn a_file_that_claimc_did_not_write_is_never_replaced() {
    let _codes = must_raise(&["not-a-result", "bad-manifest"]);
    let lab = Lab::pond();
    lab.write("audit.csv", table()).edit("study.toml", "samples.csv", "audit.csv");
    assert_says(&lab.refusal("run study.toml --out ."), "would overwrite audit.csv");
    assert_eq!(lab.read("audit.csv"), table());

    lab.write("out/manifest.json", "{\"mine\": true}");
    assert_says(&lab.refusal(RUN), "claimc did not write it");
    lab.remove("out/manifest.json").write("out/diagnostics.csv", "mine").run();
    assert_says(&lab.refusal(&format!("{RUN} --diagnostics")), "would overwrite diagnostics.csv");
    assert_eq!(lab.read("out/diagnostics.csv"), "mine");
}

#[test]
fn a_manifest_cannot_reach_outside_its_folder() {
    let lab = Lab::pond();
    lab.run();
    lab.edit("out/manifest.json", "\"audit.csv\"", "\"../samples.csv\"");
    assert_says(&lab.refusal(RUN), "manifest.json cannot be used");
    assert_eq!(lab.read("samples.csv"), table());
}

#[test]
fn later_stages_stay_only_while_what_they_rest_on_does() {
    let _codes = must_raise(&["outdated"]);
    let lab = Lab::pond();
    lab.run();
    lab.ok("calibrate study.toml --out out");
    lab.ok("verdict study.toml --out out");
    assert_says(&lab.ok("verify out").stdout, "ok: 10 files");

    lab.artifact("far1.h5", |at| at as f64 + if role(at) == "evaluation" { 3.0 } else { 1.0 });
    let said = lab.ok("verdict study.toml --out out").stderr;
    assert_says(&said, "removed audit.csv, leaderboard.json, regions.json and report.html");
    lab.artifact("far1.h5", |at| at as f64 + 3.0).ok("calibrate study.toml --out out");
    assert!(!lab.path("out/verdicts.csv").exists());
    assert_says(&lab.ok("verify out").stdout, "ok: 5 files");
}

#[test]
fn a_second_command_on_the_same_folder_is_turned_away() {
    let _codes = must_raise(&["folder-busy"]);
    let lab = Lab::pond();
    lab.run();
    let guard = File::open(lab.path("out/.claimc-in-use")).unwrap();
    guard.lock().unwrap();
    assert_says(&lab.refusal(RUN), "another claimc is using out");
    lab.ok("verify out");
}

#[test]
fn a_swap_that_was_cut_off_is_finished_by_the_next_command() {
    let lab = Lab::pond();
    lab.run();
    lab.artifact("near.h5", |at| at as f64 + 0.125).ok("run study.toml --out newer");
    let verdicts = lab.read("newer/verdicts.csv");
    fs::rename(lab.path("newer"), lab.path("out/.claimc-complete")).unwrap();
    fs::rename(lab.path("out/.claimc-complete/audit.csv"), lab.path("out/audit.csv")).unwrap();
    lab.write("out/.claimc-partial-left/verdicts.csv", "cut sh");

    lab.ok("verify out");
    assert_eq!(lab.read("out/verdicts.csv"), verdicts);
    assert!(!lab.path("out/.claimc-partial-left").exists());
}

fn shell(lab: &Lab, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_claimc")]).current_dir(lab.path("."));
    command
}

/// A limit on the size of files stands in for a full disk, and its signal for a kill.
#[test]
fn a_run_that_cannot_finish_writing_leaves_the_earlier_results() {
    let lab = Lab::pond();
    lab.run();
    let earlier = lab.ok("verify out").stdout;
    lab.artifact("near.h5", |at| at as f64 + 0.125);
    for (signal, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!("{signal} ulimit -c 0; ulimit -f 4; exec \"$0\" {RUN}");
        let output = shell(&lab, &script).output().unwrap();
        assert_eq!(output.status.code(), status, "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(lab.ok("verify out").stdout, earlier);
    }
    lab.run();
    assert_ne!(lab.ok("verify out").stdout, earlier);
}

#[test]
fn closed_pipes_do_not_stop_the_results() {
    let lab = Lab::pond();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = shell(&lab, &format!("exec \"$0\" {RUN}"));
    command.stdout(Stdio::from(writer.try_clone().unwrap())).stderr(writer);
    assert!(command.status().unwrap().success());
    lab.ok("verify out");
}
