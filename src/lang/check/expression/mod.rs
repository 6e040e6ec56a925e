//! Gives each expression a type: its axes, its unit, number or condition, and its range.

mod call;
mod expect;
mod interval;
mod member;
mod name;
mod operator;
mod probe;
mod range;
mod reduce;
mod runs;
mod select;
mod temperature;
mod units;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub(super) use call::Call;
pub(crate) use call::{FUNCTIONS, function_name};
use common::Encoding;
use common::diagnostic::{Diagnostic, Diagnostics, Reported, Span};

use super::names::Names;
use crate::contract::{
    AxisId, Coordinate, Extent, FieldId, GridTable, Number, Pilot, Schema, Term, TermKind, Unary,
    Unit,
};
use crate::stack::with_deep_stack;
use crate::syntax::ast::{Expr, ExprKind, Prefix};

/// The most operations in one expression, with every `let` and derivative written out.
const MOST_TERMS: usize = 5_000;

/// What a check gives, or the mark of a fault that is already reported.
pub(super) type Typed<T = Value> = Result<T, Reported>;

#[derive(Clone)]
pub(super) struct Value {
    pub term: Arc<Term>,
    pub unit: Unit,
    pub is_condition: bool,
    /// Its K or degC come from a difference of temperatures, so that it fits both.
    is_difference: bool,
    /// How it was stored, if it is a map.
    encoding: Encoding,
    pub range: range::ValueRange,
    /// Set if this is an axis's own coordinate, which matches constants within a tolerance.
    axis: Option<AxisId>,
    span: Span,
}

/// Checks the expressions of one claim, or of one clause of a schema.
pub(super) struct Checker<'a> {
    pub schema: &'a Schema,
    names: &'a Names<'a>,
    pub diagnostics: &'a mut Diagnostics,
    /// The pilots met so far. Absent outside a claim, where there can be none.
    pub pilots: Option<Vec<Pilot>>,
    /// Set once the claim's coordinate has been checked.
    pub claim_coordinate: Option<Typed<Coordinate>>,
    /// Present in a mask, where `missing` of a field stands for the reference's missing cells. A
    /// field that is met gets an entry, which is empty until those are read.
    pub missing_cells: Option<BTreeMap<FieldId, Option<GridTable>>>,
    /// The name and unit of each map that has been met.
    pub maps_read: Vec<(String, Unit)>,
    /// Each `let` and region, by name and by `initial`. An empty entry is being worked out.
    defined: HashMap<(String, bool), Option<Typed>>,
    /// Inside `initial(…)`, a field stands for its last given frame.
    initial: bool,
    /// How many operations have been checked, which also bounds the depth of the recursion.
    met: usize,
}

impl<'a> Checker<'a> {
    pub fn new(schema: &'a Schema, names: &'a Names<'a>, diagnostics: &'a mut Diagnostics) -> Self {
        let (pilots, claim_coordinate, defined) = (None, None, HashMap::new());
        Self {
            schema,
            names,
            diagnostics,
            pilots,
            claim_coordinate,
            defined,
            missing_cells: None,
            maps_read: vec![],
            initial: false,
            met: 0,
        }
    }

    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Typed<T> {
        Err(self.diagnostics.report(diagnostic))
    }

    pub fn value(&mut self, expr: &Expr) -> Typed {
        self.met += 1;
        if self.met > MOST_TERMS + 1 {
            // Only the first operation beyond the limit is reported.
            return Err(Reported);
        }
        if self.met <= MOST_TERMS {
            let value = with_deep_stack(|| self.by_kind(expr))?;
            if value.term.size <= MOST_TERMS {
                return Ok(Value { span: expr.span.clone(), ..value });
            }
        }
        self.met = MOST_TERMS + 1;
        let note = "Each use of a `let` or region counts in full, \
                    and a derivative counts its operand twice.";
        self.fail(
            Diagnostic::error("too-large", "this expression is too large")
                .at(&expr.span, format!("the limit is {MOST_TERMS} operations"))
                .note(note)
                .help("a reduction such as `mean` or `integral` can replace a long chain of terms"),
        )
    }

