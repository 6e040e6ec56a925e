//! Single studies whose outcome is known beforehand.

use itertools::Itertools;
use serde_json::{Value, json};

use super::simulation::{Design, SIX_EQUAL};
use super::study::{Object, Study};
use crate::support::must_raise;

const HINT: &str = "set `resample = \"groups\"`";

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn width(standing: &Value) -> f64 {
    number(&standing["upper"]) - number(&standing["lower"])
}

/// One method, with each group's score and depth in the focal set [0, inf).
fn with_depths(calibration: usize, scores: &[f64], depths: &[f64], claim: &'static str) -> Value {
    let truths = depths.iter().zip(scores).map(|(depth, score)| depth - score).collect();
    let object = Object { name: "f.l".into(), truths, errors: vec![vec![scores.to_vec()]] };
    Study { claims: vec![claim], ..Study::new(calibration, vec![object]) }.run().0["methods"][0]
        .take()
}

/// The radius is the largest of three scores, and the pseudo-values are 0.2, 0.2, 0.2, 0.95, -0.05
/// and 0.7, whose variance is 17/120. Student's quantile for 5 degrees of freedom is 2.570582.
#[test]
fn expected_support_and_its_interval_have_a_closed_form() {
    let (scores, depths) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [2.5, 0.0, 4.5, 7.0, 3.0, 5.0]);
    let found = with_depths(3, &scores, &depths, "focal [0, inf)\nevidence conformal(75%)");
    assert!((number(&found["s_recalibrated"]["value"]) - 11.0 / 30.0).abs() < 1e-12);
    let upper = 11.0 / 30.0 + 2.570582 * f64::sqrt(17.0 / 120.0 / 6.0);
    assert!((number(&found["s_recalibrated"]["upper"]) - upper).abs() < 1e-6, "{found}");
    assert_eq!(found["s"]["value"], 1.0);

    // At an open end, the depths 3 and 5 no longer reach the scores 3 and 5: (1 + 10 + 4) / 60.
    let found = with_depths(3, &scores, &depths, "focal (0, inf)\nevidence conformal(75%)");
    assert!((number(&found["s_recalibrated"]["value"]) - 0.25).abs() < 1e-12, "{found}");
}

/// The even groups are those of the closed form. The odd ones support nothing, and weigh as much.
#[test]
fn strata_are_pooled_apart() {
    let scores = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].into_iter().interleave([0.5; 6]).collect_vec();
    let depths = [2.5, 0.0, 4.5, 7.0, 3.0, 5.0].into_iter().interleave([0.25; 6]).collect_vec();
    let found = with_depths(
        6,
        &scores,
        &depths,
        "focal [0, inf)\nstratum by half\nevidence conformal(75%)",
    );
    assert!((number(&found["s_recalibrated"]["value"]) - 11.0 / 60.0).abs() < 1e-12, "{found}");
}

#[test]
fn a_lead_that_rests_on_one_score_is_no_lead() {
    let mut study = Design { methods: 2, ..SIX_EQUAL }.study(0);
    study.objects[0].errors[1] = study.objects[0].errors[0].clone();
    study.objects[0].errors[1][0][3] = 0.95;
    let (board, summary) = study.run();
    assert!(
        number(&board["methods"][0]["s"]["value"])
            > 5.0 * number(&board["methods"][1]["s"]["value"])
    );
    assert_eq!(
        (&board["s_winners"], &board["comparison"]),
        (&json!(["m0", "m1"]), &json!("unresolved"))
    );
    assert!(
        summary.contains("The data cannot tell these methods apart")
            && summary.contains("more groups"),
        "{summary}"
    );
    assert!(!summary.contains("agree:"), "{summary}");

    study.bootstrap = "inference = 'paper'".into();
    let (board, summary) = study.run();
    assert_eq!(
        (&board["s_winners"], &board["s_winners_recalibrated"]),
        (&json!(["m0"]), &json!(["m0", "m1"]))
    );
    assert!(
        summary.contains("the paper's bootstrap")
            && summary.contains("and support picks m0 and m1."),
        "{summary}"
    );
}

