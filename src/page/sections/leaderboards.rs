//! Each leaderboard: its two rankings, its verdicts and its contrasts.

use common::diagnostic::{count, decimal, listing};
use itertools::Itertools;

use crate::document::figure::{Figure, bars};
use crate::document::numbers::{estimate, fixed, interval, percent};
use crate::document::{MOST_FIGURES, Part, TextTable, cells};
use crate::evidence::Verdict;
use crate::page::charts::paired::{self, RankingColumn, RankingRow};
use crate::ranking::{Lead, Leaderboard, RankedMethod, Standing};
use crate::results::acceptance;
use crate::results::leaderboards::{BootstrapRecord, LeaderboardFile, records_table};
use crate::study::{Cost, Inference, Resample};

pub(super) fn sections(file: &LeaderboardFile) -> Vec<Part> {
    let boards = in_order(file);
    if boards.is_empty() {
        return vec![];
    }
    let mut parts = vec![Part::heading("Leaderboards"), introduction(&file.bootstrap)];
    parts.extend(
        records_table(&file.leaderboards).map(TextTable::capitalised).and_then(Part::filled),
    );
    parts.extend(Part::beyond_the_figures(boards.len(), "leaderboards", "leaderboard.json"));
    parts.extend(
        boards.iter().enumerate().flat_map(|(at, board)| section(board, file, at < MOST_FIGURES)),
    );
    parts
}

/// The table of each leaderboard, with its title.
pub(in crate::page) fn rankings(file: &LeaderboardFile) -> Vec<Part> {
    let titled = |board| {
        [
            Part::heading(title(board)),
            ranking_table(board, file).into(),
            Part::heading(format!("{}: support", title(board))),
            support_table(board, file).into(),
        ]
    };
    in_order(file).into_iter().flat_map(titled).collect()
}

/// The headlines first, and the secondary leaderboards last.
fn in_order(file: &LeaderboardFile) -> Vec<&Leaderboard> {
    let primary = file.leaderboards.iter().sorted_by_key(|board| !is_headline(board));
    primary.chain(&file.secondary_leaderboards).collect()
}

/// Whether it sums records up. The others that are no records are named for their standard
/// or their shift.
pub(super) fn is_headline(
    Leaderboard { name, is_record, evidence, shifted, .. }: &Leaderboard,
) -> bool {
    let is_named_for =
        |standard: &str| name == standard || name.ends_with(&format!(", {standard}"));
    !is_record
        && !evidence
            .iter()
            .map(String::as_str)
            .chain(["native"])
            .chain(shifted.as_deref())
            .any(is_named_for)
}

fn introduction(bootstrap: &BootstrapRecord) -> Part {
    let resampled = match bootstrap.resample {
        Resample::Groups => "groups of samples and seeds, so they speak of these objects alone",
        Resample::Lineages => {
            "lineages, groups of samples and seeds, so they speak of these families alone"
        }
        Resample::Families => "families, lineages, groups of samples and seeds",
    };
    let inference = match bootstrap.inference {
        Inference::Sound => "Support picks by expected support, which is S averaged over every way of dealing \
                             the groups into calibration and evaluation. With weights, and among shifted \
                             samples, it is S itself. The intervals allow for other".to_owned(),
        Inference::Paper => format!(
            "The winner sets are the paper's, which hold the radii fixed. They come from {} draws that resample",
            bootstrap.draws
        ),
    };
    Part::text(format!(
        "Methods are ranked twice. Accuracy Q is minus the mean error. Support S is the share of \
         cases in which a prediction, with its calibrated error allowed for, supports the claim. \
         Higher is better in both. A ranking picks its winner set: the methods that no other is \
         clearly ahead of. The 95% intervals hold for all methods at once. {inference} {resampled}."
    ))
}

fn title(board: &Leaderboard) -> String {
    format!("{} “{}”{}", board.kind(), board.name, board.mark())
}

fn section(board: &Leaderboard, file: &LeaderboardFile, with_figures: bool) -> Vec<Part> {
    let several = |names: &[String], noun: &str| {
        if names.len() > 8 { count(names.len(), noun) } else { listing(names) }
    };
    let mut parts = vec![
        Part::Subheading(title(board)),
        Part::Finding(board.finding()),
        Part::Facts(vec![
            ("Objects", several(&board.objects, "object")),
            ("Claims", several(&board.claims, "claim")),
            ("Evidence", several(&board.evidence, "standard")),
        ]),
    ];
    parts.extend(with_figures.then(|| ranking_figure(board).into()));
    parts.extend(
        [ranking_table(board, file), support_table(board, file)].into_iter().flat_map(Part::filled),
    );
    parts.extend(with_figures.then(|| verdict_figure(board).into()));
    let tables = [verdict_table(board), contrasts(board), budgets(board)];
    parts.extend(tables.into_iter().flat_map(Part::filled));
    parts
}

/// A method's row in the ranking by Q, and its row in the ranking by S.
fn ranking_rows(board: &Leaderboard, entry: &RankedMethod) -> [RankingRow; 2] {
    let row = |standing: Option<Standing>, decimals, winners: &[String]| RankingRow {
        method: board.marked(&entry.method),
        standing,
        decimals,
        wins: winners.contains(&entry.method),
    };
    [
        row(entry.q, board.q_decimals(), &board.q_winners),
        row(Some(board.support(entry)), 3, &board.s_winners),
    ]
}

fn ranking_figure(board: &Leaderboard) -> Figure {
    let (by_q, by_s) = board.entries.iter().map(|entry| ranking_rows(board, entry).into()).unzip();
    let rankings = [
        RankingColumn {
            title: "By accuracy",
            axis: format!("Q = −{}", board.accuracy),
            places: by_q,
        },
        RankingColumn {
            title: "By support",
            axis: board.support_names()[0].to_owned(),
            places: by_s,
        },
    ];
    let caption = "The two rankings, best first, with simultaneous 95% intervals. A line joins each \
                   method's two places, so lines cross where the rankings differ.";
    paired::figure(&rankings, caption)
}

