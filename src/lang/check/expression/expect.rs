//! The places where an expression must be of a certain type.

use common::diagnostic::{Diagnostic, decimal, listing};

use super::{Checker, Typed, Value};
use crate::contract::{Bound, Coordinate, Number, TermKind, Unit};
use crate::syntax::ast::{Expr, ExprKind, Infix};

impl Checker<'_> {
    pub fn number(&mut self, expr: &Expr) -> Typed {
        let value = self.value(expr)?;
        if !value.is_condition {
            return Ok(value);
        }
        let help = "`fraction(…)` is the share where a condition holds, `occurs(…)` is 1 if it \
                    ever does, and `where(…, 1, 0)` is 1 at each point where it does";
        self.fail(
            Diagnostic::error("expected-number", "a number is needed here, not a condition")
                .at(&expr.span, "is true or false")
                .help(help),
        )
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Typed {
        match self.value(expr)? {
            value if value.is_condition => Ok(value),
            value => self.fail(
                Diagnostic::error("expected-condition", "a condition is needed here, not a number")
                    .at(&expr.span, format!("is {}", value.unit.phrase()))
                    .help(format!("compare it, as in `{} > 0`", expr.span.quote())),
            ),
        }
    }

    /// A condition that the grid and the inputs decide.
    pub fn grid_condition(&mut self, expr: &Expr) -> Typed {
        let value = self.condition(expr).and_then(|value| self.on_grid(value))?;
        if value.term.table().is_some_and(|table| table.values().any(f64::is_nan)) {
            let fault =
                Diagnostic::error("undecidable", "this condition cannot be decided at every point");
            let help = "look for the root or logarithm of a negative number, or for a NaN in a map, \
                        which `missing(…)` finds";
            return self.fail(fault.at(&expr.span, "compares a NaN").help(help));
        }
        Ok(value)
    }

    pub fn on_grid(&mut self, value: Value) -> Typed {
        let title = "regions, masks and weights depend on the grid and the inputs alone";
        let fault = Diagnostic::error("not-on-grid", title);
        if value.term.reads_answer {
            let help =
                "to count or weigh points by a field's value, use `fraction(…)` or `where(…)`";
            self.fail(fault.at(&value.span, "depends on a predicted field").help(help))
        } else if !value.term.reads_input && value.term.is_deferred() && !value.term.is_pointwise()
        {
            let help = "use arithmetic on axes, maps and constants, with no reduction";
            self.fail(fault.at(&value.span, "cannot be worked out from it").help(help))
        } else {
            Ok(value)
        }
    }

    /// One number per sample.
    pub fn coordinate(&mut self, expr: &Expr) -> Typed<Coordinate> {
        let Value { term, unit, range, is_difference, span, .. } = self.number(expr)?;
        self.check_members(&term, false, &span)?;
        let axes: Vec<_> = term.extent.axes().map(|axis| &self.schema.axes[axis]).collect();
        let help = match axes.as_slice() {
            [] => return Ok(Coordinate { term, unit, range, is_difference, span }),
            [time] if time.is_time => format!(
                "pick one time, as in `[{0} = last]`, or reduce it, as in `max(…, over = {0})`",
                time.name
            ),
            _ => "pick a point on each axis, or reduce with `mean`, `integral`, `min` or `max`"
                .to_owned(),
        };
        let names = listing(axes.iter().map(|axis| format!("`{}`", axis.name)));
        self.fail(
            Diagnostic::error("not-scalar", "a coordinate must be one number per sample")
                .at(&span, format!("still varies over {names}"))
                .help(help),
        )
    }

    /// A threshold or gap, in the unit of the claim's coordinate.
    pub fn bound(&mut self, expr: &Expr) -> Typed<Bound> {
        let value = self.number(expr)?;
        if value.term.constant(&|kind| matches!(kind, TermKind::Pilot(_)).then_some(1.0)).is_none()
        {
            let title = "a threshold must be the same for every sample";
            let fault =
                Diagnostic::error("bound-varies", title).at(&expr.span, "is not a constant");
            let help = "move what varies into the coordinate, or take a quantile with `pilot(…)`";
            return self.fail(fault.help(help));
        }
        let coordinate = self.claim_coordinate.clone().expect("the coordinate is checked first")?;
        let value =
            Value { is_difference: value.is_difference || coordinate.is_difference, ..value };
        let value = self.convert(value, &coordinate.unit, Some(&coordinate.span))?;
        Ok(Bound { term: value.term, span: value.span })
    }

    pub fn interval_ends<'e>(&mut self, expr: &'e Expr) -> Typed<[(&'e Expr, bool); 2]> {
        if let Some(ends) = expr.interval() {
            return Ok(ends);
        }
        let (label, help) = match &expr.bare().kind {
            ExprKind::Group(items, _) if items.len() > 2 => (
                format!("has {} items", items.len()),
                "write two ends, with `.` as the decimal mark".to_owned(),
            ),
            _ if let Some(interval) = as_interval(expr) => {
                ("is a comparison".to_owned(), format!("write `{interval}`"))
            }
            _ => (
                "needs two ends".to_owned(),
                "write `[a, b]`; a round bracket leaves its end out, as in `[1, inf)`".to_owned(),
            ),
        };
        let fault = Diagnostic::error("expected-interval", "an interval is needed here");
        self.fail(fault.at(&expr.span, label).help(help))
    }

    pub(super) fn constant(&mut self, value: &Value) -> Typed<Number> {
        let fault = || {
            Diagnostic::error("expected-constant", "a constant is needed here")
                .at(&value.span, "depends on the data or the grid")
                .help("write a number, or a `let` that stands for one")
        };
        self.diagnostics.keep(value.term.number().cloned().ok_or_else(fault))
    }

    /// Two constants in one unit.
    pub fn constant_pair(&mut self, a: &Expr, b: &Expr) -> Typed<(Number, Number, Unit)> {
        let (a, b) = (self.number(a), self.number(b));
        let (a, b) = self.unify(a?, b?)?;
        Ok((self.constant(&a)?, self.constant(&b)?, a.unit))
    }

    pub fn whole_number(&mut self, expr: &Expr, least: usize) -> Typed<usize> {
        let fault = |label: String| {
            let title = format!("a whole number of at least {least} is needed here");
            Diagnostic::error("expected-count", title)
                .at(&expr.span, label)
                .help("this counts points or frames, and has no unit")
        };
        let value = self.number(expr)?;
        let Some(value) = value.in_unit(&Unit::default()) else {
            return self.fail(fault(format!("is {}", value.unit.phrase())));
        };
        let number = self.constant(&value)?;
        let whole = number.whole().filter(|whole| (least..=u32::MAX as usize).contains(whole));
        self.diagnostics.keep(whole.ok_or_else(|| fault(format!("is {}", decimal(number.value())))))
    }

    /// A level or quantile, from 0% to 100%.
    pub fn share(&mut self, expr: &Expr) -> Typed<Number> {
        let value = self.number(expr).and_then(|value| self.plain(value))?;
        let number = self.constant(&value)?;
        let fault = Diagnostic::error("expected-share", "this must lie between 0% and 100%")
            .at(&expr.span, format!("is {}%", decimal(number.value() * 100.0)));
        match number.value() {
            0.0..=1.0 => Ok(number),
            value @ 1.0..=100.0 if !expr.span.text().contains('%') => {
                self.fail(fault.help(format!("write `{}%`", decimal(value))))
            }
            _ => self.fail(fault.help("write a share, as in `95%` or `0.95`")),
        }
    }
}

