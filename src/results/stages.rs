//! What `freeze`, `calibrate` and `verdict` print.

use std::path::Path;

use common::diagnostic::{count, decimal, listing};
use itertools::Itertools;

use super::excerpts::run_name;
use crate::document::numbers::rounded;
use crate::document::{Document, Part, Report, TextTable, cells};
use crate::evidence::Verdict;
use crate::protocol::Registration;
use crate::trial::{Trial, promises};

/// The rows that fit a screen or two. The files have them all.
const MOST_ROWS: usize = 60;
const DIGITS: usize = 4;

/// Whether a study was fixed in advance. Every printed result starts with this.
impl Report for Registration {
    fn document(&self) -> Document {
        let heading = match (&self.digest, self.amendments.len()) {
            (None, _) => Part::heading_with(
                "Exploratory",
                ": the study has no lock, so its claims may have been chosen after the results.",
            ),
            (Some(digest), 0) => {
                Part::heading_with("Frozen", format!(", with the digest {digest}"))
            }
            (Some(digest), amendments) => Part::heading_with(
                format!("Frozen, with {}", count(amendments, "amendment")),
                format!(" and the digest {digest}"),
            ),
        };
        let mut document = Document::from_iter([heading]);
        document.attach(Part::notes(self.amendments.iter().map(|amendment| {
            format!("Amended from {}: {}", amendment.replaces, amendment.reason)
        })));
        document
    }
}

/// What a reader must know before any result.
pub(crate) struct Conditions {
    pub registration: Registration,
    /// The findings that the study went on with.
    pub accepted: Vec<String>,
}

impl Report for Conditions {
    fn document(&self) -> Document {
        let mut document = self.registration.document();
        document.attach(Part::notes(acceptance(&self.accepted)));
        document
    }
}

pub(crate) fn acceptance(accepted: &[String]) -> Option<String> {
    let codes = listing(accepted.iter().map(|code| format!("`{code}`")));
    (!accepted.is_empty())
        .then(|| format!("The study accepts {codes}, which would otherwise stop it."))
}

pub(crate) fn radii(trials: &[&Trial]) -> Document {
    let mut rows = vec![];
    for trial in trials {
        let standard = trial.criterion.standard;
        for (stratum, calibration) in trial.strata.names.iter().zip(&trial.verdicts.calibrations) {
            let rank_and_radius = match calibration.radius {
                _ if standard.fdr().is_some() => cells!["", "not needed"],
                _ if let Some(groups) = calibration.effective_groups() => {
                    cells!["", format!("by weight, from {groups:.1} effective groups")]
                }
                None => cells![calibration.rank, "none"],
                Some(radius) if standard.scale().is_some() => {
                    cells![
                        calibration.rank,
                        format!("{} × scale", decimal(rounded(radius, DIGITS)))
                    ]
                }
                Some(radius) => cells![calibration.rank, brief(radius, trial)],
            };
            let (object, run) =
                (&trial.subject.object.name, run_name(&trial.method.name, trial.run.seed));
            rows.push(cells![object, claim_name(trial, stratum), run, calibration.groups(); rank_and_radius]);
        }
    }
    let table = TextTable::new(&["object", "claim", "method"], &["groups", "rank", "radius"], rows);
    Document::from_iter([Part::heading("Sealed radii"), first_rows(table, "calibration.csv")])
}

pub(crate) fn verdict_counts(trials: &[&Trial]) -> Document {
    let row = |method: &String| {
        let mut counts = [0; Verdict::ALL.len()];
        let primary = trials.iter().filter(|trial| trial.criterion.is_primary);
        for trial in primary.filter(|trial| trial.method.name == *method) {
            for sample in &*trial.by_verdict(trial.samples()) {
                counts[trial.ruling(sample).verdict as usize] += 1;
            }
        }
        cells![method; counts]
    };
    let rows = trials.iter().map(|trial| &trial.method.name).unique().map(row);
    let mut document = Document::default();
    document.add(Part::heading_with("Verdicts", ", from the sealed radii alone"));
    document.add(TextTable::new(&["method"], &Verdict::ALL.map(Verdict::name), rows));
    let has_shifts = trials.iter().any(|trial| trial.samples().len() < trial.judged().len());
    let note = "Shifted samples are not counted here. Their verdicts have no guarantee.";
    document.attach(Part::notes(has_shifts.then_some(note)));
    let counted = trials.iter().filter(|trial| trial.criterion.is_primary);
    document.attach(Part::sentences(&promises(counted.copied())));
    document
}

/// `trials` are those of one run.
pub(crate) fn each_verdict(trials: &[&Trial], file: &Path) -> Document {
    let mut document = Document::default();
    let Some(first) = trials.first() else { return document };
    let rows = first.samples().iter().cartesian_product(trials).map(|(sample, trial)| {
        let ruling = trial.ruling(sample);
        let region = ruling.region().map(|region| region.ends.map(|end| brief(end, trial)));
        cells![
            trial.subject.reference.ids[sample.position],
            claim_name(trial, ""),
            ruling.verdict,
            ruling.estimate.map(|estimate| brief(estimate, trial)).unwrap_or_default(),
            region.map(|[lower, upper]| format!("[{lower}, {upper}]")).unwrap_or_default(),
            trial.sets.focal.show(&trial.contract.coordinate.unit),
        ]
    });
    let header = ["sample", "claim", "verdict", "estimate", "region", "focal set"];
    let (run, object) = (run_name(&first.method.name, first.run.seed), &first.subject.object.name);
    let file = file.display().to_string();
    document.add(Part::heading_with("Verdicts", format!(" by the radii of `{run}` on `{object}`")));
    document.add(first_rows(TextTable::new(&header, &[], rows), &file));
    let standards = || trials.iter().map(|trial| trial.criterion.standard);
    document.attach(Part::sentences(&promises(trials.iter().copied())));
    let or_weighted = if standards().any(|it| it.reweight().is_some()) {
        ", or under `reweight` as the weights say"
    } else {
        ""
    };
    document.add(Part::notes([
        format!("These hold for the calibrated model, on cases drawn like the calibration cases{or_weighted}."),
        format!("They are saved in {file}."),
    ]));
    document
}

/// With the stratum if it has a name, and with the standard if that is not the primary one.
fn claim_name(trial: &Trial, stratum: &str) -> String {
    let mut name = trial.contract.claim.clone();
    if !stratum.is_empty() {
        name += &format!(" in {stratum}");
    }
    if !trial.criterion.is_primary {
        name += &format!(", {}", trial.evidence());
    }
    name
}

fn brief(value: f64, trial: &Trial) -> String {
    trial.contract.coordinate.unit.show(rounded(value, DIGITS))
}

fn first_rows(mut table: TextTable, file: &str) -> Part {
    if table.rows.len() > MOST_ROWS {
        table.note = format!("{} in {file}.", count(table.rows.len() - MOST_ROWS, "more row"));
        table.rows.truncate(MOST_ROWS);
    }
    table.into()
}
