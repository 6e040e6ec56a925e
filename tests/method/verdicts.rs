//! Verdicts at the ends of their sets, the audit, groups and strata. The numbers are exact in binary.

use itertools::Itertools;
use serde_json::json;

use super::scalars::{self, Sample, calibrations, exact, sample, scores};
use super::{assert_close, column, leaderboard, number, refusal};
use crate::support::dice::Dice;

/// Just more than rounding, by which an end may miss its threshold.
const HAIR: f64 = 1e-12;

/// With a radius of 1. A refuted verdict is given as its complement.
#[track_caller]
fn assert_verdicts(sets: &str, expected: &[(f64, &str)]) {
    let samples = [scores([1]), exact(expected.iter().map(|&(estimate, _)| estimate))];
    let lab = scalars::run(&format!("{sets}; evidence conformal(50%)"), &samples);
    for (row, &(estimate, verdict)) in lab.csv("out/verdicts.csv").iter().zip_eq(expected) {
        let expected = match verdict {
            "supported" | "unknown" => [verdict, ""],
            complement => ["refuted", complement],
        };
        assert_eq!([&row["verdict"], &row["complement"]], expected, "{estimate} in {sets}");
        assert_eq!([number(row, "lower"), number(row, "upper")], [estimate - 1.0, estimate + 1.0]);
    }
}

#[test]
fn a_region_may_touch_a_closed_end_but_not_an_open_one() {
    let (yes, no) = ("supported", "unknown");
    let [under, over] = [11.0 - HAIR, 19.0 + HAIR];
    assert_verdicts("focal [10, 20]", &[(11.0, yes), (19.0, yes), (under, no), (over, no)]);
    assert_verdicts("focal (10, 20]", &[(11.0, no), (19.0, yes), (11.0 + HAIR, yes)]);
    assert_verdicts("focal [10, 20)", &[(11.0, yes), (19.0, no), (19.0 - HAIR, yes)]);
    assert_verdicts("focal [10, 12]", &[(11.0, yes), (under, no), (11.0 + HAIR, no)]);
}

#[test]
fn complements_are_closed_beyond_a_gap_and_open_without_one() {
    assert_verdicts(
        "focal [10, 20]; gap 2",
        &[(7.0, "below"), (23.0, "above"), (7.25, "unknown"), (22.75, "unknown")],
    );
    for focal in ["focal [10, 20]", "focal (10, 20)"] {
        assert_verdicts(
            focal,
            &[(9.0, "unknown"), (21.0, "unknown"), (8.75, "below"), (21.25, "above")],
        );
    }
}

#[test]
fn a_refutation_needs_one_declared_complement() {
    assert_verdicts("focal [10, 20]; complements above", &[(0.0, "unknown"), (30.0, "above")]);
    assert_verdicts(
        "focal [10, inf); complements dry = (-inf, 0), damp = [0, 5]",
        &[
            (-2.0, "dry"),
            (-1.0, "unknown"),
            (0.0, "unknown"),
            (1.0, "damp"),
            (4.0, "damp"),
            (7.5, "unknown"),
        ],
    );
}

#[test]
fn a_gap_is_taken_from_the_decimals_as_written() {
    // In floating point 0.3 - 0.1 is less than 0.2.
    let lab = scalars::run(
        "focal [0.3, inf); gap 0.1; evidence conformal(50%)",
        &[scores([0]), exact([0.2, 0.2 + HAIR, 0.3])],
    );
    assert_eq!(
        column(&lab.csv("out/verdicts.csv"), "verdict"),
        ["refuted", "unknown", "supported"]
    );
}

#[test]
fn invalid_comes_before_no_region_which_keeps_its_estimate() {
    let samples = vec![sample("evaluation", 5.0, f64::NAN), sample("evaluation", 5.0, 5.0)];
    let lab = scalars::run("focal [0, inf); evidence conformal(95%)", &[scores(1..=3), samples]);
    let (verdicts, audits) = (lab.csv("out/verdicts.csv"), lab.csv("out/audit.csv"));
    assert_eq!(column(&verdicts, "verdict"), ["invalid", "no-region"]);
    assert_eq!((verdicts[0]["estimate"].as_str(), number(&verdicts[1], "estimate")), ("", 5.0));
    for name in ["lower", "upper", "margin", "complement"] {
        assert_eq!(column(&verdicts, name), ["", ""]);
    }
    for name in ["covered", "wrong_direction"] {
        assert_eq!(column(&audits, name), ["false", "false"]);
    }
}

#[test]
fn the_audit_finds_misses_and_wrong_directions() {
    // Truth, estimate, covered, wrong direction.
    let cases = [
        (16.0, 15.0, true, false),
        (16.25, 15.0, false, false),
        (20.0, 15.0, false, false),
        (21.0, 15.0, false, true),
        (8.0, 2.0, false, false),
        (9.0, 2.0, false, true),
        (30.0, 2.0, false, true),
        (30.0, 10.0, false, false),
        (15.0, f64::NAN, false, false),
        (30.5, 30.0, true, false),
    ];
    let samples = cases.map(|(truth, estimate, ..)| sample("evaluation", truth, estimate));
    let lab = scalars::run(
        "focal [10, 20]; gap 2; evidence conformal(50%)",
        &[scores([1]), samples.into()],
    );
    let audits = lab.csv("out/audit.csv");
    assert_eq!(column(&audits, "covered"), cases.map(|case| case.2.to_string()));
    assert_eq!(column(&audits, "wrong_direction"), cases.map(|case| case.3.to_string()));
    let method = &leaderboard(&lab)["methods"][0];
    assert_eq!(
        method["verdicts"],
        json!({ "supported": 4, "refuted": 4, "unknown": 1, "no-region": 0, "invalid": 1 })
    );
    let rates =
        ["coverage", "correct_rate", "wrong_direction_rate", "invalid_rate", "median_width"];
    assert_eq!(rates.map(|rate| &method[rate]), [0.2, 0.5, 0.3, 0.1, 2.0]);
    assert_eq!(method["s"]["value"], 0.4);
}

