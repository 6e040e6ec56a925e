//! One file for each sample.

use super::plate::*;
use crate::support::Lab;

fn sample(id: usize) -> Vec<u8> {
    std::fs::read(fixture(&format!("whole/folder/{id}.npy"))).unwrap()
}

/// `name` has `#` where each file has its sample's number.
fn with_files(artifacts: &str, name: &str) -> Lab {
    let lab = with_artifact(artifacts);
    for id in 0..12 {
        lab.write(&name.replace('#', &id.to_string()), sample(id));
    }
    lab
}

#[test]
fn the_path_may_say_where_the_id_stands() {
    for (artifacts, name) in [
        ("runs/{sample}/fno2d.npy", "runs/#/fno2d.npy"),
        ("runs/{sample}/pred_{sample}.bin", "runs/#/pred_#.bin"),
        ("batch_{sample}.npy", "batch_00#.npy"),
    ] {
        let lab = with_files(artifacts, name);
        lab.run();
        assert_verdicts(&lab, "model", &[]);
    }
}

#[test]
fn a_number_that_may_count_something_else_is_not_taken_for_an_id() {
    for prefix in ["batch_", "seed", "nu0.", "run_1_", "Re="] {
        let lab = with_files("runs/", &format!("runs/{prefix}#.npy"));
        assert_refused(&lab, &format!("end the path with `{prefix}{{sample}}.npy`"));
    }
    let lab = with_files("runs", "runs/pred_#.npy");
    assert_refused(lab.write("runs/true_0.npy", sample(0)), "are not the reference's ids");
}

#[test]
fn a_fault_in_one_file_spoils_its_sample_alone() {
    let lab = with_files("runs", "runs/#.npy");
    std::fs::remove_file(lab.path("runs/6.npy")).unwrap();
    lab.write("runs/007.npy", sample(7)).write("runs/8.npy", &sample(8)[..200]);
    std::fs::remove_file(lab.path("runs/9.npy")).unwrap();
    lab.write("runs/9.npz", std::fs::read(fixture("listed/mixed/0010.npz")).unwrap());
    lab.write("runs/.10.npy", "hidden").write("runs/12.npy", sample(0));
    assert!(lab.accept_all().run().stderr.contains("They are left out: 12."));
    let reasons = assert_verdicts(&lab, "model", &[6, 7, 8, 9]);
    let expected =
        ["lacks this sample", "twice", "cut short", "sample 9, but its `sample` says 10"];
    for (reason, words) in reasons.iter().zip(expected) {
        assert!(reason.contains(words), "{reason}");
    }
}

#[test]
fn a_file_that_changes_is_measured_again() {
    let lab = with_files("runs", "runs/#.npy");
    lab.write("runs/11.npy", sample(10)).run();
    let last = &rows_of(&lab, "verdicts", "model")[6];
    assert_close(last, "estimate", coordinate("corner", 10, ERRORS[10]));
    lab.write("runs/11.npy", sample(11)).run();
    assert_verdicts(&lab, "model", &[]);
}

#[test]
fn ids_with_a_slash_are_files_in_folders() {
    let lab = with_files("runs", "runs/part/#.npy");
    lab.write("parts/part.h5", std::fs::read(lab.path("truth.h5")).unwrap());
    lab.write("study.toml", lab.read("study.toml").replace("'truth.h5'", "'parts'"));
    lab.write("roles.csv", roles().trim_end().replace('\n', "\npart/")).run();
    let first = &rows_of(&lab, "verdicts", "model")[0];
    assert_eq!(first["sample"], "part/5");
    assert_close(first, "estimate", coordinate("corner", 5, ERRORS[5]));
}

#[test]
fn a_folder_of_tensors_is_told_how_to_save_them() {
    let tensor = std::fs::read(fixture("refused/tensor.pt")).unwrap();
    assert_refused(with_artifact("runs").write("runs/0.pt", tensor), "as for 0.pt, it was written");
}
