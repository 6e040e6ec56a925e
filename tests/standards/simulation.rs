//! Each guarantee over many replicates, which are the strata of one study.
//!
//! `cargo test --test all -- standards --nocapture` prints the figures of docs/standards.md.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::*;
use crate::support::dice::Dice;

const REPLICATES: usize = 1000;

pub fn normal(dice: &mut Dice) -> f64 {
    (-2.0 * (1.0 - dice.between(0.0, 1.0)).ln()).sqrt() * dice.between(0.0, TAU).cos()
}

/// A standard normal truth, and its estimate.
fn pair(dice: &mut Dice, error: f64) -> [f64; 2] {
    let truth = normal(dice);
    [truth, truth + error * normal(dice)]
}

fn usual(dice: &mut Dice) -> Sample {
    Sample { g: pair(dice, 0.25), ..evaluation(0.0, 0.0) }
}

fn on_g(evidence: &str) -> String {
    claim(
        "on_g",
        &format!("coordinate g; focal [-1 m, 1 m]; stratum by regime; evidence {evidence}"),
    )
}

/// What one standard of one claim made of one evaluation sample.
struct Case {
    sample: Sample,
    ends: Option<[f64; 2]>,
    verdict: String,
    is_supported: bool,
    is_wrong: bool,
    is_jointly_covered: bool,
}

impl Case {
    fn holds(&self, truth: f64) -> bool {
        self.ends.is_some_and(|[lower, upper]| (lower..=upper).contains(&truth))
    }

    fn is_covered(&self) -> bool {
        self.holds(self.sample.g[0])
    }
}

/// The cases of each standard of each claim. `groups` are those of calibration and of evaluation.
fn simulate<const N: usize>(
    claims: &[String],
    groups: [usize; 2],
    draw: impl Fn(&mut Dice) -> Sample,
) -> [Vec<Case>; N] {
    simulate_groups(claims, groups, |dice, _| vec![draw(dice)])
}

/// `draw` gives the samples of a group, and is told whether it is one of evaluation.
fn simulate_groups<const N: usize>(
    claims: &[String],
    groups: [usize; 2],
    draw: impl Fn(&mut Dice, bool) -> Vec<Sample>,
) -> [Vec<Case>; N] {
    let (mut dice, mut samples) = (Dice::new(0), vec![]);
    let roles = [vec!["calibration"; groups[0]], vec!["evaluation"; groups[1]]].concat();
    for (group, (regime, role)) in (0..REPLICATES).cartesian_product(roles).enumerate() {
        let members = draw(&mut dice, role == "evaluation").into_iter();
        samples.extend(members.map(|sample| Sample { regime, role, group: Some(group), ..sample }));
    }
    let lab = study(claims, &samples);
    lab.run();
    let (verdicts, audits) = (lab.csv("out/verdicts.csv"), lab.csv("out/audit.csv"));
    assert_eq!(verdicts.len(), N * samples.iter().filter(|it| it.role == "evaluation").count());
    let mut cases = verdicts.iter().zip_eq(&audits).map(|(verdict, audit)| Case {
        sample: samples[number(verdict, "sample") as usize],
        ends: verdict["lower"].parse().ok().map(|lower| [lower, number(verdict, "upper")]),
        verdict: verdict["verdict"].clone(),
        is_supported: verdict["verdict"] == "supported",
        is_wrong: audit["wrong_direction"] == "true",
        is_jointly_covered: audit["jointly_covered"] == "true",
    });
    std::array::from_fn(|_| cases.by_ref().take(verdicts.len() / N).collect())
}

fn share<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> f64 {
    let answers = items.into_iter().map(test).collect_vec();
    answers.iter().filter(|&&answer| answer).count() as f64 / answers.len().max(1) as f64
}

fn show(what: &str, share: f64) -> f64 {
    println!("{what}: {:.1}%", 100.0 * share);
    share
}

/// The k-th of n scores covers k / (n + 1), and the neighbouring ranks lie beyond the tolerance.
#[track_caller]
fn assert_rank_covers(coverage: f64, k: usize, [n, new]: [usize; 2]) {
    let (expected, step) = (k as f64 / (n + 1) as f64, 1.0 / (n + 1) as f64);
    let variance = expected * (1.0 - expected) * (1.0 / (n + 2) as f64 + 1.0 / new as f64);
    let tolerance = 4.0 * (variance / REPLICATES as f64).sqrt();
    assert!(tolerance < step / 2.0, "too few replicates to tell rank {k} from its neighbours");
    assert!((coverage - expected).abs() < tolerance, "covered {coverage}, not {expected}");
}

/// A clear case has its truth within a tenth of the focal set's middle.
#[track_caller]
fn assert_resolves(what: &str, cases: &[Case], least: f64) {
    show(&format!("{what}, supported"), share(cases, |case| case.is_supported));
    let clear = cases.iter().filter(|case| case.sample.g[0].abs() < 0.1);
    let supported = share(clear, |case| case.is_supported);
    assert!(show(&format!("{what}, clear cases supported"), supported) > least);
}

