//! Holds a dataset's shape against its layout.

use itertools::Itertools;
use lang::contract::{Layout, Schema, Slot};
use store::{Dataset, Fault};

/// Beyond this many dimensions, no other reading of a shape is searched for.
pub(super) const MOST_DIMENSIONS: usize = 10;

/// What a file is to its object, which decides the shapes that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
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
    pub kind: Kind,
    pub layout: &'a Layout,
    pub is_predicted: bool,
}

impl Fit<'_> {
    /// The lengths that a slot's dimension may have, in words, and whether `len` is one.
    fn lengths(&self, slot: Slot, len: usize) -> (String, bool) {
        let windowed = self.schema.windows.is_some() && self.kind != Kind::Artifact;
        let axis = match slot {
            Slot::Sample => return ("any".to_owned(), true),
            Slot::Index(index) => return (format!("at least {}", index + 1), index < len),
            Slot::Axis(axis) => &self.schema.axes[axis],
        };
        match axis {
            time if time.is_time && windowed => {
                (format!("at least {}", time.stored_len), len >= time.stored_len)
            }
            time if time.given > 0 && self.kind == Kind::Artifact => {
                let lengths = [time.len(), time.predicted().len()];
                (lengths.iter().join(" or "), lengths.contains(&len))
            }
            time if time.given > 0 && self.kind == Kind::Inputs && self.is_predicted => {
                let given = (time.given - 1) * time.stride + 1..=time.given * time.stride;
                (
                    format!("{} or {}", time.stored_len, given.start()),
                    len == time.stored_len || given.contains(&len),
                )
            }
            axis => {
                let wanted = if self.kind == Kind::Artifact { axis.len() } else { axis.stored_len };
                (wanted.to_string(), len == wanted)
            }
        }
    }

    pub fn allows(&self, slot: Slot, len: usize) -> bool {
        self.lengths(slot, len).1
    }

    /// The dimensions of length 1 without which a shape fits. Nothing if it cannot be made to fit,
    /// or can be in two ways that give different values.
    pub fn spare_dimensions(&self, shape: &[usize]) -> Option<Vec<usize>> {
        let slots = &self.layout.slots;
        let spare = shape.len().checked_sub(slots.len())?;
        if spare == 0 {
            let fits = slots.iter().zip(shape).all(|(&slot, &len)| self.allows(slot, len));
            return fits.then(Vec::new);
        }
        if shape.len() > MOST_DIMENSIONS {
            return None;
        }
        let rest = |spare: &Vec<usize>| {
            (0..shape.len()).filter(|d| !spare.contains(d)).map(|d| shape[d]).collect_vec()
        };
        let fits = |spare: &Vec<usize>| {
            slots.iter().zip(rest(spare)).all(|(&slot, len)| self.allows(slot, len))
        };
        let choices = shape.iter().positions(|&len| len == 1).combinations(spare);
        choices.filter(fits).unique_by(rest).exactly_one().ok()
    }

    /// How many samples a dataset of this shape holds. One that does not fit is reported later.
    pub fn rows(&self, shape: &[usize]) -> usize {
        let spare = self.spare_dimensions(shape).unwrap_or_default();
        let kept = (0..shape.len()).filter(|dimension| !spare.contains(dimension));
        let found = self.layout.slots.iter().zip(kept).find(|(slot, _)| **slot == Slot::Sample);
        found.map_or(1, |(_, dimension)| shape[dimension])
    }

    /// The spare dimensions of a dataset that must hold `rows` samples.
    pub fn check(&self, dataset: &Dataset, rows: usize) -> Result<Vec<usize>, Fault> {
        let (slots, shape) = (&self.layout.slots, &dataset.shape);
        let has_rows = !slots.contains(&Slot::Sample) || self.rows(shape) == rows;
        if let Some(spare) = self.spare_dimensions(shape).filter(|_| has_rows) {
            return Ok(spare);
        }
        let is_strided =
            |slot: &Slot| matches!(*slot, Slot::Axis(axis) if self.schema.axes[axis].stride > 1);
        let strided = self.kind == Kind::Artifact && slots.iter().any(is_strided);
        let grid = if strided { " after the study's strides" } else { "" };
        let needed = |&slot: &Slot| match slot {
            Slot::Sample => rows.to_string(),
            _ => self.lengths(slot, 0).0,
        };
        Err(format!(
            "`{}` has the shape ({}), but {} needs ({}){grid}",
            dataset.path,
            shape.iter().join(", "),
            self.layout.show(&self.schema.axes),
            slots.iter().map(needed).join(", ")
        ))
    }

    /// Windows are counted on one field, and another may have fewer frames.
    pub fn check_window(&self, dataset: &Dataset, frame: usize) -> Result<(), Fault> {
        let Some(time) = self.schema.time().filter(|_| frame > 0) else { return Ok(()) };
        let needed = frame + self.schema.axes[time].stored_len;
        let mut dimensions = self.layout.slots.iter().zip(&dataset.shape);
        match dimensions.find(|(slot, _)| **slot == Slot::Axis(time)) {
            Some((_, &len)) if len < needed => {
                Err(format!("`{}` has {len} frames, and this window needs {needed}", dataset.path))
            }
            _ => Ok(()),
        }
    }
}
