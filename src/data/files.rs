//! Samples in stores, as a [`Source`].

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use common::{Encoding, Optional, ReadError, ReadResult, ensure, file_error};
use engine::{ChunkLayout, Element, Placement, Source, Values};
use itertools::Itertools;
use lang::contract::{Axis, FieldId, FileLabel, GridRegion, Layout, Schema, Slot};
use sha2::{Digest, Sha256};
use store::{Dataset, Precision, Store};

use super::artifact::ArtifactContents;
use super::catalogue::Catalogue;
use super::contents::{Address, Contents, label};
use super::fit::{FileKind, Fit, IDS};
use super::read_plan::{ReadPlan, read_rows};
use super::reference_labels::ReferenceLabels;
use super::retry::retried;
use super::seen::SeenFiles;
use super::starts::Starts;
use super::units::stated_conversion;
use super::view::{View, Viewed};
use super::{leads, sample_labels};

/// Raised when the same files come to be read as other values, so that the old are not reused.
const EDITION: u32 = 6;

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
    /// For each sample of the reference, where these files have it.
    addresses: Vec<ReadResult<Address>>,
    /// The inputs that the samples table holds, with a number for each sample of the reference.
    pub from_table: Arc<BTreeMap<FieldId, Vec<f64>>>,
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
        let address = |at| files.addresses.get(files.position_of(reference, at)?).copied();
        let addresses =
            (0..reference.ids.len()).map(|at| address(at).ok_or_else(|| absent.clone()));
        Self::new(schema, kind, reference, files.stores.clone(), addresses.collect())
    }

    fn with_others(self, reference: &Catalogue) -> Self {
        let other = |(name, files): (&String, _)| {
            (name.clone(), Self::paired(self.kind, files, reference, self.schema))
        };
        Self { others: reference.others.iter().map(other).collect(), ..self }
    }

    /// Does something with the files that hold a field. An error names them, if they are others.
    fn in_holder<T>(
        &self,
        field: FieldId,
        sample: usize,
        mut act: impl FnMut(&Self) -> ReadResult<T>,
    ) -> ReadResult<T> {
        let name = self.layouts[field].file.as_ref();
        let Some(holder) = name.and_then(|name| self.others.get(name)) else {
            return self.with_retries(|| act(self));
        };
        let store = holder.addresses[sample].as_ref().map_or(0, |address| address.store);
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
        addresses: Vec<ReadResult<Address>>,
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
        chunk_layout
    }

    /// Why these files do not have a sample, if they do not.
    pub fn lacks(&self, sample: usize) -> Option<ReadError> {
        self.addresses[sample].clone().err()
    }

    /// Whether a sample's datasets are there with the right shapes. No values are read.
    pub fn check_headers(&self, sample: usize) -> ReadResult<()> {
        self.schema.answers().try_for_each(|(field, _)| self.dataset_of(field, sample).map(drop))
    }

    fn dataset_of(&self, field: FieldId, sample: usize) -> ReadResult<Arc<Dataset>> {
        self.in_holder(field, sample, |it| it.dataset(field, it.addresses[sample].clone()?))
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

    /// A digest that changes whenever what these files give for a sample might.
    pub fn fingerprint(&self) -> String {
        let Schema { axes, fields, .. } = self.schema;
        let points =
            |axis: &Axis| Sha256::digest(bytemuck::cast_slice::<_, u8>(&axis.points)).to_vec();
        let axes = axes.iter().map(|a| {
            (points(a), a.unit.to_string(), &a.stated_unit, a.given, a.stride, a.stored_len)
        });
        let fields =
            fields.iter().map(|it| (&it.label, it.declares_unit.then(|| it.unit.to_string())));
        let (axes, fields) = (axes.collect_vec(), fields.collect_vec());
        let reading = serde_json::json!([EDITION, self.layouts, fields, axes, *self.reference]);
        let mut hash = Sha256::new_with_prefix(reading.to_string());
        let stores = self.seen.note(self.stores.iter().map(|it| it.location.path.as_path()));
        let folders = self.dataset_folders();
        for file in stores.into_iter().chain(self.seen.note(folders.iter().map(PathBuf::as_path))) {
            hash.update(file.bytes().collect_vec());
        }
        // Rows are kept by position, and a renamed folder or a new list of ids moves them.
        for address in &self.addresses {
            let place = address.as_ref().map_or([usize::MAX; 3], |at| [at.store, at.row, at.frame]);
            hash.update(place.map(usize::to_le_bytes).as_flattened());
        }
        self.from_table.values().for_each(|numbers| hash.update(bytemuck::cast_slice(numbers)));
        let starts = self.stores.first().and_then(|it| it.series.as_ref()?.1.as_ref());
        starts.inspect(|starts| hash.update(bytemuck::cast_slice(&starts.times)));
        self.others.values().for_each(|other| hash.update(other.fingerprint()));
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The folders of the fields' datasets, which their stores' own fingerprints may pass over.
    fn dataset_folders(&self) -> Vec<PathBuf> {
        let stores = self.stores.iter().filter(|contents| contents.location.path.is_dir());
        let datasets = stores.cartesian_product(self.layouts.iter().unique_by(|it| &it.dataset));
        let folders = datasets.flat_map(|(contents, layout)| {
            let rows = if layout.is_grouped() { contents.rows } else { 1 };
            (0..rows).filter_map(|row| contents.folder_of(&layout.dataset, row))
        });
        folders.collect()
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
        samples.iter().map(|&at| self.addresses[at].clone()).collect()
    }

    /// Reads the samples one dataset at a time. All must be stored like the first.
    fn read_all<T: Element + Precision>(
        &self,
        field: FieldId,
        addresses: &[Address],
        region: &GridRegion,
        (first, is_picked): (&ReadPlan, bool),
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
            if (plan.offset, plan.strides, dataset.is_picked())
                != (first.offset, first.strides, is_picked)
                || size_of::<T>() == 4 && !dataset.is_single()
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

    fn read_once(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        common::interrupt::checkpoint();
        if let Some(label) = self.label(field) {
            into.room::<f64>(samples.len())
                .copy_from_slice(&self.read_labels(field, label, samples)?);
            let strides = std::array::from_fn(|slot| usize::from(slot == 0));
            return Ok(vec![Placement { field, offset: 0, strides }]);
        }
        let addresses = self.addresses_of(samples)?;
        let dataset = self.dataset(field, addresses[0])?;
        let plan = self.fit(field).read_plan(&dataset.shape, region, addresses[0]);
        match dataset.is_single() {
            true => {
                self.read_all::<f32>(field, &addresses, region, (&plan, dataset.is_picked()), into)?
            }
            false => {
                self.read_all::<f64>(field, &addresses, region, (&plan, dataset.is_picked()), into)?
            }
        }
        let (fields, strides) = (&self.schema.fields, plan.strides);
        let placement = |(other, layout): (FieldId, &Layout)| {
            let (this, that) = (&fields[field], &fields[other]);
            let is_alike = that.label.is_none()
                && that.is_input == this.is_input
                && !dataset.is_picked()
                && (dataset.unit.is_none() && layout.unit.is_none()
                    || that.unit.is_spelt_like(&this.unit)
                        && that.declares_unit == this.declares_unit);
            let offset = plan.offset_of(&self.layouts[field], layout)?;
            (other == field || is_alike).then_some(Placement { field: other, offset, strides })
        };
        Ok(self.layouts.iter().enumerate().filter_map(placement).collect())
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
        self.addresses[sample].as_ref().map_or((usize::MAX, sample), |at| (at.store, at.row))
    }

    fn encoding(&self, field: FieldId, sample: usize) -> ReadResult<Encoding> {
        if self.label(field).is_some() {
            return Ok(Encoding::default());
        }
        Ok(self.dataset_of(field, sample)?.encoding())
    }

    fn read(
        &self,
        field: FieldId,
        samples: &[usize],
        region: &GridRegion,
        into: &mut Values,
    ) -> ReadResult<Vec<Placement>> {
        self.in_holder(field, samples[0], |it| it.read_once(field, samples, region, into))
    }
}
