//! A plan and arrays to one small row per sample. Nothing here knows of files or their formats.

mod benchmark_metrics;
mod evaluator;
#[cfg(test)]
mod footprint_tests;
mod interpreter;
mod items;
mod memory;
mod mesh;
mod row;
mod source;
mod table;
#[cfg(test)]
mod testing;
mod values;

pub use benchmark_metrics::{BENCHMARK_METRICS, BenchmarkMetrics, benchmark_metrics};
pub use evaluator::{BadSample, Batch, Evaluator, evaluate};
pub use interpreter::{MemoryBudget, Shared};
pub use items::Lengths;
pub use memory::{FloatView, Memory};
pub use mesh::{CellType, Cells, MOST_ITEMS, Mesh, extend_indices};
pub use source::{AxisOrder, ChunkLayout, Placement, Source, Strides, read_array};
pub use table::{Column, Measured, MeasurementTable, Rows, is_same_measurement};
pub use values::{Element, ValueSlice, Values};
