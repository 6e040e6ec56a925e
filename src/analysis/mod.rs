//! When and why accuracy and support disagree: analyses of a study that has been judged.

pub(crate) mod interventions;
mod locality;
pub(crate) mod mechanism;
pub(crate) mod prediction;
mod recompute;
pub(crate) mod robustness;

use engine::Measured;
pub(crate) use locality::Locality;
use serde_json::{Value, json};

use crate::ranking::{Leaderboard, Scope};
use crate::results::text::line;
use crate::study::Study;
use crate::trial::Audited;

/// What an analysis works from.
pub(crate) struct Judged<'a> {
    pub study: &'a Study,
    /// By subject, with the calibration and evaluation samples.
    pub measured: &'a [Measured],
    pub audited: &'a [Audited<'a>],
    /// The study's own leaderboards of nominal methods, headlines included.
    pub boards: Vec<(Scope<'a>, &'a Leaderboard)>,
}

/// What an analysis writes and prints.
pub(crate) struct Finding {
    /// An object. Its key `missing` lists what the study lacks for all or part of the analysis.
    pub document: Value,
    pub text: String,
}

impl Finding {
    /// Each of `missing` is a sentence.
    pub fn impossible(missing: &[String]) -> Self {
        let text = missing.iter().map(|sentence| line(sentence)).collect();
        Self { document: json!({ "missing": missing }), text }
    }
}
