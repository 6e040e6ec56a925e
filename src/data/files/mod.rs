//! Samples in stores, as a [`Source`].

mod fingerprint;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use common::{Encoding, Optional, ReadError, ReadResult, Sparse, ensure, file_error};
use engine::{ChunkLayout, MOST_ITEMS, Mesh, Placement, Source, Values};
use itertools::Itertools;
use lang::contract::{AxisId, FieldId, FileLabel, GridRegion, Layout, Schema, Slot};
use store::{Dataset, Indices, Store, StoreFormat};

use crate::data::artifact::ArtifactContents;
use crate::data::catalogue::Catalogue;
use crate::data::contents::{Address, Addresses, Contents, label, length_as_list};
use crate::data::fit::{FileKind, Fit, IDS};
use crate::data::mesh::StoredMesh;
use crate::data::reference_labels::ReferenceLabels;
use crate::data::retry::retried;
use crate::data::seen::SeenFiles;
use crate::data::starts::Starts;
use crate::data::units::stated_conversion;
use crate::data::view::{View, Viewed};
use crate::data::{leads, sample_labels};

/// Enough for every thread's current sample, and far below a process's limit on open files.
const MOST_OPEN: usize = 32;

pub(crate) struct Files<'a> {
    schema: &'a Schema,
    kind: FileKind,
    layouts: Vec<Layout>,
    reference: Arc<ReferenceLabels>,
    starts: Option<Arc<Starts>>,
    seen: Arc<SeenFiles>,
    /// An artifact's path in the study, which may stand for many stores.
    path: Option<PathBuf>,
    stores: Vec<Contents>,
    addresses: Addresses,
    /// The inputs that the samples table holds, with a number for each sample of the reference.
    pub from_table: Arc<BTreeMap<FieldId, Sparse<f64>>>,
    /// The object's further `files`, by name.
    others: BTreeMap<String, Files<'a>>,
    /// How many members an ensemble has, once one of its datasets is open.
    pub members: OnceLock<usize>,
    /// Ids that the reference does not have.
    pub unknown_ids: Vec<String>,
    chunk_layout: OnceLock<ChunkLayout>,
    open: Mutex<OpenStores>,
    reads_other_files: AtomicBool,
    conversions: Mutex<BTreeSet<String>>,
    /// By axis, the latest mesh that all the samples of a store share, with that store.
    shared_meshes: Mutex<HashMap<AxisId, (usize, Arc<Mesh>)>>,
}

#[derive(Default)]
struct OpenStores {
    stores: HashMap<usize, Arc<dyn Store>>,
    /// By store, by field, and by row where each sample has a dataset.
    datasets: HashMap<(usize, FieldId, usize), Arc<Dataset>>,
    /// By store and field, whether the first of its groups that was opened had labels.
    are_labelled: HashMap<(usize, FieldId), bool>,
}

impl<'a> Files<'a> {
    pub fn reference(catalogue: &Catalogue, schema: &'a Schema) -> Self {
        Self::paired(FileKind::Reference, catalogue, catalogue, schema).with_others(catalogue)
    }

    /// The inputs of the reference's samples. `inputs` may be the reference itself.
    pub fn inputs(inputs: &Catalogue, reference: &Catalogue, schema: &'a Schema) -> Self {
        Self::paired(FileKind::Inputs, inputs, reference, schema).with_others(reference)
    }

    fn paired(
        kind: FileKind,
        files: &Catalogue,
        reference: &Catalogue,
        schema: &'a Schema,
    ) -> Self {
        let absent = ReadError::of_sample("the sample is not among the inputs");
        let addresses = files.addresses_of(reference, absent);
        Self::new(schema, kind, reference, files.stores.clone(), addresses)
    }

    fn with_others(self, reference: &Catalogue) -> Self {
        let other = |(name, files): (&String, _)| {
            (name.clone(), Self::paired(self.kind, files, reference, self.schema))
        };
        Self { others: reference.others.iter().map(other).collect(), ..self }
    }

