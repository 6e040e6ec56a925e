//! Finds where clauses and blocks start and end, without recursion.
//! The size limits are enforced here, before anything recursive sees the text.

use std::ops::Range;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, SourceText, Span};
use pest::Parser;

use super::ast::Keyword;
use super::grammar::{Grammar, Rule};
use super::keyword::Block;
use super::mistake;

const MOST_BYTES: usize = 4 << 20;
const MOST_NESTING: usize = 100;
const MOST_TOKENS: usize = 4_000;

/// One line of the outline: a clause, a comment, or a clause with a comment after it.
#[derive(Default)]
pub(super) struct Entry {
    pub clause: Option<Span>,
    /// The clause's fault is already reported.
    pub faulty: bool,
    pub comment: Option<Span>,
    pub after_blank_line: bool,
    pub body: Option<Vec<Entry>>,
    pub end_of_body: usize,
}

type Token = (Rule, Range<usize>);

/// What a block starts with.
enum Opening {
    File,
    Brace(Span),
    /// A schema or claim that lacks its `{`, and is read by its indentation as in Python.
    Indent,
}

pub(super) fn outline(source: &Arc<SourceText>, diagnostics: &mut Diagnostics) -> Vec<Entry> {
    if source.text.len() > MOST_BYTES {
        diagnostics.push(
            Diagnostic::error("file-too-large", format!("{} is too large", source.name))
                .note(format!("A .claim file may hold {} MiB at most.", MOST_BYTES >> 20))
                .help("split it; all the files of a study share one namespace"),
        );
        return vec![];
    }
    let tokens = tokens(&source.text);
    if let Some(brace) = too_deep(&tokens, Rule::open_block, Rule::close_block) {
        diagnostics.push(
            Diagnostic::error("too-deep", "these blocks are nested too deeply")
                .at(&source.span(brace), format!("the limit is {MOST_NESTING} open braces"))
                .help("close each block with `}`; only a lineage stands inside another block"),
        );
        return vec![];
    }
    Outliner { source, tokens, next: 0, diagnostics }.block(Opening::File)
}

/// The first token at which more brackets of one kind are open than the limit allows.
fn too_deep(tokens: &[Token], opens: Rule, closes: Rule) -> Option<Range<usize>> {
    let mut depth = 0_usize;
    tokens.iter().find_map(|(rule, range)| {
        depth = (depth + usize::from(*rule == opens)).saturating_sub(usize::from(*rule == closes));
        (depth > MOST_NESTING).then(|| range.clone())
    })
}

fn tokens(text: &str) -> Vec<Token> {
    let all = Grammar::parse(Rule::tokens, text).expect("every character is some token");
    let pairs = all.flat_map(|all| all.into_inner()).filter(|pair| pair.as_rule() != Rule::EOI);
    pairs.map(|pair| (pair.as_rule(), pair.as_span().start()..pair.as_span().end())).collect()
}

/// Refuses a text that is too long or too deep to be parsed as one clause.
pub(super) fn within_limits(text: &Span) -> Result<(), Diagnostic> {
    let mut tokens = tokens(text.text());
    tokens.retain(|(rule, _)| !matches!(rule, Rule::newline | Rule::comment));
    tokens.truncate(MOST_TOKENS + 1);
    if let Some(bracket) = too_deep(&tokens, Rule::open, Rule::close) {
        return Err(Diagnostic::error("too-deep", "this clause is nested too deeply")
            .at(&text.part(bracket), format!("the limit is {MOST_NESTING} open brackets"))
            .help("name the inner parts with `let`"));
    }
    if let Some((_, extra)) = tokens.into_iter().nth(MOST_TOKENS) {
        return Err(Diagnostic::error("too-long", "this clause is too long")
            .at(&text.part(extra), format!("the limit is {MOST_TOKENS} names, numbers and signs"))
            .help("a reduction such as `mean` or `integral` can replace a long chain of terms"));
    }
    Ok(())
}

struct Outliner<'a> {
    source: &'a Arc<SourceText>,
    tokens: Vec<Token>,
    next: usize,
    diagnostics: &'a mut Diagnostics,
}

