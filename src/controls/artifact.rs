//! The artifacts that stand in for a method's: the oracle's, and the controls'.

use common::random::Stream;
use engine::{BadSample, MeasurementTable};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cases::{CaseFinder, OracleCase};
use super::pool::ReferencePool;
use super::synthetic::{DonorSource, Noise, Recipe};

/// An artifact that holds nothing of the case that it answers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Control {
    Null,
    Random,
    Shuffled,
    TaskSwapped,
}

impl Control {
    pub const ALL: [Control; 4] = [Self::Null, Self::Random, Self::Shuffled, Self::TaskSwapped];

    /// The estimate for each case. A task swap has none without a donor.
    pub(super) fn estimates(
        self,
        finder: &CaseFinder,
        donor: Option<&ReferencePool>,
        cases: &[OracleCase],
        stream: &mut Stream,
    ) -> Result<Option<MeasurementTable>, BadSample> {
        let recipes = match self {
            Self::Null => vec![Recipe::default(); cases.len()],
            Self::Random => {
                let noise = |_| Recipe { noise: Noise::Loud(stream.word()), ..Recipe::default() };
                cases.iter().map(noise).collect()
            }
            Self::Shuffled => deranged(near_exact(cases, stream), stream),
            Self::TaskSwapped => {
                return donor.map(|donor| swapped(finder, donor, cases, stream)).transpose();
            }
        };
        measure_recipes(finder, &recipes, cases).map(Some)
    }
}

/// The oracle's estimate for each case.
pub(super) fn oracle(
    finder: &CaseFinder,
    cases: &[OracleCase],
    stream: &mut Stream,
) -> Result<MeasurementTable, BadSample> {
    measure_recipes(finder, &near_exact(cases, stream), cases)
}

fn near_exact(cases: &[OracleCase], stream: &mut Stream) -> Vec<Recipe> {
    let faint = |case: &OracleCase| Recipe { noise: Noise::Faint(stream.word()), ..case.recipe() };
    cases.iter().map(faint).collect()
}

/// Puts the recipes in a random order that leaves none in its place (Sattolo's shuffle).
fn deranged(mut recipes: Vec<Recipe>, stream: &mut Stream) -> Vec<Recipe> {
    for last in (1..recipes.len()).rev() {
        recipes.swap(last, stream.below(last));
    }
    recipes
}

fn measure_recipes(
    finder: &CaseFinder,
    recipes: &[Recipe],
    cases: &[OracleCase],
) -> Result<MeasurementTable, BadSample> {
    finder.measure(&finder.pool.synthesise(|case| recipes[case].clone()), &sources(cases))
}

fn swapped(
    finder: &CaseFinder,
    donor: &ReferencePool,
    cases: &[OracleCase],
    stream: &mut Stream,
) -> Result<MeasurementTable, BadSample> {
    let pick = |_| donor.sources[stream.below(donor.sources.len())];
    let swapped = DonorSource {
        schema: &finder.pool.subject.object.schema,
        chunk_layout: finder.pool.reference.chunk_layout(),
        donor: &donor.reference,
        donor_moments: &donor.moments,
        samples: &cases.iter().map(pick).collect_vec(),
    };
    finder.measure(&swapped, &sources(cases))
}

fn sources(cases: &[OracleCase]) -> Vec<usize> {
    cases.iter().map(|case| case.source).collect()
}
