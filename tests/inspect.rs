//! `claimc inspect` lists what a file holds, and drafts a schema that checks and runs.

use std::f64::consts::{PI, TAU};
use std::path::PathBuf;

use hdf5::types::VarLenUnicode;
use ndarray::{Array1, Array2, Array3, ArrayD, s};

use crate::support::Lab;

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/files/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn inspect(lab: &Lab, arguments: &[&str]) -> String {
    let output = lab.claimc(&[&["inspect"], arguments].concat());
    assert_eq!(output.status, 0, "{arguments:?}: {}", output.stderr);
    output.stdout
}

/// Saves a file's draft, which must check and be laid out as `fmt` would.
fn draft(lab: &Lab, path: &str) -> String {
    let draft = inspect(lab, &[path, "--draft"]);
    lab.write("draft.claim", &draft);
    for command in [&["check", "draft.claim"][..], &["fmt", "--check", "draft.claim"]] {
        let output = lab.claimc(command);
        assert!(
            output.status == 0 && !output.stderr.contains("warning"),
            "{draft}{}",
            output.stderr
        );
    }
    draft
}

/// Judges a file against itself by its own draft, and gives the coordinate of each sample.
fn truths(lab: &Lab, path: &str, coordinate: &str, samples: usize) -> Vec<f64> {
    let draft = draft(lab, path);
    let name = draft.split_whitespace().nth(1).unwrap();
    let claim = format!(
        "claim c {{\nobject {name}\ncoordinate {coordinate}\nfocal [0, inf)\nevidence conformal(50%)\n}}"
    );
    let study = format!(
        "contracts = ['draft.claim', 'c.claim']\n\
         accept = ['identical-samples', 'identical-to-reference']\nbootstrap.draws = 20\n\
         [[object]]\nname = '{name}'\nreference = {path:?}\nsplit.evaluation = {samples}\n\
         [[method]]\nname = 'same'\nartifacts = {path:?}\n"
    );
    lab.write("c.claim", claim).write("study.toml", study).run();
    lab.csv("out/audit.csv").iter().map(|row| row["truth"].parse().unwrap()).collect()
}

/// The largest value of each sample in the fixtures.
fn peaks() -> Vec<f64> {
    let errors = [1, -2, 3, 0, 2, -1, 0, 3, -3, 1, 2, -2];
    (0..).zip(errors).map(|(sample, error)| f64::from(10 * sample + 10 + 9 + 3 + error)).collect()
}

#[test]
fn a_netcdf_file_is_listed_with_its_dimensions_and_units() {
    let text = inspect(&Lab::new(), &[&fixture("whole/netcdf4.nc")]);
    insta::assert_snapshot!(text.replace(&fixture("whole/"), ""));
}

#[test]
fn the_draft_of_every_fixture_checks() {
    let lab = Lab::new();
    for folder in ["whole", "listed", "partly_written", "scalars"] {
        let entries = PathBuf::from(fixture(folder)).read_dir().unwrap();
        for entry in entries {
            assert!(draft(&lab, entry.unwrap().path().to_str().unwrap()).contains("# A guess"));
        }
    }
}

#[test]
fn a_draft_reads_the_file_that_it_was_made_from() {
    for (name, field) in
        [("packed.nc", "h"), ("groups.h5", "h"), ("fortran.npy", "u"), ("folder", "u")]
    {
        let lab = Lab::new();
        let draft = draft(&lab, &fixture(&format!("whole/{name}")));
        let axes =
            draft.split_once(&format!("field {field}")).unwrap().1.split_inclusive(')').next();
        let coordinate = format!("max({field}, over = {})", axes.unwrap());
        assert_eq!(
            truths(&lab, &fixture(&format!("whole/{name}")), &coordinate, 12),
            peaks(),
            "{name}"
        );
    }
}

#[test]
fn a_file_of_the_well_needs_no_editing() {
    let (lab, path) = (Lab::new(), fixture("the_well.hdf5"));
    insta::assert_snapshot!(draft(&lab, &path));
    // `stress_yx` is three times the pressure, and the velocity's second component its negative.
    let coordinate = "max((stress_yx + velocity.y)[t = last]) * nu";
    assert_eq!(truths(&lab, &path, coordinate, 12), peaks());
}

