//! What `run` prints: the two rankings side by side, the verdicts, and what that comes to.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use lang::contract::Object;

use super::evidence::evidence;
use super::finding::{Picks, q_decimals};
use super::text::{BOLD, Row, line, row, section, table};
use super::{caveats, contrasts};
use crate::evidence::Verdict;
use crate::ranking::{Entry, Leaderboard, Standing};
use crate::study::{Budget, Cost};

pub(crate) fn summary(leaderboards: &[Leaderboard], objects: &[&Object]) -> String {
    let parts = [pilots(objects), not_applicable(objects)].into_iter().flatten();
    parts
        .chain(leaderboards.iter().map(leaderboard))
        .chain(contrasts::records(leaderboards))
        .join("\n")
}

fn pilots(objects: &[&Object]) -> Option<String> {
    let mut rows = vec![row(&["object", "claim", "focal set", "from"])];
    for object in objects {
        for contract in object.applicable() {
            let focal = match &contract.sets {
                Some(sets) => sets.focal.show(&contract.coordinate.unit),
                None => String::new(),
            };
            // Only a contract's first row names it.
            let mut names = [object.name.as_str(), &contract.claim, &focal];
            for pilot in &contract.pilots {
                let Some(value) = pilot.value else { continue };
                let from = format!("{} = {}", pilot.span.quote(), pilot.of.unit.show(value));
                let [object, claim, focal] = std::mem::take(&mut names);
                rows.push(row(&[object, claim, focal, &from]));
            }
        }
    }
    section("Pilots, from the validation references", &rows)
}

fn not_applicable(objects: &[&Object]) -> Option<String> {
    let mut rows = vec![row(&["object", "claim", "reason"])];
    for object in objects {
        for contract in &object.contracts {
            if let Some(reason) = &contract.not_applicable {
                rows.push(row(&[&object.name, &contract.claim, reason]));
            }
        }
    }
    section("Not applicable, and in no denominator", &rows)
}

fn leaderboard(board: &Leaderboard) -> String {
    let kind = if board.is_secondary { "Secondary leaderboard" } else { "Leaderboard" };
    let heading = format!(
        "{BOLD}{kind} `{}`{BOLD:#}: {}, Q = -{}",
        board.name,
        count(board.objects.len(), "object"),
        board.metric.name()
    );
    let rankings = rankings(&board.entries);
    let remarks = remarks(board);
    let verdicts = verdicts(&board.entries) + &budgets(&board.entries);
    let finding = Picks::of(board).sentences().join("\n");
    let evidence = evidence(board) + &board.contrasts.iter().map(contrasts::contrast).join("");
    format!("{heading}\n\n{rankings}{remarks}\n{verdicts}{evidence}\n{BOLD}{finding}{BOLD:#}\n")
}

fn rankings(entries: &[Entry]) -> String {
    // A value is followed by its star, so the headers of Q and S end in a space.
    let header =
        ["method", "accuracy Q ", "95% interval", "rank", "support S ", "95% interval", "rank"];
    let q_decimals = q_decimals(entries.iter().flat_map(|entry| &entry.q).map(|q| q.value));
    let mut rows = vec![row(&header)];
    for entry in entries {
        let q = match &entry.q {
            Ok(q) => standing(q, q_decimals),
            Err(_) => row(&["none ", "", ""]),
        };
        rows.push([row(&[&entry.method]), q, standing(&entry.s, 3)].concat());
    }
    table(&rows, 1)
}

fn standing(standing: &Standing, decimals: usize) -> Row {
    let Standing { value, lower, upper, rank, wins, .. } = *standing;
    let star = if wins { '*' } else { ' ' };
    vec![
        format!("{value:.decimals$}{star}"),
        format!("[{lower:.decimals$}, {upper:.decimals$}]"),
        rank.to_string(),
    ]
}

/// The lines under the rankings.
fn remarks(board: &Leaderboard) -> String {
    let entries = &board.entries;
    let key = "* in the winner set: no other method is clearly ahead. Intervals are simultaneous.";
    let mut remarks = vec![key.to_owned()];
    let is_degenerate =
        |entry: &&Entry| entry.s.degenerate || entry.q.as_ref().is_ok_and(|q| q.degenerate);
    let degenerate = listing(entries.iter().filter(is_degenerate).map(|entry| &entry.method));
    if !degenerate.is_empty() {
        remarks.push(format!(
            "An interval of no width ({degenerate}) means that all groups agree, \
             not that the value is certain."
        ));
    }
    for entry in entries {
        if let Err(reason) = &entry.q {
            remarks.push(format!("{} has no Q: {reason}.", entry.method));
        }
    }
    remarks.extend(caveats::resampling(board));
    remarks.iter().map(|remark| line(remark)).collect()
}

fn verdicts(entries: &[Entry]) -> String {
    let names = Verdict::ALL.map(Verdict::name);
    let mut rows = vec![[row(&["method"]), row(&names), row(&["covered", "wrong way"])].concat()];
    for Entry { method, tally, .. } in entries {
        let percent = |rate: f64| format!("{:.1}%", 100.0 * rate);
        let covered = tally.covered.rate().map_or("-".to_owned(), percent);
        let mut cells = vec![method.clone()];
        cells.extend(tally.verdicts.map(|count| count.to_string()));
        cells.extend([covered, percent(tally.rate(tally.wrong_direction))]);
        rows.push(cells);
    }
    table(&rows, 1)
}

/// Nothing, unless some method declares a budget.
fn budgets(entries: &[Entry]) -> String {
    if entries.iter().all(|entry| entry.budget.declared().next().is_none()) {
        return String::new();
    }
    let mut rows = vec![[row(&["budget"]), row(&Budget::PARTS)].concat()];
    for entry in entries {
        let costs = entry.budget.costs().map(|cost| cost.map_or("unknown".into(), Cost::to_string));
        rows.push([&[entry.method.clone()][..], &costs].concat());
    }
    format!("\n{}", table(&rows, 1))
}
