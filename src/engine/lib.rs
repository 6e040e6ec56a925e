//! A plan and arrays to one small row per sample. Nothing here knows of files or their formats.

mod benchmark_metrics;
mod evaluator;
#[cfg(test)]
mod footprint_tests;
mod interpreter;
mod memory;
mod row;
mod source;
mod table;
mod values;

pub use benchmark_metrics::{BENCHMARK_METRICS, BenchmarkMetrics, benchmark_metrics};
pub use evaluator::{BadSample, Batch, Evaluator};
pub use interpreter::{Budget, Shared};
pub use memory::{Memory, View};
pub use source::{ChunkLayout, Order, Placement, Source, Strides, read_array};
pub use table::{Column, Measured, Rows, Table, is_same_measurement};
pub use values::{Array, Element, Values};
