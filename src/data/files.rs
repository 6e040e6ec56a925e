//! Samples in stores, as a [`Source`].

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use common::{Optional, ReadError, ReadResult, ensure, file_error};
use engine::{ChunkLayout, Element, Placement, Source, Values};
use itertools::Itertools;
use lang::contract::{FieldId, FileLabel, GridRegion, Layout, Schema, Slot};
use sha2::{Digest, Sha256};
use store::{Dataset, Precision, Store};

use super::artifact::ArtifactContents;
use super::catalogue::Catalogue;
use super::contents::{Address, Contents, label};
use super::coordinates::StoredGrid;
use super::fit::{FileKind, Fit, IDS};
use super::misfit;
use super::read_plan::{ReadPlan, read_rows};

/// Raised when the same files come to be read as other values, so that the old are not reused.
const EDITION: u32 = 3;

/// Enough for every thread's current sample, and far below a process's limit on open files.
const MOST_OPEN: usize = 32;

pub(crate) struct Files<'a> {
    schema: &'a Schema,
    kind: FileKind,
    layouts: Vec<Layout>,
    stores: Vec<Contents>,
    /// For each sample of the reference, where these files have it.
    addresses: Vec<ReadResult<Address>>,
    /// Ids that the reference does not have.
    pub unknown_ids: Vec<String>,
    chunk_layout: ChunkLayout,
    open: Mutex<OpenStores>,
    reads_other_files: AtomicBool,
}

#[derive(Default)]
struct OpenStores {
    stores: HashMap<usize, Arc<dyn Store>>,
    /// By store, by field, and by row where each sample has a dataset.
    datasets: HashMap<(usize, FieldId, usize), Arc<Dataset>>,
}

impl<'a> Files<'a> {
    pub fn reference(catalogue: &Catalogue, schema: &'a Schema) -> Self {
        let addresses = catalogue.addresses.iter().copied().map(Ok).collect();
        Self::new(schema, FileKind::Reference, catalogue.stores.clone(), addresses)
            .with_chunk_layout()
    }

    /// The inputs of the reference's samples. `inputs` may be the reference itself.
    pub fn inputs(inputs: &Catalogue, reference: &Catalogue, schema: &'a Schema) -> Self {
        let absent = ReadError::of_sample("the sample is not among the inputs");
        let positions = (0..reference.ids.len()).map(|at| inputs.position_of(reference, at));
        let addresses = positions.map(|at| Ok(inputs.addresses[at.ok_or_else(|| absent.clone())?]));
        Self::new(schema, FileKind::Inputs, inputs.stores.clone(), addresses.collect())
    }

    /// One run's predictions. An error here spoils all of its samples.
    pub fn artifact(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &'a Schema,
    ) -> ReadResult<Self> {
        let ArtifactContents { layouts, stores, only, pairing } =
            ArtifactContents::open(path, layouts, reference, schema)?;
        let files = Self::new(schema, FileKind::Artifact, stores, pairing.addresses);
        files.open().stores.extend(only.map(|store| (0, store.into())));
        Ok(Self { layouts, unknown_ids: pairing.unknown_ids, ..files }.with_chunk_layout())
    }

    fn new(
        schema: &'a Schema,
        kind: FileKind,
        stores: Vec<Contents>,
        addresses: Vec<ReadResult<Address>>,
    ) -> Self {
        Self {
            schema,
            kind,
            layouts: schema.fields.iter().map(|field| field.layout.clone()).collect(),
            stores,
            addresses,
            unknown_ids: vec![],
            chunk_layout: ChunkLayout::ordered(&[]),
            open: Mutex::default(),
            reads_other_files: AtomicBool::new(false),
        }
    }

