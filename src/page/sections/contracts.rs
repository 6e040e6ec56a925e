//! Each contract: what it says, its regions against its sets, and how they were calibrated.

use common::diagnostic::{count, decimal};
use itertools::Itertools;
use lang::contract::{End, Interval};
use rayon::prelude::*;

use super::leaderboards::VERDICTS;
use crate::document::figure::{DotRow, Dots, Figure, KeyMark, ink};
use crate::document::numbers::{percent, rough, typeset, with_unit};
use crate::document::{Part, TextTable, cells};
use crate::page::charts::regions::RegionChart;
use crate::page::files::{RadiusRow, ResultFiles};
use crate::results::contracts::{ContractRecord, SetRecord};
use crate::results::excerpts::{CalibrationScores, Excerpt, Regions, run_name};

/// Limits that keep the page of any study small.
const MOST_PANELS: usize = 720;
const MOST_SCORE_ROWS: usize = 24;
const RADIUS_ROWS: usize = 2_400;

/// A contract with its part of each file.
struct ContractResults<'a> {
    contract: &'a ContractRecord,
    regions: Vec<&'a Excerpt<Regions>>,
    scores: Vec<&'a Excerpt<CalibrationScores>>,
    radii: Vec<&'a RadiusRow>,
}

pub(super) fn sections(files: &ResultFiles) -> Vec<Part> {
    let contracts = by_contract(files);
    if contracts.is_empty() {
        return vec![];
    }
    let mut panels = 0;
    let fit = contracts.iter().take_while(|results| {
        panels += results.regions.len().max(results.scores.len().min(MOST_SCORE_ROWS) / 2);
        panels <= MOST_PANELS
    });
    let (drawn, all) = (fit.count().max(1), contracts.len());
    let text = "A contract is one claim on one object. Its coordinate turns a prediction into one \
                number, the estimate, and calibration widens that to a region Γ. The claim is \
                supported if Γ lies in the focal set, refuted if it lies in a complement, and \
                unknown otherwise. Under a decision, the estimate itself must lie deep enough in \
                the set. Figures and counts are for each claim's first standard of evidence, \
                and leave shifted samples out.";
    let mut parts = vec![Part::heading("Contracts"), Part::text(text)];
    if drawn < all {
        parts.push(Part::text(format!(
            "This large study is summarised: the first {drawn} of its {all} contracts are drawn."
        )));
    }
    let most_radii = (RADIUS_ROWS / all).clamp(1, 120);
    let section =
        |(at, results): (usize, &ContractResults)| results.section(at < drawn, most_radii);
    parts.par_extend(contracts.par_iter().enumerate().flat_map_iter(section));
    parts
}

fn by_contract(files: &ResultFiles) -> Vec<ContractResults<'_>> {
    let mut regions = files.regions.iter().into_group_map_by(|excerpt| excerpt.contract());
    let mut scores = files.scores.iter().into_group_map_by(|excerpt| excerpt.contract());
    let mut radii = files.radii.iter().into_group_map_by(|row| (&row.object[..], &row.claim[..]));
    let contracts = files.contracts.contracts.iter().map(|contract| {
        let key = (&contract.object[..], &contract.claim[..]);
        ContractResults {
            contract,
            regions: regions.remove(&key).unwrap_or_default(),
            scores: scores.remove(&key).unwrap_or_default(),
            radii: radii.remove(&key).unwrap_or_default(),
        }
    });
    contracts.collect()
}

