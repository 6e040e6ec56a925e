//! What each name in an expression stands for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use common::Encoding;
use common::diagnostic::{Diagnostic, Diagnostics, Span};
use itertools::Itertools;

use crate::contract::{AxisId, FieldId, Geometry, Term, Unit};
use crate::syntax::ast::{Clause, Expr, Form, Keyword};
use crate::syntax::repeated_clause;

#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Axis(AxisId),
    Field(FieldId),
    /// A vector field, which is used through its components.
    Vector,
    Map(Arc<Term>, Unit, Encoding),
    Geometry(AxisId, Geometry),
    Let(&'a Expr),
    Region(&'a Expr),
    /// Its definition has a fault that is already reported.
    Faulty,
}

/// No name hides another. One with two meanings is an error where it is used, so a library's
/// schema and a user's `let` may share a name that no claim needs.
#[derive(Clone, Default)]
pub(super) struct Names<'a>(BTreeMap<String, Vec<(Span, Meaning<'a>)>>);

impl<'a> Names<'a> {
    pub fn define(&mut self, name: &str, at: &Span, meaning: Meaning<'a>) {
        self.0.entry(name.to_owned()).or_default().push((at.clone(), meaning));
    }

    /// Defines the `let`s and regions of one block, and reports any name that it has twice.
    pub fn define_all(
        &mut self,
        block: impl IntoIterator<Item = &'a Clause>,
        diagnostics: &mut Diagnostics,
    ) {
        use Keyword::*;
        let mut seen = HashMap::new();
        for clause in block {
            let meaning = match (clause.keyword, &clause.form) {
                (Let, Form::Definition(_, value)) => Some(Meaning::Let(value)),
                (Region, Form::Definition(_, value)) => Some(Meaning::Region(value)),
                (Let | Region, _) | (For, Form::Faulty(_)) => Some(Meaning::Faulty),
                (Time | Axis | Field | Input | Map | For, _) => None,
                _ => continue,
            };
            let Some(name) = clause.name() else { continue };
            match (seen.insert(name.text(), name), meaning) {
                (Some(first), _) => diagnostics.push(defined_twice(first, name)),
                (None, Some(meaning)) => self.define(name.text(), name, meaning),
                (None, None) => {}
            }
        }
    }

    pub fn meanings(&self, name: &str) -> &[(Span, Meaning<'a>)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

pub(super) fn defined_twice(first: &Span, second: &Span) -> Diagnostic {
    Diagnostic::error("defined-twice", format!("`{}` is defined twice", second.quote()))
        .at(second, "again here")
        .at(first, "first here")
        .help("rename or remove one of them")
}

/// Reports each of these clauses that a block has more than once.
pub(super) fn at_most_once(block: &Clause, keywords: &[Keyword], diagnostics: &mut Diagnostics) {
    for &keyword in keywords {
        let mut clauses =
            block.all(keyword).filter(|clause| !matches!(clause.form, Form::Faulty(_)));
        if let (Some(first), Some(second)) = (clauses.next(), clauses.next()) {
            let what = match keyword {
                Keyword::Sentence => "sentence".to_owned(),
                _ => format!("`{}` clause", keyword.word()),
            };
            let title = format!("a {} has only one {what}", block.keyword.word());
            diagnostics.push(repeated_clause(title, &first.span, &second.span));
        }
    }
}

pub(super) fn missing_clause(block: &Clause, keyword: Keyword) -> Diagnostic {
    let title = format!("this {} has no `{}` clause", block.keyword.word(), keyword.word());
    Diagnostic::error("missing-clause", title)
        .at(&block.span, format!("needs `{}`", keyword.word()))
        .help(format!("add a line like `{}`", keyword.example()))
}

/// Refuses a list that has a name twice.
pub(super) fn distinct<'a>(names: impl Iterator<Item = &'a Span>) -> Result<(), Diagnostic> {
    let twins = names.array_combinations().find(|[a, b]| a.text() == b.text());
    twins.map_or(Ok(()), |[first, second]| Err(defined_twice(first, second)))
}
