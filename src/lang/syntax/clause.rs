//! Parses the clauses of an outline into their syntax.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Diagnostics, SourceText, Span};
use pest::Parser;
use pest::iterators::{Pair, Pairs};

use super::ast::{Clause, FieldClause, Form, Keyword, WrittenAxis, WrittenLayout};
use super::expression::{expression, items, span_of, text, unit};
use super::grammar::{Grammar, Rule};
use super::keyword::Block;
use super::mistake;
use super::outline::{Entry, outline, within_limits};
use crate::contract::FileLabel;
use crate::stack::with_deep_stack;

/// Parses a file. A faulty clause is reported and left as [`Form::Faulty`].
pub fn parse(source: &Arc<SourceText>, diagnostics: &mut Diagnostics) -> Vec<Clause> {
    let entries = outline(source, diagnostics);
    with_deep_stack(|| clauses(&entries, Block::File, diagnostics))
}

pub(super) fn clauses(
    entries: &[Entry],
    block: Block,
    diagnostics: &mut Diagnostics,
) -> Vec<Clause> {
    entries.iter().filter_map(|entry| clause(entry, block, diagnostics)).collect()
}

/// The parts of `text` according to `rule`; `example` shows the right form if it does not fit.
pub(super) fn parts<'a>(
    rule: Rule,
    text: &'a Span,
    example: &str,
) -> Result<Pairs<'a, Rule>, Diagnostic> {
    match Grammar::parse(rule, text.text()) {
        Ok(mut pairs) => Ok(pairs.next().expect("a rule that matches gives one pair").into_inner()),
        Err(error) => Err(mistake::explain(&error, text, example)),
    }
}

pub(super) fn clause(entry: &Entry, block: Block, diagnostics: &mut Diagnostics) -> Option<Clause> {
    let span = entry.clause.clone()?;
    let word = leading_word(&span);
    let rest = span.part(word.text().len()..span.text().len());
    let spelt = |text: &str| block.keywords().iter().copied().find(|known| known.word() == text);
    let keyword = match spelt(word.text()) {
        Some(Keyword::Sentence) if !mistake::starts_with_quote(span.text()) => None,
        found => found,
    };
    let faulty =
        |rest: &Span| Form::Faulty(Some(leading_word(rest)).filter(|name| !name.text().is_empty()));
    let (keyword, form) = match keyword {
        Some(keyword) if entry.faulty => (keyword, faulty(&rest)),
        Some(keyword) if !keyword.fits_body(entry.body.is_some()) => {
            diagnostics.push(mistake::misplaced_block(&span, keyword));
            (keyword, faulty(&rest))
        }
        Some(keyword) => {
            (keyword, diagnostics.keep(form(keyword, &rest)).unwrap_or_else(|_| faulty(&rest)))
        }
        None if entry.faulty => return None,
        None if !word.text().is_empty() && rest.text().trim_start().starts_with('=') => {
            diagnostics.push(mistake::bare_definition(&word));
            (Keyword::Let, faulty(&span))
        }
        // Standing in for the clause that was meant avoids a second error about its absence.
        None => {
            diagnostics.push(mistake::unknown_clause(&span, &word, block));
            (block.meant(word.text())?, faulty(&rest))
        }
    };
    let body = match (keyword.opens(), &entry.body) {
        (Some(inner), Some(entries)) => clauses(entries, inner, diagnostics),
        (Some(Block::Schema | Block::Claim), None) => return None,
        _ => vec![],
    };
    let whole = span.source.span(span.start..entry.end_of_body.max(span.end));
    Some(Clause { keyword, form, body, span, whole })
}

fn leading_word(span: &Span) -> Span {
    let text = span.text();
    let start = text.len() - text.trim_start().len();
    let end = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_');
    span.part(start..end.map_or(text.len(), |length| start + length))
}

fn form(keyword: Keyword, base: &Span) -> Result<Form, Diagnostic> {
    let all = parts(keyword.rule(), base, keyword.example())?;
    let first = all.peek().expect("every clause has a part");
    let name = span_of(&first, base);
    let value = find(&all, Rule::expression).map(|pair| expression(pair, base));
    Ok(match (keyword.rule(), value) {
        (Rule::text_clause, _) => Form::Text(text(&first, base)),
        (Rule::expression_clause, Some(value)) => Form::Expr(value),
        (Rule::definition_clause, Some(value)) => Form::Definition(name, value),
        (Rule::mask_clause, Some(condition)) => {
            Form::Mask(first.as_rule() == Rule::kw_keep, condition)
        }
        (Rule::accuracy_clause, of) => Form::Accuracy {
            metric: name,
            is_unweighted: find(&all, Rule::kw_unweighted).is_some(),
            of,
        },
        (Rule::windows_clause, _) => Form::Arguments(items(first.into_inner(), base)),
        (Rule::evidence_clause, _) => Form::Arguments(items(all, base)),
        (Rule::axis_clause, _) => Form::Axis(name, grid(&all, base)?),
        (Rule::field_clause, _) => Form::Field(field(name, &all, base)),
        (Rule::object_clause, _) => Form::Objects(spans(all, Rule::path, base)),
        (Rule::complements_clause, _) => {
            let complement = |pair: Pair<Rule>| {
                let inner = pair.into_inner();
                let set = find(&inner, Rule::expression).map(|set| expression(set, base));
                Some((span_of(&find(&inner, Rule::name)?, base), set))
            };
            Form::Complements(all.filter_map(complement).collect())
        }
        (Rule::stratum_clause, _) => {
            let columns = all.filter(|pair| matches!(pair.as_rule(), Rule::name | Rule::string));
            Form::Stratum(columns.map(|column| text(&column, base)).collect())
        }
        (Rule::for_clause, _) => Form::For(name, items(all, base)),
        _ => Form::Name(name),
    })
}

