//! Arithmetic, comparisons and logic.

use common::diagnostic::{Diagnostic, Span, count};

use super::{Checker, Typed, Value, not_a_number, range};
use crate::contract::{
    AxisId, Binary, CIRCLE, Condition, Extent, GridTable, Term, TermKind, Unary, Unit,
};
use crate::syntax::ast::{Expr, ExprKind, Infix};

fn is_comparison(infix: Infix) -> bool {
    use Infix::*;
    matches!(infix, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
}

impl Checker<'_> {
    pub(super) fn infix(&mut self, infix: Infix, left: &Expr, right: &Expr, span: &Span) -> Typed {
        match (infix, &left.kind) {
            (Infix::And | Infix::Or, _) => {
                let (a, b) = (self.condition(left), self.condition(right));
                let operator = if infix == Infix::And { Binary::And } else { Binary::Or };
                return self.logic(operator, &a?, &b?);
            }
            (Infix::In, _) => return self.membership(left, right),
            (Infix::Is | Infix::Equal, _) if let Some(axis) = self.axis_of(left) => {
                return self.at_point(axis, left, right);
            }
            (Infix::Is, _) => return self.stray_equals(left, span),
            (_, ExprKind::Infix(first, low, middle))
                if is_comparison(infix) && is_comparison(*first) =>
            {
                let [low, middle, high] = [low, middle, right].map(|part| part.span.quote());
                let both =
                    format!("{low} {} {middle} and {middle} {} {high}", first.sign(), infix.sign());
                return self.fail(
                    Diagnostic::error("chained-comparison", "comparisons cannot be chained")
                        .at(span, "compares three things")
                        .help(format!("write `{both}`, or use `in` with an interval")),
                );
            }
            _ => {}
        }
        let (a, b) = (self.number(left), self.number(right));
        let (a, b) = (a?, b?);
        match infix {
            Infix::Add => self.sum(Binary::Add, a, b),
            Infix::Subtract => self.sum(Binary::Subtract, a, b),
            Infix::Multiply => self.product(Binary::Multiply, a, b),
            Infix::Divide => self.product(Binary::Divide, a, b),
            Infix::Power => self.power(a, b),
            Infix::Less => self.compare(Binary::Less, a, b),
            Infix::LessOrEqual => self.compare(Binary::LessOrEqual, a, b),
            Infix::Greater => self.compare(Binary::Less, b, a),
            Infix::GreaterOrEqual => self.compare(Binary::LessOrEqual, b, a),
            Infix::Equal => self.compare(Binary::Equal, a, b),
            _ => self.compare(Binary::NotEqual, a, b),
        }
        .and_then(|value| self.not_nan(value, span))
    }

    fn stray_equals(&mut self, left: &Expr, span: &Span) -> Typed {
        if left.name().is_some() && self.meaning(&left.bare().span)?.is_none() {
            self.axis_named(&left.bare().span)?;
        }
        let fault = Diagnostic::error("stray-equals", "`=` picks a point on an axis");
        let label = format!("`{}` is not an axis", left.span.quote());
        self.fail(fault.at(span, label).help("to compare values, write `==`"))
    }

    pub(super) fn not_nan(&mut self, value: Value, span: &Span) -> Typed {
        match value.term.number() {
            Some(number) if number.value().is_nan() => self.fail(not_a_number(span)),
            _ => Ok(value),
        }
    }

    pub(super) fn combine(&mut self, operator: Binary, a: &Value, b: &Value, unit: Unit) -> Typed {
        let extent = self.joint_extent(a, b)?;
        let kind = TermKind::Binary(operator, a.term.clone(), b.term.clone());
        let is_difference = a.gives_difference(operator, b);
        let value = Value { is_difference, ..Value::new(kind, extent, unit, &a.span) };
        Ok(value.within(range::binary(operator, a.range, b.range)))
    }

    pub(super) fn logic(&mut self, operator: Binary, a: &Value, b: &Value) -> Typed {
        Ok(Value { is_condition: true, ..self.combine(operator, a, b, Unit::default())? })
    }

    fn sum(&mut self, operator: Binary, a: Value, b: Value) -> Typed {
        let (a, b) = self.unify(a, b)?;
        self.combine(operator, &a, &b, a.unit.clone())
    }

    pub(super) fn compare(&mut self, operator: Binary, a: Value, b: Value) -> Typed {
        let (a, b) = self.unify(a, b)?;
        let (a, b) = (self.snapped(&a, operator, b.axis), self.snapped(&b, operator, a.axis));
        self.logic(operator, &without_rounding(&a, &b), &without_rounding(&b, &a))
    }

    /// A constant that matches a point of an axis becomes that point exactly. What is less than
    /// a longitude goes by its stored values, so there the match must not be a turn away.
    fn snapped(&self, value: &Value, operator: Binary, axis: Option<AxisId>) -> Value {
        let point = axis.zip(value.term.number()).and_then(|(axis, number)| {
            let axis = &self.schema.axes[axis];
            let point = axis.points[axis.matching(number.value())?];
            let is_a_turn_away = axis.is_longitude && (point - number.value()).abs() > CIRCLE / 2.0;
            (!is_a_turn_away || matches!(operator, Binary::Equal | Binary::NotEqual))
                .then_some(point)
        });
        point.map_or(value.clone(), |point| {
            Value::constant(point.into(), value.unit.clone(), &value.span)
        })
    }

    fn product(&mut self, operator: Binary, a: Value, b: Value) -> Typed {
        let divides = operator == Binary::Divide;
        if divides && b.term.number().is_some_and(|number| number.value() == 0.0) {
            return self.fail(
                Diagnostic::error("division-by-zero", "this divides by zero").at(&b.span, "is 0"),
            );
        }
        let a = self.in_declared_units(a, &b);
        let b = self.in_declared_units(b, &a);
        let unit = a.unit.times(&b.unit.power(if divides { -1.0 } else { 1.0 }));
        let unit = self.reasonable(unit, &b.span)?;
        // cm/m is a plain number, but twice a field that is declared in g/kg stays in g/kg.
        let only_scales = (a.unit.is_plain() || b.unit.is_plain()) && self.is_declared(&unit);
        let value = self.combine(operator, &a, &b, unit)?;
        if value.unit.is_dimensionless() && !only_scales { self.plain(value) } else { Ok(value) }
    }

    fn power(&mut self, base: Value, exponent: Value) -> Typed {
        let exponent = self.plain(exponent)?;
        let Some(power) = exponent.term.number().map(|number| number.value()) else {
            let base = self.plain(base)?;
            return self.combine(Binary::Power, &base, &exponent, Unit::default());
        };
        let unit = self.reasonable(base.unit.power(power), &exponent.span)?;
        if power == 2.0 && base.term.number().is_none() {
            return Ok(Value { unit, ..base.unary(Unary::Square) });
        }
        self.combine(Binary::Power, &base, &exponent, unit)
    }

    /// The points on which two operands are both defined. A claim that pairs the west of one field
    /// with the east of another is refused, where NumPy would line them up and xarray drop both.
    pub(super) fn joint_extent(&mut self, a: &Value, b: &Value) -> Typed<Extent> {
        let fault = |about_a: String, about_b: String| {
            Diagnostic::error("different-points", "these two cover different points")
                .at(&a.span, about_a)
                .at(&b.span, about_b)
                .help("select after combining, as in `(u * h)[basin]`, or reduce each side first")
        };
        let mut extent = a.term.extent.clone();
        for (&id, theirs) in &b.term.extent.points {
            let axis = &self.schema.axes[id];
            let ours = extent.points.entry(id).or_insert_with(|| theirs.clone());
            // A coordinate or a map goes along with whatever was selected beside it.
            let follows = |value: &Value| {
                !value.term.reads_samples()
                    && value.term.extent.points[&id].len() == axis.predicted().len()
            };
            if ours == theirs || follows(b) {
                continue;
            }
            if !follows(a) {
                let about = |points: &[usize]| {
                    let [first, last] =
                        [points[0], points[points.len() - 1]].map(|index| axis.show(index));
                    let points = count(points.len(), "point");
                    format!("{points} of `{}`, from {first} to {last}", axis.name)
                };
                return self.fail(fault(about(ours), about(theirs)));
            }
            *ours = theirs.clone();
        }
        // Only regions must agree. Cells that have no value on one side, such as those of a channel
        // too narrow for a derivative, are left out of both.
        let (ours, theirs) = (&a.term.extent, &b.term.extent);
        let both = |ours: &Option<GridTable>, theirs: &Option<GridTable>| match (ours, theirs) {
            (Some(ours), Some(theirs)) if ours != theirs => Some(ours.times(theirs)),
            _ => ours.clone().or(theirs.clone()),
        };
        extent.mask = both(&ours.mask, &theirs.mask);
        extent.region = both(&ours.region, &theirs.region);
        if let (Some(ours), Some(theirs), Some(both)) =
            (&ours.region, &theirs.region, &extent.region)
            && ours.axes().eq(theirs.axes())
            && [ours, theirs].iter().all(|region| extent.crop(region) != extent.crop(both))
        {
            return self.fail(fault("one region".into(), "another region".into()));
        }
        let selects_more = |one: &Extent, other: &Extent| {
            let mut texts = one.conditions.iter().filter(|it| it.text.is_some());
            let is_alike = |it: &Condition, known: &Condition| {
                known.term.extent.axes().eq(it.term.extent.axes())
            };
            texts.any(|it| {
                other.conditions.iter().all(|known| known.text != it.text)
                    && other
                        .conditions
                        .iter()
                        .any(|known| known.text.is_some() && is_alike(it, known))
            })
        };
        if selects_more(ours, theirs) && selects_more(theirs, ours) {
            return self.fail(fault("one selection".into(), "another selection".into()));
        }
        extent.restrict(theirs.conditions.iter().cloned());
        Ok(extent)
    }
}

