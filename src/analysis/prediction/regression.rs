//! Weighted multinomial logistic regression with a ridge penalty.

use argmin::core::{CostFunction, Error, Executor, Gradient, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

use crate::ranking::Comparison;

/// What is predicted, in ascending order. A class is a place in this list.
pub(super) const CLASSES: [Comparison; 3] =
    [Comparison::Disjoint, Comparison::Match, Comparison::Unresolved];

/// The length of the gradient at which a fit is done.
const TOLERANCE: f64 = 1e-6;
const MOST_STEPS: u64 = 2000;
const MEMORY: usize = 20;

/// The probability of each class.
pub(super) type Probabilities = [f64; CLASSES.len()];

pub(super) struct Observation {
    pub features: Vec<f64>,
    pub class: usize,
    pub weight: f64,
}

/// For each class in turn: its intercept, and then its slopes.
pub(super) struct LogisticRegression(Vec<f64>);

impl LogisticRegression {
    /// Minimises the weighted sum of log losses plus `penalty / 2` times the squared slopes.
    pub fn fit(observations: &[Observation], penalty: f64) -> Result<Self, Error> {
        let objective = Objective { observations, penalty };
        let start = vec![0.0; CLASSES.len() * (1 + observations[0].features.len())];
        let solver =
            LBFGS::new(MoreThuenteLineSearch::new(), MEMORY).with_tolerance_grad(TOLERANCE)?;
        let search = Executor::new(objective, solver);
        let found = search.configure(|state| state.param(start).max_iters(MOST_STEPS)).run()?;
        // The solver also stops when it gives up, so its answer is checked.
        let is_minimum = |best: &&Vec<f64>| {
            let gradient = objective.gradient(best);
            gradient.is_ok_and(|gradient| gradient.iter().all(|x| x.abs() < 10.0 * TOLERANCE))
        };
        let best = found.state().get_best_param().filter(is_minimum);
        best.cloned().map(Self).ok_or_else(|| Error::msg("the optimiser did not converge"))
    }

    pub fn predict(&self, features: &[f64]) -> Probabilities {
        softmax(&self.0, features)
    }
}

/// No probability counts as 0, so the loss is finite.
pub(super) fn log_loss(probabilities: &Probabilities, class: usize) -> f64 {
    -probabilities[class].max(f64::MIN_POSITIVE).ln()
}

fn softmax(coefficients: &[f64], features: &[f64]) -> Probabilities {
    let mut logits: Probabilities = Default::default();
    for (logit, row) in logits.iter_mut().zip(coefficients.chunks(1 + features.len())) {
        *logit = row[0] + row[1..].iter().zip(features).map(|(slope, x)| slope * x).sum::<f64>();
    }
    let largest = logits.into_iter().fold(f64::NEG_INFINITY, f64::max);
    let odds = logits.map(|logit| (logit - largest).exp());
    let total: f64 = odds.iter().sum();
    odds.map(|odds| odds / total)
}

#[derive(Clone, Copy)]
struct Objective<'a> {
    observations: &'a [Observation],
    penalty: f64,
}

impl Objective<'_> {
    /// The coefficients, with 0 for each intercept.
    fn slopes(coefficients: &[f64]) -> Vec<f64> {
        let mut slopes = coefficients.to_vec();
        slopes.chunks_mut(coefficients.len() / CLASSES.len()).for_each(|row| row[0] = 0.0);
        slopes
    }
}

impl CostFunction for Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, coefficients: &Vec<f64>) -> Result<f64, Error> {
        let loss = |Observation { features, class, weight }: &Observation| {
            weight * log_loss(&softmax(coefficients, features), *class)
        };
        let squares: f64 = Self::slopes(coefficients).iter().map(|slope| slope * slope).sum();
        Ok(self.observations.iter().map(loss).sum::<f64>() + self.penalty / 2.0 * squares)
    }
}

impl Gradient for Objective<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, coefficients: &Vec<f64>) -> Result<Vec<f64>, Error> {
        let mut gradient = Self::slopes(coefficients);
        gradient.iter_mut().for_each(|slope| *slope *= self.penalty);
        for Observation { features, class, weight } in self.observations {
            let mut residuals = softmax(coefficients, features);
            residuals[*class] -= 1.0;
            for (row, residual) in gradient.chunks_mut(1 + features.len()).zip(residuals) {
                row[0] += weight * residual;
                for (slope, x) in row[1..].iter_mut().zip(features) {
                    *slope += weight * residual * x;
                }
            }
        }
        Ok(gradient)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::{LogisticRegression, Observation};

    /// The expected values are from scikit-learn 1.9.1: `LogisticRegression(C=1 / penalty,
    /// solver="newton-cg", tol=1e-14)`, fitted with these weights as `sample_weight`.
    #[test]
    fn it_agrees_with_scikit_learn() {
        let observation = |(i, class): (u32, usize)| Observation {
            features: vec![f64::from(i * 7 % 12) / 4.0 - 1.0, f64::from(i * i % 5) / 2.0 - 1.0],
            class,
            weight: f64::from(1 + i % 3) / 24.0,
        };
        let observations =
            (0..).zip([0, 1, 2, 2, 1, 0, 1, 1, 0, 2, 1, 1]).map(observation).collect_vec();
        for (penalty, features, expected) in [
            (0.1, [0.5, -1.0], [0.2422267, 0.6685690, 0.0892044]),
            (0.1, [-2.0, 1.5], [0.0438086, 0.2893605, 0.6668310]),
            (0.001, [0.5, -1.0], [0.1771964, 0.7829673, 0.0398363]),
            (0.001, [-2.0, 1.5], [0.0066995, 0.1395349, 0.8537656]),
        ] {
            let found = LogisticRegression::fit(&observations, penalty).unwrap().predict(&features);
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
        }
    }
}
