//! An estimate and a radius to a verdict. Nothing here can name an evaluation reference.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::prediction::Prediction;
use super::rule::Rule;

/// What a prediction says about a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The region lies in the focal set. Under `decision`, the estimate lies deep enough in it.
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
    /// The prediction widened by the radius, on which the verdict rests.
    pub reach: Option<Region>,
    /// Whether the standard promises that the reach holds the truth.
    pub is_error_bar: bool,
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
    /// The verdict at a radius. Either argument may be the reason that there is none.
    pub fn at_radius(
        prediction: Result<Prediction, &'a str>,
        radius: Result<f64, &'a str>,
        rule: Rule,
    ) -> Ruling<'a> {
        let blank = Ruling {
            verdict: Verdict::Invalid,
            estimate: prediction.ok().map(Prediction::estimate),
            reach: None,
            is_error_bar: !rule.is_decision(),
            complement: None,
            p_value: None,
            reason: prediction.and(radius).err(),
        };
        let Ok(prediction) = prediction else { return blank };
        let Ok(radius) = radius else { return Ruling { verdict: Verdict::NoRegion, ..blank } };
        let ends = prediction.ends_among(radius, rule.sets.all().flat_map(|(_, set)| set.ends()));
        let mut sets = rule.sets.all();
        let named = sets.find(|(_, set)| ends.iter().all(|end| rule.deciding(set).contains(end)));
        let [below, above] = rule.sets.focal.room(ends);
        Ruling {
            verdict: named.map_or(Verdict::Unknown, |(complement, _)| Verdict::of_set(complement)),
            reach: Some(Region { prediction, radius, ends, margin: below.min(above) }),
            complement: named.and_then(|(complement, _)| complement),
            ..blank
        }
    }

    /// The region that may be shown as an error bar.
    pub fn region(&self) -> Option<Region> {
        self.reach.filter(|_| self.is_error_bar)
    }
}
