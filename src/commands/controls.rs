//! `claimc controls`: opens the files that the controls are made from, and records what they find.

use common::diagnostic::{Diagnostic, Diagnostics};
use itertools::Itertools;

use crate::controls::{
    CASES, OracleTests, ReferencePool, StandInRows, board_controls, perturbed_spreads,
};
use crate::folder::{Folder, Way};
use crate::output::{Ranked, RolesRead, Target, Writer};
use crate::results::ControlsFile;
use crate::session::{Log, Progress, Session, SubjectFiles};
use crate::study::{Role, Subject};

pub(crate) fn controls(target: Target, log: &Log) -> Result<ControlsFile, Diagnostics> {
    let (session, lock) = Session::open(target.study, Some(target.out), log)?;
    if let Some(why) = session.study.subjects.iter().find_map(Subject::why_not_synthesised) {
        let fault = Diagnostic::error("no-controls", "this study cannot have controls").note(why);
        return Err(fault
            .help("`claimc run` still shows what a constant guess would support")
            .into());
    }
    session.check_headers()?;
    let folder = Folder::open(target.out, &["controls.json"])?;
    let measured = session.measure_roles(&Role::JUDGED)?;
    session.check_measured(&measured)?;
    let (study, ranked) = (&session.study, Ranked::new(&session.study, &measured));

    let files = study.subjects.iter().map(SubjectFiles::without_runs).collect_vec();
    let pools = files.iter().map(|files| {
        let pool = ReferencePool::gather(files.subject, files.reference(), files.inputs());
        pool.map_err(|bad| files.explain(bad))
    });
    let pools: Vec<_> = pools.try_collect()?;
    let (progress, mut oracle) = (log.progress, OracleTests::default());
    for files in &files {
        let Subject { id, object, .. } = files.subject;
        progress.start(&format!("{}, oracle", object.name), CASES * object.applicable().count());
        oracle.add(&pools, *id, || progress.advance(CASES)).map_err(|bad| files.explain(bad))?;
    }
    let stand_ins = files.iter().zip(&pools).map(|(files, pool)| stand_ins(files, pool, progress));
    let stand_ins: Vec<_> = stand_ins.try_collect()?;
    let boards =
        board_controls(study, &measured, &ranked.audited, &ranked.leaderboards, &stand_ins);
    let native = perturbed_spreads(study, &measured, &ranked.audited);

    let roles = RolesRead { references: &Role::ALL, artifacts: &Role::JUDGED };
    let mut writer = Writer::new(folder, &session, &lock, target, Way::Staged);
    let file = ControlsFile::new(&lock.registration, writer.accepted(), oracle, boards, native);
    writer.annex("controls", roles, &ranked, &file)?;
    writer.commit()?;
    Ok(file)
}

fn stand_ins(
    files: &SubjectFiles,
    pool: &ReferencePool,
    progress: &dyn Progress,
) -> Result<StandInRows, Diagnostic> {
    let subject = files.subject;
    let samples: usize = Role::JUDGED.iter().map(|&role| subject.samples.of(role).len()).sum();
    progress.start(&format!("{}, corruptions", subject.object.name), samples * subject.runs.len());
    let mut corrupted = vec![];
    for run in &subject.runs {
        let tables = pool.corrupt(SubjectFiles::open(subject, [run])?.source(0));
        corrupted.push(tables.map_err(|bad| files.explain(bad))?);
        progress.advance(samples);
    }
    pool.stand_ins(corrupted).map_err(|bad| files.explain(bad))
}
