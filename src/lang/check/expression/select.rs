//! Selections: points and regions, resolved to indices.

use std::collections::HashSet;

use common::diagnostic::{Diagnostic, Reported, Span, count, listing};
use itertools::Itertools;

use super::super::names::Meaning;
use super::{Call, Checker, Typed, Value, member};
use crate::contract::{
    Axis, AxisId, Binary, Condition, Extent, Geometry, GridTable, Term, TermKind, Unit, truth,
};
use crate::syntax::ast::{Expr, ExprKind, Infix};

#[derive(Clone)]
enum Selector {
    /// The index is absent while the axis waits for its dataset.
    Point(AxisId, Option<usize>),
    Region(Value),
    /// Two neighbouring points, each with its share.
    Between(AxisId, [(usize, f64); 2]),
    /// A place on a mesh.
    Probe(AxisId, Geometry),
}

impl<'a> Checker<'a> {
    pub(super) fn select(&mut self, operand: &Expr, items: &[Expr]) -> Typed {
        let value = self.value(operand).and_then(|value| self.masked(value));
        if let Some(member) = member::named(items) {
            return self.member(value?, member);
        }
        let parts = self.conjuncts(items).into_iter();
        let selectors = parts.map(|part| Ok((self.selector(part)?, &part.span))).collect_vec();
        let (value, selectors) = (value?, selectors.into_iter().collect::<Typed<Vec<_>>>()?);
        self.selected(value, selectors)
    }

    /// Interpolates along one axis, between the selections at the two neighbours.
    fn between(&mut self, value: Value, selectors: &[(Selector, &Span)], place: usize) -> Typed {
        let (Selector::Between(id, neighbours), span) = selectors[place] else {
            return Err(Reported);
        };
        let (axis, mut parts) = (&self.schema.axes[id], vec![]);
        let refuse = |why: String| {
            Diagnostic::error("interpolation", "this cannot be interpolated").at(span, why)
        };
        if value.is_condition {
            return self.fail(
                refuse("is of a condition".into()).help("interpolate first, and then compare"),
            );
        }
        for (index, share) in neighbours {
            let mut selectors = selectors.to_vec();
            selectors[place].0 = Selector::Point(id, Some(index));
            let mut extent = value.term.extent.clone();
            let mut pins = selectors.iter().filter_map(|(selector, _)| match *selector {
                Selector::Point(id, Some(index)) => {
                    Some(point_table(id, &self.schema.axes[id], index))
                }
                _ => None,
            });
            if !pins.all(|pin| narrow(&mut extent, &pin)) {
                let why = format!(
                    "needs a cell at {}, which is masked, given or not selected",
                    axis.show(index)
                );
                return self.fail(
                    refuse(why).help("take a cell that counts, with `nearest(…)` or by its value"),
                );
            }
            let part = self.selected(value.clone(), selectors)?;
            let share = Value::constant(share.into(), Unit::default(), span).term;
            let kind = TermKind::Binary(Binary::Multiply, part.term.clone(), share);
            parts.push(Value::new(kind, part.term.extent.clone(), part.unit, &value.span));
        }
        let extent = self.joint_extent(&parts[0], &parts[1])?;
        let kind = TermKind::Binary(Binary::Add, parts[0].term.clone(), parts[1].term.clone());
        let sum = Value::new(kind, extent, value.unit, &value.span);
        Ok(Value { is_difference: value.is_difference, ..sum }.within(value.range))
    }

