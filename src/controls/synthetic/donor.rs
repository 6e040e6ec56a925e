//! The task-swapped artifact: the references of another object, the donor, on this object's grid.

use common::ReadResult;
use engine::{ChunkLayout, Placement, Source, Values};
use itertools::Itertools;
use lang::contract::{FieldId, GridRegion, Schema};

use super::grid::{GridIndex, fill, points, predicted};
use super::moments::Moments;
use super::read_cache::ReadCache;

pub(crate) struct DonorSource<'a> {
    pub schema: &'a Schema,
    pub chunk_layout: ChunkLayout,
    pub donor: &'a ReadCache<'a>,
    pub donor_moments: &'a [Moments],
    /// The donor's sample that stands for each of ours.
    pub samples: &'a [usize],
}

impl DonorSource<'_> {
    /// Predicted fields pair up in order, and the donor's are used again if it has fewer.
    fn donor_field(&self, field: FieldId) -> FieldId {
        let place = self.schema.answers().take_while(|&(earlier, _)| earlier != field).count();
        let theirs = self.donor.schema.answers().map(|(theirs, _)| theirs).collect_vec();
        theirs[place % theirs.len()]
    }

    /// Time pairs with time, and the space axes pair up in order. A longer axis of the donor gives
    /// its middle part, a shorter one is stretched, and one with no partner gives its middle point.
    /// So no more is read than is asked for.
    fn locator(&self, field: FieldId, donor_field: FieldId) -> impl Fn(&GridIndex) -> GridIndex {
        let of_kind = |schema: &Schema, field: FieldId, is_time: bool| {
            let axes = schema.fields[field].axes.iter().copied();
            axes.filter(|&axis| schema.axes[axis].is_time == is_time).collect_vec()
        };
        let pairs = |is_time| {
            let theirs = of_kind(self.donor.schema, donor_field, is_time);
            of_kind(self.schema, field, is_time).into_iter().zip(theirs)
        };
        let pairs = pairs(true).chain(pairs(false)).collect_vec();
        let (ours, theirs) = (predicted(self.schema), predicted(self.donor.schema));
        let middle = theirs.clone().map(|range| range.start.midpoint(range.end));
        move |point| {
            let mut found = middle;
            for &(axis, donor_axis) in &pairs {
                let (len, donor_len) = (ours[axis].len(), theirs[donor_axis].len());
                let index = point[axis] - ours[axis].start;
                found[donor_axis] = theirs[donor_axis].start
                    + match donor_len.checked_sub(len) {
                        Some(spare) => index + spare / 2,
                        None => index * donor_len / len,
                    };
            }
            found
        }
    }
}

impl Source for DonorSource<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.chunk_layout.clone()
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        let theirs = self.donor_field(field);
        let locate = self.locator(field, theirs);
        let first = locate(&region.clone().map(|range| range.start));
        let last = locate(&region.clone().map(|range| range.end.saturating_sub(1)));
        let needed: GridRegion = std::array::from_fn(|axis| first[axis]..last[axis] + 1);
        let place = |point: &GridIndex| {
            let axes = self.donor.schema.fields[theirs].axes.iter();
            axes.fold(0, |place, &axis| place * needed[axis].len() + point[axis] - first[axis])
        };
        let (counts, mean) = (self.donor.unmasked(theirs), self.donor_moments[theirs].mean);
        fill(self.schema, field, samples, region, into, |sample, values| {
            let given = self.donor.read(theirs, self.samples[sample], &needed)?;
            let points = points(&self.schema.fields[field].axes, region).map(|at| locate(&at));
            for (value, point) in values.iter_mut().zip(points) {
                *value = if counts(&point) { given[place(&point)] } else { mean };
            }
            Ok(())
        })
    }
}
