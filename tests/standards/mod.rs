//! The evidence standards, against closed forms and in simulations of their guarantees.

mod confidence;
mod decision;
mod joint;
mod levels;
mod lock;
mod reweight;
mod scale;
mod selection;
mod shift;
mod shifted;
mod simulation;
mod table;

use itertools::Itertools;
use ndarray::Array1;

use crate::support::{Lab, Row};

const SCHEMA: &str = r#"schema s {
  field g: m stored "g[sample]"
  field h: s stored "h[sample]"
  field spread: m stored "spread[sample]"
  input w from table "w"
  accuracy relative_l2 of g
}
"#;

/// Pairs hold the truth, then the estimate.
#[derive(Clone, Copy)]
struct Sample {
    role: &'static str,
    group: Option<usize>,
    regime: usize,
    g: [f64; 2],
    h: [f64; 2],
    /// The artifact's. The reference has 0, which no scale may be.
    spread: f64,
    w: f64,
}

fn calibration(truth: f64, estimate: f64) -> Sample {
    let (g, h) = ([truth, estimate], [1.0; 2]);
    Sample { role: "calibration", group: None, regime: 0, g, h, spread: 1.0, w: 1.0 }
}

fn evaluation(truth: f64, estimate: f64) -> Sample {
    Sample { role: "evaluation", ..calibration(truth, estimate) }
}

fn claim(name: &str, clauses: &str) -> String {
    let clauses = clauses.replace("; ", "\n  ");
    format!("claim {name} {{\n  object s\n  assume \"A test.\"\n  {clauses}\n}}\n")
}

/// The object `s` and the method `M`.
fn study(claims: &[String], samples: &[Sample]) -> Lab {
    let lab = Lab::new();
    lab.write("s.claim", SCHEMA.to_owned() + &claims.concat());
    let row = |(id, sample): (usize, &Sample)| {
        let group = sample.group.map_or(format!("own{id}"), |group| format!("shared{group}"));
        format!("{id},{},{group},r{},{}\n", sample.role, sample.regime, sample.w)
    };
    let rows = samples.iter().enumerate().map(row).join("");
    lab.write("samples.csv", format!("sample,role,group,regime,w\n{rows}"));
    let array = |value: &dyn Fn(&Sample) -> f64| samples.iter().map(value).collect::<Array1<_>>();
    for (side, file) in ["reference.h5", "artifact.h5"].into_iter().enumerate() {
        lab.dataset(file, "g", &array(&|sample| sample.g[side]))
            .dataset(file, "h", &array(&|sample| sample.h[side]))
            .dataset(file, "spread", &array(&|sample| [0.0, sample.spread][side]));
    }
    lab.write(
        "study.toml",
        "contracts = ['s.claim']\nbootstrap = { draws = 100 }\n\
         [[object]]\nname = 's'\nreference = 'reference.h5'\nsamples = 'samples.csv'\n\
         [[method]]\nname = 'M'\nartifacts = 'artifact.h5'\n",
    );
    lab
}

/// One claim, that `g` lies between 0 m and 10 m.
fn study_of(evidence: &str, samples: &[Sample]) -> Lab {
    study(&[claim("c", &format!("coordinate g; focal [0 m, 10 m]; evidence {evidence}"))], samples)
}

/// A result table's rows, each as these columns with commas between.
fn cells(lab: &Lab, table: &str, columns: &str) -> Vec<String> {
    let line = |row: &Row| columns.split(',').map(|column| &row[column]).join(",");
    lab.csv(&format!("out/{table}.csv")).iter().map(line).collect()
}

/// What a command prints, which must succeed.
fn output_of(lab: &Lab, command: &str) -> String {
    let output = lab.claimc(&command.split(' ').collect_vec());
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout
}

fn explained(lab: &Lab, sample: usize) -> String {
    output_of(lab, &format!("explain study.toml --sample {sample}"))
}

#[track_caller]
fn assert_refused(lab: &Lab, words: &str) {
    let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 1, "{}", output.stderr);
    assert_says(&output.stderr, words);
}

#[track_caller]
fn replace<'a>(lab: &'a Lab, file: &str, from: &str, to: &str) -> &'a Lab {
    assert!(lab.read(file).contains(from), "{from}");
    lab.write(file, lab.read(file).replace(from, to))
}

/// Adds a line to the study's object.
fn with_key<'a>(lab: &'a Lab, line: &str) -> &'a Lab {
    replace(lab, "study.toml", "[[method]]", &format!("{line}\n[[method]]"))
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("no {column} in {row:?}"))
}

/// Messages wrap, so spaces and line breaks count alike.
#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.split_whitespace().join(" ").contains(words), "no `{words}` in:\n{text}");
}
