//! Measurements are kept in the output folder, and shared out among shards.

use std::path::PathBuf;

use ndarray::Array2;

use crate::support::Lab;

const SAMPLES: usize = 12;
const RESULTS: [&str; 5] =
    ["calibration.csv", "verdicts.csv", "audit.csv", "leaderboard.json", "contracts.json"];

const CONTRACT: &str = r#"
schema rod {
  axis x = cells(0, 1, 4)
  field u(x) stored "u[sample, x]"
  accuracy nrmse
}
claim level {
  object     rod
  assume     "Samples are exchangeable."
  coordinate mean(u)
  focal      [3, 9]
  evidence   conformal(75%)
}"#;

const STUDY: &str = r#"
contracts = ["rod.claim"]
accept = ['identical-to-reference']
object = [{ name = "rod", reference = "reference.h5", split = { validation = 2, calibration = 5, evaluation = 5 } }]
[[method]]
name = "near"
artifacts = "near.h5"
"#;

const FAR: &str = "[[method]]\nname = \"far\"\nartifacts = \"far.h5\"\n";

fn values(error: f32) -> Array2<f32> {
    Array2::from_shape_fn((SAMPLES, 4), |(sample, x)| {
        1.0 + sample as f32 + error * (x + sample) as f32
    })
}

fn lab() -> Lab {
    let lab = Lab::new();
    let mut far = values(0.1);
    far[[3, 1]] = f32::NAN;
    far[[4, 1]] = f32::NAN;
    far[[5, 1]] = f32::NAN;
    lab.dataset("reference.h5", "u", &values(0.0))
        .dataset("near.h5", "u", &values(0.01))
        .dataset("far.h5", "u", &far);
    lab.write("rod.claim", CONTRACT).write("study.toml", STUDY);
    lab
}

