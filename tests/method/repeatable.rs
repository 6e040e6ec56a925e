//! The same inputs give the same bytes, and the same seed the same split.

use itertools::Itertools;
use ndarray::Array3;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::scalars::{self, Sample, calibrations, exact};
use super::{claim, column, means, write_study};
use crate::support::Lab;
use crate::support::dice::Dice;

fn assert_same_on_any_threads(lab: &Lab) {
    let results = ["1", "2", "3"].map(|threads| {
        let output = lab.claimc(&["run", "study.toml", "--out", threads, "--threads", threads]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        let files =
            ["calibration.csv", "verdicts.csv", "audit.csv", "contracts.json", "leaderboard.json"];
        files.map(|file| lab.read(&format!("{threads}/{file}")))
    });
    assert!(results.iter().all_equal());
}

#[test]
fn the_bootstrap_does_not_depend_on_the_threads() {
    assert_same_on_any_threads(&means::unbalanced().write());
}

#[test]
fn sums_do_not_depend_on_the_threads() {
    // Many samples to a batch, and then several blocks to a sample.
    for (samples, cells) in [(600, 50), (3, 30_000)] {
        let (lab, mut dice) = (Lab::new(), Dice::new(0));
        let mut text = format!(
            "schema s {{\ntime t = nodes(0, 1, 6) given 1\naxis x = nodes(0, 1, {cells})\n\
             field u(t, x) stored \"u[sample, t, x]\"\naccuracy nrmse\n}}\n"
        );
        for (name, coordinate) in
            [("a", "integral(u, over = (t, x))"), ("b", "std(mean(d(u, t), over = t))")]
        {
            text += &claim(
                name,
                "s",
                &format!(
                    "coordinate {coordinate}; focal [pilot(50%), inf); evidence conformal(50%)"
                ),
            );
        }
        for file in ["reference.h5", "artifact.h5"] {
            lab.dataset(
                file,
                "u",
                &Array3::from_shape_simple_fn((samples, 6, cells), || dice.between(-1.0, 1.0)),
            );
        }
        lab.write("s.claim", text)
            .write("samples.csv", format!("sample\n{}\n", (0..samples).join("\n")));
        write_study(
            &lab,
            &format!(
                "split = {{ validation = {0}, calibration = {0}, evaluation = {0} }}",
                samples / 3
            ),
        );
        assert_same_on_any_threads(&lab);
    }
}

/// Twelve groups of two samples, listed in this order and dealt by `split`.
fn dealt(seed: u64, order: impl Iterator<Item = usize>) -> Vec<usize> {
    let samples: Vec<Sample> = exact((0..24).map(f64::from));
    let lab = scalars::study("focal [0, inf); evidence conformal(50%)", &samples);
    lab.write(
        "samples.csv",
        format!("sample,group\n{}\n", order.map(|id| format!("{id},{}", id % 12)).join("\n")),
    );
    write_study(
        &lab,
        &format!("split = {{ seed = {seed}, validation = 2, calibration = 3, evaluation = 4 }}"),
    );
    lab.run();
    assert_eq!(calibrations(&lab)[0].0, 3);
    column(&lab.csv("out/verdicts.csv"), "sample").iter().map(|id| id.parse().unwrap()).collect()
}

#[test]
fn a_split_is_a_fisher_yates_shuffle_of_whole_groups() {
    for seed in [0, 1, 99] {
        let (mut generator, mut groups) = (ChaCha8Rng::seed_from_u64(seed), (0..12).collect_vec());
        for last in (1..12).rev() {
            groups
                .swap(last, ((u64::from(generator.next_u32()) * (last as u64 + 1)) >> 32) as usize);
        }
        let expected = (0..24).filter(|id| groups[5..9].contains(&(id % 12))).collect_vec();
        assert_eq!(dealt(seed, 0..24), expected);
        assert_eq!(dealt(seed, (0..24).rev()), expected);
    }
}

/// A published study names only its seed, so these ids may never change.
#[test]
fn a_seed_keeps_its_split() {
    assert_eq!(dealt(0, 0..24), [3, 4, 8, 9, 15, 16, 20, 21]);
}
