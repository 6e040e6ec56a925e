//! Which dataset of a method predicts which field of the reference, by their names, shapes and values.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use store::StoreFormat;

use super::counterpart::{
    Counterpart, MOST_VALUES, counterpart, distance, sample_dimension, values,
};
use super::draft::{Draft, DraftField, FieldRole, Place, can_be_written};
use super::guess;
use super::overview::{DatasetEntry, Overview};
use crate::study::RowSlice;

const PREDICTIONS: [&str; 6] = ["pred", "preds", "predicted", "prediction", "predictions", "hat"];
const NO_PREDICTIONS: [&str; 11] =
    ["true", "truth", "target", "targets", "gt", "std", "sigma", "var", "variance", "err", "error"];

/// So many samples are compared.
const MOST_ROWS: usize = 32;

/// By the name of the field.
pub(super) type Counterparts = BTreeMap<String, Counterpart>;

pub(super) struct Reference<'a> {
    pub overview: &'a Overview,
    pub draft: &'a Draft,
    pub rows: Option<RowSlice>,
}

/// A dataset of a method, beside a field that it could predict.
struct Pair<'a> {
    field: &'a DraftField,
    counterpart: Counterpart,
    /// What speaks against the pair, from the weightiest.
    doubts: [bool; 4],
    distance: f64,
}

/// A dimension and a place along it, or nothing for the whole of a dataset.
type Row = Option<(usize, usize)>;

