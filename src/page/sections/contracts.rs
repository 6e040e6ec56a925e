//! Each contract: what it says, its regions against its sets, and how they were calibrated.

use std::collections::HashMap;

use common::diagnostic::{count, decimal};
use itertools::Itertools;
use lang::contract::{End, Interval};
use rayon::prelude::*;
use serde_json::Value;

use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{percent, rough, typeset};
use crate::document::{Part, TextTable};
use crate::page::charts::regions::Chart;
use crate::page::files::{Files, Radius};
use crate::page::json::Json;
use crate::results::excerpts::{Excerpt, Regions, Scores};

/// Limits that keep the page of any study small.
const MOST_PANELS: usize = 720;
const MOST_SCORE_ROWS: usize = 24;
const RADIUS_ROWS: usize = 2_400;

/// A contract with its part of each file.
struct Dossier<'a> {
    contract: &'a Value,
    regions: Vec<&'a Excerpt<Regions>>,
    scores: Vec<&'a Excerpt<Scores>>,
    radii: Vec<&'a Radius>,
}

pub(super) fn sections(files: &Files) -> Vec<Part> {
    let dossiers = dossiers(files);
    if dossiers.is_empty() {
        return vec![];
    }
    let mut panels = 0;
    let fit = dossiers.iter().take_while(|own| {
        panels += own.regions.len().max(own.scores.len().min(MOST_SCORE_ROWS) / 2);
        panels <= MOST_PANELS
    });
    let (drawn, all) = (fit.count().max(1), dossiers.len());
    let mut blocks = vec![Part::text(
        "A contract is one claim on one object. Its coordinate turns a prediction into one number, \
         the estimate, and calibration widens that to a region Γ. The claim is supported if Γ lies \
         in the focal set, refuted if it lies in a complement, and unknown otherwise. Figures and \
         counts are for each claim's first standard of evidence.",
    )];
    blocks.extend((drawn < all).then(|| {
        Part::text(format!(
            "This large study is summarised: the first {drawn} of its {all} contracts are drawn."
        ))
    }));
    let radii = (RADIUS_ROWS / all).clamp(1, 120);
    let parts = dossiers.par_iter().enumerate().map(|(at, own)| own.section(at < drawn, radii));
    [Part::heading("Contracts")]
        .into_iter()
        .chain(blocks)
        .chain(parts.flatten().collect::<Vec<_>>())
        .collect()
}

fn dossiers(files: &Files) -> Vec<Dossier<'_>> {
    fn by_contract<T>(all: &[Excerpt<T>]) -> HashMap<(&str, &str), Vec<&Excerpt<T>>> {
        all.iter().into_group_map_by(|own| (&own.object[..], &own.claim[..]))
    }
    let (mut regions, mut scores) = (by_contract(&files.regions), by_contract(&files.scores));
    let mut radii = files.radii.iter().into_group_map_by(|own| (&own.object[..], &own.claim[..]));
    let dossiers = files.contracts["contracts"].items().iter().map(|contract| {
        let key = (contract["object"].text(), contract["claim"].text());
        Dossier {
            contract,
            regions: regions.remove(&key).unwrap_or_default(),
            scores: scores.remove(&key).unwrap_or_default(),
            radii: radii.remove(&key).unwrap_or_default(),
        }
    });
    dossiers.collect()
}

