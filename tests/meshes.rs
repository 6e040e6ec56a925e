//! What is said of a closed surface, and what a mesh cannot have. `python/tests` has the rest.

use ndarray::{Array2, array};

use crate::support::{Lab, must_raise};

const CLAIMS: &str = r#"
schema body {
  axis face = cells(mesh("points", "cells")): m
  field p(face): Pa stored "p[sample, face]"
  accuracy rmse
}
claim drag {
  object body
  assume "A test."
  coordinate integral(-p * face.nx)
  focal [0 N/m, inf)
  evidence conformal(50%)
}"#;

const STUDY: &str = r#"
contracts = ["claims.claim"]
[[object]]
name = "body"
reference = "truth.h5"
split = { calibration = 4, evaluation = 4 }
[[method]]
name = "model"
artifacts = "model.h5"
"#;

fn triangle(segments: Array2<i32>) -> Lab {
    let lab = Lab::new();
    lab.write("claims.claim", CLAIMS).write("study.toml", STUDY);
    for (file, scale) in [("truth.h5", 1.0), ("model.h5", 1.1)] {
        let pressure = Array2::from_shape_fn((8, 3), |(sample, at)| scale * (sample + at) as f64);
        lab.dataset(file, "p", &pressure);
    }
    lab.dataset("truth.h5", "points", &array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    lab.dataset("truth.h5", "cells", &segments);
    lab
}

#[test]
fn the_check_says_which_way_the_normals_point() {
    let _codes = must_raise(&["normals"]);
    for (segments, side) in
        [(array![[0, 1], [1, 2], [2, 0]], "out"), (array![[1, 0], [2, 1], [0, 2]], "in")]
    {
        let said = triangle(segments).claimc(&["check", "study.toml", "--data"]).stderr;
        assert!(said.contains(&format!("its normals point {side}\n")), "{said}");
    }
}

#[test]
fn controls_are_refused() {
    let _codes = must_raise(&["no-controls"]);
    let lab = triangle(array![[0, 1], [1, 2], [2, 0]]);
    let said = lab.claimc(&["controls", "study.toml", "--out", "out"]).stderr;
    assert!(said.contains("this study cannot have controls"), "{said}");
}
