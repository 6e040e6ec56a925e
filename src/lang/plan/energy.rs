//! Nodes that tell how much of an artifact's squared error lies in a footprint.
//!
//! Cells weigh as they do in accuracy, and masked ones are left out.

use itertools::Itertools;

use super::builder::{Builder, Picks};
use super::footprint::{Footprint, Frame};
use super::weights::Domain;
use super::{Fold, NodeId, Op, Origin, Pick};
use crate::contract::{Binary, FieldId, Unary};

impl Builder<'_> {
    pub fn error_share(&mut self, footprint: &Footprint) -> NodeId {
        let mut sums = [self.number(0.0); 2];
        for (id, _) in self.schema.answers() {
            let extent = self.schema.field_extent(id);
            let domain = Domain::new(&extent, &extent.axes().collect_vec(), &Picks::new());
            for (sum, energy) in sums.iter_mut().zip(self.energies(footprint, id, &domain)) {
                *sum = self.binary(Binary::Add, *sum, energy);
            }
        }
        self.share(sums)
    }

    /// The share in each of some frames, which are of one field and ascend.
    pub fn frame_shares(&mut self, footprint: &Footprint, frames: &[Frame]) -> Vec<NodeId> {
        let field = frames[0].field;
        let extent = self.schema.field_extent(field);
        let time = self.schema.time().filter(|&time| extent.has(time));
        let indices = Pick::Points(frames.iter().filter_map(|frame| frame.index).collect());
        let space = extent.axes().filter(|&axis| Some(axis) != time).collect_vec();
        let view = time.map(|time| (time, indices)).into_iter().collect();
        let energies = self.energies(footprint, field, &Domain::new(&extent, &space, &view));
        let share = |position: usize| {
            let in_frame = energies.map(|of| match time {
                Some(time) => {
                    self.add(Op::Take { of, at: vec![(time, Pick::Point(position))] }, vec![])
                }
                None => of,
            });
            self.share(in_frame)
        };
        (0..frames.len()).map(share).collect()
    }

    fn share(&mut self, [inside, all]: [NodeId; 2]) -> NodeId {
        let share = self.binary(Binary::Divide, inside, all);
        self.keep(share, &Picks::new())
    }

    /// The sums of a field's squared error: inside the footprint, and everywhere.
    fn energies(&mut self, footprint: &Footprint, field: FieldId, domain: &Domain) -> [NodeId; 2] {
        let [answer, reference] =
            [Origin::Answer, Origin::Reference].map(|from| self.read(from, field, &domain.view));
        let error = self.binary(Binary::Subtract, answer, reference);
        let (squares, zero) = (self.unary(Unary::Square, error), self.number(0.0));
        let weights = self.accuracy_weights(domain);
        let squares = self.weighted(squares, &weights);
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
}
