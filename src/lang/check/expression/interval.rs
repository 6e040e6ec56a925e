//! `value in [a, b]`, and what its ends mean on a periodic axis or a longitude.

use common::diagnostic::{Diagnostic, Span};

use super::select::{given_frame, where_points_run};
use super::{Checker, Typed, Value};
use crate::contract::{
    Axis, AxisId, Binary, CIRCLE, End, GridTable, Interval, TermKind, Unit, truth,
};
use crate::syntax::ast::Expr;

impl Checker<'_> {
    pub(super) fn membership(&mut self, left: &Expr, right: &Expr) -> Typed {
        let (value, axis) = (self.number(left), self.axis_of(left));
        let [lower, upper] = self.interval_ends(right)?.map(|(end, closed)| {
            let at = match axis {
                Some(axis) => self.position(axis, left, end),
                None => self.number(end),
            };
            at.map(|at| End { at, closed })
        });
        let (value, lower, upper) = (value?, lower?, upper?);
        let (id, axis) = (axis, axis.map(|axis| &self.schema.axes[axis]));

        let constant = |end: &End<Value>| {
            let at = end.at.in_unit(&value.unit)?.term.number()?.value();
            Some(End { at, closed: end.closed })
        };
        let has_start = constant(&lower).is_some_and(|end| end.at.is_finite());
        let join = match (constant(&lower), constant(&upper)) {
            (Some(lower), Some(upper)) if !value.is_waiting() => {
                let ends = Interval { lower, upper };
                match id.zip(axis) {
                    Some((id, axis))
                        if axis.is_longitude && (ends.upper.at - ends.lower.at).is_finite() =>
                    {
                        return self.arc(id, &value, &ends, &right.span);
                    }
                    _ => self.check_ends(axis, &ends, &right.span)?,
                }
            }
            _ => Binary::And,
        };
        let less = |closed| if closed { Binary::LessOrEqual } else { Binary::Less };
        let from = self.compare(less(lower.closed), lower.at, value.clone());
        let to = self.compare(less(upper.closed), value, upper.at);
        let inside = self.logic(join, &from?, &to?)?;

        // An interval from -inf asks for whatever frames there are.
        if has_start
            && let (Some(time), Some(table)) = (axis, inside.term.table())
            && let Some(index) = table.values().take(time.given).position(|held| held == 1.0)
        {
            return self.fail(given_frame(time, index, &right.span));
        }
        Ok(inside)
    }

    /// The longitudes from the lower end eastwards to the upper one.
    fn arc(&mut self, id: AxisId, longitude: &Value, ends: &Interval, span: &Span) -> Typed {
        let (axis, Interval { lower, upper }) = (&self.schema.axes[id], ends);
        let is_whole = upper.at - lower.at >= CIRCLE;
        if !is_whole {
            self.check_within(axis, ends, span)?;
        }
        let east_of_start = |value: f64| (value - lower.at).rem_euclid(CIRCLE);
        let holds = |(i, &point): (usize, &f64)| {
            let on = [lower, upper]
                .into_iter()
                .find(|end| axis.distance(point, end.at).abs() <= axis.tolerance(i));
            truth(
                is_whole
                    || on.map_or(east_of_start(point) < east_of_start(upper.at), |end| end.closed),
            )
        };
        let table = GridTable::along(id, axis.points.iter().enumerate().map(holds).collect());
        let inside = Value::new(
            TermKind::Table(table),
            longitude.term.extent.clone(),
            Unit::default(),
            span,
        );
        Ok(Value { is_condition: true, ..inside })
    }

    /// The claim would speak of more than the data hold.
    fn check_within(&mut self, axis: &Axis, ends: &Interval, span: &Span) -> Typed<()> {
        let Some(end) = ends.ends().into_iter().find(|&end| axis.is_far_beyond(end)) else {
            return Ok(());
        };
        let title = format!("{} lies beyond the end of `{}`", axis.unit.show(end), axis.name);
        let stop = if end == ends.lower.at { "-inf" } else { "inf" };
        let seam = if axis.periodic { "; to cross the seam, put the larger end first" } else { "" };
        let help = format!("to take the points that there are, write `{stop}`{seam}");
        self.fail(Diagnostic::error("past-end", title).at(span, where_points_run(axis)).help(help))
    }

    /// How an interval's two conditions are joined: reversed ends cross a periodic axis's seam.
    fn check_ends(&mut self, axis: Option<&Axis>, ends: &Interval, span: &Span) -> Typed<Binary> {
        axis.map_or(Ok(()), |axis| self.check_within(axis, ends, span))?;
        let periodic = axis.filter(|axis| axis.periodic);
        if let Some(warning) = periodic.and_then(|axis| past_seam(axis, ends, span)) {
            self.diagnostics.push(warning);
        }
        if ends.lower.at <= ends.upper.at {
            return Ok(Binary::And);
        }
        if periodic.is_some() {
            return Ok(Binary::Or);
        }
        self.fail(
            Diagnostic::error("reversed-interval", "this interval's ends are the wrong way round")
                .at(span, "the lower end comes first")
                .help("only on a periodic axis do reversed ends cross the seam"),
        )
    }
}

/// A warning if the interval reads as though it wrapped round.
fn past_seam(axis: &Axis, ends: &Interval, span: &Span) -> Option<Diagnostic> {
    let [point, image] = missed_point(axis, ends)?.map(|at| axis.show_point(at));
    let note = format!("It reaches {image}, but leaves out the point at {point}, one period away.");
    let title =
        format!("this interval runs past the end of `{}`, and does not wrap round", axis.name);
    let help = "to cross the seam, put the larger end first, as in `[0.9, 0.1]`; \
                to stop at it, write `inf`";
    let warning = Diagnostic::warning("past-seam", title).at(span, where_points_run(axis));
    Some(warning.note(note).help(help))
}

/// A point that the interval leaves out, and its periodic image that a finite end reaches.
fn missed_point(axis: &Axis, Interval { lower, upper }: &Interval) -> Option<[f64; 2]> {
    // An end that matches a point takes it if it is closed, and leaves it if it is open.
    let widened = |end: &End, outwards: f64| {
        let slack = if end.closed { axis.tolerance(0) } else { -axis.tolerance(0) };
        End { at: end.at + outwards * slack, closed: end.closed }
    };
    let interval = Interval { lower: widened(lower, -1.0), upper: widened(upper, 1.0) };
    let period = axis.period().filter(|_| !axis.is_longitude)?;
    let shifts = [(lower, -period), (upper, period)];
    shifts.into_iter().filter(|(end, _)| end.at.is_finite()).find_map(|(_, shift)| {
        let mut pairs = axis.points.iter().map(|&point| [point, point + shift]);
        pairs.find(|[point, image]| !interval.contains(point) && interval.contains(image))
    })
}
