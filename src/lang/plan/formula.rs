//! Writes terms as formulas, in the operations that a run performs.

use std::collections::HashMap;
use std::sync::Arc;

use common::diagnostic::{count, decimal};
use itertools::Itertools;

use super::builder::Builder;
use super::{Fold, Node, NodeId, Op, Origin, Pick, PlannedField};
use crate::contract::{AxisId, Pilot, Schema, Term, Unary};
use crate::stack::with_deep_stack;

/// A part that is longer than this gets a name of its own.
const LONGEST_PART: usize = 72;
const LONGEST_REPEATED_PART: usize = 16;

/// The formulas of some terms, which share their named parts.
pub(super) struct Formulas<'a> {
    /// The named parts, as in `v1 = …`. Each comes after those that it uses.
    pub steps: Vec<String>,
    schema: &'a Schema,
    fields: Vec<PlannedField>,
    roots: HashMap<*const Term, NodeId>,
    written: HashMap<NodeId, Written>,
}

#[derive(Clone)]
struct Written {
    text: String,
    /// It needs parentheses as an operand.
    is_compound: bool,
}

impl<'a> Formulas<'a> {
    pub fn new(schema: &'a Schema, pilots: &'a [Pilot], terms: &[&'a Arc<Term>]) -> Self {
        let mut builder = Builder::new(schema);
        let roots = with_deep_stack(|| {
            terms.iter().map(|term| (Arc::as_ptr(term), builder.whole_term(term, pilots))).collect()
        });
        let mut formulas =
            Self { steps: vec![], schema, fields: builder.fields, roots, written: HashMap::new() };
        formulas.write_all(&builder.nodes);
        formulas
    }

    /// The formula of a term, if it was among those given to [`Self::new`].
    pub fn of(&self, term: &Arc<Term>) -> Option<&str> {
        self.roots.get(&Arc::as_ptr(term)).map(|&root| self.text(root))
    }

    fn write_all(&mut self, nodes: &[Node]) {
        let mut uses = vec![0; nodes.len()];
        self.roots.values().for_each(|&root| uses[root] += 1);
        for (id, node) in nodes.iter().enumerate().rev() {
            if uses[id] > 0 {
                node.op.operands().into_iter().for_each(|operand| uses[operand] += 1);
            }
        }
        for (id, node) in nodes.iter().enumerate() {
            let longest = match uses[id] {
                0 => continue,
                1 if self.roots.values().contains(&id) => usize::MAX,
                1 => LONGEST_PART,
                _ => LONGEST_REPEATED_PART,
            };
            let mut written = self.write(node);
            if written.text.len() > longest {
                let name = format!("v{}", self.steps.len() + 1);
                self.steps.push(format!("{name} = {}", written.text));
                written = Written { text: name, is_compound: false };
            }
            self.written.insert(id, written);
        }
    }

    fn text(&self, node: NodeId) -> &str {
        &self.written[&node].text
    }

    fn operand(&self, node: NodeId) -> String {
        let Written { text, is_compound } = &self.written[&node];
        if *is_compound { format!("({text})") } else { text.clone() }
    }

    fn write(&self, node: &Node) -> Written {
        let names = |axes: &[AxisId]| axis_names(self.schema, axes.iter().copied());
        let text = match &node.op {
            Op::Number { value, .. } => decimal(value.0),
            Op::Pilot { index, .. } => pilot_name(*index),
            Op::Table { values } => {
                let over = axis_names(self.schema, node.shape.iter().map(|&(axis, _)| axis));
                table(&over, &values.iter().map(|value| value.0).collect_vec())
            }
            Op::Read { origin, field, at } => {
                let prefix = if *origin == Origin::Input { "input " } else { "" };
                format!("{prefix}{}{}", self.fields[*field].name, self.picks(at))
            }
            Op::Member { of, text } => format!("{}[{text}]", self.operand(*of)),
            Op::Take { of, at } => format!("{}{}", self.operand(*of), self.picks(at)),
            Op::Unary { operator: Unary::Negate, of } => format!("-{}", self.operand(*of)),
            Op::Unary { operator: Unary::Square, of } => format!("{}^2", self.operand(*of)),
            Op::Unary { operator, of } => format!("{}({})", operator.name(), self.text(*of)),
            Op::Binary { operator, left, right } => {
                format!("{} {} {}", self.operand(*left), operator.sign(), self.operand(*right))
            }
            Op::Where { condition, yes, no } => {
                format!("where({}, {}, {})", self.text(*condition), self.text(*yes), self.text(*no))
            }
            Op::Reduce { of, over, .. } if over.is_empty() => return self.written[of].clone(),
            Op::Reduce { fold, of, over, .. } => {
                let name = match fold {
                    Fold::Sum => "sum",
                    Fold::Min => "min",
                    Fold::Max => "max",
                };
                format!("{name}({} over {})", self.text(*of), names(over))
            }
            Op::Quantile { of, weights, over, level, .. } => {
                let (of, level) = (self.text(*of), decimal(level.0));
                let weights = weights.map(|node| format!(" weighted by {}", self.text(node)));
                let weights = weights.unwrap_or_default();
                format!("quantile({of}, {level}{weights} over {})", names(over))
            }
        };
        let is_compound =
            matches!(node.op, Op::Binary { .. } | Op::Unary { operator: Unary::Negate, .. });
        Written { text, is_compound }
    }

    fn picks(&self, at: &[(AxisId, Pick)]) -> String {
        let pick = |(axis, pick): &(AxisId, Pick)| match &self.schema.axes[*axis] {
            axis if axis.is_items() => axis.name.clone(),
            axis => format!("{} {}", axis.name, slices(pick)),
        };
        if at.is_empty() { String::new() } else { format!("[{}]", at.iter().map(pick).join(", ")) }
    }
}

pub(super) fn pilot_name(index: usize) -> String {
    format!("p{}", index + 1)
}

pub(super) fn axis_names(schema: &Schema, axes: impl Iterator<Item = AxisId>) -> String {
    axes.map(|axis| &schema.axes[axis].name).join(", ")
}

/// A mask by how many points it keeps, and any other table by its extremes.
pub(super) fn table(over: &str, values: &[f64]) -> String {
    let ones = values.iter().filter(|&&value| value == 1.0).count();
    let is_mask = values.iter().all(|&value| value == 0.0 || value == 1.0);
    match values.iter().minmax().into_option() {
        Some((&low, &high)) if !is_mask => {
            format!("table({over}: {} to {})", decimal(low), decimal(high))
        }
        _ => format!("mask({over}: {ones} of {})", values.len()),
    }
}

/// Indices as NumPy slices, so `16:24` is 16 to 23.
fn slices(pick: &Pick) -> String {
    let points = match pick {
        Pick::Point(index) => return index.to_string(),
        Pick::Points(points) => points,
    };
    let runs = points.chunk_by(|a, b| a + 1 == *b);
    let runs = runs.map(|run| format!("{}:{}", run[0], run[0] + run.len())).collect_vec();
    match runs.as_slice() {
        [first, .., last] if runs.len() > 4 => {
            format!("{} from {first} to {last}", count(points.len(), "point"))
        }
        _ => runs.join("+"),
    }
}
