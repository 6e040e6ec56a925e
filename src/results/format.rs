//! What all the JSON files have in common.

use std::io::{self, Write};

/// The version of the result files.
pub(crate) const FORMAT: u32 = 1;

pub(crate) fn write_json(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
