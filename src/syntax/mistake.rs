//! Puts a parse failure into a scientist's words, and recognises the likely slips.

use itertools::Itertools;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use super::ast::Keyword;
use super::keyword::Block;
use crate::diagnostic::{Diagnostic, Span, offer};

/// What people type or paste, and what to do instead. Longer spellings come first.
const SLIPS: &[(&str, &str)] = &[
    ("**", "write a power as `^`"),
    ("&", "join conditions with `and`"),
    ("|", "join conditions with `or`; an absolute value is `abs(…)`"),
    ("~", "negate a condition with `not`"),
    ("!", "negate a condition with `not`"),
    (";", "put each clause on a line of its own, with no `;`"),
    ("//", "a comment starts with `#`"),
    ("if ", "write a choice as `where(condition, a, b)`"),
    ("≥", "write `>=`"),
    ("≤", "write `<=`"),
    ("≠", "write `!=`"),
    ("−", "write a plain `-`"),
    ("–", "write a plain `-`"),
    ("×", "write `*`"),
    ("·", "write `*`"),
    ("∞", "write `inf`"),
    ("∈", "write `in`"),
    ("²", "write `^2`"),
    ("³", "write `^3`"),
    ("“", "use straight double quotes: \"…\""),
    ("”", "use straight double quotes: \"…\""),
    ("‘", "use straight double quotes: \"…\""),
    ("'", "use straight double quotes: \"…\""),
];

pub(super) fn starts_with_quote(text: &str) -> bool {
    text.starts_with(['"', '\'', '“', '‘'])
}

pub(super) fn explain(error: &Error<Rule>, text: &Span, example: &str) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let (before, rest) = text.text().split_at(at);
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    if rest.starts_with('"') && !rest[1..].contains('"') {
        return Diagnostic::error("unclosed-string", "this string is never closed")
            .at(&text.part(at..at + 1), "opened here")
            .help("end it with a straight `\"` on the same line");
    }

    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let length = match rest.chars().next() {
        Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
        _ if rest.starts_with("**") => 2,
        first => first.map_or(0, char::len_utf8),
    };
    let found = text.part(at..at + length);
    let (title, place) = match found.text() {
        "" => (
            "this clause ends too early".to_owned(),
            text.source.span(found.start.saturating_sub(1)..found.start),
        ),
        _ => (format!("unexpected `{}`", found.quote()), found),
    };
    let mut phrases =
        expected.iter().filter_map(|rule| phrase(*rule, expected)).unique().collect_vec();
    let last = phrases.pop().unwrap_or("something else");
    let wanted = if phrases.is_empty() {
        last.to_owned()
    } else {
        format!("{} or {last}", phrases.join(", "))
    };
    let then = if length == 0 { " after this" } else { "" };
    let help = slip(before, rest).map_or(format!("it should look like `{example}`"), str::to_owned);
    Diagnostic::error("syntax", title).at(&place, format!("expected {wanted}{then}")).help(help)
}

fn slip(before: &str, rest: &str) -> Option<&'static str> {
    let inside_brackets = before.matches('[').count() > before.matches(']').count();
    if rest.starts_with([':', '=']) && before.trim().is_empty() {
        Some("leave this out: a space is all that follows a clause's keyword")
    } else if rest.starts_with(':') && inside_brackets {
        Some("select by value, not by slice: `h[x in [0 m, 1 m]]`")
    } else if rest.starts_with('(')
        && before.ends_with(char::is_alphanumeric)
        && before.contains('.')
        || rest.starts_with('.') && before.ends_with([']', ')'])
    {
        Some("call a function by its plain name, as in `mean(h)`")
    } else if rest.starts_with('/') && before.ends_with('/') {
        slip("", "//")
    } else {
        SLIPS.iter().find(|(typed, _)| rest.starts_with(typed)).map(|(_, help)| *help)
    }
}

/// What a rule of the grammar is called in a message. Optional trimmings go unmentioned.
fn phrase(rule: Rule, all: &[Rule]) -> Option<&'static str> {
    let value = all.contains(&Rule::number) || all.contains(&Rule::expression);
    Some(match rule {
        Rule::number | Rule::expression | Rule::quantity => "a value",
        Rule::name | Rule::path | Rule::string | Rule::open if value => return None,
        Rule::name | Rule::path | Rule::complement => "a name",
        Rule::name_clause | Rule::definition_clause | Rule::object_clause => "a name",
        Rule::string | Rule::text_clause => "text in double quotes",
        Rule::add => "an operator",
        Rule::equals if !all.contains(&Rule::add) => "`=`",
        Rule::comma => "`,`",
        Rule::close | Rule::close_round | Rule::close_square => "a closing bracket",
        Rule::open_round if !all.contains(&Rule::add) => "`(`",
        Rule::no_unit => "a unit",
        Rule::index => "an index",
        Rule::dataset | Rule::layout => "a dataset's path",
        Rule::grid => "`cells`, `nodes` or `points`",
        Rule::kw_stored => "`stored`",
        Rule::kw_periodic => "`periodic`",
        Rule::kw_given => "`given`",
        Rule::kw_keep => "`keep`",
        Rule::kw_drop => "`drop`",
        Rule::kw_lineage => "`lineage`",
        Rule::kw_by => "`by`",
        Rule::kw_of => "`of`",
        Rule::kw_name => "`name`",
        Rule::kw_attribute => "`attribute`",
        Rule::EOI => "the end of the clause",
        _ => return None,
    })
}

pub(super) fn unknown_clause(clause: &Span, word: &Span, block: Block) -> Diagnostic {
    let homes = [Block::File, Block::Schema, Block::Claim];
    let home =
        homes.iter().find(|home| home.keywords().iter().any(|known| known.word() == word.text()));
    let continues =
        clause.text().starts_with(['+', '-', '*', '/']) || ["and", "or"].contains(&word.text());
    let known = block.keywords().iter().map(|known| known.word()).filter(|word| !word.is_empty());
    let shown = if word.text().is_empty() { clause.part(0..1) } else { word.clone() };
    let help = match (slip("", clause.text()), home) {
        _ if starts_with_quote(clause.text()) => {
            "a sentence belongs in a claim; a comment starts with `#`".to_owned()
        }
        (Some(help), _) if word.text().is_empty() => help.to_owned(),
        _ if continues => "a clause ends with its line; put it in parentheses to run on".to_owned(),
        (_, Some(home)) if !word.text().is_empty() => {
            format!("`{}` belongs {}", word.text(), home.place())
        }
        _ => offer(word.text(), known, "clauses here"),
    };
    Diagnostic::error(
        "unknown-clause",
        format!("no clause {} starts with `{}`", block.place(), shown.quote()),
    )
    .at(&shown, "not understood")
    .help(help)
}

pub(super) fn misplaced_block(clause: &Span, keyword: Keyword) -> Diagnostic {
    let title = match keyword.opens() {
        Some(_) => format!("a {} needs its clauses between `{{` and `}}`", keyword.word()),
        None => "this clause takes no block".to_owned(),
    };
    Diagnostic::error("block", title)
        .at(clause, "")
        .help(format!("it should look like `{}`", keyword.example()))
}
