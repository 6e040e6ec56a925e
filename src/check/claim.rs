//! Checks one claim against one object.

use std::collections::HashSet;

use super::expression::Scope;
use super::names::{Meaning, Names, at_most_once, missing_clause};
use super::sets::{resolve_sets, written_sets};
use crate::contract::{Contract, Level, Object};
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, Span, offer};
use crate::syntax::ast::{Clause, Expr, ExprKind, Form, Keyword};

/// The checks that need no object: which clauses the claim has.
pub(super) fn check_clauses(claim: &Clause, diagnostics: &mut Diagnostics) {
    use Keyword::*;
    let single =
        [Sentence, Object, Coordinate, Focal, Gap, Complements, Stratum, Evidence, NotApplicable];
    at_most_once(claim, &single, diagnostics);
    let missing = [Object, Coordinate, Focal, Evidence]
        .into_iter()
        .filter(|&keyword| claim.first(keyword).is_none());
    missing.for_each(|keyword| diagnostics.push(missing_clause(claim, keyword)));
    if claim.first(Assume).is_none() {
        let example = "assume \"Runs are exchangeable.\"";
        diagnostics.push(
            Diagnostic::warning("no-assumptions", "this claim states no assumptions")
                .at(&claim.span, "has no `assume` clause")
                .help(format!("say what links the data to the claim, as in `{example}`")),
        );
    }
}

/// The `let`s and regions of a claim that neither its coordinate nor its sets depend on.
fn unused_names<'a>(claim: &'a Clause, names: &Names<'a>) -> Vec<&'a Span> {
    let mut waiting: Vec<&Expr> = vec![];
    for clause in &claim.body {
        match &clause.form {
            Form::Expr(expr) => waiting.push(expr),
            Form::Complements(sets) => waiting.extend(sets.iter().flat_map(|(_, set)| set)),
            // What it would have used is not known.
            Form::Faulty(_) => return vec![],
            _ => {}
        }
    }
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

pub(super) fn check<'a>(
    claim: &'a Clause,
    object: &Object,
    names: &Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Result<Contract, Reported> {
    let mut names = names.clone();
    names.define_all(&claim.body, diagnostics);
    let mut scope = Scope::new(&object.schema, &names, diagnostics);
    scope.pilots = Some(vec![]);

    // Each part is checked before any is given up on, so that one run tells of every fault.
    let coordinate = expression(claim, Keyword::Coordinate).and_then(|expr| scope.coordinate(expr));
    scope.own_coordinate = Some(coordinate.clone());
    let written = written_sets(claim, &mut scope);
    let level = expression(claim, Keyword::Evidence).and_then(|expr| level(expr, &mut scope));
    let pilots = scope.pilots.take().unwrap_or_default();
    let (coordinate, written) = (coordinate?, written?);
    for name in unused_names(claim, &names) {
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
    let sets = resolve_sets(&object.name, &written, &coordinate, &pilots, diagnostics);
    let (sets, (level, level_span)) = (sets?, level?);
    let stratum = claim.first(Keyword::Stratum).and_then(|clause| match &clause.form {
        Form::Stratum(Some(column)) => Some((column.value.clone(), column.span.clone())),
        _ => None,
    });
    Ok(Contract {
        claim: claim.name().ok_or(Reported)?.text().to_owned(),
        sentence: claim.texts(Keyword::Sentence).next(),
        assumptions: claim.texts(Keyword::Assume).collect(),
        not_applicable: claim.texts(Keyword::NotApplicable).next(),
        coordinate,
        pilots,
        written,
        sets,
        stratum,
        level,
        level_span,
    })
}

/// The expression of a clause. If that is missing or faulty, it is already reported.
pub(super) fn expression(claim: &Clause, keyword: Keyword) -> Result<&Expr, Reported> {
    match claim.first(keyword).map(|clause| &clause.form) {
        Some(Form::Expr(expr)) => Ok(expr),
        _ => Err(Reported),
    }
}

fn level(evidence: &Expr, scope: &mut Scope) -> Result<(Level, Span), Reported> {
    const USAGE: &str = "conformal(95%)";
    let fault = || {
        Diagnostic::error("evidence", "this is not an evidence standard")
            .at(&evidence.span, "not known")
    };
    let arguments = match &evidence.kind {
        ExprKind::Call(name, arguments) if name.text() == "conformal" => arguments,
        ExprKind::Call(name, _) => {
            return scope.fail(fault().help(offer(name.text(), ["conformal"], "standards")));
        }
        _ => return scope.fail(fault().help(format!("write `{USAGE}`"))),
    };
    let ([level], []) = scope.arguments(&evidence.span, arguments, [], USAGE)?;
    match scope.share(level)?.exact().cloned().and_then(Level::new) {
        Some(exact) => {
            if exact.value() < 0.5 {
                let title = "at this level most regions will miss the truth";
                let help = "the level is the coverage, not the error rate: \
                            for alpha = 0.05, write `95%`";
                scope.diagnostics.push(
                    Diagnostic::warning("low-level", title)
                        .at(&level.span, format!("promises a coverage of {exact}"))
                        .help(help),
                );
            }
            Ok((exact, level.span.clone()))
        }
        None => scope.fail(
            Diagnostic::error("level", "no finite calibration can reach this level")
                .at(&level.span, "must lie strictly between 0% and 100%")
                .help("95% is usual"),
        ),
    }
}
