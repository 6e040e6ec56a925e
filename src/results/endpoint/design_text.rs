//! What `design` prints.

use common::diagnostic::{count, listing};
use itertools::Itertools;

use super::{part, percent, rough};
use crate::design::{Finding, Forecast, Outlook};
use crate::results::text::{BOLD, Row, line, row};

pub(crate) fn design_text(forecasts: &[Forecast]) -> String {
    [truths(forecasts), methods(forecasts), calibration(forecasts), findings(forecasts)].join("\n")
}

fn names(forecast: &Forecast) -> Row {
    let claim = match forecast.stratum {
        "" => forecast.contract.claim.clone(),
        stratum => format!("{} ({stratum})", forecast.contract.claim),
    };
    vec![forecast.object.name.clone(), claim]
}

fn truths(forecasts: &[Forecast]) -> String {
    let header = ["groups", "true", "95% interval", "false", "neither", "half radius"];
    let mut rows = vec![[row(&["object", "claim"]), row(&header)].concat()];
    for forecast in forecasts {
        let unit = &forecast.contract.coordinate.unit;
        let cells = forecast.truths.as_ref().map_or(row(&["0", "", "", "", "", ""]), |truths| {
            vec![
                truths.groups.to_string(),
                percent(truths.focal.value),
                format!("[{}, {}]", percent(truths.focal.lower), percent(truths.focal.upper)),
                percent(truths.complement),
                percent(truths.neither),
                truths.half_radius.map_or(String::new(), |radius| rough(radius, unit)),
            ]
        });
        rows.push([names(forecast), cells].concat());
    }
    let notes = row(&[
        "A perfect method would be supported as often as the claim is true.",
        "One whose region has the half radius would keep half of that support.",
    ]);
    part("How often each claim holds in the validation references", &rows, 2, &notes)
}

fn methods(forecasts: &[Forecast]) -> String {
    let header = ["object", "claim", "method", "groups", "support", "region's width"];
    let mut rows = vec![row(&header)];
    let (mut absent, mut is_rough) = (vec![], false);
    for forecast in forecasts {
        // Only a claim's first row names it.
        let mut names = names(forecast);
        for Outlook { method, expected } in &forecast.outlooks {
            let Some(expected) = expected else {
                absent.push(&method.name);
                continue;
            };
            is_rough |= expected.groups < forecast.groups_needed;
            let width =
                expected.width.map(|width| rough(width, &forecast.contract.coordinate.unit));
            let mut cells = std::mem::replace(&mut names, row(&["", ""]));
            cells.extend([method.name.clone(), expected.groups.to_string()]);
            cells.extend([percent(expected.support), width.unwrap_or("no region".into())]);
            rows.push(cells);
        }
    }
    let title = "The support that each method can expect";
    if rows.len() == 1 {
        let why = "No method has readable predictions for the validation samples yet.";
        return format!("{BOLD}{title}{BOLD:#}\n\n{}", line(why));
    }
    let mut notes = row(&["Expect less of a method that was tuned on these samples."]);
    if is_rough {
        notes.push(
            "Where the groups are too few for the level, the radius is their largest error.".into(),
        );
    }
    if !absent.is_empty() {
        let absent = listing(absent.iter().unique());
        notes.push(format!(
            "Left out where they have no readable validation predictions: {absent}."
        ));
    }
    part(title, &rows, 3, &notes)
}

fn calibration(forecasts: &[Forecast]) -> String {
    let mut rows = vec![row(&["object", "claim", "evidence", "needs", "has", "coverage at worst"])];
    for forecast in forecasts {
        let mut cells = names(forecast);
        cells.push(forecast.contract.primary().to_string());
        cells.extend([forecast.groups_needed, forecast.calibration_groups].map(|n| n.to_string()));
        cells.push(forecast.coverage_at_worst.map_or(String::new(), percent));
        rows.push(cells);
    }
    let mut notes = row(&[
        "One draw of the groups in twenty gives a method less coverage than that. More groups raise it.",
    ]);
    if forecasts.iter().any(|forecast| forecast.contract.primary().fdr().is_some()) {
        notes.push("Selection is forecast by a plain region, which tends to support less.".into());
    }
    part("Calibration groups", &rows, 3, &notes)
}

fn findings(forecasts: &[Forecast]) -> String {
    let mut lines = String::new();
    for forecast in forecasts {
        let names = names(forecast);
        for finding in forecast.findings() {
            lines +=
                &line(&format!("`{}` on {} {}", names[1], names[0], explain(finding, forecast)));
        }
    }
    if lines.is_empty() {
        return format!(
            "{BOLD}No claim looks vacuous or undecidable, and each has enough calibration groups.{BOLD:#}\n"
        );
    }
    format!("{BOLD}To reconsider{BOLD:#}\n\n{lines}")
}

fn explain(finding: Finding, forecast: &Forecast) -> String {
    let groups = count(forecast.truths.as_ref().map_or(0, |truths| truths.groups), "group");
    match finding {
        Finding::NoValidation => {
            "has no validation samples, so its support cannot be forecast.".into()
        }
        Finding::AlwaysTrue => format!(
            "looks vacuous, from {groups}: it is so nearly always true that a constant guess supports it."
        ),
        Finding::AlwaysFalse => format!(
            "looks vacuous, from {groups}: it is so rarely true that it cannot tell methods apart."
        ),
        Finding::InTheGap => format!(
            "looks undecidable, from {groups}: most truths lie in neither the focal set nor a complement."
        ),
        Finding::TooWide => {
            let focal =
                forecast.contract.resolved_sets().focal.show(&forecast.contract.coordinate.unit);
            format!(
                "looks undecidable: no method has a region that fits in its focal set, {focal}."
            )
        }
        Finding::TooFewGroups => format!(
            "can get no support until it has {}.",
            count(forecast.groups_needed - forecast.calibration_groups, "more calibration group")
        ),
    }
}