    fn by_kind(&mut self, expr: &Expr) -> Typed {
        let span = &expr.span;
        let not_a_value =
            |label| Diagnostic::error("not-a-value", "a value is expected here").at(span, label);
        match &expr.kind {
            ExprKind::Quantity(number, unit) => self.quantity(number, unit.as_ref(), span),
            ExprKind::Name => self.name(span),
            ExprKind::Call(name, arguments) => self.call(name, arguments, span),
            ExprKind::Select(operand, selectors) => self.select(operand, selectors),
            ExprKind::Prefix(Prefix::Plus, operand) => self.number(operand),
            ExprKind::Prefix(Prefix::Minus, operand) => {
                Ok(self.number(operand)?.unary(Unary::Negate))
            }
            ExprKind::Prefix(Prefix::Not, operand) => {
                Ok(self.condition(operand)?.unary(Unary::Not))
            }
            ExprKind::Infix(infix, left, right) => self.infix(*infix, left, right, span),
            ExprKind::Group(items, (false, false)) if items.len() == 1 => self.value(&items[0]),
            ExprKind::Text(text) => {
                let help = format!("leave out the quotes: `{}`", text.span.quote());
                self.fail(not_a_value("this is text").help(help))
            }
            ExprKind::Group(..) => {
                let help =
                    "an interval follows `in`, as in `x in [0, 1]`; terms are grouped with ( )";
                self.fail(not_a_value("this is a list or an interval").help(help))
            }
        }
    }
}

pub(super) fn not_a_number(span: &Span) -> Diagnostic {
    Diagnostic::error("not-a-number", "this is not a number").at(span, "gives NaN")
}

impl Value {
    /// A number with no known range. Whatever the grid alone decides is worked out now.
    fn new(kind: TermKind, extent: Extent, unit: Unit, span: &Span) -> Value {
        let term = Term::new(folded(&kind).unwrap_or(kind), extent);
        let range = range::of_constant(&term).unwrap_or(range::ANY);
        Value {
            term,
            unit,
            is_condition: false,
            is_difference: false,
            encoding: Encoding::default(),
            range,
            axis: None,
            span: span.clone(),
        }
    }

    fn constant(number: Number, unit: Unit, span: &Span) -> Value {
        Value::new(TermKind::Number(number), Extent::default(), unit, span)
    }

    fn within(self, range: range::ValueRange) -> Value {
        Value { range: range::of_constant(&self.term).unwrap_or(range), ..self }
    }

    /// Applies an operator that leaves the unit as it is.
    fn unary(self, operator: Unary) -> Value {
        let kind = TermKind::Unary(operator, self.term.clone());
        let value = Value::new(kind, self.term.extent.clone(), self.unit, &self.span);
        Value { is_condition: self.is_condition, is_difference: self.is_difference, ..value }
            .within(range::unary(operator, self.range))
    }

    fn is_waiting(&self) -> bool {
        matches!(self.term.kind, TermKind::Waiting)
    }
}

/// Constant folding. A lock holds the folded terms, so what is folded must never change.
fn folded(kind: &TermKind) -> Option<TermKind> {
    let operands = kind.operands();
    let is_waiting = |term: &&Arc<Term>| matches!(term.kind, TermKind::Waiting);
    let is_static = |term: &&Arc<Term>| is_waiting(term) || term.table().is_some();
    let waits = operands.iter().any(is_waiting) && operands.iter().all(is_static);
    Some(match kind {
        TermKind::Unary(..) | TermKind::Select(..) | TermKind::Binary(..) | TermKind::Where(..)
            if waits =>
        {
            TermKind::Waiting
        }
        TermKind::Unary(operator, a) => match a.number() {
            Some(number) => TermKind::Number(number.unary(*operator)),
            None => TermKind::Table(a.table()?.map(|a| operator.apply(a))),
        },
        TermKind::Binary(operator, a, b) => match a.number().zip(b.number()) {
            Some((a, b)) => TermKind::Number(a.binary(*operator, b)),
            None => {
                let (a, b) = a.table().zip(b.table()).filter(|(a, b)| a.fits_with(b))?;
                TermKind::Table(a.zip(&b, |a, b| operator.apply(a, b)))
            }
        },
        TermKind::Where(condition, yes, no)
            if let [Some(condition), Some(yes), Some(no)] =
                [condition, yes, no].map(|a| a.number()) =>
        {
            TermKind::Number(if condition.value() == 0.0 { no } else { yes }.clone())
        }
        TermKind::Where(condition, yes, no) => {
            TermKind::Table(GridTable::choose(&condition.table()?, &yes.table()?, &no.table()?)?)
        }
        TermKind::Select(a, pins) => TermKind::Table(
            pins.iter().fold(a.table()?, |table, &(axis, index)| table.pick(axis, &[index])),
        ),
        _ => return None,
    })
}
