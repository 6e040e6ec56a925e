//! `claimc analyze`: takes a judged study through each analysis.

mod interventions;
mod locality;
mod mechanism;
mod prediction;
mod robustness;
mod validation;

use common::diagnostic::{Diagnostics, Reported};
use itertools::Itertools;
use serde_json::json;

use super::opening::{self, Prepared};
use super::record::{Record, Roles};
use super::results::Results;
use super::{Request, Workshop, measuring};
use crate::analysis::{Finding, Judged};
use crate::document::Report;
use crate::folder::{Folder, Way};
use crate::ranking::scopes;
use crate::results::text::BOLD;
use crate::results::{self};
use crate::study::Role;

type Analyse = fn(&Judged, &Workshop, &mut Diagnostics) -> Result<Finding, Reported>;

/// Each with its name, and the roles that it reads.
const ANALYSES: [(&str, Analyse, Roles); 4] = [
    ("robustness", robustness::analyse, robustness::READS),
    ("mechanism", mechanism::analyse, mechanism::READS),
    ("interventions", interventions::analyse, interventions::READS),
    ("prediction", prediction::analyse, prediction::READS),
];

pub(crate) fn names() -> [&'static str; 4] {
    ANALYSES.map(|(name, ..)| name)
}

/// Writes `NAME.json` for each analysis in `only`, or for all if that is empty.
pub(crate) fn analyze(
    request: &Request,
    only: &[String],
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|own| own == name);
    let wanted = ANALYSES.into_iter().filter(|(name, ..)| is_wanted(name)).collect_vec();
    let files = wanted.iter().map(|(name, ..)| format!("{name}.json")).collect_vec();
    let Prepared { study, lock, workshop } =
        opening::prepare(request.study, Some(request.out), None, request.progress, diagnostics)?;
    opening::check_headers(&study, diagnostics)?;
    let folder = Folder::open(request.out, &files.iter().map(String::as_str).collect_vec());
    let folder = diagnostics.keep(folder)?;
    let measured = measuring::measure_all(&study, &Role::JUDGED, &workshop, diagnostics)?;
    measuring::check_read(&study, &measured, diagnostics)?;
    let results = diagnostics.keep(Results::new(&study, &measured, false))?;

    let boards = scopes(&study).into_iter().zip(&results.leaderboards);
    let boards = boards.filter(|(scope, _)| scope.is_primary()).collect();
    let judged = Judged { study: &study, measured: &measured, audited: &results.audited, boards };
    let mut record = Record::new(folder, &study, &lock, request, Way::Staged);
    let mut summary = lock.registration.document().to_terminal();
    for (name, analyse, roles) in wanted {
        let Finding { mut document, text } = analyse(&judged, &workshop, diagnostics)?;
        let mut whole = json!({ "format": results::FORMAT, "registration": lock.registration });
        if let (Some(whole), Some(own)) = (whole.as_object_mut(), document.as_object_mut()) {
            whole.append(own);
        }
        diagnostics.keep(record.annex(name, roles, &results, &whole))?;
        summary += &format!("\n{BOLD}Analysis `{name}`{BOLD:#}\n\n{text}");
    }
    record.commit(diagnostics)?;
    Ok(summary)
}
