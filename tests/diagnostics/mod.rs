//! Everything that a user reads when something is wrong.
//!
//! A case is a file, and needs no Rust:
//!
//! - `language/NAME.claim` is checked together with `sound/tank.claim`.
//! - `studies/NAME.toml`, `NAME.claim` and `NAME.csv` take the places of `study.toml`,
//!   `claims.claim` and `samples.csv` in the study under `sound/`, which is then run.
//!
//! A diagnostic that takes special arguments or data gets a test of its own anywhere under
//! `tests/`, which starts with `let _codes = must_raise(&["its-code"]);`.
//!
//! Review a new or changed snapshot with `cargo insta review`.

mod case;
mod codes;
mod limits;
pub mod mutation;
mod spellings;
mod tables;
mod text;

use case::Case;

fn snapshot_all(cases: Vec<Case>) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    // A new built-in benchmark changes no message's wording.
    settings.add_filter("help: the.* built-in benchmarks.*", "help: [the built-in benchmarks]");
    for case in cases {
        settings.bind(|| insta::assert_snapshot!(case.name(), case.transcript()));
    }
}

#[test]
fn faults_in_contracts() {
    snapshot_all(Case::language());
}

#[test]
fn faults_in_studies_tables_and_data() {
    snapshot_all(Case::studies());
}

#[test]
fn the_sound_study_raises_nothing() {
    assert_eq!(
        case::sound_lab().run().stderr.trim(),
        "Measured 10 predictions and references.\n\nThe results are in out."
    );
}