impl Outliner<'_> {
    fn span(&self, token: usize) -> Span {
        self.source.span(self.tokens[token].1.clone())
    }

    fn rule(&self, token: usize) -> Option<Rule> {
        self.tokens.get(token).map(|(rule, _)| *rule)
    }

    fn block(&mut self, opening: Opening) -> Vec<Entry> {
        let inner = !matches!(opening, Opening::File);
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
                    let comment = Some(span);
                    entries.push(Entry { comment, after_blank_line, ..Default::default() });
                    self.next += 1;
                }
                (Rule::open_block, Some(last)) => {
                    self.next += 1;
                    last.body = Some(self.block(Opening::Brace(span)));
                    last.end_of_body = self.end_of_block();
                }
                (Rule::close_block, _) if inner => {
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
                _ if inner && self.starts_top_level_block() => break,
                _ if matches!(opening, Opening::Indent) && self.starts_top_level_name() => break,
                _ if let Some(keyword) = self.lacks_brace() => {
                    entries.push(Entry { after_blank_line, ..self.indented_block(keyword) })
                }
                _ => entries.push(Entry { after_blank_line, ..self.clause() }),
            }
            line_breaks = if rule == Rule::newline { line_breaks + 1 } else { 0 };
        }
        if let Opening::Brace(opened) = opening {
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
            || self.lacks_brace().is_some()
    }

    fn starts_top_level_name(&self) -> bool {
        let word = self.span(self.next);
        matches!(word.text(), "region" | "let" | "use")
            && self.source.text[..word.start].ends_with('\n')
    }

    /// The keyword, if this line is `claim NAME` or `schema NAME:` with no `{` to follow.
    fn lacks_brace(&self) -> Option<Keyword> {
        let word = self.span(self.next);
        let keyword = [Keyword::Schema, Keyword::Claim]
            .into_iter()
            .find(|known| known.word() == word.text())?;
        let is_break = |at: &usize| matches!(self.rule(*at), Some(Rule::newline | Rule::comment));
        let colon = self.rule(self.next + 2).is_some() && self.span(self.next + 2).text() == ":";
        let end = self.next + 2 + usize::from(colon);
        let following = (end..self.tokens.len()).find(|at| !is_break(at));
        let lacks = self.rule(self.next + 1) == Some(Rule::word)
            && is_break(&end)
            && following.is_none_or(|at| self.rule(at) != Some(Rule::open_block));
        lacks.then_some(keyword)
    }

    fn indented_block(&mut self, keyword: Keyword) -> Entry {
        let header = self.clause();
        self.diagnostics
            .push_all(header.clause.iter().map(|at| mistake::misplaced_block(at, keyword)));
        let body = Some(self.block(Opening::Indent));
        Entry { faulty: true, body, end_of_body: self.end_of_block(), ..header }
    }

    /// Where the block ends that has just been read. With no `}`, it reaches to whatever follows.
    fn end_of_block(&self) -> usize {
        match (&self.tokens[self.next - 1], self.tokens.get(self.next)) {
            ((Rule::close_block, brace), _) => brace.end,
            (_, next) => next.map_or(self.source.text.len(), |(_, next)| next.start - 1),
        }
    }

    /// A clause ends with its line, unless a bracket is open.
    fn clause(&mut self) -> Entry {
        let first = self.next;
        let mut open: Vec<usize> = vec![];
        let mut open_string = None;
        while let Some(rule) = self.rule(self.next).filter(|_| open_string.is_none()) {
            match rule {
                Rule::open_block | Rule::close_block => break,
                Rule::newline | Rule::comment if open.is_empty() => break,
                Rule::newline if self.starts_clause(self.next + 1) => break,
                Rule::open => open.push(self.next),
                Rule::close => drop(open.pop()),
                Rule::open_string => open_string = Some(self.span(self.next)),
                _ => {}
            }
            self.next += 1;
        }
        let fault = match (within_limits(&self.since(first)), open_string, open.first()) {
            (Err(fault), ..) => Some(fault),
            (_, Some(string), _) => Some(self.unclosed_string(&string)),
            (_, _, Some(&bracket)) => Some(self.unclosed_bracket(bracket)),
            _ => None,
        };
        let faulty = fault.map(|fault| self.diagnostics.push(fault)).is_some();
        Entry { clause: Some(self.since(first)), faulty, ..Entry::default() }
    }

    fn since(&self, first: usize) -> Span {
        self.span(first).to(&self.span(self.next - 1))
    }

    /// Whether a line reads as a clause, and so cannot go on with an open bracket's expression.
    fn starts_clause(&self, at: usize) -> bool {
        let (Some(Rule::word), Some(rule)) = (self.rule(at), self.rule(at + 1)) else {
            return false;
        };
        let (word, next) = (self.span(at), self.span(at + 1));
        let begins_value = match rule {
            Rule::word => {
                next.text().starts_with(char::is_alphanumeric)
                    && !["and", "or", "in"].contains(&next.text())
            }
            Rule::open => matches!(word.text(), "focal" | "coordinate") && word.end < next.start,
            rule => rule == Rule::string,
        };
        let mut keywords =
            [Block::File, Block::Schema, Block::Claim].into_iter().flat_map(Block::keywords);
        begins_value && keywords.any(|known| known.word() == word.text())
    }

    fn unclosed_bracket(&self, bracket: usize) -> Diagnostic {
        Diagnostic::error("unclosed-bracket", "this bracket is never closed")
            .at(&self.span(bracket), "opened here")
            .help("close it; while a bracket is open, the clause runs on over the next lines")
    }

    /// If a later line ends with the missing quote, reading goes on after that.
    fn unclosed_string(&mut self, string: &Span) -> Diagnostic {
        let decides = |&at: &usize| match self.tokens[at].0 {
            Rule::string => self.span(at).text() != "\"\"",
            rule => matches!(rule, Rule::open_string | Rule::open_block | Rule::close_block),
        };
        let end = (self.next..self.tokens.len()).find(decides);
        let fault = |title: &str| {
            Diagnostic::error("unclosed-string", title).at(&string.part(0..1), "opened here")
        };
        match end.filter(|&at| self.span(at).text().trim_end() == "\"") {
            Some(end) => {
                self.next = end + 1;
                fault("this string runs over several lines")
                    .help("write it on one line; a claim may have many `assume` clauses")
            }
            None => fault("this string is never closed")
                .help("end it with a straight `\"` on the same line"),
        }
    }
}
