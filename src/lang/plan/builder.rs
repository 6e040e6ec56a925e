//! Lowers terms to nodes, pushing selections down and sharing what is alike.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::{Bits, Node, NodeId, Op, Origin, Pick};
use crate::contract::{
    AxisId, Binary, Contract, Extent, FieldId, GridTable, Pilot, Schema, Term, TermKind, Unary,
};

/// The grid indices at which a term is wanted.
pub(super) type Picks = BTreeMap<AxisId, Pick>;

pub(super) fn whole(extent: &Extent) -> Picks {
    extent.points.iter().map(|(&axis, points)| (axis, Pick::Points(points.clone()))).collect()
}

pub(super) fn shape_of(view: &Picks) -> Vec<(AxisId, usize)> {
    let lists = view.iter().filter(|(_, pick)| matches!(pick, Pick::Points(_)));
    lists.map(|(&axis, pick)| (axis, pick.indices().len())).collect()
}

pub(super) fn sliced(table: &GridTable, view: &Picks) -> GridTable {
    view.iter().fold(table.clone(), |table, (&axis, pick)| table.pick(axis, pick.indices()))
}

pub(super) struct Builder<'a> {
    pub schema: &'a Schema,
    pub nodes: Vec<Node>,
    /// Where a predicted field is read from.
    pub answer: Origin,
    pilots: &'a [Pilot],
    shared: HashMap<(Op, Vec<(AxisId, usize)>), NodeId>,
    lowered: HashMap<(*const Term, Picks, Origin), NodeId>,
}

