//! What `run` prints: the two rankings side by side, the verdicts, and what that comes to.

use common::diagnostic::{count, listing};
use lang::contract::Object;

use super::leaderboards::{not_applicable, records_table, tally_sentence};
use crate::document::numbers::percent;
use crate::document::{Document, Part, TextTable, cells};
use crate::evidence::Verdict;
use crate::ranking::{ContrastLead, ContrastResult, Lead, Leaderboard, RankedMethod, Standing};
use crate::study::{Budget, Cost, Inference};

pub(crate) fn summary(boards: &[Leaderboard], objects: &[&Object]) -> Document {
    let mut document = Document::default();
    let skipped = not_applicable(objects).into_iter();
    let skipped = skipped.map(|skipped| vec![skipped.object, skipped.claim, skipped.reason]);
    let skipped = TextTable::new(&["object", "claim", "reason"], &[], skipped);
    for (title, table) in [
        ("Pilots, from the validation references", pilots(objects)),
        ("Not applicable, and in no denominator", skipped),
    ] {
        if !table.rows.is_empty() {
            document.extend([Part::heading(title), table.into()]);
        }
    }
    boards.iter().for_each(|board| add_leaderboard(&mut document, board));
    if let Some(table) = records_table(boards) {
        document.extend([Part::heading("Records"), table.into()]);
        document.add(Part::finding(tally_sentence(boards)));
    }
    document
}

fn pilots(objects: &[&Object]) -> TextTable {
    let mut rows = vec![];
    for object in objects {
        for contract in object.applicable() {
            let focal =
                contract.sets.as_ref().map(|sets| sets.focal.show(&contract.coordinate.unit));
            // Only a contract's first row names it.
            let mut names = [object.name.as_str(), &contract.claim, &focal.unwrap_or_default()];
            for pilot in &contract.pilots {
                let Some(value) = pilot.value else { continue };
                let from = format!("{} = {}", pilot.span.quote(), pilot.of.unit.show(value));
                let [object, claim, focal] = std::mem::take(&mut names);
                rows.push(cells![object, claim, focal, from]);
            }
        }
    }
    TextTable::new(&["object", "claim", "focal set", "from"], &[], rows)
}

fn add_leaderboard(document: &mut Document, board: &Leaderboard) {
    let scope = format!(": {}, Q = -{}", count(board.objects.len(), "object"), board.accuracy);
    document.add(Part::heading_with(
        format!("{} `{}`{}", board.kind(), board.name, board.mark()),
        scope,
    ));
    document.add(rankings(board));
    document.attach(Part::notes(remarks(board)));
    document.add(board.support_table());
    document.add(verdicts(board));
    document.extend(budgets(board).into_iter().chain(outcomes(board)).map(Part::Table));
    document.add(Part::notes([format!("Evidence: {}.", listing(&board.evidence))]));
    document.attach(Part::sentences(&board.promises));
    document.attach(Part::notes(board.weighting()));
    document.extend(board.contrasts.iter().map(|pair| contrast(board, pair)));
    document.add(Part::Finding(board.finding()));
}

fn rankings(board: &Leaderboard) -> TextTable {
    let standing = |Standing { value, lower, upper, rank, wins, .. }, decimals: usize| {
        let star = if wins { '*' } else { ' ' };
        cells![
            format!("{value:.decimals$}{star}"),
            format!("[{lower:.decimals$}, {upper:.decimals$}]"),
            rank
        ]
    };
    let rows = board.entries.iter().map(|entry| {
        let q = entry.q.map_or(cells!["none ", "", ""], |q| standing(q, board.q_decimals()));
        [cells![board.marked(&entry.method)], q, standing(board.support(entry), 3)].concat()
    });
    // A value is followed by its star, so the headers of Q and S end in a space.
    let support = format!("{} ", board.support_names()[0]);
    let header = ["accuracy Q ", "95% interval", "rank", &support, "95% interval", "rank"];
    TextTable::new(&["method"], &header, rows)
}

