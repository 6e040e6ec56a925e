//! The edits that a diagnostic's help spells out.

use common::diagnostic::Span;
use itertools::Itertools;

/// What follows these shows a form, and was not made for the text at hand.
const EXAMPLES: [&str; 3] = ["as in", "like", "such as"];

/// Each is a span and its new text. The caller keeps those that mend the fault.
pub fn repairs(at: &Span, help: &str) -> Vec<(Span, String)> {
    let line = at.source.line_at(at.start);
    let rest = at.source.span(at.start..line.end);
    let code = rest.text().split('#').next().unwrap_or_default().trim_end();
    let is_sign = |c: char| "*&|=<>".contains(c);
    let (before, after) = (&at.source.text[..at.start], &at.source.text[at.start..]);
    let signs = before.trim_end_matches(is_sign).len()
        ..at.source.text.len() - after.trim_start_matches(is_sign).len();
    let mut edits = vec![];
    for (words, snippet) in help.split('`').tuples() {
        if EXAMPLES.iter().any(|it| words.contains(it)) {
            break;
        }
        let value = code.trim_start_matches(is_sign).trim();
        let edit = match () {
            // A set for `focal > 1 m` takes the place of the value too.
            _ if code.starts_with(is_sign) && !value.is_empty() && snippet.contains(value) => {
                (rest.part(0..code.len()), snippet.to_owned())
            }
            _ if at.text().chars().all(is_sign) && code.starts_with(is_sign) => {
                (at.source.span(signs.clone()), snippet.to_owned())
            }
            _ => (at.clone(), snippet.to_owned()),
        };
        edits.extend((!snippet.contains('…') && edit.0.text() != snippet).then_some(edit));
    }
    edits
}
