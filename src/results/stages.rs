//! What `freeze`, `calibrate` and `verdict` print.

use std::path::Path;

use common::diagnostic::{count, decimal};
use itertools::Itertools;
use lang::contract::Standard;

use super::text::{BOLD, line, row, table};
use crate::evidence::Verdict;
use crate::protocol::Registration;
use crate::trial::Trial;

/// The rows that fit a screen or two. The files have them all.
const MOST_ROWS: usize = 60;

/// Whether a study was fixed in advance. Every printed result starts with this.
pub(crate) fn registration(registration: &Registration) -> String {
    let Some(digest) = &registration.digest else {
        return format!(
            "{BOLD}Exploratory{BOLD:#}: the study has no lock, \
             so its claims may have been chosen after the results.\n"
        );
    };
    let mut text = match registration.amendments.len() {
        0 => format!("{BOLD}Frozen{BOLD:#}, with the digest {digest}\n"),
        n => format!(
            "{BOLD}Frozen, with {}{BOLD:#} and the digest {digest}\n",
            count(n, "amendment")
        ),
    };
    for amendment in &registration.amendments {
        text += &line(&format!("Amended from {}: {}", amendment.replaces, amendment.reason));
    }
    text
}

fn run_name(trial: &Trial) -> String {
    match trial.run.seed {
        Some(seed) => format!("{}, seed {seed}", trial.method.name),
        None => trial.method.name.clone(),
    }
}

fn secondary_standard(trial: &Trial) -> String {
    if trial.criterion.is_primary { String::new() } else { format!(", {}", trial.evidence()) }
}

/// To four significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

fn brief(value: f64, trial: &Trial) -> String {
    trial.contract.coordinate.unit.show(rounded(value))
}

fn radius(radius: f64, trial: &Trial) -> String {
    match trial.criterion.standard.scale() {
        Some(_) => format!("{} × scale", decimal(rounded(radius))),
        None => brief(radius, trial),
    }
}

fn first_rows(rows: &[Vec<String>], left: usize, file: &str) -> String {
    let shown = table(&rows[..rows.len().min(1 + MOST_ROWS)], left);
    match rows.len().checked_sub(1 + MOST_ROWS) {
        Some(more @ 1..) => shown + &line(&format!("{} in {file}.", count(more, "more row"))),
        _ => shown,
    }
}

pub(crate) fn radii(trials: &[&Trial]) -> String {
    let mut rows = vec![row(&["object", "claim", "method", "groups", "rank", "radius"])];
    for trial in trials {
        for (stratum, calibration) in trial.strata.names.iter().zip(&trial.verdicts.calibrations) {
            let claim = match stratum.as_str() {
                "" => trial.contract.claim.clone(),
                stratum => format!("{} in {stratum}", trial.contract.claim),
            };
            let (rank, radius) = match (trial.criterion.standard.fdr(), calibration.radius) {
                (Some(_), _) => (String::new(), "not needed".to_owned()),
                (None, own) => (
                    calibration.rank.to_string(),
                    own.map_or("none".into(), |own| radius(own, trial)),
                ),
            };
            rows.push(vec![
                trial.subject.object.name.clone(),
                claim + &secondary_standard(trial),
                run_name(trial),
                calibration.groups().to_string(),
                rank,
                radius,
            ]);
        }
    }
    format!("{BOLD}Sealed radii{BOLD:#}\n\n{}", first_rows(&rows, 3, "calibration.csv"))
}

/// What selection does and does not promise, if it is among the standards.
fn selection(trials: &[&Trial]) -> String {
    let standards = trials.iter().map(|trial| trial.criterion.standard);
    let promises = standards.filter(|own| own.fdr().is_some()).map(Standard::promise).unique();
    promises.map(|promise| super::evidence::sentences(&promise)).collect()
}

pub(crate) fn verdict_counts(trials: &[&Trial]) -> String {
    let mut rows = vec![[row(&["method"]), row(&Verdict::ALL.map(Verdict::name))].concat()];
    for method in trials.iter().map(|trial| &trial.method.name).unique() {
        let mut counts = [0; Verdict::ALL.len()];
        for trial in
            trials.iter().filter(|own| own.method.name == *method && own.criterion.is_primary)
        {
            for sample in trial.samples() {
                counts[trial.ruling(sample).verdict as usize] += 1;
            }
        }
        rows.push([row(&[method]), counts.map(|count| count.to_string()).to_vec()].concat());
    }
    format!(
        "{BOLD}Verdicts{BOLD:#}, from the sealed radii alone\n\n{}",
        table(&rows, 1) + &selection(trials)
    )
}

/// `trials` are those of one run.
pub(crate) fn each_verdict(trials: &[&Trial], file: &Path) -> String {
    let Some(first) = trials.first() else { return String::new() };
    let mut rows = vec![row(&["sample", "claim", "verdict", "estimate", "region", "focal set"])];
    for sample in first.samples() {
        for trial in trials {
            let ruling = trial.ruling(sample);
            let region = ruling.region.map(|region| region.ends.map(|end| brief(end, trial)));
            rows.push(vec![
                trial.subject.reference.ids[sample.position].clone(),
                trial.contract.claim.clone() + &secondary_standard(trial),
                ruling.verdict.to_string(),
                ruling.estimate.map(|estimate| brief(estimate, trial)).unwrap_or_default(),
                region.map(|[lower, upper]| format!("[{lower}, {upper}]")).unwrap_or_default(),
                trial.sets.focal.show(&trial.contract.coordinate.unit),
            ]);
        }
    }
    let file = file.display().to_string();
    let heading = format!("`{}` on `{}`", run_name(first), first.subject.object.name);
    let caution = "These hold for the calibrated model, on cases drawn like the calibration cases.";
    format!(
        "{BOLD}Verdicts{BOLD:#} by the radii of {heading}\n\n{}\n{}{}",
        first_rows(&rows, 6, &file) + &selection(trials),
        line(caution),
        line(&format!("They are saved in {file}."))
    )
}
