//! The native track: a method's own ensemble or interval, calibrated and judged.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use ndarray::{Array1, Array2};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde_json::Value;
use statrs::distribution::{ContinuousCDF, Normal};
use zip::CompressionMethod::{Deflated, Stored};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Lab, Row, must_raise};

const ENSEMBLE: &str = r#"ensemble = { members = 5, stored = { y = "draws[sample, member]" } }"#;
const INTERVAL: &str =
    r#"interval = { lower = { y = "low[sample]" }, upper = { y = "high[sample]" } }"#;

/// The claim is that y is at least 0. The first samples calibrate, in one stratum for every `each`.
fn study(level: &str, spread: &str, truths: &[f64], calibration: usize, each: usize) -> Lab {
    let lab = Lab::new();
    let claims = format!(
        "schema number {{\n field y stored \"y[sample]\"\n accuracy relative_l2\n}}\n\
         claim positive {{\n object number\n assume \"Alike.\"\n coordinate y\n focal [0, inf)\n \
         stratum by batch\n evidence conformal({level})\n}}"
    );
    let role = |at: usize| if at % each < calibration { "calibration" } else { "evaluation" };
    let rows: String =
        (0..truths.len()).map(|at| format!("{at},{},{}\n", role(at), at / each)).collect();
    let study = format!(
        "contracts = [\"y.claim\"]\n[[object]]\nname = \"number\"\nreference = \"truth.h5\"\n\
         samples = \"samples.csv\"\n[[method]]\nname = \"plain\"\nartifacts = \"model.h5\"\n\
         [[method]]\nname = \"own\"\nartifacts = \"model.h5\"\n{spread}\n[bootstrap]\ndraws = 200"
    );
    lab.write("y.claim", claims).write("samples.csv", format!("sample,role,batch\n{rows}"));
    lab.write("study.toml", study).dataset("truth.h5", "y", &Array1::from(truths.to_vec()));
    lab
}

/// Three calibration samples at 50% take the second score. The estimates are 10, 10, 10, 3, 3, -3.
fn small(spread: &str, truths: [f64; 3]) -> Lab {
    let lab = study("50%", spread, &[&truths[..], &[3.5, 1.0, -2.0]].concat(), 3, 6);
    let centres = Array1::from(vec![10.0, 10.0, 10.0, 3.0, 3.0, -3.0]);
    let widths = Array1::from(vec![2.0, 2.0, 2.0, 0.5, 4.0, 1.0]);
    // The quartiles of five members are the second and the fourth in order.
    let steps = [9.0, -1.0, 0.0, 1.0, -7.0];
    let draws = Array2::from_shape_fn((6, 5), |(at, own)| centres[at] + widths[at] * steps[own]);
    lab.dataset("model.h5", "y", &centres).dataset("model.h5", "draws", &draws);
    lab.dataset("model.h5", "low", &(&centres - &widths)).dataset(
        "model.h5",
        "high",
        &(&centres + &widths),
    );
    lab
}

fn native(lab: &Lab, table: &str) -> Vec<Row> {
    let mut rows = lab.csv(&format!("out/{table}.csv"));
    rows.retain(|row| row["evidence"].starts_with("native("));
    rows
}

fn cells(rows: &[Row], columns: &[&str]) -> Vec<String> {
    let cells = |row: &Row| columns.iter().map(|&own| &*row[own]).collect::<Vec<_>>().join(" ");
    rows.iter().map(cells).collect()
}

