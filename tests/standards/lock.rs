//! Every option of every standard is frozen, and holds through the stages.

use itertools::Itertools;

use super::*;

const EVIDENCE: &str = "conformal(75%, confidence = 60%, scale = typical, joint = both), \
                        conformal(80%), selection(fdr = 25%)";

fn lab() -> Lab {
    let known = (1..10).map(|i| calibration(f64::from(i) - 2.0, f64::from(i) * 1.125));
    let samples = known.chain([evaluation(5.0, 5.0), evaluation(-1.0, 0.25)]).collect_vec();
    let clauses =
        format!("coordinate g; focal [0 m, 10 m]; let typical = 2 * spread; evidence {EVIDENCE}");
    let other = "coordinate h; focal [0 s, 2 s]; \
                 evidence conformal(75%, confidence = 60%, scale = 1 s, joint = both)";
    study(&[claim("c", &clauses), claim("d", other)], &samples)
}

#[test]
fn a_change_to_any_option_is_drift() {
    let lab = lab();
    assert_eq!(lab.claimc(&["freeze", "study.toml"]).status, 0);
    let frozen = lab.read("s.claim");
    let run_with = |from: &str, to: &str| {
        assert!(frozen.contains(from), "{from}");
        lab.write("s.claim", frozen.replace(from, to)).claimc(&[
            "run",
            "study.toml",
            "--out",
            "out",
        ])
    };
    for (from, to) in [
        ("75%", "70%"),
        // With 9 groups, this moves the rank from 8 to 9.
        ("80%", "80.000000000001%"),
        ("60%", "61%"),
        (", confidence = 60%", ""),
        ("2 * spread", "3 * spread"),
        ("1 s, joint", "1 ms, joint"),
        // The name says which claims share a leaderboard.
        ("typical", "usual"),
        ("both", "pair"),
        (", joint = both", ""),
        ("25%", "20%"),
        (", selection(fdr = 25%)", ""),
        ("selection(fdr = 25%)", "selection(fdr = 25%), conformal(50%)"),
        ("conformal(80%), selection(fdr = 25%)", "selection(fdr = 25%), conformal(80%)"),
    ] {
        let output = run_with(from, to);
        assert_eq!(output.status, 1, "{from} to {to}");
        assert_says(&output.stderr, "`evidence` was");
    }
    let output = run_with("75%, confidence = 60%", "confidence=0.6,3/4");
    assert_eq!(output.status, 0, "{}", output.stderr);
}

#[test]
fn the_stages_need_no_reference_to_give_the_verdicts_of_one_run() {
    let (whole, staged) = (lab(), lab());
    whole.run();
    for stage in ["calibrate", "verdict"] {
        let output = staged.claimc(&[stage, "study.toml", "--out", "out"]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        if stage == "calibrate" {
            std::fs::remove_file(staged.path("reference.h5")).unwrap();
        }
    }
    assert_eq!(staged.read("out/verdicts.csv"), whole.read("out/verdicts.csv"));
    assert_eq!(cells(&staged, "verdicts", "evidence").iter().unique().count(), 4);
}
