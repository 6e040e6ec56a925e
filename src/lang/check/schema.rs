//! Checks a schema for one of its lineages.

use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, offer};
use itertools::Itertools;

use super::expression::{Call, Checker, Typed};
use super::names::{Meaning, Names, at_most_once, missing_clause};
use super::{GridData, Setting, axis, field};
use crate::contract::{
    Accuracy, GridTable, MOST_AXES, Metric, Object, Schema, Term, TermKind, Weight, Windows,
    choose, family_of,
};
use crate::syntax::ast::{Clause, Expr, Form, Keyword};

/// The object with no contracts yet. Its names are added to `names`.
pub(super) fn check<'a>(
    name: &str,
    family: &'a Clause,
    lineage: Option<&'a Clause>,
    setting: &Setting,
    names: &mut Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Typed<Object> {
    use Keyword::{Field, File, Mask, Time};
    let single = [Time, Mask, Keyword::Weight, Keyword::Accuracy, Keyword::Windows, File];
    at_most_once(family, &single, diagnostics);
    let clauses = merged(family, lineage);
    names.define_all(clauses.iter().copied(), diagnostics);

    let mut data = GridData { setting, waiting: vec![] };
    let mut schema = declare_axes(&clauses, &mut data, names, diagnostics)?;
    declare_fields(&clauses, &mut data, &mut schema, names, diagnostics);
    if family.first(Field).is_none() {
        return Err(diagnostics.report(missing_clause(family, Field)));
    }
    if let Some(Form::Mask(keep, condition)) = family.form(Mask) {
        let scope = &mut Checker::new(&schema, names, diagnostics);
        schema.mask = mask(*keep, condition, scope).unwrap_or_default();
    }
    if let Ok(value) = family.expression(Keyword::Weight) {
        schema.weight = weight(value, &mut Checker::new(&schema, names, diagnostics)).ok();
    }
    if let Some(Clause { form: Form::Arguments(items), span, .. }) = family.first(Keyword::Windows)
    {
        schema.windows = windows(items, span, &mut Checker::new(&schema, names, diagnostics)).ok();
    }
    schema.windows = setting.regrid.windows.or(schema.windows);
    if schema.windows.is_some() && schema.time().is_none() {
        diagnostics.push(missing_clause(family, Time).note("Windows are cut along the time axis."));
    }
    let accuracy = accuracy(family, &mut Checker::new(&schema, names, diagnostics));
    Ok(Object {
        name: name.to_owned(),
        family: family_of(name).to_owned(),
        file: lineage.into_iter().chain([family]).find_map(|block| block.texts(File).next()),
        // After a fault any metric will do: the claims are still checked, and nothing is run.
        accuracy: accuracy.unwrap_or(Accuracy { metric: Metric::Nrmse, of: vec![] }),
        schema,
        contracts: vec![],
        waits_for: data.waiting,
    })
}

/// A schema's clauses, with a lineage's clauses in the place of those that they restate.
fn merged<'a>(family: &'a Clause, lineage: Option<&'a Clause>) -> Vec<&'a Clause> {
    let mut clauses = family.body.iter().collect_vec();
    let shared = clauses.len();
    let identity = |clause: &'a Clause| (clause.keyword, clause.name().map(Span::text));
    for restated in lineage.iter().flat_map(|lineage| &lineage.body) {
        // A clause that is restated twice is left for the check on repeated names.
        let is_shared = |at: usize| std::ptr::eq(clauses[at], &family.body[at]);
        match (0..shared).find(|&at| identity(clauses[at]) == identity(restated) && is_shared(at)) {
            Some(at) => clauses[at] = restated,
            None => clauses.push(restated),
        }
    }
    clauses
}

/// The clauses of these kinds with their names. A name that comes again is already reported.
fn declarations<'a>(clauses: &[&'a Clause], kinds: &[Keyword]) -> Vec<(&'a Span, &'a Clause)> {
    let clauses = clauses.iter().filter(|clause| kinds.contains(&clause.keyword));
    let named = clauses.filter_map(|&clause| Some((clause.name()?, clause)));
    named.unique_by(|(name, _)| name.text()).collect()
}