fn ok(lab: &Lab, line: &str) -> String {
    let output = lab.claimc(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.stderr
}

fn board(lab: &Lab, place: usize) -> Value {
    lab.json("out/leaderboard.json")["leaderboards"][place].clone()
}

#[test]
fn a_spread_is_widened_by_how_far_the_truths_fall_outside_it() {
    for spread in [ENSEMBLE, INTERVAL] {
        // The scores are -2, 1 and 4; the wrapper's are 0, 3 and 6.
        let lab = small(spread, [10.0, 13.0, 4.0]);
        lab.run();
        assert_eq!(cells(&native(&lab, "calibration"), &["method", "radius"]), ["own 1.0"]);
        assert_eq!(
            cells(&native(&lab, "verdicts"), &["estimate", "lower", "upper", "verdict"]),
            ["3.0 1.5 4.5 supported", "3.0 -2.0 8.0 unknown", "-3.0 -5.0 -1.0 refuted"]
        );
        let (common, own) = (board(&lab, 0), board(&lab, 1));
        assert_eq!(common["methods"][0]["s"], common["methods"][1]["s"]);
        assert_eq!((&own["name"], own["methods"].as_array().unwrap().len()), (&"native".into(), 1));
        // The wrapper gives [0, 6] twice and [-6, 0], so it too resolves two of the three.
        assert_eq!(own["methods"][0]["native_gain"]["value"], 0.0);
    }
}

#[test]
fn a_spread_that_is_too_wide_is_narrowed_but_never_past_its_midpoint() {
    let lab = small(INTERVAL, [10.0, 10.5, 11.0]);
    lab.run();
    assert_eq!(cells(&native(&lab, "calibration"), &["radius"]), ["-1.5"]);
    let regions = cells(&native(&lab, "verdicts"), &["lower", "upper"]);
    assert_eq!(regions, ["3.0 3.0", "0.5 5.5", "-3.0 -3.0"]);
    assert_eq!(cells(&native(&lab, "audit"), &["covered"]), ["false", "true", "false"]);
}

#[test]
fn a_fault_of_the_machine_in_reading_members_stops_the_run() {
    let lab = study("50%", ENSEMBLE, &[10.0, 13.0, 4.0, 3.5, 1.0, -2.0], 3, 6);
    lab.write("study.toml", lab.read("study.toml").replace("model.h5", "model.npz"));
    // Only the members are compressed, so only they need the temporary folder.
    let mut archive = ZipWriter::new(File::create(lab.path("model.npz")).unwrap());
    for (name, shape, len, method) in [("y", "6,", 6, Stored), ("draws", "6, 5", 30, Deflated)] {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({shape})}}");
        let values = (0..len).flat_map(|at| f64::from(at).to_le_bytes());
        let start = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
        archive
            .start_file(
                format!("{name}.npy"),
                SimpleFileOptions::default().compression_method(method),
            )
            .unwrap();
        archive.write_all(&start.into_iter().chain(values).collect::<Vec<_>>()).unwrap();
    }
    archive.finish().unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_claimc"));
    command.args(["run", "study.toml", "--out", "out"]).current_dir(lab.path("."));
    let output = command.env("TMPDIR", lab.path("absent")).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && stderr.contains("set TMPDIR"), "{stderr}");
    assert!(!lab.path("out/leaderboard.json").exists());
    lab.run();
    assert!(native(&lab, "verdicts").iter().all(|row| row["verdict"] != "invalid"));
}

#[test]
fn it_is_frozen_sealed_and_kept_like_the_wrapper() {
    let lab = small(ENSEMBLE, [10.0, 13.0, 4.0]);
    ok(&lab, "freeze study.toml");
    lab.run();
    let [verdicts, audit] = ["verdicts", "audit"].map(|name| lab.read(&format!("out/{name}.csv")));
    lab.run();
    assert_eq!(lab.read("out/verdicts.csv"), verdicts);
    ok(&lab, "calibrate study.toml --out staged");
    std::fs::rename(lab.path("truth.h5"), lab.path("hidden.h5")).unwrap();
    ok(&lab, "verdict study.toml --out staged");
    assert_eq!(lab.read("staged/verdicts.csv"), verdicts);
    ok(&lab, "verdict study.toml --out out --artifact model.h5 --method own --stratum 0");
    assert_eq!(cells(&native(&lab, "verdicts.model"), &["lower"])[3..], ["1.5", "-2.0", "-5.0"]);
    std::fs::rename(lab.path("hidden.h5"), lab.path("truth.h5")).unwrap();
    ok(&lab, "audit study.toml --out staged");
    assert_eq!(lab.read("staged/audit.csv"), audit);

    lab.write("study.toml", lab.read("study.toml").replace(ENSEMBLE, INTERVAL));
    let refusal = lab.claimc(&["check", "study.toml"]).stderr;
    assert!(refusal.contains("`native` was ensemble of 5; it is now interval."), "{refusal}");
}

