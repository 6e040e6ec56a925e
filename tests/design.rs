//! `claimc design`, on a study of numbers whose forecasts can be worked out by hand.

use ndarray::{Array1, s};
use serde_json::{Value, json};

use crate::support::Lab;

/// The validation samples come first, and their truths are 0 to 19.
const VALIDATION: usize = 20;
const SAMPLES: usize = 50;

/// Each of `claims` is the clauses that state its sets. There are 19 calibration samples.
fn study(claims: &[&str], level: &str) -> Lab {
    let lab = Lab::new();
    let mut text =
        "schema dial {\nfield k stored \"k[sample]\"\naccuracy relative_l2\n}\n".to_owned();
    for (index, sets) in claims.iter().enumerate() {
        text += &format!("claim c{index} {{\nobject dial\ncoordinate k\n{sets}\n");
        text += &format!("assume \"Exchangeable.\"\nevidence conformal({level})\n}}\n");
    }
    let study = "contracts = ['claims.claim']
        [[object]]
        name = 'dial'
        reference = 'reference.h5'
        samples = 'samples.csv'
        [[method]]
        name = 'model'
        artifacts = 'model.h5'";
    lab.write("claims.claim", text).write("study.toml", study);
    lab.dataset("reference.h5", "k", &truths());
    write_samples(&lab, "", |_| String::new());
    lab
}

fn write_samples(lab: &Lab, columns: &str, cells: impl Fn(usize) -> String) {
    let role = |sample| match sample {
        ..VALIDATION => "validation",
        VALIDATION..39 => "calibration",
        _ => "evaluation",
    };
    let rows = (0..SAMPLES).map(|sample| format!("{sample},{}{}\n", role(sample), cells(sample)));
    lab.write("samples.csv", format!("sample,role{columns}\n") + &rows.collect::<String>());
}

fn truths() -> Array1<f64> {
    Array1::from_shape_fn(SAMPLES, |sample| (sample % VALIDATION) as f64)
}

