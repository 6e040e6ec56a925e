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
    assert_eq!(lab.read("study.lock"), include_str!("../fixtures/format-2/study.lock"));
    // Format 2 differs from format 1 only in stating these two settings.
    let settings = "resample = \"groups\"\ninference = \"sound\"\n";
    let protocol = |lock: String| lock.split_once("[bootstrap]").unwrap().1.replace(settings, "");
    assert_eq!(protocol(lab.read("study.lock")), protocol(fixture("protocol.toml")));
}

#[test]
fn a_lock_of_format_1_means_the_papers_inference_until_it_is_amended() {
    let lab = study();
    lab.edit("study.toml", "draws = 100", "draws = 200")
        .write("study.lock", fixture("protocol.toml"));
    let settings = || {
        lab.run();
        let bootstrap = &lab.json("out/leaderboard.json")["bootstrap"];
        ["inference", "resample"].map(|key| bootstrap[key].clone())
    };
    for command in ["check study.toml", "freeze study.toml"] {
        lab.ok(command);
    }
    assert_eq!(settings(), ["paper", "families"]);
    assert_says(&lab.run().stdout, "Allowing for luck, accuracy picks");

    lab.edit("study.toml", "draws = 200", "draws = 200\ninference = 'sound'");
    assert_says(&lab.refusal("check study.toml"), "`inference` was paper; it is now sound");
    lab.edit("study.toml", "\ninference = 'sound'", "").ok("freeze study.toml --amend sounder");
    assert_says(&lab.read("study.lock"), "`resample` was families; it is now groups");
    assert_eq!(settings(), ["sound", "groups"]);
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
