//! A verdict under selection, which has a p-value and a batch in place of a region.

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::{Guarantee, Level, Standard};

use super::case::SampleCase;
use super::change::{NO_GUARANTEE, ONLY_A_VALID_ONE, levels};
use super::numbers::significant;
use crate::evidence::{Sample, Verdict};
use crate::study::Role;

pub(super) fn why(case: &SampleCase) -> String {
    let p_value = significant(case.ruling.p_value.unwrap_or(1.0), 6);
    match (case.ruling.verdict, case.ruling.reason) {
        (Verdict::Supported, _) => format!("Its group is selected, with the p-value {p_value}."),
        (_, None) => format!("Its group is not selected, with the p-value {p_value}."),
        (_, Some(why)) => format!("Its group is not selected, with the p-value {p_value}: {why}."),
    }
}

pub(super) fn entries(case: &SampleCase, fdr: &Level) -> Vec<(&'static str, String)> {
    let focal = case.numbers.set(&case.trial().sets.focal);
    vec![
        ("Focal set", format!("{focal}. The gap and the complements play no part.")),
        ("P-value", p_value(case)),
        ("Batch", batch(case, fdr)),
    ]
}

pub(super) fn changes(case: &SampleCase, fdr: &Level) -> Vec<(&'static str, String)> {
    if depth(case, Role::Evaluation).is_none() {
        let group = "Every sample of its group needs one.";
        return vec![("Prediction", format!("{ONLY_A_VALID_ONE} {group}"))];
    }
    let mut entries = vec![("Estimate", by_depth(case)), ("Rate", by_rate(case))];
    let (groups, needed) = (case.calibration().groups(), case.standard().groups_needed());
    if groups < needed {
        let more = count(needed - groups, "more calibration group") + &case.in_stratum();
        entries.push(("Groups", format!("No p-value can be {fdr} or less without {more}.")));
    }
    entries
}

pub(super) fn part_in_calibration(case: &SampleCase) -> String {
    let is_outside = |sample: &Sample| {
        !case.trial().sets.focal.contains(&case.audited.truths.truth(sample.position))
    };
    let effect = match depth(case, Role::Calibration) {
        None => "has an invalid sample, so it counts against no valid group".to_owned(),
        Some(depth) if group(case, Role::Calibration).iter().any(is_outside) => format!(
            "has a truth outside the focal set, so it raises the p-value of each evaluation \
             group{} whose depth in that set is at most {}",
            case.in_stratum(),
            case.numbers.value(depth)
        ),
        Some(_) => "has no truth outside the focal set, so it counts against no group".to_owned(),
    };
    format!("Its group `{}` {effect}.", case.group_name(case.sample.group))
}

fn group(case: &SampleCase, role: Role) -> Vec<Sample> {
    case.peers(role).into_iter().filter(|sample| sample.group == case.sample.group).collect()
}

/// How far inside the focal set the group's estimates all lie. Absent if one is invalid.
fn depth(case: &SampleCase, role: Role) -> Option<f64> {
    let depths = group(case, role).into_iter().map(|sample| case.trial().critical_radius(&sample));
    depths.reduce(f64::min).filter(|&depth| depth > f64::NEG_INFINITY)
}

fn p_value(case: &SampleCase) -> String {
    let name = case.group_name(case.sample.group);
    let Some(depth) = depth(case, Role::Evaluation) else {
        return format!("1, since its group `{name}` has an invalid sample.");
    };
    let (against, groups) =
        (case.calibration().outsiders_within(-depth), case.calibration().groups());
    format!(
        "{} = (1 + {against}) / ({groups} + 1). Its group `{name}` has the depth {}: the least \
         distance of its estimates inside the focal set, negative outside it. Of {}{}, {against} \
         had at least that depth and yet a truth outside the set.",
        significant(case.ruling.p_value.unwrap_or(1.0), 6),
        case.numbers.value(depth),
        count(groups, "calibration group"),
        case.in_stratum(),
    )
}

fn batch(case: &SampleCase, fdr: &Level) -> String {
    let samples = case.peers(Role::Evaluation);
    let size = samples.iter().map(|sample| sample.group).unique().count();
    let is_supported = |sample: &&Sample| case.trial().ruling(sample).verdict == Verdict::Supported;
    let selected = samples.iter().filter(is_supported).map(|sample| sample.group).unique().count();
    let outcome = match selected {
        0 => format!("none: for no k are k p-values at most {fdr} × k / {size}"),
        _ => format!(
            "{selected}: those with a p-value of at most {fdr} × {selected} / {size} = {}",
            significant(fdr.value() * selected as f64 / size as f64, 6)
        ),
    };
    let groups = count(size, "evaluation group");
    format!("Of {groups}{}, Benjamini-Hochberg selects {outcome}.", case.in_stratum())
}

/// A p-value changes only at the depth of a calibration sample, so their estimates are tried.
fn by_depth(case: &SampleCase) -> String {
    let trial = case.trial();
    let with_depth = |sample: &Sample| {
        let estimate = trial.verdicts.predictions.estimates.get(sample.position).ok()?;
        Some((estimate, trial.critical_radius(sample)))
    };
    let mut tried = case.peers(Role::Calibration).iter().filter_map(with_depth).collect_vec();
    tried.sort_by(|a, b| a.1.total_cmp(&b.1));
    let focal = &trial.sets.focal;
    let deepest = focal.lower.at.midpoint(focal.upper.at).clamp(f64::MIN, f64::MAX);
    if !is_selected_at(case, deepest) {
        return "No estimate would have its group selected, with the rest as they are.".to_owned();
    }
    let too_shallow = tried.partition_point(|&(estimate, _)| !is_selected_at(case, estimate));
    let Some(&(_, needed)) = tried[..too_shallow].last() else {
        return "Its group is selected whatever its estimates, with the rest as they are."
            .to_owned();
    };
    let distance = (needed - depth(case, Role::Evaluation).unwrap_or(needed)).abs();
    let [needed, distance] = [needed, distance].map(|depth| case.numbers.value(depth));
    if case.ruling.verdict != Verdict::Supported {
        return format!(
            "It would be supported with its group's depth over {needed}, {distance} more."
        );
    }
    format!("It stays supported while its group's depth is over {needed}, {distance} less.")
}

/// Whether the group would be selected if all its samples had this estimate.
fn is_selected_at(case: &SampleCase, estimate: f64) -> bool {
    let positions =
        group(case, Role::Evaluation).iter().map(|sample| sample.position).collect_vec();
    let (artifact, column) = (case.evidence.artifact, case.trial().criterion.coordinate_column);
    let mut changed = artifact.clone();
    for mut rows in artifact.records(&positions) {
        let width = rows.values.len() / rows.samples.len();
        rows.values.chunks_mut(width).for_each(|row| row[column] = estimate);
        changed.insert(rows);
    }
    case.judged_anew(&changed, case.standard()) == Verdict::Supported
}

fn by_rate(case: &SampleCase) -> String {
    let is_unknown_at = |fdr: &Level| {
        let guarantee = Guarantee::Selection { fdr: fdr.clone() };
        let standard = Standard { guarantee, ..case.standard().clone() };
        case.judged_anew(case.evidence.artifact, &standard) != Verdict::Supported
    };
    let rates = levels();
    match rates.get(rates.partition_point(is_unknown_at)) {
        Some(least) => format!(
            "In steps of 0.1%, the least `fdr` at which it is supported is {least}. {NO_GUARANTEE}"
        ),
        None => "No `fdr` up to 99.9% selects its group.".to_owned(),
    }
}
