//! What the engine's tests share.

use common::diagnostic::{Diagnostics, SourceText};
use itertools::Itertools;
use lang::check::Namespace;
use lang::contract::Object;

/// An object with these clauses in its schema, and a claim for each coordinate.
pub(crate) fn object(schema: &str, coordinates: &[&str]) -> Object {
    let claim = |(index, coordinate)| {
        format!(
            "claim c{index} {{\nobject box\ncoordinate {coordinate}
             focal [0, 1]\nevidence conformal(90%)\n}}"
        )
    };
    let claims = coordinates.iter().enumerate().map(claim).join("\n");
    let source = SourceText::new("test", &format!("schema box {{\n{schema}\n}}\n{claims}"));
    let mut diagnostics = Diagnostics::default();
    let mut objects = Namespace::new(&[source], &mut diagnostics).check_all(&mut diagnostics);
    assert!(diagnostics.gate().is_ok(), "{diagnostics}");
    objects.remove(0)
}
