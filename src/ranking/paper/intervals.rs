//! Draws to simultaneous intervals and winner sets.

use itertools::Itertools;
use lang::contract::quantile;
use rayon::prelude::*;

use super::bootstrap;
use crate::ranking::panel::OutcomePanel;
use crate::ranking::standing::{Endpoint, Lead, Standing, rounding};
use crate::study::Bootstrap;

const CONFIDENCE: f64 = 0.95;

pub(in crate::ranking) struct Draws {
    /// The endpoints of each method in turn.
    estimates: Vec<f64>,
    /// The same for each draw.
    draws: Vec<f64>,
}

/// One method's estimate, and how far each draw fell from it.
struct Deviations {
    estimate: f64,
    errors: Vec<f64>,
}

impl Draws {
    pub fn new(panel: &OutcomePanel, settings: Bootstrap) -> Self {
        Self { estimates: bootstrap::estimate(panel), draws: bootstrap::draw(panel, settings) }
    }

    fn deviations(&self, endpoint: Endpoint, method: usize) -> Deviations {
        let column = Endpoint::COUNT * method + endpoint as usize;
        let errors = self
            .draws
            .chunks(self.estimates.len())
            .map(|draw| draw[column] - self.estimates[column]);
        Deviations { estimate: self.estimates[column], errors: errors.collect() }
    }

    pub fn lead(&self, endpoint: Endpoint, pair: [usize; 2]) -> Lead {
        let [a, b] = pair.map(|method| self.deviations(endpoint, method));
        Lead::around(a.estimate - b.estimate, half_widths(&[[&a, &b]])[0])
    }

    pub fn standings(&self, endpoint: Endpoint, methods: &[usize]) -> Vec<Standing> {
        let all = methods.iter().map(|&method| self.deviations(endpoint, method)).collect_vec();
        // A method's own interval is that of its difference from zero.
        let zero = Deviations {
            estimate: 0.0,
            errors: vec![0.0; self.draws.len() / self.estimates.len()],
        };
        let pairs = (0..all.len()).array_combinations().collect_vec();
        let (widths, lead_widths) = rayon::join(
            || half_widths(&all.iter().map(|series| [series, &zero]).collect_vec()),
            || half_widths(&pairs.iter().map(|&[a, b]| [&all[a], &all[b]]).collect_vec()),
        );
        let estimates = all.iter().map(|series| series.estimate).zip(widths).collect_vec();
        let mut standings = Standing::of_all(endpoint, &estimates);
        for ([a, b], width) in pairs.into_iter().zip(lead_widths) {
            let lead = all[a].estimate - all[b].estimate;
            standings[if lead > 0.0 { b } else { a }].wins &=
                lead.abs() - width <= rounding(all[a].estimate, all[b].estimate);
        }
        standings
    }
}

/// c·sd for each difference, with c the 95% quantile of the largest standardised deviation.
fn half_widths(differences: &[[&Deviations; 2]]) -> Vec<f64> {
    let deviations: Vec<_> = differences.par_iter().map(|&pair| deviation(pair)).collect();
    let mut largest = vec![0.0_f64; differences.first().map_or(0, |[a, _]| a.errors.len())];
    for (&pair, &sd) in differences.iter().zip(&deviations).filter(|&(_, &sd)| sd != 0.0) {
        for (largest, error) in largest.iter_mut().zip(errors(pair)) {
            *largest = largest.max(error.abs() / sd);
        }
    }
    let c = quantile(largest.into_iter().map(|largest| (largest, 1.0)), CONFIDENCE);
    deviations.into_iter().map(|sd| c * sd).collect()
}

/// How far each draw's difference fell from the estimated one.
fn errors([a, b]: [&Deviations; 2]) -> impl Iterator<Item = f64> {
    a.errors.iter().zip(&b.errors).map(|(a, b)| a - b)
}

/// The sd of a difference over the draws, or 0 if it is only rounding.
fn deviation(pair: [&Deviations; 2]) -> f64 {
    let draws = pair[0].errors.len() as f64;
    // The squares of a diverged model's errors could overflow, hence the scale.
    let (sum, scale) = errors(pair).fold((0.0, 1.0), |(sum, scale), error| {
        (sum + error, if error.abs() > scale { error.abs() } else { scale })
    });
    let mean = sum / draws;
    let squares = errors(pair).map(|error| ((error - mean) / scale).powi(2));
    let sd = scale * (squares.sum::<f64>() / draws).sqrt();
    if sd <= rounding(pair[0].estimate, pair[1].estimate) { 0.0 } else { sd }
}