/// The interval that `h > 1`, `1 <= h` or `1 < h < 2` describes.
fn as_interval(expr: &Expr) -> Option<String> {
    /// The lesser side, the greater side, and whether they may be equal.
    fn sides(expr: &Expr) -> Option<(&Expr, &Expr, bool)> {
        let ExprKind::Infix(infix, a, b) = &expr.bare().kind else { return None };
        let closed = matches!(infix, Infix::LessOrEqual | Infix::GreaterOrEqual);
        match infix {
            Infix::Less | Infix::LessOrEqual => Some((a, b, closed)),
            Infix::Greater | Infix::GreaterOrEqual => Some((b, a, closed)),
            _ => None,
        }
    }
    let is_literal =
        |end: &Expr| end.span.text().starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let from =
        |end: &Expr, closed| format!("{}{}", if closed { '[' } else { '(' }, end.span.quote());
    let to = |end: &Expr, closed| format!("{}{}", end.span.quote(), if closed { ']' } else { ')' });
    let (low, high, closed) = sides(expr)?;
    match (sides(low), sides(high)) {
        (Some((low, _, first)), None) => {
            Some(format!("{}, {}", from(low, first), to(high, closed)))
        }
        (None, None) if is_literal(low) => Some(format!("{}, inf)", from(low, closed))),
        (None, None) if is_literal(high) => Some(format!("(-inf, {}", to(high, closed))),
        _ => None,
    }
}
