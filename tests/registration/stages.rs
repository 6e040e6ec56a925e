use ndarray::Array2;

use super::pond::*;
use crate::support::{Lab, must_raise};

const CALIBRATE: &str = "calibrate study.toml --out staged";
const VERDICT: &str = "verdict study.toml --out staged";
const AUDIT: &str = "audit study.toml --out staged";

#[test]
fn three_stages_write_what_run_does_and_verdict_needs_no_reference() {
    let lab = Lab::pond();
    lab.artifact("far2.h5", |at| if at == 4 || at == 12 { f64::NAN } else { at as f64 - 2.0 });
    lab.freeze();
    lab.run();
    lab.ok(CALIBRATE);
    lab.remove("reference.h5").ok(VERDICT);
    lab.reference(|at| at as f64).ok(AUDIT);
    for name in ["calibration.csv", "verdicts.csv", "audit.csv", "leaderboard.json", "seal.json"] {
        assert_eq!(lab.read(&format!("staged/{name}")), lab.read(&format!("out/{name}")), "{name}");
    }
    // Deep means from 13 m up, and below 12.5 m it is refuted.
    let rows = lab.csv("staged/verdicts.csv");
    let own = rows.iter().filter(|row| row["method"] == "near" && row["claim"] == "deep");
    let verdicts: Vec<_> = own.map(|row| row["verdict"].as_str()).collect();
    assert_eq!(verdicts[..4], ["refuted", "refuted", "supported", "supported"]);
}

#[test]
fn overwriting_every_evaluation_reference_changes_no_byte_of_the_verdicts() {
    let lab = Lab::pond();
    lab.run();
    let [verdicts, seal, audit] =
        ["verdicts.csv", "seal.json", "audit.csv"].map(|name| lab.read(&format!("out/{name}")));
    lab.reference(|at| if role(at) == "evaluation" { 100.0 - at as f64 } else { at as f64 }).run();
    assert_eq!((lab.read("out/verdicts.csv"), lab.read("out/seal.json")), (verdicts.clone(), seal));
    assert_ne!(lab.read("out/audit.csv"), audit);

    // The first two stages would stop at a NaN if they read one.
    lab.reference(|at| if role(at) == "evaluation" { f64::NAN } else { at as f64 });
    lab.ok(CALIBRATE);
    lab.ok(VERDICT);
    assert_eq!(lab.read("staged/verdicts.csv"), verdicts);
}

#[test]
fn the_order_of_claims_and_methods_may_change_between_stages() {
    let lab = Lab::pond();
    lab.run();
    lab.ok(CALIBRATE);
    let (deep, shore) = CLAIMS.split_at(CLAIMS.find("claim shore").unwrap());
    lab.write("claims.claim", [shore, deep].concat()).ok(VERDICT);
    lab.write("study.toml", [OBJECT, FAR, NEAR, BOOTSTRAP].concat()).ok(AUDIT);
    for name in ["verdicts.csv", "audit.csv"] {
        let [mut staged, mut whole] = ["staged", "out"].map(|out| {
            lab.read(&format!("{out}/{name}")).lines().map(str::to_owned).collect::<Vec<_>>()
        });
        assert_ne!(staged, whole);
        staged.sort();
        whole.sort();
        assert_eq!(staged, whole);
    }
}

