//! Single studies whose outcome is known beforehand.

use itertools::Itertools;
use serde_json::{Value, json};

use super::simulation::{Design, SIX_EQUAL};
use super::study::{CLAIM, Object, Study};

const LUCK: &str = "may be luck in calibration";
const HINT: &str = "set `resample = \"groups\"`";

fn interval(standing: &Value) -> [f64; 2] {
    ["lower", "upper"].map(|end| standing[end].as_f64().unwrap())
}

fn width(standing: &Value) -> f64 {
    let [lower, upper] = interval(standing);
    upper - lower
}

/// Methods with these calibration scores, which all predict 200 evenly spread truths exactly.
/// A radius r so supports a share 1 − r of them.
fn with_scores(scores: &[Vec<f64>]) -> Study {
    let groups = scores[0].len();
    let spread = (0..200).map(|sample| (f64::from(sample) + 0.5) / 200.0);
    let truths = vec![0.0; groups].into_iter().chain(spread).collect();
    let errors = scores.iter().map(|scores| vec![[&scores[..], &[0.0; 200]].concat()]).collect();
    Study::new(groups, vec![Object { name: "f.l".into(), truths, errors }])
}

fn evenly(groups: u32, largest: f64) -> Vec<f64> {
    (1..=groups).map(|rank| largest * f64::from(rank) / f64::from(groups)).collect()
}

#[test]
fn a_lead_that_rests_on_one_score_is_called_luck() {
    let mut unlucky = evenly(19, 0.3);
    unlucky[18] = 0.6;
    let (board, summary) = with_scores(&[evenly(19, 0.3), unlucky, evenly(19, 30.0)]).run();
    assert_eq!(board["s_winners"], json!(["m0"]));
    assert_eq!(board["s_winners_recalibrated"], json!(["m0", "m1"]));
    let sentence = "allowing for that, m1 is not clearly behind, and support picks m0 and m1.";
    assert!(summary.contains(LUCK) && summary.contains(sentence), "{summary}");
    for method in board["methods"].as_array().unwrap() {
        for key in ["value", "rank"] {
            assert_eq!(method["s_recalibrated"][key], method["s"][key]);
        }
    }
}

#[test]
fn a_lead_that_every_score_bears_out_is_not() {
    let (board, summary) = with_scores(&[evenly(19, 0.05), evenly(19, 3.0)]).run();
    assert_eq!(board["s_winners_recalibrated"], json!(["m0"]));
    assert!(!summary.contains(LUCK), "{summary}");
}

/// The median of n uniform scores has a variance of 1 / (4 (n + 2)), and S is 1 minus it.
#[test]
fn the_interval_adds_the_variance_of_the_radius() {
    let mut study = with_scores(&[evenly(199, 1.0)]);
    study.claims = vec!["focal [-1, 1]\nevidence conformal(50%)"];
    study.bootstrap = "draws = 10000".into();
    let expected = 2.0 * 1.96 * (0.25 / 200.0 + 0.25 / 201.0_f64).sqrt();
    let found = width(&study.run().0["methods"][0]["s_recalibrated"]);
    // Without the radius's variance it would be 29% narrower.
    assert!((found / expected - 1.0).abs() < 0.05, "{found} is not {expected}");
}

/// Each half has the same 99 scores, and half of the weight.
#[test]
fn strata_have_their_own_luck() {
    let scores = evenly(99, 0.99).into_iter().flat_map(|score| [score; 2]).collect();
    let mut study = with_scores(&[scores]);
    study.claims = vec!["focal [-1, 1]\nstratum by half\nevidence conformal(50%)"];
    study.bootstrap = "draws = 10000".into();
    let expected = 2.0 * 1.96 * (0.25 / 200.0 + 0.25 / 101.0 / 2.0_f64).sqrt();
    let found = width(&study.run().0["methods"][0]["s_recalibrated"]);
    // With one luck for both it would be 22% wider.
    assert!((found / expected - 1.0).abs() < 0.05, "{found} is not {expected}");
}

#[test]
fn radii_that_cannot_move_add_nothing() {
    // The samples at 0.7525 and above are beyond a radius of 0.25; too few groups give no radius.
    for (scores, s) in [(vec![0.25; 19], 0.75), (vec![0.0; 19], 1.0), (evenly(18, 0.1), 0.0)] {
        let method = &with_scores(&[scores]).run().0["methods"][0];
        assert_eq!(method["s"]["value"], s);
        assert_eq!(method["s_recalibrated"], method["s"]);
    }
}

#[test]
fn a_region_that_touches_the_focal_set_s_end_keeps_its_verdict() {
    let open = "focal (-1, 1)\nevidence conformal(95%)";
    for (claim, s) in [(CLAIM, 1.0), (open, 0.0)] {
        let mut study = with_scores(&[vec![0.25; 19]]);
        study.objects[0].truths[19..].fill(0.75);
        study.claims = vec![claim];
        let expected = json!({ "value": s, "lower": s, "upper": s, "rank": 1, "degenerate": true });
        assert_eq!(study.run().0["methods"][0]["s_recalibrated"], expected);
    }
}

#[test]
fn selection_has_no_radius_and_keeps_its_verdicts() {
    let mut study = Design { calibration: 199, ..SIX_EQUAL }.study(0);
    study.claims = vec!["focal [-1, 1]\nevidence selection(fdr = 10%)"];
    for method in study.run().0["methods"].as_array().unwrap() {
        assert!(width(&method["s"]) > 0.0);
        assert_eq!(method["s_recalibrated"], method["s"]);
    }
}

