//! Contrasts and the tally of records, as JSON and as text.

use serde_json::{Value, json};

use super::finding::tally_sentence;
use super::text::{BOLD, line, row, section};
use crate::ranking::{Comparison, Contrasted, Lead, Leaderboard, Reading};

/// How many records came out each way. A headline sums others up, and is not counted.
fn tally(leaderboards: &[Leaderboard]) -> [(Comparison, usize); 4] {
    let records = leaderboards.iter().filter(|board| board.is_record);
    Comparison::ALL.map(|kind| (kind, records.clone().filter(|own| own.comparison == kind).count()))
}

pub(super) fn tally_json(leaderboards: &[Leaderboard]) -> Value {
    tally(leaderboards).into_iter().map(|(kind, records)| (kind.name(), records)).collect()
}

pub(super) fn records(leaderboards: &[Leaderboard]) -> Option<String> {
    let mut rows = vec![row(&["record", "accuracy picks", "support picks", "comparison"])];
    for board in leaderboards.iter().filter(|board| board.is_record) {
        let [q, s] = [board.q_winners(), board.s_winners()].map(|winners| winners.join(", "));
        rows.push(row(&[&board.name, &q, &s, board.comparison.name()]));
    }
    let table = section("Records", &rows).filter(|_| rows.len() > 2)?;
    Some(format!("{table}\n{BOLD}{}{BOLD:#}\n", tally_sentence(tally(leaderboards))))
}

fn q_reading(lead: Lead, band: f64) -> &'static str {
    match lead.against(band) {
        Reading::Within => "equivalent",
        Reading::Beyond => "different",
        Reading::Unresolved => "unresolved",
    }
}

fn s_reading(lead: Lead, contrast: &Contrasted) -> &'static str {
    match lead.against(contrast.least_s) {
        _ if contrast.is_void => "unavailable",
        Reading::Within => "negligible",
        Reading::Beyond => "meaningful",
        Reading::Unresolved => "unresolved",
    }
}

pub(super) fn contrast_json(contrast: &Contrasted) -> Value {
    let lead = |lead: Lead, reading: &str| json!({ "value": lead.value, "lower": lead.lower, "upper": lead.upper, "reading": reading });
    let support = |own: Lead| lead(own, s_reading(own, contrast));
    json!({
        "methods": contrast.methods,
        "q_band": contrast.q_band,
        "least_s": contrast.least_s,
        "delta_q": contrast.q.map(|own| lead(own, q_reading(own, contrast.q_band))),
        "delta_s": support(contrast.s),
        "delta_s_recalibrated": support(contrast.s_recalibrated),
    })
}

pub(super) fn contrast(contrast: &Contrasted) -> String {
    let Contrasted { methods: [first, second], q_band, least_s, .. } = contrast;
    let show = |Lead { value, lower, upper }: Lead, decimals: usize| {
        format!("{value:+.decimals$} [{lower:+.decimals$}, {upper:+.decimals$}]")
    };
    let decimals = (2.0 - q_band.log10().floor()).clamp(3.0, 12.0) as usize;
    let q = contrast.q.map_or("none, since a method has no Q".to_owned(), |own| {
        format!("{}: {}, for a band of ±{q_band}", show(own, decimals), q_reading(own, *q_band))
    });
    let s = |own: Lead| format!("{}: {}", show(own, 3), s_reading(own, contrast));
    [
        format!("{first} minus {second}, with paired 95% intervals:"),
        format!("  ΔQ = {q}"),
        format!("  ΔS = {}, if {least_s} is the least that matters", s(contrast.s)),
        format!("  ΔS = {}, allowing for the luck of calibration", s(contrast.s_recalibrated)),
    ]
    .iter()
    .fold("\n".to_owned(), |text, own| text + &line(own))
}
