//! The share of variants with each outcome, and how far it can be trusted.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::variants::{Factor, Variant};
use crate::controls::{Counts, Estimate, RISK};
use crate::ranking::Comparison;

#[derive(Serialize, Deserialize)]
pub(crate) struct PooledShares {
    pub overall: VariantShares,
    pub factors: BTreeMap<Factor, VariantShares>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct VariantShares {
    pub variants: usize,
    pub records: usize,
    /// `records` or `variants`.
    pub assumed_independent: String,
    /// The variants whose outcome is that of their record.
    pub kept: VariantShare,
    #[serde(flatten)]
    outcomes: BTreeMap<Comparison, VariantShare>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct VariantShare {
    pub count: usize,
    pub share: f64,
    pub lower: f64,
    pub upper: f64,
}

/// The place of a variant's record, the record's declared outcome, and the variant's outcome.
type VariantOutcome = (usize, Comparison, Comparison);

impl PooledShares {
    /// From each record's declared outcome and its variants. Absent if there is no variant.
    pub(super) fn of<'a>(
        records: impl IntoIterator<Item = (Comparison, &'a [Variant])>,
    ) -> Option<Self> {
        let (mut all, mut by_factor) = (vec![], BTreeMap::<_, Vec<_>>::new());
        for (record, (declared, variants)) in records.into_iter().enumerate() {
            for variant in variants {
                let outcome = (record, declared, variant.winners.comparison);
                all.push(outcome);
                by_factor.entry(variant.factor).or_default().push(outcome);
            }
        }
        let factors = by_factor.iter().map(|(&factor, group)| (factor, VariantShares::of(group)));
        let factors = factors.collect();
        (!all.is_empty()).then(|| Self { overall: VariantShares::of(&all), factors })
    }
}

impl VariantShares {
    /// Several records are the independent units, and weigh the same. A lone record leaves only its
    /// variants to count, although they share their data.
    fn of(variants: &[VariantOutcome]) -> Self {
        let records = variants.iter().map(|(record, ..)| record).dedup().count();
        let share = |wanted: Option<Comparison>| {
            let mut counts = Counts::default();
            for (index, &(record, declared, outcome)) in variants.iter().enumerate() {
                let unit = (record, if records > 1 { 0 } else { index });
                counts.add(unit, outcome == wanted.unwrap_or(declared));
            }
            let Estimate { value, lower, upper } = counts.rate(RISK / 2.0);
            VariantShare { count: counts.hits(), share: value, lower, upper }
        };
        Self {
            variants: variants.len(),
            records,
            assumed_independent: if records > 1 { "records" } else { "variants" }.to_owned(),
            kept: share(None),
            outcomes: Comparison::ALL.map(|outcome| (outcome, share(Some(outcome)))).into(),
        }
    }

    pub fn count(&self, outcome: Comparison) -> usize {
        self.outcomes.get(&outcome).map_or(0, |share| share.count)
    }
}