#[test]
fn a_clear_lead_is_agreed_on_and_is_a_meaningful_contrast() {
    let lab = Design { methods: 2, ratio: 3.0, ..SIX_EQUAL }.study(0).write();
    lab.write("study.toml", lab.read("study.toml") + "[[contrast]]\nmethods = ['m0', 'm1']\n");
    assert!(lab.run().stdout.contains("Accuracy and support agree: both pick m0."));
    let contrast = &lab.json("out/leaderboard.json")["leaderboards"][0]["contrasts"][0];
    assert_eq!(
        ["delta_s", "delta_s_recalibrated"].map(|key| &contrast[key]["reading"]),
        ["meaningful"; 2]
    );
}

#[test]
fn selection_names_no_winner() {
    let mut study = Design { calibration: 199, ..SIX_EQUAL }.study(0);
    study.claims = vec!["focal [9, 11]\nevidence selection(fdr = 10%)"];
    let (board, summary) = study.run();
    assert_eq!((&board["s_winners"], &board["comparison"]), (&json!([]), &json!("unavailable")));
    assert!(summary.contains("no sound test is known"), "{summary}");
}

#[test]
fn a_single_evaluation_group_shows_no_lead() {
    let (board, _) = Design { methods: 2, evaluation: 1, ratio: 30.0, ..SIX_EQUAL }.study(0).run();
    assert_eq!([&board["q_winners"], &board["s_winners"]], [&json!(["m0", "m1"]); 2]);
}

/// From calibration on, these methods always answer 10, the middle of the focal set.
fn collapsing(methods: &[usize]) -> Study {
    let mut study = Design { methods: 2, ..SIX_EQUAL }.study(1);
    let Object { truths, errors, .. } = &mut study.objects[0];
    for &method in methods {
        for (at, error) in errors[method][0].iter_mut().enumerate() {
            *error = if at < 19 { *error / 10.0 } else { 10.0 - truths[at] };
        }
    }
    study
}

#[test]
fn a_method_whose_coverage_fails_is_marked_everywhere_and_cannot_win() {
    let _codes = must_raise(&["coverage-failed"]);
    let study = collapsing(&[1]);
    let lab = study.write();
    let output = lab.run();
    assert!(output.stderr.contains("the regions of `m1` cover too few"), "{}", output.stderr);
    let board = &lab.json("out/leaderboard.json")["leaderboards"][0];
    let [sound, collapsed] = [0, 1].map(|at| &board["methods"][at]);
    assert_eq!((&board["s_winners"], &collapsed["s"]["value"]), (&json!(["m0"]), &json!(1.0)));
    assert_eq!(
        (&sound["failed_guarantees"], &collapsed["failed_guarantees"][0]["groups"]),
        (&json!([]), &json!(200))
    );

    let false_cases =
        study.objects[0].truths[19..].iter().filter(|truth| !(9.0..=11.0).contains(*truth)).count();
    assert_eq!(
        [&collapsed["wrong_supports"], &collapsed["true_cases"]],
        [false_cases, 200 - false_cases]
    );
    assert_eq!(lab.claimc(&["report", "out"]).status, 0);
    let files = ["report.html", "leaderboards.md", "leaderboards.tex"]
        .map(|name| lab.read(&format!("out/{name}")));
    for text in files.iter().chain([&output.stdout]) {
        assert!(
            text.contains("m1 (!)")
                && !text.contains("m0 (!)")
                && text.contains("guarantee of m1 has failed"),
            "{text}"
        );
        assert!(
            text.contains(&format!("{false_cases} of 200")) && text.contains("The study accepts"),
            "{text}"
        );
    }
}

#[test]
fn if_all_fail_there_is_no_comparison() {
    let (board, summary) = collapsing(&[0, 1]).run();
    assert_eq!((&board["s_winners"], &board["comparison"]), (&json!([]), &json!("unavailable")));
    assert!(summary.contains("no method's guarantee held"), "{summary}");
}

#[test]
fn a_claim_that_is_always_true_is_said_to_need_no_skill() {
    for (claim, constant) in
        [("focal [0, 20]\nevidence conformal(95%)", 1.0), (SIX_EQUAL.claims[0], 0.0)]
    {
        let (board, summary) = Study { claims: vec![claim], ..SIX_EQUAL.study(0) }.run();
        assert_eq!(
            (number(&board["constant_s"]), summary.contains("A constant guess")),
            (constant, constant == 1.0)
        );
    }
}

