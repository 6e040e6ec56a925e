//! `value in [a, b]`, and what its ends mean on a periodic axis.

use common::diagnostic::{Diagnostic, Span};

use super::select::{given_frame, where_points_run};
use super::{Checker, Typed, Value};
use crate::contract::{Axis, Binary, End, Interval};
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
        let axis = axis.map(|axis| &self.schema.axes[axis]);

        let constant = |end: &End<Value>| {
            let at = end.at.in_unit(&value.unit)?.term.number()?.value();
            Some(End { at, closed: end.closed })
        };
        let has_start = constant(&lower).is_some_and(|end| end.at.is_finite());
        let join = match (constant(&lower), constant(&upper)) {
            (Some(lower), Some(upper)) if !value.is_waiting() => {
                self.check_ends(axis, &Interval { lower, upper }, &right.span)?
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

    /// How an interval's two conditions are joined: reversed ends cross a periodic axis's seam.
    fn check_ends(&mut self, axis: Option<&Axis>, ends: &Interval, span: &Span) -> Typed<Binary> {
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
    let is_far_out = |end: f64| {
        let is_far =
            |i: usize| (axis.points[i] - end).abs() > axis.cell_size(i) + axis.tolerance(i);
        end.is_finite() && axis.nearest(end).is_some_and(is_far)
    };
    let missed = missed_point(axis, ends);
    if missed.is_none() && !is_far_out(ends.lower.at) && !is_far_out(ends.upper.at) {
        return None;
    }
    let note = missed.map(|pair| {
        let [point, image] = pair.map(|at| axis.show_point(at));
        format!("It reaches {image}, but leaves out the point at {point}, one period away.")
    });
    let title =
        format!("this interval runs past the end of `{}`, and does not wrap round", axis.name);
    let help = "to cross the seam, put the larger end first, as in `[0.9, 0.1]`; \
                to stop at it, write `inf`";
    let warning = Diagnostic::warning("past-seam", title).at(span, where_points_run(axis));
    Some(warning.notes(note).help(help))
}

/// A point that the interval leaves out, and its periodic image that a finite end reaches.
fn missed_point(axis: &Axis, Interval { lower, upper }: &Interval) -> Option<[f64; 2]> {
    // An end that matches a point takes it if it is closed, and leaves it if it is open.
    let widened = |end: &End, outwards: f64| {
        let slack = if end.closed { axis.tolerance(0) } else { -axis.tolerance(0) };
        End { at: end.at + outwards * slack, closed: end.closed }
    };
    let interval = Interval { lower: widened(lower, -1.0), upper: widened(upper, 1.0) };
    let period = axis.period()?;
    let shifts = [(lower, -period), (upper, period)];
    shifts.into_iter().filter(|(end, _)| end.at.is_finite()).find_map(|(_, shift)| {
        let mut pairs = axis.points.iter().map(|&point| [point, point + shift]);
        pairs.find(|[point, image]| !interval.contains(point) && interval.contains(image))
    })
}