    fn selected(&mut self, value: Value, mut selectors: Vec<(Selector, &Span)>) -> Typed {
        if let Some(place) =
            selectors.iter().position(|(it, _)| matches!(it, Selector::Between(..)))
        {
            return self.between(value, &selectors, place);
        }
        if let Some(place) = selectors.iter().position(|(it, _)| matches!(it, Selector::Probe(..)))
            && let (Selector::Probe(id, geometry), span) = selectors.remove(place)
        {
            let value = self.selected(value, selectors)?;
            return self.probe(value, id, geometry, span);
        }
        let mut extent = value.term.extent.clone();
        let mut pins: Vec<(AxisId, usize)> = vec![];
        let mut pinned = vec![];
        for (selector, span) in selectors {
            let (axes, table) = match selector {
                Selector::Region(region) if !can_narrow(&extent, &region.term) => {
                    if holds_nowhere(&region.term, &extent) {
                        let axes = region.term.extent.axes().collect_vec();
                        return self.fail(self.empty_selection(&axes, span));
                    }
                    if !region.term.extent.is_whole(&self.schema.axes) {
                        let fault = Diagnostic::error(
                            "not-on-grid",
                            "a selection is decided at every point",
                        );
                        let fault = fault.at(span, "is itself selected");
                        return self.fail(fault.help("join the conditions with `and`"));
                    }
                    let (term, text) =
                        (region.term.clone(), span.text().split_whitespace().collect());
                    extent.restrict(term.extent.conditions.iter().cloned());
                    extent.restrict([Condition { term, text: Some(text) }]);
                    (region.term.extent.axes().collect_vec(), None)
                }
                Selector::Region(region) => {
                    (region.term.extent.axes().collect_vec(), region.term.table())
                }
                Selector::Between(..) | Selector::Probe(..) => unreachable!("it is taken first"),
                Selector::Point(axis, index) => {
                    pinned.push(axis);
                    pins.extend(index.map(|index| (axis, index)));
                    let table = |index| point_table(axis, &self.schema.axes[axis], index);
                    (vec![axis], index.map(table))
                }
            };
            if let Some(&lost) = axes.iter().find(|&&axis| !extent.has(axis)) {
                return self.fail(self.lost_axis(&value, lost, span));
            }
            if table.is_some_and(|table| !narrow(&mut extent, &table)) {
                return self.fail(self.empty_selection(&axes, span));
            }
        }
        let pinned = pinned.into_iter().unique().collect_vec();
        let conditions =
            Vec::from_iter(extent.conditions.iter().map(|it| at_pins(it, &pins, &pinned)));
        let extent = Extent { conditions, ..extent.reduced(&pinned) };
        let selected =
            Value::new(TermKind::Select(value.term, pins), extent, value.unit, &value.span);
        let selected = Value { term: selected.term.or_nan(|it| it.points.is_empty()), ..selected };
        let Value { is_condition, is_difference, encoding, range, .. } = value;
        Ok(Value { is_condition, is_difference, encoding, ..selected }.within(range))
    }

    /// Leaves out the schema's masked cells, before anything works along an axis. A field never
    /// has them, but `x * y`, a map or a product of profiles covers the grid without being one.
    pub(super) fn masked(&mut self, value: Value) -> Typed {
        let mut extent = value.term.extent.clone();
        if extent.restrict(self.schema.sample_mask_on(&extent)) {
            return Ok(Value {
                term: Term::new(TermKind::Select(value.term, vec![]), extent),
                ..value
            });
        }
        let mask = match (&extent.mask, self.schema.mask_on(&extent)) {
            (Some(earlier), Some(mask)) if earlier != mask => earlier.times(mask),
            (Some(mask), _) | (None, Some(mask)) => mask.clone(),
            (None, None) => return Ok(value),
        };
        if extent.crop(&mask).uniform() == Some(0.0) {
            return self.fail(self.empty_selection(&mask.axes().collect_vec(), &value.span));
        }
        if extent.mask.replace(mask) == extent.mask {
            return Ok(value);
        }
        let whole = TermKind::Select(value.term, vec![]);
        Ok(Value { term: Value::new(whole, extent, value.unit.clone(), &value.span).term, ..value })
    }

