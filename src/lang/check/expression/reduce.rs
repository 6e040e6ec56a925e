//! The functions that work along axes: reductions, events and derivatives.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Span};
use itertools::Itertools;

use super::{Call, Checker, Typed, Value, range};
use crate::contract::{AxisId, Condition, Reduction, Term, TermKind, Unary};
use crate::syntax::ast::{Expr, ExprKind};

impl Checker<'_> {
    pub(super) fn reduce(&mut self, how: Reduction, call: &Call) -> Typed {
        let ([operand], [over, window, every]) =
            self.arguments(call, ["over", "window", "every"])?;
        let check = if how == Reduction::Fraction { Self::condition } else { Self::number };
        let value = check(self, operand)?;
        match (window, over, every) {
            (None, _, None) => self.reduce_over(how, value, over, call.span),
            (Some(window), None, _) => self.window(how, value, window, every, call),
            (Some(_), Some(over), _) => {
                let why = "a window reduces time alone; reduce other axes in a call of their own";
                self.wrong_arguments(&over.span, why, call.usage)
            }
            (None, _, Some(every)) => {
                self.wrong_arguments(&every.span, "needs a `window`", call.usage)
            }
        }
    }

    pub(super) fn quantile(&mut self, call: &Call) -> Typed {
        let ([operand, level], [over]) = self.arguments(call, ["over"])?;
        let (value, level) = (self.number(operand), self.share(level));
        self.reduce_over(Reduction::Quantile(level?.value()), value?, over, call.span)
    }

    /// 1 if a condition holds at any point and time, or else 0.
    pub(super) fn occurs(&mut self, call: &Call) -> Typed {
        let ([operand], []) = self.arguments(call, [])?;
        let value = self.condition(operand)?;
        let every_axis = value.term.extent.axes().collect();
        self.reduction(Reduction::Max, value, every_axis, call.span)
    }

    fn reduce_over(
        &mut self,
        how: Reduction,
        value: Value,
        over: Option<&Expr>,
        at: &Span,
    ) -> Typed {
        let time = self.schema.time().filter(|&time| value.term.extent.has(time));
        let over: Vec<AxisId> = match over.map(Expr::bare) {
            None => value.term.extent.axes().filter(|&axis| Some(axis) != time).collect(),
            Some(Expr { kind: ExprKind::Group(items, _), .. }) => {
                items.iter().map(|name| self.axis_along(&value, name)).collect::<Typed<_>>()?
            }
            Some(name) => vec![self.axis_along(&value, name)?],
        };
        if over.is_empty() {
            let (label, help) = match time.map(|time| &self.schema.axes[time].name) {
                Some(time) => {
                    ("varies over time only", format!("to reduce over time, add `over = {time}`"))
                }
                None => ("is already one number per sample", "leave out the reduction".to_owned()),
            };
            let fault = Diagnostic::error("nothing-to-reduce", "there is no space axis to reduce");
            return self.fail(fault.at(&value.span, label).help(help));
        }
        self.reduction(how, value, over.into_iter().sorted().dedup().collect(), at)
    }

    /// The axis that `name` names, which `value` must vary over.
    fn axis_along(&mut self, value: &Value, name: &Expr) -> Typed<AxisId> {
        match self.axis_named(&name.bare().span)? {
            axis if value.term.extent.has(axis) => Ok(axis),
            axis => self.fail(self.lost_axis(value, axis, &name.span)),
        }
    }

    fn reduction(&mut self, how: Reduction, value: Value, over: Vec<AxisId>, span: &Span) -> Typed {
        let value = self.masked(value)?;
        let extent = &value.term.extent;
        let is_weighted = !matches!(how, Reduction::Min | Reduction::Max | Reduction::Sum);
        let schema = self.schema;
        let lacks_size = |&axis: &AxisId| over.contains(&axis) && !schema.has_size_along(axis);
        if let Some(axis) = schema.items().find(lacks_size).filter(|_| is_weighted) {
            let name = &schema.axes[axis].name;
            let help = format!(
                "add `size area` to the schema, with an `input area({name})`; \
                 `size 1` counts each item the same"
            );
            let fault =
                Diagnostic::error("no-size", format!("the items of `{name}` have no sizes"));
            return self.fail(fault.at(span, "weighs each by its size").help(help));
        }
        let weight = self.schema.weight_over(&over).filter(|_| is_weighted);
        let sizes = self.schema.sizes_over(&over).filter(|_| is_weighted).collect_vec();
        let factors = weight.map(|weight| ("weight", weight)).into_iter();
        for (what, factor) in factors.chain(sizes.iter().map(|&size| ("size", size))) {
            if let Some(&lost) = factor.axes.iter().find(|&&axis| !extent.has(axis)) {
                return self.fail(
                    self.lost_axis(&value, lost, span)
                        .note(format!("The schema's {what} varies over that axis."))
                        .help(format!(
                            "reduce all the {what}'s axes at once, or pick the point after reducing"
                        )),
                );
            }
        }
        let mut unit = value.unit.clone();
        let range = match how {
            Reduction::Integral => {
                if let Some(size) =
                    sizes.iter().find(|size| size.axes.iter().any(|axis| !over.contains(axis)))
                {
                    return self.fail(
                        Diagnostic::error(
                            "part-of-size",
                            "this integral needs a size that the schema does not give",
                        )
                        .at(span, "is over only some of the size's axes")
                        .at(&size.span, "is a size over all of them")
                        .help("integrate over all the size's axes at once"),
                    );
                }
                let unsized_axes =
                    over.iter().filter(|&&axis| !self.schema.has_size_along(axis)).collect_vec();
                unsized_axes.iter().for_each(|&&axis| self.check_integrable(&value, axis));
                if weight.is_none() {
                    self.check_weight_left_out(&value, &over, span);
                }
                let measures = unsized_axes.into_iter().map(|&axis| &self.schema.axes[axis].unit);
                let measures =
                    measures.chain(sizes.into_iter().chain(weight).map(|factor| &factor.unit));
                unit = measures.fold(unit, |unit, measure| unit.times(measure));
                range::of_sum(value.range)
            }
            Reduction::Sum => range::of_sum(value.range),
            Reduction::Rms => range::unary(Unary::Abs, value.range),
            Reduction::Std => [0.0, (value.range[1] - value.range[0]) / 2.0],
            _ => value.range,
        };
        let extent = extent.reduced(&over);
        let is_difference = value.is_difference || how == Reduction::Std;
        let reduced = Value::new(TermKind::Reduce(how, value.term, over), extent, unit, span);
        Ok(Value { is_difference, ..reduced }.within(range))
    }

    /// An integral over none of the weight's axes has no weight, so that nested integrals apply it
    /// once. Where such an axis is fixed at a point, no other integral will apply it either.
    fn check_weight_left_out(&mut self, value: &Value, over: &[AxisId], span: &Span) {
        let Some(weight) = &self.schema.weight else { return };
        let is_fixed = |axis: AxisId| !value.term.extent.has(axis) && fixes(&value.term, axis);
        let Some(&fixed) = weight.axes.iter().find(|&&axis| is_fixed(axis)) else { return };

        let name = |axis: &AxisId| self.schema.axes[*axis].name.clone();
        let over = match over {
            [only] => name(only),
            _ => format!("({})", over.iter().map(name).join(", ")),
        };
        let (fixed, factor) = (name(&fixed), weight.span.quote());
        let factor = if factor.contains(['+', '-']) { format!("({factor})") } else { factor };
        let help = format!(
            "pick the point last, and write the factor if you want it: \
             `integral({factor} * …, over = {over})[{fixed} = …]`"
        );
        self.diagnostics.push(
            Diagnostic::warning("weight-left-out", "this integral leaves out the schema's weight")
                .at(span, format!("has `{fixed}` fixed at a point"))
                .at(&weight.span, format!("enters only an integral over `{fixed}`"))
                .help(help),
        );
    }

    fn check_integrable(&mut self, value: &Value, id: AxisId) {
        let (axis, points) = (&self.schema.axes[id], &value.term.extent.points[&id]);
        if axis.integrates_by_trapezoid()
            && !points.is_empty()
            && points.windows(2).all(|pair| pair[1] > pair[0] + 1)
        {
            let title = format!("this integral over `{}` is always 0", axis.name);
            self.diagnostics.push(
                Diagnostic::warning("flat-integral", title)
                    .at(&value.span, "has no two neighbouring points on that axis")
                    .help("the trapezoid rule needs an interval between two selected points"),
            );
        }
    }

    pub(super) fn first(&mut self, call: &Call) -> Typed {
        let ([condition], [Some(otherwise)]) = self.arguments(call, ["else"])? else {
            let why = "needs `else`: the value to take if the event never comes";
            return self.wrong_arguments(call.span, why, call.usage);
        };
        let (condition, otherwise) = (self.condition(condition), self.number(otherwise));
        let (condition, otherwise) = (self.masked(condition?)?, otherwise?);
        let Some(time) = self.schema.time().filter(|&time| condition.term.extent.has(time)) else {
            return self.wrong_arguments(&condition.span, "does not vary over time", call.usage);
        };
        let axis = &self.schema.axes[time];
        let otherwise = self.convert(otherwise, &axis.unit, None)?;
        if !otherwise.term.extent.points.is_empty() {
            return self.wrong_arguments(&otherwise.span, "must be one number", call.usage);
        }
        if otherwise.range[0] == f64::INFINITY {
            let title = "a sample in which the event never comes has no finite coordinate";
            let label = "makes such an artifact invalid, and such a reference stops the run";
            self.diagnostics.push(
                Diagnostic::warning("infinite-else", title)
                    .at(&otherwise.span, label)
                    .help("give a time after the last frame"),
            );
        }
        let times = condition.term.extent.points[&time].iter().map(|&index| axis.points[index]);
        let range =
            if axis.is_empty() { range::ANY } else { range::hull(times.chain(otherwise.range)) };
        let extent = condition.term.extent.reduced(&[time]);
        let kind = TermKind::First(condition.term, otherwise.term);
        Ok(Value::new(kind, extent, axis.unit.clone(), call.span).within(range))
    }

    pub(super) fn derivative(&mut self, call: &Call) -> Typed {
        let ([operand, name], []) = self.arguments(call, [])?;
        let value = self.number(operand).and_then(|value| self.masked(value))?;
        let id = self.axis_along(&value, name)?;
        self.ordered(id, &name.span)?;
        let (axis, mut extent) = (&self.schema.axes[id], value.term.extent.clone());
        if extent.has_condition_along(id) {
            // A constant's slope is NaN just where the sample leaves a point no neighbour.
            let on_extent = |kind| Term::new(kind, value.term.extent.clone());
            let slope =
                on_extent(TermKind::Derivative(on_extent(TermKind::Number(0.0.into())), id));
            let lacks = on_extent(TermKind::Unary(Unary::Missing, slope));
            extent.restrict([Condition {
                term: on_extent(TermKind::Unary(Unary::Not, lacks)),
                text: None,
            }]);
        }
        if !axis.is_empty() {
            // A point with no neighbour on either side has no derivative, and is left out.
            let [before, after] = [0, 1].map(|side| extent.has_neighbour(id, axis, side));
            let defined = before.zip(&after, f64::max);
            let counted = extent.mask.as_ref().map_or(defined.clone(), |mask| mask.times(&defined));
            match extent.crop(&counted).uniform() {
                Some(1.0) => {}
                Some(_) => {
                    let why = format!("has no two neighbouring points along `{}`", axis.name);
                    return self.wrong_arguments(&value.span, &why, call.usage);
                }
                None => extent.mask = Some(counted),
            }
        }
        let is_selected = |it: &Condition| it.text.is_some() && it.term.extent.has(id);
        if extent.points[&id].len() < axis.predicted().len()
            || extent.conditions.iter().any(is_selected)
        {
            let title = "this derivative is one-sided at the edges of the selection";
            let name = &axis.name;
            let help =
                format!("to use the neighbours outside it, select afterwards: `d(…, {name})[…]`");
            let warning = Diagnostic::warning("derivative-of-selection", title);
            self.diagnostics.push(
                warning.at(&value.span, format!("is selected along `{name}` first")).help(help),
            );
        }
        let unit = value.unit.times(&axis.unit.power(-1.0));
        let slope = Value::new(TermKind::Derivative(value.term, id), extent, unit, call.span);
        Ok(Value { is_difference: true, ..slope })
    }
}

/// Whether a term fixes an axis at a point, other than beneath an integral, which has its own
/// check, or beneath a reduction over that axis.
fn fixes(term: &Term, axis: AxisId) -> bool {
    let mut waiting = vec![term];
    while let Some(term) = waiting.pop() {
        match &term.kind {
            TermKind::Select(_, pins) if pins.iter().any(|&(fixed, _)| fixed == axis) => {
                return true;
            }
            TermKind::Reduce(how, _, over)
                if *how == Reduction::Integral || over.contains(&axis) => {}
            kind => waiting.extend(kind.operands().into_iter().map(Arc::as_ref)),
        }
    }
    false
}