fn ranking_table(board: &Leaderboard, file: &LeaderboardFile) -> TextTable {
    let shown = |RankingRow { standing, decimals, wins, .. }| match standing {
        Some(Standing { value, lower, upper, rank, .. }) => {
            let rank = if wins { format!("* {rank}") } else { rank.to_string() };
            vec![fixed(value, decimals), interval(lower, upper, decimals), rank]
        }
        None => cells!["none", "", ""],
    };
    let rows = board
        .entries
        .iter()
        .map(|entry| cells![board.marked(&entry.method); ranking_rows(board, entry).map(shown).concat(); [entry.tally.coverage.map(percent).unwrap_or_default()]]);
    let mut note = vec![format!(
        "Q is minus the {}. * marks the winner set. The intervals are simultaneous.",
        board.accuracy
    )];
    if !board.degenerate_methods().is_empty() {
        note.push(
            "One of no width means that all groups agree, not that the value is certain.".into(),
        );
    }
    if board.inference == Inference::Paper {
        note.push("They come from the paper's bootstrap, which holds the radii fixed.".into());
    }
    note.extend(board.missing_q().chain(caveats(board, file)));
    let header = [
        "Accuracy Q",
        "95% interval",
        "Rank",
        board.support_names()[0],
        "95% interval",
        "Rank",
        "Covered",
    ];
    TextTable::new(&["Method"], &header, rows).capitalised().note(note.join(" "))
}

fn support_table(board: &Leaderboard, file: &LeaderboardFile) -> TextTable {
    let key = "Wrong supports: supported, with the truth outside the focal set. Covered: the region holds the truth, where the standard has regions.";
    board
        .support_table()
        .capitalised()
        .note([key.to_owned()].into_iter().chain(caveats(board, file)).join(" "))
}

/// What must stay with a table that is copied out alone.
fn caveats(board: &Leaderboard, file: &LeaderboardFile) -> impl Iterator<Item = String> {
    let notes = [board.no_guarantee(), board.weighting(), acceptance(&file.accepted)];
    board.failures().chain(notes.into_iter().flatten())
}

fn verdict_figure(board: &Leaderboard) -> Figure {
    let names = board.entries.iter().map(|entry| board.marked(&entry.method)).collect_vec();
    let bars = names
        .iter()
        .zip(&board.entries)
        .map(|(name, entry)| (&name[..], entry.tally.counts().to_vec()));
    let caption = "Each method's verdicts, over all its claims, samples and seeds. Every verdict \
                   counts once here, while S weighs families, lineages and groups equally.";
    bars::figure("verdicts", &Verdict::ALL.map(Verdict::name), &bars.collect_vec(), caption)
}

/// The heads of the columns that count each verdict.
pub(super) const VERDICTS: [&str; 5] = ["Supported", "Refuted", "Unknown", "No region", "Invalid"];

fn verdict_table(board: &Leaderboard) -> TextTable {
    let rows = board.entries.iter().map(|RankedMethod { method, tally, .. }| {
        let outcomes = [
            Some(percent(tally.wrong_direction_rate)),
            tally.joint_coverage.map(percent),
            tally
                .selection
                .map(|found| format!("{} of {}", found.wrong_groups, found.supported_groups)),
            tally.native_gain.map(|gain| with_interval(gain, 3)),
        ];
        cells![board.marked(method); tally.counts(); outcomes.map(Option::unwrap_or_default)]
    });
    let outcomes = ["Wrong way", "Jointly covered", "Selected wrongly", "Gain over the wrapper"];
    TextTable::new(&["Method"], &[&VERDICTS[..], &outcomes].concat(), rows)
        .note("Wrong way: supported or refuted, with the truth outside the set named.")
}

fn with_interval(Lead { value, lower, upper }: Lead, decimals: usize) -> String {
    estimate(value, lower, upper, decimals)
}

fn contrasts(board: &Leaderboard) -> TextTable {
    let mut rows = vec![];
    for contrast in &board.contrasts {
        let (pair, least_s) = (
            contrast.methods.iter().map(|method| board.marked(method)).join(" minus "),
            contrast.least_s,
        );
        for (name, delta, band, decimals) in [
            ("ΔQ", contrast.delta_q.as_ref(), contrast.q_band, board.q_decimals()),
            ("ΔS with these radii", Some(&contrast.delta_s), least_s, 3),
            ("ΔS in expected support", Some(&contrast.delta_s_recalibrated), least_s, 3),
        ] {
            let reading = delta.map_or("a method has no Q", |delta| &delta.reading);
            let lead = delta.map(|delta| with_interval(delta.lead, decimals)).unwrap_or_default();
            rows.push(cells![pair, name, reading, lead, format!("±{}", decimal(band))]);
        }
    }
    TextTable::new(&["Contrast", "In", "Reading"], &["Paired 95% interval", "Band"], rows)
}

/// It has no rows unless some method declares a budget.
fn budgets(board: &Leaderboard) -> TextTable {
    let shown = |(part, cost): (&str, &Cost)| match cost {
        Cost::Number(number) => format!("{part} {}", serde_json::Value::from(*number)),
        Cost::Text(text) => format!("{part} {text}"),
    };
    let rows = board
        .entries
        .iter()
        .map(|entry| cells![entry.method, entry.budget.declared().map(shown).join(", ")]);
    TextTable::new(&["Method", "Declared budget"], &[], rows.filter(|row| !row[1].is_empty()))
}
