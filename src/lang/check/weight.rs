//! Checks a schema's `weight` and `size`.

use common::diagnostic::Diagnostic;
use itertools::Itertools;

use super::expression::{Checker, Typed};
use crate::contract::{Axis, GridTable, Unit, Weight, choose};
use crate::syntax::ast::Expr;

pub(super) fn weight(expr: &Expr, scope: &mut Checker) -> Typed<Weight> {
    let weight = factor(expr, "weight", scope)?;
    let is_uneven = |axis: &&Axis| {
        (1..axis.len()).any(|i| {
            (axis.cell_size(i) - axis.cell_size(0)).abs() > axis.tolerance(i) + axis.rounding
        })
    };
    let uneven = weight.axes.iter().map(|&axis| &scope.schema.axes[axis]).find(is_uneven);
    let sizes = scope.maps_read.iter().find(|(name, unit)| holds_sizes(name, unit));
    let Some((axis, (map, _))) = uneven.zip(sizes) else { return Ok(weight) };
    let fault =
        Diagnostic::error("weight-of-sizes", "this weight would count each cell's size twice")
            .at(&expr.span, format!("`{map}` holds areas or volumes"))
            .note(format!(
                "A weight multiplies the grid's own sizes, and those differ along `{}`.",
                axis.name
            ))
            .help(format!("write `size {map}` to use it in their place"));
    scope.fail(fault)
}

pub(super) fn size(expr: &Expr, scope: &mut Checker) -> Typed<Weight> {
    let size = factor(expr, "size", scope)?;
    let Some(earlier) = scope.schema.sizes_over(&size.axes).next() else { return Ok(size) };
    scope.fail(
        Diagnostic::error("size-twice", "two sizes vary over the same axis")
            .at(&expr.span, "again here")
            .at(&earlier.span, "first here")
            .help("multiply them in one `size`"),
    )
}

fn holds_sizes(name: &str, unit: &Unit) -> bool {
    let is_power_of_length =
        |power| Unit::named("m").is_some_and(|metre| unit.factor_to(&metre.power(power)).is_some());
    let is_called_so = ["area", "volume"].iter().any(|word| name.to_lowercase().contains(word));
    is_power_of_length(2.0) || is_power_of_length(3.0) || unit.is_plain() && is_called_so
}

/// `what` is the clause's keyword.
fn factor(expr: &Expr, what: &str, scope: &mut Checker) -> Typed<Weight> {
    let value = scope.number(expr).and_then(|value| scope.on_grid(value))?;
    let axes = value.term.extent.axes().collect_vec();
    let is_of_items = what == "size" && scope.schema.has_items() && value.term.number().is_some();
    if axes.is_empty() && !is_of_items {
        return scope.fail(
            Diagnostic::error("constant-weight", format!("this {what} would have no effect"))
                .at(&expr.span, "varies over no axis")
                .note(format!("A {what} enters only a reduction over one of its own axes."))
                .help("remove it, and multiply in the coordinate, as in `2 * integral(…)`"),
        );
    }
    let (unit, span) = (value.unit.clone(), expr.span.clone());
    if value.term.is_deferred() {
        let term = Some(value.term.or_nan(|_| true));
        return Ok(Weight { table: GridTable::scalar(1.0), term, axes, unit, span });
    }
    let mut table = value.term.table().unwrap_or(GridTable::scalar(1.0));
    // It may be missing or wild where the mask drops the cell.
    if let Some(mask) = scope.schema.extent(value.term.extent.axes()).mask {
        table = mask.zip(&table, |counts, weight| choose(counts, weight, 0.0));
    }
    let bad = table.values().find(|weight| !(weight.is_finite() && *weight >= 0.0));
    match bad.or(table.uniform().filter(|&weight| weight == 0.0)) {
        Some(bad) => scope.fail(
            Diagnostic::error(
                "weight",
                format!("{what}s must be finite, not negative and not all 0"),
            )
            .at(&expr.span, format!("gives {}", value.unit.show(bad)))
            .help("leave cells out with `mask`"),
        ),
        None => Ok(Weight { table, term: None, axes, unit, span }),
    }
}
