//! The transformation that turns a reference into a constructed case.

use common::random::Stream;
use lang::contract::{FieldId, MOST_AXES, Schema};

use super::grid::GridIndex;
use super::moments::Moments;

/// Adds to each field `stretch × (value - mean) + spread × (offset + Σ tilt × position)`, where
/// the position along each axis runs from -1 to 1. The default changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Warp(Vec<WarpTerms>);

/// The stretch, the offset, and a tilt for each axis.
type WarpTerms = [f64; 2 + MOST_AXES];

impl Warp {
    /// A warp that is the same for every field, and has no tilt.
    pub fn even(fields: usize, stretch: f64, offset: f64) -> Self {
        let mut terms = WarpTerms::default();
        terms[..2].copy_from_slice(&[stretch, offset]);
        Self(vec![terms; fields])
    }

    /// Moves about half of the terms, each by up to `reach`.
    pub fn nudged(&self, fields: usize, reach: f64, stream: &mut Stream) -> Self {
        let mut nudge = |term: f64| match stream.below(2) {
            0 => term,
            _ => term + reach * (2.0 * stream.uniform() - 1.0),
        };
        Self((0..fields).map(|field| self.terms(field).map(&mut nudge)).collect())
    }

    /// The warp that lies this `part` of the way to another.
    pub fn towards(&self, other: &Self, part: f64) -> Self {
        let between = |field| {
            let (from, to) = (self.terms(field), other.terms(field));
            std::array::from_fn(|term| from[term] + part * (to[term] - from[term]))
        };
        Self((0..self.0.len().max(other.0.len())).map(between).collect())
    }

    /// What changes a line of cells along the field's last axis, from the index `first` on.
    pub(super) fn of_field(
        &self,
        field: FieldId,
        schema: &Schema,
        moments: Moments,
    ) -> impl Fn(&GridIndex, usize, &mut [f64]) {
        let [stretch, offset, tilts @ ..] = self.terms(field);
        let (mut shift, mut slopes) = (moments.spread * offset, [0.0; MOST_AXES]);
        let axes = &schema.fields[field].axes;
        for &axis in axes {
            let indices = schema.axes[axis].predicted();
            slopes[axis] = 2.0 * moments.spread * tilts[axis] / indices.len() as f64;
            shift -= slopes[axis] * (indices.start as f64).midpoint(indices.end as f64 - 1.0);
        }
        let last_slope = axes.last().map_or(0.0, |&last| slopes[last]);
        move |line, first, values| {
            let tilts = slopes.iter().zip(line).map(|(slope, &index)| slope * index as f64);
            let shift = shift + tilts.sum::<f64>();
            for (index, value) in (first..).zip(values) {
                *value += stretch * (*value - moments.mean) + shift + last_slope * index as f64;
            }
        }
    }

    fn terms(&self, field: FieldId) -> WarpTerms {
        self.0.get(field).copied().unwrap_or_default()
    }
}
