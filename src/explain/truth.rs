//! What the reference says of a verdict that was reached without it.

use super::case::SampleCase;
use super::region;

pub(super) fn entries(case: &SampleCase) -> Vec<(&'static str, String)> {
    let mut entries = vec![("Truth", truth(case))];
    entries.extend(margin(case).map(|text| ("Margin", text)));
    entries
}

fn truth(case: &SampleCase) -> String {
    let audit = &case.audit;
    let place = match region::sets(case).find(|(_, set)| set.contains(&audit.truth)) {
        Some((complement, _)) => format!("in {}", case.set_name(complement)),
        None => "outside the focal set and in no complement".to_owned(),
    };
    let coverage = match (audit.covered, case.ruling.region) {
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

fn margin(case: &SampleCase) -> Option<String> {
    let (region, estimate) = case.ruling.region.zip(case.ruling.estimate)?;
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
