//! Every diagnostic in the source is seen to be raised: by a case, or by a test that `must_raise` it.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;

use super::case::{Case, texts_only};
use crate::support::codes::take_seen;
use crate::support::must_raise;

/// Only Python can raise these, so `python/tests` has their cases.
const PYTHON_ONLY: [&str; 4] = ["cannot-save", "no-region", "samples-left-out", "worker-mismatch"];

/// The quoted words in what a pattern captures, over all the Rust files under a folder.
fn codes_under(folder: &str, pattern: &str) -> BTreeSet<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut codes = BTreeSet::new();
    for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            for found in pattern.captures_iter(&std::fs::read_to_string(path).unwrap()) {
                codes.extend(found[1].split('"').skip(1).step_by(2).map(str::to_owned));
            }
        }
    }
    codes
}

#[test]
fn every_code_has_a_case() {
    take_seen();
    for case in Case::language().iter().chain(&Case::studies()) {
        case.output();
    }
    let mut raised = take_seen();
    raised.extend(codes_under("tests", r"(?m)^    let _codes =\s+must_raise\(([^)]*)\);"));
    raised.extend(PYTHON_ONLY.map(str::to_owned));

    let in_source =
        codes_under("src", r#"(?:Diagnostic|Self)::(?:error|warning|remark)\(\s*("[^"]+")"#);
    let unmatched: Vec<_> = in_source.symmetric_difference(&raised).collect();
    assert!(unmatched.is_empty(), "these have no case, or are no longer raised: {unmatched:?}");
}

#[test]
#[should_panic(expected = r#"["drift"] not among {"cannot-read"}"#)]
fn a_code_that_is_not_raised_fails_its_test() {
    let _expected = must_raise(&["cannot-read", "drift"]);
    texts_only().claimc(&["check", "absent.claim"]);
}
