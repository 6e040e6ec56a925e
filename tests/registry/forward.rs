//! PDEBench's contracts, run on generated files and held against plain loops.

use itertools::Itertools;

use super::released::{GAIN, Release, SAMPLES, place, release, releases};
use super::study::{Study, assert_near, mean, number, recorded};
use crate::support::Lab;

/// One sample's reference, on the grid that the baselines' strides leave.
struct Truth<'a> {
    release: &'a Release,
    sample: usize,
}

impl Truth<'_> {
    fn frame(&self, channel: usize, frame: usize, inside: impl Fn(&[f64]) -> bool) -> Vec<f64> {
        let release = self.release;
        let axis = (0..release.cells()).step_by(release.strides[1]);
        let cells = std::iter::repeat_n(axis, release.dimensions).multi_cartesian_product();
        cells
            .filter(|cell| inside(&cell.iter().map(|&i| release.position(i)).collect_vec()))
            .map(|cell| release.value(self.sample, channel, frame, &cell).into())
            .collect()
    }

    fn end(&self, channel: usize, inside: impl Fn(&[f64]) -> bool) -> Vec<f64> {
        self.frame(channel, *self.release.kept_frames().last().unwrap(), inside)
    }

    fn first_time(&self, never: f64, holds: impl Fn(usize) -> bool) -> f64 {
        let mut predicted = self.release.kept_frames().into_iter().skip(self.release.given);
        predicted.find(|&frame| holds(frame)).map_or(never, |frame| self.release.time(frame))
    }

    /// `level` is the claim's first pilot, as the run resolved it.
    fn coordinate(&self, family: &str, claim: &str, level: f64) -> f64 {
        let all = |_: &[f64]| true;
        let within = |low, high| move |at: &[f64]| at.iter().all(|x| (low..=high).contains(x));
        let (second_quarter, corner) = (within(0.25, 0.5), within(0.0, 0.5));
        let above = |values: Vec<f64>, level| mean(values.iter().map(|&v| f64::from(v > level)));
        match (family, claim) {
            ("advection", "regional_mean") => mean(self.end(0, second_quarter)),
            ("advection", "crest_extent") => {
                above(self.end(0, corner), mean(self.end(0, all)) + level)
            }
            ("burgers", "regional_mean") => mean(self.frame(0, 100, second_quarter)),
            ("burgers", "peak_speed") => self.end(0, all).into_iter().fold(0.0, f64::max),
            ("diffusion_reaction_1d", "regional_mean") => mean(self.frame(0, 50, second_quarter)),
            (_, "growth_time") => self.first_time(1.01, |t| mean(self.frame(0, t, all)) >= level),
            (_, "regional_load") => mean(self.end(0, second_quarter)) / 4.0,
            // Cells 1 and 2 of 8 are equally near to 0.25, and the first is taken.
            (_, "breakthrough") => self.first_time(505.0, |t| self.frame(0, t, all)[1] >= level),
            ("diffusion_reaction_2d", "regional_mean") => mean(self.end(0, within(0.0, 1.0))),
            (_, "activated_extent" | "flood_extent") => above(self.end(0, all), level),
            (_, "basin_mean") => mean(self.end(0, |at| at[0] >= 1.25 && at[1].abs() <= 1.25)),
            (_, "pressure_load") => mean(self.end(1, corner)),
            (_, "compressed_extent") => above(self.end(0, all), level * mean(self.end(0, all))),
            (_, "tracer_load") => mean(self.end(2, corner)) / 4.0,
            (_, "fast_extent") => {
                let speeds = self.end(0, all).into_iter().zip(self.end(1, all));
                above(speeds.map(|(u, v)| u.hypot(v)).collect(), level)
            }
            (_, "central_head") => mean(self.end(0, within(0.25, 0.75))),
            (_, "eastward_flux") => {
                // Of the 8 columns left by the stride, the one at 25/32 is the nearest to 0.75.
                let [a, u] = [0, 1].map(|frame| self.frame(0, frame, all));
                mean((48..56).map(|cell| -a[cell] * (u[cell + 8] - u[cell - 8]) / (2.0 / 8.0)))
            }
            unknown => panic!("no independent value for {unknown:?}"),
        }
    }
}

#[test]
fn the_downloaders_folders_change_no_result() {
    for (object, folder) in
        [("burgers.nu0_01", "1D/Burgers/Train"), ("incompressible_2d", "2D/NS_incom")]
    {
        let lab = Lab::new();
        let mut study = Study::init(&lab, "pdebench");
        release(object).write(&lab, study.keep(|name| name == object));
        study.save(&lab);
        lab.run();
        let flat = lab.read("out/audit.csv");

        std::fs::rename(lab.path("data"), lab.path(&format!("download/{folder}"))).unwrap();
        std::os::unix::fs::symlink("download", lab.path("data")).unwrap();
        lab.run();
        assert_eq!(lab.read("out/audit.csv"), flat);

        std::os::unix::fs::symlink(folder, lab.path("download/copy")).unwrap();
        let said = lab.claimc(&["run", "study.toml", "--out", "out"]).stderr;
        assert!(said.contains(&format!("in both data/{folder} and data/copy")), "{said}");
    }
}

