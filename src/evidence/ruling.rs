//! An estimate and a radius to a verdict. Nothing here can name an evaluation reference.

use std::fmt;

use lang::contract::{Interval, Sets};
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::prediction::Prediction;

/// What a prediction says about a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The region lies in the focal set.
    Supported,
    /// The region lies in one complement.
    Refuted,
    /// The region lies in neither.
    Unknown,
    /// Calibration gave no finite radius.
    NoRegion,
    /// The prediction is missing, malformed or not finite.
    Invalid,
}

impl Verdict {
    pub(crate) const ALL: [Verdict; 5] =
        [Self::Supported, Self::Refuted, Self::Unknown, Self::NoRegion, Self::Invalid];

    /// The verdict on a region that lies in this complement, or with none in the focal set.
    pub(crate) fn of_set(complement: Option<usize>) -> Self {
        complement.map_or(Self::Supported, |_| Self::Refuted)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Refuted => "refuted",
            Self::Unknown => "unknown",
            Self::NoRegion => "no-region",
            Self::Invalid => "invalid",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A verdict, with the numbers behind it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruling<'a> {
    pub verdict: Verdict,
    pub estimate: Option<f64>,
    pub region: Option<Region>,
    /// The complement that holds the region, by its place in the sets.
    pub complement: Option<usize>,
    /// The p-value of the sample's group, which selection gives in place of a region.
    pub p_value: Option<f64>,
    pub reason: Option<&'a str>,
}

/// Γ, which is never clipped to the coordinate's range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    prediction: Prediction,
    radius: f64,
    pub ends: [f64; 2],
    /// How far it stays inside the focal set; negative if it reaches out.
    pub margin: f64,
}

impl Region {
    /// Decided on the score, as in calibration, so that rounding in the ends plays no part.
    pub fn covers(&self, truth: f64) -> bool {
        // A native region that has shrunk to a point still holds that point.
        self.prediction.score(truth) <= self.radius || self.ends == [truth; 2] && self.radius < 0.0
    }

    pub fn width(&self) -> f64 {
        self.prediction.width(self.radius)
    }
}

impl<'a> Ruling<'a> {
    /// The verdict of a conformal region, or `invalid` for the reason that there is no prediction.
    pub fn of_region(
        prediction: Result<Prediction, &'a str>,
        calibration: &Calibration,
        sets: &Sets,
    ) -> Ruling<'a> {
        let undecided = |verdict, reason| Ruling {
            verdict,
            estimate: prediction.ok().map(Prediction::estimate),
            region: None,
            complement: None,
            p_value: None,
            reason: Some(reason),
        };
        let (prediction, radius) = match (prediction, calibration.radius) {
            (Err(reason), _) => return undecided(Verdict::Invalid, reason),
            (_, None) if calibration.rank > calibration.groups() => {
                return undecided(Verdict::NoRegion, "too few calibration groups");
            }
            (_, None) => {
                return undecided(Verdict::NoRegion, "too many invalid calibration groups");
            }
            (Ok(prediction), Some(radius)) => (prediction, radius),
        };
        let thresholds = sets.complements.iter().map(|(_, set)| set).chain([&sets.focal]);
        let ends = prediction.ends_among(radius, thresholds.flat_map(Interval::ends));
        let complement =
            sets.complements.iter().position(|(_, set)| ends.iter().all(|end| set.contains(end)));
        let verdict = match complement {
            _ if ends.iter().all(|end| sets.focal.contains(end)) => Verdict::Supported,
            Some(_) => Verdict::Refuted,
            None => Verdict::Unknown,
        };
        let [below, above] = sets.focal.room(ends);
        Ruling {
            verdict,
            estimate: Some(prediction.estimate()),
            region: Some(Region { prediction, radius, ends, margin: below.min(above) }),
            complement,
            p_value: None,
            reason: None,
        }
    }
}
