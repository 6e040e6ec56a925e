//! `claimc analyze --only prediction`, on studies whose cause of disagreement is known.

use std::ops::Range;

use itertools::Itertools;
use ndarray::{Array1, Array2, s};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::Lab;

const VALIDATION: Range<usize> = 0..20;
const EVALUATION: Range<usize> = 40..100;
const SAMPLES: usize = EVALUATION.end;
const METHODS: [&str; 2] = ["fine", "rough"];

/// Four cells. The claim reads the first, and the others decide accuracy, in which `fine` leads.
#[derive(Clone)]
struct Lineage {
    family: usize,
    truth: Array2<f64>,
    /// By method.
    predictions: [Array2<f64>; 2],
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.0.next_u32()) / f64::from(u32::MAX)
    }

    fn lineage(&mut self, family: usize) -> Lineage {
        let truth = Array2::from_shape_fn((SAMPLES, 4), |(_, cell)| match cell {
            0 => self.between(-1.2, 1.2),
            _ => 100.0,
        });
        let predictions = [10.0, 30.0].map(|size| {
            let (inside, outside) = (self.between(1e-5, 1e-4), self.between(size, 2.0 * size));
            let error =
                |(_, cell)| self.between(-1.0, 1.0) * if cell == 0 { inside } else { outside };
            &truth + Array2::from_shape_fn((SAMPLES, 4), error)
        });
        Lineage { family, truth, predictions }
    }
}

/// In each lineage, `harm` is done to the claim's cell in one method or in neither, by lot.
fn lineages(seed: u64, families: usize, harm: fn(usize, &mut Dice) -> f64) -> Vec<Lineage> {
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
    let lineage = |index: usize| {
        let mut lineage = dice.lineage(index / 6);
        if let Some(harmed) = lineage.predictions.get_mut(dice.between(0.0, 3.0) as usize) {
            (0..SAMPLES).for_each(|sample| harmed[(sample, 0)] += harm(sample, &mut dice));
        }
        lineage
    };
    (0..6 * families).map(lineage).collect()
}

/// Wide evidence, which calibration foretells.
fn noise(_: usize, dice: &mut Dice) -> f64 {
    dice.between(-0.8, 0.8)
}

/// It costs support, and nothing known beforehand foretells it.
fn drift(sample: usize, _: &mut Dice) -> f64 {
    if EVALUATION.contains(&sample) { 3.0 } else { 0.0 }
}

fn name(index: usize, lineage: &Lineage) -> String {
    format!("f{}.l{index:02}", lineage.family)
}

/// The artifacts hold the samples from `first` on.
fn write(lineages: &[Lineage], first: usize) -> Lab {
    let lab = Lab::new();
    let mut study = "contracts = [\"all.claim\"]\naccept = ['identical-samples']\nbootstrap = { draws = 200 }\n".to_owned();
    for (index, lineage) in lineages.iter().enumerate() {
        let name = name(index, lineage);
        lab.dataset(&format!("{name}.h5"), "u", &lineage.truth);
        for (method, values) in METHODS.iter().zip(&lineage.predictions) {
            let file = format!("{method}/{name}.h5");
            lab.dataset(&file, "u", &values.slice(s![first.., ..]).to_owned());
            lab.dataset(&file, "sample", &Array1::from_iter(first as i64..SAMPLES as i64));
        }
        study += &format!(
            "[[object]]\nname = \"{name}\"\nreference = \"{name}.h5\"\nsamples = \"roles.csv\"\n"
        );
    }
    for method in METHODS {
        study +=
            &format!("[[method]]\nname = \"{method}\"\nartifacts = \"{method}/{{object}}.h5\"\n");
    }
    let role = |sample| match sample {
        _ if VALIDATION.contains(&sample) => format!("{sample},validation\n"),
        _ if EVALUATION.contains(&sample) => format!("{sample},evaluation\n"),
        _ => format!("{sample},calibration\n"),
    };
    lab.write("roles.csv", format!("sample,role\n{}", (0..SAMPLES).map(role).join("")));
    lab.write("all.claim", contracts(lineages)).write("study.toml", study);
    lab
}

fn contracts(lineages: &[Lineage]) -> String {
    let family = |family: usize| {
        let members = lineages.iter().positions(|lineage| lineage.family == family);
        let members = members.map(|index| format!("lineage l{index:02}\n")).join("");
        format!(
            "schema f{family} {{\naxis x = nodes(0, 3, 4)\nfield u(x) stored \"u[sample, x]\"\n\
             accuracy relative_l2\n{members}}}\n\
             claim small {{\nobject f{family}\nassume \"Independent.\"\ncoordinate u[x = 0]\n\
             focal [-1, 1]\nevidence conformal(95%)\n}}\n"
        )
    };
    lineages.iter().map(|lineage| lineage.family).dedup().map(family).join("")
}

