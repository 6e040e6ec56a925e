//! Each claim that has a `for` clause, with its contracts side by side.

use itertools::Itertools;

use crate::document::Part;
use crate::document::numbers::with_unit;
use crate::evidence::Verdict;
use crate::page::charts::sweep::SweepChart;
use crate::page::files::ResultFiles;
use crate::results::contracts::{ContractRecord, SweptRecord};

/// It keeps the page of any study small.
const MOST_SWEEPS: usize = 48;

pub(super) fn section(files: &ResultFiles) -> Vec<Part> {
    let applicable = files.contracts.contracts.iter().filter(|it| it.not_applicable.is_none());
    let swept = applicable.filter_map(|it| Some((it, it.swept.as_ref()?))).collect_vec();
    let sweeps =
        swept.chunk_by(|(a, of_a), (b, of_b)| a.object == b.object && of_a.claim == of_b.claim);
    let mut parts = vec![];
    for sweep in sweeps.filter(|sweep| sweep.len() > 1).take(MOST_SWEEPS) {
        let (contract, swept) = sweep[0];
        let caption = format!(
            "{} on {}, under its first standard. Seeds and strata are averaged. A line breaks \
             off where one of them has no radius.",
            swept.claim, contract.object
        );
        parts.push(chart(files, sweep).figure(caption).into());
    }
    parts.splice(..0, (!parts.is_empty()).then(|| Part::heading("Claims over a range of values")));
    parts
}

fn chart<'a>(files: &'a ResultFiles, sweep: &[(&ContractRecord, &SweptRecord)]) -> SweepChart<'a> {
    let sweep = sweep.iter().sorted_by(|a, b| a.1.value.total_cmp(&b.1.value)).collect_vec();
    let (first, swept) = sweep[0];
    let radii = files.radii.iter().filter(|row| row.object == first.object);
    let radii = radii.into_group_map_by(|row| (&row.claim, &row.method));
    let numbers = |method: &String, contract: &ContractRecord| {
        let rows = radii.get(&(&contract.claim, method)).into_iter().flatten();
        let rows =
            rows.filter(|row| contract.standards.first().is_some_and(|it| it.name == row.evidence));
        let all: Option<Vec<_>> = rows.map(|row| row.radius).collect();
        let radius =
            all.filter(|all| !all.is_empty()).map(|all| all.iter().sum::<f64>() / all.len() as f64);
        let mut excerpts = files.regions.iter().filter(|it| it.method == *method);
        let verdicts =
            excerpts.find(|it| it.contract() == (&contract.object[..], &contract.claim[..]));
        let support = |counts: [usize; 5]| {
            counts[Verdict::Supported as usize] as f64 / counts.iter().sum::<usize>() as f64
        };
        [radius, verdicts.map(|it| support(it.content.verdicts))]
    };
    let methods =
        files.radii.iter().filter(|row| row.object == first.object).map(|row| &row.method);
    let line = |method: &'a String| {
        (&method[..], sweep.iter().map(|(it, _)| numbers(method, it)).collect())
    };
    let is_scaled =
        first.standards.first().is_some_and(|it| it.scale.is_some() || it.joint.is_some());
    SweepChart {
        axis: with_unit(&swept.name, swept.unit.as_ref()),
        titles: [
            with_unit("Radius", first.unit.as_ref().filter(|_| !is_scaled)),
            "Share of cases supported".into(),
        ],
        values: sweep.iter().map(|(_, swept)| swept.value).collect(),
        methods: methods.unique().map(line).collect(),
    }
}
