//! A value at a place on a mesh: `f[a = nearest(…)]` and `f[a = linear(…)]`.

use std::sync::Arc;

use common::diagnostic::{Diagnostic, Span};

use super::{Checker, Typed, Value};
use crate::contract::{AxisId, Binary, Condition, Extent, Geometry, Reduction, Term, TermKind};
use crate::syntax::ast::{Expr, ExprKind};

impl Checker<'_> {
    /// What stands after `a =`, as a distance or a share.
    pub(super) fn place(&mut self, id: AxisId, expr: &Expr) -> Typed<Geometry> {
        let axis = &self.schema.axes[id];
        let refuse = |why: &str, help: String| {
            Diagnostic::error("probe", "this is no place on a mesh").at(&expr.span, why).help(help)
        };
        let Some(mesh) = &axis.mesh else {
            let help = "select by an input, as in `mean(f[label == 3])`".to_owned();
            return self.fail(refuse("these items have no mesh, and so no places", help));
        };
        let at = axis.unit.show(1.0);
        let example = |how: &str| format!("write `{} = {how}({at}, {at})`", axis.name);
        let (how, items) = match &expr.bare().kind {
            ExprKind::Call(how, items) if (1..=3).contains(&items.len()) => (how.text(), items),
            _ => return self.fail(refuse("needs up to three coordinates", example("nearest"))),
        };
        let mut place = vec![];
        for item in items {
            let value = self.number(item).and_then(|it| self.convert(it, &axis.unit, None))?;
            place.push(self.constant(&value)?.value() + 0.0);
        }
        match how {
            _ if !place.iter().all(|it| it.is_finite()) => {
                self.fail(refuse("is infinitely far", example(how)))
            }
            "nearest" => Ok(Geometry::Distance(place)),
            "linear" if mesh.is_of_nodes => Ok(Geometry::Share(place)),
            "linear" => self.fail(refuse("only nodes are interpolated", example("nearest"))),
            _ => self.fail(refuse("is neither `nearest` nor `linear`", example("nearest"))),
        }
    }

    pub(super) fn probe(&mut self, value: Value, id: AxisId, place: Geometry, at: &Span) -> Typed {
        if !value.term.extent.has(id) {
            return self.fail(self.lost_axis(&value, id, at));
        }
        let is_linear = matches!(place, Geometry::Share(_));
        if is_linear && value.is_condition {
            let fault = Diagnostic::error("interpolation", "this cannot be interpolated");
            let fault = fault.at(at, "is of a condition");
            return self.fail(fault.help("interpolate first, and then compare"));
        }
        let items = Extent { conditions: vec![], ..self.schema.extent([id]) };
        let geometry = |part| Term::new(TermKind::Geometry(id, part), items.clone());
        let term = match is_linear {
            true => interpolated(&value.term, id, geometry(place)),
            false => closest(&value.term, id, geometry(place), geometry(Geometry::Index)),
        };
        Ok(Value { term, ..value })
    }
}

fn reduced(how: Reduction, kind: TermKind, extent: Extent, id: AxisId) -> Arc<Term> {
    let rest = extent.reduced(&[id]);
    Term::new(TermKind::Reduce(how, Term::new(kind, extent), vec![id]), rest)
}

/// The value of the closest item that counts; of several equally close, the first.
fn closest(value: &Arc<Term>, id: AxisId, distance: Arc<Term>, index: Arc<Term>) -> Arc<Term> {
    let mut extent = value.extent.clone();
    if extent.conditions.is_empty() {
        extent = distance.extent.clone();
    }
    for key in [distance, index] {
        let least =
            reduced(Reduction::Min, TermKind::Select(key.clone(), vec![]), extent.clone(), id);
        let is_least = Term::new(TermKind::Binary(Binary::Equal, key, least), extent.clone());
        extent.conditions.push(Condition { term: is_least, text: None });
    }
    let extent = Extent { conditions: extent.conditions, ..value.extent.clone() };
    reduced(Reduction::Max, TermKind::Select(value.clone(), vec![]), extent, id)
}

/// It is NaN if it needs a node that does not count.
fn interpolated(value: &Arc<Term>, id: AxisId, share: Arc<Term>) -> Arc<Term> {
    let value = value.or_nan(|condition| condition.has(id));
    let (extent, zero) = (value.extent.clone(), Term::of_number(0.0));
    let binary = |operator, other| {
        Term::new(TermKind::Binary(operator, share.clone(), other), extent.clone())
    };
    let part = TermKind::Where(
        binary(Binary::NotEqual, zero.clone()),
        binary(Binary::Multiply, value),
        zero,
    );
    reduced(Reduction::Sum, part, extent, id)
}