    /// Takes the chunk layout from the largest field of the first sample.
    fn with_chunk_layout(self) -> Self {
        let largest = self.schema.answers().max_by_key(|(_, field)| field.axes.len());
        let Some((field, _)) = largest else { return self };
        let slots = &self.layouts[field].slots;
        let axes = slots.iter().filter_map(|slot| match *slot {
            Slot::Axis(axis) => Some(axis),
            _ => None,
        });
        let mut chunk_layout = ChunkLayout::ordered(&axes.collect_vec());
        let first = self.addresses.iter().flatten().next().filter(|_| self.label(field).is_none());
        let chunk = first.and_then(|&address| self.dataset(field, address).ok()?.chunk.clone());
        for (slot, len) in slots.iter().zip(chunk.unwrap_or_default()) {
            match *slot {
                Slot::Sample => chunk_layout.samples = len,
                Slot::Axis(axis) => {
                    chunk_layout.chunk[axis] = len.div_ceil(self.fit(field).stride(axis))
                }
                Slot::Index(_) => {}
            }
        }
        Self { chunk_layout, ..self }
    }

    /// Why these files do not have a sample, if they do not.
    pub fn lacks(&self, sample: usize) -> Option<ReadError> {
        self.addresses[sample].clone().err()
    }

    /// Whether a sample's datasets are there with the right shapes. No values are read.
    pub fn check_headers(&self, sample: usize) -> ReadResult<()> {
        let address = self.addresses[sample].clone()?;
        self.schema.answers().try_for_each(|(field, _)| self.dataset(field, address).map(drop))
    }

    /// Whether anything read so far came from other files, which the fingerprint does not cover.
    pub fn reads_other_files(&self) -> bool {
        self.reads_other_files.load(Ordering::SeqCst)
    }

    /// A digest that changes whenever what these files give for a sample might.
    pub fn fingerprint(&self) -> String {
        let Schema { axes, fields, .. } = self.schema;
        let axes = axes.iter().map(|a| (a.len(), a.given, a.stride, a.stored_len)).collect_vec();
        let labels = fields.iter().map(|field| &field.label).collect_vec();
        let reading = serde_json::json!([EDITION, self.layouts, labels, axes, self.stores.len()]);
        let (mut hash, open) = (Sha256::new_with_prefix(reading.to_string()), self.open());
        for (index, contents) in self.stores.iter().enumerate() {
            let unopened = || contents.location.fingerprint();
            hash.update(open.stores.get(&index).map_or_else(unopened, |store| store.fingerprint()));
        }
        // Rows are kept by position, and a renamed folder or a new list of ids moves them.
        for address in &self.addresses {
            let place = address.as_ref().map_or([usize::MAX; 3], |at| [at.store, at.row, at.frame]);
            hash.update(place.map(usize::to_le_bytes).as_flattened());
        }
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn open(&self) -> MutexGuard<'_, OpenStores> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self, index: usize, open: &mut OpenStores) -> ReadResult<Arc<dyn Store>> {
        if open.datasets.len() >= 4 * MOST_OPEN {
            open.datasets.clear();
        }
        if open.stores.len() >= MOST_OPEN {
            *open = OpenStores::default();
        }
        if let Some(store) = open.stores.get(&index) {
            return Ok(store.clone());
        }
        let contents = &self.stores[index];
        let store = contents.location.open()?;
        // A store of one sample is verified now. Any other was when its samples were listed.
        if let Some(id) = &contents.id_by_name {
            let grid =
                StoredGrid { store: &*store, contents, schema: self.schema, kind: self.kind };
            grid.verify(&Fit::of_artifact(self.schema, &self.layouts))?;
            // A store that lists many samples has a wrong shape, and the error for that says more.
            if let Some([listed]) = contents.listed_ids(&*store).optional()?.flatten().as_deref() {
                ensure!(
                    listed == id,
                    "its name makes it sample {id}, but its `{IDS}` says {listed}"
                );
            }
        }
        Ok(open.stores.entry(index).or_insert(store.into()).clone())
    }

    /// A sample's dataset, with its shape checked.
    fn dataset(&self, field: FieldId, address: Address) -> ReadResult<Arc<Dataset>> {
        let (layout, contents) = (&self.layouts[field], &self.stores[address.store]);
        let key = (address.store, field, if layout.is_grouped() { address.row } else { 0 });
        let mut open = self.open();
        if let Some(dataset) = open.datasets.get(&key) {
            return Ok(dataset.clone());
        }
        let path = contents.dataset_path(&layout.dataset, address.row);
        let dataset = self.store(address.store, &mut open)?.dataset(&path)?;
        let dataset = misfit::verify(self.fit(field), dataset, contents.rows, None)?;
        self.reads_other_files.fetch_or(dataset.is_in_other_files, Ordering::SeqCst);
        Ok(open.datasets.entry(key).or_insert(Arc::new(dataset)).clone())
    }

