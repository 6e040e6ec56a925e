//! Holds the named dimensions of an array in memory, as xarray has them, against a schema.

use common::diagnostic::{Diagnostic, listing, sentence};
use common::{Linear, ReadError};
use itertools::Itertools;
use lang::contract::{AxisId, Field, Schema};

use super::arrays::{field_named, misfit};
use crate::data::{
    Alignment, FoundUnit, LEAD_LISTS, Labels, ReferenceLabels, WantedUnit, axis_named,
    converted_units,
};

pub struct Dimension {
    pub name: String,
    pub len: usize,
    pub labels: Option<Labels>,
}

/// An array for a field.
pub struct Described<'a> {
    pub field: &'a str,
    /// The argument that it came in: "predictions", "references" or "inputs".
    pub argument: &'a str,
    /// Nothing if they have no names, and so are taken by position.
    pub dimensions: Option<Vec<Dimension>>,
    /// The coordinates that have one value, as xarray leaves them when a level is selected.
    pub lone: Vec<Labels>,
    pub unit: Option<&'a str>,
    /// The unit to give it, if that is not the schema's.
    pub wanted_unit: Option<&'a str>,
}

#[derive(Default)]
pub struct Arrangement {
    /// The samples' dimension and then the field's axes as declared, each with the entries to take
    /// unless it is right as it is.
    pub dimensions: Vec<(usize, Option<Vec<usize>>)>,
    pub conversion: Linear,
    pub warning: Option<Diagnostic>,
}

/// References come first, and leave in `reference` what the other arrays are held to.
pub fn arrange(
    schema: &Schema,
    array: &Described,
    reference: &mut ReferenceLabels,
) -> Result<Arrangement, Diagnostic> {
    let field = field_named(schema, array.field)?;
    let unsuited = |error: ReadError| misfit(sentence(error));
    let Some(dimensions) = &array.dimensions else {
        for &axis in &field.axes {
            let len = schema.axes[axis].len();
            alignments(schema, axis, len, array, reference)[0]
                .picks(None, len)
                .map_err(unsuited)?;
        }
        return Ok(Arrangement::default());
    };
    let (order, is_reference) = (order(schema, field, dimensions)?, array.argument == "references");
    let mut places = vec![(order[0], None)];
    for (&axis, &at) in field.axes.iter().zip(&order[1..]) {
        let (Dimension { name, len, labels }, known) = (&dimensions[at], reference.clone());
        if schema.axes[axis].is_items() {
            places.push((at, None));
            continue;
        }
        let mut attempt = |alignment: Alignment| {
            let picks = alignment.picks(labels.as_ref(), *len)?;
            if let Some(labels) = labels.as_ref().filter(|_| is_reference) {
                alignment.learn(labels, reference)?;
            }
            Ok(picks)
        };
        let [whole, part] = alignments(schema, axis, *len, array, &known);
        let picks = attempt(whole).or_else(|_| attempt(part));
        let help = format!(
            "put the array on the schema's grid; if only its labels are off, use `.drop_vars(\"{name}\")`"
        );
        places.push((at, picks.map_err(|error| unsuited(error).help(help))?));
    }
    reference.check_level(field, &array.lone).map_err(unsuited)?;
    if is_reference {
        reference.learn_levels(field, array.lone.clone());
    }
    if let Some(unit) = array.unit.filter(|_| is_reference) {
        reference.units.insert(field.name.clone(), unit.to_owned());
    }
    let wanted = array
        .wanted_unit
        .map_or(reference.unit_of(field), |unit| WantedUnit::OfReference(Some(unit)));
    let found =
        FoundUnit { owner: &field.name, name: &field.name, attribute: array.unit, stated: None };
    let conversion = found
        .conversion(wanted, "convert the array, or correct its `attrs[\"units\"]`")
        .map_err(unsuited)?;
    let warning = converted_units(format!("`{}`", array.argument), conversion.account);
    Ok(Arrangement { dimensions: places, conversion: conversion.linear, warning })
}

/// A dimension may hold the whole axis, or only the frames that matter.
fn alignments<'a>(
    schema: &'a Schema,
    id: AxisId,
    len: usize,
    array: &Described,
    reference: &'a ReferenceLabels,
) -> [Alignment<'a>; 2] {
    let axis = &schema.axes[id];
    let is_given = array.argument == "inputs" && axis.given > 0;
    [0..axis.len(), if is_given { 0..axis.given } else { axis.predicted() }].map(|points| {
        let start = (len == points.len()).then_some(points.start);
        let start = start.or((len == axis.len()).then_some(0));
        Alignment {
            schema,
            axis: id,
            reference,
            holder: "array",
            points,
            stride: 1,
            is_as_stored: false,
            start,
        }
    })
}

fn order(schema: &Schema, field: &Field, found: &[Dimension]) -> Result<Vec<usize>, Diagnostic> {
    let names = found.iter().map(|dimension| &dimension.name);
    let mut axes = names.clone().map(|name| axis_named(&schema.axes, name)).collect_vec();
    // Forecasts are often one sample for each `time`, over an axis of lead times.
    if let Some(time) = schema.time().filter(|time| field.axes.contains(time))
        && !axes.contains(&Some(time))
        && let Some(at) = LEAD_LISTS
            .iter()
            .chain(&["time"])
            .find_map(|&it| names.clone().position(|name| name == it))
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
