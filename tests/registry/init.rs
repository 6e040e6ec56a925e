//! `claimc init`.

use std::fs;

use super::study::{array, in_repository};
use crate::support::Lab;

fn checked_after_init(arguments: &[&str]) -> (Lab, String) {
    let lab = Lab::new();
    let output = lab.claimc(&[&["init", "new/study"], arguments].concat());
    assert_eq!((output.status, output.stdout.as_str()), (0, ""), "{}", output.stderr);
    let summary = lab.claimc(&["check", "new/study/study.toml"]).stdout;
    (lab, summary)
}

#[test]
fn the_example_passes_its_check_and_runs_on_the_files_it_describes() {
    let (lab, summary) = checked_after_init(&[]);
    assert_eq!(summary, "ok: 1 object, 2 contracts\n");
    let rods = array(&[100, 11, 64], |i| 280.0 + 0.1 * (i[0] + i[1] + i[2]) as f64);
    let seeds = (0..3).map(|seed| format!("runs/my-model/seed{seed}.h5"));
    for file in seeds.chain(["data/rod.h5", "runs/baseline.h5"].map(String::from)) {
        lab.dataset(&format!("new/study/{file}"), "temperature", &rods);
    }
    let accept = "accept = ['identical-to-reference']\n".to_owned();
    lab.write("new/study/study.toml", accept + &lab.read("new/study/study.toml"));
    let output = lab.claimc(&["run", "new/study/study.toml", "--out", "out"]);
    assert_eq!(output.status, 0, "{}", output.stderr);
    let verdicts = lab.csv("out/verdicts.csv");
    let cool = verdicts.iter().filter(|row| row["claim"] == "cool_tip");
    assert_eq!(cool.filter(|row| row["verdict"] == "supported").count(), 4 * 40);
}

#[test]
fn a_benchmarks_study_passes_its_check_and_has_a_copy_of_every_claim() {
    for (benchmark, expected) in [
        ("pdebench", "ok: 35 objects, 4 not applicable among 70 contracts\n"),
        ("pdeinvbench", "ok: 17 objects, 12 not applicable among 34 contracts\n"),
    ] {
        let (lab, summary) = checked_after_init(&["--benchmark", benchmark]);
        assert_eq!(summary, expected);
        for entry in fs::read_dir(in_repository(&format!("contracts/{benchmark}"))).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_str().unwrap();
            let copy = fs::read(lab.path(&format!("new/study/contracts/{name}"))).ok();
            assert_eq!(copy, (name != "schemas.claim").then(|| fs::read(&path).unwrap()), "{name}");
        }
    }
}

/// Each leaderboard's number of contracts, found from the registry's own text.
fn contracts_by_leaderboard(benchmark: &str, headline: bool) -> Vec<usize> {
    let (lab, _) = checked_after_init(&["--benchmark", benchmark]);
    let study: toml::Table = lab.read("new/study/study.toml").parse().unwrap();
    let mut contracts = vec![];
    for object in study["object"].as_array().unwrap() {
        let name = object["name"].as_str().unwrap();
        let family = name.split('.').next().unwrap();
        let text = lab.read(&format!("new/study/contracts/{family}.claim"));
        let claims = text.lines().filter_map(|line| line.strip_prefix("claim "));
        contracts.extend(claims.map(|own| (name, family, own.trim_end_matches(" {").to_owned())));
    }
    let size = |board: &toml::Value| {
        let lists = |key: &str, name: &str| {
            board.get(key).is_none_or(|list| list.as_array().unwrap().contains(&name.into()))
        };
        let ranked = contracts.iter().filter(|(name, family, claim)| {
            (lists("objects", name) || lists("objects", family)) && lists("claims", claim)
        });
        ranked.count()
    };
    let boards = study["leaderboard"].as_array().unwrap().iter();
    boards.filter(|board| board.get("headline").is_some() == headline).map(size).collect()
}

/// A record has one claim on each lineage of its support, and a headline both.
#[test]
fn the_papers_16_records_and_3_headlines_have_its_supports() {
    assert_eq!(contracts_by_leaderboard("pdebench", false), [30, 30, 13, 13, 5, 5]);
    assert_eq!(contracts_by_leaderboard("pdebench", true), [2 * 30]);
    assert_eq!(contracts_by_leaderboard("pdeinvbench", false), [3, 3, 3, 3, 3, 3, 1, 1, 1, 1]);
    assert_eq!(contracts_by_leaderboard("pdeinvbench", true), [2 * 9, 2 * 2]);
}

#[test]
fn the_records_rank_whatever_methods_are_entered() {
    for benchmark in ["pdebench", "pdeinvbench"] {
        let (lab, summary) = checked_after_init(&["--benchmark", benchmark]);
        let mine = "[[method]]\nname = \"mine\"\nartifacts = \"{object}.h5\"\n";
        let study = lab.read("new/study/study.toml").replace("name = \"FNO\"", "name = \"ours\"");
        lab.write("new/study/study.toml", study + mine);
        let output = lab.claimc(&["check", "new/study/study.toml"]);
        assert_eq!((output.status, output.stdout), (0, summary), "{}", output.stderr);
        assert!(!output.stderr.contains("leaderboard"), "{}", output.stderr);
    }
}

#[test]
fn each_split_deals_only_the_tenth_that_the_baselines_hold_out() {
    let (lab, _) = checked_after_init(&["--benchmark", "pdebench"]);
    let study: toml::Table = lab.read("new/study/study.toml").parse().unwrap();
    for object in study["object"].as_array().unwrap() {
        let [file, table] = ["reference", "samples"].map(|key| object[key].as_str().unwrap());
        let ids: Vec<_> = lab
            .csv(&format!("new/study/{table}"))
            .iter()
            .map(|row| row["sample"].clone())
            .collect();
        let named = |parts: &[&str]| parts.iter().any(|part| file.contains(part));
        let released = match () {
            () if named(&["3D_CFD_Rand"]) => 100,
            () if named(&["3D_CFD_Turb"]) => 600,
            () if named(&["_512", "2D_diff-react", "2D_rdb"]) => 1000,
            () => 10_000,
        };
        let first = if file.ends_with(".hdf5") { 0 } else { released / 10 * 9 };
        if named(&["ns_incom"]) {
            assert!(ids.len() == 100 && !ids.iter().any(|id| id.contains("-21/")), "{ids:?}");
        } else {
            assert!(
                (first..first + released / 10).map(|id| id.to_string()).eq(ids.clone()),
                "{file}"
            );
        }
        let size = |role: &str| object["split"][role].as_integer().unwrap() as usize;
        let fits = size("validation") + size("calibration") + size("evaluation") <= ids.len();
        assert!(
            size("calibration") >= 19 && fits == object.get("not_applicable").is_none(),
            "{file}"
        );
    }
}

#[test]
fn a_folder_in_use_is_left_alone() {
    let lab = Lab::new();
    let output = lab.write("study/study.toml", "mine").claimc(&["init", "study"]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.contains("study is not empty"), "{}", output.stderr);
    assert_eq!(lab.read("study/study.toml"), "mine");
    assert!(!lab.path("study/contracts").exists());
}

#[test]
fn an_unknown_benchmark_is_wrong_usage() {
    let lab = Lab::new();
    let output = lab.claimc(&["init", "--benchmark", "pdearena", "study"]);
    assert_eq!(output.status, 2);
    assert!(output.stderr.contains("pdebench, pdeinvbench"), "{}", output.stderr);
    assert!(!lab.path("study").exists());
}
