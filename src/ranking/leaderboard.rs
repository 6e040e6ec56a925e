//! A leaderboard, as `leaderboard.json` holds it. Renaming a field here changes that file.
//!
//! A key that an earlier release did not write is read as empty.

use serde::{Deserialize, Serialize};

use super::tally::VerdictTally;
use super::winners::{Comparison, Lead, Standing};
use crate::study::Budget;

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
    #[serde(rename = "methods")]
    pub entries: Vec<RankedMethod>,
    pub q_winners: Vec<String>,
    pub s_winners: Vec<String>,
    pub s_winners_recalibrated: Vec<String>,
    pub comparison: Comparison,
    pub contrasts: Vec<ContrastResult>,
    /// The distinct standards of its verdicts.
    pub evidence: Vec<String>,
    /// What those standards promise, where that is not plain coverage. It is only printed.
    #[serde(skip)]
    pub promises: Vec<String>,
    /// What the bootstrap held fixed, or a hint if it had better. It is only printed.
    #[serde(skip)]
    pub resampling_note: Option<String>,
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
    /// The same S, judged with the luck of calibration allowed for.
    pub s_recalibrated: Standing,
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
    pub fn is_secondary(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_secondary)
    }
}