/// How many samples of how many files a command measured.
fn measured(stderr: &str) -> usize {
    stderr.split_once("Measured ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

/// Runs into `out`, checks the results against a run from nothing, and tells how much it measured.
fn rerun(lab: &Lab) -> usize {
    let kept = lab.run();
    let fresh = lab.claimc(&["run", "study.toml", "--out", "fresh"]);
    assert_eq!(kept.stdout, fresh.stdout);
    for file in RESULTS {
        assert_eq!(lab.read(&format!("out/{file}")), lab.read(&format!("fresh/{file}")), "{file}");
    }
    std::fs::remove_dir_all(lab.path("fresh")).unwrap();
    measured(&kept.stderr)
}

fn ledgers(lab: &Lab, out: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = lab
        .path(&format!("{out}/measurements"))
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

#[test]
fn adding_a_method_measures_only_that_method() {
    let lab = lab();
    assert_eq!([rerun(&lab), rerun(&lab)], [20, 0]);
    lab.write("study.toml", format!("{STUDY}{FAR}"));
    assert_eq!([rerun(&lab), rerun(&lab)], [10, 0]);
}

#[test]
fn a_new_focal_set_level_or_bootstrap_measures_nothing_but_a_new_coordinate_does() {
    let lab = lab();
    rerun(&lab);
    lab.write("rod.claim", CONTRACT.replace("[3, 9]", "(-inf, 5]").replace("75%", "50%"));
    lab.write("study.toml", format!("{STUDY}[bootstrap]\ndraws = 50\nseed = 7"));
    assert_eq!(rerun(&lab), 0);
    lab.write("rod.claim", CONTRACT.replace("mean(u)", "max(u)"));
    assert_eq!(rerun(&lab), 20);
}

#[test]
fn pilots_are_measured_once_whatever_their_quantiles() {
    let lab = lab();
    lab.write("rod.claim", CONTRACT.replace("[3, 9]", "[pilot(10%), pilot(90%)]"));
    assert_eq!(rerun(&lab), 22);
    lab.write("rod.claim", CONTRACT.replace("[3, 9]", "[pilot(40%), inf)"));
    assert_eq!(rerun(&lab), 0);
}

#[test]
fn a_changed_file_is_measured_again_even_with_its_old_size_and_time() {
    let lab = lab();
    rerun(&lab);
    for (file, expected) in [("near.h5", 10), ("reference.h5", 20)] {
        let modified = lab.path(file).metadata().unwrap().modified().unwrap();
        lab.with_hdf5(file, |file| file.dataset("u").unwrap().write(&values(0.02)).unwrap());
        std::fs::File::options()
            .write(true)
            .open(lab.path(file))
            .unwrap()
            .set_modified(modified)
            .unwrap();
        assert_eq!(rerun(&lab), expected);
    }
}

#[test]
fn a_changed_layout_is_measured_again() {
    let lab = lab();
    lab.dataset("near.h5", "other", &values(0.3));
    rerun(&lab);
    lab.write("study.toml", format!("{STUDY}stored = {{ u = \"other[sample, x]\" }}"));
    assert_eq!(rerun(&lab), 10);
}

#[test]
fn data_behind_a_link_are_never_taken_from_an_earlier_run() {
    let lab = lab();
    lab.with_hdf5("linked.h5", |file| file.link_external("near.h5", "u", "u").unwrap());
    lab.write("study.toml", STUDY.replace("near.h5", "linked.h5"));
    rerun(&lab);
    lab.with_hdf5("near.h5", |file| file.dataset("u").unwrap().write(&values(0.5)).unwrap());
    assert_eq!(rerun(&lab), 10);
}

#[test]
fn a_damaged_or_cut_entry_is_measured_again() {
    let lab = lab();
    rerun(&lab);
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[70] ^= 4, |bytes| bytes.truncate(50), |bytes| bytes.fill(0xff)];
    for damage in damages {
        let ledger = &ledgers(&lab, "out")[0];
        let mut bytes = std::fs::read(ledger).unwrap();
        damage(&mut bytes);
        std::fs::write(ledger, bytes).unwrap();
        assert_eq!([rerun(&lab), rerun(&lab)], [5, 0]);
    }
}

#[test]
fn a_run_resumes_from_whatever_was_finished() {
    let lab = lab();
    let done =
        measured(&lab.claimc(&["measure", "study.toml", "--out", "out", "--shard", "1/3"]).stderr);
    // A process that is killed leaves half a record at the end of its part.
    for part in ledgers(&lab, "out") {
        let bytes = std::fs::read(&part).unwrap();
        std::fs::write(&part, [&bytes[..], &bytes[..bytes.len() / 2]].concat()).unwrap();
    }
    assert!(done > 0);
    assert_eq!(rerun(&lab), 20 - done);
}

#[test]
fn shards_counted_from_0_or_1_give_the_bytes_of_a_single_run() {
    for (shards, count) in [(0..3, 3), (1..4, 3), (1..9, 8)] {
        let lab = lab();
        lab.write("study.toml", format!("{STUDY}{FAR}"));
        let shard = |index| {
            lab.claimc(&[
                "measure",
                "study.toml",
                "--out",
                "out",
                "--shard",
                &format!("{index}/{count}"),
            ])
        };
        assert_eq!(shards.map(|index| measured(&shard(index).stderr)).sum::<usize>(), 30);
        assert_eq!(rerun(&lab), 0);

        lab.claimc(&["run", "study.toml", "--out", "single"]);
        let contents = |out| {
            ledgers(&lab, out)
                .into_iter()
                .map(|path| (path.file_name().unwrap().to_owned(), std::fs::read(path).unwrap()))
        };
        assert!(contents("out").eq(contents("single")));
    }
}

#[test]
fn a_shard_beyond_the_count_is_wrong_usage() {
    for shard in ["4/3", "0/0", "2"] {
        assert_eq!(
            lab().claimc(&["measure", "study.toml", "--out", "out", "--shard", shard]).status,
            2
        );
    }
}
