use ndarray::{Array1, array};
use sha2::{Digest, Sha256};

use super::pond::*;
use crate::support::{Lab, must_raise};

#[test]
fn the_digest_is_the_sha256_of_the_lines_below_it() {
    let lab = Lab::pond();
    let digest = lab.freeze();
    let lock = lab.read("study.lock");
    let below = lock.splitn(3, '\n').last().unwrap();
    let expected: String = Sha256::digest(below).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(digest, expected);
    assert_says(&lock, "focal = \"[13, inf)\"");
    assert_eq!(lab.freeze(), digest, "freezing again changes nothing");
}

#[test]
fn layout_order_names_and_paths_do_not_change_the_digest() {
    let lab = Lab::pond();
    let claims = r#"
        claim shore { # by the bank
          evidence conformal(0.75)
          focal [0, 1320 cm]
          region bank = x in [0 m, 150 cm]
          let depth = h[bank]
          coordinate max((depth))
          assume "Ponds are exchangeable."
          object pond
        }"#;
    lab.write("all/a.claim", claims).write("all/z.claim", SCHEMA.replace("\"h[", "\"depth["));
    lab.write("all/b.claim", CLAIMS.split("claim shore").next().unwrap());
    let object = OBJECT.replace("\"schema.claim\", \"claims.claim\"", "\"all\"");
    let study = [&object.replace("reference.h5", "moved.h5"), FAR, NEAR, BOOTSTRAP, "seed = 0\n"];
    lab.write("study.toml", study.concat().replace("near.h5", "elsewhere.h5"));
    lab.dataset("moved.h5", "depth", &depths(SAMPLES, |at| at as f64))
        .dataset("moved.h5", "x", &array![0.0, 1.0, 3.0, 4.0])
        .dataset("moved.h5", "land", &array![false, false, true, false]);
    let table = table();
    let (header, rows) = table.split_once('\n').unwrap();
    let reversed = rows.lines().rev().collect::<Vec<_>>().join("\r\n");
    lab.write("samples.csv", format!("{header}\n{reversed}").replace("evaluation", "test"));
    assert_eq!(lab.freeze(), Lab::pond().freeze());
}

#[test]
fn freezing_reads_no_calibration_or_evaluation_value_and_no_artifact() {
    let lab = Lab::pond();
    lab.reference(|at| if role(at) == "validation" { at as f64 } else { f64::NAN });
    lab.remove("near.h5").remove("far1.h5").remove("far2.h5");
    assert_eq!(lab.freeze(), Lab::pond().freeze());
}

#[test]
fn each_kind_of_drift_is_refused_with_what_changed() {
    let _codes = must_raise(&["drift"]);
    let drifts = [
        ("claims.claim", "13.2 m", "14 m", "`focal` was [0, 13.2]; it is now [0, 14]."),
        ("claims.claim", "13.2 m]", "13.2 m)", "it is now [0, 13.2)"),
        ("claims.claim", "0.5 m", "0.6 m", "`gap` was 0.5; it is now 0.6."),
        ("claims.claim", "max(", "min(", "the contract `shore` on `pond` has changed"),
        ("claims.claim", "1 m]]", "4 m]]", "`coordinate` was"),
        ("claims.claim", "pilot(50%)", "pilot(60%)", "`pilot(0.5, mean(h over x))` was 1"),
        ("claims.claim", "75%", "80%", "was conformal(75%); it is now conformal(80%)"),
        ("claims.claim", "by season", "lineage", "`stratum` was by season; it is now lineage."),
        ("claims.claim", "than most", "than all", "\"The pond is deeper than all.\""),
        ("claims.claim", "are exchangeable", "differ", "`assumptions` was"),
        ("claims.claim", "claim shore", "claim bank", "`shore` on `pond` has been removed"),
        ("schema.claim", "relative_l2", "nrmse", "`accuracy` was relative_l2 of h"),
        ("schema.claim", "land > 0", "land > 0 or x > 3.5 m", "`mask` was"),
        ("samples.csv", "17,evaluation", "17,fit", "Sample 17 was evaluation, season `dry`"),
        ("samples.csv", "17,evaluation,dry", "17,evaluation,wet", "now evaluation, season `wet`"),
        ("samples.csv", "17,evaluation,dry\n", "", "it is now absent"),
        ("study.toml", "[1, 2]", "[1]", "`seeds` was 1, 2; it is now 1."),
        ("study.toml", NEAR, "", "the method `near` has been removed"),
        ("study.toml", "name = \"near\"", "name = \"near\"\nsecondary = true", "`secondary` was"),
        ("study.toml", "draws = 100", "draws = 100\nseed = 5", "`seed` was 0; it is now 5."),
    ];
    let lab = Lab::pond();
    lab.freeze();
    for (file, from, to, words) in drifts {
        let before = lab.read(file);
        lab.edit(file, from, to);
        for command in ["check study.toml", "run study.toml --out out", "freeze study.toml"] {
            assert_says(&lab.refusal(command), words);
        }
        lab.write(file, before);
    }
    assert!(!lab.path("out/verdicts.csv").exists());
    lab.run();
}

#[test]
fn a_sample_that_joins_another_group_is_drift() {
    let lab = Lab::pond();
    let grouped = |last: &str| {
        let row = |at: usize| format!("{at},{},wet,{at}\n", role(at));
        let rows: String = (0..SAMPLES - 1).map(row).collect();
        format!("sample,role,season,group\n{rows}17,evaluation,wet,{last}\n")
    };
    lab.write("samples.csv", grouped("17")).freeze();
    let refusal = lab.write("samples.csv", grouped("16")).refusal("check study.toml");
    assert_says(&refusal, "it is now evaluation, group `16`");
}