#[test]
fn two_levels_cover_as_promised_and_are_nested() {
    let groups = [39, 20];
    let [wide, narrow] = simulate(&[on_g("conformal(95%), conformal(90%)")], groups, usual);
    for (what, cases, rank) in [("95%", &wide, 38), ("90%", &narrow, 36)] {
        let coverage = show(&format!("{what}, covered"), share(cases, Case::is_covered));
        assert_rank_covers(coverage, rank, groups);
        assert_resolves(what, cases, 0.85);
    }
    for (wide, narrow) in wide.iter().zip(&narrow) {
        assert!(narrow.ends.unwrap().into_iter().all(|end| wide.holds(end)));
        assert!(narrow.is_supported || !wide.is_supported);
    }
}

#[test]
fn confidence_holds_for_most_calibration_sets() {
    let evidence = "conformal(95%, confidence = 95%), conformal(95%)";
    let [sure, plain] = simulate(&[on_g(evidence)], [100, 5], usual);
    // A region covers 95% of normal errors if it reaches 1.96 of their deviation.
    let reaches = |case: &Case| case.ends.is_some_and(|[a, b]| b - a >= 2.0 * 1.959964 * 0.25);
    let reached = show("confidence, sets that cover 95%", share(&sure, reaches));
    // Rank 99 falls short if at most one score lies beyond that. Rank 98 gives 88%, and 100 gives 99.4%.
    let expected = 1.0 - 0.95_f64.powi(100) - 100.0 * 0.05 * 0.95_f64.powi(99);
    let tolerance = 4.0 * (expected * (1.0 - expected) / REPLICATES as f64).sqrt();
    assert!((reached - expected).abs() < tolerance, "{reached}, not {expected}");
    assert!(show("no confidence, sets that cover 95%", share(&plain, reaches)) < 0.65);
    assert_resolves("confidence", &sure, 0.75);
}

#[test]
fn a_scale_covers_easy_and_hard_samples_alike() {
    let groups = [19, 20];
    let draw = |dice: &mut Dice| {
        let spread = dice.pick([0.05, 0.5]);
        Sample { g: pair(dice, spread), spread, ..usual(dice) }
    };
    let evidence = "conformal(90%, scale = spread), conformal(90%)";
    let [scaled, plain] = simulate(&[on_g(evidence)], groups, draw);
    assert_rank_covers(show("scale, covered", share(&scaled, Case::is_covered)), 18, groups);
    let hard = |cases: &[Case]| {
        share(cases.iter().filter(|own| own.sample.spread > 0.1), Case::is_covered)
    };
    assert_rank_covers(show("scale, hard ones covered", hard(&scaled)), 18, [19, 10]);
    assert!(show("no scale, hard ones covered", hard(&plain)) < 0.83);
    assert_resolves("scale", &scaled, 0.5);
    let supported = |cases: &[Case]| share(cases, |case| case.is_supported);
    assert!(supported(&scaled) > 1.3 * show("no scale, supported", supported(&plain)));
}

#[test]
fn a_joint_region_covers_its_claims_at_once() {
    let groups = [19, 20];
    let evidence = |scale| format!("conformal(90%, scale = {scale}, joint = both), conformal(90%)");
    let on_h =
        format!("coordinate h; focal [0 s, inf); stratum by regime; evidence {}", evidence("2 s"));
    let claims = [on_g(&evidence("25 cm")), claim("on_h", &on_h)];
    let draw = |dice: &mut Dice| Sample { h: pair(dice, 2.0), ..usual(dice) };
    let [g, g_alone, h, h_alone] = simulate(&claims, groups, draw);
    let both = |g: &[Case], h: &[Case]| {
        share(g.iter().zip(h), |(g, h)| g.is_covered() && h.holds(h.sample.h[0]))
    };
    assert_rank_covers(show("joint, both covered", both(&g, &h)), 18, groups);
    assert_eq!(share(&g, |case| case.is_jointly_covered), both(&g, &h));
    assert!(show("not joint, both covered", both(&g_alone, &h_alone)) < 0.83);
    assert_resolves("joint", &g, 0.85);
}

fn false_discovery_rate(cases: &[Case]) -> f64 {
    let wrong =
        |batch: &[Case]| share(batch.iter().filter(|own| own.is_supported), |own| own.is_wrong);
    cases.chunks(cases.len() / REPLICATES).map(wrong).sum::<f64>() / REPLICATES as f64
}

#[test]
fn selection_spends_its_rate_and_no_more() {
    let [selected] = simulate(&[on_g("selection(fdr = 10%)")], [39, 40], usual);
    let rate = show("selection, false discovery rate", false_discovery_rate(&selected));
    // Counts that were off by one would move every p-value by 2.5%, and the rate with them.
    assert!((0.08..0.105).contains(&rate), "{rate}");
    assert_resolves("selection", &selected, 0.95);
}

