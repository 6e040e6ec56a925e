//! Joins the evaluation references to verdicts that are already fixed.

use lang::contract::Sets;

use super::ruling::{Ruling, Verdict};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Audit {
    pub truth: f64,
    /// Absent under a standard that promises no region.
    pub covered: Option<bool>,
    /// For a supported or refuted verdict: whether the truth lies in the set that it names.
    pub correct: Option<bool>,
    /// The margin is `clearance + directed_error` less the region's reach from the estimate.
    pub clearance: Option<f64>,
    pub directed_error: Option<f64>,
}

pub(crate) fn audit(ruling: &Ruling, truth: f64, sets: &Sets) -> Audit {
    let named = match ruling.verdict {
        Verdict::Supported => Some(&sets.focal),
        _ => ruling.complement.map(|index| &sets.complements[index].1),
    };
    let correct = named.map(|set| set.contains(&truth));
    let covered = ruling.is_error_bar.then(|| ruling.reach.is_some_and(|it| it.covers(truth)));
    let Some((estimate, region)) = ruling.estimate.zip(ruling.reach) else {
        return Audit { truth, covered, correct, clearance: None, directed_error: None };
    };
    let [below, above] = sets.focal.room(region.ends);
    let (sign, boundary) =
        if below <= above { (1.0, sets.focal.lower.at) } else { (-1.0, sets.focal.upper.at) };
    Audit {
        truth,
        covered,
        correct,
        clearance: Some(sign * (truth - boundary)),
        directed_error: Some(sign * (estimate - truth)),
    }
}
