//! `robustness.json`, and its summary. Each key is spelt out, since none may ever change.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::shares::Shares;
use super::{Effect, Factor, Tested, Variant};
use crate::analysis::Finding;
use crate::analysis::recompute::{outcome_columns, paragraph};
use crate::controls::Rate;
use crate::ranking::Comparison;
use crate::results::text::{Row, row, table};

pub(super) fn finding(all: &[Tested], missing: &[String]) -> Finding {
    let records = all.iter().filter(|own| own.is_record).collect_vec();
    let is_disjoint = |own: &&Tested| own.declared.comparison == Comparison::Disjoint;
    let disjoint = records.iter().copied().filter(is_disjoint).collect_vec();
    let document = json!({
        "missing": missing,
        "all_records": pooled_json(&records),
        "disjoint_records": pooled_json(&disjoint),
        "leaderboards": all.iter().map(tested_json).collect::<Value>(),
    });
    let parts = [
        by_factor(&records, &disjoint),
        by_leaderboard(all),
        paragraph(assumption(&records)),
        paragraph(missing),
        paragraph(conclusion(all)),
    ];
    Finding { document, text: parts.iter().filter(|part| !part.is_empty()).join("\n") }
}

fn factors(records: &[&Tested]) -> Vec<Factor> {
    let variants = records.iter().flat_map(|record| &record.variants);
    variants.map(|variant| variant.factor).sorted().dedup().collect()
}

/// Null without a variant.
fn pooled_json(records: &[&Tested]) -> Value {
    let Some(overall) = Shares::of(records, None) else { return Value::Null };
    let of_factor = |factor: Factor| {
        Some((factor.name().to_owned(), Shares::of(records, Some(factor))?.json()))
    };
    let factors: Map<_, _> = factors(records).into_iter().filter_map(of_factor).collect();
    json!({ "overall": overall.json(), "factors": factors })
}

fn tested_json(tested: &Tested) -> Value {
    let variant = |own: &Variant| {
        own.picks.added_to(json!({ "factor": own.factor.name(), "variant": own.name }))
    };
    let mut object =
        tested.declared.added_to(json!({ "name": tested.name, "record": tested.is_record }));
    object["overturned_by"] = json!(tested.factors_with(Effect::Overturned));
    object["changed_by"] = json!(tested.factors_with(Effect::Changed));
    object["shares"] = pooled_json(&[tested]);
    object["variants"] = tested.variants.iter().map(variant).collect();
    object
}

fn by_factor(records: &[&Tested], disjoint: &[&Tested]) -> String {
    let mut lines = vec![];
    for factor in factors(records) {
        lines.push((row(&[factor.name()]), Shares::of(records, Some(factor))));
    }
    lines.push((row(&["all"]), Shares::of(records, None)));
    if records.len() > 1 {
        lines.push((row(&["disjoint records"]), Shares::of(disjoint, None)));
    }
    shares_table(&["factor"], lines)
}

/// A lone record has been shown by its factors.
fn by_leaderboard<'a>(all: &'a [Tested]) -> String {
    if matches!(all, [only] if only.is_record) {
        return String::new();
    }
    let line = |own: &'a Tested| {
        let name =
            if own.is_record { own.name.clone() } else { format!("{} (headline)", own.name) };
        (row(&[&name, own.declared.comparison.name()]), Shares::of(&[own], None))
    };
    shares_table(&["record", "as declared"], all.iter().map(line).collect())
}

fn shares_table(labels: &[&str], lines: Vec<(Row, Option<Shares>)>) -> String {
    let lines = lines.into_iter().filter_map(|(label, own)| Some((label, own?))).collect_vec();
    if lines.is_empty() {
        return String::new();
    }
    let outcomes = outcome_columns(|outcome| lines.iter().any(|(_, own)| own.with(outcome).0 > 0));
    let names = outcomes.iter().map(|outcome| outcome.name()).collect_vec();
    let mut rows = vec![row(&[labels, &["variants"], &names, &["kept", "95% interval"]].concat())];
    for (mut cells, shares) in lines {
        cells.push(shares.variants().to_string());
        cells.extend(outcomes.iter().map(|&outcome| shares.with(outcome).0.to_string()));
        let (_, Rate { value, lower, upper }) = shares.kept();
        cells.extend([format!("{value:.2}"), format!("[{lower:.2}, {upper:.2}]")]);
        rows.push(cells);
    }
    table(&rows, labels.len())
}

fn assumption(records: &[&Tested]) -> Vec<&'static str> {
    let mut lines = vec![
        "`kept` is the share of variants with their record's own outcome.",
        "Within a record, intervals count variants as independent, so they are too narrow.",
        "Across records, each record weighs the same and counts as one independent case.",
    ];
    lines.truncate([0, 2, 3][records.len().min(2)]);
    lines
}

fn conclusion(all: &[Tested]) -> Vec<String> {
    let mut lines = all.iter().filter_map(overturning).collect_vec();
    let changed = all.iter().flat_map(|own| own.variants_with(Effect::Changed)).collect_vec();
    if lines.is_empty() && all.iter().any(|own| !own.variants.is_empty()) {
        lines.push("No factor turns a disjoint finding into a match, or the reverse.".to_owned());
    }
    if !changed.is_empty() {
        let factors = changed.iter().map(|own| own.factor).sorted().dedup().map(Factor::name);
        lines.push(format!(
            "A finding is unsettled, or an open one settled, in {}: by {}.",
            count(changed.len(), "variant"),
            listing(factors)
        ));
    }
    lines
}

fn overturning(tested: &Tested) -> Option<String> {
    let variants = tested.variants_with(Effect::Overturned).collect_vec();
    let (before, after) = (tested.declared.comparison, variants.first()?.picks.comparison);
    let causes = variants.chunk_by(|a, b| a.factor == b.factor).map(|own| {
        format!("{} ({})", own[0].factor.name(), own.iter().map(|own| &own.name).join("; "))
    });
    let (name, before, after) = (&tested.name, before.name(), after.name());
    Some(format!("`{name}` turns from {before} to {after} by {}.", listing(causes)))
}
