//! The rank that reaches a level with a given confidence.

use claimc::Arrays;
use itertools::Itertools;
use ndarray::Array1;
use num_bigint::BigInt;

use super::*;

/// The scores are 1 to n, so the radius is the rank.
fn rank(level: &str, confidence: &str, groups: usize) -> Option<usize> {
    let evidence = format!("evidence conformal({level}, confidence = {confidence})");
    let text = "schema s {\n field g stored \"g[sample]\"\n accuracy relative_l2\n}\n".to_owned()
        + &claim("c", &format!("coordinate g; focal [0, 1]; {evidence}"));
    let contract = claimc::compile(&text).unwrap().get("s", "c").unwrap();
    let (truths, estimates) = (Array1::zeros(groups), (1..=groups).map(|i| i as f64).collect());
    let [estimates, truths] =
        [&estimates, &truths].map(|all: &Array1<f64>| Arrays::new().field("g", all.view()));
    contract.calibrate(&estimates, &truths).unwrap().radius().map(|radius| radius as usize)
}

/// From the coefficients of ((100 - level) + level × x)^n. Both shares are in percent.
fn rank_by_expansion(level: u32, confidence: u32, groups: usize) -> Option<usize> {
    let mut chances = vec![BigInt::from(1)];
    for _ in 0..groups {
        let padded = [BigInt::ZERO].into_iter().chain(chances).chain([BigInt::ZERO]);
        chances = padded.tuple_windows().map(|(a, b)| a * level + b * (100 - level)).collect();
    }
    let sum = |count: usize| chances[..count].iter().sum::<BigInt>();
    (1..=groups).find(|&rank| sum(rank) * 100 >= sum(groups + 1) * confidence)
}

#[test]
fn it_agrees_with_the_expanded_binomial() {
    let sizes = [0, 1, 2, 3, 4, 7, 22, 45, 59, 93, 150];
    for (level, confidence, groups) in
        itertools::iproduct!([20, 50, 90, 95], [5, 50, 75, 99], sizes)
    {
        assert_eq!(
            rank(&format!("{level}%"), &format!("{confidence}%"), groups),
            rank_by_expansion(level, confidence, groups),
            "{level}% with {confidence}% from {groups}"
        );
    }
}

#[test]
fn an_exact_tie_reaches_the_confidence_and_a_hair_more_does_not() {
    assert_eq!(rank("50%", "50%", 101), Some(51));
    assert_eq!(rank("50%", "50% + 1e-30", 101), Some(52));
    assert_eq!(rank("90%", "1 - 0.9^30", 30), Some(30));
    assert_eq!(rank("90%", "1 - 0.9^30 + 1e-30", 30), None);
    assert_eq!(rank("90%", "1 - 0.9^30 - 3 * 0.9^29", 30), Some(29));
}

#[test]
fn a_million_groups() {
    assert_eq!(rank("50%", "50%", 1_000_001), Some(500_001));
    // One more than scipy.stats.binom.ppf(0.95, 10**6, 0.95).
    assert_eq!(rank("95%", "95%", 1_000_000), Some(950_359));
}

#[test]
fn fifty_nine_groups_give_a_region_and_fifty_eight_a_warning() {
    let run = |groups: u32| {
        let mut samples = (1..=groups).map(|i| calibration(0.0, f64::from(i) / 64.0)).collect_vec();
        samples.push(evaluation(5.0, 5.0));
        let lab = study_of("conformal(95%, confidence = 95%)", &samples);
        let messages = lab.run().stderr;
        (
            [cells(&lab, "calibration", "rank,radius"), cells(&lab, "verdicts", "verdict")]
                .concat(),
            messages,
        )
    };
    let (found, messages) = run(59);
    assert_eq!(found, ["59,0.921875", "supported"]);
    assert!(!messages.contains("too few"), "{messages}");
    let (found, messages) = run(58);
    assert_eq!(found, ["59,", "no-region"]);
    assert_says(&messages, "too few calibration groups for a 95% region with 95% confidence");
    assert_says(&messages, "needs at least 59 independent groups");
}

#[test]
fn the_groups_needed_are_right_at_a_tie() {
    for (standard, needed) in [
        ("50%, confidence = 50%", "1 calibration group "),
        ("50%, confidence = 87.5%", "3 calibration groups"),
        ("90%, confidence = 1 - 0.9^30", "30 calibration groups"),
        ("90%, confidence = 1 - 0.9^30 + 1e-30", "31 calibration groups"),
        ("99.9999%, confidence = 95%", "2995731 calibration groups"),
    ] {
        let lab = study_of(&format!("conformal({standard})"), &[evaluation(0.0, 0.0)]);
        assert_says(&lab.claimc(&["plan", "s.claim"]).stdout, &format!("needs {needed}"));
    }
}
