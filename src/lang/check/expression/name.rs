//! Names in expressions.

use common::diagnostic::{Diagnostic, Reported, Span, listing, nearest, offer};

use super::super::names::Meaning;
use super::{Checker, Typed, Value};
use crate::contract::{AxisId, FieldId, Geometry, GridTable, TermKind, Unit};
use crate::syntax::ast::Expr;

impl<'a> Checker<'a> {
    /// What a name stands for, if it is defined.
    pub(super) fn meaning(&mut self, name: &Span) -> Typed<Option<&'a Meaning<'a>>> {
        let whole = name.text().split('.').next().unwrap_or_default();
        match (self.names.meanings(name.text()), self.names.meanings(whole)) {
            ([(_, Meaning::Faulty)], _) | ([], [(_, Meaning::Faulty)]) => Err(Reported),
            ([], _) => Ok(None),
            ([(_, meaning)], _) => Ok(Some(meaning)),
            ([(first, _), (second, _), ..], _) => {
                let title = format!("`{}` has two meanings here", name.quote());
                let fault = Diagnostic::error("ambiguous-name", title).at(name, "which is meant?");
                let fault = fault.at(first, "one is defined here").at(second, "and one here");
                self.fail(fault.help("rename one of them"))
            }
        }
    }

    pub fn axis_named(&mut self, name: &Span) -> Typed<AxisId> {
        if let Some(Meaning::Axis(axis)) = self.meaning(name)? {
            return Ok(*axis);
        }
        let axes = self.schema.axes.iter().map(|axis| &axis.name);
        self.fail(
            Diagnostic::error("unknown-axis", format!("there is no axis `{}`", name.quote()))
                .at(name, "not an axis of this schema")
                .help(offer(name.text().trim_matches('"'), axes, "axes")),
        )
    }

    pub(super) fn name(&mut self, span: &Span) -> Typed {
        let constant = |value: f64| Ok(Value::constant(value.into(), Unit::default(), span));
        match (self.meaning(span)?, span.text()) {
            (Some(Meaning::Axis(axis)), _) => {
                self.ordered(*axis, span).map(|()| self.coordinates(*axis, span))
            }
            (Some(Meaning::Geometry(axis, part)), _) => {
                let is_place = matches!(part, Geometry::Place(_));
                let unit =
                    if is_place { self.schema.axes[*axis].unit.clone() } else { Unit::default() };
                let kind = TermKind::Geometry(*axis, part.clone());
                Ok(Value::new(kind, self.schema.extent([*axis]), unit, span))
            }
            (Some(Meaning::Field(field)), _) => self.field(*field, span),
            (Some(Meaning::Map(term, unit, encoding)), name) => {
                self.maps_read.push((name.to_owned(), unit.clone()));
                let kind = term.table().map_or(TermKind::Waiting, TermKind::Table);
                Ok(Value {
                    encoding: *encoding,
                    ..Value::new(kind, term.extent.clone(), unit.clone(), span)
                })
            }
            (Some(Meaning::Let(expr)), _) => self.definition(span, expr, Self::value),
            (Some(Meaning::Region(expr)), _) => self.definition(span, expr, Self::grid_condition),
            (Some(Meaning::Vector), name) => {
                let parts = self.names.all().filter(|known| known.starts_with(&format!("{name}.")));
                let parts = listing(parts.map(|part| format!("`{part}`")));
                let fault = Diagnostic::error("vector", format!("`{name}` is a vector"));
                let help = format!("its components are {parts}");
                self.fail(fault.at(span, "one component is needed").help(help))
            }
            (Some(Meaning::Faulty), _) => Err(Reported),
            (None, "inf") => constant(f64::INFINITY),
            (None, "pi") => constant(std::f64::consts::PI),
            (None, name)
                if let Some((axis, "nx" | "ny" | "nz")) = name.split_once('.')
                    && let [(_, Meaning::Axis(_))] = self.names.meanings(axis) =>
            {
                let fault = Diagnostic::error("items", "only the cells of a mesh have normals");
                let help =
                    "declare the field on `cells(mesh)`, or read stored normals as an `input`";
                self.fail(fault.at(span, format!("`{axis}` is no axis of cells")).help(help))
            }
            (None, _) => self.fail(self.unknown_name(span)),
        }
    }

    fn definition(
        &mut self,
        name: &Span,
        expr: &Expr,
        check: fn(&mut Self, &Expr) -> Typed,
    ) -> Typed {
        let key = (name.text().to_owned(), self.initial);
        match self.defined.get(&key) {
            Some(Some(known)) => known.clone(),
            Some(None) => {
                let title = format!("`{}` is defined in terms of itself", name.quote());
                let fault =
                    Diagnostic::error("circular", title).at(name, "needed here to work itself out");
                let help =
                    "a name has one value and is never updated, so give the new value a new name";
                self.fail(fault.help(help))
            }
            None => {
                self.defined.insert(key.clone(), None);
                let value = check(self, expr);
                self.defined.insert(key, Some(value.clone()));
                value
            }
        }
    }

