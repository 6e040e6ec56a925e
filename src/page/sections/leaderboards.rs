//! Each leaderboard: its two rankings, its verdicts and its contrasts.

use common::diagnostic::{count, decimal, listing};
use itertools::Itertools;
use serde_json::Value;

use crate::document::figure::bars;
use crate::document::numbers::{fixed, percent};
use crate::document::{MOST_FIGURES, Part, TextTable};
use crate::evidence::Verdict;
use crate::page::charts::paired::{self, Place, Ranking};
use crate::page::files::Files;
use crate::page::json::{Json, estimate, interval};
use crate::ranking::Comparison;
use crate::results::finding::{Picks, q_decimals};

pub(super) fn sections(files: &Files) -> Vec<Part> {
    let boards = boards(files);
    if boards.is_empty() {
        return vec![];
    }
    let mut blocks = vec![Part::text(introduction(&files.leaderboard["bootstrap"]))];
    blocks.extend(records(&boards));
    blocks.extend(Part::beyond_the_figures(boards.len(), "leaderboards", "leaderboard.json"));
    let parts = boards.iter().enumerate().map(|(at, board)| part(board, at < MOST_FIGURES));
    [Part::heading("Leaderboards")].into_iter().chain(blocks).chain(parts.flatten()).collect()
}

/// The table of each leaderboard, with its title.
pub(in crate::page) fn rankings(files: &Files) -> Vec<Part> {
    boards(files)
        .iter()
        .flat_map(|board| [Part::heading(title(board)), ranking_table(board).into()])
        .collect()
}

/// The headlines first, and the secondary ones last.
fn boards(files: &Files) -> Vec<Value> {
    let own = files.leaderboard["leaderboards"].items().iter();
    let own = own.sorted_by_key(|board| !is_headline(board));
    own.chain(files.leaderboard["secondary_leaderboards"].items()).cloned().collect()
}

pub(super) fn is_record(board: &Value) -> bool {
    board["record"] != false
}

/// Whether it sums records up. The others that are no records are named for their standard.
pub(super) fn is_headline(board: &Value) -> bool {
    let name = board["name"].text();
    let is_named_for =
        |standard: &&str| name == *standard || name.ends_with(&format!(", {standard}"));
    !is_record(board) && !board["evidence"].texts().iter().chain(&["native"]).any(is_named_for)
}

pub(super) fn picks(board: &Value) -> Picks<'_> {
    let comparison = Comparison::ALL.into_iter().find(|own| board["comparison"] == own.name());
    Picks {
        comparison: comparison.unwrap_or(Comparison::Unresolved),
        q: board["q_winners"].texts(),
        s: board["s_winners"].texts(),
        s_recalibrated: board["s_winners_recalibrated"].texts(),
        support: methods(board).map(|method| method["s"]["value"].number()).collect(),
    }
}

fn methods(board: &Value) -> impl Iterator<Item = &Value> + Clone {
    board["methods"].items().iter()
}

fn introduction(bootstrap: &Value) -> String {
    let resampled = match bootstrap["resample"].text() {
        "groups" => "groups of samples and seeds, so they speak of these objects alone",
        "lineages" => {
            "lineages, groups of samples and seeds, so they speak of these families alone"
        }
        _ => "families, lineages, groups of samples and seeds",
    };
    format!(
        "Methods are ranked twice. Accuracy Q is minus the mean error. Support S is the share of \
         cases in which a prediction, with its calibrated error allowed for, supports the claim. \
         Higher is better in both. A ranking picks its winner set: the methods that no other is \
         clearly ahead of. The 95% intervals hold for all methods at once, and come from {} draws \
         that resample {resampled}.",
        bootstrap["draws"].whole()
    )
}

fn records(boards: &[Value]) -> Option<Part> {
    let row = |board: &Value| {
        let Picks { q, s, comparison, .. } = picks(board);
        vec![
            board["name"].text().to_owned(),
            q.join(", "),
            s.join(", "),
            comparison.name().to_owned(),
        ]
    };
    let header = ["Record", "Accuracy picks", "Support picks", "Comparison"];
    let table = TextTable::new(&header, &[], boards.iter().filter(|own| is_record(own)).map(row));
    Part::filled(Some(table).filter(|table| table.rows.len() > 1)?)
}

fn title(board: &Value) -> String {
    let is_secondary = methods(board).any(|method| method["secondary"] == true);
    let kind = if is_secondary { "Secondary leaderboard" } else { "Leaderboard" };
    format!("{kind} “{}”", board["name"].text())
}

fn part(board: &Value, with_figures: bool) -> Vec<Part> {
    let several = |key: &str, noun: &str| match board[key].texts() {
        names if names.len() > 8 => count(names.len(), noun),
        names => listing(names),
    };
    let mut blocks = vec![
        Part::finding(picks(board).sentences().join(" ")),
        Part::Facts(vec![
            ("Objects", several("objects", "object")),
            ("Claims", several("claims", "claim")),
            ("Evidence", several("evidence", "standard")),
        ]),
    ];
    blocks.extend(with_figures.then(|| ranking_figure(board)));
    blocks.extend(Part::filled(ranking_table(board)));
    blocks.extend(with_figures.then(|| verdict_figure(board)));
    blocks.extend(
        [verdict_table(board), contrasts(board), budgets(board)].into_iter().flat_map(Part::filled),
    );
    blocks.insert(0, Part::Subheading(title(board)));
    blocks
}

