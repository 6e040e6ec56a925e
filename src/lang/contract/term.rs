//! A checked expression: a function of the grid's indices, defined on its extent.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Axis, AxisId, Binary, GridTable, Number, Unary, choose, truth};

/// A field's place in its schema.
pub type FieldId = usize;

/// Indices along one axis.
pub type Points = Arc<[usize]>;

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub extent: Extent,
    /// How many operations it stands for once every `let` and derivative is written out.
    pub size: usize,
    pub reads_answer: bool,
    pub reads_input: bool,
    /// The last of its contract's pilots that it needs.
    pub last_pilot: Option<usize>,
}

#[derive(Debug)]
pub enum TermKind {
    Number(Number),
    Table(GridTable),
    /// A table whose dataset has not been read.
    Waiting,
    Pilot(usize),
    Answer(FieldId),
    Input(FieldId),
    /// The last given frame of a field.
    Initial(FieldId),
    Unary(Unary, Arc<Term>),
    Binary(Binary, Arc<Term>, Arc<Term>),
    Where(Arc<Term>, Arc<Term>, Arc<Term>),
    /// The operand with some axes fixed at a point. Other selections only narrow the extent.
    Select(Arc<Term>, Vec<(AxisId, usize)>),
    Reduce(Reduction, Arc<Term>, Vec<AxisId>),
    Derivative(Arc<Term>, AxisId),
    /// The earliest time at which a condition holds, or else the second term.
    First(Arc<Term>, Arc<Term>),
    /// The most frames in a row at which a condition holds, times the step.
    Longest(Arc<Term>),
    /// A reduction over so many of the operand's `frames`, which end at the one that it labels. Its
    /// own frames are `every` so many points of the axis apart.
    Window {
        how: Reduction,
        operand: Arc<Term>,
        frames: usize,
        every: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Mean,
    Fraction,
    Integral,
    Sum,
    Min,
    Max,
    Rms,
    Std,
    Quantile(f64),
}

impl Reduction {
    /// Locks hold these, so they never change.
    pub fn name(self) -> &'static str {
        match self {
            Reduction::Mean => "mean",
            Reduction::Fraction => "fraction",
            Reduction::Integral => "integral",
            Reduction::Sum => "sum",
            Reduction::Min => "min",
            Reduction::Max => "max",
            Reduction::Rms => "rms",
            Reduction::Std => "std",
            Reduction::Quantile(_) => "quantile",
        }
    }
}

impl TermKind {
    pub fn operands(&self) -> Vec<&Arc<Term>> {
        match self {
            TermKind::Unary(_, a) | TermKind::Select(a, _) | TermKind::Reduce(_, a, _) => vec![a],
            TermKind::Longest(a) => vec![a],
            TermKind::Window { operand, frames, .. } => vec![operand; *frames],
            // A difference reads its operand on both sides.
            TermKind::Derivative(a, _) => vec![a, a],
            TermKind::Binary(_, a, b) | TermKind::First(a, b) => vec![a, b],
            TermKind::Where(a, b, c) => vec![a, b, c],
            _ => vec![],
        }
    }
}

impl Term {
    pub fn new(kind: TermKind, extent: Extent) -> Arc<Self> {
        let operands = kind.operands();
        let pilot = if let TermKind::Pilot(index) = kind { Some(index) } else { None };
        Arc::new(Self {
            size: operands.iter().fold(1, |size, operand| size.saturating_add(operand.size)),
            reads_answer: matches!(kind, TermKind::Answer(_))
                || operands.iter().any(|a| a.reads_answer),
            reads_input: matches!(kind, TermKind::Input(_) | TermKind::Initial(_))
                || operands.iter().any(|a| a.reads_input),
            last_pilot: operands.iter().filter_map(|a| a.last_pilot).chain(pilot).max(),
            kind,
            extent,
        })
    }

    /// How many points of the `time` axis lie between two of its frames in a row.
    pub fn frame_step(&self, time: AxisId) -> usize {
        if let TermKind::Window { every, .. } = self.kind {
            return every;
        }
        let operands = self.kind.operands().into_iter().filter(|it| it.extent.has(time));
        operands.map(|it| it.frame_step(time)).max().unwrap_or(1)
    }

    pub fn number(&self) -> Option<&Number> {
        if let TermKind::Number(number) = &self.kind { Some(number) } else { None }
    }

    /// Its values, if the grid alone decides them.
    pub fn table(&self) -> Option<GridTable> {
        match &self.kind {
            TermKind::Number(number) => Some(GridTable::scalar(number.value())),
            TermKind::Table(table) => Some(table.clone()),
            _ => None,
        }
    }

