//! Plain counts over all of a method's verdicts. They describe it; they do not rank it.

use crate::audit::Audited;
use crate::verdict::Verdict;

#[derive(Default)]
pub(crate) struct Tally {
    /// In the order of [`Verdict::ALL`].
    pub verdicts: [usize; 5],
    pub covered: usize,
    pub correct: usize,
    pub wrong_direction: usize,
    /// Over the verdicts that have a region, each in its own claim's unit.
    pub median_width: Option<f64>,
}

impl Tally {
    pub(super) fn of<'a>(trials: impl Iterator<Item = &'a Audited<'a>>) -> Self {
        let mut tally = Self::default();
        let mut widths = vec![];
        for audited in trials {
            for sample in audited.trial.samples() {
                let (ruling, audit) = audited.audit(sample);
                tally.verdicts[ruling.verdict as usize] += 1;
                tally.covered += usize::from(audit.covered);
                tally.correct += usize::from(audit.correct == Some(true));
                tally.wrong_direction += usize::from(audit.correct == Some(false));
                widths.extend(ruling.region.map(|region| 2.0 * region.radius));
            }
        }
        tally.median_width = median(widths);
        tally
    }

    /// Every assigned sample is in the denominator, invalid ones too.
    pub fn rate(&self, count: usize) -> f64 {
        count as f64 / self.verdicts.iter().sum::<usize>() as f64
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.verdicts[verdict as usize]
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}