impl Reference<'_> {
    fn entry(&self, field: &DraftField) -> &DatasetEntry {
        self.overview.entry(&field.path).expect("a field is drafted from an entry")
    }

    /// The dimension that counts a field's samples, and the rows in use.
    fn samples(&self, field: &DraftField) -> Option<(usize, Range<usize>)> {
        let at = field.places.iter().position(|it| matches!(it, Place::Sample | Place::Date(_)))?;
        let all = self.entry(field).shape[at];
        Some((at, self.rows.and_then(|rows| rows.within(all)).unwrap_or(0..all)))
    }

    /// Those of the last sample in use, or of the first file.
    pub fn values(&self, field: &DraftField) -> Vec<f64> {
        values(self.entry(field), self.samples(field).map(|(at, rows)| (at, rows.end - 1)))
    }

    fn is_on_mesh(&self) -> bool {
        self.draft.axes.iter().any(|(_, clause)| clause.contains("(mesh"))
    }

    /// A dataset predicts the field that it is named after, as `u` or `u_pred` is. One of the largest
    /// may have any name, and then predicts the field whose values are most like its own.
    pub fn predictions(&self, method: &Overview) -> Counterparts {
        let entries = method.entries.iter().filter(|it| {
            let is_readable = it.dataset.is_ok() && it.size() > 0 && can_be_written(it);
            is_readable && !["sample", "Points"].contains(&&*it.path)
        });
        let largest = entries.clone().map(|it| it.size()).max().unwrap_or(0);
        let by_fit =
            |a: &Pair, b: &Pair| a.doubts.cmp(&b.doubts).then(a.distance.total_cmp(&b.distance));
        let mut kept = vec![];
        for entry in entries {
            let pairs = self.pairs(method, entry, entry.size() == largest);
            let Some(best) = pairs.iter().min_by(|a, b| by_fit(a, b)).map(|it| it.field) else {
                continue;
            };
            // A copy of an input, or of the truth, is no prediction.
            if pairs.iter().all(|it| it.distance > 0.0) {
                // The channels of a dataset are several fields.
                kept.extend(pairs.into_iter().filter(|it| it.field.path == best.path));
            }
        }
        let best = kept.into_iter().sorted_by(by_fit).unique_by(|it| &it.field.name);
        best.map(|it| (it.field.name.clone(), it.counterpart)).collect()
    }

    fn pairs(&self, method: &Overview, entry: &DatasetEntry, is_largest: bool) -> Vec<Pair<'_>> {
        let has_names = !matches!(method.store.format(), StoreFormat::Npy | StoreFormat::ZarrArray);
        let own = if has_names { entry.name() } else { "" };
        let is_namesake = |field: &DraftField| {
            let bare = words(own).filter(|it| !PREDICTIONS.contains(it));
            has_names && bare.eq(words(self.entry(field).name()))
        };
        let has_namesake = self.draft.fields().any(is_namesake);
        let is_free = is_largest && !has_namesake && !has_word(own, &NO_PREDICTIONS);
        let fields = self.draft.fields().filter(|field| {
            // The reference's file may hold the predictions too.
            let is_truth = !has_word(self.entry(field).name(), &PREDICTIONS);
            field.role != FieldRole::Map && is_truth && (is_free || is_namesake(field))
        });
        let sample = sample_dimension(entry, method.files.is_some());
        let pairs = fields.filter_map(|field| {
            let truth = self.entry(field);
            let counterpart = counterpart((field, truth), (entry, sample), self.is_on_mesh())?;
            let doubts = [
                // The nodes and the cells of a mesh may have fields of one name.
                self.is_on_mesh() && truth.shape.first() != entry.shape.first(),
                !has_namesake,
                has_word(&truth.path, &["input", "inputs"]),
                !has_word(own, &PREDICTIONS),
            ];
            let rows = self.rows_alike(method, (entry, sample), field);
            let each = rows.iter().map(|&[a, b]| distance([values(entry, a), values(truth, b)]));
            let distance = each.sum::<f64>() / rows.len() as f64;
            Some(Pair { field, counterpart, doubts, distance })
        });
        pairs.collect()
    }

    /// Some of the last rows of a method's dataset, each with the field's row that it seems to be.
    fn rows_alike(
        &self,
        method: &Overview,
        (entry, sample): (&DatasetEntry, Option<usize>),
        field: &DraftField,
    ) -> Vec<[Row; 2]> {
        let last = sample.map(|at| (at, entry.shape[at] - 1));
        let whole = [last, self.samples(field).map(|(at, used)| (at, used.end - 1))];
        let Some((ours, (theirs, used))) = sample.zip(self.samples(field)) else {
            return vec![whole];
        };
        let (len, all) = (entry.shape[ours], self.entry(field).shape[theirs]);
        let ids = method.entry("sample").filter(|_| self.overview.entry("sample").is_none());
        let ids = ids.map(|it| values(it, None)).unwrap_or_default();
        let rows = (0..len).rev().filter_map(|row| {
            let by_place = if len == all { Some(row) } else { (used.end + row).checked_sub(len) };
            let other = ids.get(row).map(|&id| id as usize).or(by_place)?;
            used.contains(&other).then_some([Some((ours, row)), Some((theirs, other))])
        });
        let rows =
            rows.take((MOST_VALUES / (entry.size() / len)).clamp(1, MOST_ROWS)).collect_vec();
        if rows.is_empty() { vec![whole] } else { rows }
    }

    /// A forecast predicts the series of its name, or the only one.
    pub fn forecasts(&self, method: &Overview) -> Counterparts {
        let own = guess::of_any_file(method);
        let [forecasts, series] = [&own, self.draft]
            .map(|it| it.fields().filter(|it| date_of(it).is_some()).collect_vec());
        let is_only = forecasts.len() == 1 && series.len() == 1;
        let pairs = series
            .iter()
            .cartesian_product(&forecasts)
            .filter(|(a, b)| is_only || a.name == b.name);
        let found = pairs.filter_map(|(a, b)| {
            Some((a.name.clone(), Counterpart { layout: b.as_forecast.clone()?, shorter: None }))
        });
        found.collect()
    }
}

pub(super) fn date_of(field: &DraftField) -> Option<usize> {
    field.places.iter().position(|place| matches!(place, Place::Date(_)))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric())
}

pub(super) fn has_word(name: &str, known: &[&str]) -> bool {
    words(&name.to_lowercase()).any(|it| known.contains(&it))
}
