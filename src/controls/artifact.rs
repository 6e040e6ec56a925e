//! The artifacts that stand in for a method's: the oracle's, and the controls'.

use common::random::Stream;
use engine::BadSample;
use itertools::Itertools;

use super::bench::{Bench, Case};
use super::forge::{Noise, Recipe, Transplant};
use super::stock::Stock;

/// An artifact that holds nothing of the case that it answers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Control {
    Null,
    Random,
    Shuffled,
    TaskSwapped,
}

impl Control {
    pub const ALL: [Control; 4] = [Self::Null, Self::Random, Self::Shuffled, Self::TaskSwapped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Random => "random",
            Self::Shuffled => "shuffled",
            Self::TaskSwapped => "task-swapped",
        }
    }

    /// Its estimate for each case. A task swap has none without a donor.
    pub(super) fn estimates(
        self,
        bench: &Bench,
        donor: Option<&Stock>,
        cases: &[Case],
        stream: &mut Stream,
    ) -> Result<Option<Vec<Option<f64>>>, BadSample> {
        let recipes = match self {
            Self::Null => vec![Recipe::default(); cases.len()],
            Self::Random => {
                let noise = |_| Recipe { noise: Noise::Loud(stream.word()), ..Recipe::default() };
                cases.iter().map(noise).collect()
            }
            Self::Shuffled => deranged(near_exact(cases, stream), stream),
            Self::TaskSwapped => {
                return donor.map(|donor| swapped(bench, donor, cases, stream)).transpose();
            }
        };
        follow(bench, &recipes, cases).map(Some)
    }
}

/// The oracle's estimate for each case.
pub(super) fn oracle(
    bench: &Bench,
    cases: &[Case],
    stream: &mut Stream,
) -> Result<Vec<Option<f64>>, BadSample> {
    follow(bench, &near_exact(cases, stream), cases)
}

fn near_exact(cases: &[Case], stream: &mut Stream) -> Vec<Recipe> {
    cases
        .iter()
        .map(|case| Recipe { noise: Noise::Faint(stream.word()), ..case.recipe() })
        .collect()
}

/// In a random order that leaves none in its place (Sattolo's shuffle).
fn deranged(mut recipes: Vec<Recipe>, stream: &mut Stream) -> Vec<Recipe> {
    for last in (1..recipes.len()).rev() {
        recipes.swap(last, stream.below(last));
    }
    recipes
}

fn follow(
    bench: &Bench,
    recipes: &[Recipe],
    cases: &[Case],
) -> Result<Vec<Option<f64>>, BadSample> {
    bench.measure(&bench.stock.forge(|case| recipes[case].clone()), &sources(cases))
}

fn swapped(
    bench: &Bench,
    donor: &Stock,
    cases: &[Case],
    stream: &mut Stream,
) -> Result<Vec<Option<f64>>, BadSample> {
    let pick = |_| donor.sources[stream.below(donor.sources.len())];
    let transplant = Transplant {
        schema: &bench.stock.subject.object.schema,
        chunk_layout: bench.stock.reference.chunk_layout(),
        donor: &donor.reference,
        donor_moments: &donor.moments,
        samples: &cases.iter().map(pick).collect_vec(),
    };
    bench.measure(&transplant, &sources(cases))
}

fn sources(cases: &[Case]) -> Vec<usize> {
    cases.iter().map(|case| case.source).collect()
}