/// The keys of Q and S, each with its decimals.
fn endpoints(board: &Value) -> [(&'static str, usize); 2] {
    [("q", q_decimals(methods(board).map(|method| method["q"]["value"].number()))), ("s", 3)]
}

fn wins(board: &Value, method: &Value, endpoint: &str) -> bool {
    board[format!("{endpoint}_winners")].items().contains(&method["method"])
}

fn ranking_figure(board: &Value) -> Part {
    let places = |(key, decimals): (&str, usize)| {
        let places = methods(board).map(|method| {
            let (own, value) = (&method[key], method[key]["value"].number());
            Place {
                method: method["method"].text(),
                rank: own["rank"].as_u64(),
                value,
                shown: if own.is_null() { "no Q".to_owned() } else { fixed(value, decimals) },
                interval: [own["lower"].number(), own["upper"].number()],
                wins: wins(board, method, key),
            }
        });
        places.collect()
    };
    let [q, s] = endpoints(board).map(places);
    let rankings = [
        Ranking {
            title: "By accuracy",
            axis: format!("Q = −{}", board["accuracy"].text()),
            places: q,
        },
        Ranking { title: "By support", axis: "S, share supported".to_owned(), places: s },
    ];
    let caption = "The two rankings, best first, with simultaneous 95% intervals. A line joins each \
                   method's two places, so lines cross where the rankings differ.";
    Part::Figure(paired::figure(&rankings, caption))
}

fn ranking_table(board: &Value) -> TextTable {
    let row = |method: &Value| {
        let mut row = vec![method["method"].text().to_owned()];
        for (key, decimals) in endpoints(board) {
            let (own, star) = (&method[key], if wins(board, method, key) { "*" } else { "" });
            let value = if own.is_null() {
                "none".to_owned()
            } else {
                fixed(own["value"].number(), decimals)
            };
            let rank = own["rank"].as_u64().map_or(String::new(), |rank| format!("{star} {rank}"));
            row.extend([value, interval(own, decimals), rank.trim().to_owned()]);
        }
        row
    };
    let mut note = format!(
        "Q is minus the {}. * marks the winner set. The intervals are simultaneous.",
        board["accuracy"].text()
    );
    if methods(board).any(|own| own["q"]["degenerate"] == true || own["s"]["degenerate"] == true) {
        note += " One of no width means that all groups agree, not that the value is certain.";
    }
    for method in methods(board).filter(|method| method["q"].is_null()) {
        note += &format!(" {} has no Q: {}.", method["method"].text(), method["q_reason"].text());
    }
    let header = ["Accuracy Q", "95% interval", "Rank", "Support S", "95% interval", "Rank"];
    TextTable::new(&["Method"], &header, methods(board).map(row)).note(note)
}

fn verdict_counts(method: &Value) -> Vec<usize> {
    Verdict::ALL.iter().map(|verdict| method["verdicts"][verdict.name()].whole()).collect()
}

fn verdict_figure(board: &Value) -> Part {
    let bars = methods(board).map(|own| (own["method"].text(), verdict_counts(own))).collect_vec();
    let caption = "Each method's verdicts, over all its claims, samples and seeds. Every verdict \
                   counts once here, while S weighs families, lineages and groups equally.";
    Part::Figure(bars::figure("verdicts", &Verdict::ALL.map(Verdict::name), &bars, caption))
}

fn verdict_table(board: &Value) -> TextTable {
    let row = |method: &Value| {
        let mut row = vec![method["method"].text().to_owned()];
        row.extend(verdict_counts(method).iter().map(usize::to_string));
        row.extend(
            ["coverage", "wrong_direction_rate", "joint_coverage"]
                .map(|key| percent(method[key].number())),
        );
        let selection = method["selection"].as_object();
        let selection =
            selection.map(|own| format!("{} of {}", own["wrong_groups"], own["supported_groups"]));
        row.extend([selection.unwrap_or_default(), estimate(&method["native_gain"], 3)]);
        row
    };
    let header = [
        "Supported",
        "Refuted",
        "Unknown",
        "No region",
        "Invalid",
        "Covered",
        "Wrong way",
        "Jointly covered",
        "Selected wrongly",
        "Gain over the wrapper",
    ];
    TextTable::new(&["Method"], &header, methods(board).map(row)).note(
        "Covered: the region holds the truth. Wrong way: supported or refuted, with the truth \
         outside the set named.",
    )
}

fn contrasts(board: &Value) -> TextTable {
    let mut rows = vec![];
    for contrast in board["contrasts"].items() {
        let pair = contrast["methods"].texts().join(" minus ");
        for (name, key, band, decimals) in [
            ("ΔQ", "delta_q", "q_band", endpoints(board)[0].1),
            ("ΔS", "delta_s", "least_s", 3),
            ("ΔS, allowing for luck in calibration", "delta_s_recalibrated", "least_s", 3),
        ] {
            let (lead, band) = (&contrast[key], format!("±{}", decimal(contrast[band].number())));
            let reading = lead["reading"].as_str().unwrap_or("a method has no Q");
            rows.push(vec![
                pair.clone(),
                name.to_owned(),
                reading.to_owned(),
                estimate(lead, decimals),
                band,
            ]);
        }
    }
    TextTable::new(&["Contrast", "In", "Reading"], &["Paired 95% interval", "Band"], rows)
}

/// It has no rows unless some method declares a budget.
fn budgets(board: &Value) -> TextTable {
    let row = |method: &Value| {
        let costs = method["budget"].entries().filter(|(_, cost)| !cost.is_null());
        let costs = costs.map(|(part, cost)| {
            format!("{part} {}", cost.as_str().map_or(cost.to_string(), str::to_owned))
        });
        vec![method["method"].text().to_owned(), costs.format(", ").to_string()]
    };
    TextTable::new(
        &["Method", "Declared budget"],
        &[],
        methods(board).map(row).filter(|row| !row[1].is_empty()),
    )
}
