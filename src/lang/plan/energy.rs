//! Plans that tell how much of an artifact's squared error lies in a footprint.
//!
//! As in accuracy, every cell weighs the same and masked cells are left out.

use itertools::Itertools;

use super::builder::{Builder, Picks};
use super::footprint::{Footprint, Frame};
use super::reduce::Domain;
use super::{Fold, NodeId, Op, Origin, Pick, Plan};
use crate::contract::{Binary, FieldId, Object, Unary};
use crate::stack::with_deep_stack;

impl Plan {
    /// A column for each applicable contract's coordinate, and then one for the share of a
    /// sample's squared error that lies in each footprint.
    pub fn of_error_shares(object: &Object, footprints: &[Footprint]) -> Plan {
        with_deep_stack(|| {
            let mut builder = Builder::new(&object.schema);
            let mut columns = object
                .applicable()
                .map(|own| builder.coordinate(&own.coordinate.term, &own.pilots))
                .collect_vec();
            columns.extend(footprints.iter().map(|footprint| builder.error_share(footprint)));
            builder.into_plan(columns)
        })
    }

    /// The same share within each of some frames, a column for each.
    pub fn of_frame_shares(footprint: &Footprint, frames: &[Frame]) -> Plan {
        let mut builder = Builder::new(footprint.schema);
        let fields = frames.chunk_by(|a, b| a.field == b.field);
        let columns = fields.flat_map(|frames| builder.frame_shares(footprint, frames)).collect();
        builder.into_plan(columns)
    }
}

impl Builder<'_> {
    fn error_share(&mut self, footprint: &Footprint) -> NodeId {
        let mut sums = [self.number(0.0); 2];
        for (id, field) in self.schema.answers() {
            let extent = self.schema.extent(field.axes.iter().copied());
            let domain = Domain::new(&extent, &extent.axes().collect_vec(), &Picks::new());
            for (sum, energy) in sums.iter_mut().zip(self.energies(footprint, id, &domain)) {
                *sum = self.binary(Binary::Add, *sum, energy);
            }
        }
        self.share(sums)
    }

    /// `frames` are of one field, and ascend.
    fn frame_shares(&mut self, footprint: &Footprint, frames: &[Frame]) -> Vec<NodeId> {
        let field = frames[0].field;
        let extent = self.schema.extent(self.schema.fields[field].axes.iter().copied());
        let time = self.schema.time().filter(|&time| extent.has(time));
        let indices = Pick::Points(frames.iter().filter_map(|frame| frame.index).collect());
        let space = extent.axes().filter(|&axis| Some(axis) != time).collect_vec();
        let view = time.map(|time| (time, indices)).into_iter().collect();
        let energies = self.energies(footprint, field, &Domain::new(&extent, &space, &view));
        let share = |position: usize| {
            let own = energies.map(|of| match time {
                Some(time) => {
                    self.add(Op::Take { of, at: vec![(time, Pick::Point(position))] }, vec![])
                }
                None => of,
            });
            self.share(own)
        };
        (0..frames.len()).map(share).collect()
    }

    fn share(&mut self, [inside, all]: [NodeId; 2]) -> NodeId {
        let share = self.binary(Binary::Divide, inside, all);
        self.keep(share, &Picks::new())
    }

    /// The sums of a field's squared error: inside the footprint, and everywhere.
    fn energies(&mut self, footprint: &Footprint, field: FieldId, domain: &Domain) -> [NodeId; 2] {
        let [own, reference] =
            [Origin::Answer, Origin::Reference].map(|from| self.read(from, field, &domain.view));
        let error = self.binary(Binary::Subtract, own, reference);
        let (squares, zero) = (self.unary(Unary::Square, error), self.number(0.0));
        let mut inside = zero;
        for patch in footprint.patches(field) {
            let mut here = self.number(1.0);
            for factor in &patch.factors {
                let factor = self.table(factor, &domain.view);
                here = self.binary(Binary::Multiply, here, factor);
            }
            inside = self.choose(here, squares, inside);
        }
        [inside, squares].map(|part| self.fold(Fold::Sum, part, domain))
    }

    fn into_plan(mut self, coordinates: Vec<NodeId>) -> Plan {
        let schema = self.schema;
        let validity = schema.answers().map(|(field, _)| (field, self.validity(field))).collect();
        Plan { nodes: self.nodes, validity, coordinates, ..Plan::of_coordinates(schema, []) }
    }
}