/// Other sets of 19 groups would have no invalid one in (18/19)^19, or 36%, of cases.
#[test]
fn one_invalid_group_may_be_bad_luck_but_many_are_not() {
    for (invalid, winners) in [(1, json!(["m0", "m1"])), (10, json!(["m0"]))] {
        let mut broken = evenly(19, 0.1);
        broken[..invalid].fill(f64::NAN);
        let (board, _) = with_scores(&[evenly(19, 0.1), broken]).run();
        assert_eq!(board["methods"][1]["s"]["value"], 0.0);
        assert_eq!(board["s_winners_recalibrated"], winners);
    }
}

#[test]
fn identical_methods_share_their_luck() {
    let mut study = Design { seeds: 2, lineages: 2, ..SIX_EQUAL }.study(1);
    for object in &mut study.objects {
        object.errors[4] = object.errors[1].clone();
    }
    let methods = &study.run().0["methods"];
    assert_eq!(methods[4]["s_recalibrated"], methods[1]["s_recalibrated"]);
    assert!(width(&methods[1]["s_recalibrated"]) > width(&methods[1]["s"]));
}

#[test]
fn a_steady_lead_on_the_same_groups_beats_their_shared_luck() {
    let scores = evenly(39, 1.0).into_iter().map(|share| 0.3 * share.powi(3)).collect_vec();
    let worse = scores.iter().map(|score| score + 0.1).collect_vec();
    let unrelated = (0..39).map(|group| worse[group * 16 % 39]).collect();
    for (other, winners) in [(worse, json!(["m0"])), (unrelated, json!(["m0", "m1"]))] {
        let (board, _) = with_scores(&[scores.clone(), other]).run();
        assert_eq!(board["s_winners_recalibrated"], winners);
    }
}

#[test]
fn copies_of_a_claim_or_a_seed_add_no_certainty() {
    let intervals = |study: &Study| {
        let methods = study.run().0["methods"].as_array().unwrap().clone();
        methods.iter().map(|method| width(&method["s_recalibrated"])).collect_vec()
    };
    let mut study = SIX_EQUAL.study(2);
    study.bootstrap = "draws = 5000".into();
    let once = intervals(&study);
    study.claims = vec![CLAIM; 3];
    for seeds in &mut study.objects[0].errors {
        *seeds = vec![seeds[0].clone(); 3];
    }
    // More seeds shift the random streams. Independent copies would be under half as wide.
    for (once, copied) in once.into_iter().zip(intervals(&study)) {
        assert!((copied / once - 1.0).abs() < 0.1, "{once} became {copied}");
    }
}

#[test]
fn the_order_of_the_study_and_the_threads_have_no_effect() {
    let mut study =
        Design { families: 3, lineages: 2, seeds: 3, evaluation: 20, ..SIX_EQUAL }.study(3);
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
    for list in ["objects", "methods", "q_winners", "s_winners", "s_winners_recalibrated"] {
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

/// Two of three families are so easy that any method supports everything. Three draws in ten miss
/// the third.
#[test]
fn few_families_hide_a_twentyfold_error_until_groups_are_resampled() {
    let mut study = Design { methods: 2, families: 3, ratio: 20.0, ..SIX_EQUAL }.study(5);
    for (object, scale) in study.objects.iter_mut().zip([0.001, 0.001, 0.2]) {
        object.truths.iter_mut().for_each(|truth| *truth = 0.5 + *truth / 100.0);
        object.errors.iter_mut().flatten().flatten().for_each(|error| *error *= scale);
    }
    let sets = ["q_winners", "s_winners", "s_winners_recalibrated"];
    let (board, summary) = study.run();
    assert_eq!(sets.map(|set| &board[set]), [&json!(["m0", "m1"]); 3]);
    assert!(summary.contains("only 3 families") && summary.contains(HINT), "{summary}");

    study.bootstrap += "\nresample = 'groups'";
    let (board, summary) = study.run();
    assert_eq!(sets.map(|set| &board[set]), [&json!(["m0"]); 3]);
    assert!(summary.contains("objects are held fixed") && !summary.contains(HINT), "{summary}");
}

#[test]
fn the_hint_is_for_two_to_four_families_or_lineages_of_one() {
    for (families, lineages, is_hinted) in
        [(1, 1, false), (2, 1, true), (4, 1, true), (5, 1, false), (1, 4, true), (1, 5, false)]
    {
        let design = Design { methods: 2, families, lineages, evaluation: 2, ..SIX_EQUAL };
        let (_, summary) = design.study(6).run();
        assert_eq!(summary.contains(HINT), is_hinted, "{summary}");
    }
}

#[test]
fn the_level_is_shown_in_the_results_and_a_wrong_one_is_refused() {
    let mut study = with_scores(&[evenly(19, 0.1)]);
    for (keys, shown) in [("", "families"), ("resample = 'lineages'", "lineages")] {
        study.bootstrap = format!("draws = 2\n{keys}");
        let lab = study.write();
        lab.run();
        assert_eq!(lab.json("out/leaderboard.json")["bootstrap"]["resample"], shown);
    }
    study.bootstrap = "resample = 'group'".into();
    let output = study.write().claimc(&["check", "study.toml"]);
    assert!(output.status == 1 && output.stderr.contains("`groups`"), "{}", output.stderr);
}
