//! Findings about data that are not what a study takes them for.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use ndarray::{Array1, Array3, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::{Lab, Output, must_raise};

const SAMPLES: usize = 40;
const FIELD: &str = "field u(t, x): K stored \"u[sample, t, x]\"";
const LABEL: &str = "field nu stored \"nu[sample]\"\ninput u(t, x) stored \"u[sample, t, x]\"";

const STUDY: &str = r#"
contracts = ["rod.claim"]
accept = ['identical-samples', 'identical-to-reference', 'other-scale']
object = [{ name = "rod", reference = "truth.h5", samples = "samples.csv" }]
bootstrap = { draws = 20 }
[[method]]
name = "net"
seeds = [0, 1]
artifacts = "net{seed}.h5"
"#;

/// Samples 0 to 3 are for fitting, 4 and 5 for validation, 6 to 19 for calibration.
fn role(sample: usize) -> &'static str {
    match sample {
        0..4 => "fit",
        4..6 => "validation",
        6..20 => "calibration",
        _ => "evaluation",
    }
}

/// Uniform between -1 and 1.
fn noise(seed: u64) -> Array3<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Array3::from_shape_simple_fn((SAMPLES, 6, 300), || rng.random_range(-1.0..1.0))
}

fn temperatures() -> Array3<f64> {
    noise(0) * 20.0 + 290.0
}

fn texts(fields: &str, coordinate: &str) -> Lab {
    let lab = Lab::new();
    let contract = format!(
        "schema rod {{\ntime t = nodes(0, 1, 6) given 1\naxis x = cells(0, 1, 300)\n{fields}
         accuracy relative_l2\n}}
         claim c {{\nobject rod\nassume \"Alike.\"\ncoordinate {coordinate}
         focal [0, inf)\nevidence conformal(75%)\n}}"
    );
    lab.write("rod.claim", contract).write("study.toml", STUDY);
    regroup(&lab, |sample| sample);
    lab
}

fn regroup(lab: &Lab, group: fn(usize) -> usize) {
    let rows = (0..SAMPLES).map(|sample| format!("{sample},{},{}\n", role(sample), group(sample)));
    lab.write("samples.csv", format!("sample,role,group\n{}", rows.collect::<String>()));
}

fn fields(truth: &Array3<f64>, seeds: [&Array3<f64>; 2]) -> Lab {
    let lab = texts(FIELD, "mean(u[t = last])");
    lab.dataset("truth.h5", "u", truth);
    lab.dataset("net0.h5", "u", seeds[0]).dataset("net1.h5", "u", seeds[1]);
    lab
}

fn well_predicted(truth: &Array3<f64>) -> Lab {
    fields(truth, [&(truth + noise(1)), &(truth + noise(2))])
}

fn labels(inputs: &Array3<f64>, truth: &Array1<f64>, seeds: [&Array1<f64>; 2]) -> Lab {
    let lab = texts(LABEL, "nu");
    lab.dataset("truth.h5", "u", inputs).dataset("truth.h5", "nu", truth);
    lab.dataset("net0.h5", "nu", seeds[0]).dataset("net1.h5", "nu", seeds[1]);
    lab
}

fn with_copies(mut values: Array3<f64>, copies: &[(usize, usize)]) -> Array3<f64> {
    for &(from, to) in copies {
        let sample = values.index_axis(Axis(0), from).to_owned();
        values.index_axis_mut(Axis(0), to).assign(&sample);
    }
    values
}

#[track_caller]
fn assert_says(told: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(told.contains(phrase), "`{phrase}` is not in:\n{told}");
    }
}

#[track_caller]
fn assert_quiet(lab: &Lab) {
    let told = lab.run().stderr;
    assert!(!told.contains("identical") && !told.contains("` look "), "{told}");
}

#[test]
fn copies_across_roles_are_counted_and_named() {
    let _codes = must_raise(&["identical-samples"]);
    let lab = well_predicted(&with_copies(temperatures(), &[(1, 25), (1, 30), (7, 21), (8, 9)]));
    let told = lab.run().stderr;
    let expected = [
        "`rod` has identical samples in DIFFERENT ROLES",
        "Its 40 samples hold only 36 distinct ones",
        "1 (fit); 25 and 30 (evaluation)",
        "Also in fit: 2 of 20 evaluation samples",
        "Also in calibration: 1 of 20 evaluation samples",
    ];
    assert_says(&told, &expected);
}

#[test]
fn copies_in_one_role_matter_only_across_groups() {
    let lab = well_predicted(&with_copies(temperatures(), &[(20, 21)]));
    assert_says(&lab.run().stderr, &["identical samples in different groups", "20 and 21"]);
    regroup(&lab, |sample| sample / 2);
    assert_quiet(&lab);
}

