//! Texts that are checked together, and the names in them.

use std::collections::HashMap;
use std::sync::Arc;

use common::diagnostic::{Diagnostics, SourceText, Span};
use itertools::Itertools;

use crate::check::{Namespace, Regrid, Scope, Setting};
use crate::contract::names_object;
use crate::syntax::ast::{Clause, Keyword};

pub struct Project {
    pub(super) namespace: Namespace,
    /// How a study changes the grids, by the name of the object.
    grids: HashMap<String, Regrid>,
    /// The faults that concern no one object.
    pub faults: Diagnostics,
}

impl Project {
    pub fn new(sources: &[Arc<SourceText>], grids: HashMap<String, Regrid>) -> Self {
        let mut faults = Diagnostics::default();
        Self { namespace: Namespace::new(sources, &mut faults), grids, faults }
    }

    pub fn objects(&self) -> Vec<&str> {
        self.namespace.object_names().collect()
    }

    /// The faults of one object and of the claims on it.
    pub fn check(&self, object: &str) -> Diagnostics {
        let mut faults = Diagnostics::default();
        let name = SourceText::new("", object).span(0..object.len());
        let _ = self.namespace.check_object(&name, &self.setting(object), &mut faults);
        faults
    }

    /// Where the name at a place is defined. Lineages may each have their own definition.
    pub fn definitions(&self, at: &Span) -> Vec<Span> {
        let word = word_at(at);
        let mut found = vec![];
        if self.namespace.clauses_at(at).last().is_some_and(|it| it.keyword == Keyword::Object) {
            let (family, lineage) = word.text().split_once('.').unzip();
            let schemas =
                self.namespace.clauses().iter().filter(|it| it.keyword == Keyword::Schema);
            for (schema, name) in schemas.filter_map(|it| Some((it, it.name()?))) {
                let lineages = schema.all(Keyword::Lineage).filter_map(Clause::name);
                match family == Some(name.text()) {
                    true => found.extend(lineages.filter(|it| Some(it.text()) == lineage).cloned()),
                    false => {
                        found.extend(names_object(word.text(), name.text()).then(|| name.clone()))
                    }
                }
            }
            return found;
        }
        for scope in self.scopes(at) {
            found.extend(scope.names().filter(|it| it.0 == word.text()).map(|it| it.2.clone()));
        }
        found.into_iter().unique_by(|it| (it.source.name.clone(), it.start)).collect()
    }

    /// One for each object that a place concerns.
    pub(super) fn scopes(&self, at: &Span) -> impl Iterator<Item = Scope<'_>> {
        let objects = self.namespace.objects_at(at).into_iter();
        objects.filter_map(|object| self.namespace.scope(object, &self.setting(object), at))
    }

    fn setting(&self, object: &str) -> Setting<'static> {
        Setting { regrid: self.grids.get(object).cloned().unwrap_or_default(), datasets: None }
    }
}

/// The name that a place touches, such as `v.x`. In `1.5m` it is `m`.
pub(super) fn word_at(at: &Span) -> Span {
    let is_letter = |c: char| c.is_alphanumeric() || "_.°".contains(c);
    let (before, after) = at.source.text.split_at(at.start);
    let run = &before[before.trim_end_matches(is_letter).len()..];
    let run = run.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = after.len() - after.trim_start_matches(is_letter).len();
    at.source.span(at.start - run.len()..at.start + rest)
}
