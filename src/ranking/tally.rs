//! Plain counts over all of a method's verdicts. They describe it; they do not rank it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::standing::Lead;
use crate::evidence::{Sample, Verdict};
use crate::trial::Audited;

/// Part of `leaderboard.json`. Every assigned sample is in a rate's denominator, invalid ones too.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct VerdictTally {
    verdicts: BTreeMap<Verdict, usize>,
    /// Over the verdicts under a standard that promises regions, whether or not they have one.
    pub coverage: Option<f64>,
    pub correct_rate: f64,
    pub wrong_direction_rate: f64,
    /// The supported verdicts whose truth lies outside the focal set.
    pub wrong_supports: Option<usize>,
    /// The cases whose truth lies in the focal set.
    pub true_cases: Option<usize>,
    invalid_rate: f64,
    /// Over the verdicts that have a region, each in its own claim's unit.
    median_width: Option<f64>,
    /// On the native track: the method's lead in correct resolution over the common wrapper.
    pub native_gain: Option<Lead>,
    /// Over the verdicts under a joint standard.
    pub joint_coverage: Option<f64>,
    /// Absent if no standard is a selection.
    pub selection: Option<Discoveries>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Discoveries {
    pub supported_groups: usize,
    /// The supported groups that have a truth outside the focal set.
    pub wrong_groups: usize,
}

/// How often a question was answered yes, and how often no.
#[derive(Default)]
struct YesOrNo {
    yes: usize,
    no: usize,
}

impl YesOrNo {
    fn add(&mut self, answer: Option<bool>) {
        self.yes += usize::from(answer == Some(true));
        self.no += usize::from(answer == Some(false));
    }

    fn rate(&self) -> Option<f64> {
        let answers = self.yes + self.no;
        (answers > 0).then(|| self.yes as f64 / answers as f64)
    }
}

impl VerdictTally {
    pub(super) fn of<'a>(
        trials: impl Iterator<Item = &'a Audited<'a>>,
        shift: Option<&str>,
        native_gain: Option<Lead>,
    ) -> Self {
        let [mut covered, mut jointly_covered, mut correct]: [YesOrNo; 3] = Default::default();
        let (mut counts, mut widths) = ([0; Verdict::ALL.len()], vec![]);
        let (mut wrong_supports, mut true_cases) = (0, 0);
        let mut selection: Option<Discoveries> = None;
        for audited in trials {
            let samples = audited.trial.subject.samples.ranked(shift);
            for sample in &*audited.trial.by_verdict(samples) {
                let (ruling, audit) = audited.audit(sample);
                counts[ruling.verdict as usize] += 1;
                covered.add(audit.covered);
                jointly_covered.add(audited.jointly_covered(sample));
                correct.add(audit.correct);
                let is_true = audited.trial.sets.focal.contains(&audit.truth);
                true_cases += usize::from(is_true);
                wrong_supports += usize::from(!is_true && ruling.verdict == Verdict::Supported);
                widths.extend(ruling.region().map(|region| region.width()));
            }
            if audited.trial.criterion.standard.fdr().is_some() {
                selection.get_or_insert_default().add(audited, samples);
            }
        }
        let rate = |count: usize| count as f64 / counts.iter().sum::<usize>() as f64;
        Self {
            verdicts: Verdict::ALL.into_iter().zip(counts).collect(),
            coverage: covered.rate(),
            correct_rate: rate(correct.yes),
            wrong_direction_rate: rate(correct.no),
            wrong_supports: Some(wrong_supports),
            true_cases: Some(true_cases),
            invalid_rate: rate(counts[Verdict::Invalid as usize]),
            median_width: median(widths),
            native_gain,
            joint_coverage: jointly_covered.rate(),
            selection,
        }
    }

    /// In the order of [`Verdict::ALL`].
    pub fn counts(&self) -> [usize; 5] {
        Verdict::ALL.map(|verdict| self.verdicts.get(&verdict).copied().unwrap_or(0))
    }

    /// Whether every verdict is `no-region` or `invalid`.
    pub(super) fn is_unjudged(&self) -> bool {
        let mut given = self.verdicts.iter().filter(|&(_, &count)| count > 0);
        given.all(|(verdict, _)| matches!(verdict, Verdict::NoRegion | Verdict::Invalid))
    }
}

impl Discoveries {
    fn add(&mut self, audited: &Audited, samples: &[Sample]) {
        let mut is_wrong = HashMap::new();
        for sample in samples {
            if let Some(correct) = audited.audit(sample).1.correct {
                *is_wrong.entry(sample.group).or_insert(false) |= !correct;
            }
        }
        self.supported_groups += is_wrong.len();
        self.wrong_groups += is_wrong.into_values().filter(|&is_wrong| is_wrong).count();
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}