#[test]
fn one_differing_value_anywhere_tells_samples_apart() {
    let mut truth = Array3::from_elem((SAMPLES, 6, 300), 290.0_f64);
    for sample in 0..SAMPLES {
        // The first and last value of all are among these, and so is the given frame.
        let place = sample * (6 * 300 - 1) / (SAMPLES - 1);
        truth[[sample, place / 300, place % 300]] = 290.0_f64.next_up();
    }
    assert_quiet(&well_predicted(&truth));
    let told = well_predicted(&with_copies(truth, &[(12, 33)])).run().stderr;
    assert_says(&told, &["39 distinct", "12 (calibration); 33 (evaluation)"]);
}

#[test]
fn copies_are_found_in_compressed_chunks_that_span_samples() {
    let truth = with_copies(temperatures(), &[(2, 38)]);
    let lab = well_predicted(&truth);
    let time_last = truth.mapv(|value| value as f32).permuted_axes([0, 2, 1]);
    lab.with_hdf5("truth.h5", |file| {
        let builder = file.new_dataset_builder().chunk((7, 64, 4)).deflate(1);
        builder.with_data(&time_last.as_standard_layout()).create("v").unwrap();
    });
    lab.write("rod.claim", lab.read("rod.claim").replace("u[sample, t, x]", "v[sample, x, t]"));
    lab.write("study.toml", format!("{STUDY}stored = {{ u = \"u[sample, t, x]\" }}"));
    assert_says(&lab.run().stderr, &["39 distinct", "2 (fit); 38 (evaluation)"]);
}

#[test]
fn calibration_does_not_look_at_evaluation_references() {
    let lab = well_predicted(&with_copies(temperatures(), &[(0, 10), (1, 25)]));
    let stage = |name| lab.claimc(&[name, "study.toml", "--out", "out"]).stderr;
    let told = stage("calibrate");
    assert_says(&told, &["Its 20 samples for fit, validation and calibration hold only 19"]);
    assert!(!told.contains("(evaluation)") && !stage("verdict").contains("identical"), "{told}");
    assert_says(&stage("audit"), &["Its 40 samples hold only 38", "1 (fit); 25 (evaluation)"]);
}

#[test]
fn findings_are_kept_until_they_are_damaged_or_the_file_changes() {
    let truth = with_copies(temperatures(), &[(1, 25)]);
    let lab = fields(&truth, [&(&truth * 1000.0), &(&truth + noise(1))]);
    let memos = || {
        let all =
            lab.path("out/measurements").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let memos = all.filter(|path| path.extension().unwrap() == "json");
        let stamped =
            memos.map(|path| (path.clone(), path.metadata().unwrap().modified().unwrap()));
        stamped.collect::<std::collections::BTreeMap<_, _>>()
    };
    let warnings = || lab.run().stderr.split("Measured").next().unwrap().to_owned();
    let (first, kept) = (warnings(), memos());
    assert_says(&first, &["25 (evaluation)", "1000 ×"]);
    // Whatever is worked out again is written again.
    assert_eq!((warnings(), memos(), kept.len()), (first.clone(), kept.clone(), 3));

    for path in kept.keys() {
        let text = std::fs::read_to_string(path).unwrap();
        std::fs::write(path, text.replace("[1,25]", "[1,26]")).unwrap();
    }
    assert_eq!(warnings(), first);
    lab.with_hdf5("truth.h5", |file| file.dataset("u").unwrap().write(&temperatures()).unwrap());
    assert!(!warnings().contains("identical samples"));
}

#[test]
fn equal_labels_are_not_copies_but_equal_inputs_are() {
    let classes = Array1::from_shape_fn(SAMPLES, |sample| (1 + sample % 3) as f64);
    // Both seeds get every class exactly right.
    assert_quiet(&labels(&noise(0), &classes, [&classes; 2]));
    let lab = labels(&with_copies(noise(0), &[(0, 21)]), &classes, [&classes; 2]);
    assert_says(&lab.run().stderr, &["0 (fit); 21 (evaluation)", "every value of `u`"]);
}

#[test]
fn an_artifact_may_be_a_copy_of_the_reference_or_of_another_seed() {
    let _codes = must_raise(&["identical-to-reference", "identical-seeds"]);
    let (truth, good) = (temperatures(), temperatures() + noise(1));
    let single = truth.mapv(|value| f64::from(value as f32));
    for copy in [&truth, &single] {
        let told = fields(&truth, [&good, copy]).run().stderr;
        assert_says(&told, &["`net`'s artifact is identical to the reference", "In net1.h5:"]);
        assert!(!told.contains("seeds 0 and 1"), "{told}");
    }
    let told = fields(&truth, [&good, &good]).run().stderr;
    assert_says(&told, &["`net`'s seeds 0 and 1 are identical on `rod`"]);
    assert!(!told.contains("to the reference"), "{told}");

    // The claim does not read this value, but the accuracy does.
    let mut other = good.clone();
    other[[30, 2, 17]] += 1.0;
    assert_quiet(&fields(&truth, [&good, &other]));
}