#[test]
fn selection_holds_where_coverage_says_little() {
    // Hardly any truth is in the focal set, and one estimate in 25 is put there regardless.
    let draw = |dice: &mut Dice| {
        let g = pair(dice, 0.25).map(|value| value + 3.0);
        Sample { g: [g[0], if dice.chance(0.04) { 0.0 } else { g[1] }], ..usual(dice) }
    };
    let [selected, covered] =
        simulate(&[on_g("selection(fdr = 10%), conformal(90%)")], [39, 20], draw);
    assert!(show("rare, selection's rate", false_discovery_rate(&selected)) < 0.1);
    assert!(show("rare, coverage's rate", false_discovery_rate(&covered)) > 0.3);
}

/// The share of groups that have such a case.
fn share_of_groups(cases: &[Case], test: impl Fn(&Case) -> bool) -> f64 {
    share(cases.chunk_by(|a, b| a.sample.group == b.sample.group), |group| group.iter().any(&test))
}

/// One to three samples near one truth. They are rounded to a quarter, and one in 200 is invalid.
fn awkward_group(dice: &mut Dice, error: f64) -> Vec<Sample> {
    let centre = normal(dice);
    let sample = |dice: &mut Dice| {
        let [truth, estimate] = pair(dice, 4.0 * error).map(|it| (4.0 * centre + it).round() / 4.0);
        Sample {
            g: [truth, if dice.chance(0.005) { f64::NAN } else { estimate }],
            ..evaluation(0.0, 0.0)
        }
    };
    (0..=dice.below(3)).map(|_| sample(dice)).collect()
}

#[test]
fn a_decision_spends_its_rate_and_no_more() {
    let (groups, claims) = ([39, 20], [on_g("decision(95%), conformal(95%)")]);
    let draw = |dice: &mut Dice| Sample { g: pair(dice, 0.5), ..usual(dice) };
    let [decided, covered] = simulate(&claims, groups, draw);
    assert_rank_covers(
        1.0 - show("decision, wrong", share(&decided, |it| it.is_wrong)),
        38,
        groups,
    );
    show("conformal, wrong", share(&covered, |it| it.is_wrong));
    let supported = |what, cases: &[Case]| show(what, share(cases, |case| case.is_supported));
    assert!(
        supported("decision, supported", &decided)
            > 2.0 * supported("conformal, supported", &covered)
    );

    let [decided, _] = simulate_groups(&claims, groups, |dice, _| awkward_group(dice, 0.5));
    show("awkward decision, wrong groups", share_of_groups(&decided, |it| it.is_wrong));
    // The guarantee counts invalid groups among the failures too, wherever there is a radius.
    let has_radius = |study: &&[Case]| study.iter().all(|it| it.verdict != "no-region");
    let studies = decided.chunk_by(|a, b| a.sample.regime == b.sample.regime).filter(has_radius);
    let failed = studies.map(|it| share_of_groups(it, |it| it.is_wrong || it.verdict == "invalid"));
    let failed =
        show("awkward decision, wrong or invalid groups", failed.sum::<f64>() / REPLICATES as f64);
    assert!((0.02..0.05).contains(&failed), "{failed}");
}

#[test]
fn weights_restore_the_coverage_under_a_shift() {
    // An input is N(0, 1) in calibration and N(0.75, 1) in evaluation, and the errors grow with it.
    let shifted = |is_awkward: bool| {
        move |dice: &mut Dice, is_new: bool| {
            let input = normal(dice) + 0.75 * f64::from(is_new);
            let error = 0.2 * (0.5 * input).exp();
            let group = if is_awkward {
                awkward_group(dice, error)
            } else {
                vec![Sample { g: pair(dice, error), ..usual(dice) }]
            };
            group.into_iter().map(|it| Sample { w: (0.75 * input).exp(), ..it }).collect()
        }
    };
    let claims =
        [on_g("conformal(90%, reweight = w), conformal(90%), decision(95%, reweight = w)")];
    for (what, is_awkward) in [("plain", false), ("awkward", true)] {
        let [weighted, plain, decided] = simulate_groups(&claims, [100, 10], shifted(is_awkward));
        let missed = |it: &Case| it.verdict != "no-region" && !it.is_covered();
        let held = |name, cases: &[Case]| {
            show(&format!("{what}, {name}"), 1.0 - share_of_groups(cases, missed))
        };
        let coverage = held("groups not missed with weights", &weighted);
        assert!((0.9..0.96).contains(&coverage), "{coverage}");
        assert!(held("without", &plain) < 0.88);
        show(
            &format!("{what}, no region"),
            share_of_groups(&weighted, |it| it.verdict == "no-region"),
        );
        assert!(
            show(
                &format!("{what}, wrongly decided groups"),
                share_of_groups(&decided, |it| it.is_wrong)
            ) < 0.05
        );
    }
}
