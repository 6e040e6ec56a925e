//! The labels of a dimension, and the one way to look them up. Files and Python's arrays alike
//! come through here, whether their labels are dates, lead times, places, levels or names.

use std::collections::HashMap;

use common::diagnostic::decimal;
use common::{Encoding, ReadResult, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use store::{Calendar, sample_id};

use super::unit_text::FileUnit;
use super::units::linear;

/// Dates that are further apart than this many seconds differ, however sparse they are.
const MOST_DATE_TOLERANCE: f64 = 30.0;

/// This is a stored format, within the seal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    pub(super) name: String,
    pub(super) values: LabelValues,
    /// How far storing may have moved one.
    pub(super) rounding: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LabelValues {
    Texts(Vec<String>),
    Numbers(Vec<f64>, Option<String>),
    /// Seconds from the start of 1970.
    Dates(Vec<f64>, Calendar),
}
use LabelValues::{Dates, Numbers, Texts};

impl Labels {
    /// Numbers, which are dates if their unit says so.
    pub fn of_numbers(
        name: &str,
        numbers: Vec<f64>,
        unit: Option<String>,
        calendar: Option<&str>,
        encoding: Encoding,
    ) -> ReadResult<Self> {
        let largest = numbers.iter().fold(0.0, |most, number| number.abs().max(most));
        let (name, rounding) = (name.to_owned(), encoding.rounding(largest));
        if let Some(unit) = unit.as_ref().filter(|unit| unit.to_lowercase().contains(" since ")) {
            let decoded = Calendar::named(calendar).and_then(|calendar| {
                Ok(calendar
                    .decode(unit, &numbers)?
                    .map(|(times, step)| (Dates(times, calendar), step)))
            });
            let unusable = |why: &str| format!("`{name}` cannot be read as dates: {why}");
            if let Some((values, step)) = decoded.map_err(|error| error.reworded(unusable))? {
                return Ok(Self { name, values, rounding: rounding * step });
            }
        }
        // Coordinates are often worked out in single precision, and then widened.
        let were_single = numbers.iter().all(|&number| f64::from(number as f32) == number);
        let widened = if were_single { f64::from(f32::EPSILON) * largest } else { 0.0 };
        Ok(Self { name, values: Numbers(numbers, unit), rounding: rounding.max(widened) })
    }

    /// Names, or dates or numbers that are written out.
    pub fn of_texts(name: &str, texts: &[String]) -> Self {
        let values = Texts(texts.iter().map(|text| sample_id(text)).collect());
        Self { name: name.to_owned(), values, rounding: 0.0 }
    }

    pub(super) fn len(&self) -> usize {
        match &self.values {
            Texts(texts) => texts.len(),
            Numbers(numbers, _) | Dates(numbers, _) => numbers.len(),
        }
    }

    pub(super) fn unit(&self) -> Option<&str> {
        if let Numbers(_, unit) = &self.values { unit.as_deref() } else { None }
    }

    /// As numbers that have their order, unless they are names.
    pub(crate) fn numbers(&self) -> Option<Vec<f64>> {
        match &self.values {
            Numbers(numbers, _) | Dates(numbers, _) => Some(numbers.clone()),
            Texts(texts) => {
                let number = |text: &String| Calendar::Standard.parse(text).or(text.parse().ok());
                texts.iter().map(number).collect()
            }
        }
    }

    /// Whether they are dates, as numbers or written out.
    pub fn are_dates(&self) -> bool {
        match &self.values {
            Texts(texts) => texts.iter().all(|text| Calendar::Standard.parse(text).is_some()),
            values => matches!(values, Dates(..)),
        }
    }

    /// Whether they are 0, 1, 2… with no unit, and so say nothing.
    pub(super) fn are_plain_index(&self) -> bool {
        let counts = |numbers: &[f64]| numbers.iter().zip(0_u32..).all(|(&a, b)| a == f64::from(b));
        matches!(&self.values, Numbers(numbers, None) if counts(numbers))
    }

    /// JSON has no other numbers, and a missing label names nothing.
    pub(super) fn are_finite(&self) -> bool {
        !matches!(&self.values, Numbers(all, _) | Dates(all, _) if !all.iter().all(|it| it.is_finite()))
    }

    pub(super) fn select(&self, entries: impl Iterator<Item = usize>) -> Self {
        let values = match &self.values {
            Texts(all) => Texts(entries.map(|at| all[at].clone()).collect()),
            Numbers(all, unit) => Numbers(entries.map(|at| all[at]).collect(), unit.clone()),
            Dates(all, calendar) => Dates(entries.map(|at| all[at]).collect(), *calendar),
        };
        Self { name: self.name.clone(), values, rounding: self.rounding }
    }

    pub(super) fn only(&self, entry: usize) -> Option<Self> {
        (entry < self.len()).then(|| self.select(entry..entry + 1))
    }

    /// These and then those of a later file. Nothing if they are of two kinds.
    pub(super) fn followed_by(mut self, later: &Self) -> Option<Self> {
        let later = later.restated_like(&self).ok()??;
        match (&mut self.values, later.values) {
            (Texts(all), Texts(more)) => all.extend(more),
            (Numbers(all, _) | Dates(all, _), Numbers(more, _) | Dates(more, _)) => {
                all.extend(more)
            }
            _ => return None,
        }
        Some(Self { rounding: self.rounding.max(later.rounding), ..self })
    }

    /// One label in its one spelling.
    pub(super) fn show(&self, entry: usize) -> String {
        match &self.values {
            Texts(texts) => texts[entry].clone(),
            Dates(times, calendar) => calendar.show(times[entry]),
            // NumPy counts durations in these.
            Numbers(numbers, Some(unit)) if unit == "ns" || unit == "us" => {
                let seconds = numbers[entry] / if unit == "ns" { 1e9 } else { 1e6 };
                match seconds >= 3600.0 || seconds == 0.0 {
                    true => format!("{} h", decimal(seconds / 3600.0)),
                    false => format!("{} {unit}", decimal(numbers[entry])),
                }
            }
            Numbers(numbers, unit) => {
                // A label that was stored in single precision is shown as it was written.
                let single =
                    Some(numbers[entry] as f32).filter(|&it| f64::from(it) == numbers[entry]);
                let written = single.and_then(|single| single.to_string().parse().ok());
                [decimal(written.unwrap_or(numbers[entry]))].iter().chain(unit).join(" ")
            }
        }
    }

    /// Each in its one spelling.
    pub fn spellings(&self) -> Vec<String> {
        let show = |entry: usize| match &self.values {
            Texts(texts) => Calendar::Standard
                .parse(&texts[entry])
                .map_or(texts[entry].clone(), |time| Calendar::Standard.show(time)),
            _ => self.show(entry),
        };
        (0..self.len()).map(show).collect()
    }

    /// The first few and the last, for a message.
    pub(super) fn outline(&self) -> String {
        let some = match self.len() {
            len @ ..=5 => (0..len).map(|entry| self.show(entry)).join(", "),
            len => format!("{}, {} … {}", self.show(0), self.show(1), self.show(len - 1)),
        };
        match self.values {
            Dates(_, calendar) if calendar == Calendar::Julian => {
                format!("{some} (calendar `{calendar}`)")
            }
            _ => some,
        }
    }

    /// The same labels as the kind that `model` is, in its unit. Nothing if they cannot be.
    fn restated_like(&self, model: &Self) -> ReadResult<Option<Self>> {
        let parsed = |texts: &[String], parse: &dyn Fn(&str) -> Option<f64>| {
            texts.iter().map(|text| parse(text)).collect::<Option<Vec<_>>>()
        };
        let mut rounding = self.rounding;
        let values = match (&self.values, &model.values) {
            (Dates(_, ours), Dates(_, theirs)) if !ours.is_comparable(*theirs) => bail!(
                "`{}` has dates of the calendar `{ours}`, and `{}` of `{theirs}`, which it is to be \
                 paired with",
                self.name,
                model.name
            ),
            (Texts(texts), Dates(_, calendar)) => {
                parsed(texts, &|text| calendar.parse(text)).map(|times| Dates(times, *calendar))
            }
            (Texts(texts), Numbers(_, unit)) => {
                parsed(texts, &|text| text.parse().ok()).map(|all| Numbers(all, unit.clone()))
            }
            (Numbers(numbers, Some(ours)), Numbers(_, Some(theirs))) if ours != theirs => {
                let units = FileUnit::parse(ours).zip(FileUnit::parse(theirs));
                units.and_then(|(ours, theirs)| linear(&ours, &theirs)).map(|linear| {
                    rounding *= linear.slope();
                    Numbers(
                        numbers.iter().map(|&it| linear.apply(it)).collect(),
                        Some(theirs.clone()),
                    )
                })
            }
            (Texts(_), Texts(_)) | (Numbers(..), Numbers(..)) | (Dates(..), Dates(..)) => {
                Some(self.values.clone())
            }
            _ => None,
        };
        Ok(values.map(|values| Self { name: self.name.clone(), values, rounding }))
    }

    /// For each of `wanted`, the first of these labels that is the same. Nothing if the two are of
    /// different kinds, as dates and plain numbers are.
    pub(super) fn find(&self, wanted: &Self) -> ReadResult<Option<Vec<Option<usize>>>> {
        let restated = match wanted.restated_like(self)? {
            Some(wanted) => Some((self.clone(), wanted)),
            None => self.restated_like(wanted)?.map(|these| (these, wanted.clone())),
        };
        let Some((these, wanted)) = restated else { return Ok(None) };
        let rounding = these.rounding + wanted.rounding;
        Ok(Some(match (&these.values, &wanted.values) {
            (Numbers(all, _), Numbers(wanted, _)) => search(all, wanted, rounding, f64::INFINITY),
            (Dates(all, _), Dates(wanted, _)) => search(all, wanted, rounding, MOST_DATE_TOLERANCE),
            _ => {
                let firsts: HashMap<_, _> = these
                    .spellings()
                    .into_iter()
                    .enumerate()
                    .rev()
                    .map(|(at, text)| (text, at))
                    .collect();
                wanted.spellings().iter().map(|text| firsts.get(text).copied()).collect()
            }
        }))
    }

    /// For each label, the first that is the same.
    pub(super) fn firsts(&self) -> Vec<Option<usize>> {
        self.find(self).ok().flatten().unwrap_or_default()
    }
}

/// For each of `wanted`, the first of `all` that equals it within a thousandth of the spacing there,
/// or within the `rounding` of their storage.
fn search(all: &[f64], wanted: &[f64], rounding: f64, most: f64) -> Vec<Option<usize>> {
    let finite =
        all.iter().map(|value| value + 0.0).zip(0..).filter(|(value, _)| value.is_finite());
    let mut sorted: Vec<(f64, usize)> = finite.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect();
    sorted.dedup_by_key(|(value, _)| *value);
    let matches = |at: usize, value: f64| {
        let &(found, entry) = sorted.get(at)?;
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| sorted.get(at));
        let spacing = neighbours.map(|(other, _)| (other - found).abs()).reduce(f64::min);
        let tolerance = match spacing {
            Some(spacing) => (spacing / 1000.0).min(most) + rounding.min(spacing / 4.0),
            None => found.abs().min(1.0) / 1000.0 + rounding,
        };
        ((value - found).abs() <= tolerance).then_some(entry)
    };
    let find = |&value: &f64| {
        let above = sorted.partition_point(|&(found, _)| found < value);
        matches(above, value).or_else(|| matches(above.wrapping_sub(1), value))
    };
    wanted.iter().map(find).collect()
}
