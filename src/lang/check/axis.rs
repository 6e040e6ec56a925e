//! Checks an axis clause, and applies what a study changes about it.

use common::diagnostic::{Diagnostic, Span, count, offer};
use num_traits::ToPrimitive;

use super::expression::{Checker, Typed};
use super::{GridData, GridRequest, GridValues, items};
use crate::contract::{Axis, CIRCLE, Number, Spacing, Unit};
use crate::syntax::ast::{Expr, ExprKind, Infix, WrittenAxis};

const MOST_POINTS: usize = 1 << 24;

pub(super) fn check(
    name: &Span,
    declared: &WrittenAxis,
    is_time: bool,
    data: &mut GridData,
    scope: &mut Checker,
) -> Typed<Axis> {
    let regrid = &data.setting.regrid;
    let restated = regrid.restated.iter().find(|(axis, _)| axis.text() == name.text());
    let grid = restated.map_or(declared, |(_, grid)| grid);
    let mut axis = Axis {
        name: name.text().to_owned(),
        unit: Unit::default(),
        spacing: Spacing::Uneven,
        points: Default::default(),
        periodic: grid.periodic,
        is_declared_periodic: grid.periodic,
        is_longitude: false,
        rounding: 0.0,
        is_time,
        given: 0,
        stride: 1,
        stored_len: 0,
        file: grid.file.as_ref().or(declared.file.as_ref()).map(|name| name.text().to_owned()),
        stated_unit: regrid.unit_of(name.text()),
        dataset: grid.stored.as_ref().or(declared.stored.as_ref()).map(|text| text.value.clone()),
        mesh: None,
    };
    if regrid.is_plain && !items::is_items(grid) {
        (axis.file, axis.dataset) = (None, None);
    }
    match grid.kind.text() {
        _ if items::is_items(grid) => {
            return items::check(&mut axis, grid, data, scope).map(|()| axis);
        }
        "cells" | "nodes" => even(&mut axis, grid, scope)?,
        "points" => uneven(&mut axis, grid, data, scope)?,
        other => {
            let help = match other {
                "linspace" => "`nodes(a, b, n)` is n points with both ends included".to_owned(),
                _ => offer(other, ["cells", "nodes", "points", "items"], "kinds of axis"),
            };
            let title = format!("there is no kind of axis called `{other}`");
            return scope.fail(
                Diagnostic::error("axis-kind", title).at(&grid.kind, "not known").help(help),
            );
        }
    }
    axis.stored_len = axis.len();
    if axis.is_longitude
        && axis.len() > 2
        && closing_gap(&axis).abs() <= axis.tolerance(0) + axis.rounding
    {
        axis.points = axis.points[..axis.len() - 1].to_vec().into();
    }
    if is_time && (axis.periodic || axis.points.first() > axis.points.last()) {
        return scope.fail(malformed(&grid.span, "time must run forwards, and cannot be periodic"));
    }
    if let Some((span, stride)) = regrid.strides.iter().find(|(axis, _)| axis.text() == name.text())
    {
        scope.diagnostics.keep(apply_stride(&mut axis, *stride, span))?;
    }
    if axis.is_longitude && axis.len() > 1 {
        let widest = (0..axis.len() - 1).map(|i| axis.step(i).abs()).fold(0.0, f64::max);
        let (gap, slack) = (closing_gap(&axis), widest / 1000.0 + axis.rounding);
        let is_even = axis.spacing != Spacing::Uneven;
        let spans_circle =
            gap > slack && gap <= widest + slack && (!is_even || gap >= widest - slack);
        // An axis that goes round more than once, or has a period of its own, is a plain angle.
        axis.is_longitude = spans_circle || gap > slack && !axis.periodic;
        axis.periodic |= spans_circle;
    }
    let given = match (&regrid.given, grid.given.as_ref().or(declared.given.as_ref())) {
        (Some(given), _) if is_time => Some(given.clone()),
        (_, Some(given)) => Some((given.span.clone(), scope.whole_number(given, 0)?)),
        _ => None,
    };
    if let Some((span, given)) = given {
        scope.diagnostics.keep(apply_given(&mut axis, given, &span))?;
    }
    Ok(axis)
}

/// How many degrees lie between a longitude's last point and its first, going on round the circle.
fn closing_gap(axis: &Axis) -> f64 {
    CIRCLE - (0..axis.len() - 1).map(|i| axis.step(i).abs()).sum::<f64>()
}

fn malformed(span: &Span, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("axis", "this axis is not well formed").at(span, why)
}

