//! What the stages of a run write into a folder of results, with a record of what each one read.

mod page;
mod ranked;
mod reads;
mod sealed_verdicts;
mod warnings;
mod writer;

pub(crate) use page::{PAGE, write_page};
pub(crate) use ranked::Ranked;
pub(crate) use reads::RolesRead;
pub use reads::Target;
pub(crate) use sealed_verdicts::check_sealed_verdicts;
pub(crate) use writer::{CALIBRATION_FILES, Writer, audit_files};