#[test]
fn a_bad_member_spoils_its_sample_on_the_native_track_alone() {
    let _codes = must_raise(&["invalid-spread"]);
    let lab = small(ENSEMBLE, [10.0, 13.0, 4.0]);
    lab.with_hdf5("model.h5", |file| {
        file.dataset("draws").unwrap().write_slice(&[f64::NAN], (3, 4..5)).unwrap()
    });
    assert!(lab.run().stderr.contains("Sample 3: member 4: `y` has 1 non-finite value."));
    assert_eq!(cells(&native(&lab, "verdicts"), &["verdict"]), ["invalid", "unknown", "refuted"]);
    assert_eq!(board(&lab, 0)["methods"][1]["verdicts"]["invalid"], 0);
}

#[test]
fn a_spread_that_is_not_as_declared_is_named() {
    let _codes = must_raise(&["spread"]);
    for (spread, words) in [
        (&*ENSEMBLE.replace('5', "4"), "more than the 4 `members`"),
        (&ENSEMBLE.replace('5', "6"), "(6, 5)"),
        (&ENSEMBLE.replace('5', "1"), "2 to 10000 members"),
        (&ENSEMBLE.replace(", member]", "]"), "does not say where `member` lies"),
        ("ensemble = { members = 5, stored = {} }", "does not say where `y` lies"),
        (&format!("{ENSEMBLE}\n{INTERVAL}"), "has one spread"),
    ] {
        let output = small(spread, [10.0, 13.0, 4.0]).claimc(&["check", "study.toml", "--data"]);
        assert!(output.status == 1 && output.stderr.contains(words), "{words}: {}", output.stderr);
    }
}

/// Half the samples are hard, with errors 20 times as large. The ensemble knows which, but
/// understates every error by half. Each of 300 strata has 39 calibration and 20 evaluation samples.
#[test]
fn an_overconfident_ensemble_keeps_its_coverage_and_resolves_the_easy_cases() {
    const SAMPLES: usize = 300 * 59;
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let mut normal =
        || Normal::standard().inverse_cdf((f64::from(random.next_u32()) + 0.5) / 2_f64.powi(32));
    let spreads = Array1::from_shape_fn(SAMPLES, |_| if normal() < 0.0 { 0.05 } else { 1.0 });
    let centres = Array1::from_shape_fn(SAMPLES, |_| normal());
    let truths = Array1::from_shape_fn(SAMPLES, |at| centres[at] + spreads[at] * normal());
    let draws =
        Array2::from_shape_fn((SAMPLES, 20), |(at, _)| centres[at] + 0.5 * spreads[at] * normal());
    let lab = study("90%", &ENSEMBLE.replace('5', "20"), truths.as_slice().unwrap(), 39, 59);
    lab.dataset("model.h5", "y", &centres).dataset("model.h5", "draws", &draws).run();

    let [wrapper, own] =
        [(0, 1), (1, 0)].map(|(at, method)| board(&lab, at)["methods"][method].clone());
    println!("wrapper: {wrapper:#}\nnative: {own:#}");
    // Rank 36 of 39 covers exactly 90%. The standard error is 0.0047, and ranks are 0.025 apart.
    let coverage = own["coverage"].as_f64().unwrap();
    assert!((coverage - 0.9).abs() < 0.015, "{coverage}");
    let gain = own["correct_rate"].as_f64().unwrap() - wrapper["correct_rate"].as_f64().unwrap();
    assert!((own["native_gain"]["value"].as_f64().unwrap() - gain).abs() < 1e-12);
    assert!(own["native_gain"]["lower"].as_f64().unwrap() > 0.05, "{}", own["native_gain"]);
}

#[test]
fn controls_perturb_the_spread() {
    let lab = small(INTERVAL, [10.0, 13.0, 4.0]);
    ok(&lab, "controls study.toml --out out");
    let rows = lab.json("out/controls.json")["native"].clone();
    let thirds = |spread: &str, key: &str| {
        let row = rows.as_array().unwrap().iter().find(|row| row["spread"] == spread).unwrap();
        (3.0 * row[key].as_f64().unwrap()).round()
    };
    assert_eq!((thirds("own", "s"), thirds("own", "coverage")), (1.0, 3.0));
    // Doubled, the radius is -1, and the first region shrinks to 3 and misses its truth of 3.5.
    assert_eq!((thirds("doubled", "s"), thirds("doubled", "coverage")), (1.0, 2.0));
    // Halved too late, the radius stays 1, and the second region becomes [0, 6].
    assert_eq!(thirds("halved after calibration", "s"), 2.0);
    assert_eq!(thirds("halved", "s"), 1.0);
}
