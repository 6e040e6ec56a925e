//! `mechanism.json`, and its summary. Each key is spelt out, since none may ever change.

use itertools::Itertools;
use serde_json::{Value, json};
use statrs::statistics::Statistics;

use super::account::{Account, Loss};
use super::parts::{Margin, Parts};
use super::strata::{Recomputation, STRATA, Sorted};
use crate::analysis::Finding;
use crate::analysis::recompute::{outcome_columns, paragraph};
use crate::ranking::Comparison;
use crate::results::text::{line, row, table};

pub(super) fn finding(
    margins: &[Margin],
    sorted: Option<&Sorted>,
    accounts: &[Account],
    missing: &[String],
) -> Finding {
    let document = json!({
        "missing": missing,
        "margins": margins.iter().map(margin_json).collect::<Value>(),
        "strata": sorted.map(sorted_json),
        "accounts": accounts.iter().map(account_json).collect::<Value>(),
    });
    let parts = [
        by_method(margins),
        sorted.map(by_stratum).unwrap_or_default(),
        paragraph(missing),
        paragraph(accounts.iter().flat_map(sentences)),
    ];
    Finding { document, text: parts.iter().filter(|part| !part.is_empty()).join("\n") }
}

fn margin_json(margin: &Margin) -> Value {
    let unit = &margin.contract.coordinate.unit;
    json!({
        "object": margin.subject.object.name,
        "claim": margin.contract.claim,
        "method": margin.method,
        "unit": (!unit.is_plain()).then(|| unit.to_string()),
        "scale": margin.scale,
        "clearance": margin.parts.map(|own| own.clearance),
        "directed_error": margin.parts.map(|own| own.directed_error),
        "half_width": margin.parts.map(|own| own.half_width),
        "error_share": margin.locality.map(|own| own.error_share),
        "cell_share": margin.locality.map(|own| own.cell_share),
    })
}

fn count(sorted: &Sorted, stratum: &str, outcome: Comparison) -> usize {
    let is_counted =
        |own: &&Recomputation| own.stratum == stratum && own.picks.comparison == outcome;
    sorted.recomputations.iter().filter(is_counted).count()
}

fn sorted_json(sorted: &Sorted) -> Value {
    let recomputation = |own: &Recomputation| {
        let [budget, level, view] = &own.variant;
        own.picks.added_to(json!({
            "record": own.record,
            "budget": budget,
            "level": level,
            "view": view,
            "geometry": own.geometry,
            "stratum": own.stratum,
        }))
    };
    let mut object = json!({ "cutoffs": sorted.cutoffs });
    for stratum in STRATA {
        let counts =
            Comparison::ALL.map(|outcome| (outcome.name(), count(sorted, stratum, outcome)));
        object[stratum] = Value::from_iter(counts);
    }
    object["recomputations"] = sorted.recomputations.iter().map(recomputation).collect();
    object
}

fn account_json(account: &Account) -> Value {
    let loss = |Loss { rival, by_width, by_estimates }: &Loss| json!({ "rival": rival, "by_width": by_width, "by_estimates": by_estimates });
    json!({
        "leaderboard": account.leaderboard,
        "most_accurate": account.most_accurate,
        "loss": account.loss.as_ref().map(loss),
        "sentence": sentences(account).join(" "),
    })
}

/// A small study is shown by contract, and a larger one as a mean over its contracts.
fn by_method(margins: &[Margin]) -> String {
    const MOST_ROWS: usize = 24;
    let claim = |own: &Margin| match margins.len() {
        ..=MOST_ROWS => format!("{} on {}", own.contract.claim, own.subject.object.name),
        _ => "all".to_owned(),
    };
    let header = [
        "claim",
        "method",
        "clearance",
        "directed error",
        "half-width",
        "error inside",
        "cells inside",
    ];
    let mut rows = vec![row(&header)];
    for (name, method) in margins.iter().map(|own| (claim(own), own.method)).unique() {
        let own = margins.iter().filter(|own| own.method == method && claim(own) == name);
        let parts =
            Parts::mean(own.clone().filter_map(|own| Some(own.parts?.in_units_of(own.scale?))));
        let parts = parts.map(|own| [own.clearance, own.directed_error, own.half_width]);
        let localities = own.filter_map(|own| own.locality).collect_vec();
        let shares = [
            localities.iter().map(|own| own.error_share).mean(),
            localities.iter().map(|own| own.cell_share).mean(),
        ];
        let mut cells = row(&[&name, method]);
        cells
            .extend((0..3).map(|part| parts.map_or("-".into(), |own| format!("{:.3}", own[part]))));
        cells.extend(
            shares
                .map(|own| if own.is_nan() { "-".into() } else { format!("{:.1}%", 100.0 * own) }),
        );
        rows.push(cells);
    }
    table(&rows, 2)
        + &line("The parts of the margin are in standard deviations of the calibration truths.")
}

fn by_stratum(sorted: &Sorted) -> String {
    let outcomes =
        outcome_columns(|own| STRATA.iter().any(|stratum| count(sorted, stratum, own) > 0));
    let names = outcomes.iter().map(|outcome| outcome.name()).collect_vec();
    let mut rows = vec![row(&[&["geometry"], &names[..]].concat())];
    for stratum in STRATA {
        let counts = outcomes.iter().map(|&outcome| count(sorted, stratum, outcome).to_string());
        rows.push([stratum.to_owned()].into_iter().chain(counts).collect());
    }
    table(&rows, 1)
        + &line("Recomputations of one record share their data, so these counts only describe.")
}

fn sentences(Account { leaderboard, most_accurate, loss }: &Account) -> Vec<String> {
    let start = format!("On `{leaderboard}` the most accurate method, {most_accurate},");
    let Some(Loss { rival, by_width, by_estimates }) = loss else {
        return vec![format!("{start} is not clearly behind any other in support.")];
    };
    let cause = match by_width >= by_estimates {
        true => "its errors in the claimed quantities are larger, so its regions are wider",
        false => "its estimates lean towards the boundaries, or past them",
    };
    vec![
        format!("{start} lost support mainly because {cause}."),
        format!(
            "Of {rival}'s lead of {:.3} in S, the radii account for {by_width:+.3} \
             and the estimates for {by_estimates:+.3}.",
            by_width + by_estimates
        ),
    ]
}
