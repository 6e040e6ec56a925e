//! Samples stored in files, as a [`Source`].

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use common::ReadError;
use engine::{ChunkLayout, Element, Placement, Source, Values};
use itertools::Itertools;
use lang::contract::{FieldId, FileLabel, GridRegion, Layout, Schema, Slot};
use store::{Container, Dataset, Fault};

use super::artifact::{self, Artifact};
use super::catalogue::Address;
use super::cut::Cut;
use super::locate::{Contents, label};
use super::rows::read_rows;
use super::shape::{Fit, Kind};
use super::{Catalogue, identity, misfit};

/// Raised when the same files come to be read as other values, so that the old are not reused.
const EDITION: u32 = 2;

/// Enough for every thread's current sample, and far below a process's limit on open files.
const MOST_OPEN: usize = 32;

pub(crate) struct Files<'a> {
    schema: &'a Schema,
    kind: Kind,
    layouts: Vec<Layout>,
    files: Vec<Contents>,
    /// For each sample of the reference, where these files have it.
    addresses: Vec<Result<Address, &'static str>>,
    /// Ids that the reference does not have.
    pub unknown_ids: Vec<String>,
    chunk_layout: ChunkLayout,
    open: Mutex<Open>,
    reads_other_files: AtomicBool,
}

#[derive(Default)]
struct Open {
    files: HashMap<usize, Arc<dyn Container>>,
    /// By file, field, and row where each sample has its own dataset.
    datasets: HashMap<(usize, FieldId, usize), Arc<Dataset>>,
}

impl<'a> Files<'a> {
    pub fn reference(catalogue: &Catalogue, schema: &'a Schema) -> Self {
        let addresses = catalogue.addresses.iter().copied().map(Ok).collect();
        Self::new(schema, Kind::Reference, None, catalogue.files.clone(), addresses)
            .with_chunk_layout()
    }

    /// The inputs of the reference's samples. `own` lists them, and may be the reference itself.
    pub fn inputs(own: &Catalogue, reference: &Catalogue, schema: &'a Schema) -> Self {
        let address = |sample| {
            let place = own.position_of(reference, sample);
            place.map(|at| own.addresses[at]).ok_or("the sample is not among the inputs")
        };
        Self::new(
            schema,
            Kind::Inputs,
            None,
            own.files.clone(),
            (0..reference.ids.len()).map(address).collect(),
        )
    }

    /// One run's predictions. A fault here spoils all of its samples.
    pub fn artifact(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &'a Schema,
    ) -> Result<Self, ReadError> {
        let Artifact { layouts, files, only, pairing } =
            Artifact::open(path, layouts, reference, schema)?;
        let mut files = Self::new(schema, Kind::Artifact, Some(layouts), files, pairing.addresses);
        files.unknown_ids = pairing.unknown_ids;
        let only = only.map(|file| (0, file.into()));
        files.open = Mutex::new(Open { files: only.into_iter().collect(), ..Open::default() });
        Ok(files.with_chunk_layout())
    }

    fn new(
        schema: &'a Schema,
        kind: Kind,
        layouts: Option<Vec<Layout>>,
        files: Vec<Contents>,
        addresses: Vec<Result<Address, &'static str>>,
    ) -> Self {
        let own = || schema.fields.iter().map(|field| field.layout.clone()).collect();
        Self {
            schema,
            kind,
            layouts: layouts.unwrap_or_else(own),
            files,
            addresses,
            unknown_ids: vec![],
            chunk_layout: ChunkLayout::ordered(&[]),
            open: Mutex::default(),
            reads_other_files: AtomicBool::new(false),
        }
    }

