//! Holds a dataset's shape, and the names of its dimensions, against a field's layout.

use common::{ReadError, ReadResult, Remedy, file_error};
use itertools::Itertools;
use lang::contract::{AxisId, Field, Layout, Schema, Slot};
use store::Dataset;

use super::axis_names::axis_named;

/// The dataset in which an artifact or an inputs file may list its samples' ids.
pub(super) const IDS: &str = "sample";

/// Far beyond real use. A header that claims more is refused before anything is allocated.
pub(super) const MOST_SAMPLES: usize = 50_000_000;

/// Beyond this many dimensions, no other reading of a shape is searched for.
pub(super) const MOST_DIMENSIONS: usize = 10;

/// What a file is to its object, which decides the shapes that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileKind {
    /// On the grid as stored, before any stride.
    Reference,
    /// Like the reference, but a predicted field may have its given frames only.
    Inputs,
    /// On the study's grid, with or without the given frames.
    Artifact,
}

/// How one field must lie in one kind of file.
#[derive(Clone, Copy)]
pub(super) struct Fit<'a> {
    pub schema: &'a Schema,
    pub kind: FileKind,
    pub field: &'a Field,
    pub layout: &'a Layout,
}

impl<'a> Fit<'a> {
    /// The fields that a reference, an inputs file or a named `file` may store, with the predicted
    /// ones first.
    pub fn all(schema: &'a Schema, kind: FileKind, file: Option<&str>) -> Vec<Self> {
        let stored = schema
            .fields
            .iter()
            .filter(|it| it.label.is_none() && it.layout.file.as_deref() == file);
        let fits = stored.map(|field| Self { schema, kind, field, layout: &field.layout });
        fits.sorted_by_key(|fit| fit.field.is_input).collect()
    }

    /// The predicted fields of an artifact with these layouts.
    pub fn of_artifact(schema: &'a Schema, layouts: &'a [Layout]) -> Vec<Self> {
        let (kind, answers) = (FileKind::Artifact, schema.answers());
        answers.map(|(id, field)| Self { schema, kind, field, layout: &layouts[id] }).collect()
    }

