//! Lays a file out in the one layout. Words, their order and comments stay as they are.

use std::sync::Arc;

use common::diagnostic::{Diagnostics, Reported, SourceText, Span};
use pest::iterators::Pair;

use super::ast::{Clause, Keyword};
use super::clause::{clause, clauses, parts};
use super::grammar::Rule;
use super::keyword::Block;
use super::outline::{Entry, outline};
use crate::stack::with_deep_stack;

const INDENT: &str = "  ";
const WIDTH: usize = 100;
/// In a claim, values line up after the longest common keyword, `complements`.
const KEYWORD_WIDTH: usize = 11;

/// A file with a syntax error is not formatted.
pub fn format(source: &Arc<SourceText>, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let mut found = Diagnostics::default();
    let entries = outline(source, &mut found);
    with_deep_stack(|| clauses(&entries, Block::File, &mut found));
    if found.gate().is_err() {
        diagnostics.absorb(found);
        return Err(Reported);
    }
    let lines = with_deep_stack(|| block(&entries, Block::File, 0));
    Ok(lines.into_iter().map(|line| line + "\n").collect())
}

/// An expression in the one layout, without its line breaks and comments.
pub fn on_one_line(expression: &Span) -> String {
    with_deep_stack(|| join("", &words(Rule::expression_clause, expression), |_| None))
}

fn block(entries: &[Entry], kind: Block, depth: usize) -> Vec<String> {
    let mut lines: Vec<String> = vec![];
    let mut previous: Option<&Entry> = None;
    for entry in entries {
        // Schemas and claims stand apart, each with the comment above it.
        let apart = |previous: &Entry| {
            depth == 0
                && (previous.body.is_some() || entry.body.is_some() && previous.clause.is_some())
        };
        if previous.is_some_and(|previous| entry.after_blank_line || apart(previous)) {
            lines.push(String::new());
        }
        lines.extend(self::entry(entry, kind, depth));
        previous = Some(entry);
    }
    lines
}

fn entry(entry: &Entry, kind: Block, depth: usize) -> Vec<String> {
    let indent = INDENT.repeat(depth);
    let comment = entry.comment.as_ref().map(|comment| comment.text().trim_end());
    let Some(parsed) = clause(entry, kind, &mut Diagnostics::default()) else {
        return vec![format!("{indent}{}", comment.unwrap_or_default())];
    };
    let head = clause_text(&parsed, kind, &indent);
    let (Some(inner), Some(body)) = (parsed.keyword.opens(), &entry.body) else {
        return vec![comment.map_or(head.clone(), |comment| format!("{head}  {comment}"))];
    };
    let comment = comment.map(|comment| format!("{indent}{INDENT}{comment}"));
    let lines: Vec<_> = comment.into_iter().chain(block(body, inner, depth + 1)).collect();
    match lines.as_slice() {
        [only]
            if inner == Block::Lineage
                && !only.contains(['#', '\n'])
                && head.len() + only.len() < WIDTH =>
        {
            vec![format!("{head} {{ {} }}", only.trim_start())]
        }
        _ => {
            [format!("{head} {{")].into_iter().chain(lines).chain([format!("{indent}}}")]).collect()
        }
    }
}

/// On one line if it fits and holds no comment, or else broken where its author broke it.
fn clause_text(clause: &Clause, kind: Block, indent: &str) -> String {
    let keyword = clause.keyword.word();
    let head = match clause.keyword {
        Keyword::Sentence | Keyword::Windows => format!("{indent}{keyword}"),
        _ if kind == Block::Claim => format!("{indent}{keyword:KEYWORD_WIDTH$} "),
        _ => format!("{indent}{keyword} "),
    };
    let rest = clause.span.part(keyword.len()..clause.span.text().len());
    let words = words(clause.keyword.rule(), &rest);
    let gaps = || words.windows(2).map(|pair| gap(&rest, pair));
    let one_line = join(&head, &words, |_| None);
    if one_line.chars().count() <= WIDTH && !gaps().any(|gap| gap.contains('#')) {
        return one_line;
    }
    let margin = " ".repeat(head.len() + INDENT.len());
    join(&head, &words, |pair| {
        let (end_of_line, below) = gap(&rest, pair).split_once('\n')?;
        let comments = below.lines().map(str::trim).filter(|line| !line.is_empty());
        let trailing = if end_of_line.trim().is_empty() { "" } else { "  " };
        let comments: String = comments.map(|comment| format!("{margin}{comment}\n")).collect();
        Some(format!("{trailing}{}\n{comments}{margin}", end_of_line.trim()))
    })
}

/// What was written between two words.
fn gap<'a>(text: &'a Span, pair: &[Pair<Rule>]) -> &'a str {
    &text.text()[pair[0].as_span().end()..pair[1].as_span().start()]
}

/// The smallest parts of a text, in order. A quantity or a unit counts as one.
fn words(rule: Rule, text: &Span) -> Vec<Pair<'_, Rule>> {
    fn split(pair: Pair<Rule>) -> Vec<Pair<Rule>> {
        match pair.as_rule() {
            Rule::EOI => vec![],
            Rule::quantity | Rule::unit => vec![pair],
            _ if pair.clone().into_inner().next().is_none() => vec![pair],
            _ => pair.into_inner().flat_map(split).collect(),
        }
    }
    parts(rule, text, "").into_iter().flatten().flat_map(split).collect()
}

fn join(
    head: &str,
    words: &[Pair<Rule>],
    line_break: impl Fn(&[Pair<Rule>]) -> Option<String>,
) -> String {
    let mut text = head.to_owned();
    for (index, word) in words.iter().enumerate() {
        if let Some(pair) = index.checked_sub(1).map(|previous| &words[previous..=index]) {
            text += &line_break(pair)
                .unwrap_or_else(|| if is_spaced(&words[..=index]) { " " } else { "" }.to_owned());
        }
        text += &spelling(word);
    }
    text
}

fn spelling(word: &Pair<Rule>) -> String {
    match number_and_unit(word) {
        Some((number, "%")) => format!("{number}%"),
        Some((number, unit)) => format!("{number} {unit}"),
        None => word.as_str().to_owned(),
    }
}

fn number_and_unit<'a>(word: &Pair<'a, Rule>) -> Option<(&'a str, &'a str)> {
    let mut parts = word.clone().into_inner().filter(|_| word.as_rule() == Rule::quantity);
    Some((parts.next()?.as_str(), parts.next()?.as_str()))
}

/// Whether a space stands before the last of these words.
fn is_spaced(words: &[Pair<Rule>]) -> bool {
    let back = |steps: usize| words.iter().rev().nth(steps);
    let has_unit = |steps: usize| back(steps).and_then(number_and_unit).is_some();
    match (back(1).map(Pair::as_rule), back(0).map(Pair::as_rule)) {
        // `2 m ^ 2` squares the quantity, and `2 m^2` would square the unit alone.
        (_, Some(Rule::power)) => has_unit(1),
        (Some(Rule::power), _) => has_unit(2),
        (
            Some(Rule::open | Rule::open_round | Rule::open_square | Rule::negate | Rule::positive),
            _,
        ) => false,
        (_, Some(Rule::comma | Rule::colon | Rule::open_round | Rule::open_square)) => false,
        (_, Some(Rule::close | Rule::close_round | Rule::close_square)) => false,
        _ => true,
    }
}
