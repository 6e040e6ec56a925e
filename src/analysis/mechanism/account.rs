//! Splits the support that the most accurate method lost into what its radii cost it and what its
//! estimates did, by giving it each of its rival's in turn.

use itertools::Itertools;

use crate::analysis::recompute::{Docket, Gaps, View};
use crate::evidence::{Predictions, Sample, Verdict};
use crate::ranking::{Contest, Leaderboard, Nesting, Scope};
use crate::study::{Bootstrap, Study, Subject};
use crate::trial::Audited;

pub(super) struct Account {
    pub leaderboard: String,
    pub most_accurate: String,
    /// Absent while it is among the winners of S.
    pub loss: Option<Loss>,
}

/// The two parts add up to the rival's lead in S.
pub(super) struct Loss {
    pub rival: String,
    pub by_width: f64,
    pub by_estimates: f64,
}

/// Among the scope's methods, by their Q on the leaderboard.
pub(super) fn most_accurate(study: &Study, scope: &Scope, board: &Leaderboard) -> Option<usize> {
    let q = |&method: &usize| {
        let entry = board.entries.iter().find(|own| own.method == study.methods[method].name)?;
        Some((method, entry.q?.value))
    };
    scope.methods.iter().filter_map(q).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(method, _)| method)
}

pub(super) fn of(
    docket: &Docket,
    scope: &Scope,
    board: &Leaderboard,
    gaps: &mut Gaps,
) -> Option<Account> {
    let study = docket.study;
    let Some(accurate) = most_accurate(study, scope, board).filter(|_| scope.methods.len() > 1)
    else {
        gaps.note(&scope.name, "a loss of support needs two methods, and a Q");
        return None;
    };
    let entries = || scope.methods.iter().copied().zip(&board.entries);
    let has_lost = entries().any(|(method, entry)| method == accurate && !entry.s.wins);
    let (rival, _) = entries().max_by(|a, b| a.1.s.value.total_cmp(&b.1.s.value))?;
    let loss = has_lost.then(|| {
        let [own, rivals_radii, rivals_estimates, rivals] =
            crossed(docket, scope, [accurate, rival]);
        // Either swap could come first, so each gets the mean of its two effects.
        let by_width = f64::midpoint(rivals_radii - own, rivals - rivals_estimates);
        let rival = study.methods[rival].name.clone();
        Loss { rival, by_width, by_estimates: rivals - own - by_width }
    });
    let most_accurate = study.methods[accurate].name.clone();
    Some(Account { leaderboard: scope.name.clone(), most_accurate, loss })
}

/// S for the first method's estimates under its own radii and under the second's, and then for the
/// second's estimates under the same two. Every seed of one meets every seed of the other.
fn crossed(docket: &Docket, scope: &Scope, pair: [usize; 2]) -> [f64; 4] {
    let pairings = |subject: &Subject| {
        let [first, second] = pair.map(|method| View::DECLARED.runs(subject, method));
        let seeds =
            first.into_iter().cartesian_product(second).map(<[usize; 2]>::from).collect_vec();
        let of = |(estimates, radii): (usize, usize)| {
            let claims = |runs: &[usize; 2]| {
                [estimates, radii].map(|own| docket.claims(scope, subject, runs[own]))
            };
            seeds.iter().map(claims).collect_vec()
        };
        (0..2).cartesian_product(0..2).flat_map(of).collect_vec()
    };
    let all = scope.subjects.iter().map(|own| (&own.object.name, pairings(own)));
    let all: std::collections::HashMap<_, _> = all.collect();
    let outcome = |subject: &Subject, run: usize, sample: &Sample| {
        let [estimates, radii] = &all[&subject.object.name][run];
        let supported = estimates.iter().zip(radii).filter(|(e, r)| is_supported(e, r, sample));
        [0.0, supported.count() as f64 / estimates.len() as f64]
    };
    let seeds = pair.iter().map(|&method| docket.study.methods[method].seeds.len()).product();
    // Only the means are wanted.
    let settings = Bootstrap { draws: 2, ..docket.study.bootstrap };
    let s = Contest::new(&scope.subjects, vec![seeds; 4], Nesting::Families, settings, outcome)
        .decide()
        .s;
    std::array::from_fn(|own| s[own].value)
}

fn is_supported(estimates: &Audited, radii: &Audited, sample: &Sample) -> bool {
    let trial = &estimates.trial;
    let ruling = match trial.criterion.standard.fdr() {
        // Selection has no radius to swap.
        Some(_) => trial.ruling(sample),
        None => {
            // A radius means nothing without the scale that it was calibrated on.
            let families = Predictions {
                scales: radii.trial.verdicts.predictions.scales,
                ..trial.verdicts.predictions
            };
            radii.trial.verdicts.ruling_on(families, sample)
        }
    };
    ruling.verdict == Verdict::Supported
}
