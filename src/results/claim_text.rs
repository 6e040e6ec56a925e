//! The text of each claim, as its author wrote it.

use std::collections::HashMap;

use common::diagnostic::{Diagnostics, Span};
use lang::contract::Contract;
use lang::syntax::ast::Clause;
use lang::syntax::{self};

/// The top-level clauses of each file, by its name. A file is parsed once.
#[derive(Default)]
pub(super) struct ClaimTexts(HashMap<String, Vec<Span>>);

impl ClaimTexts {
    pub fn of(&mut self, contract: &Contract) -> Option<&str> {
        let Span { source, start, .. } = &contract.coordinate.span;
        let clauses = self.0.entry(source.name.clone()).or_insert_with(|| {
            let clauses = syntax::parse(source, &mut Diagnostics::default());
            clauses.iter().map(with_body).collect()
        });
        clauses.iter().find(|clause| (clause.start..clause.end).contains(start)).map(Span::text)
    }
}

/// A block's own span is only its head. This runs on to its closing brace.
fn with_body(clause: &Clause) -> Span {
    let source = &clause.span.source;
    let mut end = clause.body.last().unwrap_or(clause).span.end;
    if !clause.body.is_empty() {
        for line in source.text[end..].split_inclusive('\n') {
            let brace = line.split('#').next().and_then(|code| code.find('}'));
            end += brace.map_or(line.len(), |at| at + 1);
            if brace.is_some() {
                break;
            }
        }
    }
    source.span(clause.span.start..end)
}
