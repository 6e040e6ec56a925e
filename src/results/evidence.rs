//! What the summary says of a leaderboard's standards.

use common::diagnostic::listing;
use itertools::Itertools;
use lang::contract::{Conformal, Standard};

use super::text::{line, row, table};
use crate::ranking::{Entry, Lead, Leaderboard};

/// Names them, and spells out any guarantee that is not plain coverage.
pub(super) fn evidence(board: &Leaderboard) -> String {
    let mut text = outcomes(&board.entries) + "\n";
    text += &line(&format!("Evidence: {}.", listing(&board.evidence)));
    let unusual = board.evidence.iter().filter(|standard| {
        !matches!(standard.conformal(), Some(Conformal { confidence: None, joint: None, .. }))
    });
    for promise in unusual.map(Standard::promise).unique() {
        text += &sentences(&promise);
    }
    text
}

/// One to a line.
pub(super) fn sentences(text: &str) -> String {
    text.split_inclusive(". ").map(|sentence| line(sentence.trim_end())).collect()
}

/// How the joint regions, the selections and the native regions fared, if there are any.
fn outcomes(entries: &[Entry]) -> String {
    let mut joint = vec![row(&["method", "jointly covered"])];
    let mut selected = vec![row(&["method", "supported groups", "wrong among them"])];
    let mut gains =
        vec![row(&["method", "correct verdicts gained over the wrapper", "95% interval"])];
    for Entry { method, tally, gain, .. } in entries {
        if let Some(Lead { value, lower, upper }) = gain {
            gains.push(row(&[
                method,
                &format!("{value:+.3}"),
                &format!("[{lower:+.3}, {upper:+.3}]"),
            ]));
        }
        if let Some(rate) = tally.jointly_covered.rate() {
            joint.push(row(&[method, &format!("{:.1}%", 100.0 * rate)]));
        }
        if let Some(wrong) = tally.false_discoveries {
            selected.push(row(&[method, &wrong.of.to_string(), &wrong.count.to_string()]));
        }
    }
    let tables = [joint, selected, gains].into_iter().filter(|rows| rows.len() > 1);
    tables.map(|rows| format!("\n{}", table(&rows, 1))).collect()
}
