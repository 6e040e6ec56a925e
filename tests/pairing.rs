//! Rows of artifacts and inputs files meet the right samples of the reference, or are refused.

use ndarray::{Array1, Array2, array};

use crate::support::Lab;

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
         accept = ['identical-to-reference', 'identical-samples', 'unknown-ids', 'row-numbers']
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
        with_inputs(&[0, 1, 2, 3]).dataset("inputs.h5", "x", &array![2.5, 3.5]),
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

#[test]
fn inputs_by_row_do_not_pass_for_groups_with_other_numbers() {
    let lab = lab("reference = \"groups.h5\"\ninputs = \"inputs.h5\"");
    lab.write("rod.claim", CONTRACT.replace("u[sample, x]", "{sample}/u[x]"));
    lab.dataset("groups.h5", "x", &array![0.5, 1.5]).dataset(
        "inputs.h5",
        "a",
        &rows(&[1, 2, 3, 4]),
    );
    for (file, id) in
        ["groups.h5", "model.h5"].into_iter().flat_map(|file| (1..=4).map(move |id| (file, id)))
    {
        lab.dataset(file, &format!("{id}/u"), &rows(&[id]).row(0).to_owned());
    }
    assert_refused(&lab, "not numbered as the reference's samples are");
    assert_paired(lab.dataset("inputs.h5", "sample", &array![1, 2, 3, 4]));
}

#[test]
fn groups_named_for_the_references_own_list_are_refused() {
    let lab = lab(ALONE);
    lab.write("study.toml", lab.read("study.toml") + "\nstored = { u = \"{sample}/u[x]\" }");
    lab.dataset("reference.h5", "sample", &Array1::from(SHUFFLED.to_vec()));
    for (row, id) in (0..).zip(SHUFFLED) {
        lab.dataset("model.h5", &format!("{id}/u"), &rows(&[row]).row(0).to_owned());
    }
    assert_refused(&lab, "could mean the reference's row numbers");
}

#[test]
fn a_renamed_folder_does_not_reuse_rows_for_other_samples() {
    let lab = lab("reference = \"parts/*/d.h5\"");
    let text = |id: String| id.parse::<hdf5::types::VarLenUnicode>().unwrap();
    let ids = Array1::from_shape_fn(6, |row| text(format!("run{}/d/{}", row / 2, row % 2)));
    lab.dataset("model.h5", "u", &rows(&[0, 1, 2, 3, 4, 5])).dataset("model.h5", "sample", &ids);
    reference(&lab, "parts/run1/d.h5", &[2, 3]);
    reference(&lab, "parts/run2/d.h5", &[4, 5]);
    assert_paired(&lab);

    // The same files now meet the rows before, whose values are 2 less.
    for (from, to) in [("parts/run1", "parts/run0"), ("parts/run2", "parts/run1")] {
        std::fs::rename(lab.path(from), lab.path(to)).unwrap();
    }
    lab.run();
    assert!(lab.csv("out/verdicts.csv").iter().all(|row| row["estimate"] == "-2.0"));
}

/// Two trajectories, each cut into two windows of two frames. The input has `frames` frames.
fn windowed(frames: usize) -> Lab {
    let lab = lab("reference = \"long.h5\"\nwindows = { every = 2 }");
    let over_time = CONTRACT.replace("(x)", "(t, x)").replace("sample, x", "sample, t, x");
    let over_time = over_time.replace("  axis x", "  time t = nodes(0, 1, 2)\n  axis x");
    lab.write("rod.claim", over_time.replace("mean(u - a)", "mean(u - a, over = (t, x))"));
    lab.write("study.toml", lab.read("study.toml").replace("evaluation = 3", "evaluation = 1"));
    let ones = |samples, frames| ndarray::Array3::<f64>::ones((samples, frames, 2));
    lab.dataset("long.h5", "u", &ones(2, 4)).dataset("long.h5", "a", &ones(2, frames));
    lab.dataset("long.h5", "x", &array![0.5, 1.5]).dataset("model.h5", "u", &ones(4, 2));
    lab
}

#[test]
fn a_window_never_runs_into_the_next_trajectory() {
    windowed(4).run();
    assert_refused(&windowed(3), "`a` has 3 frames, and this window needs 4");
}

#[test]
fn a_list_of_trajectories_is_no_list_of_windows() {
    let lab = windowed(4);
    let (ids, per_trajectory) = (array![10, 11], ndarray::Array3::<f64>::ones((2, 2, 2)));
    std::fs::remove_file(lab.path("model.h5")).unwrap();
    lab.dataset("long.h5", "sample", &ids);
    lab.dataset("model.h5", "u", &per_trajectory).dataset("model.h5", "sample", &ids);
    assert_refused(&lab, "could mean the reference's row numbers");
}
