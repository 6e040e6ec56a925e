//! `interventions.json`, and the text that sums it up.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::experiment::{Affected, Experiment, ManipulatedContract, ManipulationEffect};
use crate::document::{Document, Part, Report, TextTable, cells, name_of};
use crate::ranking::Lead;

/// With more leaderboards than this, single methods are printed only where they are invalid.
const MOST_IN_FULL: usize = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Interventions {
    /// Absent if the study has no leaderboard to experiment on.
    #[serde(flatten)]
    pub experiments: Option<Experiments>,
    pub missing: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Experiments {
    pub q_band: f64,
    pub least_s: f64,
    pub widening: f64,
    pub leaderboards: Vec<BoardExperiments>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BoardExperiments {
    pub name: String,
    pub manipulations: Vec<Experiment>,
}

impl Report for Interventions {
    fn document(&self) -> Document {
        let mut document = Document::default();
        if let Some(all @ Experiments { q_band, least_s, widening, .. }) = &self.experiments {
            let header = ["manipulation", "method", "S before", "ΔQ", "ΔS", "reading"];
            for BoardExperiments { name, manipulations } in &all.leaderboards {
                let rows = manipulations.iter().flat_map(|experiment| all.rows(experiment));
                document.add(Part::notes([format!("Leaderboard `{name}`")]));
                document.add(TextTable::new(&header, &[], rows));
                document.add(Part::notes(manipulations.iter().flat_map(notes)));
            }
            document.add(Part::notes([
                "ΔQ and ΔS are after less before, with paired 95% intervals.".to_owned(),
                format!(
                    "A manipulation is invalid unless its ΔQ interval lies within ±{q_band}. \
                     The least ΔS that matters is {least_s}."
                ),
                format!("`widen` multiplies each radius by {widening}."),
            ]));
        }
        document.attach(Part::notes(&self.missing));
        document
    }
}

impl Experiments {
    fn rows(&self, Experiment { name, methods, overall, .. }: &Experiment) -> Vec<Vec<String>> {
        let is_full = methods.len() == 1 || self.leaderboards.len() <= MOST_IN_FULL;
        let singles = methods.iter().filter(|effect| is_full || effect.delta_s.is_none());
        let decimals = (1.0 - self.q_band.log10().floor()).clamp(3.0, 12.0) as usize;
        let row = |effect: &ManipulationEffect| {
            let whose = match &effect.of {
                Affected::Method(method) => method,
                Affected::Methods(valid) if valid.len() == methods.len() => "(all)",
                Affected::Methods(_) => "(all valid)",
            };
            let (delta_q, delta_s) = (signed(effect.delta_q, decimals), signed(effect.delta_s, 3));
            let s = format!("{:.3}", effect.s);
            cells![name_of(name), whose, s, delta_q, delta_s, name_of(effect.reading)]
        };
        singles.chain(overall.iter().filter(|_| methods.len() > 1)).map(row).collect()
    }
}

fn signed(lead: Option<Lead>, decimals: usize) -> String {
    let Some(Lead { value, lower, upper }) = lead else { return "none".to_owned() };
    // What is left of rounding is not given a minus sign.
    let is_zero = |number: f64| number.abs() < 0.5 * 0.1f64.powi(decimals as i32);
    let [value, lower, upper] = [value, lower, upper].map(|x| if is_zero(x) { 0.0 } else { x });
    format!("{value:+.decimals$} [{lower:+.decimals$}, {upper:+.decimals$}]")
}

/// What an experiment left out, and why.
fn notes(Experiment { name, contracts, not_applicable, methods, .. }: &Experiment) -> Vec<String> {
    let (name, mut notes) = (name_of(name), vec![]);
    for reason in not_applicable.iter().flat_map(|contract| &contract.reason).unique() {
        let left_out = not_applicable.iter().filter(|other| other.reason.as_ref() == Some(reason));
        let show = |ManipulatedContract { object, claim, .. }: &_| format!("`{claim}` on {object}");
        let which = match left_out.clone().count() {
            all if contracts.is_empty() && all == not_applicable.len() => "any claim".to_owned(),
            1..=2 => listing(left_out.map(show)),
            many => count(many, "contract"),
        };
        notes.push(format!("`{name}` does not apply to {which}: {reason}."));
    }
    let infeasible: usize = methods.iter().map(|effect| effect.infeasible).sum();
    if infeasible > 0 {
        let predictions = count(infeasible, "prediction");
        notes.push(format!("`{name}` passed over {predictions} that it would have made invalid."));
    }
    if methods.iter().any(|effect| effect.delta_q.is_none()) {
        notes.push(format!("`{name}` has no ΔQ where an altered sample has no finite accuracy."));
    }
    notes
}
