//! Faults that belong to no one sample, and so stop the run.

use ndarray::array;

use super::plate::*;

#[test]
fn every_file_of_a_reference_needs_the_same_mask() {
    for (second, is_same) in [(array![1, 1, 1, 0], true), (array![1, 1, 0, 1], false)] {
        let lab = lab("reference = 'parts'", &[("model", "model.h5".as_ref(), LAYOUT)]);
        let mask = "map wet(x) stored \"wet[x]\"\nmask keep wet > 0\naccuracy";
        lab.write("plate.claim", lab.read("plate.claim").replace("accuracy", mask));
        lab.write("roles.csv", roles().trim_end().replace('\n', "\nb/"));
        for (name, wet) in [("parts/a.h5", array![1, 1, 1, 0]), ("parts/b.h5", second)] {
            lab.write(name, std::fs::read(lab.path("truth.h5")).unwrap())
                .dataset(name, "wet", &wet);
        }
        let both = ndarray::concatenate![ndarray::Axis(0), truth(), truth()];
        lab.dataset("model.h5", "h", &both);
        if is_same {
            lab.run();
        } else {
            assert_refused(&lab, "`wet` differs from that of parts/a.h5");
        }
    }
}

#[test]
fn a_missing_temporary_folder_is_not_blamed_on_the_artifact() {
    let lab = with_artifact(fixture("whole/deflated.npz"));
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_claimc"));
    command.args(["run", "study.toml", "--out", "out"]).current_dir(lab.path("."));
    let output = command.env("TMPDIR", lab.path("absent")).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && stderr.contains("set TMPDIR"), "{stderr}");
    assert!(!stderr.contains("invalid sample"), "{stderr}");
}
