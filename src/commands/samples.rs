//! What a program can ask of a study without running it.

use std::path::Path;

use common::diagnostic::Diagnostics;
use itertools::Itertools;

use crate::api::Contracts;
use crate::session::{Log, Session};
use crate::study::{Role, Study};

/// A sample's object, id, position, role and group.
pub type ListedSample = (String, String, usize, &'static str, String);

/// The study's warnings are left for other commands to give.
pub fn samples(study: &Path) -> Result<Vec<ListedSample>, Diagnostics> {
    let (mut found, mut all) = (Diagnostics::default(), vec![]);
    for subject in Study::open(study, &mut found).map_err(|_| found)?.subjects {
        let samples = &subject.samples;
        let of_role = |role| samples.of(role).iter().map(move |sample| (sample, role));
        let listed = Role::ALL.into_iter().flat_map(of_role);
        all.extend(listed.sorted_by_key(|(sample, _)| sample.position).map(|(sample, role)| {
            let (id, group) =
                (&subject.reference.ids[sample.position], &samples.groups[sample.group]);
            (subject.object.name.clone(), id.clone(), sample.position, role.name(), group.clone())
        }));
    }
    Ok(all)
}

/// A study's contracts, on its grids and with their pilots resolved.
pub fn contracts(study: &Path, log: &Log) -> Result<Contracts, Diagnostics> {
    let (session, _) = Session::open(study, None, log)?;
    Ok(Contracts::new(
        session.study.objects().into_iter().cloned().collect(),
        Diagnostics::default(),
    ))
}
