//! What may be typed at a place. It goes by the words before it, so the line need not parse.

use common::diagnostic::Span;
use itertools::Itertools;

use super::project::{Project, word_at};
use crate::check::{FUNCTIONS, NameKind, STANDARDS, function_name};
use crate::contract::{Metric, Unit, family_of};
use crate::registry;
use crate::syntax::Block;
use crate::syntax::ast::Keyword;

/// Any other prefix may be typed too.
const PREFIXED_UNITS: [&str; 9] = ["kg", "km", "cm", "mm", "ms", "hPa", "kPa", "MPa", "kN"];

const IN_EXPRESSIONS: &str = "and or not in last nearest linear over window else inf pi";

#[derive(Clone, Copy)]
pub enum CompletionKind {
    Clause,
    Object,
    Function,
    Unit,
    Axis,
    Field,
    Region,
    Let,
    Word,
}

pub struct Completion {
    pub word: String,
    pub kind: CompletionKind,
    /// An example of its use, and what it means.
    pub help: Option<(&'static str, &'static str)>,
}

fn words<'a>(kind: CompletionKind, words: impl IntoIterator<Item = &'a str>) -> Vec<Completion> {
    words.into_iter().map(|word| Completion { word: word.to_owned(), kind, help: None }).collect()
}

fn with_help(word: &str, kind: CompletionKind, help: (&'static str, &'static str)) -> Completion {
    Completion { word: word.to_owned(), kind, help: Some(help) }
}

impl Project {
    /// With the word that a completion replaces.
    pub fn completions(&self, at: &Span) -> (Span, Vec<Completion>) {
        let word = word_at(at);
        let found = self.candidates(&word).into_iter().unique_by(|it| it.word.clone()).collect();
        (word, found)
    }

    fn candidates(&self, word: &Span) -> Vec<Completion> {
        use CompletionKind::*;
        let at = word.part(0..0);
        let line = word.source.line_at(word.start);
        let before = &word.source.text[line.start..word.start];
        let outside_strings = before.split('"').step_by(2);
        if before.matches('"').count() % 2 == 1
            || outside_strings.into_iter().any(|it| it.contains('#'))
        {
            return vec![];
        }
        let (before, path) =
            (before.rsplit('{').next().unwrap_or_default(), self.namespace.clauses_at(&at));
        let runs_on =
            path.last().is_some_and(|it| it.span.start < line.start && it.span.holds(&at));
        let functions = |all: &'static [(&'static str, &'static str)]| {
            all.iter().map(|&help| with_help(function_name(help.0), Function, help)).collect_vec()
        };
        let is_nested = before.matches('(').count() > before.matches(')').count();
        match before.split_whitespace().collect_vec()[..] {
            [] if !runs_on => {
                let opened = path.iter().filter(|it| it.span.end < at.start);
                let block = opened.filter_map(|it| it.keyword.opens()).next_back();
                let known = block.unwrap_or(Block::File).keywords().iter();
                let known = known.filter(|&&it| it != Keyword::Sentence);
                known.map(|it| with_help(it.word(), Clause, (it.example(), it.meaning()))).collect()
            }
            ["use", ..] => words(Object, registry::names()),
            ["object", ..] => {
                words(Object, self.objects().into_iter().flat_map(|it| [family_of(it), it]))
            }
            ["accuracy"] => words(Word, Metric::ALL.map(Metric::name)),
            ["mask"] => words(Word, ["keep", "drop"]),
            ["stratum"] => words(Word, ["by", "lineage"]),
            ["complements", ..] if !before.contains('=') => words(Word, ["below", "above"]),
            ["axis" | "time", _, "="] => words(Function, ["cells", "nodes", "points", "items"]),
            ["axis" | "time", .., last] if last.ends_with(')') && !is_nested => {
                words(Word, ["periodic", "given", "stored"])
            }
            ["evidence", ..] if !is_nested => functions(&STANDARDS),
            ["evidence", ..] if before.trim_end().ends_with(',') => {
                words(Word, ["confidence", "scale", "reweight", "joint"])
            }
            ["assume" | "not_applicable" | "file" | "stratum", ..] => vec![],
            [
                "schema" | "claim" | "lineage" | "let" | "region" | "for" | "axis" | "time"
                | "field" | "input" | "map",
            ] => vec![],
            _ if expects_unit(before) => words(Unit, units()),
            _ => {
                let mut found = vec![];
                for scope in self.scopes(&at) {
                    found.extend(
                        scope.names().flat_map(|(name, kind, _)| words(kind.into(), [name])),
                    );
                }
                found.extend(functions(&FUNCTIONS));
                found.extend(words(Word, IN_EXPRESSIONS.split(' ')));
                found
            }
        }
    }
}

fn units() -> impl Iterator<Item = &'static str> {
    Unit::symbols().chain(PREFIXED_UNITS)
}

/// After a number or a colon, or in the midst of a unit that follows one, as in `9 m/`.
fn expects_unit(before: &str) -> bool {
    let stem = before.trim_end_matches(|c: char| c.is_alphabetic() || "/*".contains(c));
    let is_symbol = |text: &str| text.is_empty() || text.starts_with(char::is_alphabetic);
    let last = stem.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
    let follows_number = last.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    is_symbol(&before[stem.len()..]) && (follows_number || stem.trim_end().ends_with(':'))
}

impl From<NameKind> for CompletionKind {
    fn from(kind: NameKind) -> Self {
        match kind {
            NameKind::Axis => Self::Axis,
            NameKind::Field => Self::Field,
            NameKind::Region => Self::Region,
            NameKind::Let => Self::Let,
        }
    }
}
