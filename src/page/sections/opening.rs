//! The top of the page: the finding, whether it was planned, and the warnings.

use common::diagnostic::{count, listing};

use super::leaderboards::is_headline;
use crate::document::Part;
use crate::folder::Warning;
use crate::page::files::ResultFiles;
use crate::protocol::Registration;
use crate::results::acceptance;
use crate::results::leaderboards::tally_sentence;

const MOST_WARNINGS: usize = 30;

pub(in crate::page) fn opening(files: &ResultFiles) -> Vec<Part> {
    [
        finding(files),
        registration(&files.conditions.registration),
        Vec::from_iter(acceptance(&files.conditions.accepted).map(Part::text)),
        warnings(files),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn finding(files: &ResultFiles) -> Vec<Part> {
    let boards = &files.leaderboard.leaderboards;
    if boards.is_empty() {
        let (stage, command) = match (files.radii.is_empty(), files.regions.is_empty()) {
            (true, _) => ("no method has been judged", "run"),
            (false, true) => ("the radii are sealed, and no verdict has been given", "verdict"),
            (false, false) => ("the verdicts have not been held against the truth", "audit"),
        };
        return vec![
            Part::finding(format!("There is no finding yet: {stage}.")),
            Part::text(format!("The next step is `claimc {command}`.")),
        ];
    }
    let records = boards.iter().filter(|board| board.is_record).count();
    let leading =
        boards.iter().filter(|board| is_headline(board) || records <= 3 && board.is_record);
    let is_alone = records <= 1 && leading.clone().count() == 1;
    let mut parts = vec![];
    for board in leading {
        let finding = board.finding().join(" ");
        let name = &board.name;
        parts.push(Part::finding(if is_alone { finding } else { format!("{name}: {finding}") }));
    }
    if records > 1 {
        parts.push(Part::finding(tally_sentence(boards)));
        parts.push(Part::text(
            "A record is one declared comparison. It is disjoint if accuracy and support pick \
             different methods, a match if they pick the same, and unresolved if the data cannot tell.",
        ));
    }
    parts
}

fn registration(registration: &Registration) -> Vec<Part> {
    let Some(digest) = &registration.digest else {
        return vec![Part::text(
            "The study is exploratory: it has no lock, so its claims may have been chosen after \
             the results.",
        )];
    };
    let status = match registration.amendments.len() {
        0 => "The study is pre-registered".to_owned(),
        n => {
            format!("The study was pre-registered and then amended, with {}", count(n, "amendment"))
        }
    };
    let mut parts = vec![Part::text(format!(
        "{status}. Its lock has the digest `{digest}`. Only a dated copy of that digest, kept \
         elsewhere, shows that the lock came before the results."
    ))];
    for amendment in &registration.amendments {
        let mut facts =
            vec![("Amended", amendment.reason.clone()), ("From", amendment.replaces.clone())];
        facts.extend(
            (!amendment.changes.is_empty()).then(|| ("Changes", listing(&amendment.changes))),
        );
        parts.push(Part::Facts(facts));
    }
    parts
}

/// Every kind of warning is shown once before any is shown twice, so that none is crowded out.
fn warnings(files: &ResultFiles) -> Vec<Part> {
    let mut turns = std::collections::HashMap::new();
    let mut all: Vec<_> = files
        .warnings
        .iter()
        .map(|warning| {
            (*turns.entry(&warning.code).and_modify(|turn| *turn += 1).or_insert(0), warning)
        })
        .collect();
    all.sort();
    let shown = all.iter().take(MOST_WARNINGS).map(|&(_, warning)| {
        let Warning { message, place, notes, help, .. } = warning.clone();
        Part::Warning { message, place, notes, help }
    });
    let more = (all.len() > MOST_WARNINGS).then(|| {
        let more = count(all.len() - MOST_WARNINGS, "more warning");
        Part::text(format!("`manifest.json` has {more}."))
    });
    shown.chain(more).collect()
}