impl Dossier<'_> {
    fn section(&self, with_figures: bool, most_radii: usize) -> Vec<Part> {
        let contract = self.contract;
        let text = |key: &str| contract[key].as_str().map(str::to_owned);
        let mut blocks = Vec::from_iter(text("sentence").map(Part::Quotation));
        blocks.push(Part::Facts(facts(contract)));
        blocks.extend(text("source").map(Part::Code));
        blocks.extend((with_figures && !self.regions.is_empty()).then(|| self.region_figure()));
        blocks.extend(Part::filled(self.verdict_table()));
        blocks.extend((with_figures && !self.scores.is_empty()).then(|| self.score_figure()));
        blocks.extend(Part::filled(self.radius_table().at_most(most_radii, "calibration.csv")));
        blocks.insert(
            0,
            Part::Subheading(format!(
                "{} on {}",
                contract["claim"].text(),
                contract["object"].text()
            )),
        );
        blocks
    }

    fn region_figure(&self) -> Part {
        let contract = self.contract;
        let complements = contract["complements"].items().iter();
        let chart = Chart {
            axis: with_unit("coordinate", contract),
            focal: ends(&contract["focal"]),
            complements: complements.map(|own| (own["name"].text(), ends(&own["set"]))).collect(),
            panels: self
                .regions
                .iter()
                .map(|own| (run_name(own), &own.content.cases[..]))
                .collect(),
        };
        let Regions { cases, samples, .. } = &self.regions[0].content;
        let mut caption = match contract["level"].is_null() {
            true => "The estimate of each evaluation sample. Selection gives no regions.",
            false => "The region Γ of each evaluation sample. The gap between the sets is white.",
        }
        .to_owned();
        if cases.len() < *samples {
            caption += &format!(
                " This is a summary: {} of the {samples} samples are drawn, evenly spaced.",
                cases.len()
            );
        }
        if self.regions.iter().any(|own| own.seed.is_some()) {
            caption += " A method with seeds is drawn for its first.";
        }
        if chart.panels.iter().flat_map(|(_, cases)| *cases).any(|case| case.estimate.is_none()) {
            caption += " Invalid samples have no estimate to draw.";
        }
        Part::Figure(chart.figure(caption))
    }

    fn verdict_table(&self) -> TextTable {
        let row = |own: &&Excerpt<Regions>| {
            let Regions { verdicts, covered, .. } = own.content;
            let all = verdicts.iter().sum::<usize>() as f64;
            let covered = covered.map(|covered| percent(covered as f64 / all)).unwrap_or_default();
            [
                vec![own.method.clone()],
                verdicts.map(|count| count.to_string()).to_vec(),
                vec![covered],
            ]
            .concat()
        };
        let header = ["Supported", "Refuted", "Unknown", "No region", "Invalid", "Covered"];
        TextTable::new(&["Method, all samples and seeds"], &header, self.regions.iter().map(row))
    }

    fn score_figure(&self) -> Part {
        let shown = &self.scores[..self.scores.len().min(MOST_SCORE_ROWS)];
        let standard = &self.contract["standards"][0];
        let axis = match (standard["scale"].is_null(), standard["joint"].is_null()) {
            (true, true) => with_unit("error of the estimate", self.contract),
            (false, true) => "error of the estimate, over its scale".to_owned(),
            (_, false) => "largest score among the joint claims".to_owned(),
        };
        let rows = shown.iter().map(|own| score_row(own)).collect();
        let panels = Dots { axis, rows, reach: vec![0.0], ..Dots::default() }.in_two_panels();
        let mut caption = "The calibration scores. A group's score is its largest error, and the \
                           score of the chosen rank is the radius of the regions."
            .to_owned();
        if let Some(own) = shown
            .iter()
            .map(|own| &own.content)
            .find(|own| own.scores.len() + own.invalid < own.groups)
        {
            caption += &format!(
                " Of more than {0} scores, {0} are drawn, evenly spaced in rank.",
                own.scores.len()
            );
        }
        if shown.len() < self.scores.len() {
            caption +=
                &format!(" {} are left out.", count(self.scores.len() - shown.len(), "more row"));
        }
        let figure = Figure::new("scores", panels, caption);
        Part::Figure(figure.key(KeyMark::Stroke, ink::TICK, "score").key(
            KeyMark::Diamond,
            ink::SOLID,
            "radius",
        ))
    }

    fn radius_table(&self) -> TextTable {
        let row = |own: &&Radius| {
            let radius = own.radius.map_or("none".to_owned(), rough);
            [&own.method, &own.stratum, &own.evidence, &own.seed, &own.groups, &own.rank, &radius]
                .map(String::clone)
                .to_vec()
        };
        TextTable::new(
            &["Method", "Stratum", "Evidence"],
            &["Seed", "Groups", "Rank", "Radius"],
            self.radii.iter().map(row),
        )
        .folded("The radius of each seed, stratum and standard")
    }
}

