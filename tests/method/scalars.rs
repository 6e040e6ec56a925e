//! Studies in which a sample is one number, `g`.

use itertools::Itertools;
use ndarray::Array1;

use super::{claim, write_study};
use crate::support::Lab;

pub const SCHEMA: &str = "schema s {\n  field g stored \"g[sample]\"\n  accuracy relative_l2\n}\n";

#[derive(Clone)]
pub struct Sample {
    pub role: &'static str,
    pub group: Option<usize>,
    pub regime: &'static str,
    pub truth: f64,
    pub estimate: f64,
}

pub fn sample(role: &'static str, truth: f64, estimate: f64) -> Sample {
    Sample { role, group: None, regime: "usual", truth, estimate }
}

/// Calibration samples with these scores, too high and too low in turn.
pub fn scores(scores: impl IntoIterator<Item = impl Into<f64>>) -> Vec<Sample> {
    let signed = scores.into_iter().zip([1.0, -1.0].into_iter().cycle());
    signed.map(|(score, sign)| sample("calibration", 0.0, sign * score.into())).collect()
}

/// Evaluation samples that are predicted exactly.
pub fn exact(values: impl IntoIterator<Item = f64>) -> Vec<Sample> {
    values.into_iter().map(|value| sample("evaluation", value, value)).collect()
}

/// A study of one claim on `g`, with these clauses beside its coordinate.
pub fn study(clauses: &str, samples: &[Sample]) -> Lab {
    let lab = Lab::new();
    lab.write("s.claim", SCHEMA.to_owned() + &claim("c", "s", &format!("coordinate g; {clauses}")));
    let row = |(id, sample): (usize, &Sample)| {
        let group = sample.group.map_or(format!("own{id}"), |group| format!("shared{group}"));
        format!("{id},{},{group},{}\n", sample.role, sample.regime)
    };
    let rows = samples.iter().enumerate().map(row).join("");
    lab.write("samples.csv", format!("sample,role,group,regime\n{rows}"));
    lab.dataset(
        "reference.h5",
        "g",
        &samples.iter().map(|sample| sample.truth).collect::<Array1<_>>(),
    );
    lab.dataset(
        "artifact.h5",
        "g",
        &samples.iter().map(|sample| sample.estimate).collect::<Array1<_>>(),
    );
    write_study(&lab, "");
    lab
}

pub fn run(clauses: &str, samples: &[Vec<Sample>]) -> Lab {
    let lab = study(clauses, &samples.concat());
    lab.run();
    lab
}

/// Each stratum's groups, rank and radius.
pub fn calibrations(lab: &Lab) -> Vec<(usize, usize, Option<f64>)> {
    let rows = lab.csv("out/calibration.csv").into_iter();
    rows.map(|row| {
        (row["groups"].parse().unwrap(), row["rank"].parse().unwrap(), row["radius"].parse().ok())
    })
    .collect()
}
