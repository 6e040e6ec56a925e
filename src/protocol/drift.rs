//! How one protocol differs from an earlier one.

use std::collections::HashMap;

use common::diagnostic::count;
use itertools::Itertools;

use super::{Entries, Protocol, ProtocolPart};

/// Of a change to thousands of samples, the first few are enough to show it.
const MOST_DETAILS: usize = 10;
/// Longer values are easier to compare one above the other.
const LONGEST_IN_LINE: usize = 70;

/// One contract, method or other part that is not as it was.
pub(crate) struct Drift {
    /// A clause such as "the method `FNO` has changed".
    pub what: String,
    /// Sentences that say from what to what.
    pub details: Vec<String>,
}

impl Protocol {
    pub fn changes_since(&self, earlier: &Protocol) -> Vec<Drift> {
        let is_in_both =
            |section: &ProtocolPart| [self, earlier].iter().all(|p| p.0.contains_key(section));
        let mut changes = vec![];
        for section in self.0.keys().merge(earlier.0.keys()).dedup() {
            // An object comes and goes with all that belongs to it.
            if let ProtocolPart::Contract(object, _) | ProtocolPart::Samples(object) = section
                && !is_in_both(&ProtocolPart::Object(object.clone()))
            {
                continue;
            }
            changes.extend(change(section, earlier.0.get(section), self.0.get(section)));
        }
        changes
    }
}

fn change(section: &ProtocolPart, was: Option<&Entries>, is: Option<&Entries>) -> Option<Drift> {
    let (Some(was), Some(is)) = (was, is) else {
        let how = if is.is_some() { "added" } else { "removed" };
        return Some(Drift { what: format!("{} has been {how}", name(section)), details: vec![] });
    };
    let differences = differences(was, is);
    let what = match section {
        _ if differences.is_empty() => return None,
        ProtocolPart::Samples(object) => {
            let verb = if differences.len() == 1 { "has" } else { "have" };
            format!("{} of `{object}` {verb} changed", count(differences.len(), "sample"))
        }
        _ => format!("{} has changed", name(section)),
    };
    let shown = differences.iter().take(MOST_DETAILS);
    let mut details = shown.map(|difference| detail(section, difference)).collect_vec();
    if differences.len() > MOST_DETAILS {
        details.push(format!("{} more are not shown.", differences.len() - MOST_DETAILS));
    }
    Some(Drift { what, details })
}

/// A key, with its value then and now.
type Difference<'a> = (&'a str, Option<&'a str>, Option<&'a str>);

fn differences<'a>(was: &'a Entries, is: &'a Entries) -> Vec<Difference<'a>> {
    let mut earlier: HashMap<_, _> =
        was.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    let mut differences = vec![];
    for (key, value) in is {
        let before = earlier.remove(key.as_str());
        if before != Some(value) {
            differences.push((key.as_str(), before, Some(value.as_str())));
        }
    }
    let gone = earlier.into_iter().sorted_by(|(a, _), (b, _)| natord::compare(a, b));
    differences.extend(gone.map(|(key, value)| (key, Some(value), None)));
    differences
}

fn detail(section: &ProtocolPart, &(key, was, is): &Difference) -> String {
    let subject = match section {
        ProtocolPart::Samples(_) => format!("Sample {key}"),
        _ => format!("`{key}`"),
    };
    let [was, is] = [was, is].map(|value| match value {
        None => "absent".to_owned(),
        Some("") => "empty".to_owned(),
        Some(text) if matches!(key, "sentence" | "assumptions") => format!("\"{text}\""),
        Some(text) => text.to_owned(),
    });
    if was.len() + is.len() > LONGEST_IN_LINE {
        return format!("{subject} was\n    {was}\nand is now\n    {is}");
    }
    format!("{subject} was {was}; it is now {is}.")
}

fn name(section: &ProtocolPart) -> String {
    match section {
        ProtocolPart::Bootstrap => "the bootstrap".to_owned(),
        ProtocolPart::Leaderboard(name) => format!("the leaderboard `{name}`"),
        ProtocolPart::Analysis => "the `[analysis]` table".to_owned(),
        ProtocolPart::Contrast(name) => format!("the contrast {name}"),
        ProtocolPart::Method(name) => format!("the method `{name}`"),
        ProtocolPart::Object(name) => format!("the object `{name}`"),
        ProtocolPart::Contract(object, claim) => format!("the contract `{claim}` on `{object}`"),
        ProtocolPart::Samples(object) => format!("every sample of `{object}`"),
    }
}
