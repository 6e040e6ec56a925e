//! Works out one leaderboard.

use std::ops::RangeInclusive;

use itertools::{Itertools, izip};

use super::constant::constant_support;
use super::contest::{Contest, Decision, SoundDecision};
use super::gain;
use super::leaderboard::{
    ContrastLead, ContrastResult, EffectiveGroups, Leaderboard, RankedMethod,
};
use super::nesting::Nested;
use super::scope::Scope;
use super::standing::{Endpoint, Lead, Reading};
use super::tally::VerdictTally;
use crate::study::{Contrast, Inference, Resample, Study, Subject};
use crate::trial::{Audited, promises};

/// The trials that a scope ranks on one subject, by run and claim.
fn trials_on<'a>(
    subject: &Subject,
    scope: &Scope,
    all: &'a [Audited<'a>],
) -> Vec<Vec<&'a Audited<'a>>> {
    let trials = all
        .iter()
        .filter(|audited| audited.trial.subject.id == subject.id && scope.admits(&audited.trial));
    trials
        .collect_vec()
        .chunk_by(|a, b| a.trial.run.id == b.trial.run.id)
        .map(<[_]>::to_vec)
        .collect()
}

fn contest<'a>(study: &Study, scope: &Scope<'a>, all: &'a [Audited<'a>]) -> Contest<'a> {
    let seeds = scope.methods.iter().map(|&method| study.methods[method].seeds.len()).collect();
    Contest::new(scope.nested(), seeds, study.bootstrap, |subject| trials_on(subject, scope, all))
}

/// The S of each of a scope's methods, and nothing else.
pub(crate) fn supports(study: &Study, scope: &Scope, all: &[Audited]) -> Vec<f64> {
    contest(study, scope, all).outcomes.supports()
}

/// `scope` has at least one subject.
pub(crate) fn rank(study: &Study, scope: &Scope, all: &[Audited]) -> Leaderboard {
    let trials = all.iter().filter(|audited| scope.admits(&audited.trial));
    let trials = trials.sorted_by_key(|audited| &audited.trial.subject.object.name).collect_vec();
    let of_method = |method: usize| {
        trials.iter().copied().filter(move |audited| audited.trial.run.method == method)
    };

    let (contest, inference) = (contest(study, scope, all), study.bootstrap.inference());
    let sound = contest.decide_soundly();
    let of_paper = (inference == Inference::Paper).then(|| contest.decide_as_the_paper());
    let Decision { q, s, comparison } = of_paper.as_ref().unwrap_or(&sound.decision);
    let mut entries = vec![];
    for (&index, &q, &s, &s_recalibrated) in izip!(&scope.methods, q, s, &sound.expected) {
        let method = &study.methods[index];
        let native_gain = scope.is_native().then(|| gain::gain(study, scope, index, all));
        entries.push(RankedMethod {
            method: method.name.clone(),
            is_secondary: method.is_secondary,
            budget: method.budget.clone(),
            q,
            q_reason: of_method(index).find_map(|audited| lacks_accuracy(audited, scope.shift)),
            s,
            s_recalibrated,
            failed_guarantees: of_method(index)
                .flat_map(|audited| audited.failures_on(scope.shift).cloned())
                .collect(),
            tally: VerdictTally::of(of_method(index), scope.shift, native_gain),
        });
    }

    let winners = |wins: fn(&RankedMethod) -> bool| {
        entries.iter().filter(|entry| wins(entry)).map(|entry| entry.method.clone()).collect()
    };
    let claims = trials.iter().map(|audited| audited.trial.contract.claim.clone());
    let standards = trials.iter().map(|audited| audited.trial.criterion.standard);
    let standards = standards.unique_by(ToString::to_string).collect_vec();
    let contrasts = study.comparisons.contrasts.iter();
    let contrasts = contrasts.filter(|contrast| contrast.leaderboard == scope.name);
    let nested = scope.nested();
    Leaderboard {
        name: scope.name.clone(),
        accuracy: scope.board.metric.name().to_owned(),
        objects: scope.subjects.iter().map(|subject| subject.object.name.clone()).collect(),
        claims: claims.sorted().dedup().collect(),
        is_record: scope.is_primary() && !scope.board.is_headline,
        shifted: scope.shift.map(str::to_owned),
        effective_groups: fewest_effective_groups(&trials),
        q_winners: winners(|entry| entry.q.is_some_and(|q| q.wins)),
        s_winners: winners(|entry| entry.s.wins),
        s_winners_recalibrated: winners(|entry| entry.s_recalibrated.wins),
        comparison: *comparison,
        inference,
        q_winners_sound: sound
            .decision
            .q
            .iter()
            .positions(|q| q.is_some_and(|q| q.wins))
            .map(|at| entries[at].method.clone())
            .collect(),
        needs: sound.shortfall(),
        constant_s: constant_support(&nested, |subject| {
            trials_on(subject, scope, all).swap_remove(0)
        }),
        contrasts: contrasts
            .filter_map(|pair| contrast(pair, scope, &entries, &contest, &sound))
            .collect(),
        evidence: standards.iter().map(ToString::to_string).collect(),
        promises: promises(trials.iter().map(|it| &it.trial).filter(|_| scope.shift.is_none())),
        resampling_note: resampling_note(study.bootstrap.resample(), &nested),
        entries,
    }
}

