//! Works out one leaderboard.

use std::ops::RangeInclusive;

use itertools::{Itertools, izip};
use lang::contract::{Conformal, Standard};

use super::contest::{Contest, Decision};
use super::gain;
use super::leaderboard::{ContrastLead, ContrastResult, Leaderboard, RankedMethod};
use super::luck::Luck;
use super::panel::{Endpoint, OutcomePanel};
use super::scope::Scope;
use super::tally::VerdictTally;
use super::winners::{Lead, Reading};
use crate::study::{Contrast, Resample, Study};
use crate::trial::Audited;

/// `scope` has at least one subject.
pub(crate) fn rank(study: &Study, scope: &Scope, all: &[Audited]) -> Leaderboard {
    let trials = all.iter().filter(|audited| scope.admits(&audited.trial));
    let trials = trials.sorted_by_key(|audited| &audited.trial.subject.object.name).collect_vec();
    let of_method = |method: usize| {
        trials.iter().copied().filter(move |audited| audited.trial.run.method == method)
    };

    let panel = OutcomePanel::new(study, scope, &trials);
    let contest = Contest::of_panel(&panel, &Luck::new(&panel, study.bootstrap), study.bootstrap);
    let q_reason = |&method: &usize| of_method(method).find_map(lacks_accuracy);
    let q_reasons = scope.methods.iter().map(q_reason).collect_vec();
    let (Decision { q, s, comparison }, recalibrated) = rayon::join(
        || contest.decide_among(|place| q_reasons[place].is_none()),
        || contest.standings(Endpoint::Recalibrated),
    );

    let mut entries = vec![];
    for (&index, q, q_reason, s, recalibrated) in
        izip!(&scope.methods, q, q_reasons, s, recalibrated)
    {
        let method = &study.methods[index];
        let native_gain = scope.is_native().then(|| gain::gain(study, scope, index, all));
        entries.push(RankedMethod {
            method: method.name.clone(),
            is_secondary: method.is_secondary,
            budget: method.budget.clone(),
            q,
            q_reason,
            s,
            s_recalibrated: recalibrated.widened_to(s),
            tally: VerdictTally::of(of_method(index), native_gain),
        });
    }

    let winners = |wins: fn(&RankedMethod) -> bool| {
        entries.iter().filter(|entry| wins(entry)).map(|entry| entry.method.clone()).collect()
    };
    let claims = trials.iter().map(|audited| audited.trial.contract.claim.clone());
    let standards = trials.iter().map(|audited| audited.trial.criterion.standard);
    let standards = standards.unique_by(ToString::to_string).collect_vec();
    let unusual = standards.iter().copied().filter(|standard| {
        !matches!(standard.conformal(), Some(Conformal { confidence: None, joint: None, .. }))
    });
    let contrasts = study.comparisons.contrasts.iter();
    let contrasts = contrasts.filter(|contrast| contrast.leaderboard == scope.name);
    Leaderboard {
        name: scope.name.clone(),
        accuracy: scope.board.metric.name().to_owned(),
        objects: scope.subjects.iter().map(|subject| subject.object.name.clone()).collect(),
        claims: claims.sorted().dedup().collect(),
        is_record: scope.is_primary() && !scope.board.is_headline,
        q_winners: winners(|entry| entry.q.is_some_and(|q| q.wins)),
        s_winners: winners(|entry| entry.s.wins),
        s_winners_recalibrated: winners(|entry| entry.s_recalibrated.wins),
        comparison,
        contrasts: contrasts.filter_map(|pair| contrast(pair, scope, &entries, &contest)).collect(),
        evidence: standards.iter().map(ToString::to_string).collect(),
        promises: unusual.map(Standard::promise).unique().collect(),
        resampling_note: resampling_note(study.bootstrap.resample, &panel),
        entries,
    }
}

fn contrast(
    contrast: &Contrast,
    scope: &Scope,
    entries: &[RankedMethod],
    contest: &Contest,
) -> Option<ContrastResult> {
    let Contrast { methods, q_band, least_s, .. } = *contrast;
    let [a, b] = methods.map(|wanted| scope.methods.iter().position(|&method| method == wanted));
    let pair = [a?, b?];
    let both = pair.map(|place| &entries[place]);
    let lead = |endpoint| contest.lead(endpoint, pair);
    let read = |lead: Lead, band: f64, [within, beyond]: [&str; 2]| {
        let reading = match lead.against(band) {
            Reading::Within => within,
            Reading::Beyond => beyond,
            Reading::Unresolved => "unresolved",
        };
        ContrastLead { lead, reading: reading.to_owned() }
    };
    let read_s = |lead: Lead| match both.iter().all(|entry| entry.tally.is_unjudged()) {
        true => ContrastLead { lead, reading: "unavailable".to_owned() },
        false => read(lead, least_s, ["negligible", "meaningful"]),
    };
    let have_q = both.iter().all(|entry| entry.q.is_some());
    let (s, luck) = (lead(Endpoint::S), lead(Endpoint::Recalibrated));
    let recalibrated = Lead { lower: luck.lower.min(s.lower), upper: luck.upper.max(s.upper), ..s };
    Some(ContrastResult {
        methods: both.map(|entry| entry.method.clone()),
        q_band,
        least_s,
        delta_q: have_q.then(|| read(lead(Endpoint::Q), q_band, ["equivalent", "different"])),
        delta_s: read_s(s),
        delta_s_recalibrated: read_s(recalibrated),
    })
}

/// Names the first evaluation sample with no finite q. Q is never taken over the rest.
fn lacks_accuracy(audited: &Audited) -> Option<String> {
    let trial = &audited.trial;
    let mut positions = trial.samples().iter().map(|sample| sample.position);
    let position = positions.find(|&position| audited.artifact.accuracy(position).is_none())?;
    let cause = audited.artifact.fault(position).map_or(
        "its relative error is not finite, as when the reference is 0 throughout a frame",
        common::ReadError::message,
    );
    let seed = trial.run.seed.map_or(String::new(), |seed| format!(", seed {seed},"));
    Some(format!(
        "sample {} of {}{seed} has no accuracy: {cause}",
        trial.subject.reference.ids[position], trial.subject.object.name
    ))
}

fn resampling_note(resample: Resample, panel: &OutcomePanel) -> Option<String> {
    /// Resampling this many families or lineages says little, and hides much.
    const FEW: RangeInclusive<usize> = 2..=4;
    let hint = |few: usize, level: &str| {
        format!(
            "Resampling only {few} {level} can hide even a large lead. To compare the methods on \
             these objects alone, set `resample = \"groups\"` in `[bootstrap]`."
        )
    };
    let fixed =
        |level: &str| format!("The {level} are held fixed, so the intervals speak of these alone.");
    let (families, lineages) = (panel.families.len(), panel.lineages().count());
    match resample {
        Resample::Groups => Some(fixed("objects")),
        _ if families == 1 && FEW.contains(&lineages) => Some(hint(lineages, "lineages")),
        Resample::Lineages => Some(fixed("families")),
        Resample::Families => FEW.contains(&families).then(|| hint(families, "families")),
    }
}
