//! The experiment: a round dam, somewhere in a square tank of still water, vanishes at time zero.

use std::ops::Range;

use ndarray::{Array2, Array4, ArrayView4, s};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::solver::{Scheme, Tank};

/// The tank reaches this many metres from its centre to each wall.
pub(super) const HALF_WIDTH: f64 = 2.5;
/// Cells along each side of the reference grid.
pub(super) const CELLS: usize = 40;
/// Seconds from the break to the last frame.
pub(super) const HORIZON: f64 = 0.3;
/// Evenly spaced frames, the initial state among them.
pub(super) const FRAMES: usize = 4;

// These four are in metres.
const RESTING_DEPTH: f64 = 1.0;
const CENTRE: Range<f64> = -1.0..1.0;
const RADIUS: Range<f64> = 0.6..0.9;
const DEPTH: Range<f64> = 1.8..2.2;

/// Water depths in metres, indexed by sample, frame, x and y.
pub(super) type Depths = Array4<f32>;

/// The frames that a method must predict: all but the initial state.
pub(super) fn predicted_frames(depths: ArrayView4<'_, f32>) -> ArrayView4<'_, f32> {
    depths.slice_move(s![.., 1.., .., ..])
}

/// A round dam and the depth of the water it holds, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dam {
    pub x: f64,
    pub y: f64,
    pub radius: f64,
    pub depth: f64,
}

impl Dam {
    pub fn draw(rng: &mut impl Rng) -> Self {
        let [x, y, radius, depth] =
            [CENTRE, CENTRE, RADIUS, DEPTH].map(|range| rng.random_range(range));
        Self { x, y, radius, depth }
    }

    /// The four numbers that fix the dam, each scaled to [-1, 1].
    pub fn scaled(&self) -> [f64; 4] {
        [(self.x, CENTRE), (self.y, CENTRE), (self.radius, RADIUS), (self.depth, DEPTH)]
            .map(|(value, range)| 2.0 * (value - range.start) / (range.end - range.start) - 1.0)
    }

    /// The initial depth on a grid of `cells` by `cells`.
    pub fn initial_depth(&self, cells: usize) -> Array2<f64> {
        let spacing = spacing(cells);
        let centre = |index: usize| (index as f64 + 0.5) * spacing - HALF_WIDTH;
        Array2::from_shape_fn((cells, cells), |(i, j)| {
            // A cell that the dam cuts is partly filled, so every grid holds nearly the same water.
            let distance = (centre(i) - self.x).hypot(centre(j) - self.y);
            let inside = (0.5 + (self.radius - distance) / spacing).clamp(0.0, 1.0);
            RESTING_DEPTH + inside * (self.depth - RESTING_DEPTH)
        })
    }
}

fn spacing(cells: usize) -> f64 {
    2.0 * HALF_WIDTH / cells as f64
}

/// Breaks each dam on a grid of `cells` by `cells` and records every frame.
pub(super) fn simulate(dams: &[Dam], cells: usize, scheme: Scheme) -> Depths {
    let mut depths = Depths::zeros((dams.len(), FRAMES, cells, cells));
    let trajectories: Vec<_> = depths.outer_iter_mut().collect();
    trajectories.into_par_iter().zip(dams).for_each(|(mut trajectory, dam)| {
        let mut tank = Tank::still(&dam.initial_depth(cells), spacing(cells), scheme);
        for (index, mut frame) in trajectory.outer_iter_mut().enumerate() {
            tank.advance_to(HORIZON * index as f64 / (FRAMES - 1) as f64);
            frame.assign(&tank.depth().mapv(|depth| depth as f32));
        }
    });
    depths
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn a_dam_holds_the_volume_of_its_cylinder() {
        let dam = Dam { x: 0.3, y: -0.7, radius: 0.8, depth: 2.0 };
        for cells in [CELLS, CELLS / 2] {
            let held = (dam.initial_depth(cells) - RESTING_DEPTH).sum() * spacing(cells).powi(2);
            assert!((held / (PI * 0.8 * 0.8) - 1.0).abs() < 0.02, "{held} on {cells} cells");
        }
    }
}
