//! The shallow-water equations over a flat, wet bed between reflecting walls, by finite volumes:
//! MUSCL-Hancock with Rusanov's flux, one axis at a time.

use std::ops::{Add, Mul, Sub};

use ndarray::{Array2, Axis};

/// The acceleration of gravity, in m/s².
const GRAVITY: f64 = 9.81;
/// The share of a cell that the fastest wave may cross in a step. Each sweep is stable up to 1;
/// the rest is room for the water to speed up between the two sweeps.
const COURANT: f64 = 0.8;

/// How the water is taken to vary inside a cell.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scheme {
    /// It is constant, which smears a bore over many cells.
    First,
    /// It follows a limited slope.
    Second,
}

/// A rectangular tank of square cells, indexed by x and y.
pub(super) struct Tank {
    cells: Array2<Water>,
    spacing: f64,
    scheme: Scheme,
    time: f64,
    axes: [Axis; 2],
}

impl Tank {
    /// Motionless water of the given positive depth, at time zero.
    pub fn still(depth: &Array2<f64>, spacing: f64, scheme: Scheme) -> Self {
        let cells = depth.mapv(|depth| Water { depth, ..Water::default() });
        Self { cells, spacing, scheme, time: 0.0, axes: [Axis(0), Axis(1)] }
    }

    pub fn depth(&self) -> Array2<f64> {
        self.cells.mapv(|water| water.depth)
    }

    pub fn advance_to(&mut self, time: f64) {
        while self.time < time {
            let fastest = self.cells.fold(0.0, |speed, water| water.top_speed().max(speed));
            let next = time.min(self.time + COURANT * self.spacing / fastest);
            for axis in self.axes {
                self.sweep(axis, next - self.time);
            }
            // Taking turns to go first cancels the leading error of splitting by axis.
            self.axes.reverse();
            self.time = next;
        }
    }

    /// Moves water along one axis for `step` seconds.
    fn sweep(&mut self, axis: Axis, step: f64) {
        let ratio = step / self.spacing;
        let face_axis = |water: Water| if axis == Axis(0) { water } else { water.turned() };
        let (mut line, mut edges, mut fluxes) = (Vec::new(), Vec::new(), Vec::new());

        for mut lane in self.cells.lanes_mut(axis) {
            let last = lane.len() - 1;
            line.clear();
            line.push(face_axis(lane[0]).mirrored());
            line.extend(lane.iter().copied().map(face_axis));
            line.push(face_axis(lane[last]).mirrored());

            edges.clear();
            edges.extend(line.windows(3).map(|near| match self.scheme {
                Scheme::First => Edges { back: near[1], front: near[1] },
                Scheme::Second => Edges::half_a_step_on(near[0], near[1], near[2], ratio),
            }));

            fluxes.clear();
            fluxes.push(rusanov(edges[0].back.mirrored(), edges[0].back));
            fluxes.extend(edges.windows(2).map(|pair| rusanov(pair[0].front, pair[1].back)));
            fluxes.push(rusanov(edges[last].front, edges[last].front.mirrored()));

            for (cell, flux) in lane.iter_mut().zip(fluxes.windows(2)) {
                *cell = *cell + face_axis(flux[0] - flux[1]) * ratio;
            }
        }
    }
}

/// The water at the two ends of a cell.
struct Edges {
    back: Water,
    front: Water,
}

impl Edges {
    /// Hancock's predictor, where `ratio` is the time step over the cell's width.
    fn half_a_step_on(behind: Water, cell: Water, ahead: Water, ratio: f64) -> Self {
        let half_slope = (cell - behind).zip_with(ahead - cell, limited_slope) * 0.5;
        let (back, front) = (cell - half_slope, cell + half_slope);
        let change = (back.flux() - front.flux()) * (0.5 * ratio);
        Self { back: back + change, front: front + change }
    }
}

/// The monotonised central limiter, which keeps a bore from ringing.
fn limited_slope(behind: f64, ahead: f64) -> f64 {
    let central = 0.5 * (behind + ahead);
    let steepest = 2.0 * behind.abs().min(ahead.abs());
    if behind * ahead > 0.0 { central.abs().min(steepest).copysign(central) } else { 0.0 }
}