    /// Takes the chunk_layout from the largest field of the first sample.
    fn with_chunk_layout(mut self) -> Self {
        let Some((field, _)) = self.schema.answers().max_by_key(|(_, field)| field.axes.len())
        else {
            return self;
        };
        let axes =
            self.layouts[field].slots.iter().enumerate().filter_map(
                |(dimension, slot)| match *slot {
                    Slot::Axis(axis) => Some((dimension, axis)),
                    _ => None,
                },
            );
        let axes = axes.collect_vec();
        self.chunk_layout = ChunkLayout::ordered(&axes.iter().map(|&(_, axis)| axis).collect_vec());
        let first =
            self.addresses.iter().flatten().next().filter(|_| {
                self.schema.fields[field].label.is_none() || self.kind == Kind::Artifact
            });
        if let Some(chunk) =
            first.and_then(|&address| self.dataset(field, address).ok()?.chunk.clone())
        {
            let slots = &self.layouts[field].slots;
            self.chunk_layout.samples = slots
                .iter()
                .position(|&slot| slot == Slot::Sample)
                .map_or(1, |dimension| chunk[dimension]);
            for (dimension, axis) in axes {
                let stride =
                    if self.kind == Kind::Artifact { 1 } else { self.schema.axes[axis].stride };
                self.chunk_layout.chunk[axis] = chunk[dimension].div_ceil(stride);
            }
        }
        self
    }

    /// Why these files do not have a sample.
    pub fn lacks(&self, sample: usize) -> Option<ReadError> {
        self.addresses[sample].err().map(ReadError::of_sample)
    }

    /// Whether a sample's datasets are there with the right shapes. No values are read.
    pub fn check_headers(&self, sample: usize) -> Result<(), ReadError> {
        let address = self.addresses[sample].map_err(ReadError::of_sample)?;
        Ok(self
            .schema
            .answers()
            .try_for_each(|(field, _)| self.dataset(field, address).map(drop))?)
    }

    /// Whether anything read so far came from other files, which the identity does not cover.
    pub fn reads_other_files(&self) -> bool {
        self.reads_other_files.load(Ordering::SeqCst)
    }

