//! How often the regions held the truth, against how often they promise to.

use std::collections::HashMap;

use common::diagnostic::decimal;
use itertools::Itertools;

use crate::document::Part;
use crate::document::figure::{DotRow, Dots, Drawing, Figure, KeyMark, ink};
use crate::document::numbers::percent;
use crate::page::files::Files;
use crate::page::json::Json;
use crate::results::excerpts::{Excerpt, Regions};

pub(super) fn section(files: &Files) -> Vec<Part> {
    let contracts = files.contracts["contracts"].items().iter();
    let levels: HashMap<_, _> = contracts
        .map(|own| ((own["object"].text(), own["claim"].text()), own["level"].as_f64()))
        .collect();
    let audited = files.regions.iter().filter(|own| own.content.covered.is_some());
    let audited =
        audited.filter_map(|own| Some(((*levels.get(&(&own.object[..], &own.claim[..]))?)?, own)));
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
                scatters around it, the more so the fewer groups it has. `claimc controls` tests \
                whether a shortfall is more than chance.";
    vec![Part::heading("Coverage"), Part::text(text), figure.into()]
}

/// For the contracts of one level.
fn panels(excerpts: &[(f64, &Excerpt<Regions>)]) -> Vec<Drawing> {
    let level = 100.0 * excerpts[0].0;
    let row = |method: &String| {
        let own =
            excerpts.iter().filter(|(_, own)| own.method == *method).map(|(_, own)| &own.content);
        let counts = own
            .map(|own| (own.covered.unwrap_or(0), own.verdicts.iter().sum::<usize>()))
            .collect_vec();
        let share = |&(covered, all): &(usize, usize)| 100.0 * covered as f64 / all as f64;
        let pooled = share(&counts.iter().fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1)));
        DotRow {
            ticks: counts.iter().map(share).collect(),
            ..DotRow::new(method, Some(pooled), percent(pooled / 100.0))
        }
    };
    let rows = excerpts.iter().map(|(_, own)| &own.method).unique().map(row).collect();
    let dots = Dots {
        title: format!("At the level of {}%", decimal(level)),
        axis: "coverage (%)".to_owned(),
        rows,
        reference: Some(level),
        reach: vec![100.0],
        ..Dots::default()
    };
    dots.in_two_panels()
}
