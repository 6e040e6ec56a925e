//! How often the regions held the truth, against how often they promise to.

use std::collections::HashMap;

use common::diagnostic::decimal;
use itertools::Itertools;

use crate::document::Part;
use crate::document::figure::{DotRow, Dots, Drawing, Figure, KeyMark, ink};
use crate::document::numbers::percent;
use crate::page::files::ResultFiles;
use crate::results::excerpts::{Excerpt, Regions};

pub(super) fn section(files: &ResultFiles) -> Vec<Part> {
    let contracts = files.contracts.contracts.iter();
    let levels: HashMap<_, _> = contracts
        .filter_map(|contract| Some(((&contract.object[..], &contract.claim[..]), contract.level?)))
        .collect();
    let audited = files.regions.iter().filter(|excerpt| excerpt.content.covered.is_some());
    let audited = audited.filter_map(|excerpt| Some((*levels.get(&excerpt.contract())?, excerpt)));
    let audited = audited.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
    let panels = audited.chunk_by(|a, b| a.0 == b.0).flat_map(panels).collect_vec();
    if panels.is_empty() {
        return vec![];
    }
    let caption = "The share of regions that hold the truth. A sample that is invalid or has no \
                   region counts as not covered.";
    let figure = Figure::new("coverage", panels, caption)
        .key(KeyMark::Diamond, ink::SOLID, "all contracts")
        .key(KeyMark::Stroke, ink::TICK, "one contract")
        .key(KeyMark::Stroke, ink::REFERENCE, "nominal level");
    let text = "The level is promised on average over calibration sets. One contract's coverage \
                scatters around it, the more so the fewer groups it has. A method whose shortfall is \
                more than chance is marked (!) on its leaderboards.";
    vec![Part::heading("Coverage"), Part::text(text), figure.into()]
}

/// Draws the contracts of one level.
fn panels(excerpts: &[(f64, &Excerpt<Regions>)]) -> Vec<Drawing> {
    let level = 100.0 * excerpts[0].0;
    let row = |method: &String| {
        let of_method = excerpts.iter().filter(|(_, excerpt)| excerpt.method == *method);
        let counts = |of: &Regions| (of.covered.unwrap_or(0), of.verdicts.iter().sum::<usize>());
        let (covered, all): (Vec<_>, Vec<_>) =
            of_method.map(|(_, excerpt)| counts(&excerpt.content)).unzip();
        let share = |(covered, all): (usize, usize)| 100.0 * covered as f64 / all as f64;
        let pooled = share((covered.iter().sum(), all.iter().sum()));
        let ticks = covered.into_iter().zip(all).map(share).collect();
        DotRow { ticks, ..DotRow::new(method, Some(pooled), percent(pooled / 100.0)) }
    };
    let rows = excerpts.iter().map(|(_, excerpt)| &excerpt.method).unique().map(row).collect();
    let (title, axis) = (format!("At the level of {}%", decimal(level)), "coverage (%)".into());
    let reach = vec![100.0];
    Dots { title, axis, rows, reference: Some(level), band: None, reach }.in_two_panels()
}