#[test]
fn predictions_in_another_order_are_told() {
    let _codes = must_raise(&["other-samples"]);
    let truth = temperatures();
    let good = &truth + noise(1);
    let lab =
        fields(&truth, [&good, &good.slice(s![..;-1, .., ..]).as_standard_layout().to_owned()]);
    let roles = (0..SAMPLES).map(|it| format!("{it},{}\n", ["calibration", "evaluation"][it / 30]));
    lab.write("samples.csv", format!("sample,role\n{}", roles.collect::<String>()));
    assert_says(&lab.run().stderr, &["may be those of other samples", "In net1.h5:"]);
}

#[test]
fn a_continuous_label_cannot_be_exactly_right() {
    let truth = temperatures().slice(s![.., 0, 0]).to_owned();
    let told = labels(&noise(0), &truth, [&truth; 2]).run().stderr;
    assert_says(&told, &["identical to the reference", "seeds 0 and 1 are identical"]);
}

#[test]
fn another_scale_is_told_with_its_factor_or_offset_and_cause() {
    let _codes = must_raise(&["other-scale"]);
    let truth = temperatures();
    let good = &truth + noise(1) * 0.01;
    type Rescale = fn(f64) -> f64;
    let cases: [(Rescale, [&str; 3]); 6] = [
        (|u| u * 1000.0, ["another unit", "about 1000 × the reference.", "field's unit, K"]),
        (|u| u / 100.0, ["another unit", "about 0.01 × the reference.", "field's unit, K"]),
        (|u| u - 273.15, ["another unit", "about the reference - 273.", "°C and K"]),
        (|u| u - 290.0, ["look normalised", "about the reference - 290.", "add it back"]),
        (|u| (u - 290.0) / 12.5, ["look normalised", "0.08 × the reference - 23.2.", "undo"]),
        (|u| (u - 270.0) / 40.0, ["look normalised", "0.025 × the reference - 6.75.", "undo"]),
    ];
    for (rescale, phrases) in cases {
        let told = fields(&truth, [&good, &good.mapv(rescale)]).run().stderr;
        assert_says(&told, &phrases);
        assert_says(&told, &["In net1.h5:", "On 8 calibration samples"]);
    }
}

#[test]
fn a_label_may_be_on_another_scale_too() {
    let truth = temperatures().slice(s![.., 0, 0]).to_owned();
    let told = labels(&noise(0), &truth, [&(&truth + 0.5), &(&truth * 100.0)]).run().stderr;
    assert_says(&told, &["values of `nu`", "100 × the reference"]);
}

#[test]
fn a_merely_bad_model_is_not_on_another_scale() {
    for centre in [0.0, 290.0] {
        let waves = noise(0) * 20.0;
        let truth = &waves + centre;
        let pairs = [
            // Noisy, and unrelated.
            [&truth + noise(1) * 60.0, noise(2)],
            // Diverged, and collapsed.
            [noise(1) * 1e9, Array3::zeros(truth.dim())],
            // Damped, and biased.
            [&truth * 0.4, &truth + 25.0],
            // Hedging towards the mean, and overshooting.
            [&waves * 0.15 + noise(1) + centre, &waves * 2.5 + centre],
        ];
        for [one, other] in &pairs {
            assert_quiet(&fields(&truth, [one, other]));
        }
    }
}

#[test]
fn scale_is_judged_on_unmasked_cells_of_calibration_samples() {
    let mut truth = temperatures();
    let (mut late, mut all) = (&truth + noise(1), &truth * 1000.0);
    late.slice_mut(s![20.., .., ..]).mapv_inplace(|u| u * 1000.0);
    truth.slice_mut(s![.., .., 100..200]).fill(-9999.0);
    all.slice_mut(s![.., .., 100..200]).fill(0.0);
    let lab = fields(&truth, [&late, &all]);
    let masked = format!("{FIELD}\nmask drop x in [0.333, 0.667]");
    lab.write("rod.claim", lab.read("rod.claim").replace(FIELD, &masked));
    assert_says(&lab.run().stderr, &["In net1.h5:", "about 1000 × the reference."]);
}

