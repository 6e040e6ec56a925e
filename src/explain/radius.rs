//! Where a conformal radius came from.

use common::diagnostic::{count, listing};
use itertools::Itertools;
use lang::contract::Criterion;

use super::case::SampleCase;
use super::numbers::significant;
use crate::evidence::{Predictions, Sample, Scores};
use crate::study::Role;

pub(super) fn origin(case: &SampleCase) -> String {
    let calibration = case.calibration();
    let (rank, groups) = (calibration.rank, count(calibration.groups(), "calibration group"));
    let ranking = format!("rank {rank} of {groups}{}", case.in_stratum());
    let source = match case.radius() {
        radius if let Some(effective) = calibration.effective_groups() => {
            let weight = significant(case.weight(), 4);
            let rule = format!(
                "the least score up to which the {groups}{} hold the level's share of their weight \
                 and this sample's, which is {weight}",
                case.in_stratum()
            );
            let found = match radius {
                Some(radius) => {
                    format!("{}, {rule}. {}", case.score(radius), who_set(case, radius))
                }
                None => format!("None: no finite score is {rule}."),
            };
            format!("{found} They count as {effective:.1} effective groups.")
        }
        Some(radius) => {
            let (score, setter) = (case.score(radius), who_set(case, radius));
            format!("{score}, the score at {ranking}, counted from the least. {setter}")
        }
        None if rank > calibration.groups() => {
            return format!("None: the standard calls for {ranking}.");
        }
        None => format!("None: the score at {ranking} is infinite."),
    };
    format!("{source} {} {}", meaning_of_scores(case), invalid_groups(case))
}

/// A calibration sample's score, and its group's place among the rest.
pub(super) fn part_in_calibration(case: &SampleCase) -> String {
    let (scores, group) = (case.group_scores(), case.sample.group);
    let worst =
        scores.iter().find(|(scored, _)| *scored == group).map_or(f64::NAN, |(_, score)| *score);
    let place = 1 + scores.iter().filter(|(_, score)| *score < worst).count();
    let effect = match case.calibration().radius {
        _ if case.standard().reweight().is_some() => {
            format!("It weighs {} in each radius.", significant(case.weight(), 4))
        }
        None => "There is no radius.".to_owned(),
        Some(radius) if worst == radius => "That score is the radius.".to_owned(),
        Some(radius) => {
            format!("The radius is {}, at rank {}.", case.score(radius), case.calibration().rank)
        }
    };
    format!(
        "Its score is {}. Its group `{}` scores {}, which is rank {place} of {}{}. {effect} {}",
        case.score(worst_claim(case, &case.sample).1),
        case.group_name(group),
        case.score(worst),
        scores.len(),
        case.in_stratum(),
        meaning_of_scores(case)
    )
}

fn who_set(case: &SampleCase, radius: f64) -> String {
    let scores = case.group_scores();
    let setters = scores.iter().filter(|(_, score)| *score == radius).collect_vec();
    let (group, _) = *setters[0];
    let mut text = format!("It was set by the group `{}`", case.group_name(group));
    let members = case.peers(Role::Calibration).into_iter().filter(|sample| sample.group == group);
    let mut scored = members.map(|sample| (sample, worst_claim(case, &sample)));
    if let Some((sample, (claim, _))) = scored.find(|(_, (_, score))| *score == radius) {
        if case.id(&sample) != case.group_name(group) {
            text += &format!(", through its sample {}", case.id(&sample));
        }
        if case.standard().joint().is_some() {
            text += &format!(", on the claim `{claim}`");
        }
    }
    match setters.len() - 1 {
        0 => text + ".",
        ties => format!("{text}, in a tie with {}.", count(ties, "other")),
    }
}

/// The claims that share the radius: those of a joint region, or else this one alone.
fn members<'a>(case: &SampleCase<'a>) -> Vec<Criterion<'a>> {
    match case.standard().joint() {
        Some(name) => case.evidence.subject.object.joined_as(name),
        None => vec![case.trial().criterion],
    }
}

/// Of the claims that share the radius, the one on which a sample scores most, with that score.
fn worst_claim<'a>(case: &SampleCase<'a>, sample: &Sample) -> (&'a str, f64) {
    if case.standard().joint().is_none() {
        return (&case.evidence.contract.claim, case.audited.scores.get(sample.position));
    }
    let scored = |member: Criterion<'a>| {
        let truths = case.evidence.reference.column(member.coordinate_column);
        let scores = Scores::of_claim(Predictions::of(member, case.evidence.artifact), truths);
        (member.contract.claim.as_str(), scores.get(sample.position))
    };
    let worst = members(case).into_iter().map(scored).max_by(|a, b| a.1.total_cmp(&b.1));
    worst.expect("a claim is a member of its own region")
}

fn meaning_of_scores(case: &SampleCase) -> String {
    if case.standard().is_decision() {
        return "A group's score is the largest depth of its samples in a set that lacks their \
                truth, or 0."
            .to_owned();
    }
    let score = match case.standard().scale() {
        _ if case.trial().is_native() => {
            "distance of a truth beyond the method's own spread (negative inside it)"
        }
        Some(_) => "|estimate - truth| / scale",
        None => "|estimate - truth|",
    };
    let members = members(case);
    let claims = listing(members.iter().map(|member| format!("`{}`", member.contract.claim)));
    let over = if members.len() == 1 { String::new() } else { format!(" and the claims {claims}") };
    format!("A group's score is the largest {score} over its samples{over}.")
}

fn invalid_groups(case: &SampleCase) -> String {
    let invalid = case.group_scores().into_iter().filter(|(_, score)| *score == f64::INFINITY);
    let names = invalid.map(|(group, _)| format!("`{}`", case.group_name(group))).collect_vec();
    if names.is_empty() {
        return String::new();
    }
    let groups = count(names.len(), "group");
    format!("An invalid sample makes it infinite in {groups}: {}.", listing(names))
}
