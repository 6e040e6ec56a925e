//! What a method may declare of itself.

use serde_json::json;

use super::pond::*;
use crate::support::{Lab, must_raise};

const RUN: &str = "run study.toml --out out";

#[test]
fn an_undeclared_budget_is_unknown_and_never_zero() {
    let lab = Lab::pond();
    let budget = "name = \"near\"\nbudget = { train = \"2 GPU-hours\", sim = 0, infer = 1.5 }";
    let summary = lab.edit("study.toml", "name = \"near\"", budget).run().stdout;
    let rows: Vec<Vec<_>> = summary.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(rows.contains(&vec!["near", "2", "GPU-hours", "1.5", "0", "unknown", "unknown"]));
    let methods = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"];
    let near =
        json!({ "train": "2 GPU-hours", "infer": 1.5, "sim": 0.0, "cal": null, "verify": null });
    assert_eq!(methods[0]["budget"], near);
    assert!(methods[1]["budget"].as_object().unwrap().values().all(|cost| cost.is_null()));

    let refusal = lab.edit("study.toml", "sim = 0", "sim = -1").refusal("check study.toml");
    assert_says(&refusal, "`sim` cannot take this value");
}

#[test]
fn a_secondary_method_is_judged_but_leaves_the_nominal_ranking_as_it_was() {
    let lab = Lab::pond();
    lab.run();
    let nominal = lab.json("out/leaderboard.json")["leaderboards"].clone();
    let leaked = "\n[[method]]\nname = \"leaked\"\nsecondary = true\nartifacts = \"leaked.h5\"\n";
    lab.write("study.toml", [OBJECT, leaked, NEAR, FAR, BOOTSTRAP].concat());
    let summary = lab.artifact("leaked.h5", |at| at as f64 + 0.001).run().stdout;

    let boards = lab.json("out/leaderboard.json");
    assert_eq!(boards["leaderboards"], nominal);
    assert_eq!(boards["secondary_leaderboards"][0]["methods"][0]["q"]["rank"], 1);
    assert_says(&summary, "Secondary leaderboard `all with leaked`");
    assert!(lab.csv("out/verdicts.csv").iter().any(|row| row["method"] == "leaked"));
}

#[test]
fn an_artifact_whose_last_rows_are_zeros_stops_the_run() {
    let _codes = must_raise(&["blank-samples"]);
    for metric in ["relative_l2", "nrmse", "vrmse"] {
        let lab = Lab::pond();
        lab.edit("schema.claim", "relative_l2", metric);
        assert!(!lab.artifact("near.h5", |_| 0.0).run().stderr.contains("looks blank"), "{metric}");
        let said = lab.artifact("near.h5", |at| if at < 16 { near(at) } else { 0.0 }).refusal(RUN);
        assert_says(&said, "near.h5 looks blank for 2 samples");
        assert_says(&said, "in 16 and 17.");
        assert_says(&lab.refusal(RUN), "in 16 and 17.");
        let said = lab.artifact("near.h5", |at| if at == 5 { 0.0 } else { near(at) }).refusal(RUN);
        assert_says(&said, "Every predicted value is 0 in 5.");
        let said = lab.artifact("near.h5", |at| if at < 11 { near(at) } else { 0.0 }).refusal(RUN);
        assert_says(&said, "near.h5 looks blank for 7 samples");
    }
}

/// Twice the reference is as far from it as zeros are.
#[test]
fn an_artifact_that_is_only_as_poor_as_zeros_is_not_called_blank() {
    for metric in ["relative_l2", "vrmse"] {
        let lab = Lab::pond();
        lab.edit("schema.claim", "relative_l2", metric);
        lab.artifact("near.h5", |at| if at < 16 { near(at) } else { 2.0 * at as f64 });
        assert!(!lab.run().stderr.contains("looks blank"), "{metric}");
    }
}
