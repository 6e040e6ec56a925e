//! The operations of a plan.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::Serialize;

use crate::contract::{AxisId, Binary, FieldId, Geometry, List, Points, Term, Unary};

/// A node's place in its plan. Operands always come first.
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlannedField {
    pub name: String,
    pub axes: Vec<AxisId>,
    /// Present if its values are worked out, and not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derived: Option<Derived>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Derived {
    /// 1 at the items that a list names.
    List,
    Geometry(Geometry),
}

/// A column that compares the samples of a group. It is NaN until those are all measured.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub column: usize,
    pub term: Arc<Term>,
    pub pilots: Vec<Option<f64>>,
    /// The column of the first of the term's members. Those of the others follow it.
    pub first: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub op: Op,
    /// The axes over which it varies, ascending, with their lengths.
    pub shape: Vec<(AxisId, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Op {
    /// The same value at every point.
    Number {
        value: Bits,
        /// A field whose stored values it is compared with. It is then rounded as those were.
        #[serde(skip_serializing_if = "Option::is_none")]
        like: Option<(Origin, FieldId)>,
    },
    /// Values in row-major order over the node's shape.
    Table { values: List<Bits> },
    /// Stands in a plan that is printed before its pilots are resolved.
    Pilot {
        text: String,
        /// Its place among its contract's pilots.
        #[serde(skip)]
        index: usize,
    },
    /// Stands in a plan that is printed. A run measures `of` on each sample, and compares later.
    Member { of: NodeId, text: String },
    /// A field's values at these grid indices.
    Read { origin: Origin, field: FieldId, at: Vec<(AxisId, Pick)> },
    /// The entries of a reduction at these positions.
    Take { of: NodeId, at: Vec<(AxisId, Pick)> },
    /// Applied point by point.
    Unary { operator: Unary, of: NodeId },
    /// Applied point by point. An operand is the same all along an axis that it lacks.
    Binary { operator: Binary, left: NodeId, right: NodeId },
    /// NaN where the condition is NaN. A NaN in the branch that is not taken has no effect.
    Where { condition: NodeId, yes: NodeId, no: NodeId },
    /// Visits the ascending grid indices of `domain`. Over no axis, it just keeps the values.
    Reduce { fold: Fold, of: NodeId, domain: Vec<(AxisId, Points)>, over: Vec<AxisId> },
    /// A weighted quantile, whose `of` and `weights` are reductions over no axis.
    Quantile {
        of: NodeId,
        weights: Option<NodeId>,
        over: Vec<AxisId>,
        level: Bits,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_of_format_1: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The file being measured: an artifact, or the reference for the truth.
    Answer,
    /// The reference beside an artifact. Accuracy reads it, and a coordinate never does.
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
    /// Whether its values are kept whole. Those of any other operation exist a tile at a time.
    pub fn is_kept(&self) -> bool {
        matches!(self, Op::Reduce { .. } | Op::Quantile { .. })
    }

    pub fn operands(&self) -> Vec<NodeId> {
        match *self {
            Op::Number { .. } | Op::Table { .. } | Op::Pilot { .. } | Op::Read { .. } => vec![],
            Op::Take { of, .. }
            | Op::Unary { of, .. }
            | Op::Reduce { of, .. }
            | Op::Member { of, .. } => vec![of],
            Op::Binary { left, right, .. } => vec![left, right],
            Op::Where { condition, yes, no } => vec![condition, yes, no],
            Op::Quantile { of, weights, .. } => [of].into_iter().chain(weights).collect(),
        }
    }
}

impl Fold {
    /// The value that changes nothing.
    pub fn neutral(self) -> f64 {
        match self {
            Fold::Sum => 0.0,
            Fold::Min => f64::INFINITY,
            Fold::Max => f64::NEG_INFINITY,
        }
    }
}
