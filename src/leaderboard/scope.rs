//! Who is ranked on what.

use itertools::Itertools;

use crate::contract::{Criterion, Metric};
use crate::diagnostic::listing;
use crate::study::{Study, Subject};
use crate::verdict::Trial;

pub(crate) struct Scope<'a> {
    pub name: String,
    pub metric: Metric,
    /// In the study's order.
    pub methods: Vec<usize>,
    /// Those that all the methods are entered for.
    pub subjects: Vec<&'a Subject>,
    /// Whether it holds secondary methods.
    pub is_secondary: bool,
    /// The name of the secondary standard that it ranks by. Without one, each claim's primary.
    pub standard: Option<String>,
}

/// One leaderboard, or one per accuracy metric: errors of different kinds are never averaged.
/// Then those of the secondary standards, and then the same with the secondary methods.
pub(crate) fn scopes(study: &Study) -> Vec<Scope<'_>> {
    let mut metrics = Metric::ALL.to_vec();
    metrics.retain(|&metric| subjects_with(study, metric).next().is_some());
    let (mut nominal, mut secondary) = (vec![], vec![]);
    for &metric in &metrics {
        let name = if metrics.len() == 1 { "all" } else { metric.name() };
        let runs = subjects_with(study, metric).flat_map(|subject| &subject.runs);
        let methods = runs.map(|run| run.method).sorted().dedup();
        let (guests, methods): (Vec<_>, _) =
            methods.partition(|&method| study.methods[method].is_secondary);
        let scope = Scope::new(study, name.to_owned(), metric, methods);
        secondary.extend(scope.with_guests(study, &guests));
        nominal.push(scope);
    }
    let scopes = [nominal, secondary].into_iter().flat_map(with_secondary_standards);
    scopes.filter(|scope| !scope.methods.is_empty()).collect()
}

fn with_secondary_standards(mut scopes: Vec<Scope>) -> Vec<Scope> {
    let more = scopes.iter().flat_map(Scope::by_secondary_standard).collect_vec();
    scopes.extend(more);
    scopes
}

impl<'a> Scope<'a> {
    fn new(study: &'a Study, name: String, metric: Metric, methods: Vec<usize>) -> Self {
        let subjects = subjects_with(study, metric)
            .filter(|subject| methods.iter().all(|&method| is_entered(subject, method)))
            .collect();
        let is_secondary = methods.iter().any(|&method| study.methods[method].is_secondary);
        Self { name, metric, methods, subjects, is_secondary, standard: None }
    }

    /// For each standard that is some claim's secondary one, the objects with a claim that lists it.
    fn by_secondary_standard(&self) -> Vec<Self> {
        let name = |criterion: &Criterion| criterion.standard.to_string();
        let scope = |standard: String| {
            let lists_it = |subject: &&Subject| {
                subject.object.criteria().iter().any(|own| name(own) == standard)
            };
            Self {
                name: match self.name.as_str() {
                    "all" => standard.clone(),
                    own => format!("{own}, {standard}"),
                },
                methods: self.methods.clone(),
                subjects: self.subjects.iter().copied().filter(lists_it).collect(),
                standard: Some(standard),
                ..*self
            }
        };
        let criteria = self.subjects.iter().flat_map(|subject| subject.object.criteria());
        criteria.filter(|own| !own.is_primary).map(|own| name(&own)).unique().map(scope).collect()
    }

    /// These methods beside the secondary ones. Those that are entered for different objects get
    /// different leaderboards, so that none narrows another's.
    fn with_guests(&self, study: &'a Study, guests: &[usize]) -> Vec<Self> {
        let entries = |guest: usize| {
            self.subjects.iter().map(|subject| is_entered(subject, guest)).collect_vec()
        };
        let scope = |entered: Vec<bool>| {
            let alike = guests.iter().copied().filter(|&guest| entries(guest) == entered);
            let names = listing(alike.clone().map(|guest| &study.methods[guest].name).sorted());
            let methods = alike.chain(self.methods.iter().copied()).sorted().collect();
            Self::new(study, format!("{} with {names}", self.name), self.metric, methods)
        };
        let scopes = guests.iter().map(|&guest| entries(guest)).unique().map(scope);
        scopes.filter(|scope| !scope.subjects.is_empty()).collect()
    }

    /// The subjects with this metric that some method is not entered for. They are told of once,
    /// and not again for each secondary standard.
    pub fn left_out(&self, study: &'a Study) -> impl Iterator<Item = &'a Subject> {
        subjects_with(study, self.metric)
            .filter(|subject| self.standard.is_none() && !self.includes(subject))
    }

    /// Whether a trial is on one of these subjects, and under the standard that is ranked by.
    pub fn admits(&self, trial: &Trial) -> bool {
        self.includes(trial.subject)
            && match &self.standard {
                Some(name) => trial.evidence() == *name,
                None => trial.criterion.is_primary,
            }
    }

    pub fn includes(&self, subject: &Subject) -> bool {
        self.subjects.iter().any(|own| std::ptr::eq(*own, subject))
    }
}

fn is_entered(subject: &Subject, method: usize) -> bool {
    subject.runs.iter().any(|run| run.method == method)
}

fn subjects_with(study: &Study, metric: Metric) -> impl Iterator<Item = &Subject> {
    study.subjects.iter().filter(move |subject| subject.object.accuracy.metric == metric)
}
