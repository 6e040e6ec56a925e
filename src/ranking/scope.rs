//! Who is ranked on what: the study's leaderboards, and those that follow from each.

use std::collections::HashSet;

use common::diagnostic::listing;
use itertools::Itertools;
use lang::contract::Criterion;

use super::nesting::{Nested, Nesting};
use crate::study::{Board, Study, Subject};
use crate::trial::Trial;

/// Stands for the native standards, whatever their levels.
const NATIVE: &str = "native";

#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub name: String,
    /// The leaderboard that it is, or follows from.
    pub board: &'a Board,
    /// The ranked methods, in the study's order.
    pub methods: Vec<usize>,
    /// Every ranked method is entered for each of these.
    pub subjects: Vec<&'a Subject>,
    /// Whether it holds secondary methods.
    pub is_secondary: bool,
    /// The name of the secondary standard that it ranks by. Without one, each claim's primary.
    pub standard: Option<String>,
    /// The entry of `shifted` whose samples it ranks, which have no guarantee.
    pub shift: Option<&'a str>,
}

/// The declared leaderboards, then those of the secondary standards, the native track and the
/// shifts, and then all of these again with the secondary methods.
pub(crate) fn scopes(study: &Study) -> Vec<Scope<'_>> {
    let declared =
        study.comparisons.boards.iter().map(|board| Scope::of(study, board)).collect_vec();
    let with_secondary_methods =
        declared.iter().flat_map(|scope| scope.with_secondary_methods(study)).collect();
    let scopes = [declared, with_secondary_methods]
        .into_iter()
        .flat_map(|scopes| with_derived(study, scopes));
    let mut scopes = scopes.filter(|scope| !scope.methods.is_empty()).collect_vec();
    // The declared ones come first, and keep their names.
    let mut taken = HashSet::new();
    for scope in &mut scopes {
        while !taken.insert(scope.name.clone()) {
            scope.name += " (derived)";
        }
    }
    scopes
}

fn with_derived<'a>(study: &Study, mut scopes: Vec<Scope<'a>>) -> Vec<Scope<'a>> {
    let more = scopes.iter().flat_map(Scope::by_secondary_standard).collect_vec();
    let native = scopes.iter().filter_map(|scope| scope.native(study)).collect_vec();
    let shifted = scopes.iter().flat_map(Scope::by_shift).collect_vec();
    scopes.extend(more.into_iter().chain(native).chain(shifted));
    scopes
}

impl<'a> Scope<'a> {
    fn of(study: &'a Study, board: &'a Board) -> Self {
        let subjects =
            study.subjects.iter().filter(|subject| board.objects.contains(&subject.object.name));
        Self {
            name: board.name.clone(),
            board,
            methods: board.methods.clone(),
            subjects: subjects.collect(),
            is_secondary: board.methods.iter().any(|&method| study.methods[method].is_secondary),
            standard: None,
            shift: None,
        }
    }

    /// Whether it is a declared leaderboard, of nominal methods under the primary standards.
    pub fn is_primary(&self) -> bool {
        !self.is_secondary && self.standard.is_none() && self.shift.is_none()
    }

    pub(super) fn nested(&self) -> Nested<'a> {
        Nested { shift: self.shift, ..Nested::new(&self.subjects, Nesting::Families) }
    }

    /// A subject's criteria that count here, if the standard is that of the scope.
    fn criteria(&self, subject: &'a Subject) -> impl Iterator<Item = Criterion<'a>> + use<'a> {
        let board = self.board;
        subject.object.criteria().into_iter().filter(|criterion| board.ranks(criterion.contract))
    }

    /// For each standard that is some claim's secondary one, the objects with a claim that lists it.
    fn by_secondary_standard(&self) -> Vec<Self> {
        let name = |criterion: Criterion| criterion.standard.to_string();
        let scope = |standard: String| {
            let lists_it =
                |subject: &&'a Subject| self.criteria(subject).map(name).contains(&standard);
            Self {
                name: self.name_under(&standard),
                subjects: self.subjects.iter().copied().filter(lists_it).collect(),
                standard: Some(standard),
                ..self.clone()
            }
        };
        let criteria = self.subjects.iter().flat_map(|subject| self.criteria(subject));
        criteria.filter(|criterion| !criterion.is_primary).map(name).unique().map(scope).collect()
    }

    /// For each entry of `shifted`, the objects that have it.
    fn by_shift(&self) -> Vec<Self> {
        let scope = |shift: &'a str| {
            let has_it = |subject: &&Subject| subject.samples.shifts().contains(&shift);
            let subjects = self.subjects.iter().copied().filter(has_it).collect();
            Self { name: self.name_under(shift), subjects, shift: Some(shift), ..self.clone() }
        };
        self.subjects.iter().flat_map(|&it| it.samples.shifts()).unique().map(scope).collect()
    }

    /// The methods that have a spread, on the claims that can judge one.
    fn native(&self, study: &Study) -> Option<Self> {
        let mut native = Self {
            name: self.name_under(NATIVE),
            standard: Some(NATIVE.to_owned()),
            ..self.clone()
        };
        native.methods.retain(|&method| study.methods[method].spread.is_some());
        let is_judged = |criterion: Criterion| criterion.contract.native.is_some();
        native.subjects.retain(|subject| self.criteria(subject).any(is_judged));
        let is_new = native
            .methods
            .iter()
            .any(|&method| study.methods[method].is_secondary == self.is_secondary);
        (is_new && !native.subjects.is_empty()).then_some(native)
    }

    pub fn is_native(&self) -> bool {
        self.standard.as_deref() == Some(NATIVE)
    }

    fn name_under(&self, variant: &str) -> String {
        match self.name.as_str() {
            "all" => variant.to_owned(),
            board => format!("{board}, {variant}"),
        }
    }

    /// These methods beside the secondary ones. Those that are entered for different objects get
    /// different leaderboards, so that none narrows another's.
    fn with_secondary_methods(&self, study: &'a Study) -> Vec<Self> {
        let secondary = self.board.secondary.iter().copied();
        let entered = |method: usize| {
            let objects = &study.methods[method].objects;
            self.subjects
                .iter()
                .positions(|subject| objects.contains(&subject.object.name))
                .collect_vec()
        };
        let scope = |subjects: Vec<usize>| {
            let alike = secondary.clone().filter(|&method| entered(method) == subjects);
            let names = listing(alike.clone().map(|method| &study.methods[method].name).sorted());
            Self {
                name: format!("{} with {names}", self.name),
                methods: alike.chain(self.methods.iter().copied()).sorted().collect(),
                subjects: subjects.iter().map(|&subject| self.subjects[subject]).collect(),
                is_secondary: true,
                ..self.clone()
            }
        };
        secondary
            .clone()
            .map(entered)
            .unique()
            .filter(|subjects| !subjects.is_empty())
            .map(scope)
            .collect()
    }

    /// Whether a trial is of these methods, subjects and claims, and under the right standard.
    pub fn admits(&self, trial: &Trial) -> bool {
        self.subjects.iter().any(|subject| subject.id == trial.subject.id)
            && self.methods.contains(&trial.run.method)
            && self.board.ranks(trial.contract)
            && match &self.standard {
                _ if self.is_native() => trial.is_native(),
                Some(name) => trial.evidence() == *name,
                None => trial.criterion.is_primary,
            }
    }
}
