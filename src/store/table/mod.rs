//! Tables, as pandas, a spreadsheet or a person writes them.

mod column;
mod delimited;
mod file;
mod parquet;

pub use column::NumberColumn;
pub use delimited::{TableHeader, cell_content, cell_id, has_open_quote};
pub use file::{Table, could_start};
pub use parquet::{PARQUET_SIGNATURE, ParquetTable};