    /// Splits selectors at each `and`, also inside regions, so that a box needs no mask.
    fn conjuncts<'e>(&self, items: &'e [Expr]) -> Vec<&'e Expr>
    where
        'a: 'e,
    {
        let mut waiting = items.iter().rev().collect_vec();
        let (mut parts, mut opened) = (vec![], HashSet::new());
        while let Some(item) = waiting.pop().map(Expr::bare) {
            match (&item.kind, self.names.meanings(item.name().unwrap_or_default())) {
                (ExprKind::Infix(Infix::And, left, right), _) => {
                    waiting.extend([&**right, &**left])
                }
                (_, [(_, Meaning::Region(region))]) if opened.insert(item.span.text()) => {
                    waiting.push(region)
                }
                _ => parts.push(item),
            }
        }
        parts
    }

    fn selector(&mut self, part: &Expr) -> Typed<Selector> {
        match &part.kind {
            ExprKind::Infix(Infix::Is | Infix::Equal, left, right)
                if let Some(axis) = self.axis_of(left) =>
            {
                match &right.bare().kind {
                    _ if self.schema.axes[axis].is_items() => {
                        Ok(Selector::Probe(axis, self.place(axis, right)?))
                    }
                    ExprKind::Call(function, items) if function.text() == "linear" => {
                        let call = Call { items, span: &right.span, usage: "linear(0.5)" };
                        self.linear(axis, left, &call)
                    }
                    _ => Ok(Selector::Point(axis, self.point(axis, left, right)?)),
                }
            }
            _ if part.span.text().parse::<f64>().is_ok() => self.fail(
                Diagnostic::error("index", "points are selected by value, not by index")
                    .at(&part.span, "names no axis")
                    .help("write `[t = 0.5]` or `[x in [0, 1]]`; the final frame is `[t = last]`"),
            ),
            _ => self.grid_condition(part).map(Selector::Region),
        }
    }

    fn linear(&mut self, id: AxisId, name: &Expr, call: &Call) -> Typed<Selector> {
        let ([target], []) = self.arguments(call, [])?;
        let (axis, value) = (&self.schema.axes[id], self.position_value(id, name, target)?);
        let Some(near) = axis.nearest(value) else { return Ok(Selector::Point(id, None)) };
        let distance = axis.distance(axis.points[near], value);
        let side = usize::from(distance / axis.step(near) > 0.0);
        let share = (distance / axis.steps_around(near)[side]).abs();
        match axis.neighbours(near)[side] {
            // Only rounding may be passed over, or the value would jump near a point.
            _ if distance.abs() <= axis.rounding || share < 1e-9 => {
                Ok(Selector::Point(id, Some(near)))
            }
            Some(far) if share <= 1.0 => {
                Ok(Selector::Between(id, [(near, 1.0 - share), (far, share)]))
            }
            _ => self.fail(
                Diagnostic::error("interpolation", "this lies outside the points")
                    .at(&target.span, where_points_run(axis))
                    .help("nothing is extrapolated; `nearest(…)` takes the closest point"),
            ),
        }
    }

    pub(super) fn axis_of(&self, expr: &Expr) -> Option<AxisId> {
        match self.names.meanings(expr.name()?) {
            [(_, Meaning::Axis(axis))] => Some(*axis),
            _ => None,
        }
    }

    /// A position on an axis: a value, `last` or `nearest(…)`.
    pub(super) fn position(&mut self, id: AxisId, name: &Expr, expr: &Expr) -> Typed {
        let axis = &self.schema.axes[id];
        let index = match &expr.bare().kind {
            _ if expr.name() == Some("last") => axis.len().checked_sub(1),
            ExprKind::Call(function, items) if function.text() == "nearest" => {
                let call = Call { items, span: &expr.span, usage: "nearest(0.5)" };
                let ([target], []) = self.arguments(&call, [])?;
                let value = self.position_value(id, name, target)?;
                let index = axis.nearest(value);
                let reach = |i: usize| axis.cell_size(i) + axis.tolerance(i);
                if index.is_some_and(|i| axis.distance(axis.points[i], value).abs() > reach(i)) {
                    return self.fail(off_grid(axis, value, &target.span));
                }
                index.map(|index| axis.or_across_seam(index, value))
            }
            _ => {
                let value = self.number(expr)?;
                return self.convert(value, &axis.unit, Some(&name.span));
            }
        };
        let point = index.map_or(0.0, |index| axis.points[index]);
        Ok(Value::constant(point.into(), axis.unit.clone(), &expr.span))
    }

    fn position_value(&mut self, id: AxisId, name: &Expr, expr: &Expr) -> Typed<f64> {
        let position = self.position(id, name, expr)?;
        Ok(self.constant(&position)?.value())
    }

    fn point(&mut self, id: AxisId, name: &Expr, expr: &Expr) -> Typed<Option<usize>> {
        let axis = &self.schema.axes[id];
        if axis.is_time && expr.span.text() == "-1" && axis.matching(-1.0).is_none() {
            let help = format!("the final frame is `{} = last`", axis.name);
            return self.fail(off_grid(axis, -1.0, &expr.span).help(help));
        }
        let value = self.position_value(id, name, expr)?;
        match axis.matching(value) {
            _ if axis.is_empty() => Ok(None),
            Some(index) if index < axis.given => self.fail(given_frame(axis, index, &expr.span)),
            Some(index) => Ok(Some(index)),
            None => self.fail(off_grid(axis, value, &expr.span)),
        }
    }

    /// `x = 0.5` as a condition, where it is part of a larger one.
    pub(super) fn at_point(&mut self, id: AxisId, name: &Expr, expr: &Expr) -> Typed {
        self.ordered(id, &name.span)?;
        let axis = &self.schema.axes[id];
        let point = self.point(id, name, expr)?.map_or(0.0, |index| axis.points[index]);
        let point = Value::constant(point.into(), axis.unit.clone(), &expr.span);
        self.compare(Binary::Equal, self.coordinates(id, &name.span), point)
    }

    pub(super) fn lost_axis(&self, value: &Value, axis: AxisId, span: &Span) -> Diagnostic {
        let name = |axis: AxisId| format!("`{}`", self.schema.axes[axis].name);
        let has = match listing(value.term.extent.axes().map(name)) {
            none if none.is_empty() => "is one number per sample".to_owned(),
            axes => format!("varies over {axes} only"),
        };
        Diagnostic::error("lost-axis", format!("this expression does not vary over {}", name(axis)))
            .at(span, format!("needs {}", name(axis)))
            .at(&value.span, has)
            .help("picking a point or reducing removes an axis, so do those last")
    }

    fn empty_selection(&self, axes: &[AxisId], span: &Span) -> Diagnostic {
        let about = |&axis: &AxisId| {
            let axis = &self.schema.axes[axis];
            let [first, last] = [axis.given, axis.len() - 1].map(|index| axis.show(index));
            let points = count(axis.predicted().len(), "point");
            format!("`{}` has {points} from {first} to {last}.", axis.name)
        };
        Diagnostic::error("empty-selection", "this selection is empty")
            .at(span, "leaves no point")
            .notes(axes.iter().map(about))
            .notes(self.schema.mask.as_ref().map(|_| "Cells that the schema masks do not count."))
            .help("widen it, and check that the other selections leave room for it")
    }
}

