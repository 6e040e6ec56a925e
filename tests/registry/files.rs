//! References of many files: their groups, and the windows cut from their trajectories.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::study::{array, assert_near};
use crate::support::Lab;

const CLAIM: &str = r#"
schema probe {
  time t = nodes(0, 1, 2) given 1
  field u(t) stored "u[sample, t]"
  accuracy nrmse
}

claim level {
  object     probe
  assume     "Nothing."
  coordinate u[t = last]
  focal      [0, inf)
  evidence   conformal(50%)
}
"#;

/// Each file's name and its attribute `site`.
const FILES: [(&str, i32); 3] = [("flow_a_1", 7), ("flow_a_2", 8), ("flow_b_3", 8)];

/// Judges three files of two trajectories each, whose values are 100 file + 10 row + frame + 1.
fn judge(keys: &str, frames: usize, samples: usize, groups: usize) -> Lab {
    let lab = Lab::new();
    for (index, (name, site)) in FILES.into_iter().enumerate() {
        let file = format!("data/{name}.h5");
        let values = array(&[2, frames], |i| (100 * index + 10 * i[0] + i[1] + 1) as f64);
        lab.dataset(&file, "u", &values).with_hdf5(&file, |file| {
            file.new_attr::<i32>().create("site").unwrap().write_scalar(&site).unwrap();
        });
    }
    lab.dataset("run.h5", "u", &array(&[samples, 2], |_| 1.0));
    let study = format!(
        "contracts = ['probe.claim']\n\
         [[object]]\nname = 'probe'\nreference = 'data/*.h5'\n\
         split = {{ evaluation = {groups} }}\n{keys}\n\
         [[method]]\nname = 'flat'\nartifacts = 'run.h5'\n"
    );
    lab.write("probe.claim", CLAIM).write("study.toml", study).run();
    lab
}

/// Each group, with its samples' ids less their common prefix.
fn groups(lab: &Lab) -> String {
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for row in lab.csv("out/verdicts.csv") {
        groups.entry(row["group"].clone()).or_default().push(row["sample"].clone());
    }
    let show = |(group, samples): (String, Vec<_>)| format!("{group}: {}", samples.join(" "));
    groups.into_iter().map(show).join(", ").replace("flow_", "")
}

#[test]
fn samples_are_grouped_by_file() {
    let lab = judge("group = 'file'", 2, 6, 3);
    assert_eq!(groups(&lab), "a_1: a_1/0 a_1/1, a_2: a_2/0 a_2/1, b_3: b_3/0 b_3/1");
}

#[test]
fn samples_are_grouped_by_their_index_in_each_file() {
    let lab = judge("group = 'index'", 2, 6, 2);
    assert_eq!(groups(&lab), "0: a_1/0 a_2/0 b_3/0, 1: a_1/1 a_2/1 b_3/1");
}

#[test]
fn samples_are_grouped_by_part_of_the_name() {
    let lab = judge("group = { name = 'flow_{}_*' }", 2, 6, 2);
    assert_eq!(groups(&lab), "a: a_1/0 a_1/1 a_2/0 a_2/1, b: b_3/0 b_3/1");
}

#[test]
fn samples_are_grouped_by_an_attribute() {
    let lab = judge("group = { attribute = 'site' }", 2, 6, 2);
    assert_eq!(groups(&lab), "7: a_1/0 a_1/1, 8: a_2/0 a_2/1 b_3/0 b_3/1");
}

#[test]
fn the_windows_of_a_trajectory_are_one_group() {
    let lab = judge("exclude = ['flow_a_*']\nwindows = { first = 1, every = 3 }", 9, 6, 2);
    assert_eq!(groups(&lab), "b_3/0: b_3/0/0 b_3/0/1 b_3/0/2, b_3/1: b_3/1/0 b_3/1/1 b_3/1/2");
    let audit = lab.csv("out/audit.csv");
    // The windows end at the frames 2, 5 and 8.
    for (row, truth) in audit.iter().zip_eq([203, 206, 209, 213, 216, 219]) {
        assert_near(row, "truth", truth.into(), 0.0);
    }
}
