//! How good a forecast is. Families weigh the same, and are the only independent units.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::holdout::Holdout;
use super::regression::CLASSES;
use crate::controls::Estimate;

/// Each score has its 95% interval.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ModelScores {
    pub log_loss: Estimate,
    pub balanced_accuracy: Estimate,
}

impl ModelScores {
    pub(super) fn of(forecast: &[Holdout]) -> Self {
        let estimate = |score: Scoring| jackknife(forecast.len(), |kept| score(forecast, kept));
        Self {
            log_loss: estimate(log_loss).within(0.0, f64::INFINITY),
            balanced_accuracy: estimate(balanced_accuracy).within(0.0, 1.0),
        }
    }

    /// Log loss alone decides, as it is what the models are fitted and tuned for.
    pub(super) fn is_gain(&self) -> bool {
        self.log_loss.lower > 0.0
    }

    /// How much less loss and more accuracy `forecast` has than `baseline`, paired by family.
    pub(super) fn gains(forecast: &[Holdout], baseline: &[Holdout]) -> Self {
        let lead = |score: Scoring, ahead, behind| {
            jackknife(forecast.len(), |kept| score(ahead, kept) - score(behind, kept))
        };
        Self {
            log_loss: lead(log_loss, baseline, forecast),
            balanced_accuracy: lead(balanced_accuracy, forecast, baseline).within(-1.0, 1.0),
        }
    }
}

/// A score of a forecast over the families in these places.
type Scoring = fn(&[Holdout], &[usize]) -> f64;

fn log_loss(forecast: &[Holdout], families: &[usize]) -> f64 {
    families.iter().map(|&family| forecast[family].log_loss()).sum::<f64>() / families.len() as f64
}

/// How often a class that occurs was the likeliest guess, as a mean over those classes.
fn balanced_accuracy(forecast: &[Holdout], families: &[usize]) -> f64 {
    let (mut found, mut occurred) = ([0.0; CLASSES.len()], [0.0; CLASSES.len()]);
    for &family in families {
        let guesses = &forecast[family].guesses;
        for &(class, guess) in guesses {
            let is_right = guess.into_iter().position_max_by(f64::total_cmp) == Some(class);
            occurred[class] += 1.0 / guesses.len() as f64;
            found[class] += f64::from(is_right) / guesses.len() as f64;
        }
    }
    let classes = found.into_iter().zip(occurred).filter(|&(_, occurred)| occurred > 0.0);
    let recalls = classes.map(|(found, occurred)| found / occurred).collect_vec();
    recalls.iter().sum::<f64>() / recalls.len() as f64
}

/// The jackknife's standard error with Student's quantile, which for a mean is the t interval. A
/// bootstrap of so few families would be too narrow.
fn jackknife(families: usize, statistic: impl Fn(&[usize]) -> f64) -> Estimate {
    let n = families as f64;
    let without =
        |left: usize| statistic(&(0..families).filter(|&kept| kept != left).collect_vec());
    let partial = (0..families).map(without).collect_vec();
    let centre = partial.iter().sum::<f64>() / n;
    let variance =
        (n - 1.0) / n * partial.iter().map(|value| (value - centre).powi(2)).sum::<f64>();
    let student = StudentsT::new(0.0, 1.0, n - 1.0).expect("there are several families");
    let reach = student.inverse_cdf(0.975) * variance.sqrt();
    let value = statistic(&(0..families).collect_vec());
    Estimate { value, lower: value - reach, upper: value + reach }
}
