//! Holds the named dimensions of an array in memory, as xarray has them, against a schema.

use common::diagnostic::{Diagnostic, listing, offer, sentence};
use itertools::Itertools;
use lang::contract::{Axis, Field, Schema, Unit};

use super::arrays::misfit;
use crate::data::{are_points, axis_named, check_unit_of};

pub struct Dimension {
    pub name: String,
    /// Its coordinates, if it has any.
    pub points: Option<Vec<f64>>,
    pub unit: Option<String>,
    /// NumPy's letter for their type. Durations (`m`) and dates (`M`) come as seconds.
    pub kind: char,
}

/// The places of the samples' dimension, and then of the field's axes as they are declared.
pub fn arrange(
    schema: &Schema,
    field: &str,
    dimensions: &[Dimension],
    unit: Option<&str>,
    is_input: bool,
) -> Result<Vec<usize>, Diagnostic> {
    let field = schema.fields.iter().find(|known| known.name == field).ok_or_else(|| {
        let help = offer(field, schema.fields.iter().map(|known| &known.name), "fields");
        misfit(format!("The schema has no field `{field}`.")).help(help)
    })?;
    let order = order(schema, field, dimensions)?;
    check_unit_of(&field.name, unit, &field.name, &field.unit).map_err(unsuited)?;
    for (&axis, &at) in field.axes.iter().zip(&order[1..]) {
        check(schema, &schema.axes[axis], &dimensions[at], is_input)?;
    }
    Ok(order)
}

fn unsuited(why: String) -> Diagnostic {
    misfit(sentence(&why))
}

fn order(
    schema: &Schema,
    field: &Field,
    dimensions: &[Dimension],
) -> Result<Vec<usize>, Diagnostic> {
    let names = dimensions.iter().map(|dimension| &dimension.name);
    let mut axes = names.clone().map(|name| axis_named(&schema.axes, name)).collect_vec();
    // Forecasts are often one sample for each `time`, over an axis of lead times.
    if let Some(time) = schema.time().filter(|time| field.axes.contains(time))
        && !axes.contains(&Some(time))
        && let Some(at) = names.clone().position(|name| name == "time")
    {
        axes[at] = Some(time);
    }
    let wanted = [None].into_iter().chain(field.axes.iter().copied().map(Some));
    let order: Option<Vec<_>> =
        wanted.map(|axis| axes.iter().position(|&own| own == axis)).collect();
    order.filter(|order| order.len() == dimensions.len()).ok_or_else(|| {
        let axes = field.axes.iter().map(|&axis| format!("`{}`", schema.axes[axis].name));
        let why = format!(
            "`{}` has the dimensions ({}), but needs {}, in any order.",
            field.name,
            names.format(", "),
            listing(axes.chain(["one for the samples".into()]))
        );
        misfit(why).help("rename them, or pass `.values` to have them taken by position")
    })
}

/// Coordinates must be the points that their values will be taken for, or a plain index.
fn check(
    schema: &Schema,
    axis: &Axis,
    dimension: &Dimension,
    is_input: bool,
) -> Result<(), Diagnostic> {
    let Dimension { name, points: Some(points), unit, kind } = dimension else { return Ok(()) };
    let start = if is_input { 0 } else { axis.len().saturating_sub(points.len()) };
    let short = if is_input { axis.given } else { axis.predicted().len() };
    // A wrong length is told with the whole shape.
    if points.is_empty() || ![axis.len(), short].contains(&points.len()) {
        return Ok(());
    }
    check_unit_of(name, unit.as_deref(), &axis.name, &axis.unit).map_err(unsuited)?;
    let factor = match kind {
        'M' => None,
        'm' => Unit::named("s").and_then(|own| own.factor_to(&axis.unit)).map(|own| own.value()),
        _ => Some(1.0),
    };
    // Dates, and a window's times, have an origin of their own.
    let factor = factor.filter(|_| !(axis.is_time && schema.windows.is_some()));
    let Some(factor) = factor else {
        return match points.is_sorted() == axis.points.is_sorted() {
            true => Ok(()),
            false => Err(misfit(format!("The array's `{name}` is out of order."))),
        };
    };
    let points = points.iter().map(|point| point * factor).collect_vec();
    let is_a_point = |&own: &f64| (0..axis.len()).any(|at| are_points(axis, at, &[own], 0.0));
    let is_index = points.iter().enumerate().all(|(at, &own)| own == at as f64);
    if are_points(axis, start, &points, 0.0) || is_index && !points.iter().all(is_a_point) {
        return Ok(());
    }
    let strays = |at: &usize| !are_points(axis, start + at, &points[*at..=*at], 0.0);
    let at = (0..points.len()).find(strays).unwrap_or_default();
    let why = format!(
        "Entry {at} of the array's `{name}` is {}, but it would be taken for {} = {}.",
        axis.unit.show(points[at]),
        axis.name,
        axis.show(start + at)
    );
    Err(misfit(why).help(format!(
            "put the array on the schema's grid; if only its labels are off, use `.drop_vars(\"{name}\")`"
        )))
}
