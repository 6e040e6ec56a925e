//! Lowers terms to nodes, pushing selections down and sharing what is alike.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::node::{Comparison, Derived, PlannedField};
use super::{Bits, Node, NodeId, Op, Origin, Pick};
use crate::contract::{
    AxisId, Binary, Contract, Extent, Field, FieldId, Geometry, GridTable, Member, Pilot, Schema,
    Term, TermKind, Unary,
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
    /// The schema's fields, and then the geometry that has been needed so far.
    pub fields: Vec<PlannedField>,
    pub comparisons: Vec<Comparison>,
    /// Where a predicted field is read from.
    pub answer: Origin,
    pilots: &'a [Pilot],
    shared: HashMap<(Op, Vec<(AxisId, usize)>), NodeId>,
    /// Each entry holds on to its term, so that no other can take its address.
    lowered: HashMap<(*const Term, Picks, Origin), (NodeId, Arc<Term>)>,
}

impl<'a> Builder<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        let (nodes, comparisons, shared, lowered) = Default::default();
        let planned = |field: &Field| PlannedField {
            name: field.name.clone(),
            axes: field.axes.clone(),
            derived: field.is_list().then_some(Derived::List),
        };
        let fields = schema.fields.iter().map(planned).collect();
        Self {
            schema,
            nodes,
            fields,
            comparisons,
            answer: Origin::Answer,
            pilots: &[],
            shared,
            lowered,
        }
    }

    pub fn coordinates(
        &mut self,
        terms: impl IntoIterator<Item = (&'a Contract, &'a Arc<Term>)>,
    ) -> Vec<NodeId> {
        let (terms, mut columns) = (terms.into_iter().collect_vec(), vec![]);
        let mut of_members = vec![];
        for &(contract, term) in &terms {
            let mut column = |term| {
                let node = self.whole_term(term, &contract.pilots);
                self.keep(node, &Picks::new())
            };
            if !term.is_of_group {
                columns.push(column(term));
                continue;
            }
            let first = terms.len() + of_members.len();
            of_members.extend(term.members().into_iter().map(|(of, _)| column(of)));
            let unknown = self.number(f64::NAN);
            let pilots = contract.pilots.iter().map(|pilot| pilot.value).collect();
            self.comparisons.push(Comparison {
                column: columns.len(),
                term: term.clone(),
                pilots,
                first,
            });
            columns.push(self.keep(unknown, &Picks::new()));
        }
        [columns, of_members].concat()
    }

    fn geometry(&mut self, axis: AxisId, part: &Geometry) -> FieldId {
        let name = part.name(&self.schema.axes[axis].name);
        let derived = Some(Derived::Geometry(part.clone()));
        let field = PlannedField { name, axes: vec![axis], derived };
        self.fields.iter().position(|known| *known == field).unwrap_or_else(|| {
            self.fields.push(field);
            self.fields.len() - 1
        })
    }

    /// A term at every point of its extent.
    pub fn whole_term(&mut self, term: &Arc<Term>, pilots: &'a [Pilot]) -> NodeId {
        self.pilots = pilots;
        self.lower(term, &whole(&term.extent))
    }

    pub fn lower(&mut self, term: &Arc<Term>, outer: &Picks) -> NodeId {
        let view: Picks = term.extent.axes().map(|axis| (axis, outer[&axis].clone())).collect();
        let key = (Arc::as_ptr(term), view, self.answer);
        if let Some(&(known, _)) = self.lowered.get(&key) {
            return known;
        }
        let node = self.by_kind(term, &key.1);
        self.lowered.insert(key, (node, term.clone()));
        node
    }

    fn by_kind(&mut self, term: &Term, view: &Picks) -> NodeId {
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
            TermKind::Geometry(axis, part) => {
                let field = self.geometry(*axis, part);
                self.read(Origin::Input, field, view)
            }
            TermKind::Member(a, Member { column, entry, .. }) => {
                let (of, text) = (self.lower(a, view), format!("{column} = {entry:?}"));
                self.add(Op::Member { of, text }, vec![])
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
            TermKind::Geometry(axis, ref part) => (Origin::Input, self.geometry(axis, part)),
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
    fn derivative(&mut self, operand: &Arc<Term>, id: AxisId, view: &Picks) -> NodeId {
        let (axis, extent) = (&self.schema.axes[id], &operand.extent);
        let varies = extent.has_condition_along(id);
        let steps = [0, 1].map(|side| extent.step_to_neighbour(id, axis, side));
        let span =
            steps.iter().fold(GridTable::scalar(0.0), |span, step| span.zip(step, |a, b| a + b));
        let [before, after] = [0, 1].map(|side| {
            let shifted = self.moved(extent, id, side, view);
            let mut neighbour = self.lower(operand, &shifted);
            let is_masked = extent.mask.as_ref().is_some_and(|mask| mask.varies(id));
            let on_grid =
                is_masked.then(|| self.table(&extent.has_neighbour(id, axis, side), view));
            let in_sample = varies.then(|| self.counts(extent, &shifted)).flatten();
            for counts in in_sample.into_iter().chain(on_grid) {
                let centre = self.lower(operand, view);
                neighbour = self.choose(counts, neighbour, centre);
            }
            neighbour
        });
        let rise = self.binary(Binary::Subtract, after, before);
        let span = match varies {
            true => self.steps_that_count(extent, id, view, |step| step),
            false => self.table(&span, view),
        };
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

    pub fn is_one(&self, node: NodeId) -> bool {
        self.nodes[node].op == Op::Number { value: Bits(1.0), like: None }
    }
}
