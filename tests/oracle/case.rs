//! One generated case: a schema, samples, and claims with the oracle's values for them.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::evaluate::Evaluator;
use super::generate::Generator;
use super::number::Number;
use super::schema::{Options, Sample, Schema, Values};
use crate::support::dice::Dice;

pub struct Batch {
    pub seeds: Range<u64>,
    pub options: Options,
    pub samples: usize,
    pub claims: usize,
    pub depth: usize,
}

impl Batch {
    /// `ORACLE_ROUNDS=50 cargo test --test oracle` searches fifty times as many seeds.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        let rounds = std::env::var("ORACLE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
        let seeds = (0..rounds).cartesian_product(self.seeds.clone());
        seeds.map(|(round, seed): (u64, u64)| Case::new(round * 1_000_000 + seed, self))
    }
}

pub struct Case {
    pub seed: u64,
    pub dice: Dice,
    pub schema: Schema,
    /// By sample. They differ in their items alone.
    pub schemas: Vec<Schema>,
    /// Whether the values are f32.
    pub single: bool,
    pub references: Vec<Sample>,
    pub predictions: Vec<Sample>,
    pub claims: Vec<Claim>,
}

pub struct Claim {
    pub coordinate: String,
    /// By sample.
    pub estimates: Vec<Number>,
    /// By sample, and only in a study.
    pub truths: Vec<Number>,
}

impl Claim {
    pub fn text(&self, name: &str) -> String {
        let rest = "focal [0, inf)\n  evidence conformal(50%)";
        format!("claim {name} {{\n  object s\n  coordinate {}\n  {rest}\n}}\n", self.coordinate)
    }
}

impl Case {
    fn new(seed: u64, batch: &Batch) -> Self {
        let mut dice = Dice::new(seed);
        let (schema, single) = (Schema::random(&mut dice, batch.options), dice.chance(0.5));
        let schemas = (0..batch.samples).map(|_| schema.for_a_sample(&mut dice)).collect_vec();
        let mut samples = || schemas.iter().map(|it| it.sample(&mut dice, single)).collect_vec();
        let (references, mut predictions) = (samples(), samples());
        predictions.iter_mut().for_each(|sample| spoil_given_frames(&schema, sample));

        let mut generator = Generator::new(&mut dice, &schema);
        let claims =
            std::iter::repeat_with(|| generator.coordinate(batch.depth)).filter_map(|expr| {
                let values = |answers: &[Sample]| -> Option<Vec<Number>> {
                    let value = |(schema, answer, reference)| {
                        Evaluator { schema, answer, reference }.coordinate(&expr)
                    };
                    itertools::izip!(&schemas, answers, &references).map(value).collect()
                };
                let truths = values(if batch.options.study { &references } else { &[] })?;
                // A reference with no finite coordinate would stop the run.
                truths.iter().all(|truth| truth.value.is_finite()).then_some(())?;
                Some(Claim {
                    coordinate: expr.text(&schema),
                    estimates: values(&predictions)?,
                    truths,
                })
            });
        let claims = claims.take(batch.claims).collect();
        Self { seed, dice, schema, schemas, single, references, predictions, claims }
    }
}

/// Nothing may read a prediction's own copy of the given frames.
fn spoil_given_frames(schema: &Schema, sample: &mut [Values]) {
    for (field, values) in schema.fields.iter().zip(sample) {
        if schema.time().is_some_and(|time| field.axes.contains(&time)) {
            let given =
                values.indexed_iter_mut().filter(|(point, _)| schema.is_given((*point).into()));
            given.for_each(|(_, value)| *value = f64::NAN);
        }
    }
}

/// What became of the generated claims, so that a test cannot pass by comparing nothing.
#[derive(Default)]
pub struct Tally {
    pub claims: usize,
    pub refusals: Vec<String>,
    finite: usize,
    not_finite: usize,
    moot: usize,
    /// One for each contract.
    mismatches: HashMap<String, String>,
}

impl Tally {
    pub fn compare(&mut self, expected: Number, reported: Option<f64>, about: impl Fn() -> String) {
        if !expected.is_telling() {
            self.moot += 1;
        } else if !expected.admits(reported) {
            self.mismatches
                .insert(about(), format!("expected {expected:?}, got {reported:?}: {}", about()));
        } else if reported.is_some() {
            self.finite += 1;
        } else {
            self.not_finite += 1;
        }
    }

    pub fn conclude(self) {
        let Self { claims, refusals, finite, not_finite, moot, mismatches } = self;
        let shortest =
            |texts: &[String]| texts.iter().sorted_by_key(|text| text.len()).take(3).join("\n\n");
        let mismatches = mismatches.into_values().collect_vec();
        let (refused, wrong) = (refusals.len(), mismatches.len());
        println!(
            "{claims} claims, {refused} refused; values: {finite} finite, {not_finite} not, {moot} moot"
        );
        println!("{}", shortest(&refusals));
        assert!(wrong == 0, "{wrong} contracts differ. The shortest:\n\n{}", shortest(&mismatches));
        assert!(refused * 100 <= claims, "more than 1% of the claims were refused");
        assert!(finite >= 3 * (not_finite + moot).max(1), "too few finite values were compared");
    }
}
