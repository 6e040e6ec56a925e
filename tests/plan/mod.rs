//! What `claimc plan` prints.

use crate::support::Lab;

fn plan(contracts: &str, format: &str) -> String {
    let output =
        Lab::new().write("a.claim", contracts).claimc(&["plan", "a.claim", "--format", format]);
    assert_eq!((output.status, output.stderr.as_str()), (0, ""));
    output.stdout
}

#[test]
fn as_text() {
    insta::assert_snapshot!(plan(include_str!("tour.claim"), "text"));
}

#[test]
fn with_windows_weights_and_pilots() {
    insta::assert_snapshot!(plan(include_str!("ring.claim"), "text"));
}

#[test]
fn with_several_standards() {
    insta::assert_snapshot!(plan(include_str!("standards.claim"), "text"));
}

#[test]
fn as_json() {
    let plan: serde_json::Value =
        serde_json::from_str(&plan(include_str!("rod.claim"), "json")).unwrap();
    insta::assert_snapshot!(format!("{plan:#}"));
}
