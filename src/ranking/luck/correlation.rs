//! Radii that come from the same calibration groups are lucky or unlucky together.
//!
//! Each gets a standard normal deviate. Two of one method are as correlated as their profiles.
//! Between methods, that is multiplied by the correlation of the methods' mean profiles: a likeness
//! that is only chance would otherwise narrow their difference. Equal scores get equal deviates.

use std::collections::HashMap;

use common::random::Stream;
use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, Normal};

/// A variance below this is rounding.
const NEGLIGIBLE: f64 = 1e-9;

pub(super) struct RadiusCorrelation {
    /// The rows of the correlations' Cholesky factor, with no column for a radius that earlier
    /// ones determine.
    factor: Vec<Vec<f64>>,
}

impl RadiusCorrelation {
    /// Takes each radius's method and profile.
    pub fn new(radii: &[(usize, &[f64])]) -> Self {
        let profiles = radii.iter().map(|(_, profile)| standardised(profile)).collect_vec();
        let methods = radii.iter().map(|&(method, _)| method).collect_vec();
        let likeness = likeness_of_methods(&methods, &profiles);
        let correlation = |a: usize, b: usize| {
            dot(&profiles[a], &profiles[b]) * likeness[&(methods[a], methods[b])]
        };
        Self { factor: cholesky(radii.len(), correlation) }
    }

    /// Draws a deviate for each radius.
    pub fn deviates(&self, stream: &mut Stream) -> impl Iterator<Item = f64> + use<'_> {
        let columns = self.factor.last().map_or(0, Vec::len);
        let independent = (0..columns).map(|_| normal(stream)).collect_vec();
        self.factor.iter().map(move |row| dot(row, &independent))
    }
}

fn likeness_of_methods(methods: &[usize], profiles: &[Vec<f64>]) -> HashMap<(usize, usize), f64> {
    let mut sums: HashMap<usize, Vec<f64>> = HashMap::new();
    for (&method, profile) in methods.iter().zip(profiles) {
        let sum = sums.entry(method).or_insert_with(|| vec![0.0; profile.len()]);
        sum.iter_mut().zip(profile).for_each(|(sum, place)| *sum += place);
    }
    let means = sums.into_iter().map(|(method, sum)| (method, standardised(&sum))).collect_vec();
    let pairs = means.iter().cartesian_product(&means);
    pairs.map(|((a, of_a), (b, of_b))| ((*a, *b), dot(of_a, of_b))).collect()
}

/// A profile with mean 0 and length 1, so that a dot product is a correlation. A flat profile stays flat, and
/// so is like other flat ones alone.
fn standardised(profile: &[f64]) -> Vec<f64> {
    let groups = profile.len() as f64;
    let mean = profile.iter().sum::<f64>() / groups;
    let squares: f64 = profile.iter().map(|place| (place - mean).powi(2)).sum();
    if squares < NEGLIGIBLE {
        return vec![groups.sqrt().recip(); profile.len()];
    }
    profile.iter().map(|place| (place - mean) / squares.sqrt()).collect()
}

/// Copies make the matrix singular, which nalgebra's Cholesky refuses.
fn cholesky(size: usize, correlation: impl Fn(usize, usize) -> f64) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = vec![];
    // The rows that began a column.
    let mut pivots: Vec<usize> = vec![];
    for index in 0..size {
        let mut row = vec![];
        for (column, &pivot) in pivots.iter().enumerate() {
            row.push((correlation(index, pivot) - dot(&row, &rows[pivot])) / rows[pivot][column]);
        }
        let unexplained = 1.0 - dot(&row, &row);
        if unexplained > NEGLIGIBLE {
            row.push(unexplained.sqrt());
            pivots.push(index);
        }
        rows.push(row);
    }
    rows
}

/// The sum stops at the end of the shorter vector.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normal(stream: &mut Stream) -> f64 {
    const POINTS: usize = 1 << 24;
    Normal::standard().inverse_cdf((stream.below(POINTS) as f64 + 0.5) / POINTS as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The two profiles have a correlation of 1/2.
    #[test]
    fn deviates_are_as_correlated_as_their_profiles_and_less_between_methods() {
        const ROUNDS: usize = 40_000;
        let (a, b) = ([1.0, 0.0, -1.0], [0.0, 1.0, -1.0]);
        for (second_method, expected) in [(0, 0.5), (1, 0.25)] {
            let correlation = RadiusCorrelation::new(&[(0, &a), (0, &a), (second_method, &b)]);
            let mut stream = Stream::new(0, 0);
            let (mut square, mut product) = (0.0, 0.0);
            for _ in 0..ROUNDS {
                let [a, copy, b] = correlation.deviates(&mut stream).collect_array().unwrap();
                assert!((a - copy).abs() < 1e-12);
                square += b * b / ROUNDS as f64;
                product += a * b / ROUNDS as f64;
            }
            // Four standard errors.
            assert!((square - 1.0).abs() < 0.03, "{square}");
            assert!((product - expected).abs() < 0.023, "{product}");
        }
    }
}
