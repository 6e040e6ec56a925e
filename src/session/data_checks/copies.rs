//! Warns of an artifact that is a copy of its reference, or of another seed's. The measured rows
//! tell both, so nothing is read.

use common::diagnostic::{Diagnostic, count, listing};
use engine::{Measured, MeasurementTable};
use itertools::Itertools;

use crate::evidence::Sample;
use crate::study::{Method, Role, Run, Study, Subject};

/// The largest relative error of saving a number in single precision.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// Numbers are taken to be continuous if there are this many different ones, and few recur.
const FEWEST_VALUES: usize = 10;
const LEAST_DISTINCT_SHARE: f64 = 0.9;

pub(super) fn warnings(study: &Study, subject: &Subject, measured: &Measured) -> Vec<Diagnostic> {
    let evaluation = EvaluationRows::of(subject);
    // One small mask can be exactly right by luck.
    if evaluation.samples.len() < 2 {
        return vec![];
    }
    let mut warnings = vec![];
    for (index, method) in study.methods.iter().enumerate() {
        let runs = subject.runs.iter().zip(&measured.artifacts);
        let runs = runs.filter(|(run, _)| run.method == index).collect_vec();
        let exact =
            runs.iter().filter(|(_, table)| evaluation.is_exact(table, &measured.reference));
        let exact = exact.map(|&(run, _)| run).collect_vec();
        if !exact.is_empty() && !evaluation.is_discrete(&measured.reference) {
            warnings.push(copy_of_reference(method, subject, &exact));
        }
        for identical_runs in evaluation.identical_runs(&runs) {
            warnings.push(identical_seeds(method, subject, &identical_runs));
        }
    }
    warnings
}

/// Only evaluation samples have an accuracy, which depends on every predicted value.
struct EvaluationRows<'a> {
    samples: &'a [Sample],
    claims: usize,
    predicts_arrays: bool,
}

impl<'a> EvaluationRows<'a> {
    fn of(subject: &'a Subject) -> Self {
        Self {
            samples: subject.samples.of(Role::Evaluation),
            claims: subject.object.applicable().count(),
            predicts_arrays: subject
                .object
                .schema
                .answers()
                .any(|(_, field)| !field.axes.is_empty()),
        }
    }

    fn accuracies(&self, table: &MeasurementTable) -> impl Iterator<Item = Option<f64>> {
        self.samples.iter().map(|sample| table.accuracy(sample.position))
    }

    fn coordinates(&self, table: &MeasurementTable, sample: &Sample) -> Vec<Option<u64>> {
        let value = |claim| table.column(claim).get(sample.position).ok().map(f64::to_bits);
        (0..self.claims).map(value).collect()
    }

    fn is_exact(&self, table: &MeasurementTable, reference: &MeasurementTable) -> bool {
        // An RMSE is in the fields' unit, and then the reference's row has their size.
        let size = |of_reference: Option<f64>| of_reference.map_or(1.0, f64::abs);
        let both = self.accuracies(table).zip(self.accuracies(reference));
        let mut known =
            both.filter_map(|(q, of_reference)| Some((q?, size(of_reference)))).peekable();
        known.peek().is_some() && known.all(|(q, size)| q >= -ROUNDING * size)
    }

    /// Whether a table may hold labels from a short list. A classifier can get those exactly
    /// right, and so can each of its seeds.
    fn is_discrete(&self, table: &MeasurementTable) -> bool {
        if self.predicts_arrays {
            return false;
        }
        let groups = self.samples.iter().unique_by(|sample| sample.group).collect_vec();
        let distinct = groups.iter().map(|sample| self.coordinates(table, sample)).unique().count();
        distinct < FEWEST_VALUES || (distinct as f64) < LEAST_DISTINCT_SHARE * groups.len() as f64
    }

    fn agree(&self, one: &MeasurementTable, other: &MeasurementTable) -> bool {
        let same = |sample| self.coordinates(one, sample) == self.coordinates(other, sample);
        self.accuracies(one).any(|q| q.is_some())
            && self.accuracies(one).eq(self.accuracies(other))
            && self.samples.iter().all(same)
    }

    /// Each set of two or more runs with the same rows.
    fn identical_runs<'r>(&self, runs: &[(&'r Run, &MeasurementTable)]) -> Vec<Vec<&'r Run>> {
        let mut sets: Vec<(&MeasurementTable, Vec<&Run>)> = vec![];
        for &(run, table) in runs {
            match sets.iter_mut().find(|(first, _)| self.agree(first, table)) {
                Some((_, set)) => set.push(run),
                None => sets.push((table, vec![run])),
            }
        }
        sets.retain(|(table, set)| set.len() > 1 && !self.is_discrete(table));
        sets.into_iter().map(|(_, set)| set).collect()
    }
}

fn copy_of_reference(method: &Method, subject: &Subject, runs: &[&Run]) -> Diagnostic {
    let title = format!(
        "`{}`'s artifact is identical to the reference of `{}`",
        method.name, subject.object.name
    );
    let samples = count(subject.samples.of(Role::Evaluation).len(), "evaluation sample");
    Diagnostic::warning("identical-to-reference", title)
        .at(&method.span, "named here")
        .note(format!("In {}:", listing(runs.iter().map(|run| run.path.display()))))
        .note(format!("Over {samples}, no error exceeds the rounding of single precision."))
        .help("unless this method is an oracle, check that it saved its prediction, not its target")
        .spoiling(true)
}

fn identical_seeds(method: &Method, subject: &Subject, runs: &[&Run]) -> Diagnostic {
    let seeds = listing(runs.iter().filter_map(|run| run.seed));
    let title =
        format!("`{}`'s seeds {seeds} are identical on `{}`", method.name, subject.object.name);
    Diagnostic::warning("identical-seeds", title)
        .at(&method.span, "named here")
        .note(format!("In {}:", listing(runs.iter().map(|run| run.path.display()))))
        .note("Every evaluation sample has the same estimates and the same accuracy.")
        .note("Copies hide the variation between seeds, so the intervals may be too narrow.")
        .help(
            "check that each run used its own seed; for a deterministic method, leave `seeds` out",
        )
}