fn find<'a>(pairs: &Pairs<'a, Rule>, rule: Rule) -> Option<Pair<'a, Rule>> {
    pairs.clone().find(|pair| pair.as_rule() == rule)
}

/// The part `inner` of the part `outer`.
fn find_in<'a>(pairs: &Pairs<'a, Rule>, outer: Rule, inner: Rule) -> Option<Pair<'a, Rule>> {
    find(&find(pairs, outer)?.into_inner(), inner)
}

fn spans(pairs: Pairs<Rule>, rule: Rule, base: &Span) -> Vec<Span> {
    pairs.filter(|pair| pair.as_rule() == rule).map(|pair| span_of(&pair, base)).collect()
}

fn grid(clause: &Pairs<Rule>, base: &Span) -> Result<WrittenAxis, Diagnostic> {
    let whole = find(clause, Rule::grid).expect("an axis has a grid");
    let span = span_of(&whole, base);
    let all = whole.into_inner();
    for rule in [Rule::given, Rule::stored, Rule::in_file] {
        if let [first, second, ..] = spans(all.clone(), rule, base).as_slice() {
            let title = format!("an axis has only one `{}`", leading_word(first).text());
            return Err(mistake::repeated_clause(title, first, second));
        }
    }
    Ok(WrittenAxis {
        kind: spans(all.clone(), Rule::name, base).remove(0),
        arguments: find(&all, Rule::arguments)
            .map_or(vec![], |pair| items(pair.into_inner(), base)),
        unit: find(&all, Rule::unit).map(|pair| unit(pair, base)),
        periodic: find(&all, Rule::kw_periodic).is_some(),
        given: find_in(&all, Rule::given, Rule::expression).map(|pair| expression(pair, base)),
        stored: find_in(&all, Rule::stored, Rule::string).map(|pair| text(&pair, base)),
        file: find_in(&all, Rule::in_file, Rule::name).map(|pair| span_of(&pair, base)),
        span,
    })
}

fn field(name: Span, all: &Pairs<Rule>, base: &Span) -> FieldClause {
    let names = |list: Option<Pair<Rule>>| {
        list.map_or(vec![], |list| spans(list.into_inner(), Rule::name, base))
    };
    let holders = [Rule::stored, Rule::list, Rule::label];
    let string = holders.into_iter().find_map(|holder| find_in(all, holder, Rule::string));
    let string = string.map(|string| text(&string, base));
    let is_from = |source| find_in(all, Rule::label, source).is_some();
    let label = match (is_from(Rule::kw_name), is_from(Rule::kw_table)) {
        _ if find(all, Rule::list).is_some() => FileLabel::List,
        (true, _) => FileLabel::Name,
        (_, true) => FileLabel::Column,
        _ => FileLabel::Attribute,
    };
    FieldClause {
        name,
        axes: names(find(all, Rule::names)),
        unit: find(all, Rule::unit).or(find(all, Rule::no_unit)).map(|pair| unit(pair, base)),
        components: names(find_in(all, Rule::components, Rule::names)),
        storage: string.as_ref().map(|it| it.span.clone()),
        label: string.filter(|_| find(all, Rule::stored).is_none()).map(|it| label(it.value)),
        file: find_in(all, Rule::in_file, Rule::name).map(|pair| span_of(&pair, base)),
    }
}

/// Parses `cells(0, 1, 64) periodic`, as a study writes it to restate an axis.
pub fn parse_grid(text: &Span) -> Result<WrittenAxis, Diagnostic> {
    within_limits(text)?;
    with_deep_stack(|| grid(&parts(Rule::restated_axis, text, "cells(0, 1, 64) periodic")?, text))
}

/// Parses `pred[sample, x, t, 0]`.
pub fn parse_layout(text: &Span) -> Result<WrittenLayout, Diagnostic> {
    let help = "name each of the dataset's axes, or give an index from 0, \
                as in \"pred[sample, x, t, 0]\"";
    let all = parts(Rule::layout, text, "").map_err(|fault| fault.help(help))?;
    let dataset = find(&all, Rule::dataset).map_or("", |pair| pair.as_str()).trim().to_owned();
    let slots = all.filter(|pair| matches!(pair.as_rule(), Rule::name | Rule::index));
    let slots = slots.map(|pair| span_of(&pair, text)).collect();
    Ok(WrittenLayout { dataset, slots, span: text.clone() })
}