fn contrast(
    contrast: &Contrast,
    scope: &Scope,
    entries: &[RankedMethod],
    contest: &Contest,
    sound: &SoundDecision,
) -> Option<ContrastResult> {
    let Contrast { methods, q_band, least_s, .. } = *contrast;
    let [a, b] = methods.map(|wanted| scope.methods.iter().position(|&method| method == wanted));
    let pair = [a?, b?];
    let both = pair.map(|place| &entries[place]);
    let lead = |endpoint| contest.outcomes.lead(endpoint, pair, false);
    let read = |lead: Lead, band: f64, [within, beyond]: [&str; 2]| {
        let reading = match lead.against(band) {
            Reading::Within => within,
            Reading::Beyond => beyond,
            Reading::Unresolved => "unresolved",
        };
        ContrastLead { lead, reading: reading.to_owned() }
    };
    let read_s = |lead: Lead| read(lead, least_s, ["negligible", "meaningful"]);
    let unread = |lead: Lead, reading: &str| ContrastLead { lead, reading: reading.to_owned() };
    let (s, is_unjudged) = (lead(Endpoint::S), both.iter().all(|entry| entry.tally.is_unjudged()));
    let has_failed = both.iter().any(|entry| !entry.failed_guarantees.is_empty());
    let expected = match sound.expected_lead(pair) {
        None => unread(Lead { lower: -1.0, upper: 1.0, ..s }, "unavailable"),
        Some((lead, _)) if is_unjudged || has_failed => unread(lead, "unavailable"),
        Some((lead, false)) if lead.against(least_s) == Reading::Beyond => {
            unread(lead, "unresolved")
        }
        Some((lead, _)) => read_s(lead),
    };
    let delta_s = match contest.outcomes.settings.inference() {
        Inference::Sound => unread(s, &expected.reading),
        Inference::Paper if is_unjudged => unread(s, "unavailable"),
        Inference::Paper => read_s(s),
    };
    let q = || match contest.outcomes.settings.inference() {
        Inference::Sound => sound.accuracy_lead(pair),
        Inference::Paper => lead(Endpoint::Q),
    };
    let have_q = both.iter().all(|entry| entry.q.is_some());
    Some(ContrastResult {
        methods: both.map(|entry| entry.method.clone()),
        q_band,
        least_s,
        delta_q: have_q.then(|| read(q(), q_band, ["equivalent", "different"])),
        delta_s,
        delta_s_recalibrated: expected,
    })
}

fn fewest_effective_groups(trials: &[&Audited]) -> Option<EffectiveGroups> {
    let calibrations = trials.iter().flat_map(|audited| &audited.trial.verdicts.calibrations);
    let all = calibrations.filter(|it| it.groups() > 0).filter_map(|calibration| {
        Some(EffectiveGroups {
            effective: calibration.effective_groups()?,
            of: calibration.groups(),
        })
    });
    all.min_by(|a, b| a.effective.total_cmp(&b.effective))
}

/// Names the first evaluation sample with no finite q. Q is never taken over the rest.
fn lacks_accuracy(audited: &Audited, shift: Option<&str>) -> Option<String> {
    let trial = &audited.trial;
    let mut positions = trial.subject.samples.ranked(shift).iter().map(|sample| sample.position);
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

fn resampling_note(resample: Resample, nested: &Nested) -> Option<String> {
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
    let (families, lineages) = (nested.families.len(), nested.families.iter().flatten().count());
    match resample {
        Resample::Groups => (lineages > 1).then(|| fixed("objects")),
        _ if families == 1 && FEW.contains(&lineages) => Some(hint(lineages, "lineages")),
        Resample::Lineages => Some(fixed("families")),
        Resample::Families => FEW.contains(&families).then(|| hint(families, "families")),
    }
}