/// The flux through a face with the given water on its two sides.
fn rusanov(behind: Water, ahead: Water) -> Water {
    let speed = behind.speed().max(ahead.speed());
    (behind.flux() + ahead.flux() - (ahead - behind) * speed) * 0.5
}

/// What the equations conserve: depth, and discharge (depth times velocity) along and across an
/// axis. That axis is x in the tank, and the swept one during a sweep.
#[derive(Clone, Copy, Default)]
struct Water {
    depth: f64,
    along: f64,
    across: f64,
}

impl Water {
    fn flux(self) -> Self {
        let velocity = self.along / self.depth;
        Self {
            depth: self.along,
            along: self.along * velocity + 0.5 * GRAVITY * self.depth * self.depth,
            across: self.across * velocity,
        }
    }

    /// The speed of the fastest wave along the axis.
    fn speed(self) -> f64 {
        (self.along / self.depth).abs() + (GRAVITY * self.depth).sqrt()
    }

    /// The speed of the fastest wave along either axis.
    fn top_speed(self) -> f64 {
        self.speed().max(self.turned().speed())
    }

    /// The same water, seen along the other axis.
    fn turned(self) -> Self {
        Self { along: self.across, across: self.along, ..self }
    }

    /// The image behind a wall, which cancels all flow through it.
    fn mirrored(self) -> Self {
        Self { along: -self.along, ..self }
    }

    fn zip_with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            depth: combine(self.depth, other.depth),
            along: combine(self.along, other.along),
            across: combine(self.across, other.across),
        }
    }
}

impl Add for Water {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip_with(other, f64::add)
    }
}

impl Sub for Water {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip_with(other, f64::sub)
    }
}

impl Mul<f64> for Water {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip_with(self, |value, _| value * factor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMES: [Scheme; 2] = [Scheme::First, Scheme::Second];

    fn depth_at(time: f64, initial: &Array2<f64>, spacing: f64, scheme: Scheme) -> Array2<f64> {
        let mut tank = Tank::still(initial, spacing, scheme);
        tank.advance_to(time);
        tank.depth()
    }

    #[test]
    fn a_lake_at_rest_stays_at_rest() {
        let lake = Array2::from_elem((6, 9), 1.3);
        for scheme in SCHEMES {
            assert_eq!(depth_at(1.0, &lake, 0.1, scheme), lake);
        }
    }

    #[test]
    fn no_water_is_lost_over_many_reflections() {
        let initial =
            Array2::from_shape_fn((12, 16), |(i, j)| if i < 4 && j < 7 { 2.0 } else { 1.0 });
        for scheme in SCHEMES {
            let depth = depth_at(3.0, &initial, 0.1, scheme);
            assert!(depth[[0, 0]] < 1.5, "the water should have spread");
            assert!((depth.sum() - initial.sum()).abs() < 1e-10);
        }
    }

    /// Stoker's solution for a straight dam between depths `upstream` and 1 m. The bore and the
    /// rarefaction must give the plateau the same velocity, so choosing the plateau fixes the rest.
    #[test]
    fn a_straight_dam_gives_stokers_plateau_and_bore() {
        let plateau: f64 = 1.5;
        let bore_speed = (GRAVITY * plateau * (plateau + 1.0) / 2.0).sqrt();
        let velocity = bore_speed * (1.0 - 1.0 / plateau);
        let upstream = ((GRAVITY * plateau).sqrt() + velocity / 2.0).powi(2) / GRAVITY;

        let (spacing, time, dam) = (0.01, 0.3, 200);
        let along_x =
            Array2::from_shape_fn((2 * dam, 1), |(i, _)| if i < dam { upstream } else { 1.0 });
        for initial in [along_x.t().to_owned(), along_x] {
            for scheme in SCHEMES {
                let depth = depth_at(time, &initial, spacing, scheme).into_flat();
                assert!((depth[dam] - plateau).abs() < 2e-3, "{scheme:?}: {}", depth[dam]);

                let flooded = depth.iter().filter(|&&depth| depth > (plateau + 1.0) / 2.0).count();
                let bore = (flooded - dam) as f64 * spacing;
                assert!((bore - bore_speed * time).abs() < spacing, "{scheme:?}: {bore}");
            }
        }
    }
}