/// The JSON, and what was printed.
fn analyse(lab: &Lab, options: &[&str]) -> (Value, String) {
    let command = ["analyze", "study.toml", "--out", "out", "--only", "prediction"];
    let output = lab.claimc(&[&command, options].concat());
    assert_eq!(output.status, 0, "{}", output.stderr);
    (lab.json("out/prediction.json"), output.stdout)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn of_cases(found: &Value, key: &str) -> Vec<Value> {
    found["cases"].as_array().unwrap().iter().map(|case| case[key].clone()).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((number(found) - expected).abs() < 1e-6, "{found} should be {expected}");
}

#[track_caller]
fn assert_lacks(lab: &Lab, words: &str) -> Value {
    let (found, printed) = analyse(lab, &[]);
    assert!(found["missing"].to_string().contains(words), "{}", found["missing"]);
    assert!(printed.contains(words), "{printed}");
    found
}

#[test]
fn a_planted_cause_lets_the_mechanism_beat_both_baselines() {
    let lab = write(&lineages(0, 6, noise), 0);
    let (found, printed) = analyse(&lab, &[]);
    for baseline in ["accuracy", "difficulty"] {
        for score in ["log_loss", "balanced_accuracy"] {
            assert!(number(&found["gains"][baseline][score]["lower"]) > 0.0, "{printed}");
        }
    }
    assert!(number(&found["models"][2]["balanced_accuracy"]["value"]) > 0.9, "{printed}");
    assert_eq!((&found["beats_baselines"], &found["missing"]), (&json!(true), &json!([])));
    assert!(printed.contains("predicts better than both baselines"), "{printed}");

    assert_eq!(lab.claimc(&["report", "out"]).status, 0);
    let page = lab.read("out/report.html");
    assert!(page.contains("The mechanism predicts better than both baselines."));
    assert!(page.contains("Scores on held-out families, with 95% intervals."));
}

#[test]
fn with_no_cause_to_be_seen_it_claims_no_gain() {
    for seed in 0..3 {
        let (found, printed) = analyse(&write(&lineages(seed, 6, drift), 0), &[]);
        assert!(found["outcomes"].as_object().unwrap().values().all(|n| number(n) > 0.0));
        assert_eq!(found["beats_baselines"], false, "{printed}");
        assert!(printed.contains("is not shown to"), "{printed}");
    }
}

#[test]
fn overwriting_every_evaluation_value_moves_no_feature() {
    let honest = lineages(1, 3, noise);
    let (mut overwritten, other) = (honest.clone(), lineages(2, 3, noise));
    for (lineage, other) in overwritten.iter_mut().zip(&other) {
        let sources = [&other.truth, &other.predictions[1], &other.predictions[0]];
        for (values, source) in
            [&mut lineage.truth].into_iter().chain(&mut lineage.predictions).zip(sources)
        {
            values
                .slice_mut(s![EVALUATION, ..])
                .assign(&(1.01 * &source.slice(s![EVALUATION, ..])));
        }
    }
    let [before, after] = [honest, overwritten].map(|all| analyse(&write(&all, 0), &[]).0);
    assert_eq!(of_cases(&before, "features").len(), 18);
    assert_eq!(of_cases(&before, "features"), of_cases(&after, "features"));
    assert_ne!(of_cases(&before, "comparison"), of_cases(&after, "comparison"));
}

#[test]
fn the_features_have_their_closed_forms() {
    let mut all = lineages(1, 3, noise);
    // Three truths in four are 0.75, and the others 1.25. All are 0.25 from the upper boundary.
    let truth = Array2::from_shape_fn((SAMPLES, 4), |(sample, cell)| match cell {
        0 if sample % 4 == 0 => 1.25,
        0 => 0.75,
        _ => 0.0,
    });
    let off_by = |error: [f64; 4]| &truth + &Array1::from(error.to_vec());
    all[0].predictions = [off_by([-0.25, 0.0, 0.0, 0.0]), off_by([0.75, 1.0, 0.0, 0.0])];
    all[0].predictions.reverse();
    all[0].truth = truth;
    let (found, _) = analyse(&write(&all, 0), &[]);
    let case = &found["cases"][0];
    assert_eq!(case["methods"], json!(["rough", "fine"]));

    // The errors have lengths 0.25 and 1.25, and are relative to the truth.
    let (relative, spread) = (0.75 / 0.75 + 0.25 / 1.25, (0.75_f64 * 0.25).sqrt());
    let resolvable = 2.0 * spread * (1.0 / 0.75 - 1.0 / 1.25) / 60.0_f64.sqrt();
    for (feature, expected) in [
        ("leader_error", f64::ln(0.25 * relative)),
        ("accuracy_gap", 1.0 / 1.25),
        ("accuracy_certainty", relative / (relative + resolvable)),
        ("task_error", f64::ln((0.25 / 0.75 + 1.25 / 1.25) / 2.0)),
        ("focal_share", 0.75),
        ("calibration_groups", 21.0_f64.ln()),
        ("evaluation_groups", 61.0_f64.ln()),
        ("clearance", 0.25 / (0.25 + 0.5 * spread)),
        ("directed_error_gap", 0.5 + 0.75),
        ("locality_gap", 1.0 - 0.36),
        ("half_width", 0.5),
        ("half_width_gap", 0.5 - 0.75),
        ("half_width_contrast", 0.25),
    ] {
        assert_near(&case["features"][feature], expected);
    }
}

#[test]
fn a_case_has_the_comparison_of_its_own_leaderboard() {
    let all = lineages(3, 3, noise);
    let lab = write(&all, 0);
    let board = |(index, lineage)| {
        format!("[[leaderboard]]\nname = \"{0}\"\nobjects = [\"{0}\"]\n", name(index, lineage))
    };
    lab.write("study.toml", lab.read("study.toml") + &all.iter().enumerate().map(board).join(""));
    let (found, _) = analyse(&lab, &[]);
    lab.run();
    let ranked = lab.json("out/leaderboard.json");
    let boards = ranked["leaderboards"].as_array().unwrap().iter();
    let expected = boards.map(|board| board["comparison"].clone()).collect_vec();
    assert_eq!(of_cases(&found, "comparison"), expected);
}

#[test]
fn the_scores_follow_from_the_cases_and_weigh_families_equally() {
    // The first family keeps two of its six lineages.
    let lab = write(&lineages(4, 4, noise)[4..], 0);
    let (found, _) = analyse(&lab, &["--threads", "1"]);
    let cases = found["cases"].as_array().unwrap();
    let families = [&cases[..2], &cases[2..8], &cases[8..14], &cases[14..]];
    let losses = |model: &str| {
        let loss = |case: &Value| {
            -number(&case["probabilities"][model][case["comparison"].as_str().unwrap()]).ln()
        };
        Array1::from_iter(
            families.map(|cases| cases.iter().map(loss).sum::<f64>() / cases.len() as f64),
        )
    };
    assert_near(&found["models"][0]["log_loss"]["value"], losses("accuracy").mean().unwrap());
    // The paired t interval, with three degrees of freedom.
    let gains = losses("difficulty") - losses("mechanism");
    let reach = 3.182446305 * gains.std(1.0) / 2.0;
    assert_near(&found["gains"]["difficulty"]["log_loss"]["lower"], gains.mean().unwrap() - reach);

    let recall = |class: &str| {
        let (mut right, mut all) = (0.0, 0.0);
        for family in families {
            for case in family.iter().filter(|case| case["comparison"] == class) {
                let guess = case["probabilities"]["accuracy"].as_object().unwrap();
                let is_likeliest =
                    guess.values().all(|chance| number(chance) <= number(&guess[class]));
                right += f64::from(is_likeliest) / family.len() as f64;
                all += 1.0 / family.len() as f64;
            }
        }
        right / all
    };
    let recalls: f64 = ["disjoint", "match", "unresolved"].map(recall).iter().sum();
    assert_near(&found["models"][0]["balanced_accuracy"]["value"], recalls / 3.0);
    assert_eq!(analyse(&lab, &["--threads", "3"]).0, found);
}

#[test]
fn too_few_families_are_named() {
    assert_lacks(&write(&lineages(0, 2, noise), 0), "only `f0` and `f1`");
}

#[test]
fn one_class_leaves_nothing_to_predict() {
    let mut all = lineages(0, 3, |_, _| 0.0);
    for Lineage { predictions: [_, rough], .. } in &mut all {
        rough.column_mut(0).fill(9.0);
    }
    assert_lacks(&write(&all, 0), "all 18 cases are `match`");
}

#[test]
fn artifacts_without_validation_samples_are_named() {
    let lab = write(&lineages(0, 3, noise), VALIDATION.end);
    assert_lacks(&lab, "Add the validation samples to the artifacts of `fine` and `rough`.");
}

#[test]
fn cases_that_cannot_be_used_are_counted_and_the_rest_predicted() {
    let mut all = lineages(0, 3, noise);
    all[0].predictions[0].row_mut(EVALUATION.start).fill(f64::NAN);
    all[1].predictions[1].slice_mut(s![VALIDATION, ..]).fill(f64::NAN);
    // One invalid validation sample, or a diverged one, costs no case.
    all[2].predictions[0].row_mut(0).fill(f64::NAN);
    all[3].predictions[0].row_mut(0).fill(1e150);
    let found = assert_lacks(&write(&all, 0), "1 case in which a method has no Q");
    assert!(
        found["missing"].to_string().contains("`rough`. They are absent or invalid for `f0.l01`.")
    );
    assert_eq!(found["cases"].as_array().unwrap().len(), 16);
}
