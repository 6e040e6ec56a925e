//! `claimc check --data` reports every missing file and wrong shape at once.

use ndarray::{Array2, ArrayD};

use crate::support::{Lab, Output, must_raise};

const CONTRACT: &str = r#"
schema rod {
  axis x = cells(0, 1, 4)
  input k(x) stored "k[sample, x]"
  field u(x) stored "u[sample, x]"
  field v(x) stored "v[sample, x]"
  accuracy nrmse
  lineage a
  lineage b
}
claim level {
  object     rod
  assume     "Samples are exchangeable."
  coordinate mean(k * u)
  focal      [3, 9]
  evidence   conformal(75%)
}"#;

const STUDY: &str = r#"
contracts = ["rod.claim"]
[[object]]
name = "rod.a"
reference = "a.h5"
inputs = "a-inputs.h5"
split = { calibration = 3, evaluation = 3 }
[[object]]
name = "rod.b"
reference = "b.h5"
inputs = "b-inputs.h5"
split = { calibration = 3, evaluation = 3 }
[[method]]
name = "net"
seeds = [0, 1]
artifacts = "{object}-{seed}.h5"
"#;

const FILES: [&str; 8] = [
    "a.h5",
    "a-inputs.h5",
    "b.h5",
    "b-inputs.h5",
    "rod.a-0.h5",
    "rod.a-1.h5",
    "rod.b-0.h5",
    "rod.b-1.h5",
];

/// A study without the `missing` files. `width` gives each dataset's length along `x`. No value
/// is finite, so whatever read one would complain.
fn lab(missing: &[&str], width: fn(&str, &str) -> usize) -> Lab {
    let lab = Lab::new();
    lab.write("rod.claim", CONTRACT).write("study.toml", STUDY);
    for file in FILES.iter().filter(|file| !missing.contains(file)) {
        let datasets: &[&str] = if file.contains("inputs") { &["k"] } else { &["u", "v"] };
        for dataset in datasets {
            lab.dataset(file, dataset, &Array2::from_elem((6, width(file, dataset)), f32::NAN));
        }
    }
    lab
}

fn check(lab: &Lab) -> Output {
    lab.claimc(&["check", "study.toml", "--data"])
}

/// Each error's title and notes.
fn errors(lab: &Lab) -> Vec<String> {
    let output = lab.claimc(&["check", "study.toml", "--data", "--format", "json"]);
    let result: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.status, check(lab).status, &result["ok"]), (1, 1, &false.into()));
    let all = result["diagnostics"].as_array().unwrap().iter();
    let errors = all.filter(|found| found["severity"] == "error");
    errors.map(|error| format!("{} {}", error["message"], error["notes"])).collect()
}

#[track_caller]
fn assert_errors(lab: &Lab, expected: &[&[&str]]) {
    let errors = errors(lab);
    for phrases in expected {
        let fits = |error: &String| phrases.iter().all(|phrase| error.contains(phrase));
        assert!(errors.iter().any(fits), "{phrases:?} is not in {errors:#?}");
    }
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
}

#[test]
fn sound_headers_pass_whatever_the_values() {
    let output = check(&lab(&[], |_, _| 4));
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    assert_eq!(output.stdout, "ok: 2 objects, 2 contracts, 8 data files\n");
}

#[test]
fn every_wrong_shape_of_every_field_is_told() {
    let _codes = must_raise(&["bad-artifact"]);
    let lab = lab(&["rod.b-1.h5"], |file, dataset| match (file, dataset) {
        ("a.h5", "v") => 5,
        ("b-inputs.h5", _) => 7,
        ("rod.a-1.h5", "u") => 8,
        ("rod.a-1.h5", "v") => 9,
        _ => 4,
    });
    let expected: [&[&str]; 4] = [
        &["reference a.h5", "(6, 5)"],
        &["inputs in b-inputs.h5", "(6, 7)"],
        &["rod.a-1.h5", "(6, 8)", "(6, 9)"],
        &["rod.b-1.h5", "is missing"],
    ];
    assert_errors(&lab, &expected);
}

#[test]
fn a_missing_reference_or_inputs_file_hides_nothing_else() {
    let missing = ["a.h5", "a-inputs.h5", "rod.a-0.h5", "b-inputs.h5"];
    let lab = lab(&missing, |file, _| if file == "rod.b-0.h5" { 3 } else { 4 });
    let expected: [&[&str]; 5] = [
        &["reference a.h5"],
        &["a-inputs.h5"],
        &["rod.a-0.h5", "is missing"],
        &["b-inputs.h5"],
        &["rod.b-0.h5", "(6, 3)"],
    ];
    assert_errors(&lab, &expected);
}

#[test]
fn one_bad_or_absent_sample_among_groups_is_found() {
    let lab = lab(&FILES[4..], |_, _| 4);
    let stored = "stored = { u = \"{sample}/u[x]\", v = \"{sample}/v[x]\" }";
    lab.write("study.toml", format!("{STUDY}{stored}"));
    for file in &FILES[4..] {
        for sample in (0..6).filter(|&sample| (*file, sample) != ("rod.a-0.h5", 2)) {
            let len = if (*file, sample) == ("rod.b-1.h5", 5) { 11 } else { 4 };
            lab.dataset(file, &format!("{sample}/u"), &ArrayD::<f32>::zeros(vec![4]));
            lab.dataset(file, &format!("{sample}/v"), &ArrayD::<f32>::zeros(vec![len]));
        }
    }
    assert_errors(
        &lab,
        &[&["rod.a-0.h5", "Sample 2"], &["rod.b-1.h5", "`5/v` has the shape (11)"]],
    );
}

#[test]
fn contracts_alone_name_no_data() {
    let _codes = must_raise(&["no-study"]);
    let output = lab(&[], |_, _| 4).claimc(&["check", "rod.claim", "--data"]);
    assert!(output.status == 1 && output.stderr.contains("needs a study"), "{}", output.stderr);
}