impl ContractResults<'_> {
    fn section(&self, is_drawn: bool, most_radii: usize) -> Vec<Part> {
        let ContractRecord { object, claim, sentence, source, .. } = self.contract;
        let mut parts = vec![Part::Subheading(format!("{claim} on {object}"))];
        parts.extend(sentence.clone().map(Part::Quotation));
        parts.push(Part::Facts(facts(self.contract)));
        parts.extend(source.clone().flatten().map(Part::Code));
        parts.extend((is_drawn && !self.regions.is_empty()).then(|| self.region_figure().into()));
        parts.extend(Part::filled(self.verdict_table()));
        parts.extend((is_drawn && !self.scores.is_empty()).then(|| self.score_figure().into()));
        parts.extend(Part::filled(self.radius_table().at_most(most_radii, "calibration.csv")));
        parts
    }

    fn is_decision(&self) -> bool {
        self.contract.standards.first().is_some_and(|first| first.decision)
    }

    fn region_figure(&self) -> Figure {
        let ContractRecord { unit, focal, complements, level, .. } = self.contract;
        let complements = complements.iter().flatten();
        let runs = self.regions.iter();
        let panels = runs.map(|run| (run_name(&run.method, run.seed), &run.content.cases[..]));
        let chart = RegionChart {
            axis: with_unit("coordinate", unit.as_ref()),
            focal: focal.as_ref().map_or([f64::NEG_INFINITY, f64::INFINITY], SetRecord::ends),
            complements: complements.map(|named| (&named.name[..], named.set.ends())).collect(),
            panels: panels.collect(),
        };
        let Regions { cases, samples, .. } = &self.regions[0].content;
        let mut caption = String::from(match level {
            None => "The estimate of each evaluation sample. Selection gives no regions.",
            _ if self.is_decision() => {
                "The estimate of each evaluation sample. A decision has no region: it is made if \
                 the estimate lies deeper in a set than the radius."
            }
            Some(_) => "The region Γ of each evaluation sample. The gap between the sets is white.",
        });
        if cases.len() < *samples {
            let drawn = format!("{} of the {samples} samples are drawn", cases.len());
            caption += &format!(" This is a summary: {drawn}, evenly spaced.");
        }
        if self.regions.iter().any(|run| run.seed.is_some()) {
            caption += " A method with seeds is drawn for its first.";
        }
        if chart.panels.iter().flat_map(|(_, cases)| *cases).any(|case| case.estimate.is_none()) {
            caption += " Invalid samples have no estimate to draw.";
        }
        chart.figure(caption)
    }

    fn verdict_table(&self) -> TextTable {
        let rows = self.regions.iter().map(|excerpt| {
            let Regions { verdicts, covered, .. } = excerpt.content;
            let all = verdicts.iter().sum::<usize>() as f64;
            let covered = covered.map(|covered| percent(covered as f64 / all)).unwrap_or_default();
            cells![excerpt.method; verdicts; [covered]]
        });
        let header = [&VERDICTS[..], &["Covered"]].concat();
        TextTable::new(&["Method, all samples and seeds"], &header, rows)
    }

    fn score_figure(&self) -> Figure {
        let (shown, left_out) = self.scores.split_at(self.scores.len().min(MOST_SCORE_ROWS));
        let (score, of_group) = match self.is_decision() {
            true => ("depth in a wrong set", "the depth of its worst wrong estimate, or 0"),
            false => ("error of the estimate", "its largest error"),
        };
        let axis = match self.contract.standards.first() {
            Some(first) if first.joint.is_some() => "largest score among the joint claims".into(),
            Some(first) if first.scale.is_some() => format!("{score}, over its scale"),
            _ => with_unit(score, self.contract.unit.as_ref()),
        };
        let rows = shown.iter().copied().map(score_row).collect();
        let panels = Dots { axis, rows, reach: vec![0.0], ..Dots::default() }.in_two_panels();
        let radius = match shown[0].content.effective_groups {
            Some(_) => "each sample's radius is the score that its weight calls for",
            None => "the score of the chosen rank is the radius",
        };
        let mut caption =
            format!("The calibration scores. A group's score is {of_group}, and {radius}.");
        let mut strata = shown.iter().map(|excerpt| &excerpt.content);
        if let Some(thinned) =
            strata.find(|stratum| stratum.scores.len() + stratum.invalid < stratum.groups)
        {
            let drawn = thinned.scores.len();
            caption +=
                &format!(" Of more than {drawn} scores, {drawn} are drawn, evenly spaced in rank.");
        }
        if !left_out.is_empty() {
            caption += &format!(" {} are left out.", count(left_out.len(), "more row"));
        }
        let figure = Figure::new("scores", panels, caption);
        figure.key(KeyMark::Stroke, ink::TICK, "score").key(KeyMark::Diamond, ink::SOLID, "radius")
    }

    fn radius_table(&self) -> TextTable {
        let rows = self.radii.iter().map(|row| {
            let is_weighted = row.evidence.contains(", reweight = ");
            let radius =
                row.radius.map_or(if is_weighted { "by weight" } else { "none" }.into(), rough);
            cells![row.method, row.stratum, row.evidence, row.seed, row.groups, row.rank, radius]
        });
        let header = ["Seed", "Groups", "Rank", "Radius"];
        TextTable::new(&["Method", "Stratum", "Evidence"], &header, rows)
            .folded("The radius of each seed, stratum and standard")
    }
}

fn facts(contract: &ContractRecord) -> Vec<(&'static str, String)> {
    let mut facts =
        Vec::from_iter(contract.not_applicable.clone().map(|why| ("Not applicable", why)));
    facts.extend(contract.assumptions.iter().map(|assumption| ("Assumes", assumption.clone())));
    facts.push(("Coordinate", contract.coordinate.clone()));
    if let ContractRecord { focal: Some(focal), gap: Some(gap), unit, .. } = contract {
        let complements = contract.complements.iter().flatten();
        let mut complements =
            complements.map(|named| format!("{} {}", named.name, set(&named.set, unit)));
        facts.push(("Focal set", set(focal, unit)));
        facts.push(("Gap", quantity(*gap, unit)));
        facts.push(("Complements", complements.join(", ")));
    }
    for pilot in &contract.pilots {
        let Some(value) = pilot.value else { continue };
        let (value, level) = (quantity(value, &pilot.unit), decimal(100.0 * pilot.level));
        let fact = format!("{value}, the {level}% quantile of {} in validation", pilot.of);
        facts.push(("Pilot", fact));
    }
    for standard in &contract.standards {
        facts.push(("Evidence", format!("{}. {}", standard.name, standard.guarantee)));
    }
    facts.retain(|(_, fact)| !fact.is_empty());
    facts
}

fn score_row(excerpt: &Excerpt<CalibrationScores>) -> DotRow {
    let CalibrationScores { stratum, groups, rank, radius, effective_groups, invalid, scores } =
        &excerpt.content;
    let run = run_name(&excerpt.method, excerpt.seed);
    let name = [&run, stratum].into_iter().filter(|name| !name.is_empty()).join(", ");
    let name = if *invalid > 0 { format!("{name} ({invalid} invalid)") } else { name };
    let remark = match effective_groups {
        Some(effective) => format!("{groups} groups, {effective:.1} effective"),
        None => format!("rank {rank} of {groups}: {}", radius.map_or("no radius".into(), rough)),
    };
    DotRow { ticks: scores.clone(), ..DotRow::new(&name, *radius, remark) }
}

fn quantity(value: f64, unit: &Option<String>) -> String {
    match unit {
        _ if value.is_infinite() => typeset(&value.to_string()).replace("inf", "∞"),
        Some(unit) => format!("{} {unit}", typeset(&decimal(value))),
        None => typeset(&decimal(value)),
    }
}

fn set(set: &SetRecord, unit: &Option<String>) -> String {
    let [lower, upper] = set.ends();
    let end = |at: f64, closed: bool| End { at: quantity(at, unit), closed };
    Interval { lower: end(lower, set.lower_closed), upper: end(upper, set.upper_closed) }
        .to_string()
}
