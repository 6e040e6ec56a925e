//! However a contract, study or table is damaged, claimc answers and does not panic.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use regex_lite::Regex;

use crate::case::sound_lab;

const TOUR: &str = include_str!("../plan/tour.claim");

const STRANGE: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    "#",
    ",",
    ":",
    "=",
    ".",
    "-",
    "^",
    "%",
    "\n",
    " ",
    "é",
    "∞",
    "\u{a0}",
    "\u{1b}",
    "0",
    "1",
    "-1",
    "0.5",
    "1e308",
    "1e-320",
    "4294967296",
    "inf",
    "nan",
    "last",
    "not",
    "claim",
];

/// Drops, replaces or adds a few words, or copies a line.
fn mutate(text: &str, rng: &mut ChaCha8Rng) -> String {
    thread_local!(static WORD: Regex = Regex::new(r"(?s)\w+|.").unwrap());
    let original: Vec<_> =
        WORD.with(|word| word.find_iter(text).map(|found| found.as_str()).collect());
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let mut words = original.clone();
    for _ in 0..rng.random_range(1..=3) {
        let at = rng.random_range(0..words.len());
        let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let kind = |word: &str| (is_number(word), word.starts_with(char::is_alphabetic));
        // A word of the same kind gets past the parser, and so reaches the later phases.
        let alike = original.iter().chain(STRANGE).filter(|word| kind(word) == kind(words[at]));
        let alike: Vec<_> = alike.collect();
        match rng.random_range(0..8) {
            0 => drop(words.remove(at)),
            1 => words.insert(at, STRANGE.choose(rng).unwrap()),
            2 => words.insert(at, lines.choose(rng).unwrap()),
            _ => words[at] = alike.choose(rng).unwrap(),
        }
    }
    words.concat()
}

#[test]
fn damaged_contracts() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut refused = 0;
    for _ in 0..1500 {
        let text = mutate(TOUR, &mut rng);
        let told = std::panic::catch_unwind(|| {
            claimc::compile(&text).err().map(|faults| faults.to_string())
        });
        if let Some(told) = told.unwrap_or_else(|_| panic!("this contract causes a panic:\n{text}"))
        {
            assert!(told.contains("error: ") && !told.contains("kw_"), "{text}\n{told}");
            refused += 1;
        }
    }
    assert!((1..1500).contains(&refused), "{refused} were refused");
}

#[test]
fn damaged_studies() {
    let (lab, mut rng) = (sound_lab(), ChaCha8Rng::seed_from_u64(0));
    let options = "stride = { x = 1 }\ngiven = 1\naxes = { x = \"cells(0 m, 1 m, 4)\" }\n\n[[method]]\nstored = { h = \"h[sample, t, x]\" }";
    let study = lab.read("study.toml").replace("[[method]]", options);
    lab.write("study.toml", study + "\n[bootstrap]\ndraws = 10\n").run();
    for name in ["study.toml", "samples.csv", "tank.claim", "claims.claim"] {
        let sound = lab.read(name);
        for _ in 0..50 {
            let text = mutate(&sound, &mut rng);
            let output = lab.write(name, &text).claimc(&["run", "study.toml", "--out", "out"]);
            let expected = i32::from(output.stderr.lines().any(|line| line.starts_with("error: ")));
            assert_eq!(output.status, expected, "{text}\n{}", output.stderr);
        }
        lab.write(name, sound);
    }
}
