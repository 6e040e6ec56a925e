//! What scripts and terminals can rely on: exit statuses, streams and colour. And the demo.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{PoisonError, RwLock};

use ndarray::Array2;
use serde_json::{Value, json};

use crate::support::{Lab, must_raise};

const ROD: &str = include_str!("plan/rod.claim");

const STUDY: &str = r#"
contracts = ["rod.claim"]

[[object]]
name = "rod"
reference = "truth.h5"
split = { calibration = 19, evaluation = 5 }

[[method]]
name = "model"
artifacts = "model.h5"
"#;

/// A child inherits the locks of open HDF5 files, so none is started here while one is written.
static WRITING: RwLock<()> = RwLock::new(());

fn without_data() -> Lab {
    let lab = Lab::new();
    lab.write("rod.claim", ROD)
        .write("study.toml", STUDY)
        .write("faulty.claim", ROD.replace("mean(T", "mean(U"));
    lab
}

/// A rod near 280 K, which refutes the claim that it is warm.
fn with_data() -> Lab {
    let (lab, _writing) = (without_data(), WRITING.read());
    let truth = Array2::from_shape_fn((24, 4), |(sample, _)| 280.0 + sample as f64 / 64.0);
    lab.dataset("truth.h5", "T", &truth).dataset("model.h5", "T", &(&truth + 1.0));
    lab
}

