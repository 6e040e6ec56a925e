//! `claimc controls`, on studies whose answers are known.

use itertools::Itertools;
use ndarray::{Array2, Array3, s};
use serde_json::{Value, json};

use crate::support::{Lab, Output, must_raise};

/// A study of rods of four cells, each with one temperature throughout.
struct Rods {
    /// The clauses of each claim, but for its object and evidence.
    claims: Vec<&'static str>,
    evidence: &'static str,
    objects: Vec<&'static str>,
    /// How many samples each role has: fit, calibration and evaluation.
    sizes: [usize; 3],
    truth: fn(usize) -> f64,
    error: fn(usize) -> f64,
}

const WARM: &str = "coordinate mean(T)\nfocal [0.5, inf)";

/// Spread evenly over (0, 1).
fn scattered(sample: usize) -> f64 {
    ((sample + 1) as f64 * 0.618_033_988_749_895).fract()
}

impl Default for Rods {
    fn default() -> Self {
        Self {
            claims: vec![WARM],
            evidence: "conformal(95%)",
            objects: vec!["a"],
            sizes: [12, 19, 20],
            truth: scattered,
            error: |_| 1.0 / 64.0,
        }
    }
}

impl Rods {
    fn lab(&self) -> Lab {
        let lab = Lab::new();
        let claims = self.claims.iter().enumerate().map(|(index, clauses)| {
            format!("claim c{index} {{\nobject rod\n{clauses}\nevidence {}\n}}\n", self.evidence)
        });
        let schema = "schema rod {
              axis x = cells(0, 1, 4)
              field T(x) stored \"T[sample, x]\"
              accuracy relative_l2
              lineage a
              lineage b
            }\n";
        lab.write("claims.claim", schema.to_owned() + &claims.collect::<String>());
        write_study(
            &lab,
            &self.objects.iter().map(|name| format!("rod.{name}")).collect_vec(),
            self.sizes,
        );
        let shape = (self.sizes.iter().sum(), 4);
        let truths = Array2::from_shape_fn(shape, |(sample, _)| (self.truth)(sample));
        let errors = Array2::from_shape_fn(shape, |(sample, _)| (self.error)(sample));
        for object in &self.objects {
            lab.dataset(&format!("rod.{object}.h5"), "T", &truths);
            lab.dataset(&format!("model/rod.{object}.h5"), "T", &(&truths + &errors));
        }
        lab
    }

    fn controls(&self) -> (Output, Value) {
        controls(&self.lab())
    }
}

fn write_study(lab: &Lab, objects: &[String], sizes: [usize; 3]) {
    let roles = ["fit", "calibration", "evaluation"].into_iter().zip(sizes);
    let roles = roles.flat_map(|(role, size)| vec![role; size]);
    let rows = roles.enumerate().map(|(sample, role)| format!("{sample},{role}\n"));
    lab.write("samples.csv", "sample,role\n".to_owned() + &rows.collect::<String>());
    let mut study =
        "contracts = ['claims.claim']\naccept = ['identical-samples', 'identical-to-reference']\n"
            .to_owned();
    for name in objects {
        study += &format!("[[object]]\nname = '{name}'\nreference = '{name}.h5'\n");
        study += "samples = 'samples.csv'\n";
    }
    study += "[[method]]\nname = 'model'\nartifacts = 'model/{object}.h5'\n";
    lab.write("study.toml", study + "[bootstrap]\ndraws = 100\n");
}

fn controls(lab: &Lab) -> (Output, Value) {
    let output = lab.claimc(&["controls", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    (output, lab.json("out/controls.json"))
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found}, not {expected}");
}

fn outcomes(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|test| test["outcome"].as_str().unwrap()).collect()
}

fn gates(found: &Value) -> [&str; 3] {
    let method = &found["leaderboards"][0]["methods"][0];
    ["coverage", "wrong_direction", "invalid"].map(|gate| method[gate]["outcome"].as_str().unwrap())
}

#[test]
fn plentiful_references_are_used_as_they_are() {
    let (_, found) =
        Rods { objects: vec!["a", "b"], sizes: [600, 19, 20], ..Rods::default() }.controls();
    let sources = json!({
        "object": "rod.a", "groups": 600, "read": 512, "distinct": 512, "set_aside": 170,
        "swapped_with": "rod.b",
    });
    assert_eq!(found["sources"][0], sources);
    assert_eq!(outcomes(&found["attainability"]), ["attained"; 2]);
    for side in ["focal", "complement"].map(|side| &found["attainability"][0][side]) {
        let counts = ["cases", "correct", "groups", "constructed"].map(|key| side[key].clone());
        assert_eq!(counts, [96, 96, 96, 0]);
        // Two contracts have four sides.
        assert_close(&side["lower"], (0.05f64 / 4.0).powf(1.0 / 96.0));
    }
    assert_eq!(outcomes(&found["specificity"]), ["met"; 4]);
    for control in found["specificity"].as_array().unwrap() {
        assert_eq!([&control["cases"], &control["oracle_correct"]], [384; 2]);
        assert_close(
            &control["separation"]["value"],
            1.0 - control["correct"].as_f64().unwrap() / 384.0,
        );
    }
}

