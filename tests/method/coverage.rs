//! With exchangeable groups and no ties, a new group is covered with probability exactly k/(n+1).

use claimc::Arrays;
use itertools::Itertools;
use ndarray::Array1;

use super::{claim, mean, scalars};
use crate::support::dice::Dice;

const TRIALS: usize = 3000;
const NEW_GROUPS: usize = 40;

/// Each sample's group, estimate and truth. The errors are biased, skewed and alike within a group.
fn draw(dice: &mut Dice, groups: usize, largest: usize) -> (Vec<usize>, Array1<f64>, Array1<f64>) {
    let mut samples = vec![];
    for group in 0..groups {
        let shared = dice.between(0.0, 1.0).ln();
        for _ in 0..=dice.below(largest) {
            let truth = dice.between(-50.0, 50.0);
            samples.push((group, truth + shared + dice.between(-0.5, 2.0), truth));
        }
    }
    let (groups, estimates, truths): (_, Vec<_>, Vec<_>) = samples.into_iter().multiunzip();
    (groups, estimates.into(), truths.into())
}

fn arrays(values: &Array1<f64>) -> Arrays<'_> {
    Arrays::new().field("g", values.view())
}

fn assert_coverage(n: usize, level: &str, k: usize, largest_group: usize) {
    let claim =
        claim("c", "s", &format!("coordinate g; focal [0, inf); evidence conformal({level})"));
    let contract =
        claimc::compile(&(scalars::SCHEMA.to_owned() + &claim)).unwrap().get("s", "c").unwrap();
    let mut dice = Dice::new(n as u64);
    let coverage = mean((0..TRIALS).map(|_| {
        let (groups, estimates, truths) = draw(&mut dice, n, largest_group);
        let calibrated =
            contract.calibrate_groups(&arrays(&estimates), &arrays(&truths), &groups).unwrap();
        let (groups, estimates, truths) = draw(&mut dice, NEW_GROUPS, largest_group);
        let mut covered = [true; NEW_GROUPS];
        for (group, judgement, truth) in
            itertools::izip!(groups, calibrated.judge(&arrays(&estimates)).unwrap(), truths)
        {
            let [lower, upper] = judgement.region.unwrap();
            covered[group] &= (lower..=upper).contains(&truth);
        }
        mean(covered.map(f64::from))
    }));
    // A trial's chance of covering is Beta(k, n + 1 - k), and its new groups add binomial noise.
    let (expected, step) = (k as f64 / (n + 1) as f64, 1.0 / (n + 1) as f64);
    let variance = expected * (1.0 - expected) * (1.0 / (n + 2) as f64 + 1.0 / NEW_GROUPS as f64);
    let tolerance = 4.0 * (variance / TRIALS as f64).sqrt();
    assert!(tolerance < step / 4.0, "too few trials to tell rank {k} from its neighbours");
    assert!((coverage - expected).abs() < tolerance, "covered {coverage}, not {expected}");
}

#[test]
fn independent_samples() {
    assert_coverage(9, "70%", 7, 1);
    assert_coverage(39, "95%", 38, 1);
}

#[test]
fn a_level_between_two_ranks_takes_the_higher() {
    assert_coverage(22, "80%", 19, 1);
}

#[test]
fn groups_of_unequal_size_are_covered_whole() {
    assert_coverage(19, "90%", 18, 6);
}
