//! Whether an object has enough samples in each role, which is known before any is read.

use common::diagnostic::{Diagnostic, Diagnostics, Span, count};
use itertools::Itertools;
use lang::contract::{Criterion, Guarantee, Object, Standard};

use super::file::Split;
use super::role::Role;
use super::samples::Samples;

/// `origin` says what gave the samples their roles.
pub(super) fn faults(object: &Object, samples: &Samples, origin: &str, at: &Span) -> Diagnostics {
    let mut found = role_faults(object, |role| !samples.of(role).is_empty(), origin, at);
    for criterion in object.criteria() {
        found.push_all(shortages(object, criterion, samples, origin));
    }
    found
}

/// Checks a split by its numbers alone, before the reference has told which samples there are.
pub(super) fn split_faults(object: &Object, split: &Split, at: &Span) -> Diagnostics {
    let has = |role| split.groups(role) > 0;
    let mut found = role_faults(object, has, "The split", at);
    let groups = split.groups(Role::Calibration);
    for Criterion { standard, .. } in object.criteria() {
        let lacking = standard.groups_needed().saturating_sub(groups);
        if has(Role::Evaluation) && lacking > 0 {
            found.push(
                too_few(&format!("`{}`", object.name), standard)
                    .note(format!("The split has {}.", count(groups, "calibration group")))
                    .note(format!("Every evaluation sample {}.", outcome(standard)))
                    .help(format!("add {}", count(lacking, "independent calibration group"))),
            );
        }
    }
    found
}

fn too_few(whose: &str, standard: &Standard) -> Diagnostic {
    let what = if standard.is_decision() { "decision" } else { "region" };
    let aim = match &standard.guarantee {
        Guarantee::Selection { fdr } => format!("to select any at a false discovery rate of {fdr}"),
        Guarantee::Conformal(conformal) => match &conformal.confidence {
            Some(confidence) => {
                format!("for a {} {what} with {confidence} confidence", conformal.level)
            }
            None => format!("for a {} {what}", conformal.level),
        },
    };
    let needed = count(standard.groups_needed(), "independent group");
    Diagnostic::warning("too-few-groups", format!("{whose} has too few calibration groups {aim}"))
        .at(&standard.level_span, format!("needs at least {needed}"))
}

fn outcome(standard: &Standard) -> &'static str {
    match standard.guarantee {
        _ if standard.reweight().is_some() => "will get no-region, but for a small weight",
        Guarantee::Conformal(_) => "will get no-region and count as not supported",
        Guarantee::Selection { .. } => "will stay unknown under this standard",
    }
}

fn role_faults(
    object: &Object,
    has: impl Fn(Role) -> bool,
    origin: &str,
    at: &Span,
) -> Diagnostics {
    let mut found = Diagnostics::default();
    let none = |role: Role| format!("`{}` has no {} samples", object.name, role.name());
    if !has(Role::Evaluation) {
        found.push(
            Diagnostic::error("no-evaluation", none(Role::Evaluation))
                .at(at, "there is nothing to judge")
                .note(format!("{origin} gives no sample the role `evaluation`."))
                .help("give that role to the samples that the methods are to be judged on"),
        );
    }
    let mut pilots = object.applicable().flat_map(|contract| &contract.pilots);
    if let Some(pilot) = pilots.next().filter(|_| !has(Role::Validation)) {
        found.push(
            Diagnostic::error("no-validation", none(Role::Validation))
                .at(&pilot.span, "is a quantile over them")
                .note(format!("{origin} gives no sample the role `validation`."))
                .help("set some aside for it, or write a number in the pilot's place"),
        );
    }
    found
}

fn shortages<'a>(
    object: &'a Object,
    Criterion { contract, standard, .. }: Criterion<'a>,
    samples: &'a Samples,
    origin: &'a str,
) -> impl Iterator<Item = Diagnostic> {
    let (strata, needed) = (samples.strata(contract), standard.groups_needed());
    let by_stratum = |role: Role| {
        samples.unshifted(role).iter().into_group_map_by(|sample| strata.of_group[sample.group])
    };
    let (calibration, evaluation) = (by_stratum(Role::Calibration), by_stratum(Role::Evaluation));
    strata.names.iter().enumerate().filter_map(move |(stratum, name)| {
        let members = calibration.get(&stratum).map_or(&[][..], Vec::as_slice);
        let groups = members.iter().map(|sample| sample.group).unique().count();
        let judged = evaluation.get(&stratum).filter(|_| groups < needed)?.len();
        let (what, place) = match name.as_str() {
            "" => (format!("`{}`", object.name), String::new()),
            name => (format!("stratum `{name}` of `{}`", object.name), format!(" in `{name}`")),
        };
        let (have, hint) = if members.len() == groups {
            (format!("{}{place}", count(groups, "calibration group")), "")
        } else {
            let (samples, groups) = (members.len(), count(groups, "group"));
            let have = format!("{samples} calibration samples{place}, but they form only {groups}");
            (have, "; more samples of the same groups will not help")
        };
        let lacking = count(needed - groups, "independent calibration group");
        let warning = too_few(&what, standard).note(format!("{origin} has {have}.")).note(format!(
            "Its {} {}.",
            count(judged, "evaluation sample"),
            outcome(standard)
        ));
        Some(warning.help(format!("add {lacking}{place}{hint}")))
    })
}
