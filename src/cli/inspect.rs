//! `claimc inspect`.

use std::path::PathBuf;

use common::diagnostic::{Diagnostic, Diagnostics, Reported};

use super::Terminal;
use crate::inspect::{Inspection, inspect};

const NO_DRAFT: &str = "No dataset in it could be a field, so there is no schema to draft.";

#[derive(clap::Args)]
pub(super) struct Inspect {
    /// An HDF5, netCDF-4, .npy, .npz or CSV file, or a folder with a file for each sample
    file: PathBuf,
    /// Print the schema alone, to save it with `> NAME.claim`
    #[arg(long)]
    draft: bool,
}

impl Inspect {
    pub fn execute(
        self,
        terminal: &Terminal,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let Inspection { listing, draft } = diagnostics.keep(inspect(&self.file))?;
        let text = match (self.draft, draft) {
            (true, Some(draft)) => draft,
            (true, None) => {
                return Err(diagnostics.report(Diagnostic::cannot_read(&self.file, NO_DRAFT)));
            }
            (false, Some(draft)) => format!(
                "{listing}\nA draft of its schema, which `--draft` prints alone:\n\n{draft}"
            ),
            (false, None) => format!("{listing}\n{NO_DRAFT}\n"),
        };
        terminal.print(&text, diagnostics)
    }
}
