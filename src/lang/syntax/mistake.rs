//! Puts a parse failure into a scientist's words, and recognises the likely slips.

use common::diagnostic::{Diagnostic, Span, offer};
use itertools::Itertools;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::ast::Keyword;
use super::grammar::Rule;
use super::keyword::Block;
use super::slip::{advice, typed};

const END: &str = "the end of the clause";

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
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let length = match rest.chars().next() {
        Some(first) if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
        _ if rest.starts_with("**") => 2,
        Some('"') => rest[1..].find('"').map_or(1, |end| end + 2),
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
    // The end of the clause reads best as the last choice.
    phrases.sort_by_key(|phrase| *phrase == END);
    let last = phrases.pop().unwrap_or("a unit's next symbol");
    let wanted = if phrases.is_empty() {
        last.to_owned()
    } else {
        format!("{} or {last}", phrases.join(", "))
    };
    let then = if length == 0 { " after this" } else { "" };
    let help = advice(before, rest, expected, example);
    Diagnostic::error("syntax", title).at(&place, format!("expected {wanted}{then}")).help(help)
}

/// What a rule of the grammar is called in a message. Optional parts go unmentioned.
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
        Rule::close => "a closing bracket",
        Rule::close_round => "`)`",
        Rule::close_square => "`]`",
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
        Rule::kw_list => "`list`",
        Rule::kw_table => "`table`",
        Rule::EOI => END,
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
    let help = match (typed(clause.text()), home) {
        _ if starts_with_quote(clause.text()) => {
            "a sentence belongs in a claim; a comment starts with `#`".to_owned()
        }
        (Some(help), _) if word.text().is_empty() => help.to_owned(),
        _ if continues => "a clause ends with its line; put it in parentheses to run on".to_owned(),
        (_, Some(home)) if !word.text().is_empty() => {
            format!("`{}` belongs {}", word.text(), home.place())
        }
        _ if let Some(meant) = block.meant(word.text()) => {
            format!("did you mean `{}`, as in `{}`?", meant.word(), meant.example())
        }
        _ => offer(word.text(), known, "clauses here"),
    };
    let title = format!("no clause {} starts with `{}`", block.place(), shown.quote());
    Diagnostic::error("unknown-clause", title).at(&shown, "not understood").help(help)
}

pub(crate) fn repeated_clause(title: String, first: &Span, second: &Span) -> Diagnostic {
    let fault = Diagnostic::error("repeated-clause", title).at(second, "a second one");
    fault.at(first, "the first").help("remove one of them")
}

/// `level = 1 m`, as Python would have it.
pub(super) fn bare_definition(name: &Span) -> Diagnostic {
    Diagnostic::error("bare-definition", "a definition starts with `let` or `region`")
        .at(name, "has no keyword before it")
        .help(format!(
            "write `let {0} = …` for a value, or `region {0} = …` for a part of the grid",
            name.quote()
        ))
}

pub(super) fn misplaced_block(clause: &Span, keyword: Keyword) -> Diagnostic {
    let (title, label) = match keyword.opens() {
        Some(_) => (
            format!("a {} needs its clauses between `{{` and `}}`", keyword.word()),
            "no `{` follows",
        ),
        None => ("this clause takes no block".to_owned(), "a `{` follows"),
    };
    Diagnostic::error("block", title)
        .at(clause, label)
        .help(format!("it should look like `{}`", keyword.example()))
}
