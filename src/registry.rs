//! The benchmarks that are built into the binary.

use std::sync::Arc;

use crate::diagnostic::Source;

pub(crate) struct Benchmark {
    pub name: &'static str,
    schemas: &'static str,
}

const BENCHMARKS: &[Benchmark] = &[];

pub(crate) fn find(name: &str) -> Option<&'static Benchmark> {
    BENCHMARKS.iter().find(|benchmark| benchmark.name == name)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BENCHMARKS.iter().map(|benchmark| benchmark.name)
}

impl Benchmark {
    pub fn schemas(&self) -> Arc<Source> {
        Source::new(format!("<{}>/schemas.claim", self.name), self.schemas)
    }
}
