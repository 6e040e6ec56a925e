//! Warns of predictions that seem to be those of other samples. The measured rows tell it, so
//! nothing is read.

use common::diagnostic::{Diagnostic, listing};
use engine::{Measured, MeasurementTable};
use itertools::Itertools;

use crate::study::{Role, Run, Study, Subject};

/// With fewer, a method with some skill could look like one with none.
const FEWEST_SAMPLES: usize = 20;

pub(super) fn warnings(study: &Study, subject: &Subject, measured: &Measured) -> Vec<Diagnostic> {
    let (samples, claims) =
        (subject.samples.positions(Role::Calibration), subject.object.applicable().count());
    let pairs = |table: &MeasurementTable, claim| {
        let columns = [table, &measured.reference].map(|it| it.column(claim));
        let pair = |&at: &usize| Some((columns[0].get(at).ok()?, columns[1].get(at).ok()?));
        samples.iter().filter_map(pair).collect_vec()
    };
    let is_suspect = |table| claims > 0 && (0..claims).all(|it| looks_shuffled(&pairs(table, it)));
    let runs = subject.runs.iter().zip(&measured.artifacts).filter(|(_, table)| is_suspect(table));
    let by_method = runs.map(|(run, _)| (run.method, run)).into_group_map().into_iter();
    let warning = |(method, runs): (usize, Vec<&Run>)| {
        let (method, object) = (&study.methods[method], &subject.object.name);
        let title =
            format!("`{}`'s predictions on `{object}` may be those of other samples", method.name);
        Diagnostic::warning("other-samples", title)
            .at(&method.span, "named here")
            .note(format!("In {}:", listing(runs.iter().map(|run| run.path.display()))))
            .note("Its estimates are spread like the true values, but do not follow them.")
            .help("unless it has no skill here, check its ids, the object's `rows`, and its loader's order")
    };
    by_method.sorted_by_key(|(method, _)| *method).map(warning).collect()
}

/// Whether estimates are worse than the truths' mean as they are paired, and good once sorted.
fn looks_shuffled(pairs: &[(f64, f64)]) -> bool {
    let (mut estimates, mut truths): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let squares = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let mean = truths.iter().sum::<f64>() / pairs.len() as f64;
    let (of_mean, as_paired) =
        (squares(&vec![mean; pairs.len()], &truths), squares(&estimates, &truths));
    estimates.sort_by(f64::total_cmp);
    truths.sort_by(f64::total_cmp);
    pairs.len() >= FEWEST_SAMPLES
        && as_paired > of_mean
        && squares(&estimates, &truths) < of_mean / 2.0
}
