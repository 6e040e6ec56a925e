//! Files whose points or samples lie in another order than they would be read in.

use hdf5::types::VarLenUnicode;
use itertools::Itertools;
use ndarray::{Array1, Array3, array};

use crate::support::{Lab, must_raise};

/// Six samples of three frames, of which one is given, on four periodic cells.
fn study() -> Lab {
    let lab = Lab::new();
    let claims = "schema ring {\n time t = nodes(0, 1, 3) given 1\n axis x = cells(0, 8, 4) periodic\n \
                  field u(t, x) stored \"u[sample, t, x]\"\n accuracy nrmse\n}\n\
                  claim high {\n object ring\n assume \"Alike.\"\n coordinate u[t = last, x = 1]\n \
                  focal [0, inf)\n evidence conformal(50%)\n}";
    let study = "contracts = [\"ring.claim\"]\n[[object]]\nname = \"ring\"\nreference = \"truth.h5\"\n\
                 samples = \"roles.csv\"\n[[method]]\nname = \"model\"\nartifacts = \"model.h5\"";
    let roles = "sample,role\n0,calib\n1,calib\n2,calib\n3,test\n4,test\n5,test\n";
    let values =
        |frames| Array3::from_shape_fn((6, frames, 4), |(at, t, x)| (1 + at + t * x) as f64);
    lab.write("ring.claim", claims).write("study.toml", study).write("roles.csv", roles);
    lab.dataset("truth.h5", "u", &values(3)).dataset("model.h5", "u", &values(2));
    lab
}

fn fault_with(name: &str, values: Array1<f64>) -> Option<String> {
    let output =
        study().dataset("model.h5", name, &values).claimc(&["check", "study.toml", "--data"]);
    (output.status != 0).then_some(output.stderr)
}

#[test]
fn coordinates_or_ids_that_differ_are_refused() {
    for (name, values, words) in [
        ("x", array![8.0, 5.3, 2.7, 0.0], "it lacks 1"),
        ("X", array![-3.0, -1.0, 1.0, 3.0], "it lacks 5"),
        ("t", array![0.0, 0.5], "it lacks 1"),
        ("test_idx", array![3.0, 1.0, 0.0, 2.0, 5.0, 4.0], "looks like its samples' ids"),
        ("sample", array![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "counted from 0"),
    ] {
        let fault = fault_with(name, values).unwrap_or_default();
        assert!(fault.contains(words), "{name}: {fault}");
    }
}

#[test]
fn a_rollout_that_is_one_frame_early_is_refused() {
    let lab = study();
    lab.write(
        "ring.claim",
        lab.read("ring.claim").replace("(0, 1, 3) given 1", "(0, 1.5, 4) given 2"),
    );
    std::fs::remove_file(lab.path("truth.h5")).unwrap();
    lab.dataset("truth.h5", "u", &Array3::<f64>::ones((6, 4, 4)));
    let output =
        lab.dataset("model.h5", "t", &array![0.5, 1.0]).claimc(&["check", "study.toml", "--data"]);
    assert!(output.stderr.contains("has 0.5, 1, but the axis `t` has 1, 1.5"), "{}", output.stderr);
}

/// Names the dimensions of a file's field, which makes lists with those names its coordinates.
fn name_dimensions<'a>(lab: &'a Lab, file: &str) -> &'a Lab {
    let names = array!["sample", "t", "x"].map(|name| name.parse::<VarLenUnicode>().unwrap());
    lab.with_hdf5(file, |file| {
        let attribute = file.dataset("u").unwrap().new_attr_builder();
        attribute.with_data(&names).create("DIMENSION_LABELS").unwrap();
    })
}

fn set_unit(lab: &Lab, name: &str, unit: &str) {
    lab.with_hdf5("model.h5", |file| {
        let attribute = file.dataset(name).unwrap().new_attr::<VarLenUnicode>().create("units");
        attribute.unwrap().write_scalar(&unit.parse::<VarLenUnicode>().unwrap()).unwrap();
    });
}

/// A run either says `refusal`, or reads each sample's value from its place.
fn assert_outcome(lab: &Lab, refusal: Option<&str>, case: &str) {
    let output = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert_eq!(output.status, i32::from(refusal.is_some()), "{case}: {}", output.stderr);
    match refusal {
        Some(words) => {
            let said = output.stderr.split_whitespace().join(" ");
            assert!(said.contains(words), "{case}: {said}");
        }
        None => {
            let rows = lab.csv("out/verdicts.csv");
            let estimates = rows.iter().map(|row| &row["estimate"]).collect_vec();
            assert_eq!(estimates, ["4.0", "5.0", "6.0"], "{case}");
        }
    }
}

