//! Matches the names and coordinates of an array's dimensions with a schema's axes. Files and
//! Python's labelled arrays are held to these same rules.

use common::{ReadResult, bail, ensure};
use itertools::Itertools;
use lang::contract::{Axis, AxisId, Schema, Spacing};

use super::units::{check_unit, parse_unit};

const SYNONYMS: [[&str; 2]; 2] = [["lat", "latitude"], ["lon", "longitude"]];

/// What a file may call an axis.
pub(super) fn names_of(axis: &Axis) -> impl Iterator<Item = &str> {
    let name = axis.name.as_str();
    let synonyms = SYNONYMS.into_iter().filter(move |pair| pair.contains(&name)).flatten();
    [name].into_iter().chain(synonyms).unique()
}

/// The axis that a dimension with this name must be.
pub(crate) fn axis_named(axes: &[Axis], name: &str) -> Option<AxisId> {
    let only = |is_it: &dyn Fn(&Axis) -> bool| axes.iter().positions(is_it).exactly_one().ok();
    // The schema's word on where an axis is recorded outweighs the axis's own name.
    let recorded = |axis: &Axis| {
        axis.dataset.as_ref().is_some_and(|path| path.rsplit('/').next() == Some(name))
    };
    only(&recorded)
        .or_else(|| only(&|axis| axis.name == name))
        .or_else(|| only(&|axis| names_of(axis).any(|known| known.eq_ignore_ascii_case(name))))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LabelKind {
    Number,
    Duration,
    Date,
}

impl LabelKind {
    /// What a file's coordinates are, as xarray tells by their `units`.
    pub fn of_unit(unit: &str) -> Self {
        match unit {
            "days" | "hours" | "minutes" => Self::Duration,
            _ if unit.contains(" since ") => Self::Date,
            _ if unit.ends_with("seconds") => Self::Duration,
            _ => Self::Number,
        }
    }
}

/// The coordinates that an array has along one of its dimensions.
pub(crate) struct AxisLabels<'a> {
    /// What holds them, for messages: "file" or "array".
    pub holder: &'a str,
    pub name: &'a str,
    pub values: &'a [f64],
    pub kind: LabelKind,
    pub unit: Option<&'a str>,
    /// How far packing into integers may have moved a value.
    pub rounding: f64,
}

impl AxisLabels<'_> {
    /// Labels must be the points that the array's values will be taken for, the edges of their
    /// cells, or a plain index. An input starts at the first frame; a prediction ends at the last.
    pub fn check(&self, schema: &Schema, axis: &Axis, is_input: bool) -> ReadResult<()> {
        let &Self { holder, name, values, kind, unit, rounding } = self;
        let start = if is_input { 0 } else { axis.len().saturating_sub(values.len()) };
        let short = if is_input { axis.given } else { axis.predicted().len() };
        let factor = unit.and_then(parse_unit).and_then(|found| found.factor_to(&axis.unit));
        let scale = factor.as_ref().map_or(1.0, |factor| factor.value());
        let values = values.iter().map(|value| value * scale).collect_vec();
        // A wrong length is reported with the whole shape.
        if ![axis.len(), short].contains(&values.len()) || is_plain_index(axis, start, &values) {
            return Ok(());
        }
        if factor.is_none() && kind == LabelKind::Number {
            check_unit(name, unit, &axis.name, &axis.unit)?;
        }
        // Dates, and a window's times, do not count from the axis's origin.
        let has_other_origin = kind == LabelKind::Date || axis.is_time && schema.windows.is_some();
        if has_other_origin || kind == LabelKind::Duration && factor.is_none() {
            let is_in_order = values.len() < 2 || values.is_sorted() == axis.points.is_sorted();
            ensure!(is_in_order, "the {holder}'s `{name}` is out of order");
            return Ok(());
        }
        let agrees = |at: usize, shift: f64| {
            is_point(axis, start + at, values[at] + shift, rounding * scale)
        };
        let first_stray = |shift: f64| (0..values.len()).find(|&at| !agrees(at, shift));
        let to_edge = match axis.spacing {
            Spacing::Cells(width) if !axis.is_time => width / axis.stride as f64 / 2.0,
            _ => 0.0,
        };
        let [Some(at), Some(_), Some(_)] = [0.0, to_edge, -to_edge].map(first_stray) else {
            return Ok(());
        };
        let found = axis.unit.show(values[at]);
        let point = format!("{} = {}", axis.name, axis.show(start + at));
        bail!("entry {at} of the {holder}'s `{name}` is {found}, but it would be taken for {point}")
    }
}

/// Whether `values` count the points from 0, from 1 or from `start`, before or after any stride.
/// Unless their step differs from the axis's, they may just as well be misplaced points.
fn is_plain_index(axis: &Axis, start: usize, values: &[f64]) -> bool {
    [1, axis.stride].into_iter().any(|step| {
        let counts_from =
            |first: usize| (first..).step_by(step).zip(values).all(|(n, &v)| v == n as f64);
        if values.len() > 1 && (axis.step(0).abs() - step as f64).abs() > axis.tolerance(0) {
            return [0, 1, start * step].into_iter().any(counts_from);
        }
        counts_from(0) && values.iter().any(|&value| axis.matching(value).is_none())
    })
}

/// A list that merely has an axis's name may hold anything. But if it holds places on the axis in
/// another arrangement, the fields are arranged so too, and this says how.
pub(super) fn rearrangement(axis: &Axis, values: &[f64], rounding: f64) -> Option<&'static str> {
    let is_index = values.iter().enumerate().all(|(i, &value)| value == i as f64);
    let stride = if values.len() == axis.len() { 1 } else { axis.stride };
    let mut backwards = values.iter().rev().step_by(stride).enumerate();
    let is_mirrored =
        backwards.all(|(i, &value)| i < axis.len() && is_point(axis, i, value, rounding));
    if values.len() < 2 || is_index && !is_mirrored {
        return None;
    }
    let (first, last, cell) = (axis.points[0], axis.points[axis.len() - 1], axis.cell_size(0));
    let reach = first.min(last) - cell..=first.max(last) + cell;
    let is_on_axis = values.iter().all(|value| reach.contains(value));
    let reversals = values.array_windows().filter(|[a, b]| (b - a) * (last - first) < 0.0).count();
    let span = values[values.len() - 1] - values[0];
    if reversals > 0 && (is_on_axis || axis.periodic && reversals == 1) {
        Some(if reversals == values.len() - 1 { "runs backwards" } else { "is in another order" })
    } else if axis.periodic && !is_on_axis && (span - (last - first)).abs() < cell {
        Some("starts elsewhere on the period")
    } else {
        let agrees = |(i, &value)| i < axis.len() && is_point(axis, i, value, rounding);
        let starts_at = |&start: &usize| (start..).zip(values).all(agrees);
        match (0..axis.given).find(starts_at).filter(|_| values.len() < axis.len())? {
            0 => Some("holds the first frames, not the predicted ones"),
            _ => Some("holds earlier frames than the predicted ones"),
        }
    }
}

/// Whether a value is the axis's point `i`, though stored in single precision or packed.
pub(super) fn is_point(axis: &Axis, i: usize, value: f64, rounding: f64) -> bool {
    let packing = rounding.min(axis.cell_size(i) / 4.0);
    let single = 4.0 * f64::from(f32::EPSILON) * value.abs();
    (value - axis.points[i]).abs() <= axis.tolerance(i) + single + packing
}
