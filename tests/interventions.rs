//! `claimc analyze --only interventions`, on studies whose answers have a closed form.
//!
//! Every claim is that some mean is at least 10. A method's error is one number throughout, so the
//! radius is the size of that error in the coordinate, and support begins at a known truth.

use ndarray::{Array1, Array3, Axis, s};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::support::Lab;

const CALIBRATION: usize = 40;
const SAMPLES: usize = 240;
const ERROR: f64 = 0.25;

/// The last frame's first quarter: concentrating there doubles an even error.
const QUARTER: &str = "mean(u[t = last, x < 4])";
const PLAIN: &str = "conformal(90%)";

/// Uniform over two units from `least`.
fn truths(least: f64) -> Array1<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let mut uniform = move || f64::from(random.next_u32()) / 2f64.powi(32);
    Array1::from_shape_simple_fn(SAMPLES, || least + 2.0 * uniform())
}

/// The share of evaluation samples whose truth is at least `10 + errors × ERROR`.
fn share_above(errors: f64) -> f64 {
    let truths = truths(9.5);
    let above = truths.iter().skip(CALIBRATION).filter(|&&truth| truth >= 10.0 + errors * ERROR);
    above.count() as f64 / (SAMPLES - CALIBRATION) as f64
}

/// ΔS, if support began `from` errors above the boundary and now begins `to` errors above it.
fn moved(from: f64, to: f64) -> f64 {
    share_above(to) - share_above(from)
}

/// Over samples, frames and 16 cells.
fn flat(values: &Array1<f64>) -> Array3<f64> {
    Array3::from_shape_fn((SAMPLES, 3, 16), |(sample, ..)| values[sample])
}

fn claim(name: &str, coordinate: &str, evidence: &str) -> String {
    format!(
        "claim {name} {{\nobject rod\ncoordinate {coordinate}
           focal [10, inf)\nevidence {evidence}\n}}\n"
    )
}

fn field_schema(more: &str) -> String {
    format!(
        "schema rod {{
           time t = nodes(0, 2, 3) given 1
           axis x = cells(0, 16, 16)
           field u(t, x) stored \"u[sample, t, x]\"
           accuracy nrmse
           {more}
         }}\n"
    )
}

/// `methods` is the study's text from its first method on.
fn study(contracts: &str, methods: &str) -> Lab {
    let row = |sample: usize| {
        let role = if sample < CALIBRATION { "calibration" } else { "evaluation" };
        format!("{sample},{role},{}\n", ["even", "odd"][sample % 2])
    };
    let study = format!(
        "contracts = [\"rod.claim\"]
         [bootstrap]\ndraws = 1000
         [[object]]\nname = \"rod\"\nreference = \"reference.h5\"\nsamples = \"samples.csv\"
         {methods}"
    );
    let lab = Lab::new();
    lab.write("rod.claim", contracts).write("study.toml", study);
    lab.write(
        "samples.csv",
        format!("sample,role,side\n{}", String::from_iter((0..SAMPLES).map(row))),
    );
    lab
}

fn method(name: &str) -> String {
    format!("[[method]]\nname = \"{name}\"\nartifacts = \"{name}.h5\"\n")
}

/// The methods `high` and `low` err upwards and downwards.
fn field_study(claims: &str, least: f64, settings: &str) -> Lab {
    let lab = study(&(field_schema("") + claims), &(method("high") + &method("low") + settings));
    for (file, error) in [("reference.h5", 0.0), ("high.h5", ERROR), ("low.h5", -ERROR)] {
        lab.dataset(file, "u", &(flat(&truths(least)) + error));
    }
    lab
}

fn scalar_study(accuracy: &str, coordinate: &str, methods: &[(&str, Array1<f64>)]) -> Lab {
    let schema = format!("schema rod {{\nfield k stored \"k[sample]\"\naccuracy {accuracy}\n}}\n");
    let entries = String::from_iter(methods.iter().map(|(name, _)| method(name)));
    let lab = study(&(schema + &claim("stiff", coordinate, PLAIN)), &entries);
    lab.dataset("reference.h5", "k", &truths(9.5));
    for (name, values) in methods {
        lab.dataset(&format!("{name}.h5"), "k", values);
    }
    lab
}

struct Report {
    document: Value,
    text: String,
}

