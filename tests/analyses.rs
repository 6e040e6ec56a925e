//! `robustness` and `mechanism`, on seeded studies whose cause of disagreement is known.

use itertools::Itertools;
use ndarray::Array2;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::Lab;

const SAMPLES: usize = 260;
const FIRST_EVALUATED: usize = 60;

/// The error of a method in the claim's cell, by sample.
type Error = fn(usize) -> f64;

fn plus_or_minus(size: f64, sample: usize) -> f64 {
    if sample.is_multiple_of(2) { size } else { -size }
}

/// Each family has two cells. The claim is that the first, drawn evenly from `centre` ± 1, is at
/// least 0. The second decides accuracy, in which `fine` leads `rough`.
fn study(families: &[(f64, Error, Error)], tables: &str) -> Lab {
    let (lab, mut random) = (Lab::new(), ChaCha8Rng::seed_from_u64(3));
    let mut claims = String::new();
    let mut study =
        "contracts = [\"all.claim\"]\nbootstrap = { draws = 300, resample = \"groups\" }\n"
            .to_owned();
    for (family, &(centre, fine, rough)) in families.iter().enumerate() {
        claims += &format!(
            "schema f{family} {{\n axis x = cells(0, 2, 2)\n field u(x) stored \"u[sample, x]\"\n \
             accuracy relative_l2\n}}\nclaim positive {{\n object f{family}\n assume \"Alike.\"\n \
             coordinate u[x = 0.5]\n focal [0, inf)\n evidence conformal(95%)\n}}\n"
        );
        study += &format!(
            "[[object]]\nname = \"f{family}\"\nreference = \"f{family}.h5\"\nsamples = \"roles.csv\"\n"
        );
        let truth = Array2::from_shape_fn((SAMPLES, 2), |(_, cell)| match cell {
            0 => centre - 1.0 + 2.0 * f64::from(random.next_u32()) / f64::from(u32::MAX),
            _ => 100.0,
        });
        lab.dataset(&format!("f{family}.h5"), "u", &truth);
        for (method, inside, outside) in [("fine", fine, 1.0), ("rough", rough, 10.0)] {
            let error =
                Array2::from_shape_fn((SAMPLES, 2), |(at, cell)| [inside(at), outside][cell]);
            lab.dataset(&format!("{method}/f{family}.h5"), "u", &(&truth + error));
        }
    }
    for method in ["fine", "rough"] {
        study +=
            &format!("[[method]]\nname = \"{method}\"\nartifacts = \"{method}/{{object}}.h5\"\n");
    }
    let role = |at: usize| {
        ["validation", "calibration", "evaluation"]
            [usize::from(at >= 20) + usize::from(at >= FIRST_EVALUATED)]
    };
    let roles: String = (0..SAMPLES).map(|at| format!("{at},{}\n", role(at))).collect();
    lab.write("roles.csv", format!("sample,role\n{roles}")).write("all.claim", claims);
    lab.write("study.toml", study + tables);
    lab
}