    fn fit(&self, field: FieldId) -> Fit<'_> {
        let (schema, layout) = (self.schema, &self.layouts[field]);
        Fit { schema, kind: self.kind, field: &schema.fields[field], layout }
    }

    /// The label that gives a field's value, if no dataset does. An artifact always has a dataset.
    fn label(&self, field: FieldId) -> Option<&FileLabel> {
        self.schema.fields[field].label.as_ref().filter(|_| self.kind != FileKind::Artifact)
    }

    fn read_label(&self, source: &FileLabel, store: usize) -> ReadResult<f64> {
        let opened = self.store(store, &mut self.open())?;
        let text = label(&*opened, &self.stores[store].location.path, source)?;
        let number = text.trim().parse();
        number.map_err(|_| file_error!("{source} gives `{text}`, which is not a number"))
    }

    /// Reads the samples one dataset at a time. `first` is the plan for the first sample.
    fn read_all<T: Element + Precision>(
        &self,
        field: FieldId,
        addresses: &[Address],
        region: &GridRegion,
        first: &ReadPlan,
        into: &mut Values,
    ) -> ReadResult<()> {
        let fit = self.fit(field);
        let stacked = fit.layout.slots.first() == Some(&Slot::Sample);
        let mut out = into.room::<T>(addresses.len() * first.size);
        let share_a_read = |a: &Address, b: &Address| (a.store, a.frame) == (b.store, b.frame);
        for together in addresses.chunk_by(|a, b| stacked && share_a_read(a, b)) {
            let dataset = self.dataset(field, together[0])?;
            fit.check_window(&dataset, together[0].frame)?;
            let plan = fit.read_plan(&dataset.shape, region, together[0]);
            if (plan.offset, plan.strides) != (first.offset, first.strides)
                || size_of::<T>() == 4 && !dataset.is_single
            {
                let why = "these samples are stored differently, and must be read one by one";
                return Err(ReadError::of_sample(why));
            }
            let out = out.split_off_mut(..together.len() * plan.size).unwrap_or_default();
            let rows = || together.iter().map(|address| address.row).collect_vec();
            match stacked {
                true => read_rows(&dataset, plan, &rows(), out)?,
                false => dataset.read(&plan.region, out)?,
            }
            // Masked cells need no values, so with a mask a hole is left to count as NaN.
            if self.schema.mask.is_none() {
                for &address in together {
                    dataset.check_written(|| fit.wanted(&dataset.shape, region, address))?;
                }
            }
        }
        Ok(())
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
    ) -> ReadResult<Vec<Placement>> {
        common::interrupt::checkpoint();
        let addresses: Vec<_> =
            samples.iter().map(|&at| self.addresses[at].clone()).try_collect()?;
        if let Some(label) = self.label(field) {
            let mut out = into.room::<f64>(addresses.len());
            for same in addresses.chunk_by(|a, b| a.store == b.store) {
                let value = self.read_label(label, same[0].store)?;
                out.split_off_mut(..same.len()).unwrap_or_default().fill(value);
            }
            let strides = std::array::from_fn(|slot| usize::from(slot == 0));
            return Ok(vec![Placement { field, offset: 0, strides }]);
        }
        let dataset = self.dataset(field, addresses[0])?;
        let plan = self.fit(field).read_plan(&dataset.shape, region, addresses[0]);
        match dataset.is_single {
            true => self.read_all::<f32>(field, &addresses, region, &plan, into)?,
            false => self.read_all::<f64>(field, &addresses, region, &plan, into)?,
        }
        let (fields, strides) = (&self.schema.fields, plan.strides);
        let placement = |(other, layout): (FieldId, &Layout)| {
            let is_alike =
                fields[other].label.is_none() && fields[other].is_input == fields[field].is_input;
            let offset = plan.offset_of(&self.layouts[field], layout)?;
            (other == field || is_alike).then_some(Placement { field: other, offset, strides })
        };
        Ok(self.layouts.iter().enumerate().filter_map(placement).collect())
    }
}
