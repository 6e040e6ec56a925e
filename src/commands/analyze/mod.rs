//! `claimc analyze`: takes a judged study through each analysis.

mod interventions;
mod prediction;
mod validation;

use common::diagnostic::{Diagnostic, Diagnostics};
use itertools::Itertools;
use serde_json::json;

use crate::analysis::mechanism::{self, Extras};
use crate::analysis::{Finding, Judged, robustness};
use crate::document::Report;
use crate::folder::{Folder, Way};
use crate::output::{Ranked, RolesRead, Target, Writer};
use crate::ranking::scopes;
use crate::results;
use crate::results::text::BOLD;
use crate::session::{Log, Session};
use crate::study::Role;

type Analyse = fn(&Session, &Judged) -> Result<Finding, Diagnostic>;

const WITH_VALIDATION: &[Role] = &[Role::Validation, Role::Calibration, Role::Evaluation];

/// Each with its name, and the roles that it reads of the references and of the artifacts.
pub(crate) const ANALYSES: [(&str, Analyse, [&[Role]; 2]); 4] = [
    ("robustness", analyse_robustness, [WITH_VALIDATION, &Role::JUDGED]),
    ("mechanism", analyse_mechanism, [WITH_VALIDATION; 2]),
    ("interventions", interventions::analyse, [&Role::JUDGED; 2]),
    ("prediction", prediction::analyse, [WITH_VALIDATION; 2]),
];

/// Writes `NAME.json` for each analysis in `only`, or for all if that is empty.
pub(crate) fn analyze(target: Target, only: &[String], log: &Log) -> Result<String, Diagnostics> {
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|wanted| wanted == name);
    let wanted = ANALYSES.into_iter().filter(|(name, ..)| is_wanted(name)).collect_vec();
    let files = wanted.iter().map(|(name, ..)| format!("{name}.json")).collect_vec();
    let (session, lock) = Session::open(target.study, Some(target.out), log)?;
    session.check_headers()?;
    let folder = Folder::open(target.out, &files.iter().map(String::as_str).collect_vec())?;
    let measured = session.measure_roles(&Role::JUDGED)?;
    session.check_read(&measured)?;
    let (study, ranked) = (&session.study, Ranked::new(&session.study, &measured));

    let boards = scopes(study).into_iter().zip(&ranked.leaderboards);
    let boards = boards.filter(|(scope, _)| scope.is_primary()).collect();
    let judged = Judged { study, measured: &measured, audited: &ranked.audited, boards };
    let mut writer = Writer::new(folder, &session, &lock, target, Way::Staged);
    let mut texts = vec![lock.registration.document().to_terminal()];
    for (name, analyse, [references, artifacts]) in wanted {
        let Finding { mut document, text } = analyse(&session, &judged)?;
        let mut whole = json!({ "format": results::FORMAT, "registration": lock.registration });
        if let (Some(whole), Some(found)) = (whole.as_object_mut(), document.as_object_mut()) {
            whole.append(found);
        }
        writer.annex(name, RolesRead { references, artifacts }, &ranked, &whole)?;
        texts.push(format!("{BOLD}Analysis `{name}`{BOLD:#}\n\n{text}"));
    }
    writer.commit()?;
    Ok(texts.join("\n"))
}

/// A boundary is moved by the spread of the validation truths.
fn analyse_robustness(session: &Session, judged: &Judged) -> Result<Finding, Diagnostic> {
    let tables =
        judged.study.subjects.iter().map(|subject| validation::measure(session, subject, &[]));
    let truths: Vec<_> = tables.map_ok(|tables| tables.reference).try_collect()?;
    Ok(robustness::analyse(judged, &truths))
}

fn analyse_mechanism(session: &Session, judged: &Judged) -> Result<Finding, Diagnostic> {
    let mut extras = vec![];
    for subject in &judged.study.subjects {
        extras.push(Extras {
            validation: validation::measure(session, subject, &subject.runs)?,
            localities: validation::error_shares(session, subject, Role::Evaluation)?,
        });
    }
    Ok(mechanism::analyse(judged, &extras))
}
