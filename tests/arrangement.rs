//! Files whose points or samples lie in another order than they would be read in.

use ndarray::{Array1, Array3, array};

use crate::support::Lab;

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
fn coordinates_or_ids_in_another_order_are_refused() {
    for (name, values, words) in [
        ("x", array![5.0, 7.0, 1.0, 3.0], "in another order"),
        ("X", array![7.0, 5.0, 3.0, 1.0], "backwards"),
        ("x", array![8.0, 5.3, 2.7, 0.0], "backwards"),
        ("x", array![-3.0, -1.0, 1.0, 3.0], "starts elsewhere on the period"),
        ("time", array![1.0, 0.5], "backwards"),
        ("t", array![0.0, 0.5], "holds the first frames"),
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
    assert!(output.stderr.contains("holds earlier frames"), "{}", output.stderr);
}

#[test]
fn the_right_coordinates_plain_indices_and_other_data_pass() {
    for (name, values) in [
        ("x", array![1.0, 3.0, 5.0, 7.0]),
        ("x", array![0.0, 2.0, 4.0, 6.0]),
        ("x", array![0.0, 1.0, 2.0, 3.0]),
        ("x", array![40.0, -3.0, 90.0, 2.0]),
        ("t", array![0.5, 1.0]),
        ("t", array![0.0, 1.0]),
    ] {
        assert_eq!(fault_with(name, values), None);
    }
}

/// Raises: row-numbers.
#[test]
fn a_table_beside_a_reference_with_other_ids_is_doubted() {
    let said = study().dataset("truth.h5", "sample", &array![5, 4, 3, 2, 1, 0]).run().stderr;
    assert!(said.contains("the ids in roles.csv are taken as row numbers"), "{said}");
}
