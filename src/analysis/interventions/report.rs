//! The experiments as JSON and as text.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use serde_json::{Value, json};

use super::effect::{Effect, Experiment};
use crate::analysis::Finding;
use crate::ranking::{Lead, Reading};
use crate::results::text::{Row, line, row, table};
use crate::study::Study;

/// With more leaderboards than this, single methods are printed only where they are invalid.
const MOST_IN_FULL: usize = 3;

/// A leaderboard's name, and its experiments.
pub(super) type Board<'a> = (&'a str, Vec<Experiment<'a>>);

pub(super) fn finding(study: &Study, boards: &[Board], missing: &[String]) -> Finding {
    let settings = &study.comparisons.analysis;
    let [q_band, least_s, widening] = [settings.q_band.0, settings.least_s.0, settings.widening.0];
    let board_json = |(name, experiments): &Board| {
        let experiments = experiments.iter().map(|own| experiment_json(study, own)).collect_vec();
        json!({ "name": name, "manipulations": experiments })
    };
    let document = json!({
        "q_band": q_band,
        "least_s": least_s,
        "widening": widening,
        "leaderboards": boards.iter().map(board_json).collect_vec(),
        "missing": missing,
    });

    let is_full = boards.len() <= MOST_IN_FULL;
    let mut text = boards.iter().map(|board| board_text(study, board, is_full) + "\n").join("");
    text += &line("ΔQ and ΔS are after less before, with paired 95% intervals.");
    text += &line(&format!(
        "A manipulation is invalid unless its ΔQ interval lies within ±{q_band}. \
         The least ΔS that matters is {least_s}."
    ));
    text += &line(&format!("`widen` multiplies each radius by {widening}."));
    text.extend(missing.iter().map(|sentence| line(sentence)));
    Finding { document, text }
}

fn reading(study: &Study, effect: &Effect) -> &'static str {
    let Some(delta_s) = effect.delta_s else { return "invalid" };
    match delta_s.against(study.comparisons.analysis.least_s.0) {
        Reading::Within => "negligible",
        Reading::Beyond if delta_s.value < 0.0 => "lowers",
        Reading::Beyond => "raises",
        Reading::Unresolved => "unresolved",
    }
}

fn names<'a>(study: &'a Study, effect: &Effect) -> Vec<&'a str> {
    effect.methods.iter().map(|&method| study.methods[method].name.as_str()).collect()
}

fn experiment_json(study: &Study, experiment: &Experiment) -> Value {
    let Experiment { manipulation, contracts, left_out, effects, overall } = experiment;
    let contracts =
        contracts.iter().map(|[object, claim]| json!({ "object": object, "claim": claim }));
    let left_out = left_out.iter().map(
        |([object, claim], reason)| json!({ "object": object, "claim": claim, "reason": reason }),
    );
    let of_method = |own| effect_json(study, own, "method", json!(names(study, own)[0]));
    let of_all = |own| effect_json(study, own, "methods", json!(names(study, own)));
    json!({
        "name": manipulation.name(),
        "contracts": contracts.collect_vec(),
        "not_applicable": left_out.collect_vec(),
        "methods": effects.iter().map(of_method).collect_vec(),
        "overall": overall.as_ref().map(of_all),
    })
}

fn effect_json(study: &Study, effect: &Effect, key: &str, whose: Value) -> Value {
    let lead = |own: Lead| json!({ "value": own.value, "lower": own.lower, "upper": own.upper });
    json!({
        key: whose,
        "s": effect.s,
        "delta_q": effect.delta_q.map(lead),
        "delta_s": effect.delta_s.map(lead),
        "reading": reading(study, effect),
        "infeasible": effect.infeasible,
    })
}

fn board_text(study: &Study, (name, experiments): &Board, is_full: bool) -> String {
    let mut rows = vec![row(&["manipulation", "method", "S before", "ΔQ", "ΔS", "reading"])];
    for experiment in experiments {
        let (name, effects) = (experiment.manipulation.name(), &experiment.effects);
        let is_alone = effects.len() == 1;
        let shown = effects.iter().filter(|own| is_full || is_alone || own.delta_s.is_none());
        rows.extend(shown.map(|own| effect_row(study, name, names(study, own)[0], own)));
        if let Some(overall) = experiment.overall.as_ref().filter(|_| !is_alone) {
            let whose =
                if overall.methods.len() == effects.len() { "(all)" } else { "(all valid)" };
            rows.push(effect_row(study, name, whose, overall));
        }
    }
    let notes = experiments.iter().flat_map(notes).map(|note| line(&note)).join("");
    let gap = if notes.is_empty() { "" } else { "\n" };
    format!("{}\n{}{gap}{notes}", line(&format!("Leaderboard `{name}`")), table(&rows, 6))
}

fn effect_row(study: &Study, manipulation: &str, whose: &str, effect: &Effect) -> Row {
    let show = |lead: Option<Lead>, decimals: usize| {
        let Some(Lead { value, lower, upper }) = lead else { return "none".to_owned() };
        // What is left of rounding is not given a minus sign.
        let is_zero = |own: f64| own.abs() < 0.5 * 0.1f64.powi(decimals as i32);
        let [value, lower, upper] = [value, lower, upper].map(|x| if is_zero(x) { 0.0 } else { x });
        format!("{value:+.decimals$} [{lower:+.decimals$}, {upper:+.decimals$}]")
    };
    let band = study.comparisons.analysis.q_band.0;
    let decimals = (1.0 - band.log10().floor()).clamp(3.0, 12.0) as usize;
    let (delta_q, delta_s) = (show(effect.delta_q, decimals), show(effect.delta_s, 3));
    let s = format!("{:.3}", effect.s);
    row(&[manipulation, whose, &s, &delta_q, &delta_s, reading(study, effect)])
}

/// What an experiment left out, and why.
fn notes(experiment: &Experiment) -> Vec<String> {
    let Experiment { manipulation, contracts, left_out, effects, .. } = experiment;
    let (name, mut notes) = (manipulation.name(), vec![]);
    for reason in left_out.iter().map(|(_, reason)| reason).unique() {
        let own = left_out.iter().filter(|(_, own)| own == reason).collect_vec();
        let which = match own.len() {
            all if contracts.is_empty() && all == left_out.len() => "any claim".to_owned(),
            1..=2 => {
                listing(own.iter().map(|([object, claim], _)| format!("`{claim}` on {object}")))
            }
            many => count(many, "contract"),
        };
        notes.push(format!("`{name}` does not apply to {which}: {reason}."));
    }
    let infeasible: usize = effects.iter().map(|effect| effect.infeasible).sum();
    if infeasible > 0 {
        let predictions = count(infeasible, "prediction");
        notes.push(format!("`{name}` passed over {predictions} that it would have made invalid."));
    }
    if effects.iter().any(|effect| effect.delta_q.is_none()) {
        notes.push(format!("`{name}` has no ΔQ where an altered sample has no finite accuracy."));
    }
    notes
}
