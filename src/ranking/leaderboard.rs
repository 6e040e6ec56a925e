//! A leaderboard, as `leaderboard.json` holds it. Renaming a field here changes that file.
//!
//! A key that an earlier release did not write is read as empty.

use serde::{Deserialize, Serialize};

use super::sound::Shortfall;
use super::standing::{Comparison, Lead, Standing};
use super::tally::VerdictTally;
use crate::study::{Budget, Inference};
use crate::trial::CoverageTest;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Leaderboard {
    pub name: String,
    /// The name of the error that Q is minus the mean of.
    pub accuracy: String,
    pub objects: Vec<String>,
    pub claims: Vec<String>,
    /// Whether it counts in the tally. Before headlines came, every leaderboard did.
    #[serde(rename = "record", default = "always")]
    pub is_record: bool,
    /// The entry of `shifted` whose samples it ranks. Their verdicts have no guarantee.
    pub shifted: Option<String>,
    /// Under `reweight`: those of the stratum that has the fewest.
    pub effective_groups: Option<EffectiveGroups>,
    #[serde(rename = "methods")]
    pub entries: Vec<RankedMethod>,
    pub q_winners: Vec<String>,
    pub s_winners: Vec<String>,
    /// Whom the sound tests pick by support, under either inference.
    pub s_winners_recalibrated: Vec<String>,
    pub comparison: Comparison,
    /// Where `q_winners`, `s_winners`, `comparison` and the intervals of `q` and `s` come from.
    pub inference: Inference,
    /// Whom the sound tests pick by accuracy, under either inference.
    pub q_winners_sound: Vec<String>,
    /// What the sound tests lack to tell the two best winners apart.
    pub needs: Option<Shortfall>,
    /// The S of the best constant guess of each coordinate.
    pub constant_s: f64,
    pub contrasts: Vec<ContrastResult>,
    /// The distinct standards of its verdicts.
    pub evidence: Vec<String>,
    /// What those standards promise, where that is not plain coverage. It is only printed.
    #[serde(skip)]
    pub promises: Vec<String>,
    /// What the inference held fixed, or a hint if it had better. It is only printed.
    #[serde(skip)]
    pub resampling_note: Option<String>,
}

/// How many groups of equal weight a stratum's calibration groups are worth.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct EffectiveGroups {
    pub effective: f64,
    pub of: usize,
}

fn always() -> bool {
    true
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RankedMethod {
    pub method: String,
    #[serde(rename = "secondary")]
    pub is_secondary: bool,
    pub budget: Budget,
    pub q: Option<Standing>,
    /// Why there is no Q.
    pub q_reason: Option<String>,
    pub s: Standing,
    /// Expected support: S averaged over the ways of dealing the groups into the two roles.
    pub s_recalibrated: Standing,
    /// Where its regions cover too few groups.
    pub failed_guarantees: Vec<CoverageTest>,
    #[serde(flatten)]
    pub tally: VerdictTally,
}

/// The lead of the first method over the second.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ContrastResult {
    pub methods: [String; 2],
    pub q_band: f64,
    pub least_s: f64,
    /// Absent if a method has no Q.
    pub delta_q: Option<ContrastLead>,
    pub delta_s: ContrastLead,
    pub delta_s_recalibrated: ContrastLead,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct ContrastLead {
    #[serde(flatten)]
    pub lead: Lead,
    /// A word for where its interval lies against the band.
    pub reading: String,
}

impl Leaderboard {
    /// The standing by which support picks its winners.
    pub fn support(&self, entry: &RankedMethod) -> Standing {
        match self.inference {
            Inference::Sound => entry.s_recalibrated,
            Inference::Paper => entry.s,
        }
    }

    pub fn is_secondary(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_secondary)
    }
}
