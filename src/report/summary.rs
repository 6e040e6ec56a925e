//! What `run` prints: the two rankings side by side, the verdicts, and what that comes to.

use anstyle::Style;
use itertools::Itertools;

use crate::contract::Object;
use crate::diagnostic::{count, listing, printable};
use crate::leaderboard::{Comparison, Entry, Leaderboard, Standing};
use crate::verdict::Verdict;

const BOLD: Style = Style::new().bold();

/// The text has styles, which the output stream drops where they are not wanted.
pub(crate) fn summary(leaderboards: &[Leaderboard], objects: &[&Object]) -> String {
    let parts = [pilots(objects), not_applicable(objects)].into_iter().flatten();
    parts.chain(leaderboards.iter().map(leaderboard)).join("\n")
}

fn pilots(objects: &[&Object]) -> Option<String> {
    let mut rows = vec![["object", "claim", "focal set", "from"].map(str::to_owned).to_vec()];
    for object in objects {
        for contract in object.applicable().filter(|contract| !contract.pilots.is_empty()) {
            let values = contract.pilots.iter().filter_map(|pilot| {
                Some(format!("{} = {}", pilot.span.quote(), pilot.of.unit.show(pilot.value?)))
            });
            let focal =
                contract.sets.as_ref().map(|sets| sets.focal.show(&contract.coordinate.unit));
            for (line, value) in values.enumerate() {
                let names = [
                    object.name.clone(),
                    contract.claim.clone(),
                    focal.clone().unwrap_or_default(),
                ];
                rows.push(
                    names
                        .map(|name| if line == 0 { name } else { String::new() })
                        .into_iter()
                        .chain([value])
                        .collect(),
                );
            }
        }
    }
    (rows.len() > 1).then(|| {
        format!("{BOLD}Pilots, from the validation references{BOLD:#}\n\n{}", table(&rows, 4))
    })
}

fn not_applicable(objects: &[&Object]) -> Option<String> {
    let mut rows = vec![["object", "claim", "reason"].map(str::to_owned).to_vec()];
    for object in objects {
        rows.extend(object.contracts.iter().filter_map(|contract| {
            Some(vec![
                object.name.clone(),
                contract.claim.clone(),
                contract.not_applicable.clone()?,
            ])
        }));
    }
    (rows.len() > 1).then(|| {
        format!("{BOLD}Not applicable, and in no denominator{BOLD:#}\n\n{}", table(&rows, 3))
    })
}

fn leaderboard(board: &Leaderboard) -> String {
    let standing = |of: Option<&Standing>, decimals: usize| match of {
        Some(of) => [
            format!("{:.decimals$}{}", of.value, if of.wins { '*' } else { ' ' }),
            format!("[{:.decimals$}, {:.decimals$}]", of.lower, of.upper),
            of.rank.to_string(),
        ],
        None => ["none ", "", ""].map(str::to_owned),
    };
    // Enough decimals for three digits of the smallest error.
    let smallest = board
        .entries
        .iter()
        .flat_map(|entry| &entry.q)
        .map(|q| -q.value)
        .filter(|&error| error > 0.0)
        .fold(1.0, f64::min);
    let decimals = (2.0 - smallest.log10().floor()).clamp(4.0, 10.0) as usize;
    let ranking = |entry: &Entry| {
        [entry.method.clone()]
            .into_iter()
            .chain(standing(entry.q.as_ref().ok(), decimals))
            .chain(standing(Some(&entry.s), 3))
            .collect()
    };
    let header =
        ["method", "accuracy Q ", "95% interval", "rank", "support S ", "95% interval", "rank"]
            .map(str::to_owned)
            .to_vec();
    let rankings = [header].into_iter().chain(board.entries.iter().map(ranking)).collect_vec();

    let counts = |entry: &Entry| {
        let tally = &entry.tally;
        let rates = [tally.covered, tally.wrong_direction]
            .map(|count| format!("{:.1}%", 100.0 * tally.rate(count)));
        [entry.method.clone()]
            .into_iter()
            .chain(tally.verdicts.map(|count| count.to_string()))
            .chain(rates)
            .collect()
    };
    let header = ["method"]
        .into_iter()
        .chain(Verdict::ALL.map(Verdict::name))
        .chain(["covered", "wrong way"])
        .map(str::to_owned)
        .collect();
    let verdicts = [header].into_iter().chain(board.entries.iter().map(counts)).collect_vec();

    let degenerate = board
        .entries
        .iter()
        .filter(|entry| entry.s.degenerate || entry.q.as_ref().is_ok_and(|q| q.degenerate));
    let remarks = [
        Some("* in the winner set: no other method is clearly ahead. Intervals are simultaneous.".to_owned()),
        Some(listing(degenerate.map(|entry| &entry.method))).filter(|names| !names.is_empty()).map(|names| {
            format!("An interval of no width ({names}) means that all groups agree, not that the value is certain.")
        }),
    ];
    let reasons = board.entries.iter().filter_map(|entry| {
        Some(format!("{} has no Q: {}.", entry.method, entry.q.as_ref().err()?))
    });
    let remarks: String = remarks
        .into_iter()
        .flatten()
        .chain(reasons)
        .map(|remark| format!("  {}\n", printable(&remark)))
        .collect();
    format!(
        "{BOLD}Leaderboard `{}`{BOLD:#}: {}, Q = -{}\n\n{}{remarks}\n{}\n{BOLD}{}{BOLD:#}\n",
        board.name,
        count(board.objects.len(), "object"),
        board.metric.name(),
        table(&rankings, 1),
        table(&verdicts, 1),
        finding(board)
    )
}

fn finding(board: &Leaderboard) -> String {
    let (q, s) = (listing(board.q_winners()), listing(board.s_winners()));
    match board.comparison {
        Comparison::Unavailable => format!(
            "Support picks {s}; it cannot be compared with accuracy, since a method has no Q."
        ),
        _ if board.entries.len() == 1 => {
            format!("{s} is the only method, so there is nothing to compare.")
        }
        _ if board.entries.iter().all(|entry| entry.s.value == 0.0) => format!(
            "Accuracy picks {q}; support picks none over another, since no method supports any claim."
        ),
        Comparison::Disjoint => {
            format!("Accuracy and support disagree: accuracy picks {q}, but support picks {s}.")
        }
        Comparison::Match if board.q_winners().len() == 1 => {
            format!("Accuracy and support agree: both pick {q}.")
        }
        Comparison::Match => {
            format!("Accuracy and support agree: both pick {q}, and neither tells these apart.")
        }
        Comparison::Unresolved => format!(
            "Whether accuracy and support agree is unresolved: accuracy picks {q}, and support picks {s}."
        ),
    }
}

/// The first `left` columns are aligned left, and the rest right.
fn table(rows: &[Vec<String>], left: usize) -> String {
    let widths = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect_vec();
    let line = |row: &Vec<String>| {
        let cell = |(column, (text, &width)): (usize, (&String, &usize))| {
            if column < left { format!("{text:<width$}") } else { format!("{text:>width$}") }
        };
        format!(
            "  {}\n",
            printable(row.iter().zip(&widths).enumerate().map(cell).join("  ").trim_end())
        )
    };
    rows.iter().map(line).collect()
}