#[test]
fn a_file_of_the_well_is_known_by_its_groups_alone() {
    let lab = Lab::new();
    let points = Array1::from(vec![-0.75_f32, -0.25, 0.25, 0.75]);
    lab.dataset("well.h5", "dimensions/x", &points).dataset("well.h5", "dimensions/y", &points);
    lab.dataset("well.h5", "t0_fields/pressure", &ArrayD::from_elem(vec![2, 6, 4, 4], 2.0))
        .dataset("well.h5", "t0_fields/density", &ArrayD::from_elem(vec![2, 4, 4], 3.0))
        .dataset("well.h5", "t1_fields/velocity", &ArrayD::from_elem(vec![2, 6, 4, 4, 2], 5.0));
    assert!(draft(&lab, "well.h5").contains("given 4"));
    assert_eq!(
        truths(&lab, "well.h5", "mean((pressure * density * velocity.x)[t = last])", 2),
        [30.0; 2]
    );
}

/// Gives a group or a dataset an attribute that lists texts.
fn label(owner: &hdf5::Location, name: &str, texts: &[&str]) {
    let texts: Vec<VarLenUnicode> = texts.iter().map(|text| text.parse().unwrap()).collect();
    owner.new_attr_builder().with_data(&texts).create(name).unwrap();
}

/// A file `well.h5` of two samples, whose field `u` depends on the place alone. The last axis is periodic.
fn well(grid_type: &str, axes: &[(&str, Array1<f64>)], u: impl Fn(&[f64]) -> f64) -> Lab {
    let lab = Lab::new();
    let shape: Vec<_> = [2, 6].into_iter().chain(axes.iter().map(|(_, at)| at.len())).collect();
    let values = ArrayD::from_shape_fn(shape, |index| {
        u(&axes.iter().zip(2..).map(|((_, points), at)| points[index[at]]).collect::<Vec<_>>())
    });
    for (name, points) in axes {
        lab.dataset("well.h5", &format!("dimensions/{name}"), &points.mapv(|point| point as f32));
    }
    lab.dataset("well.h5", "t0_fields/u", &values).with_hdf5("well.h5", |file| {
        let names: Vec<_> = axes.iter().map(|(name, _)| *name).collect();
        label(file, "grid_type", &[grid_type]);
        label(&file.group("dimensions").unwrap(), "spatial_dims", &names);
        let boundary = file.create_group("boundary_conditions/seam").unwrap();
        label(&boundary, "bc_type", &["PERIODIC"]);
        label(&boundary, "associated_dims", &names[names.len() - 1..]);
    });
    lab
}

/// `n` points from `start`, a `step` apart.
fn spaced(start: f64, step: f64, n: usize) -> Array1<f64> {
    Array1::from_shape_fn(n, |at| start + step * at as f64)
}

#[track_caller]
fn assert_truth(lab: &Lab, coordinate: &str, expected: f64, tolerance: f64) {
    let found = truths(lab, "well.h5", coordinate, 2)[0];
    assert!((found - expected).abs() < tolerance, "{found}: {}", lab.read("draft.claim"));
}

#[test]
fn a_periodic_axis_of_the_well_counts_each_place_once() {
    // Around the period, the values are 9, 1, 1 and 1.
    let u = |at: &[f64]| if at[1].fract() == 0.0 { 9.0 } else { 1.0 };
    for points in [4, 5] {
        let lab =
            well("cartesian", &[("x", spaced(0.5, 1.0, 2)), ("y", spaced(0.0, 0.25, points))], u);
        assert_truth(&lab, "mean(u[t = last])", 3.0, 1e-12);
        assert_truth(&lab, "mean(integral(u[t = last], over = y))", 3.0, 1e-12);
        assert_eq!(lab.read("draft.claim").contains("repeats its first"), points == 5);
    }
    let constant = well("cartesian", &[("x", spaced(0.0, 0.25, 5))], |_| 1.0);
    assert!(draft(&constant, "well.h5").contains("A guess: its last point does not repeat"));
}

#[test]
fn a_spherical_grid_of_the_well_is_weighed_by_its_cells() {
    let (theta, phi) = (("theta", spaced(0.0, PI / 64.0, 65)), ("phi", spaced(0.0, TAU / 8.0, 8)));
    // Over a sphere, the mean of z² is a third.
    let surface =
        well("equiangular", &[theta.clone(), phi.clone()], |at| at[0].cos().powi(2) + at[1].sin());
    assert_truth(&surface, "mean(u[t = last])", 1.0 / 3.0, 1e-3);
    insta::assert_snapshot!(surface.read("draft.claim"));

    let (radii, logarithms) = (spaced(1.0, 1.0 / 32.0, 33), spaced(0.0, 2.0_f64.ln() / 32.0, 33));
    for radius in [("r", radii), ("log_r", logarithms)] {
        let shell = well("spherical", &[radius, theta.clone(), phi.clone()], |_| 1.0);
        assert_truth(&shell, "integral(u[t = last])", 4.0 / 3.0 * PI * (8.0 - 1.0), 0.02);
    }
    let unknown = well("spherical", &[("theta", spaced(0.0, 0.25, 5)), phi], |_| 1.0);
    assert!(draft(&unknown, "well.h5").contains("this axis is not understood"));
}

