//! A region and the truth, against the focal set, the gap and the complements.

use common::diagnostic::{listing, sentence};
use lang::contract::Interval;

use super::case::SampleCase;
use crate::evidence::{Prediction, Verdict};

pub(super) fn why(case: &SampleCase) -> String {
    let Some(ends) = case.ruling.region().map(|region| region.ends) else { return String::new() };
    let region = case.numbers.region(ends);
    if case.ruling.verdict != Verdict::Unknown {
        return format!("The region {region} lies in {}.", case.set_name(case.ruling.complement));
    }
    let met = case.trial().sets.all().filter(|(_, set)| meets(set, ends));
    match listing(met.map(|(complement, _)| case.set_name(complement))).as_str() {
        "" => format!("The region {region} lies outside the focal set, but in no complement."),
        met => format!("The region {region} lies wholly in no set, but partly in {met}."),
    }
}

/// Under `decision`.
pub(super) fn why_decided(case: &SampleCase) -> String {
    let prediction = case.trial().verdicts.predictions.get(case.sample.position);
    let (Ok(prediction), Some(radius)) = (prediction, case.radius()) else { return String::new() };
    let what = if case.trial().is_native() { "method's own spread" } else { "estimate" };
    let Some((complement, set)) = case.trial().sets.holding(prediction.middle()) else {
        return format!("The {what} lies neither in the focal set nor in a complement.");
    };
    let scaled = if case.standard().scale().is_some() { ", over its scale" } else { "" };
    format!(
        "The depth of the {what} in {}{scaled} is {}, which {} the radius {}.",
        case.set_name(complement),
        case.score(prediction.critical_radius(set)),
        if case.ruling.verdict == Verdict::Unknown { "does not exceed" } else { "exceeds" },
        case.score(radius),
    )
}

pub(super) fn entries(case: &SampleCase) -> Vec<(&'static str, String)> {
    let mut entries = Vec::from_iter(construction(case).map(|text| ("Region", text)));
    for (complement, set) in case.trial().sets.all() {
        let label = if complement.is_some() { "Complement" } else { "Focal set" };
        let name = complement.map(|index| format!("`{}` ", case.trial().sets.complements[index].0));
        let (name, ends) = (name.unwrap_or_default(), case.numbers.set(set));
        entries.push((label, format!("{name}{ends}. {}", standing(case, set))));
    }
    let (gap, complements) = (case.trial().sets.gap, &case.trial().sets.complements);
    if gap > 0.0 && !complements.is_empty() {
        let gap = case.numbers.value(gap);
        entries.push(("Gap", format!("{gap}: no complement comes nearer to the focal set.")));
    }
    entries
}

fn meets(set: &Interval, [lower, upper]: [f64; 2]) -> bool {
    set.contains(&lower) || set.contains(&upper) || lower < set.upper.at && set.lower.at < upper
}

fn construction(case: &SampleCase) -> Option<String> {
    let region = case.numbers.region(case.ruling.region()?.ends);
    let how = match case.trial().verdicts.predictions.get(case.sample.position).ok()? {
        Prediction::Plain { .. } => "the estimate ± the radius".to_owned(),
        Prediction::Scaled { scale: value, .. } => {
            let scale = case.standard().scale()?;
            let value = case.numbers.with_unit(value, &scale.unit);
            format!("the estimate ± the radius × this sample's scale of {value}")
        }
        Prediction::Native { lower, upper, .. } => {
            let spread = case.numbers.region([lower, upper]);
            let change = match case.radius()? < 0.0 {
                true => "narrowed by the negative radius on each side, at most to its midpoint",
                false => "widened by the radius on each side",
            };
            format!("the method's own spread {spread}, {change}")
        }
    };
    Some(format!("{region}: {how}."))
}

/// How the region lies to one set, if there is a region.
fn standing(case: &SampleCase, set: &Interval) -> String {
    let Some(ends) = case.ruling.region().map(|region| region.ends) else { return String::new() };
    if !meets(set, ends) {
        let distance = (set.lower.at - ends[1]).max(ends[0] - set.upper.at);
        return match distance > 0.0 {
            true => format!("The region is {} away.", case.numbers.value(distance)),
            false => "The region touches its open end from outside.".to_owned(),
        };
    }
    let sides = [("lower", &set.lower), ("upper", &set.upper)].into_iter().zip(set.room(ends));
    let phrases = sides.filter(|((_, end), _)| end.at.is_finite()).map(|((side, end), room)| {
        let distance = case.numbers.value(room.abs());
        match room {
            0.0 if end.closed => format!("ends on the {side} end, which belongs to the set"),
            0.0 => format!("ends on the {side} end, which is open and so outside the set"),
            ..0.0 => format!("passes the {side} end by {distance}"),
            _ => format!("stays {distance} inside the {side} end"),
        }
    });
    sentence(format!("the region {}", listing(phrases)))
}

/// What the reference says of a verdict that was reached without it.
pub(super) fn truth(case: &SampleCase) -> String {
    let audit = &case.audit;
    let place = match case.trial().sets.holding(audit.truth) {
        Some((complement, _)) => format!("in {}", case.set_name(complement)),
        None => "outside the focal set and in no complement".to_owned(),
    };
    let coverage = match (audit.covered, case.ruling.region()) {
        (Some(true), _) => "The region covers it.",
        (Some(false), Some(_)) => "The region misses it.",
        (Some(false), None) => "With no region, it counts as not covered.",
        (None, _) => "",
    };
    let jointly = match case.audited.jointly_covered(&case.sample) {
        Some(true) => "All the joint claims are covered on this sample.",
        Some(false) => "Not all the joint claims are covered on this sample.",
        None => "",
    };
    let direction = match audit.correct {
        Some(true) => "The verdict is right.",
        Some(false) => "The verdict is in the wrong direction.",
        None => "",
    };
    format!("{}, {place}. {coverage} {jointly} {direction}", case.numbers.value(audit.truth))
}

pub(super) fn margin(case: &SampleCase) -> Option<String> {
    let (region, estimate) = case.ruling.region().zip(case.ruling.estimate)?;
    let (clearance, error) = case.audit.clearance.zip(case.audit.directed_error)?;
    let focal = &case.trial().sets.focal;
    // This is half the width, unless a native region lies off the estimate's centre.
    let (boundary, reach) = match focal.room(region.ends)[0] == region.margin {
        true => (focal.lower.at, estimate - region.ends[0]),
        false => (focal.upper.at, region.ends[1] - estimate),
    };
    let [margin, clearance, error, reach, boundary] =
        [region.margin, clearance, error, reach, boundary].map(|value| case.numbers.value(value));
    Some(format!(
        "{margin} at the focal set's end {boundary}. It is the clearance {clearance} (how far \
         inside that end the truth lies), plus the directed error {error} (how much further in the \
         estimate lies), less the region's reach {reach} from the estimate towards that end."
    ))
}
