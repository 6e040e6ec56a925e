//! The benchmarks that are built into the binary. Their text is in `contracts/`.

use std::sync::Arc;

use common::diagnostic::SourceText;

pub struct Benchmark {
    pub name: &'static str,
    schemas: &'static str,
    /// Each family's file of claims, by name. `use` brings none of them in: `init` copies them.
    pub claims: &'static [(&'static str, &'static str)],
}

macro_rules! benchmark {
    ($name:literal: $($family:literal),+) => {
        Benchmark {
            name: $name,
            schemas: include_str!(concat!("../../contracts/", $name, "/schemas.claim")),
            claims: &[$((
                concat!($family, ".claim"),
                include_str!(concat!("../../contracts/", $name, "/", $family, ".claim")),
            )),+],
        }
    };
}

const BENCHMARKS: &[Benchmark] = &[
    benchmark!("pdebench":
        "advection", "burgers", "diffusion_reaction_1d", "diffusion_sorption",
        "diffusion_reaction_2d", "shallow_water", "compressible_1d", "compressible_2d",
        "compressible_3d", "incompressible_2d", "darcy"
    ),
    benchmark!("pdeinvbench":
        "reaction_k", "reaction_du", "unforced_flow", "forced_flow", "kdv", "darcy_inverse"
    ),
    benchmark!("weatherbench2": "temperature", "precipitation"),
];

pub fn find(name: &str) -> Option<&'static Benchmark> {
    BENCHMARKS.iter().find(|benchmark| benchmark.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    BENCHMARKS.iter().map(|benchmark| benchmark.name)
}

impl Benchmark {
    pub fn schemas(&self) -> Arc<SourceText> {
        SourceText::new(format!("<{}>/schemas.claim", self.name), self.schemas)
    }
}
