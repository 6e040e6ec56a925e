//! The files that more than one stage refers to.

pub(crate) const PROTOCOL: &str = "protocol.toml";
pub(crate) const SEAL: &str = "seal.json";
pub(crate) const VERDICTS: &str = "verdicts.csv";
pub(crate) const MANIFEST: &str = "manifest.json";
/// The one folder within that holds results.
pub(crate) const FIGURES: &str = "figures";

/// The name of a file within [`FIGURES`], if that is where it lies.
pub(crate) fn figure_name(name: &str) -> Option<&str> {
    name.strip_prefix(FIGURES)?.strip_prefix('/')
}
