//! Slips in a samples table, each in its many spellings, beside the sound tables that look like them.

use super::case::sound_lab;
use crate::support::Lab;

/// What is said of a table with this last column, whose cells are those of samples 2 and 3. The
/// first of them calibrates and the second is evaluated. Nothing if the study runs.
fn refusal(lab: &Lab, column: &str, [one, other]: [&str; 2]) -> Option<String> {
    let table = format!(
        "sample,role,{column}\n0,calibration,p\n1,calibration,q\n\
         2,calibration,{one}\n3,evaluation,{other}\n4,evaluation,r\n"
    );
    let output = lab.write("samples.csv", table).claimc(&["run", "study.toml", "--out", "out"]);
    (output.status != 0).then_some(output.stderr)
}

#[track_caller]
fn assert_refused(said: Option<String>, words: &str) {
    assert!(said.as_ref().is_some_and(|said| said.contains(words)), "no `{words}` in {said:?}");
}

#[test]
fn no_spelling_of_the_group_column_is_overlooked() {
    let lab = sound_lab();
    for column in ["GroupID", "group-id", "group_name", "group.name", "Groups", "sample group"] {
        assert_refused(refusal(&lab, column, ["a", "a"]), "meant to be `group`?");
    }
    for column in ["age_group", "group_size", "ground"] {
        assert_eq!(refusal(&lab, column, ["a", "a"]), None);
    }
}

#[test]
fn two_spellings_of_a_group_cannot_lie_in_two_roles() {
    let lab = sound_lab();
    for names in [["Run 1", "run1"], ["run_1", "run-1"], ["a  b", "A.B."], ["1-2", "1_2"]] {
        assert_refused(refusal(&lab, "group", names), "look like one group");
    }
    for names in [["1.5", "15"], ["1_11", "11_1"], ["-1", "1"], ["a=-1", "a=1"], ["0.01", "0.1"]] {
        assert_eq!(refusal(&lab, "group", names), None);
    }
}

#[test]
fn quotes_cannot_swallow_a_row() {
    let lab = sound_lab();
    for cells in [["\"", "\""], ["\"rough", "6\""], ["\"", "\"quoted\""]] {
        assert_refused(refusal(&lab, "note", cells), "samples.csv:4:1");
    }
    assert_refused(refusal(&lab, "group", ["\"\"\"\"", "a"]), "has a ditto mark");
    assert_eq!(refusal(&lab, "note", ["\"two,\nlines\"", "\"\"\"\""]), None);
}

#[test]
fn a_header_may_be_a_comment_and_a_comment_hides_no_header() {
    let lab = sound_lab();
    lab.run();
    let (table, verdicts) = (lab.read("samples.csv"), lab.read("out/verdicts.csv"));
    let numbered = format!("#,{}", table.trim_end().replace('\n', "\n1,"));
    for table in [format!("# {table}"), format!("# sample, and its role\n{table}"), numbered] {
        lab.write("samples.csv", table).run();
        let found = lab.read("out/verdicts.csv");
        assert_eq!(found.replace(",#\n", "\n").replace(",1\n", "\n"), verdicts);
    }
}
