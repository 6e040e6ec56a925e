//! Artifacts that are missing, misshapen or not finite. No sample leaves a denominator.

use ndarray::{Array3, array, s};
use serde_json::json;

use super::board::{Board, Method, Object};
use super::{claim, column, leaderboard, refusal, write_study};
use crate::support::{Lab, must_raise};

/// Sample 0 calibrates, and three are evaluated. The claims read one point of the last frame.
fn study() -> Lab {
    let lab = Lab::new();
    let schema = "schema s {\ntime t = nodes(0, 2, 3) given 1\naxis x = nodes(0, 1, 2)\n\
                  field u(t, x) stored \"u[sample, t, x]\"\naccuracy nrmse\n}\n";
    let claim = |name, coordinate| {
        claim(
            name,
            "s",
            &format!("coordinate {coordinate}; focal (-5, inf); evidence conformal(50%)"),
        )
    };
    lab.write(
        "s.claim",
        schema.to_owned()
            + &claim("plain", "u[t = 2, x = 0]")
            + &claim("root", "sqrt(u[t = 2, x = 0])"),
    );
    lab.write(
        "samples.csv",
        "sample,role\n0,calibration\n1,evaluation\n2,evaluation\n3,evaluation\n",
    );
    write_study(&lab, "");
    lab
}

fn ones() -> Array3<f64> {
    Array3::ones((4, 3, 2))
}

fn ones_but(index: [usize; 3], value: f64) -> Array3<f64> {
    let mut values = ones();
    values[index] = value;
    values
}

/// The first letters of the verdicts, claim after claim.
fn verdicts(lab: &Lab) -> String {
    lab.dataset("reference.h5", "u", &ones()).run();
    column(&lab.csv("out/verdicts.csv"), "verdict").iter().map(|verdict| &verdict[..1]).collect()
}

#[test]
fn a_bad_value_in_any_predicted_frame_spoils_every_claim() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let lab = study();
        assert_eq!(
            verdicts(lab.dataset("artifact.h5", "u", &ones_but([2, 1, 1], value))),
            "sissis"
        );
        let method = &leaderboard(&lab)["methods"][0];
        assert_eq!([&method["s"]["value"], &method["q"]], [&json!(2.0 / 3.0), &json!(null)]);
    }
}

#[test]
fn a_bad_value_in_a_given_frame_spoils_nothing() {
    assert_eq!(
        verdicts(study().dataset("artifact.h5", "u", &ones_but([2, 0, 0], f64::NAN))),
        "ssssss"
    );
}

#[test]
fn a_coordinate_that_is_not_finite_spoils_its_own_claim() {
    assert_eq!(verdicts(study().dataset("artifact.h5", "u", &ones_but([2, 2, 0], -1.0))), "ssssis");
    assert_eq!(verdicts(study().dataset("artifact.h5", "u", &ones_but([0, 2, 0], -1.0))), "sssnnn");
}

#[test]
fn a_sample_that_the_artifact_lacks_is_invalid() {
    for (ids, expected) in [(array![3, 0, 1], "sissis"), (array![1, 2, 3], "nnnnnn")] {
        let lab = study();
        lab.dataset("artifact.h5", "u", &ones().slice(s![..3, .., ..]).to_owned());
        assert_eq!(verdicts(lab.dataset("artifact.h5", "sample", &ids)), expected);
    }
}

#[test]
fn a_sample_of_the_wrong_shape_is_invalid() {
    let lab = study();
    for (id, shape) in [(3, 2), (2, 2), (3, 3), (1, 2)].into_iter().enumerate() {
        lab.dataset("artifact.h5", &format!("{id}/u"), &ndarray::Array2::<f64>::ones(shape));
    }
    lab.write("study.toml", lab.read("study.toml") + "stored = { u = '{sample}/u[t, x]' }\n");
    assert_eq!(verdicts(&lab), "siisii");
}

#[test]
fn a_seed_with_no_usable_file_stops_the_run_or_if_accepted_scores_nothing() {
    let _codes = must_raise(&["invalid-file"]);
    let spoilers: [fn(&Lab); 4] = [
        |_| {},
        |lab| _ = lab.write("A/s/1.h5", "not HDF5"),
        |lab| _ = lab.dataset("A/s/1.h5", "g", &array![1.0, 1.0]),
        |lab| _ = lab.dataset("A/s/1.h5", "g", &ndarray::Array2::<f64>::ones((4, 2))),
    ];
    for spoil in spoilers {
        let method = Method { seeds: Some(2), ..Method::new("A", |_| 1.5) };
        let lab = Board::new(vec![Object::singles("s", 3)], vec![method]).write();
        std::fs::remove_file(lab.path("A/s/1.h5")).unwrap();
        spoil(&lab);
        let refusal = lab.claimc(&["run", "study.toml", "--out", "out"]);
        assert!(
            refusal.status == 1 && refusal.stderr.contains("1.h5 cannot be used"),
            "{}",
            refusal.stderr
        );
        assert!(lab.accept_all().run().stderr.contains("1.h5"));
        assert_eq!(
            column(&lab.csv("out/verdicts.csv"), "verdict"),
            [["supported"; 3], ["invalid"; 3]].concat()
        );
        assert_eq!(leaderboard(&lab)["methods"][0]["s"]["value"], 0.5);
    }
}

#[test]
fn a_method_with_nothing_readable_stops_the_run() {
    assert!(refusal(study().dataset("reference.h5", "u", &ones())).contains("artifact.h5"));
}

#[test]
fn a_bad_reference_stops_the_run() {
    for reference in
        [ones_but([0, 1, 1], f64::NAN), ones_but([3, 1, 1], f64::NAN), ones_but([3, 2, 0], -1.0)]
    {
        let lab = study();
        lab.dataset("artifact.h5", "u", &ones()).dataset("reference.h5", "u", &reference);
        assert!(refusal(&lab).contains("reference"));
        assert!(!lab.path("out/verdicts.csv").exists());
    }
}
