//! Radii under a known change in the distribution of the inputs.

use super::*;
use crate::support::must_raise;

/// The scores 1, 2, 3 and 4 have the weights 4, 2, 1 and 1. So at 50% the radius is 1 for no new
/// weight, 2 up to 4, 3 up to 6, and 4 up to 8.
fn samples(weights: &[f64]) -> Vec<Sample> {
    let known = [(3.0, 1.0), (1.0, 4.0), (4.0, 1.0), (2.0, 2.0)];
    let known = known.map(|(score, w)| Sample { w, ..calibration(5.0, 5.0 + score) });
    known.into_iter().chain(weights.iter().map(|&w| Sample { w, ..evaluation(5.0, 7.5) })).collect()
}

const WEIGHTED: &str = "conformal(50%, reweight = w)";

#[test]
fn each_weight_has_its_own_radius() {
    // The unit of the weights plays no part, nor do their sums overflow.
    for factor in ["", " * 0.1", " * 1e307"] {
        let evidence = format!("conformal(50%, reweight = w{factor})");
        let lab = study_of(&evidence, &samples(&[0.5, 4.0, 4.5, 6.0, 8.0, 8.5]));
        assert_says(&lab.run().stdout, "4 calibration groups count as 2.9 effective ones");
        assert_eq!(cells(&lab, "verdicts", "lower"), ["5.5", "5.5", "4.5", "4.5", "3.5", ""]);
        assert_eq!(
            cells(&lab, "verdicts", "verdict,reason")[5],
            "no-region,too few calibration groups for its weight"
        );
        assert_eq!(cells(&lab, "calibration", "groups,rank,radius"), ["4,,"]);
        let board = &lab.json("out/leaderboard.json")["leaderboards"][0];
        assert!(
            (board["effective_groups"]["effective"].as_f64().unwrap() - 64.0 / 22.0).abs() < 1e-12
        );
        for support in ["s", "s_recalibrated"] {
            assert_eq!(board["methods"][0][support]["value"], 2.0 / 6.0);
        }
        assert_eq!(board["constant_s"], 5.0 / 6.0);
    }
}

#[test]
fn equal_weights_give_the_plain_radius() {
    for groups in [18, 19, 20, 39, 99] {
        let known = (0..groups).map(|i| calibration(5.0, 5.0 + f64::from(i) / 64.0));
        let samples = known.chain([evaluation(5.0, 5.5)]).map(|it| Sample { w: 0.3, ..it });
        let lab = study_of("conformal(95%), conformal(95%, reweight = w)", &samples.collect_vec());
        lab.run();
        assert!(cells(&lab, "verdicts", "lower,upper,verdict").iter().all_equal(), "{groups}");
    }
}

#[test]
fn a_group_weighs_once_and_an_invalid_one_keeps_its_weight() {
    let mut samples = samples(&[2.0, 4.0, 4.5]);
    samples[1].group = Some(0);
    samples[2].g[1] = f64::NAN;
    samples[0].g[1] = f64::NAN;
    samples.push(Sample { g: [5.0, 5.5], ..samples[1] });
    let lab = study_of(WEIGHTED, &samples);
    lab.accept_all().run();
    assert_eq!(
        cells(&lab, "verdicts", "lower,reason"),
        ["5.5,", "5.5,", ",too many invalid calibration groups"]
    );
}

#[test]
fn a_decision_takes_weights_too() {
    let mut samples = samples(&[4.0, 4.5]);
    samples[..4].iter_mut().for_each(|sample| sample.g = [-1.0, sample.g[1] - 5.0]);
    let lab = study_of("decision(50%, reweight = w)", &samples);
    lab.run();
    assert_eq!(cells(&lab, "verdicts", "verdict,margin"), ["supported,0.5", "unknown,-0.5"]);
}