#[test]
fn all_70_contracts_run_on_files_like_the_released_ones() {
    let lab = Lab::new();
    let (mut study, releases) = (Study::init(&lab, "pdebench"), releases());
    releases.iter().for_each(|release| release.write(&lab, &mut study));
    study.save(&lab);
    let output = lab.run();
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);

    let (audit, contracts) = (lab.csv("out/audit.csv"), lab.json("out/contracts.json"));
    assert_eq!(audit.iter().map(|row| (&row["object"], &row["claim"])).unique().count(), 70);
    assert_eq!(audit.len(), 70 * 3);
    for row in &audit {
        let release = releases.iter().find(|release| release.object == row["object"]).unwrap();
        let family = release.object.split('.').next().unwrap();
        let level = recorded(&contracts, row)["pilots"][0]["value"].as_f64().unwrap();
        let truth = Truth { release, sample: place(&row["sample"]) };
        assert_near(row, "truth", truth.coordinate(family, &row["claim"], level), 1e-9);
        // A channel or an axis in the wrong place would give another error.
        assert_near(row, "accuracy", 1.0 - GAIN, 1e-12);
    }
    assert!(lab.csv("out/calibration.csv").iter().all(|row| number(row, "radius").is_finite()));
}

/// A study of one object, with its files written.
fn alone(lab: &Lab, release: &Release) -> Study {
    let mut study = Study::init(lab, "pdebench");
    release.write(lab, study.keep(|name| name == release.object));
    study
}

#[test]
fn a_study_may_keep_a_few_objects() {
    let (lab, few) = (Lab::new(), ["burgers.nu0_1", "darcy.beta1_0"]);
    let mut study = Study::init(&lab, "pdebench");
    study.keep(|name| few.contains(&name));
    few.iter().for_each(|name| release(name).write(&lab, &mut study));
    study.save(&lab);
    assert_eq!(lab.claimc(&["check", "study.toml"]).stdout, "ok: 2 objects, 4 contracts\n");
    lab.run();
    let written = lab.json("out/leaderboard.json");
    let boards = written["leaderboards"].as_array().unwrap();
    // The dynamic leaderboards come first, and Darcy's last.
    assert_eq!(boards[0]["objects"], serde_json::json!([few[0]]));
    assert_eq!(boards[boards.len() - 1]["objects"], serde_json::json!([few[1]]));
}

#[test]
fn an_old_burgers_file_is_refused_until_its_axis_is_restated() {
    let (lab, mut old) = (Lab::new(), release("burgers.nu0_01"));
    old.domain = [-1.0, 1.0];
    let mut study = alone(&lab, &old);
    study.set(&old.object, "axes.x = 'cells(0, 1, 32) periodic'").save(&lab);
    let refused = lab.claimc(&["run", "study.toml", "--out", "out"]);
    assert_eq!(refused.status, 1);
    insta::assert_snapshot!(refused.stderr);

    study.set(&old.object, "axes.x = 'cells(-1, 1, 32) periodic'").save(&lab);
    lab.run();
    for row in lab.csv("out/audit.csv").iter().filter(|row| row["claim"] == "regional_mean") {
        // Of the cells that the stride leaves, only the one at 9/32 lies in [0.25, 0.5].
        assert_near(row, "truth", old.value(place(&row["sample"]), 0, 100, &[20]).into(), 1e-12);
    }
}

#[test]
fn a_study_may_change_the_strides_and_the_given_frames() {
    let (lab, mut burgers) = (Lab::new(), release("burgers.nu0_1"));
    (burgers.strides, burgers.given) = ([20, 2], 2);
    let mut study = alone(&lab, &burgers);
    study.set(&burgers.object, "stride = { t = 20, x = 2 }\ngiven = 2").save(&lab);
    lab.run();
    for row in &lab.csv("out/audit.csv") {
        let truth = Truth { release: &burgers, sample: place(&row["sample"]) };
        assert_near(row, "truth", truth.coordinate("burgers", &row["claim"], 0.0), 1e-9);
        assert_near(row, "accuracy", 1.0 - GAIN, 1e-12);
    }

    study.set(&burgers.object, "given = 6").save(&lab);
    let refused = lab.claimc(&["check", "study.toml"]);
    assert_eq!(refused.status, 1);
    assert!(refused.stderr.contains("the frame at 1 is the model's input"), "{}", refused.stderr);
}

#[test]
fn a_table_of_held_out_samples_confines_the_split() {
    let (lab, burgers) = (Lab::new(), release("burgers.nu0_1"));
    let held_out = SAMPLES - 24..SAMPLES;
    let mut study = alone(&lab, &burgers);
    lab.write("held_out.csv", format!("sample\n{}\n", held_out.clone().join("\n")));
    let keys = "samples = 'held_out.csv'\nsplit = { validation = 4, evaluation = 20 }";
    study.set(&burgers.object, keys).save(&lab);
    lab.run();
    let judged = lab.csv("out/verdicts.csv").iter().map(|row| place(&row["sample"])).collect_vec();
    assert_eq!(judged.iter().unique().count(), 20);
    assert!(judged.iter().all(|sample| held_out.contains(sample)));
}
