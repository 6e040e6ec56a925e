//! Rows of artifacts and inputs files meet the right samples of the reference, or are refused.

mod support;

use ndarray::{Array1, Array2, array};
use support::Lab;

/// The coordinate is 0 exactly when a prediction meets its own input and reference.
const CONTRACT: &str = r#"
schema rod {
  axis x = cells(0, 2, 2) stored "x"
  field u(x) stored "u[sample, x]"
  input a(x) stored "a[sample, x]"
  accuracy nrmse
}
claim paired {
  object     rod
  assume     "None."
  coordinate mean(u - a)
  focal      [-0.5, 0.5]
  evidence   conformal(50%)
}"#;

fn rows(ids: &[i64]) -> Array2<f64> {
    Array2::from_shape_fn((ids.len(), 2), |(row, _)| 1.0 + ids[row] as f64)
}

fn reference(lab: &Lab, name: &str, ids: &[i64]) {
    lab.dataset(name, "u", &rows(ids)).dataset(name, "a", &rows(ids)).dataset(
        name,
        "x",
        &array![0.5, 1.5],
    );
}

fn lab(keys: &str) -> Lab {
    let lab = Lab::new();
    let study = format!(
        "contracts = [\"rod.claim\"]
         [[object]]\nname = \"rod\"\nsplit = {{ calibration = 1, evaluation = 3 }}\n{keys}
         [[method]]\nname = \"model\"\nartifacts = \"model.h5\""
    );
    lab.write("rod.claim", CONTRACT).write("study.toml", study);
    reference(&lab, "reference.h5", &[0, 1, 2, 3]);
    lab
}

fn assert_paired(lab: &Lab) {
    lab.run();
    let audit = lab.csv("out/audit.csv");
    assert_eq!(audit.len(), 3);
    assert!(audit.iter().all(|row| row["accuracy"] == "0.0" && row["truth"] == "0.0"), "{audit:?}");
}

fn assert_refused(lab: &Lab, words: &str) {
    let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert!(output.status == 1 && output.stderr.contains(words), "{}", output.stderr);
}

const ALONE: &str = "reference = \"reference.h5\"";
const WITH_INPUTS: &str = "reference = \"reference.h5\"\ninputs = \"inputs.h5\"";
const SHUFFLED: [i64; 4] = [2, 0, 3, 1];

#[test]
fn an_inputs_file_may_list_its_ids_in_any_order() {
    let lab = lab(WITH_INPUTS);
    lab.dataset("model.h5", "u", &rows(&[0, 1, 2, 3]));
    lab.dataset("inputs.h5", "a", &rows(&SHUFFLED)).dataset(
        "inputs.h5",
        "sample",
        &Array1::from(SHUFFLED.to_vec()),
    );
    assert_paired(&lab);
}

#[test]
fn a_doubtful_inputs_file_stops_the_run() {
    let with_inputs = |ids: &[i64]| {
        let lab = lab(WITH_INPUTS);
        lab.dataset("model.h5", "u", &rows(&[0, 1, 2, 3])).dataset("inputs.h5", "a", &rows(ids));
        lab
    };
    assert_refused(&with_inputs(&[0, 1, 2, 3, 4]), "holds 5 samples and the reference 4");
    assert_refused(
        with_inputs(&SHUFFLED).dataset("inputs.h5", "sample", &array![0, 1, 1, 3]),
        "lists the sample 1 twice",
    );
    assert_refused(
        with_inputs(&[0, 1, 2, 3]).dataset("inputs.h5", "x", &array![1.5, 0.5]),
        "grid contradicts the schema",
    );
}

#[test]
fn ids_under_another_name_are_not_passed_over() {
    let lab = lab(ALONE);
    let ids = Array1::from(SHUFFLED.to_vec());
    lab.dataset("model.h5", "u", &rows(&SHUFFLED)).dataset("model.h5", "ids", &ids);
    assert_refused(&lab, "`ids` looks like its samples' ids");
    assert_paired(lab.dataset("model.h5", "sample", &ids));
}

#[test]
fn a_reference_with_a_list_of_its_own_leaves_no_doubt() {
    let own = Array1::from(SHUFFLED.to_vec());
    let with_list = |listed: &Array1<i64>| {
        let lab = lab(ALONE);
        lab.dataset("reference.h5", "sample", &own)
            .dataset("model.h5", "u", &rows(&[0, 1, 2, 3]))
            .dataset("model.h5", "sample", listed);
        lab
    };
    assert_paired(&with_list(&own));
    assert_refused(&with_list(&array![3, 2, 1, 0]), "could mean the reference's row numbers");
}

#[test]
fn files_with_no_one_order_need_ids() {
    for (names, has_one_order) in
        [(["nu=0.1", "nu=0.2"], true), (["nu=0.25", "nu=0.3"], false), (["2", "10"], false)]
    {
        let lab = lab("reference = \"parts/*.h5\"");
        reference(&lab, &format!("parts/{}.h5", names[0]), &[0, 1]);
        reference(&lab, &format!("parts/{}.h5", names[1]), &[2, 3]);
        lab.dataset("model.h5", "u", &rows(&[0, 1, 2, 3]));
        if !has_one_order {
            assert_refused(&lab, "no one order");
            let id = |row: usize| {
                format!("{}/{}", names[row / 2], row % 2)
                    .parse::<hdf5::types::VarLenUnicode>()
                    .unwrap()
            };
            lab.dataset("model.h5", "sample", &Array1::from_shape_fn(4, id));
        }
        assert_paired(&lab);
    }
}

#[test]
fn ids_that_are_all_foreign_are_shown_beside_the_references() {
    let lab = lab(ALONE);
    lab.dataset("model.h5", "u", &rows(&[0, 1])).dataset("model.h5", "sample", &array![100, 101]);
    assert_refused(&lab, "its ids run from 100 to 101, and the reference's from 0 to 3");
}
