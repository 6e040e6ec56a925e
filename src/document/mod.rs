//! What is shown to a reader, and its renderers: terminal, HTML, Markdown, LaTeX and SVG.
//!
//! It knows nothing of studies or results. All text in a document is plain: only the renderers
//! write styles and markup, and each escapes what it is given.
//!
//! A result implements [`Report`] by listing its [`Part`]s:
//!
//! ```text
//! let rows = gates.iter().map(|gate| cells![gate.name, gate.groups, percent(gate.rate)]);
//! let mut document = Document::default();
//! document.add(Part::heading("Gates"));
//! document.add(TextTable::new(&["gate"], &["groups", "rate"], rows));
//! document.attach(Part::notes(["A rate is a mean over groups."]));
//! document.add(Part::finding("Every gate is met."));
//! ```
//!
//! On a terminal, a blank line comes before a part that is added, and none before one that is
//! attached. Notes without a line are left out. A section of the page is a `Vec<Part>` too, whose
//! figures come from [`figure`] and whose numbers from [`numbers`].

mod export;
pub(crate) mod figure;
mod html;
mod latex;
mod model;
pub(crate) mod numbers;
mod table;
mod template;
mod terminal;

pub use model::{Document, Report};
pub(crate) use model::{MOST_FIGURES, Part, name_of, words};
pub(crate) use table::{TextTable, cells};
pub(crate) use terminal::unbroken;
