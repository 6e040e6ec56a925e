//! PDEInvBench's contracts, run on generated files with the released names and layouts.

use itertools::Itertools;
use ndarray::Array1;

use super::study::{Study, array, artifact, assert_near, ids, mean, recorded};
use crate::support::{Lab, Row};

const RUNS: usize = 21;
const REGIMES: [(&str, &str); 3] = [
    ("id", "test"),
    ("ood", "out_of_distribution"),
    ("ood_extreme", "out_of_distribution_extreme"),
];

struct Target {
    family: &'static str,
    folder: &'static str,
    /// A file's name, with `{}` for its label.
    name: &'static str,
    /// In ascending order.
    labels: [&'static str; 4],
    /// One run's dataset, or that of all runs.
    dataset: &'static str,
    run_shape: &'static [usize],
    windows: usize,
}

const TARGETS: [Target; 5] = [
    Target {
        family: "reaction_k",
        folder: "reaction-diffusion-2d-k",
        name: "2D_diff-react_Du=0.0816335_Dv=0.1512121_k={}.h5",
        labels: ["0.005", "0.02190137", "0.04", "0.1"],
        dataset: "data",
        run_shape: &[101, 2, 2, 2],
        windows: 4,
    },
    Target {
        family: "reaction_du",
        folder: "reaction-diffusion-2d-du",
        name: "2D_diff-react_Du={}_Dv=0.1512121_k=0.02190137.h5",
        labels: ["0.0816335", "0.12", "0.2", "0.45"],
        dataset: "data",
        run_shape: &[101, 2, 2, 2],
        windows: 4,
    },
    Target {
        family: "unforced_flow",
        folder: "navier-stokes-unforced-2d-64",
        name: "{}.hdf5",
        labels: ["83", "107", "1500", "8000"],
        dataset: "solutions",
        run_shape: &[64, 2, 2, 1],
        windows: 3,
    },
    Target {
        family: "forced_flow",
        folder: "navier-stokes-forced-2d",
        name: "2D_turbulent-flow_nu={}.h5",
        labels: ["1e-05", "2.5118864315095822e-05", "0.00011756010900231849", "0.004"],
        dataset: "data",
        run_shape: &[60, 2, 2, 1],
        windows: 3,
    },
    Target {
        family: "kdv",
        folder: "korteweg-de-vries-1d",
        name: "1D_KdV_delta={}_train_100.h5",
        labels: ["0.9950917334239905", "1.5", "3.4", "4.75"],
        dataset: "tensor",
        run_shape: &[140, 2],
        windows: 7,
    },
];

impl Target {
    fn stem(&self, label: &str) -> String {
        self.name.rsplit_once('.').unwrap().0.replace("{}", label)
    }

    fn values(&self) -> [f64; 4] {
        self.labels.map(|label| label.parse().unwrap())
    }

    /// The estimates are a tenth too high, and not in the reference's order.
    fn write(&self, lab: &Lab, study: &mut Study, (regime, folder): (&str, &str)) {
        for (place, label) in self.labels.into_iter().enumerate() {
            // No claim reads the inputs, but no two runs may have the same.
            let level = |run: usize| (place * RUNS + run) as f32;
            let file = format!("data/{}/{folder}/{}", self.folder, self.name.replace("{}", label));
            if self.dataset == "data" {
                lab.with_hdf5(&file, |file| {
                    for run in 0..RUNS {
                        let name = format!("{run:04}/data");
                        let values = array(self.run_shape, |_| level(run));
                        file.new_dataset_builder().with_data(&values).create(&*name).unwrap();
                    }
                });
            } else {
                let shape = [&[RUNS], self.run_shape].concat();
                lab.dataset(&file, self.dataset, &array(&shape, |at| level(at[0])));
            }
        }
        let object = format!("{}.{regime}", self.family);
        let samples = || itertools::iproduct!(0..self.windows, (0..4).rev(), 0..RUNS);
        let id = |(window, file, run)| format!("{}/{run}/{window}", self.stem(self.labels[file]));
        let estimates: Array1<f64> =
            samples().map(|(_, file, _)| 1.1 * self.values()[file]).collect();
        lab.dataset(&artifact(&object), "pred", &estimates);
        lab.dataset(&artifact(&object), "sample", &ids(samples().map(id)));

        let axes = ["x", "y"].iter().take(self.run_shape.len() - 1);
        study.set(&object, &axes.map(|axis| format!("axes.{axis} = 'cells(0, 1, 2)'")).join("\n"));
        study.set(&object, "split = { validation = 1, calibration = 19, evaluation = 1 }");
        study.object(&object).remove("not_applicable");
    }

