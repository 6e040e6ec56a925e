//! `claimc design` and `claimc controls`.

use super::Terminal;
use crate::diagnostic::{Diagnostics, Reported};

#[derive(clap::Args)]
pub(super) struct Design {}

impl Design {
    pub fn execute(self, _: &Terminal, _: &mut Diagnostics) -> Result<(), Reported> {
        Err(Reported)
    }
}

#[derive(clap::Args)]
pub(super) struct Controls {}

impl Controls {
    pub fn execute(self, _: &Terminal, _: &mut Diagnostics) -> Result<(), Reported> {
        Err(Reported)
    }
}
