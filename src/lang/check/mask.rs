//! Checks a schema's `mask`.

use std::collections::BTreeMap;

use common::diagnostic::{Diagnostic, Diagnostics, Span};

use super::expression::{Checker, Typed};
use super::names::Names;
use super::{GridData, GridRequest, field};
use crate::contract::{Field, FieldId, GridTable, Schema, Slot, Term, TermKind, Unary};
use crate::syntax::ast::Expr;

/// Gives the schema its mask, and the missing cells that the mask rests on.
pub(super) fn declare(
    keep: bool,
    condition: &Expr,
    schema: &mut Schema,
    data: &mut GridData,
    names: &Names,
    diagnostics: &mut Diagnostics,
) -> Typed<()> {
    // A first check only tells whose missing cells are to be read.
    let unreported = &mut Diagnostics::default();
    let mut scope = Checker::new(schema, names, unreported);
    scope.missing_cells = Some(BTreeMap::new());
    let _ = scope.grid_condition(condition);
    let mut missing = scope.missing_cells.unwrap_or_default();
    for (&field, cells) in &mut missing {
        *cells = diagnostics.keep(missing_cells(field, &condition.span, schema, data))?;
    }

    let mut scope = Checker::new(schema, names, diagnostics);
    scope.missing_cells = Some(missing.clone());
    let term = scope.grid_condition(condition)?.term;
    let missing = missing.into_iter().filter_map(|(field, cells)| Some((field, cells?))).collect();
    if term.is_deferred() {
        if term.extent.points.is_empty() {
            let fault = Diagnostic::error("not-on-grid", "a mask varies over some axis");
            let fault = fault.at(&condition.span, "is one number per sample");
            return scope.fail(fault.help("leave whole samples out of the samples table"));
        }
        if !term.extent.is_whole(&schema.axes) {
            let fault = Diagnostic::error("not-on-grid", "a mask is decided at every point");
            let fault = fault.at(&condition.span, "is itself selected");
            return scope.fail(fault.help("join the conditions with `and`"));
        }
        let dropped = Term::new(TermKind::Unary(Unary::Not, term.clone()), term.extent.clone());
        (schema.sample_mask, schema.missing) = (Some(if keep { term } else { dropped }), missing);
        return Ok(());
    }
    let Some(table) = term.table() else { return Ok(()) };
    let table = if keep { table } else { table.map(|dropped| 1.0 - dropped) };
    if table.uniform() == Some(0.0) {
        return scope.fail(
            Diagnostic::error("all-masked", "this mask leaves no cell")
                .at(&condition.span, if keep { "holds nowhere" } else { "holds everywhere" })
                .help("`mask keep` names the cells that count, and `mask drop` those that do not"),
        );
    }
    schema.mask = Some(table).filter(|table| table.uniform().is_none());
    schema.missing = missing;
    Ok(())
}

fn missing_cells(
    field: FieldId,
    at: &Span,
    schema: &Schema,
    data: &mut GridData,
) -> Result<Option<GridTable>, Diagnostic> {
    let field = &schema.fields[field];
    let Some(frame) = data.read(GridRequest::FirstFrame(field, schema), at)? else {
        return Ok(None);
    };
    let in_space = |axis| Some(axis) != schema.time();
    let mut map = Field {
        axes: field.axes.iter().copied().filter(|&axis| in_space(axis)).collect(),
        ..field.clone()
    };
    for slot in &mut map.layout.slots {
        if !matches!(*slot, Slot::Axis(axis) if in_space(axis)) {
            *slot = Slot::Index(0);
        }
    }
    Ok(Some(
        field::on_grid(&map, at, &schema.axes, frame)?.map(|value| Unary::Missing.apply(value)),
    ))
}