#[test]
fn the_margin_is_clearance_plus_directed_error_minus_the_radius() {
    let mut dice = Dice::new(1);
    let samples = (0..60)
        .map(|_| sample("evaluation", dice.between(5.0, 25.0), dice.between(5.0, 25.0)))
        .collect_vec();
    for (low, high) in [(10.0, 20.0), (10.0, f64::INFINITY), (f64::NEG_INFINITY, 20.0)] {
        let lab = scalars::run(
            &format!("focal ({low}, {high}); evidence conformal(50%)"),
            &[scores([1.5]), samples.clone()],
        );
        let (verdicts, audits) = (lab.csv("out/verdicts.csv"), lab.csv("out/audit.csv"));
        for ((&Sample { truth, estimate, .. }, verdict), audit) in
            samples.iter().zip_eq(&verdicts).zip_eq(&audits)
        {
            let (margin, clearance, error) = (
                number(verdict, "margin"),
                number(audit, "clearance"),
                number(audit, "directed_error"),
            );
            let lower_is_nearer = estimate - low < high - estimate;
            assert_close(margin, (estimate - 1.5 - low).min(high - estimate - 1.5));
            assert_close(clearance, if lower_is_nearer { truth - low } else { high - truth });
            assert_close(margin, clearance + error - 1.5);
            assert_eq!(verdict["verdict"] == "supported", margin > 0.0);
        }
    }
}

#[test]
fn a_group_scores_its_worst_sample() {
    let windows = scores([1.0, 2.0, 7.0, 3.0, 4.0, 1.0, 0.0, f64::NAN, 0.0])
        .into_iter()
        .zip([0, 1, 0, 1, 2, 2, 3, 3, 3]);
    let windows =
        windows.map(|(sample, group)| Sample { group: Some(group), ..sample }).collect_vec();
    for (level, rank, radius) in
        [(20, 1, Some(3.0)), (40, 2, Some(4.0)), (60, 3, Some(7.0)), (80, 4, None)]
    {
        let lab = scalars::run(
            &format!("focal [0, inf); evidence conformal({level}%)"),
            &[windows.clone(), exact([1.0])],
        );
        assert_eq!(calibrations(&lab), [(4, rank, radius)]);
    }
}

#[test]
fn only_the_calibration_role_calibrates() {
    let others = ["fit", "validation", "evaluation"].map(|role| sample(role, 1.0, 1000.0));
    let lab =
        scalars::run("focal [0, inf); evidence conformal(75%)", &[others.into(), scores(1..=3)]);
    assert_eq!(calibrations(&lab), [(3, 3, Some(3.0))]);
    assert_eq!(column(&lab.csv("out/verdicts.csv"), "sample"), ["2"]);
}

#[test]
fn strata_are_never_pooled() {
    let stratum = |regime, scores| {
        [scores, exact([50.0])]
            .concat()
            .into_iter()
            .map(|sample| Sample { regime, ..sample })
            .collect_vec()
    };
    let samples = [
        stratum("wide", scores(91..=99)),
        stratum("none", vec![]),
        stratum("narrow", scores(1..=19)),
        stratum("few", scores(1..=8)),
    ];
    let clauses = "focal [0, inf); evidence conformal(90%)";
    let lab = scalars::run(&format!("{clauses}; stratum by regime"), &samples);
    assert_eq!(
        column(&lab.csv("out/calibration.csv"), "stratum"),
        ["few", "narrow", "none", "wide"]
    );
    assert_eq!(
        calibrations(&lab),
        [(8, 9, None), (19, 18, Some(18.0)), (0, 1, None), (9, 9, Some(99.0))]
    );
    assert_eq!(
        column(&lab.csv("out/verdicts.csv"), "verdict"),
        ["unknown", "no-region", "supported", "no-region"]
    );
    assert_eq!(leaderboard(&lab)["methods"][0]["s"]["value"], 0.25);

    // A claim that does not name the column has one stratum.
    assert_eq!(calibrations(&scalars::run(clauses, &samples)), [(36, 34, Some(97.0))]);
}

#[test]
fn a_group_cannot_span_roles_or_strata() {
    let member = |role, regime| Sample { group: Some(7), regime, ..sample(role, 1.0, 1.0) };
    let clauses = "focal [0, inf); evidence conformal(50%); stratum by regime";
    for other in [member("calibration", "usual"), member("evaluation", "rare")] {
        assert!(
            refusal(&scalars::study(clauses, &[member("evaluation", "usual"), other]))
                .contains("`shared7`")
        );
    }
}