    /// Text that changes whenever what these files give for a sample might.
    pub fn fingerprint(&self) -> String {
        let schema = self.schema;
        let axes = schema
            .axes
            .iter()
            .map(|axis| (axis.len(), axis.given, axis.stride, axis.stored_len))
            .collect_vec();
        let labels = schema.fields.iter().map(|field| &field.label).collect_vec();
        let files = self.files.iter().map(|contents| identity::of(&contents.path)).collect_vec();
        // Rows are kept by position, and a renamed folder or a new list of ids moves them.
        let pairing = BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.addresses);
        serde_json::json!([EDITION, self.layouts, labels, axes, files, pairing]).to_string()
    }

    fn file(&self, index: usize, open: &mut Open) -> Result<Arc<dyn Container>, Fault> {
        if open.datasets.len() >= 4 * MOST_OPEN {
            open.datasets.clear();
        }
        if open.files.len() >= MOST_OPEN {
            *open = Open::default();
        }
        if let Some(file) = open.files.get(&index) {
            return Ok(file.clone());
        }
        let file: Arc<dyn Container> = self.files[index].open()?.into();
        artifact::verify_part(file.as_ref(), &self.files[index], self.schema)?;
        open.files.insert(index, file.clone());
        Ok(file)
    }

    /// A sample's dataset, with its shape checked.
    fn dataset(&self, field: FieldId, address: Address) -> Result<Arc<Dataset>, Fault> {
        let (layout, contents) = (&self.layouts[field], &self.files[address.file]);
        let key = (address.file, field, if layout.is_grouped() { address.row } else { 0 });
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(dataset) = open.datasets.get(&key) {
            return Ok(dataset.clone());
        }
        let path = contents.dataset_path(&layout.dataset, address.row);
        let dataset = self.file(address.file, &mut open)?.dataset(&path)?;
        let (fit, rows) = (self.fit(field), contents.rows);
        let dataset = misfit::verify(fit, &self.schema.fields[field], dataset, rows, None)?;
        self.reads_other_files.fetch_or(dataset.lies_elsewhere, Ordering::SeqCst);
        Ok(open.datasets.entry(key).or_insert(Arc::new(dataset)).clone())
    }

    fn fit(&self, field: FieldId) -> Fit<'_> {
        let is_predicted = !self.schema.fields[field].is_input;
        Fit { schema: self.schema, kind: self.kind, layout: &self.layouts[field], is_predicted }
    }

    fn read_labels(
        &self,
        source: &FileLabel,
        addresses: &[Address],
        into: &mut Values,
    ) -> Result<(), Fault> {
        let mut out = into.room::<f64>(addresses.len());
        for same in addresses.chunk_by(|a, b| a.file == b.file) {
            let file = self.file(
                same[0].file,
                &mut self.open.lock().unwrap_or_else(PoisonError::into_inner),
            )?;
            let text = label(file.as_ref(), &self.files[same[0].file].path, source)?;
            let value = text
                .trim()
                .parse()
                .map_err(|_| format!("{source} gives `{text}`, which is not a number"))?;
            out.split_off_mut(..same.len()).unwrap_or_default().fill(value);
        }
        Ok(())
    }

    /// Reads the samples one dataset at a time. `first` is the first sample's box.
    fn read_all<T: Element + store::Element>(
        &self,
        field: FieldId,
        addresses: &[Address],
        region: &GridRegion,
        first: &Cut,
        into: &mut Values,
    ) -> Result<(), Fault> {
        let fit = self.fit(field);
        let stacked = fit.layout.slots.first() == Some(&Slot::Sample);
        let mut out = into.room::<T>(addresses.len() * first.size);
        for together in addresses.chunk_by(|a, b| stacked && (a.file, a.frame) == (b.file, b.frame))
        {
            let dataset = self.dataset(field, together[0])?;
            fit.check_window(&dataset, together[0].frame)?;
            let cut = fit.cut(&dataset.shape, region, together[0]);
            if (cut.offset, cut.strides) != (first.offset, first.strides)
                || size_of::<T>() == 4 && !dataset.is_single
            {
                return Err(
                    "these samples are stored differently, and must be read one by one".to_owned()
                );
            }
            let out = out.split_off_mut(..together.len() * cut.size).unwrap_or_default();
            match stacked {
                true => read_rows(
                    &dataset,
                    cut,
                    &together.iter().map(|address| address.row).collect_vec(),
                    out,
                )?,
                false => dataset.read(&cut.runs, out)?,
            }
            // Masked cells need no values, so with a mask a hole is left to count as NaN.
            if self.schema.mask.is_none() {
                for &address in together {
                    dataset.check_written(|| fit.runs(&dataset.shape, region, address))?;
                }
            }
        }
        Ok(())
    }

    fn read_samples(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, Fault> {
        let addresses: Vec<_> =
            samples.iter().map(|&sample| self.addresses[sample]).try_collect()?;
        if let (Some(label), false) =
            (&self.schema.fields[field].label, self.kind == Kind::Artifact)
        {
            self.read_labels(label, &addresses, into)?;
            return Ok(vec![Placement {
                field,
                offset: 0,
                strides: std::array::from_fn(|slot| usize::from(slot == 0)),
            }]);
        }
        let dataset = self.dataset(field, addresses[0])?;
        let cut = self.fit(field).cut(&dataset.shape, region, addresses[0]);
        match dataset.is_single {
            true => self.read_all::<f32>(field, &addresses, region, &cut, into)?,
            false => self.read_all::<f64>(field, &addresses, region, &cut, into)?,
        }
        let placement = |(other, layout): (FieldId, &Layout)| {
            let alike = other == field
                || self.schema.fields[other].label.is_none()
                    && self.schema.fields[other].is_input == self.schema.fields[field].is_input;
            Some(Placement {
                field: other,
                offset: cut.offset_of(&self.layouts[field], layout).filter(|_| alike)?,
                strides: cut.strides,
            })
        };
        Ok(self.layouts.iter().enumerate().filter_map(placement).collect())
    }
}

impl Source for Files<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.chunk_layout.clone()
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> Result<Vec<Placement>, ReadError> {
        common::interrupt::checkpoint();
        Ok(self.read_samples(field, samples, region, into)?)
    }
}