/// A condition with the `pinned` axes fixed. Those that wait for their dataset have no `pins` yet.
fn at_pins(condition: &Condition, pins: &[(AxisId, usize)], pinned: &[AxisId]) -> Condition {
    let Condition { term, text } = condition.clone();
    if !pinned.iter().any(|&axis| term.extent.has(axis)) {
        return condition.clone();
    }
    let extent = term.extent.reduced(pinned);
    Condition { term: Term::new(TermKind::Select(term, pins.to_vec()), extent), text }
}

fn point_table(id: AxisId, axis: &Axis, index: usize) -> GridTable {
    GridTable::along(id, (0..axis.len()).map(|i| truth(i == index)).collect())
}

/// Whether a table can hold a region together with the extent's mask. If not, the run decides it.
fn can_narrow(extent: &Extent, region: &Term) -> bool {
    let fits =
        |(mask, table): (&GridTable, GridTable)| table.axes().count() < 2 || mask.fits_with(&table);
    !region.is_deferred() && extent.mask.as_ref().zip(region.table()).is_none_or(fits)
}

/// Looks at a region of the grid one slice at a time.
fn holds_nowhere(region: &Term, extent: &Extent) -> bool {
    let first = extent.points.iter().find(|(axis, _)| region.extent.has(**axis));
    first.filter(|_| region.is_pointwise()).is_some_and(|(&axis, points)| {
        let mut slices = points.iter().map(|&index| region.slice(axis, index));
        slices.all(|slice| slice.is_some_and(|it| extent.crop(&it).uniform() == Some(0.0)))
    })
}

