//! The example for The Well, on files of that layout whose every result has a closed form.

use itertools::iproduct;
use ndarray::Array1;

use super::study::{array, assert_near, ids, in_repository};
use crate::support::Lab;

const DATASET: &str = "acoustic_scattering_discontinuous";
const CHUNKS: [usize; 2] = [18, 19];
const STEP: f64 = 2.0 / 101.0;
/// For pressure, and the two components of velocity.
const HEIGHTS: [f64; 3] = [1.0, 0.5, 0.25];
const BIAS: f64 = 0.125;

/// Every field is a chequerboard of plus and minus this, times its height, on 4 x 4 points.
fn amplitude(trajectory: usize, window: usize) -> f64 {
    1.0 + trajectory as f64 / 256.0 + window as f64
}

fn value(trajectory: usize, window: usize, at: &[usize], channel: usize) -> f32 {
    let sign = [1.0, -1.0][(at[0] + at[1]) % 2];
    (sign * HEIGHTS[channel] * amplitude(trajectory, window)) as f32
}

#[test]
fn the_example_gives_the_closed_form_vrmse_and_energies() {
    let lab = Lab::new();
    for name in ["study.toml", "acoustic_scattering.claim"] {
        lab.write(
            name,
            std::fs::read(in_repository(&format!("examples/the_well/{name}"))).unwrap(),
        );
    }
    assert_eq!(lab.claimc(&["check", "study.toml"]).stdout, "ok: 1 object, 2 contracts\n");
    for (index, chunk) in CHUNKS.into_iter().enumerate() {
        let file = format!("{DATASET}/data/test/{DATASET}_chunk_{chunk}.hdf5");
        let at = |i: &[usize], channel| value(100 * index + i[0], i[1] / 34, &i[2..], channel);
        let points = Array1::from(vec![-0.75_f32, -0.25, 0.25, 0.75]);
        lab.dataset(&file, "dimensions/x", &points)
            .dataset(&file, "dimensions/y", &points)
            .dataset(&file, "t0_fields/pressure", &array(&[100, 102, 4, 4], |i| at(i, 0)))
            .dataset(&file, "t0_fields/density", &array(&[100, 4, 4], |_| 4.0_f32))
            .dataset(&file, "t0_fields/speed_of_sound", &array(&[100, 4, 4], |_| 1.0_f32))
            .dataset(
                &file,
                "t1_fields/velocity",
                &array(&[100, 102, 4, 4, 2], |i| at(i, 1 + i[4])),
            );
    }
    let id = |(chunk, row, window)| format!("{DATASET}_chunk_{chunk}/{row}/{window}");
    let names: Vec<_> = iproduct!(CHUNKS, 0..100, 0..3).map(id).collect();
    let rollouts =
        array(&[600, 30, 4, 4, 3], |i| value(i[0] / 3, i[0] % 3, &i[2..], i[4]) + BIAS as f32);
    lab.dataset("runs/unet.h5", "pred", &rollouts);
    lab.dataset("runs/unet.h5", "sample", &ids(names.clone())).run();

    let audit = lab.csv("out/audit.csv");
    assert_eq!(audit.len(), 2 * 80 * 3);
    for row in &audit {
        let sample = names.iter().position(|name| *name == row["sample"]).unwrap();
        let [p, u, v] = HEIGHTS.map(|height| height * amplitude(sample / 3, sample % 3));
        // The variance of 16 values of plus or minus h, with the divisor 15.
        let vrmse = |h: f64| BIAS / (h * h * 16.0 / 15.0 + 1e-7).sqrt();
        assert_near(row, "accuracy", -(vrmse(p) + vrmse(u) + vrmse(v)) / 3.0, 1e-12);
        // The trapezoid rule spans 1.5 in x, 0.5 in the upper half of y, and 29 steps of time.
        let truth = match row["claim"].as_str() {
            "upper_energy" => (p * p / 8.0 + 2.0 * (u * u + v * v)) * 1.5 * 0.5,
            _ => p * v * 1.5 * 29.0 * STEP,
        };
        assert_near(row, "truth", truth, 1e-12);
    }
}
