//! Which samples a reference holds, in its order, and where each lies.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::{ReadError, ReadResult, Sparse};
use itertools::Itertools;
use lang::contract::{FileLabel, Schema};
use serde::{Deserialize, Serialize};

use super::contents::{Address, Addresses, Contents};
use super::fit::IDS;
use super::ids::Ids;
use super::labels::Labels;
use super::reference_labels::ReferenceLabels;
use super::sample_labels::{self, KnownSamples};
use super::seen::SeenFiles;
use super::series::Series;
use super::starts::{Clock, Starts};

/// Which samples of a reference are not independent.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Grouping {
    /// The windows of one trajectory.
    #[default]
    Trajectory,
    File,
    /// The trajectories at the same place in each file, which may share an initial condition.
    Index,
    Label(FileLabel),
}

/// All that pairing an artifact with a reference depends on, kept for when the reference is out of
/// reach. This is a stored format, whose fields are those of [`Catalogue`].
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct SampleList {
    #[serde(flatten)]
    pub ids: Ids,
    groups: Vec<String>,
    unused_ids: Option<Vec<String>>,
    disorder: Option<(String, String)>,
    #[serde(default)]
    pub(super) sample_labels: Option<Labels>,
    #[serde(default)]
    pub labels: ReferenceLabels,
}

impl SampleList {
    pub fn of_ids(ids: Ids) -> Self {
        Self { ids, ..Self::default() }
    }

    /// A forecast's samples under the ids of their start dates. Nothing if it does not give those.
    pub fn by_start(self, clock: &Clock) -> ReadResult<Option<Self>> {
        let ids = Labels::of_texts(IDS, &self.ids.iter().cloned().collect_vec());
        let of_labels = self.sample_labels.map(|labels| clock.times(&labels)).transpose()?;
        let times = of_labels.flatten().map_or_else(|| clock.times(&ids), |it| Ok(Some(it)))?;
        Ok(times.map(|it| {
            Self::of_starts(&Starts::new(
                clock.clone(),
                it.into_iter().flatten().unique().collect(),
            ))
        }))
    }

    fn of_starts(starts: &Starts) -> Self {
        Self {
            sample_labels: Some(starts.labels()),
            ..Self::of_ids(Ids::from_iter(starts.clock.spell(&starts.times)))
        }
    }
}

#[derive(Default)]
pub(crate) struct Catalogue {
    pub ids: Ids,
    /// Each sample's group. Empty if all samples are independent.
    pub groups: Vec<String>,
    /// What other files are held to.
    pub labels: Arc<ReferenceLabels>,
    /// Every file of this reference, of its inputs and of its artifacts that has been come to.
    pub seen: Arc<SeenFiles>,
    /// The samples, if they are start dates.
    pub starts: Option<Arc<Starts>>,
    /// The object's further `files` that hold fields, by name.
    pub others: BTreeMap<String, Catalogue>,
    /// The samples' dates, or other labels that are not their ids.
    pub(super) sample_labels: Option<Labels>,
    pub(super) stores: Vec<Contents>,
    /// Empty if each sample is that row of the first store.
    pub(super) addresses: Vec<Address>,
    /// A dataset `sample` in the reference that differs from its ids, which are row numbers.
    pub(super) unused_ids: Option<Vec<String>>,
    /// Two of its files that come in one order by number, and in the other by spelling.
    pub(super) disorder: Option<(String, String)>,
    /// The path of the reference, if this only stands in for it.
    absent: Option<PathBuf>,
    /// The positions that the study limits it to, if any.
    rows: Option<Range<usize>>,
    pub(super) has_windows: bool,
    pub(super) lists_ids: bool,
    /// It is one file, such as a mesh, that all samples share.
    pub serves_all: bool,
}