    /// Refuses an axis of items, where one is needed whose points lie in a row.
    pub(super) fn ordered(&mut self, id: AxisId, at: &Span) -> Typed<()> {
        let axis = &self.schema.axes[id];
        let help = match axis.mesh {
            _ if !axis.is_items() => return Ok(()),
            Some(_) => format!("their places are `{0}.x`, `{0}.y` and `{0}.z`", axis.name),
            None => "declare what is known of them as an `input`".to_owned(),
        };
        let title = format!("the items of `{}` are in no order", axis.name);
        let fault = Diagnostic::error("items", title);
        self.fail(fault.at(at, "needs coordinates along a line").help(help))
    }

    pub(super) fn coordinates(&self, id: AxisId, span: &Span) -> Value {
        let axis = &self.schema.axes[id];
        let mut extent = self.schema.extent([id]);
        (extent.mask, extent.conditions) = (None, vec![]);
        let kind = match axis.points.get(axis.given.saturating_sub(1)) {
            None => TermKind::Waiting,
            Some(&time) if self.initial && axis.is_time => {
                return Value::constant(time.into(), axis.unit.clone(), span);
            }
            Some(_) => TermKind::Table(GridTable::along(id, axis.points.clone())),
        };
        Value { axis: Some(id), ..Value::new(kind, extent, axis.unit.clone(), span) }
    }

    fn field(&mut self, id: FieldId, span: &Span) -> Typed {
        let field = &self.schema.fields[id];
        let time = self.schema.time().filter(|time| self.initial && field.axes.contains(time));
        let kind = match time {
            Some(_) => TermKind::Initial(id),
            None if field.is_input => TermKind::Input(id),
            None if !self.initial => TermKind::Answer(id),
            None => {
                let title = format!("`{}` has no given frame", field.name);
                let fault = Diagnostic::error("initial-answer", title);
                let fault = fault.at(span, "is predicted, and does not vary over time");
                return self.fail(fault.help("move it out of `initial(…)`"));
            }
        };
        let extent =
            self.schema.extent(field.axes.iter().copied().filter(|&axis| Some(axis) != time));
        Ok(Value::new(kind, extent, field.unit.clone(), span))
    }

    fn unknown_name(&self, span: &Span) -> Diagnostic {
        let name = span.text();
        let known = || self.names.all().chain(["inf", "pi"]);
        let help = match name {
            "last" => "`last` stands in a selection, as in `h[t = last]`".to_owned(),
            "end" | "final" => "the final frame is `last`".to_owned(),
            "np.inf" | "math.inf" | "infinity" => "write `inf`".to_owned(),
            "None" => "for an end with no limit, write `inf` or `-inf`".to_owned(),
            "True" | "False" => "a condition is a comparison, such as `h > 0`".to_owned(),
            "np.pi" | "math.pi" => "write `pi`".to_owned(),
            _ if let Some(usage) = super::call::usage(name) => {
                format!("`{name}` is a function, as in `{usage}`")
            }
            _ if let Some(rest) = name.strip_prefix('d')
                && !self.names.meanings(rest).is_empty() =>
            {
                "a derivative is written `d(h, x)`, and `integral(…)` brings its own cell sizes"
                    .to_owned()
            }
            _ if let Some(power) = self.unit_with_power(span) => format!("write `{power}`"),
            _ if nearest(name, known()).is_some() => offer(name, known(), "names"),
            _ if Unit::named(name).is_some() && self.continues_unit(span) => {
                "a unit follows its number as one word with no spaces, as in `9.81 m/s^2`"
                    .to_owned()
            }
            _ => offer(name, self.names.all(), "names here"),
        };
        let title = format!("there is no field, axis, region or `let` called `{}`", span.quote());
        Diagnostic::error("unknown-name", title).at(span, "not defined").help(help)
    }

    /// The spelling `s^2`, if the name is the `s2` of `m/s2`.
    fn unit_with_power(&self, span: &Span) -> Option<String> {
        let (symbol, power) = span.text().split_at(span.text().find(|c: char| c.is_ascii_digit())?);
        (Unit::named(symbol).is_some() && self.continues_unit(span))
            .then(|| format!("{symbol}^{power}"))
    }

    /// Whether a name comes after `*` or `/`, where it may have been meant as part of a unit.
    fn continues_unit(&self, span: &Span) -> bool {
        span.source.text[..span.start].trim_end().ends_with(['/', '*'])
    }
}
