//! Contracts to a plan: plain data that says which numbers to compute from which cells.
//!
//! Names, units and regions are gone. Selections are pushed down to the reads, every reduction is
//! a sum, an extreme or a quantile, and what two claims have in common is one node.

mod accuracy;
mod builder;
mod describe;
mod energy;
mod footprint;
mod formula;
mod reduce;

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use builder::Builder;
pub use describe::describe;
pub use footprint::{Footprint, Frame};
use itertools::Itertools;
use serde::Serialize;

use crate::contract::{
    Accuracy, AxisId, Binary, Contract, Field, FieldId, Metric, Object, Points, Schema, Term, Unary,
};
use crate::stack::with_deep_stack;

/// A node's place in its plan. Operands always come first.
pub type NodeId = usize;

#[derive(Debug, Serialize)]
pub struct Plan {
    /// The predicted indices along each axis.
    pub axes: Vec<Range<usize>>,
    pub fields: Vec<PlannedField>,
    pub nodes: Vec<Node>,
    /// For each predicted field, the count of its values that are not finite.
    pub validity: Vec<(FieldId, NodeId)>,
    /// One for each column of the measurements: the coordinates of claims, then their scales.
    pub coordinates: Vec<NodeId>,
    pub accuracy: Option<PlannedAccuracy>,
}

#[derive(Debug, Serialize)]
pub struct PlannedField {
    pub name: String,
    pub axes: Vec<AxisId>,
}

/// One entry per compared field. Each node has a value per frame.
#[derive(Debug, Serialize)]
pub struct PlannedAccuracy {
    pub metric: Metric,
    /// Of an artifact against its reference.
    pub errors: Vec<NodeId>,
    /// Of the reference alone, and so shared by all methods.
    pub scales: Vec<NodeId>,
}

#[derive(Debug, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub op: Op,
    /// The axes over which it varies, ascending, with their lengths.
    pub shape: Vec<(AxisId, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    Number {
        value: Bits,
    },
    /// Row-major over the node's shape.
    Table {
        values: Arc<[Bits]>,
    },
    /// Stands in a plan that is printed before its pilots are resolved.
    Pilot {
        text: String,
        /// Its place among its contract's pilots.
        #[serde(skip)]
        index: usize,
    },
    Read {
        origin: Origin,
        field: FieldId,
        at: Vec<(AxisId, Pick)>,
    },
    /// The entries of a reduction at these positions.
    Take {
        of: NodeId,
        at: Vec<(AxisId, Pick)>,
    },
    Unary {
        operator: Unary,
        of: NodeId,
    },
    Binary {
        operator: Binary,
        left: NodeId,
        right: NodeId,
    },
    Where {
        condition: NodeId,
        yes: NodeId,
        no: NodeId,
    },
    /// Visits the ascending grid indices of `domain`. Over no axis, it just keeps the values.
    Reduce {
        fold: Fold,
        of: NodeId,
        domain: Vec<(AxisId, Points)>,
        over: Vec<AxisId>,
    },
    /// `of` and `weights` are reductions over no axis.
    Quantile {
        of: NodeId,
        weights: Option<NodeId>,
        over: Vec<AxisId>,
        level: Bits,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The file being measured: an artifact, or the reference for the truth.
    Answer,
    /// Read by accuracy alone, never by a coordinate.
    Reference,
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fold {
    Sum,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Pick {
    /// One index, and the axis is gone.
    Point(usize),
    Points(Points),
}

impl Pick {
    pub fn indices(&self) -> &[usize] {
        match self {
            Pick::Point(index) => std::slice::from_ref(index),
            Pick::Points(points) => points,
        }
    }
}

/// A float that is equal only to its own bits, so that nodes can be shared.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Bits(pub f64);

impl PartialEq for Bits {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Bits {}

impl Hash for Bits {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Serialize for Bits {
    /// JSON has no infinities, so those are written as text.
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_finite() {
            serializer.serialize_f64(self.0)
        } else {
            serializer.collect_str(&self.0)
        }
    }
}

impl Op {
    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Op::Number { .. } | Op::Table { .. } | Op::Pilot { .. } | Op::Read { .. } => vec![],
            Op::Take { of, .. } | Op::Unary { of, .. } | Op::Reduce { of, .. } => vec![of],
            Op::Binary { left, right, .. } => vec![left, right],
            Op::Where { condition, yes, no } => vec![condition, yes, no],
            Op::Quantile { of, weights, .. } => [of].into_iter().chain(weights).collect(),
        }
    }
}

impl Plan {
    /// Validity, accuracy and every applicable claim of an object.
    pub fn of_object(object: &Object) -> Plan {
        Self::build(&object.schema, object.columns(), Some(&object.accuracy))
    }

    /// Validity and some coordinates, each with the contract whose pilots it uses.
    pub fn of_coordinates<'a>(
        schema: &'a Schema,
        coordinates: impl IntoIterator<Item = (&'a Contract, &'a Arc<Term>)>,
    ) -> Plan {
        Self::build(schema, coordinates, None)
    }

    fn build<'a>(
        schema: &'a Schema,
        coordinates: impl IntoIterator<Item = (&'a Contract, &'a Arc<Term>)>,
        accuracy: Option<&'a Accuracy>,
    ) -> Plan {
        with_deep_stack(|| {
            let mut builder = Builder::new(schema);
            let coordinates = coordinates
                .into_iter()
                .map(|(contract, term)| builder.coordinate(term, &contract.pilots))
                .collect();
            let validity =
                schema.answers().map(|(field, _)| (field, builder.validity(field))).collect();
            let accuracy = accuracy.map(|accuracy| builder.accuracy(accuracy));
            let field =
                |field: &Field| PlannedField { name: field.name.clone(), axes: field.axes.clone() };
            Plan {
                axes: schema.axes.iter().map(|axis| axis.predicted()).collect(),
                fields: schema.fields.iter().map(field).collect(),
                nodes: builder.nodes,
                validity,
                coordinates,
                accuracy,
            }
        })
    }

    /// The fields that are read from an origin.
    pub fn reads(&self, from: Origin) -> Vec<FieldId> {
        let field_read = |node: &Node| match node.op {
            Op::Read { origin, field, .. } if origin == from => Some(field),
            _ => None,
        };
        let read = |field| self.nodes.iter().any(|node| field_read(node) == Some(field));
        (0..self.fields.len()).filter(|&field| read(field)).collect()
    }

    /// The axes of each array that a sample is read as: its predicted fields, and the inputs that
    /// claims use.
    pub fn arrays(&self) -> Vec<Vec<AxisId>> {
        let inputs = self.nodes.iter().filter_map(|node| match node.op {
            Op::Read { origin: Origin::Input, field, .. } => {
                Some((field, node.shape.iter().map(|&(axis, _)| axis).collect_vec()))
            }
            _ => None,
        });
        let answers = self.validity.iter().map(|&(field, _)| self.fields[field].axes.clone());
        answers.chain(inputs.unique().map(|(_, axes)| axes)).collect()
    }
}
