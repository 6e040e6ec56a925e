//! Checks one claim against one object.

use super::expression::Scope;
use super::names::{Names, at_most_once, missing_clause};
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
        diagnostics.push(
            Diagnostic::warning("no-assumptions", "this claim states no assumptions")
                .at(&claim.span, "has no `assume` clause")
                .help("say what links the data to the claim, as in `assume \"Runs are exchangeable.\"`"),
        );
    }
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
        Some(exact) => Ok((exact, level.span.clone())),
        None => scope.fail(
            Diagnostic::error("level", "no finite calibration can reach this level")
                .at(&level.span, "must lie strictly between 0% and 100%")
                .help("95% is usual"),
        ),
    }
}
