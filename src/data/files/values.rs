//! Reads a region of a field for some samples.

use common::{ReadError, ReadResult};
use engine::{Element, Placement, Values};
use itertools::Itertools;
use lang::contract::{FieldId, GridRegion, Layout, Slot};
use store::Precision;

use super::Files;
use crate::data::contents::Address;
use crate::data::read_plan::{ReadPlan, read_rows};

impl Files<'_> {
    /// Reads the samples one dataset at a time. All must be stored like the first.
    fn read_all<T: Element + Precision>(
        &self,
        field: FieldId,
        addresses: &[Address],
        region: &GridRegion,
        (first, is_picked): (&ReadPlan, bool),
        into: &mut Values,
    ) -> ReadResult<()> {
        let fit = self.fit(field);
        let stacked = fit.layout.slots.first() == Some(&Slot::Sample);
        let mut out = into.room::<T>(addresses.len() * first.size);
        let share_a_read = |a: &Address, b: &Address| (a.store, a.frame) == (b.store, b.frame);
        for together in addresses.chunk_by(|a, b| stacked && share_a_read(a, b)) {
            let dataset = self.dataset(field, together[0])?;
            fit.check_window(&dataset, together[0].frame)?;
            let plan = fit.read_plan(&dataset.shape, region, together[0]);
            if (plan.offset, plan.strides, dataset.is_picked())
                != (first.offset, first.strides, is_picked)
                || size_of::<T>() == 4 && !dataset.is_single()
            {
                let why = "these samples are stored differently, and must be read one by one";
                return Err(ReadError::of_sample(why));
            }
            let out = out.split_off_mut(..together.len() * plan.size).unwrap_or_default();
            let rows = || together.iter().map(|address| address.row).collect_vec();
            match stacked {
                true => read_rows(&dataset, plan, &rows(), out)?,
                false => dataset.read(&plan.region, out)?,
            }
            // Masked cells need no values, so with a mask a hole is left to count as NaN.
            if !self.schema.has_mask() {
                for &address in together {
                    dataset.check_written(|| fit.wanted(&dataset.shape, region, address))?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn read_once(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        common::interrupt::checkpoint();
        if let Some(label) = self.label(field) {
            into.room::<f64>(samples.len())
                .copy_from_slice(&self.read_labels(field, label, samples)?);
            let strides = std::array::from_fn(|slot| usize::from(slot == 0));
            return Ok(vec![Placement { field, offset: 0, strides }]);
        }
        let addresses = self.addresses_of(samples)?;
        let dataset = self.dataset(field, addresses[0])?;
        let plan = self.fit(field).read_plan(&dataset.shape, region, addresses[0]);
        match dataset.is_single() {
            true => {
                self.read_all::<f32>(field, &addresses, region, (&plan, dataset.is_picked()), into)?
            }
            false => {
                self.read_all::<f64>(field, &addresses, region, (&plan, dataset.is_picked()), into)?
            }
        }
        let (fields, strides) = (&self.schema.fields, plan.strides);
        let placement = |(other, layout): (FieldId, &Layout)| {
            let (this, that) = (&fields[field], &fields[other]);
            let is_alike = that.label.is_none()
                && that.is_input == this.is_input
                && !dataset.is_picked()
                && (dataset.unit.is_none() && layout.unit.is_none()
                    || that.unit.is_spelt_like(&this.unit)
                        && that.declares_unit == this.declares_unit);
            let offset = plan.offset_of(&self.layouts[field], layout)?;
            (other == field || is_alike).then_some(Placement { field: other, offset, strides })
        };
        Ok(self.layouts.iter().enumerate().filter_map(placement).collect())
    }
}
