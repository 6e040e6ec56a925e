//! `claimc verdict`: judges the evaluation samples from the seal. No reference is opened.

use common::diagnostic::Diagnostics;
use itertools::Itertools;

use crate::document::{Document, Report};
use crate::folder::{Folder, VERDICTS, Way};
use crate::output::{Target, Writer};
use crate::session::{Log, References, Request, Sealed, SubjectFiles};
use crate::study::Role;
use crate::{results, trial};

pub(crate) fn verdict(target: Target, log: &Log) -> Result<Document, Diagnostics> {
    let folder = Folder::open_calibrated(target.out, &[VERDICTS])?;
    let sealed = Sealed::open(target.study, target.out, References::Closed { inputs: true }, log)?;
    let session = &sealed.session;
    session.check_headers()?;
    let mut measured = vec![];
    for subject in &session.study.subjects {
        let files = SubjectFiles::open(subject, &subject.runs)?;
        let samples = subject.samples.positions(Role::Evaluation);
        let mut tables = session.measure_and_warn(Request::of_estimates(&files, &samples))?;
        log.flush(&session.study.accepted);
        sealed.restore(subject, &mut tables)?;
        session.check_same_artifacts(&files, &tables)?;
        measured.push(tables);
    }

    session.refuse_spoilt()?;
    let trials = trial::judge_all(&session.study, &measured);
    let trials = trials.iter().collect_vec();
    log.warn(trial::shifts(&trials));
    let mut writer = Writer::new(folder, session, &sealed.lock, target, Way::Staged);
    writer.verdicts(&trials)?;
    Ok(writer.commit()?.document().then(results::verdict_counts(&trials)))
}
