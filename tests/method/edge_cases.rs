//! Mistakes that conformal, verification and array libraries have been known to make.

use ndarray::array;
use serde_json::json;

use super::board::{Board, Method, Object};
use super::fields::{Known, twice};
use super::scalars::{self, Sample, calibrations, exact, sample, scores};
use super::{column, leaderboard, number, refusal};

fn calibrate(level: &str, samples: Vec<Sample>) -> ((usize, usize, Option<f64>), String) {
    let lab = scalars::run(
        &format!("focal [0, inf); evidence conformal({level})"),
        &[samples, exact([500.0])],
    );
    (calibrations(&lab)[0], lab.csv("out/verdicts.csv")[0]["verdict"].clone())
}

#[test]
fn the_radius_is_an_order_statistic() {
    assert_eq!(calibrate("95%", scores((1..=39).rev())).0, (39, 38, Some(38.0)));
    assert_eq!(calibrate("90%", scores(1..=9)).0, (9, 9, Some(9.0)));
    // In floating point, 100 × 0.07 is a little over 7.
    assert_eq!(calibrate("7%", scores(1..=99)).0, (99, 7, Some(7.0)));
}

#[test]
fn a_rank_out_of_reach_is_not_clamped() {
    assert_eq!(calibrate("95%", scores(1..=18)), ((18, 19, None), "no-region".into()));
}

#[test]
fn invalid_calibration_artifacts_are_not_dropped() {
    let samples = [scores(1..=19), scores([f64::NAN])].concat();
    assert_eq!(calibrate("95%", samples), ((20, 20, None), "no-region".into()));
    let samples = [scores(1..=38), scores([f64::NAN])].concat();
    assert_eq!(calibrate("95%", samples), ((39, 38, Some(38.0)), "supported".into()));
}

#[test]
fn nan_does_not_compare_as_false() {
    let known = |mask: &str| {
        Known::new(&format!("axis x = nodes(0, 3, 4); field u(x) stored \"u[sample, x]\"; {mask}"))
            .predicted("u", array![2.0, 2.0, 0.0, 2.0], array![2.0, f64::NAN, 0.0, 2.0])
    };
    assert_eq!(known("").verdict("fraction(u > 1)")["verdict"], "invalid");
    known("mask drop x = 1").assert_values(&[("fraction(u > 1)", 2.0 / 3.0)]);
}

#[test]
fn weights_are_normalised() {
    for sizes in [array![1.0, 3.0], array![10.0, 30.0]] {
        Known::new("axis x = cells(0, 1, 2); field u(x) stored \"u[sample, x]\"; map area(x) stored \"area[x]\"; weight area")
            .field("u", array![2.0, 4.0])
            .grid("area", sizes)
            .assert_values(&[("mean(u)", 3.5), ("fraction(u > 3)", 0.75)]);
    }
}

#[test]
fn a_descending_axis_selects_by_value() {
    for axis in ["points(\"y\")", "nodes(60, -30, 4)"] {
        Known::new(&format!("axis y = {axis}; field u(y) stored \"u[sample, y]\""))
            .field("u", array![1.0, 2.0, 4.0, 8.0])
            .grid("y", array![60.0, 30.0, 0.0, -30.0])
            .assert_values(&[
                ("mean(u[y in [0, 30]])", 3.0),
                ("integral(u[y in [0, 30]])", 90.0),
                ("d(u, y)[y = 30]", -0.05),
            ]);
    }
}

#[test]
fn a_decimal_finds_its_float32_twin() {
    let known = Known::new("axis x = points(\"x\"); field u(x) stored \"u[sample, x]\"")
        .field("u", array![10.0, 11.0, 12.0])
        .grid("x", array![0.0f32, 0.111, 0.222]);
    known.assert_values(&[
        ("u[x = 0.111]", 11.0),
        ("min(u[x in [0.111, 0.222]])", 11.0),
        ("max(u[x <= 0.111])", 11.0),
    ]);
    let message = refusal(known.declare(&[("u[x = 0.15]", "focal [0, inf)")]));
    let words: Vec<_> =
        message.split_whitespace().map(|word| word.trim_end_matches([',', '.'])).collect();
    assert!(words.contains(&"0.111") && words.contains(&"0.222"), "{message}");
}

#[test]
fn given_frames_do_not_flatter_the_error() {
    let known = Known::new("time t = nodes(0, 1, 2) given 1; field u(t) stored \"u[sample, t]\"")
        .predicted("u", array![2.0, 1.0], array![2.0, 2.0]);
    known.verdict("u[t = last]");
    assert_eq!(number(&known.lab.csv("out/audit.csv")[0], "accuracy"), -1.0);
}

#[test]
fn the_root_is_taken_before_pooling() {
    let samples = vec![sample("evaluation", 1.0, 2.0), sample("evaluation", 1.0, 8.0)];
    let lab = scalars::study("focal [0, inf); evidence conformal(95%)", &samples);
    for metric in ["relative_l2", "nrmse"] {
        lab.write("s.claim", lab.read("s.claim").replace("relative_l2", metric)).run();
        assert_eq!(leaderboard(&lab)["methods"][0]["q"]["value"], -4.0);
    }
}