    /// Does something with the files of this `name`, or else with these. An error names the others.
    fn in_holder<T>(
        &self,
        name: &Option<String>,
        sample: usize,
        mut act: impl FnMut(&Self) -> ReadResult<T>,
    ) -> ReadResult<T> {
        let Some(holder) = name.as_ref().and_then(|name| self.others.get(name)) else {
            return self.with_retries(|| act(self));
        };
        let store = holder.addresses.get(sample).map_or(0, |address| address.store);
        let path = holder.stores[store].location.path.display();
        holder
            .with_retries(|| act(holder))
            .map_err(|it| it.reworded(|why| format!("in {path}, {why}")))
    }

    /// One run's predictions. An error here spoils all of its samples.
    pub fn artifact(
        path: &Path,
        layouts: &[Layout],
        reference: &Catalogue,
        schema: &'a Schema,
    ) -> ReadResult<Self> {
        let ArtifactContents { layouts, stores, only, pairing } =
            retried(|| ArtifactContents::open(path, layouts, reference, schema))?;
        let files = Self::new(schema, FileKind::Artifact, reference, stores, pairing.addresses);
        files.open().stores.extend(only.map(|store| (0, store.into())));
        Ok(Self { layouts, path: Some(path.to_owned()), unknown_ids: pairing.unknown_ids, ..files })
    }

    fn new(
        schema: &'a Schema,
        kind: FileKind,
        reference: &Catalogue,
        stores: Vec<Contents>,
        addresses: Addresses,
    ) -> Self {
        Self {
            schema,
            kind,
            layouts: schema.fields.iter().map(|field| field.layout.clone()).collect(),
            reference: reference.labels.clone(),
            starts: reference.starts.clone(),
            seen: reference.seen.clone(),
            path: None,
            stores,
            addresses,
            from_table: Arc::default(),
            others: BTreeMap::new(),
            members: OnceLock::new(),
            unknown_ids: vec![],
            chunk_layout: OnceLock::new(),
            open: Mutex::default(),
            reads_other_files: AtomicBool::new(false),
            conversions: Mutex::default(),
            shared_meshes: Mutex::default(),
        }
    }

    /// That of the largest field of the first sample.
    fn find_chunk_layout(&self) -> ChunkLayout {
        let fields = self.schema.fields.iter().enumerate();
        let own = fields.filter(|&(id, field)| {
            field.is_input == (self.kind == FileKind::Inputs) && self.layouts[id].file.is_none()
        });
        let Some((field, _)) = own.max_by_key(|(_, field)| field.axes.len()) else {
            return ChunkLayout::ordered(&[]);
        };
        let slots = &self.layouts[field].slots;
        let axes = slots.iter().filter_map(|slot| match *slot {
            Slot::Axis(axis) => Some(axis),
            _ => None,
        });
        let mut chunk_layout = ChunkLayout::ordered(&axes.collect_vec());
        let first = self
            .addresses
            .listed()
            .map(|(_, it)| it)
            .next()
            .filter(|_| self.label(field).is_none());
        let chunk = first.and_then(|address| self.dataset(field, address).ok()?.chunk.clone());
        for (slot, len) in slots.iter().zip(chunk.unwrap_or_default()) {
            match *slot {
                Slot::Sample => chunk_layout.samples = len,
                Slot::Axis(axis) => {
                    chunk_layout.chunk[axis] = len.div_ceil(self.fit(field).stride(axis))
                }
                Slot::Index(_) => {}
            }
        }
        chunk_layout
    }

    /// Why these files do not have a sample, if they do not.
    pub fn lacks(&self, sample: usize) -> Option<ReadError> {
        self.addresses.get(sample).err()
    }

    /// Whether a sample's datasets are there with the right shapes. No values are read.
    pub fn check_headers(&self, sample: usize) -> ReadResult<()> {
        self.schema.answers().try_for_each(|(field, _)| self.dataset_of(field, sample).map(drop))
    }

    fn dataset_of(&self, field: FieldId, sample: usize) -> ReadResult<Arc<Dataset>> {
        self.in_holder(&self.layouts[field].file, sample, |it| {
            it.dataset(field, it.addresses.get(sample)?)
        })
    }

