//! Checks one claim against one object.

use std::collections::HashSet;

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span};
use itertools::Itertools;

use super::evidence::standards;
use super::expression::Checker;
use super::names::{Meaning, Names, at_most_once, distinct, missing_clause};
use super::sets::{resolve_sets, written_sets};
use crate::contract::{Contract, Object, Swept};
use crate::syntax::ast::{Clause, Form, Keyword};
use crate::syntax::on_one_line;

/// The checks that need no object: which clauses the claim has.
pub(super) fn check_clauses(claim: &Clause, diagnostics: &mut Diagnostics) {
    use Keyword::*;
    let single = [
        Sentence,
        Object,
        For,
        Coordinate,
        Focal,
        Gap,
        Complements,
        Stratum,
        Evidence,
        NotApplicable,
    ];
    at_most_once(claim, &single, diagnostics);
    let required = [Object, Coordinate, Focal, Evidence].into_iter();
    let missing = required.filter(|&keyword| claim.first(keyword).is_none());
    diagnostics.push_all(missing.map(|keyword| missing_clause(claim, keyword)));
    if claim.first(Assume).is_none() {
        let example = "assume \"Runs are exchangeable.\"";
        diagnostics.push(
            Diagnostic::warning("no-assumptions", "this claim states no assumptions")
                .at(&claim.span, "has no `assume` clause")
                .help(format!("say what links the data to the claim, as in `{example}`")),
        );
    }
}

/// The `let`s and regions of a claim that its coordinate, sets and standards do not depend on.
fn unused_names<'a>(claim: &'a Clause, names: &Names<'a>) -> Vec<&'a Span> {
    // The names that a faulty clause would have used are not known.
    if claim.body.iter().any(|clause| matches!(clause.form, Form::Faulty(_))) {
        return vec![];
    }
    let uses = claim.body.iter().filter(|clause| clause.name().is_none());
    let mut waiting = uses.flat_map(Clause::expressions).collect_vec();
    let mut used = HashSet::new();
    while let Some(expr) = waiting.pop() {
        if let Some(name) = expr.name().filter(|name| used.insert(*name))
            && let [(_, Meaning::Let(value) | Meaning::Region(value))] = names.meanings(name)
        {
            waiting.push(value);
        }
        waiting.extend(expr.parts());
    }
    claim.body.iter().filter_map(Clause::name).filter(|name| !used.contains(name.text())).collect()
}

/// The claim's one contract, or one for each value of its `for` clause.
pub(super) fn check<'a>(
    claim: &'a Clause,
    object: &Object,
    names: &Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Contract>, Reported> {
    let mut names = names.clone();
    names.define_all(&claim.body, diagnostics);
    let Some(Form::For(name, values)) = claim.form(Keyword::For) else {
        return Ok(vec![contract(claim, object, &names, diagnostics)?]);
    };
    let (mut scope, mut contracts) = (Checker::new(&object.schema, &names, diagnostics), vec![]);
    let numbers = values.iter().map(|value| scope.constant_pair(&values[0], value)).collect_vec();
    let numbers: Vec<_> = numbers.into_iter().try_collect()?;
    for (at, (value, (_, number, unit))) in values.iter().zip(&numbers).enumerate() {
        if let Some(first) =
            numbers[..at].iter().position(|(_, other, _)| other.value() == number.value())
        {
            return Err(diagnostics.report(
                Diagnostic::error("repeated-value", "this value is listed twice")
                    .at(&value.span, "again")
                    .at(&values[first].span, "first here")
                    .help("remove one of them"),
            ));
        }
        let mut names = names.clone();
        names.define(name.text(), name, Meaning::Let(value));
        let plain = contract(claim, object, &names, diagnostics)?;
        let (name, unit) = (name.text().to_owned(), unit.clone());
        let claim = format!("{}[{name} = {}]", plain.claim, on_one_line(&value.span));
        let swept = Some(Swept { claim: plain.claim.clone(), name, value: number.value(), unit });
        contracts.push(Contract { claim, swept, ..plain });
    }
    Ok(contracts)
}

fn contract<'a>(
    claim: &'a Clause,
    object: &Object,
    names: &Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Contract, Reported> {
    let mut scope = Checker::new(&object.schema, names, diagnostics);
    scope.pilots = Some(vec![]);

    // Each part is checked before any is given up on, so that one run tells of every fault.
    let coordinate = claim.expression(Keyword::Coordinate).and_then(|expr| scope.coordinate(expr));
    scope.claim_coordinate = Some(coordinate.clone());
    let written = written_sets(claim, &mut scope);
    let standards = standards(claim, &mut scope);
    let pilots = scope.pilots.take().unwrap_or_default();
    let (coordinate, written) = (coordinate?, written?);
    for name in unused_names(claim, names) {
        let help = "use it or remove it; a region applies only where it is selected, \
                    as in `h[basin]`";
        diagnostics.push(
            Diagnostic::warning("unused", format!("this claim never uses `{}`", name.quote()))
                .at(name, "has no effect")
                .help(help),
        );
    }
    if !coordinate.term.reads_answer {
        diagnostics.push(
            Diagnostic::warning("no-prediction", "this coordinate reads no prediction")
                .at(&coordinate.span, "is the same for every method")
                .note("Its radius will be 0, and its verdicts will say nothing about any model."),
        );
    }
    if coordinate.term.reads_answer && coordinate.term.is_two_valued() {
        let help = "claim the quantity behind the event, as in `max(h)` with `focal (1.2 m, inf)` \
                    in place of `occurs(h > 1.2 m)`";
        diagnostics.push(
            Diagnostic::warning("two-valued", "this coordinate has only two values")
                .at(&coordinate.span, "gets a radius of all or nothing")
                .note("If the event is rare, a method with no skill gets the radius 0, and most of its supports are wrong.")
                .help(help),
        );
    }
    let sets = resolve_sets(&object.name, &written, &coordinate, &pilots, diagnostics);
    let (sets, standards) = (sets?, standards?);
    let strata_by = match claim.form(Keyword::Stratum) {
        Some(Form::Stratum(columns)) => &columns[..],
        _ => &[],
    };
    diagnostics.keep(distinct(strata_by.iter().map(|column| &column.span)))?;
    Ok(Contract {
        claim: claim.name().ok_or(Reported)?.text().to_owned(),
        sentence: claim.texts(Keyword::Sentence).next(),
        assumptions: claim.texts(Keyword::Assume).collect(),
        not_applicable: claim.texts(Keyword::NotApplicable).next(),
        coordinate,
        pilots,
        written,
        sets,
        strata_by: strata_by.iter().map(|it| (it.value.clone(), it.span.clone())).collect(),
        swept: None,
        native: standards[0].native(),
        standards,
    })
}
