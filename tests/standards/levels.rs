//! Several standards in one run: their rows, names and leaderboards.

use itertools::Itertools;
use serde_json::json;

use super::*;

/// The scores are 1/8 to 19/8.
fn samples() -> Vec<Sample> {
    let mut samples = (1..20).map(|i| calibration(5.0, 5.0 + f64::from(i) / 8.0)).collect_vec();
    samples.extend([evaluation(5.0, 5.0), evaluation(0.0, 2.3125)]);
    samples
}

#[test]
fn each_level_has_its_own_rows_with_the_primary_first() {
    let lab = study_of("conformal(95%), conformal(90%)", &samples());
    lab.run();
    assert_eq!(
        cells(&lab, "calibration", "groups,rank,radius,evidence"),
        ["19,19,2.375,conformal(95%)", "19,18,2.25,conformal(90%)"]
    );
    assert_eq!(
        cells(&lab, "verdicts", "lower,upper,verdict,p_value,evidence"),
        [
            "2.625,7.375,supported,,conformal(95%)",
            "-0.0625,4.6875,unknown,,conformal(95%)",
            "2.75,7.25,supported,,conformal(90%)",
            "0.0625,4.5625,supported,,conformal(90%)",
        ]
    );
    assert_eq!(
        cells(&lab, "audit", "covered,jointly_covered"),
        ["true,", "true,", "true,", "false,"]
    );
}

#[test]
fn secondary_standards_move_nothing_of_the_primary() {
    let more = "conformal(95%), selection(fdr = 10%), conformal(90%, scale = spread)";
    let [alone, beside] = ["conformal(95%)", more].map(|evidence| study_of(evidence, &samples()));
    alone.run();
    beside.run();
    for table in ["out/calibration.csv", "out/verdicts.csv", "out/audit.csv"] {
        assert!(beside.read(table).starts_with(&alone.read(table)), "{table}");
    }
    let first = |lab: &Lab| lab.json("out/leaderboard.json")["leaderboards"][0].clone();
    assert_eq!(first(&alone), first(&beside));
}

#[test]
fn a_secondary_standard_ranks_the_contracts_that_list_it() {
    let on_g = |name, focal, evidence| {
        claim(name, &format!("coordinate g; focal {focal}; evidence {evidence}"))
    };
    let claims = [
        on_g("both", "[0 m, 10 m]", "conformal(95%), conformal(90%)"),
        on_g("loose", "[2.7 m, 10 m]", "conformal(0.9)"),
        on_g("strict", "[20 m, inf)", "conformal(95%)"),
    ];
    let lab = study(&claims, &samples());
    let summary = lab.run().stdout;
    let results = lab.json("out/leaderboard.json");
    let boards = results["leaderboards"].as_array().unwrap().iter();
    let facts =
        boards.map(|own| json!([own["name"], own["evidence"], own["methods"][0]["s"]["value"]]));
    assert_eq!(
        facts.collect_vec(),
        [
            json!(["all", ["conformal(95%)", "conformal(90%)"], 1.0 / 3.0]),
            json!(["conformal(90%)", ["conformal(90%)"], 0.75]),
        ]
    );
    assert_says(&summary, "Evidence: conformal(95%) and conformal(90%).");
    assert_says(&summary, "Leaderboard `conformal(90%)`");
}

#[test]
fn a_name_does_not_depend_on_layout() {
    let written = "conformal(scale=2*spread # doubled\n +1m,confidence=1/2,0.75),selection(fdr=.1)";
    let lab = study_of(written, &samples());
    lab.run();
    let standards = &lab.json("out/contracts.json")["contracts"][0]["standards"];
    assert_eq!(standards[0]["name"], "conformal(75%, confidence = 50%, scale = 2 * spread + 1 m)");
    assert_eq!(standards[1]["name"], "selection(fdr = 10%)");
}

#[test]
fn fmt_lays_out_the_list() {
    let lab = study_of("conformal(95 %,scale=spread) ,selection( fdr=10% )", &samples());
    assert_eq!(lab.claimc(&["fmt", "s.claim"]).status, 0);
    let line = "  evidence    conformal(95%, scale = spread), selection(fdr = 10%)\n";
    assert!(lab.read("s.claim").contains(line), "{}", lab.read("s.claim"));
}

#[test]
fn a_derived_leaderboard_never_takes_the_name_of_a_declared_one() {
    let lab = study_of("conformal(95%), conformal(90%)", &samples());
    let declared = "[[leaderboard]]\nname = 'all'\n[[leaderboard]]\nname = 'conformal(90%)'\n";
    lab.write("study.toml", lab.read("study.toml") + declared).run();
    let boards = lab.json("out/leaderboard.json")["leaderboards"].clone();
    let names = boards.as_array().unwrap().iter().map(|own| &own["name"]).take(3).collect_vec();
    assert_eq!(names, ["all", "conformal(90%)", "conformal(90%) (derived)"]);
}
