//! Stand-ins on the ranked samples: constant guesses, and the methods' own, corrupted.

use common::ReadError;
use engine::{BadSample, Evaluator, MeasurementTable, MemoryBudget, Shared, Source};
use itertools::Itertools;
use lang::plan::Plan;
use serde::{Deserialize, Serialize};

use super::forge::{Forgery, Noise, Recipe, Shelf, Warp};
use super::stock::Stock;
use crate::study::Role;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Corruption {
    /// Noise as large as the field's spread is added to every cell.
    Noisy,
    /// Half the spread is added everywhere.
    Shifted,
    /// Every value moves half way to the field's mean.
    Damped,
}

impl Corruption {
    pub const ALL: [Corruption; 3] = [Self::Noisy, Self::Shifted, Self::Damped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Noisy => "noisy",
            Self::Shifted => "shifted",
            Self::Damped => "damped",
        }
    }

    fn recipe(self, sample: usize, fields: usize) -> Recipe {
        let copy = Recipe::copy_of(sample);
        match self {
            Self::Noisy => Recipe { noise: Noise::Loud(sample as u64), ..copy },
            Self::Shifted => Recipe { warp: Warp::even(fields, 0.0, 0.5), ..copy },
            Self::Damped => Recipe { warp: Warp::even(fields, -0.5, 0.0), ..copy },
        }
    }
}

impl Stock<'_> {
    /// The null artifact's rows for the calibration and evaluation samples.
    pub fn null_table(&self) -> Result<MeasurementTable, BadSample> {
        self.constant_table(&Recipe::default())
    }

    /// The same for the artifact that answers every sample with the most typical source. It shows
    /// what a constant guess can get where a flat field, as for a fraction, is a poor one.
    pub fn typical_table(&self) -> Result<Option<MeasurementTable>, BadSample> {
        self.most_typical().map(|source| self.constant_table(&Recipe::copy_of(source))).transpose()
    }

    fn constant_table(&self, recipe: &Recipe) -> Result<MeasurementTable, BadSample> {
        let table = self.measure_ranked(vec![Ok(&self.forge(|_| recipe.clone()))])?.remove(0);
        self.reference.clear();
        Ok(table)
    }

    /// The source whose coordinates lie closest to the middle of the others', by rank.
    fn most_typical(&self) -> Option<usize> {
        let imbalance = |source: usize, claim: usize| {
            let truth = |source: usize| self.truths.column(claim).truth(source);
            let sides = self.sources.iter().map(|&other| truth(other).total_cmp(&truth(source)));
            sides.map(|side| side as i64).sum::<i64>().pow(2)
        };
        let claims = 0..self.subject.object.applicable().count();
        let oddness =
            |&source: &usize| claims.clone().map(|claim| imbalance(source, claim)).sum::<i64>();
        self.sources.iter().copied().min_by_key(oddness)
    }

    /// The same for each corruption of one run's artifact.
    pub fn corrupted_tables(
        &self,
        artifact: Result<&dyn Source, ReadError>,
    ) -> Result<Vec<MeasurementTable>, BadSample> {
        let shelf = match artifact {
            Ok(source) => Shelf::new(&self.subject.object.schema, source),
            Err(fault) => return self.measure_ranked(vec![Err(fault); Corruption::ALL.len()]),
        };
        let forgeries = Corruption::ALL.map(|corruption| Forgery {
            shelf: &shelf,
            moments: &self.moments,
            recipe_of: move |sample| corruption.recipe(sample, self.moments.len()),
        });
        self.measure_ranked(forgeries.iter().map(|forgery| Ok(forgery as &dyn Source)).collect())
    }

    fn measure_ranked(
        &self,
        artifacts: Vec<Result<&dyn Source, ReadError>>,
    ) -> Result<Vec<MeasurementTable>, BadSample> {
        let subject = self.subject;
        let samples =
            Role::JUDGED.iter().flat_map(|&role| subject.samples.positions(role)).sorted();
        let plan = Plan::of_object(&subject.object);
        let shared = Shared { reference: None, inputs: Some(self.inputs) };
        let evaluator = Evaluator::new(&plan, MemoryBudget::default(), shared, artifacts);
        Ok(evaluator.tables(samples.as_slice(), false, subject.reference.ids.len())?.1)
    }
}