#[test]
fn a_misshapen_sample_does_not_hide_the_scale_of_the_others() {
    let (truth, lab) = (temperatures(), texts(FIELD, "mean(u[t = last])"));
    lab.dataset("truth.h5", "u", &truth);
    for sample in 6..SAMPLES {
        let width = if sample == 6 { 7 } else { 300 };
        lab.dataset(
            "net0.h5",
            &format!("{sample}/u"),
            &(&truth.slice(s![sample, .., ..width]) * 100.0),
        );
    }
    let study = STUDY.replace("[0, 1]", "[0]");
    lab.write("study.toml", format!("{study}stored = {{ u = \"{{sample}}/u[t, x]\" }}"));
    assert_says(&lab.run().stderr, &["1 invalid sample", "100 × the reference"]);
}

fn accepting(lab: &Lab, codes: &str, command: &str) -> Output {
    let study =
        STUDY.lines().filter(|line| !line.starts_with("accept")).collect::<Vec<_>>().join("\n");
    lab.write("study.toml", format!("accept = [{codes}]\n{study}")).claimc(&[
        command,
        "study.toml",
        "--out",
        "out",
    ])
}

#[test]
fn findings_stop_a_run_all_at_once_until_each_is_accepted() {
    let _codes = must_raise(&["cannot-accept"]);
    let truth = with_copies(temperatures(), &[(7, 25)]);
    let lab = fields(&truth, [&(&truth + noise(1) - 273.15), &(&truth + noise(2))]);
    lab.write("rod.claim", lab.read("rod.claim").replace("75%", "25%"));
    for command in ["run", "controls", "analyze"] {
        let Output { status, stdout, stderr } = accepting(&lab, "", command);
        assert_eq!(
            (status, stdout.as_str(), stderr.matches("\nerror: ").count()),
            (1, "", 3),
            "{stderr}"
        );
        assert_says(
            &stderr,
            &[r#"["identical-samples"]"#, r#"["other-scale"]"#, r#"["low-level"]"#],
        );
    }
    assert_eq!(accepting(&lab, "'other-scale'", "calibrate").status, 1);
    assert!(!lab.path("out/manifest.json").exists());
    assert_says(&accepting(&lab, "'other-scales'", "run").stderr, &["did you mean `other-scale`?"]);

    let all = "'other-scale', 'low-level', 'identical-samples'";
    for command in ["calibrate", "verdict", "audit", "controls", "analyze"] {
        let stdout = accepting(&lab, all, command).stdout;
        assert_says(
            &stdout,
            &["The study accepts `identical-samples`, `low-level` and `other-scale`"],
        );
    }
    let expected = serde_json::json!(["identical-samples", "low-level", "other-scale"]);
    assert_eq!(lab.json("out/manifest.json")["stages"][0]["accepted"], expected);
    assert_eq!(lab.json("out/leaderboard.json")["accepted"], expected);
    assert!(!lab.read("out/protocol.toml").contains("accept"));
}

#[test]
fn copies_that_are_never_judged_or_have_other_inputs_do_not_stop_a_run() {
    let lab = well_predicted(&with_copies(temperatures(), &[(0, 1)]));
    let output = accepting(&lab, "", "run");
    assert!(output.status == 0 && output.stderr.contains("identical samples"), "{}", output.stderr);

    for (last_input, status) in [(1.0, 0), (0.0, 1)] {
        let lab = well_predicted(&with_copies(temperatures(), &[(7, 39)]));
        let inputs = Array1::from_shape_fn(SAMPLES, |at| if at == 39 { last_input } else { 0.0 });
        lab.write(
            "rod.claim",
            lab.read("rod.claim").replace("accuracy", "input k stored \"k[sample]\"\naccuracy"),
        );
        assert_eq!(accepting(lab.dataset("truth.h5", "k", &inputs), "", "run").status, status);
    }
}

#[test]
fn a_blank_forecast_of_rain_is_only_warned_of() {
    let rain = noise(0).mapv(|value| value.max(0.0));
    let mut forecast = &rain + &(noise(1) / 10.0);
    forecast.index_axis_mut(Axis(0), 30).fill(0.0);
    let output = accepting(&fields(&rain, [&forecast, &(&rain + &(noise(2) / 10.0))]), "", "run");
    assert!(output.status == 0 && output.stderr.contains("looks blank"), "{}", output.stderr);
}

#[test]
fn an_artifact_that_changes_while_it_is_read_stops_the_run() {
    let lab = well_predicted(&temperatures());
    let (file, is_done) = (File::open(lab.path("net0.h5")).unwrap(), AtomicBool::new(false));
    let is_noticed = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                file.set_modified(SystemTime::now()).unwrap();
            }
        });
        // The other thread may be asleep for the whole of one short run.
        let is_noticed = (0..200)
            .any(|_| accepting(&lab, "", "run").stderr.contains("net0.h5 has changed while"));
        is_done.store(true, Ordering::SeqCst);
        is_noticed
    });
    assert!(is_noticed);
}
