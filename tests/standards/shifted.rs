//! Evaluation samples that are declared not to be like the calibration samples.

use serde_json::Value;

use super::*;
use crate::support::must_raise;

/// Those of the regime `r1` are missed by far, and those of `r2` not at all.
fn samples() -> Vec<Sample> {
    let error = |i: u32| f64::from(i % 19 + 1) / 32.0;
    let known = (0..19).map(|i| calibration(5.0, 5.0 + error(i)));
    let usual = (0..10).map(|i| evaluation(5.0, 5.0 + error(2 * i)));
    let far = (0..20).map(|i| Sample { regime: 1, ..evaluation(12.0, 8.0 + error(i)) });
    let near = (0..4).map(|i| Sample { regime: 2, ..evaluation(9.0, 9.0 + error(5 * i)) });
    known.chain(usual).chain(far).chain(near).collect()
}

fn shifted(evidence: &str, entries: &str) -> Lab {
    let lab = study_of(evidence, &samples());
    with_key(&lab, &format!("shifted = {{ regime = {entries} }}"));
    lab
}

fn boards(lab: &Lab) -> Value {
    lab.json("out/leaderboard.json")["leaderboards"].take()
}

#[test]
fn they_change_nothing_for_the_rest() {
    for evidence in ["conformal(95%)", "decision(95%)", "selection(fdr = 10%)"] {
        let (with, without) =
            (shifted(evidence, "['r2', 'R1']"), study_of(evidence, &samples()[..29]));
        assert_eq!(with.run().stderr, without.run().stderr.replace("58 pred", "106 pred"));
        assert_eq!(boards(&with)[0], boards(&without)[0]);
        assert_eq!(with.csv("out/verdicts.csv")[..10], without.csv("out/verdicts.csv"));
        let analyses = |lab| output_of(lab, "analyze study.toml --out out");
        assert_eq!(analyses(&with), analyses(&without));
        assert!(!output_of(&with, "controls study.toml --out out").contains("regime"));
    }
}

#[test]
fn each_entry_has_a_leaderboard_with_no_guarantee() {
    let lab = shifted("conformal(95%)", "['r1', 'r2']");
    let summary = lab.run().stdout;
    assert_says(&summary, "Leaderboard `regime = r1`, with no guarantee");
    assert_says(
        &summary,
        "The radii of M do not carry over, worst for `c` on `s`: its regions cover 0 of 20 groups",
    );
    assert_says(&lab.read("out/report.html"), "“regime = r2”, with no guarantee");
    assert_eq!(cells(&lab, "verdicts", "lower,regime")[10], format!("{},r1", 8.0 - 18.0 / 32.0));
    let boards = boards(&lab);
    let [far, near] = [&boards[1], &boards[2]];
    assert_eq!(
        [&far["name"], &far["shifted"], &near["name"]],
        ["regime = r1", "regime = r1", "regime = r2"]
    );
    assert_eq!((&far["record"], &far["s_winners"]), (&false.into(), &serde_json::json!([])));
    let figures = |board: &Value| {
        ["/s/value", "/s_recalibrated/value", "/coverage", "/wrong_supports"]
            .map(|key| board["methods"][0].pointer(key).unwrap().as_f64().unwrap())
    };
    assert_eq!([figures(far), figures(near)], [[1.0, 1.0, 0.0, 20.0], [0.75, 0.75, 1.0, 0.0]]);
    assert_says(&explained(&lab, 30), "None, since the sample is shifted: it has `regime = r1`.");
}

#[test]
fn a_split_deals_only_the_rest() {
    let lab = shifted("conformal(95%)", "'r1'");
    let rows =
        samples().iter().enumerate().map(|(id, it)| format!("{id},r{},1\n", it.regime)).join("");
    lab.write("samples.csv", format!("sample,regime,w\n{rows}"));
    with_key(&lab, "split = { calibration = 25, evaluation = 8 }").run();
    let counts = cells(&lab, "verdicts", "regime").into_iter().counts_by(|regime| regime == "r1");
    assert_eq!([counts[&true], counts[&false]], [20, 8]);
    assert_refused(replace(&lab, "study.toml", "= 8", "= 9"), "deals 34, of 33 unshifted groups");
}

#[test]
fn an_entry_may_be_a_number_or_a_flag() {
    for (cell, entry) in [("1.0e3", "1000"), ("True", "true"), ("2.50", "2.5")] {
        let lab = shifted("conformal(95%)", entry);
        replace(replace(&lab, "samples.csv", "r1", cell), "samples.csv", "r0", "").run();
        assert_eq!(boards(&lab)[1]["methods"][0]["wrong_supports"], 20);
    }
}

#[test]
fn what_cannot_be_meant_is_refused() {
    let _codes = must_raise(&["shifted"]);
    let lab = |entries| shifted("conformal(95%)", entries);
    assert_refused(&lab("'r0'"), "a shifted sample is used for calibration");
    assert_refused(&lab("'ood'"), "no evaluation sample has `regime = ood`");
    assert_refused(&lab("{ a = 1 }"), "write it as `shifted = { regime = \"ood\" }`");
    assert_refused(
        replace(&lab("'r1'"), "study.toml", "regime", "regine"),
        "did you mean `regime`?",
    );
    assert_refused(
        replace(&lab("'r1'"), "samples.csv", "own30,", "own20,"),
        "`own20` is shifted only in part",
    );
    let all = study_of("conformal(95%)", &[&samples()[..19], &samples()[29..49]].concat());
    assert_refused(
        with_key(&all, "shifted = { regime = 'r1' }"),
        "every evaluation sample is shifted",
    );
}

#[test]
fn no_sample_is_called_shifted_after_the_lock() {
    let lab = shifted("conformal(95%)", "'r2'");
    output_of(&lab, "freeze study.toml");
    assert_refused(replace(&lab, "study.toml", "'r2'", "['r1', 'r2']"), "shifted as `regime = r1`");
}

#[test]
fn the_stages_give_the_results_of_one_run() {
    let [whole, staged] = [(); 2].map(|()| shifted("conformal(95%)", "'r1'"));
    whole.run();
    let texts = ["calibrate", "verdict", "audit"]
        .map(|stage| output_of(&staged, &format!("{stage} study.toml --out out")));
    assert_says(&texts[1], "Shifted samples are not counted here.");
    for file in ["out/verdicts.csv", "out/leaderboard.json"] {
        assert_eq!(staged.read(file), whole.read(file));
    }
}
