//! The warning that evaluation estimates do not look like calibration estimates.

use itertools::Itertools;

use super::simulation::normal;
use super::*;
use crate::support::dice::Dice;
use crate::support::must_raise;

const TITLE: &str = "do not look like its calibration's";

fn messages(samples: &[Sample]) -> String {
    let clauses = "coordinate g; focal [0.5 m, inf); stratum by regime; evidence conformal(90%)";
    study(&[claim("c", clauses)], samples).run().stderr
}

fn steps(role: fn(f64, f64) -> Sample, from: u32) -> Vec<Sample> {
    (from..from + 20).map(|estimate| role(1.0, estimate.into())).collect()
}

#[test]
fn one_message_says_what_moved() {
    let _codes = must_raise(&["shift"]);
    let moved = [steps(calibration, 1), steps(evaluation, 19)].concat();
    let in_regime = |regime| moved.iter().map(move |&sample| Sample { regime, ..sample });
    let text = messages(&(0..5).flat_map(in_regime).collect_vec());
    assert_eq!(text.matches(TITLE).count(), 1, "{text}");
    assert_says(
        &text,
        "`c` by `M`, in `r0`: 18 of 20 calibration groups have an estimate of at most 18 m, \
         but 0 of 20 evaluation groups.",
    );
    assert_says(&text, "5 of 5 comparisons");
}

#[test]
fn evaluation_truths_play_no_part() {
    let wrong = steps(evaluation, 1).into_iter().map(|own| evaluation(1000.0, own.g[1])).collect();
    assert!(!messages(&[steps(calibration, 1), wrong].concat()).contains(TITLE));
}

#[test]
fn the_samples_of_a_group_count_once() {
    let copies = |(group, sample)| vec![Sample { group: Some(group), ..sample }; 30];
    let groups = [steps(calibration, 1), steps(evaluation, 5)].concat();
    assert!(
        !messages(&groups.into_iter().enumerate().flat_map(copies).collect_vec()).contains(TITLE)
    );
}

#[test]
fn many_groups_are_thinned_over_their_whole_range() {
    let estimate = |index: u32, is_late| f64::from(index % 7) + if is_late { 7.0 } else { 0.0 };
    let known = (0..5000).map(|index| calibration(1.0, estimate(index, false)));
    let new = (0..9000).map(|index| evaluation(1.0, estimate(index, index >= 8000)));
    assert_says(&messages(&known.chain(new).collect_vec()), TITLE);
}

/// How many of the studies are warned. Estimates are rounded to a fifth, so many are tied.
fn warned(studies: usize, strata: usize, groups: [usize; 2], shift: f64) -> usize {
    let mut dice = Dice::new(strata as u64);
    let mut is_warned = || {
        let mut draw = |mean: f64| (5.0 * (mean + normal(&mut dice))).round() / 5.0;
        let mut samples = vec![];
        for regime in 0..strata {
            samples
                .extend((0..groups[0]).map(|_| Sample { regime, ..calibration(1.0, draw(0.0)) }));
            samples
                .extend((0..groups[1]).map(|_| Sample { regime, ..evaluation(1.0, draw(shift)) }));
        }
        messages(&samples).contains(TITLE)
    };
    let warned = (0..studies).filter(|_| is_warned()).count();
    println!("shift {shift}, {strata} strata of {groups:?} groups: {warned} of {studies} warned");
    warned
}

#[test]
fn sound_studies_are_seldom_warned() {
    // At a rate of 1%, more than 4 of 100 has a chance of 0.3%.
    assert!(warned(100, 100, [19, 19], 0.0) <= 4);
}

#[test]
fn a_shift_of_one_standard_deviation_is_found() {
    assert!(warned(40, 1, [59, 200], 1.0) >= 36);
}
