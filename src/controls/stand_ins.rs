//! Stand-ins on the ranked samples: constant guesses, and the methods' artifacts once corrupted.

use std::collections::BTreeMap;

use common::ReadError;
use engine::{BadSample, Measured, MeasurementTable, Shared, Source, evaluate};
use itertools::{Itertools, izip};
use lang::plan::Plan;
use serde::{Deserialize, Serialize};

use super::gates::Gates;
use super::pool::ReferencePool;
use super::synthetic::{Noise, ReadCache, Recipe, SyntheticSource, Warp};
use crate::ranking::{Leaderboard, scopes, supports};
use crate::study::{Role, Study};
use crate::trial::{Audited, audit_all};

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

    fn recipe(self, sample: usize, fields: usize) -> Recipe {
        let copy = Recipe::copy_of(sample);
        match self {
            Self::Noisy => Recipe { noise: Noise::Loud(sample as u64), ..copy },
            Self::Shifted => Recipe { warp: Warp::even(fields, 0.0, 0.5), ..copy },
            Self::Damped => Recipe { warp: Warp::even(fields, -0.5, 0.0), ..copy },
        }
    }
}

/// One leaderboard's gates, and its support under the stand-ins.
#[derive(Serialize, Deserialize)]
pub(crate) struct BoardControls {
    pub name: String,
    pub null_s: f64,
    /// Absent if one of its objects has no sources.
    pub typical_s: Option<f64>,
    pub methods: Vec<MethodControls>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MethodControls {
    pub method: String,
    pub s: f64,
    pub corrupted_s: BTreeMap<Corruption, f64>,
    #[serde(flatten)]
    pub gates: Gates,
}

/// The rows of what is put in the place of one object's artifacts.
pub(crate) struct StandInRows {
    null: MeasurementTable,
    /// The most typical source as the answer to every sample. It shows what a constant guess can
    /// get where a flat field, as for a fraction, is a poor one.
    typical: Option<MeasurementTable>,
    /// The corrupted artifacts, by run and then by corruption.
    corrupted: Vec<Vec<MeasurementTable>>,
}

impl ReferencePool<'_> {
    /// The rows of one run's artifact under each corruption.
    pub fn corrupt(
        &self,
        artifact: Result<&dyn Source, ReadError>,
    ) -> Result<Vec<MeasurementTable>, BadSample> {
        let cache = match artifact {
            Ok(source) => ReadCache::new(&self.subject.object.schema, source),
            Err(fault) => return self.measure_ranked(vec![Err(fault); Corruption::ALL.len()]),
        };
        let corrupted = Corruption::ALL.map(|corruption| SyntheticSource {
            cache: &cache,
            moments: &self.moments,
            recipe_of: move |sample| corruption.recipe(sample, self.moments.len()),
        });
        self.measure_ranked(corrupted.iter().map(|source| Ok(source as &dyn Source)).collect())
    }

    /// Adds the constant guesses to what [`Self::corrupt`] gave for each run.
    pub fn stand_ins(
        &self,
        corrupted: Vec<Vec<MeasurementTable>>,
    ) -> Result<StandInRows, BadSample> {
        let constant = |sample: Option<usize>| {
            let source = self.synthesise(|_| Recipe { sample, ..Recipe::default() });
            let table = self.measure_ranked(vec![Ok(&source)])?.remove(0);
            self.reference.clear();
            Ok(table)
        };
        let null = constant(None)?;
        let typical = self.most_typical().map(|source| constant(Some(source))).transpose()?;
        Ok(StandInRows { null, typical, corrupted })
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

    fn measure_ranked(
        &self,
        artifacts: Vec<Result<&dyn Source, ReadError>>,
    ) -> Result<Vec<MeasurementTable>, BadSample> {
        let subject = self.subject;
        let samples =
            Role::JUDGED.iter().flat_map(|&role| subject.samples.positions(role)).sorted();
        let plan = Plan::of_object(&subject.object);
        let shared = Shared { reference: None, inputs: Some(self.inputs) };
        Ok(evaluate(&plan, shared, artifacts, samples.as_slice())?.artifacts)
    }
}

/// `measured` and `stand_ins` go by subject. `audited` and `leaderboards` are the study's results.
pub(crate) fn board_controls(
    study: &Study,
    measured: &[Measured],
    audited: &[Audited],
    leaderboards: &[Leaderboard],
    stand_ins: &[StandInRows],
) -> Vec<BoardControls> {
    let null = audit_all(study, measured, |subject, _| Some(&stand_ins[subject.id].null));
    let typical = audit_all(study, measured, |subject, _| stand_ins[subject.id].typical.as_ref());
    let corrupted = Corruption::ALL.map(|corruption| {
        audit_all(study, measured, |subject, run| {
            Some(&stand_ins[subject.id].corrupted[run.id][corruption as usize])
        })
    });
    let mut boards = vec![];
    // A stand-in has no spread, so it has no place on the native track. Shifted samples have no
    // guarantee to test.
    for (scope, board) in scopes(study).iter().zip(leaderboards) {
        if scope.is_native() || scope.shift.is_some() {
            continue;
        }
        let support = |trials: &[Audited]| supports(study, scope, trials);
        let corrupted = corrupted.each_ref().map(|trials| support(trials));
        let methods = izip!(0.., &scope.methods, &board.entries).map(|(place, &method, entry)| {
            let support = corrupted.iter().map(|supports| supports[place]);
            MethodControls {
                method: entry.method.clone(),
                s: entry.s.value,
                corrupted_s: Corruption::ALL.into_iter().zip(support).collect(),
                gates: Gates::of(method, scope, audited),
            }
        });
        let has_typical =
            scope.subjects.iter().all(|subject| stand_ins[subject.id].typical.is_some());
        // A constant guess stands in for every method alike, so the first tells its support.
        boards.push(BoardControls {
            name: board.name.clone(),
            null_s: support(&null)[0],
            typical_s: has_typical.then(|| support(&typical)[0]),
            methods: methods.collect(),
        });
    }
    boards
}