    /// Whether its form allows it only two values, as for a condition or a choice between numbers.
    pub fn is_two_valued(&self) -> bool {
        let is_fixed = |term: &Term| !term.reads_samples() && term.extent.axes().next().is_none();
        match &self.kind {
            TermKind::Unary(Unary::Not | Unary::NotFinite | Unary::Missing, _) => true,
            TermKind::Binary(Binary::And | Binary::Or, ..) => true,
            TermKind::Binary(operator, ..) if operator.compares() => true,
            TermKind::Binary(_, a, b) => {
                [(a, b), (b, a)].iter().any(|(a, b)| a.is_two_valued() && is_fixed(b))
            }
            TermKind::Where(_, a, b) => is_fixed(a) && is_fixed(b),
            TermKind::Unary(_, a)
            | TermKind::Select(a, _)
            | TermKind::Reduce(Reduction::Min | Reduction::Max, a, _) => a.is_two_valued(),
            _ => false,
        }
    }

    /// The field whose stored values it gives, if it only picks among them or drops their sign.
    pub fn stored_field(&self) -> Option<&TermKind> {
        match &self.kind {
            TermKind::Answer(_) | TermKind::Input(_) | TermKind::Initial(_) => Some(&self.kind),
            TermKind::Select(a, _)
            | TermKind::Unary(Unary::Abs, a)
            | TermKind::Reduce(Reduction::Min | Reduction::Max, a, _) => a.stored_field(),
            _ => None,
        }
    }

    pub(super) fn reads_any_input(&self, is_meant: &impl Fn(FieldId) -> bool) -> bool {
        match &self.kind {
            TermKind::Input(field) | TermKind::Initial(field) => is_meant(*field),
            kind => kind.operands().iter().any(|it| it.reads_input && it.reads_any_input(is_meant)),
        }
    }

    pub fn reads_samples(&self) -> bool {
        self.reads_answer || self.reads_input
    }

    /// Its value, if it is arithmetic on numbers and on other terms that are `known`, such as pilots.
    pub fn constant(&self, known: &dyn Fn(&TermKind) -> Option<f64>) -> Option<Number> {
        Some(match &self.kind {
            TermKind::Number(number) => number.clone(),
            TermKind::Unary(operator, a) => a.constant(known)?.unary(*operator),
            TermKind::Binary(operator, a, b) => {
                a.constant(known)?.binary(*operator, &b.constant(known)?)
            }
            TermKind::Where(condition, yes, no) => {
                let [condition, yes, no] = [condition, yes, no].map(|term| term.constant(known));
                choose(condition?.value(), yes?.value(), no?.value()).into()
            }
            other => known(other)?.into(),
        })
    }
}

/// The points of the grid on which an expression is defined.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    /// Ascending indices along each axis over which it varies.
    pub points: BTreeMap<AxisId, Points>,
    /// 1 where a point counts, for a shape that is no product of the axes' points.
    pub mask: Option<GridTable>,
    /// The part of the mask that the claim selected, as opposed to cells that have no value.
    pub region: Option<GridTable>,
}

impl Extent {
    pub fn has(&self, axis: AxisId) -> bool {
        self.points.contains_key(&axis)
    }

    pub fn axes(&self) -> impl Iterator<Item = AxisId> + '_ {
        self.points.keys().copied()
    }

    /// A table cut down to this extent's points.
    pub fn crop(&self, table: &GridTable) -> GridTable {
        self.points.iter().fold(table.clone(), |table, (&axis, points)| table.pick(axis, points))
    }

    /// What remains once some axes are reduced: a point counts if any point behind it did.
    pub fn reduced(&self, over: &[AxisId]) -> Extent {
        let mut rest = self.clone();
        for axis in over {
            let points = rest.points.remove(axis).unwrap_or_default();
            let any = |table: GridTable| table.pick(*axis, &points).fold(*axis, 0.0, f64::max);
            (rest.mask, rest.region) = (rest.mask.map(any), rest.region.map(any));
        }
        let has_holes = |table: &GridTable| table.uniform() != Some(1.0);
        (rest.mask, rest.region) = (rest.mask.filter(has_holes), rest.region.filter(has_holes));
        rest
    }

    /// The point before (`side` 0) or after (`side` 1) point `i`, if it is among the points.
    pub fn neighbour(&self, id: AxisId, axis: &Axis, i: usize, side: usize) -> Option<usize> {
        axis.neighbours(i)[side].filter(|next| self.points[&id].binary_search(next).is_ok())
    }

    /// For each point, 1 if its neighbour on one side is among the points and not masked.
    pub fn has_neighbour(&self, id: AxisId, axis: &Axis, side: usize) -> GridTable {
        let neighbour = |i: usize| self.neighbour(id, axis, i, side);
        let present = (0..axis.len()).map(|i| truth(neighbour(i).is_some()));
        let present = GridTable::along(id, present.collect());
        match &self.mask {
            Some(mask) if mask.varies(id) => {
                let shifted: Vec<_> = (0..axis.len()).map(|i| neighbour(i).unwrap_or(i)).collect();
                mask.pick(id, &shifted).times(&present)
            }
            _ => present,
        }
    }

    /// For each point, the signed step between it and that neighbour, or 0 if it has none.
    pub fn step_to_neighbour(&self, id: AxisId, axis: &Axis, side: usize) -> GridTable {
        let steps = (0..axis.len()).map(|i| axis.steps_around(i)[side]);
        self.has_neighbour(id, axis, side).times(&GridTable::along(id, steps.collect()))
    }
}
