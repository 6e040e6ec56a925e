//! The study's `[bootstrap]` table.

use common::diagnostic::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

const MOST_DRAWS: usize = 10_000_000;
const FEWEST_DRAWS: usize = 2;

/// It is frozen as it serialises. A later key must be skipped while it has its default, so that
/// earlier locks still hold.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct Bootstrap {
    pub draws: usize,
    pub seed: u64,
    #[serde(skip_serializing_if = "Resample::is_default")]
    pub resample: Resample,
}

/// The highest level that is resampled. Those above it stay fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Resample {
    #[default]
    Families,
    Lineages,
    Groups,
}

impl Resample {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { draws: 10_000, seed: 0, resample: Resample::default() }
    }
}

impl Bootstrap {
    pub(super) fn fault(&self, at: &Span) -> Option<Diagnostic> {
        (!(FEWEST_DRAWS..=MOST_DRAWS).contains(&self.draws)).then(|| {
            let title = format!("the bootstrap takes {FEWEST_DRAWS} to {MOST_DRAWS} draws");
            Diagnostic::error("draws", title)
                .at(at, format!("asks for {}", self.draws))
                .help("leave `draws` out to take 10000")
        })
    }
}
