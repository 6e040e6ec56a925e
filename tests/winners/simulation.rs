//! How often the winner sets leave a method out, over many simulated studies run through the binary.
//!
//! A truth is N(10, 1), an error is 0.25 times a draw from some law, and the focal set is [9, 11].

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::{Value, json};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::study::{Object, Study};
use crate::support::dice::Dice;

#[derive(Clone, Copy, Debug)]
pub enum Law {
    Normal,
    Student3,
    /// Normal, rounded to a whole number.
    Rounded,
    /// 0, but ±2 one time in twenty.
    Rare,
}

impl Law {
    /// From a standard normal deviate, so that errors of any law can be correlated.
    fn error(self, deviate: f64) -> f64 {
        let beyond = || Normal::standard().cdf(-deviate.abs());
        let size = match self {
            Self::Normal => deviate.abs(),
            Self::Student3 => -StudentsT::new(0.0, 1.0, 3.0).unwrap().inverse_cdf(beyond()),
            Self::Rounded => deviate.abs().round(),
            Self::Rare => 2.0 * f64::from(2.0 * beyond() < 0.05),
        };
        0.25 * size.copysign(deviate)
    }
}

#[derive(Clone, Copy)]
pub struct Design {
    pub methods: usize,
    /// How many seeds the methods have, in turn.
    pub seeds: &'static [usize],
    /// The standard deviation of the logarithm of a seed's size of error.
    pub seed_spread: f64,
    pub families: usize,
    pub lineages: usize,
    /// The same for a method's size of error on a lineage.
    pub lineage_spread: f64,
    pub calibration: usize,
    pub evaluation: usize,
    /// The errors of a group's samples are correlated 0.5.
    pub group_size: usize,
    pub law: Law,
    /// Between the deviates of any two runs.
    pub correlation: f64,
    /// The last method's errors are this many times the others'.
    pub ratio: f64,
    pub claims: &'static [&'static str],
    pub is_native: bool,
    /// The mean in evaluation of an input x that is N(0, 1) in calibration. Errors grow as exp(x / 2).
    pub input_shift: Option<f64>,
    /// Whether all evaluation groups but the first are declared as shifted, and ranked.
    pub is_shifted: bool,
    /// If the samples are days in a row: how truths and errors correlate from one to the next.
    pub memory: Option<f64>,
    pub bootstrap: &'static str,
}

pub const SIX_EQUAL: Design = Design {
    methods: 6,
    seeds: &[1],
    seed_spread: 0.0,
    families: 1,
    lineages: 1,
    lineage_spread: 0.0,
    calibration: 19,
    evaluation: 200,
    group_size: 1,
    law: Law::Normal,
    correlation: 0.0,
    ratio: 1.0,
    claims: &["focal [9, 11]\nevidence conformal(95%)"],
    is_native: false,
    input_shift: None,
    is_shifted: false,
    memory: None,
    bootstrap: "",
};
const TWO_EQUAL: Design = Design { methods: 2, ..SIX_EQUAL };
const ONE_WORSE: Design = Design { ratio: 1.5, ..TWO_EQUAL };
const UNEVEN_SEEDS: Design = Design { seeds: &[3], seed_spread: 0.3, ..SIX_EQUAL };
const REWEIGHTED: Design = Design {
    methods: 4,
    calibration: 100,
    input_shift: Some(0.75),
    claims: &["focal [9, 11]\nevidence conformal(90%, reweight = exp(0.75 * x))"],
    ..SIX_EQUAL
};
const SERIES: Design =
    Design { memory: Some(0.95), calibration: 730, evaluation: 730, ..TWO_EQUAL };

