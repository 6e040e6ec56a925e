//! Every diagnostic in the source is raised by some case.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;

use super::case::Case;
use super::limits;

/// Only `check` prints codes. What needs data is known by its case and by words of its title.
const AT_RUN_TIME: &[(&str, &str, &str)] = &[
    ("axis-points", "axis_points", "cannot be an axis"),
    ("bad-reference", "missing_reference", "cannot be used"),
    ("constant-pilot", "constant_pilot", "has one value in all the validation references"),
    ("degenerate-gap", "constant_pilot", "gives a gap of 0"),
    ("divided-group", "divided_group", "are in different groups"),
    ("invalid-samples", "invalid_artifacts", "invalid sample of"),
    ("left-out", "object_left_out", "leaves out"),
    ("map-shape", "map_shape", "does not fit the grid"),
    ("no-artifact", "no_artifact", "artifacts can be read"),
    ("no-common-object", "no_common_object", "have no object in common"),
    ("nothing-to-judge", "nothing_to_judge", "is applicable"),
    ("split-too-large", "split_too_large", "needs more groups than there are"),
    ("unknown-ids", "invalid_artifacts", "that the reference lacks"),
    ("unknown-sample", "table_counts_from_one", "the reference has no sample"),
    ("wrong-grid", "wrong_grid", "contradicts the schema"),
];

/// The system must refuse to start a thread.
const NOT_PROVOKED: &[&str] = &["threads"];

fn codes_in_source() -> BTreeSet<String> {
    matches_under("src", r#"(?:Diagnostic|Self)::(?:error|warning|remark)\(\s*"([^"]+)""#)
}

/// What takes special arguments or data is raised by a test of its own, which says so in a comment.
fn codes_in_other_tests() -> BTreeSet<String> {
    let lists = matches_under("tests", r"(?m)^\s*//[/!]? Raises: (.+)\.$");
    lists.iter().flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

fn matches_under(folder: &str, pattern: &str) -> BTreeSet<String> {
    let raised = Regex::new(pattern).unwrap();
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    // The library's own diagnostics are tested with the library, and Python's in `python/tests`.
    let elsewhere = ["src/api", "src/run/cluster.rs", "src/run/saving.rs"];
    let is_elsewhere = |path: &Path| elsewhere.iter().any(|own| path.ends_with(own));
    let files = files.into_iter().filter_entry(|entry| !is_elsewhere(entry.path()));
    let mut codes = BTreeSet::new();
    for path in files.map(|entry| entry.unwrap().into_path()) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(path).unwrap();
            codes.extend(raised.captures_iter(&text).map(|found| found[1].to_owned()));
        }
    }
    codes
}

#[test]
fn every_code_has_a_case() {
    let (language, studies) = (Case::language(), Case::studies());
    let mut raised: BTreeSet<_> = language.iter().chain(&studies).flat_map(Case::codes).collect();
    for (code, name, words) in AT_RUN_TIME {
        let case = studies.iter().find(|case| case.name() == format!("studies-{name}")).unwrap();
        assert!(case.output().stderr.contains(words), "{name} does not raise {code}");
    }
    let listed = AT_RUN_TIME.iter().map(|(code, ..)| code);
    let listed = listed.chain(&limits::CODES).chain(NOT_PROVOKED);
    raised.extend(codes_in_other_tests());
    raised.extend(listed.map(|code| code.to_string()));

    let in_source = codes_in_source();
    let unmatched: Vec<_> = in_source.symmetric_difference(&raised).collect();
    assert!(unmatched.is_empty(), "these have no case, or are no longer raised: {unmatched:?}");
}
