//! Holds the named dimensions of an array in memory, as xarray has them, against a schema.

use common::ReadError;
use common::diagnostic::{Diagnostic, listing, sentence};
use itertools::Itertools;
use lang::contract::{Field, Schema};

use super::arrays::{field_named, misfit};
use crate::data::{AxisLabels, LabelKind, axis_named, check_unit};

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
    let field = field_named(schema, field)?;
    let order = order(schema, field, dimensions)?;
    let unsuited = |error: ReadError| misfit(sentence(error));
    check_unit(&field.name, unit, &field.name, &field.unit).map_err(unsuited)?;
    for (&axis, &at) in field.axes.iter().zip(&order[1..]) {
        let Dimension { name, points: Some(values), unit, kind } = &dimensions[at] else {
            continue;
        };
        let (kind, unit) = match kind {
            'M' => (LabelKind::Date, None),
            'm' => (LabelKind::Duration, Some("s")),
            _ => (LabelKind::Number, unit.as_deref()),
        };
        let labels = AxisLabels { holder: "array", name, values, kind, unit, rounding: 0.0 };
        labels.check(schema, &schema.axes[axis], is_input).map_err(|error| {
            unsuited(error).help(format!(
                "put the array on the schema's grid; \
                 if only its labels are off, use `.drop_vars(\"{name}\")`"
            ))
        })?;
    }
    Ok(order)
}

fn order(schema: &Schema, field: &Field, found: &[Dimension]) -> Result<Vec<usize>, Diagnostic> {
    let names = found.iter().map(|dimension| &dimension.name);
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
        wanted.map(|axis| axes.iter().position(|&named| named == axis)).collect();
    order.filter(|order| order.len() == found.len()).ok_or_else(|| {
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
