//! Writes an axis's grid from the coordinates that a file records.

use common::diagnostic::decimal;
use itertools::Itertools;
use store::{Indices, Store};

use super::draft::{can_be_written, unit};
use super::overview::DatasetEntry;
use super::sphere::Geographic;

/// The most points that an axis may have.
pub(super) const MOST_POINTS: usize = 1 << 24;

const CF_LONGITUDE: Option<Geographic> = Some(Geographic::Longitude { is_declared: true });

pub(super) struct Coordinates<'a> {
    pub entry: &'a DatasetEntry,
    /// The points, which ascend or descend. A declared longitude may start again at 0°.
    pub points: Vec<f64>,
    pub geographic: Option<Geographic>,
}

/// What follows `axis x =`, and whether the points are evenly spaced.
pub(super) struct GridText {
    pub text: String,
    pub is_even: bool,
}

impl<'a> Coordinates<'a> {
    /// The first row of an entry, if it could be an axis.
    pub fn of(store: &dyn Store, entry: &'a DatasetEntry) -> Option<Self> {
        let len = *entry.shape.last().filter(|len| (2..=MOST_POINTS).contains(len))?;
        let dataset = entry.dataset.as_ref().ok().filter(|_| entry.size() > 0)?;
        let first_row = [vec![1; entry.shape.len() - 1], vec![len]].concat();
        let points = dataset.values(&Indices::whole(&first_row)).ok()?;
        let geographic = Geographic::of(store, entry, &points);
        let eastwards = points.iter().map(|point| (point - points[0]).rem_euclid(360.0));
        let is_ordered = points.is_sorted_by(|a, b| a < b)
            || points.is_sorted_by(|a, b| a > b)
            || geographic == CF_LONGITUDE && eastwards.is_sorted_by(|a, b| a < b);
        let is_sound = is_ordered && points.iter().all(|point| point.abs() < 1e100);
        (is_sound && can_be_written(entry)).then_some(Self { entry, points, geographic })
    }

    pub fn ascend(&self) -> bool {
        self.points[0] < self.points[1]
    }

    pub fn unit(&self) -> Option<String> {
        self.geographic.map(|_| "deg".to_owned()).or_else(|| unit(self.entry))
    }

    /// The condition that holds at the last point alone, on an axis called `name`.
    pub fn at_last_point(&self, name: &str) -> String {
        let between = self.points.iter().tail(2).sum::<f64>() / 2.0;
        let unit = self.unit().map_or(String::new(), |unit| format!(" {unit}"));
        format!("{name} {} {}{unit}", if self.ascend() { ">" } else { "<" }, decimal(between))
    }

    /// The grid of the first `len` points, followed by `words` such as ` periodic` if it is even.
    /// Nothing if only some of the points are wanted and they are uneven.
    pub fn grid(&self, len: usize, is_time: bool, words: &str) -> Option<GridText> {
        let (points, path) = (self.points.get(..len)?, &self.entry.template);
        let nodes = round_ends(points, 0.0).map(|ends| ("nodes", ends));
        let cells = round_ends(points, 0.5).map(|ends| ("cells", ends)).filter(|_| !is_time);
        // Both grids have the same points. The one with the rounder ends was probably meant.
        let even = nodes.into_iter().chain(cells).min_by_key(|(_, (digits, _))| *digits);
        // With `points`, a longitude's own attributes decide how it wraps.
        let even = even.filter(|_| self.geographic != CF_LONGITUDE);
        let text = match (even, self.unit()) {
            (Some((kind, (_, ends))), unit) => {
                let unit = unit.map_or(String::new(), |unit| format!(" {unit}"));
                let ends = ends.iter().map(|&end| format!("{}{unit}", decimal(end))).join(", ");
                format!("{kind}({ends}, {len}){words} stored \"{path}\"")
            }
            _ if len < self.points.len() => return None,
            (None, Some(unit)) => format!("points(\"{path}\"): {unit}"),
            (None, None) => format!("points(\"{path}\")"),
        };
        Some(GridText { text, is_even: even.is_some() })
    }
}

/// The grid of an axis whose coordinates are not known.
pub(super) fn unknown_grid(len: usize, is_time: bool) -> String {
    match is_time && len > 1 {
        true => format!("nodes(0, {}, {len})", len - 1),
        false => format!("cells(0, 1, {len})"),
    }
}

/// The roundest ends that give these points, where each end lies `margin` steps beyond its point.
/// They come with their number of digits. Nothing if the points are uneven.
pub(super) fn round_ends(points: &[f64], margin: f64) -> Option<(i32, [f64; 2])> {
    let steps = points.len() as f64 - 1.0;
    let step = (points.last()? - points[0]) / steps;
    let exact = [points[0] - margin * step, points.last()? + margin * step];
    let largest = exact[0].abs().max(exact[1].abs()).log10().floor() as i32;
    (0..10).filter(|_| step.abs() > 1e-100).find_map(|digits| {
        let scale = 10.0_f64.powi(digits - largest);
        let [start, end] = exact.map(|end| (end * scale).round() / scale);
        let step = (end - start) / (steps + 2.0 * margin);
        // Reading the file allows twice this tolerance.
        let agrees = |(i, point): (usize, &f64)| {
            let single = 2.0 * f64::from(f32::EPSILON) * point.abs();
            (start + (i as f64 + margin) * step - point).abs() <= step.abs() / 2000.0 + single
        };
        (step != 0.0 && points.iter().enumerate().all(agrees)).then_some((digits, [start, end]))
    })
}
