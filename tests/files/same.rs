//! Files that must be read, in each of the three places where a study names one.

use itertools::Itertools;
use ndarray::{Array4, s};

use super::plate::*;
use crate::support::Lab;

fn with_artifacts(names: &[String]) -> Lab {
    let paths = names.iter().map(|name| fixture(name)).collect_vec();
    let methods = names.iter().zip(&paths).map(|(name, path)| (&**name, &**path, layout_of(name)));
    lab(TRUTH, &methods.collect_vec())
}

#[test]
fn every_file_gives_the_same_verdicts_as_an_artifact() {
    let names = [fixtures("whole"), fixtures("listed")].concat();
    let lab = with_artifacts(&names);
    let output = lab.run();
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    for name in &names {
        assert_verdicts(&lab, name, &[]);
        assert_accuracy(&lab, name);
    }
}

#[test]
fn every_whole_file_serves_as_the_reference() {
    for name in fixtures("whole") {
        let lab = with_reference(&fixture(&name), layout_of(&name));
        lab.run();
        let rows = rows_of(&lab, "audit", "model");
        assert_eq!(rows.len(), 14, "{name}");
        for row in rows {
            let sample: usize = row["sample"].parse().unwrap();
            assert_close(&row, "truth", coordinate(&row["claim"], sample, ERRORS[sample]));
        }
    }
}

#[test]
fn files_serve_as_inputs() {
    let names = ["whole/fortran.npy", "whole/deflated.npz", "whole/packed.nc", "listed/bytes.npz"];
    for name in names {
        let object = format!("reference = 'blank.h5'\ninputs = {:?}", fixture(name));
        let lab = lab(&object, &[("model", &fixture("whole/float32.h5"), LAYOUT)]);
        // Only the inputs have the given frame.
        let mut blank = truth();
        blank.slice_mut(s![.., 0, .., ..]).fill(-1.0);
        lab.dataset("blank.h5", "h", &blank);
        lab.dataset("blank.h5", "x", &ndarray::array![0.5, 1.5, 2.5, 3.5]).run();
        assert_verdicts(&lab, "model", &[]);
    }
}

#[test]
fn samples_that_were_never_written_are_invalid_and_the_rest_are_judged() {
    let names = fixtures("partly_written");
    let lab = with_artifacts(&names);
    assert!(lab.run().stderr.contains("2 invalid samples"));
    for name in &names {
        let words = match name.trim_start_matches("partly_written/") {
            "lost_source.h5" => "`h` in lost.h5, is missing",
            "no_source.h5" => "has no source",
            "fill.nc" | "default_fill.nc" => "non-finite",
            _ => "never written",
        };
        let reasons = assert_verdicts(&lab, name, &[8, 9]);
        assert!(reasons.iter().all(|reason| reason.contains(words)), "{name}: {reasons:?}");
        assert_refused(&with_reference(&fixture(name), layout_of(name)), "ample 8: ");
    }
}

#[test]
fn given_frames_and_masked_cells_need_not_be_written() {
    let predicted = |(s, t, x, y)| truth()[[s, t, x, y]] + ERRORS[s];
    let predicted = Array4::from_shape_fn((12, 3, 4, 4), predicted);
    for (is_masked, columns, is_valid) in [(false, 4, true), (true, 3, true), (false, 3, false)] {
        let lab = with_artifact("sparse.h5");
        if is_masked {
            let masked =
                lab.read("plate.claim").replace("  accuracy", "mask keep x < 3 m\naccuracy");
            lab.write("plate.claim", masked);
        }
        lab.with_hdf5("sparse.h5", |file| {
            let h = file.new_dataset::<f64>().chunk([1, 1, 1, 4]).shape([12, 3, 4, 4]).create("h");
            let part = s![.., 1.., ..columns, ..];
            h.unwrap().write_slice(&predicted.slice(part).to_owned(), part).unwrap();
        });
        if is_valid {
            lab.run();
            assert_verdicts(&lab, "model", &[]);
        } else {
            let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
            assert!(output.stderr.contains("never written"), "{}", output.stderr);
        }
    }
}
