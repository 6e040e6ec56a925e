//! The method, from scores to winner sets, against closed forms and independent computations.

mod board;
mod bootstrap;
mod claim_forms;
mod coverage;
mod edge_cases;
mod fields;
mod invalid;
mod means;
mod pilots;
mod repeatable;
mod scalars;
mod verdicts;

use crate::support::{Lab, Row};

fn claim(name: &str, object: &str, clauses: &str) -> String {
    format!(
        "claim {name} {{\n  object {object}\n  assume \"A test.\"\n  {}\n}}\n",
        clauses.replace("; ", "\n  ")
    )
}

/// The object `s` and the method `M`, with any more keys of the object.
fn write_study(lab: &Lab, keys: &str) {
    let object = format!(
        "[[object]]\nname = 's'\nreference = 'reference.h5'\nsamples = 'samples.csv'\n{keys}"
    );
    let method = "[[method]]\nname = 'M'\nartifacts = 'artifact.h5'";
    lab.write(
        "study.toml",
        format!("contracts = ['s.claim']\n\
                 accept = ['identical-samples', 'identical-to-reference', 'low-level', 'unknown-ids']\nbootstrap = {{ draws = 200 }}\n{object}\n{method}\n"),
    );
}

/// Runs a study that must stop on a fault, and returns the message.
fn refusal(lab: &Lab) -> String {
    let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 1, "{}", output.stderr);
    output.stderr
}

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

fn number(row: &Row, name: &str) -> f64 {
    row[name].parse().unwrap_or_else(|_| panic!("no {name} in {row:?}"))
}

fn leaderboard(lab: &Lab) -> serde_json::Value {
    lab.json("out/leaderboard.json")["leaderboards"][0].clone()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// Equal but for rounding.
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= 1e-12 * expected.abs().max(1.0),
        "{actual} is not {expected}"
    );
}
