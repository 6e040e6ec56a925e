//! `controls.json`.

use serde::{Deserialize, Serialize};

use super::format::FORMAT;
use crate::controls::{
    AttainabilityRecord, BoardControls, OracleTests, RISK, SourcesRecord, SpecificityRecord,
    SpreadRecord,
};
use crate::protocol::Registration;

#[derive(Serialize, Deserialize)]
pub(crate) struct ControlsFile {
    format: u32,
    pub registration: Registration,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
    confidence: f64,
    pub sources: Vec<SourcesRecord>,
    pub attainability: Vec<AttainabilityRecord>,
    pub specificity: Vec<SpecificityRecord>,
    pub leaderboards: Vec<BoardControls>,
    #[serde(default)]
    pub native: Vec<SpreadRecord>,
}

impl ControlsFile {
    pub fn new(
        registration: &Registration,
        accepted: Vec<String>,
        oracle: OracleTests,
        leaderboards: Vec<BoardControls>,
        native: Vec<SpreadRecord>,
    ) -> Self {
        Self {
            format: FORMAT,
            registration: registration.clone(),
            accepted,
            confidence: 1.0 - RISK,
            specificity: oracle.specificity(),
            sources: oracle.sources,
            attainability: oracle.attainability,
            leaderboards,
            native,
        }
    }
}
