//! Declared leaderboards, their tally, and contrasts.

use ndarray::Array1;
use serde_json::{Value, json};

use crate::support::{Lab, must_raise};

const CLAIMS: &str = r#"
schema level {
  field y stored "y[sample]"
  accuracy relative_l2
  lineage a
  lineage b
}
schema other {
  field y stored "y[sample]"
  accuracy nrmse
}
claim high {
  object level, other
  assume "Alike."
  coordinate y
  focal [9.5, inf)
  evidence conformal(50%)
}
claim low {
  object level
  assume "Alike."
  coordinate y
  focal (-inf, 10.5]
  evidence conformal(50%)
}"#;

/// Every truth is 10. `over` says 12, with the region [10, 14], and so supports `high` alone.
/// `under` says 9, with [8, 10], and so supports `low` alone.
fn study(tables: &str) -> Lab {
    let lab = Lab::new();
    let mut study = "contracts = [\"y.claim\"]\n".to_owned();
    for object in ["level.a", "level.b", "other"] {
        study += &format!(
            "[[object]]\nname = \"{object}\"\nreference = \"truth.h5\"\n\
             split = {{ calibration = 4, evaluation = 4 }}\n"
        );
        for (method, value) in [("over", 12.0), ("under", 9.0), ("close", 10.01)] {
            lab.dataset(&format!("{method}/{object}.h5"), "y", &Array1::from_elem(8, value));
        }
    }
    for (method, more) in [("over", ""), ("under", ""), ("close", "objects = [\"level.b\"]")] {
        study += &format!(
            "[[method]]\nname = \"{method}\"\nartifacts = \"{method}/{{object}}.h5\"\n{more}\n"
        );
    }
    lab.write("y.claim", CLAIMS).write("study.toml", study + "[bootstrap]\ndraws = 50\n" + tables);
    lab.dataset("truth.h5", "y", &Array1::from_elem(8, 10.0));
    lab
}

const BOARDS: &str = r#"
[[leaderboard]]
name = "high"
objects = ["level"]
claims = ["high"]
methods = ["over", "under"]

[[leaderboard]]
name = "low"
claims = ["low"]
methods = ["under", "over"]

[[leaderboard]]
name = "everyone"
objects = ["level"]
headline = true
"#;

fn support(board: &Value) -> Value {
    board["methods"].as_array().unwrap().iter().map(|own| own["s"]["value"].clone()).collect()
}

#[test]
fn each_is_ranked_on_its_own_claims_and_its_common_support() {
    let lab = study(BOARDS);
    let output = lab.run();
    let results = lab.json("out/leaderboard.json");
    let [high, low, everyone] = results["leaderboards"].as_array().unwrap().as_slice() else {
        panic!()
    };
    assert_eq!((support(high), &high["comparison"]), (json!([1.0, 0.0]), &json!("disjoint")));
    assert_eq!((support(low), &low["comparison"]), (json!([0.0, 1.0]), &json!("match")));
    assert_eq!(low["objects"], json!(["level.a", "level.b"]));
    assert_eq!(
        (support(everyone), &everyone["objects"]),
        (json!([0.5, 0.5, 1.0]), &json!(["level.b"]))
    );
    assert!(output.stderr.contains("leaderboard `everyone` leaves out `level.a`"));
    assert_eq!(
        results["tally"],
        json!({ "disjoint": 1, "match": 1, "unresolved": 0, "unavailable": 0 })
    );
    assert!(output.stdout.contains("Of 2 records: 1 disjoint, 1 match, 0 unresolved."));
}

#[test]
fn a_contrast_is_read_against_its_bands() {
    let contrast = |board: &str, band: f64| {
        format!(
            "[[contrast]]\nmethods = [\"over\", \"under\"]\nleaderboard = \"{board}\"\nq_band = {band}\n"
        )
    };
    let lab = study(&[BOARDS, &contrast("high", 0.15), &contrast("everyone", 0.05)].concat());
    assert!(lab.run().stdout.contains("over minus under"));
    let boards = &lab.json("out/leaderboard.json")["leaderboards"];
    let (high, everyone) = (&boards[0]["contrasts"][0], &boards[2]["contrasts"][0]);
    // Q is -0.2 against -0.1.
    assert!((high["delta_q"]["value"].as_f64().unwrap() + 0.1).abs() < 1e-12);
    assert_eq!(high["delta_q"]["reading"], "equivalent");
    assert_eq!(
        high["delta_s"],
        json!({ "value": 1.0, "lower": 1.0, "upper": 1.0, "reading": "meaningful" })
    );
    assert_eq!(
        (&everyone["delta_q"]["reading"], &everyone["delta_s"]["reading"]),
        (&json!("different"), &json!("negligible"))
    );
    assert_eq!(boards[1]["contrasts"], json!([]));

    // Four groups give no region at 95%.
    lab.write("y.claim", CLAIMS.replace("50%", "95%")).run();
    let boards = &lab.json("out/leaderboard.json")["leaderboards"];
    assert_eq!(boards[0]["contrasts"][0]["delta_s"]["reading"], "unavailable");
}

#[test]
fn check_names_what_cannot_be_ranked() {
    let _codes = must_raise(&["mixed-metrics", "empty-leaderboard", "contrast"]);
    let board = |keys: &str| format!("{BOARDS}[[leaderboard]]\nname = \"x\"\n{keys}\n");
    let contrast = |keys: &str| format!("{BOARDS}[[contrast]]\n{keys}\n");
    for (tables, status, words) in [
        (board("methods = [\"over\"]"), 1, "mixes accuracy metrics"),
        (board("claims = [\"hihg\"]"), 1, "did you mean `high`?"),
        (board("objects = [\"other\"]\nmethods = [\"close\"]"), 1, "no object in common"),
        (board("objects = [\"other\"]\nclaims = [\"low\"]"), 0, "has nothing to rank"),
        (contrast("methods = [\"over\", \"over\"]"), 1, "two different methods"),
        (contrast("methods = [\"over\", \"under\"]"), 1, "several leaderboards rank both"),
        (
            contrast("methods = [\"over\", \"close\"]\nleaderboard = \"low\""),
            1,
            "no leaderboard that",
        ),
        ("[analysis]\nlevels = [90]".to_owned(), 1, "between 0 and 1"),
    ] {
        let output = study(&tables).claimc(&["check", "study.toml"]);
        assert!(output.status == status && output.stderr.contains(words), "{}", output.stderr);
    }
}

#[test]
fn they_are_frozen_with_the_study() {
    let lab = study(&format!(
        "{BOARDS}[[contrast]]\nmethods = [\"close\", \"over\"]\n[analysis]\nleast_s = 0.1"
    ));
    assert_eq!(lab.claimc(&["freeze", "study.toml"]).status, 0);
    let frozen = lab.read("study.toml");
    for (from, to, words) in [
        ("claims = [\"low\"]", "objects = [\"level\"]", "the leaderboard `low` has changed"),
        ("headline = true", "", "`headline` was true"),
        ("[\"close\", \"over\"]", "[\"close\", \"under\"]", "`close` minus `under` on `everyone`"),
        ("least_s = 0.1", "least_s = 0.01", "`least_s` was 0.1; it is now 0.01."),
    ] {
        let output =
            lab.write("study.toml", frozen.replace(from, to)).claimc(&["check", "study.toml"]);
        assert!(output.status == 1 && output.stderr.contains(words), "{}", output.stderr);
    }
}
