//! What decides a verdict, apart from the measurements.

use lang::contract::{Conformal, Criterion, Guarantee, Sets, Standard};

use super::sample::Strata;

#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub guarantee: &'a Guarantee,
    pub sets: &'a Sets,
    pub strata: &'a Strata,
}

impl<'a> Rule<'a> {
    pub fn new(criterion: Criterion<'a>, strata: &'a Strata) -> Self {
        let sets = criterion.contract.resolved_sets();
        Self { guarantee: &criterion.standard.guarantee, sets, strata }
    }
}

/// What a standard asks of a region. Selection has none, so it stands for the region that misses
/// as often as it may discover falsely.
pub(crate) fn as_region(standard: &Standard) -> Conformal {
    match &standard.guarantee {
        Guarantee::Conformal(conformal) => (**conformal).clone(),
        Guarantee::Selection { fdr } => {
            Conformal { level: fdr.complement(), confidence: None, scale: None, joint: None }
        }
    }
}
