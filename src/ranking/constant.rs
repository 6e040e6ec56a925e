//! The S that a method would have if it guessed one number for all the samples of a stratum.

use std::collections::HashSet;

use super::nesting::Nested;
use crate::evidence::{Sample, count_groups};
use crate::study::{Role, Subject};
use crate::trial::Audited;

/// A guess in the middle of the focal set has a region inside that set exactly if enough calibration
/// groups have all their truths there. It then supports every sample. `trials` gives one run's.
pub(super) fn constant_support<'a>(
    nested: &Nested,
    trials: impl Fn(&Subject) -> Vec<&'a Audited<'a>>,
) -> f64 {
    let mut support = 0.0;
    for (subject, _, weight) in nested.weighted() {
        let (claims, [calibration, evaluation]) =
            (trials(subject), Role::JUDGED.map(|role| subject.samples.of(role)));
        let whole = (claims.len() * count_groups(evaluation)) as f64;
        for Audited { trial, truths, .. } in claims {
            // Other claims may widen a joint region, and selection has none.
            if trial
                .criterion
                .standard
                .conformal()
                .is_none_or(|conformal| conformal.joint.is_some())
            {
                continue;
            }
            let is_false =
                |sample: &&Sample| !trial.sets.focal.contains(&truths.truth(sample.position));
            let [calibration, evaluation] =
                [calibration, evaluation].map(|samples| trial.strata.divide(samples));
            for (samples, judged, calibration) in
                itertools::izip!(calibration, evaluation, &trial.verdicts.calibrations)
            {
                let outside: HashSet<_> =
                    samples.iter().filter(is_false).map(|sample| sample.group).collect();
                if calibration.groups() - outside.len() >= calibration.rank {
                    support += weight * count_groups(&judged) as f64 / whole;
                }
            }
        }
    }
    support
}
