//! The S that a method would have if it guessed one number for all the samples of a stratum.

use super::nesting::Nested;
use crate::evidence::{GroupNumbers, Sample, count_groups, worst_by_group};
use crate::study::{Role, Subject};
use crate::trial::Audited;

/// A guess in the middle of the focal set has a region inside that set exactly if enough calibration
/// groups have all their truths there. `trials` gives one run's.
pub(super) fn constant_support<'a>(
    nested: &Nested,
    trials: impl Fn(&Subject) -> Vec<&'a Audited<'a>>,
) -> f64 {
    let mut support = 0.0;
    for (subject, _, weight) in nested.weighted() {
        let (claims, ranked) = (trials(subject), nested.samples(subject));
        let whole = (claims.len() * count_groups(ranked)) as f64;
        for Audited { trial, truths, scores, .. } in claims {
            // Other claims may widen a joint region, and selection has none.
            if trial.criterion.standard.conformal().is_none_or(|it| it.joint.is_some()) {
                continue;
            }
            let [known, ranked] =
                [subject.samples.of(Role::Calibration), ranked].map(|it| trial.strata.divide(it));
            for (known, ranked, calibration) in
                itertools::izip!(known, ranked, &trial.verdicts.calibrations)
            {
                let counts = |sample: &Sample| calibration.counts(scores.weight(sample.position));
                let sum = |samples: &mut dyn Iterator<Item = &Sample>| -> f64 {
                    let groups =
                        worst_by_group(samples.map(|sample| (sample.group, counts(sample))));
                    groups.iter().map(|(_, counts)| counts).sum()
                };
                let is_false =
                    |it: &&Sample| !trial.sets.focal.contains(&truths.truth(it.position));
                let (total, outside) =
                    (sum(&mut known.iter()), sum(&mut known.iter().filter(is_false)));
                let mut seen = GroupNumbers::default();
                let groups = ranked.iter().filter(|it| seen.groups.len() == seen.of(it.group));
                let supported =
                    groups.filter(|it| total - outside >= calibration.needed(total, counts(it)));
                support += weight * supported.count() as f64 / whole;
            }
        }
    }
    support
}