impl Catalogue {
    /// A row for each start, all looked up in one series.
    pub fn of_series(series: &Arc<Series>, starts: &Arc<Starts>, schema: &Schema) -> Self {
        let rows = starts.times.len();
        let store = |path: &PathBuf| Contents {
            rows,
            series: Some((series.clone(), Some(starts.clone()))),
            ..Contents::named(path, "")
        };
        Self {
            stores: series.paths().iter().map(store).collect(),
            absent: None,
            ..Self::standing_in(SampleList::of_starts(starts), Path::new(""), schema)
        }
    }

    /// Its one sample, as each of the reference's.
    pub(super) fn for_all_of(&self, reference: &Catalogue) -> Self {
        Self {
            ids: reference.ids.clone(),
            stores: self.stores.clone(),
            addresses: vec![self.address(0); reference.ids.len()],
            has_windows: reference.has_windows,
            serves_all: true,
            ..Self::default()
        }
    }

    /// The same files for the samples of another reference, if they have something for any sample.
    pub fn for_samples_of(&self, reference: &Catalogue, schema: &Schema) -> Option<Self> {
        if self.serves_all {
            return Some(self.for_all_of(reference));
        }
        let (series, _) = self.stores.first()?.series.as_ref()?;
        Some(Self::of_series(series, reference.starts.as_ref()?, schema))
    }

    /// Keeps the rows that are chosen among so many, or else gives their number. A row has all its windows.
    pub fn limit(&mut self, choose: impl Fn(usize) -> Option<Range<usize>>) -> Result<(), usize> {
        let len = self.ids.len();
        let is_first = |&at: &usize| {
            at == 0 || at == len || trajectory_of(&self.ids[at]) != trajectory_of(&self.ids[at - 1])
        };
        let firsts = self.has_windows.then(|| (0..=len).filter(is_first).collect_vec());
        let all = firsts.as_ref().map_or(len, |firsts| firsts.len() - 1);
        let rows = choose(all).ok_or(all)?;
        self.rows =
            Some(firsts.map_or(rows.clone(), |firsts| firsts[rows.start]..firsts[rows.end]));
        Ok(())
    }

    pub fn in_use(&self) -> Range<usize> {
        self.rows.clone().unwrap_or(0..self.ids.len())
    }

    /// Whether any of its files may hold a part of any sample.
    pub fn is_series(&self) -> bool {
        self.stores.first().is_some_and(|contents| contents.series.is_some())
    }

    /// Itself, and then its further files with their names.
    pub fn with_others(&self) -> impl Iterator<Item = (Option<&str>, &Catalogue)> {
        [(None, self)].into_iter().chain(self.others.iter().map(|(name, it)| (Some(&**name), it)))
    }

    /// A catalogue that artifacts and inputs can be paired with, but that cannot be read.
    pub fn standing_in(samples: SampleList, path: &Path, schema: &Schema) -> Self {
        let SampleList { ids, groups, unused_ids, disorder, sample_labels, labels } = samples;
        Self {
            has_windows: schema.windows.is_some(),
            absent: Some(path.to_owned()),
            starts: sample_labels
                .as_ref()
                .filter(|_| schema.is_dated())
                .and_then(|it| Starts::of_labels(it, schema))
                .map(Arc::new),
            ids,
            groups,
            unused_ids,
            disorder,
            sample_labels,
            labels: labels.into(),
            ..Self::default()
        }
    }

    pub fn sample_list(&self) -> SampleList {
        let (ids, groups) = (self.ids.clone(), self.groups.clone());
        let (unused_ids, disorder) = (self.unused_ids.clone(), self.disorder.clone());
        let (sample_labels, labels) = (self.sample_labels.clone(), (*self.labels).clone());
        SampleList { ids, groups, unused_ids, disorder, sample_labels, labels }
    }