fn even(axis: &mut Axis, grid: &WrittenAxis, scope: &mut Checker) -> Typed<()> {
    let kind = grid.kind.text();
    let unlike = |span: &Span, why: &str| {
        malformed(span, why).help(format!("it should look like `{kind}(0 m, 1 m, 64)`"))
    };
    let [start, end, n] = grid.arguments.as_slice() else {
        return scope.fail(unlike(&grid.span, "expected a start, an end and a number of points"));
    };
    if let Some(unit) = &grid.unit {
        return scope.fail(unlike(&unit.span, "the unit goes with each end"));
    }
    let is_named = |argument: &&Expr| matches!(argument.kind, ExprKind::Infix(Infix::Is, ..));
    if let Some(named) = grid.arguments.iter().find(is_named) {
        return scope.fail(unlike(&named.span, "these arguments take no names"));
    }
    let is_cells = kind == "cells";
    let (ends, n) = (
        scope.constant_pair(start, end),
        scope.whole_number(n, if is_cells || axis.is_time { 1 } else { 2 }),
    );
    let ((start, end, unit), n) = (ends?, n?);
    if n > MOST_POINTS {
        return scope
            .fail(malformed(&grid.span, format!("an axis has at most {MOST_POINTS} points")));
    }
    if !is_cells && n == 1 {
        // A forecast may have one lead. Its step only sets how closely a label must match.
        let is_one_point = start.value().is_finite() && start.value() == end.value();
        (axis.points, axis.spacing, axis.unit) =
            (vec![start.value()].into(), Spacing::Nodes(1.0), unit);
        return if is_one_point {
            Ok(())
        } else {
            scope.fail(malformed(&grid.span, "one node needs two equal ends"))
        };
    }
    let intervals = if is_cells { n } else { n - 1 } as f64;
    let step = (&(&end - &start) / &intervals.into()).value();
    if !step.is_normal() {
        return scope.fail(unlike(&grid.span, "its ends must be finite and differ"));
    }
    // Over a common denominator the ends are whole numbers, so one rounding gives each point
    // and the fourth of nodes(0, 1, 11) is the same 0.3 that a claim would write.
    let denominator = |end: &Number| end.exact().and_then(|exact| exact.denom().to_f64());
    let common = denominator(&start).zip(denominator(&end)).map(|(a, b)| a * b);
    let common = common.filter(|&common| common < 1e15).unwrap_or(1.0);
    let [start, end] = [start, end].map(|end| (&end * &common.into()).value());
    let offset = if is_cells { 0.5 } else { 0.0 };
    let point = |at: f64| (start * (intervals - at) + end * at) / (intervals * common);
    axis.points = (0..n).map(|i| point(i as f64 + offset)).collect();
    axis.spacing = if is_cells { Spacing::Cells(step) } else { Spacing::Nodes(step) };
    axis.unit = unit;
    axis.is_longitude = axis.is_called_longitude();
    Ok(())
}

fn uneven(
    axis: &mut Axis,
    grid: &WrittenAxis,
    data: &mut GridData,
    scope: &mut Checker,
) -> Typed<()> {
    let ([Expr { kind: ExprKind::Text(dataset), .. }], false) =
        (&grid.arguments[..], axis.periodic)
    else {
        let fault = malformed(&grid.span, "expected one dataset, and no `periodic`");
        return scope.fail(fault.help("it should look like `points(\"grid/y\"): m`"));
    };
    axis.unit = scope.unit(grid.unit.as_ref())?;
    axis.dataset =
        Some(if data.setting.regrid.is_plain { &axis.name } else { &dataset.value }.clone());
    let read = data.read(GridRequest::Points(axis), &dataset.span);
    let Some(GridValues { values, encoding, is_longitude }) = scope.diagnostics.keep(read)? else {
        return Ok(());
    };
    axis.points =
        values.iter().copied().take(values.shape().last().copied().unwrap_or(1)).collect();
    axis.is_longitude = axis.is_called_longitude()
        || is_longitude && (axis.unit.is_plain() || axis.is_in_degrees());
    axis.rounding = axis.points.iter().map(|&point| encoding.rounding(point)).fold(0.0, f64::max);
    let differs = |(value, i): (&f64, usize)| {
        (value - axis.points[i]).abs() > axis.tolerance(i) + axis.rounding
    };
    if values.iter().zip((0..axis.len()).cycle()).any(differs) {
        let title = format!("the dataset `{}` cannot be an axis", dataset.value);
        let help = "a coordinate that varies over several axes is a `map`; \
                    count the points with `nodes(0, n - 1, n)`, and select by the map";
        return scope.fail(
            Diagnostic::error("axis-points", title).at(&dataset.span, "its rows differ").help(help),
        );
    }
    let steps = || (1..axis.len()).map(|i| axis.step(i - 1));
    let ordered = steps().all(|step| step > 0.0) || steps().all(|step| step < 0.0);
    if axis.is_empty() || !ordered || !axis.points.iter().all(|point| point.is_finite()) {
        let title = format!("the dataset `{}` cannot be an axis", dataset.value);
        return scope.fail(
            Diagnostic::error("axis-points", title)
                .at(&dataset.span, "its values must be finite, and ascend or descend throughout")
                .help("name the dataset that holds this axis's coordinates"),
        );
    }
    Ok(())
}

fn apply_stride(axis: &mut Axis, stride: usize, span: &Span) -> Result<(), Diagnostic> {
    if stride == 0 || axis.periodic && !axis.len().is_multiple_of(stride) {
        let rule = match stride {
            0 => "a stride is at least 1",
            _ => "on a periodic axis it must divide the number of points",
        };
        let title = format!("`{}` cannot take a stride of {stride}", axis.name);
        return Err(Diagnostic::error("stride", title)
            .at(span, format!("has {}", count(axis.len(), "point")))
            .help(rule));
    }
    axis.stride = stride;
    axis.points = axis.points.iter().copied().step_by(stride).collect();
    if let Spacing::Cells(step) | Spacing::Nodes(step) = &mut axis.spacing {
        *step *= stride as f64;
    }
    Ok(())
}

fn apply_given(axis: &mut Axis, given: usize, span: &Span) -> Result<(), Diagnostic> {
    if !axis.is_time {
        let fault = malformed(span, "only time has given frames");
        return Err(fault.help(format!("declare it as `time {} = …`", axis.name)));
    }
    if given >= axis.len() && !axis.is_empty() {
        return Err(Diagnostic::error("all-given", "no frame is left to predict")
            .at(span, format!("{given} given, of {}", count(axis.len(), "frame")))
            .help("`given` counts the frames that were the model's input, after any stride"));
    }
    axis.given = given;
    Ok(())
}