    fn label_of(&self, row: &Row) -> f64 {
        let stem = row["sample"].split('/').next().unwrap();
        self.labels.iter().find(|label| self.stem(label) == stem).unwrap().parse().unwrap()
    }
}

const MEDIA: usize = 32;
const NODES: usize = 9;

/// The permeable phase lies below a line whose height and slope depend on the medium.
fn is_permeable(medium: usize, x: usize, y: usize) -> bool {
    let draw = |root: f64| ((medium + 1) as f64 * root.sqrt()).fract();
    (y as f64) < 2.0 + 4.0 * draw(2.0) + (2.0 * draw(3.0) - 1.0) * (x as f64 - 4.0)
}

/// The method's sigmoid output is 0.9 in the permeable phase and 0 outside it.
fn write_darcy(lab: &Lab, study: &mut Study, (regime, folder): (&str, &str)) {
    let mask = |medium, at: &[usize]| f64::from(is_permeable(medium, at[0], at[1]));
    for medium in 0..MEDIA {
        let file = format!("data/darcy-flow-241/{folder}/darcy_flow_{medium}.h5");
        lab.dataset(&file, "coeff", &array(&[NODES, NODES, 1], |i| 3.0 + 9.0 * mask(medium, i)));
        lab.dataset(&file, "sol", &array(&[NODES, NODES, 1], |_| 0.01_f32));
    }
    let object = format!("darcy_inverse.{regime}");
    let estimates = array(&[MEDIA, NODES, NODES], |i| 3.0 + 9.0 * 0.9 * mask(i[0], &i[1..]));
    lab.dataset(&artifact(&object), "pred", &estimates);
    lab.dataset(&artifact(&object), "sample", &ids((0..MEDIA).map(|i| format!("darcy_flow_{i}"))));
    study.set(&object, "axes = { x = 'nodes(0, 1, 9)', y = 'nodes(0, 1, 9)' }");
    study.set(&object, "split = { validation = 10, calibration = 19, evaluation = 3 }");
}

fn darcy_truth(row: &Row) -> f64 {
    let medium = row["sample"].trim_start_matches("darcy_flow_").parse().unwrap();
    let [west, east] = [0..4, 5..9].map(|columns| {
        mean(columns.cartesian_product(0..NODES).map(|(x, y)| is_permeable(medium, x, y).into()))
    });
    if row["claim"] == "contrast" { west - east } else { west }
}

#[test]
fn all_34_contracts_run_on_files_like_the_released_ones() {
    let lab = Lab::new();
    let mut study = Study::init(&lab, "pdeinvbench");
    for (target, regime) in TARGETS.iter().cartesian_product(REGIMES) {
        target.write(&lab, &mut study, regime);
    }
    for regime in [REGIMES[0], REGIMES[2]] {
        write_darcy(&lab, &mut study, regime);
    }
    study.save(&lab);
    let output = lab.run();
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);

    let (audit, contracts) = (lab.csv("out/audit.csv"), lab.json("out/contracts.json"));
    assert_eq!(audit.iter().map(|row| (&row["object"], &row["claim"])).unique().count(), 34);
    for row in &audit {
        // The benchmark's errors: on the Reynolds number itself, and on Darcy's 0/1 mask.
        assert_near(row, "accuracy", -0.1, 1e-12);
        let Some(target) = TARGETS.iter().find(|target| row["object"].starts_with(target.family))
        else {
            assert_near(row, "truth", darcy_truth(row), 1e-12);
            continue;
        };
        assert_near(row, "truth", target.label_of(row), 0.0);
        if row["claim"] != "interval" {
            let ([_, second, third, _], contract) = (target.values(), recorded(&contracts, row));
            let median = contract["pilots"][0]["value"].as_f64().unwrap();
            assert!((median / mean([second, third]) - 1.0).abs() < 1e-12, "{contract}");
        }
    }
}

#[test]
fn the_windows_and_files_of_one_index_are_one_group() {
    let (lab, kdv) = (Lab::new(), &TARGETS[4]);
    let mut study = Study::init(&lab, "pdeinvbench");
    kdv.write(&lab, study.keep(|name| name == "kdv.id"), REGIMES[0]);
    study.save(&lab);
    lab.run();
    for row in &lab.csv("out/calibration.csv") {
        assert_eq!(row["groups"], "19");
        // Each group's score is its largest error, which is that of the largest label.
        assert_near(row, "radius", 0.475, 1e-12);
    }
    let verdicts = lab.csv("out/verdicts.csv");
    assert_eq!(verdicts.len(), 2 * 4 * 7);
    assert!(verdicts.iter().map(|row| &row["group"]).all_equal());
    // The median is 2.45 and the gap is under 0.3, so no region lies near either set's end.
    for row in verdicts.iter().filter(|row| row["claim"] == "strong_dispersion") {
        assert_eq!(row["verdict"], if kdv.label_of(row) > 2.45 { "supported" } else { "refuted" });
    }
}

#[test]
fn contracts_that_do_not_apply_are_listed_and_enter_no_denominator() {
    let lab = Lab::new();
    let mut study = Study::init(&lab, "pdeinvbench");
    study.keep(|name| name.starts_with("reaction") || name == "kdv.id");
    TARGETS[4].write(&lab, &mut study, REGIMES[0]);
    study.save(&lab);
    let (printed, listed) = (lab.run().stdout, lab.json("out/leaderboard.json"));
    assert_eq!(printed.matches("Five initial conditions were released").count(), 12);
    assert_eq!(listed["not_applicable"].as_array().unwrap().len(), 12);

    let verdicts = lab.csv("out/verdicts.csv");
    assert!(verdicts.iter().all(|row| row["object"] == "kdv.id"));
    let support = mean(verdicts.iter().map(|row| f64::from(row["verdict"] == "supported")));
    let s = listed["leaderboards"][0]["methods"][0]["s"]["value"].as_f64().unwrap();
    assert!(support > 0.0 && (s - support).abs() < 1e-12, "{s} should be {support}");
}
