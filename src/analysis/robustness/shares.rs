//! The share of variants with an outcome, and how far it can be trusted.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Effect, Factor, Tested, Variant};
use crate::controls::{Counts, RISK, Rate};
use crate::ranking::Comparison;

/// Some variants, each with its record and that record's place. There is at least one.
pub(super) struct Shares<'a>(Vec<(usize, &'a Tested, &'a Variant)>);

impl<'a> Shares<'a> {
    /// Of one factor's variants, or of all.
    pub fn of(records: &[&'a Tested], factor: Option<Factor>) -> Option<Self> {
        let mut members = vec![];
        for (place, &record) in records.iter().enumerate() {
            let own = record.variants.iter().filter(|own| factor.is_none_or(|f| f == own.factor));
            members.extend(own.map(|variant| (place, record, variant)));
        }
        (!members.is_empty()).then_some(Self(members))
    }

    pub fn variants(&self) -> usize {
        self.0.len()
    }

    pub fn records(&self) -> usize {
        self.0.iter().map(|(place, ..)| place).dedup().count()
    }

    pub fn with(&self, outcome: Comparison) -> (usize, Rate) {
        self.share(|_, variant| variant.picks.comparison == outcome)
    }

    /// Those with the outcome of their own record.
    pub fn kept(&self) -> (usize, Rate) {
        self.share(|record, variant| record.effect(variant) == Effect::Kept)
    }

    /// Several records are the independent units, and weigh the same. A lone record leaves only its
    /// variants to count, although they share their data.
    fn share(&self, holds: impl Fn(&Tested, &Variant) -> bool) -> (usize, Rate) {
        let (mut counts, is_clustered) = (Counts::default(), self.records() > 1);
        for (index, &(place, record, variant)) in self.0.iter().enumerate() {
            counts.add((place, if is_clustered { 0 } else { index }), holds(record, variant));
        }
        (counts.hits(), counts.rate(RISK / 2.0))
    }

    pub fn json(&self) -> Value {
        let share = |(count, rate): (usize, Rate)| {
            let Rate { value, lower, upper } = rate;
            json!({ "count": count, "share": value, "lower": lower, "upper": upper })
        };
        let mut object = json!({
            "variants": self.variants(),
            "records": self.records(),
            "assumed_independent": if self.records() > 1 { "records" } else { "variants" },
            "kept": share(self.kept()),
        });
        for outcome in Comparison::ALL {
            object[outcome.name()] = share(self.with(outcome));
        }
        object
    }
}
