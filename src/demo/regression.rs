//! Least squares and principal components. Every matrix has one row per sample.

use nalgebra::{DMatrix, RowDVector};

/// Small enough not to bias a fit, large enough to keep redundant features from breaking it.
const RIDGE: f64 = 1e-6;

/// Fits an affine map from features to targets by least squares, and applies it to `unseen`.
pub(super) fn predict(
    features: &DMatrix<f64>,
    targets: &DMatrix<f64>,
    unseen: &DMatrix<f64>,
) -> DMatrix<f64> {
    let [design, unseen] = [features, unseen].map(|rows| rows.clone().insert_column(0, 1.0));
    let ridge = DMatrix::identity(design.ncols(), design.ncols()) * RIDGE * design.nrows() as f64;
    let normal = (design.transpose() * &design + ridge)
        .cholesky()
        .expect("the ridge makes the normal equations positive definite");
    let weights = normal.solve(&design.transpose()) * targets;
    unseen * weights
}

/// The directions in which some samples vary most.
pub(super) struct PrincipalComponents {
    mean: RowDVector<f64>,
    /// One unit column per component.
    directions: DMatrix<f64>,
}

impl PrincipalComponents {
    /// The samples must vary in at least `rank` directions.
    pub fn fit(samples: &DMatrix<f64>, rank: usize) -> Self {
        let mean = samples.row_mean();
        let centred = subtract(samples, &mean);

        // There are fewer samples than cells, so the samples' Gram matrix is the smaller problem.
        let gram = (&centred * centred.transpose()).symmetric_eigen();
        let mut largest_first: Vec<usize> = (0..samples.nrows()).collect();
        largest_first.sort_by(|&a, &b| gram.eigenvalues[b].total_cmp(&gram.eigenvalues[a]));

        let mut directions =
            centred.transpose() * gram.eigenvectors.select_columns(&largest_first[..rank]);
        for mut direction in directions.column_iter_mut() {
            direction.normalize_mut();
        }
        Self { mean, directions }
    }

    pub fn project(&self, samples: &DMatrix<f64>) -> DMatrix<f64> {
        subtract(samples, &self.mean) * &self.directions
    }
}

fn subtract(samples: &DMatrix<f64>, mean: &RowDVector<f64>) -> DMatrix<f64> {
    samples.map_with_location(|_, column, value| value - mean[column])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_recovers_an_affine_map() {
        let map = DMatrix::from_row_slice(2, 3, &[1.0, -2.0, 0.0, 0.5, 3.0, -1.0]);
        let features = DMatrix::from_row_slice(4, 2, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 2.0, 3.0]);
        let targets = (&features * &map).add_scalar(7.0);

        let unseen = DMatrix::from_row_slice(1, 2, &[-1.0, 2.0]);
        let expected = DMatrix::from_row_slice(1, 3, &[7.0, 15.0, 5.0]);
        assert!((predict(&features, &targets, &unseen) - expected).amax() < 1e-3);
    }

    #[test]
    fn the_first_component_measures_distance_along_a_line() {
        let line = DMatrix::from_row_slice(3, 2, &[1.0, 1.0, 4.0, 5.0, 7.0, 9.0]);
        let distances = PrincipalComponents::fit(&line, 1).project(&line).abs();
        assert!((distances - DMatrix::from_row_slice(3, 1, &[5.0, 0.0, 5.0])).amax() < 1e-9);
    }
}
