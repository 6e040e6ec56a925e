//! The samples of an object, by role, group, stratum, shift and block.

use std::collections::HashMap;
use std::sync::Arc;

use common::Sparse;
use lang::contract::{Contract, Member};

use super::blocks::{Blocking, Blocks};
use super::role::Role;
use super::table::TextColumn;
use super::table_inputs::TableInputs;
use crate::data::Ids;
use crate::evidence::{Sample, Strata};

#[derive(Clone, Default)]
pub(crate) struct Samples {
    /// The samples of each role, in the reference's order.
    pub(super) by_role: [Vec<Sample>; 4],
    /// The evaluation samples that have no shift.
    pub(super) unshifted: Vec<Sample>,
    /// Those that have each shift. One may have several.
    pub(super) shifted: Vec<(String, Vec<Sample>)>,
    pub groups: Vec<String>,
    pub(super) strata: HashMap<Option<String>, Strata>,
    pub(super) blocking: Option<Blocking>,
    /// The samples table's other columns.
    pub columns: Vec<TextColumn>,
    /// Each position's row in that table.
    pub(super) rows: Sparse<Option<u32>>,
    pub inputs: Arc<TableInputs>,
}

impl Samples {
    pub fn of(&self, role: Role) -> &[Sample] {
        &self.by_role[role as usize]
    }

    pub fn positions(&self, role: Role) -> Vec<usize> {
        self.of(role).iter().map(|sample| sample.position).collect()
    }

    pub fn unshifted(&self, role: Role) -> &[Sample] {
        if role == Role::Evaluation { &self.unshifted } else { self.of(role) }
    }

    /// The samples that need a weight under `reweight`. A shifted one that has none is invalid.
    pub fn weighed(&self) -> impl Iterator<Item = &Sample> {
        [Role::Validation, Role::Calibration, Role::Evaluation]
            .into_iter()
            .flat_map(|role| self.unshifted(role))
    }

    /// The evaluation samples with this shift, or those with none.
    pub fn ranked(&self, shift: Option<&str>) -> &[Sample] {
        let Some(shift) = shift else { return &self.unshifted };
        self.shifted.iter().find(|(name, _)| name == shift).map_or(&[], |(_, samples)| samples)
    }

    pub fn shifts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.shifted.iter().map(|(name, _)| name.as_str())
    }

    /// The shifts of an evaluation sample.
    pub fn shifts_of(&self, sample: &Sample) -> impl DoubleEndedIterator<Item = &str> {
        self.shifts().filter(|&shift| {
            self.ranked(Some(shift))
                .binary_search_by_key(&sample.position, |it| it.position)
                .is_ok()
        })
    }

    /// The evaluation samples that are judged together. A shifted one must not sway the rest.
    pub fn batches(&self) -> Vec<&[Sample]> {
        [None].into_iter().chain(self.shifts().map(Some)).map(|shift| self.ranked(shift)).collect()
    }

    /// The last of the batches that holds the sample, which gives its verdict.
    pub fn batch_of(&self, sample: &Sample) -> &[Sample] {
        self.ranked(self.shifts_of(sample).next_back())
    }

    /// A sample's entry in a column of the samples table.
    pub fn entry(&self, position: usize, column: &str) -> Option<&str> {
        let is_named = |it: &&TextColumn| it.name.to_lowercase() == column.to_lowercase();
        self.cell(position, self.columns.iter().find(is_named)?)
    }

    pub fn cell<'a>(&self, position: usize, column: &'a TextColumn) -> Option<&'a str> {
        column.cells.get(self.rows[position]? as usize)
    }

    pub fn is_member(&self, position: usize, member: &Member) -> bool {
        self.entry(position, &member.column) == Some(&member.entry)
    }

    pub fn strata(&self, contract: &Contract) -> &Strata {
        &self.strata[&contract.stratum()]
    }

    /// The blocks that the samples of one role or of several form, unless their groups are independent.
    pub fn blocks(&self, roles: &[&[Sample]]) -> Option<Blocks> {
        Some(self.blocking.as_ref()?.divide(roles))
    }

    /// Numbers these samples by what is independent: their block, or else their group.
    pub fn independent(&self, samples: &[Sample]) -> impl Fn(&Sample) -> usize + use<> {
        let blocks = self.blocks(&[samples]);
        move |sample| blocks.as_ref().map_or(sample.group, |blocks| blocks.of(sample.group))
    }

    /// What blocks mean for every promise, in a sentence.
    pub fn caveat(&self) -> Option<&'static str> {
        self.blocking.as_ref().map(|_| {
            "The samples depend on each other, so the guarantee is approximate, for stationary \
             errors. Intervals and tests count blocks of them."
        })
    }

    pub fn stated_block(&self, group: usize) -> Option<String> {
        self.blocking.as_ref()?.stated(group)
    }

    pub fn count(&self) -> usize {
        self.by_role.iter().map(Vec::len).sum()
    }

    pub fn forget_evaluation(&mut self) {
        self.evaluate_only(vec![]);
    }

    fn evaluate_only(&mut self, samples: Vec<Sample>) {
        (self.unshifted, self.shifted) = (samples.clone(), vec![]);
        self.by_role[Role::Evaluation as usize] = samples;
    }

    /// These samples with others to evaluate, placed from `first` on and each a group of its own.
    /// `strata` has the stratum of each, by what the strata go by.
    pub fn evaluating(
        &self,
        first: usize,
        ids: &Ids,
        strata: &HashMap<String, Vec<usize>>,
    ) -> Self {
        let mut samples = self.clone();
        let sample = |at: usize| Sample { position: first + at, group: self.groups.len() + at };
        samples.evaluate_only((0..ids.len()).map(sample).collect());
        samples.groups.extend(ids.iter().cloned());
        (samples.blocking, samples.columns) = (None, vec![]);
        for (column, division) in &mut samples.strata {
            division.of_group.extend(column.iter().flat_map(|column| &strata[column]));
            division.of_group.resize(samples.groups.len(), 0);
        }
        samples
    }
}