#[test]
fn constructed_cases_count_as_their_distinct_sources() {
    // Six distinct rods, all too cold for the claim. Two are set aside.
    let (output, found) =
        Rods { truth: |sample| scattered(sample % 6) / 4.0, ..Rods::default() }.controls();
    assert_eq!([&found["sources"][0]["read"], &found["sources"][0]["distinct"]], [12, 6]);
    let contract = &found["attainability"][0];
    let counts =
        ["cases", "correct", "groups", "constructed"].map(|key| contract["focal"][key].clone());
    assert_eq!(counts, [96, 96, 4, 96]);
    assert_close(&contract["focal"]["lower"], 0.025f64.powf(0.25));
    assert_eq!(contract["complement"]["constructed"], 92);
    assert_eq!(contract["near"]["cases"], 48);
    assert!(contract["near"]["unknown"].as_u64().unwrap() >= 40);

    let expected = ["too-few-groups", "too-few-groups", "too-few-groups", "untested"];
    assert_eq!(outcomes(&found["specificity"]), expected);
    assert!(output.stdout.contains("`task-swapped` needs two objects"), "{}", output.stdout);
}

#[test]
fn a_side_out_of_reach_is_no_pass() {
    let claims = vec![
        "coordinate min(T) - max(T)\nfocal [1, 2]\ncomplements below",
        "coordinate min(T) - max(T)\nfocal [-2, 1]",
    ];
    let (output, found) = Rods { claims, ..Rods::default() }.controls();
    let contracts = &found["attainability"];
    assert_eq!(outcomes(contracts), ["unreachable"; 2]);
    let nothing = json!({ "cases": 0, "constructed": 0, "groups": 0, "correct": 0, "lower": null });
    assert_eq!(contracts[0]["focal"], nothing);
    assert_eq!(contracts[1]["unreached_complements"], json!(["above"]));
    // The complement that can be reached takes all the cases.
    assert_eq!(contracts[1]["complement"]["correct"], 96);
    assert!(output.stdout.contains("`c1` on rod.a: no case was found clearly inside `above`."));
    assert!(output.stdout.contains("The oracle attains 0 of 2 contracts."));
}

#[test]
fn a_coordinate_that_magnifies_the_least_error_is_missed() {
    let claims = vec!["coordinate sin(1e7 * mean(T))\nfocal [0, inf)"];
    let (output, found) = Rods { claims, ..Rods::default() }.controls();
    assert_eq!(outcomes(&found["attainability"]), ["missed"]);
    assert!(output.stdout.contains("the oracle resolves under 95% of a side"));
}

#[test]
fn a_low_level_is_not_held_against_the_oracle() {
    let (_, found) = Rods { evidence: "conformal(50%)", ..Rods::default() }.controls();
    // Its regions are so narrow that they resolve about half of the near cases.
    assert!(found["attainability"][0]["near"]["unknown"].as_u64().unwrap() < 36);
    assert_eq!(outcomes(&found["attainability"]), ["attained"]);
}

#[test]
fn steps_narrow_sets_and_logarithms_are_reached() {
    let claims = vec![
        "coordinate fraction(T > 0.5)\nfocal [0.4, 0.6]\ngap 0.1",
        "coordinate mean(T)\nfocal [1000, 1000.5]",
        "coordinate log(min(T))\nfocal (-inf, -8]",
    ];
    let (_, found) = Rods { claims, ..Rods::default() }.controls();
    assert_eq!(outcomes(&found["attainability"]), ["attained"; 3], "{found:#}");
    // Quarters have no value within 0.1 of either boundary but the focal one.
    assert_eq!(found["attainability"][0]["near"]["cases"], 0);
}