impl Report {
    fn of(lab: &Lab) -> Self {
        let output =
            lab.claimc(&["analyze", "study.toml", "--out", "out", "--only", "interventions"]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        Self { document: lab.json("out/interventions.json"), text: output.stdout }
    }

    fn manipulation(&self, name: &str) -> &Value {
        let all = self.document["leaderboards"][0]["manipulations"].as_array().unwrap();
        all.iter().find(|found| found["name"] == name).unwrap()
    }

    /// Checks ΔS for each method and overall, and that Q stays to within rounding.
    #[track_caller]
    fn expect(&self, name: &str, by_method: &[f64]) {
        let manipulation = self.manipulation(name);
        let effects = manipulation["methods"].as_array().unwrap();
        assert_eq!(effects.len(), by_method.len());
        let overall = by_method.iter().sum::<f64>() / by_method.len() as f64;
        let all = effects.iter().zip(by_method).chain([(&manipulation["overall"], &overall)]);
        for (effect, &expected) in all {
            assert_close(&effect["delta_s"]["value"], expected, 1e-12);
            assert_close(&effect["delta_q"]["lower"], 0.0, 1e-12);
            assert_close(&effect["delta_q"]["upper"], 0.0, 1e-12);
        }
    }

    #[track_caller]
    fn expect_not_applicable(&self, name: &str, reason: &str) {
        let manipulation = self.manipulation(name);
        assert_eq!(manipulation["not_applicable"][0]["reason"], reason);
        assert_eq!(
            (&manipulation["methods"], &manipulation["overall"]),
            (&json!([]), &json!(null))
        );
        let note = format!("`{name}` does not apply to any claim: {reason}.");
        assert!(self.text.contains(&note), "{}", self.text);
    }
}

#[track_caller]
fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    let is_close = found.as_f64().is_some_and(|found| (found - expected).abs() <= tolerance);
    assert!(is_close, "{found} is not {expected}");
}

#[test]
fn planted_causes_are_recovered_on_a_field() {
    let report = Report::of(&field_study(&claim("warm", QUARTER, PLAIN), 9.5, ""));
    // An upward error pays for its own radius, and a downward one costs twice.
    report.expect("concentrate", &[0.0, moved(2.0, 4.0)]);
    report.expect("oppose", &[moved(0.0, 2.0), 0.0]);
    report.expect("widen", &[moved(0.0, 0.5), moved(2.0, 2.5)]);
    report.expect_not_applicable("reverse_bias", "a field has no scalar bias");

    let [high, low] = [0, 1].map(|method| &report.manipulation("oppose")["methods"][method]);
    assert_eq!([&high["reading"], &low["reading"]], ["lowers", "negligible"]);
    assert_close(&high["s"], share_above(0.0), 1e-12);
    // Each sample's change is -1 or 0, so the paired interval is a binomial's.
    let lost = -moved(0.0, 2.0);
    let half_width = 1.96 * (lost * (1.0 - lost) / (SAMPLES - CALIBRATION) as f64).sqrt();
    assert_close(&high["delta_s"]["upper"], half_width - lost, 0.12 * half_width);
    assert_eq!(report.document["missing"], json!([]));
}

#[test]
fn nothing_is_found_far_from_the_boundary() {
    let report = Report::of(&field_study(&claim("warm", QUARTER, PLAIN), 20.0, ""));
    for name in ["concentrate", "oppose", "widen"] {
        report.expect(name, &[0.0, 0.0]);
        let overall = &report.manipulation(name)["overall"];
        assert_eq!((&overall["reading"], &overall["s"]), (&json!("negligible"), &json!(1.0)));
    }
}

#[test]
fn reversing_a_scalars_bias_helps_or_hurts_by_its_sign() {
    let methods = [("high", truths(9.5) + ERROR), ("low", truths(9.5) - ERROR)];
    let report = Report::of(&scalar_study("relative_l2", "k", &methods));
    report.expect("reverse_bias", &[moved(0.0, 2.0), moved(2.0, 0.0)]);
    report.expect("oppose", &[moved(0.0, 2.0), 0.0]);
    report.expect_not_applicable("concentrate", "a scalar has no region");
    assert_eq!(report.manipulation("reverse_bias")["methods"][1]["reading"], "raises");
}

