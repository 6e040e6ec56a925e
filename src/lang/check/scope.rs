//! What names and expressions stand for at one place, for an editor to ask.

use common::diagnostic::{Diagnostics, Span};

use super::evidence::standards;
use super::expression::Checker;
use super::names::{Meaning, Names};
use crate::contract::{AxisId, Extent, Object, Standard, TermKind, Unit};
use crate::syntax::ast::{Clause, Expr, Form, Keyword};

pub(crate) struct Scope<'a> {
    pub object: Object,
    names: Names<'a>,
    claim: Option<&'a Clause>,
    /// The name in the claim's `for` clause, which stands for the first of its values.
    pub swept: Option<(&'a Span, &'a Expr)>,
}

/// What the checker knows of an expression.
pub(crate) struct Type {
    pub extent: Extent,
    pub unit: Unit,
    pub range: [f64; 2],
    pub is_condition: bool,
    /// The points at which a selection fixes axes.
    pub pins: Vec<(AxisId, usize)>,
}

#[derive(Clone, Copy)]
pub(crate) enum NameKind {
    Axis,
    Field,
    Region,
    Let,
}

impl<'a> Scope<'a> {
    pub(super) fn new(object: Object, mut names: Names<'a>, claim: Option<&'a Clause>) -> Self {
        names.define_all(claim.iter().flat_map(|it| &it.body), &mut Diagnostics::default());
        let mut swept = None;
        if let Some(Form::For(name, values)) = claim.and_then(|it| it.form(Keyword::For)) {
            names.define(name.text(), name, Meaning::Let(&values[0]));
            swept = Some((name, &values[0]));
        }
        Self { object, names, claim, swept }
    }

    /// Each name, with where it is defined.
    pub fn names(&self) -> impl Iterator<Item = (&str, NameKind, &Span)> {
        self.names.all().flat_map(|name| {
            self.names.meanings(name).iter().map(move |(at, meaning)| match meaning {
                Meaning::Axis(_) | Meaning::Geometry(..) => (name, NameKind::Axis, at),
                Meaning::Field(_) | Meaning::Vector | Meaning::Map(..) => {
                    (name, NameKind::Field, at)
                }
                Meaning::Region(_) => (name, NameKind::Region, at),
                Meaning::Let(_) | Meaning::Faulty => (name, NameKind::Let, at),
            })
        })
    }

    /// Nothing if the expression is faulty, or has no value by itself, as `last` has none.
    pub fn type_of(&self, expr: &Expr) -> Option<Type> {
        let value = self.checker(&mut Diagnostics::default()).value(expr).ok()?;
        let (extent, range) = (value.term.extent.clone(), value.range);
        let pins = match &value.term.kind {
            TermKind::Select(_, pins) => pins.clone(),
            _ => vec![],
        };
        Some(Type { extent, range, is_condition: value.is_condition, unit: value.unit, pins })
    }

    /// Those of the claim, though its other clauses may be faulty.
    pub fn standards(&self) -> Vec<Standard> {
        let check = |claim| standards(claim, &mut self.checker(&mut Diagnostics::default())).ok();
        self.claim.and_then(check).unwrap_or_default()
    }

    fn checker<'c>(&'c self, ignored: &'c mut Diagnostics) -> Checker<'c> {
        let mut checker = Checker::new(&self.object.schema, &self.names, ignored);
        checker.pilots = Some(vec![]);
        if let Some(coordinate) = self.claim.map(|it| it.expression(Keyword::Coordinate)) {
            checker.claim_coordinate = Some(coordinate.and_then(|it| checker.coordinate(it)));
        }
        checker
    }
}
