//! How often the winner sets of S leave a method out, over many simulated studies.
//!
//! A truth is N(0, 1), an error is 0.25 times a draw from some law, and the focal set is [-1, 1].

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Laplace, Normal, StudentsT};

use super::study::{Object, Study};
use crate::support::dice::Dice;

#[derive(Clone, Copy, Debug)]
pub enum Law {
    Normal,
    Laplace,
    Student3,
    Student2,
    /// With a random sign.
    Lognormal,
    /// Normal, rounded to a whole number.
    Rounded,
    /// 0, but ±2 one time in twenty.
    Rare,
}

impl Law {
    /// From a standard normal deviate, so that errors of any law can be correlated.
    fn error(self, deviate: f64) -> f64 {
        let beyond = Normal::standard().cdf(-deviate.abs());
        let size = match self {
            Self::Normal => deviate.abs(),
            Self::Laplace => -Laplace::new(0.0, 0.5_f64.sqrt()).unwrap().inverse_cdf(beyond),
            Self::Student3 => -StudentsT::new(0.0, 1.0, 3.0).unwrap().inverse_cdf(beyond),
            Self::Student2 => -StudentsT::new(0.0, 1.0, 2.0).unwrap().inverse_cdf(beyond),
            Self::Lognormal => (-Normal::standard().inverse_cdf(2.0 * beyond) - 1.0).exp(),
            Self::Rounded => deviate.abs().round(),
            Self::Rare => 2.0 * f64::from(2.0 * beyond < 0.05),
        };
        0.25 * size.copysign(deviate)
    }
}

#[derive(Clone, Copy)]
pub struct Design {
    pub methods: usize,
    pub seeds: usize,
    pub families: usize,
    pub lineages: usize,
    pub calibration: usize,
    pub evaluation: usize,
    pub law: Law,
    /// Between the deviates of any two runs, and at least that between two seeds of one method.
    pub correlation: f64,
    pub seed_correlation: f64,
    /// The last method's errors are this many times the others'.
    pub ratio: f64,
}

pub const SIX_EQUAL: Design = Design {
    methods: 6,
    seeds: 1,
    families: 1,
    lineages: 1,
    calibration: 19,
    evaluation: 200,
    law: Law::Normal,
    correlation: 0.0,
    seed_correlation: 0.0,
    ratio: 1.0,
};
const ONE_WORSE: Design = Design { methods: 2, calibration: 199, ratio: 1.5, ..SIX_EQUAL };

impl Design {
    pub fn study(&self, seed: u64) -> Study {
        let mut dice = Dice::new(seed);
        let names = (0..self.families).cartesian_product(0..self.lineages);
        let objects = names.map(|(f, l)| self.object(format!("f{f}.l{l}"), &mut dice));
        Study::new(self.calibration, objects.collect())
    }

    fn object(&self, name: String, dice: &mut Dice) -> Object {
        let mut normals = || {
            let normal = |_| Normal::standard().inverse_cdf(dice.between(0.0, 1.0));
            (0..self.calibration + self.evaluation).map(normal).collect_vec()
        };
        let (truths, of_all) = (normals(), normals());
        let within = self.seed_correlation.max(self.correlation);
        let [all, method, run] =
            [self.correlation, within - self.correlation, 1.0 - within].map(f64::sqrt);
        let mut errors = vec![vec![]; self.methods];
        for (index, seeds) in errors.iter_mut().enumerate() {
            let ratio = if index + 1 == self.methods { self.ratio } else { 1.0 };
            let of_method = normals();
            for _ in 0..self.seeds {
                let error = |(a, b, c): (&f64, &f64, f64)| {
                    ratio * self.law.error(all * a + method * b + run * c)
                };
                seeds.push(itertools::izip!(&of_all, &of_method, normals()).map(error).collect());
            }
        }
        Object { name, truths, errors }
    }

