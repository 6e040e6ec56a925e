//! Who is ranked on what.

use itertools::Itertools;

use crate::contract::Metric;
use crate::diagnostic::listing;
use crate::study::{Study, Subject};

pub(crate) struct Scope<'a> {
    pub name: String,
    pub metric: Metric,
    /// In the study's order.
    pub methods: Vec<usize>,
    /// Those that all the methods are entered for.
    pub subjects: Vec<&'a Subject>,
    /// Whether it holds secondary methods.
    pub is_secondary: bool,
}

/// One leaderboard, or one per accuracy metric: errors of different kinds are never averaged.
/// Then the secondary ones.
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
    nominal.into_iter().chain(secondary).filter(|scope| !scope.methods.is_empty()).collect()
}

impl<'a> Scope<'a> {
    fn new(study: &'a Study, name: String, metric: Metric, methods: Vec<usize>) -> Self {
        let subjects = subjects_with(study, metric)
            .filter(|subject| methods.iter().all(|&method| is_entered(subject, method)))
            .collect();
        let is_secondary = methods.iter().any(|&method| study.methods[method].is_secondary);
        Self { name, metric, methods, subjects, is_secondary }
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

    /// The subjects with this metric that some method is not entered for.
    pub fn left_out(&self, study: &'a Study) -> impl Iterator<Item = &'a Subject> {
        subjects_with(study, self.metric).filter(|subject| !self.includes(subject))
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
