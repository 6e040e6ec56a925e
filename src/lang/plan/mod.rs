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
mod node;
mod reduce;
mod runs;
mod weights;

use std::ops::Range;
use std::sync::Arc;

pub use accuracy::PlannedAccuracy;
use builder::Builder;
pub use describe::describe;
pub use footprint::{Footprint, Frame};
use itertools::Itertools;
pub use node::{Bits, Comparison, Derived, Fold, Node, NodeId, Op, Origin, Pick, PlannedField};
use serde::Serialize;

use crate::contract::{Accuracy, AxisId, Contract, FieldId, MeshAxis, Object, Schema, Term};
use crate::stack::with_deep_stack;

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// The predicted indices along each axis.
    pub axes: Vec<Range<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<PlannedItems>,
    pub fields: Vec<PlannedField>,
    pub nodes: Vec<Node>,
    /// For each predicted field, the count of its values that are not finite.
    pub validity: Vec<(FieldId, NodeId)>,
    /// For each field whose missing cells are masked, the count of its values in those. A reference
    /// must have none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unexpected: Vec<(FieldId, NodeId)>,
    /// One for each column of the measurements: the coordinates of claims, then their scales, and
    /// last what the comparisons take of each sample.
    pub coordinates: Vec<NodeId>,
    #[serde(skip)]
    pub comparisons: Vec<Comparison>,
    pub accuracy: Option<PlannedAccuracy>,
}

/// An axis whose length is each sample's own. A pick along it means all of it.
#[derive(Clone, Debug, Serialize)]
pub struct PlannedItems {
    pub axis: AxisId,
    pub name: String,
    /// With the first axis that is of the same mesh.
    pub mesh: Option<(MeshAxis, AxisId)>,
}

impl Plan {
    /// Validity, accuracy and every applicable claim of an object.
    pub fn of_object(object: &Object) -> Plan {
        Self::build(&object.schema, Some(&object.accuracy), |builder| {
            builder.coordinates(object.columns())
        })
    }

    /// Validity and some coordinates, each with the contract whose pilots it uses.
    pub fn of_coordinates<'a>(
        schema: &'a Schema,
        coordinates: impl IntoIterator<Item = (&'a Contract, &'a Arc<Term>)>,
    ) -> Plan {
        Self::build(schema, None, |builder| builder.coordinates(coordinates))
    }

    /// A column for each applicable contract's coordinate, and then one for the share of a
    /// sample's squared error that lies in each footprint.
    pub fn of_error_shares(object: &Object, footprints: &[Footprint]) -> Plan {
        Self::build(&object.schema, None, |builder| {
            let coordinates =
                object.applicable().map(|contract| (contract, &contract.coordinate.term));
            let mut columns = builder.coordinates(coordinates);
            columns.extend(footprints.iter().map(|footprint| builder.error_share(footprint)));
            columns
        })
    }

    /// A column for each frame, with the share of its squared error that lies in the footprint.
    pub fn of_frame_shares(footprint: &Footprint, frames: &[Frame]) -> Plan {
        Self::build(footprint.schema, None, |builder| {
            let fields = frames.chunk_by(|a, b| a.field == b.field);
            fields.flat_map(|frames| builder.frame_shares(footprint, frames)).collect()
        })
    }

    fn build<'a>(
        schema: &'a Schema,
        accuracy: Option<&'a Accuracy>,
        columns: impl FnOnce(&mut Builder<'a>) -> Vec<NodeId>,
    ) -> Plan {
        let items = |id: AxisId| {
            let axis = &schema.axes[id];
            let first = schema.axes.iter().position(|other| other.has_mesh_of(axis));
            PlannedItems { axis: id, name: axis.name.clone(), mesh: axis.mesh.clone().zip(first) }
        };
        let mut builder = Builder::new(schema);
        with_deep_stack(|| Plan {
            axes: schema.axes.iter().map(|axis| axis.predicted()).collect(),
            items: schema.items().map(items).collect(),
            coordinates: columns(&mut builder),
            validity: schema.answers().map(|(field, _)| (field, builder.validity(field))).collect(),
            unexpected: schema
                .missing
                .iter()
                .map(|(field, cells)| (*field, builder.unexpected_values(*field, cells)))
                .collect(),
            accuracy: accuracy.map(|accuracy| builder.accuracy(accuracy)),
            nodes: builder.nodes,
            fields: builder.fields,
            comparisons: builder.comparisons,
        })
    }

    /// The plan for samples that have so many of each of its `items`.
    pub fn with_lengths(&self, lengths: &[usize]) -> Plan {
        let mut plan = self.clone();
        for (items, &length) in self.items.iter().zip(lengths) {
            plan.axes[items.axis] = 0..length;
            let shapes = plan.nodes.iter_mut().flat_map(|node| &mut node.shape);
            shapes.filter(|(axis, _)| *axis == items.axis).for_each(|(_, len)| *len = length);
        }
        plan
    }

    pub fn is_items(&self, axis: AxisId) -> bool {
        self.items.iter().any(|items| items.axis == axis)
    }

    /// A mesh is needed for its length at least.
    pub fn reads_input(&self) -> bool {
        !self.reads(Origin::Input).is_empty() || self.items.iter().any(|items| items.mesh.is_some())
    }

    /// The fields that are read from an origin, in ascending order.
    pub fn reads(&self, from: Origin) -> Vec<FieldId> {
        let field_read = |node: &Node| match node.op {
            Op::Read { origin, field, .. } if origin == from => Some(field),
            _ => None,
        };
        self.nodes.iter().filter_map(field_read).sorted().dedup().collect()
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