    /// The ids of the samples that have these dates. Nothing if the reference has no dates to tell.
    /// Samples that are `listed` by their ids must have the dates that they have here.
    pub fn ids_by_dates(
        &self,
        dates: &[Labels],
        listed: Option<&[String]>,
    ) -> ReadResult<Option<Vec<String>>> {
        if let Some(starts) = &self.starts {
            return sample_labels::start_ids(dates, listed, starts, &self.ids).map(Some);
        }
        let (ids, labels) = (&self.ids, self.sample_labels.as_ref());
        let known = KnownSamples { ids, labels, has_other_ids: self.has_other_ids() };
        sample_labels::ids(dates, listed, known)
    }

    /// Its first and last id, and the samples' labels if they have any.
    pub fn span(&self) -> String {
        let labels =
            self.sample_labels.iter().filter(|it| !it.are_plain_index() && self.starts.is_none());
        let labels = labels.map(|it| format!(", with {} as their `{}`", it.outline(), it.name));
        self.ids.span() + &String::from_iter(labels)
    }

    /// A start date may be spelt in any way.
    pub fn position(&self, id: &str) -> Option<usize> {
        let of_date = |starts: &Arc<Starts>| starts.position(starts.clock.parse(id)?);
        self.ids.position(id).or_else(|| self.starts.as_ref().and_then(of_date))
    }

    /// The position here of a sample of the reference. Mostly it is the same, and needs no search.
    pub fn position_of(&self, reference: &Catalogue, sample: usize) -> Option<usize> {
        let id = &reference.ids[sample];
        if sample < self.ids.len() && self.ids[sample] == *id {
            return Some(sample);
        }
        self.position(id)
            .or_else(|| self.position(trajectory_of(id)).filter(|_| reference.has_windows))
    }

    /// The sample with this id, or else the windows of the trajectory with it.
    pub fn positions(&self, id: &str) -> Range<usize> {
        if let Some(position) = self.position(id) {
            return position..position + 1;
        }
        let is_window = |other: &&String| {
            other.rsplit_once('/').is_some_and(|(trajectory, _)| trajectory == id)
        };
        match self.position(&format!("{id}/0")) {
            Some(first) if self.has_windows => {
                first
                    ..first
                        + (first..self.ids.len())
                            .map(|at| &self.ids[at])
                            .take_while(is_window)
                            .count()
            }
            _ => 0..0,
        }
    }

    /// Whether it has a dataset `sample` that differs from its ids, which are row numbers.
    pub fn has_other_ids(&self) -> bool {
        self.unused_ids.is_some()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.stores.iter().map(|contents| contents.location.path.as_path())
    }

    pub(super) fn address(&self, sample: usize) -> Address {
        self.addresses.get(sample).copied().unwrap_or(Address::of_row(sample))
    }

    /// Where it has each sample of the reference.
    pub(super) fn addresses_of(&self, reference: &Catalogue, absent: ReadError) -> Addresses {
        let is_alike = self.ids.are_row_numbers()
            && reference.ids.are_row_numbers()
            && self.ids.len() == reference.ids.len();
        let place = |(sample, own)| (sample, Ok(self.address(own)));
        let places: Vec<_> = match reference.ids.are_row_numbers() {
            _ if self.stores.is_empty() => vec![],
            _ if is_alike && self.addresses.is_empty() => return Addresses::InOrder,
            // Of a long reference, the inputs may have but a few samples.
            true => self
                .ids
                .iter()
                .zip(0..)
                .filter_map(|(id, own)| Some((reference.position(id)?, own)))
                .collect(),
            false => (0..reference.ids.len())
                .filter_map(|at| Some((at, self.position_of(reference, at)?)))
                .collect(),
        };
        Addresses::Listed(Sparse::with(Err(absent), places.into_iter().map(place)))
    }

    pub fn path_of(&self, sample: usize) -> &Path {
        let stored = || self.stores[self.address(sample).store].location.path.as_path();
        self.absent.as_deref().unwrap_or_else(stored)
    }
}

pub(super) fn trajectory_of(window: &str) -> &str {
    window.rsplit_once('/').map_or(window, |(trajectory, _)| trajectory)
}
