//! Where binary rounding could decide a result, it does not.

use claimc::Arrays;
use ndarray::{Array1, Array2, array};

use crate::support::Lab;

fn contract(schema: &str, coordinate: &str, focal: &str) -> String {
    format!(
        "schema line {{\n{schema}\nfield u(x) stored \"u[sample, x]\"\naccuracy nrmse\n}}
         claim c {{\nobject line\nassume \"None.\"\ncoordinate {coordinate}\nfocal {focal}\nevidence conformal(50%)\n}}"
    )
}

fn estimate(schema: &str, coordinate: &str, values: Array1<f64>) -> f64 {
    let contract = claimc::compile(&contract(schema, coordinate, "[0.5, inf)"))
        .unwrap()
        .get("line", "c")
        .unwrap();
    let values = values.insert_axis(ndarray::Axis(0));
    let arrays = Arrays::new().field("u", values.view());
    contract.calibrate(&arrays, &arrays).unwrap().judge(&arrays).unwrap()[0].estimate.unwrap()
}

#[test]
fn a_weighted_fraction_that_holds_everywhere_is_exactly_1() {
    for n in [32, 36, 45, 64, 90] {
        let schema = format!("axis x = cells(-90 deg, 90 deg, {n})\nweight cos(x)");
        assert_eq!(estimate(&schema, "fraction(u > 0)", Array1::ones(n)), 1.0);
        assert_eq!(estimate(&schema, "fraction(u < 0)", Array1::ones(n)), 0.0);
    }
}

#[test]
fn a_band_keeps_the_points_on_both_its_edges() {
    for band in ["abs(x - 0.5) <= 0.3", "abs(x - 0.1) <= 0.3", "0.09 >= (x - 0.1)^2"] {
        let length = estimate(
            "axis x = nodes(-1, 1, 21)",
            &format!("integral(u[{band}])"),
            Array1::ones(21),
        );
        assert!((length - 0.6).abs() < 1e-12, "{band}: {length}");
    }
}

#[test]
fn nearest_looks_across_a_periodic_seam() {
    let at = |x: f64| {
        estimate(
            "axis x = nodes(0, 3, 4) periodic",
            &format!("u[x = nearest({x})]"),
            array![10.0, 11.0, 12.0, 13.0],
        )
    };
    assert_eq!([3.4, 3.5, 3.6, -0.4, -0.6].map(at), [13.0, 13.0, 10.0, 10.0, 13.0]);
}

#[test]
fn a_region_that_ends_within_rounding_of_a_threshold_ends_on_it() {
    // Of 20 cells, calibration gives a radius of 8/20 - 7/20, and the estimate is 4/20.
    let wet = |cells: [usize; 2]| {
        Array2::from_shape_fn((2, 20), |(sample, x)| if x < cells[sample] { 2.0 } else { 1.0 })
    };
    let lab = Lab::new();
    lab.dataset("reference.h5", "u", &wet([7, 4])).dataset("model.h5", "u", &wet([8, 4]));
    lab.write("samples.csv", "sample,role\n0,calibration\n1,evaluation\n").write(
        "study.toml",
        r#"contracts = ["line.claim"]
           object = [{ name = "line", reference = "reference.h5", samples = "samples.csv" }]
           method = [{ name = "model", artifacts = "model.h5" }]"#,
    );
    for (focal, verdict) in [
        ("[15%, 25%]", "supported"),
        ("(15%, 35%]", "unknown"),
        ("[5%, 25%)", "unknown"),
        ("[15.001%, 35%]", "unknown"),
    ] {
        let claim = contract("axis x = cells(0, 1, 20)", "fraction(u > 1.5)", focal);
        lab.write("line.claim", claim).run();
        assert_eq!(lab.csv("out/verdicts.csv")[0]["verdict"], verdict, "{focal}");
    }
}