#[test]
fn a_manipulation_that_moves_accuracy_is_invalid_and_gets_no_reading() {
    let methods = [("far", truths(9.5) * 1.2), ("near", truths(9.5) + ERROR)];
    let report = Report::of(&scalar_study("relative_l2 of 1 / k", "k", &methods));
    let reversal = report.manipulation("reverse_bias");
    let far = &reversal["methods"][0];
    // The relative error of the reciprocal goes from 1 - 1/1.2 to 1/0.8 - 1.
    assert_close(&far["delta_q"]["value"], 1.0 / 6.0 - 1.0 / 4.0, 1e-12);
    assert_eq!((&far["reading"], &far["delta_s"]), (&json!("invalid"), &json!(null)));
    assert_eq!(reversal["overall"]["methods"], json!(["near"]));
    assert_close(&reversal["overall"]["delta_s"]["value"], moved(0.0, 2.0), 1e-12);
    let is_row = |line: &&str| line.trim_start().starts_with("reverse_bias  far");
    let row = report.text.lines().find(is_row).unwrap();
    assert!(row.contains("none") && row.ends_with("invalid"), "{row}");
}

#[test]
fn a_sample_that_would_turn_invalid_is_left_as_it_was() {
    let mut values = truths(9.5) + ERROR;
    // Its mirror image is negative, and has no root.
    values[CALIBRATION] = 100.0;
    let report = Report::of(&scalar_study("relative_l2", "sqrt(k)^2", &[("high", values)]));
    let is_lost = (10.0..10.0 + 2.0 * ERROR).contains(&truths(9.5)[CALIBRATION]);
    report.expect("reverse_bias", &[moved(0.0, 2.0) + f64::from(is_lost) / 200.0]);
    assert_eq!(report.manipulation("reverse_bias")["overall"]["infeasible"], 1);
    assert!(report.text.contains("passed over 1 prediction that"), "{}", report.text);
}

#[test]
fn a_manipulation_counts_only_the_claims_to_which_it_applies() {
    let claims = claim("warm", QUARTER, PLAIN) + &claim("whole", "mean(u[t = last])", PLAIN);
    let report = Report::of(&field_study(&claims, 9.5, "[analysis]\nwidening = 3"));
    report.expect("concentrate", &[0.0, moved(2.0, 4.0)]);
    report.expect("widen", &[moved(0.0, 2.0), moved(2.0, 4.0)]);
    assert_eq!(
        report.manipulation("concentrate")["not_applicable"],
        json!([{ "object": "rod", "claim": "whole", "reason": "the claim reads whole frames" }])
    );
}

