//! A checked expression: a function of the grid's indices, defined on its extent.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use common::diagnostic::Span;

use super::{Axis, AxisId, Binary, Geometry, GridTable, List, Number, Unary, choose, truth};

/// A field's place in its schema.
pub type FieldId = usize;

/// Indices along one axis.
pub type Points = List<usize>;

#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub extent: Extent,
    /// How many operations it stands for once every `let` and derivative is written out.
    pub size: usize,
    pub reads_answer: bool,
    pub reads_input: bool,
    /// It has a [`TermKind::Member`] in it.
    pub is_of_group: bool,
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
    Geometry(AxisId, Geometry),
    /// The operand's value on one sample of the group.
    Member(Arc<Term>, Member),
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

/// The sample of a group that has this entry in a column of the samples table.
#[derive(Clone, Debug)]
pub struct Member {
    pub column: String,
    pub entry: String,
    pub span: Span,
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
            TermKind::Longest(a) | TermKind::Member(a, _) => vec![a],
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
        let mut parts = kind.operands();
        let mut size = parts.iter().fold(1_usize, |size, part| size.saturating_add(part.size));
        for Condition { term, .. } in &extent.conditions {
            let is_applied = |part: &&Arc<Term>| part.extent.is_within(term);
            if !parts.iter().any(is_applied) {
                size = size.saturating_add(term.size);
                parts.push(term);
            }
        }
        let pilot = if let TermKind::Pilot(index) = kind { Some(index) } else { None };
        let any = |holds: fn(&Term) -> bool| parts.iter().any(|part| holds(part));
        Arc::new(Self {
            size,
            reads_answer: matches!(kind, TermKind::Answer(_)) || any(|it| it.reads_answer),
            reads_input: matches!(
                kind,
                TermKind::Input(_) | TermKind::Initial(_) | TermKind::Geometry(..)
            ) || any(|it| it.reads_input),
            is_of_group: matches!(kind, TermKind::Member(..)) || any(|it| it.is_of_group),
            last_pilot: parts.iter().filter_map(|it| it.last_pilot).chain(pilot).max(),
            kind,
            extent,
        })
    }

    pub fn of_number(value: f64) -> Arc<Self> {
        Self::new(TermKind::Number(value.into()), Extent::default())
    }

    /// It and all that it is made of, each once.
    pub fn parts(&self) -> Vec<&Term> {
        let (mut parts, mut seen, mut next) = (vec![self], HashSet::new(), 0);
        while let Some(&term) = parts.get(next) {
            let conditions = term.extent.conditions.iter().map(|condition| &condition.term);
            let inner = term.kind.operands().into_iter().chain(conditions);
            parts.extend(inner.filter(|it| seen.insert(Arc::as_ptr(it))).map(Arc::as_ref));
            next += 1;
        }
        parts
    }

    /// Each member that it names, with what it takes of that sample.
    pub fn members(&self) -> Vec<(&Arc<Term>, &Member)> {
        let parts = if self.is_of_group { self.parts() } else { vec![] };
        let members = parts.into_iter().filter_map(|part| match &part.kind {
            TermKind::Member(of, member) => Some((of, member)),
            _ => None,
        });
        members.collect()
    }

    /// The same values at more points: NaN takes the place of the conditions whose extent `is_meant`.
    pub fn or_nan(self: &Arc<Self>, is_meant: impl Fn(&Extent) -> bool) -> Arc<Self> {
        let (meant, conditions): (Vec<_>, _) =
            self.extent.conditions.iter().cloned().partition(|it| is_meant(&it.term.extent));
        let extent = Extent { conditions, ..self.extent.clone() };
        meant.into_iter().fold(self.clone(), |value, Condition { term, .. }| {
            Self::new(TermKind::Where(term, value, Self::of_number(f64::NAN)), extent.clone())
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
            TermKind::Geometry(_, Geometry::Place(_)) => Some(&self.kind),
            TermKind::Select(a, _)
            | TermKind::Unary(Unary::Abs, a)
            | TermKind::Reduce(Reduction::Min | Reduction::Max, a, _) => a.stored_field(),
            _ => None,
        }
    }

    pub fn reads_samples(&self) -> bool {
        self.reads_answer || self.reads_input
    }

    /// Whether it is left to the run, since it needs an input or is too large for a table.
    pub fn is_deferred(&self) -> bool {
        self.table().is_none() && !matches!(self.kind, TermKind::Waiting)
    }

    /// Whether it is only operators on the grid's values, point by point.
    pub fn is_pointwise(&self) -> bool {
        use TermKind::*;
        let is_plain = |it: &&Term| {
            matches!(it.kind, Number(_) | Table(_) | Waiting | Unary(..) | Binary(..) | Where(..))
        };
        self.parts().iter().all(is_plain)
    }

    /// The values of a pointwise term at one index of an axis, if a table can hold those.
    pub fn slice(&self, axis: AxisId, index: usize) -> Option<GridTable> {
        match &self.kind {
            TermKind::Unary(operator, a) => Some(a.slice(axis, index)?.map(|a| operator.apply(a))),
            TermKind::Binary(operator, a, b) => {
                let (a, b) = (a.slice(axis, index)?, b.slice(axis, index)?);
                a.fits_with(&b).then(|| a.zip(&b, |a, b| operator.apply(a, b)))
            }
            TermKind::Where(a, b, c) => GridTable::choose(
                &a.slice(axis, index)?,
                &b.slice(axis, index)?,
                &c.slice(axis, index)?,
            ),
            _ => Some(self.table()?.pick(axis, &[index])),
        }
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
    /// A point counts only where all of these hold too.
    pub conditions: Vec<Condition>,
}

/// A mask or a selection that the sample's inputs decide. It has no axis that its extent lacks.
#[derive(Clone, Debug)]
pub struct Condition {
    pub term: Arc<Term>,
    /// As a claim selects it, without spaces. Absent where cells have no value.
    pub text: Option<String>,
}

impl Extent {
    fn is_within(&self, condition: &Arc<Term>) -> bool {
        self.conditions.iter().any(|known| Arc::ptr_eq(&known.term, condition))
    }

    /// Adds those of the conditions that it lacks, and tells whether there were any.
    pub fn restrict(&mut self, conditions: impl IntoIterator<Item = Condition>) -> bool {
        let before = self.conditions.len();
        for condition in conditions {
            if !self.is_within(&condition.term) {
                self.conditions.push(condition);
            }
        }
        self.conditions.len() > before
    }

    /// Whether nothing is selected of it.
    pub fn is_whole(&self, axes: &[Axis]) -> bool {
        self.region.is_none()
            && self.conditions.iter().all(|condition| condition.text.is_none())
            && self.points.iter().all(|(&id, points)| points.len() == axes[id].predicted().len())
    }

    pub fn has_condition_along(&self, axis: AxisId) -> bool {
        self.conditions.iter().any(|condition| condition.term.extent.has(axis))
    }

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

    /// What remains once some axes are reduced: a point counts if any point behind it did. Where
    /// the sample decides that, it counts regardless, with the value of an empty reduction.
    pub fn reduced(&self, over: &[AxisId]) -> Extent {
        let mut rest = self.clone();
        rest.conditions.retain(|it| !over.iter().any(|&axis| it.term.extent.has(axis)));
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