    /// Whether anything read so far came from other files, which the fingerprint does not cover.
    pub fn reads_other_files(&self) -> bool {
        self.reads_other_files.load(Ordering::SeqCst)
            || self.others.values().any(Self::reads_other_files)
    }

    /// Each conversion of a unit that has been made so far, in words.
    pub fn conversions(&self) -> BTreeSet<String> {
        let own = self.conversions.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.others.values().flat_map(Self::conversions).chain(own).collect()
    }

    fn open(&self) -> MutexGuard<'_, OpenStores> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn store(&self, index: usize, open: &mut OpenStores) -> ReadResult<Arc<dyn Store>> {
        if open.datasets.len() >= 4 * MOST_OPEN {
            open.datasets.clear();
        }
        // An array in text stays in memory once it is parsed.
        let has_text =
            open.stores.values().next().is_some_and(|it| it.format() == StoreFormat::Vtk);
        let most = if has_text { rayon::current_num_threads() + 1 } else { MOST_OPEN };
        if open.stores.len() >= most && !open.stores.contains_key(&index) {
            *open = OpenStores::default();
        }
        if let Some(store) = open.stores.get(&index) {
            return Ok(store.clone());
        }
        let contents = &self.stores[index];
        let store = contents.location.open()?;
        // A store of one sample is verified now. Any other was when its samples were listed.
        if let Some(id) = &contents.id_by_name {
            for fit in Fit::of_artifact(self.schema, &self.layouts)
                .into_iter()
                .filter(|fit| fit.layout.is_own)
            {
                View { fit, store: &*store, contents, row: 0, reference: &self.reference }
                    .check_labels()?;
            }
            if let Some(starts) = self.starts.as_ref().filter(|_| self.kind == FileKind::Artifact) {
                for fit in Fit::of_artifact(self.schema, &self.layouts) {
                    let dates = sample_labels::lone_dates(&*store, &fit.layout.dataset, fit)?;
                    leads::check_start(&dates, id, &starts.clock)?;
                }
            }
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
        self.seen.note(contents.folder_of(&layout.dataset, address.row).as_deref().into_iter());
        let store = &*self.store(address.store, &mut open)?;
        let view = View {
            fit: self.fit(field),
            store,
            contents,
            row: address.row,
            reference: &self.reference,
        };
        let Viewed { dataset, conversion, is_labelled, members } =
            match open.are_labelled.get(&(address.store, field)) {
                Some(false) => view.open_unlabelled(view.stored()?, None)?,
                _ => view.open(view.stored()?, None)?,
            };
        if let Some((members, &first)) = members.map(|it| (it, self.members.get_or_init(|| it))) {
            ensure!(
                members == first,
                "`{}` has {members} members, where another has {first}",
                dataset.path
            );
        }
        open.are_labelled.entry((address.store, field)).or_insert(is_labelled);
        self.conversions.lock().unwrap_or_else(PoisonError::into_inner).extend(conversion);
        self.reads_other_files.fetch_or(!dataset.other_files.is_empty(), Ordering::SeqCst);
        self.seen.note_links(
            self.path.as_ref().unwrap_or(&contents.location.path),
            &dataset.other_files,
        );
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

    fn read_labels(
        &self,
        field: FieldId,
        source: &FileLabel,
        samples: &[usize],
    ) -> ReadResult<Vec<f64>> {
        if let Some(column) = self.from_table.get(&field) {
            return Ok(samples.iter().map(|&sample| column[sample]).collect());
        }
        let (linear, mut numbers) = (stated_conversion(&self.schema.fields[field])?, vec![]);
        for same in self.addresses_of(samples)?.chunk_by(|a, b| a.store == b.store) {
            let store = self.store(same[0].store, &mut self.open())?;
            let text = label(&*store, &self.stores[same[0].store].location.path, source)?;
            let number = text.trim().parse();
            let number = number
                .map_err(|_| file_error!("{source} gives `{text}`, which is not a number"))?;
            numbers.extend(std::iter::repeat_n(linear.apply(number), same.len()));
        }
        Ok(numbers)
    }

    fn addresses_of(&self, samples: &[usize]) -> ReadResult<Vec<Address>> {
        samples.iter().map(|&at| self.addresses.get(at)).collect()
    }

    /// Does something with the store that holds a sample, among the files of this `name`.
    fn in_store<T>(
        &self,
        name: &Option<String>,
        sample: usize,
        act: impl Fn(&Self, &dyn Store, Address) -> ReadResult<T>,
    ) -> ReadResult<T> {
        self.in_holder(name, sample, |files| {
            let address = files.addresses.get(sample)?;
            let store = files.store(address.store, &mut files.open())?;
            act(files, &*store, address)
        })
    }

    fn stored_mesh<'s>(
        &'s self,
        axis: AxisId,
        store: &'s dyn Store,
        at: Address,
    ) -> StoredMesh<'s> {
        let (axis, contents) = (&self.schema.axes[axis], &self.stores[at.store]);
        StoredMesh { axis, store, contents, row: at.row, is_first: false }
    }

    /// After a fault of the machine, every file is closed and opened again.
    fn with_retries<T>(&self, mut attempt: impl FnMut() -> ReadResult<T>) -> ReadResult<T> {
        retried(|| {
            attempt().inspect_err(|error| {
                if error.is_of_machine() {
                    *self.open() = OpenStores::default();
                }
            })
        })
    }
}

