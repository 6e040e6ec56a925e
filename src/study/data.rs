//! Where an object's grid and sample ids come from: its reference, or a stand-in for it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use common::diagnostic::{Diagnostic, count};
use lang::check::{GridRequest, GridValues};
use lang::contract::{FileLabel, Object};

use super::file::{GroupRule, IdRule, ObjectEntry, SpannedText, StudyFile};
use super::starts;
use super::table::SamplesTable;
use crate::data::{
    Catalogue, FileSet, Grouping, SampleList, SeenFiles, Series, converted_units, learn_labels,
    read_request, verify_inputs_grid, verify_map,
};

/// What a grid depends on: coordinates by their paths, and maps and missing cells by their names.
pub(crate) type GridDatasets = BTreeMap<String, GridValues>;

/// What an object needs of its reference when the file is not to be opened.
pub(crate) struct StandIn {
    pub samples: SampleList,
    pub grid: GridDatasets,
}

/// The stand-in for each object's reference, by the object's name.
pub(crate) type StandIns = BTreeMap<String, StandIn>;

#[derive(Clone, Copy)]
pub(super) enum DataSource<'a> {
    Files,
    StandIns { stand_ins: &'a StandIns, with_inputs: bool },
}

/// One object's data.
pub(super) struct ObjectData<'a> {
    entry: &'a ObjectEntry,
    file: &'a StudyFile,
    pattern: &'a SpannedText,
    origin: OpenedData<'a>,
    /// The datasets that the grid has asked for so far.
    pub grid: RefCell<GridDatasets>,
    pub warnings: RefCell<Vec<Diagnostic>>,
    seen: Arc<SeenFiles>,
}

enum OpenedData<'a> {
    Files(FileSet),
    StandIn { stand_in: &'a StandIn, with_inputs: bool },
}

impl<'a> ObjectData<'a> {
    /// `pattern` names the reference.
    pub fn new(
        entry: &'a ObjectEntry,
        file: &'a StudyFile,
        pattern: &'a SpannedText,
        data: DataSource<'a>,
    ) -> Result<Self, Diagnostic> {
        let origin = match data {
            DataSource::Files => OpenedData::Files(find(entry, file, pattern)?),
            DataSource::StandIns { stand_ins, with_inputs } => {
                let stand_in = stand_ins.get(entry.name.get_ref());
                let what = format!("the object `{}`", entry.name.get_ref());
                let unsealed = || not_sealed(&what).at(&file.span(&entry.name), "is new");
                OpenedData::StandIn { stand_in: stand_in.ok_or_else(unsealed)?, with_inputs }
            }
        };
        let (grid, warnings, seen) = <(_, _, Arc<SeenFiles>)>::default();
        if let OpenedData::Files(files) = &origin {
            seen.note(files.paths());
        }
        Ok(Self { entry, file, pattern, origin, grid, warnings, seen })
    }

    pub fn dataset(&self, request: GridRequest) -> Result<GridValues, Diagnostic> {
        let key = match request {
            GridRequest::Points(_) => request.dataset().to_owned(),
            GridRequest::Mesh(axis) => format!("mesh {}", axis.name),
            GridRequest::Map(map, _) => format!("map {}", map.name),
            GridRequest::FirstFrame(field, _) => format!("missing {}", field.name),
        };
        let values = match &self.origin {
            OpenedData::Files(files) => {
                let inputs =
                    self.entry.inputs.as_ref().filter(|_| matches!(request, GridRequest::Mesh(_)));
                let other = request.file().map(|name| &self.entry.files[name]).or(inputs);
                let other = other.map(|pattern| self.found(pattern)).transpose()?;
                let files = other.as_ref().unwrap_or(files);
                let first = &files.files[0].0;
                let (read, conversion) = read_request(first, request, &self.seen)?;
                self.warnings.borrow_mut().extend(converted_units(first.display(), conversion));
                for path in
                    files.paths().skip(1).filter(|_| matches!(request, GridRequest::Map(..)))
                {
                    verify_map(path, first, request, &read.values, &self.seen)?;
                }
                read
            }
            // A seal of format 1 has its maps by their paths.
            OpenedData::StandIn { stand_in: StandIn { grid, .. }, .. } => {
                let unsealed = || not_sealed(&format!("the dataset `{}`", request.dataset()));
                grid.get(&key).or(grid.get(request.dataset())).cloned().ok_or_else(unsealed)?
            }
        };
        self.grid.borrow_mut().insert(key, values.clone());
        Ok(values)
    }

    fn found(&self, pattern: &SpannedText) -> Result<FileSet, Diagnostic> {
        let files = find(self.entry, self.file, pattern)?;
        self.seen.note(files.paths());
        Ok(files)
    }

