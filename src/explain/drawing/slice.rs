//! Which part of a field is drawn: one or two axes, with the others fixed where the claim looks.

use common::diagnostic::listing;
use itertools::Itertools;
use lang::contract::{AxisId, FieldId, GridRegion};
use lang::plan::Footprint;

pub(super) struct Slice<'a> {
    pub footprint: &'a Footprint<'a>,
    pub field: FieldId,
    /// The axis that runs across, and for a map the one that runs up.
    pub shown: Vec<AxisId>,
    pub region: GridRegion,
    /// Each axis that is fixed, with how many of its points the claim reads.
    fixed: Vec<(AxisId, usize)>,
}

impl<'a> Slice<'a> {
    pub fn of(footprint: &'a Footprint<'a>, field: FieldId) -> Self {
        let (schema, axes) = (footprint.schema, &footprint.schema.fields[field].axes);
        let region = std::array::from_fn(|axis| match axes.contains(&axis) {
            true => schema.axes[axis].predicted(),
            false => 0..1,
        });
        let (time, space): (Vec<_>, _) = axes.iter().partition(|&&axis| schema.axes[axis].is_time);
        let mut slice = Self { footprint, field, shown: space, region, fixed: vec![] };
        if let Some(&time) = time.first() {
            let frames = footprint.frames().into_iter().filter(|frame| frame.field == field);
            let read = frames.filter(|frame| frame.inside > 0.0).filter_map(|frame| frame.index);
            let read = read.collect_vec();
            // Interpolation reads two points along an axis.
            let is_at_a_place =
                schema.is_dated() && slice.shown.iter().all(|&it| slice.cells_along(it).len() <= 2);
            match slice.shown.len() {
                0 => slice.shown.push(time),
                1 if read.len() > 1 && !is_at_a_place => slice.shown.push(time),
                _ if read.len() > 1 && is_at_a_place => {
                    (0..slice.shown.len()).for_each(|_| slice.cut_thinnest());
                    slice.shown.push(time);
                }
                _ => slice.fix(time, read.last().copied(), read.len()),
            }
        }
        while slice.shown.len() > 2 {
            slice.cut_thinnest();
        }
        // North is up.
        if let [across, up] = slice.shown.iter().map(|&axis| &schema.axes[axis]).collect_vec()[..]
            && (up.is_longitude || up.is_called_longitude() || across.name == "y" && up.name == "x")
        {
            slice.shown.reverse();
        }
        slice
    }

    /// Fixes the axis along which the claim reads fewest points, where it reads most cells.
    fn cut_thinnest(&mut self) {
        let read = self.shown.iter().rev().map(|&axis| (axis, self.cells_along(axis)));
        let (axis, read) = read.min_by_key(|(_, read)| read.len()).expect("an axis is shown");
        let fullest = read.iter().max_set_by(|a, b| a.1.total_cmp(&b.1));
        self.fix(axis, fullest.get(fullest.len() / 2).map(|(index, _)| *index), read.len());
        self.shown.retain(|&shown| shown != axis);
    }

    /// Each point of an axis at which the claim reads something, with the share that it reads.
    fn cells_along(&self, axis: AxisId) -> Vec<(usize, f64)> {
        let share = |index: usize| {
            let mut plane = self.region.clone();
            plane[axis] = index..index + 1;
            let inside = self.footprint.over(self.field, &plane);
            (index, inside.values().sum::<f64>() / inside.values().count() as f64)
        };
        self.region[axis].clone().map(share).filter(|(_, share)| *share > 0.0).collect()
    }

    fn fix(&mut self, axis: AxisId, index: Option<usize>, points_read: usize) {
        let index = index.unwrap_or(self.region[axis].start);
        self.region[axis] = index..index + 1;
        self.fixed.push((axis, points_read));
    }

    /// Such as "h at t = 1 s".
    pub fn name(&self) -> String {
        let place = |&(id, _): &(AxisId, usize)| {
            let axis = &self.footprint.schema.axes[id];
            format!("{} = {}", axis.name, axis.show(self.region[id].start))
        };
        match &self.footprint.schema.fields[self.field].name {
            name if self.fixed.is_empty() => name.clone(),
            name => format!("{name} at {}", listing(self.fixed.iter().map(place))),
        }
    }

    /// What the claim reads that this slice does not show.
    pub fn notes(&self) -> Vec<String> {
        let note = |&(id, points): &(AxisId, usize)| {
            let part = match &self.footprint.schema.axes[id] {
                axis if axis.is_time => format!("the last of {points} frames"),
                axis => format!("one of {points} slices along {}", axis.name),
            };
            format!("This is {part} that the claim reads.")
        };
        self.fixed.iter().filter(|(_, points)| *points > 1).map(note).collect()
    }
}
