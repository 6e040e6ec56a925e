//! Perturbs the spread of the native track, and leaves its estimates as they are.

use common::random::Stream;
use engine::{MeasurementTable, Rows};
use itertools::Itertools;

use crate::ranking::RankedMethod;
use crate::study::{Role, Subject};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Perturbation {
    Halved,
    Doubled,
    /// Each sample gets the width of another in its role.
    Shuffled,
    /// On the evaluation samples alone, so that calibration cannot make up for it.
    HalvedLate,
}

/// How one method fares on a native leaderboard, with its spread perturbed or as it is.
pub(crate) struct Dispersed {
    pub leaderboard: String,
    pub method: String,
    pub spread: &'static str,
    pub support: f64,
    pub correct: f64,
    pub coverage: Option<f64>,
}

impl Dispersed {
    pub fn new(
        leaderboard: &str,
        perturbation: Option<Perturbation>,
        entry: &RankedMethod,
    ) -> Self {
        Self {
            leaderboard: leaderboard.to_owned(),
            method: entry.method.clone(),
            spread: perturbation.map_or("own", Perturbation::name),
            support: entry.s.value,
            correct: entry.tally.correct_rate,
            coverage: entry.tally.coverage,
        }
    }
}

impl Perturbation {
    pub const ALL: [Self; 4] = [Self::Halved, Self::Doubled, Self::Shuffled, Self::HalvedLate];

    fn name(self) -> &'static str {
        match self {
            Self::Halved => "halved",
            Self::Doubled => "doubled",
            Self::Shuffled => "shuffled",
            Self::HalvedLate => "halved after calibration",
        }
    }

    /// An artifact's table with other widths around the same midpoints. Nothing if it has no spread.
    pub fn apply(self, subject: &Subject, artifact: &MeasurementTable) -> Option<MeasurementTable> {
        let spread = artifact.spread()?;
        let ends = |sample: usize| {
            (0..spread.columns()).map(move |own| spread.column(own).get(sample).unwrap_or(f64::NAN))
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
                for ((lower, upper), (from, to)) in ends(sample).tuples().zip(ends(donor).tuples())
                {
                    let (middle, reach) =
                        (f64::midpoint(lower, upper), self.factor(role) * (to - from) / 2.0);
                    values.extend([middle - reach, middle + reach]);
                }
                values.push(f64::NAN);
            }
            perturbed.spread_mut()?.insert(Rows {
                samples,
                values,
                faults: vec![],
                were_read: true,
            });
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