fn facts(contract: &Value) -> Vec<(&'static str, String)> {
    let mut facts = Vec::from_iter(
        contract["not_applicable"].as_str().map(|why| ("Not applicable", why.to_owned())),
    );
    facts
        .extend(contract["assumptions"].texts().into_iter().map(|own| ("Assumes", own.to_owned())));
    facts.push(("Coordinate", contract["coordinate"].text().to_owned()));
    let unit = &contract["unit"];
    if contract["focal"].is_object() {
        let complements = contract["complements"].items().iter();
        let mut complements =
            complements.map(|own| format!("{} {}", own["name"].text(), set(&own["set"], unit)));
        facts.push(("Focal set", set(&contract["focal"], unit)));
        facts.push(("Gap", quantity(contract["gap"].number(), unit)));
        facts.push(("Complements", complements.join(", ")));
    }
    for pilot in contract["pilots"].items().iter().filter(|pilot| pilot["value"].is_number()) {
        let (level, value) = (
            decimal(100.0 * pilot["level"].number()),
            quantity(pilot["value"].number(), &pilot["unit"]),
        );
        facts.push((
            "Pilot",
            format!("{value}, the {level}% quantile of {} in validation", pilot["of"].text()),
        ));
    }
    for standard in contract["standards"].items() {
        facts.push((
            "Evidence",
            format!("{}. {}", standard["name"].text(), standard["guarantee"].text()),
        ));
    }
    facts.retain(|(_, fact)| !fact.is_empty());
    facts
}

fn score_row(excerpt: &Excerpt<Scores>) -> DotRow {
    let Scores { stratum, groups, rank, radius, invalid, scores } = &excerpt.content;
    let name = [&run_name(excerpt), stratum].into_iter().filter(|own| !own.is_empty()).join(", ");
    let remark = match radius {
        Some(radius) => format!("rank {rank} of {groups}: {}", rough(*radius)),
        None => format!("rank {rank} of {groups}: no radius"),
    };
    let name = if *invalid > 0 { format!("{name} ({invalid} invalid)") } else { name };
    DotRow { ticks: scores.clone(), ..DotRow::new(&name, *radius, remark) }
}

fn run_name<T>(excerpt: &Excerpt<T>) -> String {
    match excerpt.seed {
        Some(seed) => format!("{}, seed {seed}", excerpt.method),
        None => excerpt.method.clone(),
    }
}

fn with_unit(name: &str, contract: &Value) -> String {
    contract["unit"].as_str().map_or(name.to_owned(), |unit| format!("{name} ({unit})"))
}

fn quantity(value: f64, unit: &Value) -> String {
    match unit.as_str() {
        _ if value.is_infinite() => typeset(&value.to_string()).replace("inf", "∞"),
        Some(unit) => format!("{} {unit}", typeset(&decimal(value))),
        None => typeset(&decimal(value)),
    }
}

fn ends(set: &Value) -> [f64; 2] {
    [
        set["lower"].as_f64().unwrap_or(f64::NEG_INFINITY),
        set["upper"].as_f64().unwrap_or(f64::INFINITY),
    ]
}

fn set(set: &Value, unit: &Value) -> String {
    let [lower, upper] = ends(set);
    let end = |at: f64, closed: &str| End { at: quantity(at, unit), closed: set[closed] == true };
    Interval { lower: end(lower, "lower_closed"), upper: end(upper, "upper_closed") }.to_string()
}
