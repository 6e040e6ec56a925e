//! `claimc report`.

use std::path::PathBuf;

use clap::Args;
use common::diagnostic::{Diagnostics, Reported};

use super::Terminal;
use crate::run;

#[derive(Args)]
pub(super) struct Report {
    /// A folder of results
    dir: PathBuf,
}

impl Report {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let written = run::report(&self.dir, diagnostics)?;
        terminal.print(&written, diagnostics)
    }
}
