//! Checks the standards of a claim's `evidence` clause.

use common::diagnostic::{Diagnostic, Reported, Span, decimal, listing, offer};

use super::expression::{Call, Checker, Typed, function_name};
use crate::contract::{
    Binary, Conformal, Extent, Guarantee, Level, SampleTerm, Standard, Term, TermKind, Unit,
};
use crate::syntax::ast::{Clause, Expr, ExprKind, Form, Keyword};
use crate::syntax::on_one_line;

const CONFORMAL: &str = "conformal(95%)";
const WITH_OPTIONS: &str = "conformal(95%, confidence = 95%, scale = 1 cm, joint = state)";
const DECISION: &str = "decision(95%)";
const DECISION_WITH_OPTIONS: &str = "decision(95%, confidence = 95%, scale = 1 cm)";
const SELECTION: &str = "selection(fdr = 10%)";

/// Every standard, by an example of its use and by what it promises.
pub const STANDARDS: [(&str, &str); 3] = [
    (CONFORMAL, "A region around the estimate holds the truth this often."),
    (DECISION, "A verdict is seldom wrong, and there is no error bar."),
    (SELECTION, "At most this share of the supports is false, on average."),
];

/// The standards of a claim: at least one, with the primary one first.
pub(super) fn standards(claim: &Clause, scope: &mut Checker) -> Typed<Vec<Standard>> {
    let Some(Form::Arguments(items)) = claim.form(Keyword::Evidence) else { return Err(Reported) };
    let checked: Vec<_> = items.iter().map(|item| standard(item, scope)).collect();
    let standards: Vec<_> = checked.into_iter().collect::<Result<_, _>>()?;
    let names: Vec<_> = standards.iter().map(Standard::to_string).collect();
    for (place, name) in names.iter().enumerate() {
        if let Some(first) = names[..place].iter().position(|earlier| earlier == name) {
            return scope.fail(
                Diagnostic::error("repeated-standard", format!("`{name}` is listed twice"))
                    .at(&standards[place].span, "again")
                    .at(&standards[first].span, "first here")
                    .help("remove one of them"),
            );
        }
    }
    Ok(standards)
}

fn standard(expr: &Expr, scope: &mut Checker) -> Typed<Standard> {
    let span = &expr.span;
    let help = match &expr.kind {
        ExprKind::Call(name, items) => match name.text() {
            name @ ("conformal" | "decision") => {
                return conformal(name == "decision", span, items, scope);
            }
            "selection" => return selection(span, items, scope),
            other => offer(other, STANDARDS.map(|it| function_name(it.0)), "standards"),
        },
        _ if expr.name() == Some("selection") => format!("write `{SELECTION}`"),
        _ if expr.name() == Some("decision") => format!("write `{DECISION}`"),
        _ => format!("write `{CONFORMAL}`"),
    };
    let fault = Diagnostic::error("evidence", "this is not an evidence standard");
    scope.fail(fault.at(span, "not known").help(help))
}

fn conformal(
    is_decision: bool,
    span: &Span,
    items: &[Expr],
    scope: &mut Checker,
) -> Typed<Standard> {
    let usages = [[CONFORMAL, WITH_OPTIONS], [DECISION, DECISION_WITH_OPTIONS]];
    let usage = usages[usize::from(is_decision)][usize::from(items.len() > 1)];
    let options = ["confidence", "scale", "reweight", "joint"];
    let ([written], [confidence, scale, reweight, joint]) =
        scope.arguments(&Call { items, span, usage }, options)?;
    let refusal = |title: &str, at: &Expr, help: &str| {
        Diagnostic::error("evidence", title).at(&at.span, "not allowed here").help(help)
    };
    if let Some(joint) = joint.filter(|_| is_decision) {
        let help = "a decision has no region to share; remove `joint`, or use `conformal`";
        return scope.fail(refusal("`decision` takes no `joint`", joint, help));
    }
    if let Some((confidence, _)) = confidence.zip(reweight) {
        let help = "with weights, the level is known to hold only on average; remove one of them";
        return scope.fail(refusal("`confidence` and `reweight` do not combine", confidence, help));
    }
    let level = level(written, is_decision, scope);
    let confidence = confidence.map(|expr| self::confidence(expr, scope)).transpose();
    let scale = scale.map(|expr| self::scale(expr, scope)).transpose();
    let reweight = reweight.map(|expr| self::reweight(expr, scope)).transpose();
    let joint = joint.map(|expr| joint_name(expr, scope)).transpose();
    let conformal = Conformal {
        is_decision,
        level: level?,
        confidence: confidence?,
        scale: scale?,
        reweight: reweight?,
        joint: joint?,
    };
    let guarantee = Guarantee::Conformal(Box::new(conformal));
    let (span, level_span) = (span.clone(), written.span.clone());
    Ok(Standard { guarantee, is_native: false, span, level_span })
}

fn selection(span: &Span, items: &[Expr], scope: &mut Checker) -> Typed<Standard> {
    let call = Call { items, span, usage: SELECTION };
    let ([], [Some(written)]) = scope.arguments(&call, ["fdr"])? else {
        return scope.wrong_arguments(span, "has no `fdr`", SELECTION);
    };
    let fdr = proper_share(written, "rate", "10%", scope)?;
    if fdr.value() > 0.5 {
        let help = format!("`fdr` is the share that may be wrong: try `{}`", fdr.complement());
        scope.diagnostics.push(
            Diagnostic::warning("high-fdr", "at this rate most supported groups may be wrong")
                .at(&written.span, format!("allows {fdr} of them to be"))
                .help(help),
        );
    }
    let (span, level_span) = (span.clone(), written.span.clone());
    Ok(Standard { guarantee: Guarantee::Selection { fdr }, is_native: false, span, level_span })
}