fn declare_axes<'a>(
    clauses: &[&'a Clause],
    data: &mut GridData,
    names: &mut Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Typed<Schema> {
    let (mut schema, regrid) = (Schema::default(), &data.setting.regrid);
    let axes = declarations(clauses, &[Keyword::Time, Keyword::Axis]);
    if let Some((name, _)) = axes.get(MOST_AXES) {
        let title = format!("a schema has at most {MOST_AXES} axes");
        let fault = Diagnostic::error("too-many-axes", title).at(name, "one too many");
        let help = "a fixed index in `stored`, or `components`, can take the place of an axis";
        return Err(diagnostics.report(fault.help(help)));
    }
    for &(name, clause) in &axes {
        let mut scope = Checker::new(&schema, names, diagnostics);
        let axis = match &clause.form {
            _ if ["sample", "component"].contains(&name.text()) => {
                let title = format!("an axis cannot be called `{}`", name.text());
                let fault = Diagnostic::error("reserved-axis", title)
                    .at(name, "this word has its own meaning in `stored`");
                scope.fail(fault.help("remove this clause, or rename the axis"))
            }
            Form::Axis(_, grid) => {
                axis::check(name, grid, clause.keyword == Keyword::Time, data, &mut scope)
            }
            _ => Err(Reported),
        };
        let meaning = if axis.is_ok() { Meaning::Axis(schema.axes.len()) } else { Meaning::Faulty };
        names.define(name.text(), name, meaning);
        schema.axes.extend(axis);
    }
    let restated = regrid.restated.iter().map(|(name, _)| name);
    for name in restated.chain(regrid.strides.iter().map(|(name, _)| name)) {
        let _ = Checker::new(&schema, names, diagnostics).axis_named(name);
    }
    let has_time = axes.iter().any(|(_, clause)| clause.keyword == Keyword::Time);
    if let Some((span, _)) = regrid.given.as_ref().filter(|_| !has_time) {
        diagnostics.push(
            Diagnostic::error("no-time", "this object has no time axis")
                .at(span, "so no frames can be given")
                .help("remove `given`"),
        );
    }
    Ok(schema)
}

fn declare_fields<'a>(
    clauses: &[&'a Clause],
    data: &mut GridData,
    schema: &mut Schema,
    names: &mut Names<'a>,
    diagnostics: &mut Diagnostics,
) {
    for (name, clause) in declarations(clauses, &[Keyword::Field, Keyword::Input, Keyword::Map]) {
        let mut scope = Checker::new(schema, names, diagnostics);
        let fields = match &clause.form {
            Form::Field(syntax) => field::check(syntax, clause.keyword, &mut scope),
            _ => Err(Reported),
        };
        match fields.as_deref() {
            Err(Reported) => names.define(name.text(), name, Meaning::Faulty),
            Ok([first, ..]) if first.component.is_some() => {
                names.define(name.text(), name, Meaning::Vector)
            }
            Ok(_) => {}
        }
        for field in fields.unwrap_or_default() {
            if clause.keyword == Keyword::Map {
                let values = diagnostics.keep(field::read_map(&field, name, &schema.axes, data));
                let extent = schema.extent(field.axes.iter().copied());
                let map =
                    values.map(|kind| Meaning::Map(Term::new(kind, extent), field.unit.clone()));
                names.define(&field.name, name, map.unwrap_or(Meaning::Faulty));
            } else {
                names.define(&field.name, name, Meaning::Field(schema.fields.len()));
                schema.fields.push(field);
            }
        }
    }
}

fn mask(keep: bool, condition: &Expr, scope: &mut Checker) -> Typed<Option<GridTable>> {
    let Some(table) = scope.grid_condition(condition)?.term.table() else { return Ok(None) };
    let table = if keep { table } else { table.map(|dropped| 1.0 - dropped) };
    match table.uniform() {
        Some(0.0) => scope.fail(
            Diagnostic::error("all-masked", "this mask leaves no cell")
                .at(&condition.span, if keep { "holds nowhere" } else { "holds everywhere" })
                .help("`mask keep` names the cells that count, and `mask drop` those that do not"),
        ),
        Some(_) => Ok(None),
        None => Ok(Some(table)),
    }
}

fn weight(expr: &Expr, scope: &mut Checker) -> Typed<Weight> {
    let value = scope.number(expr).and_then(|value| scope.on_grid(value))?;
    let axes = value.term.extent.axes().collect_vec();
    if axes.is_empty() {
        return scope.fail(
            Diagnostic::error("constant-weight", "this weight would have no effect")
                .at(&expr.span, "varies over no axis")
                .note("A weight enters only a reduction over one of its own axes.")
                .help("remove it, and multiply in the coordinate, as in `2 * integral(…)`"),
        );
    }
    let mut table = value.term.table().unwrap_or(GridTable::scalar(1.0));
    // A weight may be missing or wild where the mask drops the cell.
    if let Some(mask) = scope.schema.extent(value.term.extent.axes()).mask {
        table = mask.zip(&table, |counts, weight| choose(counts, weight, 0.0));
    }
    let bad = table.values().find(|weight| !(weight.is_finite() && *weight >= 0.0));
    match bad.or(table.uniform().filter(|&weight| weight == 0.0)) {
        Some(bad) => scope.fail(
            Diagnostic::error("weight", "weights must be finite, not negative and not all 0")
                .at(&expr.span, format!("gives {}", value.unit.show(bad)))
                .help("a weight is a cell's relative size; leave cells out with `mask`"),
        ),
        None => Ok(Weight { table, axes, unit: value.unit, span: expr.span.clone() }),
    }
}

fn windows(items: &[Expr], span: &Span, scope: &mut Checker) -> Typed<Windows> {
    let usage = Keyword::Windows.example();
    let ([], named) = scope.arguments(&Call { items, span, usage }, ["every", "first", "count"])?;
    let [Some(every), first, count] = named else {
        return scope.wrong_arguments(span, "`every` is missing", usage);
    };
    Ok(Windows {
        first: first.map_or(Ok(0), |first| scope.whole_number(first, 0))?,
        every: scope.whole_number(every, 1)?,
        count: count.map(|count| scope.whole_number(count, 1)).transpose()?,
    })
}

fn accuracy(family: &Clause, scope: &mut Checker) -> Typed<Accuracy> {
    let Some(clause) = family.first(Keyword::Accuracy) else {
        let metrics = Metric::ALL.map(Metric::name).join(", ");
        return scope.fail(
            missing_clause(family, Keyword::Accuracy)
                .note(format!("It names the benchmark's error metric: one of {metrics}.")),
        );
    };
    let Form::Accuracy(name, of) = &clause.form else { return Err(Reported) };
    let Some(metric) = Metric::ALL.into_iter().find(|metric| metric.name() == name.text()) else {
        let title = format!("there is no accuracy metric `{}`", name.quote());
        let help = offer(name.text(), Metric::ALL.map(Metric::name), "metrics");
        return scope
            .fail(Diagnostic::error("unknown-metric", title).at(name, "not known").help(help));
    };
    let schema = scope.schema;
    let answer = |(id, _)| Term::new(TermKind::Answer(id), schema.field_extent(id));
    let Some(expr) = of else {
        return Ok(Accuracy { metric, of: schema.answers().map(answer).collect() });
    };
    let term = scope.number(expr)?.term;
    if !term.reads_answer {
        let fault = Diagnostic::error("accuracy-of", "accuracy must be measured on a prediction");
        let fault = fault.at(&expr.span, "reads no predicted field");
        return scope.fail(fault.help("leave out `of …` to measure every field"));
    }
    Ok(Accuracy { metric, of: vec![term] })
}
