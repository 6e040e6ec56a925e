//! What would change a verdict under a conformal standard, with all else as it is.

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::{Conformal, End, Interval, Level};
use num_rational::BigRational;

use super::case::SampleCase;
use super::region;
use crate::evidence::{Calibration, Prediction, Ruling, Verdict};
use crate::study::Spread;

pub(super) const REPAIR: &str =
    "Only a valid prediction can change it. Until then it counts as not supported.";

pub(super) const AFTERWARDS: &str = "A standard chosen after the verdict carries no guarantee.";

/// No study has more.
const MOST_GROUPS: usize = 1 << 30;

pub(super) fn changes(case: &SampleCase) -> Vec<(&'static str, String)> {
    let family = case.trial().verdicts.predictions.get(case.sample.position);
    let (Ok(family), Some(conformal)) = (family, case.standard().conformal()) else {
        return vec![("Prediction", REPAIR.to_owned())];
    };
    let entries = [
        ("Estimate", by_estimate(case, family)),
        ("Radius", Some(by_radius(case, family))),
        ("Level", Some(by_level(case, family, conformal))),
        ("Groups", by_groups(case, family, conformal)),
    ];
    entries.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// 0.1%, 0.2% and so on to 99.9%.
pub(super) fn levels() -> Vec<Level> {
    let level = |step: u32| Level::new(BigRational::new(step.into(), 1000.into()));
    (1..1000).filter_map(level).collect()
}

fn verdict_in(complement: Option<usize>) -> Verdict {
    complement.map_or(Verdict::Supported, |_| Verdict::Refuted)
}

/// For each set, the estimates that would put the region inside it.
fn by_estimate(case: &SampleCase, family: Prediction) -> Option<String> {
    let (region, estimate) = (case.ruling.region?, family.estimate());
    let sentence = |(complement, set): (Option<usize>, &Interval)| {
        let [below, above] = set.room(region.ends);
        let fitting = Interval {
            lower: End { at: estimate - below, closed: set.lower.closed },
            upper: End { at: estimate + above, closed: set.upper.closed },
        };
        let is_closed = set.lower.closed && set.upper.closed;
        if below + above < 0.0 || below + above == 0.0 && !is_closed {
            let (width, set) = (case.numbers.value(region.width()), case.set_name(complement));
            return format!("No estimate fits a region {width} wide into {set}.");
        }
        let verdict = match complement {
            Some(index) => format!("refuted as `{}`", case.trial().sets.complements[index].0),
            None => Verdict::Supported.to_string(),
        };
        let range = case.numbers.set(&fitting);
        if region.ends.iter().all(|end| set.contains(end)) {
            let leeway = case.numbers.value(below.min(above));
            let way = if below <= above { "fall" } else { "rise" };
            return format!(
                "It stays {verdict} in {range}, whose end is a {way} of {leeway} away."
            );
        }
        let (way, end, room) =
            if below <= above { ("rise", &set.lower, below) } else { ("fall", &set.upper, above) };
        let (bound, distance) = (if end.closed { "at least" } else { "over" }, -room);
        let distance = case.numbers.value(distance);
        format!("It would be {verdict} in {range}, after a {way} of {bound} {distance}.")
    };
    let proviso = match family {
        Prediction::Plain { .. } => "",
        Prediction::Scaled { .. } => "This holds the scale fixed.",
        Prediction::Native { .. } => "The spread must move along with it.",
    };
    Some(format!("{} {proviso}", region::sets(case).map(sentence).join(" ")))
}

/// The point to which the region shrinks.
fn centre(family: Prediction) -> f64 {
    family.ends(f64::NEG_INFINITY)[0]
}

/// The only set that a small enough region would lie in.
fn home<'a>(case: &SampleCase<'a>, family: Prediction) -> Option<(Option<usize>, &'a Interval)> {
    region::sets(case).find(|(_, set)| set.contains(&centre(family)))
}

