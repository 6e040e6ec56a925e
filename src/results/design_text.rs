//! What `design` prints.

use common::diagnostic::listing;
use itertools::Itertools;

use super::design::DesignResult;
use crate::design::Forecast;
use crate::document::numbers::{percent, percent_interval, rounded};
use crate::document::{Document, Part, Report, TextTable, cells};

impl Report for DesignResult {
    fn document(&self) -> Document {
        let mut document = Document::default();
        for add in [add_truths, add_methods, add_calibration, add_findings] {
            add(&mut document, &self.claims);
        }
        document
    }
}

impl Forecast {
    fn name(&self) -> String {
        match self.stratum.as_str() {
            "" => self.claim.clone(),
            stratum => format!("{} ({stratum})", self.claim),
        }
    }

    fn rough(&self, value: f64) -> String {
        self.unit.show(rounded(value, 3))
    }
}

fn add_truths(document: &mut Document, claims: &[Forecast]) {
    let rows = claims.iter().map(|claim| {
        let figures = [
            claim.truths.focal.map(|rate| percent(rate.value)),
            claim.truths.focal.map(|rate| percent_interval(rate.lower, rate.upper)),
            claim.truths.complement.map(percent),
            claim.truths.neither.map(percent),
            claim.truths.half_radius.map(|radius| claim.rough(radius)),
        ];
        cells![claim.object, claim.name(), claim.truths.validation_groups; figures.map(Option::unwrap_or_default)]
    });
    let header = ["groups", "true", "95% interval", "false", "neither", "half radius"];
    let table = TextTable::new(&["object", "claim"], &header, rows);
    let notes = [
        "A perfect method would be supported as often as the claim is true.",
        "One whose region has the half radius would keep half of that support.",
    ];
    document.section("How often each claim holds in the validation references", table, notes);
}

fn add_methods(document: &mut Document, claims: &[Forecast]) {
    let (mut rows, mut absent, mut has_too_few) = (vec![], vec![], false);
    for claim in claims {
        // Only a claim's first row names it.
        let mut names = [claim.object.clone(), claim.name()];
        for forecast in &claim.methods {
            let Some(support) = forecast.support else {
                absent.push(&forecast.method);
                continue;
            };
            has_too_few |= forecast.validation_groups < claim.calibration_groups_needed;
            let none = if claim.standard.is_decision() { "" } else { "no region" };
            let width = forecast.width.map_or(none.to_owned(), |width| claim.rough(width));
            let [object, name] = std::mem::take(&mut names);
            let figures = cells![forecast.validation_groups, percent(support), width];
            rows.push(cells![object, name, forecast.method; figures]);
        }
    }
    let title = "The support that each method can expect";
    if rows.is_empty() {
        let why = "No method has readable predictions for the validation samples yet.";
        return document.extend([Part::heading(title), Part::notes([why])]);
    }
    let mut notes = cells!["Expect less of a method that was tuned on these samples."];
    if has_too_few {
        notes.push(
            "Where the groups are too few for the level, the radius is their largest error.".into(),
        );
    }
    if claims.iter().any(|claim| claim.standard.reweight().is_some()) {
        notes.push(
            "With `reweight`, validation is taken to be like calibration, and weighted.".into(),
        );
    }
    if !absent.is_empty() {
        let absent = listing(absent.iter().unique());
        notes.push(format!(
            "Left out where they have no readable validation predictions: {absent}."
        ));
    }
    let header = ["groups", "support", "region's width"];
    document.section(title, TextTable::new(&["object", "claim", "method"], &header, rows), notes);
}

fn add_calibration(document: &mut Document, claims: &[Forecast]) {
    let rows = claims.iter().map(|claim| {
        let (needs, has) = (claim.calibration_groups_needed, claim.calibration_groups);
        let coverage = claim.coverage_at_worst.map(percent).unwrap_or_default();
        cells![claim.object, claim.name(), claim.evidence, needs, has, coverage]
    });
    let mut notes = vec![
        "One draw of the groups in twenty gives a method less coverage than that. More groups raise it.",
    ];
    if claims.iter().any(|claim| claim.standard.is_decision()) {
        notes.push("For a decision, coverage is the share of groups that have no wrong verdict.");
    }
    if claims.iter().any(|claim| claim.standard.fdr().is_some()) {
        notes.push("Selection is forecast by a plain region, which tends to support less.");
    }
    let header = ["needs", "has", "coverage at worst"];
    let table = TextTable::new(&["object", "claim", "evidence"], &header, rows);
    document.section("Calibration groups", table, notes);
}

fn add_findings(document: &mut Document, claims: &[Forecast]) {
    let mut lines = vec![];
    for claim in claims {
        let name = format!("`{}` on {}", claim.name(), claim.object);
        lines.extend(claim.explanations.iter().map(|words| format!("{name} {words}")));
    }
    if lines.is_empty() {
        let sound =
            "No claim looks vacuous or undecidable, and each has enough calibration groups.";
        return document.add(Part::finding(sound));
    }
    document.extend([Part::heading("To reconsider"), Part::Notes(lines)]);
}
