//! Claim contracts: state what would count as evidence for a claim, then judge a model's
//! predictions against it with conformal regions.
//!
//! ```
//! use claimc::ndarray::{Array2, array};
//! use claimc::{Arrays, Verdict};
//!
//! let text = r#"
//!     schema rod {
//!       axis x = cells(0 m, 1 m, 2)
//!       field T(x): K stored "T[sample, x]"
//!       accuracy relative_l2
//!     }
//!     claim warm {
//!       object     rod
//!       coordinate mean(T)
//!       focal      [300 K, inf)
//!       evidence   conformal(95%)
//!     }"#;
//! let contract = claimc::compile(text)?.get("rod", "warm")?;
//!
//! // Nineteen calibration samples, whose predictions are 0 K to 18 K too warm.
//! let truth = Array2::from_elem((19, 2), 290.0);
//! let predicted = Array2::from_shape_fn((19, 2), |(sample, _)| 290.0 + sample as f64);
//! let [predicted, truth] = [&predicted, &truth].map(|all| Arrays::new().field("T", all.view()));
//! let calibrated = contract.calibrate(&predicted, &truth)?;
//! assert_eq!(calibrated.radius(), Some(18.0));
//!
//! let new = array![[320.0, 330.0], [300.0, 310.0], [270.0, 280.0]];
//! let judged = calibrated.judge(&Arrays::new().field("T", new.view()))?;
//! let verdicts: Vec<_> = judged.iter().map(|judgement| judgement.verdict).collect();
//! assert_eq!(verdicts, [Verdict::Supported, Verdict::Unknown, Verdict::Refuted]);
//! # Ok::<(), claimc::Diagnostics>(())
//! ```

#![warn(missing_docs)]
// Some of the crate serves Python alone. `make lint` turns that on, and so finds what is unused.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

// The phases, in order. Each imports only from those above it; docs/architecture.md has the map.

// Text to syntax.

// Syntax and schemas to checked contracts.

// Contracts to a plan.

// A study file to its samples and methods, and data files to arrays.
mod data;
mod study;

// Plan and arrays to one small row per sample.
mod cache;

// Rows to radii, and radii to verdicts.
mod evidence;
mod trial;

// Verdicts and references to rankings.

mod ranking;

// Tests of the claims, forecasts for them, and why the rankings differ.
mod analysis;
mod controls;
mod design;

// Results to files and text.
mod explain;
mod page;
mod results;

// What is fixed before the answers are seen, and the folder that keeps it with the results.
mod folder;
mod protocol;
mod seal;

// The ways in.
mod api;
mod cli;
mod demo;
mod inspect;
#[cfg(feature = "python")]
mod python;
mod run;

// Used throughout.
mod digest;
mod document;

pub use api::{Arrays, Calibrated, Contract, Contracts, Float, Judgement, compile};
#[doc(hidden)]
pub use cli::main;
pub use common::diagnostic::Diagnostics;
pub use evidence::Verdict;
/// The version of ndarray whose views [`Arrays`] takes.
pub use ndarray;