/// Values on the grid that differ from a constant by rounding alone become that constant, so that
/// `abs(x - 0.5) <= 0.3` keeps both of its ends.
fn without_rounding(value: &Value, other: &Value) -> Value {
    let Some(number) = other.term.number().map(|it| it.value()) else { return value.clone() };
    let reach = if number.is_finite() { 1e-12 * number.abs() } else { f64::NAN };
    let TermKind::Table(table) = &value.term.kind else {
        if !(value.term.is_deferred() && value.term.is_pointwise() && reach > 0.0) {
            return value.clone();
        }
        let term = |kind| Term::new(kind, value.term.extent.clone());
        let gap = term(TermKind::Binary(Binary::Subtract, value.term.clone(), other.term.clone()));
        let gap = term(TermKind::Unary(Unary::Abs, gap));
        let close = term(TermKind::Binary(Binary::LessOrEqual, gap, Term::of_number(reach)));
        let term = term(TermKind::Where(close, other.term.clone(), value.term.clone()));
        return Value { term, ..value.clone() };
    };
    let as_read = value.encoding.as_read(number);
    let close = |entry: f64| entry == as_read || (entry - number).abs() <= reach;
    let table = table.map(|entry| if close(entry) { number } else { entry });
    Value::new(TermKind::Table(table), value.term.extent.clone(), value.unit.clone(), &value.span)
}
