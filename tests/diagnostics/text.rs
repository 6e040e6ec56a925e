//! Users' text stays text, in a spreadsheet and on a terminal.

use std::collections::BTreeSet;

use super::case::sound_lab;
use crate::support::Lab;

/// ESC and its one-byte form start a command, DEL erases, and the last turns the line around.
const STEERING: &str = "\u{1b}[2J\u{9b}2J\u{7f}\u{202e}";

pub fn is_inert(text: &str) -> bool {
    !text.contains(|c: char| c == '\u{202e}' || c.is_control() && c != '\n' && c != '\t')
}

/// The sound study, with these names for its two evaluation samples, their groups and the stratum.
fn named(names: [&str; 2], stratum: &str) -> Lab {
    let lab = sound_lab();
    let ids = ["a", "b", "c", names[0], names[1]];
    let mut table = "sample,role,group,regime\n".to_owned();
    for (index, id) in ids.iter().enumerate() {
        let depth = ndarray::Array2::from_elem((3, 4), 1.25 + index as f64 / 8.0);
        lab.dataset("named.h5", &format!("{id}/h"), &depth);
        lab.dataset("guess.h5", &format!("{id}/h"), &(depth + 0.0625));
        let role = if index < 3 { "calibration" } else { "evaluation" };
        table += &format!("{id},{role},{id},{stratum}\n");
    }
    let study =
        lab.read("study.toml").replace("truth.h5", "named.h5").replace("model.h5", "guess.h5");
    lab.write("tank.claim", lab.read("tank.claim").replace("h[sample, t, x]", "{sample}/h[t, x]"))
        .write(
            "claims.claim",
            lab.read("claims.claim").replace("  focal", "  stratum by regime\n  focal"),
        )
        .write("samples.csv", table)
        .write("study.toml", study);
    lab
}

fn cells(lab: &Lab, file: &str, column: &str) -> BTreeSet<String> {
    lab.csv(&format!("out/{file}")).iter().map(|row| row[column].clone()).collect()
}

#[test]
fn no_name_becomes_a_formula_and_the_tables_still_join() {
    for (names, written) in [
        (["=1+1", "'=1+1"], ["'=1+1", "''=1+1"]),
        (["@SUM(A1)", "-2+3"], ["'@SUM(A1)", "'-2+3"]),
        (["x;=A1", "a-b"], ["x;'=A1", "a-b"]),
        (["-7", "-0.5"], ["-7", "-0.5"]),
    ] {
        let lab = named(names, "+wind");
        lab.run();
        let written = BTreeSet::from(written.map(str::to_owned));
        assert_eq!(cells(&lab, "verdicts.csv", "sample"), written);
        assert_eq!(cells(&lab, "verdicts.csv", "group"), written);
        assert_eq!(cells(&lab, "audit.csv", "sample"), written);
        for file in ["verdicts.csv", "calibration.csv"] {
            assert_eq!(cells(&lab, file, "stratum"), ["'+wind".to_owned()].into());
        }
    }
}

#[test]
fn no_name_or_sentence_steers_the_terminal() {
    let lab = named([&format!("p{STEERING}"), "q"], &format!("r{STEERING}"));
    let sentence = format!("  \"Deep{STEERING}\"\n  assume \"So{STEERING}\"\n  focal");
    // Too few groups for this level, so that a warning names the stratum.
    let claims = lab.read("claims.claim").replace("  focal", &sentence).replace("75%", "95%");
    lab.write("claims.claim", claims);
    let mut seen = String::new();
    for command in [
        "check study.toml --data",
        "check study.toml --format json",
        "plan study.toml",
        "plan study.toml --format json",
        "run study.toml --out out",
        "freeze study.toml",
    ] {
        let output = lab.claimc(&command.split(' ').collect::<Vec<_>>());
        assert_eq!(output.status, 0, "{command}: {}", output.stderr);
        assert!(is_inert(&output.stdout) && is_inert(&output.stderr), "{command}");
        seen += &(output.stdout + &output.stderr);
    }
    assert!(seen.contains("Deep") && seen.contains("`r?[2J"), "{seen}");
}

#[test]
fn json_keeps_what_it_escapes() {
    let lab = sound_lab();
    lab.write("samples.csv", format!("sample,role\n0,x{STEERING}\n"));
    let output = lab.claimc(&["check", "study.toml", "--format", "json"]);
    let result: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    assert!(is_inert(&output.stdout));
    assert_eq!(result["diagnostics"][0]["message"], format!("there is no role `x{STEERING}`"));
}