#[test]
fn a_list_labels_its_axis_whether_or_not_the_dimensions_have_names() {
    for (name, values, refusal) in [
        ("x", array![1.0, 3.0, 5.0, 7.0], None),
        ("x", array![0.0, 2.0, 4.0, 6.0], None),
        ("x", array![2.0, 4.0, 6.0, 8.0], None),
        ("x", array![0.0, 2.0, 4.0, 6.0, 8.0], None),
        ("x", array![0.0, 1.0, 2.0, 3.0], None),
        ("x", array![1.0, 2.0, 3.0, 4.0], None),
        ("t", array![0.5, 1.0], None),
        ("t", array![0.0, 1.0], None),
        ("x", array![1.0, 3.0, 5.5, 7.0], Some("it lacks 5")),
        ("t", array![1.0, 1.5], Some("it lacks 0.5")),
    ] {
        let (lab, case) = (study(), format!("{name} = {values}"));
        assert_outcome(lab.dataset("model.h5", name, &values), refusal, &case);
        assert_outcome(name_dimensions(&lab, "model.h5"), refusal, &case);
    }
}

#[test]
fn a_list_that_only_has_the_name_of_an_axis_may_hold_anything() {
    let lab = study();
    assert_outcome(lab.dataset("model.h5", "x", &array![40.0, -3.0, 90.0, 2.0]), None, "unnamed");
    assert_outcome(name_dimensions(&lab, "model.h5"), Some("it lacks 1"), "named");
}

#[test]
fn lists_in_another_order_move_the_values() {
    // Sample 5 holds 6 + t x at the indices t and x.
    for (name, values, estimate) in
        [("x", array![5.0, 7.0, 1.0, 3.0], "8.0"), ("X", array![7.0, 5.0, 3.0, 1.0], "9.0")]
    {
        let lab = study();
        lab.dataset("model.h5", name, &values).run();
        assert_eq!(lab.csv("out/verdicts.csv")[2]["estimate"], estimate);
    }
}

#[test]
fn values_in_another_unit_are_converted() {
    let _codes = must_raise(&["converted-units"]);
    let lab = study();
    lab.write("ring.claim", lab.read("ring.claim").replace("u(t, x)", "u(t, x): dm"));
    set_unit(&lab, "u", "cm");
    lab.write("study.toml", format!("accept = ['other-scale']\n{}", lab.read("study.toml"))).run();
    assert_eq!(lab.csv("out/verdicts.csv")[2]["estimate"], "0.6");
}

#[test]
fn a_references_labels_are_held_to_the_stored_grid() {
    for (third, refusal) in [(5.0, None), (5.5, Some("restate the axis in the study"))] {
        let lab = study();
        lab.dataset("truth.h5", "x", &array![1.0, 3.0, third, 7.0]);
        assert_outcome(name_dimensions(&lab, "truth.h5"), refusal, &third.to_string());
    }
}

#[test]
fn labels_are_read_in_their_unit() {
    for (name, values, unit, refusal) in [
        ("x", array![100.0, 300.0, 500.0, 700.0], "cm", None),
        ("x", array![1.0, 3.0, 5.0, 7.0], "km", Some("has 1 km, 3 km")),
        ("x", array![1.0, 3.0, 5.0, 7.0], "kg", Some("has 1 kg, 3 kg")),
        ("t", array![240.0, 246.0], "hours since 2000-01-01", None),
        ("t", array![246.0, 240.0], "hours since 2000-01-01", None),
    ] {
        let lab = study();
        let in_metres = lab.read("ring.claim").replace("(0, 8,", "(0 m, 8 m,");
        lab.write("ring.claim", in_metres.replace("x = 1]", "x = 1 m]"));
        set_unit(lab.dataset("model.h5", name, &values), name, unit);
        assert_outcome(name_dimensions(&lab, "model.h5"), refusal, &format!("{values} {unit}"));
    }
}

#[test]
fn a_table_beside_a_reference_with_other_ids_must_say_which_it_means() {
    let _codes = must_raise(&["row-numbers"]);
    let lab = study();
    lab.dataset("truth.h5", "sample", &array![5, 4, 3, 2, 1, 0]);
    let (unsettled, refusal) =
        (lab.read("study.toml"), lab.claimc(&["run", "study.toml", "--out", "out"]));
    assert!(
        refusal.status == 1 && refusal.stderr.contains("are taken as row numbers"),
        "{}",
        refusal.stderr
    );
    // The claim reads the first cell, where row r holds r + 1. The id 3 is listed in row 2.
    for (ids, truth) in [("rows", "4.0"), ("listed", "3.0")] {
        lab.write(
            "study.toml",
            unsettled.replace("samples =", &format!("ids = '{ids}'\nsamples =")),
        )
        .run();
        let audit = lab.csv("out/audit.csv");
        assert_eq!(audit.iter().find(|row| row["sample"] == "3").unwrap()["truth"], truth);
    }
}

#[test]
fn areas_are_no_weight_on_an_uneven_axis() {
    let _codes = must_raise(&["weight-of-sizes"]);
    let (lab, points) = (study(), array![1.0, 2.0, 4.0, 8.0]);
    let grid = "points(\"x\")\n map area(x): m^2 stored \"area[x]\"\n weight area";
    lab.write("ring.claim", lab.read("ring.claim").replace("cells(0, 8, 4) periodic", grid));
    lab.dataset("truth.h5", "x", &points).dataset("truth.h5", "area", &points);
    assert_outcome(&lab, Some("write `size area`"), "");
}