#[test]
fn events_inputs_and_masked_cells_go_through() {
    let lab = Lab::new();
    let claims = r#"
        schema pond {
          time t = nodes(0, 8, 9) given 1
          axis x = cells(0, 4, 4)
          field h(t, x) stored "h[sample, t, x]"
          mask drop x > 3
          accuracy nrmse
        }
        claim arrival {
          object pond
          coordinate first(max(h) > 4, else = 9)
          focal (-inf, 4.5]
          gap 1
          evidence conformal(90%)
        }
        claim rise {
          object pond
          coordinate mean(h[t = last]) - mean(initial(h))
          focal [6, 8]
          evidence conformal(90%)
        }"#;
    lab.write("claims.claim", claims);
    write_study(&lab, &["pond".to_owned()], [6, 9, 5]);
    let mut depths =
        Array3::from_shape_fn((20, 9, 4), |(sample, t, _)| 1.0 + t as f64 * scattered(sample));
    depths.slice_mut(s![.., .., 3]).fill(f64::NAN);
    lab.dataset("pond.h5", "h", &depths).dataset("model/pond.h5", "h", &(&depths + 0.01));
    let (_, found) = controls(&lab);
    assert_eq!(outcomes(&found["attainability"]), ["attained"; 2], "{found:#}");
    // The only frame near the boundary is the one in the gap.
    let near = &found["attainability"][0]["near"];
    assert!(near["cases"].as_u64().unwrap() > 40 && near["unknown"] == near["cases"], "{near}");
}

#[test]
fn the_oracle_owes_nothing_to_the_ranked_samples_or_the_threads() {
    let lab = Rods::default().lab();
    let (_, found) = controls(&lab);
    let alone = lab.claimc(&["controls", "study.toml", "--out", "alone", "--threads", "1"]);
    assert_eq!(alone.status, 0);
    assert_eq!(lab.read("alone/controls.json"), lab.read("out/controls.json"));

    let truth = |sample| scattered(sample) + if sample < 12 { 0.0 } else { 5.0 };
    let (_, other) = Rods { truth, ..Rods::default() }.controls();
    for key in ["sources", "attainability", "specificity"] {
        assert_eq!(found[key], other[key]);
    }
    assert_ne!(found["leaderboards"], other["leaderboards"]);
}

#[test]
fn an_untested_contract_is_not_counted_against_the_oracle() {
    let lab = Rods { objects: vec!["a", "b"], ..Rods::default() }.lab();
    let judged = lab.read("samples.csv").lines().filter(|row| !row.ends_with("fit")).join("\n");
    lab.write("judged.csv", judged);
    lab.write("study.toml", lab.read("study.toml").replacen("samples.csv", "judged.csv", 1));
    let said = controls(&lab).0.stdout;
    assert!(said.contains("The oracle attains 1 of 1 contract, with 1 more untested."), "{said}");
}

#[test]
fn without_sources_the_rest_is_still_done() {
    let (output, found) = Rods { sizes: [0, 19, 200], ..Rods::default() }.controls();
    assert_eq!(outcomes(&found["attainability"]), ["untested"]);
    assert_eq!(outcomes(&found["specificity"]), ["untested"; 4]);
    assert!(output.stdout.contains("rod.a has no fit or validation samples"));
    assert_eq!(gates(&found), ["met"; 3]);
    assert!(output.stdout.contains("Attainability is untested"), "{}", output.stdout);
    assert!(output.stdout.contains("3 met, 0 missed, 0 with too few groups to tell, 4 untested."));
    assert_eq!(found["leaderboards"][0]["typical_s"], Value::Null);
}

#[test]
fn a_constant_guess_supports_a_wide_focal_set() {
    let claims = vec![
        "coordinate mean(T)\nfocal [-1, 2]",
        // A flat field has a spread of 0 and no rod has, so only the typical rod supports this.
        "coordinate std(T)\nfocal [0.75, 2]",
        WARM,
    ];
    let lab = Rods { claims, ..Rods::default() }.lab();
    let rods = Array2::from_shape_fn((51, 4), |(sample, x)| scattered(sample) + [1.0, -1.0][x % 2]);
    std::fs::remove_file(lab.path("rod.a.h5")).unwrap();
    let (_, found) = controls(lab.dataset("rod.a.h5", "T", &rods));
    assert_close(&found["leaderboards"][0]["null_s"], 1.0 / 3.0);
    assert_close(&found["leaderboards"][0]["typical_s"], 2.0 / 3.0);
}

#[test]
fn corrupted_artifacts_get_their_own_radii() {
    // The sources have the mean 2 and the spread 1. The ranked rods are at 3, 4, 5 and 6.
    let truth = |sample| if sample < 2 { [1.0, 3.0][sample] } else { (3 + sample % 4) as f64 };
    let claims = vec!["coordinate mean(T)\nfocal [1.9, 5.75]"];
    let (_, found) =
        Rods { claims, sizes: [2, 20, 20], truth, error: |_| 0.0, ..Rods::default() }.controls();
    let method = &found["leaderboards"][0]["methods"][0];
    assert_close(&method["s"], 0.75);
    // Shifted by 0.5, with that radius, the rod at 5 reaches 6.
    assert_close(&method["corrupted_s"]["shifted"], 0.5);
    // Damped, the rod at 6 is off by 2, and a region of width 4 does not fit.
    assert_close(&method["corrupted_s"]["damped"], 0.0);
}

