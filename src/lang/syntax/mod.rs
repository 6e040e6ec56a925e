//! Text to syntax. Nothing here knows what a name means.

pub mod ast;
mod clause;
mod expression;
mod format;
mod keyword;
mod mistake;
mod outline;
mod slip;

use std::sync::Arc;

use ast::Clause;
pub use clause::{parse_grid, parse_layout};
use common::diagnostic::{Diagnostic, Diagnostics, SourceText, Span};
pub use format::{format, on_one_line};
use keyword::BlockKind;
use outline::OutlineEntry;
use pest::Parser;
use pest::iterators::Pairs;

use crate::stack::with_deep_stack;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../../grammar/claim.pest"]
    pub(super) struct Grammar;
}
use grammar::{Grammar, Rule};

/// Parses a file. A faulty clause is reported and left as [`ast::Form::Faulty`].
pub fn parse(source: &Arc<SourceText>, diagnostics: &mut Diagnostics) -> Vec<Clause> {
    let entries = outline::outline(source, diagnostics);
    with_deep_stack(|| clauses(&entries, BlockKind::File, diagnostics))
}

fn clauses(
    entries: &[OutlineEntry],
    block: BlockKind,
    diagnostics: &mut Diagnostics,
) -> Vec<Clause> {
    entries.iter().filter_map(|entry| clause::parse(entry, block, diagnostics)).collect()
}

/// The parts of `text` according to `rule`; `example` shows the right form if it does not fit.
fn parts<'a>(rule: Rule, text: &'a Span, example: &str) -> Result<Pairs<'a, Rule>, Diagnostic> {
    match Grammar::parse(rule, text.text()) {
        Ok(mut pairs) => Ok(pairs.next().expect("a rule that matches gives one pair").into_inner()),
        Err(error) => Err(mistake::explain(&error, text, example)),
    }
}
