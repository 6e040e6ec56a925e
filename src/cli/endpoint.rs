//! `claimc design` and `claimc controls`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use common::diagnostic::{Diagnostics, Reported};

use super::stages::Stage;
use super::work::on_threads;
use super::{Format, Terminal};
use crate::document::Report;
use crate::results::{DesignResult, design_json};
use crate::run::endpoint;

#[derive(clap::Args)]
pub(super) struct Design {
    /// The study.toml
    study: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

impl Design {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        on_threads(self.threads, diagnostics, |diagnostics| match self.format {
            Format::Text => {
                let text = endpoint::design(&self.study, terminal, diagnostics, DesignResult::new)?
                    .document()
                    .to_terminal();
                terminal.print(&text, diagnostics)
            }
            Format::Json => {
                let claims =
                    endpoint::design(&self.study, terminal, diagnostics, DesignResult::new);
                let result = design_json(claims.as_ref().ok(), std::mem::take(diagnostics));
                terminal.print(&format!("{result:#}\n"), diagnostics).and(claims.map(drop))
            }
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Controls {
    #[command(flatten)]
    stage: Stage,
}

impl Controls {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        self.stage.execute(false, terminal, diagnostics, endpoint::controls)
    }
}