impl Design {
    pub fn study(&self, seed: u64) -> Study {
        let mut dice = Dice::new(seed);
        let mut normal = || Normal::standard().inverse_cdf(dice.between(0.0, 1.0));
        let mut sizes = vec![];
        for method in 0..self.methods {
            let ratio = if method + 1 == self.methods { self.ratio } else { 1.0 };
            let seeds = 0..self.seeds[method % self.seeds.len()];
            sizes.push(seeds.map(|_| ratio * (self.seed_spread * normal()).exp()).collect_vec());
        }
        let names = (0..self.families).cartesian_product(0..self.lineages);
        let objects = names.map(|(f, l)| self.object(format!("f{f}.l{l}"), &sizes, &mut normal));
        let (mut objects, mut inputs) = (objects.collect_vec(), vec![]);
        if let Some(shift) = self.input_shift {
            let groups = 0..self.calibration + self.evaluation;
            inputs.extend(
                groups.map(|group| normal() + shift * f64::from(group >= self.calibration)),
            );
            for errors in objects.iter_mut().flat_map(|object| &mut object.errors).flatten() {
                errors.iter_mut().zip(&inputs).for_each(|(error, x)| *error *= (x / 2.0).exp());
            }
        }
        Study {
            inputs,
            first_shifted: self.is_shifted.then_some(self.calibration + 1),
            claims: self.claims.to_vec(),
            bootstrap: format!("draws = 1000\nseed = {seed}\n{}", self.bootstrap),
            group_size: self.group_size,
            has_intervals: self.is_native,
            is_dated: self.memory.is_some(),
            ..Study::new(self.calibration, objects)
        }
    }

    fn object(&self, name: String, sizes: &[Vec<f64>], normal: &mut impl FnMut() -> f64) -> Object {
        let factors = sizes.iter().map(|_| (self.lineage_spread * normal()).exp()).collect_vec();
        let mut deviates = || {
            let mut all = vec![];
            for _ in 0..self.calibration + self.evaluation {
                let of_group = normal();
                all.extend((0..self.group_size).map(|_| (of_group + normal()) / 2.0_f64.sqrt()));
            }
            for (at, memory) in (1..all.len()).cartesian_product(self.memory) {
                all[at] = memory * all[at - 1] + (1.0 - memory * memory).sqrt() * all[at];
            }
            all
        };
        let (truths, shared) = (deviates().iter().map(|truth| 10.0 + truth).collect(), deviates());
        let [of_all, of_run] = [self.correlation, 1.0 - self.correlation].map(f64::sqrt);
        let mut errors = vec![];
        for (seeds, factor) in sizes.iter().zip(factors) {
            let run = |size: &f64| {
                let error =
                    |(a, b): (&f64, f64)| factor * size * self.law.error(of_all * a + of_run * b);
                shared.iter().zip(deviates()).map(error).collect()
            };
            errors.push(seeds.iter().map(run).collect());
        }
        Object { name, truths, errors }
    }

    fn leaderboards(&self, studies: u64) -> Vec<Value> {
        let board = |seed: u64| {
            let lab = self.study(seed).write();
            let output = lab.claimc(&["run", "study.toml", "--out", "out", "--threads", "1"]);
            assert_eq!(output.status, 0, "{}", output.stderr);
            let at = usize::from(self.is_native || self.is_shifted);
            let mut board = lab.json("out/leaderboard.json")["leaderboards"][at].take();
            board["shift"] = output.stderr.contains("do not look like its calibration's").into();
            board
        };
        (0..studies).into_par_iter().map(board).collect()
    }

    /// By Q and by S, the share of studies that leave out the worse method, or any if all are equal.
    /// Then the share in which a guarantee is said to have failed, or a series to have shifted.
    fn rates(&self, studies: u64) -> [f64; 3] {
        let excludes = |winners: &Value| match self.ratio == 1.0 {
            true => winners.as_array().unwrap().len() < self.methods,
            false => {
                !winners.as_array().unwrap().contains(&json!(format!("m{}", self.methods - 1)))
            }
        };
        let is_alarmed = |board: &Value| {
            self.memory.is_some() && board["shift"] == true
                || board["methods"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|method| method["failed_guarantees"] != json!([]))
        };
        let boards = self.leaderboards(studies);
        let share = |holds: &dyn Fn(&Value) -> bool| {
            boards.iter().filter(|board| holds(board)).count() as f64 / studies as f64
        };
        [
            share(&|board| excludes(&board["q_winners"])),
            share(&|board| excludes(&board["s_winners"])),
            share(&is_alarmed),
        ]
    }