#[test]
fn a_group_has_one_positive_weight() {
    let _codes = must_raise(&["bad-weight"]);
    assert_refused(&study_of(WEIGHTED, &samples(&[0.0])), "gives 0 for sample 4");
    let mut joined = samples(&[1.0, 2.0]);
    joined[4..].iter_mut().for_each(|sample| sample.group = Some(0));
    assert_refused(&study_of(WEIGHTED, &joined), "gives 1 for sample 4, but 2 for sample 5");
    let member = |name, weight| {
        let evidence = "conformal(50%, reweight = odds, joint = both)";
        claim(
            name,
            &format!("coordinate g; focal [0 m, 10 m]; let odds = {weight}; evidence {evidence}"),
        )
    };
    assert_refused(
        &study(&[member("c", "w"), member("d", "w^2")], &samples(&[1.0])),
        "a joint claim gives 16",
    );
}

#[test]
fn a_weight_from_the_table_is_checked_before_the_lock_and_a_shifted_sample_needs_none() {
    let mut all = samples(&[1.0, 0.0]);
    all[5].regime = 1;
    let lab = study_of(WEIGHTED, &all);
    assert_says(&lab.claimc(&["check", "study.toml"]).stderr, "gives 0 for sample 5");
    with_key(&lab, "shifted = { regime = 'r1' }").run();
    assert_eq!(cells(&lab, "verdicts", "reason"), ["", "the weight is not a positive number"]);
}

#[test]
fn a_promise_stands_under_its_own_standard() {
    let lab = study_of("conformal(50%), decision(60%)", &samples(&[1.0]));
    assert!(
        !["calibrate", "verdict"].map(|it| output_of(&lab, &format!("{it} study.toml --out out")))
            [1]
        .contains("40%")
    );
    let text = output_of(&lab, "verdict study.toml --out out --artifact artifact.h5");
    assert_says(
        &text,
        "Under decision(60%): A new group gets a wrong verdict with probability 40%",
    );
}

#[test]
fn the_stages_need_the_samples_table_and_no_reference() {
    let [whole, staged] = [(); 2].map(|()| study_of(WEIGHTED, &samples(&[0.5, 6.0, 8.5])));
    whole.run();
    assert_says(
        &output_of(&staged, "calibrate study.toml --out out"),
        "by weight, from 2.9 effective groups",
    );
    std::fs::remove_file(staged.path("reference.h5")).unwrap();
    output_of(&staged, "verdict study.toml --out out");
    assert_eq!(staged.read("out/verdicts.csv"), whole.read("out/verdicts.csv"));

    staged
        .write("new.csv", "sample,g,h,spread\na,7.5,1,1\nb,7.5,1,1\n")
        .write("given.csv", "sample,w\nb,6\na,0.5\n");
    let text =
        output_of(&staged, "verdict study.toml --out out --artifact new.csv --inputs given.csv");
    assert_says(&text, "a c supported 7.5 m [5.5 m, 9.5 m]");
    assert_says(&text, "b c unknown 7.5 m [4.5 m, 10.5 m]");
}

#[test]
fn the_lock_holds_the_formula_and_the_table() {
    for (file, from, to) in [
        ("s.claim", "reweight = w", "reweight = w^2"),
        ("s.claim", "conformal", "decision"),
        ("samples.csv", "r0,6", "r0,7"),
    ] {
        let lab = study_of(WEIGHTED, &samples(&[6.0]));
        output_of(&lab, "freeze study.toml");
        assert_refused(replace(&lab, file, from, to), "was");
    }
}

#[test]
fn explain_tells_what_weight_would_do() {
    let text = explained(&study_of(WEIGHTED, &samples(&[6.0])), 4);
    assert_says(&text, "It was set by the group `own0`");
    assert_says(&text, "It is supported with a weight of up to 4, and has 6.");
}

#[test]
fn design_weighs_the_validation_samples() {
    let mut all = samples(&[1.0]);
    all.extend(samples(&[]).into_iter().map(|it| Sample { role: "validation", ..it }));
    let text = output_of(&study_of(WEIGHTED, &all), "design study.toml --format json");
    // At the radius 2, the estimates 6, 7 and 8 are supported, and they weigh 7 of 8.
    let forecast: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(forecast["claims"][0]["methods"][0]["support"], 7.0 / 8.0);
    assert_eq!(forecast["claims"][0]["effective_groups"], 64.0 / 22.0);
}
