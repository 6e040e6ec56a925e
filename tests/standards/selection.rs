//! Selection at a false discovery rate.

use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::support::dice::Dice;

/// Nine groups. Two have a truth outside the focal set, and estimates 1 and 2 inside it.
fn calibrations() -> Vec<Sample> {
    let mut samples = vec![calibration(5.0, 5.0); 7];
    samples.extend([calibration(-1.0, 1.0), calibration(11.0, 8.0)]);
    samples
}

fn run(fdr: &str, new: &[Sample]) -> Lab {
    let lab = study_of(&format!("selection(fdr = {fdr})"), &[&calibrations(), new].concat());
    lab.run();
    lab
}

#[test]
fn it_gives_a_p_value_and_no_region() {
    let new = [evaluation(12.0, 5.0), evaluation(2.0, 2.0), evaluation(-5.0, -5.0)];
    let lab = study_of("selection(fdr = 30%)", &[&calibrations()[..], &new].concat());
    let summary = lab.run().stdout;
    assert_eq!(cells(&lab, "calibration", "groups,rank,radius"), ["9,,"]);
    // The second ties with a calibration group, which counts against it.
    assert_eq!(cells(&lab, "verdicts", "p_value"), ["0.1", "0.2", "0.3"]);
    assert_eq!(cells(&lab, "verdicts", "verdict,lower,upper,margin"), ["supported,,,"; 3]);
    assert_eq!(cells(&lab, "audit", "covered,wrong_direction"), [",true", ",false", ",true"]);
    let method = &lab.json("out/leaderboard.json")["leaderboards"][0]["methods"][0];
    assert_eq!(method["selection"], json!({ "supported_groups": 3, "wrong_groups": 2 }));
    assert!(method["coverage"].is_null() && method["median_width"].is_null());
    let batch = "supported groups in one batch (a stratum, run and contract), judged together";
    assert_says(&summary, batch);
    assert_says(&lab.read("out/contracts.json"), batch);
}

#[test]
fn a_p_value_on_its_threshold_is_selected() {
    // In floating point, 0.3 × 1 / 3 is less than 0.1.
    let new = [5.0, 0.5, 0.5].map(|estimate| evaluation(5.0, estimate));
    assert_eq!(cells(&run("30%", &new), "verdicts", "verdict"), ["supported"; 3]);
    assert_eq!(cells(&run("30% - 1e-30", &new), "verdicts", "verdict"), ["unknown"; 3]);
}

#[test]
fn an_invalid_group_stays_in_the_batch() {
    let alone = evaluation(5.0, 5.0);
    assert_eq!(cells(&run("10%", &[alone]), "verdicts", "verdict"), ["supported"]);
    let pair = [f64::NAN, 5.0].map(|own| Sample { group: Some(0), ..evaluation(5.0, own) });
    let lab = run("10%", &[alone, pair[0], pair[1]]);
    assert_eq!(
        cells(&lab, "verdicts", "verdict,p_value"),
        ["unknown,0.1", "invalid,1.0", "unknown,1.0"]
    );
    assert_eq!(cells(&lab, "verdicts", "reason")[2], "a sample of its group is invalid");
}

#[test]
fn too_few_groups_to_select_any_are_warned_of() {
    let samples = [&calibrations()[1..], &[evaluation(5.0, 5.0)]].concat();
    let lab = study_of("selection(fdr = 10%)", &samples);
    assert_says(&lab.run().stderr, "needs at least 9 independent groups");
    assert_eq!(cells(&lab, "verdicts", "verdict,reason"), ["unknown,too few calibration groups"]);
}

/// Whole numbers, so that there are many ties. Some samples are invalid.
fn draw_group(dice: &mut Dice, like: Sample) -> Vec<Sample> {
    let centre = dice.below(13) as f64 - 1.0;
    let sample = |dice: &mut Dice| {
        let truth = centre + dice.below(3) as f64 - 1.0;
        let error = if dice.chance(0.03) { f64::NAN } else { dice.below(5) as f64 - 2.0 };
        Sample { g: [truth, truth + error], ..like }
    };
    (0..=dice.below(3)).map(|_| sample(dice)).collect()
}

/// The clipped score: large if the group is known to be inside, less the depth of its estimates.
fn clipped_score(group: &[Sample], is_inside: bool) -> f64 {
    let depth =
        |estimate: f64| if estimate.is_nan() { -100.0 } else { estimate.min(10.0 - estimate) };
    1000.0 * f64::from(is_inside) - group.iter().map(|own| depth(own.g[1])).fold(100.0, f64::min)
}

/// The p-value times n + 1.
fn count(group: &[Sample], known: &[Vec<Sample>]) -> usize {
    if group.iter().any(|sample| sample.g[1].is_nan()) {
        return known.len() + 1;
    }
    let is_inside = |group: &[Sample]| group.iter().all(|own| (0.0..=10.0).contains(&own.g[0]));
    let own = clipped_score(group, false);
    1 + known.iter().filter(|other| clipped_score(other, is_inside(other)) <= own).count()
}

#[test]
fn it_agrees_with_the_definition_in_each_stratum() {
    let (mut dice, mut labels) = (Dice::new(1), 0..);
    let (mut samples, mut expected) = (vec![], vec![]);
    for regime in 0..60 {
        let [known, batch] = [calibration(0.0, 0.0), evaluation(0.0, 0.0)].map(|like| {
            let groups = 0..5 + dice.below(30);
            let like = groups.map(|_| Sample { regime, group: labels.next(), ..like });
            like.map(|like| draw_group(&mut dice, like)).collect_vec()
        });
        let (whole, m) = (known.len() + 1, batch.len());
        let counts = batch.iter().map(|group| count(group, &known)).collect_vec();
        let passes = |count: usize, k: usize| count * m * 5 <= k * whole;
        let k = (0..=m).rfind(|&k| counts.iter().filter(|&&own| passes(own, k)).count() >= k);
        for (group, &count) in batch.iter().zip(&counts) {
            let answer = (count as f64 / whole as f64, passes(count, k.unwrap()));
            expected.extend(vec![answer; group.len()]);
        }
        samples.extend([known, batch].concat().concat());
    }
    let clauses =
        "coordinate g; focal [0 m, 10 m]; stratum by regime; evidence selection(fdr = 20%)";
    let lab = study(&[claim("c", clauses)], &samples);
    lab.run();
    let rows = lab.csv("out/verdicts.csv");
    let found = rows.iter().map(|row| (number(row, "p_value"), row["verdict"] == "supported"));
    assert_eq!(found.collect_vec(), expected);
    assert_eq!(expected.iter().map(|(_, is_selected)| is_selected).unique().count(), 2);
}
