use ndarray::{Array2, array};

use super::pond::*;
use crate::support::{Lab, must_raise};

const NEW: &str = "verdict study.toml --out out --artifact new.h5";

fn calibrated() -> Lab {
    let lab = Lab::pond();
    lab.run();
    lab.dataset("new.h5", "h", &depths(4, |at| [13.375, 30.0, 2.0, f64::NAN][at]));
    lab.remove("reference.h5").remove("near.h5");
    lab
}

fn deep(lab: &Lab, column: &str) -> Vec<String> {
    deep_in(lab, "new", column)
}

fn deep_in(lab: &Lab, name: &str, column: &str) -> Vec<String> {
    let rows = lab
        .csv(&format!("out/verdicts.{name}.csv"))
        .into_iter()
        .filter(|row| row["claim"] == "deep");
    rows.map(|row| row[column].clone()).collect()
}

#[test]
fn new_predictions_get_the_radius_of_their_method_seed_and_stratum() {
    let lab = calibrated();
    let sealed = lab.read("out/verdicts.csv");
    lab.ok(&format!("{NEW} --method near --stratum wet"));
    assert_eq!(deep(&lab, "verdict"), ["supported", "supported", "refuted", "invalid"]);
    assert_eq!(deep(&lab, "lower")[..3], ["13.125", "29.75", "1.75"]);
    lab.ok(&format!("{NEW} --method near --stratum season=dry"));
    assert_eq!(deep_in(&lab, "new.2", "verdict")[0], "unknown");
    assert_eq!(deep_in(&lab, "new.2", "lower")[0], "12.875");
    lab.ok(&format!("{NEW} --method far --seed 2 --stratum dry"));
    assert_eq!(deep_in(&lab, "new.3", "upper")[1], "32.0");
    // The first verdicts are still there, and asking for them again adds no file.
    assert_says(&lab.ok(&format!("{NEW} --method near --stratum wet")).stdout, "verdicts.new.csv");

    assert_eq!(lab.read("out/verdicts.csv"), sealed);
    assert_says(&lab.ok("verify out").stdout, "verdicts.new.csv");
}

#[test]
fn the_manifest_keeps_their_warnings_and_the_page_of_the_study_does_not() {
    let lab = calibrated();
    let page = lab.read("out/report.html");
    lab.ok(&format!("{NEW} --method near --stratum wet"));
    let manifest = lab.json("out/manifest.json");
    let mut stages = manifest["stages"].as_array().unwrap().iter();
    let stage = stages.find(|stage| stage["outputs"].get("verdicts.new.csv").is_some()).unwrap();
    assert_says(&stage["warnings"].to_string(), "`near` has 1 invalid sample");
    assert_eq!(lab.read("out/report.html"), page);
}

#[test]
fn their_ids_are_their_own_even_where_the_reference_has_them_too() {
    let lab = calibrated();
    lab.dataset("new.h5", "sample", &array![500, 4, 3, 12]);
    lab.ok(&format!("{NEW} --method near --stratum wet"));
    assert_eq!(deep(&lab, "sample"), ["500", "4", "3", "12"]);
    assert_eq!(deep(&lab, "lower")[..3], ["13.125", "29.75", "1.75"]);
}

#[test]
fn no_radius_is_chosen_by_guessing() {
    let _codes = must_raise(&["which-radius"]);
    let lab = calibrated();
    for (flags, words) in [
        ("", "say with `--method` which method"),
        (" --method neer", "did you mean `near`?"),
        (" --method far", "the seeds are `1` and `2`"),
        (" --method near --seed 0", "nothing was calibrated for the seed `0`"),
        (" --method near", "the strata are `dry` and `wet`"),
        (" --method near --stratum icy", "nothing was calibrated for the stratum `icy`"),
        (" --object lake", "nothing was calibrated for the object `lake`"),
    ] {
        assert_says(&lab.refusal(&format!("{NEW}{flags}")), words);
    }
    lab.remove("new.h5").dataset("new.h5", "h", &Array2::<f64>::zeros((2, 5)));
    assert_says(&lab.refusal(&format!("{NEW} --method near --stratum wet")), "(2, 5)");
}

#[test]
fn a_claim_on_inputs_takes_those_of_the_new_samples() {
    let _codes = must_raise(&["no-inputs"]);
    let lab = Lab::pond();
    lab.edit("schema.claim", "  mask", "  input rain(x): m stored \"rain[sample, x]\"\n  mask");
    lab.edit("claims.claim", "mean(h)", "mean(h - rain)");
    lab.dataset("reference.h5", "rain", &Array2::<f64>::zeros((SAMPLES, 4))).run();
    lab.dataset("new.h5", "h", &depths(2, |_| 20.0));
    lab.dataset("rain.h5", "rain", &depths(2, |at| [1.0, 15.0][at]));
    let command = format!("{NEW} --method near --stratum wet");
    assert_says(&lab.refusal(&command), "with `--inputs`");
    lab.ok(&format!("{command} --inputs rain.h5"));
    assert_eq!(deep(&lab, "estimate"), ["19.0", "5.0"]);
}

#[test]
fn selection_is_withheld_where_it_was_calibrated_on_larger_groups() {
    let _codes = must_raise(&["ungrouped"]);
    let lab = Lab::pond();
    let row = |at: usize| format!("{at},{},wet,{}\n", role(at), if at == 4 { 3 } else { at });
    lab.write(
        "samples.csv",
        "sample,role,season,group\n".to_owned() + &(0..SAMPLES).map(row).collect::<String>(),
    );
    lab.edit("claims.claim", "conformal(75%)", "selection(fdr = 50%)").run();
    let command = format!("{NEW} --method near");
    let said = lab.dataset("new.h5", "h", &depths(2, |_| 20.0)).ok(&command).stderr;
    assert_says(&said, "`selection(fdr = 50%)` gives no verdict on this file");
    assert!(lab.csv("out/verdicts.new.csv").iter().all(|row| row["claim"] == "shore"));
    lab.edit("claims.claim", "conformal(75%)", "selection(fdr = 50%)").run();
    assert_says(&lab.refusal(&command), "gives no verdict");
}
