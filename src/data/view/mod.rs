//! A field's dataset as the study sees it: in the order of the axes, with the reference's channels,
//! and in the schema's unit.

mod axes;
mod channels;

use common::{Optional, ReadResult, ensure};
use itertools::{Itertools, chain};
use lang::contract::{AxisId, Slot};
use store::{Dataset, Store, StoreFormat};

use super::axis_names::LEVEL_LISTS;
use super::contents::Contents;
use super::coordinates::{Coordinates, channel_labels};
use super::fit::{FileKind, Fit};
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

    fn coordinates<'a>(&'a self, dataset: &'a Dataset) -> Coordinates<'a> {
        let fields = self.fit.schema.fields.iter().map(|field| field.layout.dataset.as_str());
        Coordinates { store: self.store, dataset, fields: fields.collect() }
    }
}
