//! Radii that are calibrated on the verdict itself.

use super::*;

/// They score 0, 0, 0, 0.5, 1, 2 and ∞. The third is far off, but on the right side.
fn calibrations() -> Vec<Sample> {
    [(5.0, 5.0), (5.0, 9.5), (-3.0, -9.0), (-1.0, 0.5), (11.0, 9.0), (1.0, -2.0), (5.0, f64::NAN)]
        .map(|(truth, estimate)| calibration(truth, estimate))
        .to_vec()
}

fn lab(evidence: &str, estimates: &[f64]) -> Lab {
    let new = estimates.iter().map(|&estimate| evaluation(5.0, estimate));
    study_of(evidence, &calibrations().into_iter().chain(new).collect_vec())
}

#[test]
fn the_radius_is_a_depth_in_a_wrong_set() {
    let lab = lab(
        "decision(50%), decision(62.5%), decision(75%), decision(87.5%), decision(90%)",
        &[5.0],
    );
    lab.run();
    assert_eq!(cells(&lab, "calibration", "rank,radius"), ["4,0.5", "5,1.0", "6,2.0", "7,", "8,"]);
    assert_eq!(
        cells(&lab, "verdicts", "verdict,reason")[2..],
        [
            "supported,",
            "no-region,too many invalid calibration groups",
            "no-region,too few calibration groups"
        ]
    );
}

#[test]
fn a_verdict_needs_a_depth_beyond_the_radius_and_has_no_error_bar() {
    let lab = lab("decision(62.5%)", &[1.0, 1.25, 9.0, -1.0, -1.5, 11.5, f64::NAN]);
    assert_says(
        &lab.run().stdout,
        "A new group gets a wrong verdict with probability 37.5% or less",
    );
    assert_eq!(
        cells(&lab, "verdicts", "verdict,complement,margin"),
        [
            "unknown,,0.0",
            "supported,,0.25",
            "unknown,,0.0",
            "unknown,,-2.0",
            "refuted,below,-2.5",
            "refuted,above,-2.5",
            "invalid,,"
        ]
    );
    assert_eq!(cells(&lab, "verdicts", "lower,upper"), [","; 7]);
    assert_eq!(cells(&lab, "audit", "covered"), [""; 7]);
    let method = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"][0];
    assert!(method["coverage"].is_null() && method["median_width"].is_null());
    assert_eq!(method["wrong_direction_rate"], 2.0 / 7.0);
    assert_says(&lab.read("out/report.html"), "A decision has no region");
}

#[test]
fn an_estimate_in_the_gap_scores_nothing_and_a_truth_there_makes_a_verdict_wrong() {
    let samples = [
        calibration(5.0, -0.5),
        calibration(-0.5, 0.25),
        calibration(-0.5, -1.75),
        evaluation(5.0, -0.5),
    ];
    let clauses = "coordinate g; focal [0 m, 10 m]; gap 1 m; evidence decision(50%), decision(75%)";
    let lab = study(&[claim("c", clauses)], &samples);
    lab.run();
    assert_eq!(cells(&lab, "calibration", "radius"), ["0.25", "0.75"]);
    assert_says(
        &explained(&lab, 3),
        "The estimate lies neither in the focal set nor in a complement.",
    );
}

/// In binary, 0.7 − (0.7 − 0.1) is more than 0.1.
#[test]
fn a_tie_with_a_wrong_calibration_sample_stays_unknown_despite_rounding() {
    for estimate in (2..40).map(|tenths| f64::from(tenths) / 10.0).step_by(5) {
        let samples = [calibration(-1.0, estimate), evaluation(-1.0, estimate)]
            .map(|it| Sample { spread: 0.3, ..it });
        let clauses = "coordinate g; focal [0.1 m, inf); evidence decision(50%), decision(50%, scale = spread)";
        let lab = study(&[claim("c", clauses)], &samples);
        lab.accept_all().run();
        assert_eq!(cells(&lab, "verdicts", "verdict"), ["unknown"; 2], "{estimate}");
    }
}

#[test]
fn it_combines_with_groups_a_scale_and_confidence() {
    let wrong = |depth, spread, group| Sample { spread, group, ..calibration(-1.0, depth) };
    let new = [1.0, 2.0].map(|spread| Sample { spread, ..evaluation(5.0, 3.0) });
    let known = [
        wrong(4.0, 8.0, Some(0)),
        wrong(1.0, 0.5, Some(0)),
        wrong(3.0, 3.0, None),
        calibration(5.0, 6.0),
    ];
    let evidence = "decision(75%, scale = spread), decision(50%), decision(50%, confidence = 80%)";
    let lab = study_of(evidence, &[&known[..], &new].concat());
    lab.run();
    // Of three groups, the largest score covers a half with the chance 7/8, and the second with 1/2.
    assert_eq!(cells(&lab, "calibration", "groups,rank,radius"), ["3,3,2.0", "3,2,3.0", "3,3,4.0"]);
    assert_eq!(cells(&lab, "verdicts", "verdict")[..2], ["supported", "unknown"]);
}

#[test]
fn the_audit_counts_the_groups_whose_score_exceeds_the_radius() {
    let known = (0..39).map(|i| calibration(5.0, 5.0 + f64::from(i) / 64.0));
    // Far beyond every calibration error, but only the first kind is wrong.
    let lab = |truth: f64| {
        let new = (0..20).map(|i| evaluation(truth, 5.0 + f64::from(i) / 32.0));
        study_of("decision(95%)", &known.clone().chain(new).collect_vec())
    };
    let failed = lab(-1.0).run();
    assert_says(
        &failed.stderr,
        "the verdicts of `M` are wrong or invalid in too many evaluation groups",
    );
    assert_says(
        &failed.stderr,
        "20 of 20 groups have a wrong or invalid verdict, not at most about 5%",
    );
    assert_says(&failed.stdout, "M (!)");
    assert!(!lab(1.0).run().stdout.contains("(!)"));
}

#[test]
fn the_native_track_decides_by_the_whole_spread() {
    let lab = lab("decision(62.5%)", &[1.25, 0.75, 9.5]);
    let ends =
        |by: f64| Array1::from(vec![5.0, 9.5, -9.0, 0.5, 9.0, -2.0, 5.0, 1.25, 0.75, 9.5]) + by;
    lab.dataset("artifact.h5", "low", &ends(-0.25)).dataset("artifact.h5", "high", &ends(0.25));
    let end =
        |name| format!("{{ g = '{name}[sample]', h = 'h[sample]', spread = 'spread[sample]' }}");
    let interval = format!("interval = {{ lower = {}, upper = {} }}", end("low"), end("high"));
    lab.write("study.toml", lab.read("study.toml") + &interval).run();
    assert_eq!(cells(&lab, "calibration", "evidence,radius")[1], "native decision(62.5%),0.75");
    assert_eq!(cells(&lab, "verdicts", "verdict")[3..], ["supported", "unknown", "unknown"]);
}

#[test]
fn explain_speaks_of_depths() {
    let text = explained(&lab("decision(62.5%)", &[0.75]), 7);
    for words in [
        "is 0.75 m, which does not exceed the radius 1 m.",
        "It was set by the group `own4`",
        "It would be supported in (1 m, 9 m), after a rise of over 0.25 m.",
        "It would be supported with a radius below 0.75 m",
    ] {
        assert_says(&text.replace('\u{a0}', " "), words);
    }
    assert!(!text.contains("The region"), "{text}");
}
