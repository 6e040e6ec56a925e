//! Pilots are quantiles over the validation references, and over nothing else.

use itertools::Itertools;
use ndarray::{Array2, ArrayView1};

use super::{assert_close, claim, mean, number, refusal, write_study};
use crate::support::Lab;
use crate::support::dice::Dice;

const ROLES: [&str; 4] = ["evaluation", "validation", "fit", "calibration"];

fn random(seed: u64) -> Array2<f64> {
    let mut dice = Dice::new(seed);
    Array2::from_shape_simple_fn((40, 16), || dice.between(0.0, 3.0))
}

/// The roles take turns.
fn study(clauses: &str, reference: &Array2<f64>, prediction: &Array2<f64>) -> Lab {
    let lab = Lab::new();
    let schema = "schema s {\naxis x = cells(0, 1, 16)\nfield h(x): m stored \"h[sample, x]\"\naccuracy nrmse\n}\n";
    lab.write(
        "s.claim",
        schema.to_owned() + &claim("c", "s", &format!("{clauses}; evidence conformal(80%)")),
    );
    let rows = (0..40).map(|id| format!("{id},{}\n", ROLES[id % 4])).join("");
    lab.write("samples.csv", format!("sample,role\n{rows}"));
    write_study(
        lab.dataset("reference.h5", "h", reference).dataset("artifact.h5", "h", prediction),
        "",
    );
    lab
}

/// NumPy's linear quantile of a statistic of the validation samples.
fn pilot(level: f64, reference: &Array2<f64>, of: impl Fn(ArrayView1<f64>) -> f64) -> f64 {
    let values =
        reference.outer_iter().skip(1).step_by(4).map(of).sorted_by(f64::total_cmp).collect_vec();
    let place = level * (values.len() - 1) as f64;
    values[place.floor() as usize] * (1.0 - place.fract())
        + values[place.ceil() as usize] * place.fract()
}

fn contract(lab: &Lab) -> serde_json::Value {
    lab.run();
    lab.json("out/contracts.json")["contracts"][0].clone()
}

#[test]
fn pilots_set_the_focal_set_and_the_gap() {
    let reference = random(1);
    let clauses = "coordinate mean(h); focal [pilot(25%), pilot(100%) + 5 cm]; gap (pilot(60%) - pilot(0%)) / 10";
    let contract = contract(&study(clauses, &reference, &random(2)));
    let at = |level| pilot(level, &reference, |h| h.mean().unwrap());
    let gap = (at(0.6) - at(0.0)) / 10.0;
    assert_close(contract["focal"]["lower"].as_f64().unwrap(), at(0.25));
    assert_close(contract["focal"]["upper"].as_f64().unwrap(), at(1.0) + 0.05);
    assert_close(contract["complements"][0]["set"]["upper"].as_f64().unwrap(), at(0.25) - gap);
}

const NESTED: &str =
    "coordinate mean(where(h > pilot(30%, mean(h)), h, 0)); focal [pilot(75%), inf)";

#[test]
fn a_pilot_may_rest_on_another() {
    let (reference, prediction) = (random(3), random(4));
    let level = pilot(0.3, &reference, |h| h.mean().unwrap());
    let coordinate = |h: ArrayView1<f64>| mean(h.iter().map(|&h| if h > level { h } else { 0.0 }));
    let lab = study(NESTED, &reference, &prediction);
    assert_close(
        contract(&lab)["focal"]["lower"].as_f64().unwrap(),
        pilot(0.75, &reference, coordinate),
    );
    for (row, sample) in
        lab.csv("out/verdicts.csv").iter().zip_eq(prediction.outer_iter().step_by(4))
    {
        assert_close(number(row, "estimate"), coordinate(sample));
    }
}

#[test]
fn only_validation_references_move_a_pilot() {
    let original = contract(&study(NESTED, &random(5), &random(6)));
    for (role, name) in ROLES.into_iter().enumerate() {
        let mut reference = random(5);
        reference.outer_iter_mut().skip(role).step_by(4).for_each(|mut sample| sample *= 7.0);
        let changed = contract(&study(NESTED, &reference, &random(7)));
        assert_eq!(changed != original, name == "validation", "{name}");
    }
}

#[test]
fn evaluation_references_cannot_move_a_verdict() {
    let mut overwritten = random(8);
    overwritten.outer_iter_mut().step_by(4).for_each(|mut sample| sample.fill(-40.0));
    let [original, changed] = [random(8), overwritten]
        .map(|reference| study(NESTED, &reference, &(random(8) + random(9) * 0.05)));
    original.run();
    changed.run();
    assert!(original.read("out/verdicts.csv").contains("refuted"));
    for (file, same) in
        [("out/verdicts.csv", true), ("out/calibration.csv", true), ("out/audit.csv", false)]
    {
        assert_eq!(original.read(file) == changed.read(file), same, "{file}");
    }
}

#[test]
fn a_pilot_needs_validation_samples() {
    let lab = study(NESTED, &random(1), &random(2));
    lab.write("samples.csv", lab.read("samples.csv").replace("validation", "fit"));
    assert!(refusal(&lab).contains("validation"));
}
