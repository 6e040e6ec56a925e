//! `claimc run --diagnostics`, on errors whose metrics have a closed form.

use std::f64::consts::TAU;

use ndarray::{ArrayD, Dimension};

use crate::support::{Lab, Row};

const N: usize = 32;

/// Two fields of value 2 on a grid of `rank` space axes. In the two evaluation samples their
/// errors are 1 and 3 times `wave` along the first axis, and twice that in the second field.
fn metrics(rank: usize, wave: impl Fn(f64) -> f64) -> Row {
    let axes = &["x", "y", "z"][..rank];
    let declared: String =
        axes.iter().map(|axis| format!("axis {axis} = cells(0, 1, {N})\n")).collect();
    let axes = axes.join(", ");
    let shape = [vec![3], vec![N; rank]].concat();
    let lab = Lab::new();
    for (field, factor) in [("u", 1.0), ("v", 2.0)] {
        let error = |at: &[usize]| factor * [0.0, 1.0, 3.0][at[0]] * wave(at[1] as f64 / N as f64);
        lab.dataset("reference.h5", field, &ArrayD::from_elem(shape.clone(), 2.0));
        lab.dataset(
            "model.h5",
            field,
            &ArrayD::from_shape_fn(shape.clone(), |at| 2.0 + error(at.slice())),
        );
    }
    let contract = format!(
        "schema box {{\n{declared}field u({axes}) stored \"u[sample, {axes}]\"
         field v({axes}) stored \"v[sample, {axes}]\"\naccuracy nrmse\n}}
         claim c {{\nobject box\ncoordinate mean(u)\nfocal [0, 1]\nevidence conformal(50%)\n}}"
    );
    lab.write("box.claim", contract)
        .write("samples.csv", "sample,role\n0,calibration\n1,evaluation\n2,evaluation\n");
    lab.write(
        "study.toml",
        r#"contracts = ["box.claim"]
           accept = ['identical-samples']
           object = [{ name = "box", reference = "reference.h5", samples = "samples.csv" }]
           method = [{ name = "model", artifacts = "model.h5" }]"#,
    );
    let output = lab.claimc(&["run", "study.toml", "--out", "out", "--diagnostics"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let row = lab.csv("out/diagnostics.csv").remove(0);

    lab.run();
    assert!(!lab.path("out/diagnostics.csv").exists(), "a later run leaves no stale metrics");
    row
}

fn assert_close(row: &Row, expected: &[(&str, f64)]) {
    for &(metric, expected) in expected {
        let found: f64 = row[metric].parse().unwrap();
        assert!((found - expected).abs() < 1e-12, "{metric}: {found}, not {expected}");
    }
}

/// The mean of the fields' factors, and the mean and root mean square of the samples'.
const FIELDS: f64 = 1.5;
const MEAN: f64 = 2.0;
const RMS: f64 = 2.236_067_977_499_79;

#[test]
fn a_constant_error_is_all_in_the_lowest_wave_number() {
    for rank in 1..=3 {
        // In three dimensions the fields' squares are added before the root: sqrt(1 + 4).
        let boundary = MEAN * if rank == 3 { 5_f64.sqrt() } else { FIELDS };
        let expected = [
            ("rmse", FIELDS * MEAN),
            ("nrmse", FIELDS * MEAN / 2.0),
            ("conserved", FIELDS * RMS),
            ("max_error", FIELDS * 3.0),
            ("boundary", boundary),
            ("fourier_low", FIELDS * RMS / 4.0),
            ("fourier_mid", 0.0),
            ("fourier_high", 0.0),
        ];
        assert_close(&metrics(rank, |_| 1.0), &expected);
    }
}

#[test]
fn a_cosine_falls_in_its_band() {
    // The high band is 12 to 16 in one dimension, and 12 to 15 in more.
    for (rank, high) in [(1, 5.0), (2, 4.0), (3, 4.0)] {
        let peak = FIELDS * RMS / 2.0;
        let row = metrics(rank, |x| (TAU * 4.0 * x).cos() + (TAU * 12.0 * x).cos());
        let expected = [
            ("conserved", 0.0),
            ("fourier_low", 0.0),
            ("fourier_mid", peak / 8.0),
            ("fourier_high", peak / high),
        ];
        assert_close(&row, &expected);
    }
}

#[test]
fn the_corners_of_a_square_count_twice() {
    // One edge has N points of error, and the two beside it one each.
    let row = metrics(2, |x| f64::from(x == 0.0));
    assert_close(&row, &[("boundary", FIELDS * MEAN * ((N + 2) as f64 / (4 * N) as f64).sqrt())]);
}