#[test]
fn other_validation_values_or_another_mask_are_drift_but_rounding_is_not() {
    let lab = Lab::pond();
    lab.freeze();
    lab.reference(|at| at as f64 * (1.0 + 1e-14)).run();
    assert_eq!(lab.json("out/contracts.json")["contracts"][0]["focal"]["lower"], 13.0);
    let refusal = lab.reference(|at| at as f64 + 0.5).refusal("run study.toml --out out");
    assert_says(&refusal, "was 1; it is now 1.5.");

    lab.artifact("reference.h5", |at| at as f64)
        .dataset("reference.h5", "x", &array![0.0, 1.0, 3.0, 4.0])
        .dataset("reference.h5", "land", &Array1::from(vec![1_u8, 0, 1, 0]));
    assert_says(&lab.refusal("run study.toml --out out"), "table(x: 2 of 4");
}

#[test]
fn check_holds_a_study_to_its_lock_without_the_data() {
    let _codes = must_raise(&["lock-waits-for-data"]);
    let lab = Lab::pond();
    let schema = "schema pond {\n axis s = cells(0 m, 4 m, 4)\n field h(s): m stored \"h[sample, s]\"\n\
                  let x = s\n mask keep x < 2 m\n accuracy relative_l2\n}";
    lab.write("schema.claim", schema).freeze();
    assert_says(&lab.remove("reference.h5").ok("check study.toml").stderr, "only partly checked");
    lab.edit("claims.claim", "12 m", "11 m").edit("samples.csv", "3,calibration", "3,evaluation");
    let refusal = lab.refusal("check study.toml");
    assert_says(&refusal, "`focal` was [13, inf); it is now [12, inf).");
    assert_says(&refusal, "Sample 3 was calibration");
}

#[test]
fn check_sees_that_a_split_deals_other_roles() {
    let lab = Lab::pond();
    let split = "split = { validation = 3, calibration = 8, evaluation = 7 }";
    lab.edit("study.toml", "samples = \"samples.csv\"", split);
    lab.edit("claims.claim", "by season", "lineage").freeze();
    let refusal =
        lab.edit("study.toml", "{ valid", "{ seed = 1, valid").refusal("check study.toml");
    assert_says(&refusal, "samples of `pond` have changed");
}

#[test]
fn results_tell_whether_the_study_was_exploratory_frozen_or_amended() {
    let _codes = must_raise(&["nothing-to-amend"]);
    let lab = Lab::pond();
    let registration = || lab.json("out/leaderboard.json")["registration"].clone();
    assert_says(&lab.run().stdout, "Exploratory");
    assert_eq!(registration()["status"], "exploratory");
    assert_says(&lab.refusal("freeze study.toml --amend early"), "does not exist");

    let first = lab.freeze();
    assert_says(&lab.run().stdout, &first);
    assert_eq!(
        (&registration()["status"], &registration()["digest"]),
        (&"frozen".into(), &first.clone().into())
    );
    assert_says(&lab.refusal("freeze study.toml --amend idle"), "still fits the study");

    lab.edit("claims.claim", "13.2 m", "14 m").ok("freeze study.toml --amend typo");
    lab.edit("claims.claim", "14 m", "13.2 m").ok("freeze study.toml --amend \"regret\"");
    let summary = lab.run().stdout;
    assert_says(&summary, &format!("Amended from {first}: typo"));
    assert_says(&summary, "\"regret\"");
    let amended = registration();
    assert_eq!(amended["status"], "amended");
    assert_ne!(amended["digest"], *first, "undoing a change does not erase it");
    assert_eq!(amended["amendments"][0]["replaces"], *first);
    assert_says(amended["amendments"][0]["changes"][0].as_str().unwrap(), "it is now [0, 14]");
    assert_eq!(lab.json("out/manifest.json")["registration"], amended);
}

#[test]
fn a_lock_cannot_be_edited_or_taken_from_an_exploratory_run() {
    let _codes = must_raise(&["bad-lock"]);
    let lab = Lab::pond();
    lab.run();
    lab.freeze();
    let lock = lab.read("study.lock");
    lab.write("study.lock", lock.replace('\n', "\r\n")).ok("check study.toml");
    lab.write("study.lock", lock.replace("13.2", "14")).edit("claims.claim", "13.2 m", "14 m");
    for command in ["check study.toml", "run study.toml --out out", "freeze study.toml --amend x"] {
        assert_says(&lab.refusal(command), "its digest no longer fits it");
    }
    lab.write("study.lock", lab.read("out/protocol.toml"));
    assert_says(&lab.refusal("run study.toml --out out"), "record of an exploratory run");
}

#[test]
fn another_channel_of_the_reference_is_drift() {
    let lab = Lab::pond();
    let channels = ndarray::Array3::from_shape_fn((SAMPLES, 4, 2), |(at, ..)| at as f64);
    lab.dataset("reference.h5", "all", &channels).edit(
        "schema.claim",
        "h[sample, x]",
        "all[sample, x, 0]",
    );
    assert_eq!(lab.freeze(), Lab::pond().freeze());
    assert_says(
        &lab.edit("schema.claim", "x, 0]", "x, 1]").refusal("check study.toml"),
        "channel 1",
    );
}

#[test]
fn exploratory_results_do_not_replace_frozen_ones_in_silence() {
    let _codes = must_raise(&["lock-gone"]);
    let lab = Lab::pond();
    lab.freeze();
    lab.run();
    assert_says(&lab.remove("study.lock").run().stderr, "exploratory results replace frozen ones");
}