#[test]
fn a_longitude_and_a_latitude_are_drafted_as_such() {
    let globe = |longitudes: Array1<f64>, units: &[(&str, &str)]| {
        let lab = Lab::new();
        let u = Array3::from_shape_fn((2, 4, 6), |(_, lat, _)| [9.0, 1.0, 1.0, 9.0][lat]);
        lab.dataset("g.h5", "u", &u).dataset("g.h5", "lon", &longitudes);
        lab.dataset("g.h5", "lat", &spaced(-90.0, 60.0, 4)).with_hdf5("g.h5", |file| {
            for (name, unit) in units {
                let attribute =
                    file.dataset(name).unwrap().new_attr::<VarLenUnicode>().create("units");
                attribute.unwrap().write_scalar(&unit.parse::<VarLenUnicode>().unwrap()).unwrap();
            }
        });
        lab
    };
    let cf = [("lon", "degrees_east"), ("lat", "degrees_north")];
    for (units, axis) in [(&cf[..], "points(\"lon\"): deg"), (&[], "nodes(0 deg, 300 deg, 6)")] {
        let lab = globe(spaced(0.0, 60.0, 6), units);
        // The poles have no area.
        assert!((truths(&lab, "g.h5", "mean(u)", 2)[0] - 1.0).abs() < 1e-12);
        let draft = lab.read("draft.claim");
        assert!(draft.contains(&format!("axis lon = {axis}")), "{draft}");
        assert!(draft.contains("on a sphere.\n  weight cos(lat)\n"), "{draft}");
    }
    let across_zero = globe(spaced(357.0, 1.0, 6) % 360.0, &cf);
    assert!(draft(&across_zero, "g.h5").contains("axis lon = points(\"lon\"): deg"));
}

#[test]
fn an_artifact_without_a_drafted_field_is_offered_an_input() {
    let lab = Lab::new();
    let ones = Array3::<f64>::ones((12, 3, 32));
    lab.dataset("truth.h5", "a", &ones).dataset("truth.h5", "u", &ones);
    lab.dataset("model.h5", "u", &ones);
    truths(&lab, "truth.h5", "mean(u[t = last])", 12);
    let study = lab.read("study.toml");
    let header = "{'descr': '|u1', 'fortran_order': False, 'shape': (12, 3, 32)}";
    let header = format!("{header:117}\n");
    lab.write("model.npy", [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), &[1; 1152]].concat());
    for artifact in ["model.h5", "model.npy"] {
        let artifacts = format!("artifacts = {artifact:?}");
        lab.write("study.toml", study.replace("artifacts = \"truth.h5\"", &artifacts));
        for command in [["run", "study.toml", "--out=out"], ["check", "study.toml", "--data"]] {
            let said = lab.claimc(&command).stderr;
            assert!(said.contains("write `input a`") && !said.contains("would fit"), "{said}");
        }
    }
}

#[test]
fn samples_of_differing_sizes_are_one_fault() {
    let lab = Lab::new();
    for (sample, name) in itertools::iproduct!(0..9, ["u", "v"]) {
        let values = Array1::from_elem(20 + sample, 1.0);
        lab.dataset("groups.h5", &format!("{sample}/{name}"), &values);
        lab.dataset(&format!("files/{sample}.h5"), name, &values);
    }
    let words = "The groups differ in size: `0/u` has the shape (20), and `1/u` (21).";
    assert!(inspect(&lab, &["groups.h5"]).contains(&format!("\n{words}\n")));
    assert!(draft(&lab, "groups.h5").contains(words));
    for (path, kind) in [("groups.h5", "groups"), ("files", "files")] {
        let claim = format!(
            "claim c {{\nobject {kind}\ncoordinate mean(u)\nfocal [0, inf)\nevidence conformal(50%)\n}}"
        );
        let schema = draft(&lab, path).replacen("schema data_0", "schema files", 1);
        let study = format!(
            "contracts = ['c.claim']\n\
             [[object]]\nname = '{kind}'\nreference = '{path}'\nsplit.calibration = 4\nsplit.evaluation = 5\n\
             [[method]]\nname = 'same'\nartifacts = 'groups.h5'\n\
             stored = {{ u = '{{sample}}/u[x]', v = '{{sample}}/v[x]' }}\n"
        );
        lab.write("c.claim", schema + &claim).write("study.toml", study);
        // `check` tells of the artifact too.
        for (command, faults) in [("run --out=out", 1), ("check --data", 2)] {
            let arguments: Vec<_> = command.split(' ').chain(["study.toml"]).collect();
            let said = lab.claimc(&arguments).stderr;
            assert!(said.contains(&format!("The {kind} differ in size")), "{said}");
            assert_eq!(
                said.lines().filter(|line| line.contains("the shape")).count(),
                faults,
                "{said}"
            );
        }
    }
}