#[test]
fn a_missed_gate_is_reported_and_changes_no_verdict() {
    // After calibration, a third of the rods come out far too warm and a third are not numbers.
    let error = |sample| if sample < 200 { 0.01 } else { [0.0, 1.0, f64::NAN][sample % 3] };
    let lab = Rods { sizes: [0, 200, 300], error, ..Rods::default() }.lab();
    lab.run();
    let verdicts = lab.read("out/verdicts.csv");
    let (output, found) = controls(&lab);
    assert_eq!(gates(&found), ["missed"; 3]);
    assert!(output.stdout.contains("Missed: model's coverage gate, "), "{}", output.stdout);
    assert_eq!(lab.read("out/verdicts.csv"), verdicts);

    let method = &found["leaderboards"][0]["methods"][0];
    let wrong = (200..500).filter(|&sample| sample % 3 == 1 && scattered(sample) < 0.5).count();
    let counts =
        ["coverage", "wrong_direction", "invalid"].map(|gate| method[gate]["count"].clone());
    assert_eq!(counts, [100, wrong, 100]);
    assert_eq!([&method["coverage"]["threshold"], &method["invalid"]["threshold"]], [0.9, 0.05]);
}

#[test]
fn a_small_study_is_not_told_that_it_missed() {
    let (_, found) = Rods { sizes: [0, 19, 20], ..Rods::default() }.controls();
    assert_eq!(gates(&found), ["too-few-groups"; 3]);
    // No fault in 20 groups, with the risk shared among six ends.
    let invalid = &found["leaderboards"][0]["methods"][0]["invalid"]["rate"];
    assert_close(&invalid["upper"], 1.0 - (0.05f64 / 6.0).powf(1.0 / 20.0));

    // Coverage is 87.5%. A radius from 19 groups does that one time in 13, and one from 199 never.
    let error = |sample| if sample >= 199 && sample % 8 == 0 { -0.02 } else { 0.01 };
    let coverage = |groups| {
        let (_, found) = Rods { sizes: [0, groups, 8000], error, ..Rods::default() }.controls();
        gates(&found)[0].to_owned()
    };
    assert_eq!(
        [coverage(19), coverage(199), coverage(5)],
        ["too-few-groups", "missed", "too-few-groups"]
    );
}

#[test]
fn selection_has_no_coverage_gate() {
    let (output, found) = Rods { evidence: "selection(fdr = 10%)", ..Rods::default() }.controls();
    assert_eq!(found["leaderboards"][0]["methods"][0]["coverage"], Value::Null);
    assert!(output.stdout.contains("tested with a plain region, in place of selection(fdr = 10%)"));
}

#[test]
fn the_manifest_records_the_controls_beside_their_own_results_only() {
    let _codes = must_raise(&["other-results"]);
    let lab = Rods::default().lab();
    lab.run();
    controls(&lab);
    let manifest = lab.json("out/manifest.json");
    let stages = manifest["stages"].as_array().unwrap();
    let stage = stages.iter().find(|stage| stage["stage"] == "controls").unwrap();
    assert_eq!(stage["stage"], "controls");
    assert_eq!(stage["reads"][0]["roles"], json!(["fit", "calibration", "evaluation"]));
    assert_eq!(lab.claimc(&["verify", "out"]).status, 0);

    lab.write("claims.claim", lab.read("claims.claim").replace("0.5", "0.6"));
    let stale = lab.claimc(&["controls", "study.toml", "--out", "out"]);
    assert!(stale.status == 1 && stale.stderr.contains("holds other results"), "{}", stale.stderr);
    lab.write("out/controls.json", "{}");
    assert_eq!(lab.claimc(&["verify", "out"]).status, 1);
}

#[test]
fn a_bad_source_is_named() {
    let truth = |sample| if sample == 3 { f64::NAN } else { scattered(sample) };
    let output =
        Rods { truth, ..Rods::default() }.lab().claimc(&["controls", "study.toml", "--out", "out"]);
    assert_eq!(output.status, 1);
    assert!(
        output.stderr.contains("rod.a.h5") && output.stderr.contains("Sample 3"),
        "{}",
        output.stderr
    );
}
