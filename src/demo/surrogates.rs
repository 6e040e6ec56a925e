//! The methods under study. Each returns the predicted frames on the reference grid, and none is
//! handed a reference outside the fit role.

use std::f64::consts::TAU;

use nalgebra::DMatrix;
use ndarray::ArrayView4;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dam::{CELLS, Dam, Depths, FRAMES, predicted_frames, simulate};
use super::regression::{PrincipalComponents, predict};
use super::solver::Scheme;

/// Reference cells along each side of a coarse cell.
const COARSENING: usize = 2;
/// Principal components of the initial depth that the low-rank regression keeps.
const RANK: usize = 16;
const RANDOM_FEATURES: usize = 200;
/// The highest frequency of a random feature, in radians per half range of a dam's parameter.
const BANDWIDTH: f64 = 1.5;

/// All that a regression may learn from.
pub(super) struct FitRole<'a> {
    dams: &'a [Dam],
    /// One row per dam: its predicted frames, flattened.
    targets: DMatrix<f64>,
}

impl<'a> FitRole<'a> {
    pub fn new(dams: &'a [Dam], reference: ArrayView4<'_, f32>) -> Self {
        let depths = predicted_frames(reference).into_iter().map(|&depth| f64::from(depth));
        let targets = DMatrix::from_row_iterator(dams.len(), (FRAMES - 1) * CELLS * CELLS, depths);
        Self { dams, targets }
    }

    /// Regresses the depth in every cell and frame on `features`, then predicts for `dams`.
    fn regress(&self, features: impl Fn(&[Dam]) -> DMatrix<f64>, dams: &[Dam]) -> Depths {
        let rows = predict(&features(self.dams), &self.targets, &features(dams));
        Depths::from_shape_fn((dams.len(), FRAMES - 1, CELLS, CELLS), |(sample, frame, i, j)| {
            rows[(sample, (frame * CELLS + i) * CELLS + j)] as f32
        })
    }
}

/// The reference scheme on a coarser grid. Each coarse cell fills the fine cells it covers, which
/// neither adds nor loses water.
pub(super) fn coarse_grid(dams: &[Dam]) -> Depths {
    let coarse = simulate(dams, CELLS / COARSENING, Scheme::Second);
    let coarse = predicted_frames(coarse.view());
    Depths::from_shape_fn((dams.len(), FRAMES - 1, CELLS, CELLS), |(sample, frame, i, j)| {
        coarse[[sample, frame, i / COARSENING, j / COARSENING]]
    })
}

/// The reference grid, with no slopes inside the cells.
pub(super) fn first_order(dams: &[Dam]) -> Depths {
    predicted_frames(simulate(dams, CELLS, Scheme::First).view()).as_standard_layout().into_owned()
}

/// A linear map from the leading principal components of the initial depth.
pub(super) fn low_rank(fit: &FitRole, dams: &[Dam]) -> Depths {
    let initial_depths = |dams: &[Dam]| {
        let depths = dams.iter().flat_map(|dam| dam.initial_depth(CELLS));
        DMatrix::from_row_iterator(dams.len(), CELLS * CELLS, depths)
    };
    let components = PrincipalComponents::fit(&initial_depths(fit.dams), RANK);
    fit.regress(|dams| components.project(&initial_depths(dams)), dams)
}

/// A linear map from random Fourier features of the dam's centre, radius and depth.
pub(super) fn random_features(fit: &FitRole, dams: &[Dam], seed: u64) -> Depths {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    // The same seed also draws the dams; a stream of its own keeps the two independent.
    rng.set_stream(1);
    let waves: Vec<([f64; 4], f64)> = (0..RANDOM_FEATURES)
        .map(|_| {
            let frequencies = std::array::from_fn(|_| rng.random_range(-BANDWIDTH..BANDWIDTH));
            (frequencies, rng.random_range(0.0..TAU))
        })
        .collect();
    let features = |dams: &[Dam]| {
        DMatrix::from_fn(dams.len(), waves.len(), |sample, feature| {
            let (frequencies, phase) = waves[feature];
            let angle: f64 =
                dams[sample].scaled().iter().zip(frequencies).map(|(x, k)| x * k).sum();
            (angle + phase).cos()
        })
    };
    fit.regress(features, dams)
}