    /// The share of studies in which every method's interval holds its expected support, for normal
    /// errors and a radius that is the largest score.
    fn interval_coverage(&self, studies: u64) -> f64 {
        let within = |limit: f64, sd: f64| 2.0 * Normal::new(0.0, sd).unwrap().cdf(limit) - 1.0;
        let radius_within = |limit: f64| within(limit, 0.25).powi(self.calibration as i32);
        let step = |at: u32| {
            let [low, high] = [at, at + 1].map(|end| f64::from(end) / 2000.0);
            (radius_within(high) - radius_within(low))
                * within(1.0 - low.midpoint(high), 1.0_f64.hypot(0.25))
        };
        let expected: f64 = (0..2000).map(step).sum();
        let holds = |method: &Value| {
            let [lower, upper] =
                ["lower", "upper"].map(|end| method["s_recalibrated"][end].as_f64().unwrap());
            (lower..=upper).contains(&expected)
        };
        let boards = self.leaderboards(studies);
        boards.iter().filter(|board| board["methods"].as_array().unwrap().iter().all(holds)).count()
            as f64
            / studies as f64
    }
}

/// A true rate of 5% would pass 99 times in 100, and one of 25% fail 98 times.
#[test]
fn equal_methods_are_seldom_separated() {
    for design in [Design { law: Law::Student3, ..SIX_EQUAL }, UNEVEN_SEEDS, REWEIGHTED, SERIES] {
        let rates = design.rates(60);
        assert!(rates.iter().all(|&rate| rate <= 8.0 / 60.0), "{rates:?}");
    }
}

#[test]
fn the_papers_bootstrap_separates_them_nearly_always() {
    let [_, by_support, _] = Design { bootstrap: "inference = 'paper'", ..SIX_EQUAL }.rates(20);
    assert!(by_support > 0.75, "{by_support}");
}

/// A true rate of 95% would pass 99 times in 100, and one of 70% fail 94 times.
#[test]
fn a_worse_method_is_nearly_always_found() {
    let [by_accuracy, by_support, _] = ONE_WORSE.rates(40);
    assert!(by_accuracy > 0.8 && by_support > 0.8, "{by_accuracy}, {by_support}");
}

/// A true rate of 95% would pass 99 times in 100, and one of 75% fail 98 times.
#[test]
fn the_interval_holds_the_expected_support() {
    let share = Design { methods: 1, ..SIX_EQUAL }.interval_coverage(60);
    assert!(share >= 52.0 / 60.0, "{share}");
}