#[test]
fn copies_of_a_claim_or_a_seed_add_no_certainty() {
    let widths = |study: &Study| {
        let methods = study.run().0["methods"].as_array().unwrap().clone();
        methods.iter().map(|method| width(&method["s_recalibrated"])).collect_vec()
    };
    let mut study = SIX_EQUAL.study(2);
    let once = widths(&study);
    study.claims = vec![SIX_EQUAL.claims[0]; 3];
    for seeds in &mut study.objects[0].errors {
        *seeds = vec![seeds[0].clone(); 3];
    }
    for (once, copied) in once.into_iter().zip(widths(&study)) {
        assert!(once > 0.05 && (copied - once).abs() < 1e-9, "{once} became {copied}");
    }
}

#[test]
fn the_order_of_the_study_and_the_threads_have_no_effect() {
    let mut study =
        Design { families: 3, lineages: 2, seeds: &[3], evaluation: 20, ..SIX_EQUAL }.study(3);
    for object in &mut study.objects {
        object.errors[0].truncate(2);
        object.errors[3].truncate(1);
        object.errors[5][0][20] = f64::NAN;
    }
    let (forward, _) = study.run();
    study.is_reversed = true;
    let lab = study.write();
    assert_eq!(lab.claimc(&["run", "study.toml", "--out", "out", "--threads", "1"]).status, 0);
    let mut backward = lab.json("out/leaderboard.json")["leaderboards"][0].clone();
    for list in [
        "objects",
        "methods",
        "q_winners",
        "s_winners",
        "s_winners_recalibrated",
        "q_winners_sound",
    ] {
        backward[list].as_array_mut().unwrap().reverse();
    }
    assert_eq!(forward, backward);
}

#[test]
fn a_secondary_method_leaves_the_nominal_leaderboard_as_it_was() {
    let mut study = Design { methods: 3, ..SIX_EQUAL }.study(4);
    let lab = study.write();
    lab.write("study.toml", lab.read("study.toml") + "secondary = true\n").run();
    study.objects[0].errors.pop();
    assert_eq!(lab.json("out/leaderboard.json")["leaderboards"][0], study.run().0);
}

/// Two of three families are so easy that any method supports everything. A lead on the third
/// says little about other families.
#[test]
fn few_families_hide_a_twentyfold_error_until_groups_are_resampled() {
    let mut study = Design {
        methods: 2,
        families: 3,
        ratio: 20.0,
        bootstrap: "resample = 'families'",
        ..SIX_EQUAL
    }
    .study(5);
    for (object, scale) in study.objects.iter_mut().zip([0.001, 0.001, 0.2]) {
        object.truths.iter_mut().for_each(|truth| *truth = 10.4 + *truth / 100.0);
        object.errors.iter_mut().flatten().flatten().for_each(|error| *error *= scale);
    }
    let sets = ["q_winners", "s_winners", "s_winners_recalibrated"];
    let (board, summary) = study.run();
    assert_eq!(sets.map(|set| &board[set]), [&json!(["m0", "m1"]); 3]);
    assert!(summary.contains("only 3 families") && summary.contains(HINT), "{summary}");

    study.bootstrap.clear();
    let (board, summary) = study.run();
    assert_eq!(sets.map(|set| &board[set]), [&json!(["m0"]); 3]);
    assert!(summary.contains("objects are held fixed") && !summary.contains(HINT), "{summary}");
}

#[test]
fn the_hint_is_for_two_to_four_families_or_lineages_of_one() {
    for (families, lineages, is_hinted) in
        [(1, 1, false), (2, 1, true), (4, 1, true), (5, 1, false), (1, 4, true), (1, 5, false)]
    {
        let design = Design {
            methods: 2,
            families,
            lineages,
            evaluation: 2,
            bootstrap: "resample = 'families'",
            ..SIX_EQUAL
        };
        let (_, summary) = design.study(6).run();
        assert_eq!(summary.contains(HINT), is_hinted, "{summary}");
    }
}

#[test]
fn the_level_is_shown_in_the_results_and_a_wrong_one_is_refused() {
    let mut study = SIX_EQUAL.study(7);
    for (keys, shown) in
        [("", "groups"), ("inference = 'paper'", "families"), ("resample = 'lineages'", "lineages")]
    {
        study.bootstrap = format!("draws = 2\n{keys}");
        let lab = study.write();
        lab.run();
        assert_eq!(lab.json("out/leaderboard.json")["bootstrap"]["resample"], shown);
    }
    study.bootstrap = "resample = 'group'".into();
    let output = study.write().claimc(&["check", "study.toml"]);
    assert!(output.status == 1 && output.stderr.contains("`groups`"), "{}", output.stderr);
}
