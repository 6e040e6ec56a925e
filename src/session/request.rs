//! What is to be measured.

use lang::plan::Plan;

use super::files::SubjectFiles;
use crate::study::Role;

pub(crate) struct Request<'a, 's> {
    pub files: &'a SubjectFiles<'s>,
    pub samples: Wanted<'a>,
    /// If absent, the columns of all the object's claims are measured.
    pub plan: Option<&'a Plan>,
    /// If false, the reference is not even opened, and its table stays empty.
    pub with_reference: bool,
    /// The role whose samples also get their accuracy.
    pub accuracy_of: Option<Role>,
    /// Whether a run's ensemble or interval is measured too.
    pub with_spreads: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// Whole roles. Their rows are cached, and a shard takes only its share of the judged ones.
    Roles(&'a [Role]),
    /// These positions, ascending. They are always read.
    Positions(&'a [usize]),
}

impl<'a, 's> Request<'a, 's> {
    /// The claims' coordinates in the reference and the artifacts, and nothing else.
    pub fn of_roles(files: &'a SubjectFiles<'s>, roles: &'a [Role]) -> Self {
        let samples = Wanted::Roles(roles);
        Self {
            files,
            samples,
            plan: None,
            with_reference: true,
            accuracy_of: None,
            with_spreads: false,
        }
    }

    pub fn of_positions(files: &'a SubjectFiles<'s>, positions: &'a [usize]) -> Self {
        Self { samples: Wanted::Positions(positions), ..Self::of_roles(files, &[]) }
    }

    /// All that verdicts on these samples need, which no reference is among.
    pub fn of_estimates(files: &'a SubjectFiles<'s>, positions: &'a [usize]) -> Self {
        Self { with_reference: false, with_spreads: true, ..Self::of_positions(files, positions) }
    }

    pub(super) fn is_cached(&self) -> bool {
        matches!(self.samples, Wanted::Roles(_))
    }
}
