//! Tables in text, as pandas, a spreadsheet or a person writes them.

mod column;
mod csv_file;
mod delimited;

pub use csv_file::{Csv, could_start};
pub use delimited::{TableHeader, cell_content, cell_id, has_open_quote};
