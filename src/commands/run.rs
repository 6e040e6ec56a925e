//! `claimc run`: all three stages in one pass over the data.

use common::diagnostic::Diagnostics;
use itertools::Itertools;
use lang::contract::Object;

use crate::document::{Document, Report};
use crate::folder::{Folder, VERDICTS, Way};
use crate::output::{CALIBRATION_FILES, Ranked, Target, Writer, audit_files};
use crate::ranking::Leaderboard;
use crate::results::Conditions;
use crate::session::{Cluster, Log, Session};
use crate::study::Role;
use crate::{results, trial};

/// `with_metrics` also writes the benchmark's own metrics. A `cluster` may do the reading.
pub fn run(
    target: Target,
    with_metrics: bool,
    cluster: Option<&dyn Cluster>,
    log: &Log,
) -> Result<Rankings, Diagnostics> {
    let (mut session, lock) = Session::open(target.study, Some(target.out), log)?;
    session.check_headers()?;
    let names = [&CALIBRATION_FILES[..], &[VERDICTS], &audit_files(with_metrics)].concat();
    let folder = Folder::open(target.out, &names)?;
    if let Some(cluster) = cluster {
        session.gather(cluster)?;
    }
    let measured = session.measure_roles(&Role::JUDGED)?;
    session.check_measured(&measured)?;

    let ranked = Ranked::new(&session.study, &measured);
    let trials = ranked.trials();
    log.warn(trial::shifts(&trials));
    log.warn(trial::failed_guarantees(&session.study, &ranked.audited));
    let mut writer = Writer::new(folder, &session, &lock, target, Way::OnePass);
    writer.calibration(&measured, &trials)?;
    writer.verdicts(&trials)?;
    writer.audit(&ranked, with_metrics)?;
    Ok(Rankings::new(writer.commit()?, ranked))
}

pub struct Rankings {
    conditions: Conditions,
    leaderboards: Vec<Leaderboard>,
    objects: Vec<Object>,
}

impl Rankings {
    pub(super) fn new(conditions: Conditions, ranked: Ranked) -> Self {
        let objects = ranked.study.objects().into_iter().cloned().collect();
        Self { conditions, leaderboards: ranked.leaderboards, objects }
    }
}

impl Report for Rankings {
    fn document(&self) -> Document {
        self.conditions
            .document()
            .then(results::summary(&self.leaderboards, &self.objects.iter().collect_vec()))
    }
}
