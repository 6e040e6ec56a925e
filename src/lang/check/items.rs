//! Checks an axis of items: a plain list, or the nodes or cells of a mesh.

use common::diagnostic::{Diagnostic, Span};
use itertools::Itertools;

use super::expression::{Checker, Typed};
use super::names::{Meaning, Names};
use super::{GridData, GridRequest};
use crate::contract::{
    Axis, AxisId, Geometry, GridTable, Layout, MeshAxis, MeshKind, Schema, Spacing, Term, TermKind,
    Weight,
};
use crate::syntax::ast::{Expr, ExprKind, WrittenAxis};

pub(super) fn is_items(grid: &WrittenAxis) -> bool {
    let is_mesh = |argument: &Expr| match &argument.kind {
        ExprKind::Call(name, _) => name.text() == "mesh",
        _ => argument.name() == Some("mesh"),
    };
    grid.kind.text() == "items" || grid.arguments.first().is_some_and(is_mesh)
}

/// Makes `axis` one of items.
pub(super) fn check(
    axis: &mut Axis,
    grid: &WrittenAxis,
    data: &mut GridData,
    scope: &mut Checker,
) -> Typed<()> {
    let refuse = |at: &Span, why: &str| {
        Diagnostic::error("items", "this axis of items is not well formed").at(at, why).help(
            "write `items`, `nodes(mesh): m`, `cells(mesh): m` or `cells(mesh(\"POINTS\", \"CELLS\")): m`",
        )
    };
    let stride = data.setting.regrid.strides.iter().find(|(name, _)| name.text() == axis.name);
    let unfit = [
        (axis.is_time, "items are in no order, so they cannot be time"),
        (grid.periodic, "items are in no order, so they cannot be periodic"),
        (grid.given.is_some(), "only time has given frames"),
        (grid.stored.is_some(), "items have no coordinates to be `stored`"),
    ];
    if let Some((_, why)) = unfit.into_iter().find(|(is_unfit, _)| *is_unfit) {
        return scope.fail(refuse(&grid.span, why));
    } else if let Some((at, _)) = stride {
        let fault = refuse(at, "items are in no order, so they take no stride");
        return scope.fail(fault.help("remove it from `stride`"));
    }
    (axis.spacing, axis.points, axis.stored_len) = (Spacing::Items, vec![0.0].into(), 1);
    let datasets = match (grid.kind.text(), &grid.arguments[..]) {
        ("items", []) if grid.unit.is_none() && grid.file.is_none() => return Ok(()),
        ("nodes" | "cells", [mesh]) => match &mesh.kind {
            ExprKind::Call(_, paths) => {
                let path = |path: &Expr| match &path.kind {
                    ExprKind::Text(text) => Some(Layout::within_file(&text.value).to_owned()),
                    _ => None,
                };
                let paths = paths.iter().map(path).collect::<Option<Vec<_>>>();
                let Some(paths) = paths.and_then(|paths| paths.try_into().ok()) else {
                    return scope.fail(refuse(&mesh.span, "needs two datasets, each in quotes"));
                };
                Some(paths)
            }
            _ => None,
        },
        _ => return scope.fail(refuse(&grid.span, "is none of the forms")),
    };
    let datasets = if data.setting.regrid.is_plain {
        Some(plain_mesh(axis.file.take(), datasets))
    } else {
        datasets
    };
    axis.unit = scope.unit(grid.unit.as_ref())?;
    let (is_of_nodes, kind) = (grid.kind.text() == "nodes", MeshKind::default());
    axis.mesh = Some(MeshAxis { is_of_nodes, datasets, kind });
    let read = scope.diagnostics.keep(data.read(GridRequest::Mesh(axis), &grid.span))?;
    let kind = match read.and_then(|read| read.values.into_iter().collect_array()) {
        Some(numbers) => MeshKind::of_numbers(numbers),
        None => {
            let same = scope.schema.axes.iter().position(|other| other.has_mesh_of(axis));
            let assumed = data.assumed.get(same.unwrap_or(scope.schema.axes.len()));
            MeshKind { dimension: assumed.copied().unwrap_or(2), is_outward: None }
        }
    };
    axis.mesh.iter_mut().for_each(|mesh| mesh.kind = kind);
    Ok(())
}

/// The datasets of a mesh in the plain layout. Meshes that differ keep different names.
fn plain_mesh(file: Option<String>, datasets: Option<[String; 2]>) -> [String; 2] {
    let words = ["mesh".to_owned()].into_iter().chain(file).chain(datasets.into_iter().flatten());
    let name = { words }.join("_").replace(['/', '{', '}'], "_");
    ["points", "cells"].map(|part| format!("{{sample}}/{name}.{part}"))
}

/// Defines `a.x` and, for cells, `a.nx`.
pub(super) fn define_geometry(id: AxisId, axis: &Axis, at: &Span, names: &mut Names) {
    let Some(mesh) = &axis.mesh else { return };
    let normals = (0..3).map(Geometry::Normal).filter(|_| !mesh.is_of_nodes);
    for part in (0..3).map(Geometry::Place).chain(normals) {
        names.define(&part.name(&axis.name), at, Meaning::Geometry(id, part));
    }
}

/// Sizes the items that no `size` varies over. A `constant` size is for the plain lists, and only
/// if there is none of those for the meshes.
pub(super) fn complete_sizes(schema: &mut Schema, constant: Option<Weight>, at: &Span) {
    let lacking = schema.items().filter(|&axis| !schema.has_size_along(axis)).collect_vec();
    let has_list = lacking.iter().any(|&axis| schema.axes[axis].mesh.is_none());
    for id in lacking {
        let axis = &schema.axes[id];
        let of_mesh = axis.mesh.as_ref().filter(|_| has_list || constant.is_none());
        let of_mesh = of_mesh.map(|mesh| Weight {
            table: GridTable::scalar(1.0),
            term: Some(Term::new(TermKind::Geometry(id, Geometry::Size), schema.extent([id]))),
            axes: vec![],
            unit: axis.unit.power(mesh.kind.dimension as f64),
            span: at.clone(),
        });
        let size = of_mesh.or(constant.clone());
        schema.sizes.extend(size.map(|size| Weight { axes: vec![id], ..size }));
    }
}