/// Runs claimc with an environment or a stream that `Lab` does not offer.
fn claimc_with(
    lab: &Lab,
    arguments: &[&str],
    set_up: impl FnOnce(&mut Command) -> &mut Command,
) -> (Option<i32>, String) {
    let _alone = WRITING.write().unwrap_or_else(PoisonError::into_inner);
    let mut command = Command::new(env!("CARGO_BIN_EXE_claimc"));
    command.args(arguments).current_dir(lab.path("study.toml").parent().unwrap());
    command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").stdout(Stdio::null());
    let output = set_up(&mut command).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_refuted_claim_is_a_finished_run() {
    let lab = with_data();
    let output = lab.run();
    let verdicts: Vec<_> =
        lab.csv("out/verdicts.csv").iter().map(|row| row["verdict"].clone()).collect();
    assert_eq!(verdicts, ["refuted"; 5]);
    assert!(
        output.stdout.contains("model") && !output.stdout.contains('\x1b'),
        "{}",
        output.stdout
    );
    assert_eq!(
        output.stderr.trim(),
        "Measured 48 predictions and references.\n\nThe results are in out."
    );
}

#[test]
fn a_fault_has_status_1_and_prints_no_result() {
    let lab = without_data();
    let commands: [&[&str]; 4] = [
        &["check", "faulty.claim"],
        &["plan", "faulty.claim"],
        &["check", "absent.claim"],
        &["run", "study.toml", "--out", "out"],
    ];
    for arguments in commands {
        let output = lab.claimc(arguments);
        assert_eq!((output.status, output.stdout.as_str()), (1, ""), "{arguments:?}");
        assert!(output.stderr.starts_with("error: "), "{}", output.stderr);
    }
}

#[test]
fn wrong_usage_has_status_2() {
    let lab = without_data();
    let commands: [&[&str]; 6] = [
        &[],
        &["chekc", "rod.claim"],
        &["fmt"],
        &["check", "rod.claim", "--format", "yaml"],
        &["freeze", "--amend"],
        &["run", "study.toml", "--out", "out", "--threads", "0"],
    ];
    for arguments in commands {
        let output = lab.claimc(arguments);
        assert_eq!((output.status, output.stdout.as_str()), (2, ""), "{arguments:?}");
        assert!(output.stderr.contains("--help"), "{}", output.stderr);
    }
}

#[test]
fn help_goes_by_the_step_of_the_work_and_gives_examples() {
    let lab = Lab::new();
    let help = lab.claimc(&["--help"]).stdout;
    let in_order = ["Start:", "$ claimc demo", "Register:", "freeze", "Judge:", "$ claimc run\n"];
    let places = in_order.map(|words| help.find(words).expect(words));
    assert!(places.is_sorted() && !help.contains('\x1b'), "{help}");
    let of_run = lab.claimc(&["run", "--help"]).stdout;
    assert!(of_run.ends_with("Example:\n  claimc run\n"), "{of_run}");
}

#[test]
fn bash_completes_commands_and_flags() {
    let lab = Lab::new();
    let script = lab.claimc(&["completions", "bash"]).stdout;
    let complete = |line: &str| {
        let ask = format!(
            r#"COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _claimc claimc "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        lab.write("ask.bash", format!("{script}\n{ask}"));
        let _alone = WRITING.write().unwrap_or_else(PoisonError::into_inner);
        let output = Command::new("bash").arg(lab.path("ask.bash")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("claimc fr"), "freeze\n");
    assert_eq!(complete("claimc freeze --am"), "--amend\n");
    assert_eq!(lab.claimc(&["completions", "dos"]).status, 2);
}

#[test]
fn a_warning_leaves_the_result_alone() {
    let lab = without_data();
    let output = lab.write("rod.claim", ROD.replace("assume", "#")).claimc(&["check", "rod.claim"]);
    assert_eq!(
        (output.status, output.stdout.as_str()),
        (0, "ok: 1 warning, 1 object, 1 contract\n")
    );
    assert!(output.stderr.starts_with("warning: this claim states no assumptions"));
}

#[test]
fn a_pipe_gets_colour_only_when_forced() {
    let lab = without_data();
    let is_coloured = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        claimc_with(&lab, &["check", "faulty.claim"], |command| command.envs(variables))
            .1
            .contains('\x1b')
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_fault() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome =
        claimc_with(&without_data(), &["plan", "rod.claim"], |command| command.stdout(writer));
    assert_eq!(outcome, (Some(0), String::new()));
}

#[test]
fn check_gives_its_findings_as_json() {
    let lab = without_data();
    let check = |path| {
        let output = lab.claimc(&["check", "--format", "json", path]);
        assert_eq!(output.stderr, "");
        (output.status, serde_json::from_str::<Value>(&output.stdout).unwrap())
    };
    let sound = json!({ "format": 1, "ok": true, "objects": 1, "contracts": 1, "diagnostics": [] });
    assert_eq!(check("rod.claim"), (0, sound));

    let (status, faulty) = check("faulty.claim");
    assert_eq!((status, &faulty["ok"]), (1, &json!(false)));
    let expected = json!([{
        "severity": "error",
        "code": "unknown-name",
        "message": "there is no field, axis, region or `let` called `U`",
        "labels": [{ "file": "faulty.claim", "line": 10, "column": 19, "length": 1, "message": "not defined" }],
        "notes": [],
        "help": "the names here are `T` and `x`",
    }]);
    assert_eq!(faulty["diagnostics"], expected);
}

#[test]
fn checking_a_study_reads_no_data_and_says_what_waits() {
    let _codes = must_raise(&["waits-for-data"]);
    let lab = without_data();
    lab.write("truth.h5", "not HDF5").write(
        "rod.claim",
        ROD.replace("300 K", "pilot(25%)").replace("cells(0 m, 1 m, 4)", "points(\"grid\"): m"),
    );
    lab.write("study.toml", STUDY.replace("split = {", "split = { validation = 5,"));
    let output = lab.claimc(&["check", "study.toml"]);
    assert_eq!((output.status, output.stdout.as_str()), (0, "ok: 1 object, 1 contract\n"));
    for words in ["no data were read", "shapes", "`grid`", "The thresholds of 1 contract"] {
        assert!(output.stderr.contains(words), "{}", output.stderr);
    }
}

#[test]
fn checking_a_study_warns_of_too_few_groups() {
    let lab = without_data();
    // A 95% region needs ceil(0.95 (n + 1)) ≤ n, which first holds at n = 19.
    assert!(!lab.claimc(&["check", "study.toml"]).stderr.contains("warning"));

    let rows = (0..42).map(|sample| format!("{sample},calibration,{}\n", sample / 3));
    lab.write(
        "samples.csv",
        format!("sample,role,group\n{}42,evaluation,last\n", rows.collect::<String>()),
    );
    for roles in ["split = { calibration = 14, evaluation = 5 }", "samples = \"samples.csv\""] {
        lab.write(
            "study.toml",
            STUDY.replace("split = { calibration = 19, evaluation = 5 }", roles),
        );
        let output = lab.claimc(&["check", "study.toml"]);
        assert_eq!(output.status, 0);
        for words in ["too few calibration groups", "at least 19", "add 5 independent"] {
            assert!(output.stderr.contains(words), "{}", output.stderr);
        }
    }
}

#[test]
fn an_unformatted_file_is_a_fault_to_fmt_check() {
    let _codes = must_raise(&["unformatted"]);
    let lab = Lab::new();
    let output = lab.write("a.claim", "let   a=1").claimc(&["fmt", "--check", "a.claim"]);
    assert_eq!((output.status, output.stdout.as_str()), (1, "a.claim\n"));
    assert!(output.stderr.starts_with("error: 1 file would be"), "{}", output.stderr);
}

#[test]
fn results_need_a_folder() {
    let _codes = must_raise(&["cannot-write"]);
    let output = with_data().claimc(&["run", "study.toml", "--out", "rod.claim"]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.starts_with("error: cannot write rod.claim"), "{}", output.stderr);
}

#[test]
fn the_demo_outlives_an_interruption_disagrees_and_can_be_edited() {
    let lab = Lab::new();
    // A limit on the size of files cuts it off once it has begun to write.
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" demo";
    let cut_off = lab.execute(std::process::Command::new("sh").args([
        "-c",
        script,
        env!("CARGO_BIN_EXE_claimc"),
    ]));
    assert!(
        cut_off.status == 1 && lab.path("claimc-demo/study.toml").exists(),
        "{}",
        cut_off.stderr
    );

    let leaderboard = || {
        let output = lab.claimc(&["demo"]);
        assert_eq!(output.status, 0, "{}", output.stderr);
        lab.json("claimc-demo/results/leaderboard.json")["leaderboards"][0].clone()
    };
    assert_eq!(leaderboard()["comparison"], "disjoint");

    let study = "claimc-demo/study.toml";
    lab.write(study, lab.read(study).replace("name = \"low-rank\"", "name = \"renamed\""));
    assert!(
        leaderboard()["methods"].as_array().unwrap().iter().any(|row| row["method"] == "renamed")
    );
}

#[test]
fn the_demo_leaves_a_users_folder_alone() {
    let _codes = must_raise(&["folder-in-use"]);
    let lab = Lab::new();
    let output = lab.write("mine/study.toml", "precious").claimc(&["demo", "mine"]);
    assert_eq!(output.status, 1);
    assert!(output.stderr.starts_with("error: mine is not empty"), "{}", output.stderr);
    assert_eq!(lab.read("mine/study.toml"), "precious");
    assert_eq!(lab.path("mine").read_dir().unwrap().count(), 1);
}

#[test]
fn only_the_commands_import_the_demo() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex_lite::Regex::new(r"\bdemo::|\buse [^;\n]*\bdemo\b").unwrap();
    let paths = walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path());
    let importers: Vec<_> = paths
        .filter(|path| path.is_file() && !path.starts_with(source.join("demo")))
        .filter(|path| import.is_match(&std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!importers.is_empty());
    assert!(
        importers.iter().all(|path| path.starts_with(source.join("commands"))),
        "{importers:?}"
    );
}

#[test]
fn init_refuses_a_method_that_fits_no_field() {
    let _codes = must_raise(&["nothing-predicted"]);
    let lab = Lab::new();
    lab.dataset("data.h5", "u", &ndarray::Array2::<f64>::ones((30, 4)));
    lab.dataset("fno.h5", "v", &ndarray::Array3::<f64>::ones((30, 5, 7)));
    let refused = lab.claimc(&["init", "--reference", "data.h5", "--method", "fno=fno.h5"]);
    assert!(refused.stderr.contains("`v` (30, 5, 7)"), "{}", refused.stderr);
    assert!(!lab.path("study.toml").exists());
}
