//! Drafts the schema of data on a mesh: a VTK file's own, or datasets of points and simplices.

use itertools::Itertools;
use lang::contract::{COORDINATES, Metric};
use store::{Dataset, Indices, Scalar, StoreFormat};

use super::draft::{Draft, FieldRole, Place, can_be_written, unit};
use super::overview::{DatasetEntry, Overview};

/// What a writer adds of its own, which no method predicts.
const OF_WRITERS: [&str; 6] = ["normals", "vtk", "gmsh:", "cellid", "patchid", "timevalue"];

/// No more rows than this are read for a guess.
const MOST_ROWS: usize = 1 << 20;

/// Nothing if the file shows no mesh.
pub(super) fn draft(overview: &Overview) -> Option<Draft> {
    let mut draft = Draft::new(&overview.name(), Metric::Nrmse);
    let is_vtk = overview.store.format() == StoreFormat::Vtk;
    let (points, cells) =
        if is_vtk { (overview.entry("Points")?, None) } else { datasets(overview)? };
    let mesh = cells.map_or("mesh".to_owned(), |cells| {
        format!("mesh(\"{}\", \"{}\")", points.template, cells.template)
    });
    let (length, is_flat) = (unit(points), varies(points, 2) != Some(true));
    let [node, cell] = ["node", "cell"].map(|name| draft.name(name));
    let count = |entry: &DatasetEntry| entry.shape[entry.shape.len() - 2];
    let lengths = [(Some(count(points)), &node), (cells.map(count), &cell)];

    let mut used = vec![];
    for entry in &overview.entries {
        let is_of_mesh = [Some(points), cells].iter().flatten().any(|it| it.path == entry.path);
        let section = entry.path.split('/').next().unwrap_or_default();
        if is_of_mesh || is_vtk && !section.ends_with("Data") || entry.path == "sample" {
            continue;
        }
        let Ok(dataset) = &entry.dataset else {
            draft.leave_out(entry, "which holds no numbers");
            continue;
        };
        let axis_of = |at: usize| match section {
            "PointData" if is_vtk => (at == 0).then_some(&node),
            "CellData" if is_vtk => (at == 0).then_some(&cell),
            _ => lengths
                .iter()
                .find(|(len, _)| !is_vtk && *len == Some(entry.shape[at]))
                .map(|it| it.1),
        };
        let found = (0..entry.shape.len()).find_map(|at| Some((at, axis_of(at)?)));
        let is_stacked = !is_vtk && !entry.is_grouped() && overview.files.is_none();
        let is_given = OF_WRITERS.iter().any(|it| entry.name().to_lowercase().starts_with(it))
            || !matches!(dataset.scalar, Scalar::Float(_));
        let role = if is_given { FieldRole::Input } else { FieldRole::Field };
        let places = match (found, &entry.shape[..]) {
            (Some((at, axis)), shape) if at <= usize::from(is_stacked) && shape.len() <= at + 2 => {
                used.push(axis);
                let components = shape.get(at + 1).map(|&len| components(entry, len, is_flat));
                let places = (at == 1).then_some(Place::Sample).into_iter();
                places.chain([Place::Axis(axis.clone())]).chain(components).collect_vec()
            }
            (None, [] | [1]) => vec![],
            (None, [_]) if is_given && !is_stacked && !is_vtk && can_be_written(entry) => {
                used.push(&node);
                draft.list(entry, &node);
                continue;
            }
            (None, [_]) if is_stacked => vec![Place::Sample],
            _ => {
                draft.leave_out(entry, "whose shape fits neither the nodes nor the cells");
                continue;
            }
        };
        // The name alone also suits predictions that are saved as plain arrays.
        let is_plain =
            is_vtk && overview.entries.iter().filter(|it| it.name() == entry.name()).count() == 1;
        let role = if found.is_some() { role } else { FieldRole::Input };
        let path = if is_plain { entry.name() } else { &entry.template };
        draft.field_at(role, entry.name(), entry, path, &places);
    }
    let guess = "A guess: the mesh is in metres.".to_owned();
    let mut comments = Vec::from_iter(length.is_none().then_some(guess));
    for (axis, kind) in
        [(&node, "nodes"), (&cell, "cells")].into_iter().filter(|it| used.contains(&it.0))
    {
        let clause = format!("axis {axis} = {kind}({mesh}): {}", length.as_deref().unwrap_or("m"));
        draft.axis(clause, &std::mem::take(&mut comments));
    }
    draft.role_note(
        "A guess: every `field` is predicted. Write `input` for what a method is given.",
    );
    Some(draft).filter(|_| !used.is_empty())
}

/// A table of 2 or 3 coordinates, and one of whole numbers whose greatest is its last row's.
fn datasets(overview: &Overview) -> Option<(&DatasetEntry, Option<&DatasetEntry>)> {
    let tables = |widths: &'static [usize], are_floats: bool| {
        overview.entries.iter().filter(move |entry| {
            let is_float = entry.dataset.as_ref().map(|it| matches!(it.scalar, Scalar::Float(_)));
            matches!(entry.shape[..], [_, width] if widths.contains(&width))
                && is_float == Ok(are_floats)
                && can_be_written(entry)
        })
    };
    let is_called_so = |entry: &&DatasetEntry| {
        let name = entry.name().to_lowercase();
        ["point", "coord", "pos", "vert", "node", "xy"].iter().any(|word| name.contains(word))
    };
    tables(&[2, 3, 4], false).sorted_by_key(|it| std::cmp::Reverse(it.shape[1])).find_map(|cells| {
        let greatest = first_rows(cells.dataset.as_ref().ok()?)?.into_iter().reduce(f64::max)?;
        let fits = |points: &&DatasetEntry| match cells.shape[0] <= MOST_ROWS {
            true => greatest + 1.0 == points.shape[0] as f64,
            false => greatest < points.shape[0] as f64,
        };
        Some((tables(&[2, 3], true).filter(is_called_so).find(fits)?, Some(cells)))
    })
}

fn first_rows(dataset: &Dataset) -> Option<Vec<f64>> {
    let mut region = Indices::whole(&dataset.shape);
    region.first_mut()?.count = dataset.shape[0].min(MOST_ROWS);
    dataset.values(&region).ok().filter(|values| !values.is_empty())
}

/// Whether a table's column has more than one value, if it has that column.
fn varies(entry: &DatasetEntry, column: usize) -> Option<bool> {
    let width = *entry.shape.last().filter(|&&width| width > column)?;
    let values = first_rows(entry.dataset.as_ref().ok()?)?;
    Some(!values.iter().skip(column).step_by(width).all_equal())
}

/// VTK gives a flat mesh's vectors a third component, which `nrmse` could not divide by.
fn components(entry: &DatasetEntry, len: usize, is_flat: bool) -> Place {
    let spatial = |len: usize| COORDINATES[..len].iter().map(ToString::to_string).collect();
    match len {
        1 => Place::Index(0),
        3 if is_flat && varies(entry, 2) == Some(false) => Place::Component(spatial(2)),
        2 => Place::Component(spatial(2)),
        3 if !is_flat => Place::Component(spatial(3)),
        _ => Place::Component((0..len.min(64)).map(|at| format!("c{at}")).collect()),
    }
}
