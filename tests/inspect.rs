//! `claimc inspect` lists what a file holds, and drafts a schema that checks and runs.

use std::path::PathBuf;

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
    assert!(inspect(&lab, &[&fixture("refused/zstandard.h5")]).contains("Zstandard"));
    assert!(inspect(&lab, &[&fixture("refused/petabyte.h5")]).contains("no schema to draft"));
    assert_eq!(lab.claimc(&["inspect", "--draft", &fixture("refused/petabyte.h5")]).status, 1);
}
