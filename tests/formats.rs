//! Result files only ever gain columns and keys: all that format 1 held is still written.

use ndarray::{Array2, array};
use serde_json::Value;

use crate::support::Lab;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/fixtures/format-1/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn assert_kept(old: &Value, new: &Value, place: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            // These two now come from expected support, as CHANGELOG.md says.
            for (key, value) in old.iter().filter(|(key, _)| !key.ends_with("_recalibrated")) {
                let place = format!("{place}.{key}");
                assert_kept(value, new.get(key).expect(&place), &place);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, place));
        }
        _ => assert_eq!(old, new, "{place}"),
    }
}

#[test]
fn the_results_of_format_1_are_all_still_there() {
    let lab = Lab::new();
    for name in ["rod.claim", "study.toml", "samples.csv"] {
        lab.write(name, fixture(name));
    }
    lab.write(
        "study.toml",
        lab.read("study.toml").replace("[bootstrap]", "[bootstrap]\ninference = 'paper'"),
    )
    .accept_all();
    let means = array![3.0, 5.0, 4.0, 1.0, 4.0, 8.0];
    let reference = Array2::from_shape_fn((6, 2), |(sample, _)| means[sample]);
    let mut broken = reference.clone();
    broken[[4, 0]] = f64::NAN;
    lab.dataset("reference.h5", "u", &reference)
        .dataset("warm.h5", "u", &(&reference + 0.25))
        .dataset("broken.h5", "u", &broken);
    let output = lab.claimc(&["run", "study.toml", "--out", "out", "--diagnostics"]);
    assert_eq!(output.status, 0, "{}", output.stderr);

    for name in ["calibration.csv", "verdicts.csv", "audit.csv", "diagnostics.csv"] {
        let (old, new) = (fixture(name), lab.read(&format!("out/{name}")));
        assert_eq!(old.lines().count(), new.lines().count(), "{name}");
        for (old, new) in old.lines().zip(new.lines()) {
            assert!(
                format!("{new},").starts_with(&format!("{old},")),
                "{name}: {old} became {new}"
            );
        }
    }
    for name in ["leaderboard.json", "contracts.json"] {
        assert_kept(
            &serde_json::from_str(&fixture(name)).unwrap(),
            &lab.json(&format!("out/{name}")),
            name,
        );
    }
}
