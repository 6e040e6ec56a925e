//! `claimc analyze`: takes a judged study through each analysis.

mod analyses;

use analyses::{Analysed, AnalysisResult};
use common::diagnostic::Diagnostics;
use itertools::Itertools;
use serde::Serialize;

use crate::analysis::JudgedStudy;
use crate::document::{Document, Part, Report};
use crate::folder::{Folder, Way};
use crate::output::{Ranked, RolesRead, Target, Writer};
use crate::protocol::Registration;
use crate::results::{Conditions, FORMAT};
use crate::session::{Log, Session};
use crate::study::Role;

type Analyse = fn(&Session, &JudgedStudy) -> Analysed;

const WITH_VALIDATION: &[Role] = &[Role::Validation, Role::Calibration, Role::Evaluation];

/// Each analysis with its name, and the roles that it reads of the references and of the artifacts.
pub(crate) const ANALYSES: [(&str, Analyse, [&[Role]; 2]); 4] = [
    ("robustness", analyses::robustness, [WITH_VALIDATION, &Role::JUDGED]),
    ("mechanism", analyses::mechanism, [WITH_VALIDATION; 2]),
    ("interventions", analyses::interventions, [&Role::JUDGED; 2]),
    ("prediction", analyses::prediction, [WITH_VALIDATION; 2]),
];

/// The analyses that were run, each with its name.
pub(crate) struct Analyses {
    conditions: Conditions,
    results: Vec<(&'static str, AnalysisResult)>,
}

/// `NAME.json`.
#[derive(Serialize)]
struct AnalysisFile<'a> {
    format: u32,
    registration: &'a Registration,
    #[serde(flatten)]
    result: &'a AnalysisResult,
}

/// Writes `NAME.json` for each analysis in `only`, or for all if that is empty.
pub(crate) fn analyze(target: Target, only: &[String], log: &Log) -> Result<Analyses, Diagnostics> {
    let is_wanted = |name: &str| only.is_empty() || only.iter().any(|wanted| wanted == name);
    let wanted = ANALYSES.into_iter().filter(|(name, ..)| is_wanted(name)).collect_vec();
    let files = wanted.iter().map(|(name, ..)| format!("{name}.json")).collect_vec();
    let (session, lock) = Session::open(target.study, Some(target.out), log)?;
    session.check_headers()?;
    let folder = Folder::open(target.out, &files.iter().map(String::as_str).collect_vec())?;
    let measured = session.measure_roles(&Role::JUDGED)?;
    session.check_measured(&measured)?;
    let ranked = Ranked::new(&session.study, &measured);

    let judged = JudgedStudy::new(&session.study, &measured, &ranked.leaderboards);
    let mut writer = Writer::new(folder, &session, &lock, target, Way::Staged);
    let mut results = vec![];
    for (name, analyse, [references, artifacts]) in wanted {
        let (registration, result) = (&lock.registration, analyse(&session, &judged)?);
        let file = AnalysisFile { format: FORMAT, registration, result: &result };
        writer.annex(name, RolesRead { references, artifacts }, &ranked, &file)?;
        results.push((name, result));
    }
    Ok(Analyses { conditions: writer.commit()?, results })
}

impl Report for Analyses {
    fn document(&self) -> Document {
        let mut document = self.conditions.document();
        for (name, result) in &self.results {
            document.add(Part::heading(format!("Analysis `{name}`")));
            document = document.then(result.document());
        }
        document
    }
}
