//! A field's dataset as the study sees it: in the order of the axes, with the reference's channels,
//! and in the schema's unit.

use common::{Optional, ReadResult, bail, ensure, file_error};
use itertools::{Itertools, chain};
use lang::contract::{Axis, AxisId, Slot};
use store::{Dataset, Store, StoreFormat};

use super::alignment::{Alignment, Picks};
use super::axis_names::{CHANNEL_LISTS, LEAD_LISTS, LEVEL_LISTS, last_part, names_of};
use super::contents::Contents;
use super::coordinates::{Coordinates, read_labels};
use super::fit::{FileKind, Fit};
use super::labels::Labels;
use super::reference_labels::ReferenceLabels;
use super::units::FoundUnit;
use super::{leads, misfit};

/// One field, in one row of a store.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub fit: Fit<'a>,
    pub store: &'a dyn Store,
    pub contents: &'a Contents,
    pub row: usize,
    pub reference: &'a ReferenceLabels,
}

pub(super) struct Viewed {
    pub dataset: Dataset,
    /// The conversion of its unit, in words.
    pub conversion: Option<String>,
    pub is_labelled: bool,
    /// How many members it is the mean of.
    pub members: Option<usize>,
}

impl View<'_> {
    pub fn stored(&self) -> ReadResult<Dataset> {
        match &self.contents.series {
            Some((series, starts)) if !self.fit.layout.looked_up.is_empty() => {
                series.dataset(self.fit.field, self.fit.schema, starts.as_ref())
            }
            _ => self.on_mesh(&self.contents.dataset_path(&self.fit.layout.dataset, self.row)),
        }
    }

    /// In a VTK file, a name means the point data or the cell data as the field's axis does.
    fn on_mesh(&self, path: &str) -> ReadResult<Dataset> {
        let mut axes = self.fit.field.axes.iter().map(|&axis| &self.fit.schema.axes[axis]);
        let mesh = axes.find_map(|axis| axis.mesh.as_ref());
        let Some(mesh) = mesh.filter(|_| self.store.format() == StoreFormat::Vtk) else {
            return self.store.dataset(path);
        };
        let [ours, other] =
            if mesh.is_of_nodes { ["PointData", "CellData"] } else { ["CellData", "PointData"] };
        let within = format!("{ours}/{path}");
        let dataset = self.store.dataset(if self.store.has(&within)? { &within } else { path })?;
        let items = if mesh.is_of_nodes { "nodes" } else { "cells" };
        ensure!(
            !dataset.path.starts_with(other),
            "its `{path}` is {other}, but `{}` is declared on {items}",
            self.fit.field.name
        );
        Ok(dataset)
    }

    /// Refuses labels that do not fit. A dataset that is absent is reported when it is read.
    pub fn check_labels(&self) -> ReadResult<()> {
        self.stored().optional()?.map_or(Ok(()), |dataset| self.aligned(dataset).map(drop))
    }

    /// `likely` is the number of samples that it probably holds if its layout is wrong.
    pub fn open(&self, dataset: Dataset, likely: Option<usize>) -> ReadResult<Viewed> {
        let (dataset, is_labelled) = self.aligned(dataset)?;
        Ok(Viewed { is_labelled, ..self.open_unlabelled(dataset, likely)? })
    }

    /// For a dataset that is known to have no labels, which take long to look for.
    pub fn open_unlabelled(&self, dataset: Dataset, likely: Option<usize>) -> ReadResult<Viewed> {
        let mut dataset = misfit::verify(self.fit, dataset, self.contents.rows, likely)?;
        let conversion = self.convert(&mut dataset)?;
        let members = self.fit.layout.members.map(|slot| dataset.shape[slot]);
        if let Some(slot) = self.fit.layout.members {
            dataset = dataset.mean_along(slot)?;
        }
        Ok(Viewed { dataset, conversion, is_labelled: false, members })
    }

    pub fn convert(&self, dataset: &mut Dataset) -> ReadResult<Option<String>> {
        dataset.check_valid_range()?;
        // A solver's output may well be 0 over a whole chunk.
        if self.fit.kind != FileKind::Artifact {
            dataset.prefill.take_if(|fill| *fill == 0.0);
        }
        let conversion = self.unit(dataset).convert_to(self.reference.unit_of(self.fit.field))?;
        dataset.convert(conversion.linear);
        Ok(conversion.account)
    }

    fn unit<'a>(&'a self, dataset: &'a Dataset) -> FoundUnit<'a> {
        let (attribute, stated) = (dataset.unit.as_deref(), self.fit.layout.unit.as_deref());
        FoundUnit { owner: &dataset.path, name: &self.fit.field.name, attribute, stated }
    }

    /// Also tells whether any dimension has labels.
    pub fn aligned(&self, mut dataset: Dataset) -> ReadResult<(Dataset, bool)> {
        let (coordinates, mut all) = (self.coordinates(&dataset), vec![]);
        let places = self.fit.dimensions(&dataset);
        let has_channels = self.reference.channels.contains_key(&self.fit.field.name);
        let mut is_labelled = self.check_levels(&coordinates, &places)? || has_channels;
        for &(dimension, slot) in &places {
            let (Slot::Axis(axis), false) = (slot, self.fit.has_no_labels(slot)) else { continue };
            let (labels, len) =
                (self.axis_labels(&coordinates, dimension, axis)?, dataset.shape[dimension]);
            is_labelled |= labels.is_some();
            if self.fit.schema.is_dated() && self.fit.schema.axes[axis].is_time {
                leads::check_labels(labels.as_ref(), &dataset, dimension)?;
            }
            // A reference has the schema's very points, and its shape is refused if not.
            if self.fit.kind != FileKind::Reference || self.fit.allows(slot, len) {
                let picks = self.alignment(axis, len).picks(labels.as_ref(), len);
                all.push((
                    dimension,
                    picks.map_err(|error| {
                        error.reworded(|why| format!("its grid contradicts the schema: {why}"))
                    })?,
                ));
            }
        }
        if !places.is_empty() || self.fit.layout.slots.is_empty() {
            if self.fit.schema.is_dated() && self.fit.kind == FileKind::Artifact {
                let time = self.fit.schema.time().map(Slot::Axis);
                let lead = places.iter().find(|(_, slot)| Some(*slot) == time);
                leads::check_indexing(&coordinates, lead.map(|&(at, _)| at))?;
            }
            all.extend(self.channel_picks(&coordinates, &places)?);
        }
        for (dimension, picks) in all {
            picks.into_iter().for_each(|picks| dataset.pick(dimension, picks));
        }
        Ok((dataset, is_labelled))
    }

    /// Holds the dataset to the lone levels that the reference has. False if it has none.
    fn check_levels(
        &self,
        coordinates: &Coordinates,
        places: &[(usize, Slot)],
    ) -> ReadResult<bool> {
        let Fit { field, kind, .. } = self.fit;
        let levels = self.reference.levels.get(&field.name).filter(|_| kind != FileKind::Reference);
        for wanted in levels.into_iter().flatten() {
            let is_its = |at: usize| coordinates.dataset.dimensions[at] == wanted.name;
            let found = match places.iter().find(|(at, _)| is_its(*at)) {
                Some(&(at, Slot::Index(index))) => {
                    coordinates.of_dimension(at)?.and_then(|all| all.only(index))
                }
                _ => coordinates.single(&wanted.name)?,
            };
            self.reference.check_level(field, found.as_slice())?;
        }
        Ok(levels.is_some())
    }

    /// Notes what a reference's dataset says of itself. A failure comes with the axis that it is of.
    pub fn learn(
        &self,
        dataset: &Dataset,
        learnt: &mut ReferenceLabels,
    ) -> Result<(), (Option<AxisId>, common::ReadError)> {
        let (coordinates, name) = (self.coordinates(dataset), &self.fit.field.name);
        let mut channels = vec![];
        for (dimension, slot) in self.fit.dimensions(dataset) {
            let len = dataset.shape[dimension];
            match slot {
                _ if self.fit.has_no_labels(slot) => {}
                Slot::Axis(axis) => self
                    .learn_axis(&coordinates, dimension, axis, learnt)
                    .map_err(|error| (Some(axis), error))?,
                Slot::Index(index) => {
                    let labels = channel_labels(&coordinates, dimension, None)
                        .map_err(|error| (None, error))?;
                    channels.push(labels.filter(|labels| index < len && labels.are_finite()));
                }
                Slot::Sample => {}
            }
        }
        // A `height` that is no coordinate, or that is one sample's, may be a parameter.
        let names = chain(coordinates.auxiliary(), dataset.dimensions.clone());
        let names = names.filter(|name| {
            LEVEL_LISTS.contains(&&**name) && self.fit.dimension_of(Slot::Sample).is_some()
        });
        let levels = names.filter_map(|name| coordinates.single(&name).transpose());
        let levels: Vec<_> = levels.try_collect().map_err(|error| (None, error))?;
        learnt.learn_levels(self.fit.field, levels);
        if channels.iter().any(Option::is_some) {
            learnt.channels.insert(name.clone(), channels);
        }
        if let Some(unit) = self.unit(dataset).text().filter(|_| !self.fit.field.declares_unit) {
            learnt.units.insert(name.clone(), unit.to_owned());
        }
        Ok(())
    }

    fn learn_axis(
        &self,
        coordinates: &Coordinates,
        dimension: usize,
        id: AxisId,
        learnt: &mut ReferenceLabels,
    ) -> ReadResult<()> {
        let (axis, len) = (&self.fit.schema.axes[id], coordinates.dataset.shape[dimension]);
        let Some(labels) = self.axis_labels(coordinates, dimension, id)? else { return Ok(()) };
        if self.fit.allows(Slot::Axis(id), len) {
            return self.alignment(id, len).learn(&labels, learnt);
        }
        ensure!(axis.dataset.is_none(), "{}", miscounted(&labels, axis));
        Ok(())
    }

    fn coordinates<'a>(&'a self, dataset: &'a Dataset) -> Coordinates<'a> {
        let fields = self.fit.schema.fields.iter().map(|field| field.layout.dataset.as_str());
        Coordinates { store: self.store, dataset, fields: fields.collect() }
    }

    /// What a dimension of `len` entries must hold of an axis.
    fn alignment(&self, id: AxisId, len: usize) -> Alignment<'_> {
        let Fit { schema, kind, field, .. } = self.fit;
        let axis = &schema.axes[id];
        let (points, start) = match kind {
            FileKind::Artifact => (axis.predicted(), axis.len().saturating_sub(len)),
            FileKind::Inputs if axis.given > 0 && !field.is_input => (0..axis.given, 0),
            _ => (0..axis.len(), 0),
        };
        let start = self.fit.allows(Slot::Axis(id), len).then_some(start);
        let (reference, stride) = (self.reference, self.fit.stride(id));
        Alignment {
            schema,
            axis: id,
            reference,
            holder: "file",
            points,
            stride,
            is_as_stored: kind != FileKind::Artifact,
            start,
        }
    }

    /// The dataset that the schema names for the axis, or the dimension's own coordinates, or else a
    /// list with the axis's name.
    fn axis_labels(
        &self,
        coordinates: &Coordinates,
        dimension: usize,
        id: AxisId,
    ) -> ReadResult<Option<Labels>> {
        let (axis, len) = (&self.fit.schema.axes[id], coordinates.dataset.shape[dimension]);
        let recorded = axis.dataset.as_ref().map(|path| self.contents.dataset_path(path, self.row));
        let (mut of_record, name) = (None, recorded.as_deref().map(last_part));
        // A sample's group may have its own copy of what the schema names elsewhere.
        if let Some(name) = name.filter(|_| self.fit.layout.is_grouped()) {
            of_record = coordinates.lists([name], dimension)?.pop();
        }
        if let (None, Some(path)) = (&of_record, &recorded) {
            of_record = read_labels(self.store, path, &coordinates.dataset.dimensions[dimension])?;
        }
        if let Some(labels) = of_record {
            if labels.len() == len {
                return Ok(Some(labels));
            }
            ensure!(self.check_copy(&labels, id)?, "{}", miscounted(&labels, axis));
        }
        let own = coordinates.of_dimension(dimension)?;
        if own.as_ref().is_some_and(|own| !own.are_plain_index()) {
            return Ok(own);
        }
        let capitalised = |name: &str| {
            name.split_at_checked(1).map_or(String::new(), |(a, b)| a.to_uppercase() + b)
        };
        let of_time = ["time"].into_iter().chain(LEAD_LISTS).filter(|_| axis.is_time);
        let spellings = |name: &str| {
            [name.to_owned(), capitalised(name), name.to_uppercase(), format!("{name}s")]
        };
        for name in chain!(names_of(axis), name, of_time).flat_map(spellings).unique() {
            let mut labels = coordinates.named(&name, dimension)?;
            if labels.is_none() && !axis.is_time {
                labels = coordinates.line_of(&name, dimension)?;
            }
            // With no unit, `steps` may count a solver's.
            let is_sure = |labels: &Labels| {
                !name.to_lowercase().starts_with("step") || labels.unit().is_some()
            };
            let Some(labels) = labels.filter(|it| could_label(it, axis) && is_sure(it)) else {
                continue;
            };
            // Where no dimension has a name, as many dates as there are samples may be theirs.
            let is_of_samples = labels.len() == self.contents.rows && labels.len() != len;
            if labels.len() == len {
                return Ok(Some(labels));
            } else if !is_of_samples && !labels.are_plain_index() {
                self.check_copy(&labels, id)?;
            }
        }
        Ok(own)
    }

    /// A list that is not as long as its dimension cannot align it. But if it is a copy of the whole
    /// axis, it must be a true one. False if it has the length of no copy.
    fn check_copy(&self, labels: &Labels, id: AxisId) -> ReadResult<bool> {
        let axis = &self.fit.schema.axes[id];
        if axis.is_time && (self.fit.schema.windows.is_some() || self.fit.kind == FileKind::Inputs)
        {
            return Ok(true);
        }
        let copies = [
            (axis.stored_len, axis.stride, 0),
            (axis.len(), 1, 0),
            (axis.predicted().len(), 1, axis.given),
        ];
        // PDEBench's generators write one time more than there are frames.
        let copies = copies
            .into_iter()
            .filter(|(len, ..)| (*len..=len + usize::from(axis.is_time)).contains(&labels.len()));
        let outcomes = copies.map(|(len, stride, start)| {
            let alignment = Alignment { points: start..axis.len(), stride, start: Some(start), ..self.alignment(id, len) };
            match alignment.picks(Some(&labels.select(0..len)), len)? {
                Some(_) => bail!("the file's `{}` is in another order than the axis `{}`, and not as long as the field", labels.name, axis.name),
                None => Ok(true),
            }
        });
        outcomes.find_or_first(Result::is_ok).unwrap_or(Ok(false))
    }

    /// Moves to each of the layout's fixed indices what the reference has at the schema's.
    fn channel_picks(
        &self,
        coordinates: &Coordinates,
        places: &[(usize, Slot)],
    ) -> ReadResult<Vec<(usize, Picks)>> {
        let Fit { field, layout, .. } = self.fit;
        let Some(of_reference) = self.reference.channels.get(&field.name) else {
            return Ok(vec![]);
        };
        let fixed = places
            .iter()
            .filter_map(|(dimension, slot)| Some((*dimension, slot.index()?)))
            .collect_vec();
        let (indices, mut all) = (field.layout.slots.iter().filter_map(Slot::index), vec![]);
        for (nth, (wanted, index)) in of_reference.iter().zip(indices).enumerate() {
            let Some(wanted) = wanted.as_ref().filter(|wanted| index < wanted.len()) else {
                continue;
            };
            let namesake =
                fixed.iter().find(|(at, _)| coordinates.dataset.dimensions[*at] == wanted.name);
            let place = namesake.or(fixed.get(nth).filter(|_| fixed.len() == of_reference.len()));
            let labels = match place {
                Some(&(dimension, _)) => {
                    channel_labels(coordinates, dimension, Some(&wanted.name))?
                }
                None => coordinates.single(&wanted.name)?,
            };
            // A method's own layout may count something else, such as the members of an ensemble.
            let Some(labels) = labels.filter(|it| {
                !layout.is_own
                    || it.name == wanted.name
                    || it.unit().is_none() && it.numbers().is_none()
            }) else {
                continue;
            };
            let entries = labels.find(wanted)?;
            if entries.is_none() && labels.name != wanted.name {
                continue;
            }
            let unlike = |why: String| {
                file_error!(
                    "`{}` is the reference's {} of `{}`, but the file's `{}` has {}{why}",
                    field.name,
                    wanted.show(index),
                    wanted.name,
                    labels.name,
                    labels.outline()
                )
            };
            let entry =
                entries.as_ref().and_then(|all| all[index]).ok_or_else(|| unlike(String::new()))?;
            if labels.firsts().iter().filter(|&&first| first == Some(entry)).count() > 1 {
                return Err(unlike(", with that twice".into()));
            }
            let Some(&(dimension, at)) = place else { continue };
            if layout.is_own && entry != at {
                return Err(unlike(format!(
                    ", so the method's `stored` needs the index {entry}, not {at}"
                )));
            }
            // Fields are read together only from a dataset with no picks, so there all must be in place.
            let is_as_reference = entries
                .iter()
                .flatten()
                .take(labels.len())
                .enumerate()
                .all(|(at, entry)| *entry == Some(at));
            all.push((
                dimension,
                (!layout.is_own && !is_as_reference).then(|| vec![entry; at + 1]),
            ));
        }
        Ok(all)
    }
}