/// Keeps the points where a condition holds, and tells whether any are left.
fn narrow(extent: &mut Extent, condition: &GridTable) -> bool {
    // Only the condition's own axes shrink, and by the condition alone: masked cells inside a
    // selection stay in its extent, so that two fields selected alike always line up.
    let selected = extent.crop(condition);
    if selected.uniform() == Some(0.0) {
        return false;
    }
    for axis in selected.axes() {
        let others = selected.axes().filter(|&other| other != axis);
        let held = others.fold(selected.clone(), |table, other| table.fold(other, 0.0, f64::max));
        let kept = extent.points[&axis].iter().zip(held.values()).filter(|(_, held)| *held == 1.0);
        extent.points.insert(axis, kept.map(|(&index, _)| index).collect());
    }
    if extent.crop(condition).uniform().is_none() {
        for table in [&mut extent.mask, &mut extent.region] {
            *table = Some(table.as_ref().map_or(condition.clone(), |it| it.times(condition)));
        }
    }
    extent.mask.as_ref().is_none_or(|mask| extent.crop(mask).uniform() != Some(0.0))
}

fn off_grid(axis: &Axis, value: f64, span: &Span) -> Diagnostic {
    let below = axis.points.iter().copied().filter(|&point| point < value).reduce(f64::max);
    let above = axis.points.iter().copied().filter(|&point| point > value).reduce(f64::min);
    let show = |point: f64| axis.show_point(point);
    let title = format!("`{}` has no point at {}", axis.name, axis.unit.show(value));
    let fault = Diagnostic::error("off-grid", title);
    match (below.map(show), above.map(show)) {
        (Some(below), Some(above)) => {
            let typed = span.quote();
            let help =
                format!("write `{below}`, `{above}`, `nearest({typed})` or `linear({typed})`");
            fault.at(span, format!("lies between {below} and {above}")).help(help)
        }
        _ => fault.at(span, where_points_run(axis)).help(format!(
            "points are selected by value, not by index; the final one is `{} = last`",
            axis.name
        )),
    }
}

pub(super) fn where_points_run(axis: &Axis) -> String {
    format!("the points run from {} to {}", axis.show(0), axis.show(axis.len() - 1))
}

pub(super) fn given_frame(time: &Axis, index: usize, span: &Span) -> Diagnostic {
    let [frame, start] = [index, time.given].map(|index| time.show(index));
    let title = format!("the frame at {frame} is the model's input, not a prediction");
    let frames = match time.given {
        1 => "The first frame is".to_owned(),
        given => format!("The first {given} frames are"),
    };
    Diagnostic::error("given-frame", title)
        .at(span, "selects a given frame")
        .note(format!("{frames} given, and dropped before anything is computed."))
        .help(format!("predictions start at {start}; `initial(…)` is the last given frame"))
}