    pub fn reference(
        &self,
        object: &Object,
        table: Option<&SamplesTable>,
    ) -> Result<Catalogue, Diagnostic> {
        let schema = &object.schema;
        let mut reference = match &self.origin {
            OpenedData::Files(files) => self.open_reference(files, object, table)?,
            OpenedData::StandIn { stand_in, .. } => Catalogue::standing_in(
                stand_in.samples.clone(),
                &self.file.path(self.pattern),
                schema,
            ),
        };
        reference.seen = self.seen.clone();
        if let Some(rows) = &self.entry.rows {
            reference.limit(|all| rows.get_ref().within(all)).map_err(|all| {
                Diagnostic::error("object-key", "the reference does not have these rows")
                    .at(&self.file.span(rows), format!("it has {}", count(all, "row")))
                    .help("rows count from 0, and the end is left out")
            })?;
        }
        for (name, pattern) in &self.entry.files {
            let name = name.get_ref().as_str();
            let mut fields =
                schema.fields.iter().filter(|it| it.layout.file.as_deref() == Some(name));
            let has_mesh =
                schema.axes.iter().any(|it| it.mesh.is_some() && it.file.as_deref() == Some(name));
            let is_needed = match self.origin {
                OpenedData::Files(_) => has_mesh || fields.next().is_some(),
                // A series and a shared mesh serve new samples too, so `verdict --artifact` takes
                // them from the study.
                OpenedData::StandIn { with_inputs, .. } => {
                    let is_lone = self.file.path(pattern).is_file();
                    (with_inputs
                        || has_mesh && is_lone
                        || fields.any(|it| !it.layout.looked_up.is_empty()))
                        && object.reads_input_from(Some(name))
                }
            };
            if is_needed {
                let other =
                    Catalogue::of_inputs(&self.found(pattern)?, Some(name), schema, &reference);
                reference
                    .others
                    .insert(name.to_owned(), other.map_err(|it| self.file.named_at(pattern, it))?);
            }
        }
        if matches!(self.origin, OpenedData::Files(_)) {
            reference.labels = learn_labels(&reference, schema)?.into();
        }
        for (name, other) in &reference.others {
            verify_inputs_grid(other, Some(name), &reference, schema)?;
        }
        Ok(reference)
    }

    fn open_reference(
        &self,
        files: &FileSet,
        object: &Object,
        table: Option<&SamplesTable>,
    ) -> Result<Catalogue, Diagnostic> {
        let (entry, schema) = (self.entry, &object.schema);
        if schema.is_dated() {
            let series = Series::new(files.paths().map(Path::to_owned));
            let (starts, left_out) = starts::choose(entry, self.file, schema, table, &series)?;
            self.warnings.borrow_mut().extend(left_out);
            return Ok(Catalogue::of_series(&series, &starts.into(), schema));
        }
        Catalogue::new(files, schema, &grouping(entry), entry.ids == Some(IdRule::Listed))
            .map_err(|fault| self.file.named_at(self.pattern, fault))
    }

    /// The files of inputs, or none if the `reference` holds the inputs or they are not needed.
    pub fn inputs(
        &self,
        object: &Object,
        reference: &Catalogue,
        table: Option<&SamplesTable>,
    ) -> Result<Option<Catalogue>, Diagnostic> {
        let (entry, file) = (self.entry, self.file);
        match (&self.origin, &entry.inputs) {
            (OpenedData::StandIn { with_inputs, .. }, _)
                if !(*with_inputs && object.reads_input_files()) =>
            {
                Ok(None)
            }
            (_, Some(pattern)) => {
                let inputs = Catalogue::of_inputs(
                    &find(entry, file, pattern)?,
                    None,
                    &object.schema,
                    reference,
                )
                .map_err(|fault| file.named_at(pattern, fault))?;
                verify_inputs_grid(&inputs, None, reference, &object.schema).map(|()| Some(inputs))
            }
            (OpenedData::Files(_), None) => Ok(None),
            (OpenedData::StandIn { .. }, None) => {
                let files = find(entry, file, self.pattern);
                let inputs = files.and_then(|files| {
                    reference.seen.note(files.paths());
                    self.open_reference(&files, object, table)
                });
                inputs.map(Some).map_err(|fault| {
                    fault
                        .note("A claim reads what the model was given, and this file holds that.")
                        .help("to do without the reference, save the inputs apart and set `inputs`")
                })
            }
        }
    }
}

fn find(
    entry: &ObjectEntry,
    file: &StudyFile,
    pattern: &SpannedText,
) -> Result<FileSet, Diagnostic> {
    FileSet::find(&file.folder, pattern.get_ref(), &entry.exclude)
        .map_err(|fault| file.named_at(pattern, fault))
}

fn not_sealed(what: &str) -> Diagnostic {
    Diagnostic::error("not-sealed", format!("{what} was not in the study when it was calibrated"))
        .help("undo the change, or run `claimc calibrate` again")
}

fn grouping(entry: &ObjectEntry) -> Grouping {
    match &entry.group {
        None | Some(GroupRule::Trajectory) => Grouping::Trajectory,
        Some(GroupRule::File) => Grouping::File,
        Some(GroupRule::Index) => Grouping::Index,
        Some(GroupRule::Name(pattern)) => Grouping::Label(FileLabel::Name(pattern.clone())),
        Some(GroupRule::Attribute(name)) => Grouping::Label(FileLabel::Attribute(name.clone())),
    }
}
