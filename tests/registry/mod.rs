//! The built-in benchmarks: their contracts, the studies that `init` writes, and their files.

mod files;
mod forward;
mod init;
mod inverse;
mod plans;
mod released;
mod study;
mod the_well;