#[test]
fn selection_has_no_width() {
    let report = Report::of(&field_study(&claim("warm", QUARTER, "selection(fdr = 10%)"), 9.5, ""));
    report.expect_not_applicable("widen", "selection has no width");
    // It goes by the order of the estimates, which a shift of them all does not change.
    report.expect("concentrate", &[0.0, 0.0]);
    assert!(report.manipulation("concentrate")["overall"]["s"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_scaled_radius_is_recalibrated_and_widened_in_its_own_unit() {
    let evidence = "conformal(90%, scale = 5 + 0 * mean(u[t = 1]))";
    let report = Report::of(&field_study(&claim("warm", QUARTER, evidence), 9.5, ""));
    report.expect("concentrate", &[0.0, moved(2.0, 4.0)]);
    report.expect("widen", &[moved(0.0, 0.5), moved(2.0, 2.5)]);
}

#[test]
fn a_joint_radius_answers_to_every_member() {
    let evidence = "conformal(90%, joint = both)";
    let steep = "3 * mean(u[t = 1]) - 20";
    let claims = claim("warm", QUARTER, evidence) + &claim("steep", steep, evidence);
    // The other member keeps the radius at 3 errors, while this one's error doubles.
    let report = Report::of(&field_study(&claims, 9.5, ""));
    report.expect("concentrate", &[moved(2.0, 1.0), moved(4.0, 5.0)]);
}

#[test]
fn energy_is_kept_in_each_frame_under_a_mask_and_in_any_layout() {
    let contracts =
        field_schema("mask drop x > 8") + &claim("warm", "mean(u[x < 2], over = (t, x))", PLAIN);
    let lab = study(&contracts, &(method("low") + "stored = { u = \"u[sample, x, t]\" }"));
    let mut reference = flat(&truths(9.5));
    reference.slice_mut(s![.., .., 8..]).fill(f64::NAN);
    // All of the first predicted frame's error is in the footprint already.
    let mut low = reference.clone();
    low.slice_mut(s![.., 1, ..2]).mapv_inplace(|value| value - ERROR);
    low.slice_mut(s![.., 2, ..]).mapv_inplace(|value| value - ERROR);
    lab.dataset("reference.h5", "u", &reference);
    lab.dataset("low.h5", "u", &low.permuted_axes([0, 2, 1]));
    Report::of(&lab).expect("concentrate", &[moved(2.0, 3.0)]);
}

#[test]
fn a_field_is_changed_although_it_is_stored_beside_another() {
    let fields = "field v(t, x) stored \"w[sample, t, x, 0]\"
                  field u(t, x) stored \"w[sample, t, x, 1]\"";
    let schema = field_schema("").replace("field u(t, x) stored \"u[sample, t, x]\"", fields);
    let lab = study(&(schema + &claim("warm", QUARTER, PLAIN)), &method("low"));
    let one = flat(&truths(9.5));
    let both = ndarray::stack![Axis(3), one, one];
    lab.dataset("reference.h5", "w", &both).dataset("low.h5", "w", &(both - ERROR));
    Report::of(&lab).expect("concentrate", &[moved(2.0, 4.0)]);
}

#[test]
fn invalid_samples_stay_invalid() {
    let lab = study(&(field_schema("") + &claim("warm", QUARTER, PLAIN)), &method("low"));
    let (truths, mut low) = (truths(9.5), flat(&truths(9.5)) - ERROR);
    // Outside the footprint, where concentrating would wipe the error out.
    let is_clear = |sample: &usize| truths[*sample] > 10.0 + 4.0 * ERROR;
    (CALIBRATION..SAMPLES).filter(is_clear).for_each(|sample| low[[sample, 2, 9]] = f64::NAN);
    lab.dataset("reference.h5", "u", &flat(&truths)).dataset("low.h5", "u", &low);
    let report = Report::of(&lab);
    report.expect("concentrate", &[moved(2.0, 4.0)]);
    assert_close(&report.manipulation("concentrate")["overall"]["s"], moved(4.0, 2.0), 1e-12);
}

#[test]
fn each_seed_and_stratum_keeps_its_own_radius() {
    let claim = claim("warm", QUARTER, &format!("{PLAIN}\nstratum by side"));
    let seeded = "[[method]]\nname = \"net\"\nseeds = [1, 2]\nartifacts = \"net{seed}.h5\"\n";
    let lab = study(&(field_schema("") + &claim), &(method("low") + seeded));
    let truths = truths(9.5);
    lab.dataset("reference.h5", "u", &flat(&truths));
    lab.dataset("low.h5", "u", &(flat(&truths) - ERROR));
    let error = |seed: usize, sample: usize| 0.05 * (seed * (1 + 2 * (sample % 2))) as f64;
    let mut lost = 0;
    for seed in [1, 2] {
        let mut values = flat(&truths);
        for (sample, mut frames) in values.axis_iter_mut(Axis(0)).enumerate() {
            frames -= error(seed, sample);
            let errors_clear = (truths[sample] - 10.0) / error(seed, sample);
            lost += usize::from(sample >= CALIBRATION && (2.0..4.0).contains(&errors_clear));
        }
        lab.dataset(&format!("net{seed}.h5"), "u", &values);
    }
    Report::of(&lab).expect("concentrate", &[moved(2.0, 4.0), -(lost as f64) / 400.0]);
}

#[test]
fn too_few_calibration_groups_are_named() {
    let report = Report::of(&field_study(&claim("warm", QUARTER, "conformal(99%)"), 9.5, ""));
    let sentence = report.document["missing"][0].as_str().unwrap();
    assert!(sentence.contains("needs 99 calibration groups") && sentence.contains("one has 40"));
    assert!(report.text.contains(sentence));
}

#[test]
fn a_study_of_secondary_methods_has_nothing_to_manipulate() {
    let contracts = field_schema("") + &claim("warm", QUARTER, PLAIN);
    let lab = study(&contracts, &(method("low") + "secondary = true"));
    let reference = flat(&truths(9.5));
    lab.dataset("reference.h5", "u", &reference).dataset("low.h5", "u", &(reference - ERROR));
    let sentence = "The study has no leaderboard of nominal methods.";
    assert_eq!(Report::of(&lab).document["missing"], json!([sentence]));

    assert_eq!(lab.claimc(&["report", "out"]).status, 0);
    let page = lab.read("out/report.html");
    assert!(page.contains(sentence) && !page.contains("more than NaN"));
}