/// The tables in docs/ranking.md. `ONLY=series` runs the rows with that in their name.
#[test]
#[ignore = "takes minutes"]
fn the_full_simulation_meets_its_targets() {
    const STUDIES: u64 = 400;
    const STRATA: &[&str] = &["focal [9, 11]\nstratum by half\nevidence conformal(95%)"];
    const SCALE: &[&str] = &["focal [9, 11]\nevidence conformal(95%, scale = abs(g) / 10)"];
    const CONFIDENCE: &[&str] = &["focal [9, 11]\nevidence conformal(90%, confidence = 90%)"];
    const JOINT: &[&str] = &[
        "focal [9, 11]\nevidence conformal(95%, joint = both)",
        "focal (9.5, inf)\nevidence conformal(95%, joint = both)",
    ];
    const DECISION: &[&str] = &["focal [9, 11]\nevidence decision(95%)"];
    const WEIGHTED_DECISION: &[&str] =
        &["focal [9, 11]\nevidence decision(95%, reweight = exp(0.75 * x))"];
    let with = |law| Design { law, ..SIX_EQUAL };
    let four = Design { methods: 4, ..SIX_EQUAL };
    let families = |families| Design {
        families,
        lineage_spread: 0.3,
        evaluation: 50,
        bootstrap: "resample = 'families'",
        ..TWO_EQUAL
    };
    let series = |memory, days| Design {
        memory: Some(memory),
        calibration: days,
        evaluation: days,
        ..SERIES
    };
    let (rare, mostly, any) = (0.0..=0.08, 0.9..=1.0, 0.0..=1.0);
    let rows = [
        ("six", SIX_EQUAL, &rare),
        ("two", TWO_EQUAL, &rare),
        ("twenty", Design { methods: 20, ..SIX_EQUAL }, &rare),
        ("six, t(3)", with(Law::Student3), &rare),
        ("six, t(3), 19 + 19", Design { evaluation: 19, ..with(Law::Student3) }, &rare),
        ("six, rounded", with(Law::Rounded), &rare),
        ("six, rare errors", with(Law::Rare), &rare),
        ("four, correlated 0.9", Design { correlation: 0.9, ..four }, &rare),
        ("six, 3 seeds", UNEVEN_SEEDS, &rare),
        (
            "three, 2, 3 and 5 seeds",
            Design { methods: 3, seeds: &[2, 3, 5], ..UNEVEN_SEEDS },
            &rare,
        ),
        ("two, 1 and 3 seeds", Design { methods: 2, seeds: &[1, 3], ..UNEVEN_SEEDS }, &rare),
        ("four, strata", Design { calibration: 38, claims: STRATA, ..four }, &rare),
        ("four, groups of 4", Design { group_size: 4, evaluation: 60, ..four }, &rare),
        ("four, scale", Design { claims: SCALE, ..four }, &rare),
        ("four, confidence", Design { claims: CONFIDENCE, calibration: 39, ..four }, &rare),
        ("four, joint", Design { claims: JOINT, ..four }, &rare),
        ("four, native", Design { is_native: true, ..four }, &rare),
        ("four, decision", Design { claims: DECISION, ..four }, &rare),
        ("four, decision, rounded", Design { claims: DECISION, law: Law::Rounded, ..four }, &rare),
        ("four, reweight", REWEIGHTED, &rare),
        (
            "four, reweight, 39, t(3)",
            Design { calibration: 39, law: Law::Student3, ..REWEIGHTED },
            &rare,
        ),
        ("four, reweight, decision", Design { claims: WEIGHTED_DECISION, ..REWEIGHTED }, &rare),
        ("four, shifted", Design { is_shifted: true, ..four }, &rare),
        ("two, 3 lineages", Design { lineages: 3, evaluation: 50, ..TWO_EQUAL }, &rare),
        ("two, 2 families", families(2), &rare),
        ("two, 3 families", families(3), &rare),
        ("two, 5 families", families(5), &rare),
        ("two, series 0.8", series(0.8, 730), &rare),
        ("two, series 0.95", SERIES, &rare),
        ("two, series 0.8, 100 + 100", series(0.8, 100), &rare),
        ("two, series 0.95, 365 + 365", series(0.95, 365), &rare),
        ("six, series 0.95", Design { methods: 6, ..SERIES }, &rare),
        ("two, series 0.95, strata", Design { claims: STRATA, ..SERIES }, &rare),
        ("two, series 0.95, shifted", Design { is_shifted: true, ..SERIES }, &rare),
        ("1.5 times, series 0.8", Design { ratio: 1.5, ..series(0.8, 730) }, &mostly),
        ("1.5 times, series 0.95", Design { ratio: 1.5, ..SERIES }, &any),
        ("1.5 times, of two", ONE_WORSE, &mostly),
        ("1.5 times, of six", Design { methods: 6, ..ONE_WORSE }, &mostly),
        ("1.5 times, of twenty", Design { methods: 20, ..ONE_WORSE }, &mostly),
        ("1.5 times, of two, t(3)", Design { law: Law::Student3, ..ONE_WORSE }, &any),
        ("2 times, decision", Design { claims: DECISION, ratio: 2.0, ..ONE_WORSE }, &any),
        ("2 times, reweight", Design { methods: 2, ratio: 2.0, ..REWEIGHTED }, &any),
        ("2 times, shifted", Design { is_shifted: true, ratio: 2.0, ..ONE_WORSE }, &any),
        ("3 times, 19 + 19", Design { evaluation: 19, ratio: 3.0, ..ONE_WORSE }, &any),
    ];
    let mut missed = vec![];
    println!("{:28}{:>8}{:>8}{:>8}", "in % of studies", "by Q", "by S", "alarm");
    let only = std::env::var("ONLY").unwrap_or_default();
    for (name, design, target) in rows.into_iter().filter(|(name, ..)| name.contains(&only)) {
        let [q, s, alarm] = design.rates(STUDIES);
        println!("{name:28}{:8.1}{:8.1}{:8.1}", 100.0 * q, 100.0 * s, 100.0 * alarm);
        missed.extend(
            (!target.contains(&q) || !target.contains(&s) || alarm > 0.025).then_some(name),
        );
    }
    for (methods, evaluation) in
        [(1, 200), (6, 200), (1, 19)].into_iter().filter(|_| only.is_empty())
    {
        let share = Design { methods, evaluation, ..SIX_EQUAL }.interval_coverage(STUDIES);
        println!("the intervals of {methods} at 19 + {evaluation} hold in {:.1}%", 100.0 * share);
        missed.extend((share < 0.92).then_some("intervals"));
    }
    assert!(missed.is_empty(), "{missed:?}");
}
