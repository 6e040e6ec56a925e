//! Predicts each family from the others. Scaling and tuning, too, see only those others.

use argmin::core::Error;
use itertools::Itertools;
use rayon::prelude::*;

use super::regression::{CLASSES, LogisticRegression, Observation, Probabilities, log_loss};

/// The strongest penalty comes first, and wins a tie.
const PENALTIES: [f64; 5] = [10.0, 1.0, 0.1, 0.01, 0.001];
/// Of more families than this, several are held out at a time.
const MOST_FOLDS: usize = 12;
const MOST_TUNING_FOLDS: usize = 5;
/// A feature that varies by less than this is constant but for rounding.
const LEAST_DEVIATION: f64 = 1e-9;

pub(super) struct Example {
    pub features: Vec<f64>,
    pub class: usize,
}

/// What a model predicted for a family that it had not seen.
pub(super) struct Holdout {
    pub penalty: f64,
    /// For each of the family's examples: its class, and what was predicted.
    pub guesses: Vec<(usize, Probabilities)>,
}

impl Holdout {
    pub fn log_loss(&self) -> f64 {
        let losses = self.guesses.iter().map(|(class, guess)| log_loss(guess, *class));
        losses.sum::<f64>() / self.guesses.len() as f64
    }
}

/// `families` holds the examples of each family, of which there are at least three.
pub(super) fn hold_out_each(families: &[Vec<Example>]) -> Result<Vec<Holdout>, Error> {
    let folds = families.len().min(MOST_FOLDS);
    let without = |fold: usize| {
        let training = (0..families.len()).filter(|family| family % folds != fold);
        let training = training.map(|at| families[at].as_slice()).collect_vec();
        Predictor::fit(&training, tune(&training)?)
    };
    let predictors: Vec<_> = (0..folds).into_par_iter().map(without).collect::<Result<_, _>>()?;
    Ok(families.iter().zip(predictors.iter().cycle()).map(|(held, it)| it.predict(held)).collect())
}

/// The penalty with the least log loss over folds of whole families.
fn tune(families: &[&[Example]]) -> Result<f64, Error> {
    let folds = families.len().min(MOST_TUNING_FOLDS);
    let (mut best, mut least) = (PENALTIES[0], f64::INFINITY);
    for penalty in PENALTIES {
        let mut loss = 0.0;
        for fold in 0..folds {
            let training = (0..families.len()).filter(|family| family % folds != fold);
            let predictor =
                Predictor::fit(&training.map(|at| families[at]).collect_vec(), penalty)?;
            let held = families[fold..].iter().step_by(folds);
            loss += held.map(|family| predictor.predict(family).log_loss()).sum::<f64>();
        }
        if loss < least {
            (best, least) = (penalty, loss);
        }
    }
    Ok(best)
}

struct Predictor {
    moments: Vec<[f64; 2]>,
    penalty: f64,
    regression: LogisticRegression,
}

impl Predictor {
    fn fit(families: &[&[Example]], penalty: f64) -> Result<Self, Error> {
        let mut weighted = vec![];
        for family in families {
            let weight = 1.0 / (families.len() * family.len()) as f64;
            weighted.extend(family.iter().map(|example| (example, weight)));
        }
        let features = 0..weighted[0].0.features.len();
        let moments = features.map(|feature| moments(&weighted, feature)).collect_vec();
        let observe = |&(example, weight): &(&Example, f64)| Observation {
            features: standardise(&moments, example),
            class: example.class,
            weight,
        };
        // Half an average case of each class, so that one that these families lack stays possible.
        let prior = (0..CLASSES.len()).map(|class| Observation {
            features: vec![0.0; moments.len()],
            class,
            weight: 0.5 / weighted.len() as f64,
        });
        let observations = weighted.iter().map(observe).chain(prior).collect_vec();
        Ok(Self { regression: LogisticRegression::fit(&observations, penalty)?, moments, penalty })
    }

    fn predict(&self, family: &[Example]) -> Holdout {
        let guess = |example: &Example| {
            (example.class, self.regression.predict(&standardise(&self.moments, example)))
        };
        Holdout { penalty: self.penalty, guesses: family.iter().map(guess).collect() }
    }
}

/// The mean and the standard deviation of a feature. The weights sum to 1.
fn moments(weighted: &[(&Example, f64)], feature: usize) -> [f64; 2] {
    let values = weighted.iter().map(|(example, weight)| (example.features[feature], weight));
    let mean = values.clone().map(|(value, weight)| weight * value).sum();
    let variance: f64 = values.map(|(value, weight)| weight * f64::powi(value - mean, 2)).sum();
    [mean, variance.sqrt()]
}

/// A feature that was constant in training tells nothing, and becomes 0.
fn standardise(moments: &[[f64; 2]], example: &Example) -> Vec<f64> {
    let standardised = |(&[mean, deviation], &value): (&[f64; 2], &f64)| {
        if deviation < LEAST_DEVIATION { 0.0 } else { (value - mean) / deviation }
    };
    moments.iter().zip(&example.features).map(standardised).collect()
}

#[cfg(test)]
mod tests {
    use common::random::Stream;

    use super::{Example, hold_out_each};

    /// Four families of ten, whose class follows their first feature, with noise.
    fn families() -> Vec<Vec<Example>> {
        let mut stream = Stream::new(1, 0);
        let mut example = |_| {
            let features = vec![stream.uniform(), stream.uniform()];
            let class = (2.0 * features[0] + stream.uniform()) as usize;
            Example { features, class }
        };
        (0..4).map(|_| (0..10).map(&mut example).collect()).collect()
    }

    #[test]
    fn a_held_out_family_moves_neither_the_fit_nor_its_scaling_nor_its_penalty() {
        let mut changed = families();
        for example in &mut changed[0][1..] {
            example.class = (example.class + 1) % 3;
            example.features[0] *= 1000.0;
        }
        let [before, after] = [families(), changed].map(|all| hold_out_each(&all).unwrap());
        assert_eq!(before[0].penalty, after[0].penalty);
        assert_eq!(before[0].guesses[0], after[0].guesses[0]);
        assert_ne!(before[1].guesses[0], after[1].guesses[0]);
    }

    /// With no features to go by, the forecast is the mean of the families' shares.
    #[test]
    fn families_weigh_the_same_and_an_unseen_class_stays_possible() {
        let families = [(2, 1), (0, 97), (1, 3)].map(|(class, size)| {
            (0..size).map(|_| Example { features: vec![1.0], class }).collect()
        });
        let (_, found) = hold_out_each(&families).unwrap()[0].guesses[0];
        let expected = [0.505, 0.505, 0.005].map(|weight| weight / 1.015);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }
}
