//! Splits the support that the most accurate method lost into what its radii cost it and what its
//! estimates did, by giving it each of its rival's in turn.

use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use crate::analysis::judged::TrialSet;
use crate::analysis::view::ReportingView;
use crate::evidence::{Sample, Verdict};
use crate::ranking::{Leaderboard, Nested, Nesting, Outcomes, Scope};
use crate::study::{Study, Subject};

/// How the most accurate method of one leaderboard fares in support.
#[derive(Serialize, Deserialize)]
pub(crate) struct SupportAccount {
    pub leaderboard: String,
    pub most_accurate: String,
    /// Absent while that method is among the winners of S.
    pub loss: Option<SupportLoss>,
    pub sentence: String,
}

/// The two parts add up to the rival's lead in S.
#[derive(Serialize, Deserialize)]
pub(crate) struct SupportLoss {
    pub rival: String,
    pub by_width: f64,
    pub by_estimates: f64,
}

impl SupportAccount {
    pub(super) fn sentences(&self) -> Vec<String> {
        let Self { leaderboard, most_accurate, loss, .. } = self;
        let start = format!("On `{leaderboard}` the most accurate method, {most_accurate},");
        let Some(SupportLoss { rival, by_width, by_estimates }) = loss else {
            return vec![format!("{start} is not clearly behind any other in support.")];
        };
        let cause = match by_width >= by_estimates {
            true => "its errors in the claimed quantities are larger, so its regions are wider",
            false => "its estimates lean towards the boundaries, or past them",
        };
        vec![
            format!("{start} lost support mainly because {cause}."),
            format!(
                "Of {rival}'s lead of {:.3} in S, the radii account for {by_width:+.3} \
                 and the estimates for {by_estimates:+.3}.",
                by_width + by_estimates
            ),
        ]
    }
}

/// Of the scope's methods, the one with the highest Q on the leaderboard.
pub(super) fn most_accurate(study: &Study, scope: &Scope, board: &Leaderboard) -> Option<usize> {
    let q = |&method: &usize| {
        let entry =
            board.entries.iter().find(|entry| entry.method == study.methods[method].name)?;
        Some((method, entry.q?.value))
    };
    scope.methods.iter().filter_map(q).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(method, _)| method)
}

/// Absent unless the leaderboard has two methods, a Q and a winner by support. A method that lost
/// because its guarantee failed has no loss of support to account for.
pub(super) fn account(
    trials: &TrialSet,
    scope: &Scope,
    board: &Leaderboard,
) -> Option<SupportAccount> {
    let name = |method: usize| trials.study.methods[method].name.clone();
    let accurate = most_accurate(trials.study, scope, board).filter(|_| scope.methods.len() > 1)?;
    let entries = || scope.methods.iter().copied().zip(&board.entries);
    let (_, entry) = entries().find(|&(method, _)| method == accurate)?;
    let (has_lost, winners) = (!entry.s.wins, entries().filter(|(_, entry)| entry.s.wins));
    let (rival, _) = winners.max_by(|a, b| a.1.s.value.total_cmp(&b.1.s.value))?;
    if has_lost && !entry.failed_guarantees.is_empty() {
        return None;
    }
    let loss = has_lost.then(|| {
        let [unchanged, rivals_radii, rivals_estimates, rivals] =
            crossed_support(trials, scope, [accurate, rival]);
        // Either swap could come first, so each gets the mean of its two effects.
        let by_width = f64::midpoint(rivals_radii - unchanged, rivals - rivals_estimates);
        SupportLoss { rival: name(rival), by_width, by_estimates: rivals - unchanged - by_width }
    });
    let (leaderboard, most_accurate) = (scope.name.clone(), name(accurate));
    let account = SupportAccount { leaderboard, most_accurate, loss, sentence: String::new() };
    Some(SupportAccount { sentence: account.sentences().join(" "), ..account })
}

/// S for the first method's estimates under its radii and under the second's, and then for the
/// second's estimates under the same two. Every seed of one meets every seed of the other.
fn crossed_support(trials: &TrialSet, scope: &Scope, pair: [usize; 2]) -> [f64; 4] {
    let mut crossings = vec![vec![]; trials.study.subjects.len()];
    for subject in &scope.subjects {
        let [first, second] = pair.map(|method| ReportingView::DECLARED.runs(subject, method));
        for (estimates, radii, &first, &second) in iproduct!(0..2, 0..2, &first, &second) {
            let claims = |side: usize| trials.ranked(scope, subject, [first, second][side]);
            crossings[subject.id]
                .push(claims(estimates).into_iter().zip(claims(radii)).collect_vec());
        }
    }
    let outcome = |subject: &Subject, run: usize, sample: &Sample| {
        let claims = &crossings[subject.id][run];
        let supported = claims.iter().filter(|(estimates, radii)| {
            let ruling =
                estimates.trial.verdicts.ruling_with_radius_of(&radii.trial.verdicts, sample);
            ruling.verdict == Verdict::Supported
        });
        [0.0, supported.count() as f64 / claims.len() as f64]
    };
    let seeds = pair.iter().map(|&method| trials.study.methods[method].seeds.len()).product();
    let nested = Nested::new(&scope.subjects, Nesting::Families);
    let support =
        Outcomes::new(&nested, vec![seeds; 4], trials.study.bootstrap, outcome).supports();
    std::array::from_fn(|crossing| support[crossing])
}
