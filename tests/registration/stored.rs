//! The lock, the seal and the manifest of format 1 open in every later release.

use super::pond::*;
use crate::support::Lab;

const RESULTS: [&str; 6] = [
    "manifest.json",
    "protocol.toml",
    "seal.json",
    "contracts.json",
    "calibration.csv",
    "verdicts.csv",
];

fn fixture(name: &str) -> String {
    let root = env!("CARGO_MANIFEST_DIR");
    std::fs::read_to_string(format!("{root}/tests/fixtures/format-1/sealed/{name}")).unwrap()
}

/// The pond's data, under claims that use every kind of term and standard that a lock spells.
fn study() -> Lab {
    let lab = Lab::pond();
    for name in ["claims.claim", "study.toml"] {
        lab.write(name, fixture(name));
    }
    lab
}

#[test]
fn the_same_study_still_gets_the_same_lock() {
    let lab = study();
    lab.freeze();
    lab.edit("study.toml", "draws = 100", "draws = 200").ok("freeze study.toml --amend more");
    assert_eq!(lab.read("study.lock"), fixture("protocol.toml"));
}

#[test]
fn a_stored_calibration_still_verifies_judges_and_is_audited() {
    let lab = study();
    lab.edit("study.toml", "draws = 100", "draws = 200")
        .write("study.lock", fixture("protocol.toml"));
    for name in RESULTS {
        lab.write(&format!("out/{name}"), fixture(name));
    }
    lab.ok("verify out --study study.toml");
    lab.ok("audit study.toml --out out");
    let stored = lab.csv("out/verdicts.csv");
    lab.remove("reference.h5").ok("verdict study.toml --out out");
    let judged = lab.csv("out/verdicts.csv");
    assert_eq!(judged.len(), stored.len());
    for (stored, judged) in stored.iter().zip(&judged) {
        assert!(stored.iter().all(|(column, cell)| judged[column] == *cell), "{stored:?}");
    }
}
