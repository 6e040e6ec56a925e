//! `interventions.json`: how support moves when one factor of the predictions is changed.

use common::diagnostic::decimal;
use itertools::Itertools;

use crate::analysis::interventions::{
    Affected, BoardExperiments, Experiment, Experiments, Interventions, Manipulation,
    ManipulationEffect,
};
use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{estimate, fixed};
use crate::document::{MOST_FIGURES, Part, name_of};
use crate::ranking::Lead;

pub(super) fn section(Interventions { experiments, missing }: &Interventions) -> Vec<Part> {
    let mut parts = vec![Part::heading("Interventions")];
    if let Some(all @ Experiments { q_band, leaderboards, .. }) = experiments {
        parts.push(Part::text(format!(
            "Can support change while accuracy stays? Each method's real predictions are changed in \
             one way, and then calibrated and judged again. A change that may move Q by more than \
             {} is invalid, and gets no reading.",
            decimal(*q_band)
        )));
        let boards = leaderboards.len();
        parts.extend(leaderboards.iter().take(MOST_FIGURES).filter_map(|board| figure(board, all)));
        parts.extend(Part::beyond_the_figures(boards, "leaderboards", "interventions.json"));
    }
    parts.extend(missing.iter().map(Part::text));
    parts
}

fn figure(board: &BoardExperiments, all: &Experiments) -> Option<Part> {
    let title = |experiment: &Experiment| match experiment.name {
        Manipulation::Concentrate => "Move the error into the claim's cells".to_owned(),
        Manipulation::Oppose => "Turn the error against the claim".to_owned(),
        Manipulation::ReverseBias => "Reverse the bias".to_owned(),
        Manipulation::Widen => format!("Multiply the radius by {}", decimal(all.widening)),
    };
    let rows = |experiment: &Experiment| {
        experiment.methods.iter().chain(&experiment.overall).map(row).collect_vec()
    };
    let (applied, idle): (Vec<_>, Vec<_>) =
        board.manipulations.iter().partition(|experiment| !experiment.methods.is_empty());
    let all_rows = board.manipulations.iter().flat_map(rows).collect_vec();
    let panels = applied.iter().map(|experiment| Dots {
        title: title(experiment),
        axis: "change in support, ΔS".to_owned(),
        rows: rows(experiment),
        reference: Some(0.0),
        band: Some([-all.least_s, all.least_s]),
        reach: all_rows.iter().flat_map(DotRow::values).collect(),
    });
    let mut caption =
        format!("Leaderboard “{}”: the change in support, with paired 95% intervals.", board.name);
    for experiment in idle {
        caption += &format!(" “{}” applies to none of its claims.", title(experiment));
    }
    let figure = Figure::new("interventions", panels.map(|dots| dots.draw()).collect(), caption)
        .key(KeyMark::Patch, ink::BAND, "too small to matter")
        .key(KeyMark::Stroke, ink::REFERENCE, "no change");
    (!applied.is_empty()).then(|| figure.into())
}

fn row(effect: &ManipulationEffect) -> DotRow {
    let name = match &effect.of {
        Affected::Method(method) => method,
        Affected::Methods(_) => "mean of the valid ones",
    };
    match (effect.delta_s, effect.delta_q) {
        (Some(Lead { value, lower, upper }), _) => {
            let remark = format!("{} {}", fixed(value, 3), name_of(effect.reading));
            DotRow::new(name, Some(value), remark).within(lower, upper)
        }
        (None, Some(Lead { value, lower, upper })) => {
            DotRow::new(name, None, format!("invalid: ΔQ {}", estimate(value, lower, upper, 3)))
        }
        (None, None) => DotRow::new(name, None, "invalid: no Q".to_owned()),
    }
}
