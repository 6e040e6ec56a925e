//! The paper's intervals against their normal limits, and its winner sets.

use serde_json::{Value, json};

use super::board::{At, Board, Method, Object};
use super::{leaderboard, mean};
use crate::support::dice::Dice;

/// The 95% quantile of |Z|, and of the larger of two independent ones.
const ONE: f64 = 1.95996;
const TWO: f64 = 2.23648;

/// 10,000 draws find such a quantile to 1%, as one standard error.
#[track_caller]
fn assert_half_width(standing: &Value, expected: f64) {
    let [lower, value, upper] =
        ["lower", "value", "upper"].map(|key| standing[key].as_f64().unwrap());
    for half in [value - lower, upper - value] {
        assert!((half / expected - 1.0).abs() < 0.035, "{half} is not {expected}");
    }
}

fn variance(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.map(|value| (value - centre).powi(2)))
}

fn noise(key: usize) -> f64 {
    Dice::new(key as u64).between(-1.0, 1.0)
}

fn one_object(groups: usize, methods: Vec<Method>) -> Value {
    leaderboard(&Board::new(vec![Object::singles("s", groups)], methods).run_as_in_the_paper())
}

#[test]
fn one_method_has_the_normal_interval() {
    let error = |group: usize| 0.5 + 0.25 * noise(group);
    let estimate = move |at: At| 1.0 + error(at.group) * if at.group < 600 { 1.0 } else { -1.0 };
    let board = one_object(2000, vec![Method::new("A", estimate)]);
    assert_half_width(
        &board["methods"][0]["q"],
        ONE * (variance((0..2000).map(error)) / 2000.0).sqrt(),
    );
    assert_half_width(&board["methods"][0]["s"], ONE * (0.3 * 0.7 / 2000.0f64).sqrt());
}

#[test]
fn intervals_are_simultaneous_and_share_their_draws() {
    let a = |group: usize| 2.0 + 0.5 * noise(group % 20);
    // On a 20 × 20 table of groups, a function of the row is uncorrelated with one of the column.
    let independent: fn(usize) -> f64 = |group| 2.0 + 0.1 * noise(group / 20);
    let proportional: fn(usize) -> f64 = |group| 2.0 + 0.1 * noise(group % 20);
    for (b, c) in [(independent, TWO), (proportional, ONE)] {
        let methods =
            vec![Method::new("A", move |at| a(at.group)), Method::new("B", move |at| b(at.group))];
        for method in one_object(400, methods)["methods"].as_array().unwrap() {
            let own = if method["method"] == "A" { a } else { b };
            assert_half_width(&method["q"], c * (variance((0..400).map(own)) / 400.0).sqrt());
        }
    }
}

#[test]
fn families_lineages_and_groups_each_add_their_variance() {
    const FAMILIES: usize = 24;
    let objects = (0..2 * FAMILIES).map(|i| Object::singles(&format!("f{}.l{}", i / 2, i % 2), 2));
    let sign = |i: usize| [-1.0, 1.0][i % 2];
    // Its mean square is 1.5². With one size alone, the draws would fall on a coarse lattice.
    let size = move |family: usize| f64::sqrt(1.5 * 1.5 + 0.6 * sign(family));
    let estimate = move |at: At| {
        9.0 + 0.7 * sign(at.object / 2) + sign(at.object) + size(at.object / 2) * sign(at.group)
    };
    let lab = Board::new(objects.collect(), vec![Method::new("A", estimate)]).write();
    let study = lab.read("study.toml");
    // Without any one of the three terms, the interval would be 17% narrower or more.
    let [families, lineages, groups] = [0.7 * 0.7, 1.0 / 2.0, 1.5 * 1.5 / 4.0];
    for (keys, variance) in [
        ("", families + lineages + groups),
        ("resample = 'lineages'", lineages + groups),
        ("resample = 'groups'", groups),
    ] {
        lab.write("study.toml", format!("{study}[bootstrap]\ninference = 'paper'\n{keys}")).run();
        let expected = ONE * (variance / FAMILIES as f64).sqrt();
        assert_half_width(&leaderboard(&lab)["methods"][0]["q"], expected);
    }
}

#[test]
fn seeds_add_their_variance_and_a_deterministic_method_has_none() {
    let estimate = |seed: usize| 3.0 + noise(seed);
    let seeded = Method { seeds: Some(40), ..Method::new("A", move |at| estimate(at.seed)) };
    let board = one_object(3, vec![seeded, Method::new("B", |_| 9.0)]);
    assert_half_width(
        &board["methods"][0]["q"],
        ONE * (variance((0..40).map(estimate)) / 40.0).sqrt(),
    );
    assert_eq!(
        board["methods"][1]["q"],
        json!({ "value": -8.0, "lower": -8.0, "upper": -8.0, "rank": 2, "degenerate": true })
    );
}

#[test]
fn intervals_are_clipped_to_what_is_possible() {
    let board = one_object(10, vec![Method::new("A", |at| if at.group == 0 { 0.0 } else { 1.0 })]);
    let method = &board["methods"][0];
    assert_eq!([&method["q"]["upper"], &method["s"]["upper"]], [0.0, 1.0]);
}

fn winners(a: fn(At) -> f64, b: fn(At) -> f64) -> Value {
    let board = one_object(100, vec![Method::new("A", a), Method::new("B", b)]);
    json!([board["q_winners"], board["s_winners"], board["comparison"]])
}

#[test]
fn winner_sets_are_disjoint_match_or_unresolved() {
    assert_eq!(winners(|_| 0.9, |_| 1.5), json!([["A"], ["B"], "disjoint"]));
    assert_eq!(winners(|_| 1.1, |_| 0.5), json!([["A"], ["A"], "match"]));
    assert_eq!(winners(|_| 1.1, |_| 1.5), json!([["A"], ["A", "B"], "unresolved"]));
    assert_eq!(winners(|_| f64::NAN, |_| 1.5), json!([["B"], ["B"], "unavailable"]));
}

#[test]
fn a_small_steady_lead_wins_though_the_intervals_overlap() {
    let board = winners(
        |at| 3.0 + noise(at.group),
        |at| 3.01 + noise(at.group) + 0.01 * noise(at.group + 100),
    );
    assert_eq!(board[0], json!(["A"]));
}

#[test]
fn a_lead_wins_once_it_passes_the_critical_value() {
    // The differences have a standard error of 0.1 / √100, so a lead needs 0.0196.
    fn behind(at: At, by: f64) -> f64 {
        3.0 + by + 0.1 * noise(at.group / 2) * [1.0, -1.0][at.group % 2] / spread()
    }
    fn spread() -> f64 {
        mean((0..50).map(|pair| noise(pair).powi(2))).sqrt()
    }
    assert_eq!(winners(|_| 3.0, |at| behind(at, 0.0185))[0], json!(["A", "B"]));
    assert_eq!(winners(|_| 3.0, |at| behind(at, 0.0207))[0], json!(["A"]));
}
