//! The functions of frames in a row: windows and spells.

use common::diagnostic::{Diagnostic, Span, count};
use itertools::Itertools;

use super::{Call, Checker, MOST_TERMS, Typed, Value, range};
use crate::contract::{AxisId, Reduction, TermKind};
use crate::syntax::ast::Expr;

impl Checker<'_> {
    pub(super) fn window(
        &mut self,
        how: Reduction,
        value: Value,
        window: &Expr,
        every: Option<&Expr>,
        call: &Call,
    ) -> Typed {
        if ![Reduction::Mean, Reduction::Min, Reduction::Max, Reduction::Sum].contains(&how) {
            let why = "only `mean`, `min`, `max` and `sum` take a window";
            return self.wrong_arguments(&window.span, why, call.usage);
        }
        let value = self.masked(value)?;
        let (time, step) = self.even_time(&value, call)?;
        let frames = self.frames_in(window, time, step)?;
        let apart = value.term.frame_step(time);
        let every = apart * every.map_or(Ok(1), |every| self.frames_in(every, time, step))?;
        let mut extent = value.term.extent.clone();
        let selected = extent.points[&time].clone();
        let runs =
            selected.windows(frames).filter(|run| run[frames - 1] - run[0] == (frames - 1) * apart);
        let ends = runs.map(|run| run[frames - 1]).collect_vec();
        if ends.is_empty() && !selected.is_empty() {
            let why =
                format!("takes {} in a row, and so many are not selected", count(frames, "frame"));
            return self.fail(refusal(&window.span, why));
        }
        let kept = ends.iter().copied().filter(|end| (end - ends[0]).is_multiple_of(every));
        extent.points.insert(time, kept.collect());
        let range = if how == Reduction::Sum { range::of_sum(value.range) } else { value.range };
        let reduced = Value::new(
            TermKind::Window { how, operand: value.term, frames, every },
            extent,
            value.unit,
            call.span,
        );
        Ok(Value { is_difference: value.is_difference, ..reduced }.within(range))
    }

    pub(super) fn longest(&mut self, call: &Call) -> Typed {
        let ([condition], []) = self.arguments(call, [])?;
        let value = self.condition(condition).and_then(|value| self.masked(value))?;
        let (time, step) = self.even_time(&value, call)?;
        let frames = value.term.extent.points[&time].len();
        if frames > MOST_TERMS {
            return self.fail(refusal(
                &value.span,
                format!("has {frames} frames, and the limit is {MOST_TERMS}"),
            ));
        }
        let range = if frames == 0 { range::ANY } else { [0.0, frames as f64 * step] };
        let (extent, unit) =
            (value.term.extent.reduced(&[time]), self.schema.axes[time].unit.clone());
        Ok(Value::new(TermKind::Longest(value.term), extent, unit, call.span).within(range))
    }

    /// The time axis and the value's step along it, if it has the same cells in frames that all count alike.
    fn even_time(&mut self, value: &Value, call: &Call) -> Typed<(AxisId, f64)> {
        let (schema, extent) = (self.schema, &value.term.extent);
        let Some(time) = schema.time().filter(|&time| extent.has(time)) else {
            return self.wrong_arguments(&value.span, "does not vary over time", call.usage);
        };
        let why = match schema.axes[time].even_step() {
            None => "has frames that are not evenly spaced",
            _ if extent.mask.as_ref().is_some_and(|mask| mask.varies(time))
                || extent.has_condition_along(time) =>
            {
                "has other cells in each frame"
            }
            _ if schema.weight_over(&[time]).is_some() || schema.has_size_along(time) => {
                "has frames of unequal weight"
            }
            Some(step) => return Ok((time, step * value.term.frame_step(time) as f64)),
        };
        self.fail(refusal(&value.span, why.to_owned()))
    }

    fn frames_in(&mut self, duration: &Expr, time: AxisId, step: f64) -> Typed<usize> {
        let axis = &self.schema.axes[time];
        let value =
            self.number(duration).and_then(|value| self.convert(value, &axis.unit, None))?;
        let frames = self.constant(&value)?.value() / step;
        let why = match frames.round() {
            _ if axis.is_empty() => return Ok(1),
            whole if whole < 1.0 || (frames - whole).abs() > 1e-3 => {
                format!("is no whole number of steps of {}", axis.unit.show(step))
            }
            whole if whole > MOST_TERMS as f64 => format!("is over {MOST_TERMS} frames, the limit"),
            whole => return Ok(whole as usize),
        };
        self.fail(refusal(&duration.span, why))
    }
}

fn refusal(at: &Span, why: String) -> Diagnostic {
    Diagnostic::error("frames", "these frames cannot be taken in a row")
        .at(at, why)
        .help("a window or a spell is a whole number of evenly spaced frames, among those selected")
}