#[test]
fn the_manifest_tells_which_stage_read_which_roles() {
    let lab = Lab::pond();
    lab.run();
    for stage in [CALIBRATE, VERDICT, AUDIT] {
        lab.ok(stage);
    }
    for (out, way) in [("out", "one-pass"), ("staged", "staged")] {
        let manifest = lab.json(&format!("{out}/manifest.json"));
        let stages = manifest["stages"].as_array().unwrap();
        let roles = |stage: usize, file: &str| {
            let reads = stages[stage]["reads"].as_array().unwrap();
            reads.iter().find(|read| read["file"] == file).map(|read| read["roles"].to_string())
        };
        assert_eq!(stages.len(), 4);
        assert!(stages.iter().all(|stage| stage["way"] == way));
        assert_eq!(stages[0]["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(roles(0, "reference.h5").unwrap(), r#"["validation","calibration"]"#);
        assert_eq!(roles(1, "reference.h5"), None);
        assert_eq!(roles(1, "near.h5").unwrap(), r#"["evaluation"]"#);
        assert_says(&roles(2, "reference.h5").unwrap(), "evaluation");
    }
}

#[test]
fn a_later_stage_refuses_an_earlier_one_that_is_missing_or_altered() {
    let _codes = must_raise(&["missing-stage", "altered"]);
    let lab = Lab::pond();
    assert_says(&lab.refusal(VERDICT), "run `claimc calibrate` first");
    lab.ok(CALIBRATE);
    assert_says(&lab.refusal(AUDIT), "run `claimc verdict` first");
    lab.ok(VERDICT);
    for (name, from, to, command) in [
        ("calibration.csv", "0.25", "0.20", VERDICT),
        ("seal.json", "\"numbered\":", "\"numbered\":1", VERDICT),
        ("protocol.toml", "13.2", "14", VERDICT),
        ("manifest.json", "\"calibration\"", "\"fit\"", VERDICT),
        ("verdicts.csv", "refuted", "unknown", AUDIT),
    ] {
        let path = format!("staged/{name}");
        let sound = lab.read(&path);
        lab.edit(&path, from, to);
        for command in [command, "verify staged"] {
            assert_says(&lab.refusal(command), &format!("{name} has been altered"));
        }
        lab.write(&path, sound);
    }
    lab.ok(AUDIT);
    assert_says(&lab.ok("verify staged").stdout, "ok: 10 files");
    assert_says(&lab.remove("staged/audit.csv").refusal("verify staged"), "audit.csv is missing");
}

#[test]
fn a_study_cannot_change_or_be_frozen_between_stages() {
    let _codes = must_raise(&["other-lock", "not-sealed"]);
    let lab = Lab::pond();
    lab.ok(CALIBRATE);
    lab.edit("claims.claim", "13.2 m", "14 m");
    assert_says(&lab.refusal(VERDICT), "has changed since it was calibrated in staged");
    lab.edit("claims.claim", "14 m", "13.2 m")
        .write("schema.claim", SCHEMA.replace("land", "reeds"));
    assert_says(&lab.refusal(VERDICT), "the dataset `reeds` was not in the study");
    lab.write("schema.claim", SCHEMA).freeze();
    assert_says(&lab.refusal(VERDICT), "staged was not calibrated under study.lock");
}

#[test]
fn predictions_that_change_between_stages_are_noticed() {
    let _codes = must_raise(&["other-artifacts", "changed-artifact"]);
    let lab = Lab::pond();
    lab.ok(CALIBRATE);
    assert!(!lab.ok(VERDICT).stderr.contains("has changed"));
    lab.artifact("near.h5", |at| near(at) + 0.001);
    assert_says(&lab.refusal(AUDIT), "sample 11 of `pond`, `deep` was refuted at 11.5");
    assert_says(&lab.refusal(VERDICT), "near.h5 has changed since it was calibrated");
}

#[test]
fn only_a_claim_on_inputs_needs_their_file() {
    let lab = Lab::pond();
    let rain = Array2::from_elem((SAMPLES, 4), 0.5);
    lab.edit("schema.claim", "  mask", "  input rain(x): m stored \"rain[sample, x]\"\n  mask");
    lab.edit("study.toml", "samples =", "inputs = \"rain.h5\"\nsamples =");
    lab.dataset("rain.h5", "rain", &rain).ok(CALIBRATE);
    lab.remove("rain.h5").ok(VERDICT);

    lab.edit("claims.claim", "mean(h)", "mean(h - rain)").dataset("rain.h5", "rain", &rain).run();
    lab.ok(CALIBRATE);
    lab.remove("reference.h5").ok(VERDICT);
    assert_eq!(lab.read("staged/verdicts.csv"), lab.read("out/verdicts.csv"));
    lab.edit("study.toml", "inputs = \"rain.h5\"\n", "");
    assert_says(&lab.refusal(VERDICT), "save the inputs apart and set `inputs`");
    lab.reference(|_| f64::NAN).dataset("reference.h5", "rain", &rain).ok(VERDICT);
    assert_eq!(lab.read("staged/verdicts.csv"), lab.read("out/verdicts.csv"));
}

#[test]
fn verify_checks_the_lock_and_the_data_if_it_is_given_the_study() {
    let _codes = must_raise(&["unlisted"]);
    let lab = Lab::pond();
    lab.freeze();
    lab.run();
    assert!(!lab.read("out/manifest.json").contains("sha256"));
    assert_says(&lab.ok("verify out --study study.toml").stdout, "were not checked");
    lab.ok("run study.toml --out out --hash-data");
    assert_says(&lab.ok("verify out --study study.toml").stdout, "4 of 4 data files");
    assert_says(
        &lab.write("out/extra.csv", "").ok("verify out").stderr,
        "no stage wrote extra.csv",
    );

    lab.artifact("far1.h5", |at| at as f64);
    assert_says(&lab.refusal("verify out --study study.toml"), "far1.h5 has been altered");
    lab.remove("study.lock").edit("claims.claim", "13.2 m", "14 m").freeze();
    assert_says(
        &lab.refusal("verify out --study study.toml"),
        "is not the lock that these results",
    );
}

#[test]
fn the_files_of_single_samples_are_hashed_too() {
    for artifacts in ["parts", "parts/{sample}.h5"] {
        let lab = Lab::pond();
        for at in 0..SAMPLES {
            lab.dataset(&format!("parts/{at}.h5"), "h", &depths(1, |_| near(at)));
        }
        lab.edit("study.toml", "near.h5", artifacts).ok("run study.toml --out out --hash-data");
        assert_says(&lab.ok("verify out --study study.toml").stdout, "4 of 4 data files");
        let refusal = lab.remove("parts/7.h5").refusal("verify out --study study.toml");
        assert_says(&refusal, "has been altered");
    }
}

#[test]
fn audit_refuses_another_reference() {
    let _codes = must_raise(&["other-reference"]);
    let lab = Lab::pond();
    lab.ok(CALIBRATE);
    lab.ok(VERDICT);
    let refusal = lab.reference(|at| 2.0 * at as f64).refusal(AUDIT);
    assert_says(&refusal, "Its calibration sample 3 now has another true value.");
}

#[test]
fn verify_refuses_a_study_that_is_no_longer_the_one_that_was_run() {
    let lab = Lab::pond();
    lab.run();
    let refusal =
        lab.edit("claims.claim", "13.2 m", "14 m").refusal("verify out --study study.toml");
    assert_says(&refusal, "has changed since out was written");
}
