//! Q and S as nested means, and who is ranked on what.

use itertools::Itertools;
use serde_json::{Value, json};

use super::board::{At, Board, Method, Object};
use super::{assert_close, leaderboard, mean, refusal};
use crate::support::dice::Dice;

fn scattered(salt: usize) -> impl Fn(At) -> f64 {
    move |At { seed, object, group, sample }| {
        let key =
            [salt, seed, object, group, sample].iter().fold(0, |key, &part| key * 64 + part as u64);
        Dice::new(key).between(0.5, 1.5) + 0.05 * object as f64
    }
}

/// No two families, lineages or groups are alike in size, and the methods differ in their seeds.
pub fn unbalanced() -> Board {
    let objects = vec![
        Object { has_far: true, ..Object::new("a.one", vec![1, 7, 2]) },
        Object::new("a.two", vec![3]),
        Object::new("a.three", vec![1, 1, 1, 1, 9]),
        Object { has_far: true, ..Object::new("b", vec![20, 1]) },
        Object::new("c.one", vec![2, 4]),
        Object::singles("c.two", 11),
    ];
    let method = |(salt, (name, seeds))| Method { seeds, ..Method::new(name, scattered(salt)) };
    let methods = [("A", None), ("B", Some(2)), ("C", Some(5))].into_iter().enumerate().map(method);
    Board::new(objects, methods.collect())
}

fn nested(board: &Board, method: &Method, score: impl Fn(&Object, f64) -> f64) -> f64 {
    let lineage =
        |seed: usize, object: usize| {
            let own = &board.objects[object];
            mean(own.groups.iter().enumerate().map(|(group, &n)| {
                mean((0..n).map(|sample| {
                    score(own, (method.estimate)(At { seed, object, group, sample }))
                }))
            }))
        };
    let families =
        (0..board.objects.len()).into_group_map_by(|&object| board.objects[object].family());
    mean((0..method.seeds.unwrap_or(1)).map(|seed| {
        mean(
            families
                .values()
                .map(|family| mean(family.iter().map(|&object| lineage(seed, object)))),
        )
    }))
}

fn entry<'a>(board: &'a Value, method: &str) -> &'a Value {
    board["methods"].as_array().unwrap().iter().find(|entry| entry["method"] == method).unwrap()
}

#[test]
fn each_level_weighs_its_members_equally() {
    let board = unbalanced();
    let results = leaderboard(&board.run());
    let support = |object: &Object, g: f64| {
        let thresholds = &[1.0, 1.25][..1 + usize::from(object.has_far)];
        mean(thresholds.iter().map(|&threshold| f64::from(g >= threshold)))
    };
    let expected =
        |method| [nested(&board, method, |_, g| -(g - 1.0).abs()), nested(&board, method, support)];
    let expected = board.methods.iter().map(expected).collect_vec();
    for (method, own) in board.methods.iter().zip(&expected) {
        for (i, endpoint) in ["q", "s"].into_iter().enumerate() {
            let standing = &entry(&results, method.name)[endpoint];
            assert_close(standing["value"].as_f64().unwrap(), own[i]);
            assert_eq!(
                standing["rank"],
                1 + expected.iter().filter(|other| other[i] > own[i]).count()
            );
        }
    }
}

#[test]
fn unlike_metrics_are_never_averaged() {
    let objects = vec![
        Object { metric: "nrmse", ..Object::singles("forward", 3) },
        Object::singles("inverse", 3),
    ];
    let only_inverse = Method { objects: Some(&["inverse"]), ..Method::new("B", |_| 1.125) };
    let lab =
        Board::new(objects, vec![Method::new("A", |at| [1.5, 0.75][at.object]), only_inverse])
            .run();
    let summary = |board: &Value| {
        let methods = board["methods"].as_array().unwrap().iter();
        let methods =
            methods.map(|entry| json!([entry["method"], entry["q"]["value"], entry["s"]["value"]]));
        json!([
            board["name"],
            board["objects"],
            methods.sorted_by_key(Value::to_string).collect_vec()
        ])
    };
    assert_eq!(
        lab.json("out/leaderboard.json")["leaderboards"]
            .as_array()
            .unwrap()
            .iter()
            .map(summary)
            .collect_vec(),
        [
            json!(["nrmse", ["forward"], [["A", -0.5, 1.0]]]),
            json!(["relative_l2", ["inverse"], [["A", -0.25, 0.0], ["B", -0.125, 1.0]]])
        ]
    );
}

#[test]
fn a_leaderboard_uses_only_the_objects_that_all_are_entered_for() {
    let objects = || ["a.one", "a.two", "b"].map(|name| Object::singles(name, 2)).into();
    let estimate = |at: At| [1.5, 0.75, 9.0][at.object];
    let entered = |name, objects| Method { objects, ..Method::new(name, estimate) };
    let lab = Board::new(objects(), vec![entered("A", None), entered("B", Some(&["a"]))]).run();
    let board = leaderboard(&lab);
    assert_eq!(board["objects"], json!(["a.one", "a.two"]));
    for method in ["A", "B"].map(|name| entry(&board, name)) {
        assert_eq!([&method["q"]["value"], &method["s"]["value"]], [-0.375, 0.5]);
        assert_eq!(method["verdicts"]["supported"], 2);
    }
    let verdicts = lab.csv("out/verdicts.csv");
    let on_b = verdicts.iter().filter(|row| row["object"] == "b").map(|row| &row["method"]);
    assert_eq!(on_b.collect_vec(), ["A", "A"]);

    let apart = Board::new(objects(), vec![entered("A", Some(&["b"])), entered("B", Some(&["a"]))]);
    assert!(refusal(&apart.write()).contains("in common"));
}

#[test]
fn a_contract_that_is_not_applicable_enters_no_denominator() {
    let objects =
        vec![Object { has_far: true, ..Object::singles("a", 2) }, Object::singles("b", 2)];
    let lab = Board::new(objects, vec![Method::new("A", |at| [1.125, 0.5][at.object])]).write();
    let (study, support) =
        (lab.read("study.toml"), || leaderboard(&lab)["methods"][0]["s"]["value"].clone());
    lab.run();
    assert_eq!(support(), 0.25);
    for (object, exempt, expected) in [("a", "{ far = 'Why.' }", 0.5), ("b", "'Why.'", 0.5)] {
        let name = format!("name = '{object}'\n");
        lab.write(
            "study.toml",
            study.replace(&name, &format!("{name}not_applicable = {exempt}\n")),
        )
        .run();
        assert_eq!(support(), expected);
    }
}
