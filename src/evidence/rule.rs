//! What decides a verdict, apart from the measurements.

use lang::contract::{Conformal, Criterion, Guarantee, Interval, Sets, Standard};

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

    pub fn is_decision(&self) -> bool {
        matches!(self.guarantee, Guarantee::Conformal(conformal) if conformal.is_decision)
    }

    /// Where the estimate ± the radius must lie for a verdict to name this set. A decision needs a
    /// depth beyond the radius, since a wrong one may be exactly as deep.
    pub fn deciding(&self, set: &Interval) -> Interval {
        if self.is_decision() { set.interior() } else { set.clone() }
    }
}

/// What a standard asks of a radius. Selection has none, so it stands for the region that misses
/// as often as it may discover falsely.
pub(crate) fn as_region(standard: &Standard) -> Conformal {
    match &standard.guarantee {
        Guarantee::Conformal(conformal) => (**conformal).clone(),
        Guarantee::Selection { fdr } => Conformal::plain(fdr.complement()),
    }
}