fn text(lab: &Lab) -> String {
    let output = lab.claimc(&["design", "study.toml"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stdout
}

fn claims(lab: &Lab) -> Value {
    let output = lab.claimc(&["design", "study.toml", "--format", "json"]);
    assert_eq!(output.status, 0, "{}", output.stdout);
    serde_json::from_str::<Value>(&output.stdout).unwrap()["claims"].take()
}

#[test]
fn the_references_alone_tell_what_a_perfect_method_would_get() {
    let lab = study(&["focal [10, inf)\ngap 3"], "95%");
    let claim = &claims(&lab)[0];
    assert_eq!(
        [&claim["focal"]["value"], &claim["complement"], &claim["neither"]],
        [0.5, 0.4, 0.1]
    );
    // Of 10 to 19, the upper five are at least 5 inside.
    assert_eq!(claim["half_radius"], 5.0);
    assert_eq!([&claim["calibration_groups"], &claim["calibration_groups_needed"]], [19, 19]);
    let worst = claim["coverage_at_worst"].as_f64().unwrap();
    assert!((worst - 0.05f64.powf(1.0 / 19.0)).abs() < 1e-9);
    assert_eq!(claim["findings"], json!([]));
    assert_eq!(claim["methods"][0]["support"], Value::Null);
    assert!(text(&lab).contains("No method has readable predictions"));
}

#[test]
fn a_method_expects_what_its_radius_leaves() {
    let lab = study(&["focal [10, inf)", "focal [8, 11]"], "95%");
    lab.dataset("model.h5", "k", &(truths() - 2.0));
    let claims = claims(&lab);
    // The region is [truth - 4, truth], which 14 to 19 keep inside.
    let expected =
        json!({ "method": "model", "validation_groups": 20, "support": 0.3, "width": 4.0 });
    assert_eq!(claims[0]["methods"][0], expected);
    assert_eq!(
        [&claims[0]["findings"], &claims[1]["findings"]],
        [&json!([]), &json!(["too-wide"])]
    );
}

#[test]
fn a_few_predictions_give_a_rough_forecast() {
    let lab = study(&["focal [10, inf)"], "95%");
    lab.dataset("model.h5", "sample", &ndarray::array![5, 11, 15, 19]);
    lab.dataset("model.h5", "k", &ndarray::array![5.0, 11.0, 15.0, 21.0]);
    let expected =
        json!({ "method": "model", "validation_groups": 4, "support": 0.5, "width": 4.0 });
    assert_eq!(claims(&lab)[0]["methods"][0], expected);
    assert!(text(&lab).contains("the radius is their largest error"));
}

#[test]
fn vacuous_and_undecidable_claims_are_named() {
    let lab = study(
        &["focal [1, inf)", "focal [19, inf)", "focal [15, inf)\ngap 12", "focal [2, inf)"],
        "95%",
    );
    let claims = claims(&lab);
    let findings = Value::from_iter((0..4).map(|claim| claims[claim]["findings"].clone()));
    assert_eq!(findings, json!([["always-true"], ["always-false"], ["in-the-gap"], []]));
    let text = text(&lab);
    assert!(
        text.contains("`c0` on dial looks vacuous")
            && text.contains("`c2` on dial looks undecidable")
    );
}

#[test]
fn too_few_calibration_groups_leave_no_support() {
    let lab = study(&["focal [10, inf)"], "99%");
    lab.dataset("model.h5", "k", &truths());
    let claim = &claims(&lab)[0];
    assert_eq!(claim["findings"], json!(["too-few-groups"]));
    assert_eq!(claim["methods"][0]["support"], 0.0);
    assert!(text(&lab).contains("until it has 80 more calibration groups"));
}

#[test]
fn groups_weigh_the_same_and_strata_stand_apart() {
    let lab = study(&["focal [10, inf)\nstratum by site"], "50%");
    // The truths from 10 up are one group, and the site `far` has no validation samples.
    write_samples(&lab, ",group,site", |sample| {
        let group = if (10..VALIDATION).contains(&sample) { 10 } else { sample };
        format!(",{group},{}", if sample >= 30 && sample % 2 == 0 { "far" } else { "near" })
    });
    let claims = claims(&lab);
    let of = |name: &str| {
        claims.as_array().unwrap().iter().find(|claim| claim["stratum"] == name).unwrap()
    };
    assert_eq!([&of("near")["validation_groups"], &of("near")["calibration_groups"]], [11, 14]);
    assert_eq!(of("near")["focal"]["value"], 1.0 / 11.0);
    assert_eq!(of("far")["findings"], json!(["no-validation"]));
}

#[test]
fn no_calibration_or_evaluation_value_is_read_and_nothing_is_written() {
    let lab = study(&["focal [pilot(50%), inf)"], "95%");
    lab.dataset("model.h5", "k", &(truths() + 0.5));
    let files = || std::fs::read_dir(lab.path("study.toml").parent().unwrap()).unwrap().count();
    let (count, before) = (files(), (text(&lab), claims(&lab)));
    assert_eq!(files(), count);
    assert_eq!(before.1[0]["methods"][0]["support"], 0.5);

    for file in ["reference.h5", "model.h5"] {
        let spoilt = Array1::from_elem(SAMPLES - VALIDATION, f64::NAN);
        lab.with_hdf5(file, |file| {
            file.dataset("k").unwrap().write_slice(&spoilt, s![VALIDATION..]).unwrap()
        });
    }
    assert_eq!((text(&lab), claims(&lab)), before);
    assert_eq!(lab.claimc(&["freeze", "study.toml"]).status, 0);
    assert_eq!((text(&lab), claims(&lab)), before);

    // An amendment can be tried out before it is made.
    lab.write("claims.claim", lab.read("claims.claim").replace("pilot(50%)", "15"));
    assert_eq!(claims(&lab)[0]["focal"]["value"], 0.25);
}

#[test]
fn a_fault_is_in_the_json() {
    let lab = study(&["focal [10, inf)"], "95%");
    std::fs::remove_file(lab.path("reference.h5")).unwrap();
    let output = lab.claimc(&["design", "study.toml", "--format", "json"]);
    let result: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.status, &result["ok"]), (1, &json!(false)));
    assert_eq!(result["diagnostics"][0]["code"], "bad-reference");
}
