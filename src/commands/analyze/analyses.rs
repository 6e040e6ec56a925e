//! Measures what each analysis needs beyond the rows of a run, and calls it.

use common::diagnostic::Diagnostic;
use engine::{Measured, MeasurementTable};
use itertools::Itertools;
use lang::plan::{Footprint, Plan};
use serde::Serialize;

use crate::analysis::interventions::{self, Interventions, Manipulator};
use crate::analysis::mechanism::{self, Mechanism};
use crate::analysis::prediction::{self, HeldOutPrediction};
use crate::analysis::robustness::{self, Robustness};
use crate::analysis::{ExtraMeasurements, JudgedStudy, Locality};
use crate::document::{Document, Report};
use crate::session::{Request, Session, SubjectFiles};
use crate::study::{Role, Run, Subject};

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum AnalysisResult {
    Robustness(Box<Robustness>),
    Mechanism(Mechanism),
    Interventions(Interventions),
    Prediction(HeldOutPrediction),
}

impl Report for AnalysisResult {
    fn document(&self) -> Document {
        match self {
            Self::Robustness(result) => result.document(),
            Self::Mechanism(result) => result.document(),
            Self::Interventions(result) => result.document(),
            Self::Prediction(result) => result.document(),
        }
    }
}

pub(super) type Analysed = Result<AnalysisResult, Diagnostic>;

pub(super) fn robustness(session: &Session, judged: &JudgedStudy) -> Analysed {
    let tables = judged.study.subjects.iter().map(|subject| validation(session, subject, &[]));
    let truths: Vec<_> = tables.map_ok(|tables| tables.reference).try_collect()?;
    Ok(AnalysisResult::Robustness(robustness::analyse(judged, &truths).into()))
}

pub(super) fn mechanism(session: &Session, judged: &JudgedStudy) -> Analysed {
    Ok(AnalysisResult::Mechanism(mechanism::analyse(judged, &extras(session, Role::Evaluation)?)))
}

pub(super) fn interventions(session: &Session, judged: &JudgedStudy) -> Analysed {
    let missing =
        judged.study.subjects.iter().filter_map(Subject::why_not_synthesised).collect_vec();
    if !missing.is_empty() {
        return Ok(AnalysisResult::Interventions(Interventions { experiments: None, missing }));
    }
    let (progress, mut manipulated) = (session.log.progress, vec![]);
    for subject in &judged.study.subjects {
        let files = SubjectFiles::open(subject, &subject.runs)?;
        let manipulator = Manipulator::new(judged, subject, files.reference(), files.inputs());
        let (originals, samples) = (manipulator.originals(), manipulator.samples.len());
        progress.start(&subject.object.name, originals.len() * samples);
        for original in originals {
            let trials = manipulator.manipulate(original, &files.source(original.trial.run.id));
            manipulated.extend(trials.map_err(|bad| files.explain(bad))?);
            progress.advance(samples);
        }
    }
    Ok(AnalysisResult::Interventions(interventions::analyse(judged, &manipulated)))
}

pub(super) fn prediction(session: &Session, judged: &JudgedStudy) -> Analysed {
    Ok(AnalysisResult::Prediction(match prediction::ruled_out(judged) {
        Some(result) => result,
        None => prediction::analyse(judged, &extras(session, Role::Validation)?),
    }))
}

/// For each subject: the validation role, and where the errors lie on the samples of `role`.
fn extras(session: &Session, role: Role) -> Result<Vec<ExtraMeasurements>, Diagnostic> {
    let measure = |subject: &Subject| {
        let validation = validation(session, subject, &subject.runs)?;
        Ok(ExtraMeasurements { validation, localities: localities(session, subject, role)? })
    };
    session.study.subjects.iter().map(measure).collect()
}

/// The validation role, with each sample's accuracy.
fn validation(session: &Session, subject: &Subject, runs: &[Run]) -> Result<Measured, Diagnostic> {
    let files = SubjectFiles::open(subject, runs)?;
    session.measure(Request {
        accuracy_of: Some(Role::Validation),
        ..Request::of_roles(&files, &[Role::Validation])
    })
}

/// How much of the error lies in a claim's footprint: by run, and then by applicable contract. It
/// is absent where none of the samples of `role` is valid and has any error, or where the
/// grid alone does not decide the footprint.
fn localities(
    session: &Session,
    subject: &Subject,
    role: Role,
) -> Result<Vec<Vec<Option<Locality>>>, Diagnostic> {
    let object = &subject.object;
    if !object.has_fixed_cells() {
        return Ok(subject
            .runs
            .iter()
            .map(|_| object.applicable().map(|_| None).collect())
            .collect());
    }
    let samples =
        subject.samples.unshifted(role).iter().map(|sample| sample.position).collect_vec();
    let footprints =
        object.applicable().map(|contract| Footprint::of(&object.schema, contract)).collect_vec();
    let (plan, files) =
        (Plan::of_error_shares(object, &footprints), SubjectFiles::open(subject, &subject.runs)?);
    let tables = session
        .measure(Request { plan: Some(&plan), ..Request::of_positions(&files, &samples) })?
        .artifacts;

    let cell_shares = footprints.iter().map(Footprint::cell_share).collect_vec();
    let locality = |table: &MeasurementTable, claim: usize| {
        let (coordinates, shares) = (table.column(claim), table.column(footprints.len() + claim));
        let valid = samples.iter().filter(|&&sample| coordinates.get(sample).is_ok());
        let shares = valid.filter_map(|&sample| shares.get(sample).ok()).collect_vec();
        let error_share = shares.iter().sum::<f64>() / shares.len() as f64;
        (!shares.is_empty()).then_some(Locality { error_share, cell_share: cell_shares[claim] })
    };
    let of_run = |table| (0..footprints.len()).map(|claim| locality(table, claim)).collect();
    Ok(tables.iter().map(of_run).collect())
}