fn analyse(lab: &Lab, name: &str) -> Value {
    let output = lab.claimc(&["analyze", "study.toml", "--out", name, "--only", name]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    lab.json(&format!("{name}/{name}.json"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

const WIDE: Error = |at| plus_or_minus(0.5, at);
const NARROW: Error = |at| plus_or_minus(0.01, at);
const MIDDLING: Error = |at| plus_or_minus(0.1, at);

#[test]
fn robustness_finds_the_family_that_a_disagreement_rests_on() {
    let lab = study(&[(0.5, WIDE, NARROW), (0.5, NARROW, MIDDLING)], "");
    lab.run();
    let (run, found) = (lab.json("out/leaderboard.json"), analyse(&lab, "robustness"));
    let (declared, tested) = (&run["leaderboards"][0], &found["leaderboards"][0]);
    assert_eq!(declared["comparison"], "disjoint");
    for key in ["q_winners", "s_winners", "comparison"] {
        assert_eq!(tested[key], declared[key]);
    }
    assert_eq!(tested["overturned_by"], json!(["family"]));
    let variants = tested["variants"].as_array().unwrap();
    let matching = variants.iter().filter(|variant| variant["comparison"] == "match").collect_vec();
    assert_eq!((matching.len(), &matching[0]["variant"]), (1, &json!("without f0")));
    let share = &found["all_records"]["overall"]["match"];
    assert_eq!(number(&share["share"]), 1.0 / variants.len() as f64);
    assert!(found["missing"].to_string().contains("a method with several `seeds`"));
}

#[test]
fn a_study_with_no_cause_gets_none() {
    let lab = study(&[(0.5, NARROW, WIDE), (0.5, NARROW, WIDE)], "");
    let overall = analyse(&lab, "robustness")["all_records"]["overall"].clone();
    assert_eq!(overall["match"]["count"], overall["variants"]);
    // The exact lower bound for n of n is the n-th root of 2.5%.
    let bound = 0.025_f64.powf(1.0 / number(&overall["variants"]));
    assert!((number(&overall["kept"]["lower"]) - bound).abs() < 1e-6, "{overall}");
    let mechanism = analyse(&lab, "mechanism");
    assert_eq!(mechanism["accounts"][0]["loss"], Value::Null);
    let recomputations = mechanism["strata"]["recomputations"].as_array().unwrap();
    assert!(
        recomputations.len() > 1
            && recomputations.iter().all(|sorted| sorted["comparison"] == "match")
    );
}

#[test]
fn mechanism_blames_wide_evidence() {
    let lab = study(&[(1.0, WIDE, NARROW)], "");
    let found = analyse(&lab, "mechanism");
    let fine = &found["margins"][0];
    for (key, expected) in
        [("half_width", 0.5), ("directed_error", 0.0), ("error_share", 0.2), ("cell_share", 0.5)]
    {
        assert!((number(&fine[key]) - expected).abs() < 1e-9, "{key}: {fine}");
    }
    let loss = &found["accounts"][0]["loss"];
    assert!(number(&loss["by_width"]) > 2.0 * number(&loss["by_estimates"]).abs(), "{loss}");
    assert!(found["accounts"][0]["sentence"].to_string().contains("its regions are wider"));

    lab.run();
    let methods = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"];
    let lead = number(&methods[1]["s"]["value"]) - number(&methods[0]["s"]["value"]);
    assert!((number(&loss["by_width"]) + number(&loss["by_estimates"]) - lead).abs() < 1e-12);
}

#[test]
fn mechanism_blames_an_error_against_the_claim_when_the_radii_are_equal() {
    let found = analyse(&study(&[(0.5, |_| -0.25, |_| 0.25)], ""), "mechanism");
    assert!((number(&found["margins"][0]["directed_error"]) + 0.25).abs() < 1e-9);
    let loss = &found["accounts"][0]["loss"];
    // The truths from 0 to 0.5 are lost, a quarter of all; three standard errors are 0.09.
    assert!(
        number(&loss["by_width"]).abs() < 1e-12
            && (number(&loss["by_estimates"]) - 0.25).abs() < 0.09,
        "{loss}"
    );
    assert!(found["accounts"][0]["sentence"].to_string().contains("lean towards the boundaries"));
}

#[test]
fn adverse_geometry_disagrees_by_cutoffs_that_evaluation_cannot_move() {
    let boards = (0..3).map(|family| {
        format!("[[leaderboard]]\nname = \"r{family}\"\nobjects = [\"f{family}\"]\n")
    });
    let boards: String = boards.collect();
    let strata = |last: Error| {
        let lab =
            study(&[(0.5, WIDE, NARROW), (1.5, NARROW, MIDDLING), (2.0, last, |_| -0.9)], &boards);
        analyse(&lab, "mechanism")["strata"].clone()
    };
    let sound = strata(NARROW);
    assert_eq!(
        sound["adverse"],
        json!({ "disjoint": 2, "match": 0, "unresolved": 0, "unavailable": 0 })
    );
    assert!(
        sound["favourable"]["disjoint"] == 0 && number(&sound["favourable"]["match"]) >= 2.0,
        "{sound}"
    );

    let drifted = strata(|at| if at < FIRST_EVALUATED { NARROW(at) } else { -3.0 });
    assert_eq!(drifted["cutoffs"], sound["cutoffs"]);
    assert_eq!(drifted["adverse"], sound["adverse"]);
    assert_eq!(drifted["favourable"]["disjoint"], 2);
}

#[test]
fn a_small_study_is_told_what_it_lacks_and_the_rest_still_runs() {
    let lab = study(&[(0.5, WIDE, NARROW)], "");
    lab.write("roles.csv", lab.read("roles.csv").replace("validation", "fit"));
    let output = lab.claimc(&["analyze", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    assert!(output.stdout.contains("The strata need validation samples"));
    assert_eq!(lab.json("out/mechanism.json")["accounts"][0]["loss"]["rival"], "rough");
    assert!(lab.json("out/robustness.json")["missing"].to_string().contains("validation truths"));
    assert_ne!(lab.json("out/prediction.json")["missing"], json!([]));
}
