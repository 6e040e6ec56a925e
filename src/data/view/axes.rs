//! Finds the labels of a dimension that is an axis, and what they must be.

use common::{ReadResult, bail, ensure};
use itertools::{Itertools, chain};
use lang::contract::{Axis, AxisId, Slot};

use super::View;
use crate::data::alignment::Alignment;
use crate::data::axis_names::{LEAD_LISTS, last_part, names_of};
use crate::data::coordinates::{Coordinates, read_labels};
use crate::data::fit::{FileKind, Fit};
use crate::data::labels::Labels;
use crate::data::reference_labels::ReferenceLabels;

impl View<'_> {
    pub(super) fn learn_axis(
        &self,
        coordinates: &Coordinates,
        dimension: usize,
        id: AxisId,
        learnt: &mut ReferenceLabels,
    ) -> ReadResult<()> {
        let (axis, len) = (&self.fit.schema.axes[id], coordinates.dataset.shape[dimension]);
        let Some(labels) = self.axis_labels(coordinates, dimension, id)? else { return Ok(()) };
        if self.fit.allows(Slot::Axis(id), len) {
            return self.alignment(id, len).learn(&labels, learnt);
        }
        ensure!(axis.dataset.is_none(), "{}", miscounted(&labels, axis));
        Ok(())
    }

    /// What a dimension of `len` entries must hold of an axis.
    pub(super) fn alignment(&self, id: AxisId, len: usize) -> Alignment<'_> {
        let Fit { schema, kind, field, .. } = self.fit;
        let axis = &schema.axes[id];
        let (points, start) = match kind {
            FileKind::Artifact => (axis.predicted(), axis.len().saturating_sub(len)),
            FileKind::Inputs if axis.given > 0 && !field.is_input => (0..axis.given, 0),
            _ => (0..axis.len(), 0),
        };
        let start = self.fit.allows(Slot::Axis(id), len).then_some(start);
        let (reference, stride) = (self.reference, self.fit.stride(id));
        Alignment {
            schema,
            axis: id,
            reference,
            holder: "file",
            points,
            stride,
            is_as_stored: kind != FileKind::Artifact,
            start,
        }
    }

    /// The dataset that the schema names for the axis, or the dimension's own coordinates, or else a
    /// list with the axis's name.
    pub(super) fn axis_labels(
        &self,
        coordinates: &Coordinates,
        dimension: usize,
        id: AxisId,
    ) -> ReadResult<Option<Labels>> {
        let (axis, len) = (&self.fit.schema.axes[id], coordinates.dataset.shape[dimension]);
        let recorded = axis.dataset.as_ref().map(|path| self.contents.dataset_path(path, self.row));
        let (mut of_record, name) = (None, recorded.as_deref().map(last_part));
        // A sample's group may have its own copy of what the schema names elsewhere.
        if let Some(name) = name.filter(|_| self.fit.layout.is_grouped()) {
            of_record = coordinates.lists([name], dimension)?.pop();
        }
        if let (None, Some(path)) = (&of_record, &recorded) {
            of_record = read_labels(self.store, path, &coordinates.dataset.dimensions[dimension])?;
        }
        if let Some(labels) = of_record {
            if labels.len() == len {
                return Ok(Some(labels));
            }
            ensure!(self.check_copy(&labels, id)?, "{}", miscounted(&labels, axis));
        }
        let own = coordinates.of_dimension(dimension)?;
        if own.as_ref().is_some_and(|own| !own.are_plain_index()) {
            return Ok(own);
        }
        let capitalised = |name: &str| {
            name.split_at_checked(1).map_or(String::new(), |(a, b)| a.to_uppercase() + b)
        };
        let of_time = ["time"].into_iter().chain(LEAD_LISTS).filter(|_| axis.is_time);
        let spellings = |name: &str| {
            [name.to_owned(), capitalised(name), name.to_uppercase(), format!("{name}s")]
        };
        for name in chain!(names_of(axis), name, of_time).flat_map(spellings).unique() {
            let mut labels = coordinates.named(&name, dimension)?;
            if labels.is_none() && !axis.is_time {
                labels = coordinates.line_of(&name, dimension)?;
            }
            // With no unit, `steps` may count a solver's.
            let is_sure = |labels: &Labels| {
                !name.to_lowercase().starts_with("step") || labels.unit().is_some()
            };
            let Some(labels) = labels.filter(|it| could_label(it, axis) && is_sure(it)) else {
                continue;
            };
            // Where no dimension has a name, as many dates as there are samples may be theirs.
            let is_of_samples = labels.len() == self.contents.rows && labels.len() != len;
            if labels.len() == len {
                return Ok(Some(labels));
            } else if !is_of_samples && !labels.are_plain_index() {
                self.check_copy(&labels, id)?;
            }
        }
        Ok(own)
    }

    /// A list that is not as long as its dimension cannot align it. But if it is a copy of the whole
    /// axis, it must be a true one. False if it has the length of no copy.
    fn check_copy(&self, labels: &Labels, id: AxisId) -> ReadResult<bool> {
        let axis = &self.fit.schema.axes[id];
        if axis.is_time && (self.fit.schema.windows.is_some() || self.fit.kind == FileKind::Inputs)
        {
            return Ok(true);
        }
        let copies = [
            (axis.stored_len, axis.stride, 0),
            (axis.len(), 1, 0),
            (axis.predicted().len(), 1, axis.given),
        ];
        // PDEBench's generators write one time more than there are frames.
        let copies = copies
            .into_iter()
            .filter(|(len, ..)| (*len..=len + usize::from(axis.is_time)).contains(&labels.len()));
        let outcomes = copies.map(|(len, stride, start)| {
            let alignment = Alignment { points: start..axis.len(), stride, start: Some(start), ..self.alignment(id, len) };
            match alignment.picks(Some(&labels.select(0..len)), len)? {
                Some(_) => bail!("the file's `{}` is in another order than the axis `{}`, and not as long as the field", labels.name, axis.name),
                None => Ok(true),
            }
        });
        outcomes.find_or_first(Result::is_ok).unwrap_or(Ok(false))
    }
}

/// A list that merely has an axis's name may hold anything, such as a model's input. It labels the
/// axis if it is ordered, or if it stays within the axis.
fn could_label(labels: &Labels, axis: &Axis) -> bool {
    let Some(numbers) = labels.numbers().filter(|_| !labels.are_dates() && labels.unit().is_none())
    else {
        return true;
    };
    let (low, high) = axis.points.iter().copied().minmax().into_option().unwrap_or_default();
    let reach = low - axis.cell_size(0)..=high + axis.cell_size(0);
    let turns = numbers.array_windows().filter(|[a, b]| b < a).count();
    [0, numbers.len() - 1].contains(&turns)
        || axis.is_longitude
        || axis.periodic && turns == 1
        || numbers.iter().all(|it| reach.contains(it))
}

fn miscounted(labels: &Labels, axis: &Axis) -> String {
    format!(
        "the file's `{}` has {} entries, but the axis `{}` has {} points",
        labels.name,
        labels.len(),
        axis.name,
        axis.stored_len
    )
}
