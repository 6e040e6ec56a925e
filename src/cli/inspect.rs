//! `claimc inspect`.

use super::Terminal;
use crate::diagnostic::{Diagnostics, Reported};

#[derive(clap::Args)]
pub(super) struct Inspect {}

impl Inspect {
    pub fn execute(self, _: &Terminal, _: &mut Diagnostics) -> Result<(), Reported> {
        Err(Reported)
    }
}
