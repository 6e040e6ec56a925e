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

use std::ops::Range;
use std::sync::Arc;

pub use accuracy::PlannedAccuracy;
use builder::Builder;
pub use describe::describe;
pub use footprint::{Footprint, Frame};
use itertools::Itertools;
pub use node::{Bits, Fold, Node, NodeId, Op, Origin, Pick};
use serde::Serialize;

use crate::contract::{Accuracy, AxisId, Contract, Field, FieldId, Object, Schema, Term};
use crate::stack::with_deep_stack;

#[derive(Debug, Serialize)]
pub struct Plan {
    /// The predicted indices along each axis.
    pub axes: Vec<Range<usize>>,
    pub fields: Vec<PlannedField>,
    pub nodes: Vec<Node>,
    /// For each predicted field, the count of its values that are not finite.
    pub validity: Vec<(FieldId, NodeId)>,
    /// For each field whose missing cells are masked, the count of its values in those. A reference
    /// must have none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unexpected: Vec<(FieldId, NodeId)>,
    /// One for each column of the measurements: the coordinates of claims, then their scales.
    pub coordinates: Vec<NodeId>,
    pub accuracy: Option<PlannedAccuracy>,
}

#[derive(Debug, Serialize)]
pub struct PlannedField {
    pub name: String,
    pub axes: Vec<AxisId>,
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
        let planned =
            |field: &Field| PlannedField { name: field.name.clone(), axes: field.axes.clone() };
        let mut builder = Builder::new(schema);
        with_deep_stack(|| Plan {
            axes: schema.axes.iter().map(|axis| axis.predicted()).collect(),
            fields: schema.fields.iter().map(planned).collect(),
            coordinates: columns(&mut builder),
            validity: schema.answers().map(|(field, _)| (field, builder.validity(field))).collect(),
            unexpected: schema
                .missing
                .iter()
                .map(|(field, cells)| (*field, builder.unexpected_values(*field, cells)))
                .collect(),
            accuracy: accuracy.map(|accuracy| builder.accuracy(accuracy)),
            nodes: builder.nodes,
        })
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
