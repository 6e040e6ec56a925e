//! The lock, the seal and the manifest of format 1 open in every later release.

use super::pond::*;
use crate::support::{Lab, must_raise};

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
    // Format 2 differs from format 1 only in stating these two settings, and the quantile's rule.
    let settings = "resample = \"groups\"\ninference = \"sound\"\n";
    let protocol = |lock: String| {
        let protocol = lock.split_once("[bootstrap]").unwrap().1;
        protocol.replace(settings, "").replace(", as xarray weighs it", "")
    };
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

#[test]
fn a_lock_of_format_1_keeps_its_accuracy_and_quantile_until_it_is_amended() {
    let _codes = must_raise(&["unweighted-accuracy"]);
    let lab = Lab::new();
    for name in ["claims.claim", "study.toml", "study.lock"] {
        let root = env!("CARGO_MANIFEST_DIR");
        lab.write(
            name,
            std::fs::read(format!("{root}/tests/fixtures/format-1/weighted/{name}")).unwrap(),
        );
    }
    let values = |row: [f64; 3]| ndarray::Array2::from_shape_fn((2, 3), |(_, x)| row[x]);
    lab.dataset("truth.h5", "u", &values([3.0; 3])).dataset(
        "model.h5",
        "u",
        &values([1.0, 5.0, 9.0]),
    );
    let assert_gives = |median: f64, mean_square: f64| {
        let said = lab.run().stderr;
        let number = |table: &str, column: &str| lab.csv(table)[0][column].parse::<f64>().unwrap();
        assert!((number("out/verdicts.csv", "estimate") - median).abs() < 5e-3);
        assert!((number("out/audit.csv", "accuracy") + mean_square.sqrt() / 3.0).abs() < 1e-12);
        said
    };
    // The weights are 98, 1 and 1, and the errors 2, 2 and 6.
    assert_says(&assert_gives(3.04, 44.0 / 3.0), "is unweighted, as its lock registered it");
    lab.ok("freeze study.toml --amend weighted");
    assert!(!assert_gives(1.0, 4.32).contains("unweighted"));
}
