//! Checks a schema's `accuracy`.

use common::diagnostic::{Diagnostic, Reported, offer};

use super::expression::{Checker, Typed};
use super::names::missing_clause;
use crate::contract::{Accuracy, Metric, Term, TermKind};
use crate::syntax::ast::{Clause, Form, Keyword};

pub(super) fn check(family: &Clause, scope: &mut Checker) -> Typed<Accuracy> {
    let Some(clause) = family.first(Keyword::Accuracy) else {
        let metrics = Metric::ALL.map(Metric::name).join(", ");
        return scope.fail(
            missing_clause(family, Keyword::Accuracy)
                .note(format!("It names the benchmark's error metric: one of {metrics}.")),
        );
    };
    let Form::Accuracy { metric: name, of, .. } = &clause.form else { return Err(Reported) };
    let Some(metric) = Metric::ALL.into_iter().find(|metric| metric.name() == name.text()) else {
        let title = format!("there is no accuracy metric `{}`", name.quote());
        let help = offer(name.text(), Metric::ALL.map(Metric::name), "metrics");
        return scope
            .fail(Diagnostic::error("unknown-metric", title).at(name, "not known").help(help));
    };
    if let Some(expr) = of {
        let value = scope.number(expr)?;
        if !value.term.reads_answer {
            let fault =
                Diagnostic::error("accuracy-of", "accuracy must be measured on a prediction");
            let fault = fault.at(&expr.span, "reads no predicted field");
            return scope.fail(fault.help("leave out `of …` to measure every field"));
        }
        return Ok(Accuracy { metric, of: vec![value.term], unit: value.unit });
    }
    let schema = scope.schema;
    let (_, first) = schema.answers().next().ok_or(Reported)?;
    let other = schema.answers().find(|(_, field)| !field.unit.equals(&first.unit));
    if let Some((_, other)) = other.filter(|_| metric.pools_fields()) {
        let [first, other] =
            [first, other].map(|field| format!("`{}` is {}", field.name, field.unit.phrase()));
        let title = format!("`{}` cannot add up fields of different units", metric.name());
        return scope.fail(
            Diagnostic::error("accuracy-units", title)
                .at(name, format!("{first}, and {other}"))
                .note("The choice of units would decide which method is the most accurate.")
                .help("`accuracy nrmse` scales each field by itself, and `of …` measures one expression"),
        );
    }
    let answer = |(id, _)| Term::new(TermKind::Answer(id), schema.field_extent(id));
    Ok(Accuracy { metric, of: schema.answers().map(answer).collect(), unit: first.unit.clone() })
}
