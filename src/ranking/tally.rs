//! Plain counts over all of a method's verdicts. They describe it; they do not rank it.

use std::collections::HashMap;

use crate::evidence::Verdict;
use crate::trial::Audited;

#[derive(Default)]
pub(crate) struct Tally {
    /// In the order of [`Verdict::ALL`].
    pub verdicts: [usize; 5],
    /// Of the verdicts under a conformal standard, whether or not they have a region.
    pub covered: Share,
    /// Of those under a joint one.
    pub jointly_covered: Share,
    /// Of the groups that selection supported, those with a truth outside the focal set.
    /// Absent if no standard is a selection.
    pub false_discoveries: Option<Share>,
    pub correct: usize,
    pub wrong_direction: usize,
    /// Over the verdicts that have a region, each in its own claim's unit.
    pub median_width: Option<f64>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    pub count: usize,
    pub of: usize,
}

impl Share {
    /// A case that has no answer is not counted.
    fn add(&mut self, answer: Option<bool>) {
        self.count += usize::from(answer == Some(true));
        self.of += usize::from(answer.is_some());
    }

    pub fn rate(self) -> Option<f64> {
        (self.of > 0).then(|| self.count as f64 / self.of as f64)
    }
}

impl Tally {
    pub(super) fn of<'a>(trials: impl Iterator<Item = &'a Audited<'a>>) -> Self {
        let mut tally = Self::default();
        let mut widths = vec![];
        for audited in trials {
            for sample in audited.trial.samples() {
                let (ruling, audit) = audited.audit(sample);
                tally.verdicts[ruling.verdict as usize] += 1;
                tally.covered.add(audit.covered);
                tally.jointly_covered.add(audited.jointly_covered(sample));
                tally.correct += usize::from(audit.correct == Some(true));
                tally.wrong_direction += usize::from(audit.correct == Some(false));
                widths.extend(ruling.region.map(|region| region.width()));
            }
            if audited.trial.criterion.standard.fdr().is_some() {
                add_discoveries(tally.false_discoveries.get_or_insert_default(), audited);
            }
        }
        tally.median_width = median(widths);
        tally
    }

    /// Every assigned sample is in the denominator, invalid ones too.
    pub fn rate(&self, count: usize) -> f64 {
        count as f64 / self.verdicts.iter().sum::<usize>() as f64
    }

    /// Whether every verdict is `no-region` or `invalid`.
    pub(super) fn is_void(&self) -> bool {
        self.count(Verdict::NoRegion) + self.count(Verdict::Invalid)
            == self.verdicts.iter().sum::<usize>()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts[verdict as usize]
    }
}

fn add_discoveries(share: &mut Share, audited: &Audited) {
    let mut is_false = HashMap::new();
    for sample in audited.trial.samples() {
        if let Some(correct) = audited.audit(sample).1.correct {
            *is_false.entry(sample.group).or_insert(false) |= !correct;
        }
    }
    is_false.into_values().for_each(|is_false| share.add(Some(is_false)));
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}