    /// With fixed radii and recalibrated, the share of studies that leave out the worse method, or
    /// any if all are equal. Only groups and seeds are resampled, which hides the least.
    fn exclusions(&self, studies: u64) -> [f64; 2] {
        let excludes = |winners: &Value| {
            let winners = winners.as_array().unwrap();
            match self.ratio == 1.0 {
                true => winners.len() < self.methods,
                false => !winners.contains(&json!(format!("m{}", self.methods - 1))),
            }
        };
        let outcome = |seed: u64| {
            let bootstrap = format!("draws = 1000\nseed = {seed}\nresample = 'groups'");
            let (board, _) = Study { bootstrap, ..self.study(seed) }.run();
            ["s_winners", "s_winners_recalibrated"].map(|key| excludes(&board[key]))
        };
        let outcomes: Vec<_> = (0..studies).into_par_iter().map(outcome).collect();
        [0, 1].map(|set| {
            outcomes.iter().filter(|outcome| outcome[set]).count() as f64 / studies as f64
        })
    }
}

#[test]
fn equal_methods_are_seldom_separated() {
    let [fixed, recalibrated] = SIX_EQUAL.exclusions(40);
    assert!(fixed > 0.8 && recalibrated <= 0.08, "{fixed}, {recalibrated}");
}

/// With so many studies a true rate of 7% would pass, and one of 16% fail, over 95 times in 100.
/// A ladder that ignored the observed scores would have about that higher rate under both laws.
#[test]
fn heavy_tails_and_ties_seldom_separate_equal_methods() {
    for (law, studies) in [(Law::Student3, 400), (Law::Rounded, 200)] {
        let [fixed, recalibrated] = Design { law, ..SIX_EQUAL }.exclusions(studies);
        assert!(fixed > 0.8 && recalibrated <= 0.11, "{law:?}: {fixed}, {recalibrated}");
    }
}

/// A true rate of 80% would pass 99 times in 100, and one of 50% fail 97 times.
#[test]
fn a_worse_method_is_mostly_excluded() {
    let [_, recalibrated] = ONE_WORSE.exclusions(50);
    assert!(recalibrated >= 0.66, "{recalibrated}");
}

/// The table in docs/method.md.
#[test]
#[ignore = "takes minutes"]
fn the_full_simulation_meets_its_targets() {
    const STUDIES: u64 = 400;
    let with = |law, calibration| Design { law, calibration, ..SIX_EQUAL };
    let several = Design { seeds: 3, seed_correlation: 0.9, lineages: 3, ..SIX_EQUAL };
    let (rare, heavy, mostly, any) = (0.0..=0.08, 0.0..=0.15, 0.75..=1.0, 0.0..=1.0);
    let rows = [
        ("six equal", SIX_EQUAL, &rare),
        ("two equal", Design { methods: 2, ..SIX_EQUAL }, &rare),
        ("39 groups", with(Law::Normal, 39), &rare),
        ("99 groups", with(Law::Normal, 99), &rare),
        ("correlation 0.8", Design { correlation: 0.8, ..SIX_EQUAL }, &rare),
        ("correlation 0.97", Design { correlation: 0.97, ..SIX_EQUAL }, &rare),
        ("3 lineages, 3 seeds", several, &rare),
        ("rounded", with(Law::Rounded, 19), &rare),
        ("rare", with(Law::Rare, 19), &rare),
        ("Laplace", with(Law::Laplace, 19), &rare),
        ("lognormal", with(Law::Lognormal, 19), &heavy),
        ("t2", with(Law::Student2, 19), &heavy),
        ("t3", with(Law::Student3, 19), &heavy),
        ("t3, 39 groups", with(Law::Student3, 39), &heavy),
        ("t3, 99 groups", with(Law::Student3, 99), &heavy),
        ("1.5 times, of two", ONE_WORSE, &mostly),
        ("1.5 times, of six", Design { methods: 6, ..ONE_WORSE }, &mostly),
        ("1.5 times, correlation 0.8", Design { correlation: 0.8, ..ONE_WORSE }, &mostly),
        ("1.5 times, 19 groups", Design { calibration: 19, ..ONE_WORSE }, &any),
        ("3 times, 19 groups", Design { calibration: 19, ratio: 3.0, ..ONE_WORSE }, &any),
    ];
    let mut missed = vec![];
    println!("{:28}{:>8}{:>14}", "excluded, in %", "fixed", "recalibrated");
    for (name, design, target) in rows {
        let [fixed, recalibrated] = design.exclusions(STUDIES);
        println!("{name:28}{:8.1}{:14.1}", 100.0 * fixed, 100.0 * recalibrated);
        missed.extend((!target.contains(&recalibrated)).then_some(name));
    }
    assert!(missed.is_empty(), "{missed:?}");
}
