//! `mechanism.json`, and the text that sums it up.

use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use super::loss::SupportAccount;
use super::margins::Margin;
use super::strata::GeometryStrata;
use crate::analysis::judged::outcome_columns;
use crate::document::numbers::percent;
use crate::document::{Document, Part, Report, TextTable, cells};

/// With more margins than this, each method gets one row, as a mean over its contracts.
const MOST_ROWS: usize = 24;

#[derive(Serialize, Deserialize)]
pub(crate) struct Mechanism {
    pub missing: Vec<String>,
    pub margins: Vec<Margin>,
    pub strata: Option<GeometryStrata>,
    pub accounts: Vec<SupportAccount>,
}

impl Report for Mechanism {
    fn document(&self) -> Document {
        let accounts = self.accounts.iter().flat_map(SupportAccount::sentences);
        let notes = [Part::notes(&self.missing), Part::notes(accounts)];
        chain!([by_method(&self.margins)], self.strata.iter().map(by_stratum), notes).collect()
    }
}

fn by_method(margins: &[Margin]) -> Part {
    let labels = |margin: &Margin| match margins.len() {
        ..=MOST_ROWS => cells![format!("{} on {}", margin.claim, margin.object), margin.method],
        _ => cells!["all", margin.method],
    };
    let row = |mut cells: Vec<String>| {
        let members = margins.iter().filter(|margin| labels(margin) == cells).collect_vec();
        let mean = |value: &dyn Fn(&Margin) -> Option<f64>, show: fn(f64) -> String| {
            let values = members.iter().filter_map(|margin| value(margin)).collect_vec();
            if values.is_empty() { "-".to_owned() } else { show(values.mean()) }
        };
        for part in 0..3 {
            let scaled = |margin: &Margin| Some(margin.parts()[part]? / margin.scale?);
            cells.push(mean(&scaled, |mean| format!("{mean:.3}")));
        }
        cells.push(mean(&|margin| margin.error_share, percent));
        cells.push(mean(&|margin| margin.cell_share, percent));
        cells
    };
    let header = ["clearance", "directed error", "half-width", "error inside", "cells inside"];
    TextTable::new(&["claim", "method"], &header, margins.iter().map(labels).unique().map(row))
        .note("The parts of the margin are in standard deviations of the calibration truths.")
        .into()
}

fn by_stratum(strata: &GeometryStrata) -> Part {
    let found = strata.recomputations.iter().map(|sorted| sorted.winners.comparison);
    let outcomes = outcome_columns(|outcome| found.clone().contains(&outcome));
    let note = "Recomputations of one record share their data, so these counts only describe.";
    strata.table(&outcomes).note(note).into()
}
