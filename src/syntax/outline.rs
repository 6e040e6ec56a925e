//! Finds where clauses and blocks start and end, without recursion.
//! The size limits are enforced here, before anything recursive sees the text.

use std::sync::Arc;

use pest::Parser;

use super::{Grammar, Rule};
use crate::diagnostic::{Diagnostic, Diagnostics, Source, Span};

const MOST_BYTES: usize = 4 << 20;
const MOST_NESTING: usize = 100;
const MOST_TOKENS: usize = 4_000;
const MOST_BLOCKS: usize = 8;
/// Finding an unclosed bracket looks far ahead, so a file full of them is given up on.
const MOST_UNCLOSED: usize = 100;

/// One line of the outline: a clause, a comment, or a clause with a comment after it.
#[derive(Default)]
pub(super) struct Entry {
    pub clause: Option<Span>,
    /// The clause's fault is already reported.
    pub faulty: bool,
    pub comment: Option<Span>,
    pub after_blank_line: bool,
    pub body: Option<Vec<Entry>>,
}

type Token = (Rule, std::ops::Range<usize>);

pub(super) fn outline(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Vec<Entry> {
    if source.text.len() > MOST_BYTES {
        diagnostics.push(
            Diagnostic::error("file-too-large", format!("{} is too large", source.name))
                .note(format!("A .claim file may hold {} MiB at most.", MOST_BYTES >> 20))
                .help("split it; all the files of a study share one namespace"),
        );
        return vec![];
    }
    let tokens = tokens(&source.text);
    let mut reader = Reader { source, tokens, next: 0, unclosed: 0, diagnostics };
    reader.block(0, None)
}

fn tokens(text: &str) -> Vec<Token> {
    let pairs = Grammar::parse(Rule::tokens, text).expect("every character is some token");
    let token = |pair: pest::iterators::Pair<Rule>| {
        (pair.as_rule(), pair.as_span().start()..pair.as_span().end())
    };
    pairs
        .flat_map(|all| all.into_inner())
        .map(token)
        .filter(|(rule, _)| *rule != Rule::EOI)
        .collect()
}

/// Refuses a text that is too long or too deep to be parsed as one clause.
pub(super) fn within_limits(text: &Span) -> Result<(), Diagnostic> {
    let (mut depth, mut length) = (0_usize, 0);
    for (rule, range) in tokens(text.text()) {
        depth = depth.saturating_add_signed(nesting_change(rule));
        length += usize::from(!matches!(rule, Rule::newline | Rule::comment));
        if depth > MOST_NESTING {
            return Err(Diagnostic::error("too-deep", "this clause is nested too deeply")
                .at(&text.part(range), format!("the limit is {MOST_NESTING} open brackets"))
                .help("name the inner parts with `let`"));
        }
        if length > MOST_TOKENS {
            return Err(Diagnostic::error("too-long", "this clause is too long")
                .at(
                    &text.part(range),
                    format!("the limit is {MOST_TOKENS} names, numbers and signs"),
                )
                .help(
                    "a reduction such as `mean` or `integral` can replace a long chain of terms",
                ));
        }
    }
    Ok(())
}

fn nesting_change(rule: Rule) -> isize {
    isize::from(rule == Rule::open) - isize::from(rule == Rule::close)
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    tokens: Vec<Token>,
    next: usize,
    unclosed: usize,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn span(&self, token: usize) -> Span {
        self.source.span(self.tokens[token].1.clone())
    }

    fn rule(&self, token: usize) -> Option<Rule> {
        self.tokens.get(token).map(|(rule, _)| *rule)
    }

    fn block(&mut self, depth: usize, opened: Option<Span>) -> Vec<Entry> {
        let mut entries: Vec<Entry> = vec![];
        let mut line_breaks = 0;
        while let Some(rule) = self.rule(self.next) {
            let (span, after_blank_line) = (self.span(self.next), line_breaks > 1);
            let waiting =
                entries.last_mut().filter(|last| last.clause.is_some() && last.body.is_none());
            match (rule, waiting) {
                (Rule::newline, _) => self.next += 1,
                (Rule::comment, Some(last)) if line_breaks == 0 => {
                    last.comment = Some(span);
                    self.next += 1;
                }
                (Rule::comment, _) => {
                    entries.push(Entry {
                        comment: Some(span),
                        after_blank_line,
                        ..Entry::default()
                    });
                    self.next += 1;
                }
                (Rule::open_block, Some(last)) if depth < MOST_BLOCKS => {
                    self.next += 1;
                    last.body = Some(self.block(depth + 1, Some(span)));
                }
                (Rule::close_block, _) if opened.is_some() => {
                    self.next += 1;
                    return entries;
                }
                (Rule::open_block | Rule::close_block, _) => {
                    self.diagnostics.push(
                        Diagnostic::error("stray-brace", format!("unexpected `{}`", span.text()))
                            .at(&span, "belongs to no schema, claim or lineage")
                            .help("a block looks like `claim NAME { … }`"),
                    );
                    self.next += 1;
                }
                // A schema or claim cannot stand inside a block, so that block lacks its end.
                _ if opened.is_some() && self.starts_top_level_block() => break,
                _ => entries.push(Entry { after_blank_line, ..self.clause() }),
            }
            line_breaks = if rule == Rule::newline { line_breaks + 1 } else { 0 };
        }
        if let Some(opened) = opened {
            self.diagnostics.push(
                Diagnostic::error("unclosed-block", "this block is never closed")
                    .at(&opened, "opened here")
                    .help("add `}` after its last clause"),
            );
        }
        entries
    }

    fn starts_top_level_block(&self) -> bool {
        matches!(self.span(self.next).text(), "schema" | "claim")
            && self.rule(self.next + 2) == Some(Rule::open_block)
    }

    /// A clause ends with its line, unless a bracket is open.
    fn clause(&mut self) -> Entry {
        let first = self.next;
        let mut open: Vec<usize> = vec![];
        while let Some(rule) = self.rule(self.next) {
            match rule {
                Rule::open_block | Rule::close_block => break,
                Rule::newline | Rule::comment if open.is_empty() => break,
                Rule::open => open.push(self.next),
                Rule::close => drop(open.pop()),
                _ => {}
            }
            self.next += 1;
        }
        if let Some(&bracket) = open.first() {
            self.diagnostics.push(
                Diagnostic::error("unclosed-bracket", "this bracket is never closed")
                    .at(&self.span(bracket), "opened here")
                    .help(
                        "close it; while a bracket is open, the clause runs on over the next lines",
                    ),
            );
            self.unclosed += 1;
            if self.unclosed < MOST_UNCLOSED {
                let line_end =
                    (bracket..self.next).find(|&at| self.rule(at) == Some(Rule::newline));
                self.next = line_end.unwrap_or(self.next);
            }
        }
        let clause = self.span(first).to(&self.span(self.next - 1));
        let faulty = !open.is_empty() || self.diagnostics.keep(within_limits(&clause)).is_err();
        Entry { clause: Some(clause), faulty, ..Entry::default() }
    }
}