    /// Whether the slot has no points to be aligned with: it holds items, or the lead of a series.
    pub fn has_no_labels(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Axis(axis) if self.schema.axes[axis].is_items())
            || !self.layout.looked_up.is_empty() && Some(slot) == self.schema.time().map(Slot::Axis)
    }

    /// How many stored entries go to one point of an axis.
    pub fn stride(&self, axis: AxisId) -> usize {
        if self.kind == FileKind::Artifact { 1 } else { self.schema.axes[axis].stride }
    }

    /// The dimension at which the layout has a slot.
    pub fn dimension_of(&self, slot: Slot) -> Option<usize> {
        self.layout.slots.iter().position(|&other| other == slot)
    }

    /// The lengths that a slot's dimension may have, in words, and whether `len` is one.
    fn lengths(&self, slot: Slot, len: usize) -> (String, bool) {
        let windowed = self.schema.windows.is_some() && self.kind != FileKind::Artifact;
        let axis = match slot {
            Slot::Sample => return ("any".to_owned(), true),
            Slot::Index(index) => return (format!("at least {}", index + 1), index < len),
            Slot::Axis(axis) => &self.schema.axes[axis],
        };
        match axis {
            items if items.is_items() => ("any".to_owned(), true),
            time if time.is_time && windowed => {
                (format!("at least {}", time.stored_len), len >= time.stored_len)
            }
            time if time.given > 0 && self.kind == FileKind::Artifact => {
                let lengths = [time.len(), time.predicted().len()];
                (lengths.iter().join(" or "), lengths.contains(&len))
            }
            time if time.given > 0 && self.kind == FileKind::Inputs && !self.field.is_input => {
                let given = (time.given - 1) * time.stride + 1..=time.given * time.stride;
                let is_allowed = len == time.stored_len || given.contains(&len);
                (format!("{} or {}", time.stored_len, given.start()), is_allowed)
            }
            _ if self.kind == FileKind::Artifact => {
                (axis.len().to_string(), axis.lengths().contains(&len))
            }
            _ => (axis.stored_len.to_string(), len == axis.stored_len),
        }
    }

    pub fn allows(&self, slot: Slot, len: usize) -> bool {
        self.lengths(slot, len).1
    }

    /// The dimensions of length 1 without which a shape fits. Nothing if it cannot be made to fit,
    /// or can be in two ways that give different values.
    pub fn spare_dimensions(&self, shape: &[usize]) -> Option<Vec<usize>> {
        self.spare_if(shape, |slot, len| self.allows(slot, len))
    }

    fn spare_if(
        &self,
        shape: &[usize],
        allows: impl Fn(Slot, usize) -> bool,
    ) -> Option<Vec<usize>> {
        let slots = &self.layout.slots;
        let spare = shape.len().checked_sub(slots.len())?;
        if spare > 0 && shape.len() > MOST_DIMENSIONS {
            return None;
        }
        let rest = |spare: &Vec<usize>| kept(shape, spare).map(|at| shape[at]).collect_vec();
        let fits = |spare: &Vec<usize>| {
            slots.iter().zip(rest(spare)).all(|(&slot, len)| allows(slot, len))
        };
        let choices = shape.iter().positions(|&len| len == 1).combinations(spare);
        choices.filter(fits).unique_by(rest).exactly_one().ok()
    }

    /// The dimension of each slot, where labels may yet make a shape fit that has spare entries.
    fn places(&self, shape: &[usize]) -> Option<Vec<usize>> {
        let spare = self.spare_dimensions(shape).or_else(|| self.spare_if(shape, |_, _| true))?;
        Some(kept(shape, &spare).collect())
    }

    /// Each slot with its dimension. Empty if the dataset is not laid out so, which `check` reports.
    pub fn dimensions(&self, dataset: &Dataset) -> Vec<(usize, Slot)> {
        let places = self.places(&dataset.shape).into_iter().flatten();
        let places = places.zip(self.layout.slots.iter().copied()).collect_vec();
        let is_misnamed = |&(at, slot): &(usize, Slot)| self.is_misnamed(dataset, at, slot);
        if places.iter().any(is_misnamed) { vec![] } else { places }
    }

    /// On a square grid, only names can tell that x and y are swapped.
    fn is_misnamed(&self, dataset: &Dataset, at: usize, slot: Slot) -> bool {
        dataset.shape[at] > 1 && self.contradicts(&dataset.dimensions[at], slot)
    }

    /// The length of a slot's dimension. A shape that does not fit is reported later.
    pub fn len_of(&self, slot: Slot, shape: &[usize]) -> Option<usize> {
        let at = self.dimension_of(slot)?;
        shape.get(self.places(shape).map_or(at, |places| places[at])).copied()
    }

    /// The spare dimensions of a dataset that must hold `rows` samples.
    pub fn check(&self, dataset: &Dataset, rows: usize) -> ReadResult<Vec<usize>> {
        let (Dataset { path, shape, dimensions, .. }, slots) = (dataset, &self.layout.slots);
        let misfit = |why: String| {
            let shape = shape.iter().join(", ");
            Err(file_error!("`{path}` has the shape ({shape}){why}").with(Remedy::Layout))
        };
        let layout = || self.layout.show(&self.schema.axes);
        let has_rows = self.len_of(Slot::Sample, shape).is_none_or(|len| len == rows);
        let Some(spare) = self.spare_dimensions(shape).filter(|_| has_rows) else {
            return misfit(format!(", but {} needs {}", layout(), self.needed_shape(rows)));
        };
        if kept(shape, &spare).zip(slots).any(|(at, &slot)| self.is_misnamed(dataset, at, slot)) {
            let names =
                dimensions.iter().map(|name| if name.is_empty() { "?" } else { name }).join(", ");
            let layout = layout();
            return misfit(format!(
                " and names its dimensions ({names}), but the layout is {layout}"
            ));
        }
        Ok(spare)
    }

    fn needed_shape(&self, rows: usize) -> String {
        let slots = &self.layout.slots;
        let is_strided =
            |slot: &Slot| matches!(*slot, Slot::Axis(axis) if self.schema.axes[axis].stride > 1);
        let strided = self.kind == FileKind::Artifact && slots.iter().any(is_strided);
        let grid = if strided { " after the study's strides" } else { "" };
        let needed = |&slot: &Slot| match slot {
            Slot::Sample => rows.to_string(),
            _ => self.lengths(slot, 0).0,
        };
        format!("({}){grid}", slots.iter().map(needed).join(", "))
    }

    /// What the name of a slot's dimension says that it holds. Most names say nothing.
    pub fn meaning(&self, name: &str, slot: Slot) -> Option<Slot> {
        match axis_named(&self.schema.axes, name) {
            _ if name.is_empty() => None,
            Some(axis) => Some(Slot::Axis(axis)),
            None if name == IDS => Some(Slot::Sample),
            // Forecasts are often one sample for each `time`, over an axis of lead times.
            None if name == "time" && slot != Slot::Sample => self.schema.time().map(Slot::Axis),
            None => None,
        }
    }

    /// Whether a dimension with this name cannot be this slot.
    pub fn contradicts(&self, name: &str, slot: Slot) -> bool {
        self.meaning(name, slot).is_some_and(|meaning| match slot {
            // One index of another axis is a slice, such as the surface.
            Slot::Index(_) => self.layout.slots.contains(&meaning),
            _ => meaning != slot,
        })
    }

    /// Windows are counted on one field, and another may have fewer frames.
    pub fn check_window(&self, dataset: &Dataset, frame: usize) -> ReadResult<()> {
        let Some(time) = self.schema.time().filter(|_| frame > 0) else { return Ok(()) };
        let needed = frame + self.schema.axes[time].stored_len;
        match self.dimension_of(Slot::Axis(time)).map(|at| dataset.shape[at]) {
            Some(len) if len < needed => Err(ReadError::of_sample(format!(
                "`{}` has {len} frames, and this window needs {needed}",
                dataset.path
            ))),
            _ => Ok(()),
        }
    }
}

/// The dimensions of a shape that are not spare.
fn kept(shape: &[usize], spare: &[usize]) -> impl Iterator<Item = usize> {
    (0..shape.len()).filter(|at| !spare.contains(at))
}
