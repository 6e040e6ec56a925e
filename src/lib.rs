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

// Each module imports only from the groups above its own. docs/architecture.md has the map.

mod digest;
mod document;

// Columns of measurements to radii, and radii to verdicts.
mod evidence;

// A study file to its samples and methods, and data files to arrays.
mod data;
mod study;

// Verdicts to rankings, and what is fixed before they are seen.
mod protocol;
mod ranking;
mod seal;
mod trial;

// Tests of the claims, forecasts for them, and why the rankings differ.
mod analysis;
mod controls;
mod design;

// Results to files and text.
mod explain;
mod folder;
mod page;
mod results;

// Opening and measuring a study, and writing its results.
#[doc(hidden)]
mod cache;
#[doc(hidden)]
mod output;
#[doc(hidden)]
mod session;

// The ways in. What is hidden serves the binary and the Python package, and may change.
#[doc(hidden)]
pub mod api;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod commands;
mod demo;
mod inspect;
mod lsp;

pub use api::{Arrays, Calibrated, Contract, Contracts, Float, Judgement, compile};
pub use common::diagnostic::Diagnostics;
pub use evidence::Verdict;
/// The version of ndarray whose views [`Arrays`] takes.
pub use ndarray;
