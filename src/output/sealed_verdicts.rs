//! Whether the verdicts that an audit is about to score are those that were sealed.
//!
//! Accuracy takes a second look at the artifacts, and they might have been replaced since.

use std::collections::HashMap;
use std::io::Read;

use common::diagnostic::Diagnostic;
use engine::is_same_measurement;

use crate::folder::{Folder, VERDICTS};
use crate::trial::Trial;
use crate::{digest, results};

/// The columns that tell one row from another.
const KEY: [&str; 6] = ["object", "claim", "method", "seed", "sample", "evidence"];

pub(crate) fn check_sealed_verdicts(folder: &Folder, trials: &[&Trial]) -> Result<(), Diagnostic> {
    let now = digest::of_written(std::io::sink(), |out| results::verdicts_csv(out, trials));
    if now.ok().as_ref() == folder.digest_of(VERDICTS) {
        return Ok(());
    }
    // Another order of the study's lines, or another version of claimc, gives other bytes too.
    let path = folder.path_of(VERDICTS);
    let compare = || -> csv::Result<Option<String>> {
        let mut now = vec![];
        results::verdicts_csv(&mut now, trials)?;
        Ok(first_difference(rows(std::fs::File::open(&path)?)?, rows(&now[..])?))
    };
    match compare().map_err(|cause| Diagnostic::cannot_read(&path, cause))? {
        None => Ok(()),
        Some(difference) => {
            let title =
                format!("the predictions are no longer those that {} judged", path.display());
            Err(Diagnostic::error("other-artifacts", title)
                .note(difference)
                .help("restore them, or run `claimc calibrate` and `claimc verdict` again"))
        }
    }
}

struct VerdictRow {
    key: [String; KEY.len()],
    verdict: String,
    estimate: Option<f64>,
}

fn rows(table: impl Read) -> csv::Result<Vec<VerdictRow>> {
    let row = |mut cells: HashMap<String, String>| {
        let mut cell = |name: &str| cells.remove(name).unwrap_or_default();
        VerdictRow {
            key: KEY.map(&mut cell),
            verdict: cell("verdict"),
            estimate: cell("estimate").parse().ok(),
        }
    };
    csv::Reader::from_reader(table).deserialize().map(|cells| cells.map(row)).collect()
}

fn first_difference(sealed: Vec<VerdictRow>, now: Vec<VerdictRow>) -> Option<String> {
    let scale = |row: &VerdictRow| row.estimate.unwrap_or(0.0).abs();
    // Rounding goes with the size of a contract's estimates, not with that of one near 0.
    let mut scales: HashMap<&[String], f64> = HashMap::new();
    for row in &sealed {
        let largest = scales.entry(&row.key[..4]).or_default();
        *largest = largest.max(scale(row));
    }
    let now: HashMap<_, _> = now.iter().map(|row| (&row.key, row)).collect();
    let stands = |row: &&VerdictRow| {
        now.get(&row.key).is_some_and(|current| {
            let [was, is] = [row, current].map(|row| row.estimate.unwrap_or(0.0));
            current.verdict == row.verdict && is_same_measurement(was, is, scales[&row.key[..4]])
        })
    };
    let row = sealed.iter().find(|row| !stands(row))?;
    let show = |row: &VerdictRow| match row.estimate {
        Some(estimate) => format!("{} at {estimate}", row.verdict),
        None => row.verdict.clone(),
    };
    let [object, claim, method, seed, sample, _] = &row.key;
    let seed = if seed.is_empty() { String::new() } else { format!(", seed {seed},") };
    Some(format!(
        "For `{method}`{seed} on sample {sample} of `{object}`, `{claim}` was {}; it is now {}.",
        show(row),
        now.get(&row.key).map_or("absent".to_owned(), |row| show(row))
    ))
}