/// The labels of a dimension that is no axis. The reference has them under the name `known`.
fn channel_labels(
    coordinates: &Coordinates,
    dimension: usize,
    known: Option<&str>,
) -> ReadResult<Option<Labels>> {
    let mut found = Vec::from_iter(coordinates.of_dimension(dimension)?);
    found.extend(coordinates.lists(known, dimension)?);
    found.extend(match coordinates.dataset.dimensions[dimension].is_empty() {
        true => coordinates.lists(chain(LEVEL_LISTS, CHANNEL_LISTS), dimension)?,
        false => coordinates.lists(coordinates.auxiliary(), dimension)?,
    });
    Ok(found.into_iter().find(|labels| !labels.are_plain_index()))
}

/// A list that merely has an axis's name may hold anything, such as a model's input. It labels the
/// axis if it is ordered, or if it stays within the axis.
fn could_label(labels: &Labels, axis: &Axis) -> bool {
    let Some(numbers) = labels.numbers().filter(|_| !labels.are_dates() && labels.unit().is_none())
    else {
        return true;
    };
    let (low, high) = axis.points.iter().copied().minmax().into_option().unwrap_or_default();
    let reach = low - axis.cell_size(0)..=high + axis.cell_size(0);
    let turns = numbers.array_windows().filter(|[a, b]| b < a).count();
    [0, numbers.len() - 1].contains(&turns)
        || axis.is_longitude
        || axis.periodic && turns == 1
        || numbers.iter().all(|it| reach.contains(it))
}

fn miscounted(labels: &Labels, axis: &Axis) -> String {
    format!(
        "the file's `{}` has {} entries, but the axis `{}` has {} points",
        labels.name,
        labels.len(),
        axis.name,
        axis.stored_len
    )
}
