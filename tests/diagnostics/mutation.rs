//! However a contract, study or table is damaged, claimc answers: it neither panics nor hangs.

use std::cell::Cell;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use regex_lite::Regex;

use super::case::sound_lab;
use super::text::is_inert;

pub const TOUR: &str = include_str!("../plan/tour.claim");

/// What the tour leaves out.
pub const STANDARDS: &str = r#"
schema rod {
  axis x = cells(0 m, 1 m, 8)
  field T(x): K stored "T[sample, x]"
  accuracy relative_l2
}
claim warm {
  object     rod
  coordinate mean(T)
  focal      [300 K, inf)
  let        typical = 0.1 * std(T) + 0.5 K
  evidence   conformal(95%, confidence = 90%), conformal(90%, scale = typical, joint = state), selection(fdr = 10%)
}"#;

/// Only a hang comes near this. It lets the test name the input, where CI would just be killed.
const PATIENCE: Duration = Duration::from_secs(120);

#[rustfmt::skip]
const STRANGE: &[&str] = &[
    "(", ")", "[", "]", "{", "}", "\"", "'", "\\", "#", ",", ";", ":", "=", ".", "-", "^", "%", "*",
    "\n", "\r", "\t", " ", "é", "∞", "\u{a0}", "\u{1b}", "\u{9b}", "\u{feff}", "\u{202e}",
    "0", "1", "-1", "0.5", "1e308", "1e-320", "4294967296", "18446744073709551616",
    "inf", "nan", "last", "not", "claim", "fit", "group",
];

/// Something done at one word of a text. Each index chooses from what there is.
#[derive(Clone, Debug)]
enum Edit {
    Drop,
    CutOff,
    Insert(Index),
    CopyLine(Index),
    /// With a word of the same kind, which gets past the parser and so reaches the later phases.
    Replace(Index),
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let edit = prop_oneof![
        2 => Just(Edit::Drop),
        1 => Just(Edit::CutOff),
        2 => any::<Index>().prop_map(Edit::Insert),
        2 => any::<Index>().prop_map(Edit::CopyLine),
        10 => any::<Index>().prop_map(Edit::Replace),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..=3)
}

fn mutate(text: &str, edits: &[(Index, Edit)]) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\w+|.").unwrap());
    let original: Vec<_> = WORD.find_iter(text).map(|found| found.as_str()).collect();
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let kind = |word: &str| word.chars().next().map(|c| (c.is_ascii_digit(), c.is_alphabetic()));
    let mut words = original.clone();
    for (place, edit) in edits {
        let at = place.index(words.len());
        match edit {
            Edit::Drop => words[at] = "",
            Edit::CutOff => words.truncate(at + 1),
            Edit::Insert(word) => words.insert(at, *word.get(STRANGE)),
            Edit::CopyLine(line) => words.insert(at, *line.get(&lines)),
            Edit::Replace(word) => {
                let all = original.iter().chain(STRANGE).chain(&[""]).copied();
                let alike: Vec<_> = all.filter(|word| kind(word) == kind(words[at])).collect();
                words[at] = *word.get(&alike);
            }
        }
    }
    words.concat()
}

/// Holds a property of damaged copies of a text. `refuses` tells whether one was refused, and
/// some must be and some must not, or the edits would be testing little.
pub fn for_damaged(
    text: &str,
    cases: u32,
    refuses: impl Fn(String) -> Result<bool, TestCaseError>,
) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let refused = Cell::new(0);
    let property = |damaged: String| -> TestCaseResult {
        refused.set(refused.get() + u32::from(refuses(damaged)?));
        Ok(())
    };
    let damaged = edits().prop_map(|edits| mutate(text, &edits));
    if let Err(failure) = TestRunner::new(config).run(&damaged, property) {
        panic!("{failure}");
    }
    assert!((1..cases).contains(&refused.get()), "{} of {cases} were refused", refused.get());
}

pub fn in_time<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(PATIENCE).expect("claimc panics or hangs")
}

fn refuses_contract(text: String) -> Result<bool, TestCaseError> {
    let told = in_time(move || claimc::compile(&text).err().map(|faults| faults.to_string()));
    let Some(told) = told else { return Ok(false) };
    prop_assert!(told.contains("error: ") && !told.contains("kw_") && is_inert(&told), "{told}");
    Ok(true)
}

#[test]
fn damaged_contracts() {
    for_damaged(TOUR, 600, refuses_contract);
}

#[test]
fn damaged_standards() {
    for_damaged(STANDARDS, 1000, refuses_contract);
}

/// Runs the sound study, with more of its options in use, while one of its files is damaged.
fn run_with_damaged(name: &'static str) {
    let lab = Arc::new(sound_lab());
    let options = "stride = { x = 1 }\ngiven = 1\naxes = { x = \"cells(0 m, 1 m, 4)\" }\n\n\
                   [[method]]\nstored = { h = \"h[sample, t, x]\" }\nbudget = { train = 2 }";
    let study = lab.read("study.toml").replace("[[method]]", options);
    let table = "sample,role,group,note\n0,calib,a,\"x, y\"\n1,calib,b,\n2,calib,c,\n\
                 3,test,d,\n4,test,d,\n5,val,e,z\n";
    lab.write("samples.csv", table)
        .write("study.toml", study + "\n[bootstrap]\ndraws = 10\n")
        .run();
    for_damaged(&lab.read(name), 60, |text| {
        let lab = lab.clone();
        let [check, run] = in_time(move || {
            let check = lab.write(name, text).claimc(&["check", "study.toml", "--data"]);
            [check, lab.claimc(&["run", "study.toml", "--out", "out"])]
        });
        for output in [&check, &run] {
            let has_error = output.stderr.lines().any(|line| line.starts_with("error: "));
            prop_assert_eq!(output.status, i32::from(has_error), "{}", output.stderr);
            prop_assert!(is_inert(&output.stderr) && is_inert(&output.stdout));
        }
        Ok(run.status == 1)
    });
}

#[test]
fn damaged_studies() {
    run_with_damaged("study.toml");
}

#[test]
fn damaged_tables() {
    run_with_damaged("samples.csv");
}

#[test]
fn damaged_schemas_and_claims_of_a_study() {
    run_with_damaged("tank.claim");
    run_with_damaged("claims.claim");
}