impl<'a> Builder<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let (nodes, shared, lowered) = Default::default();
        Self { schema, nodes, answer: Origin::Answer, pilots: &[], shared, lowered }
    }

    pub fn coordinates(
        &mut self,
        terms: impl IntoIterator<Item = (&'a Contract, &'a Arc<Term>)>,
    ) -> Vec<NodeId> {
        let column = |(contract, term): (&'a Contract, _)| {
            let node = self.whole_term(term, &contract.pilots);
            self.keep(node, &Picks::new())
        };
        terms.into_iter().map(column).collect()
    }

    /// A term at every point of its extent.
    pub fn whole_term(&mut self, term: &'a Arc<Term>, pilots: &'a [Pilot]) -> NodeId {
        self.pilots = pilots;
        self.lower(term, &whole(&term.extent))
    }

    pub fn lower(&mut self, term: &'a Arc<Term>, outer: &Picks) -> NodeId {
        let view: Picks = term.extent.axes().map(|axis| (axis, outer[&axis].clone())).collect();
        let key = (Arc::as_ptr(term), view, self.answer);
        if let Some(&known) = self.lowered.get(&key) {
            return known;
        }
        let node = self.by_kind(term, &key.1);
        self.lowered.insert(key, node);
        node
    }

    fn by_kind(&mut self, term: &'a Term, view: &Picks) -> NodeId {
        match &term.kind {
            TermKind::Number(number) => self.number(number.value()),
            TermKind::Table(table) => self.table(table, view),
            TermKind::Waiting => unreachable!("an object that waits for data is not planned"),
            TermKind::Pilot(index) => match &self.pilots[*index] {
                Pilot { value: Some(value), .. } => self.number(*value),
                Pilot { span, .. } => {
                    self.add(Op::Pilot { text: span.quote(), index: *index }, vec![])
                }
            },
            TermKind::Answer(field) => self.read(self.answer, *field, view),
            TermKind::Input(field) => self.read(Origin::Input, *field, view),
            TermKind::Initial(field) => {
                let last_given =
                    |time: AxisId| (time, Pick::Point(self.schema.axes[time].given - 1));
                let time = self.schema.time().map(last_given);
                self.read(Origin::Input, *field, &view.clone().into_iter().chain(time).collect())
            }
            TermKind::Unary(operator, a) => {
                let a = self.lower(a, view);
                self.unary(*operator, a)
            }
            TermKind::Binary(operator, a, b) => {
                let [a, b] = [(a, b), (b, a)].map(|(operand, other)| {
                    let threshold = operator.compares().then(|| self.threshold(operand, other));
                    threshold.flatten().unwrap_or_else(|| self.lower(operand, view))
                });
                self.binary(*operator, a, b)
            }
            TermKind::Where(condition, yes, no) => {
                let [condition, yes, no] =
                    [condition, yes, no].map(|operand| self.lower(operand, view));
                self.choose(condition, yes, no)
            }
            TermKind::Select(a, pins) => {
                let pins = pins.iter().map(|&(axis, index)| (axis, Pick::Point(index)));
                self.lower(a, &view.clone().into_iter().chain(pins).collect())
            }
            TermKind::Derivative(a, axis) => self.derivative(a, *axis, view),
            TermKind::Reduce(how, a, over) => {
                self.in_order(view, |builder, view| builder.reduction(*how, a, over, view))
            }
            TermKind::Longest(condition) => self.longest(condition, view),
            TermKind::Window { how, operand, frames, .. } => {
                self.window(*how, operand, *frames, view)
            }
            TermKind::First(condition, otherwise) => {
                self.in_order(view, |builder, view| builder.first(condition, otherwise, view))
            }
        }
    }

    /// The node of a constant, if what it is compared with is a stored value.
    fn threshold(&mut self, constant: &Term, other: &Term) -> Option<NodeId> {
        let value = Bits(constant.number()?.value());
        let like = match *other.stored_field()? {
            TermKind::Answer(field) => (self.answer, field),
            TermKind::Input(field) | TermKind::Initial(field) => (Origin::Input, field),
            _ => return None,
        };
        Some(self.add(Op::Number { value, like: Some(like) }, vec![]))
    }

    /// A reduction visits each point once and in order, which a derivative's shifted view does not.
    fn in_order(
        &mut self,
        view: &Picks,
        build: impl FnOnce(&mut Self, &Picks) -> NodeId,
    ) -> NodeId {
        let sort = |pick: &Pick| match pick {
            Pick::Points(points) => Pick::Points(points.iter().copied().sorted().dedup().collect()),
            point => point.clone(),
        };
        let ordered: Picks = view.iter().map(|(&axis, pick)| (axis, sort(pick))).collect();
        let node = build(self, &ordered);
        if ordered == *view {
            return node;
        }
        let positions = |&(axis, _): &(AxisId, usize)| {
            let position =
                |index: &usize| ordered[&axis].indices().partition_point(|other| other < index);
            (axis, Pick::Points(view[&axis].indices().iter().map(position).collect()))
        };
        let at = shape_of(view).iter().map(positions).collect();
        let of = self.keep(node, &ordered);
        self.add(Op::Take { of, at }, shape_of(view))
    }

    /// Central where both neighbours count, and one-sided where only one does.
    fn derivative(&mut self, operand: &'a Arc<Term>, id: AxisId, view: &Picks) -> NodeId {
        let (axis, extent) = (&self.schema.axes[id], &operand.extent);
        let steps = [0, 1].map(|side| extent.step_to_neighbour(id, axis, side));
        let span =
            steps.iter().fold(GridTable::scalar(0.0), |span, step| span.zip(step, |a, b| a + b));
        let [before, after] = [0, 1].map(|side| {
            let next = |&i: &usize| extent.neighbour(id, axis, i, side).unwrap_or(i);
            let moved = match &view[&id] {
                Pick::Point(index) => Pick::Point(next(index)),
                Pick::Points(points) => Pick::Points(points.iter().map(next).collect()),
            };
            let shifted = view.clone().into_iter().chain([(id, moved)]).collect();
            let neighbour = self.lower(operand, &shifted);
            if extent.mask.as_ref().is_none_or(|mask| !mask.varies(id)) {
                return neighbour;
            }
            let counts = self.table(&extent.has_neighbour(id, axis, side), view);
            let centre = self.lower(operand, view);
            self.choose(counts, neighbour, centre)
        });
        let (rise, span) = (self.binary(Binary::Subtract, after, before), self.table(&span, view));
        self.binary(Binary::Divide, rise, span)
    }

    pub fn add(&mut self, op: Op, shape: Vec<(AxisId, usize)>) -> NodeId {
        *self.shared.entry((op, shape)).or_insert_with_key(|(op, shape)| {
            self.nodes.push(Node { op: op.clone(), shape: shape.clone() });
            self.nodes.len() - 1
        })
    }

    fn pointwise(&mut self, op: Op) -> NodeId {
        let shape = op.operands().into_iter().flat_map(|operand| self.nodes[operand].shape.clone());
        let shape = shape.sorted().dedup().collect();
        self.add(op, shape)
    }

    pub fn number(&mut self, value: f64) -> NodeId {
        self.add(Op::Number { value: Bits(value), like: None }, vec![])
    }

    pub fn table(&mut self, table: &GridTable, view: &Picks) -> NodeId {
        self.aligned_table(&sliced(table, view))
    }

    /// A table that is already cut down to the view.
    pub fn aligned_table(&mut self, table: &GridTable) -> NodeId {
        if let Some(value) = table.uniform() {
            return self.number(value);
        }
        let shape = table.axes().map(|axis| (axis, table.len_of(axis))).collect();
        self.add(Op::Table { values: table.values().map(Bits).collect() }, shape)
    }

    pub fn read(&mut self, origin: Origin, field: FieldId, view: &Picks) -> NodeId {
        self.add(Op::Read { origin, field, at: view.clone().into_iter().collect() }, shape_of(view))
    }

    pub fn unary(&mut self, operator: Unary, of: NodeId) -> NodeId {
        self.pointwise(Op::Unary { operator, of })
    }

    pub fn binary(&mut self, operator: Binary, left: NodeId, right: NodeId) -> NodeId {
        match operator {
            Binary::Multiply | Binary::Divide if self.is_one(right) => left,
            _ => self.pointwise(Op::Binary { operator, left, right }),
        }
    }

    pub fn choose(&mut self, condition: NodeId, yes: NodeId, no: NodeId) -> NodeId {
        if self.is_one(condition) { yes } else { self.pointwise(Op::Where { condition, yes, no }) }
    }

    fn is_one(&self, node: NodeId) -> bool {
        self.nodes[node].op == Op::Number { value: Bits(1.0), like: None }
    }
}