impl Source for Files<'_> {
    fn chunk_layout(&self) -> ChunkLayout {
        self.chunk_layout.get_or_init(|| self.find_chunk_layout()).clone()
    }

    fn place(&self, sample: usize) -> (usize, usize) {
        self.addresses.get(sample).map_or((usize::MAX, sample), |at| (at.store, at.row))
    }

    fn encoding(&self, field: FieldId, sample: usize) -> ReadResult<Encoding> {
        if self.label(field).is_some() {
            return Ok(Encoding::default());
        }
        Ok(self.dataset_of(field, sample)?.encoding())
    }

    fn field_len(&self, field: FieldId, axis: AxisId, sample: usize) -> ReadResult<usize> {
        let at = self.fit(field).dimension_of(Slot::Axis(axis));
        Ok(self.dataset_of(field, sample)?.shape[at.expect("a layout has its field's axes")])
    }

    fn mesh_len(&self, axis: AxisId, sample: usize) -> ReadResult<Option<usize>> {
        self.in_store(&self.schema.axes[axis].file, sample, |files, store, address| {
            files.stored_mesh(axis, store, address).len().map(Some)
        })
    }

    fn mesh(&self, axis: AxisId, sample: usize) -> ReadResult<Arc<Mesh>> {
        self.in_store(&self.schema.axes[axis].file, sample, |files, store, address| {
            let stored = files.stored_mesh(axis, store, address);
            let is_one_of_many = files.stores.len() == 1 || stored.contents.rows > 1;
            if !(is_one_of_many && stored.is_shared()?) {
                return stored.read().map(Arc::new);
            }
            let mut shared = files.shared_meshes.lock().unwrap_or_else(PoisonError::into_inner);
            if shared.get(&axis).is_none_or(|(store, _)| *store != address.store) {
                shared.insert(axis, (address.store, stored.read()?.into()));
            }
            Ok(shared[&axis].1.clone())
        })
    }

    fn list(&self, field: FieldId, sample: usize) -> ReadResult<Vec<f64>> {
        let Layout { dataset, file, .. } = &self.layouts[field];
        self.in_store(file, sample, |files, store, address| {
            let list =
                store.dataset(&files.stores[address.store].dataset_path(dataset, address.row))?;
            let len = length_as_list(&list.shape).filter(|&len| len <= MOST_ITEMS);
            let len =
                len.ok_or_else(|| file_error!("`{}` is not one list of indices", list.path))?;
            if len == 0 { Ok(vec![]) } else { list.values(&Indices::whole(&list.shape)) }
        })
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        self.in_holder(&self.layouts[field].file, samples[0], |it| {
            it.read_once(field, samples, region, into)
        })
    }
}