/// The lines under the rankings.
fn remarks(board: &Leaderboard) -> Vec<String> {
    let key = "* in the winner set: no other method is clearly ahead. Intervals are simultaneous.";
    let mut remarks = vec![key.to_owned()];
    let degenerate = listing(board.degenerate_methods());
    if !degenerate.is_empty() {
        remarks.push(format!(
            "An interval of no width ({degenerate}) means that all groups agree, \
             not that the value is certain."
        ));
    }
    remarks.extend(board.failures().chain(board.missing_q()).chain(board.resampling_note.clone()));
    remarks
}

fn verdicts(board: &Leaderboard) -> TextTable {
    let rows = board.entries.iter().map(|RankedMethod { method, tally, .. }| {
        cells![board.marked(method); tally.counts(); [percent(tally.wrong_direction_rate)]]
    });
    let header = [&Verdict::ALL.map(Verdict::name)[..], &["wrong way"]].concat();
    TextTable::new(&["method"], &header, rows)
}

/// Nothing, unless some method declares a budget.
fn budgets(board: &Leaderboard) -> Option<TextTable> {
    let shown = |cost: Option<&Cost>| cost.map_or("unknown".to_owned(), Cost::to_string);
    let rows =
        board.entries.iter().map(|entry| cells![entry.method; entry.budget.costs().map(shown)]);
    let is_declared = board.entries.iter().any(|entry| entry.budget.declared().next().is_some());
    is_declared.then(|| TextTable::new(&["budget"], &Budget::PARTS, rows))
}

/// How the joint regions, the selections and the native regions fared, if there are any.
fn outcomes(board: &Leaderboard) -> impl Iterator<Item = TextTable> {
    let (mut joint, mut selected, mut gains) = (vec![], vec![], vec![]);
    for RankedMethod { method, tally, .. } in &board.entries {
        joint.extend(tally.joint_coverage.map(|rate| cells![method, percent(rate)]));
        selected.extend(
            tally.selection.map(|found| cells![method, found.supported_groups, found.wrong_groups]),
        );
        gains.extend(tally.native_gain.map(|gain| cells![method; signed(gain, 3)]));
    }
    let tables = [
        TextTable::new(&["method"], &["jointly covered"], joint),
        TextTable::new(&["method"], &["supported groups", "wrong among them"], selected),
        TextTable::new(
            &["method"],
            &["correct verdicts gained over the wrapper", "95% interval, these radii"],
            gains,
        ),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty())
}

/// A lead's value, and its interval.
fn signed(Lead { value, lower, upper }: Lead, decimals: usize) -> [String; 2] {
    [format!("{value:+.decimals$}"), format!("[{lower:+.decimals$}, {upper:+.decimals$}]")]
}

fn contrast(board: &Leaderboard, contrast: &ContrastResult) -> Part {
    let ContrastResult { methods: [first, second], q_band, least_s, .. } = contrast;
    let show = |ContrastLead { lead, reading }: &ContrastLead, decimals| {
        format!("{}: {reading}", signed(*lead, decimals).join(" "))
    };
    let decimals = (2.0 - q_band.log10().floor()).clamp(3.0, 12.0) as usize;
    let q = match &contrast.delta_q {
        Some(lead) => format!("{}, for a band of ±{q_band}", show(lead, decimals)),
        None => "none, since a method has no Q".to_owned(),
    };
    let expected = show(&contrast.delta_s_recalibrated, 3);
    let fixed = match board.inference {
        Inference::Sound => signed(contrast.delta_s.lead, 3).join(" "),
        Inference::Paper => show(&contrast.delta_s, 3),
    };
    Part::notes([
        format!(
            "{} minus {}, with paired 95% intervals:",
            board.marked(first),
            board.marked(second)
        ),
        format!("  ΔQ = {q}"),
        format!("  ΔS = {expected}, in expected support, if {least_s} is the least that matters"),
        format!("  ΔS = {fixed}, with these radii"),
    ])
}
