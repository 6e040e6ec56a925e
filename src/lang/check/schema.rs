//! Checks a schema for one of its lineages.

use common::Encoding;
use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span, offer};
use itertools::Itertools;

use super::expression::{Call, Checker, Typed};
use super::names::{Meaning, Names, at_most_once, missing_clause};
use super::{GridData, GridRequest, GridValues, accuracy, axis, dates, field, items, mask, weight};
use crate::contract::{
    Accuracy, Field, MOST_AXES, Metric, Object, Schema, Term, TermKind, Unit, Windows, family_of,
};
use crate::syntax::ast::{Clause, Expr, Form, Keyword};

/// The object with no contracts yet. Its names are added to `names`.
pub(super) fn check<'a>(
    name: &str,
    family: &'a Clause,
    lineage: Option<&'a Clause>,
    mut data: GridData,
    names: &mut Names<'a>,
    diagnostics: &mut Diagnostics,
) -> Typed<Object> {
    use Keyword::{File, Mask, Time};
    let single = [Time, Mask, Keyword::Weight, Keyword::Accuracy, Keyword::Windows, File];
    at_most_once(family, &single, diagnostics);
    let clauses = merged(family, lineage);
    names.define_all(clauses.iter().copied(), diagnostics);

    let mut schema = declare_axes(&clauses, &mut data, names, diagnostics)?;
    declare_fields(&clauses, &mut data, &mut schema, names, diagnostics);
    if family.first(Keyword::Field).is_none() {
        return Err(diagnostics.report(missing_clause(family, Keyword::Field)));
    }
    if let Some(Form::Mask(keep, condition)) = family.form(Mask) {
        let _ = mask::declare(*keep, condition, &mut schema, &mut data, names, diagnostics);
    }
    if let Ok(value) = family.expression(Keyword::Weight) {
        schema.weight = weight::weight(value, &mut Checker::new(&schema, names, diagnostics)).ok();
    }
    let mut constant = None;
    for clause in family.all(Keyword::Size) {
        if let Form::Expr(value) = &clause.form {
            let size = weight::size(value, &mut Checker::new(&schema, names, diagnostics));
            match size {
                Ok(size) if size.axes.is_empty() => constant = Some(size),
                size => schema.sizes.extend(size),
            }
        }
    }
    items::complete_sizes(&mut schema, constant, &family.span);
    schema.weighs_accuracy =
        !matches!(family.form(Keyword::Accuracy), Some(Form::Accuracy { is_unweighted: true, .. }));
    if let Some(Clause { form: Form::Arguments(items), span, .. }) = family.first(Keyword::Windows)
    {
        schema.windows = windows(items, span, &mut Checker::new(&schema, names, diagnostics)).ok();
    }
    let is_plain = data.setting.regrid.is_plain;
    schema.windows = data.setting.regrid.windows.or(schema.windows.filter(|_| !is_plain));
    if schema.windows.is_some() && schema.time().is_none() {
        diagnostics.push(missing_clause(family, Time).note("Windows are cut along the time axis."));
    }
    let span_of = |name: &str| {
        let mut names = clauses.iter().filter_map(|clause| clause.name());
        names.find(|known| known.text() == name).unwrap_or(&family.span).clone()
    };
    diagnostics.keep(dates::check(&schema, span_of))?;
    let accuracy = accuracy::check(family, &mut Checker::new(&schema, names, diagnostics));
    Ok(Object {
        name: name.to_owned(),
        family: family_of(name).to_owned(),
        file: lineage.into_iter().chain([family]).find_map(|block| block.texts(File).next()),
        files: clauses
            .iter()
            .filter_map(|clause| clause.file().filter(|_| !is_plain))
            .map(|it| it.text().to_owned())
            .unique()
            .collect(),
        // After a fault any metric will do: the claims are still checked, and nothing is run.
        accuracy: accuracy.unwrap_or(Accuracy {
            metric: Metric::Nrmse,
            of: vec![],
            unit: Unit::default(),
        }),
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
        axis.iter().for_each(|axis| items::define_geometry(schema.axes.len(), axis, name, names));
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
    let mut known = schema.axes.iter().map(|axis| axis.name.clone()).collect_vec();
    for (name, clause) in declarations(clauses, &[Keyword::Field, Keyword::Input, Keyword::Map]) {
        let mut scope = Checker::new(schema, names, diagnostics);
        let fields = match &clause.form {
            Form::Field(syntax) => {
                field::check(syntax, clause.keyword, data.setting.regrid.is_plain, &mut scope)
            }
            _ => Err(Reported),
        };
        match fields.as_deref() {
            Err(Reported) => names.define(name.text(), name, Meaning::Faulty),
            Ok([first, ..]) if first.component.is_some() => {
                names.define(name.text(), name, Meaning::Vector)
            }
            Ok(_) => {}
        }
        for mut field in fields.unwrap_or_default() {
            let regrid = &data.setting.regrid;
            field.layout.unit = regrid.unit_of(&field.name).or(regrid.unit_of(name.text()));
            known.extend([name.text().to_owned(), field.name.clone()]);
            if clause.keyword == Keyword::Map {
                let map = diagnostics.keep(map(&field, name, schema, data));
                names.define(&field.name, name, map.unwrap_or(Meaning::Faulty));
                schema.maps.push(field);
            } else {
                names.define(&field.name, name, Meaning::Field(schema.fields.len()));
                schema.fields.push(field);
            }
        }
    }
    let keys = data.setting.regrid.units.iter().map(|(key, _)| key);
    for key in keys.filter(|key| !known.iter().any(|name| name == key.text())) {
        let title = format!("this object has no field, map or axis `{}`", key.text());
        let help = offer(key.text(), known.iter().unique(), "names");
        diagnostics.push(Diagnostic::error("unknown-field", title).at(key, "not used").help(help));
    }
}

fn map<'a>(
    map: &Field,
    at: &Span,
    schema: &Schema,
    data: &mut GridData,
) -> Result<Meaning<'a>, Diagnostic> {
    let (kind, encoding) = match data.read(GridRequest::Map(map, schema), at)? {
        Some(read @ GridValues { encoding, .. }) => {
            (TermKind::Table(field::on_grid(map, at, &schema.axes, read)?), encoding)
        }
        None => (TermKind::Waiting, Encoding::default()),
    };
    let term = Term::new(kind, schema.extent(map.axes.iter().copied()));
    Ok(Meaning::Map(term, map.unit.clone(), encoding))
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
