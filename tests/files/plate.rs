//! The study that the fixtures belong to, and its results in closed form.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use ndarray::{Array4, array};

use crate::support::{Lab, Row};

const CONTRACT: &str = r#"
schema plate {
  time t = nodes(0 s, 2 s, 3) given 1
  axis x = cells(0 m, 4 m, 4) stored "x"
  axis y = cells(0 m, 4 m, 4)
  field h(t, x, y): m stored "h[sample, t, x, y]"
  accuracy relative_l2
}
claim corner {
  object     plate
  assume     "None."
  coordinate mean(h[t = last, x < 2 m, y > 1 m])
  focal      [80.25 m, 112.25 m]
  evidence   conformal(80%)
}
claim rise {
  object     plate
  assume     "None."
  coordinate mean(h[t = last] - initial(h))
  focal      [7.5 m, inf)
  evidence   conformal(50%)
}"#;

pub const LAYOUT: &str = "h[sample, t, x, y]";

/// How far each sample's predicted frames are from the truth. The first five calibrate.
pub const ERRORS: [f64; 12] = [1.0, -2.0, 3.0, 0.0, 2.0, -1.0, 0.0, 3.0, -3.0, 1.0, 2.0, -2.0];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/files").join(name)
}

/// The entries of a folder of fixtures, each with that folder's name before it.
pub fn fixtures(folder: &str) -> Vec<String> {
    let names = fixture(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| format!("{folder}/{}", name.display())).sorted().collect_vec();
    assert!(names.len() > 5, "{folder}");
    names
}

pub fn layout_of(name: &str) -> &'static str {
    match name.rsplit('/').next() {
        Some("groups.h5") => "{sample}/h[t, x, y]",
        Some("folder") => "{file}/h[t, x, y]",
        _ => LAYOUT,
    }
}

pub fn truth() -> Array4<f64> {
    Array4::from_shape_fn((12, 3, 4, 4), |(s, t, x, y)| (10 * s + 5 * t + 3 * x + y) as f64)
}

pub fn roles() -> String {
    let rows = (0..12).map(|id| format!("{id},{}", if id < 5 { "calib" } else { "test" }));
    format!("sample,role\n{}\n", rows.format("\n"))
}

/// A lab whose study has these keys for its object, and these methods: a name, a path, a layout.
pub fn lab(object: &str, methods: &[(&str, &Path, &str)]) -> Lab {
    let lab = Lab::new();
    let method = |(name, path, layout): &(&str, &Path, &str)| {
        format!("[[method]]\nname = {name:?}\nartifacts = {path:?}\nstored.h = {layout:?}")
    };
    let study = format!(
        "contracts = ['plate.claim']\nbootstrap.draws = 20\n\
         [[object]]\nname = 'plate'\nsamples = 'roles.csv'\n{object}\n{}",
        methods.iter().map(method).join("\n")
    );
    lab.write("plate.claim", CONTRACT).write("roles.csv", roles()).write("study.toml", study);
    lab.dataset("truth.h5", "h", &truth()).dataset("truth.h5", "x", &array![0.5, 1.5, 2.5, 3.5]);
    lab
}

pub const TRUTH: &str = "reference = 'truth.h5'";

/// A study with one method, `model`, whose artifacts are at this path.
pub fn with_artifact(path: impl AsRef<Path>) -> Lab {
    lab(TRUTH, &[("model", path.as_ref(), LAYOUT)])
}

/// A study whose reference is at this path, and whose one method predicts the truth.
pub fn with_reference(path: &Path, layout: &str) -> Lab {
    let lab = lab(&format!("reference = {path:?}"), &[("model", Path::new("truth.h5"), LAYOUT)]);
    lab.write("plate.claim", CONTRACT.replace(LAYOUT, layout));
    lab.dataset("truth.h5", "sample", &ndarray::Array1::from_iter(0..12));
    lab
}

/// What a run that must fail says, on one line.
pub fn refusal(lab: &Lab) -> String {
    let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 1, "{}", output.stderr);
    output.stderr.split_whitespace().join(" ")
}

pub fn assert_refused(lab: &Lab, words: &str) {
    let message = refusal(lab);
    assert!(message.contains(words), "expected `{words}` in: {message}");
}

pub fn rows_of(lab: &Lab, file: &str, method: &str) -> Vec<Row> {
    let rows = lab.csv(&format!("out/{file}.csv"));
    rows.into_iter().filter(|row| row["method"] == method).collect()
}

/// A claim's coordinate, for a sample that is off by `error`.
pub fn coordinate(claim: &str, sample: usize, error: f64) -> f64 {
    match claim {
        // t is 2, x is 0 or 1, and y is 1, 2 or 3.
        "corner" => 10.0 * sample as f64 + 10.0 + 1.5 + 2.0 + error,
        _ => 10.0 + error,
    }
}

pub fn assert_close(row: &Row, column: &str, expected: f64) {
    let found: f64 = row[column].parse().unwrap_or(f64::NAN);
    assert!((found - expected).abs() < 1e-12, "{column} should be {expected}: {row:?}");
}

/// Holds a method's verdicts against the closed form. Gives the reasons of the `invalid` samples.
pub fn assert_verdicts(lab: &Lab, method: &str, invalid: &[usize]) -> Vec<String> {
    // The scores are 0, 1, 2, 2 and 3. At 80% the radius is the fifth, and at 50% the third.
    // The estimates are 62.5, 73.5, 86.5, 90.5, 104.5, 115.5, 121.5; and 9, 10, 13, 7, 11, 12, 8.
    let expected = [("corner", 3.0, "rrsssrr"), ("rise", 2.0, "ussussu")];
    let (rows, mut reasons) = (rows_of(lab, "verdicts", method), vec![]);
    assert_eq!(rows.len(), 14, "{method}");
    for row in rows {
        let sample: usize = row["sample"].parse().unwrap();
        if invalid.contains(&sample) {
            assert_eq!(row["verdict"], "invalid", "{row:?}");
            reasons.push(row["reason"].clone());
            continue;
        }
        let (claim, radius, initials) = expected[usize::from(row["claim"] == "rise")];
        let estimate = coordinate(claim, sample, ERRORS[sample]);
        assert_close(&row, "estimate", estimate);
        assert_close(&row, "upper", estimate + radius);
        assert_eq!(row["verdict"][..1], initials[sample - 5..][..1], "{row:?}");
    }
    reasons
}

/// Every predicted cell enters the accuracy, so this shows that each was read from its place.
pub fn assert_accuracy(lab: &Lab, method: &str) {
    let (truth, rows) = (truth(), rows_of(lab, "audit", method));
    assert_eq!(rows.len(), 14, "{method}");
    for row in rows {
        let sample: usize = row["sample"].parse().unwrap();
        let norm = truth.slice(ndarray::s![sample, 1.., .., ..]).pow2().sum().sqrt();
        assert_close(&row, "accuracy", -ERRORS[sample].abs() * 32.0_f64.sqrt() / norm);
    }
}
