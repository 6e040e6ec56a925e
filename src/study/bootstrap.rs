//! The study's `[bootstrap]` table.

use common::diagnostic::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

const MOST_DRAWS: usize = 10_000_000;
const FEWEST_DRAWS: usize = 2;

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Bootstrap {
    pub draws: usize,
    pub seed: u64,
    resample: Option<Resample>,
    inference: Option<Inference>,
}

/// The highest level that is taken for a random sample. Those above it stay fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Resample {
    #[default]
    Families,
    Lineages,
    Groups,
}

/// Where winner sets and intervals come from. The default is for result files that do not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Inference {
    /// Tests of expected support, which allow for the luck of calibration and of seeds.
    Sound,
    /// The paper's bootstrap, which holds the radii fixed.
    #[default]
    Paper,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { draws: 10_000, seed: 0, resample: None, inference: None }
    }
}

impl Bootstrap {
    pub fn inference(&self) -> Inference {
        self.inference.unwrap_or(Inference::Sound)
    }

    pub fn resample(&self) -> Resample {
        self.resample.unwrap_or(match self.inference() {
            Inference::Sound => Resample::Groups,
            Inference::Paper => Resample::Families,
        })
    }

    /// These settings as they would be without `inference = "paper"`.
    pub fn sound(self) -> Self {
        Self { inference: Some(Inference::Sound), ..self }
    }

    /// Takes the paper's inference, unless the study names another.
    pub fn default_to_paper(&mut self) {
        self.inference.get_or_insert(Inference::Paper);
    }

    pub(super) fn fault(&self, at: &Span) -> Option<Diagnostic> {
        (!(FEWEST_DRAWS..=MOST_DRAWS).contains(&self.draws)).then(|| {
            let title = format!("the bootstrap takes {FEWEST_DRAWS} to {MOST_DRAWS} draws");
            Diagnostic::error("draws", title)
                .at(at, format!("asks for {}", self.draws))
                .help("leave `draws` out to take 10000")
        })
    }
}