fn level(expr: &Expr, is_decision: bool, scope: &mut Checker) -> Typed<Level> {
    let level = proper_share(expr, "level", "95%", scope)?;
    if level.value() < 0.5 {
        let (title, what) = match is_decision {
            true => ("at this level most verdicts may be wrong", "success rate"),
            false => ("at this level most regions will miss the truth", "coverage"),
        };
        let help =
            format!("the level is the {what}, not the error rate: for alpha = 0.05, write `95%`");
        scope.diagnostics.push(
            Diagnostic::warning("low-level", title)
                .at(&expr.span, format!("promises a {what} of {level}"))
                .help(help)
                .spoiling(true),
        );
    }
    Ok(level)
}

fn confidence(expr: &Expr, scope: &mut Checker) -> Typed<Level> {
    let confidence = proper_share(expr, "confidence", "95%", scope)?;
    if confidence.value() < 0.5 {
        let title = "at this confidence most calibration sets may fall short of the level";
        scope.diagnostics.push(
            Diagnostic::warning("low-confidence", title)
                .at(&expr.span, format!("promises the level for {confidence} of them"))
                .help("the confidence is the chance of success: for delta = 0.05, write `95%`"),
        );
    }
    Ok(confidence)
}

fn proper_share(expr: &Expr, what: &str, usual: &str, scope: &mut Checker) -> Typed<Level> {
    if let Some(share) = scope.share(expr)?.exact().cloned().and_then(Level::new) {
        return Ok(share);
    }
    scope.fail(
        Diagnostic::error("level", format!("no finite calibration can reach this {what}"))
            .at(&expr.span, "must lie strictly between 0% and 100%")
            .help(format!("{usual} is usual")),
    )
}

fn scale(expr: &Expr, scope: &mut Checker) -> Typed<SampleTerm> {
    let scale = per_sample(expr, "scale", scope)?;
    if let Some(label) = not_positive(&scale) {
        return scope.fail(
            Diagnostic::error("scale", "a scale must be finite and positive")
                .at(&expr.span, label)
                .help("give the size of a typical error, or something that grows with it"),
        );
    }
    let coordinate = scope.claim_coordinate.clone().expect("the coordinate is checked first")?;
    Ok(converted(scale, &coordinate.unit))
}

fn reweight(expr: &Expr, scope: &mut Checker) -> Typed<SampleTerm> {
    let weight = per_sample(expr, "weight", scope)?;
    let reads_answer = weight.term.reads_answer.then(|| "reads a predicted field".to_owned());
    let Some(label) = reads_answer.or(not_positive(&weight)) else { return Ok(weight) };
    let help = "give the density of the inputs in evaluation over that in calibration; \
                `input Re from table \"Re\"` takes an input from the samples table";
    let title = "a weight must be a positive number from the inputs alone";
    scope.fail(Diagnostic::error("bad-weight", title).at(&expr.span, label).help(help))
}

fn per_sample(expr: &Expr, what: &str, scope: &mut Checker) -> Typed<SampleTerm> {
    let value = scope.number(expr)?;
    let axes = value.term.extent.axes().map(|axis| format!("`{}`", scope.schema.axes[axis].name));
    let axes = listing(axes);
    if !axes.is_empty() {
        return scope.fail(
            Diagnostic::error("not-scalar", format!("a {what} must be one number per sample"))
                .at(&expr.span, format!("still varies over {axes}"))
                .help("pick a point on each axis, or reduce with `mean`, `std`, `rms` or `max`"),
        );
    }
    let is_of_group = matches!(&scope.claim_coordinate, Some(Ok(it)) if it.term.is_of_group);
    scope.check_members(&value.term, is_of_group, &expr.span)?;
    Ok(SampleTerm { term: value.term, unit: value.unit, text: on_one_line(&expr.span) })
}

/// Says what it is, if it is a constant that is not finite and positive.
fn not_positive(option: &SampleTerm) -> Option<String> {
    let constant = option.term.number()?.value();
    (!(constant > 0.0 && constant.is_finite())).then(|| format!("is {}", decimal(constant)))
}

/// Puts a scale into the coordinate's unit where it can, so that the score is a plain number.
fn converted(scale: SampleTerm, unit: &Unit) -> SampleTerm {
    let Some(factor) = scale.unit.factor_to(unit) else { return scale };
    let term = |kind| Term::new(kind, Extent::default());
    let kind = match scale.term.number() {
        Some(constant) => TermKind::Number(constant * &factor),
        None => TermKind::Binary(Binary::Multiply, scale.term, term(TermKind::Number(factor))),
    };
    SampleTerm { term: term(kind), unit: unit.clone(), text: scale.text }
}

fn joint_name(expr: &Expr, scope: &mut Checker) -> Typed<Span> {
    if expr.name().is_some() {
        return Ok(expr.bare().span.clone());
    }
    scope.wrong_arguments(&expr.span, "is not a name", "conformal(95%, joint = state)")
}
