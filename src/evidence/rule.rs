//! What decides a verdict, apart from the measurements.

use lang::contract::{Criterion, Guarantee, Sets};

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
