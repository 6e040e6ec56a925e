//! Perturbs the spread of the native track, and leaves its estimates as they are.

use common::random::Stream;
use engine::{Measured, MeasurementTable, Rows};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::ranking::{rank, scopes};
use crate::study::{Role, Study, Subject};
use crate::trial::{Audited, audit_all};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Perturbation {
    #[serde(rename = "own")]
    Unchanged,
    Halved,
    Doubled,
    /// Each sample gets the width of another in its role.
    Shuffled,
    /// Halved on the evaluation samples alone, so that calibration cannot make up for it.
    #[serde(rename = "halved after calibration")]
    HalvedLate,
}

/// One method on a native leaderboard, with its spread perturbed or as it is.
#[derive(Serialize, Deserialize)]
pub(crate) struct SpreadRecord {
    pub leaderboard: String,
    pub method: String,
    pub spread: Perturbation,
    pub s: f64,
    pub correct_rate: f64,
    pub coverage: Option<f64>,
}

/// The native leaderboards as they are in `audited`, and then under each perturbation.
pub(crate) fn perturbed_spreads(
    study: &Study,
    measured: &[Measured],
    audited: &[Audited],
) -> Vec<SpreadRecord> {
    use Perturbation::{Doubled, Halved, HalvedLate, Shuffled, Unchanged};
    let mut records = vec![];
    let mut add = |spread, audited: &[Audited]| {
        for scope in scopes(study).iter().filter(|scope| scope.is_native()) {
            let entries = rank(study, scope, audited).entries;
            records.extend(entries.into_iter().map(|entry| SpreadRecord {
                leaderboard: scope.name.clone(),
                method: entry.method,
                spread,
                s: entry.s.value,
                correct_rate: entry.tally.correct_rate,
                coverage: entry.tally.coverage,
            }));
        }
    };
    add(Unchanged, audited);
    for spread in [Halved, Doubled, Shuffled, HalvedLate] {
        let perturb = |(subject, measured): (&Subject, &Measured)| {
            measured.artifacts.iter().map(|table| spread.apply(subject, table)).collect_vec()
        };
        let tables = study.subjects.iter().zip(measured).map(perturb).collect_vec();
        let again = audit_all(study, measured, |subject, run| tables[subject.id][run.id].as_ref());
        add(spread, &again);
    }
    records.sort_by_key(|record| (record.leaderboard.clone(), record.method.clone()));
    records
}

impl Perturbation {
    /// An artifact's table with other widths around the same midpoints. Nothing if it has no spread.
    fn apply(self, subject: &Subject, artifact: &MeasurementTable) -> Option<MeasurementTable> {
        let spread = artifact.spread()?;
        let ends = |sample: usize| {
            (0..spread.columns()).map(move |end| spread.column(end).get(sample).unwrap_or(f64::NAN))
        };
        let mut perturbed = artifact.clone();
        for role in Role::JUDGED {
            let mut samples = subject.samples.positions(role);
            samples.retain(|&sample| ends(sample).all(f64::is_finite));
            let mut donors = samples.clone();
            if self == Self::Shuffled {
                Stream::new(0, role as u64).shuffle(&mut donors);
            }
            let mut values = vec![];
            for (&sample, &donor) in samples.iter().zip(&donors) {
                let widths = ends(donor).tuples().map(|(from, to)| to - from);
                for ((lower, upper), width) in ends(sample).tuples().zip(widths) {
                    let (middle, reach) = (lower.midpoint(upper), self.factor(role) * width / 2.0);
                    values.extend([middle - reach, middle + reach]);
                }
                values.push(f64::NAN);
            }
            let rows = Rows { samples, values, faults: vec![], were_read: true };
            perturbed.spread_mut()?.insert(rows);
        }
        Some(perturbed)
    }

    fn factor(self, role: Role) -> f64 {
        match (self, role) {
            (Self::Halved, _) | (Self::HalvedLate, Role::Evaluation) => 0.5,
            (Self::Doubled, _) => 2.0,
            _ => 1.0,
        }
    }
}
