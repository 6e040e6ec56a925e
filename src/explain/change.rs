//! What would change a verdict under a conformal standard, with all else as it is.

use common::diagnostic::count;
use itertools::Itertools;
use lang::contract::{Conformal, End, Interval, Level};
use num_rational::BigRational;

use super::case::SampleCase;
use super::numbers::significant;
use crate::evidence::{Calibration, Prediction, Ruling, Verdict};
use crate::study::Spread;

pub(super) const ONLY_A_VALID_ONE: &str =
    "Only a valid prediction can change it. Until then it counts as not supported.";

pub(super) const NO_GUARANTEE: &str = "A standard chosen after the verdict carries no guarantee.";

/// No study has more groups than this.
const MOST_GROUPS: usize = 1 << 30;

pub(super) fn changes(case: &SampleCase) -> Vec<(&'static str, String)> {
    let prediction = case.trial().verdicts.predictions.get(case.sample.position);
    let (Ok(prediction), Some(conformal)) = (prediction, case.standard().conformal()) else {
        return vec![("Prediction", ONLY_A_VALID_ONE.to_owned())];
    };
    let entries = [
        ("Estimate", by_estimate(case, prediction)),
        ("Radius", Some(by_radius(case, prediction))),
        ("Level", Some(by_level(case, prediction, conformal))),
        match conformal.reweight {
            Some(_) => ("Weight", by_weight(case, prediction)),
            None => ("Groups", by_groups(case, prediction, conformal)),
        },
    ];
    entries.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// 0.1%, 0.2% and so on to 99.9%.
pub(super) fn levels() -> Vec<Level> {
    let level = |step: u32| Level::new(BigRational::new(step.into(), 1000.into()));
    (1..1000).filter_map(level).collect()
}

/// For each set, the estimates that would put the region inside it.
fn by_estimate(case: &SampleCase, prediction: Prediction) -> Option<String> {
    let (region, estimate) = (case.ruling.reach?, prediction.estimate());
    let sentence = |(complement, set): (Option<usize>, &Interval)| {
        let set = &case.trial().verdicts.rule.deciding(set);
        let [below, above] = set.room(region.ends);
        let fitting = Interval {
            lower: End { at: estimate - below, closed: set.lower.closed },
            upper: End { at: estimate + above, closed: set.upper.closed },
        };
        let is_closed = set.lower.closed && set.upper.closed;
        if below + above < 0.0 || below + above == 0.0 && !is_closed {
            let (width, set) = (case.numbers.value(region.width()), case.set_name(complement));
            return match case.standard().is_decision() {
                true => format!("No estimate lies deep enough in {set}."),
                false => format!("No estimate fits a region {width} wide into {set}."),
            };
        }
        let verdict = Verdict::of_set(complement);
        let is_given = (case.ruling.verdict, case.ruling.complement) == (verdict, complement);
        let verdict = match complement {
            Some(index) => format!("{verdict} as `{}`", case.trial().sets.complements[index].0),
            None => verdict.to_string(),
        };
        let range = case.numbers.set(&fitting);
        if is_given {
            let room = case.numbers.value(below.min(above));
            let way = if below <= above { "fall" } else { "rise" };
            return format!("It stays {verdict} in {range}, whose end is a {way} of {room} away.");
        }
        let (way, end, room) =
            if below <= above { ("rise", &set.lower, below) } else { ("fall", &set.upper, above) };
        let (bound, distance) = (if end.closed { "at least" } else { "over" }, -room);
        let distance = case.numbers.value(distance);
        format!("It would be {verdict} in {range}, after a {way} of {bound} {distance}.")
    };
    let proviso = match prediction {
        Prediction::Plain { .. } => "",
        Prediction::Scaled { .. } => "This holds the scale fixed.",
        Prediction::Native { .. } => "The spread must move along with it.",
    };
    Some(format!("{} {proviso}", case.trial().sets.all().map(sentence).join(" ")))
}

fn by_radius(case: &SampleCase, prediction: Prediction) -> String {
    let Some((complement, set)) = case.trial().sets.holding(prediction.middle()) else {
        let centre = case.numbers.value(prediction.middle());
        return match case.standard().is_decision() {
            true => format!("No radius decides it: {centre} is in no set."),
            false => {
                format!("No radius decides it: every region holds {centre}, which is in no set.")
            }
        };
    };
    let set = &case.trial().verdicts.rule.deciding(set);
    let critical = prediction.critical_radius(set);
    let [below, above] = set.room(prediction.ends(critical));
    let is_closed = below > above || set.lower.closed;
    let is_closed = is_closed && (above > below || set.upper.closed);
    let bound = format!("{} {}", if is_closed { "up to" } else { "below" }, case.score(critical));
    let verdict = Verdict::of_set(complement);
    let Some(radius) = case.radius() else {
        return format!("It would be {verdict} with a radius {bound}.");
    };
    let distance = case.score((radius - critical).abs());
    match case.ruling.verdict == verdict {
        true => format!("It stays {verdict} with a radius {bound}, {distance} more."),
        false => format!("It would be {verdict} with a radius {bound}, {distance} less."),
    }
}

fn verdict_with(case: &SampleCase, prediction: Prediction, radius: Result<f64, &str>) -> Verdict {
    Ruling::at_radius(Ok(prediction), radius, case.trial().verdicts.rule).verdict
}

/// Regions grow with the level, so each verdict holds over one stretch of levels.
fn by_level(case: &SampleCase, prediction: Prediction, conformal: &Conformal) -> String {
    let is_ensemble = matches!(case.evidence.run.spread(), Some(Spread::Ensemble { .. }));
    if case.trial().is_native() && is_ensemble {
        return "Another level takes other quantiles of the ensemble, so only a run can tell."
            .to_owned();
    }
    let verdict_at = |level: &Level| {
        let conformal = Conformal { level: level.clone(), ..conformal.clone() };
        let Calibration { scores, weighted, .. } = case.calibration().clone();
        let calibration = Calibration::new(&conformal, scores, weighted.map(|it| it.weights));
        verdict_with(case, prediction, calibration.radius_at(case.weight()))
    };
    let levels = levels();
    let (mut rest, mut stretches) = (&levels[..], vec![]);
    while let Some(first) = rest.first() {
        let verdict = verdict_at(first);
        let length = rest.partition_point(|level| verdict_at(level) == verdict);
        stretches.push(format!("{verdict} from {first} to {}", rest[length - 1]));
        rest = &rest[length..];
    }
    let caution = if stretches.len() > 1 { NO_GUARANTEE } else { "" };
    format!("In steps of 0.1%, it is {}. {caution}", stretches.join("; "))
}

/// A heavier sample gets a larger radius.
fn by_weight(case: &SampleCase, prediction: Prediction) -> Option<String> {
    let verdict = Verdict::of_set(case.trial().sets.holding(prediction.middle())?.0);
    let decides =
        |score: f64| score.is_finite() && verdict_with(case, prediction, Ok(score)) == verdict;
    let heaviest = case.calibration().weighted.as_ref()?.heaviest(decides);
    let [most, own] = [heaviest, case.weight()].map(|weight| significant(weight, 4));
    Some(match heaviest > 0.0 {
        true => format!("It is {verdict} with a weight of up to {most}, and has {own}."),
        false => format!(
            "It would be {verdict} at no weight. It takes more calibration groups with small scores."
        ),
    })
}

fn by_groups(case: &SampleCase, prediction: Prediction, conformal: &Conformal) -> Option<String> {
    let (scores, stratum) = (&case.calibration().scores, case.in_stratum());
    let more = |good: usize| match more_groups(conformal, scores.len(), good) {
        Some(more) => count(more, "more calibration group"),
        None => "over a billion more calibration groups".to_owned(),
    };
    match case.ruling.verdict {
        Verdict::NoRegion => {
            let valid = scores.iter().filter(|score| score.is_finite()).count();
            let rank = case.calibration().rank;
            let repair = (rank <= scores.len()).then(|| {
                format!(
                    "Valid predictions for {} of the invalid groups would do too.",
                    rank - valid
                )
            });
            let (more, repair) = (more(valid), repair.unwrap_or_default());
            Some(format!(
                "With {more}{stratum}, all valid and independent, there would be a radius. {repair}"
            ))
        }
        Verdict::Unknown => {
            let verdict = Verdict::of_set(case.trial().sets.holding(prediction.middle())?.0);
            let decides = |&&score: &&f64| {
                score.is_finite() && verdict_with(case, prediction, Ok(score)) == verdict
            };
            let good = scores.iter().filter(decides).count();
            Some(format!(
                "Of the {} scores, {good} would do as the radius. To be {verdict} it takes {}{stratum} \
                 even if every new score is that small, and more if some are not.",
                scores.len(),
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