fn by_radius(case: &SampleCase, family: Prediction) -> String {
    let Some((complement, set)) = home(case, family) else {
        let centre = case.numbers.value(centre(family));
        return format!("No radius decides it: every region holds {centre}, which is in no set.");
    };
    let critical = family.critical_radius(set);
    let [below, above] = set.room(family.ends(critical));
    let is_closed = below > above || set.lower.closed;
    let is_closed = is_closed && (above > below || set.upper.closed);
    let bound = format!("{} {}", if is_closed { "up to" } else { "below" }, case.score(critical));
    let verdict = verdict_in(complement);
    match case.calibration().radius {
        None => format!("It would be {verdict} with a radius {bound}."),
        Some(radius) => {
            let distance = case.score((radius - critical).abs());
            match case.ruling.verdict == verdict {
                true => format!("It stays {verdict} with a radius {bound}, {distance} more."),
                false => format!("It would be {verdict} with a radius {bound}, {distance} less."),
            }
        }
    }
}

/// Regions grow with the level, so each verdict holds over one stretch of levels.
fn by_level(case: &SampleCase, family: Prediction, conformal: &Conformal) -> String {
    let is_ensemble = matches!(case.evidence.run.spread(), Some(Spread::Ensemble { .. }));
    if case.trial().is_native() && is_ensemble {
        return "Another level takes other quantiles of the ensemble, so only a run can tell."
            .to_owned();
    }
    let verdict_at = |level: &Level| {
        let conformal = Conformal { level: level.clone(), ..conformal.clone() };
        let scores = case.calibration().scores.iter().copied().enumerate();
        Ruling::of_region(Ok(family), &Calibration::new(&conformal, scores), case.trial().sets)
            .verdict
    };
    let levels = levels();
    let (mut rest, mut stretches) = (&levels[..], vec![]);
    while let Some(first) = rest.first() {
        let verdict = verdict_at(first);
        let length = rest.partition_point(|level| verdict_at(level) == verdict);
        stretches.push(format!("{verdict} from {first} to {}", rest[length - 1]));
        rest = &rest[length..];
    }
    let caution = if stretches.len() > 1 { AFTERWARDS } else { "" };
    format!("In steps of 0.1%, it is {}. {caution}", stretches.join("; "))
}

fn by_groups(case: &SampleCase, family: Prediction, conformal: &Conformal) -> Option<String> {
    let (scores, stratum) = (&case.calibration().scores, case.in_stratum());
    let more = |good: usize| match more_groups(conformal, scores.len(), good) {
        Some(more) => count(more, "more calibration group"),
        None => "over a billion more calibration groups".to_owned(),
    };
    match case.ruling.verdict {
        Verdict::NoRegion => {
            let valid = scores.iter().filter(|score| score.is_finite()).count();
            let repair = match case.calibration().rank {
                rank if rank > scores.len() => String::new(),
                rank => format!(
                    "Valid predictions for {} of the invalid groups would do too.",
                    rank - valid
                ),
            };
            Some(format!(
                "With {}{stratum}, all valid and independent, there would be a radius. {repair}",
                more(valid)
            ))
        }
        Verdict::Unknown => {
            let (complement, set) = home(case, family)?;
            let decides = |score: &&f64| {
                score.is_finite() && family.ends(**score).iter().all(|end| set.contains(end))
            };
            let good = scores.iter().filter(decides).count();
            Some(format!(
                "Of the {} scores, {good} would do as the radius. To be {} it takes {}{stratum} \
                 even if every new score is that small, and more if some are not.",
                scores.len(),
                verdict_in(complement),
                more(good)
            ))
        }
        _ => None,
    }
}

/// How many groups must join the `good` ones before the rank falls among them.
fn more_groups(conformal: &Conformal, groups: usize, good: usize) -> Option<usize> {
    let suffice = |more: usize| conformal.rank(groups + more) <= good + more;
    let mut powers = (0..).map(|power| 1 << power).take_while(|&more| more <= MOST_GROUPS);
    let (mut too_few, mut enough) = (0, powers.find(|&more| suffice(more))?);
    while too_few + 1 < enough {
        let middle = usize::midpoint(too_few, enough);
        if suffice(middle) { enough = middle } else { too_few = middle }
    }
    Some(enough)
}