#[test]
fn no_epsilon_hides_a_zero_reference() {
    let known = Known::new("axis x = cells(0, 1, 2); field u(x) stored \"u[sample, x]\"")
        .predicted("u", array![0.0, 0.0], array![1.0, 1.0]);
    assert_eq!(known.verdict("mean(u)")["verdict"], "supported");
    let board = leaderboard(&known.lab);
    let method = &board["methods"][0];
    assert_eq!((&method["q"], &method["s"]["value"]), (&json!(null), &json!(1.0)));
    assert!(method["q_reason"].as_str().unwrap().contains("sample 1"), "{method}");
    assert_eq!(board["comparison"], "unavailable");
    assert_eq!(column(&known.lab.csv("out/audit.csv"), "accuracy"), [""]);
}

#[test]
fn a_constant_sample_gives_a_degenerate_interval() {
    let methods = vec![Method::new("A", |_| 0.5), Method::new("B", |_| 0.75)];
    let board = leaderboard(&Board::new(vec![Object::singles("s", 10)], methods).run());
    for method in board["methods"].as_array().unwrap() {
        assert_eq!(
            method["s"],
            json!({ "value": 0.0, "lower": 0.0, "upper": 0.0, "rank": 1, "degenerate": true })
        );
    }
    assert_eq!(board["s_winners"], json!(["A", "B"]));
}

#[test]
fn windows_are_not_resampled_as_if_independent() {
    let support = |windows: usize| {
        let method = Method::new("A", |at| [0.5, 1.5][at.group]);
        let board = Board::new(vec![Object::new("s", vec![windows; 2])], vec![method]);
        leaderboard(&board.run())["methods"][0]["s"].clone()
    };
    // Half of all draws take one group twice.
    assert_eq!(
        support(1),
        json!({ "value": 0.5, "lower": 0.0, "upper": 1.0, "rank": 1, "degenerate": false })
    );
    assert_eq!(support(100), support(1));
}

/// The crate writes `bool` as h5py does: an 8-bit enum of FALSE and TRUE.
#[test]
fn a_boolean_mask_is_an_enum() {
    Known::new("axis x = cells(0, 1, 3); field u(x) stored \"u[sample, x]\"; map wet(x) stored \"wet[x]\"; mask keep wet == 1")
        .field("u", array![1.0, 100.0, 3.0])
        .grid("wet", array![true, false, true])
        .assert_values(&[("mean(u)", 2.0)]);
}

#[test]
fn packed_netcdf_is_unpacked() {
    let known = |mask: &str| {
        let known = Known::new(&format!(
            "axis x = nodes(0, 2, 3); field u(x) stored \"u[sample, x]\"; {mask}"
        ));
        known.lab.dataset("reference.h5", "u", &twice(&array![1.0, 2.0, 3.0]));
        known.lab.dataset("artifact.h5", "u", &twice(&array![100i16, -1, 300]));
        known.lab.with_hdf5("artifact.h5", |file| {
            let u = file.dataset("u").unwrap();
            u.new_attr::<f64>().create("scale_factor").unwrap().write_scalar(&0.01).unwrap();
            u.new_attr::<i16>().create("_FillValue").unwrap().write_scalar(&-1).unwrap();
        });
        known
    };
    known("mask drop x = 1").assert_values(&[("u[x = 0]", 1.0), ("u[x = 2]", 3.0)]);
    assert_eq!(known("").verdict("u[x = 0]")["verdict"], "invalid");
}

#[test]
fn a_product_without_a_dimension_keeps_no_leftover_scale() {
    Known::new(
        "axis x = nodes(0 km, 2 km, 3); field h(x): cm stored \"h[sample, x]\"; \
         field q(x): g/kg stored \"q[sample, x]\"",
    )
    .field("h", array![0.0, 10.0, 20.0])
    .field("q", array![4.0, 4.0, 4.0])
    .assert_values(&[
        ("mean(d(h, x) / 1 mm/m)", 0.1),
        ("mean(2 * d(h, x))", 2e-4),
        ("mean(q * d(h, x))", 4e-7),
        ("mean(q * q)", 16e-6),
        ("mean(1 / q)", 250.0),
        // A field that is only scaled stays in its own unit.
        ("mean(2 * q)", 8.0),
        ("mean(q) / 2", 2.0),
    ]);
}

#[test]
fn a_weight_on_a_fixed_axis_is_written_out() {
    Known::new(
        "axis r = cells(0, 2, 2); axis z = cells(0, 1, 2); weight r; \
         field u(r, z) stored \"u[sample, r, z]\"",
    )
    .field("u", array![[1.0, 1.0], [2.0, 6.0]])
    .assert_values(&[("integral(u[r = 1.5])", 4.0), ("integral(r * u, over = z)[r = 1.5]", 6.0)]);
}
