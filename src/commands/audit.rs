//! `claimc audit`: joins the evaluation references to verdicts that stand already.

use common::diagnostic::Diagnostics;

use super::run::Rankings;
use crate::folder::{Folder, VERDICTS, Way};
use crate::output::{Ranked, Target, Writer, audit_files, check_sealed_verdicts};
use crate::session::{Log, References, Sealed};
use crate::study::Role;
use crate::trial::failed_guarantees;

pub(crate) fn audit(
    target: Target,
    with_metrics: bool,
    log: &Log,
) -> Result<Rankings, Diagnostics> {
    let folder = Folder::open_calibrated(target.out, &audit_files(with_metrics))?;
    folder.require("verdict", VERDICTS)?;
    let sealed = Sealed::open(target.study, target.out, References::Open, log)?;
    let session = &sealed.session;
    let mut measured = session.measure_roles(&[Role::Evaluation])?;
    for (subject, tables) in session.study.subjects.iter().zip(&mut measured) {
        sealed.restore(subject, tables)?;
        session.check_same_reference(subject, tables)?;
    }

    session.refuse_spoilt()?;
    let ranked = Ranked::new(&session.study, &measured);
    check_sealed_verdicts(&folder, &ranked.trials())?;
    log.warn(failed_guarantees(&session.study, &ranked.audited));
    let mut writer = Writer::new(folder, session, &sealed.lock, target, Way::Staged);
    writer.audit(&ranked, with_metrics)?;
    Ok(Rankings::new(writer.commit()?, ranked))
}