#[test]
fn a_spare_time_and_cell_centres_are_recognised() {
    let lab = Lab::new();
    lab.dataset("burgers.h5", "tensor", &Array3::<f32>::ones((3, 11, 64)))
        .dataset("burgers.h5", "t-coordinate", &Array1::from_shape_fn(12, |k| k as f32 / 100.0))
        .dataset(
            "burgers.h5",
            "x-coordinate",
            &Array1::from_shape_fn(64, |i| (i as f32 + 0.5) / 32.0 - 1.0),
        );
    let draft = draft(&lab, "burgers.h5");
    assert!(draft.contains("time t = nodes(0, 0.1, 11) stored \"t-coordinate\""), "{draft}");
    assert!(draft.contains("axis x = cells(-1, 1, 64) stored \"x-coordinate\""), "{draft}");
    assert_eq!(truths(&lab, "burgers.h5", "integral(tensor[t = last])", 3), [2.0; 3]);
}

#[test]
fn a_thousand_groups_take_one_line() {
    let lab = Lab::new();
    lab.with_hdf5("runs.h5", |file| {
        for run in 0..1000 {
            let values = Array2::from_elem((8, 2), f64::from(run) + 0.5);
            file.new_dataset_builder()
                .with_data(&values)
                .create(&*format!("run_{run}/data"))
                .unwrap();
        }
    });
    insta::assert_snapshot!(inspect(&lab, &["runs.h5"]));
}

#[test]
fn a_terabyte_is_listed_from_a_part() {
    let lab = Lab::new();
    lab.with_hdf5("huge.h5", |file| {
        let u = file
            .new_dataset::<f32>()
            .chunk([1, 256, 1024])
            .shape([1 << 18, 1024, 1024])
            .create("u");
        let values = Array2::from_shape_fn((256, 1024), |(_, y)| y as f32);
        u.unwrap().write_slice(&values, s![0, ..256, ..]).unwrap();
    });
    let text = inspect(&lab, &["huge.h5"]);
    let words =
        "0 to 1023; 786432 missing or not finite; from a part: 1048576 of 274877906944 values";
    assert!(text.contains(words), "{text}");
}

#[test]
fn a_files_own_text_can_neither_steer_the_terminal_nor_break_the_draft() {
    let lab = Lab::new();
    let names = [
        "\u{1b}[2Jgone",
        "a\"]\n}\nclaim",
        "{sample}",
        "in",
        "2 m temperature",
        "é",
        "a-b",
        "a.b",
        "x",
    ];
    for name in names {
        lab.dataset("1 \u{202e}.h5", name, &Array2::<f64>::ones((3, 8)));
    }
    lab.with_hdf5("1 \u{202e}.h5", |file| {
        let unit: hdf5::types::VarLenUnicode = "m\u{1b}]0;\n}".parse().unwrap();
        let attribute =
            file.dataset("in").unwrap().new_attr::<hdf5::types::VarLenUnicode>().create("units");
        attribute.unwrap().write_scalar(&unit).unwrap();
    });
    assert!(!inspect(&lab, &["1 \u{202e}.h5"]).contains(['\u{1b}', '\u{202e}']));
    let draft = draft(&lab, "1 \u{202e}.h5");
    assert_eq!(
        [draft.matches("\n  field ").count(), draft.matches("# Left out").count()],
        [6, 3],
        "{draft}"
    );
}

#[test]
fn what_cannot_be_read_is_said() {
    let lab = Lab::new();
    let output = lab.claimc(&["inspect", &fixture("refused/tensor.pt")]);
    assert!(output.status == 1 && output.stderr.contains("torch.save"), "{}", output.stderr);
    assert!(inspect(&lab, &[&fixture("refused/bzip2.h5")]).contains("bzip2"));
    assert!(inspect(&lab, &[&fixture("refused/petabyte.h5")]).contains("no schema to draft"));
    assert_eq!(lab.claimc(&["inspect", "--draft", &fixture("refused/petabyte.h5")]).status, 1);
}
