//! `claimc calibrate`: seals the radii. No evaluation value is read.

use common::diagnostic::Diagnostics;
use itertools::Itertools;

use crate::document::{Document, Report};
use crate::folder::{Folder, Way};
use crate::output::{CALIBRATION_FILES, Target, Writer};
use crate::results;
use crate::session::{Log, Session};
use crate::study::Role;
use crate::trial::judge_all;

pub(crate) fn calibrate(target: Target, log: &Log) -> Result<Document, Diagnostics> {
    let (mut session, lock) = Session::open(target.study, Some(target.out), log)?;
    session.check_headers()?;
    // What follows cannot read a sample that it does not know of.
    for subject in &mut session.study.subjects {
        subject.samples.forget_evaluation();
    }
    let folder = Folder::open(target.out, &CALIBRATION_FILES)?;
    let measured = session.measure_roles(&[Role::Calibration])?;
    session.check_measured(&measured)?;

    let trials = judge_all(&session.study, &measured);
    let trials = trials.iter().collect_vec();
    let mut writer = Writer::new(folder, &session, &lock, target, Way::Staged);
    writer.calibration(&measured, &trials)?;
    Ok(writer.commit()?.document().then(results::radii(&trials)))
}
